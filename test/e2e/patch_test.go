package e2e

// This file tests apply_patch: how it is offered and sent back, and how it is shown, undone and recovered.

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

const gpt = "gpt-5.2-codex"

// patchOfEveryKind writes the files that the returned lines of a patch change.
func patchOfEveryKind(r *rig.Rig) []string {
	r.Write("a.txt", "one\n")
	r.Write("run.txt", "script\n")
	r.Write("old.txt", "private\n")
	r.Bash("chmod 750 run.txt; chmod 600 old.txt; mkdir -p bin")

	return []string{
		"*** Update File: a.txt", "-one", "+two",
		"*** Add File: docs/new.txt", "+fresh",
		"*** Update File: run.txt", "*** Move to: bin/run.txt",
		"*** Delete File: old.txt",
	}
}

func checkPatched(r *rig.Rig) {
	r.Helper()
	rig.Equal(r, "the files", strings.Fields(r.Bash("grep -r . . | sort; ls -l bin/run.txt | cut -c1-10")),
		[]string{"./a.txt:two", "./bin/run.txt:script", "./docs/new.txt:fresh", "-rwxr-x---"})
}

func checkUnpatched(r *rig.Rig) {
	r.Helper()
	listing := r.Bash("grep -r . . | sort; ls -l old.txt run.txt | cut -c1-10; ls -d */")
	rig.Equal(r, "the files", strings.Fields(listing),
		[]string{"./a.txt:one", "./old.txt:private", "./run.txt:script", "-rw-------", "-rwxr-x---", "bin/"})
}

func TestGPTModelsAreOfferedPatches(t *testing.T) {
	r := rig.New(t)
	r.Model.Strict()
	alwaysSay(r, "done")

	tests := []struct {
		provider string
		model    string
		want     string
		custom   string
	}{
		{rig.Responses, gpt, "apply_patch", "apply_patch"},
		{rig.Responses, "gpt-6.2-sol", "apply_patch", "apply_patch"},
		{rig.Responses, "gpt-4.1", "apply_patch", ""},
		{rig.Chat, "gpt-5.1", "apply_patch", ""},
		{rig.Responses, "small", "edit_file", ""},
		{rig.Anthropic, "claude-sonnet-5-5", "edit_file", ""},
	}
	for _, test := range tests {
		r.Ask("--provider", test.provider, "--model", test.model, "go")
		first := r.Model.Last()

		other := map[string]string{"apply_patch": "edit_file", "edit_file": "apply_patch"}[test.want]
		r.Lacks(string(first.Body), other)
		if !slices.Contains(first.Tools, test.want) || first.CustomTool != test.custom {
			t.Errorf("%+v: got %v, and the custom tool %q", test, first.Tools, first.CustomTool)
		}

		// The paths of the workspace are in the request too, and their length depends on the machine.
		size := len(strings.ReplaceAll(string(first.Body), r.Home, "/home/user"))
		t.Logf("%s: %d bytes", test.model, size)
		if size > 8400 {
			t.Errorf("%+v: the first request has %d bytes", test, size)
		}
	}
	rig.Equal(r, "refusals", r.Model.BrokenRules(), nil)
}

func TestAPatchOutlastsAChangeOfModelAndIsUndone(t *testing.T) {
	r := rig.New(t)
	r.Model.Strict()
	patch := scripted.Patch(patchOfEveryKind(r)...)
	r.Model.Script(do(patch), say("Done."))
	alwaysSay(r, "Later.")

	id := r.Ask("--provider", rig.Responses, "--model", gpt, "go").SessionID
	checkPatched(r)
	checkPrefixes(r)

	for _, next := range [][]string{
		{rig.Anthropic, "claude-sonnet-5-5"}, {rig.Chat, "gpt-5.1"}, {rig.Responses, "small"}, {rig.Responses, gpt},
	} {
		r.Ask("-c", "--provider", next[0], "--model", next[1], "and?")
		rig.Equal(r, "the arguments", r.Model.Last().Calls()[0].Arguments, patch.Arguments)
	}
	r.Contains(string(r.Model.Last().Body), `"custom_tool_call"`, `"custom_tool_call_output"`)
	rig.Equal(r, "refusals", r.Model.BrokenRules(), nil)

	r.Contains(r.Succeed("session", "diff", id), "rename to bin/run.txt", "+two", "+fresh", "deleted file mode 100644")
	r.Succeed("session", "undo", id)
	checkUnpatched(r)
	r.Succeed("session", "redo", id)
	checkPatched(r)
}

func TestAProviderWithoutCustomToolsGetsAFunction(t *testing.T) {
	t.Parallel()
	refusals := []string{"Unsupported Responses tool type: 'custom'", "tools[3].parameters is missing", "Bad request"}

	for _, refusal := range refusals {
		t.Run(refusal, func(t *testing.T) {
			r := rig.New(t)
			patch := scripted.Patch(patchOfEveryKind(r)...)
			r.Model.Answer(func(q *request) reply {
				switch {
				case q.CustomTool != "":
					return scripted.Fail(400, refusal)
				case len(q.Calls()) == 0:
					return do(patch)
				}
				return say("Done.")
			})

			r.Ask("--provider", rig.Responses, "--model", gpt, "go")
			checkPatched(r)

			// The repair is kept.
			before := len(r.Model.Requests())
			r.Ask("-c", "and?")
			rig.Equal(r, "requests", len(r.Model.Requests()), before+1)
			r.Contains(strings.Join(r.Model.Last().Tools, " "), "apply_patch")
		})
	}
}

