package policy

import (
	"fmt"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// This file decides an action from its parts, such as the commands of a line. A part is routine if
// auto mode lets it run without a review. One that is not routine has a concern, which says why.

// Policy holds everything that decides a call without asking anyone. Its methods change nothing,
// so any goroutine may use a copy.
type Policy struct {
	Mode messages.Mode
	// ReadOnly denies whatever may change something, in every mode.
	ReadOnly bool
	Rules    config.Rules
	// Paths locates the workspace, the user's home folder and fx's own, ~/.fx.
	Paths config.Paths
	// Directories are additional folders that count as part of the workspace.
	Directories []string
	// Remembered holds the conversation's saved rules, each for one exact action.
	Remembered []record.Remembered
	// Grants holds what a person has allowed by answering "always".
	Grants []Grant

	// limits come from slash commands and agent definitions; see limits.go.
	limits []record.ToolLimits
	// toParent leads from a subagent's worktree to the conversation's files; see worktree.go.
	toParent config.Worktree
}

// NewPolicy returns the policy that the settings describe. It has no grants.
func NewPolicy(settings config.Settings, paths config.Paths, remembered []record.Remembered) Policy {
	return Policy{
		Mode:        settings.Mode,
		ReadOnly:    settings.ReadOnly,
		Rules:       settings.Rules,
		Paths:       paths,
		Directories: settings.Directories,
		Remembered:  remembered,
	}
}

// Step is what has to happen to a call next.
type Step string

const (
	// Deny refuses the call.
	Deny Step = "deny"
	// AskPerson leaves the decision to the user.
	AskPerson Step = "ask"
	// Review leaves the decision to a model.
	Review Step = "review"
	// Allow lets the call run.
	Allow Step = "allow"
)

// These are the values of [Decision.Source]. "fx permissions check --json" prints them.
const (
	SourceReadOnly   = "read_only"  // The run is read-only.
	SourceMode       = "mode"       // The mode is full access or ask.
	SourceRule       = "rule"       // A rule from the settings matches.
	SourceRemembered = "remembered" // A remembered rule names the action.
	SourceGrant      = "grant"      // A person has answered "always".
	SourceRoutine    = "routine"    // The action is routine, and the mode is auto.
	SourceConfined   = "confined"   // A confinement takes the place of the review.
	SourceDefault    = "default"    // Nothing else applies.
)

// Decision is the next step for a call, and the reason for it.
type Decision struct {
	Step Step
	// Source says what decided. It is one of the Source constants.
	Source string
	// Reason explains the decision to a person or a model.
	Reason string
	// Rule is the rule that decided, if Source is SourceRule.
	Rule *config.Rule
	// Confinement can be set if the step is Review. Whoever enforces it may then skip the review.
	Confinement *process.Confinement
}

// IfConfined returns the decision as it is for a caller that enforces its Confinement.
func (d Decision) IfConfined() Decision {
	if d.Step != Review || d.Confinement == nil {
		return d
	}

	const reason = "it runs confined, so that it can only read the workspace and print"
	return Decision{Step: Allow, Source: SourceConfined, Reason: reason, Confinement: d.Confinement}
}

// Decide returns the next step for an action. The package comment lists the checks in their order.
func (p Policy) Decide(action Action) Decision {
	parts := p.examine(action)
	decision := p.decideParts(action, parts)

	if decision.Step == Review {
		decision.Confinement = p.confinementFor(action)
	}
	if decision.Step != AskPerson {
		return decision
	}

	switch {
	case p.onlyFails(action):
		return Decision{Step: Allow, Source: SourceDefault, Reason: "the edit cannot be made, so it changes nothing"}
	case decision.Source == SourceMode && onlyReads(action, parts):
		if risk := p.searchRisk(action); risk != "" {
			decision.Reason = risk
			return decision
		}
		if part, ok := parts.firstWithRule(config.Allow); ok {
			return decidedByRule(Allow, part)
		}
		return Decision{Step: Allow, Source: SourceDefault, Reason: "it only reads"}
	}
	return decision
}

func (p Policy) decideParts(action Action, parts findings) Decision {
	if part, ok := parts.firstThatMayChange(); ok && p.ReadOnly {
		return Decision{
			Step:   Deny,
			Source: SourceReadOnly,
			Reason: "this run is read-only, and " + part.subject + " may change something",
		}
	}
	if part, ok := p.forbiddenPart(action); ok {
		return decidedByRule(Deny, part)
	}
	if p.Mode == messages.ModeFullAccess {
		return Decision{Step: Allow, Source: SourceMode, Reason: "full access checks nothing"}
	}
	if part, ok := parts.firstWithRule(config.Deny); ok {
		return decidedByRule(Deny, part)
	}
	if rule, ok := p.rememberedRule(p.asInParent(action)); ok {
		return Decision{
			Step:   Step(rule.Effect),
			Source: SourceRemembered,
			Reason: fmt.Sprintf("the remembered rule %d says %s", rule.ID, rule.Effect),
		}
	}
	if p.isGranted(action) || p.isGranted(p.asInParent(action)) {
		return Decision{Step: Allow, Source: SourceGrant, Reason: "the user has allowed it for this run"}
	}
	if part, ok := parts.firstWithRule(config.Ask); ok {
		return decidedByRule(AskPerson, part)
	}

	// From here on, every part that has a rule is allowed by it.
	if part, ok := parts.firstNeedingPermission(action.Sensitive); ok {
		return p.decideByMode(parts, part)
	}
	if part, ok := parts.firstWithRule(config.Allow); ok {
		return decidedByRule(Allow, part)
	}
	return Decision{Step: Allow, Source: SourceDefault, Reason: "it needs no permission"}
}

// decideByMode decides an action that the rules leave open. Undecided is its first part that
// needs permission and has no rule.
func (p Policy) decideByMode(parts findings, undecided finding) Decision {
	// A part that changes something explains the decision better than one that reads, and one that is
	// not routine better still.
	if changing, ok := parts.first(func(part finding) bool { return part.rule == nil && part.mayChange }); ok {
		undecided = changing
	}
	worrying, hasConcern := parts.firstConcern()
	if hasConcern {
		undecided = worrying
	}

	switch {
	case p.Mode == messages.ModeAsk:
		return Decision{
			Step:   AskPerson,
			Source: SourceMode,
			Reason: "the permission mode is ask, and no rule allows " + undecided.subject,
		}
	case hasConcern:
		return Decision{
			Step:   Review,
			Source: SourceDefault,
			Reason: undecided.subject + ": " + undecided.concern,
		}
	}
	return Decision{Step: Allow, Source: SourceRoutine, Reason: "it is routine"}
}

func decidedByRule(step Step, part finding) Decision {
	rule := part.rule
	reason := fmt.Sprintf("the rule %q: {%q: %q} matches %s",
		rule.Category, rule.Pattern, rule.Effect, part.subject)
	return Decision{Step: step, Source: SourceRule, Reason: reason, Rule: rule}
}
