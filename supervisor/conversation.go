package supervisor

// This file is the life of a Conversation, from Open to Close. The work is done by its actors, the
// engine. "Commands" are the messages that a front end sends, except where they are said to run or
// to be stopped: those are the agent's shell commands.

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fx/fx/actors/conversation"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/internal/eventqueue"
	"github.com/fx/fx/supervisor/providers"
)

// closeStageTimeout is how long each stage of Close may take. It is longer than killing a
// command takes.
const closeStageTimeout = 12 * time.Second

// Conversation is an open conversation. Any goroutine may use it.
type Conversation struct {
	id        string
	actor     *conversation.Conversation
	deps      *conversation.Deps
	resources *resources
	bill      *providers.Bill

	// events are for the front end, and watchers for further readers such as `fx watch`.
	events   *eventqueue.Queue
	watchers eventqueue.Watchers
	// readers counts the loops over Events that are running.
	readers atomic.Int32

	// asker and approver follow the events on behalf of Ask and Host.Approve.
	asker    *asker
	approver *hostApprover

	// openedWith is how many records the conversation had when it was opened. recent has the last of them, until
	// a front end takes it or sends a command.
	openedWith record.Seq
	recent     atomic.Pointer[view.Recent]
	pastTerms  control.PastTerms

	// closing is closed when the shutdown begins.
	closing   chan struct{}
	closeOnce sync.Once
	closeErr  error
}

// Open starts or resumes a conversation. It does nothing until it gets a command.
// An error that a user can fix is a [*messages.Error].
func Open(options Options) (*Conversation, error) {
	b, err := build(options)
	if err != nil {
		return nil, err
	}

	c := &Conversation{
		deps:      b.deps,
		resources: b.resources,
		bill:      &b.loader.bill,
		events:    eventqueue.New(options.UnsampledOutput),
		asker:     newAsker(),
		closing:   make(chan struct{}),
	}
	c.approver = newHostApprover(options.Host.Approve, c.Send)
	// A conversation that fx does not save cannot be resumed by an id, so it shows none.
	if !options.ephemeral() {
		c.id = b.id
	}
	c.openedWith = b.past.conversation.Count
	c.pastTerms = b.past.terms.last()
	if c.openedWith > 0 {
		c.recent.Store(b.past.recent())
	}
	c.publishNotices()

	b.deps.Publish = c.publish
	c.actor, err = conversation.Start(b.deps, b.initial)
	if err != nil {
		return nil, errors.Join(err, b.resources.release(context.Background()))
	}
	return c, nil
}

// publish takes each event of the engine. It does not block.
func (c *Conversation) publish(event messages.Event) {
	c.deps.UserHooks.Follow(event)
	c.events.Publish(event)
	c.watchers.Publish(event)
	c.asker.follow(event)
	c.approver.follow(event)
}

func (c *Conversation) publishNotices() {
	for _, notice := range c.resources.takeNotices() {
		c.events.Publish(notice)
	}
}

// ID names the conversation for [Options.Resume]. It is empty unless fx itself saves it.
func (c *Conversation) ID() string { return c.id }

// Model returns the id of the model in use.
func (c *Conversation) Model() string { return c.actor.Setup().Model.ID }

// Cost returns what the requests since Open have cost in US dollars, with those of subagents, reviews and
// compactions. It is unknown if none is complete, or if one lacks its price or its count of tokens.
func (c *Conversation) Cost() (usd float64, known bool) { return c.bill.Total() }

// Send queues a command and returns at once, or when a prompt's images are stored. It fails for a
// prompt that is blank, too large or not text, for a bad image, for a pointer in place of a
// command, and after Close.
//
// A prompt that starts with a slash command is queued once the commands that it inserts have run, and
// fails if one of those does.
func (c *Conversation) Send(command messages.Command) error { return c.sendBy(c.actor.Send, command) }

func (c *Conversation) sendBy(send func(messages.Command) error, command messages.Command) error {
	prompt, isPrompt := command.(messages.Prompt)

	var err error
	// Ask must know the order of all prompts that have an id, to tell which Idle event follows its
	// own.
	if isPrompt && prompt.ID != "" {
		err = c.asker.sendNamed(prompt, send)
	} else {
		err = send(command)
	}
	if err != nil {
		return err
	}

	c.recent.Store(nil)
	if isPrompt {
		c.resources.connectEarly(c.actor.Setup().Connection.URL)
	}
	return nil
}

// Events yields what happens, until the conversation is closed and all has been read. Each event
// is yielded once, so a loop may be left and another begun. The agent never waits for the reader.
func (c *Conversation) Events() iter.Seq[messages.Event] {
	return func(yield func(messages.Event) bool) {
		c.readers.Add(1)
		defer c.readers.Add(-1)

		for {
			event, ok := c.events.Next()
			if !ok || !yield(event) {
				return
			}
		}
	}
}

// Close cancels a running turn, stops the commands that have no terminal, saves, and releases the
// conversation. The last events say what keeps running. An error means that some of that could
// not be done. Close may be called more than once.
func (c *Conversation) Close() error { return c.close(closeAll) }

// closeMode says what a conversation leaves running when it is closed.
type closeMode int

const (
	// closeAll cancels the turn, and stops the commands that have no terminal.
	closeAll closeMode = iota
	// keepCommands cancels the turn, and lets the commands run on.
	keepCommands
	// keepTurn also leaves the turn open, as a crash would, for another process to finish.
	keepTurn
)

// close shuts down once. Every caller waits for that, and the first one's mode applies.
func (c *Conversation) close(mode closeMode) error {
	c.closeOnce.Do(func() { c.closeErr = c.shutDown(mode) })
	return c.closeErr
}

func (c *Conversation) shutDown(mode closeMode) error {
	close(c.closing)
	c.approver.close()

	// Quit cancels the turn. CatchUp leaves it open, and only waits until the commands that were
	// sent have reached the journal.
	endWork := c.actor.Quit
	if mode == keepTurn {
		endWork = c.actor.CatchUp
	}
	c.resources.keepCommands = mode != closeAll

	// The user is moving to another conversation, or another process is waiting for this one.
	if mode != closeAll {
		c.resources.hurry()
	}

	endHooks := func(ctx context.Context) error {
		c.deps.UserHooks.Close(ctx, mode == keepTurn)
		return nil
	}

	// A stage that fails does not keep the later ones from releasing what they can.
	var failures []error
	for _, stage := range []func(context.Context) error{endWork, endHooks, c.actor.Stop, c.resources.release} {
		ctx, cancel := context.WithTimeout(context.Background(), closeStageTimeout)
		failures = append(failures, stage(ctx))
		cancel()
	}

	c.publishNotices()
	c.watchers.Close()
	c.events.Close()
	return errors.Join(failures...)
}
