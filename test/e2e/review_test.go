package e2e

// These tests are about `fx review` and /review.

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func finding(file string, line int, severity string) string {
	return fmt.Sprintf(`{"file":%q,"line":%d,"severity":%q,"reason":"It\nbreaks."}`, file, line, severity)
}

func findings(all ...string) string { return `{"findings":[` + strings.Join(all, ",") + `]}` }

func TestAReviewCoversTheBranchOrTheUncommittedChanges(t *testing.T) {
	r := rig.New(t)
	r.Write("tracked", "old\n")
	r.Write("~/private", "beyond-the-link")
	r.GitInit()
	r.Bash(`git checkout -qb topic; echo on-the-branch > committed; git add .; git commit -qm topic
		git checkout -q main; echo only-on-main > later; git add .; git commit -qm later; git checkout -q topic
		echo edited > tracked; echo untracked-text > 'new *'; echo TOKEN=hush > .env; ln -s ~/private link`)

	// An invalid finding is sent back, and the valid ones are sorted.
	r.Model.Script(
		say(findings(finding("tracked", 1, "nit"))),
		say(findings(finding("./tracked", 2, "low"), finding(r.Path("new *"), 1, "high"))))

	rig.Equal(r, "the text", r.Succeed("review"), "new *:1: high: It breaks.\ntracked:2: low: It breaks.\n"+
		"Not reviewed, as credential files or by a rule: .env\n2 findings in 4 changed files.\n")
	r.Contains(r.Model.Last().Said(), "-old\n+edited", "+untracked-text")
	r.Lacks(r.Model.Last().Said(), "on-the-branch", "hush", "beyond-the-link")

	r.Model.Script(say(findings(finding("committed", 1, "medium"))))
	r.Contains(r.Succeed("review", "main", "--json"),
		`{"kind":"review","base":"main","files":5,"findings":[`+finding("committed", 1, "medium")+`]`)
	r.Contains(r.Model.Last().Said(), "+on-the-branch", "+edited", "+untracked-text")
	r.Lacks(r.Model.Last().Said(), "only-on-main")
}

func TestAReviewIsReadOnlyWhateverTheSettingsSay(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"full-access", "ask"} {
		t.Run(mode, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(fmt.Sprintf(`"permission_mode": %q, "permission": {"edit": "allow"}`, mode))
			r.Bash("git init -q; echo first > staged; git add .")
			r.Model.Script(do(write("a", ""), shell("touch b"), shell("git status")), say(findings()))

			rig.Equal(r, "the text", r.Succeed("review"), "No findings in 1 changed file.\n")
			rig.Equal(r, "a new file", r.Exists("a") || r.Exists("b"), false)
			r.Contains(lastResult(r), "staged")
			r.Contains(r.Model.Last().Said(), "+first")
		})
	}
}

func TestAReviewRunsOnlyTheHooksThatGuard(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"hooks": {
		"Stop": [{"hooks": [{"type": "command", "command": "touch formatted"}]}],
		"PreToolUse": [{"hooks": [{"type": "command", "command": "echo guarded >&2; exit 2"}]}]}`)
	r.GitInit()
	r.Write("new", "")
	r.Model.Script(do(read("new")), say(findings()))

	r.Succeed("review")
	r.Contains(lastResult(r), "guarded")
	rig.Equal(r, "the Stop hook has run", r.Exists("formatted"), false)
}

func TestAReviewOfAHugeDiffIsBounded(t *testing.T) {
	r := rig.New(t)
	r.Write("generated", "")
	r.GitInit()
	r.Bash("seq 900000 > generated; echo small-change > handwritten; for i in {1..400}; do seq 500 > part$i; done")
	r.Model.Script(say(findings()))

	r.Contains(r.Succeed("review"), "left for the model to look up: generated, ", "402 changed files")

	prompt := r.Model.Last().Said()
	r.Contains(prompt, "+small-change", "generated")
	rig.Equal(r, "the prompt is bounded", len(prompt) < 110<<10, true)
}

func TestAReviewWithoutChangesOrABaseAsksNoModel(t *testing.T) {
	r := rig.New(t)
	r.Contains(r.Run("review").Stderr, "no repository")

	r.GitInit()
	r.Contains(r.Succeed("review"), "no uncommitted changes")
	r.Contains(r.Succeed("review", "main", "--json"), `"files":0,"findings":[]`)

	r.Write("new", "")
	for base, want := range map[string]string{
		"missing":        "there is no branch",
		"--output=wrote": "begins with a dash",
		"main..HEAD":     "there is no branch",
		"":               "is empty",
	} {
		outcome := r.Run("review", "--json", "--", base)
		rig.Equal(r, "the status", outcome.Status, 1)
		r.Contains(outcome.Stdout, want, `"code":"InvalidArgs"`)
	}
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)
}

func TestAReviewThatDoesNotCompleteFails(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	r.Write("new", "")

	alwaysSay(r, "Looks good.")
	r.Contains(r.Run("review", "--json").Stdout, `"code":"InvalidStructuredOutput"`)

	r.Model.Forget()
	r.Model.Script(held("thinking"))
	p := r.Start("review", "--json")
	r.Until("the request", func() bool { return len(r.Model.Requests()) == 1 })
	r.Contains(p.Stop(syscall.SIGINT).Stdout, `"code":"Cancelled"`)
}

func TestTheInterfaceTellsItsConversationOfAReview(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	r.Write("new", "text")
	r.Model.Script(say(findings(finding("new", 1, "high"))), do(write("fixed", "")), say("All mended."))

	w := r.Shell()
	w.Say("/review nowhere", "there is no branch")
	w.Say("/review", "1 finding in 1 changed file", "new:1: high: It breaks.")
	w.Say("fix that", "All mended.")
	w.Quit()

	r.Contains(r.Model.Last().Said(), "new:1: high: It breaks.")
	rig.Equal(r, "the fix", r.Exists("fixed"), true)

	// The conversation still opens with that record in it.
	w = r.Shell("-c")
	w.Shows("fx review", "All mended.")
	w.Quit()
}
