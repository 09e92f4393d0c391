package reviewer

import (
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// Request is one call that is up for a decision.
type Request struct {
	Turn messages.TurnID
	Call messages.CallID
	// Subagent names the subagent that made the call. It is empty for the main agent.
	Subagent string
	Action   policy.Action
	// Paths locates the workspace of the agent that made the call, and the user's folders.
	Paths config.Paths
	// Requests are the user's own words, oldest first.
	Requests []string
	// Exchanges are the user's latest answers to the agent, oldest first.
	Exchanges []Exchange
	// Results are what tools gave earlier in the turn, oldest first. They are not trusted.
	Results []string

	// Hooks is what the user's hooks have said, and HookReason why they want a person to be asked.
	Hooks      HookStance
	HookReason string
	// HooksFirst gets the verdict PermissionRequired in place of a question, so that a hook can answer.
	HooksFirst bool
	// Limits are those of the agent's definition and of the turn's slash commands.
	Limits []record.ToolLimits
	// BeforeTurn marks a command that a slash command inserts. Nobody is asked about it, no turn holds it,
	// and it is never confined.
	BeforeTurn bool
}

// Exchange is something that the user has said, with the agent's reply or question before it,
// without which "yes" means nothing.
type Exchange struct {
	// AgentSaid is not trusted.
	AgentSaid    string `json:"untrusted_agent_said"`
	UserAnswered string `json:"user_answered"`
}

// Reason is why a call may not run. The values are told to the model.
type Reason string

const (
	// PolicyDenied means that a rule, or a read-only run, forbids the call.
	PolicyDenied Reason = record.CodePolicyDenied
	// UserDenied means that a person has said no.
	UserDenied Reason = record.CodeUserDenied
	// PermissionRequired means that a person would have to approve, and there is nobody to ask.
	PermissionRequired Reason = record.CodePermissionRequired

	// Caution means that a review has found a danger.
	Caution Reason = record.CodeReviewCaution
	// EvidenceIncomplete means that the action is too large to review.
	EvidenceIncomplete Reason = record.CodeReviewIncomplete
	// Unavailable means that the review has failed.
	Unavailable Reason = record.CodeReviewUnavailable

	// OverBudget means that the limit on tokens leaves none for a review. The call stays open, and is
	// tried again when its turn goes on. The model is not told.
	OverBudget Reason = "over_budget"
)

// Verdict is the decision. Its zero value does not allow the call.
type Verdict struct {
	Allowed bool
	// Approved says that it was a person who allowed the call.
	Approved bool
	// Policy is the policy under which the call was allowed. A search applies it to the files that it
	// comes across, which the call did not name.
	Policy policy.Policy
	// Confinement, if set, has taken the place of a review, so the command must run in it.
	Confinement *process.Confinement

	// Reason is empty if the call is allowed.
	Reason Reason
	// Detail is the rule, the reviewing model's rationale, or the cause of a failure.
	Detail string
}

// Held reports whether a review, rather than a rule or a person, stopped the call.
func (v Verdict) Held() bool {
	return v.Reason == Caution || v.Reason == EvidenceIncomplete || v.Reason == Unavailable
}
