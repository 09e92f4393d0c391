package fleet

// This file brings the outcome of a round into the submitter's record and repository.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

// spendingInterval is how often the tokens of a running task are asked for.
const spendingInterval = 3 * time.Second

// collector follows the rounds of one batch. Any goroutine may use it, each for another task.
type collector struct {
	batch      *batches.Batch
	remote     remote
	dispatcher Dispatcher
	notify     func(message string)

	// fetching is held for a fetch, which brings all the reports that there are.
	fetching sync.Mutex
	// fetchedAt is when the latest fetch began.
	fetchedAt time.Time
}

// nextRound returns the round of a task that is out, or that is the next to go out.
func nextRound(b *batches.Batch, task batches.Task) Round {
	return Round{Batch: b.Plan.ID, Task: task.Number, Number: b.Progress(task.ID).Rounds + 1}
}

// collect saves how the round of a task stands, and may wait for its end. It returns the obstacle that the worker
// has met, if any.
func (c *collector) collect(ctx context.Context, task batches.Task, wait bool) (*messages.Error, error) {
	round := nextRound(c.batch, task)

	receipt, err := c.follow(ctx, task, round, wait)
	if err != nil || receipt.Outcome == "" {
		return nil, err
	}

	// There may be a report that the server does not know of. It forgets a round some days after its end, and a
	// worker that it has given up may have reached the remote all the same.
	if receipt.Outcome.mayHaveReport() {
		since := time.Now()
		if receipt.Outcome == Unknown {
			since = since.Add(-time.Minute) // A report would be old, so a recent fetch will do.
		}

		received, err := c.receive(ctx, round, since)
		if err == nil {
			return c.saveReport(ctx, task, round, received)
		}
		if !errors.Is(err, errNoReport) {
			return nil, err
		}
	}

	if receipt.Outcome == Unknown && !c.batch.Progress(task.ID).Submitted {
		return nil, nil
	}
	return c.saveReceipt(task, round, receipt)
}

// follow keeps the task's worker and tokens up to date until its round has ended.
func (c *collector) follow(ctx context.Context, task batches.Task, round Round, wait bool) (Receipt, error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if wait {
		watching.Go(func() {
			for ticks := time.Tick(spendingInterval); ; {
				select {
				case <-ticks:
					c.noteSpending(ctx, task, round)
				case <-ctx.Done():
					return
				}
			}
		})
	}

	var saveErr error
	receipt, err := c.dispatcher.Follow(ctx, round, wait, func(worker string) {
		if p := c.batch.Progress(task.ID); p.State == batches.Running && p.Worker == worker {
			return
		}
		saveErr = c.batch.Update(task.ID, func(p *batches.Progress) {
			p.State = batches.Running
			p.Worker = worker
			p.Submitted = true
			p.Error = nil
		})
	})

	if !wait && receipt.Outcome == "" {
		c.noteSpending(ctx, task, round)
	}
	return receipt, cmp.Or(err, saveErr)
}

func (c *collector) noteSpending(ctx context.Context, task batches.Task, round Round) {
	progress := c.batch.Progress(task.ID)
	if progress.State != batches.Running {
		return
	}

	if spent, ok := c.dispatcher.Spent(ctx, round); ok && spent.Tokens > progress.Spent.Tokens {
		// The report has the same figures, and a failure to save that one is an error.
		_ = c.batch.Update(task.ID, func(p *batches.Progress) { p.Spent = spent })
	}
}

// receive returns the report of a round, or errNoReport if the remote had none at a given time.
func (c *collector) receive(ctx context.Context, round Round, since time.Time) (report, error) {
	if !c.hasFetched(since) {
		if received, err := readReport(ctx, c.remote.repo, round); !errors.Is(err, errNoReport) {
			return received, err
		}
		if err := c.fetch(ctx, since); err != nil {
			return report{}, err
		}
	}
	return readReport(ctx, c.remote.repo, round)
}

func (c *collector) hasFetched(since time.Time) bool {
	c.fetching.Lock()
	defer c.fetching.Unlock()

	return c.fetchedAt.After(since)
}

// fetch lets all who wait for reports share one transfer.
func (c *collector) fetch(ctx context.Context, since time.Time) error {
	c.fetching.Lock()
	defer c.fetching.Unlock()

	if c.fetchedAt.After(since) {
		return nil
	}

	began := time.Now()
	err := persistently(ctx, func() error { return c.remote.fetch(ctx, reportsOf(c.batch.Plan.ID)+"*") })
	if err == nil {
		c.fetchedAt = began
	}
	return err
}

