package actors

import (
	"context"
	"errors"
)

// Interrupt asks a task to wind up. It still sends its result.
type Interrupt struct{}

// ErrInterrupted is the cause of a task's context after an [Interrupt]. A context
// that ends with any other cause means that nobody will read the result, because
// the task's parent restarted or stopped.
var ErrInterrupted = errors.New("cancelled")

// Task describes a temporary actor that does one piece of blocking work, sends
// the result to its parent and stops. If the work panics, the parent gets the
// message that failed makes instead. So the parent always gets exactly one.
func Task(kind string, work func(context.Context) Message, failed func(error) Message) Spec {
	return Spec{Kind: kind, New: func() Actor { return &task{work: work} }, Failed: failed}
}

type task struct {
	work      func(context.Context) Message
	interrupt context.CancelCauseFunc
}

type taskDone struct{ result Message }

func (t *task) Receive(self *Self, message Message) {
	switch message := message.(type) {
	case Started:
		ctx, interrupt := context.WithCancelCause(self.life)
		t.interrupt = interrupt
		self.Go(func(context.Context) Message {
			growStack(0)
			return taskDone{t.work(ctx)}
		})
	case Interrupt:
		t.interrupt(ErrInterrupted)
	case taskDone:
		self.Parent().Send(message.result)
		self.Ref().Stop()
	}
}

// growStack has the stack grow once, while there is nothing on it to move. Growing
// by steps, deep in a JSON encoder, takes a tenth of the time of a short task.
//
//go:noinline
func growStack(at int) byte {
	var room [12 << 10]byte
	return room[at]
}
