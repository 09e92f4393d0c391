package headless

// This file chooses how `fx ask` and `fx watch` print events, and has the simplest way, which is
// JSON.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

// display prints events in one of the output modes.
type display interface {
	show(messages.Event)
	// finish completes the output. It returns an error if some of it could not be written.
	finish() error
}

// newDisplay returns the display for the command's flags and for where standard output leads. It
// calls onClosed when the reader of standard output has gone.
func (c *Command) newDisplay(onlyAnswer bool, onClosed func()) display {
	out := &stdout{writer: os.Stdout, onClosed: onClosed}

	switch {
	case c.StreamJSON:
		return jsonDisplay{out: out}
	case !c.printsReply():
		// With --json or --quiet, only the progress on standard error is shown.
		return newPlainDisplay(&stdout{writer: io.Discard}, os.Stderr)
	case onlyAnswer:
		return &answerDisplay{progress: newPlainDisplay(&stdout{writer: io.Discard}, os.Stderr), out: out}
	case !isTerminal(os.Stdout):
		return newPlainDisplay(out, os.Stderr)
	}

	// A dumb terminal understands no escape sequences, so it gets neither colours nor the
	// animation.
	dumb := os.Getenv("TERM") == "dumb"
	colour := !dumb && !c.NoColor && os.Getenv("NO_COLOR") == ""

	terminal := newTerminalDisplay(out, os.Stderr, colour, terminalWidth)
	if !dumb {
		go terminal.animate()
	}
	return terminal
}

// stdout is standard output. It remembers the first failure, and writes nothing after that.
type stdout struct {
	writer io.Writer
	// onClosed is called when the reader has gone.
	onClosed func()
	err      error
}

func (s *stdout) write(content string) {
	if s.err != nil {
		return
	}

	_, err := io.WriteString(s.writer, content)
	if err == nil {
		return
	}

	s.err = fmt.Errorf("cannot print the answer: %w", err)
	if errors.Is(err, syscall.EPIPE) {
		s.onClosed()
	}
}

// answerDisplay prints only the answer of the last turn, or the JSON in it, and that only if the turn completes.
type answerDisplay struct {
	progress display
	out      *stdout
	answer   string
}

func (d *answerDisplay) show(event messages.Event) {
	d.progress.show(event)
	if ended, ok := event.(messages.TurnEnded); ok {
		d.answer = cmp.Or(ended.StructuredOutput, ended.Answer)
	}
}

func (d *answerDisplay) finish() error {
	err := d.progress.finish()

	if isTerminal(os.Stdout) {
		d.answer = text.Printable(d.answer)
	}
	if d.answer != "" {
		d.out.write(strings.TrimSuffix(d.answer, "\n") + "\n")
	}
	return cmp.Or(d.out.err, err)
}

// jsonDisplay prints each event as a line of JSON, for --stream-json.
type jsonDisplay struct{ out *stdout }

func (d jsonDisplay) show(event messages.Event) {
	if IsStreamed(event) {
		d.out.write(string(wire.EncodeEvent(event)))
	}
}

// IsStreamed reports whether --stream-json prints an event.
func IsStreamed(event messages.Event) bool {
	switch event.(type) {
	case messages.PromptTaken, messages.Idle, messages.Titled, messages.ToolArriving:
		// These serve a front end that someone watches. They would tell a script
		// nothing new, and would break one that relies on the released order of lines, in which
		// "result" follows "turn_ended".
		return false
	}
	return true
}

func (d jsonDisplay) finish() error { return d.out.err }
