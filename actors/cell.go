package actors

// This file joins typed actors to the library Proto.Actor, whose mailboxes hold values of any type.
// It is the only place where a message loses its type and gets it back.

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"
)

// restartWindow is how long a panic counts against Spec.MaxRestarts.
const restartWindow = time.Minute

// untypedSpec is a Spec without its message type.
type untypedSpec struct {
	kind        string
	name        string
	maxRestarts int
	neverDrop   bool
	newBehavior func(*instance) behavior
}

// behavior is an Actor without its message type.
type behavior interface {
	receive(message any)
	status() Status
}

func erase[M any](spec Spec[M]) untypedSpec {
	return untypedSpec{
		kind:        spec.Kind,
		name:        spec.Name,
		maxRestarts: spec.MaxRestarts,
		neverDrop:   spec.NeverDrop,
		newBehavior: func(i *instance) behavior {
			return typedBehavior[M]{actor: spec.New(), self: &Self[M]{i}}
		},
	}
}

type typedBehavior[M any] struct {
	actor Actor[M]
	self  *Self[M]
}

// start stands in for a message, so that Start is supervised in the same way as Receive.
type start struct{}

func (b typedBehavior[M]) receive(message any) {
	switch message := message.(type) {
	case start:
		b.actor.Start(b.self)
	case M:
		b.actor.Receive(b.self, message)
	default:
		// Only a question that lacks its mailbox's marker method can get here.
		panic(fmt.Sprintf("%T is not a message of this actor", message))
	}
}

func (b typedBehavior[M]) status() Status {
	if reporter, ok := b.actor.(StatusReporter); ok {
		return reporter.Status()
	}
	return Status{State: Working, Label: "running"}
}

// An instance is the span from an actor's start, or restart, to its next restart or its end.
type instance struct {
	cell *cell
	// ctx is cancelled when the instance ends.
	ctx    context.Context
	cancel context.CancelFunc
}

// posted is a message for one instance alone.
type posted struct {
	to      *instance
	message any
}

func (i *instance) post(message any) { i.cell.send(posted{to: i, message: message}) }

// spawn starts a child. The function failed is called if the child uses up its restarts.
func (i *instance) spawn(spec untypedSpec, failed func(error)) *cell {
	parent := i.cell
	child := parent.system.spawn(parent.proto, spec, failed)
	parent.children[child.pid.Id] = child
	return child
}

// goSupervised runs work in a goroutine whose panic becomes a panic of the actor.
func (i *instance) goSupervised(work func(context.Context)) {
	i.cell.system.goroutines.Go(func() {
		defer func() {
			if reason := recover(); reason != nil {
				i.post(&deferredPanic{reason: reason, stack: debug.Stack()})
			}
		}()
		work(i.ctx)
	})
}

// deferredPanic carries a failure to the goroutine on which a supervisor can see it.
type deferredPanic struct {
	reason any
	stack  []byte
}

func (p *deferredPanic) String() string { return fmt.Sprint(p.reason) }

// A cell is what Proto.Actor runs. It outlives the instances of its actor, and it supervises
// that actor's children.
type cell struct {
	system *System
	spec   untypedSpec
	pid    *actor.PID
	// order grows with each cell that the system spawns.
	order uint64
	// failed tells the parent that the actor has used up its restarts. It is nil at the top of the tree.
	failed func(error)

	// spawned is closed once pid is set, and stopped once the actor and its children are gone.
	spawned chan struct{}
	stopped chan struct{}

	instance atomic.Pointer[instance]
	// stopping is set once the actor has been told to stop, by its own address or with its parent.
	stopping atomic.Bool

	// These fields are used only while the cell handles a message, and so need no lock.
	proto    actor.Context
	behavior behavior // nil while the actor restarts or stops
	retry    any      // the message that caused the last panic, if the next instance is to get it
	children map[string]*cell

	// panics are the times of recent panics. Only the parent uses them, in HandleFailure.
	panics []time.Time
}

func (c *cell) send(message any) { c.system.root.Send(c.pid, message) }

func (c *cell) stop() {
	c.stopping.Store(true)
	c.system.root.Stop(c.pid)
}

