package transcript

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// This file is one tool call of the transcript, and its rows on the screen. A Look has the colours and
// the width. Ctrl+O opens the full transcript, which shows what is cut here.

const (
	// maxPrintedBytes is how much of a running command's output is kept.
	maxPrintedBytes = 256 << 10

	maxDiffRows = 40
	// A command of more than maxCommandRows shows its start, and commandEndRows of its end.
	maxCommandRows = 40
	commandEndRows = 10
)

// call is a tool call, from its start to its result.
type call struct {
	started messages.ToolStarted
	kind    view.ToolKind
	// printed is the end of what a running call has printed, and printedBytes counts all of it.
	printed      []byte
	printedBytes int
	// subagent is the latest news of the subagent that the call waits for, if any.
	subagent *messages.SubagentProgress
	// result is nil while the call is running, and if it was left.
	result *messages.ToolFinished

	// note says why the call has no result although no turn is running. If left is set, none will come.
	note string
	left bool

	// rows are those of a call that has ended, for the look in rowsLook. It may wait in the live rows
	// for many frames, behind one that is still running.
	rows     []string
	rowsLook Look

	// thoughtAfter is the start of the reasoning that has followed the call in a collapsed group.
	thoughtAfter string
}

func newCall(started messages.ToolStarted) *call {
	return &call{started: started, kind: tools.Info(started.Name).Kind}
}

func (c *call) running() bool { return !c.ended() }
func (c *call) ended() bool   { return c.result != nil || c.left }

func (c *call) failed() bool {
	return c.result != nil && c.result.Error != nil && !present.Stopped(*c.result)
}

func (c *call) addOutput(output string) {
	c.printed = append(c.printed, output...)
	c.printedBytes += len(output)

	// Cutting only at twice the size keeps the copying in proportion to the output.
	if len(c.printed) > 2*maxPrintedBytes {
		c.printed = []byte(text.Tail(string(c.printed), maxPrintedBytes))
	}
}

func (c *call) finish(result messages.ToolFinished) {
	c.result = &result

	// The middle of long output is cut from the result, and the failure may be there.
	if !c.failed() || result.Command == nil || !result.Command.Truncated {
		c.printed = nil
	}
}

// title says what the call is doing or has done.
func (c *call) title() string { return present.Call(c.started, c.result).Title }

// outcome says what went wrong, or that a command is still running. It is usually empty.
func (c *call) outcome() string {
	if c.result == nil {
		return c.note
	}
	return present.Outcome(*c.result)
}

// output returns what a person would want to read of the result, which is often JSON for the model.
func (c *call) output() string {
	if c.result == nil || len(c.printed) > 0 {
		return string(c.printed)
	}
	raw := c.result.Output

	switch {
	case present.IsErrorReport(*c.result):
		return ""

	case c.result.Styled != "":
		return c.result.Styled

	case c.result.Command != nil:
		var report struct {
			Output string `json:"output_delta"`
		}
		if json.Unmarshal([]byte(raw), &report) == nil {
			return report.Output
		}

	case c.kind == view.KindDelegate:
		var report view.SubagentReport
		if json.Unmarshal([]byte(raw), &report) == nil && report.Result != "" {
			return report.Result
		}

	case c.kind == view.KindQuestion && !c.failed():
		return describeAnswers(raw)
	}
	return raw
}

// describeAnswers lists the user's answers to the model's questions. The tool's output is a JSON
// list of them, or a sentence if the user declined to answer.
func describeAnswers(output string) string {
	if !strings.HasPrefix(output, "[") {
		return "declined"
	}

	var answers []view.QuestionAnswer
	if json.Unmarshal([]byte(output), &answers) != nil {
		return output
	}

	var lines strings.Builder
	for _, a := range answers {
		lines.WriteString(a.Question + " → " + a.Answer + "\n")
	}
	return lines.String()
}

// callRows lays out a call: a mark and a title, and under them its output or its diff.
func (l Look) callRows(c *call) []string {
	width := l.Width - 2
	if c.result == nil && c.note == "" && c.subagent != nil {
		return []string{l.runningMark() + l.subagentRow(*c.subagent, width)}
	}

	remark := l.remark(c)
	var body []string

	switch {
	case c.result == nil:
		body = l.latestOutput(c.printed, width)

	case c.result.Diff != "":
		remark = l.changeCounts(c.result.Diff)
		body = l.shortDiff(c.result.Diff, width)

	case c.kind == view.KindQuestion && c.result.Error == nil:
		answers := widget.Each(widget.Wrap(strings.TrimSpace(c.output()), width), l.Palette.Dim)
		return widget.Hang(l.mark(c), "  ", append([]string{l.Palette.Bold("Asked") + " you"}, answers...))

	// Command is set for a call that has run a shell command.
	case c.result.Command != nil && c.failed():
		body = l.failureRows(c.output(), width)

	case c.result.Command != nil:
		lines := outputLines(c.output())
		body = l.endOfOutput(lines, successOutputRows, width)
		if len(lines) > successOutputRows && !c.result.Command.Truncated {
			remark += l.Palette.Dim(" · " + present.Count(len(lines), "line"))
		}
	}
	return widget.Hang(l.mark(c), "  ", append(l.titleRows(c, remark, width), body...))
}

