package fleet

// This file has the subcommands' side of a batch that runs on workers.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

const (
	// maxOrderBytes is well below Temporal's limit for one message, since a history has the order several times.
	maxOrderBytes = 256 << 10
	// visitTimeout is how long a subcommand other than run and resume waits for a server that has gone away.
	visitTimeout = 2 * time.Minute
)

// Backend is the [batch.Backend] for a batch whose plan has a fleet.
type Backend struct{ Service Service }

// Prepare refuses what cannot be sent, and makes sure that the server and the remote can be used. The model is for
// the workers to check, since this machine need not have one.
func (f Backend) Prepare(ctx context.Context, plan *batches.Plan, tasks []batches.Task) (err error) {
	if plan.Fleet.Remote, err = remoteAddress(plan.Fleet.Remote); err != nil {
		return err
	}
	template, err := orderTemplate(plan)
	if err != nil {
		return err
	}

	// The terms are checked before anything else, and only they have this code.
	err = supervisor.Check(supervisor.Options{Terms: template.Request.Terms})
	if err != nil && wire.Coded(err).Code == messages.CodeInvalidAskArgs {
		return err
	}

	for _, task := range tasks {
		template.Task = task
		encoded, err := json.Marshal(template) // Temporal's SDK uses this encoder.
		if err != nil {
			return err
		}

		if size := len(encoded); size > maxOrderBytes {
			const format = "task %s has %d KiB with the batch's flags, and a worker can be sent %d KiB; " +
				"put the text in a file of the repository, and have the prompt name that"
			message := fmt.Sprintf(format, task.ID, size>>10, maxOrderBytes>>10)
			return &messages.Error{Code: batch.CodeInvalidTaskFile, Message: message}
		}
	}

	if request := template.Request; request.Mode == messages.ModeFullAccess || len(request.Terms.Allow) > 0 {
		warn("--full-access and --allow count only on workers that have full access themselves")
	}

	if err := f.Service.Check(ctx, plan.Fleet.Server); err != nil {
		return err
	}

	r, err := remoteOf(ctx, plan)
	if err != nil {
		return err
	}
	return r.create(ctx, baseRef(plan.ID), plan.Base)
}

// orderTemplate returns what the orders of one run have in common.
func orderTemplate(plan *batches.Plan) (Order, error) {
	options, err := batch.OptionsOf(plan)
	if err != nil {
		return Order{}, err
	}

	order := Order{
		LostAfter:  time.Duration(plan.Fleet.LostAfterMS) * time.Millisecond,
		Run:        batches.NewID(),
		Base:       plan.Base,
		Folder:     cmp.Or(plan.Folder, "."),
		Attempts:   plan.Attempts,
		Setup:      plan.Setup,
		MaxTokens:  plan.MaxTokens,
		MaxCostUSD: plan.MaxCostUSD,
	}
	if plan.TimeLimitMS > 0 {
		order.Deadline = time.Now().Add(time.Duration(plan.TimeLimitMS) * time.Millisecond)
	}

	order.Request, err = requestOf(options)
	return order, err
}

func remoteOf(ctx context.Context, plan *batches.Plan) (remote, error) {
	repo, err := batch.RepositoryOf(ctx, plan)
	return remote{address: plan.Fleet.Remote, repo: repo}, err
}

func warn(message string) { output.Complain("batch", message) }

// Start asks for the lost tasks again, since their workers may be back.
func (f Backend) Start(ctx context.Context, b *batches.Batch, front batch.Front) (batch.Runner, error) {
	for _, task := range b.Tasks {
		if err := revive(b, task); err != nil {
			return nil, err
		}
	}
	if len(tasksOf(b, isUnfinished)) == 0 {
		return finished{}, nil
	}

	c, err := f.collector(ctx, b, func(message string) {
		if front.Event != nil {
			front.Event("", messages.Notice{Topic: "config", Text: message})
		}
	})
	if err != nil {
		return nil, err
	}

	s, err := newSubmitter(ctx, c)
	if err != nil {
		c.dispatcher.Close()
		return nil, err
	}
	return s, nil
}

// finished is the runner of a batch with nothing left to do, which needs no server.
type finished struct{}

