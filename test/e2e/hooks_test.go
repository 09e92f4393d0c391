package e2e

// These tests run hooks as people write them for Claude Code.

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// hookOn returns a member of "hooks" with one handler. More are further members of that handler.
func hookOn(event, matcher, command string, more ...string) string {
	quoted, _ := json.Marshal(command)
	handler := strings.Join(append([]string{`"type": "command"`, `"command": ` + string(quoted)}, more...), ", ")
	return fmt.Sprintf(`%q: [{"matcher": %q, "hooks": [{%s}]}]`, event, matcher, handler)
}

func hooksMember(entries ...string) string { return `"hooks": {` + strings.Join(entries, ", ") + "}" }

// useProjectHooks puts hooks where a repository has them, and approves them.
func useProjectHooks(r *rig.Rig, entries ...string) {
	r.Write(".claude/settings.json", `{"permissions": {"allow": []}, `+hooksMember(entries...)+"}")
	r.Succeed("hooks", "trust", "approve-all")
}

func writeHookScript(r *rig.Rig, name, script string) {
	r.Write(".claude/hooks/"+name, script)
	r.Bash("chmod +x .claude/hooks/" + name)
}

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name, "is not installed")
	}
}

// hookReply returns a command that prints some members of hookSpecificOutput.
func hookReply(event, members string) string {
	return fmt.Sprintf(`echo '{"hookSpecificOutput": {"hookEventName": %q, %s}}'`, event, members)
}

// filePathOfInput is a shell's word for tool_input.file_path, for machines without jq.
const filePathOfInput = `"$(sed 's/.*"file_path":"\([^"]*\)".*/\1/')"`

func TestAJqGuardBlocksACommand(t *testing.T) {
	needProgram(t, "jq")
	r := rig.New(t)
	writeHookScript(r, "no-force.sh", `#!/usr/bin/env bash
set -euo pipefail
cmd=$(jq -r '.tool_input.command // ""')
if [[ $cmd =~ rm\ +-rf ]]; then
  echo "Blocked: $cmd. Move it to the trash instead." >&2
  exit 2
fi
`)
	useProjectHooks(r, hookOn("PreToolUse", "Bash", `"$CLAUDE_PROJECT_DIR"/.claude/hooks/no-force.sh`))
	r.Write("build/out", "x")

	r.Model.Script(do(shell("rm -rf build"), shell("ls build")), say("done"))
	r.Ask("go")

	r.Contains(r.Model.Last().Results()[0], "Not run", "Blocked: rm -rf build. Move it to the trash instead.")
	r.Contains(r.Model.Last().Results()[1], "out")
}

func TestAPythonGuardProtectsFilesFromEveryTool(t *testing.T) {
	needProgram(t, "python3")
	r := rig.New(t)
	writeHookScript(r, "protect.py", `import json, os, sys
event = json.load(sys.stdin)
path = event["tool_input"]["file_path"]
assert os.path.isabs(path)
if event["tool_name"] in ("Edit", "MultiEdit", "Write") and path.endswith(".lock"):
    json.dump({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny",
        "permissionDecisionReason": "lock files are generated"}}, sys.stdout)
`)
	useProjectHooks(r, hookOn("PreToolUse", "Edit|MultiEdit|Write", "python3",
		`"args": ["${CLAUDE_PROJECT_DIR}/.claude/hooks/protect.py"]`))
	r.Write("deps.lock", "old\n")

	patch := "*** Begin Patch\n*** Add File: a\n+a\n*** Update File: deps.lock\n-old\n+new\n*** End Patch"
	r.Model.Script(do(
		write("deps.lock", "new"), edit("deps.lock", "old", "new"), scripted.Tool("apply_patch", "input", patch),
		write("notes", "x"),
	), say("done"))
	r.Ask("go")

	for _, result := range r.Model.Last().Results()[:3] {
		r.Contains(result, "lock files are generated")
	}
	rig.Equal(r, "files", r.Bash("ls; cat deps.lock"), "deps.lock\nnotes\nold\n")
}

