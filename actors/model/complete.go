package model

// This file has the loop around one model request. After a temporary failure, it sends the same
// request again. After a refusal, it tries fixes. A fix is a set of repairs, and a repair is one
// change to the request, such as leaving out a parameter.

import (
	"context"

	"github.com/fx/fx/messages/record"
)

// Response is the outcome of a request that succeeded.
type Response struct {
	*record.Reply
	// Encoded is the request's messages as they were sent, for the next request to extend.
	Encoded Transcript
	// QuotesCall says that the reply makes no call, but that its text holds one in JSON, which fx
	// took for an example.
	QuotesCall bool

	// untaggedReasoning says that the reply began with a thought that had no opening tag.
	untaggedReasoning bool
}

// Observer follows a request. Any of its functions may be nil.
type Observer struct {
	// Deltas gets the reply's new text and reasoning, and may keep the slice.
	Deltas func([]Delta)
	// Retry is called before the request is sent again. The deltas so far are void.
	Retry func(Retry)
	// Repaired is called once the provider has accepted a request that fx had to
	// change. The caller puts the repairs in its later requests, and applies
	// RepairMessages to the messages that it keeps.
	Repaired func(Repaired)
}

func (o Observer) deltas(deltas []Delta) {
	if o.Deltas != nil {
		o.Deltas(deltas)
	}
}

func (o Observer) retry(retry Retry) {
	if o.Retry != nil {
		o.Retry(retry)
	}
}

func (o Observer) repaired(repaired Repaired) {
	if o.Repaired != nil {
		o.Repaired(repaired)
	}
}

// Repaired holds repairs that have worked.
type Repaired struct {
	Repairs []record.Repair
	// Notice is the sentence that tells the user. It is empty if there is nothing to tell.
	Notice string
}

// Complete makes a request. It waits and sends it again after a temporary failure,
// and repairs it after a refusal.
func (c *Client) Complete(ctx context.Context, request Request, observer Observer) (*Response, *Failure) {
	return c.complete(ctx, request, observer, new(backoff))
}

// Once is Complete for a caller that cannot wait. It repairs a refused request, but
// any other failure is final.
func (c *Client) Once(ctx context.Context, request Request, observer Observer) (*Response, *Failure) {
	return c.complete(ctx, request, observer, nil)
}

// complete does not retry after a temporary failure if retries is nil.
func (c *Client) complete(
	ctx context.Context, request Request, observer Observer, retries *backoff,
) (*Response, *Failure) {
	var recovery recovery

	// confirmFixes makes the pending fixes part of the request, once they are known to work.
	confirmFixes := func() {
		for _, fix := range recovery.confirm() {
			request = request.with(fix.repairs)
			observer.repaired(Repaired{Repairs: fix.repairs, Notice: fix.notice()})
		}
	}

	// A caller that cannot wait for a retry cannot wait for the pool either.
	attempt := c.pacedAttempt
	if retries == nil {
		attempt = c.attempt
	}

	for {
		streamed := false
		sent := c.prepare(request.with(recovery.repairs()))
		response, failure := attempt(ctx, sent, func(deltas []Delta) {
			// The first words of a reply show that the request was accepted, and the user
			// should read of the repairs before them.
			confirmFixes()
			streamed = true
			observer.deltas(deltas)
		})

		if failure == nil {
			confirmFixes()
			// The model has shown that it starts its thoughts without a tag. Later replies are
			// therefore held until the thought ends. Nothing was refused, so the user gets no
			// notice.
			if response.untaggedReasoning && !sent.traits.UntaggedReasoning {
				observer.repaired(Repaired{Repairs: []record.Repair{{Kind: record.AwaitEndOfThought}}})
			}
			return response, nil
		}
		if ctx.Err() != nil {
			return nil, failure
		}

		if failure.Temporary() {
			again := retries != nil && retries.wait(ctx, failure, observer)
			if !again {
				return nil, failure
			}
			continue
		}

		// The next fix is chosen for the request without the one that did not help.
		discarded := recovery.discardUseless(failure)
		if discarded {
			sent = c.prepare(request.with(recovery.repairs()))
		}
		found := !request.NoRepairs && recovery.tryNext(failure, sent)
		if !found {
			return nil, sent.advise(recovery.giveUp(failure))
		}

		// A refusal in the middle of a stream leaves text that must be withdrawn.
		if streamed {
			observer.retry(Retry{Attempt: len(recovery.tried) + 1, Failure: failure})
		}
	}
}
