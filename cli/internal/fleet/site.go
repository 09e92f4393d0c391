package fleet

// This file runs a task on a worker. The runner of a local batch does that, within the worker's authority and the
// limit of the whole batch.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/control"
)

// site is a batch that is open on a worker. Its record has only the tasks that the worker was given.
type site struct {
	worker *Worker
	remote remote
	batch  *batches.Batch
	runner batch.Runner
	// opening is the order whose setup and attempts the plan has.
	opening Order

	// sites guards these.
	users    int
	lastUsed time.Time

	mu sync.Mutex
	// orders has the order of each task that runs, by the task's id.
	orders map[string]Order
	// obstacles has what has stopped a run of the batch here, by the run. Its later tasks would fare no better, and
	// each would be left with a worktree.
	obstacles map[string]*messages.Error
	ledger    Ledger
}

func newSite(ctx context.Context, w *Worker, r remote, b *batches.Batch, order Order) (*site, error) {
	s := &site{
		worker:    w,
		remote:    r,
		batch:     b,
		opening:   order,
		orders:    map[string]Order{},
		obstacles: map[string]*messages.Error{},
	}

	b.Plan.Attempts = order.Attempts
	b.Plan.Setup = order.Setup
	if err := batch.SetOptions(&b.Plan, supervisor.Options{}); err != nil {
		return nil, err
	}

	var err error
	s.runner, err = batch.Local{}.Start(ctx, b, batch.Front{Guard: s})
	return s, err
}

// isOutdatedBy reports whether an order comes from a resume that needs new worktrees. It may have another setup,
// or be there to try a failed one again.
func (s *site) isOutdatedBy(order Order) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	return order.Run != s.opening.Run && (order.Setup != s.opening.Setup || len(s.obstacles) > 0)
}

// run sees that a task is done or paused.
func (s *site) run(ctx context.Context, order Order) report {
	id := order.Task.ID

	s.mu.Lock()
	s.orders[id] = order
	s.mu.Unlock()

	err := s.attempt(ctx, order)
	if ctx.Err() != nil {
		err = batch.Halt(context.WithoutCancel(ctx), s.batch, id)
	}

	done := report{Progress: s.batch.Progress(id)}
	done.Progress.Worker = s.worker.Name()
	if branch := done.Progress.Branch; branch != "" {
		var resolveErr error
		done.result, resolveErr = s.remote.repo.Resolve(context.WithoutCancel(ctx), "refs/heads/"+branch)
		err = errors.Join(err, resolveErr)
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	delete(s.orders, id)
	if err != nil {
		done.Obstacle = wire.Coded(err)
		s.obstacles[order.Run] = done.Obstacle
	}
	return done
}

// attempt returns what would stop the other tasks too.
func (s *site) attempt(ctx context.Context, order Order) error {
	before := s.batch.Progress(order.Task.ID)
	if before.State.Final() || ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped is no obstacle to other tasks.
	}

	s.settle(ctx, order)
	if err := s.obstacle(order); err != nil && before.State != batches.Running {
		return err
	}

	err := s.runner.Run(ctx, order.Task)
	s.settle(ctx, order)

	// The conversation knows only that it was told to stop.
	after := s.batch.Progress(order.Task.ID)
	spent := s.overBudget(order)
	if spent != nil && after.Error != nil && after.Error.Code == messages.CodeBudgetExceeded {
		return cmp.Or(s.batch.Update(order.Task.ID, func(p *batches.Progress) { p.Error = spent }), error(spent))
	}
	return err
}

// obstacle says why a task must not start, or returns nil.
func (s *site) obstacle(order Order) error {
	s.mu.Lock()
	earlier := s.obstacles[order.Run]
	s.mu.Unlock()

	switch spent := s.overBudget(order); {
	case earlier != nil:
		return earlier
	case spent != nil:
		return spent
	case !order.Deadline.IsZero() && time.Now().After(order.Deadline):
		return batch.ErrDeadline
	}
	return nil
}

// Conversation is part of [batch.Guard].
func (s *site) Conversation(task batches.Task, options supervisor.Options) (supervisor.Options, error) {
	s.mu.Lock()
	order := s.orders[task.ID]
	s.mu.Unlock()

	allowed, err := authorityIn(options.Workspace, s.worker.config.Options)
	if err != nil {
		return options, err
	}

	granted := batch.WithTask(allowed.grant(order.Request), task)
	granted.Workspace = options.Workspace
	granted.Environ = options.Environ
	granted.Attended = options.Attended
	granted.Deadline = order.Deadline
	granted.Pool = sharedPool{Pool: options.Pool, site: s, order: order}
	return granted, allowed.vet("check", granted.Terms.Check)
}

// Setup is part of [batch.Guard].
func (s *site) Setup(workspace string) (*sandbox.Config, error) {
	own := s.worker.config.Options
	own.NoSavedDirectories = own.NoSavedDirectories || s.opening.Request.NoSavedDirectories

	allowed, err := authorityIn(workspace, own)
	if err != nil {
		return nil, err
	}
	if err := allowed.vet("setup", s.batch.Plan.Setup); err != nil {
		return nil, err
	}

	if isConfined := *allowed.grantTerms(s.opening.Request.Terms).Sandbox; !isConfined {
		return nil, nil
	}
	return sandbox.NewConfig(allowed.paths, allowed.settings.Directories, os.Getenv), nil
}

// Advice is part of [batch.Guard].
func (s *site) Advice() string {
	return fmt.Sprintf("Restart its worker with --allow RULE, and run: fx batch resume %s", s.batch.Plan.ID)
}

// own returns what this worker has spent on the batch.
func (s *site) own() Ledger {
	tokens, usd := s.batch.Spent()
	return Ledger{s.worker.Name(): {Tokens: tokens, USD: usd}}
}

// settle tells the other workers what this one has spent, and learns the same of them. It waits while the server
// is away, so a batch with a limit spends nothing meanwhile.
func (s *site) settle(ctx context.Context, order Order) {
	if !order.isLimited() {
		return
	}

	for ctx.Err() == nil {
		ledger, err := s.worker.settler.Settle(ctx, order.Round.Batch, s.own())
		if err == nil {
			s.mu.Lock()
			s.ledger = s.ledger.Merge(ledger)
			s.mu.Unlock()
			return
		}

		select {
		case <-time.After(time.Second):
			s.worker.Notify(fmt.Sprintf("cannot learn what batch %s has spent: %v", order.Round.Batch, err))
		case <-ctx.Done():
		}
	}
}

func (s *site) overBudget(order Order) *messages.Error {
	own := s.own()

	s.mu.Lock()
	sum := s.ledger.Merge(own).sum()
	s.mu.Unlock()

	limits := batches.Plan{ID: order.Round.Batch, MaxTokens: order.MaxTokens, MaxCostUSD: order.MaxCostUSD}
	return batch.OverBudget(&limits, sum.Tokens, sum.USD)
}

// sharedPool is a task's pool on this worker, with the limit of all workers.
type sharedPool struct {
	control.Pool

	site  *site
	order Order
}

func (p sharedPool) Exhausted() bool { return p.site.overBudget(p.order) != nil }
func (p sharedPool) CapsCost() bool  { return p.order.MaxCostUSD > 0 }

func (p sharedPool) Enter(ctx context.Context) {
	p.site.settle(ctx, p.order)
	p.Pool.Enter(ctx)
}
