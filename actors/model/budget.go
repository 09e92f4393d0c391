package model

// This file limits the tokens and the money that one turn may spend. A turn is all the work that follows
// one prompt, with the requests of any subagents.

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

const nanosPerUSD = 1e9

// Meter counts the tokens that all agents of a conversation have spent on one turn. Any
// goroutine may use it.
type Meter struct {
	spent atomic.Int64
	// nanoUSD is the cost in billionths of a dollar. It is counted only under a cap on the cost.
	nanoUSD atomic.Int64
}

// Add counts a request's reported input and output, and the estimate for what was not reported.
func (m *Meter) Add(usage messages.Usage, estimated int64) {
	tokens := estimated
	if usage.Input != nil {
		tokens += *usage.Input
	}
	if usage.Output != nil {
		tokens += *usage.Output
	}
	m.spent.Add(tokens)
}

// AddCost counts the price of a request.
func (m *Meter) AddCost(usd float64) { m.nanoUSD.Add(int64(math.Round(usd * nanosPerUSD))) }

func (m *Meter) cost() float64 { return float64(m.nanoUSD.Load()) / nanosPerUSD }

// Reset starts the count again.
func (m *Meter) Reset() {
	m.spent.Store(0)
	m.nanoUSD.Store(0)
}

// Budget caps the tokens and the cost of a turn. It is checked before each request, so the requests that are
// under way may overshoot it. The zero value allows everything.
type Budget struct {
	// Meter may be nil only if there is no cap.
	Meter *Meter
	// Cap is the limit in tokens, or zero for none.
	Cap int
	// CapUSD is the limit in US dollars, or zero for none. Under it, OnCost is told what each request has
	// cost, and must not block.
	CapUSD float64
	OnCost func(usd float64)
	// Pool, if set, adds a limit that other conversations share.
	Pool Pool
}

// Exhausted reports whether no more requests may start.
func (b Budget) Exhausted() bool {
	return b.Cap > 0 && b.Meter.spent.Load() >= int64(b.Cap) || b.OverCost() || b.PoolExhausted()
}

// PoolExhausted reports whether the limit that other conversations share has been reached.
func (b Budget) PoolExhausted() bool { return b.Pool != nil && b.Pool.Exhausted() }

// CapsCost reports whether a request needs a price.
func (b Budget) CapsCost() bool { return b.CapUSD > 0 || b.Pool != nil && b.Pool.CapsCost() }

// OverCost reports whether the cap on the cost has been reached.
func (b Budget) OverCost() bool { return b.CapUSD > 0 && b.Meter.cost() >= b.CapUSD }

// UnpricedMessage explains why a model cannot be used under a cap on the cost.
func UnpricedMessage(id string) string {
	return "fx knows no price for " + id + ", so it cannot keep to --max-cost; " +
		`give the model "prices" in the setting model_metadata, or use --max-tokens-total`
}

// admit says whether a request to a model may start. Under a cap on the cost it returns the model's prices.
func (c *Client) admit(ctx context.Context, id string) (*config.Prices, *Failure) {
	if c.Budget.Exhausted() {
		return nil, &Failure{Cause: OverBudget, Message: "the turn has used up its budget"}
	}
	if !c.Budget.CapsCost() {
		return nil, nil
	}

	prices := c.Price(ctx, id)
	if prices == nil {
		return nil, &Failure{Cause: Unpriced, Message: UnpricedMessage(id)}
	}
	return prices, nil
}

// charge counts a reply against the caps. Where the provider reports no count, it estimates one
// from the bytes, or a cap would never be reached. The estimate is saved with the reply, so
// that the count survives a crash. The prices are nil unless the cost has a cap.
func (b Budget) charge(reply *record.Reply, sentBytes int, prices *config.Prices) {
	const bytesPerToken = 4

	used := reply.Usage
	if used.Input == nil {
		used.Input = new(int64(sentBytes / bytesPerToken))
		reply.EstimatedTokens += *used.Input
	}
	if used.Output == nil {
		used.Output = new(int64(Message{Reply: reply}.Size() / bytesPerToken))
		reply.EstimatedTokens += *used.Output
	}

	var cost float64
	if prices != nil {
		cost = prices.Cost(used)
	}

	if b.Meter != nil {
		b.Meter.Add(reply.Usage, reply.EstimatedTokens)
	}
	if b.CapUSD > 0 {
		b.Meter.AddCost(cost)
		b.OnCost(cost)
	}
	if b.Pool != nil {
		b.Pool.Charge(reply.Usage, *used.Input+*used.Output, cost)
	}
}
