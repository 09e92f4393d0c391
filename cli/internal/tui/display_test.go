package tui

// These tests hand events to the loop, and look at what it has painted on an emulated screen.

import (
	"fmt"
	"image/color"
	"io"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

const (
	displayColumns = 80
	displayRows    = 40

	noColour        = "NO_COLOR=1"
	darkBackground  = "COLORFGBG=15;0"
	lightBackground = "COLORFGBG=0;15"
)

// display is an interface on an emulated screen.
type display struct {
	fakeTerminal
	t        *testing.T
	app      *App
	emulator *vt.Emulator
}

func (d *display) Write(output []byte) (int, error) { return d.emulator.Write(output) }
func (*display) Size() (columns, rows int)          { return displayColumns, displayRows }

// openDisplay takes one variable of the environment, as NAME=VALUE.
func openDisplay(t *testing.T, variable string, past ...record.Body) *display {
	d := &display{t: t, emulator: vt.NewEmulator(displayColumns, displayRows)}

	c := &fakeConversation{}
	for i, body := range past {
		c.past = append(c.past, record.Record{Seq: record.Seq(i + 1), Agent: record.MainAgent, Body: body})
	}
	services := Services{Open: func(string, config.Choice) (Conversation, error) { return c, nil }}

	name, value, _ := strings.Cut(variable, "=")
	getenv := func(wanted string) string { return map[string]string{name: value}[wanted] }

	d.app = newApp(t.Context(), d, services, Launch{Getenv: getenv})
	d.app.handle(openConversation{})
	settle(d.app)
	d.app.paint()
	return d
}

// startTurn is openDisplay with a turn running.
func startTurn(t *testing.T, variable string) *display {
	d := openDisplay(t, variable)
	d.apply(messages.TurnStarted{Turn: 1, Prompts: 1}, messages.PromptTaken{Turn: 1, Prompt: "p", Text: "do it"})
	return d
}

func (d *display) apply(events ...messages.Event) {
	for _, event := range events {
		d.app.handle(eventArrived{event})
		d.app.paint()
	}
}

func (d *display) call(tool, subject string, result messages.ToolFinished) {
	result.Call = "c"
	result.Name = tool
	d.apply(messages.ToolStarted{Call: "c", Name: tool, Subject: subject}, result)
}

func (d *display) press(names ...string) {
	for _, name := range names {
		d.app.press(keys.Key{Name: name}, time.Now())
	}
	d.app.paint()
}

func (d *display) write(text string) {
	d.app.press(keys.Key{Name: keys.Typed, Text: text}, time.Now())
	d.app.paint()
}

func (d *display) rows() []string {
	rows := strings.Split(d.emulator.String(), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return rows
}

func (d *display) text() string { return strings.Join(d.rows(), "\n") }

// shows checks that the screen has some texts, in that order.
func (d *display) shows(texts ...string) {
	d.t.Helper()

	rest := d.text()
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			d.t.Fatalf("%q is missing from:\n%s", text, d.text())
		}
	}
}

func (d *display) lacks(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if strings.Contains(d.text(), text) {
			d.t.Fatalf("%q is in:\n%s", text, d.text())
		}
	}
}

// styleOf returns the style of the cell at which a text first starts.
func (d *display) styleOf(text string) uv.Style {
	d.t.Helper()
	d.shows(text)

	for y, row := range d.rows() {
		if before, _, found := strings.Cut(row, text); found {
			return d.emulator.CellAt(ansi.StringWidth(before), y).Style
		}
	}
	return uv.Style{}
}

func exited(status int, output string) messages.ToolFinished {
	result := messages.ToolFinished{
		Output:  fmt.Sprintf(`{"output_delta":%q}`, output),
		Command: &messages.CommandResult{ExitCode: &status},
	}
	if status != 0 {
		result.Error = &messages.ToolError{Code: record.CodeNonzeroExit}
	}
	return result
}

func usageOf(input, output int64) messages.Usage {
	return messages.Usage{Input: &input, Output: &output}
}

func TestAFileGrowsWhileTheModelWritesIt(t *testing.T) {
	d := startTurn(t, noColour)

	d.apply(messages.ToolArriving{Name: "write_file", Subject: "big.go", Lines: 20, Bytes: 400})
	d.shows("○ Writing big.go · 20 lines\n", "(↓100)")
	d.apply(messages.ToolArriving{Name: "write_file", Subject: "big.go", Lines: 150, Bytes: 2000})
	d.shows("○ Writing big.go · 150 lines\n", "(↓500)")

	d.apply(messages.Replied{})
	d.lacks("big.go")
}

