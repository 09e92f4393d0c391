package dialog

import (
	"slices"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
)

// Choice is a question that the interface itself asks, such as whether to rewind, so no agent waits for
// the answer. A is the type of the actions that the asker understands.
type Choice[A any] struct {
	// ID keeps the same question from being queued twice.
	ID    string
	Title string
	Body  string
	// Patch is shown under the body, if it is set. It is in git's format.
	Patch   string
	Options []Option[A]
	// Cancel is the action of closing the dialog without a choice.
	Cancel A
	// Yields closes the dialog, without any action, as soon as the user writes on.
	Yields bool
}

// Option is one answer to a [Choice].
type Option[A any] struct {
	Label  string
	Action A
}

type choice[A any] struct {
	asked Choice[A]
	// only is the dialog's single page.
	only *page
}

// NewChoice returns a dialog that ends with [Chosen].
func NewChoice[A any](asked Choice[A]) *Dialog {
	only := &page{title: asked.Title, body: asked.rows}
	for _, option := range asked.Options {
		only.options = append(only.options, messages.Option{Label: option.Label})
	}

	return &Dialog{
		// No call waits for this dialog, but the queue tells dialogs apart by this field.
		call:    messages.CallID(asked.ID),
		kind:    Question,
		local:   true,
		yields:  asked.Yields,
		content: &choice[A]{asked: asked, only: only},
	}
}

func (c Choice[A]) rows(s widget.Style, width int) []string {
	if c.Body == "" && c.Patch == "" {
		return nil
	}

	rows := widget.Wrap(c.Body, width)
	if c.Patch == "" {
		return rows
	}

	look := transcript.Look{Palette: s.Palette, Tints: s.Tints, Width: width}
	return slices.Concat(rows, []string{""}, look.Patch(c.Patch))
}

func (c *choice[A]) page() (*page, []string) {
	return c.only, []string{"Enter pick", "Esc close"}
}

func (c *choice[A]) press(key keys.Key) Result {
	if isDismissal(key) {
		return Chosen[A]{Action: c.asked.Cancel}
	}
	if c.only.press(key) {
		return Chosen[A]{Action: c.asked.Options[c.only.selected].Action}
	}
	return nil
}
