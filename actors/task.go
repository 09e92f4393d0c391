package actors

import (
	"context"
	"errors"
)

// ErrInterrupted is the cause of a task's context after [Task.Interrupt]. Any other cause means
// that nobody will read the result, because the task or its parent has stopped.
var ErrInterrupted = errors.New("cancelled")

// A Task is a temporary child that does one piece of blocking work.
type Task struct{ ref Ref[taskMessage] }

// StartTask runs work in a new child of parent, and posts its result to the parent. If work
// panics, the parent gets the message that failed returns instead. So the instance that started
// a task gets exactly one message from it, unless it stops the task first. Neither function may
// return nil. The kind names the task in logs and listings, as Spec.Kind does.
func StartTask[M any](parent *Self[M], kind string, work func(context.Context) M, failed func(error) M) Task {
	spec := Spec[taskMessage]{
		Kind: kind,
		New:  func() Actor[taskMessage] { return &taskActor[M]{parent: parent, work: work} },
	}
	return Task{SpawnWatched(parent, spec, failed)}
}

// Interrupt cancels the task's context with [ErrInterrupted]. Its result still arrives.
func (t Task) Interrupt() { t.ref.Send(interrupt{}) }

// Stop cancels the task's context and drops its result. It does nothing for the zero Task.
func (t Task) Stop() {
	if t.ref.Alive() {
		t.ref.Stop()
	}
}

type taskMessage interface{ isTaskMessage() }

type (
	interrupt       struct{}
	finished[M any] struct{ result M }
)

func (interrupt) isTaskMessage()   {}
func (finished[M]) isTaskMessage() {}

type taskActor[M any] struct {
	parent *Self[M]
	work   func(context.Context) M
	cancel context.CancelCauseFunc
}

func (t *taskActor[M]) Start(self *Self[taskMessage]) {
	ctx, cancel := context.WithCancelCause(self.instance.ctx)
	t.cancel = cancel

	self.Go(func(context.Context) taskMessage {
		growStack()
		return finished[M]{t.work(ctx)}
	})
}

func (t *taskActor[M]) Receive(self *Self[taskMessage], message taskMessage) {
	switch message := message.(type) {
	case interrupt:
		t.cancel(ErrInterrupted)

	case finished[M]:
		t.parent.Post(message.result)
		self.Ref().Stop()
	}
}
