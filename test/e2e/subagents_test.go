package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// delegate gives a task to a one-off subagent.
func delegate(task string) scripted.Call { return tool("subagent", "action", "run", "task", task) }

// tell sends a message to a named subagent.
func tell(name, message string) scripted.Call {
	return tool("subagent", "action", "message", "agent", name, "message", message)
}

func isChild(q *request) bool { return strings.Contains(q.System, "You are a subagent") }

// current returns an agent's latest message that is not fx's own, and how often it has replied since.
func current(q *request) (message string, step int) {
	for _, m := range q.Messages {
		switch {
		case m.Role == "user" && !strings.HasPrefix(m.Text, "<"):
			message = m.Text
			step = 0
		case m.Role == "assistant":
			step++
		}
	}
	return message, step
}

// plays has each agent act by its latest message. After the replies for that, it says "did" and
// the message.
func plays(r *rig.Rig, parts map[string][]reply) {
	r.Model.Answer(func(q *request) reply {
		message, step := current(q)
		if step < len(parts[message]) {
			return parts[message][step]
		}
		return say("did " + message)
	})
}

// lastFor returns the last request whose latest message is the given one.
func lastFor(r *rig.Rig, message string) *request {
	r.Helper()
	for _, q := range slices.Backward(r.Model.Requests()) {
		if latest, _ := current(q); latest == message {
			return q
		}
	}

	r.Fatalf("no agent was asked %q", message)
	return nil
}

func TestASubagentIsCountedButIsNoConversationOfItsOwn(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":     {do(tell("reviewer", "review"))},
		"review": {{Text: "THINKING ALOUD", Calls: []scripted.Call{write("made", "")}}},
	})

	result := r.Succeed("ask", "--json", "go")
	r.Contains(result, `"steps":1`, `"subagents":[{"name":"reviewer","id":"agent:reviewer","usage":{"input_tokens":`)
	r.Lacks(r.Succeed("session", "export", "last"), "THINKING ALOUD")
	rig.Equal(r, "conversations", len(listed(r)), 1)

	rig.Equal(r, "its file exists", r.Exists("made"), true)
	r.Succeed("session", "undo", "last")
	rig.Equal(r, "its file exists after an undo", r.Exists("made"), false)
}

func TestASubagentsRetryIsReportedOnce(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(
		do(delegate("work")),
		fail(http.StatusTooManyRequests, "slow down"),
		say("worked"),
		say("done"),
	)

	events := r.Succeed("ask", "--stream-json", "go")

	rig.Equal(r, "retries", strings.Count(events, `"retrying":{"turn":1,"attempt":2,`), 1)
}

// delegateWithFaults runs a turn that gives one subagent two messages, while the points of
// FX_FAULTS panic. The subagent's command must run exactly once.
func delegateWithFaults(r *rig.Rig, points ...string) rig.Result {
	r.Helper()
	r.WithFaults()
	r.Setenv("FX_FAULTS", strings.Join(points, ","))
	r.Setenv("FX_TRACE_STDERR", "1")
	plays(r, map[string][]reply{
		"go":   {do(tell("a", "work")), do(tell("a", "more"))},
		"work": {{Text: "So far.", Calls: []scripted.Call{shell("echo once >> log")}}, do(read("log"))},
	})

	result := r.Ask("--full-access", "go")

	r.Contains(result.Stderr, "injected fault")
	rig.Equal(r, "runs", r.Read("log"), "once\n")
	return result
}

func TestASubagentsWorkSurvivesAPanic(t *testing.T) {
	t.Parallel()

	for name, point := range map[string]string{
		"in its first reply":             "subagent/deltas",
		"before its command":             "subagent/saveIntent",
		"after its command":              "subagent/callFinished",
		"as its group gets the task":     "subagents/assign",
		"as its group hears of it":       "subagents/childEvent:3",
		"as the main agent gets its end": "agent/callFinished",
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)

			rig.Equal(r, "calls", delegateWithFaults(r, point).Statuses(), []string{"success", "success"})
		})
	}
}

