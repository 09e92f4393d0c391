package fleet

// This file has what passes through Temporal, and the interfaces behind which Temporal is.

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

// Round names one round of one task.
type Round struct {
	Batch string `json:"batch"`
	// Task is the task's number, and Number is the round's. Both count from 1.
	Task   int `json:"task"`
	Number int `json:"number"`
}

// Order asks a worker to see that a task is done.
type Order struct {
	Round Round        `json:"round"`
	Task  batches.Task `json:"task"`
	// Worker is the one that must do it. It is empty until the task has one.
	Worker string `json:"worker,omitempty"`
	// LostAfter is how long that worker may stay away.
	LostAfter time.Duration `json:"lost_after_ns"`
	// Run is the same for the orders of one `fx batch run` or `fx batch resume`.
	Run string `json:"run"`

	// These are as in the batch's plan.
	Base       string    `json:"base"`
	Folder     string    `json:"folder"`
	Attempts   int       `json:"attempts"`
	Setup      string    `json:"setup,omitempty"`
	MaxTokens  int64     `json:"max_tokens,omitzero"`
	MaxCostUSD float64   `json:"max_cost_usd,omitzero"`
	Deadline   time.Time `json:"deadline,omitzero"`

	Request Request `json:"request"`
}

func (o Order) isLimited() bool { return o.MaxTokens > 0 || o.MaxCostUSD > 0 }

// check refuses an order whose names could lead git, or a task, anywhere else than intended.
func (o Order) check() error {
	isMadeOf := func(s, characters string) bool { return s != "" && strings.Trim(s, characters) == "" }

	isSound := isMadeOf(o.Round.Batch, "abcdefghijklmnopqrstuvwxyz0123456789") &&
		isMadeOf(o.Base, "abcdef0123456789") &&
		filepath.IsLocal(o.Folder) &&
		o.Round.Number > 0 && o.Round.Task > 0 && o.Round.Task == o.Task.Number
	if !isSound {
		return fmt.Errorf("the order for task %.80q of batch %.80q is malformed", o.Task.ID, o.Round.Batch)
	}
	return nil
}

// Outcome says how a round has ended.
type Outcome string

// The outcomes of a round. One that goes on has none.
const (
	Reported    Outcome = "reported"    // The report is on the remote.
	Withdrawn   Outcome = "withdrawn"   // It was cancelled before it had a worker.
	Unconfirmed Outcome = "unconfirmed" // It was cancelled, and its worker has not answered.
	Lost        Outcome = "lost"        // Its worker has stayed away.
	Unsteady    Outcome = "unsteady"    // Its worker has been interrupted again and again.
	NoCode      Outcome = "no_code"     // The worker cannot get the batch's base, and has run nothing.
	Unsent      Outcome = "unsent"      // The worker cannot make or push its report.
	Unknown     Outcome = "unknown"     // The server has no such round, or has forgotten it.
)

func (o Outcome) mayHaveReport() bool { return o != Withdrawn && o != NoCode && o != Unsent }

// Receipt is the end of a round.
type Receipt struct {
	Outcome Outcome `json:"outcome"`
	Worker  string  `json:"worker,omitempty"`
}

// Ledger has what each worker has spent on a batch, by the worker's name.
type Ledger map[string]Total

// Total only ever grows, so entering one twice does no harm.
type Total struct {
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"`
}

// Merge returns the later total of each worker.
func (l Ledger) Merge(other Ledger) Ledger {
	merged := Ledger{}
	maps.Copy(merged, l)

	for worker, total := range other {
		known := merged[worker]
		merged[worker] = Total{Tokens: max(known.Tokens, total.Tokens), USD: max(known.USD, total.USD)}
	}
	return merged
}

func (l Ledger) sum() Total {
	var sum Total
	for _, total := range l {
		sum.Tokens += total.Tokens
		sum.USD += total.USD
	}
	return sum
}

// Service connects submitters and workers.
type Service interface {
	// Check fails within seconds if the server cannot be used.
	Check(ctx context.Context, server batches.Server) error
	// Connect fails as Check does. Notify is for trouble that comes later.
	Connect(ctx context.Context, server batches.Server, notify func(message string)) (Dispatcher, error)
	// Serve gives a worker tasks until the context ends, and returns once it has finished those that it has.
	Serve(ctx context.Context, server batches.Server, w *Worker) error
}

// Settler keeps the ledgers.
type Settler interface {
	// Settle enters some totals in the ledger of a batch, and returns all of them.
	Settle(ctx context.Context, batch string, entry Ledger) (Ledger, error)
}

// Dispatcher is a submitter's connection. While the server is away, its calls wait for it.
type Dispatcher interface {
	Settler

	// Submit starts a round, unless it has been started.
	Submit(ctx context.Context, order Order) error
	// Follow returns the receipt of a round, and may wait for its end. It calls assigned when it has a worker.
	Follow(ctx context.Context, round Round, wait bool, assigned func(worker string)) (Receipt, error)
	// Spent returns what the task of a running round has spent, if its worker has said.
	Spent(ctx context.Context, round Round) (batches.Spent, bool)
	// Cancel asks for a round to end soon.
	Cancel(ctx context.Context, round Round) error

	// HasWorkers reports whether a worker has asked for tasks of late.
	HasWorkers(ctx context.Context) bool
	CloseLedger(ctx context.Context, batch string) error
	Close()
}

func invalidArgs(format string, arguments ...any) error {
	return &messages.Error{Code: messages.CodeInvalidArgs, Message: fmt.Sprintf(format, arguments...)}
}