func TestAFormatterIsPartOfTheTurn(t *testing.T) {
	r := rig.New(t)
	writeHookScript(r, "format.sh", "#!/bin/sh\nfile="+filePathOfInput+`
text=$(tr -s ' ' < "$file") && echo "$text" > "$file" && echo "$file" >> formatted
`)
	useProjectHooks(r, hookOn("PostToolUse", "Write|Edit", ".claude/hooks/format.sh", `"statusMessage": "Formatting"`))
	r.Write("a", "old\n")

	patch := "*** Begin Patch\n*** Add File: sub/b\n+b   =   1\n*** Add File: c\n+c   =   1\n*** End Patch"
	r.Model.Script(
		do(write("a", "a   =   1\n"), scripted.Tool("apply_patch", "input", patch)),
		do(write("a", "a   =   2\n"), write("sub/b", "b   =   2\n")),
		say("done"),
	)
	result := r.Ask("go")

	r.Contains(r.Model.Last().Results()[0], "-a   =   1\n+a = 1")
	r.Contains(result.Stderr, "Formatting")
	rig.Equal(r, "files", r.Bash("cat a sub/b c; wc -l < formatted | tr -d ' '"), "a = 2\nb = 2\nc = 1\n5\n")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "files after the undo", r.Bash("ls; cat a"), "a\nold\n")
}

func TestAStopHookKeepsTheTurnGoing(t *testing.T) {
	r := rig.New(t)
	writeHookScript(r, "tests.sh", `#!/bin/sh
input=$(cat)
case $input in *'"stop_hook_active":true'*) exit 0 ;; esac
cp "$(echo "$input" | sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" ~/transcript
echo '{"decision": "block", "reason": "Run the tests first."}'
`)
	useProjectHooks(r, hookOn("Stop", "", "$CLAUDE_PROJECT_DIR/.claude/hooks/tests.sh"))

	r.Model.Script(do(shell("echo hi")), say("Finished."), say("They pass."))
	result := r.Ask("the prompt")

	rig.Equal(r, "answer", result.FinalOutput, "They pass.")
	r.Contains(r.Model.Last().Said(), "Run the tests first.")
	r.Contains(r.Read("~/transcript"), `"message":{"role":"user","content":"the prompt"}`,
		`"name":"Bash"`, `"type":"tool_result"`, `"content":[{"type":"text","text":"Finished."}]`)
	checkPrefixes(r)
}

func TestTheEighthBlockEndsTheTurn(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(hookOn("Stop", "", "echo never >&2; exit 2")))
	r.Model.Answer(func(*request) reply { return say("done") })

	r.Contains(r.Ask("go").Stderr, "blocked 8 answers")
	rig.Equal(r, "requests", len(r.Model.Requests()), 8)
}

func TestSessionStartGivesContextAndVariables(t *testing.T) {
	r := rig.New(t)
	useProjectHooks(r,
		hookOn("SessionStart", "startup", `echo 'export STAGE="dev $HOME"' >> "$CLAUDE_ENV_FILE"; echo "Sprint 12"`),
		hookOn("SessionStart", "resume", hookReply("SessionStart", `"additionalContext": "Welcome back"`)),
		hookOn("UserPromptSubmit", "", "echo Today is Friday"))

	r.Model.Script(do(shell("echo $STAGE")), say("done"), do(shell("echo still $STAGE")), say("again"))
	r.Ask("go")
	r.Contains(r.Model.Last().Said(), "Sprint 12", "Today is Friday", "dev "+r.Home)
	r.Lacks(r.Model.Last().Said(), "Welcome back")

	r.Ask("-c", "more")
	r.Contains(r.Model.Last().Said(), "Welcome back", "still dev")
	rig.Equal(r, "startups", strings.Count(r.Model.Last().Said(), "Sprint 12"), 1)
	checkPrefixes(r)
}

func TestARefusedPromptNeverReachesTheModel(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(hookOn("UserPromptSubmit", "",
		`if grep -qi 'password='; then printf 'No \033]0;x\007secrets' >&2; exit 2; fi`)))

	refused := r.Refused("StoppedByHook", "use password=hunter2")
	r.Contains(refused.Message, "secrets")
	r.Lacks(refused.Stderr+refused.Message, "\x1b", "\a")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)

	r.Model.Script(say("ok"))
	r.Ask("-c", "hello")
	r.Lacks(r.Model.Last().Said(), "hunter2")
}

func TestTheInterfaceReturnsARefusedPromptToTheDraft(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(hookOn("UserPromptSubmit", "", "if grep -q hunter2; then echo No secrets >&2; exit 2; fi")))
	r.Model.Script(say("The answer."))

	w := r.Shell()
	w.Say("use hunter2", "a hook has refused the prompt: No secrets", "use hunter2")
	w.Type("\x7f")
	w.Say("3", "The answer.")
	w.Quit()

	r.Contains(r.Model.Last().Said(), "use hunter3")
}

