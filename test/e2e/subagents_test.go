package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func delegate(task string) scripted.Call { return tool("subagent", "action", "run", "task", task) }

func tell(name, message string) scripted.Call {
	return tool("subagent", "action", "message", "agent", name, "message", message)
}

func isChild(q *request) bool { return strings.Contains(q.System, "You are a subagent") }

// current returns an agent's latest message that is not fx's own, and how often it has replied since.
func current(q *request) (message string, step int) {
	for _, m := range q.Messages {
		if m.Role == "user" && !strings.HasPrefix(m.Text, "<") {
			message, step = m.Text, 0
		} else if m.Role == "assistant" {
			step++
		}
	}
	return message, step
}

// plays has each agent act by its latest message. After the replies for that, it says "did" and the message.
func plays(r *rig.Rig, parts map[string][]reply) {
	r.Model.Answer(func(q *request) reply {
		message, step := current(q)
		if step < len(parts[message]) {
			return parts[message][step]
		}
		return say("did " + message)
	})
}

// requestsFor returns the requests whose latest message is this one.
func requestsFor(r *rig.Rig, message string) []*request {
	return slices.DeleteFunc(r.Model.Requests(), func(q *request) bool { latest, _ := current(q); return latest != message })
}

func lastFor(r *rig.Rig, message string) *request {
	r.Helper()
	found := requestsFor(r, message)
	if len(found) == 0 {
		r.Fatalf("no agent was asked %q", message)
	}
	return found[len(found)-1]
}

func TestANamedChildRemembersAndStaysPrivate(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Write("notes", "INNER STEP")
		plays(r, map[string][]reply{
			"first":          {do(tell("reviewer", "the code is 42").With("instructions", `"Be strict."`).With("model", `"tiny"`))},
			"the code is 42": {{Text: "THINKING ALOUD", Calls: do(read("notes")).Calls}},
			"second":         {do(tell("reviewer", "which code?"), tell("reviewer", "other").With("model", `"big"`), delegate("once")), do(tool("subagent", "action", "list"))},
			"third":          {do(tell("reviewer", "relax").With("instructions", `"Be kind."`))},
		})
		first := r.Succeed("ask", "--json", "--system", "My own.", "first")
		r.Contains(first, `"steps":1`, `"subagents":[{"name":"reviewer","id":"agent:reviewer","usage":{"input_tokens":`)
		rig.Equal(r, "calls", r.Ask("-c", "second").Statuses(), []string{"success", "override_after_create", "success", "success"})

		child := lastFor(r, "which code?")
		r.Contains(child.System, "You are fx", "Be strict.")
		r.Contains(child.Said(), "the code is 42", "INNER STEP", "which code?")
		r.Contains(string(child.Body)+child.Header.Get("ai-language-model-id"), "tiny")
		r.Lacks(child.Said()+strings.Join(child.Tools, " "), "first", "second", "subagent\n", "ask_user_question")
		rig.Equal(r, "the child may delegate", slices.Contains(child.Tools, "subagent"), false)
		rig.Equal(r, "it extends the last request", child.Extends(lastFor(r, "the code is 42")), true)
		r.Lacks(lastFor(r, "once").Said(), "is 42")

		parent := lastFor(r, "second")
		r.Contains(parent.Said(), `{"ok":true,"result":"did the code is 42","error_code":null}`, "did which code?", "did once", "reviewer: idle, 2 turns")
		r.Lacks(parent.Said()+r.Succeed("session", "export", "last"), "INNER STEP", "THINKING ALOUD")
		r.Ask("-c", "third")
		r.Contains(lastFor(r, "relax").Said(), "Be kind.", "the code is 42")
		r.Lacks(lastFor(r, "relax").System, "Be strict.")
		rig.Equal(r, "conversations", len(listed(r)), 1)
	})
}

func TestSixteenChildrenWorkAtOnceAndOneNameInOrder(t *testing.T) {
	r := rig.New(t)
	var calls []scripted.Call
	for i := range 40 {
		calls = append(calls, delegate(fmt.Sprint("task ", i)))
		if i%8 == 0 {
			calls = append(calls, tell("same", fmt.Sprint("message ", i)))
		}
	}
	var mu sync.Mutex
	var once sync.Once
	running, most, full := 0, 0, make(chan struct{})
	r.Model.Script(do(calls...))
	r.Model.Answer(func(q *request) reply {
		message, _ := current(q)
		mu.Lock()
		if running++; running == 16 {
			once.Do(func() { close(full) })
		}
		most = max(most, running)
		mu.Unlock()
		<-full
		mu.Lock()
		defer mu.Unlock()
		running--
		return say("did " + message)
	})
	r.Ask("--no-save", "go")
	rig.Equal(r, "children at once", most, 16)
	r.Contains(lastFor(r, "message 32").Said(), "did message 0", "did message 8", "did message 16", "did message 24")
	r.Contains(lastFor(r, "go").Said(), "did task 0", "did message 0", "did task 1", "did task 39")
}