func TestAFailureIsFoundAmongManyPasses(t *testing.T) {
	passes := strings.Repeat("=== RUN   TestA\n--- PASS: TestA (0.00s)\n", 50)
	output := passes + "=== RUN   TestB\n    b_test.go:7: got 3, want 2.5\n--- FAIL: TestB (0.00s)\n" + passes

	// The second result has lost its middle, so the failure is only in the live output.
	cut := exited(1, passes+"[... cut here ...]\n"+passes)
	cut.Command.Truncated = true

	for _, result := range []messages.ToolFinished{exited(1, output), cut} {
		d := startTurn(t, noColour)
		d.apply(messages.ToolStarted{Call: "c", Name: "shell", Subject: "go test -v ./..."})
		d.apply(messages.ToolOutput{Call: "c", Text: output})
		result.Call = "c"
		d.apply(result)

		d.shows("✗ Ran go test -v ./... · exit status 1\n" +
			"  │     b_test.go:7: got 3, want 2.5\n" +
			"  │ --- FAIL: TestB (0.00s)\n" +
			"  … 201 more lines in Ctrl+O\n")
	}
}

func TestASubagentsRowSaysHowItIsDoing(t *testing.T) {
	d := startTurn(t, noColour)
	d.apply(messages.Replied{Usage: usageOf(100, 10)})
	d.apply(messages.ToolStarted{Call: "c", Name: "subagent", Action: "run", Subject: "tidy up"})

	progress := messages.SubagentProgress{Call: "c", ID: "x", Task: "tidy up", Tool: "edit_file", Subject: "a.go"}
	progress.Usage = usageOf(200, 20)
	d.apply(progress)
	progress.Edits = 1
	progress.Usage = usageOf(300, 30)
	d.apply(progress)
	d.shows("○ one-off: tidy up · Editing a.go · 1 edit (↑300 ↓30)\n", "(↑400 ↓40)")

	progress.Retrying = &messages.Retrying{Cause: "rate_limited", Attempt: 2, Limit: 10}
	d.apply(progress)
	d.shows("· Rate limited, attempt 2 of 10 ·")

	d.apply(messages.ToolFinished{
		Call:    "c",
		Name:    "subagent",
		Output:  `{"result":"The subagent failed: no credit"}`,
		Summary: "changed a.go",
		Error:   &messages.ToolError{Code: "child_failed"},
	})
	d.apply(messages.TurnEnded{Outcome: messages.Completed})
	d.shows("✗ Delegate tidy up · changed a.go · The subagent failed: no credit\n", "(↑400 ↓40)")
	d.lacks("attempt", "child")
}

func TestWhatWasCancelledHasNotFailed(t *testing.T) {
	for _, collapse := range []bool{false, true} {
		d := startTurn(t, noColour)
		d.app.setup.Interface.CollapseToolCalls = collapse
		d.app.paint()

		d.call("subagent", "", messages.ToolFinished{Error: &messages.ToolError{Code: record.CodeChildCancelled}})
		if collapse {
			d.shows("● 1 tool call · 1 subagent\n")
		} else {
			d.shows("○ ", " · cancelled\n")
		}
		d.lacks("✗", "failed")
	}
}

func TestAFailureIsPutInWords(t *testing.T) {
	d := startTurn(t, noColour)
	for _, code := range []string{record.CodeLost, record.CodeOutputIncomplete, "a_later_code"} {
		d.call("shell", "make", messages.ToolFinished{
			Output:  `{}`,
			Command: &messages.CommandResult{},
			Error:   &messages.ToolError{Code: code},
		})
	}

	d.shows("· interrupted, and may have partly run\n", "· some of its output was lost\n", "· failed\n")

	d.call("read_file", "a.go", messages.ToolFinished{
		Output: `{"error":{"type":"tool_execution_failed","message":"a.go does not exist"}}`,
		Error:  &messages.ToolError{Code: "tool_failed"},
	})
	d.press("ctrl+o")
	d.shows("a.go does not exist")
	d.lacks("_")
}