// mark tells by its shape how a call stands. Only a change or a command earns a green one, so that
// those stand out among the reads.
func (l Look) mark(c *call) string {
	switch {
	case c.failed():
		return l.Palette.Bad("✗ ")
	case c.result == nil && c.note == "":
		return l.runningMark()
	case c.result == nil || c.outcome() != "":
		return l.Palette.Dim("○ ")
	case c.category() == categoryRead || c.category() == categorySearch:
		return l.Palette.Dim("✓ ")
	}
	return l.Palette.Good("✓ ")
}

func (l Look) runningMark() string { return l.Palette.Code("○ ") }

// remark is what follows a call's title, such as " · 3 matches" or " · exit status 1".
func (l Look) remark(c *call) string {
	var remark string

	// The title of a deferred call says all there is to say.
	if c.result != nil && c.result.Deferred {
		return ""
	}
	if c.result != nil && present.Summary(*c.result) != "" {
		remark = l.Palette.Dim(" · " + present.Summary(*c.result))
	}

	switch outcome := c.outcome(); {
	case c.failed():
		remark += l.Palette.Dim(" · ") + l.Palette.Bad(outcome)
	case outcome != "":
		remark += l.Palette.Dim(" · " + outcome)
	case c.subagent != nil:
		remark += l.Palette.Dim(TokensOf(c.subagent.Usage))
	}
	return remark
}

// titleRows puts the remark beside the title if there is room, and otherwise under it. Any title but a
// command's is cut to one row.
func (l Look) titleRows(c *call, remark string, width int) []string {
	wording := present.Call(c.started, c.result)

	rows := []string{l.title(wording)}
	if c.kind == view.KindExecute {
		rows = l.commandRows(wording.Verb, c.started.Subject, width)
	}

	remarkWidth := ansi.StringWidth(remark)
	switch {
	case len(rows) == 1 && ansi.StringWidth(rows[0])+remarkWidth <= width:
		return []string{rows[0] + remark}
	case c.kind != view.KindExecute && remarkWidth <= width/2:
		return []string{clipBefore(rows[0], remark, width)}
	case remark == "":
		return rows
	}

	rows[0] = widget.Clip(rows[0], width)
	under := strings.TrimPrefix(ansi.Strip(remark), " · ")
	if c.failed() {
		return append(rows, widget.Each(widget.Wrap(under, width), l.Palette.Bad)...)
	}
	return append(rows, widget.Each(widget.Wrap(under, width), l.Palette.Dim)...)
}

func (l Look) title(wording present.CallText) string {
	return l.Palette.Bold(wording.Verb) + strings.TrimPrefix(wording.Title, wording.Verb)
}

// clipBefore cuts a title so that what follows it fits in the row.
func clipBefore(title, rest string, width int) string {
	return widget.Clip(widget.Clip(title, width-ansi.StringWidth(rest))+rest, width)
}

// commandRows lays out a whole command after its verb, with its own line breaks. A row that only goes
// on from the one before starts with an arrow.
func (l Look) commandRows(verb, command string, width int) []string {
	source := widget.ExpandTabs(text.Printable(strings.TrimSpace(verb + " " + command)))

	var rows []string
	for line := range strings.SplitSeq(source, "\n") {
		row, rest := cutRow(line, width)
		rows = append(rows, row)

		for rest != "" {
			row, rest = cutRow(rest, width-2)
			rows = append(rows, l.Palette.Dim("↪ ")+row)
		}
	}

	if rest, found := strings.CutPrefix(rows[0], verb); found {
		rows[0] = l.Palette.Bold(verb) + rest
	}
	if len(rows) <= maxCommandRows {
		return rows
	}

	start := rows[:maxCommandRows-commandEndRows-1]
	more := l.moreRow(len(rows)-maxCommandRows+1, "row", width)
	return slices.Concat(start, []string{more}, widget.Last(rows, commandEndRows))
}

// cutRow takes one row from the start of a line that has no colours. It cuts after a space if it can.
// Unlike ansi.Wrap, it drops no space, and does not break an option such as -f at its hyphen.
func cutRow(line string, width int) (row, rest string) {
	// A line may be huge, so only its start is measured. Eight bytes a column is plenty.
	width = max(width, 2)
	row = ansi.Truncate(text.Prefix(line, 8*width), width, "")
	if len(row) == len(line) {
		return line, ""
	}

	if space := strings.LastIndexByte(row, ' '); space > len(row)/2 {
		row = row[:space+1]
	}
	return row, line[len(row):]
}

func (l Look) shortDiff(diff string, width int) []string {
	rows := l.Diff(diff, width)
	if len(rows) <= maxDiffRows {
		return rows
	}
	return append(rows[:maxDiffRows-1], l.moreRow(len(rows)-maxDiffRows+1, "row", width))
}

// moreRow says how much is not shown, and where it is.
func (l Look) moreRow(count int, noun string, width int) string {
	return l.Palette.Dim(widget.Clip("… "+present.Count(count, "more "+noun)+" in Ctrl+O", width))
}
