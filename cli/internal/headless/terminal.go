package headless

// This file is the output of `fx ask` and `fx watch` when standard output is a terminal.

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/present/markdown"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

const (
	defaultWidth  = 80
	maxReplyWidth = 120
	// activityWidth is the room for the spinner, the activity and its time, before the detail.
	activityWidth = 20

	maxDiffRows = 20
	// maxFailureRows is how much of a failed command's output is shown.
	maxFailureRows = 8
	maxOutputBytes = 4 << 10
	maxDetailBytes = 200

	frameInterval = 100 * time.Millisecond
	spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	eraseRow      = "\r\x1b[K"
)

// terminalDisplay is for a person at a terminal. It prints finished rows, and under them an
// activity row which shows that work is going on. Only that row is ever redrawn.
type terminalDisplay struct {
	stderr  io.Writer
	palette style.Palette
	width   func() int
	// finished is closed to end the animation.
	finished chan struct{}

	// mu guards the rest, which the animation's goroutine shares.
	mu       sync.Mutex
	out      *stdout
	reply    markdown.Stream
	calls    map[messages.CallID]*runningCall
	activity activityRow
	// lastKind is the kind of the rows that were printed last.
	lastKind rowKind
}

// activityRow is the row under the finished ones, such as "⠋ Running make (3s)  cc -c main.c".
type activityRow struct {
	// label is empty while the row is hidden.
	label  string
	since  time.Time
	detail string
	// drawn says that the row is on the screen.
	drawn bool
}

type runningCall struct {
	started messages.ToolStarted
	// output is the end of what it has printed.
	output string
}

// rowKind tells groups of rows apart. A blank row goes between two groups.
type rowKind int

const (
	noRows    rowKind = iota // Nothing has been printed yet.
	replyRows                // The model's text.
	workRows                 // Tool calls, warnings and everything else.
)

func newTerminalDisplay(out *stdout, stderr io.Writer, colour bool, width func() int) *terminalDisplay {
	palette := style.Palette(colour)
	return &terminalDisplay{
		stderr:   stderr,
		palette:  palette,
		width:    width,
		finished: make(chan struct{}),
		out:      out,
		reply:    markdown.Stream{Palette: palette},
		calls:    map[messages.CallID]*runningCall{},
	}
}

func terminalWidth() int {
	columns, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns <= 0 {
		return defaultWidth
	}
	return columns
}

func (d *terminalDisplay) show(event messages.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()

	d.reply.Width = min(d.width(), maxReplyWidth)

	switch event := event.(type) {
	case messages.TurnStarted, messages.Reasoning:
		d.setActivity("Thinking")
	case messages.Text:
		d.showText(event.Text)
	case messages.Replied:
		// A continued reply was cut by the output limit, and the next one may finish its last row.
		if !event.Continued {
			d.print(replyRows, d.reply.Flush()...)
		}
	case messages.TurnEnded:
		d.print(replyRows, d.reply.Flush()...)
		d.hideActivity()

	// These two events withdraw the reply's text: its request has failed, or the text has turned
	// out to be reasoning. The rows that were not shown yet are flushed and dropped.
	case messages.Retrying:
		d.reply.Flush()
		d.warn(present.Retry(event))
		d.setActivity("Waiting")
	case messages.Retracted:
		d.reply.Flush()
		d.print(workRows, d.palette.Dim(present.Retracted))

	case messages.ToolArriving:
		call := present.Arriving(event)
		d.setActivity(call.Title)
		d.activity.detail = call.Outcome
	case messages.ToolStarted:
		d.calls[event.Call] = &runningCall{started: event}
		d.setActivity(present.Call(event, nil).Title)
	case messages.ToolOutput:
		d.showOutput(event)
	case messages.ToolFinished:
		d.finishCall(event)
	case messages.ApprovalNeeded, messages.InputNeeded:
		// The animation would erase the question.
		d.hideActivity()

	case messages.Compacting:
		d.setActivity("Compacting")
	case messages.Compacted:
		d.print(workRows, d.palette.Dim("● "+present.Compaction(event)))
		d.setActivity("Thinking")

	case messages.SubagentProgress:
		d.showSubagent(event)
	case messages.Received:
		// This is a prompt from `fx send`.
		d.print(workRows, d.palette.Bold("┃ "+text.Line(event.Text, maxProgressBytes)))
	case messages.Notice:
		d.showNotice(event)
	}
}

// showText prints the rows that a piece of the reply completes. The last few words of the text that
// is not printed yet are shown in the activity row.
func (d *terminalDisplay) showText(piece string) {
	d.setActivity("Writing")
	d.print(replyRows, d.reply.Write(piece)...)

	width := d.width()
	pending := text.Tail(d.reply.Pending(), max(width-activityWidth, 0))
	d.activity.detail = text.Line(pending, width)
}

func (d *terminalDisplay) showSubagent(progress messages.SubagentProgress) {
	if warning := present.SubagentWarning(progress); warning != "" {
		d.warn(warning)
	}
	// A subagent without a name is a "one-off", which was started for a single task.
	d.activity.detail = cmp.Or(progress.Name, "one-off") + ": " + present.Doing(progress)
}

// showNotice prints a notice about the turn among its rows. One with another topic, such as a
// problem with the settings, goes to standard error.
func (d *terminalDisplay) showNotice(notice messages.Notice) {
	if notice.Topic == "" || notice.Topic == "instructions" {
		d.warn(text.Printable(notice.Text))
		return
	}

	d.eraseActivity()
	output.ComplainTo(d.stderr, "ask", notice.Text)
}