func TestAWholeCommandCanBeRead(t *testing.T) {
	d := startTurn(t, noColour)

	long := "echo " + strings.Repeat("word ", 13) + "; rm -f LICENSE"
	d.apply(messages.ToolStarted{Call: "a", Name: "shell", Subject: long})
	d.shows("○ Running echo word", "word\n  ↪ ; rm -f LICENSE\n")

	done := exited(0, "")
	done.Call = "a"
	d.apply(done)
	d.shows("✓ Ran echo word", " ;\n  ↪ rm -f LICENSE\n")

	d.call("shell", "cat > a <<EOF\n  one\n\ntwo\nEOF", exited(2, ""))
	d.shows("✗ Ran cat > a <<EOF\n    one\n\n  two\n  EOF\n  exit status 2\n")
}

func TestAPasteIsShownAsItsLabel(t *testing.T) {
	pasted := strings.Repeat("a line of a log\n", 400)

	d := openDisplay(t, noColour)
	d.app.press(keys.Key{Name: keys.Pasted, Text: pasted}, time.Now())
	d.write(" why?")
	d.press("enter")
	d.shows("\n┃ [Pasted text #1, 400 lines] why?\n\n")
	d.lacks("a line of a log")

	// A saved prompt has no labels, and keeps its end in sight.
	d = openDisplay(t, noColour, &record.Prompt{Text: pasted + " why?"}, &record.TurnStarted{Turn: 1, Through: 1})
	d.shows("┃ a line of a log\n", "┃ … 401 lines in all\n", "why?\n")
}

func TestACommandThatOutlivesFxHasOneRow(t *testing.T) {
	past := []record.Body{
		&record.Prompt{Text: "build"},
		&record.TurnStarted{Turn: 1, Through: 1},
		&record.Reply{
			Finish: record.FinishCalls,
			Calls:  []record.Call{{ID: "c", Name: "shell", Arguments: `{"command":"make all"}`}},
		},
	}

	d := openDisplay(t, noColour, past...)
	d.shows("○ Running make all · not finished\n", "Enter finishes it")
	d.press("enter")
	d.apply(messages.TurnStarted{Turn: 1})
	d.call("shell", "make all", exited(0, "built"))
	d.shows("✓ Ran make all\n  │ built\n")
	d.lacks("Running", "not finished", "✗")

	d = openDisplay(t, noColour, past...)
	d.apply(messages.TurnStarted{Turn: 2, Prompts: 1}, messages.PromptTaken{Turn: 2, Prompt: "p", Text: "move on"})
	d.shows("○ Running make all · not finished\n\n┃ move on\n", "Thinking")

	d = openDisplay(t, noColour, past...)
	d.app.handle(detached{})
	d.app.paint()
	d.shows("○ Running make all · goes on in the background\n", "Detached")
	d.lacks("not finished", "✗")
}

func TestReasoningBetweenCallsIsShown(t *testing.T) {
	d := startTurn(t, noColour)

	for _, name := range []string{"a.go", "b.go"} {
		d.apply(messages.Reasoning{Text: "Perhaps " + name}, messages.Replied{})
		d.call("read_file", name, messages.ToolFinished{Summary: "9 lines"})
	}

	d.shows("\n\n∴ Perhaps a.go\n✓ Read a.go · 9 lines\n∴ Perhaps b.go\n✓ Read b.go · 9 lines\n\n")
}

func TestReasoningBetweenCollapsedCallsIsShown(t *testing.T) {
	d := startTurn(t, noColour)
	d.app.setup.Interface.CollapseToolCalls = true
	d.app.paint()

	d.call("read_file", "a.go", messages.ToolFinished{})
	d.apply(messages.Reasoning{Text: "Now the other."}, messages.Replied{})
	d.call("read_file", "b.go", messages.ToolFinished{})
	d.apply(messages.Text{Text: "Done.\n"})

	d.shows("● 2 tool calls · 2 read\n∴ Now the other.\n\nDone.")
}

func TestANoticeBreaksBetweenWordsInTheFullTranscript(t *testing.T) {
	d := startTurn(t, noColour)
	d.apply(messages.Notice{Text: strings.Repeat("x", 65) + " unbroken"})
	d.press("ctrl+o")

	d.shows("x\nunbroken")
}

func TestAResumedPasteIsShownAsItsLabel(t *testing.T) {
	d := openDisplay(t, noColour,
		&record.Prompt{Text: strings.Repeat("pasted line\n", 400) + " why?", Shown: "[Pasted text #1, 400 lines] why?"},
		&record.TurnStarted{Turn: 1, Through: 1},
	)
	d.shows("┃ [Pasted text #1, 400 lines] why?")
	d.lacks("pasted line")

	d.press("ctrl+o")
	d.shows("pasted line")
}

