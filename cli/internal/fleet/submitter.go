package fleet

// This file hands out the tasks of a batch, and waits for them.

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/storage/batches"
)

const (
	// maxStarts bounds the rounds that are being started. A task needs several calls to the server, one after
	// another, before it runs. A burst of starts would queue ahead of each of them, and leave the workers idle.
	maxStarts = 1
	// maxCalls bounds the other short calls to the server that are under way.
	maxCalls = 8
	// maxWatches bounds the rounds that are waited for, since the server limits such calls. The others run all the
	// same, and are collected when their turn comes.
	maxWatches = 200
	// maxReruns keeps a task that kills its worker from killing all of them.
	maxReruns = 2
	// workersPatience gives workers that were started with the batch the time to connect.
	workersPatience = 3 * time.Second
)

// submitter is the [batch.Runner] for a fleet. When its context ends, it leaves the tasks to the workers.
type submitter struct {
	*collector

	template Order
	starts   gate
	calls    gate
	watches  gate
	// reported has the refs of the reports that the remote had at the start.
	reported map[string]bool

	// halted ends when no more tasks may start, and its cause says why.
	halted context.Context
	halt   context.CancelCauseFunc
	timers []*time.Timer
}

func newSubmitter(ctx context.Context, c *collector) (*submitter, error) {
	plan := &c.batch.Plan
	template, err := orderTemplate(plan)
	if err != nil {
		return nil, err
	}
	s := &submitter{
		collector: c,
		template:  template,
		starts:    make(gate, maxStarts),
		calls:     make(gate, maxCalls),
		watches:   make(gate, maxWatches),
	}

	if err := s.listReports(ctx); err != nil {
		return nil, err
	}
	if template.isLimited() {
		if _, err := c.dispatcher.Settle(ctx, plan.ID, spentByWorker(c.batch)); err != nil {
			return nil, err
		}
	}

	s.halted, s.halt = context.WithCancelCause(context.Background())
	s.timers = append(s.timers, time.AfterFunc(workersPatience, s.lookForWorkers))
	if !template.Deadline.IsZero() {
		s.timers = append(s.timers, time.AfterFunc(time.Until(template.Deadline), func() { s.halt(batch.ErrDeadline) }))
	}
	return s, nil
}

// listReports finds the rounds that a killed submitter has started and not recorded. The server may have forgotten
// them, and would then start them again.
func (s *submitter) listReports(ctx context.Context) error {
	listed, err := s.remote.git(ctx, []string{"ls-remote"}, reportsOf(s.batch.Plan.ID)+"*")

	s.reported = map[string]bool{}
	for line := range strings.Lines(listed) {
		_, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		s.reported[ref] = true
	}
	return err
}

// spentByWorker returns what the record knows, for a ledger that is new.
func spentByWorker(b *batches.Batch) Ledger {
	ledger := Ledger{}
	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)

		total := ledger[progress.Worker]
		total.Tokens += progress.Spent.Tokens
		total.USD += progress.Spent.USD
		ledger[progress.Worker] = total
	}
	return ledger
}

func (s *submitter) lookForWorkers() {
	if !s.dispatcher.HasWorkers(s.halted) {
		server := s.batch.Plan.Fleet.Server
		s.notify("the queue " + server.TaskQueue + " has no worker, so the tasks wait; " +
			"start one with `fx worker --temporal " + server.Address + " --remote GIT_URL`")
	}
}

func (s *submitter) Run(ctx context.Context, task batches.Task) error {
	err := s.run(ctx, task)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		s.halt(err)
	}

	if s.batch.Progress(task.ID).State.Final() {
		return err
	}
	return context.Cause(s.halted)
}

// run first collects the round that an earlier run has left out, if there is one. It then gives an unfinished task
// a new round, and further ones if that is lost and may be run again.
func (s *submitter) run(ctx context.Context, task batches.Task) error {
	for reruns := 0; ; {
		round := nextRound(s.batch, task)
		isInherited := s.batch.Progress(task.ID).Submitted || s.reported[round.reportRef()]

		var endedUnseen bool
		var err error
		if isInherited {
			endedUnseen, err = s.hasEnded(ctx, round)
		} else {
			err = s.submit(ctx, task, round)
		}
		if err != nil {
			return err
		}

		obstacle, err := s.await(ctx, task, round)
		if err != nil {
			return err
		}

		// The worker of a task that was lost before this run may be back, as in [Backend.Start].
		isLost := s.batch.Progress(task.ID).State == batches.Lost
		mayRerun := s.batch.Plan.Fleet.RerunLost && reruns < maxReruns
		if isLost && (endedUnseen || mayRerun) {
			reruns++
			if err := revive(s.batch, task); err != nil {
				return err
			}
		}

		// What has paused a round of an earlier run may have been put right since.
		goesOn := (isLost || isInherited) && !s.batch.Progress(task.ID).State.Final()
		if !goesOn {
			return obstacle
		}
	}
}

func (s *submitter) hasEnded(ctx context.Context, round Round) (bool, error) {
	if err := s.calls.enter(ctx); err != nil {
		return false, err
	}
	defer s.calls.leave()

	receipt, err := s.dispatcher.Follow(ctx, round, false, func(string) {})
	return receipt.Outcome != "", err
}

func (s *submitter) submit(ctx context.Context, task batches.Task, round Round) error {
	order := s.template
	order.Round = round
	order.Task = task
	order.Worker = s.batch.Progress(task.ID).Worker

	if err := s.start(ctx, order); err != nil {
		return err
	}
	return s.batch.Update(task.ID, func(p *batches.Progress) { p.Submitted = true })
}

func (s *submitter) start(ctx context.Context, order Order) error {
	if err := s.starts.enter(ctx); err != nil {
		return err
	}
	defer s.starts.leave()

	if err := context.Cause(s.halted); err != nil {
		return err
	}
	return s.dispatcher.Submit(ctx, order)
}

// await collects a round. As in a local batch, a halt lets the running tasks go on, and no other starts.
func (s *submitter) await(ctx context.Context, task batches.Task, round Round) (obstacle, err error) {
	stop := context.AfterFunc(s.halted, func() {
		if s.batch.Progress(task.ID).State != batches.Running && s.calls.enter(ctx) == nil {
			defer s.calls.leave()
			_ = s.dispatcher.Cancel(ctx, round) // The round then ends as it would have.
		}
	})
	defer stop()

	if err := s.watches.enter(ctx); err != nil {
		return nil, err
	}
	defer s.watches.leave()

	met, err := s.collect(ctx, task, true)
	if met != nil {
		return met, err
	}
	return nil, err
}

func (s *submitter) Close() error {
	defer s.dispatcher.Close()

	s.halt(errors.New("the batch is closed"))
	for _, timer := range s.timers {
		timer.Stop()
	}

	if !s.template.isLimited() || len(tasksOf(s.batch, isOut)) > 0 {
		return nil
	}
	return s.dispatcher.CloseLedger(context.Background(), s.batch.Plan.ID)
}