func (d *terminalDisplay) warn(warning string) {
	d.print(workRows, d.palette.Caution("! "+warning))
}

func (d *terminalDisplay) showOutput(event messages.ToolOutput) {
	call := d.calls[event.Call]
	if call == nil {
		return
	}

	call.output = text.Tail(call.output+event.Text, maxOutputBytes)
	d.activity.detail = text.Line(lastLines(call.output, 1)[0], maxDetailBytes)
}

func (d *terminalDisplay) finishCall(result messages.ToolFinished) {
	call := d.calls[result.Call]
	if call == nil {
		return
	}
	delete(d.calls, result.Call)

	d.print(workRows, d.callRow(call.started, result))
	switch {
	case result.Error != nil && result.Command != nil:
		d.printFailedOutput(call.output)
	case result.Error == nil && result.Diff != "":
		d.printDiff(result.Diff)
	}

	if len(d.calls) == 0 {
		d.setActivity("Thinking")
	}
}

func (d *terminalDisplay) callRow(started messages.ToolStarted, result messages.ToolFinished) string {
	call := present.Call(started, &result)
	// A deferred call did not run, because the model first had to read the instructions of a
	// folder. That is neither a success nor a failure.
	if result.Deferred {
		return d.palette.Dim("● " + call.Title)
	}

	mark := d.palette.Good("●")
	if result.Error != nil {
		mark = d.palette.Bad("✗")
	}

	row := mark + " " + call.Title
	if call.Outcome != "" {
		row += d.palette.Dim(" · " + call.Outcome)
	}
	return row
}

func (d *terminalDisplay) printFailedOutput(output string) {
	for _, line := range lastLines(output, maxFailureRows) {
		if line != "" {
			d.print(workRows, d.palette.Dim(d.clip("  "+line)))
		}
	}
}

func (d *terminalDisplay) printDiff(diff string) {
	for _, file := range view.SplitDiff(diff) {
		// Only the diff of several files, or of a moved or deleted one, has headings. Otherwise the
		// call's row has named the file.
		if strings.HasPrefix(diff, view.DiffHeading) {
			d.print(workRows, d.clip("  "+file.Title()))
		}
		if file.Hunks != "" {
			d.printHunks(file.Hunks)
		}
	}
}

func (d *terminalDisplay) printHunks(hunks string) {
	// The first line is the position of the first change.
	lines := strings.Split(strings.TrimSuffix(hunks, "\n"), "\n")[1:]

	for _, line := range lines[:min(len(lines), maxDiffRows)] {
		colour := d.palette.Dim
		switch {
		case strings.HasPrefix(line, "+"):
			colour = d.palette.Good
		case strings.HasPrefix(line, "-"):
			colour = d.palette.Bad
		}
		d.print(workRows, colour(d.clip("  "+line)))
	}

	if len(lines) > maxDiffRows {
		d.print(workRows, d.palette.Dim(fmt.Sprintf("  … %d more lines", len(lines)-maxDiffRows)))
	}
}

// lastLines returns at least one line, and at most count.
func lastLines(output string, count int) []string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	return lines[max(0, len(lines)-count):]
}

// clip cuts a row so that the terminal does not wrap it.
func (d *terminalDisplay) clip(row string) string {
	return ansi.Truncate(strings.ReplaceAll(row, "\t", "    "), d.width()-1, "…")
}

// print writes finished rows in place of the activity row, which the next frame draws again.
func (d *terminalDisplay) print(kind rowKind, rows ...string) {
	if len(rows) == 0 {
		return
	}
	d.eraseActivity()

	if d.lastKind != noRows && d.lastKind != kind {
		d.out.write("\n")
	}
	d.lastKind = kind
	d.out.write(strings.Join(rows, "\n") + "\n")
}

// setActivity changes the activity row's label. A new label starts its time from zero.
func (d *terminalDisplay) setActivity(label string) {
	if label == d.activity.label {
		return
	}

	d.activity.label = label
	d.activity.detail = ""
	d.activity.since = time.Now()
}

func (d *terminalDisplay) hideActivity() {
	d.setActivity("")
	d.eraseActivity()
}

func (d *terminalDisplay) eraseActivity() {
	if d.activity.drawn {
		d.out.write(eraseRow)
		d.activity.drawn = false
	}
}

// animate redraws the activity row until the display is finished.
func (d *terminalDisplay) animate() {
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()

	spinner := []rune(spinnerFrames)
	for frame := 0; ; frame++ {
		select {
		case <-d.finished:
			return
		case <-ticker.C:
			d.drawActivity(spinner[frame%len(spinner)])
		}
	}
}

func (d *terminalDisplay) drawActivity(spinner rune) {
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.activity.label == "" {
		return
	}

	seconds := int(time.Since(d.activity.since).Seconds())
	row := fmt.Sprintf("%c %s (%ds)  %s", spinner, d.activity.label, seconds, d.activity.detail)
	d.out.write(eraseRow + d.palette.Dim(d.clip(row)))
	d.activity.drawn = true
}

func (d *terminalDisplay) finish() error {
	close(d.finished)

	d.mu.Lock()
	defer d.mu.Unlock()

	d.hideActivity()
	return d.out.err
}
