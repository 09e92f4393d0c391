// Package eventqueue carries a conversation's events to their readers. Publishing never blocks, so
// no reader can hold up an agent, and a slow reader costs bounded memory.
//
// A [Queue] serves the front end, and [Watchers] gives each further reader a Queue of its own.
package eventqueue

import (
	"sync"

	"github.com/fx/fx/messages"
)

// maxOutputBytes bounds the command output that waits for a reader. The model's text needs no
// bound, since the engine holds every reply anyway.
const maxOutputBytes = 1 << 20

// Queue has the events that one reader has yet to read. Any goroutine may use it.
//
// While events wait, adjacent pieces of the same text are merged, and command output beyond the
// bound is dropped. No other event is ever dropped or reordered.
type Queue struct {
	maxOutput int

	mu sync.Mutex
	// changed is signalled when an event is added, and when the queue is closed.
	changed *sync.Cond
	entries entries
	// output is the size of the command output in entries.
	output int
	closed bool
}

// New returns an empty queue, with room for extraOutput more bytes of command output than usual.
func New(extraOutput int) *Queue {
	q := &Queue{maxOutput: maxOutputBytes + extraOutput}
	q.changed = sync.NewCond(&q.mu)
	return q
}

// Publish adds an event. It never blocks.
func (q *Queue) Publish(event messages.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()

	if output, ok := event.(messages.ToolOutput); ok {
		if q.output+len(output.Text) > q.maxOutput {
			return
		}
		q.output += len(output.Text)
	}

	q.entries.add(event)
	q.changed.Signal()
}

// Next waits for an event. It returns false when the queue is closed and empty.
func (q *Queue) Next() (messages.Event, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()

	for len(q.entries) == 0 {
		if q.closed {
			return nil, false
		}
		q.changed.Wait()
	}

	event := q.entries.removeFirst()
	if output, ok := event.(messages.ToolOutput); ok {
		q.output -= len(output.Text)
	}
	return event, true
}

// Clear drops the events that wait.
func (q *Queue) Clear() {
	q.mu.Lock()
	defer q.mu.Unlock()

	q.entries = nil
	q.output = 0
}

// Close says that no more events will come. Those that wait can still be read.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()

	q.closed = true
	q.changed.Broadcast()
}

// closeIfLongerThan closes the queue if too many events wait, and reports whether it is closed.
func (q *Queue) closeIfLongerThan(limit int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()

	if len(q.entries) > limit {
		q.closed = true
	}
	return q.closed
}

// entries is a list of events in which adjacent pieces of the same text are merged.
type entries []entry

// entry is one event. If the event is a piece of streamed text, that text is kept apart from it, so
// that the next piece can be compared with the event and appended without a copy.
type entry struct {
	event messages.Event
	// text is nil for any other event.
	text []byte
}

func (list *entries) add(event messages.Event) {
	if _, arriving := event.(messages.ToolArriving); arriving && len(*list) > 0 {
		last := &(*list)[len(*list)-1]
		if _, outdated := last.event.(messages.ToolArriving); outdated {
			last.event = event
			return
		}
	}

	bare, text := swapText(event, "")
	if text == "" {
		*list = append(*list, entry{event: event})
		return
	}

	if len(*list) > 0 {
		last := &(*list)[len(*list)-1]
		if last.text != nil && last.event == bare {
			last.text = append(last.text, text...)
			return
		}
	}
	*list = append(*list, entry{event: bare, text: []byte(text)})
}

func (list *entries) removeFirst() messages.Event {
	first := (*list)[0]

	// The array outlives the entry, and must not keep its text alive.
	(*list)[0] = entry{}
	*list = (*list)[1:]

	event, _ := swapText(first.event, string(first.text))
	return event
}

// swapText returns a piece of streamed text with another text, and the text that it had. It returns
// any other event as it is.
func swapText(event messages.Event, text string) (messages.Event, string) {
	switch e := event.(type) {
	case messages.Text:
		e.Text, text = text, e.Text
		return e, text
	case messages.Reasoning:
		e.Text, text = text, e.Text
		return e, text
	case messages.ToolOutput:
		// Its two forms must stay in step, so output with colours is not merged.
		if e.Styled != "" {
			return e, ""
		}
		e.Text, text = text, e.Text
		return e, text
	}
	return event, ""
}
