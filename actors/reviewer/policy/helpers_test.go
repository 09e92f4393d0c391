package policy_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/internal/shellscan/scantest"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// All tests share one project, which exists only in memory. Commands are classified and never run.

var paths = config.Paths{Workspace: "/home/project", Home: "/home", Profile: "/home/.fx"}

var files, listing = projectFiles()

var ignored = regexp.MustCompile(`/(\.env|.*\.log|\.git|data|build|node_modules|\.venv)(/|$)`)

func projectFiles() (scantest.Files, *policy.Listing) {
	names := strings.Fields(`
		README.md go.mod Makefile package.json data.json build.log .env .env.example .git/config
		src/main.go src/main_test.go tests/test_api.py gradlew mvnw bin/rails .venv/bin/pytest
		node_modules/.bin/tsc node_modules/.bin/eslint node_modules/.bin/prettier
		node_modules/.bin/jest node_modules/.bin/vitest node_modules/.bin/playwright
		node_modules/.bin/tape semver.js toolz/recipes.py toolz/tests/test_recipes.py
		data/app.db scripts/build.sh docs/a.md docs/b.md .fx.json .envrc terraform.tfvars
		../.ssh/id_ed25519 ../other/file ../go/pkg/mod/example.com/lib@v1.0.0/lib.go
		../../usr/local/go/src/sort/sort.go ../../tmp/old.txt ../../tmp/theirs/a ../../tmp/unpacked/Makefile`)

	listed := &policy.Listing{Unlisted: []string{"/home/project/.git"}}
	for i, name := range names {
		names[i] = filepath.Join(paths.Workspace, name)
		if !strings.HasPrefix(name, "../") && !strings.HasPrefix(name, ".git/") {
			listed.Files = append(listed.Files, names[i])
		}
	}

	return scantest.NewFiles(names, map[string]string{
		"/home/project/innocent": "/home/.ssh/id_ed25519",
		"/home/project/out":      "/home/other",
		"/home/project/link.pem": "/home/project/README.md",
		"/home/project/.husky":   "/home/project/src",

		"/home/project/.venv/bin/python": "/home/other/file",
	}), listed
}

// standingOf stands in for the survey that comes before a decision. The project ignores .env, its logs and
// some folders, and an undo restores all else in it.
func standingOf(path string) policy.Standing {
	kind, exists := files.Type(path)
	standing := policy.Standing{New: !exists}

	isBelow := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return workspace.Within(dir, path) })
	}

	switch {
	case isBelow(paths.Workspace):
		standing.Restorable = !ignored.MatchString(path)
	case isBelow("/home/go/pkg/mod", "/usr/local/go"):
		standing.Region = workspace.Dependency
	case !isBelow("/tmp"), isBelow("/tmp/theirs"):
	case path == "/tmp":
		standing.Region = workspace.TempRoot
	case kind.IsDir():
		standing.Region = workspace.TempFolder
	default:
		standing.Region = workspace.TempFile
	}
	return standing
}

// unsaved returns an action as it is in a conversation that is not saved, where no undo restores anything.
func unsaved(action policy.Action) policy.Action {
	standings := policy.Standings{}
	for path, standing := range action.Standings {
		standing.Restorable = false
		standings[path] = standing
	}

	action.Standings = standings
	return action
}

// pathOf resolves a name as a file tool does.
func pathOf(name string) workspace.Path {
	written := name
	if !filepath.IsAbs(name) {
		written = filepath.Join(paths.Workspace, name)
	}
	resolved, _ := files.Resolve(written)

	path := workspace.Of(paths, resolved)
	path.Written = written
	return path
}

func fileAction(tool, category, name string) policy.Action {
	return policy.Action{
		Tool:      tool,
		Category:  category,
		Arguments: `{"path":"` + name + `"}`,
		Paths:     []workspace.Path{pathOf(name)},
		Standings: policy.Standings{pathOf(name).Real: standingOf(pathOf(name).Real)},
	}
}

func read(name string) policy.Action {
	return fileAction("read_file", policy.CategoryRead, name)
}

func glob(name string) policy.Action {
	return fileAction("glob_files", policy.CategoryGlob, name)
}

func grep(name string) policy.Action {
	return fileAction("grep_files", policy.CategoryGrep, name)
}

