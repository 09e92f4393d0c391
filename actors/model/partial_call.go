package model

// This file follows the tool call that the model is writing, so that a long one can be shown to grow.

import (
	"strings"

	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const (
	// A call of less than minPartialCallBytes is complete too soon to be worth reporting.
	minPartialCallBytes = 200
	// maxCallStartBytes is enough of the arguments to tell what a call is about.
	maxCallStartBytes = 1 << 10
)

// PartialCall is what has arrived of a tool call.
type PartialCall struct {
	// Name is empty for a call that is written as text.
	Name string
	// Lines counts the line breaks in the arguments, escaped or not, and Bytes is their size.
	Lines int
	Bytes int

	start string
	// escaping says that the last byte was a backslash which starts an escape.
	escaping bool
}

func (c *PartialCall) write(piece string) {
	c.Bytes += len(piece)
	c.start += piece[:min(len(piece), maxCallStartBytes-len(c.start))]

	for _, b := range []byte(piece) {
		if b == '\n' || (c.escaping && b == 'n') {
			c.Lines++
		}
		c.escaping = b == '\\' && !c.escaping
	}
}

// Arguments returns the first arguments as a JSON object, in which the last value may be cut short.
func (c *PartialCall) Arguments() string {
	start := text.WholeCharacters(c.start)

	// The cut is most often inside a string. If it is in a name or an escape, the text is shortened
	// until it can be closed.
	for range 4 {
		for _, closer := range []string{`"}`, `}`, `"}}`, ``} {
			if strings.HasPrefix(strings.TrimSpace(start), "{") && wire.IsJSON([]byte(start+closer)) {
				return start + closer
			}
		}
		start = start[:max(strings.LastIndexAny(start, `,\`), 0)]
	}
	return "{}"
}

// StartCall notes that the arguments of a call begin to stream. The decoder still has to add the
// whole call at its end.
func (b *Builder) StartCall(name string) {
	b.partialCall = PartialCall{Name: name}
	b.reportedCallBytes = 0
}

// WriteCall notes the next piece of that call's arguments.
func (b *Builder) WriteCall(piece string) { b.partialCall.write(piece) }

// takeDeltas returns what has arrived since it was last called.
func (b *Builder) takeDeltas() []Delta {
	deltas := b.deltas.take()

	call := b.partialCall
	if call.Bytes >= minPartialCallBytes && call.Bytes > b.reportedCallBytes {
		b.reportedCallBytes = call.Bytes
		deltas = append(deltas, Delta{Call: &call})
	}
	return deltas
}
