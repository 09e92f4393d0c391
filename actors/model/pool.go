package model

// This file lets several conversations share one limit on spending, and one pace of requests.

import (
	"cmp"
	"context"
	"time"

	"github.com/fx/fx/messages"
)

// defaultHold is how long a pool waits after a rate limit for which the provider has named no time.
const defaultHold = time.Second

// Pool is what the conversations of a batch share. Any goroutine may call it, and only Enter may wait.
type Pool interface {
	// Exhausted reports whether no more requests may start.
	Exhausted() bool
	// CapsCost reports whether Charge must be told prices. A model without one is then refused.
	CapsCost() bool
	// Charge counts a reply. Tokens is its input and output, with an estimate for what was not reported.
	Charge(reported messages.Usage, tokens int64, usd float64)

	// Enter waits until a request may be sent, or until the context ends. One call of Leave follows.
	Enter(ctx context.Context)
	// Leave ends a request. Hold is zero unless it has met a rate limit, and then says how long to wait.
	Leave(hold time.Duration)
}

// Paced calls request at the pace of the pool, if there is one, and reports whether the pool now waits for a rate
// limit that it has met. [Client.Complete] does this by itself. A caller of [Client.Once] can, outside its time limit.
func (c *Client) Paced(ctx context.Context, request func() *Failure) (held bool) {
	pool := c.Budget.Pool
	if pool == nil {
		_ = request() // The failure matters only to a pool.
		return false
	}

	var hold time.Duration
	pool.Enter(ctx)
	defer func() { pool.Leave(hold) }()

	if failure := request(); failure != nil && failure.Cause == RateLimited {
		hold = cmp.Or(max(failure.RetryAfter, 0), defaultHold)
	}
	return hold > 0
}

func (c *Client) pacedAttempt(
	ctx context.Context, request *prepared, onDeltas func([]Delta),
) (response *Response, failure *Failure) {
	c.Paced(ctx, func() *Failure {
		response, failure = c.attempt(ctx, request, onDeltas)
		return failure
	})
	return response, failure
}
