package acp

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

func TestToolKinds(t *testing.T) {
	for tool, want := range map[string]string{
		"read_file":        "read",
		"glob_files":       "read",
		"grep_files":       "search",
		"web_search":       "search",
		"write_file":       "edit",
		"edit_file":        "edit",
		"shell":            "execute",
		"web_fetch":        "fetch",
		"subagent":         "other",
		"read_tool_result": "other",
		"install_skill":    "other",
		"mcp_db_query":     "other",
	} {
		t.Run(tool, func(t *testing.T) { assertEqual(t, kindOf(tool), want) })
	}
}

func TestLocations(t *testing.T) {
	for _, test := range []struct {
		tool      string
		arguments string
		want      []location
	}{
		{"read_file", `{"path":"a","start_line":3}`, []location{{Path: "/project/a", Line: 3}}},
		{"read_file", `{"path":"~/a","start_line":-3}`, []location{{Path: "/home/a"}}},
		{"write_file", `{"path":"/a"}`, []location{{Path: "/a"}}},
		{"read_file", `{}`, nil},
		{"mcp_db_query", `{"path":"a"}`, nil},
	} {
		assertEqual(t, newFixture(t).calls.describe("c", test.tool, test.arguments).Locations, test.want)
	}
}

func TestCallMeta(t *testing.T) {
	for tool, want := range map[string]string{
		"shell":            `{"fx":{"toolCall":{"internal":false}}}`,
		"read_tool_result": `{"fx":{"toolCall":{"internal":true}}}`,
		"mcp_db_query":     `{"fx":{"toolCall":{"internal":false,"mcp":{"server":"db","tool":"query"}}}}`,
	} {
		assertEqual(t, string(wire.Marshal(newFixture(t).calls.describe("c", tool, `{}`).Meta)), want)
	}
}

func TestPreview(t *testing.T) {
	long := strings.Repeat("x", maxPreviewBytes+1)
	denial := &messages.ToolError{Code: record.CodeUserDenied}
	command := &messages.CommandResult{}

	assertEqual(t, preview(messages.ToolFinished{Output: long}), long[1:]+"\n[cut]")
	assertEqual(t, preview(messages.ToolFinished{Output: long, Error: denial}), long)
	assertEqual(t, preview(messages.ToolFinished{Output: `{"output_delta":"hi"}`, Command: command}), "hi")
}

func TestACommandsPreviewHasItsStartAndItsEnd(t *testing.T) {
	report := `{"output_delta":"first` + strings.Repeat(`\nok`, maxCommandPreviewBytes) + `\nFAIL"}`

	got := preview(messages.ToolFinished{Output: report, Command: &messages.CommandResult{}})

	if !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "FAIL") || len(got) > maxCommandPreviewBytes {
		t.Errorf("got %d bytes: %.40q", len(got), got)
	}
}

func TestACommandInTheClientsTerminal(t *testing.T) {
	const (
		shown   = `"content":[{"type":"terminal","terminalId":"c"}]`
		started = `"sessionUpdate":"tool_call","toolCallId":"c","name":"shell","title":"Run ls","kind":"execute",` +
			`"status":"pending","rawInput":{"command":"ls"},` + shown +
			`,"_meta":{"fx":{"toolCall":{"internal":false}},"terminal_info":{"terminal_id":"c"}}`
		updated = `"sessionUpdate":"tool_call_update","toolCallId":"c",`
		output  = updated + `"status":"in_progress",` + shown +
			`,"_meta":{"terminal_output":{"terminal_id":"c","data":"a"}}`
		ended = updated + `"status":"completed",` + shown + `,"command_result":{"kind":"foreground","command":"",` +
			`"cwd":"","exit_code":0,"signal":null,"timed_out":false,"stdout_bytes":0,` +
			`"stderr_bytes":0,"truncated":false},` +
			`"_meta":{"terminal_exit":{"terminal_id":"c","exit_code":0}}`
	)
	f := newFixture(t)
	f.client.offers.Extensions = offerSet{TerminalOutput: jsontext.Value("true")}
	call := messages.ToolStarted{Call: "c", Name: "shell", Arguments: `{"command":"ls"}`}

	// The output arrives once, whether it was streamed or is replayed.
	for _, isLive := range []bool{true, false} {
		f.calls.start(call)
		if isLive {
			f.calls.output(messages.ToolOutput{Call: "c", Text: "a"})
		}
		f.calls.finish(messages.ToolFinished{
			Call:    "c",
			Output:  `{"output_delta":"a"}`,
			Command: &messages.CommandResult{ExitCode: new(0)},
		})
		f.expect(started, output, ended)
	}

	f.calls.start(call)
	f.calls.finish(messages.ToolFinished{Call: "c", Output: "no", Error: &messages.ToolError{}})
	f.expect(started, updated+`"status":"failed","content":[{"type":"content","content":{"type":"text","text":"no"}}],`+
		`"_meta":{"terminal_exit":{"terminal_id":"c"}}`)
}

