// Package actors is the kit that every actor of fx is built with: a thin layer
// over Proto.Actor that closes its traps. It is not an API.
//
// The rules that the kit keeps, so that actors need not:
//
//   - A restart makes a new value with [Spec.New]. Its children are stopped, the
//     contexts of its goroutines are cancelled, and their results never arrive.
//   - A panic in a goroutine started by [Self.Go] is a panic of the actor.
//   - The message that caused a panic is given to the new value once more.
//   - [Ask] fails, rather than hangs, when the actor restarts or stops.
//   - An actor that is stopping or restarting receives nothing.
package actors

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"
)

// Message is an immutable value sent to an actor.
type Message = any

// An Actor owns some state and changes it one message at a time. Receive must
// not block: slow work belongs in [Self.Go] or in a [Task].
type Actor interface {
	Receive(self *Self, message Message)
}

// Started is the first message that an actor gets, and the first after a restart.
type Started struct {
	Restarted bool
}

// Spec says how to make an actor and what its failure means.
type Spec struct {
	// Kind and Name are for logs and for Inspect.
	Kind, Name string
	New        func() Actor
	// Restarts is how many panics within a minute are answered with a restart.
	// One more stops the actor for good.
	Restarts int
	// Failed makes the message that tells the parent of that.
	Failed func(error) Message
}

// Ref is the address of an actor. It stays the same across restarts.
type Ref struct{ cell *cell }

// Send queues a message. If the actor has stopped, the message is dropped.
func (r Ref) Send(message Message) { r.cell.system.root.Send(r.cell.pid, message) }

// Stop stops the actor and its children, dropping what is in their mailboxes.
func (r Ref) Stop() {
	r.cell.doomed.Store(true)
	r.cell.system.root.Stop(r.cell.pid)
}

// Alive reports whether the actor exists and has not been told to stop.
func (r Ref) Alive() bool { return r.cell != nil && !r.cell.doomed.Load() }

// Self is an actor's view of itself. Except where a method says otherwise, it may
// be used only inside Receive.
type Self struct {
	Log *zap.Logger

	cell    *cell
	context actor.Context
	// life ends with this value of the actor.
	life context.Context
	end  context.CancelFunc
}

// Ref returns the actor's own address.
func (s *Self) Ref() Ref { return Ref{s.cell} }

// Parent returns the address of the actor that spawned this one.
func (s *Self) Parent() Ref { return Ref{s.cell.parent} }

// Spawn starts a child, which this actor supervises.
func (s *Self) Spawn(spec Spec) Ref {
	child := s.cell.system.spawn(s.context, s.cell, spec)
	s.cell.children[child.pid.Id] = child
	return Ref{child}
}

// Go runs work in a goroutine and sends its result, unless nil, to the actor.
func (s *Self) Go(work func(context.Context) Message) {
	s.cell.system.goroutines.Go(func() {
		defer func() {
			if reason := recover(); reason != nil {
				s.Post(&goroutinePanic{reason, debug.Stack()})
			}
		}()
		if result := work(s.life); result != nil {
			s.Post(result)
		}
	})
}

// After sends the actor a message later, unless it restarts or stops first.
func (s *Self) After(delay time.Duration, message Message) (cancel func() bool) {
	return time.AfterFunc(delay, func() { s.Post(message) }).Stop
}

// Post sends a message that only this value of the actor will get, not one made
// by a restart. Any goroutine may call it.
func (s *Self) Post(message Message) { s.Ref().Send(addressed{s, message}) }

// addressed is a message for one value of an actor.
type addressed struct {
	to      *Self
	message Message
}

type goroutinePanic struct {
	reason any
	stack  []byte
}

func (p *goroutinePanic) String() string { return fmt.Sprint(p.reason) }
