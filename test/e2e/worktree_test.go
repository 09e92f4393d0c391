package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

// worktreeDir returns the folder of the project's worktree with that name.
func worktreeDir(r *rig.Rig, name string) string {
	r.Helper()
	found, _ := filepath.Glob(r.Path("~/.fx-worktrees/*/" + name))
	rig.Equal(r, "worktrees named "+name, len(found), 1)
	return found[0]
}

// noWorktrees fails the test if git or fx knows of a worktree, or if one is on disk.
func noWorktrees(r *rig.Rig) {
	r.Helper()
	left := r.Bash(`git worktree list | tail -n +2; find ~/.fx-worktrees -mindepth 2; $FX worktree 2>/dev/null`)
	rig.Equal(r, "what is left of worktrees", left, "")
}

func TestAConversationInAWorktree(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "1\n")
	r.Write(".gitignore", ".env\n.claude\n")
	r.Write(".worktreeinclude", ".env\n")
	r.GitInit()
	r.Write(".env", "KEY=1\n")
	r.Write(".claude/hooks/guard", "exit 2\n")
	r.Write("draft", "")
	plays(r, map[string][]reply{
		"first":  {do(shell("echo 2 > a; git branch --show-current; cat .env .claude/hooks/guard"))},
		"second": {do(shell("echo 3 > a"))},
	})

	first := r.Ask("--full-access", "--worktree", "fix", "first")
	r.Contains(first.Stderr, "on the branch fx/fix, without your uncommitted changes")
	r.Contains(lastResult(r), "fx/fix", "KEY=1", "exit 2")
	rig.Equal(r, "the user's file", r.Read("a"), "1\n")
	r.Contains(r.Succeed("worktree", "--json"), `"name":"fix"`, `"changed_files":["a"],"unsaved":true`)
	r.Contains(r.Run("worktree", "remove", "fix", "--json").Stdout, `"code":"UnsavedWork"`)

	r.Succeed("worktree", "apply", "fix")
	rig.Equal(r, "the file after one apply", r.Read("a"), "2\n")

	// The conversation is the project's, and returns to its worktree. The same line can be applied again.
	r.Contains(r.Succeed("sessions"), first.SessionID)
	r.Ask("--full-access", "-c", "second")
	rig.Equal(r, "the worktree's file", r.Read(worktreeDir(r, "fix")+"/a"), "3\n")

	r.Write("a", "mine\n")
	r.Contains(r.Run("worktree", "apply", "fix", "--json").Stdout, `"conflicts":["a"]`, `"code":"MergeConflict"`)
	r.Write("a", "2\n")
	r.Succeed("worktree", "apply", "fix")
	rig.Equal(r, "the file after another", r.Read("a"), "3\n")

	// Work that was applied and then discarded is unsaved again.
	r.Contains(r.Bash(`git checkout -q a; ! $FX worktree remove fix; $FX worktree apply fix`), "unsaved work in a")
	r.Succeed("worktree", "remove", "fix")
	noWorktrees(r)
	r.Lacks(r.Bash("git branch"), "fx/")

	r.Contains(r.Refused("InvalidWorkspace", "-c", "third").Message, "is gone", "fx --worktree fix --resume")
	r.Ask("-C", ".", "-c", "third")
}

func TestAWorktreeHasItsProjectsRulesAndSandbox(t *testing.T) {
	r := sandboxed(t)
	r.Write("sub/a", "1\n")
	r.GitInit()
	r.Write(".fx.json", `{"sandbox": "os"}`)
	r.Settings(`"workspaces": {"` + r.Path("sub") + `":
		{"permission": {"bash": "allow", "edit": {"~/project/sub/a": "deny"}}}}`)
	r.Model.Script(
		do(shell("echo 1 > b && git add b && git commit -qm work && basename $PWD")),
		do(shell("echo 1 > ~/project/sub/b")),
		do(write("a", "2\n")),
		do(shell(`cd ~/project/.git
			for f in config index HEAD hooks/new refs/heads/new; do true >> $f && echo $f; done 2>&-`)),
		say("done"),
	)

	r.Setenv("GIT_DIR", "/nowhere")
	r.Ask("-C", "sub", "--worktree", "boxed", "go")
	r.Setenv("GIT_DIR", r.Path(".git"))

	results := r.Model.Last().Results()
	r.Contains(results[0], "exit_code=0", "sub")
	r.Contains(results[1], "Commands run in a sandbox")
	r.Contains(results[2], "~/project/sub/a", "deny")
	for _, file := range []string{"config", "index", "HEAD", "hooks/new", "refs/heads/new"} {
		r.Lacks(results[3], "\n"+file)
	}

	r.Contains(r.Succeed("worktree", "remove", "boxed"), "stay on the branch fx/boxed")
	rig.Equal(r, "the branch", r.Bash("git log --format=%s fx/boxed"), "work\nstart\n")
}

func TestAWorktreeNeedsANameAndARepository(t *testing.T) {
	r := rig.New(t)

	r.Contains(r.Refused("InvalidWorkspace", "--worktree", "a", "go").Message, "git init")
	r.Contains(r.Refused("InvalidWorkspace", "--worktree=../a", "go").Message, "cannot be the name")
	rig.Equal(r, "the folder of worktrees exists", r.Exists("~/.fx-worktrees"), false)
}

func TestASecondFxInAFolderMentionsWorktrees(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	alwaysSay(r, "hello")

	window := r.Shell("--worktree", "side")
	window.Say("hi", "hello")
	r.Lacks(r.Ask("elsewhere").Stderr, "--worktree")
	r.Contains(r.Ask("--worktree", "side", "beside it").Stderr, "another fx", "--worktree")
	r.Contains(r.Run("worktree", "remove", "side").Stderr, "is open in the worktree")
	window.Quit()

	// The latest conversation was in the worktree, so the interface goes there.
	window = r.Shell("-c")
	window.Say("!git branch --show-current", "fx/side")
	window.Quit()
	rig.Equal(r, "notices", strings.Count(window.All(), "another fx"), 0)
}

func TestThePickerMovesBetweenAProjectAndItsWorktrees(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	alwaysSay(r, "hello")
	home := r.Ask("at home").SessionID
	r.Ask("--worktree", "side", "aside")

	window := r.Shell()
	window.Say("/resume", "worktree side")
	window.Type("aside", rig.Enter)
	window.Shows("┃ aside", "hello")
	window.Say("where?", "┃ where?", "hello")
	window.AwaitIdle()
	r.Contains(string(r.Model.Last().Body), worktreeDir(r, "side"))

	window.Say("/resume "+home, "┃ at home")
	window.Say("and now?", "┃ and now?", "hello")
	r.Lacks(string(r.Model.Last().Body), worktreeDir(r, "side"))
	window.Quit()
}

func TestAHookThatTheProjectHasApprovedRunsInItsWorktrees(t *testing.T) {
	r := batchRig(rig.New(t), "$ true")
	const hook = `{"type": "command", "command": "basename $PWD >> $LOG"}`
	r.Write(".fx/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [`+hook+`]}]}}`)

	r.Contains(r.Ask("--worktree", "side", "$ true").Stderr, "wait for your approval")
	r.Bash("cd " + worktreeDir(r, "side") + "; $FX hooks trust approve-all")
	r.Ask("--worktree", "side", "$ true")
	id := runBatch(r, 0).ID

	rig.Equal(r, "where the hook has run", r.Read("~/log"), "side\nbatch-"+id+"-1\n")
}