func TestAPatchDeletesWithoutAReviewOnlyWhatRmWould(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Write(".gitignore", "*.db\n")
	r.Write("app.db", "rows\n")
	r.Write("a.txt", "one\n")
	r.GitInit()
	remove := func(name string) reply {
		return do(scripted.Tool("apply_patch", "input", scripted.PatchText("*** Delete File: "+name)))
	}

	r.Model.Script(remove("a.txt"), say("Done."))
	rig.Equal(r, "without an undo", r.Ask("--no-save", "go").Statuses(), []string{"review_caution"})

	r.Model.Script(remove("app.db"), remove("a.txt"), say("Done."))
	rig.Equal(r, "with one", r.Ask("go").Statuses(), []string{"review_caution", "success"})

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the files", r.Bash("cat a.txt app.db"), "one\nrows\n")
}

func TestAPatchInAShellCommandIsAnEdit(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission": {"edit": {"src/locked": "deny"}}`)
	r.Write("src/a.txt", "one\n")
	heredoc := func(start string, lines ...string) string {
		return start + "\n" + scripted.PatchText(lines...) + "\nEOF"
	}

	r.Model.Script(do(
		shell(heredoc("cd src && apply_patch <<'EOF'", "*** Update File: a.txt", "-one", "+$HOME")),
		shell(heredoc("applypatch <<EOF", "*** Add File: b.txt", "+`b`")).With("cwd", `"src"`),
		shell(heredoc("cd src && apply_patch <<'EOF'", "*** Add File: locked", "+x")),
		shell(heredoc("cd nowhere && apply_patch <<'EOF'", "*** Add File: c.txt", "+x")),
		shell(heredoc("apply_patch <<'EOF'", "*** Add File: c.txt", "+x")+"\ntouch d.txt"),
	), say("Done."))
	id := r.Ask("go").SessionID

	r.Contains(strings.Join(r.Model.Last().Results(), "\n"),
		"edited src/a.txt", "wrote src/b.txt", "policy_denied", "nowhere is not a folder", "must be the whole command")
	rig.Equal(r, "the files", r.Bash("grep -r . . | sort"), "./src/a.txt:$HOME\n./src/b.txt:`b`\n")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)

	r.Succeed("session", "undo", id)
	rig.Equal(r, "the files", r.Bash("grep -r . ."), "./src/a.txt:one\n")
}

func TestAPatchThatAKillHasInterrupted(t *testing.T) {
	t.Parallel()
	// kill stops fx while it waits for the folder of the third file, whose lock another fx seems to hold.
	kill := func(r *rig.Rig) {
		r.Model.Script(do(scripted.Patch(patchOfEveryKind(r)...)), say("Done."))

		folder, err := os.Open(r.Path("bin"))
		r.Must(err)
		defer folder.Close()
		r.Must(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))

		fx := r.Start("ask", "go")
		r.AwaitFile("docs/new.txt")
		fx.Stop(syscall.SIGKILL)
		rig.Equal(r, "files", existing(r, "run.txt", "bin/run.txt"), []string{"run.txt"})
	}

	t.Run("is finished", func(t *testing.T) {
		r := rig.New(t)
		kill(r)

		id := r.Ask("-c", "--finish").SessionID
		checkPatched(r)
		r.Succeed("session", "undo", id)
		checkUnpatched(r)
	})

	t.Run("is taken back after a save", func(t *testing.T) {
		r := rig.New(t)
		kill(r)
		r.Write("old.txt", "private\nsaved\n")

		r.Ask("-c", "--finish")
		r.Contains(r.Model.Last().Results()[0], "no file was changed: old.txt changed")
		r.Bash("grep -q saved old.txt && echo private > old.txt")
		checkUnpatched(r)
	})
}

func TestAPatchOverACP(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(scripted.Patch(patchOfEveryKind(r)...)), say("Done."))
	diffs := []string{
		fmt.Sprintf(`{"type":"diff","path":"%s/a.txt","oldText":"one\n","newText":"two\n"}`, r.Dir),
		fmt.Sprintf(`{"type":"diff","path":"%s/docs/new.txt","newText":"fresh\n"}`, r.Dir),
		r.Dir + "/bin/run.txt",
		fmt.Sprintf(`{"type":"diff","path":"%s/old.txt","oldText":"private\n","newText":""}`, r.Dir),
	}

	editor := r.ACP("{}", "--permission-mode", "ask")
	id := editor.NewSession("")
	prompt := editor.Prompt(id, "go", "")
	r.Contains(editor.Next(`"tool_call"`),
		`"title":"Edit a.txt, docs/new.txt, run.txt → bin/run.txt, old.txt"`, `"kind":"edit"`)
	r.Contains(editor.Permit("allow_once"), diffs...)
	r.Contains(editor.Next(`"completed"`), diffs...)
	editor.Answer(prompt)
	editor.Call("session/close", `{"sessionId":%q}`, id)

	editor = r.ACP("{}")
	editor.Call("session/load", `{"sessionId":%q}`, id)
	r.Contains(editor.Output(), diffs...)
}

func TestAPatchInTheInterface(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask"`)
	r.Model.Script(do(scripted.Patch(patchOfEveryKind(r)...)), say("Done."))

	w := r.Shell()
	w.Resize(100, 40)
	w.Say("go", "Make this change?",
		"- one", "+ two", "docs/new.txt (new)", "run.txt → bin/run.txt", "old.txt (deleted)")
	w.Type("1")
	w.Shows("Edited a.txt, docs/new.txt", "+2 -2", "old.txt (deleted)", "- private", "Done.")
	checkPatched(r)
}
