package reviewer

// This file takes each call from the policy's decision to a verdict, by way of a person or a
// model where the policy says so. A call is "held" if a model's review has stopped it, either by
// finding a danger or by failing.

import (
	"context"
	"slices"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// maxFailedReviews is how many reviews may fail in one turn before no more are tried.
const maxFailedReviews = 64

type actor struct {
	self    *actors.Self[message]
	config  *Config
	publish func(messages.Event)

	// grants are what a person has allowed by answering "always". They are not saved.
	grants []policy.Grant
	// clearedHosts are those to which a review has allowed a fetch.
	clearedHosts []string

	// open has the calls that wait for a person or a model.
	open map[messages.CallID]*decide
	// reviews has a task for each open call that waits for a model. The others wait for a person.
	reviews map[messages.CallID]actors.Task

	// turn is the latest turn that has had a call. The two fields below start afresh with each turn.
	turn messages.TurnID
	// held has the verdicts on the actions that were held, by Action.Identity. They stand for the
	// whole turn, so that asking again and again cannot wear a reviewer down.
	held          map[string]Verdict
	failedReviews int
}

func newActor(config *Config, publish func(messages.Event)) *actor {
	return &actor{
		config:  config,
		publish: publish,
		open:    map[messages.CallID]*decide{},
		reviews: map[messages.CallID]actors.Task{},
		held:    map[string]Verdict{},
	}
}

func (a *actor) Start(self *actors.Self[message]) { a.self = self }

func (a *actor) Receive(_ *actors.Self[message], m message) {
	switch m := m.(type) {
	case configChanged:
		*a.config = m.config
		a.releaseAllowed()
	case *decide:
		a.consider(m)
	case answered:
		a.onAnswered(m.answer)
	case reviewed:
		a.onReviewed(m)
	case withdraw:
		a.reviews[m.call].Stop() // Stopping the zero Task does nothing.
		a.close(m.call)
	case *listGrants:
		m.Reply(a.describeGrants())
	case dropGrants:
		a.grants = nil
	}
}

func (a *actor) Status() actors.Status {
	switch {
	case len(a.open) > len(a.reviews):
		return actors.Status{State: actors.WaitingForUser, Label: "waiting for approval"}
	case len(a.reviews) > 0:
		return actors.Status{State: actors.Working, Label: "reviewing"}
	}
	return actors.Status{State: actors.Idle, Label: "idle"}
}

// consider takes the step that the policy decides on.
func (a *actor) consider(asked *decide) {
	if asked.call.Turn > a.turn {
		a.turn = asked.call.Turn
		a.failedReviews = 0
		clear(a.held)
	}

	decision := a.decide(asked.call)
	switch {
	case decision.Step == policy.Allow:
		a.allow(asked, policy.Allow)
	case decision.Step == policy.Deny:
		asked.Reply(Verdict{Reason: PolicyDenied, Detail: decision.Reason})
	case decision.Step == policy.Review && decision.Confinement != nil && !asked.call.BeforeTurn:
		asked.Reply(Verdict{Allowed: true, Policy: a.policyFor(asked.call), Confinement: decision.Confinement})
	case decision.Step == policy.Review:
		a.startReview(asked, decision.Reason)
	case a.config.Attended && !asked.call.HooksFirst && !asked.call.BeforeTurn: // The step is AskPerson.
		a.open[asked.call.Call] = asked
		asked.offered = a.offeredRule(asked.call)

		question := a.question(asked.call, decision.Reason)
		question.Rule = asked.offered
		a.publish(question)
	default:
		asked.Reply(Verdict{Reason: PermissionRequired, Detail: decision.Reason})
	}
}

// decide asks the policy, and tells it what has been granted and cleared so far.
func (a *actor) decide(call Request) policy.Decision {
	action := call.Action
	if action.Fetch != nil && slices.Contains(a.clearedHosts, action.Fetch.Host) {
		// The policy wants no review of a fetch from a familiar host.
		fetch := *action.Fetch
		fetch.Familiar = true
		action.Fetch = &fetch
	}

	rules := a.policyFor(call)
	rules.Grants = a.grants
	return call.withHooks(rules.DecideWithinLimits(action))
}

// policyFor returns the policy for the agent that made a call, without a person's grants.
func (a *actor) policyFor(call Request) policy.Policy {
	rules := a.config.Policy.Within(call.Limits...).At(call.Paths)

	// The user had rules remembered for the main agent. Only the denials extend to a subagent.
	if call.Subagent != "" {
		allows := func(rule record.Remembered) bool { return policy.Step(rule.Effect) != policy.Deny }
		rules.Remembered = slices.DeleteFunc(slices.Clone(rules.Remembered), allows)
	}
	return rules
}

func (a *actor) allow(asked *decide, passed policy.Step) {
	asked.Reply(Verdict{Allowed: true, Approved: passed == policy.AskPerson, Policy: a.policyFor(asked.call)})
}

// allowUnlessStricter lets a call run that a person or a review has accepted; passed says which. If
// the policy has become stricter while the call waited, the call is considered again.
func (a *actor) allowUnlessStricter(asked *decide, passed policy.Step) {
	now := a.decide(asked.call).Step
	needsPerson := now == policy.AskPerson && passed != policy.AskPerson

	if now == policy.Deny || needsPerson {
		a.consider(asked)
		return
	}
	a.allow(asked, passed)
}

// close ends the wait for a call, and returns the request to reply to, or nil if it was not open.
func (a *actor) close(call messages.CallID) *decide {
	asked := a.open[call]
	delete(a.open, call)
	delete(a.reviews, call)
	return asked
}

// question returns the event that asks a person about a call.
func (a *actor) question(call Request, reason string) messages.ApprovalNeeded {
	action := call.Action
	question := messages.ApprovalNeeded{
		Turn:      call.Turn,
		Call:      call.Call,
		Subagent:  call.Subagent,
		Name:      action.Tool,
		Arguments: action.Arguments,
		Subject:   action.Subject(),
		Reason:    reason,
		Always:    a.policyFor(call).GrantFor(action).Scope,
	}

	if command := action.Command; command != nil {
		if command.Dir != call.Paths.Workspace {
			question.Dir = command.Dir
		}
		// Into is set if the call types keys into a running command, which the person must be shown.
		if command.Into != nil {
			question.Into = command.Into.Command
		}
	}

	if action.Change != nil {
		question.Diff = action.Change.Diff
		question.Change = action.Change.File
	}
	if a.policyFor(call).HidesOldContent(action) {
		question.Diff = policy.WithoutOldLines(question.Diff)
		question.Change = nil
	}
	return question
}

// offeredRule returns the pattern of a rule that would spare the question about a call, or "".
func (a *actor) offeredRule(call Request) string {
	if call.Hooks == HookAsks {
		return ""
	}

	rules := a.policyFor(call)
	rules.Grants = a.grants
	return rules.OfferedRule(call.Action)
}

// releaseAllowed ends the questions about calls that a new rule allows, such as those of other subagents.
func (a *actor) releaseAllowed() {
	for call, asked := range a.open {
		if _, underReview := a.reviews[call]; underReview {
			continue
		}

		decision := a.decide(asked.call)
		if decision.Step == policy.Allow && decision.Source == policy.SourceRule {
			a.publish(messages.InputDone{Call: call})
			a.allow(a.close(call), policy.Allow)
		}
	}
}

func (a *actor) onAnswered(answer messages.Approve) {
	// Nobody was asked about a call that a model is reviewing, so no answer can be about it.
	if _, underReview := a.reviews[answer.Call]; underReview {
		return
	}

	asked := a.close(answer.Call)
	if asked == nil {
		return
	}
	if !answer.Allowed {
		asked.Reply(Verdict{Reason: UserDenied})
		return
	}

	if answer.Always {
		a.grants = append(a.grants, a.policyFor(asked.call).GrantFor(asked.call.Action))
	}
	if answer.Rule && asked.offered != "" {
		a.grants = append(a.grants, policy.GrantOfRule(asked.offered))
		a.releaseAllowed()
	}
	a.allowUnlessStricter(asked, policy.AskPerson)
}

func (a *actor) describeGrants() []string {
	var descriptions []string
	for _, grant := range a.grants {
		descriptions = append(descriptions, grant.Description)
	}
	return descriptions
}

func (a *actor) startReview(asked *decide, concern string) {
	call := asked.call

	if verdict, held := a.held[call.Action.Identity()]; held {
		asked.Reply(verdict)
		return
	}
	if a.failedReviews >= maxFailedReviews {
		asked.Reply(Verdict{Reason: Unavailable, Detail: "too many reviews have failed in this turn"})
		return
	}

	call.Action = a.policyFor(call).ForReview(call.Action)
	model := a.config.ModelReviewer
	review := func(ctx context.Context) message {
		return reviewed{call: call.Call, verdict: model.review(ctx, call, concern)}
	}
	failed := func(err error) message {
		return reviewed{call: call.Call, verdict: Verdict{Reason: Unavailable, Detail: err.Error()}}
	}

	a.open[call.Call] = asked
	a.reviews[call.Call] = actors.StartTask(a.self, "review", review, failed)
}

func (a *actor) onReviewed(result reviewed) {
	asked := a.close(result.call)
	if asked == nil {
		return
	}
	action := asked.call.Action

	if result.verdict.Allowed {
		if action.Fetch != nil {
			a.clearedHosts = append(a.clearedHosts, action.Fetch.Host)
		}
		a.allowUnlessStricter(asked, policy.Review)
		return
	}

	if result.verdict.Held() && !asked.call.BeforeTurn {
		a.held[action.Identity()] = result.verdict
	}
	if result.verdict.Reason == Unavailable {
		a.failedReviews++
	}
	asked.Reply(result.verdict)
}
