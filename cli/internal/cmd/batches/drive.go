package batches

// This file runs a batch that is open, for `fx batch run` and `fx batch resume`: it connects the coordinator to the
// terminal, to signals and to `fx batch cancel`.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
)

const (
	// tickInterval is how often the table is drawn, and a request to cancel is looked for.
	tickInterval = 100 * time.Millisecond

	defaultColumns = 80
	defaultRows    = 24
)

var errCancelled = &messages.Error{Code: messages.CodeCancelled, Message: "the batch was cancelled"}

// carryOut runs a batch here or in the background, and closes it.
func (w *Work) carryOut(b *batches.Batch, backend batch.Backend, asJSON bool) error {
	if !w.Detach {
		return errors.Join(w.drive(b, backend, asJSON), b.Close())
	}

	if err := b.Close(); err != nil {
		return err
	}
	return detach(b, asJSON)
}

// drive runs the unfinished tasks, and prints the result. It fails unless all tasks have completed.
func (w *Work) drive(b *batches.Batch, backend batch.Backend, asJSON bool) error {
	// A reader of the progress that goes away must not kill the tasks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	ctx, cancel := context.WithCancel(signalled)
	defer cancel()

	place := fmt.Sprintf("up to %d at once", b.Plan.Jobs)
	if b.Plan.Fleet != nil {
		place = "on the workers at " + present.OneLine(b.Plan.Fleet.Server.Address)
	}
	fmt.Fprintf(os.Stderr, "Batch %s: %s, %s\n", b.Plan.ID, present.Count(len(b.Tasks), "task"), place)

	err := w.runTasks(ctx, cancel, b, backend)
	if ctx.Err() != nil {
		err = errCancelled
	}

	// The runner of a fleet has kept the record up to date, and the workers go on without it.
	if b.Plan.Fleet != nil {
		if signalled.Err() != nil {
			err = errLeft(b.Plan.ID)
		}
		return w.report(b, asJSON, err)
	}

	refreshErr := backend.Refresh(context.Background(), b)
	return w.report(b, asJSON, cmp.Or(err, refreshErr))
}

func (w *Work) runTasks(ctx context.Context, cancel func(), b *batches.Batch, backend batch.Backend) error {
	repository, err := batch.RepositoryOf(ctx, &b.Plan)
	if err != nil {
		return err
	}
	if err := repository.SetBranch(ctx, batch.BaseBranch(b.Plan.ID), b.Plan.Base); err != nil {
		return err
	}

	// A table would be drawn over the questions, or over the events.
	isScreenShared := w.PromptPermissions || w.StreamJSON && output.IsTerminal()

	var size func() (columns, rows int)
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && !isScreenShared {
		size = terminalSize
	}
	live := batch.NewLive(b, os.Stderr, size)
	defer live.Clear()

	front := batch.Front{Event: live.Event}
	if w.StreamJSON {
		var stream eventStream
		front.Event = func(task string, event messages.Event) {
			live.Event(task, event)
			stream.print(task, event)
		}
	}
	if w.PromptPermissions {
		front.Approve = newApprover(&b.Plan).approve
	}

	var ticking sync.WaitGroup
	defer ticking.Wait()
	done := make(chan struct{})
	defer close(done)
	ticking.Go(func() { tick(done, cancel, b, live) })

	runner, err := backend.Start(ctx, b, front)
	if err != nil {
		return err
	}
	return errors.Join(batch.Drive(ctx, b, runner, live.Ended), runner.Close())
}

func tick(done <-chan struct{}, cancel func(), b *batches.Batch, live *batch.Live) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()

	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}

		if b.Interrupted() {
			cancel()
		}
		live.Draw()
	}
}

// report prints the result of a run. Cause says why that has ended before its tasks did, or is nil.
func (w *Work) report(b *batches.Batch, asJSON bool, cause error) error {
	result := batch.ReportOf(b)
	if cause != nil {
		result.Error = cause.Error()
		result.Code = wire.Coded(cause).Code
		output.Complain("batch", result.Error)
	}

	if err := w.print(b, result, asJSON); err != nil {
		return err
	}

	if batch.Count(b)[batches.Completed] < len(b.Tasks) {
		return output.ErrReported
	}
	return nil
}

// approver puts the questions of all tasks to the person, one at a time.
type approver struct {
	// turn is full while a question is open.
	turn     chan struct{}
	deadline time.Time
}

func newApprover(plan *batches.Plan) approver {
	a := approver{turn: make(chan struct{}, 1)}
	if plan.TimeLimitMS > 0 {
		a.deadline = time.Now().Add(time.Duration(plan.TimeLimitMS) * time.Millisecond)
	}
	return a
}

func (a approver) approve(ctx context.Context, task string, request messages.ApprovalNeeded) messages.Approve {
	answer := make(chan messages.Approve, 1)

	select {
	case a.turn <- struct{}{}:
		// A read from the terminal cannot be stopped, so this goroutine may last until fx exits.
		go func() {
			fmt.Fprintf(os.Stderr, "\nTask %s asks:\n", present.OneLine(task))
			answer <- headless.Approve(request, a.deadline)
			<-a.turn
		}()
	case <-ctx.Done():
	}

	select {
	case given := <-answer:
		return given
	case <-ctx.Done():
		return messages.Approve{Call: request.Call}
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func terminalSize() (columns, rows int) {
	columns, rows, _ = term.GetSize(int(os.Stderr.Fd())) // Both are 0 after a failure.
	return cmp.Or(columns, defaultColumns), cmp.Or(rows, defaultRows)
}
