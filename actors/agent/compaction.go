package agent

// This file replaces the older part of the model's context with a summary. Its cause is the user's
// request, a context that has reached its threshold, or the provider's refusal of a request as too
// long. The agent's setbacks note such a refusal, and a failed compaction, for the choice of its
// next move.

import (
	"context"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/compact"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

var errCompactionCancelled = &messages.Error{
	Code:    messages.CodeCancelled,
	Message: "the compaction was cancelled; the context is as it was",
}

var errTooShort = &messages.Error{
	Code:    messages.CodeNothingToCompact,
	Message: "the conversation is too short to compact",
}

// compacting is the phase in which the model writes the summary.
type compacting struct {
	task   taskID
	worker actors.Task
	// planned lacks only the summary and its cost.
	planned record.Compacted
	// focus is what the user had asked the summary to dwell on when the model was asked for it.
	focus string
	// interrupted discards the summary, even one that was complete by then.
	interrupted bool
}

func (a *agent) startCompaction(cause string) {
	plan, worthwhile := a.state.PlanCompaction(a.inputs(), cause)
	if !worthwhile {
		a.skipCompaction(cause)
		return
	}
	a.publish(messages.Compacting{Cause: cause})

	task := newTaskID()
	summariser := a.summariser(plan)

	work := func(ctx context.Context) message {
		summary, failure := summariser.Summarise(ctx, plan.Job)
		return summarised{task: task, summary: summary, failure: failure}
	}
	crashed := func(err error) message { return summarised{task: task, failure: crashFailure(err)} }

	a.phase = &compacting{
		task:    task,
		worker:  actors.StartTask(a.self, "summary", work, crashed),
		planned: plan.Record,
		focus:   plan.Job.Focus,
	}
}

// summariser tells the user of its retries, and of repairs, which are changes that made the
// provider accept a request. They concern its own request alone, so they are not recorded.
func (a *agent) summariser(plan state.CompactionPlan) compact.Summariser {
	turn := a.turnID()
	client := a.config.Client
	publish := a.deps.Publish

	observer := model.Observer{
		Retry:    func(retry model.Retry) { publish(retryEvent(turn, retry)) },
		Repaired: func(repaired model.Repaired) { publishRepair(publish, repaired) },
	}
	complete := func(ctx context.Context, request model.Request) (*model.Response, *model.Failure) {
		return client.Complete(ctx, request, observer)
	}

	summariser := compact.Summariser{Complete: complete, Request: a.model().EmptyRequest(), Budget: plan.Budget}
	if plan.Job.Conversation != nil {
		summariser.Ongoing = a.nextRequest()
		summariser.Ongoing.ToolChoice = a.sentToolChoice
	}
	return summariser
}

func (*compacting) label() string           { return "compacting" }
func (p *compacting) owns(task taskID) bool { return task == p.task }

func (p *compacting) interrupt(*agent) {
	p.interrupted = true
	p.worker.Interrupt()
}

func (p *compacting) receive(a *agent, r report) {
	result, ok := r.(summarised)
	if !ok {
		return
	}
	a.phase = nil

	failure := result.failure
	switch {
	case failure != nil && failure.Cause == model.OverBudget && a.running():
		// The turn has reached its cap on tokens and will be suspended. Nothing is recorded, so the
		// compaction is due again when the turn goes on.
		a.setbacks.OverBudget = true
		a.publish(messages.Compacted{
			Error: &messages.Error{Code: messages.CodeBudgetExceeded, Message: failure.Message},
		})

	case p.interrupted:
		a.keepContext(errCompactionCancelled)

	case failure != nil:
		a.failCompaction(p.planned.Cause, failure)

	case p.focus != a.state.CompactionFocus():
		// The user has given a focus meanwhile. Nothing is recorded, so the next move asks again with that.

	default:
		a.finishCompaction(p.planned, result.summary)
	}
}

func (a *agent) finishCompaction(compacted record.Compacted, summary compact.Summary) {
	// The handoff is the summary in the words with which the model is given it.
	compacted.Handoff = record.Handoff(summary.Text)
	compacted.Usage = summary.Usage
	compacted.EstimatedTokens = summary.EstimatedTokens

	if a.state.IsUnwanted(&compacted) {
		a.keepContext(errTooShort)
		return
	}

	before := a.state.ContextTokens()
	a.commit(&compacted)
	a.setbacks.TooLong = nil
	a.setbacks.CompactionFailed = false

	a.publish(messages.Compacted{TokensBefore: before, TokensAfter: a.state.ContextTokens()})
}

// skipCompaction is for a context with nothing to summarise. Only a user who asked hears of it.
func (a *agent) skipCompaction(cause string) {
	var err *messages.Error
	if a.state.CompactionRequested(a.deps.ResumedAfter) {
		err = errTooShort
	}

	refusal := a.setbacks.TooLong
	a.keepContext(err)

	// The provider has refused the request for its length, and nothing can make it shorter.
	if cause == state.CauseTooLong {
		a.stop(outcomeOf(refusal), requestError(refusal, ""))
	}
}

// failCompaction lets the turn go on for as long as its requests fit.
func (a *agent) failCompaction(cause string, failure *model.Failure) {
	full := cause == state.CauseThreshold && a.state.ContextTokens() >= a.model().UsableInput()
	err := compactionError(failure, a.config.Client.Credential.Source)

	a.keepContext(err)
	// This keeps the rest of the turn from trying again at every step.
	a.setbacks.CompactionFailed = a.running()

	if full || cause == state.CauseTooLong {
		a.stop(outcomeOf(failure), err)
	}
}

// keepContext records that a compaction came to nothing. It publishes the reason, if there is one.
func (a *agent) keepContext(reason *messages.Error) {
	tokens := a.state.ContextTokens()

	a.commit(&record.NotCompacted{})
	a.setbacks.TooLong = nil
	a.setbacks.CompactionFailed = false

	if reason != nil {
		a.publish(messages.Compacted{TokensBefore: tokens, TokensAfter: tokens, Error: reason})
	}
}