func TestATabKeepsItsWidthWhenItsLineEnds(t *testing.T) {
	d := startTurn(t, noColour)

	d.apply(messages.Text{Text: "```\n\treturn"})
	d.shows("\n    return\n")
	d.apply(messages.Text{Text: "\n"})
	d.shows("\n    return\n")
}

func TestACommandKeepsItsColoursAndNothingElse(t *testing.T) {
	const printed = "10%\r50%\r100%\n\x1b[32mgreen\nstill\x1b[2J\x1b[8m visible\n"
	const rows = "  │ 100%\n  │ green\n  │ still\\x1B[2J visible\n"

	for variable, want := range map[string]color.Color{darkBackground: ansi.Green, noColour: nil} {
		d := startTurn(t, variable)
		check := func() {
			d.shows(rows)
			d.lacks("50%")
			if got := d.styleOf("still").Fg; got != want {
				t.Errorf("with %s, the output's colour is %v", variable, got)
			}
			if got := d.styleOf("Esc stops").Fg; got != nil {
				t.Errorf("with %s, the colour %v has leaked", variable, got)
			}
		}

		d.apply(messages.ToolStarted{Call: "c", Name: "shell"}, messages.ToolOutput{Call: "c", Styled: printed})
		check()
		d.apply(messages.ToolFinished{Call: "c", Command: &messages.CommandResult{}, Styled: printed})
		check()
	}
}

func TestRetriesShareOneRowThatGoesAway(t *testing.T) {
	d := startTurn(t, noColour)

	d.apply(messages.Retrying{Message: "HTTP 429", Attempt: 2, Limit: 10})
	d.apply(messages.Retrying{Message: "HTTP 429", Attempt: 3, Limit: 10})
	d.shows("! HTTP 429; attempt 3 of 10", "Retrying (")
	d.lacks("attempt 2")

	d.apply(messages.Text{Text: "Here."})
	d.lacks("429", "Retrying")
}

func TestEachKindOfRowHasItsOwnMark(t *testing.T) {
	for _, variable := range []string{noColour, darkBackground, lightBackground} {
		d := startTurn(t, variable)
		d.call("mcp_db_query", "", messages.ToolFinished{Output: "a\nb\nc"})
		d.apply(messages.Notice{Topic: "skills", Text: "a notice"}, messages.Notice{Text: "a warning"})
		d.apply(messages.Text{Text: "## Heading\n\nProse."}, messages.Replied{})
		d.apply(messages.TurnEnded{Outcome: messages.Failed, Error: &messages.Error{Message: "an error"}})

		d.shows("┃ do it\n", "✓ Called ", " · 3 lines\n")
		d.shows("● a notice\n! a warning\n", "Prose.", "✗ Stopped: an error\n")
		if variable == noColour {
			d.shows("\n## Heading\n")
			continue
		}

		seen := map[string]string{}
		for _, text := range []string{"do it", "Called", "a warning", "Heading", "Prose", "an error"} {
			style := d.styleOf(text)
			if other, taken := seen[style.String()]; taken {
				t.Errorf("with %s, %q looks like %q", variable, text, other)
			}
			seen[style.String()] = text
		}
	}
}

func TestADiffIsTintedAndMarked(t *testing.T) {
	const diff = "--- a.go\n+++ a.go\n@@ -1,2 +1,2 @@\n context\n-return before + total\n+return after + total\n"

	for variable, want := range map[string][]ansi.IndexedColor{
		darkBackground:  {235, 52, 235, 22, 52, 22},
		lightBackground: {224, 217, 194, 157, 224, 194},
	} {
		d := startTurn(t, variable)
		d.call("edit_file", "a.go", messages.ToolFinished{Diff: diff})

		for i, text := range []string{"return before", "before", "return after", "after", "2 -", "2 +"} {
			if got := d.styleOf(text).Bg; got != want[i] {
				t.Errorf("with %s, %q has the background %v, want %v", variable, text, got, want[i])
			}
		}
		if d.styleOf("return after").Fg != ansi.Magenta || d.styleOf("context").Attrs&uv.AttrFaint == 0 {
			t.Errorf("with %s, a keyword has no colour, or the context is not dim", variable)
		}
	}

	// On an unknown background, the text's own colour tells the sides apart.
	d := startTurn(t, "")
	d.call("edit_file", "a.go", messages.ToolFinished{Diff: diff})
	if style := d.styleOf("after"); style.Fg != ansi.Green || style.Bg != nil || style.Attrs&uv.AttrReverse == 0 {
		t.Errorf("a changed word has the style %+v", style)
	}
}

