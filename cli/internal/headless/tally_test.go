package headless

import (
	"strings"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
)

type events = []messages.Event

var (
	replied   = messages.Replied{}
	completed = messages.TurnEnded{Outcome: messages.Completed}
	retrying  = messages.Retrying{Attempt: 2, Limit: 10, DelayMS: 250, Cause: "rate_limit", Message: "slow down"}
)

func say(text string) messages.Text { return messages.Text{Text: text} }

// resultOf returns the result that `fx ask` would report after some events.
func resultOf(all ...messages.Event) result {
	tally := newTally("m", "id")
	for _, event := range all {
		tally.add(event)
	}

	r, err := tally.finish()
	if err != nil {
		r.fail(wire.Coded(err))
	}
	return r
}

// checkJSON compares a value's JSON with want, which may be broken into indented lines.
func checkJSON[T any](t *testing.T, name string, value T, want string) {
	t.Helper()

	want = strings.NewReplacer("\n", "", "\t", "").Replace(want)
	if got := strings.TrimSuffix(string(wire.Line(value)), "\n"); got != want {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}

func TestTheOutputHasAllThatTheModelWrote(t *testing.T) {
	tests := []struct {
		name   string
		events events
		want   string
	}{
		{"pieces join", events{say("a"), say("b"), replied}, "ab"},
		{"replies are paragraphs", events{say("a"), replied, replied, say("b"), say("c")}, "a\n\nbc"},
		{"newlines count towards the break", events{say("a\n"), replied, say("\nb")}, "a\n\nb"},
		{"a continued reply has no break", events{say("a"), messages.Replied{Continued: true}, say("b")}, "ab"},
		{"a retry replaces its attempt", events{say("a"), replied, say("x"), retrying, say("b")}, "a\n\nb"},
		{"a retry without text replaces it too", events{say("x"), retrying, replied}, ""},
		{"the last attempt stays if all fail", events{say("x"), retrying, retrying}, "x"},
		{"reasoning is dropped", events{say("x"), messages.Retracted{}, say("a")}, "a"},
	}

	for _, test := range tests {
		if got := resultOf(test.events...).Output; got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTheResultAsJSON(t *testing.T) {
	usage := messages.Usage{Input: new(int64(10)), Output: new(int64(5)), Reasoning: new(int64(3))}
	refused := &messages.Error{Code: "AuthenticationFailed", Message: "bad key", HTTPStatus: 401, AuthSource: "KEY"}
	exhausted := &messages.Error{Code: "RetriesExhausted", Message: "no luck"}

	tests := []struct {
		name   string
		events events
		want   string
	}{
		{
			"a completed turn",
			events{
				messages.Replied{Usage: usage},
				say("Done."),
				messages.Replied{Usage: usage, ServedBy: "p"},
				messages.TurnEnded{Outcome: messages.Completed, Answer: "Done."},
			},
			`{"output":"Done.","final_output":"Done.","exit_code":0,"model":"m","resolved_provider":"p",
			"session_id":"id","steps":0,"tool_calls":[],"usage":{"input_tokens":20,"output_tokens":10},
			"changed_files":[],"duration_ms":0,"cost_usd":null}`,
		},
		{
			"a refused key",
			events{messages.TurnEnded{Outcome: messages.Failed, Error: refused}},
			`{"output":"bad key\n","final_output":"","exit_code":1,"model":"m","resolved_provider":null,
			"session_id":"id","steps":0,"tool_calls":[],"usage":{"input_tokens":null,"output_tokens":null},
			"error":"AuthenticationFailed",
			"auth_failure":{"source":"KEY","reason":"http_unauthorized","http_status":401},
			"error_message":"bad key","changed_files":[],"duration_ms":0,"cost_usd":null}`,
		},
		{
			"a pause after retries",
			events{retrying, messages.TurnEnded{Outcome: messages.Paused, Error: exhausted}},
			`{"output":"","final_output":"","exit_code":1,"model":"m","resolved_provider":null,
			"session_id":"id","steps":0,"tool_calls":[],"usage":{"input_tokens":null,"output_tokens":null},
			"error":"RetriesExhausted",
			"recovery":{"state":"paused","kind":"auto_retry","cause":"rate_limit","attempt":2,
			"attempt_limit":10,"delay_seconds":0.25,"message":"slow down"},
			"error_message":"no luck. To go on: fx ask --resume id --finish","changed_files":[],"duration_ms":0,"cost_usd":null}`,
		},
	}

	for _, test := range tests {
		checkJSON(t, test.name, resultOf(test.events...), test.want)
	}
}

func TestChangedFilesCoverAllTurns(t *testing.T) {
	r := resultOf(
		messages.FilesChanged{Turn: 1, Files: []string{"b", "c"}},
		messages.TurnEnded{Turn: 1, Outcome: messages.Completed},
		messages.FilesChanged{Turn: 2, Files: []string{"a", "c"}},
		messages.TurnEnded{Turn: 2, Outcome: messages.Cancelled},
	)

	checkJSON(t, "changed files", r.ChangedFiles, `["a","b","c"]`)
}

func TestToolCallsAsJSON(t *testing.T) {
	started := messages.ToolStarted{Call: "1", Name: "shell", Action: "run"}
	running := &messages.CommandResult{Command: "serve", Dir: "/w", OutputBytes: 7, Terminal: "t1", Running: true}

	tests := []struct {
		name   string
		events events
		want   string
	}{
		{
			"a call that never finished, announced twice",
			events{started, started},
			`[{"name":"shell","status":"error","action":"run",
			"error":{"category":"runtime_failed","code":"unfinished"}}]`,
		},
		{
			"a command that keeps running",
			events{started, messages.ToolFinished{Call: "1", Command: running}},
			`[{"name":"shell","status":"success","action":"run","command_result":{"kind":"background",
			"command":"serve","cwd":"/w","exit_code":null,"signal":null,"timed_out":false,"duration_ms":0,
			"stdout_bytes":7,"stderr_bytes":0,"truncated":false,"output_file":null,"stdout_file":null,
			"stderr_file":null,"terminal_id":"t1"}}]`,
		},
		{
			"a deferred call",
			events{started, messages.ToolFinished{Call: "1", Deferred: true}},
			`[{"name":"shell","status":"success","action":"run","deferred":true}]`,
		},
		{
			"a web search",
			events{messages.ToolStarted{Call: "1", Name: "web_search"}, messages.ToolFinished{Call: "1"}},
			`[{"name":"web_search","status":"success","web_search":{"searches":1,"duration_ms":null}}]`,
		},
	}

	for _, test := range tests {
		checkJSON(t, test.name, resultOf(test.events...).ToolCalls, test.want)
	}
}

func TestASubagentsTasksAddUp(t *testing.T) {
	progress := func(input int64, outcome messages.Outcome) messages.SubagentProgress {
		return messages.SubagentProgress{ID: "a", Name: "tester", Usage: messages.Usage{Input: &input}, Outcome: outcome}
	}

	r := resultOf(progress(1, ""), progress(10, messages.Completed), progress(2, ""), progress(5, ""))
	checkJSON(t, "subagents", r.Subagents, `[{"name":"tester","id":"a","usage":{"input_tokens":15,"output_tokens":null}}]`)
}

func TestTheStateOfTheLastRetry(t *testing.T) {
	for want, all := range map[recoveryState]events{
		recoveryRecovered: {retrying, replied, completed},
		recoveryFailed:    {retrying, replied, retrying, messages.TurnEnded{Outcome: messages.Failed}},
	} {
		if got := resultOf(all...).Recovery.State; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATurnThatDidNotCompleteIsAnError(t *testing.T) {
	for want, all := range map[string]events{
		"the conversation was closed before the turn ended": {say("a")},
		"the turn was cancelled":                            {completed, messages.TurnEnded{Outcome: messages.Cancelled}},
	} {
		if r := resultOf(all...); r.Message != want || r.ExitCode != 1 {
			t.Errorf("got %q and status %d, want %q and 1", r.Message, r.ExitCode, want)
		}
	}
}

func TestATallyThatOnlyCountsKeepsNoCall(t *testing.T) {
	tally := newTally("m", "id")
	tally.countsOnly = true

	for _, id := range []messages.CallID{"a", "b"} {
		tally.add(messages.ToolStarted{Call: id, Name: "read_file"})
		tally.add(messages.ToolFinished{Call: id, Name: "read_file"})
	}

	if got := tally.result; got.Steps != 2 || len(got.ToolCalls) > 0 || len(tally.positions) > 0 {
		t.Errorf("got %d steps and the calls %v, want 2 and none", got.Steps, got.ToolCalls)
	}
}
