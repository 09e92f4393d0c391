package policy_test

import (
	"reflect"
	"testing"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

const inlineProgram = `python -c 'print(1)'`

func TestAnInlineProgramThatOnlyPrintsIsConfined(t *testing.T) {
	for _, line := range []string{
		inlineProgram,
		`python3.12 -B -W error -c "import re, sys; print(re.compile('os').match(sys.argv[1]))" os`,
		`.venv/bin/python -c 'from urllib.parse import urlparse; print(urlparse("http://a"))'`,
		`PYTHONPATH=src timeout 10 python -c 'import app' 2>&1 | tail -5`,
		"python - <<'EOF'\nimport app\nprint(`$x`)\nEOF",
		"cd src && python3 <<EOF\nprint(1)\nEOF",
		"node --input-type=module <<'EOF'\nimport s from './semver.js'\nEOF",
		`node -e 'console.log(/a/.exec("a"), require("./semver.js"), process.version)' 2>/dev/null`,
		`node -p '1 + 1'; echo "status $?"; python -c 'print(2)' | grep -n 2`,
		`cat data.json | python -c 'import json, sys; print(json.load(sys.stdin))'`,
		`python -c 'print(input())' < README.md`,
		inlineProgram + `; grep -rn a docs README.md`,
	} {
		checkConfined(t, auto(), confinable(line), "allow by confined")

		if got := auto().Decide(run(line)).IfConfined(); got.Step != policy.Review {
			t.Errorf("%s: got %s where nothing can be confined", line, summarize(got))
		}
	}
}

func TestALineThatNeedsMoreIsReviewed(t *testing.T) {
	for _, line := range []string{
		// The program plainly wants more.
		`python -c 'import json, subprocess'`, `python -c 'import json as j, os.path'`,
		`python -c 'from pathlib import Path'`, `python -c 'import urllib.request'`, `python -c 'open("a")'`,
		`python -c 'exec(input())'`, `python -c '__import__("o" + "s")'`, `python -c 'import base64'`,
		"python <<'EOF'\nimport socket\nEOF",
		`node -e 'require("node:fs/promises")'`, `node -e 'fs.rmSync("a")'`, `node -e 'import("net")'`,
		`node -p process.env`, `node -e 'fetch("a")'`, `node -e 'require(name)'`, `node -e 'eval(atob("a"))'`,

		// It is not an inline program, or its text is not known.
		`python scripts/build.sh`, `python -i -c 'print(1)'`, `node -r ./semver.js -e 1`, `./python -c 'print(1)'`,
		`python -c "$CODE"`, `python -c "$(cat README.md)"`, "python <<EOF\n$(cat README.md)\nEOF",
		`cat README.md | python`, "python semver.js <<'EOF'\n1\nEOF", `ruby -e 'p 1'`,

		// The rest of the line is not routine.
		inlineProgram + ` && rm -rf src`, inlineProgram + ` | sh`, `sudo ` + inlineProgram,
		`LD_PRELOAD=a.so ` + inlineProgram, inlineProgram + `; echo $SECRET`, `cat .env | ` + inlineProgram,
		`node -p 'require("./.env")'`, `cd ../other && ` + inlineProgram,

		// The rest is routine, and confinement would break it.
		`go test ./... && ` + inlineProgram, inlineProgram + ` && git status`, inlineProgram + ` > out.txt`,
		inlineProgram + ` | tee out.txt`, inlineProgram + ` < /tmp/old.txt`, inlineProgram + `; cat .git/config`,
		inlineProgram + `; grep -rn a .`, inlineProgram + `; sed -i s/a/b/ README.md`, inlineProgram + ` &`,
		inlineProgram + `; grep -R a`, inlineProgram + `; diff -r docs .`,
	} {
		if got := auto().Decide(confinable(line)).IfConfined(); got.Step != policy.Review {
			t.Errorf("%s: got %s, want a review", line, summarize(got))
		}
	}
}

func TestConfinementOnlyTakesThePlaceOfAReview(t *testing.T) {
	const review = "review `python -c print(1)`: it is not in the routine list"
	action := confinable(inlineProgram)

	atHome := auto()
	atHome.Paths.Home = paths.Workspace
	deniedForRun := auto()
	deniedForRun.Rules.Denied = parseRules("deny read docs/*")

	for _, test := range []decisionTest{
		{auto("deny bash python *"), action, "deny by bash python *"},
		{auto("ask bash python *"), action, "ask by bash python *"},
		{auto("allow bash python *"), action, "allow by bash python *"},
		{auto("deny bash rm *", "deny edit docs/*"), action, "allow by confined"},
		{auto("deny read docs/*"), action, review},
		{auto("ask read_file docs/*"), action, review},
		{overGlobal(auto(), "deny read docs/*"), action, review},
		{deniedForRun, action, review},
		{auto().Within(record.ToolLimits{Only: []string{"Bash", "Read(docs/*)"}}), action, review},
		{auto().Within(record.ToolLimits{Only: []string{"Bash", "Read"}}), action, "allow by confined"},
		{atHome, action, review},
		{ask(), action, "ask by mode"},
		{fullAccess(), action, "allow by mode"},
		{readOnly(auto()), action, "deny by read_only"},
		{granting(auto(), action), action, "allow by grant"},
	} {
		checkConfined(t, test.policy, test.action, test.want)
	}
}

func TestAConfinementHidesCredentialFilesAndGitsFolder(t *testing.T) {
	want := &process.Confinement{
		Workspace: "/home/project",
		Hidden: []string{
			"/home/project/.git", "/home/project/.env", "/home/project/.envrc", "/home/project/terraform.tfvars",
		},
		Home:    "/home",
		Profile: "/home/.fx",
	}

	got := auto().Decide(confinable(inlineProgram))
	if got.Step != policy.Review || !reflect.DeepEqual(got.Confinement, want) {
		t.Errorf("got %s with %+v, want a review with %+v", got.Step, got.Confinement, want)
	}
}

func checkConfined(t *testing.T, p policy.Policy, action policy.Action, want string) {
	t.Helper()
	decision := p.Decide(action).IfConfined()

	isConfined := decision.Confinement != nil
	if got := summarize(decision); got != want || isConfined != (want == "allow by confined") {
		t.Errorf("%s under %v:\n got %s with %v\nwant %s", action.Subject(), p.Rules, got, decision.Confinement, want)
	}
}