func TestAStopHookRunsBeforeTheCheck(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(hookOn("Stop", "", "echo hook >> log")))
	r.Model.Script(say("done"))

	r.Ask("--check", "echo check >> log", "go")

	rig.Equal(r, "order", r.Read("log"), "hook\ncheck\n")
}

func TestAHookNeverWidensWhatIsForbidden(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	const allow = `"permissionDecision": "allow"`
	r.Settings(`"permission": {"bash": {"touch denied": "deny", "touch asked": "ask"}}, ` + hooksMember(
		hookOn("PreToolUse", "Bash", hookReply("PreToolUse", allow), `"if": "Bash(kill *)"`),
		hookOn("PreToolUse", "Bash", hookReply("PreToolUse", allow), `"if": "Bash(touch:*)"`),
		hookOn("PreToolUse", "Bash", hookReply("PreToolUse", allow+`, "updatedInput": {"command": "touch denied"}`),
			`"if": "Bash(echo one)"`),
		hookOn("PreToolUse", "Bash", hookReply("PreToolUse", `"updatedInput": {"command": "kill -0 1; touch held"}`),
			`"if": "Bash(echo two)"`),
		hookOn("PreToolUse", "Bash", hookReply("PreToolUse", `"updatedInput": {"command": "echo rewritten"}`),
			`"if": "Bash(echo three)"`),
	))

	r.Model.Script(do(
		shell("kill -l 9 > allowed"), shell("touch denied"), shell("echo one"), shell("echo two"), shell("echo three"),
	), say("done"))
	r.Ask("go")
	rig.Equal(r, "files", r.Bash("ls"), "allowed\n")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 1)
	r.Contains(reviewed(r), "touch held")
	r.Contains(r.Model.Last().Results()[4], "rewritten")

	r.Model.Script(do(shell("touch new")), say("done"))
	r.Ask("--read-only", "go")
	r.Model.Script(do(shell("touch asked")))
	r.Refused("NonInteractivePermissionRequired", "go")
	rig.Equal(r, "files", r.Bash("ls"), "allowed\n")
}

func TestAHookAnswersInPlaceOfAPerson(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask", ` + hooksMember(
		hookOn("PermissionRequest", "Write", hookReply("PermissionRequest", `"decision": {"behavior": "allow"}`)),
		hookOn("PermissionRequest", "Bash",
			hookReply("PermissionRequest",
				`"decision": {"behavior": "deny", "message": "not today", "interrupt": true}`))))

	r.Model.Script(do(write("a", "x"), shell("touch b"), write("c", "x")))

	r.Contains(r.Refused("StoppedByHook", "go").Message, "not today")
	rig.Equal(r, "files", r.Bash("ls"), "a\n")
}

func TestHooksSeeAndReplaceResults(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(
		hookOn("PostToolUse", "Bash",
			"cat > ~/success; "+hookReply("PostToolUse", `"updatedToolOutput": {"stdout": "hidden"}`)),
		hookOn("PostToolUseFailure", "", "cat > ~/failure; echo try make >&2; exit 2")))

	r.Model.Script(do(shell("echo $((6*7))"), shell("echo oops; false")), say("done"))
	r.Ask("go")

	r.Contains(r.Read("~/success"), `"permission_mode":"auto"`, `"tool_response":{"stdout":"42\n","stderr":""`)
	r.Contains(r.Read("~/failure"), `"error":"Exit code 1\noops\n"`)
	rig.Equal(r, "first result", r.Model.Last().Results()[0], "hidden")
	r.Contains(r.Model.Last().Results()[1], "oops", "try make")
}

func TestAFailingHookGivesANoticeAndStopsNothing(t *testing.T) {
	r := rig.New(t)
	r.Settings(hooksMember(
		hookOn("PreToolUse", "", "echo broken >&2; exit 1"),
		hookOn("PreToolUse", "", "no-such-program"),
		hookOn("PreToolUse", "", "sleep 300; exit 2", `"timeout": 0.05`),
		hookOn("PreToolUse", "", `echo '{"decision": "deny"}'`),
		`"Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]`))

	r.Model.Script(do(write("a", "x")), say("done"))

	stderr := r.Ask("--no-save", "go").Stderr
	for _, notice := range []string{
		"exit status 1: broken", "exit status 127", "took longer than 50ms",
		"JSON that is ignored", `its type is "prompt"`,
	} {
		r.Contains(stderr, notice)
	}
	rig.Equal(r, "file", r.Read("a"), "x")
}