// saveReport takes from a report only what a worker has a say in. The name of the branch is the submitter's.
func (c *collector) saveReport(
	ctx context.Context, task batches.Task, round Round, received report,
) (*messages.Error, error) {
	theirs := received.Progress
	ours := batches.Progress{
		Task:         task.ID,
		State:        theirs.State,
		Attempt:      theirs.Attempt,
		Conversation: theirs.Conversation,
		Worker:       theirs.Worker,
		Answer:       theirs.Answer,
		ChangedFiles: theirs.ChangedFiles,
		Error:        theirs.Error,
		Spent:        theirs.Spent,
		Rounds:       round.Number,
	}

	var obstacle *messages.Error
	if met := received.Obstacle; met != nil {
		obstacle = &messages.Error{Code: met.Code, Message: "on " + theirs.Worker + ": " + met.Message}
	}

	switch theirs.State {
	case batches.Completed, batches.Failed:
	case batches.Pending:
		ours.Worker = "" // Nothing has run, so any worker may have it.
	default:
		ours.State = batches.Paused
		ours.Error = cmp.Or(theirs.Error, received.Obstacle)
	}

	if received.result != "" {
		ours.Branch = batch.Branch(round.Batch, task)
		if err := c.setBranch(ctx, ours.Branch, received.result); err != nil {
			return nil, err
		}
	}
	return obstacle, c.batch.Update(task.ID, func(p *batches.Progress) { *p = ours })
}

// setBranch leaves alone a branch that exists. `fx batch status` makes branches without saving that it has, and
// the user may have added to one since.
func (c *collector) setBranch(ctx context.Context, branch, commit string) error {
	existing, err := c.remote.repo.Resolve(ctx, "refs/heads/"+branch)
	if err != nil || existing != "" {
		return err
	}
	return c.remote.repo.SetBranch(ctx, branch, commit)
}

// saveReceipt is for a round that has ended without a report.
func (c *collector) saveReceipt(task batches.Task, round Round, receipt Receipt) (*messages.Error, error) {
	var obstacle *messages.Error

	err := c.batch.Update(task.ID, func(p *batches.Progress) {
		*p, obstacle = afterReceipt(&c.batch.Plan, *p, receipt)
		p.Rounds = round.Number
		p.Submitted = false
	})
	return obstacle, err
}

// afterReceipt says where a round without a report leaves its task, and what the other tasks would meet too.
func afterReceipt(plan *batches.Plan, p batches.Progress, receipt Receipt) (batches.Progress, *messages.Error) {
	problem := func(code, format string, arguments ...any) *messages.Error {
		return &messages.Error{Code: code, Message: fmt.Sprintf(format, arguments...)}
	}
	rerun := fmt.Sprintf("To run it afresh on any worker: fx batch resume %s --rerun-lost", plan.ID)
	untouched := batches.Progress{Task: p.Task, State: batches.Pending}

	p.State = batches.Paused
	p.Worker = cmp.Or(receipt.Worker, p.Worker)

	switch receipt.Outcome {
	case Withdrawn:
		return untouched, nil

	case NoCode:
		const format = "worker %s cannot get the batch's code, and its output says why; " +
			"give it the same repository as its --remote, or another --task-queue"
		return untouched, problem(output.CodeFleetUnavailable, format, p.Worker)

	case Lost:
		const format = "its worker has been away for %v. Once that is back, resume the batch. %s"
		p.State = batches.Lost
		p.Error = problem(output.CodeWorkerLost, format, time.Duration(plan.Fleet.LostAfterMS)*time.Millisecond, rerun)

	case Unknown:
		p.State = batches.Lost
		p.Error = problem(output.CodeWorkerLost, "the server no longer knows it, and it may have run. %s", rerun)

	case Unconfirmed:
		if p.Worker == "" {
			return untouched, nil
		}
		p.Error = problem(messages.CodeCancelled, "it was cancelled, but its worker has not answered and may go on")

	case Unsteady:
		p.Error = problem(output.CodeInterrupted, "its worker was interrupted again and again; see to that, and resume")

	default:
		p.Error = problem(output.CodeFleetUnavailable, "worker %s has sent no report; see its output", p.Worker)
		return p, p.Error
	}
	return p, nil
}

// revive makes a lost task unfinished again. It goes to its own worker, unless the user allows another.
func revive(b *batches.Batch, task batches.Task) error {
	lost := b.Progress(task.ID)
	mayMove := b.Plan.Fleet.RerunLost
	if lost.State != batches.Lost || lost.Worker == "" && !mayMove {
		return nil
	}

	return b.Update(task.ID, func(p *batches.Progress) {
		p.State = batches.Paused
		if mayMove {
			*p = batches.Progress{Task: p.Task, State: batches.Pending, Rounds: p.Rounds}
		}
	})
}
