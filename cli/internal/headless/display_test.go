package headless

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

var (
	makeStarted = messages.ToolStarted{Call: "1", Name: "shell", Action: "run", Subject: "make"}
	makeOutput  = messages.ToolOutput{Call: "1", Text: "cc\n\nno rule"}
	makeFailed  = messages.ToolFinished{
		Call:    "1",
		Name:    "shell",
		Error:   &messages.ToolError{Code: record.CodeNonzeroExit},
		Command: &messages.CommandResult{ExitCode: new(2)},
	}

	testerID      = record.NamedAgent("tester")
	testerReads   = messages.SubagentProgress{ID: testerID, Name: "tester", Tool: "read_file", Subject: "a.go"}
	testerRetries = messages.SubagentProgress{ID: testerID, Name: "tester", Retrying: &retrying}
	testerNotices = messages.SubagentProgress{ID: testerID, Name: "tester", Notice: "no vision"}
)

type displayTest struct {
	name   string
	events events
	stdout string
	stderr string
}

func checkDisplay(t *testing.T, newDisplay func(*stdout, io.Writer) display, tests []displayTest) {
	t.Helper()

	for _, test := range tests {
		var out, stderr strings.Builder
		display := newDisplay(&stdout{writer: &out}, &stderr)
		for _, event := range test.events {
			display.show(event)
		}

		if err := display.finish(); err != nil {
			t.Errorf("%s: %v", test.name, err)
		}
		if out.String() != test.stdout {
			t.Errorf("%s: standard output is %q, want %q", test.name, out.String(), test.stdout)
		}
		if stderr.String() != test.stderr {
			t.Errorf("%s: standard error is %q, want %q", test.name, stderr.String(), test.stderr)
		}
	}
}

func TestTheJSONDisplayPrintsOnlyItsReleasedLines(t *testing.T) {
	newDisplay := func(out *stdout, _ io.Writer) display { return jsonDisplay{out: out} }

	checkDisplay(t, newDisplay, []displayTest{{
		name:   "a turn",
		events: events{messages.PromptTaken{}, say("a"), completed, messages.Titled{}, messages.Idle{}},
		stdout: `{"type":"text","turn":0,"text":"a"}` + "\n" +
			`{"type":"turn_ended","turn":0,"outcome":"completed","answer":""}` + "\n",
	}})
}

func TestThePlainDisplay(t *testing.T) {
	newDisplay := func(out *stdout, stderr io.Writer) display { return newPlainDisplay(out, stderr) }

	checkDisplay(t, newDisplay, []displayTest{
		{
			name:   "replies are paragraphs, and the last line is ended",
			events: events{say("**a**\n"), replied, say("b"), replied, completed},
			stdout: "**a**\n\nb\n",
		},
		{
			name:   "a turn without text prints nothing",
			events: events{replied, completed},
		},
		{
			name:   "a retry starts a paragraph",
			events: events{say("x"), retrying, say("a")},
			stdout: "x\n\na",
			stderr: "[retry] slow down; attempt 2 of 10 in 250ms\n",
		},
		{
			name:   "a command's open line is ended",
			events: events{makeStarted, makeOutput, makeFailed},
			stderr: "[shell] make\ncc\n\nno rule\n[shell] exit status 2\n",
		},
		{
			name:   "an unusual action is named",
			events: events{messages.ToolStarted{Name: "shell", Action: "stop", Subject: "serve"}},
			stderr: "[shell stop] serve\n",
		},
		{
			name:   "a subagent's call is shown once",
			events: events{testerReads, testerReads},
			stderr: "[tester] Reading a.go\n",
		},
		{
			name:   "a subagent's retries and notices",
			events: events{testerRetries, testerNotices},
			stderr: "[retry] subagent tester: slow down; attempt 2 of 10 in 250ms\n" +
				"[notice] subagent tester: no vision\n",
		},
		{
			name:   "notices",
			events: events{messages.Notice{Text: "a\x1b"}, messages.Notice{Topic: "config", Text: "b"}},
			stderr: "[notice] a\\x1B\nfx ask: b\n",
		},
	})
}

func newTestTerminal(out *stdout, stderr io.Writer) *terminalDisplay {
	return newTerminalDisplay(out, stderr, false, func() int { return 40 })
}

func TestTheTerminalDisplay(t *testing.T) {
	newDisplay := func(out *stdout, stderr io.Writer) display { return newTestTerminal(out, stderr) }
	edit := messages.ToolStarted{Call: "1", Name: "edit_file", Subject: "a.go"}
	longDiff := "--- a\n+++ b\n@@\n" + strings.Repeat("+x\n", maxDiffRows+3)

	checkDisplay(t, newDisplay, []displayTest{
		{
			name:   "replies and calls are set apart",
			events: events{say("**a**"), replied, edit, messages.ToolFinished{Call: "1"}, say("b"), completed},
			stdout: "a\n\n● Edited a.go\n\nb\n",
		},
		{
			name:   "a failed command shows the end of its output",
			events: events{makeStarted, makeOutput, makeFailed},
			stdout: "✗ Ran make · exit status 2\n  cc\n  no rule\n",
		},
		{
			name:   "a long diff is cut",
			events: events{edit, messages.ToolFinished{Call: "1", Diff: longDiff}},
			stdout: "● Edited a.go\n" + strings.Repeat("  +x\n", maxDiffRows) + "  … 3 more lines\n",
		},
		{
			name:   "a retry drops the text that was not shown",
			events: events{say("x"), retrying, say("a"), completed},
			stdout: "! slow down; attempt 2 of 10 in 250ms\n\na\n",
		},
		{
			name:   "a subagent's retries and notices",
			events: events{testerReads, testerRetries, testerNotices},
			stdout: "! subagent tester: slow down; attempt 2 of 10 in 250ms\n! subagent tester: no vision\n",
		},
		{
			name:   "a notice with a topic goes to standard error",
			events: events{messages.Notice{Text: "a"}, messages.Notice{Topic: "skills", Text: "b"}},
			stdout: "! a\n",
			stderr: "fx ask: b\n",
		},
	})
}

func TestTheActivityRowMakesWayForAQuestion(t *testing.T) {
	var out strings.Builder
	display := newTestTerminal(&stdout{writer: &out}, io.Discard)

	display.show(makeStarted)
	display.drawActivity('*')
	if !strings.HasPrefix(out.String(), eraseRow+"* Running make (") {
		t.Fatalf("the activity row is %q", out.String())
	}

	out.Reset()
	display.show(messages.ApprovalNeeded{})
	display.drawActivity('*')
	if out.String() != eraseRow {
		t.Errorf("got %q, want only the row erased", out.String())
	}
}

func TestProgressStartsALineInALogOfBothStreams(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}

	display := newPlainDisplay(&stdout{writer: log}, log)
	for _, event := range (events{say("a"), replied, makeStarted, makeFailed, say("b"), replied, completed}) {
		display.show(event)
	}
	if err := errors.Join(display.finish(), log.Close()); err != nil {
		t.Fatal(err)
	}

	got, err := os.ReadFile(path)
	want := "a\n[shell] make\n[shell] exit status 2\n\n\nb\n"
	if err != nil || string(got) != want {
		t.Errorf("got %q and the error %v, want %q", got, err, want)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAClosedPipeIsReportedOnce(t *testing.T) {
	reports := 0
	out := &stdout{writer: closedPipe{}, onClosed: func() { reports++ }}

	out.write("a")
	out.write("b")

	if reports != 1 || !errors.Is(out.err, syscall.EPIPE) {
		t.Errorf("got %d reports and the error %v", reports, out.err)
	}
}
