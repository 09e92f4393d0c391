package agent

// This file ends a turn, or suspends it when it has reached its cap on tokens.

import (
	"context"
	"fmt"
	"strings"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// awaitingHook is the phase in which the hooks, functions of a program that embeds fx, see the answer
// and may have the turn go on.
type awaitingHook struct {
	task   taskID
	worker actors.Task
}

func (a *agent) submitAnswer() {
	task := newTaskID()
	hook := a.config.Hooks
	event := hooks.Event{Point: hooks.AtAnswer, Answer: a.state.Turn().Answer}

	work := func(ctx context.Context) message {
		return hookResult{task: task, followUp: hook.Run(ctx, event).FollowUp}
	}
	crashed := func(err error) message { return hookResult{task: task, err: err} }

	a.phase = &awaitingHook{task: task, worker: actors.StartTask(a.self, "hook", work, crashed)}
}

func (*awaitingHook) label() string           { return "working" }
func (p *awaitingHook) owns(task taskID) bool { return task == p.task }
func (p *awaitingHook) interrupt(*agent)      { p.worker.Interrupt() }

func (*awaitingHook) receive(a *agent, r report) {
	result, ok := r.(hookResult)
	if !ok {
		return
	}
	a.phase = nil

	switch {
	case result.err != nil:
		a.stop(messages.Failed, &messages.Error{Code: messages.CodeInternalError, Message: result.err.Error()})
	case !a.stopping():
		// An empty text records that the hooks have accepted the answer.
		followUp := text.Valid(strings.TrimSpace(result.followUp))
		a.commit(&record.Continued{Text: followUp})
	}
}

func (a *agent) endTurn(outcome messages.Outcome, err *messages.Error) {
	turn := a.state.Turn()

	event := messages.TurnEnded{Turn: turn.ID, Outcome: outcome, Error: err}
	if outcome == messages.Completed {
		event.Answer = turn.Answer
		event.StructuredOutput = turn.Verification.Value
	}
	a.saveEnd(&record.TurnEnded{Outcome: outcome, Error: err}, event)
}

// suspendTurn leaves the turn as a kill would, so that the user's Finish command takes up its open calls,
// and its subagents, where they were.
func (a *agent) suspendTurn() {
	budget := a.config.Client.Budget

	const overTokens = "the turn has reached its cap of %d tokens (max_tokens_total) and is paused, " +
		"with its work kept; finishing it allows as many again"
	const overCost = "the turn has reached its cap of $%g (--max-cost) and is paused, " +
		"with its work kept; finishing it allows as much again"

	err := &messages.Error{Code: messages.CodeBudgetExceeded, Message: fmt.Sprintf(overTokens, budget.Cap)}
	if budget.OverCost() {
		err.Message = fmt.Sprintf(overCost, budget.CapUSD)
	}
	if budget.PoolExhausted() {
		err.Message = "the batch has reached its cap, so the turn is paused, with its work kept"
	}

	// The open calls are announced again when the turn goes on.
	clear(a.announced)

	event := messages.TurnEnded{Turn: a.turnID(), Outcome: messages.Paused, Error: err}
	a.saveEnd(&record.Suspended{Error: err}, event)
}

// saving is the phase in which the last record of a turn reaches the disk.
type saving struct{ task taskID }

// saveEnd appends a turn's last record, and publishes the event once that is on disk. The
// journal's goroutine publishes it, so that happens exactly once even if the agent restarts.
func (a *agent) saveEnd(body record.Body, event messages.TurnEnded) {
	// A turn that this process only closes had no TurnStarted event, so it gets no TurnEnded.
	wasRunning := a.running()

	a.commit(body)
	a.resetBudget()
	a.setbacks = state.Setbacks{}

	task := newTaskID()
	self := a.self
	publish := a.deps.Publish
	a.phase = &saving{task: task}

	a.deps.Journal.Flush(func(err error) {
		if err != nil {
			event = messages.TurnEnded{Turn: event.Turn, Outcome: messages.Paused, Error: saveError(err)}
		}
		event.Resumable = view.Resumable(event.Outcome)

		if wasRunning {
			publish(event)
		}
		self.Post(turnSaved{task: task})
	})
}

func (*saving) label() string              { return "working" }
func (p *saving) owns(task taskID) bool    { return task == p.task }
func (*saving) interrupt(*agent)           {}
func (*saving) receive(a *agent, _ report) { a.phase = nil }

// resetBudget starts the count of tokens afresh. The cap is on the main agent's turn, so a
// subagent leaves the count alone.
func (a *agent) resetBudget() {
	meter := a.config.Client.Budget.Meter
	if a.deps.Child == nil && meter != nil {
		meter.Reset()
	}
}