func (finished) Run(context.Context, batches.Task) error { return nil }
func (finished) Close() error                            { return nil }

func isUnfinished(p batches.Progress) bool { return !p.State.Final() }
func isOut(p batches.Progress) bool        { return p.Submitted }

func tasksOf(b *batches.Batch, matches func(batches.Progress) bool) []batches.Task {
	differs := func(task batches.Task) bool { return !matches(b.Progress(task.ID)) }
	return slices.DeleteFunc(slices.Clone(b.Tasks), differs)
}

// Refresh collects what the workers have done while the submitter was away. Without the server, what is known
// already is still of use, so it only warns.
func (f Backend) Refresh(ctx context.Context, b *batches.Batch) error {
	if b.InUse {
		return nil
	}

	err := f.visit(ctx, b, tasksOf(b, isOut), func(ctx context.Context, c *collector, task batches.Task) error {
		_, err := c.collect(ctx, task, false)
		return err
	})
	if err != nil && ctx.Err() == nil {
		warn("this is what was last heard of batch " + b.Plan.ID + ": " + err.Error())
	}
	return ctx.Err()
}

// Cancel also asks about the tasks that are not known to be out, since a kill may have come between their start
// and its record.
func (f Backend) Cancel(ctx context.Context, b *batches.Batch) error {
	// The tasks that wait go first. Otherwise each worker that is stopped would start one of them.
	for _, isWaiting := range []bool{true, false} {
		tasks := tasksOf(b, func(p batches.Progress) bool { return isUnfinished(p) && (p.Worker == "") == isWaiting })
		err := f.visit(ctx, b, tasks, func(ctx context.Context, c *collector, task batches.Task) error {
			return c.dispatcher.Cancel(ctx, nextRound(b, task))
		})
		if err != nil {
			return err
		}
	}

	return f.visit(ctx, b, tasksOf(b, isUnfinished), func(ctx context.Context, c *collector, task batches.Task) error {
		_, err := c.collect(ctx, task, true)
		return err
	})
}

// Remove deletes the batch's refs, from which the workers learn that they can delete the rest. A server or a remote
// that no longer exists must not keep a batch for ever, so it only warns of those.
func (f Backend) Remove(ctx context.Context, b *batches.Batch) error {
	if err := f.Cancel(ctx, b); err != nil {
		warn("tasks of the batch may still run: " + err.Error())
	}

	r, err := remoteOf(ctx, &b.Plan)
	if err == nil {
		err = r.forget(ctx, b.Plan.ID)
	}
	if err != nil {
		warn(refsOf(b.Plan.ID) + " stays on the remote: " + err.Error())
	}
	return nil
}

// visit connects, unless there is no task, and does something for each. It stops at the first error.
func (f Backend) visit(
	ctx context.Context, b *batches.Batch, tasks []batches.Task,
	do func(context.Context, *collector, batches.Task) error,
) error {
	if len(tasks) == 0 {
		return nil
	}
	c, err := f.collector(ctx, b, warn)
	if err != nil {
		return err
	}
	defer c.dispatcher.Close()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	silence := time.AfterFunc(visitTimeout, func() { fail(errors.New("the Temporal server has stopped answering")) })
	defer silence.Stop()

	var visits sync.WaitGroup
	calls := make(gate, maxCalls)
	for _, task := range tasks {
		if calls.enter(ctx) != nil {
			break
		}

		visits.Go(func() {
			defer calls.leave()
			if err := do(ctx, c, task); err != nil {
				fail(err)
			}
			silence.Reset(visitTimeout)
		})
	}

	visits.Wait()
	return context.Cause(ctx)
}

func (f Backend) collector(ctx context.Context, b *batches.Batch, notify func(string)) (*collector, error) {
	r, err := remoteOf(ctx, &b.Plan)
	if err != nil {
		return nil, err
	}

	notify = newNotices(notify).notify
	dispatcher, err := f.Service.Connect(ctx, b.Plan.Fleet.Server, notify)
	return &collector{batch: b, remote: r, dispatcher: dispatcher, notify: notify}, err
}

// gate limits how many goroutines do something at once. They get in in the order of their arrival.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }
