package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

func viewOf(events ...messages.Event) *View {
	v := &View{Look: Look{Width: 80}}
	for _, event := range events {
		v.Apply(event)
	}
	return v
}

func expectRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func recordsOf(bodies ...record.Body) []record.Record {
	records := make([]record.Record, len(bodies))
	for i, body := range bodies {
		records[i] = record.Record{Seq: record.Seq(i + 1), TimeMS: int64(1000 * (i + 1)), Agent: record.MainAgent, Body: body}
	}
	return records
}

func TestAPromptIsShownOnceAndOpensItsTurn(t *testing.T) {
	v := viewOf()
	v.Prompt("a", "first", "a note")
	v.Apply(messages.TurnStarted{Turn: 4, Prompts: 2})
	v.Apply(messages.PromptTaken{Turn: 4, Prompt: "a", Text: "first"})
	v.Apply(messages.PromptTaken{Turn: 4, Prompt: "b", Text: "second"})

	expectRows(t, v.TakeFinished(), "", "┃ first", "  a note", "", "┃ second")
	if got := v.Openings(); !slices.Equal(got, []Opening{{Turn: 4, Text: "first"}}) {
		t.Errorf("the openings are %v", got)
	}
}

func TestOnlyAPromptThatWasShownIsTakenBack(t *testing.T) {
	v := viewOf()
	v.Prompt("a", "same")
	v.TakeFinished()

	v.Apply(messages.Withdrawn{Prompt: "b", Text: "same"})
	expectRows(t, v.TakeFinished())

	v.Apply(messages.Withdrawn{Prompt: "a", Text: "same"})
	expectRows(t, v.TakeFinished(), "", "● Taken back: same")
}

func TestCollapsedCallsAreCountedUnderOneHeading(t *testing.T) {
	v := viewOf()
	v.Look.Collapse = true
	for _, name := range []string{"read_file", "glob_files", "grep_files", "shell"} {
		v.Apply(messages.ToolStarted{Call: messages.CallID(name), Name: name})
	}

	expectRows(t, v.Live(10)[:2], "", "● 4 tool calls · 1 read · 2 search · 1 command")
}

func TestASubagentsWarningsAreShown(t *testing.T) {
	retry := messages.SubagentProgress{Call: "c", ID: "x", Retrying: &messages.Retrying{Message: "busy", Attempt: 2, Limit: 9}}
	notice := messages.SubagentProgress{Call: "c", ID: "x", Notice: "a setting is wrong"}

	v := viewOf(retry, notice)

	expectRows(t, v.TakeFinished(), "", "! a one-off subagent: a setting is wrong")
	if first := v.Recent(2)[0]; !strings.HasSuffix(first, "a one-off subagent: busy; attempt 2 of 9 in 0s") {
		t.Errorf("the full transcript has %q", first)
	}
}

func TestARetryForgetsTheReply(t *testing.T) {
	v := viewOf(messages.Text{Text: "wrong"}, messages.Retrying{}, messages.Text{Text: "right"}, messages.Replied{})

	if got := v.LastReply(); got != "right" {
		t.Errorf("the reply is %q", got)
	}
}

func TestAReplayUsesTheTimesOfItsRecords(t *testing.T) {
	v := viewOf()
	v.Replay(record.MainAgent, recordsOf(
		&record.Prompt{Text: "hello"},
		&record.TurnStarted{Turn: 1, Through: 1},
		&record.Partial{Text: "Half"},
		&record.TurnEnded{Outcome: messages.Cancelled},
	))

	expectRows(t, v.TakeFinished(), "", "┃ hello", "", "Half", "", "cancelled · 2s (↓1)")
}

func TestTheStartOfALongReplayIsOnlyInThePager(t *testing.T) {
	bodies := []record.Body{&record.Prompt{Text: "old"}, &record.TurnStarted{Turn: 1, Through: 1}}
	for range maxReplayedRecords {
		bodies = append(bodies, &record.Titled{})
	}
	bodies = append(bodies, &record.TurnEnded{Outcome: messages.Interrupted})

	v := viewOf()
	v.Replay(record.MainAgent, recordsOf(bodies...))

	expectRows(t, v.TakeFinished(), "", "… Ctrl+O has the start of this conversation", "", "interrupted")

	rows, _ := v.Pager(10).Rows(v.Look, 10)
	expectRows(t, rows[2:3], "┃ old")
}

func TestATranscriptGetsBackTheStartThatItLacks(t *testing.T) {
	var bodies []record.Body
	for turn := range messages.TurnID(minKeptEntries) {
		bodies = append(bodies,
			&record.Prompt{Text: fmt.Sprint("request ", turn)},
			&record.TurnStarted{Turn: turn + 1, Through: record.Seq(len(bodies) + 1)},
			&record.Reply{Calls: []record.Call{{ID: "c", Name: "read_file"}}, Finish: record.FinishCalls},
			&record.Result{Call: "c"},
			&record.Reply{Parts: []record.Part{{Text: "done"}}, Usage: messages.Usage{Output: new(int64(7))}},
			&record.TurnEnded{Outcome: messages.Completed},
		)
	}
	records := recordsOf(bodies...)

	whole := viewOf()
	whole.Replay(record.MainAgent, records)

	// The recent records start in the middle of a turn.
	var recent view.Recent
	for _, r := range records {
		recent.Add(r)
	}
	resumed := viewOf()
	resumed.ReplayRecent(&recent)
	expectRows(t, resumed.TakeFinished(), whole.TakeFinished()...)

	compacted := viewOf()
	compacted.Replay(record.MainAgent, records)
	compacted.DropStart()

	for _, v := range []*View{resumed, compacted} {
		if len(v.entries) > minKeptEntries || len(v.prompts) > minKeptEntries/4 {
			t.Errorf("%d entries and %d prompts are in memory", len(v.entries), len(v.prompts))
		}
		pager := v.Pager(10)
		page, _ := pager.Rows(v.Look, 10)

		earlier := viewOf()
		earlier.ReplayBefore(v.Start(), records)
		v.Prepend(earlier, pager)

		expectRows(t, v.Recent(len(records)), whole.Recent(len(records))...)
		pageAfter, _ := pager.Rows(v.Look, 10)
		expectRows(t, pageAfter, page...)
	}
}

func TestADiffLosesItsNumbersAfterACut(t *testing.T) {
	diff := "--- a\n+++ b\n@@ -7,2 +7,2 @@\n same\n-old\n+new\n[... cut here]\n+more\n"

	expectRows(t, Look{}.Diff(diff, 40), "  7   same", "  8 - old", "  8 + new", "[... cut here]", "    + more")
}

func TestEachToolIsCountedInItsCategory(t *testing.T) {
	for name, want := range map[string]category{
		"read_file":         categoryRead,
		"read_tool_result":  categoryRead,
		"web_fetch":         categoryRead,
		"glob_files":        categorySearch,
		"grep_files":        categorySearch,
		"write_file":        categoryEdit,
		"shell":             categoryCommand,
		"subagent":          categorySubagent,
		"ask_user_question": categoryQuestion,
		"mcp_files_read":    categoryOther,
	} {
		// The action "list" has its own verbs in some tools, which must not make it a search.
		for _, action := range []string{"", "list"} {
			c := newCall(messages.ToolStarted{Name: name, Action: action})
			if got := c.category(); got != want {
				t.Errorf("%s %q is in category %d, want %d", name, action, got, want)
			}
		}
	}
}

func TestAPatchShowsNamesAndNotEncodedContent(t *testing.T) {
	const patch = `diff --git "a/caf\303\251" "b/caf\303\251"
new file mode 100644
index 0000..f76d
GIT binary patch
literal 1
NcmZQzVPjxm000350096j
`

	got := strings.Join(Look{Width: 80}.Patch(patch), "\n")
	if want := "café\nnew file mode 100644\nbinary file"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReplayCountsTheTokensOfSubagents(t *testing.T) {
	reply := &record.Reply{Usage: messages.Usage{Input: new(int64(100)), Output: new(int64(10))}}
	records := recordsOf(&record.TurnStarted{Turn: 1}, reply, reply, &record.TurnEnded{Outcome: messages.Completed})
	records[1].Agent = record.NamedAgent("scout")

	v := viewOf()
	v.Replay(record.MainAgent, records)

	expectRows(t, v.TakeFinished(), "", "3s (↑200 ↓20)")
}

func TestTheLinesOfAFailure(t *testing.T) {
	goPasses := strings.Repeat("=== RUN   TestA\n    a_test.go:3: a log\n--- PASS: TestA (0.00s)\n", 20)
	steps := strings.Repeat("compiling\n", 20)

	for name, c := range map[string]struct{ output, want string }{
		"short output": {"ok a\n\nFAIL", "ok a\n\nFAIL"},
		"go test": {
			goPasses + "=== RUN   TestB\n    b_test.go:7: got 3\n--- FAIL: TestB\n" + goPasses + "FAIL\nFAIL\tb\nFAIL",
			"    b_test.go:7: got 3\n--- FAIL: TestB\nFAIL\tb",
		},
		"pytest": {
			strings.Repeat("t.py::a PASSED\n", 20) + "\n>   assert f() == 2\nE   assert 1 == 2\n\n== 1 failed ==",
			">   assert f() == 2\nE   assert 1 == 2\n== 1 failed ==",
		},
		"a compiler": {
			"a.c:1: error: no x\n  x = 1;\n  ^\n" + steps + "make: *** Stop.",
			"a.c:1: error: no x\n  x = 1;\n  ^\nmake: *** Stop.",
		},
		"no complaint": {steps + "bye", strings.Repeat("compiling\n", 7) + "bye"},
		"only routine": {strings.Repeat("ok a\n", 20) + "ok b", "ok b"},
	} {
		lines := strings.Split(c.output, "\n")

		var got []string
		for _, i := range chooseFailureLines(lines) {
			got = append(got, lines[i])
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheWordsThatADiffMarks(t *testing.T) {
	for diff, want := range map[string]string{
		"-f(a, b[i+1])\n+f(aa, b[i])":                 "f(«a», b[i«+1»])\nf(«aa», b[i])",
		"-say café now please\n+say cafés now please": "say «café» now please\nsay «cafés» now please",
		"-\treturn x\n+\tlog()\n+\treturn y, x":       "\treturn x\n\tlog()\n\treturn «y,» x",
		"-\tone thing\n+\tanother matter":             "\tone thing\n\tanother matter",
	} {
		lines := strings.Split(diff, "\n")
		for i, spans := range changedWords(lines) {
			lines[i] = markSpans(lines[i][1:], spans, func(word string) string { return "«" + word + "»" })
		}

		if got := strings.Join(lines, "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzCallRows(f *testing.F) {
	f.Add("@@ -1 +1 @@\n-x := \"é\x1b[2J\" // 1\n+x := `é\xff` // 2\n\x1b[8m\x1b[31ma\r\tb\u200b日本", uint8(12))
	colour := regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\[K`)

	f.Fuzz(func(t *testing.T, input string, width uint8) {
		look := Look{Palette: true, Tints: style.DarkTints(true), Width: int(width) + 1}
		command := newCall(messages.ToolStarted{Name: "shell", Subject: input})
		command.finish(messages.ToolFinished{
			Styled:  input,
			Command: &messages.CommandResult{},
			Error:   &messages.ToolError{},
		})

		diff := look.Diff("--- a.go\n+++ a.go\n"+input, look.Width)
		for _, row := range slices.Concat(diff, look.callRows(command), look.callDetails(command)) {
			if bare := colour.ReplaceAllString(row, ""); bare != text.Printable(bare) {
				t.Fatalf("%q would act on a terminal", row)
			}
		}
	})
}