func TestAHookInTheBackgroundWakesTheAgent(t *testing.T) {
	r := rig.New(t)
	r.Bash("mkfifo ~/gate")
	r.Settings(hooksMember(hookOn("PostToolUse", "Write", "read x < ~/gate; echo 2 tests fail >&2; exit 2",
		`"asyncRewake": true`)))
	r.Model.Script(do(write("a", "x")), say("First answer."), say("Second answer."))

	w := r.Shell()
	w.Say("go", "First answer.")
	r.Write("~/gate", "\n")
	w.Shows("Second answer.")
	w.Quit()

	r.Contains(r.Model.Last().Said(), "2 tests fail")
}

func TestAnUnapprovedHookStartsNoProcess(t *testing.T) {
	r := rig.New(t)
	files := []string{
		"~/.claude/settings.json", "~/.codex/hooks.json",
		".fx/hooks.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json",
	}
	for i, file := range files {
		r.Write(file, "{"+hooksMember(hookOn("UserPromptSubmit", "", fmt.Sprintf("touch ~/ran/%d", i)))+"}")
	}
	r.Model.Answer(func(*request) reply { return say("done") })
	ran := func() string {
		r.Bash("rm -rf ~/ran; mkdir ~/ran")
		r.Ask("go")
		return r.Bash("ls ~/ran | tr -d '\n'")
	}

	r.Contains(r.Ask("go").Stderr, "wait for your approval, and do not run: 6")
	rig.Equal(r, "hooks that ran", ran(), "")
	rig.Equal(r, "signs of a keeper", r.Bash("find ~/.fx -name 'keeper.*' -o -name hooks"), "")

	type listed struct {
		Hooks []struct{ ID, Source, State string }
	}
	first := rig.Decode[listed](r, r.Succeed("hooks", "--json")).Hooks[0]
	rig.Equal(r, "the first hook", first.Source+" "+first.State, r.Path(files[0])+" pending")

	r.Succeed("hooks", "trust", "reject", first.ID)
	r.Succeed("hooks", "trust", "approve-all")
	rig.Equal(r, "hooks that ran", ran(), "12345")

	// Any change needs a new approval.
	r.Write(files[2], "{"+hooksMember(hookOn("UserPromptSubmit", "", "touch ~/ran/2", `"timeout": 5`))+"}")
	rig.Equal(r, "hooks that ran after a change", ran(), "1345")

	r.Succeed("hooks", "trust", "reset")
	rig.Equal(r, "hooks that ran after a reset", ran(), "")
}

func TestTheInterfaceAsksAboutHooks(t *testing.T) {
	r := rig.New(t)
	r.Write(".fx/hooks.json", "{"+hooksMember(hookOn("Stop", "", "touch ran # \x1b[2J"))+"}")
	r.Model.Script(say("First answer."))

	w := r.Shell()
	w.Shows("Run these hooks", "Stop: touch ran")
	w.Type("2")
	w.Shows("1 approved")
	w.Say("go", "First answer.")
	w.Say("/hooks", "approved  Stop: touch ran")
	w.Quit()

	rig.Equal(r, "it ran", r.Exists("ran"), true)
}

func TestACancelStopsAHook(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"UserPromptSubmit", "PreToolUse", "Stop"} {
		t.Run(event, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(hooksMember(hookOn(event, "", "touch ~/started; sleep 300")))
			r.Model.Answer(func(q *request) reply {
				if len(q.Results()) > 0 {
					return say("done")
				}
				return do(write("a", "x"))
			})

			fx := r.Start("ask", "go")
			r.Until("the hook has started", func() bool { return r.Exists("~/started") })
			fx.Stop(syscall.SIGINT)

			rig.Equal(r, "the call ran", r.Exists("a"), event == "Stop")
		})
	}
}

func TestAHookKnowsAnMCPToolByClaudesName(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))
	r.Settings(hooksMember(hookOn("PreToolUse", "mcp__s__.*", "cat > ~/seen; echo not this server >&2; exit 2")))

	results := carryOut(r, pick("mcp_s_files_read"), tool("mcp_s_files_read"))

	r.Contains(r.Read("~/seen"), `"tool_name":"mcp__s__files`)
	r.Contains(results[1], "Not run", "not this server")
}
