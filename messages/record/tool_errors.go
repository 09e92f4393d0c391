package record

import "github.com/fx/fx/messages"

// These are the values of messages.ToolError.Category.
const (
	// CategoryRejected means that the call never ran.
	CategoryRejected      = "rejected"
	CategoryCommandFailed = "command_failed"
	CategoryToolFailed    = "tool_failed"
	// CategoryRuntimeFailed means that fx itself could not carry the call out.
	CategoryRuntimeFailed = "runtime_failed"
)

// These values of messages.ToolError.Code say who or what did not let a call run.
const (
	CodePolicyDenied = "policy_denied"
	CodeUserDenied   = "user_denied"
	CodeHookDenied   = "hook_denied"
	// CodePermissionRequired means that a person would have to approve, and none was there.
	CodePermissionRequired = "permission_required"

	// These come from a review by a model. In order: it found a danger, the call was too large to
	// review, or the review itself failed.
	CodeReviewCaution     = "review_caution"
	CodeReviewIncomplete  = "review_evidence_incomplete"
	CodeReviewUnavailable = "review_unavailable"
)

// These values of messages.ToolError.Code say how a call ended that did run.
const (
	CodeNonzeroExit = "nonzero_exit"
	CodeSignal      = "signal"
	// CodeLost means that nobody saw how a command ended, and CodeOutputIncomplete that not all of
	// its output could be stored.
	CodeLost             = "lost"
	CodeOutputIncomplete = "output_incomplete"
	// CodeInterrupted means that the call may or may not have had its effect, as after a crash.
	CodeInterrupted = "interrupted"
)

// These values of messages.ToolError.Code say that a call was stopped from outside, and has not gone wrong itself.
const (
	CodeCancelled      = "cancelled"
	CodeChildCancelled = "child_cancelled"
	// CodeStopped means that a command was stopped on request, or because fx exited.
	CodeStopped = "stopped"
	// CodeNotRun means that the turn ended, for another reason than a cancel, before it got to the call.
	CodeNotRun = "not_run"
)

// IsDenial reports whether a call was refused by a rule, a hook, a review or a person.
func IsDenial(failure *messages.ToolError) bool {
	if failure == nil {
		return false
	}

	switch failure.Code {
	case CodePolicyDenied, CodeUserDenied, CodeHookDenied, CodePermissionRequired,
		CodeReviewCaution, CodeReviewIncomplete, CodeReviewUnavailable:
		return true
	}
	return false
}
