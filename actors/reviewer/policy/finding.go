package policy

import (
	"slices"

	"github.com/fx/fx/messages/config"
)

// maxSubjectBytes limits how much of a path or a command a decision's reason quotes.
const maxSubjectBytes = 200

// finding is what is known about one part of an action, such as a path or one command of a line.
type finding struct {
	// subject names the part in the reason of a decision.
	subject string
	// rule is the rule that decides the part. If it is nil, the mode decides.
	rule *config.Rule
	// concern says why auto mode wants the part reviewed. If it is empty, the part is "routine".
	concern string
	// harmless says that not even ask mode requires permission for the part. A rule can still stop it.
	harmless bool
	// mayChange says that a read-only run must deny the part.
	mayChange bool
	// onlyReads marks a command, or the source of a redirection, that is known to change nothing.
	onlyReads bool
}

// findings are the parts of one action. Their order does not affect the step that is decided. It
// only selects the part that the reason names.
type findings []finding

func (parts findings) firstThatMayChange() (finding, bool) {
	return parts.first(func(part finding) bool {
		return part.mayChange
	})
}

func (parts findings) firstWithRule(effect config.Effect) (finding, bool) {
	return parts.first(func(part finding) bool {
		return part.rule != nil && part.rule.Effect == effect
	})
}

// firstNeedingPermission returns the first part that has no rule and is not harmless. Sensitive is
// [Action.Sensitive]. If it is set, no part counts as harmless.
func (parts findings) firstNeedingPermission(sensitive bool) (finding, bool) {
	return parts.first(func(part finding) bool {
		return part.rule == nil && (sensitive || !part.harmless)
	})
}

// firstConcern returns the first part that has no rule and is not routine.
func (parts findings) firstConcern() (finding, bool) {
	return parts.first(func(part finding) bool {
		return part.rule == nil && part.concern != ""
	})
}

func (parts findings) allHarmless() bool {
	return !slices.ContainsFunc(parts, func(part finding) bool {
		return !part.harmless
	})
}

func (parts findings) first(accept func(finding) bool) (finding, bool) {
	for _, part := range parts {
		if accept(part) {
			return part, true
		}
	}
	return finding{}, false
}