func TestAChangeIsRebuiltFromItsDiff(t *testing.T) {
	const (
		changed = "--- a\n+++ a\n@@ -5,2 +7,2 @@\n same\n-old\n+new\n@@ -20 +22 @@\n-x\n+y\n"
		created = "--- a\n+++ a\n@@ -0,0 +1 @@\n+new\n"
	)

	assertEqual(t, rebuildChange(fileArguments{OldString: new("old"), NewString: "new"}, changed),
		&messages.FileChange{Before: new("old"), After: "new"})
	assertEqual(t, rebuildChange(fileArguments{Content: "all"}, changed),
		&messages.FileChange{Before: new("same\nold\nx\n"), After: "same\nnew\ny\n"})
	assertEqual(t, rebuildChange(fileArguments{Content: "new\n"}, created),
		&messages.FileChange{After: "new\n"})

	assertEqual(t, firstHunkLine(changed), 7)
	assertEqual(t, firstHunkLine(""), 0)
}

func TestAnApprovalSaysWhereACommandActs(t *testing.T) {
	for _, test := range []struct {
		event messages.ApprovalNeeded
		want  []callContent
	}{
		{messages.ApprovalNeeded{Reason: "why"}, nil},
		{messages.ApprovalNeeded{Dir: "/elsewhere"}, []callContent{textContent("In: /elsewhere")}},
		{messages.ApprovalNeeded{Into: "python"}, []callContent{textContent("Into: python")}},
	} {
		assertEqual(t, newFixture(t).calls.describeApproval(test.event).Content, test.want)
	}
}

func TestOnlyAChosenOptionAllowsACall(t *testing.T) {
	for answer, want := range map[string]bool{
		`"result":{"outcome":{"outcome":"selected","optionId":"allow_once"}}`:   true,
		`"result":{"outcome":{"outcome":"selected","optionId":"allow_always"}}`: true,
		`"result":{"outcome":{"outcome":"selected","optionId":"reject_once"}}`:  false,
		`"result":{"outcome":{"outcome":"cancelled","optionId":"allow_once"}}`:  false,
		`"result":7`:         false,
		`"error":{"code":1}`: false,
	} {
		t.Run(answer, func(t *testing.T) {
			f := newFixture(t)
			f.questions.askPermission(messages.ApprovalNeeded{Call: "c"}, toolCall{})
			f.client.conn.dispatch([]byte(`{"id":1,`+answer+`}`), nil)

			assertEqual(t, len(f.sent), 1)
			assertEqual(t, f.sent[0].(messages.Approve).Allowed, want)
		})
	}
}

func TestAVisitIsWithdrawnAndCompleted(t *testing.T) {
	f := newFixture(t)

	f.questions.askInput(messages.InputNeeded{Call: "c", Server: "db", Message: "sign in", URL: "https://db.test"})
	f.questions.withdrawAll()

	f.expect(
		`"id":1,"method":"elicitation/create","params":`+
			`{"sessionId":"s","mode":"url","message":"db: sign in","elicitationId":"A","url":"https://db.test"}`,
		`"method":"$/cancel_request","params":{"requestId":1}`,
		`"method":"elicitation/complete","params":{"elicitationId":"A"}`,
	)
}
