package tui

// A transcript lacks its start after a resume, and after a compaction in a long conversation. This file reads
// that start when the user asks for something that needs it.

import (
	"github.com/fx/fx/cli/internal/tui/transcript"
)

// earlierReader returns a function for another goroutine, which reads the part that the transcript lacks.
func (c *conversation) earlierReader() func() (*transcript.View, error) {
	controls := c.controls
	look := c.view.Look
	start := c.view.Start()

	return func() (*transcript.View, error) {
		earlier := &transcript.View{Look: look}
		if start.IsWhole() {
			return earlier, nil
		}

		records, err := controls.Records()
		earlier.ReplayBefore(start, records)
		return earlier, err
	}
}

// withWholeTranscript calls then once the transcript has its start. An error is shown under the topic.
func (a *App) withWholeTranscript(topic string, then func()) {
	v := a.conv.view
	if v.Start().IsWhole() {
		then()
		return
	}

	result := earlierRead{into: v, start: v.Start(), topic: topic, then: then}
	read := a.conv.earlierReader()
	a.inOrder(topic, func() (message, error) {
		result.earlier, result.err = read()
		return result, nil
	})
}

type earlierRead struct {
	// earlier has what comes before start, which is where into began.
	earlier *transcript.View
	start   transcript.Start
	into    *transcript.View
	err     error

	topic string
	then  func()
}

func (m earlierRead) handle(a *App) {
	switch {
	case m.into != a.conv.view:
		// The user has moved on to another conversation, or has rewound this one.
	case m.err != nil:
		// The pager would hide the warning, and show the transcript as if it were whole.
		a.pager = nil
		a.warn(m.topic, m.err.Error())
	case m.into.Start() != m.start:
		// Another read or a compaction has come first.
		a.withWholeTranscript(m.topic, m.then)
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
