package tool

// This file has the ways in which a call can fail, and turns each into the result that the model
// gets. A failure has a category and a code for programs, and an output for the model.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

// These are the values of messages.ToolError.Code that the agent acts on.
const (
	CodeMalformed     = "malformed_arguments"
	CodeInvalidShell  = "invalid_shell_request"
	CodeNotSaved      = "not_saved"
	CodeWorkspaceGone = "workspace_gone"
)

// These are the other codes that this package gives to a failure.
const (
	codeInvalidArguments = "invalid_arguments"
	codeUnknownTool      = "unknown_tool"
	codeHostDenied       = "host_denied"
	codeSuspended        = "suspended"
	codeToolFailed       = "tool_failed"
	codeInternalError    = "internal_error"
)

// Error is a failure whose output goes to the model as it is. Of any other error the runner makes
// a sentence for the model, and a JSON report for programs.
type Error struct {
	Category string
	Code     string
	Output   string
	// Report, if set, is the JSON that programs get in place of Output.
	Report string
}

func (e *Error) Error() string { return e.Output }

func (e *Error) result() *record.Result {
	result := &record.Result{Output: e.Output, Error: &messages.ToolError{Category: e.Category, Code: e.Code}}
	if e.Report != "" {
		result.Report = &record.Report{JSON: e.Report}
	}
	return result
}

// ErrUnknownOutcome is the error of a call that may or may not have had its effect, as after a
// crash that left no trace of how the call ended.
var ErrUnknownOutcome = &Error{
	Category: record.CategoryRuntimeFailed,
	Code:     record.CodeInterrupted,
	Output:   record.UnknownOutcome,
}

// ErrSuspended is the error of a call that cannot go on because the turn's tokens are used up. The
// agent saves no result for the call, and runs it again when the turn is resumed.
var ErrSuspended = &Error{
	Category: record.CategoryRuntimeFailed,
	Code:     codeSuspended,
	Output:   "The turn has used up its tokens.",
}

// IsSuspended reports whether a result only stands for ErrSuspended.
func IsSuspended(result *record.Result) bool {
	return result.Error != nil && result.Error.Code == codeSuspended
}

// ErrOvertaken is the error of a call whose file someone else changed between the planning and the write.
// The call has had no effect, and the runner plans it again. The model gets this text only if that keeps
// happening.
var ErrOvertaken = errors.New("something else keeps changing the file")

// Rejected returns the error of a call that was not run.
func Rejected(code, output string) error {
	return &Error{Category: record.CategoryRejected, Code: code, Output: output}
}

// RejectedWithReport is like [Rejected], for a tool whose refusals programs get as JSON.
func RejectedWithReport(code, output, report string) error {
	return &Error{Category: record.CategoryRejected, Code: code, Output: output, Report: report}
}

// Invalid returns the error of a call with wrong arguments.
func Invalid(format string, arguments ...any) error {
	return Rejected(codeInvalidArguments, fmt.Sprintf(format, arguments...))
}

// Advised returns the error of a call that ran and failed, with a next step for the model.
func Advised(suggestion, format string, arguments ...any) error {
	return &advisedError{cause: fmt.Errorf(format, arguments...), suggestion: suggestion}
}

// Quoted is [Advised] with some lines of a file, which the model may want to copy.
func Quoted(suggestion, quote, format string, arguments ...any) error {
	return &advisedError{cause: fmt.Errorf(format, arguments...), suggestion: suggestion, quote: quote}
}

type advisedError struct {
	cause      error
	suggestion string
	quote      string
}

func (e *advisedError) Error() string { return e.cause.Error() }

// notRun returns the error of a call that its turn did not get to.
func notRun(ending messages.Outcome) error {
	if ending == messages.Cancelled {
		return Rejected(record.CodeCancelled, "Not run: the user cancelled the turn.")
	}
	return Rejected(record.CodeNotRun, "Not run: the turn was stopped before this call.")
}

// notSaved returns the error of a call whose intent, the record of what it is about to do, could
// not be saved. A cancel is passed on as it is, so that it is reported as one.
func notSaved(cause error) error {
	if errors.Is(cause, actors.ErrInterrupted) {
		return cause
	}
	return &Error{
		Category: record.CategoryRuntimeFailed,
		Code:     CodeNotSaved,
		Output:   "Not run, because fx could not first save what it was about to do: " + cause.Error(),
	}
}

