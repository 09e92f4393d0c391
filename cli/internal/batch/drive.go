package batch

// This file is the coordinator, and what it needs of whatever runs the tasks.

import (
	"context"
	"slices"
	"sync"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

// Backend is a place where tasks run.
type Backend interface {
	// Prepare refuses a new batch that could not run, before it is saved. It may add to the plan.
	Prepare(ctx context.Context, plan *batches.Plan, tasks []batches.Task) error
	// Start returns the runner of a batch that is open, whether it is new or resumed.
	Start(ctx context.Context, b *batches.Batch, front Front) (Runner, error)
	// Refresh brings the progress of the tasks up to date, while no runner of this process works on them.
	Refresh(ctx context.Context, b *batches.Batch) error
	// Cancel stops whatever still runs for a batch that is open.
	Cancel(ctx context.Context, b *batches.Batch) error
	// Remove stops and deletes what the backend holds for a batch that is open, other than its branches here.
	Remove(ctx context.Context, b *batches.Batch) error
}

// Runner runs the tasks of one batch.
type Runner interface {
	// Run sees that a task is done or paused, and saves its progress in the batch on the way. It may be repeated,
	// and called for several tasks at once. When the context ends, it pauses the task.
	//
	// A task that fails is no error. An error says that other tasks would get nowhere either.
	Run(ctx context.Context, task batches.Task) error
	// Close releases what no unfinished task needs. No call of Run may be under way.
	Close() error
}

// Front is how a runner reaches the person. Its functions may be nil, and are called from several goroutines.
type Front struct {
	// Event gets what happens in the conversation of a task.
	Event func(task string, event messages.Event)
	// Approve asks whether a call may run. Without it, a task that needs an approval is paused.
	Approve func(ctx context.Context, task string, request messages.ApprovalNeeded) messages.Approve
	// Guard is nil if the tasks are the user's own.
	Guard Guard
}

// Guard limits tasks that come from another machine. An error refuses the conversation or the setup.
type Guard interface {
	// Conversation returns the options that a task gets in the place of the plan's.
	Conversation(task batches.Task, options supervisor.Options) (supervisor.Options, error)
	// Setup returns the sandbox for the setup in a workspace, or nil for none.
	Setup(workspace string) (*sandbox.Config, error)
	// Advice says how a task that needs an approval can go on.
	Advice() string
}

// Drive runs the unfinished tasks of a batch, as many at once as its plan says, and calls ended after each. After
// an error it starts no more, waits for the others, and returns that error.
func Drive(ctx context.Context, b *batches.Batch, runner Runner, ended func(batches.Task)) error {
	// Only the starting of tasks ends with this context. Those that run have the caller's.
	starting, halt := context.WithCancelCause(ctx)
	defer halt(nil)

	var jobs sync.WaitGroup
	slots := make(chan struct{}, b.Plan.Jobs)

	for _, task := range unfinished(b) {
		slots <- struct{}{}
		if starting.Err() != nil {
			break
		}

		jobs.Go(func() {
			if err := runner.Run(ctx, task); err != nil {
				halt(err)
			}
			ended(task)
			<-slots
		})
	}

	jobs.Wait()
	return context.Cause(starting)
}

// unfinished puts the tasks that have begun first, because they hold worktrees and may have live commands.
func unfinished(b *batches.Batch) []batches.Task {
	var begun, pending []batches.Task
	for _, task := range b.Tasks {
		switch state := b.Progress(task.ID).State; {
		case state == batches.Pending:
			pending = append(pending, task)
		case !state.Final():
			begun = append(begun, task)
		}
	}
	return slices.Concat(begun, pending)
}
