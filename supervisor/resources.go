package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
)

// hurriedCheckpointTimeout is how long a close may read records for a checkpoint while a person is waiting.
const hurriedCheckpointTimeout = 300 * time.Millisecond

// resources is what a conversation holds outside its actors, such as its saved records and
// its connections. Except for connectEarly and hurry, it is used by one goroutine at a time: that of
// Open, then that of Close.
type resources struct {
	// cleanUps run in reverse order.
	cleanUps []func(context.Context) error
	// keepCommands lets the agent's shell commands run on after the release. Closing sets it.
	keepCommands bool
	// limitCheckpoint is nil unless fx itself saves the conversation.
	limitCheckpoint func(time.Duration)
	// notices are what opening and releasing have to tell the user.
	notices []messages.Notice

	// transport is nil if the program that embeds fx supplies one.
	transport   *model.Transport
	connectOnce sync.Once
}

func (r *resources) onRelease(cleanUp func(context.Context) error) {
	r.cleanUps = append(r.cleanUps, cleanUp)
}

func (r *resources) release(ctx context.Context) error {
	var failures []error
	for _, cleanUp := range slices.Backward(r.cleanUps) {
		failures = append(failures, cleanUp(ctx))
	}
	return errors.Join(failures...)
}

// hurry keeps the release short, even if it has begun.
func (r *resources) hurry() {
	if r.limitCheckpoint != nil {
		r.limitCheckpoint(hurriedCheckpointTimeout)
	}
}

// notify adds a notice. The topic is one that [messages.Notice] lists, or empty.
func (r *resources) notify(topic, text string) {
	r.notices = append(r.notices, messages.Notice{Topic: topic, Text: text})
}

func (r *resources) takeNotices() []messages.Notice {
	notices := r.notices
	r.notices = nil
	return notices
}

// connectEarly starts to connect to the provider while the first request is being prepared.
func (r *resources) connectEarly(address string) {
	if r.transport != nil {
		r.connectOnce.Do(func() { r.transport.Prepare(address) })
	}
}
