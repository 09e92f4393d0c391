package headless

// This file is the output of `fx ask` and `fx watch` when standard output is not a terminal, or
// when it gets only JSON or nothing.

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

// These limits, in bytes, keep a line of progress short.
const (
	maxToolNameBytes = 64
	maxProgressBytes = 300
)

// plainDisplay is for pipes and files. It prints the reply as the model wrote it, and a tagged line
// on standard error for each thing that happens on the way.
type plainDisplay struct {
	out    *stdout
	stderr io.Writer

	// replyEnd is the last two bytes of the reply so far.
	replyEnd string
	// newParagraph says that more text needs a blank line before it.
	newParagraph bool

	// stderrMidLine says that a command's output has left a line open.
	stderrMidLine bool
	// shared says that both streams lead to one file or pipe, as after 2>&1.
	shared bool
	// replyMidLine says that the reply has left a line open there.
	replyMidLine bool
	// subagentLines has the last line about each subagent, by its id.
	subagentLines map[string]string
}

func newPlainDisplay(out *stdout, stderr io.Writer) *plainDisplay {
	return &plainDisplay{
		out:           out,
		stderr:        stderr,
		shared:        sameFile(out.writer, stderr),
		subagentLines: map[string]string{},
	}
}

func sameFile(a, b io.Writer) bool {
	info := func(writer io.Writer) os.FileInfo {
		file, ok := writer.(*os.File)
		if !ok {
			return nil
		}

		found, _ := file.Stat() // os.SameFile is false for the nil of a failure.
		return found
	}
	return os.SameFile(info(a), info(b))
}

func (d *plainDisplay) show(event messages.Event) {
	switch event := event.(type) {
	case messages.Text:
		d.printReply(event.Text)
	case messages.Replied:
		// A continued reply was cut by the output limit, and the next one carries straight on.
		d.newParagraph = !event.Continued
	case messages.TurnEnded:
		if d.replyEnd != "" && !strings.HasSuffix(d.replyEnd, "\n") {
			d.out.write("\n")
			d.replyMidLine = false
		}

	// These two events withdraw the reply's text: its request has failed, or the text has turned
	// out to be reasoning. What was printed cannot be taken back, so its replacement is set apart
	// from it.
	case messages.Retrying:
		d.newParagraph = true
		d.progress("retry", present.Retry(event))
	case messages.Retracted:
		d.newParagraph = true
		d.progress("notice", present.Retracted)

	case messages.ToolStarted:
		d.progress(callTag(event), text.Line(event.Subject, maxProgressBytes))
	case messages.ToolOutput:
		d.writeStderr(event.Text)
	case messages.ToolFinished:
		if outcome := present.Outcome(event); outcome != "" {
			d.progress(text.Line(event.Name, maxToolNameBytes), outcome)
		}

	case messages.SubagentProgress:
		d.showSubagent(event)
	case messages.Received:
		// This is a prompt from `fx send`.
		d.progress("sent", text.Line(event.Text, maxProgressBytes))
	case messages.Compacted:
		d.progress("notice", present.Compaction(event))
	case messages.Notice:
		// A problem with the settings is printed like an error, since it is not about this turn.
		if event.Topic == "config" {
			output.ComplainTo(d.stderr, "ask", event.Text)
		} else {
			d.progress("notice", text.Printable(event.Text))
		}
	}
}

func (d *plainDisplay) printReply(piece string) {
	if d.newParagraph {
		piece = paragraphBreak(d.replyEnd, piece) + piece
		d.newParagraph = false
	}

	d.out.write(piece)
	d.replyEnd = lastTwo(d.replyEnd + lastTwo(piece))
	if d.shared && piece != "" {
		d.replyMidLine = !strings.HasSuffix(piece, "\n")
	}
}

// callTag names a call's tool and its action, such as "shell stop". It leaves out "run", which is
// the shell tool's usual action.
func callTag(call messages.ToolStarted) string {
	tag := call.Name
	if call.Action != "" && call.Action != "run" {
		tag += " " + call.Action
	}
	return text.Line(tag, maxToolNameBytes)
}

func (d *plainDisplay) showSubagent(progress messages.SubagentProgress) {
	switch {
	case progress.Retrying != nil:
		d.progress("retry", present.SubagentWarning(progress))
	case progress.Notice != "":
		d.progress("notice", present.SubagentWarning(progress))

	case progress.Tool != "":
		// Every event repeats the latest call, also when only the usage has changed.
		line := present.Doing(progress)
		if d.subagentLines[progress.ID] != line {
			d.subagentLines[progress.ID] = line
			d.progress(cmp.Or(progress.Name, progress.ID), line)
		}
	}
}

// progress prints a line such as "[shell] make" on standard error.
func (d *plainDisplay) progress(tag, line string) {
	if d.replyMidLine {
		d.writeStderr("\n")
		d.replyMidLine = false
	}

	d.endLine()
	d.writeStderr("[" + tag + "] " + line + "\n")
}

func (d *plainDisplay) endLine() {
	if d.stderrMidLine {
		d.writeStderr("\n")
	}
}

func (d *plainDisplay) writeStderr(content string) {
	_, _ = io.WriteString(d.stderr, content) // Losing progress is no reason to fail the run.
	d.stderrMidLine = !strings.HasSuffix(content, "\n")
}

func (d *plainDisplay) finish() error {
	d.endLine()
	return d.out.err
}
