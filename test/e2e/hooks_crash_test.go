package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// occasionScript logs its event. The first time that it sees one, it kills fx, and ends only when fx has gone.
const occasionScript = `input=$(cat)
echo "$1" >> ~/log
if mkdir ~/killed-at-"$1" 2>/dev/null; then
	while ! pid=$(cat ~/pid 2>/dev/null); do sleep 0.01; done
	rm ~/pid; kill -KILL "$pid"
fi
case $1 in
PreToolUse) echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse",
	"updatedInput":{"file_path":"a","content":"hook  text"}}}' ;;
PermissionRequest) echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest",
	"decision":{"behavior":"allow"}}}' ;;
PostToolUse) echo formatted > a; echo "said by $1" >&2; exit 2 ;;
SessionStart | UserPromptSubmit) echo "said by $1" ;;
esac
`

// Each hook kills fx while it runs. The next fx must take up its output, and must not run it again.
func TestAKillDuringEachHookRepeatsNone(t *testing.T) {
	r := rig.New(t)
	r.Write("~/hook", occasionScript)

	matchers := []string{
		"SessionStart startup", "UserPromptSubmit ", "PreToolUse Write", "PermissionRequest Write", "PostToolUse Write",
		"PostToolUseFailure Read", "SubagentStart general-purpose", "SubagentStop ", "Stop ", "SessionEnd other",
	}
	var entries, events []string
	for _, entry := range matchers {
		event, matcher, _ := strings.Cut(entry, " ")
		entries = append(entries, hookOn(event, matcher, "sh ~/hook "+event, `"timeout": 60`))
		events = append(events, event)
	}
	r.Settings(`"permission": {"edit": "ask"}, ` + hooksMember(entries...))

	r.Model.Answer(func(q *request) reply {
		if !strings.Contains(q.Said(), "the prompt") || len(q.Results()) > 0 {
			return say("done")
		}
		return do(write("a", "x"), read("missing"), scripted.Tool("subagent", "action", "run", "task", "look"))
	})

	kills := 0
	for args := []string{"ask", "the prompt"}; ; args = []string{"ask", "-c", "--finish"} {
		fx := r.Start(args...)
		r.Bash(fmt.Sprintf("echo %d > ~/pid.new; mv ~/pid.new ~/pid", fx.PID()))

		if outcome := fx.Wait(); outcome.Signal != syscall.SIGKILL {
			rig.Equal(r, "answer", outcome.Stdout, "done\n")
			break
		}
		kills++
	}

	rig.Equal(r, "kills", kills, len(events))
	rig.Equal(r, "runs", r.Read("~/log"), strings.Join(events, "\n")+"\n")
	r.Contains(r.Model.Last().Said(), "said by SessionStart", "said by UserPromptSubmit", "said by PostToolUse")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the file is still there after an undo", r.Exists("a"), false)
}

func TestANotificationIsNotRepeatedAfterAKill(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask", ` + hooksMember(hookOn("Notification", "permission_prompt", "cat >> ~/log")))
	r.Model.Script(do(write("a", "x")), say("done"))

	fx := r.StartOnTerminal("ask", "--prompt-permissions", "go")
	r.Until("the hook has run", func() bool { return r.Exists("~/log") && r.Read("~/log") != "" })
	fx.Stop(syscall.SIGKILL)

	fx = r.StartOnTerminal("ask", "--prompt-permissions", "-c", "--finish")
	fx.Await("y/")
	fx.Type("y\n")
	fx.Wait()

	rig.Equal(r, "notifications", strings.Count(r.Read("~/log"), `"message":"fx needs your permission`), 1)
	rig.Equal(r, "file", r.Read("a"), "x")
}

func TestAHookMayRefuseACompaction(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return say(strings.Repeat("word ", 4000)) })
	r.Model.Summarise(func(*request) reply { return say("The summary.") })
	r.Ask("one")
	r.Ask("-c", "two")

	r.Settings(hooksMember(hookOn("PreCompact", "manual", "echo keep it all >&2; exit 2")))
	r.Contains(r.Run("session", "compact", "last").Stderr, "keep it all")
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 0)

	r.Settings(hooksMember(hookOn("SessionStart", "compact", "echo Use pnpm")))
	r.Succeed("session", "compact", "last")
	r.Ask("-c", "three")
	r.Contains(r.Model.Last().Said(), "Use pnpm")
}
