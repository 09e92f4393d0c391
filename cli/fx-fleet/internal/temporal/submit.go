package temporal

// This file starts, follows and cancels the workflows of rounds, for a submitter.

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/fx/fx/cli/internal/fleet"
	"github.com/fx/fx/storage/batches"
)

// describeTimeout bounds a look at a heartbeat, which is only for show.
const describeTimeout = 2 * time.Second

// Connect returns a submitter's connection.
func (s Service) Connect(ctx context.Context, server batches.Server, notify func(string)) (fleet.Dispatcher, error) {
	c, err := s.connect(ctx, server, submitterIdentity, notify)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *connection) Submit(ctx context.Context, order fleet.Order) error {
	options := client.StartWorkflowOptions{
		ID:                    roundID(order.Round),
		TaskQueue:             c.server.TaskQueue,
		WorkflowTaskTimeout:   stepTimeout,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		StaticSummary:         order.Task.ID,
		// The first step runs here, so it does not queue ahead of the steps of tasks that have a worker.
		EnableEagerStart: true,
	}

	// The SDK takes a workflow that exists for the one that was to be started.
	return c.persist(ctx, func() error {
		_, err := c.ExecuteWorkflow(ctx, options, taskWorkflow, order)
		return err
	})
}

func (c *connection) HasWorkers(ctx context.Context) bool {
	queue, err := c.DescribeTaskQueue(ctx, c.server.TaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return err != nil || len(queue.GetPollers()) > 0
}

func (c *connection) Follow(
	ctx context.Context, round fleet.Round, wait bool, assigned func(worker string),
) (fleet.Receipt, error) {
	var seen reading

	read := func() (err error) {
		events := c.GetWorkflowHistory(ctx, roundID(round), "", wait, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for err == nil && events.HasNext() {
			var event *history.HistoryEvent
			if event, err = events.Next(); err == nil {
				err = seen.note(event, assigned)
			}
		}
		return err
	}

	err := c.persist(ctx, read)
	if isNotFound(err) {
		return fleet.Receipt{Outcome: fleet.Unknown}, nil
	}
	return seen.receipt, err
}

// reading is what the events of a round's workflow have told so far.
type reading struct {
	receipt fleet.Receipt
	// delivery is the id of the event that has last sent the order to a worker.
	delivery int64
}

func (r *reading) note(event *history.HistoryEvent, assigned func(worker string)) error {
	payloads := converter.GetDefaultDataConverter()

	switch event.GetEventType() {
	case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
		scheduled := event.GetActivityTaskScheduledEventAttributes()
		if scheduled.GetActivityType().GetName() != workActivity {
			return nil
		}

		var order fleet.Order
		if err := payloads.FromPayloads(scheduled.GetInput(), &order); err != nil {
			return err
		}
		r.receipt.Worker = order.Worker
		r.delivery = event.GetEventId()
		assigned(order.Worker)

	case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
		// The workflow only passes this receipt on, and no process may be left to run that last step.
		if completed := event.GetActivityTaskCompletedEventAttributes(); completed.GetScheduledEventId() == r.delivery {
			return payloads.FromPayloads(completed.GetResult(), &r.receipt)
		}

	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
		r.receipt = fleet.Receipt{}
		return payloads.FromPayloads(event.GetWorkflowExecutionCompletedEventAttributes().GetResult(), &r.receipt)

	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED,
		enums.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT, enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED:
		// The server's operator has ended it.
		r.receipt.Outcome = fleet.Unconfirmed

	default:
	}
	return nil
}

func (c *connection) Spent(ctx context.Context, round fleet.Round) (batches.Spent, bool) {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()

	described, err := c.DescribeWorkflow(ctx, roundID(round), "")
	if err != nil {
		return batches.Spent{}, false
	}

	var spent batches.Spent
	for _, activity := range described.RawResponse.GetPendingActivities() {
		if details := activity.GetHeartbeatDetails(); details != nil {
			err := converter.GetDefaultDataConverter().FromPayloads(details, &spent)
			return spent, err == nil
		}
	}
	return spent, false
}

func (c *connection) Cancel(ctx context.Context, round fleet.Round) error {
	return c.persist(ctx, func() error { return ignoreNotFound(c.CancelWorkflow(ctx, roundID(round), "")) })
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

// ignoreNotFound is for a call that ends a workflow, which may have ended or never have begun.
func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}
