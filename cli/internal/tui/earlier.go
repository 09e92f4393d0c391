package tui

// A resumed conversation's transcript starts with only its recent records. This file reads the earlier ones
// when the user asks for something that needs them.

import (
	"github.com/fx/fx/cli/internal/tui/transcript"
)

// earlierReader returns a function for another goroutine, which reads the part that the transcript lacks.
func (c *conversation) earlierReader() func() (*transcript.View, error) {
	controls := c.controls
	look := c.view.Look
	first := c.view.LacksBefore()

	return func() (*transcript.View, error) {
		earlier := &transcript.View{Look: look}
		if first == 0 {
			return earlier, nil
		}

		past, err := controls.Past()
		earlier.ReplayBefore(first, past)
		return earlier, err
	}
}

// withWholeTranscript calls then once the transcript has its start. An error is shown under the topic.
func (a *App) withWholeTranscript(topic string, then func()) {
	if a.conv.view.LacksBefore() == 0 {
		then()
		return
	}

	into := a.conv.view
	read := a.conv.earlierReader()
	a.inOrder(topic, func() (message, error) {
		earlier, err := read()
		return earlierRead{into: into, earlier: earlier, err: err, topic: topic, then: then}, nil
	})
}

type earlierRead struct {
	into    *transcript.View
	earlier *transcript.View
	err     error
	topic   string
	then    func()
}

func (m earlierRead) handle(a *App) {
	switch {
	// The user has moved on to another conversation, or has rewound this one.
	case m.into != a.conv.view:
	case m.err != nil:
		// The pager would hide the warning, and show the transcript as if it were whole.
		a.pager = nil
		a.warn(m.topic, m.err.Error())
	default:
		m.into.Prepend(m.earlier, a.pager)
		m.then()
	}
}

// openTranscript opens the pager at once. The start of the conversation joins it when that has been read.
func (a *App) openTranscript() {
	a.openPager(a.conv.view)
	a.withWholeTranscript("Transcript", func() {})
}
