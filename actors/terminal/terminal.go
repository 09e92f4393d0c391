// Package terminal has one actor for each live command. The command itself
// belongs to the keeper, so an actor that restarts only attaches again. It is not an API.
package terminal

import (
	"context"
	"slices"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages/process"
)

// Host runs commands outside fx. All of its methods may block.
type Host interface {
	// Start starts a command, unless its id has been used. The notice is for the model.
	Start(ctx context.Context, spec process.Spec) (notice string, err error)
	// Abandon makes sure that a command which has not started never will, and
	// reports whether it is known not to have run.
	Abandon(id string, intended time.Time) (neverRan bool, err error)
	// Watch reports each change of status, and returns after the final one.
	Watch(ctx context.Context, id string, report func(process.Status)) error
	// Stop ends a command and its descendants.
	Stop(ctx context.Context, id string, force bool) error
	// Output opens what a command has printed, or fails with fs.ErrNotExist.
	Output(id string) (process.Output, error)
}

// linger is how long the actor of an ended command waits for someone to ask.
const linger = time.Second

// await is answered once the command has printed more than seen bytes, or ended.
type await struct {
	seen  int64
	reply actors.Reply[news]
}

type news struct {
	status process.Status
	err    error
}

func (n news) final() bool { return n.err != nil || n.status.State != process.Running }

type expired struct{}

type terminal struct {
	host    Host
	id      string
	latest  *news // nil until the keeper has answered
	waiting []await
}

func (t *terminal) Receive(self *actors.Self, message actors.Message) {
	switch message := message.(type) {
	case actors.Started:
		self.Go(func(ctx context.Context) actors.Message {
			if err := t.host.Watch(ctx, t.id, func(status process.Status) { self.Post(news{status: status}) }); err != nil {
				return news{err: err}
			}
			return nil
		})
	case news:
		t.latest = &message
		if !t.answer(self) && message.final() {
			self.After(linger, expired{})
		}
	case await:
		t.waiting = append(t.waiting, message)
		t.answer(self)
	case expired:
		self.Ref().Stop()
	}
}

// answer reports whether anyone got news. Telling the final news is the actor's last job.
func (t *terminal) answer(self *actors.Self) (answered bool) {
	t.waiting = slices.DeleteFunc(t.waiting, func(w await) bool {
		due := t.latest != nil && (t.latest.final() || t.latest.status.Written > w.seen)
		if due {
			w.reply(*t.latest)
			answered = true
		}
		return due
	})
	if answered && t.latest.final() {
		self.Ref().Stop()
	}
	return answered
}
