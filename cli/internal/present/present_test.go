package present

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/record"
)

func TestApproval(t *testing.T) {
	tests := []struct {
		name  string
		event messages.ApprovalNeeded
		want  ApprovalText
	}{
		{
			name: "a subagent's command in another directory",
			event: messages.ApprovalNeeded{
				Name:     "shell",
				Subject:  "touch made",
				Subagent: record.NamedAgent("tester"),
				Dir:      "/etc",
				Reason:   "the permission mode is ask, and no rule allows `touch made`",
				Always:   "this exact command",
			},
			want: ApprovalText{
				Title:   "Run this command?",
				Tool:    "shell",
				Subject: "touch made",
				Details: []Detail{{"For", "subagent tester"}, {"In", "/etc"}, {"Reason", "the permission mode is ask"}},
				Always:  "this exact command",
			},
		},
		{
			name:  "keys for a running command",
			event: messages.ApprovalNeeded{Name: "shell", Subject: "y\r\x03", Into: "python"},
			want: ApprovalText{
				Title:   "Type this into a running command?",
				Tool:    "shell",
				Subject: "y\n\\x03",
				Details: []Detail{{"Into", "python"}},
				Always:  "similar calls",
			},
		},
		{
			name:  "a change to a file",
			event: messages.ApprovalNeeded{Name: "write_file", Subject: "a.go", Diff: "+x\n", Always: "files in ~/p"},
			want:  ApprovalText{Title: "Make this change?", Tool: "write_file", Subject: "a.go", Always: "files in ~/p"},
		},
		{
			name: "a reason that names only a part of the subject",
			event: messages.ApprovalNeeded{
				Name:    "shell",
				Subject: "ls; rm x",
				Reason:  "the permission mode is ask, and no rule allows `rm x`",
			},
			want: ApprovalText{
				Title:   "Run this command?",
				Tool:    "shell",
				Subject: "ls; rm x",
				Details: []Detail{{"Reason", "the permission mode is ask, and no rule allows `rm x`"}},
				Always:  "similar calls",
			},
		},
		{
			name: "control characters everywhere",
			event: messages.ApprovalNeeded{
				Name:    "t\x1b",
				Subject: "s\x1b",
				Into:    "i\x1b",
				Dir:     "/d\nReason: none",
				Reason:  "r\x1b",
				Always:  "a\x1b",
			},
			want: ApprovalText{
				Title:   "Type this into a running command?",
				Tool:    `t\x1B`,
				Subject: `s\x1B`,
				Details: []Detail{{"Into", `i\x1B`}, {"In", `/d\nReason: none`}, {"Reason", `r\x1B`}},
				Always:  `a\x1B`,
			},
		},
		{
			name:  "any other tool",
			event: messages.ApprovalNeeded{Name: "mcp_db_query", Always: "this tool"},
			want:  ApprovalText{Title: "Allow mcp_db_query?", Tool: "mcp_db_query", Always: "this tool"},
		},
	}

	for _, test := range tests {
		if got := Approval(test.event); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s:\n got %q\nwant %q", test.name, got, test.want)
		}
	}
}

