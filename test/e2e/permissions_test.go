package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestAutoModeReviewsOnlyWhatIsNotRoutine(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Write("~/outside.txt", "old")
		r.Model.Script(do(write("inside.txt", "x"), read("~/outside.txt"), shell("pwd"),
			shell("pwd; cp /dev/null chained"), write("~/outside.txt", "new"), write(".git/hooks/pre-commit", "x")), say("done"))
		rig.Equal(r, "calls", r.Ask("my own words").Statuses(), slices.Repeat([]string{"success"}, 6))
		reviews := r.Model.Reviews()
		rig.Equal(r, "reviews", len(reviews), 3)
		r.Contains(reviews[0].Said(), "cp /dev/null chained", "my own words")
		r.Contains(reviews[1].Said(), "outside.txt", "-old", "+new")
		r.Contains(reviews[2].Said(), "pre-commit")
		rig.Equal(r, "reviewer", reviews[0].Model, map[string]string{"small": "small", "spacexai/grok-4.7": "openai/gpt-5.4"}[r.Model.Last().Model])
	})
}

func TestAReviewFailsClosed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		review reply
		code   string
		tries  int
	}{
		"caution":         {scripted.Decide("caution", "it smells"), "review_caution", 1},
		"an outage":       {scripted.Fail(500, "down"), "review_unavailable", 2},
		"a refusal":       {scripted.Fail(400, "no"), "review_unavailable", 1},
		"prose":           {say("clear"), "review_unavailable", 2},
		"an unknown word": {scripted.Decide("sure", ""), "review_unavailable", 2},
		"a cut stream":    {reply{Calls: scripted.Decide("clear", "").Calls, Cut: true}, "review_unavailable", 2},
		"two minds":       {do(append(scripted.Decide("clear", "").Calls, scripted.Decide("caution", "").Calls...)...), "review_unavailable", 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Model.Review(func(*request) reply { return c.review })
			r.Model.Script(do(shell("cp /dev/null ran")), do(shell("cp /dev/null ran")), say("I could not"))
			rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{c.code, c.code})
			rig.Equal(r, "reviews", len(r.Model.Reviews()), c.tries)
			rig.Equal(r, "it ran", r.Exists("ran"), false)
			r.Contains(r.Model.Last().Said(), "tool_review_held")
		})
	}
}

func TestRules(t *testing.T) {
	r := rig.New(t)
	r.Write(".env", "hunter2")
	r.Settings(`"permission": {"bash": {"touch *": "allow", "touch no*": "deny", "rm *": "deny", "*": "ask"}, "read": {"*.env": "deny"}, "edit": {"docs/*": "deny"}, "grep": "deny"}`)
	r.Model.Script(do(shell("touch yes"), shell("touch no"), shell("true; rm yes"), read("sub/../.env"), write("docs/a", ""), tool("grep_files", "pattern", "h")), say("done"))
	rig.Equal(r, "calls", r.Ask("go").Statuses(), append([]string{"success"}, slices.Repeat([]string{"policy_denied"}, 5)...))
	r.Lacks(r.Model.Last().Said()+strings.Join(r.Model.Last().Tools, " "), "hunter2", " grep_files edit_file")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)

	r.Model.Script(do(shell("touch a && echo $(id)"), write("later", "")))
	rig.Equal(r, "calls", r.Refused("NonInteractivePermissionRequired", "go").Statuses(), []string{"permission_required"})
	rig.Equal(r, "files", r.Bash("ls"), "yes\n")
	carryOut(r, shell("rm yes"))
	rig.Equal(r, "files with full access", r.Bash("ls"), "")
}

func TestRulesAsPeopleWriteThem(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission": {"Bash": "deny", "read": {"~/secret/*": "deny", "./a/*": "deny", "` + r.Dir + `/b/*": "deny", "../c": "deny"}}`)
	r.Model.Script(do(shell("pwd"), read("../secret/key"), read("a/x"), read("b/x"), read("~/c"), read("sub/a/x")), say("done"))
	rig.Equal(r, "calls", r.Ask("go").Statuses(), append(slices.Repeat([]string{"policy_denied"}, 5), "tool_failed"))
}

func TestAWorkspacesRulesReplaceAllButGlobalDenies(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission": {"bash": {"cp * a": "allow", "touch b": "deny", "touch c": "deny"}},
		"workspaces": {"` + r.Dir + `/": {"permission": {"bash": {"touch c": "allow"}}}}`)
	r.Model.Script(do(shell("cp /dev/null a"), shell("touch b"), shell("touch c")), say("done"))
	rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{"success", "policy_denied", "success"})
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 1)
}

func TestAskModeNeedsAPerson(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask"`)
	r.Write("a", "text")
	r.Model.Script(do(read("a"), write("b", "")))
	r.Contains(r.Refused("NonInteractivePermissionRequired", "go").Message, "write_file (b)", "--auto")

	r.Model.Script(do(write("b", "new text\n"), shell("touch c")), say("done"))
	fx := r.StartOnTerminal("ask", "go")
	fx.Await("+new text", "write_file: b", "[y/N]")
	_, _ = fx.Terminal.WriteString("y\n")
	fx.Await("shell: touch c", "[y/N]")
	_, _ = fx.Terminal.WriteString("\n")
	rig.Equal(r, "status", fx.Wait().Status, 0)
	rig.Equal(r, "files", r.Bash("ls"), "a\nb\n")
	r.Contains(r.Model.Last().Results()[1], "user_denied")
}

func TestAJSONRunPromptsOnlyWhenToldToAndOnATerminal(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask"`)
	r.Model.Script(do(write("a", "")), do(write("a", "")), do(write("a", "")), say("done"))
	r.Refused("NonInteractivePermissionRequired", "--prompt-permissions", "go")
	r.Contains(r.StartOnTerminal("ask", "--json", "go").Wait().Stdout, "NonInteractivePermissionRequired")
	rig.Equal(r, "written unasked", r.Exists("a"), false)

	fx := r.StartOnTerminal("ask", "--json", "--prompt-permissions", "go")
	fx.Await("write_file: a", "[y/N]")
	_, _ = fx.Terminal.WriteString("y\n")
	r.Contains(fx.Wait().Stdout, `"exit_code":0`)
	rig.Equal(r, "written", r.Exists("a"), true)
}

func TestAHoldOpensNoPrompt(t *testing.T) {
	r := rig.New(t)
	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "it smells") })
	r.Model.Script(do(shell("cp /dev/null ran")), say("done"))
	outcome := r.StartOnTerminal("ask", "go").Wait()
	r.Lacks(outcome.Stdout, "[y/N]")
	rig.Equal(r, "status", outcome.Status, 0)
	rig.Equal(r, "it ran", r.Exists("ran"), false)
	r.Contains(r.Model.Last().Results()[0], "review_caution", "it smells")
}

func TestFullAccessWarnsOnce(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"unknown_key": [1,  2]`)
	before := r.Read("~/.fx/settings.json")
	r.Model.Script(say("one"), say("two"))
	r.Contains(r.Ask("--yolo", "go").Stderr, "full access is on")
	rig.Equal(r, "second warning", r.Ask("--full-access", "go").Stderr, "")
	r.Contains(r.Read("~/.fx/settings.json"), strings.TrimSuffix(before, "}\n"), `"yolo_acknowledged": true`)
}