// Crashed returns the result of a call whose tool panicked.
func Crashed(call messages.CallID, err error) *record.Result {
	return &record.Result{
		Call:   call,
		Output: text.Valid(err.Error()) + ". The call may have partly run.",
		Error:  &messages.ToolError{Category: record.CategoryRuntimeFailed, Code: codeInternalError},
	}
}

// report tells the model of a failure or a refusal.
type report struct {
	Type    string `json:"type"`
	Tool    string `json:"tool_name"`
	Message string `json:"message"`
	Reason  string `json:"reason,omitzero"`
	// Held says that a safety review stopped the call, and Denied that a rule or a person did.
	Held   bool `json:"held,omitzero"`
	Denied bool `json:"denied,omitzero"`
	// Advice is what the safety review objected to, and Cause is why there could be no review.
	Advice string `json:"advice,omitzero"`
	Cause  string `json:"review_cause,omitzero"`
	// Suggestion is the next step for the model.
	Suggestion string `json:"suggestion,omitzero"`
}

// plain returns the report as the model gets it.
func (r report) plain() string {
	var sentences []string
	for _, part := range []string{r.Message, r.Advice, r.Cause, r.Suggestion} {
		if part != "" {
			sentences = append(sentences, strings.TrimSuffix(part, ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// ErrorJSON wraps the details of a failure in the object that reports it.
func ErrorJSON[T any](details T) string {
	return `{"error":` + string(wire.Marshal(details)) + "}"
}

// failureResult turns any error into a result.
func failureResult(toolName string, err error) *record.Result {
	if errors.Is(err, actors.ErrInterrupted) {
		err = notRun(messages.Cancelled)
	}
	if gone, ok := errors.AsType[*workspace.GoneError](err); ok {
		err = &Error{Category: record.CategoryRuntimeFailed, Code: CodeWorkspaceGone, Output: gone.Error()}
	}
	if final, ok := errors.AsType[*Error](err); ok {
		return final.result()
	}

	details := report{Type: "tool_execution_failed", Tool: toolName, Message: text.Printable(err.Error())}
	quote := ""
	if advised, ok := errors.AsType[*advisedError](err); ok {
		details.Suggestion = advised.suggestion
		quote = advised.quote
	}
	failure := Error{
		Category: record.CategoryToolFailed,
		Code:     codeToolFailed,
		Output:   "Failed: " + details.plain(),
		Report:   ErrorJSON(details),
	}
	if quote != "" {
		failure.Output += "\n" + quote
	}
	return failure.result()
}

// refusal returns the error of a call that the reviewer did not allow.
func refusal(toolName string, verdict reviewer.Verdict) error {
	details := report{
		Type:       "tool_permission_denied",
		Tool:       toolName,
		Reason:     string(verdict.Reason),
		Held:       verdict.Held(),
		Denied:     !verdict.Held(),
		Suggestion: "Do not try to get the same effect another way. Go on without it, or tell the user what you need.",
	}
	if verdict.Held() {
		details.Type = "tool_review_held"
	}

	switch verdict.Reason {
	// The review is a model request too, and the turn has no tokens left for it.
	case reviewer.OverBudget:
		return ErrSuspended
	case reviewer.PolicyDenied:
		details.Message = "Not run, by the user's choice: " + verdict.Detail + "."
	case reviewer.UserDenied:
		details.Message = "Not run: the user said no."
	case reviewer.PermissionRequired:
		details.Message = "Not run: it needs a person's approval, since " + verdict.Detail +
			", and nobody is there to ask."
	case reviewer.Caution:
		details.Message = "Not run: a safety review saw a danger in it."
		details.Advice = verdict.Detail
	case reviewer.EvidenceIncomplete:
		details.Message = "Not run: " + verdict.Detail + "."
		details.Suggestion = "Do it in smaller steps."
	case reviewer.Unavailable:
		details.Message = "Not run: it needs a safety review, and none could be had."
		details.Cause = verdict.Detail
		details.Suggestion = "Go on with what needs no review, and tell the user what is left."
	}
	return RejectedWithReport(details.Reason, text.WithStatus(details.Reason, details.plain()), ErrorJSON(details))
}
