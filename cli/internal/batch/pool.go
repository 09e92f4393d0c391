package batch

// This file has what the conversations of a batch share: a limit on spending, and the pace of their requests.

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

// pool is one task's share. It implements control.Pool.
type pool struct {
	*pace

	batch *batches.Batch
	task  string
}

func (p pool) Exhausted() bool { return overBudget(p.batch) != nil }
func (p pool) CapsCost() bool  { return p.batch.Plan.MaxCostUSD > 0 }

func (p pool) Charge(reported messages.Usage, tokens int64, usd float64) {
	// If the disk fails, the task's own journal does too, and that pauses the batch.
	_ = p.batch.Charge(p.task, batches.Spent{Usage: reported, Tokens: tokens, USD: usd})
}

// overBudget says which cap the batch has reached, or returns nil.
func overBudget(b *batches.Batch) *messages.Error {
	tokens, usd := b.Spent()
	return OverBudget(&b.Plan, tokens, usd)
}

// OverBudget says which cap of a plan some spending has reached, or returns nil.
func OverBudget(plan *batches.Plan, tokens int64, usd float64) *messages.Error {
	const format = "the batch has reached its cap of %s; to go on, raise it: fx batch resume %s %s"

	var message string
	switch {
	case plan.MaxTokens > 0 && tokens >= plan.MaxTokens:
		message = fmt.Sprintf(format, fmt.Sprint(plan.MaxTokens, " tokens"), plan.ID, "--max-tokens-total N")
	case plan.MaxCostUSD > 0 && usd >= plan.MaxCostUSD:
		message = fmt.Sprintf(format, fmt.Sprint("$", plan.MaxCostUSD), plan.ID, "--max-cost USD")
	default:
		return nil
	}
	return &messages.Error{Code: messages.CodeBudgetExceeded, Message: message}
}

// pace slows all requests down when one of them meets a rate limit. None starts for as long as the provider asks.
// If all then went at once, most would be refused again, so only half as many as before may be under way, and
// one more after each that gets through.
type pace struct {
	mu sync.Mutex
	// heldUntil is when requests may start again.
	heldUntil time.Time
	// underWay may not exceed window, unless that is zero.
	underWay int
	window   int
	// left is closed when a request ends. It is nil if nobody waits for that.
	left chan struct{}
}

func (p *pace) Enter(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for ctx.Err() == nil && !p.hasRoom(time.Now()) {
		p.wait(ctx)
	}
	p.underWay++
}

func (p *pace) hasRoom(now time.Time) bool {
	return !now.Before(p.heldUntil) && (p.window == 0 || p.underWay < p.window)
}

// wait releases mu until there may be room.
func (p *pace) wait(ctx context.Context) {
	if p.left == nil {
		p.left = make(chan struct{})
	}
	left := p.left

	// With a full window, only the end of a request makes room.
	var released <-chan time.Time
	if p.window == 0 || p.underWay < p.window {
		released = time.After(time.Until(p.heldUntil))
	}

	p.mu.Unlock()
	defer p.mu.Lock()

	select {
	case <-left:
	case <-released:
	case <-ctx.Done():
	}
}

func (p *pace) Leave(hold time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()

	// What ends during a hold was sent before it, and says nothing about the new window.
	now := time.Now()
	switch {
	case now.Before(p.heldUntil):
	case hold > 0:
		p.window = max(p.underWay/2, 1)
	case p.window > 0:
		p.window++
	}

	if until := now.Add(hold); until.After(p.heldUntil) {
		p.heldUntil = until
	}

	p.underWay--
	if p.left != nil {
		close(p.left)
		p.left = nil
	}
}
