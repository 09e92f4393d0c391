package temporal

// This file is the workflow of one round of a task.

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/fx/fx/cli/internal/fleet"
)

// The names under which the server knows the workflows and the activities.
const (
	taskWorkflow   = "fx.task.v1"
	ledgerWorkflow = "fx.ledger.v1"

	claimActivity = "fx.claim"
	workActivity  = "fx.work"
	stopActivity  = "fx.stop"
)

const (
	// stepTimeout is how long a process may take over a claim, or over a step of a workflow. It runs out
	// if that process was killed.
	stepTimeout = 4 * time.Second
	// answerTimeout is how long a worker may take to start what it has claimed, or to accept a stop.
	answerTimeout = 10 * time.Second
	// workTimeout is there because Temporal needs one. The heartbeats tell whether a worker is alive.
	workTimeout = 365 * 24 * time.Hour

	minHeartbeatTimeout = time.Second
	maxHeartbeatTimeout = 15 * time.Second

	// maxDeliveries keeps a history, which has the order once for each, within Temporal's limit of 50 MB.
	maxDeliveries = 100
)

func registerWorkflows(w worker.Worker) {
	w.RegisterWorkflowWithOptions(runRound, workflow.RegisterOptions{Name: taskWorkflow})
	w.RegisterWorkflowWithOptions(keepLedger, workflow.RegisterOptions{Name: ledgerWorkflow})
}

func roundID(round fleet.Round) string {
	return fmt.Sprintf("fx/%s/%d.%d", round.Batch, round.Task, round.Number)
}

// ownQueue returns the name of the queue that only one worker polls.
func ownQueue(shared, worker string) string { return shared + "@" + worker }

// runRound has one worker work on a task until it has reported, or has stayed away for too long.
//
// The deliveries are counted here, and not by a retry policy, because it matters whether there was any. A task
// that no worker has received can go to another. Once one has, only that worker knows what has been done.
func runRound(ctx workflow.Context, order fleet.Order) (fleet.Receipt, error) {
	received := order.Worker != ""

	for range maxDeliveries {
		patience := order.LostAfter
		if !received {
			patience = min(patience, answerTimeout)
			if !claim(ctx, &order) {
				return fleet.Receipt{Outcome: fleet.Withdrawn}, nil
			}
		}

		receipt, err := deliver(ctx, workActivity, order, patience)
		switch {
		case err == nil:
			return receipt, nil
		case ctx.Err() != nil:
			return stop(ctx, order), nil //nolint:nilerr // A cancelled round ends with a receipt too.
		case !wasNotReceived(err):
			received = true
		case received:
			return fleet.Receipt{Outcome: fleet.Lost, Worker: order.Worker}, nil
		}
	}
	return fleet.Receipt{Outcome: fleet.Unsteady, Worker: order.Worker}, nil
}

// claim waits for a worker with a free job, and puts its name in the order. It tries for as long as it takes, so it
// returns false only for a round that has been cancelled.
func claim(ctx workflow.Context, order *fleet.Order) bool {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: stepTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: retryPause, BackoffCoefficient: 1},
		// A worker that has just claimed the task must hear of a cancellation, or it keeps a job free in vain.
		WaitForCancellation: true,
	})
	return workflow.ExecuteActivity(ctx, claimActivity, order.Round).Get(ctx, &order.Worker) == nil
}

// deliver runs an activity once on the order's worker, which has some time to receive it.
func deliver(ctx workflow.Context, activity string, order fleet.Order, patience time.Duration) (fleet.Receipt, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              ownQueue(workflow.GetInfo(ctx).TaskQueueName, order.Worker),
		ScheduleToStartTimeout: patience,
		StartToCloseTimeout:    workTimeout,
		HeartbeatTimeout:       min(max(order.LostAfter/4, minHeartbeatTimeout), maxHeartbeatTimeout),
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	})

	var receipt fleet.Receipt
	err := workflow.ExecuteActivity(ctx, activity, order).Get(ctx, &receipt)
	return receipt, err
}

// stop has the worker pause a task whose workflow has been cancelled.
func stop(ctx workflow.Context, order fleet.Order) fleet.Receipt {
	ctx, _ = workflow.NewDisconnectedContext(ctx)

	receipt, err := deliver(ctx, stopActivity, order, min(order.LostAfter, answerTimeout))
	if err != nil {
		return fleet.Receipt{Outcome: fleet.Unconfirmed, Worker: order.Worker}
	}
	return receipt
}

func wasNotReceived(err error) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START
}
