package temporal

// This file is the ledger, which adds up what the workers have spent on a batch that has a limit.

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/fx/fx/cli/internal/fleet"
)

const (
	settleUpdate = "fx.settle"

	// entriesPerRun keeps the history short, since each entry replays it.
	entriesPerRun = 25
	// ledgerLife is how long a ledger waits for an entry. A batch that is resumed later fills a new one.
	ledgerLife = 30 * 24 * time.Hour
)

func ledgerID(batch string) string { return "fx/" + batch + "/ledger" }

// keepLedger answers each entry with the totals of all workers.
func keepLedger(ctx workflow.Context, ledger fleet.Ledger) error {
	entries := 0
	enter := func(_ workflow.Context, entry fleet.Ledger) (fleet.Ledger, error) {
		entries++
		ledger = ledger.Merge(entry)
		return ledger, nil
	}
	if err := workflow.SetUpdateHandler(ctx, settleUpdate, enter); err != nil {
		return err
	}

	// If the time runs out with some entries, the next run waits for all of it again.
	_, err := workflow.AwaitWithTimeout(ctx, ledgerLife, func() bool { return entries >= entriesPerRun })
	if err != nil || entries == 0 {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, ledgerWorkflow, ledger)
}

// Settle enters some totals in the ledger of a batch, which it starts if need be, and returns all of them.
func (c *connection) Settle(ctx context.Context, batch string, entry fleet.Ledger) (fleet.Ledger, error) {
	var ledger fleet.Ledger

	err := c.persist(ctx, func() error {
		start := c.NewWithStartWorkflowOperation(client.StartWorkflowOptions{
			ID:                       ledgerID(batch),
			TaskQueue:                c.server.TaskQueue,
			WorkflowTaskTimeout:      stepTimeout,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, ledgerWorkflow, fleet.Ledger{})

		update, err := c.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
			StartWorkflowOperation: start,
			UpdateOptions: client.UpdateWorkflowOptions{
				UpdateName:   settleUpdate,
				Args:         []any{entry},
				WaitForStage: client.WorkflowUpdateStageCompleted,
			},
		})
		if err != nil {
			return err
		}
		return update.Get(ctx, &ledger)
	})
	return ledger, err
}

// CloseLedger ends the ledger of a batch, if it has one.
func (c *connection) CloseLedger(ctx context.Context, batch string) error {
	return ignoreNotFound(c.TerminateWorkflow(ctx, ledgerID(batch), "", "the batch is over"))
}