func TestADraftWithoutATintHasAFrame(t *testing.T) {
	rule := strings.Repeat("─", displayColumns)

	for _, variable := range []string{noColour, ""} {
		d := openDisplay(t, variable)
		d.shows(rule + "\n┃ Type a prompt, / for commands or @ for files\n" + rule)
		d.write("hi")
		d.shows(rule + "\n┃ hi\n" + rule)
	}

	d := openDisplay(t, darkBackground)
	d.lacks("─", "Type a prompt")
	if d.styleOf("┃").Bg == nil {
		t.Error("the draft has no tint")
	}
}

func TestAnApprovalIsSetOffAndLeavesSubagentsInSight(t *testing.T) {
	d := startTurn(t, noColour)
	d.apply(
		messages.ToolStarted{Call: "s", Name: "subagent"},
		messages.SubagentProgress{Call: "s", ID: "x", Name: "scout", Task: "look around"},
		messages.ApprovalNeeded{Call: "c", Name: "edit_file", Subject: "a.go", Diff: "@@ -1 +1 @@\n-old\n+new\n"},
	)
	for d.app.conv.dialogs.Hidden() {
		<-d.app.frameTimer.C
		d.app.paint()
	}

	d.shows("○ scout: look around · Thinking\n\n── Make this change? ───", "1 + new\n\n❯ 1. Yes")
}

func TestTheStatusLineWarnsAsTheContextFills(t *testing.T) {
	d := openDisplay(t, darkBackground)
	d.app.setup.AutoCompactPercent = 80
	fill := func(percent int) {
		d.app.handle(contextMeasured{conv: d.app.conv, usage: view.ContextUsage{Messages: percent, Usable: 100}})
		d.app.paint()
	}

	fill(50)
	d.lacks("context")

	for percent, want := range map[int]color.Color{70: ansi.Yellow, 85: ansi.Red} {
		fill(percent)
		if got := d.styleOf(fmt.Sprintf("context %d%% full", percent)).Fg; got != want {
			t.Errorf("at %d%%, the warning's colour is %v", percent, got)
		}
	}
}

func TestAParagraphIsOneLineForATerminalThatRewraps(t *testing.T) {
	var written strings.Builder
	d := startTurn(t, "TMUX=1")
	d.app.screen.painter.Out = io.MultiWriter(d, &written)

	words := strings.Repeat("sentence ", 8)
	d.apply(messages.Text{Text: words + "continues here"})
	d.shows("sentence\ncontinues here\n")
	d.apply(messages.Replied{})

	d.shows("sentence\ncontinues here\n")
	if line := words + "        continues here\r\n"; !strings.Contains(written.String(), line) {
		t.Errorf("%q was not written", line)
	}
}

func TestAListsCountStandsApartFromItsHeading(t *testing.T) {
	d := openDisplay(t, noColour)
	d.write("/")
	d.shows("Commands · ")
}

func TestTheFullTranscriptFoldsReadsAndIsSearched(t *testing.T) {
	d := startTurn(t, noColour)
	d.call("read_file", "a.go", messages.ToolFinished{Output: "the first NEEDLE", Summary: "1 line"})
	d.call("shell", "seq", exited(0, strings.Repeat("hay\n", 60)+"a second needle\n"+strings.Repeat("straw\n", 60)))
	d.call("read_file", "b.go", messages.ToolFinished{Output: "package b", Summary: "1 line"})

	d.press("ctrl+o")
	d.shows("Read b.go · 1 line ▸", "/ search")
	d.lacks("package b", "needle")
	d.press("tab")
	d.shows("package b")
	d.press("tab")

	d.write("/needlx")
	d.shows("\n/needlx")
	d.press("enter")
	d.shows("No match for needlx")

	d.write("/needlx")
	d.press("backspace")
	d.write("e")
	d.press("enter")
	if d.styleOf("needle").Attrs&uv.AttrReverse == 0 {
		t.Error("the match is not marked")
	}

	// A match opens its read, and the search goes around in both directions.
	d.write("n")
	d.shows("the first NEEDLE")
	d.write("n")
	d.shows("a second needle")
	d.write("N")
	d.shows("the first NEEDLE")

	// Esc leaves a query first, and then the transcript.
	d.write("/")
	d.press("esc")
	d.shows("Transcript")
	d.press("esc")
	d.lacks("Transcript")
}
