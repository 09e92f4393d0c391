package policy_test

import (
	"testing"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
)

func TestTheOfferedRule(t *testing.T) {
	for line, want := range map[string]string{
		"go test ./...":                     "go test *",
		"go test":                           "go test *",
		"cd src && go test -v . | tail -20": "go test *",
		"go test ./... 2>&1 | grep FAIL":    "go test *",
		"timeout 60 cargo test":             "cargo test *",
		"go vet ./... && go test ./...":     "go vet *",
		"npm run test:unit -- --watch":      "npm run test:unit *",
		"pytest -k slow":                    "pytest *",

		// Interpreters and wrappers.
		"python3 -m pytest":        "",
		"python manage.py test":    "",
		"node --test":              "",
		"bash scripts/build.sh":    "",
		"go run .":                 "",
		"npx cowsay":               "",
		"sudo go test ./...":       "",
		"env A=1 scripts/build.sh": "",

		// Something destructive could follow the same start.
		"make test":             "",
		"mvn test":              "",
		"git branch new":        "",
		"git checkout -b x":     "",
		"git stash":             "",
		"git push":              "",
		"rm README.md":          "",
		"npm run deploy":        "",
		"npm run 'test*'":       "",
		"npm run --silent test": "",

		// The rule would not spare the question.
		"go test ./... ; rm -rf x": "",
		"go test $(rm -rf x)":      "",
		"go test ./... > out.txt":  "",
		"go test -exec rm ./...":   "",
		"go test ../other":         "",
		"PATH=. go test":           "",
	} {
		if got := ask().OfferedRule(run(line)); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAnOfferedRuleRespectsTheOthers(t *testing.T) {
	for _, test := range []struct {
		policy policy.Policy
		action policy.Action
		want   string
	}{
		{ask("ask bash go test*"), run("go test ./..."), ""},
		{auto("ask bash *"), run("go test ./..."), "go test *"},
		{ask("allow bash go vet *"), run("go vet . && go test ."), "go test *"},
		{ask(), run("go test", withTTY), ""},
		{ask(), run("go test", intoPython), ""},
		{ask(), write("README.md"), ""},
	} {
		if got := test.policy.OfferedRule(test.action); got != test.want {
			t.Errorf("%s under %v: got %q, want %q", test.action.Subject(), test.policy.Rules, got, test.want)
		}
	}
}

func TestALearnedRuleCoversOnlyItsOwnCommand(t *testing.T) {
	forThisRun := ask("deny bash * -count*", "ask bash * -race*")
	forThisRun.Grants = []policy.Grant{policy.GrantOfRule("go test *")}
	saved := ask("allow routine go test *", "deny bash * -count*", "ask bash * -race*")

	for _, p := range []policy.Policy{forThisRun, saved} {
		checkDecisions(t, []decisionTest{
			{p, run("go test ./src"), "allow by routine go test *"},
			{p, run("go test ./src | tail -3"), "allow by routine go test *"},
			{p, run("go test -exec rm"), "ask by mode"},
			{p, run("go test ../other"), "ask by mode"},
			{p, run("PATH=. go test"), "ask by mode"},
			{p, run("go testify"), "ask by mode"},
			{p, run("go test ./... ; rm -rf x"), "ask by mode"},
			{p, run("go test ./... \n rm -rf x"), "ask by mode"},
			{p, run("go test $(rm -rf x)"), "ask by mode"},
			{p, run("go test `cat README.md`"), "ask by mode"},
			{p, run("go test <(rm -rf x)"), "ask by mode"},
			{p, run("go test > README.md"), "ask by mode"},
			{p, run("go test -count 1"), "deny by bash * -count*"},
			{p, run("go test -race"), "ask by bash * -race*"},
		})
	}

	checkDecisions(t, []decisionTest{
		{
			auto("allow routine go test *"), run("go test -exec rm"),
			"review `go test -exec rm`: its option -exec is not routine",
		},
		{ask("allow routine *"), run("git push"), "ask by mode"},
		{ask("allow routine *"), write("README.md"), "ask by mode"},
		{ask("allow routine go test *", "deny bash *"), run("go test"), "deny by bash *"},
	})
}

func TestAskModeRunsCommandsThatOnlyRead(t *testing.T) {
	searching := func(names ...string) policy.Action {
		action := run("grep -r KEY .")
		for _, name := range names {
			action.Searched = append(action.Searched, workspace.Of(paths, paths.Workspace+"/"+name))
		}
		return action
	}
	tooMany := searching()
	tooMany.SearchesMore = true

	checkDecisions(t, []decisionTest{
		{ask(), run("ls -la src"), "allow by default"},
		{ask(), run("cd src && git status && git diff | head -5"), "allow by default"},
		{ask(), run("wc -l < README.md 2>/dev/null"), "allow by default"},
		{ask(), searching("README.md"), "allow by default"},

		{ask(), searching("README.md", "src/.env"), "ask by mode"},
		{ask("deny read docs/*"), searching("docs/a.md"), "ask by mode"},
		{ask(), tooMany, "ask by mode"},
		{ask(), run("find . -type f | xargs grep KEY"), "ask by mode"},
		{ask(), run("cat .env"), "ask by mode"},
		{ask(), run("cat < .env"), "ask by mode"},
		{ask(), run("cat innocent"), "ask by mode"},
		{ask(), run("cat ../other/file"), "ask by mode"},
		{ask(), run("echo $TOKEN"), "ask by mode"},
		{ask(), run("ls > list"), "ask by mode"},
		{ask(), run("ls; touch a"), "ask by mode"},
		{ask(), run("ls", withTTY), "ask by mode"},
		{ask(), run("ls", inFish), "ask by mode"},
		{ask("ask bash git *"), run("git status"), "ask by bash git *"},
		{ask("ask read README.md"), run("cat README.md"), "ask by read README.md"},
		{ask("deny read README.md"), run("cat README.md"), "deny by read README.md"},
	})
}

func TestNobodyIsAskedAboutAnEditThatCannotBeMade(t *testing.T) {
	failing := func(name string) policy.Action {
		action := edit(name)
		action.Fails = true
		return action
	}

	checkDecisions(t, []decisionTest{
		{ask(), failing("README.md"), "allow by default"},
		{auto("ask edit *"), failing("README.md"), "allow by default"},
		{ask(), failing(".env"), "ask by mode"},
		{ask("ask read README.md"), failing("README.md"), "ask by mode"},
		{ask("deny edit *"), failing("README.md"), "deny by edit *"},
	})
}
