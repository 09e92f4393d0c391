package actors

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

// restartWindow is how long a panic counts against Spec.Restarts.
const restartWindow = time.Minute

// cell is what Proto.Actor runs. It outlives the values of the actor inside it,
// and supervises that actor's children.
type cell struct {
	system *System
	spec   Spec
	parent *cell
	pid    *actor.PID
	number uint64        // in the order of spawning
	born   chan struct{} // closed once pid is set
	gone   chan struct{}
	self   atomic.Pointer[Self]
	doomed atomic.Bool

	// The rest belongs to the mailbox goroutine.
	actor    Actor // nil while restarting or stopping
	starts   int
	retry    Message // the message that caused the last panic
	children map[string]*cell
	panics   []time.Time // belongs to the parent's goroutine
}

// renew ends the life of the current value, if any, and prepares the next.
func (c *cell) renew() {
	life, end := context.WithCancel(context.Background())
	next := &Self{Log: c.system.log.Named(c.spec.Kind), cell: c, life: life, end: end}
	if old := c.self.Swap(next); old != nil {
		old.end()
	}
}

// Receive translates Proto.Actor's life cycle. No code of the actor runs in
// Stopping or Stopped, where a panic would revive it or hide its end.
func (c *cell) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *actor.Started:
		c.start(ctx)
	case *actor.Restarting:
		c.actor = nil
		c.renew()
	case *actor.Stopping:
		c.actor = nil
		c.doomed.Store(true)
		c.self.Load().end()
	case *actor.Stopped:
		close(c.gone)
	case *actor.Terminated:
		delete(c.children, message.Who.Id)
	case addressed:
		if asked, ok := message.message.(inspect); ok {
			asked.reply(c.inspect())
		} else if message.to == c.self.Load() {
			c.deliver(message.message, nil)
		}
	default:
		c.deliver(message, message)
	}
}

func (c *cell) start(ctx actor.Context) {
	<-c.born
	c.self.Load().context = ctx
	c.starts++
	c.actor = c.spec.New()
	c.deliver(Started{Restarted: c.starts > 1}, c.retry)
	if message := c.retry; message != nil {
		c.retry = nil
		c.deliver(message, nil)
	}
}

// deliver calls the actor. If that panics, retry is kept for the next value.
func (c *cell) deliver(message, retry Message) {
	if c.actor == nil {
		return
	}
	self := c.self.Load()
	defer func() {
		reason := recover()
		if reason == nil {
			return
		}
		stack := debug.Stack()
		if inner, ok := reason.(*goroutinePanic); ok {
			stack = inner.stack
		}
		self.Log.Error("panic", zap.String("reason", fmt.Sprint(reason)), zap.ByteString("stack", stack))
		c.actor, c.retry = nil, retry
		panic(reason)
	}()
	if failure, ok := message.(*goroutinePanic); ok {
		panic(failure)
	}
	injectFault(c.spec.Kind)
	c.actor.Receive(self, message)
}

// HandleFailure restarts a child within its limit, and otherwise gives it up.
func (c *cell) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, pid *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	child := c.children[pid.Id]
	// Proto.Actor would bring a stopping child back to life.
	if child == nil || child.doomed.Load() || c.actor == nil {
		supervisor.StopChildren(pid)
		return
	}
	now := time.Now()
	child.panics = append(slices.DeleteFunc(child.panics, func(t time.Time) bool { return now.Sub(t) > restartWindow }), now)
	if len(child.panics) <= child.spec.Restarts {
		supervisor.RestartChildren(pid)
		return
	}
	Ref{child}.Stop()
	if child.spec.Failed != nil {
		c.self.Load().Post(child.spec.Failed(fmt.Errorf("internal error in fx (%s): %v", child.spec.Kind, reason)))
	}
}