func TestChildrenEditOneFileAndCanBeUndone(t *testing.T) {
	r := rig.New(t)
	parts, before, after := map[string][]reply{"go": {{}}}, "", ""
	for i := range 12 {
		task := fmt.Sprintf("line %02d", i)
		parts["go"][0].Calls, parts[task] = append(parts["go"][0].Calls, delegate(task)), []reply{do(edit("shared", task, strings.ToUpper(task)))}
		before, after = before+task+"\n", after+strings.ToUpper(task)+"\n"
	}
	r.Write("shared", before)
	plays(r, parts)
	r.Ask("go")
	rig.Equal(r, "the file", r.Read("shared"), after)
	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the file after undo", r.Read("shared"), before)
}

func TestAChildFailsAlone(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":    {do(tell("weak", "break"), delegate("fine"), tell("Bad Name", "x"), delegate(""), tool("subagent", "action", "stop", "agent", "nobody")), do(tell("weak", "again"))},
		"break": {{Text: "Found half.", Calls: do(write("half", "")).Calls}, fail(400, "no such thing")},
	})
	rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{"child_failed", "success", "invalid_agent", "invalid_task", "child_unavailable", "success"})
	r.Contains(lastFor(r, "go").Results()[0], `"ok":false`, "no such thing", "Found half.")
	rig.Equal(r, "its work is kept", r.Exists("half"), true)
}

func TestAPanicInAChildOrItsSupervisor(t *testing.T) {
	t.Parallel()
	for faults, want := range map[string]string{
		"subagent:3": "success", "subagent:9": "success", "subagents:2": "success", "subagents:5": "success", "agent:8": "success",
		"subagent:9,subagent:10,subagent:11,subagent:12,subagent:13,subagent:14": "child_failed",
	} {
		t.Run(faults, func(t *testing.T) {
			r := rig.New(t)
			r.WithFaults()
			r.Env = append(r.Env, "FX_FAULTS="+faults, "FX_TRACE_STDERR=1")
			plays(r, map[string][]reply{
				"go":   {do(tell("a", "work")), do(tell("a", "more"))},
				"work": {{Text: "So far.", Calls: do(shell("echo once >> log")).Calls}, do(read("log"))},
			})
			result := r.Ask("--full-access", "go")
			r.Contains(result.Stderr, "injected fault")
			rig.Equal(r, "calls", result.Statuses(), []string{want, "success"})
			rig.Equal(r, "runs", r.Read("log"), "once\n")
			if want != "success" {
				r.Contains(lastFor(r, "go").Results()[0], "injected fault", "So far.")
			}
		})
	}
}

func TestCancelReachesEveryChild(t *testing.T) {
	r := rig.New(t)
	r.NeedProc()
	plays(r, map[string][]reply{
		"go":    {do(tell("a", "sleep"), tell("a", "UNSENT"), delegate("talk"))},
		"sleep": {do(shell("touch started; sleep 300"))}, "talk": {held("Part of it ")},
		"next": {do(tell("a", "awake?"))},
	})
	fx := r.Start("ask", "--full-access", "go")
	r.Until("both work", func() bool { return r.Exists("started") && len(requestsFor(r, "talk")) > 0 })
	fx.Stop(syscall.SIGINT)
	r.Until("no process is left", func() bool { return len(r.Processes()) == 0 })
	r.Ask("-c", "next")
	r.Contains(lastFor(r, "next").Said(), "child_cancelled", "Not run", "child_cancelled")
	r.Contains(lastFor(r, "awake?").Said(), "Cancelled", "awake?")
	r.Lacks(lastFor(r, "awake?").Said(), "UNSENT")
}

func TestAChildHasNoMoreAuthorityThanItsParent(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission": {"bash": {"rm *": "deny"}}`)
	plays(r, map[string][]reply{
		"the user's words": {do(delegate("THE TASK"))}, "THE TASK": {do(shell("rm x"), shell("kill -0 $$"), shell("kill -0 $$ $$"))},
		"ask": {do(delegate("write"))}, "write": {do(write("file", ""))},
	})
	r.Ask("hello")
	r.Succeed("permissions", "remember", "allow", "shell", shell("kill -0 $$").Arguments)
	r.Succeed("permissions", "remember", "deny", "shell", shell("kill -0 $$ $$").Arguments)
	r.Ask("-c", "the user's words")
	r.Contains(lastFor(r, "THE TASK").Said(), "policy_denied", `"exit_code":0`, "policy_denied")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 1)
	r.Contains(r.Model.Reviews()[0].Said(), `"origin":"subagent"`, "the user's words")
	r.Lacks(r.Model.Reviews()[0].Said(), "THE TASK")

	r.Ask("--read-only", "ask")
	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.Refused("NonInteractivePermissionRequired", "ask")
	rig.Equal(r, "the file", r.Exists("file"), false)
}