func write(name string) policy.Action {
	return fileAction("write_file", policy.CategoryEdit, name)
}

func edit(name string) policy.Action {
	action := fileAction("edit_file", policy.CategoryEdit, name)
	action.ProbesContent = true
	return action
}

func run(line string, options ...func(*policy.Command)) policy.Action {
	command := &policy.Command{
		Text: line,
		Dir:  paths.Workspace,
		Line: shellscan.Analyse(line, paths.Workspace, paths.Home, files),
	}
	for _, option := range options {
		option(command)
	}

	standings := policy.Standings{}
	for _, path := range command.Line.Paths {
		standings[path.Real] = standingOf(path.Real)
	}
	return policy.Action{Tool: "shell", Category: policy.CategoryBash, Command: command, Standings: standings}
}

// confinable is run on a machine that can confine commands.
func confinable(line string) policy.Action {
	action := run(line)
	action.Listing = listing
	return action
}

// These are options for run.
func withTTY(command *policy.Command)    { command.TTY = true }
func inFish(command *policy.Command)     { command.Shell = "fish" }
func intoPython(command *policy.Command) { command.Into = &policy.Terminal{Command: "python"} }

func fetch(host string) policy.Action {
	return policy.Action{
		Tool:     "web_fetch",
		Category: policy.CategoryFetch,
		Fetch:    &policy.Fetch{URL: "https://" + host + "/", Host: host},
	}
}

func skill(name string) policy.Action {
	return policy.Action{Tool: "skill", Category: policy.CategorySkill, Target: name}
}

func mcpCall(tool, arguments string) policy.Action {
	return policy.Action{
		Tool:          tool,
		Category:      strings.ToLower(tool),
		Arguments:     arguments,
		UnknownEffect: &policy.UnknownEffect{Concern: "it is a server's tool"},
	}
}

func sensitive(action policy.Action) policy.Action {
	action.Sensitive = true
	return action
}

// parseRules reads rules that are written as "effect category pattern", as in "deny bash rm *".
func parseRules(rules ...string) []config.Rule {
	var parsed []config.Rule
	for _, rule := range rules {
		fields := strings.SplitN(rule, " ", 3)
		parsed = append(parsed, config.Rule{
			Effect:   config.Effect(fields[0]),
			Category: fields[1],
			Pattern:  fields[2],
		})
	}
	return parsed
}

// auto returns a policy in auto mode. See parseRules for the rules.
func auto(rules ...string) policy.Policy {
	settings := config.Settings{
		Mode:  messages.ModeAuto,
		Rules: config.Rules{Active: parseRules(rules...)},
	}
	return policy.NewPolicy(settings, paths, nil)
}

func ask(rules ...string) policy.Policy {
	p := auto(rules...)
	p.Mode = messages.ModeAsk
	return p
}

func fullAccess(rules ...string) policy.Policy {
	p := auto(rules...)
	p.Mode = messages.ModeFullAccess
	return p
}

func readOnly(p policy.Policy) policy.Policy {
	p.ReadOnly = true
	return p
}

// overGlobal makes the rules of p a workspace's, which replace the given global ones.
func overGlobal(p policy.Policy, global ...string) policy.Policy {
	p.Rules.Replaced = parseRules(global...)
	return p
}

func granting(p policy.Policy, action policy.Action) policy.Policy {
	p.Grants = append(p.Grants, p.GrantFor(action))
	return p
}

// decisionTest expects a decision in the short form that summarize gives it.
type decisionTest struct {
	policy policy.Policy
	action policy.Action
	want   string
}

// summarize returns the step, and then the deciding rule, the reason for a review, or the source.
func summarize(decision policy.Decision) string {
	step := string(decision.Step)
	switch {
	case decision.Rule != nil:
		return step + " by " + decision.Rule.Category + " " + decision.Rule.Pattern
	case decision.Step == policy.Review:
		return step + " " + decision.Reason
	}
	return step + " by " + decision.Source
}

func checkDecisions(t *testing.T, tests []decisionTest) {
	t.Helper()
	for _, test := range tests {
		got := summarize(test.policy.Decide(test.action))
		if got != test.want {
			t.Errorf("%s %q under %v:\n got %s\nwant %s",
				test.action.Tool, test.action.Subject(), test.policy.Rules, got, test.want)
		}
	}
}
