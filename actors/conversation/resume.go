package conversation

// This file deals with the work that an earlier process left unfinished, after a crash, a pause
// or a hand-over to another process. Opening a conversation continues none of it. The user does
// that with the Finish command.

import (
	"reflect"
	"slices"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// pendingWork is what a conversation's records leave unfinished.
type pendingWork struct {
	// limits has the permission mode, the read-only flag, the token cap and the terms that the work ran
	// under. It is nil if there is no such work.
	limits *record.ModelSelected
	// subagents are those that still owe the user a reply.
	subagents []string
	// tokensSpent is what the open turn has spent of its token cap (max_tokens_total), so that a
	// crash does not give it a fresh allowance.
	tokensSpent int64
	// usdSpent is the same for its cap on the cost.
	usdSpent float64
}

func findPendingWork(visible []record.Record) *pendingWork {
	var log workLog
	for _, r := range visible {
		log.apply(r)
	}
	return log.pending()
}

// workLog follows what a conversation's visible records leave unfinished.
type workLog struct {
	// work lacks its limits, which are those of selected.
	work     pendingWork
	selected *record.ModelSelected
	// unfinished says that the main agent has work left.
	unfinished bool
}

func (l *workLog) pending() *pendingWork {
	pending := l.work
	if l.unfinished || len(pending.subagents) > 0 {
		pending.limits = l.selected
	}
	return &pending
}

func (l *workLog) apply(r record.Record) {
	work := &l.work
	isMain := r.Agent == record.MainAgent

	switch body := r.Body.(type) {
	case *record.ModelSelected:
		l.selected = body

	case *record.Prompt:
		// Finish also starts the turn of a prompt that a kill has left waiting.
		l.unfinished = l.unfinished || isMain

		// A prompt that a call has sent carries that call's Operation id. Any other comes from the
		// user.
		if !isMain && body.Operation == "" && !slices.Contains(work.subagents, r.Agent) {
			work.subagents = append(work.subagents, r.Agent)
		}

	case *record.TurnResumed:
		l.unfinished = l.unfinished || isMain

	// A turn is suspended when it reaches its cap, and finishing it allows as many tokens again.
	case *record.TurnStarted, *record.Suspended:
		if isMain {
			l.unfinished = true
			work.tokensSpent = 0
			work.usdSpent = 0
		}

	case *record.TurnEnded:
		work.subagents = slices.DeleteFunc(work.subagents, func(id string) bool { return id == r.Agent })
		if isMain {
			// Finish also takes up a cancelled turn, which must keep its limits.
			l.unfinished = body.Outcome != messages.Completed
			work.tokensSpent = 0
			work.usdSpent = 0
		}

	case *record.Reply:
		work.charge(body.Usage, body.EstimatedTokens)
	case *record.Compacted:
		work.charge(body.Usage, body.EstimatedTokens)
	case *record.CostCharged:
		work.usdSpent += body.USD
	case *record.UsageCharged:
		work.charge(body.Usage, body.EstimatedTokens)
	}
}

// charge counts one request. The estimate covers only what the provider did not report.
func (p *pendingWork) charge(reported messages.Usage, estimated int64) {
	p.tokensSpent += estimated
	if reported.Input != nil {
		p.tokensSpent += *reported.Input
	}
	if reported.Output != nil {
		p.tokensSpent += *reported.Output
	}
}

// resumePending continues the work that the previous process left unfinished. It restores that
// turn's limits, and wakes the subagents that still owe the user a reply.
//
// It acts at most once, and not at all after the user has sent a new prompt.
func (a *actor) resumePending() {
	pending := a.state.pending
	if pending == nil {
		return
	}
	a.state.pending = nil

	if pending.limits != nil {
		a.restoreLimits(pending.limits)
	}

	for _, id := range pending.subagents {
		a.startSubagentWork()
		a.children.subagents.Wake(id)
	}
}

func (a *actor) restoreLimits(limits *record.ModelSelected) {
	next := a.state.config

	if limits.ReadOnly && !next.Settings.ReadOnly {
		next.Settings.ReadOnly = true
		a.publish(messages.Notice{Topic: "permissions", Text: "the turn goes on read-only, as it was begun"})
	}

	if mode := a.modeToFinishIn(limits); mode != next.Settings.Mode {
		next.Settings.Mode = mode
		notice := "the turn goes on in " + string(mode) + " mode, as it was begun"
		a.publish(messages.Notice{Topic: "permissions", Text: notice})
	}

	// A cap that was given when this process opened the conversation takes precedence.
	if !a.deps.Options.OwnTokenCap {
		a.state.restoredCap = limits.MaxTokensTotal
	}

	if limits.Terms != nil {
		saved := *limits.Terms
		if a.deps.Options.NoSavedGrants {
			saved.Allow = nil
		}

		a.state.terms = config.MergeTerms(saved, a.deps.Options.Terms)
		const notice = "the turn goes on with the limits and rules that it was begun with"
		a.publish(messages.Notice{Topic: "permissions", Text: notice})
	}

	a.setConfig(next)
}

// modeToFinishIn returns the stricter of the present permission mode and that of the unfinished work. A mode
// that the user has picked for this process stands, but one from the settings loosens nothing.
func (a *actor) modeToFinishIn(limits *record.ModelSelected) messages.Mode {
	present := a.state.config.Settings.Mode
	if a.deps.Options.OwnMode || a.state.modeChosen {
		return present
	}

	// A record of an earlier release has no mode, and so comes before all of these.
	byStrictness := []messages.Mode{messages.ModeFullAccess, messages.ModeAuto, messages.ModeAsk}
	if slices.Index(byStrictness, limits.Mode) > slices.Index(byStrictness, present) {
		return limits.Mode
	}
	return present
}

// liftRestoredLimits lets the settings and the options decide again, once the turn that had its own limits
// has completed. A restored read-only flag stays on, and so do a list of tools and the rules that deny,
// because only the user may widen what is allowed.
func (a *actor) liftRestoredLimits() {
	terms := a.deps.Options.Terms
	terms.Tools = a.state.terms.Tools
	terms.Deny = a.state.terms.Deny

	if a.state.restoredCap == 0 && reflect.DeepEqual(terms, a.state.terms) {
		return
	}
	a.state.restoredCap = 0
	a.state.terms = terms
	a.pushConfig()

	// The next prompt may be in the journal already. Saving the selection now keeps a crash from
	// restoring the cap for that prompt's turn.
	a.save()
}

// startClock gives the work that is about to be asked for the whole time limit, unless it joins other work.
func (a *actor) startClock() {
	if a.state.busy {
		return
	}

	a.state.clockStarted = time.Now()
	if a.state.terms.TimeLimitMS > 0 && a.deps.Options.Deadline.IsZero() {
		a.pushConfig()
	}
}

// deadline returns when a running turn is paused, or the zero time.
func (a *actor) deadline() time.Time {
	limit := time.Duration(a.state.terms.TimeLimitMS) * time.Millisecond
	isTimed := limit > 0 && !a.state.clockStarted.IsZero()

	if isTimed && a.deps.Options.Deadline.IsZero() {
		return a.state.clockStarted.Add(limit)
	}
	return a.deps.Options.Deadline
}