func TestASubagentThatKeepsPanickingFailsOnlyItsTask(t *testing.T) {
	r := rig.New(t)

	// Every try at its second reply panics, which is once more than an agent may restart.
	var points []string
	for visit := 2; visit <= 7; visit++ {
		points = append(points, fmt.Sprint("subagent/replied:", visit))
	}

	rig.Equal(r, "calls", delegateWithFaults(r, points...).Statuses(), []string{"child_failed", "success"})
	r.Contains(lastFor(r, "go").Results()[0], "injected fault", "So far.")
}

func TestAnInterruptEndsASubagentsCommand(t *testing.T) {
	r := rig.New(t)
	r.NeedProc()
	plays(r, map[string][]reply{
		"go":    {do(tell("a", "sleep"))},
		"sleep": {do(shell("touch started; sleep 300"))},
	})

	fx := r.Start("ask", "--full-access", "go")
	r.Until("the command runs", func() bool { return r.Exists("started") })
	fx.Stop(syscall.SIGINT)
	r.Until("no process is left", func() bool { return len(r.Processes()) == 0 })

	r.Ask("-c", "next")
	r.Contains(lastFor(r, "next").Said(), "child_cancelled")
}

func TestASubagentHasTerminalsOfItsOwn(t *testing.T) {
	r := rig.New(t)
	list := tool("shell", "action", "list")
	plays(r, map[string][]reply{
		"go":    {do(tell("a", "serve")), do(list)},
		"serve": {do(shell("sleep 300").With("tty", "true").With("yield_time_ms", "0"))},
		"later": {do(tell("a", "look")), do(tool("subagent", "action", "stop", "agent", "a"))},
		"look":  {do(list)},
	})

	r.Ask("--full-access", "go")
	r.Lacks(lastFor(r, "go").Results()[1], "sleep")
	r.Contains(r.Succeed("terminal", "list"), "sleep 300")

	r.Ask("--full-access", "-c", "later")
	r.Contains(lastFor(r, "look").Results()[1], "running", "sleep 300")
	rig.Equal(r, "terminals after the subagent is stopped", r.Succeed("terminal", "list"), "")
}

func TestATurnThatTheCapPausesIsListedAsUnfinished(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{"go": {do(delegate("a"))}})

	r.Refused("BudgetExceeded", "--max-tokens-total", "1", "go")
	r.Contains(r.Succeed("sessions"), "(unfinished)")

	r.Ask("-c", "--finish", "--max-tokens-total", "0")
	r.Contains(lastFor(r, "go").Said(), "did a")
}

func TestANegativeCapIsRefused(t *testing.T) {
	rig.New(t).Refused("InvalidSettings", "--max-tokens-total=-1", "go")
}

func TestSubagentsInTheInterface(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")

	// This gate is outside the workspace, so that it never counts among the subagent's changes.
	const gateAtHome = "echo waiting$((1+1)); until [ -e ~/open ]; do sleep 0.02; done"
	plays(r, map[string][]reply{
		"go":          {do(tell("scout", "look around"), delegate("count"))},
		"look around": {do(shell(gateAtHome))},
	})

	// A subagent's approval and progress are shown, and steering waits for its end.
	w := r.Shell()
	w.Say("go", "Run this command?", "For: subagent scout")
	w.Type("1")
	w.Hides("Run this command?")
	w.Shows("scout: look around · Running echo", "(↑")
	w.SayMeanwhile("a steer", "┋ a steer")
	r.Write("~/open", "")
	w.Shows("Asked scout: look around (↑", "did a steer")
	w.Shows("Delegated count")
	r.Contains(lastFor(r, "a steer").Results()[0], "[fx: completed")

	// The details and /agents show what each one did.
	w.Type(rig.Ctrl('o'), rig.Home)
	w.Shows("message: look around", "did look around", "task: count", "did count")
	w.Type(rig.Esc)
	w.Say("/agents", "scout", "idle · look around", "one-off")
	w.Say("", "Message", "Ran echo", "waiting2", "did look around")
	w.Type(rig.Esc)

	// Another process can write to a subagent and to the main agent.
	r.Succeed("send", "last", "--agent", "scout", "from outside")
	w.Shows("scout: did from outside")
	r.Succeed("send", "last", "and you")
	w.Shows("┃ and you", "another process", "did and you")
	w.Quit()
}