func TestAChildHasTerminalsOfItsOwn(t *testing.T) {
	r := rig.New(t)
	list := tool("shell", "action", "list")
	plays(r, map[string][]reply{
		"go": {do(tell("a", "serve")), do(list)}, "serve": {do(shell("sleep 300").With("tty", "true").With("yield_time_ms", "0"))},
		"later": {do(tell("a", "look")), do(tool("subagent", "action", "stop", "agent", "a"))}, "look": {do(list)},
	})
	r.Ask("--full-access", "go")
	r.Lacks(lastFor(r, "go").Results()[1], "sleep")
	r.Contains(r.Succeed("terminal", "list"), "sleep 300")
	r.Ask("--full-access", "-c", "later")
	r.Contains(lastFor(r, "look").Results()[1], "sleep 300", "running")
	rig.Equal(r, "terminals", r.Succeed("terminal", "list"), "")
}

func TestTheCapPausesTheWholeTree(t *testing.T) {
	r := rig.New(t)
	steps := func(name string) (replies []reply) {
		for i := range 4 { // kill has each reviewed
			replies = append(replies, do(shell(fmt.Sprintf("kill -0 $$; echo %d >> %s", i, name))))
		}
		return replies
	}
	plays(r, map[string][]reply{"go": {do(delegate("a"), tell("b", "b"))}, "a": steps("a"), "b": steps("b")})
	spent := func() (tokens int) {
		for _, q := range append(r.Model.Requests(), r.Model.Reviews()...) {
			tokens += q.Tokens()
		}
		return tokens
	}
	const limit, twoInFlight = 7000, 2 * 2500
	arguments, pauses := []string{"go"}, 0
	for before := 0; ; before, pauses, arguments = spent(), pauses+1, []string{"-c", "--finish"} {
		result := r.Try(append(arguments, "--max-tokens-total", fmt.Sprint(limit))...)
		if result.ExitCode == 0 {
			break
		}
		rig.Equal(r, "error", result.Error, "BudgetExceeded")
		r.Contains(r.Succeed("sessions"), "(unfinished)")
		if used := spent() - before; used < limit-100 || used > limit+twoInFlight {
			t.Fatalf("it paused after %d tokens", used)
		}
	}
	rig.Equal(r, "it paused more than once", pauses > 1, true)
	rig.Equal(r, "effects", r.Read("a")+r.Read("b"), strings.Repeat("0\n1\n2\n3\n", 2))
	rig.Equal(r, "requests", len(r.Model.Requests()), 2+5+5)
	r.Contains(lastFor(r, "go").Said(), "did a", "did b")

	r.Settings(`"max_tokens_total": 1`)
	r.Refused("BudgetExceeded", "go")
	r.Ask("-c", "--max-tokens-total", "0", "never mind")
	r.Contains(lastFor(r, "never mind").Said(), "child_paused", "never mind")
	r.Refused("InvalidSettings", "--max-tokens-total=-1", "go")
}

func TestChildrenInTheShell(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	plays(r, map[string][]reply{"go": {do(tell("scout", "look around"), delegate("count"))}, "look around": {do(shell(gate))}})
	w := r.Shell()
	w.Say("go", "Run this command?", "For: subagent scout")
	w.Type("1")
	w.Shows("scout: look around · Running echo", "(↑")
	w.Say("a steer", "┋ a steer")
	r.Write("open", "")
	w.Shows("Asked scout: look around (↑", "did a steer")
	w.Shows("Delegated count")
	r.Contains(lastFor(r, "a steer").Results()[0], `"ok":true`)
	w.Type(rig.Ctrl('o'), rig.Home)
	w.Shows("message: look around", "did look around", "task: count", "did count")
	w.Type(rig.Esc)
	w.Say("/agents", "scout", "idle · look around", "one-off")
	w.Say("", "Message", "Ran echo", "waiting2", "did look around")
	w.Type(rig.Esc)
	r.Succeed("send", "last", "--agent", "scout", "from outside")
	w.Shows("scout: did from outside")
	r.Succeed("send", "last", "and you")
	w.Shows("┃ and you", "another process", "did and you")
	w.Quit()
}
