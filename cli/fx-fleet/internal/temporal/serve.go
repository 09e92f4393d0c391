package temporal

// This file has a worker poll the shared queue and its own.

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/fx/fx/cli/internal/fleet"
	"github.com/fx/fx/storage/batches"
)

// beatsPerTimeout leaves room for heartbeats that come late.
const beatsPerTimeout = 5

// Serve gives a worker tasks until the context ends, and returns once it has finished those that it has.
func (s Service) Serve(ctx context.Context, server batches.Server, w *fleet.Worker) error {
	c, err := s.connect(ctx, server, w.Name(), w.Notify)
	if err != nil {
		return err
	}
	defer c.Close()
	w.Connected(c)

	// The SDK gives up on some errors, such as a namespace that has been deleted.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	own := ownPoller(c, w, fail)
	if err := own.Start(); err != nil {
		return s.explain(server, err)
	}
	defer own.Stop()

	shared, err := sharedPoller(c, w, fail)
	if err == nil {
		err = shared.Start()
	}
	if err != nil {
		return s.explain(server, err)
	}

	<-ctx.Done()
	w.StopClaiming()
	shared.Stop()
	w.Drain()

	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return s.explain(server, err)
	}
	return nil
}

// ownPoller accepts whatever is meant for the worker, even while all of its jobs are busy. So an activity that
// stays in that queue means that the worker is away.
func ownPoller(c *connection, w *fleet.Worker, fail func(error)) worker.Worker {
	poller := worker.New(c.Client, ownQueue(c.server.TaskQueue, w.Name()), worker.Options{
		DisableWorkflowWorker:        true,
		MaxHeartbeatThrottleInterval: minHeartbeatTimeout / beatsPerTimeout,
		WorkerStopTimeout:            answerTimeout,
		OnFatalError:                 fail,
	})

	poller.RegisterActivityWithOptions(withHeartbeats(w, w.Work), activity.RegisterOptions{Name: workActivity})
	poller.RegisterActivityWithOptions(withHeartbeats(w, w.Stop), activity.RegisterOptions{Name: stopActivity})
	return poller
}

type orderActivity = func(context.Context, fleet.Order) (fleet.Receipt, error)

// withHeartbeats makes an activity tell the server that it is alive, and what its task has spent.
func withHeartbeats(w *fleet.Worker, do orderActivity) orderActivity {
	return func(ctx context.Context, order fleet.Order) (fleet.Receipt, error) {
		var beating sync.WaitGroup
		defer beating.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		beating.Go(func() {
			beats := time.Tick(activity.GetInfo(ctx).HeartbeatTimeout / beatsPerTimeout)
			for {
				select {
				case <-beats:
					activity.RecordHeartbeat(ctx, w.Spent(order))
				case <-ctx.Done():
					return
				}
			}
		})
		return do(ctx, order)
	}
}

// sharedPoller asks for a task whenever the worker has a free job.
func sharedPoller(c *connection, w *fleet.Worker, fail func(error)) (worker.Worker, error) {
	unused, err := worker.NewFixedSizeSlotSupplier(2)
	if err != nil {
		return nil, err
	}
	tuner, err := worker.NewCompositeTuner(worker.CompositeTunerOptions{
		ActivitySlotSupplier:        &freeJobs{worker: w, turn: make(chan struct{}, 1)},
		WorkflowSlotSupplier:        unused,
		LocalActivitySlotSupplier:   unused,
		NexusSlotSupplier:           unused,
		SessionActivitySlotSupplier: unused,
	})
	if err != nil {
		return nil, err
	}

	poller := worker.New(c.Client, c.server.TaskQueue, worker.Options{
		DisableWorkflowWorker:            true,
		Tuner:                            tuner,
		MaxConcurrentActivityTaskPollers: 1,
		WorkerStopTimeout:                stepTimeout,
		OnFatalError:                     fail,
	})

	claim := func(_ context.Context, round fleet.Round) (string, error) {
		if !w.Claim(round, answerTimeout) {
			return "", errors.New("the worker has become busy") // The claim is tried again, on any worker.
		}
		return w.Name(), nil
	}
	poller.RegisterActivityWithOptions(claim, activity.RegisterOptions{Name: claimActivity})
	return poller, nil
}

// freeJobs is a [worker.SlotSupplier] that allows one poll at a time, and that only while a job is free. A claim
// is over at once, so the SDK's own count of running activities would let one worker claim the whole batch.
type freeJobs struct {
	worker *fleet.Worker
	// turn is full from before a poll until its claim is over.
	turn chan struct{}
}

func (f *freeJobs) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	select {
	case f.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	if err := f.worker.AwaitRoom(ctx); err != nil {
		<-f.turn
		return nil, err
	}
	return &worker.SlotPermit{}, nil
}

func (f *freeJobs) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit { return nil }
func (f *freeJobs) MarkSlotUsed(worker.SlotMarkUsedInfo)                         {}
func (f *freeJobs) ReleaseSlot(worker.SlotReleaseInfo)                           { <-f.turn }
func (f *freeJobs) MaxSlots() int                                                { return 1 }
