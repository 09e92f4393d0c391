package eventqueue

import (
	"slices"
	"sync"

	"github.com/fx/fx/messages"
)

const (
	// maxBacklog is how many events of the running turn a watcher that comes late still gets.
	maxBacklog = 256
	// maxUnread is how many events a watcher may fall behind before its watch is ended.
	maxUnread = 16 << 10
)

// Watchers passes events to readers that come and go, such as `fx watch`. Its zero value has none,
// and any goroutine may use it.
type Watchers struct {
	mu sync.Mutex
	// backlog has the latest events of the work that is going on.
	backlog entries
	queues  []*Queue
	closed  bool
}

// Publish gives an event to every watcher. It never blocks.
func (w *Watchers) Publish(event messages.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()

	// Watchers get events as JSON, which has no colours. Without them, pieces of output can be merged.
	if output, ok := event.(messages.ToolOutput); ok {
		output.Styled = ""
		event = output
	}
	w.updateBacklog(event)

	for _, q := range w.queues {
		q.Publish(event)
	}

	// This also forgets the watchers that have closed their queues themselves.
	w.queues = slices.DeleteFunc(w.queues, func(q *Queue) bool { return q.closeIfLongerThan(maxUnread) })
}

func (w *Watchers) updateBacklog(event messages.Event) {
	switch event.(type) {
	case messages.TurnEnded, messages.Idle:
		w.backlog = nil

	case messages.ToolOutput:
		// A command's output may be large, and its result has the part that matters.

	case messages.Titled:
		// A title arrives after its turn has ended, and is no part of the next one.

	default:
		w.backlog.add(event)
		w.backlog = w.backlog[max(0, len(w.backlog)-maxBacklog):]
	}
}

// Watch returns a queue that starts with the running turn. Closing it ends the watch.
func (w *Watchers) Watch() *Queue {
	w.mu.Lock()
	defer w.mu.Unlock()

	q := New(0)
	q.closed = w.closed
	for _, e := range w.backlog {
		q.entries = append(q.entries, entry{event: e.event, text: slices.Clone(e.text)})
	}

	w.queues = append(w.queues, q)
	return q
}

// Close says that no more events will come.
func (w *Watchers) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.closed = true
	for _, q := range w.queues {
		q.Close()
	}
}