func (c *cell) log() *zap.Logger { return c.system.log.Named(c.spec.kind) }

// nextInstance ends the current instance, if there is one, and prepares another.
func (c *cell) nextInstance() {
	ctx, cancel := context.WithCancel(context.Background())
	previous := c.instance.Swap(&instance{cell: c, ctx: ctx, cancel: cancel})
	if previous != nil {
		previous.cancel()
	}
}

// Receive translates Proto.Actor's life cycle. No code of the actor runs on Stopping or
// Stopped, because a panic there would revive the actor or hide its end.
func (c *cell) Receive(proto actor.Context) {
	growStack()

	switch message := proto.Message().(type) {
	case *actor.Started:
		c.start(proto)

	case *actor.Restarting:
		c.behavior = nil
		c.nextInstance()

	case *actor.Stopping:
		c.behavior = nil
		c.stopping.Store(true)
		c.instance.Load().cancel()

	case *actor.Stopped:
		close(c.stopped)

	case *actor.Terminated:
		delete(c.children, message.Who.Id)

	case posted:
		c.receivePosted(message)

	default:
		// The message came from Ref.Send, so it is tried again after a panic.
		c.deliver(message, message)
	}
}

func (c *cell) start(proto actor.Context) {
	<-c.spawned
	c.proto = proto
	c.behavior = c.spec.newBehavior(c.instance.Load())

	// A panic in Start keeps the message that waits for its next try.
	c.deliver(start{}, c.retry)

	message := c.retry
	c.retry = nil

	switch {
	case message == nil:
	case c.spec.neverDrop:
		c.deliver(message, message)
	default:
		c.deliver(message, nil)
	}
}

// receivePosted drops a message for an earlier instance. For the same reason, a posted message is
// never tried again after a panic.
func (c *cell) receivePosted(p posted) {
	// The cell answers System.Inspect itself, whichever instance was asked.
	if question, ok := p.message.(*inspect); ok {
		question.Reply(c.inspect())
		return
	}

	if p.to == c.instance.Load() {
		c.deliver(p.message, nil)
	}
}

// deliver calls the actor. If that panics, the next instance is given retry, unless that is nil.
func (c *cell) deliver(message, retry any) {
	if c.behavior == nil {
		return
	}

	defer func() {
		if reason := recover(); reason != nil {
			c.logPanic(reason)
			c.behavior = nil
			c.retry = retry

			// Proto.Actor takes the panic to the parent's HandleFailure.
			panic(reason)
		}
	}()

	if failure, ok := message.(*deferredPanic); ok {
		panic(failure)
	}
	injectFault(c.spec.kind, message)
	c.behavior.receive(message)
}

func (c *cell) logPanic(reason any) {
	stack := debug.Stack()
	if deferred, ok := reason.(*deferredPanic); ok {
		stack = deferred.stack
	}
	c.log().Error("panic", zap.String("reason", fmt.Sprint(reason)), zap.ByteString("stack", stack))
}

// HandleFailure implements Proto.Actor's SupervisorStrategy. It restarts a child that is within
// its limit, and otherwise stops it and tells this actor.
func (c *cell) HandleFailure(
	_ *actor.ActorSystem, supervisor actor.Supervisor, pid *actor.PID, _ *actor.RestartStatistics, reason, _ any,
) {
	child := c.children[pid.Id]

	// A restart would bring a child back to life that is meant to stop.
	if child == nil || child.stopping.Load() || c.behavior == nil {
		supervisor.StopChildren(pid)
		return
	}

	if child.countPanic(time.Now()) <= child.spec.maxRestarts {
		supervisor.RestartChildren(pid)
		return
	}

	child.stop()
	child.failed(fmt.Errorf("internal error in fx (%s): %v", child.spec.kind, reason))
}

// countPanic notes a panic, and returns how many there have been within restartWindow.
func (c *cell) countPanic(now time.Time) int {
	c.panics = slices.DeleteFunc(c.panics, func(t time.Time) bool { return now.Sub(t) > restartWindow })
	c.panics = append(c.panics, now)
	return len(c.panics)
}
