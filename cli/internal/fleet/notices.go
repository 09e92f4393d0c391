package fleet

import (
	"sync"
	"time"
)

const noticeInterval = time.Minute

// notices passes on each message at most once a minute, since every task meets the same trouble.
type notices struct {
	print func(message string)

	mu    sync.Mutex
	since time.Time
	shown map[string]bool
}

func newNotices(show func(message string)) *notices { return &notices{print: show} }

func (n *notices) notify(message string) {
	n.mu.Lock()
	defer n.mu.Unlock()

	if time.Since(n.since) > noticeInterval {
		n.since = time.Now()
		n.shown = map[string]bool{}
	}
	if !n.shown[message] {
		n.shown[message] = true
		n.print(message)
	}
}