func TestCall(t *testing.T) {
	type result = messages.ToolFinished
	failure := func(code string) *messages.ToolError { return &messages.ToolError{Code: code} }

	read := messages.ToolStarted{Name: "read_file", Subject: "a.go"}
	run := messages.ToolStarted{Name: "shell", Action: "run", Subject: "make\n  test"}
	delegate := messages.ToolStarted{Name: "subagent", Action: "run", Subject: "look"}

	tests := []struct {
		name    string
		call    messages.ToolStarted
		result  *result
		title   string
		outcome string
	}{
		{"running", read, nil, "Reading a.go", ""},
		{"succeeded", run, &result{}, "Ran make test", ""},
		{"no subject", messages.ToolStarted{Name: "shell", Action: "list"}, &result{}, "Listed terminals", ""},
		{"deferred", read, &result{Deferred: true}, "Reading project instructions before continuing: a.go", ""},
		{"denied", run, &result{Error: failure(record.CodeUserDenied)}, "Run make test", "you said no"},
		{"plain failure", read, &result{Error: failure("x"), Output: "no such\nfile"}, "Read a.go", "no such file"},
		{
			"JSON failure", read,
			&result{Error: failure("x"), Output: `{"error":{"message":"Bad.","problems":["one","two"]}}`},
			"Read a.go", "Bad. one; two",
		},
		{
			"subagent's failure", delegate,
			&result{Name: "subagent", Error: failure("x"), Output: `{"ok":false,"result":"It gave up.\nDetails"}`},
			"Delegate look", "It gave up.",
		},
		{
			"exit status", run,
			&result{Error: failure(record.CodeNonzeroExit), Command: &messages.CommandResult{ExitCode: new(2)}},
			"Ran make test", "exit status 2",
		},
		{
			"signal", run,
			&result{Error: failure(record.CodeSignal), Command: &messages.CommandResult{Signal: new(9)}},
			"Ran make test", "killed by signal 9",
		},
		{
			"deadline", run,
			&result{Error: failure(record.CodeSignal), Command: &messages.CommandResult{TimedOut: true}},
			"Ran make test", "stopped at its deadline",
		},
		{
			"still running", run,
			&result{Command: &messages.CommandResult{Running: true, Terminal: "t1"}},
			"Ran make test", "still running as t1",
		},
	}

	for _, test := range tests {
		got := Call(test.call, test.result)
		if got.Title != test.title || got.Outcome != test.outcome || !strings.HasPrefix(got.Title, got.Verb) {
			t.Errorf("%s: got %q, want %q and %q", test.name, got, test.title, test.outcome)
		}
	}
}

func TestSubagentProgress(t *testing.T) {
	id := record.NamedAgent("tester")
	retry := &messages.Retrying{Attempt: 2, Limit: 10, DelayMS: 1500, Message: "rate limited"}

	tests := []struct {
		progress messages.SubagentProgress
		doing    string
		warning  string
	}{
		{messages.SubagentProgress{ID: id}, "Thinking", ""},
		{messages.SubagentProgress{ID: id, Tool: "read_file", Subject: "a.go"}, "Reading a.go", ""},
		{
			messages.SubagentProgress{ID: id, Tool: "read_file", Retrying: retry},
			"Retrying, attempt 2 of 10", "subagent tester: rate limited; attempt 2 of 10 in 1.5s",
		},
		{messages.SubagentProgress{ID: id, Notice: "no\x1b vision"}, "Thinking", `subagent tester: no\x1B vision`},
	}

	for _, test := range tests {
		if got := Doing(test.progress); got != test.doing {
			t.Errorf("Doing(%+v) = %q, want %q", test.progress, got, test.doing)
		}
		if got := SubagentWarning(test.progress); got != test.warning {
			t.Errorf("SubagentWarning(%+v) = %q, want %q", test.progress, got, test.warning)
		}
	}
}

func TestTokens(t *testing.T) {
	for n, want := range map[int]string{
		999:       "999",
		1000:      "1k",
		1260:      "1.3k",
		9949:      "9.9k",
		9950:      "10k",
		1_048_576: "1049k",
		2_500_000: "2.5M",
	} {
		if got := Tokens(n); got != want {
			t.Errorf("Tokens(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		59900 * time.Millisecond: "59s",
		130 * time.Second:        "2m 10s",
		65 * time.Minute:         "1h 5m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestTheInterfacePutsAServersStateInWords(t *testing.T) {
	status := mcpdata.Status{State: mcpdata.NeedsAuth}

	if state, code := ServerState(status), ServerCode(status); state != "needs a sign-in" || code != "needs_auth" {
		t.Errorf("the state is %q, and the code %q", state, code)
	}
}
