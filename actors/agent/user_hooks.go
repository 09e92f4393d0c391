package agent

// This file runs the user's hooks for the events of a turn, and acts on what they decide. The state says
// when they are due, and package tool raises the events of a call.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// maxHookBlocks is the block of an answer, counted within a turn, that no longer keeps the turn going.
const maxHookBlocks = 8

// runningHooks is the phase in which the hooks of one occasion run.
type runningHooks struct {
	task   taskID
	worker actors.Task
	due    state.RaiseHooks
	// halted says why the agent has interrupted them, and is nil unless it has.
	halted *record.TurnEnded
}

func (a *agent) startHooks(due state.RaiseHooks) {
	task := newTaskID()
	runner := a.config.Tools.UserHooks
	occasion := a.occasionOf(due)

	work := func(ctx context.Context) message {
		return hooksDecided{task: task, decision: runner.Raise(ctx, occasion)}
	}
	crashed := func(err error) message { return hooksDecided{task: task, err: err} }

	a.phase = &runningHooks{task: task, due: due, worker: actors.StartTask(a.self, "hook", work, crashed)}
}

func (a *agent) occasionOf(due state.RaiseHooks) hooks.Occasion {
	occasion := hooks.Occasion{Event: due.Event, Key: fmt.Sprint(due.Occasion), Agent: a.asHooksKnowIt()}
	details := &occasion.Details

	switch due.Event {
	case config.SessionStart:
		occasion.Subject = due.Subject
		details.Source = due.Subject
	case config.UserPromptSubmit:
		details.Prompt = due.Prompt.Text
	case config.SubagentStart:
		occasion.Subject = occasion.Agent.Type

	case config.Stop, config.SubagentStop:
		occasion.Subject = occasion.Agent.Type
		occasion.Recorded = true
		details.StopHookActive = new(a.state.HookContinuations() > 0)
		details.LastAssistantMessage = a.state.Turn().Answer

	default: // The event is about a compaction.
		occasion.Subject = "auto"
		if due.Subject == state.CauseRequested {
			occasion.Subject = "manual"
		}
		details.Trigger = occasion.Subject
		details.CustomInstructions = new(a.state.CompactionFocus())
	}
	return occasion
}

func (a *agent) asHooksKnowIt() hooks.Agent {
	known := hooks.Agent{Type: a.config.Type, Step: a.state.RepliedAt(), Workspace: a.config.Workspace}
	if a.deps.Child != nil {
		known.Subagent = a.deps.Name
		known.Type = cmp.Or(a.deps.Child.Type, hooks.DefaultAgentType)
	}
	return known
}

func (*runningHooks) label() string           { return "running hooks" }
func (p *runningHooks) owns(task taskID) bool { return task == p.task }

func (p *runningHooks) interrupt(*agent) { p.worker.Interrupt() }

func (p *runningHooks) receive(a *agent, r report) {
	result, ok := r.(hooksDecided)
	if !ok {
		return
	}
	a.phase = nil

	if result.err != nil {
		a.publish(messages.Notice{Text: fmt.Sprintf("the %s hooks are passed over: %v", p.due.Event, result.err)})
	}

	decision := result.decision
	heard := &record.HooksHeard{Event: p.due.Event, Context: decision.Context}

	refusal := decision.Reason
	if decision.Halted {
		refusal = decision.HaltReason
	}
	refusal = a.config.Tools.UserHooks.ForUser(refusal)
	isRefused := decision.Blocked || decision.Halted

	switch {
	// A prompt that the hooks have not finished with must not reach the model.
	case p.due.Prompt != nil && p.halted != nil:
		a.dropPrompt(*p.due.Prompt, p.halted.Outcome, p.halted.Error)
	case p.due.Prompt != nil && isRefused:
		a.dropPrompt(*p.due.Prompt, messages.Failed, hookError("has refused the prompt", refusal))

	case p.due.Event == config.PreCompact && p.halted != nil:
		a.keepContext(errCompactionCancelled)
	case p.due.Event == config.PreCompact && isRefused:
		a.refuseCompaction(p.due.Subject, hookError("has refused the compaction", refusal), decision.Halted)

	case p.due.Event == config.Stop || p.due.Event == config.SubagentStop:
		a.hearOfAnswer(heard, decision, refusal)
	case p.due.Event == config.UserPromptSubmit:
		heard.Prompt = p.due.Prompt.Seq
		a.hearOfPrompt(heard)

	default:
		if decision.Halted {
			a.stop(messages.Failed, hookError("has ended the turn", refusal))
		}
		a.commit(heard)
	}
}

func hookError(what, reason string) *messages.Error {
	return &messages.Error{Code: messages.CodeStoppedByHook, Message: "a hook " + what + ": " + reason}
}

func (a *agent) isWaiting(prompt record.Seq) bool {
	return slices.ContainsFunc(a.state.Waiting(), func(p state.Prompt) bool { return p.Seq == prompt })
}

// hearOfPrompt drops what the hooks have said about a prompt that the user has taken back meanwhile.
func (a *agent) hearOfPrompt(heard *record.HooksHeard) {
	if a.isWaiting(heard.Prompt) {
		a.commit(heard)
	}
}

// dropPrompt takes back a waiting prompt. If no other work is there, its sender waits for the end of a
// turn, and so gets one that belongs to none.
func (a *agent) dropPrompt(prompt state.Prompt, outcome messages.Outcome, err *messages.Error) {
	if !a.isWaiting(prompt.Seq) {
		return
	}
	a.commit(&record.Withdrawn{Prompt: prompt.Seq})

	switch {
	case !a.running() && len(a.state.Waiting()) == 0:
		a.publish(messages.TurnEnded{Outcome: outcome, Error: err})
	case err != nil:
		a.publish(messages.Notice{Text: err.Message})
	}
	a.publish(messages.Withdrawn{Prompt: prompt.ID, Text: prompt.Text})
}

// refuseCompaction lets the turn go on for as long as its requests fit, unless a hook has ended it.
func (a *agent) refuseCompaction(cause string, err *messages.Error, halted bool) {
	a.keepContext(err)
	// This keeps the rest of the turn from trying again at every step.
	a.setbacks.CompactionFailed = a.running()

	if halted || cause == state.CauseTooLong {
		a.stop(messages.Failed, err)
	}
}

// hearOfAnswer has the turn go on if the hooks have anything for the model.
func (a *agent) hearOfAnswer(heard *record.HooksHeard, decision hooks.Decision, haltReason string) {
	if a.stopping() {
		return
	}
	heard.Context = decision.ForModel()

	switch {
	case decision.Halted:
		heard.Context = ""
		a.publish(messages.Notice{Text: hookError("has ended the turn", haltReason).Message})

	case heard.Context != "" && a.state.HookContinuations()+1 >= maxHookBlocks:
		heard.Context = ""
		const format = "the %s hooks have blocked %d answers in this turn, so it ends without their consent"
		a.publish(messages.Notice{Text: fmt.Sprintf(format, heard.Event, maxHookBlocks)})

	case heard.Context != "":
		reason := a.config.Tools.UserHooks.ForUser(heard.Context)
		a.publish(messages.Notice{Topic: "hook_status", Text: "a hook has the turn go on: " + reason})
	}
	a.commit(heard)
}
