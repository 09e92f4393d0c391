package headless

// This file has the object that `fx ask --json` prints. Scripts depend on its keys, on their order
// and on which of them may be null, so none of that may change. docs/ask.md describes them.

import (
	"errors"
	"math"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/supervisor"
)

// result is that object. Output is all that the model wrote, and FinalOutput is the last reply of a
// completed turn. ResolvedProvider is the provider to which Vercel's AI Gateway passed the last
// request, if it said. Steps counts tool calls. Error is a code, and Message explains it.
type result struct {
	// Type is "result" in the last line of --stream-json.
	Type             string          `json:"type,omitzero"`
	Output           string          `json:"output"`
	FinalOutput      string          `json:"final_output"`
	ExitCode         int             `json:"exit_code"`
	Model            string          `json:"model"`
	ResolvedProvider *string         `json:"resolved_provider"`
	SessionID        string          `json:"session_id"`
	Steps            int             `json:"steps"`
	ToolCalls        []toolCall      `json:"tool_calls"`
	Usage            messages.Usage  `json:"usage"`
	Subagents        []subagentUsage `json:"subagents,omitempty"`
	Error            string          `json:"error,omitzero"`
	AuthFailure      *authFailure    `json:"auth_failure,omitzero"`
	Recovery         *recovery       `json:"recovery,omitzero"`
	Message          string          `json:"error_message,omitzero"`
	// ChangedFiles are relative to the workspace, and sorted.
	ChangedFiles []string `json:"changed_files"`
	DurationMS   int64    `json:"duration_ms"`
	// CostUSD is null if it is unknown.
	CostUSD *float64 `json:"cost_usd"`
	// StructuredOutput is the answer's JSON, if that has matched an output schema.
	StructuredOutput jsontext.Value `json:"structured_output,omitzero"`
}

// costOf returns what a conversation has cost, without the noise of adding up binary fractions, or nil.
func costOf(conversation *supervisor.Conversation) *float64 {
	const precision = 1e9

	usd, known := conversation.Cost()
	if !known {
		return nil
	}
	return new(math.Round(usd*precision) / precision)
}

// fail records the error with which the run ends.
func (r *result) fail(err *messages.Error) {
	r.ExitCode = 1
	r.Error = err.Code
	r.Message = err.Message

	// AuthSource is set only if a credential was refused or could not be renewed, and says which
	// one.
	if err.AuthSource != "" {
		reason := "http_unauthorized"
		if err.Code == messages.CodeCredentialRefreshFailed {
			reason = "credential_refresh_failed"
		}
		r.AuthFailure = &authFailure{Source: err.AuthSource, Reason: reason, HTTPStatus: err.HTTPStatus}
	}

	// An error with an HTTP status is the provider's refusal. Scripts expect its words in the
	// output too.
	if err.HTTPStatus != 0 {
		r.Output += paragraphBreak(r.Output, err.Message) + err.Message + "\n"
	}
}

// dropMissingOutputFiles keeps the result from naming files that have gone since their commands ended,
// as those of the early commands of a long run have.
func (r *result) dropMissingOutputFiles() {
	for _, call := range r.ToolCalls {
		if call.Command == nil || call.Command.OutputFile == nil {
			continue
		}
		if _, err := os.Stat(*call.Command.OutputFile); err != nil {
			call.Command.OutputFile = nil
		}
	}
}

type authFailure struct {
	Source     string `json:"source"`
	Reason     string `json:"reason"`
	HTTPStatus int    `json:"http_status,omitzero"`
}

type subagentUsage struct {
	Name  *string        `json:"name"`
	ID    string         `json:"id"`
	Usage messages.Usage `json:"usage"`

	// finishedTasks is the part of Usage that belongs to tasks which have ended.
	finishedTasks messages.Usage
}

// recovery describes the last retry of a model request.
type recovery struct {
	State        recoveryState `json:"state"`
	Kind         string        `json:"kind"`
	Cause        string        `json:"cause"`
	Attempt      int           `json:"attempt"`
	AttemptLimit int           `json:"attempt_limit"`
	DelaySeconds float64       `json:"delay_seconds"`
	Message      string        `json:"message"`
}

// recoveryState is active while the request is being retried, and recovered once a reply has come.
// If the turn ends before that, it is paused or failed, as the turn is.
type recoveryState string

const (
	recoveryActive    recoveryState = "active"
	recoveryRecovered recoveryState = "recovered"
	recoveryPaused    recoveryState = "paused"
	recoveryFailed    recoveryState = "failed"
)

func newRecovery(retry messages.Retrying) *recovery {
	return &recovery{
		State:        recoveryActive,
		Kind:         "auto_retry",
		Cause:        retry.Cause,
		Attempt:      retry.Attempt,
		AttemptLimit: retry.Limit,
		DelaySeconds: float64(retry.DelayMS) / 1000,
		Message:      retry.Message,
	}
}

// callStatus says how a tool call has ended.
type callStatus string

const (
	callSucceeded callStatus = "success"
	callFailed    callStatus = "error"
)

type toolCall struct {
	Name    string                `json:"name"`
	Status  callStatus            `json:"status"`
	Action  string                `json:"action,omitzero"`
	Error   *messages.ToolError   `json:"error,omitzero"`
	Command *commandResult        `json:"command_result,omitzero"`
	Search  *searchResult         `json:"web_search,omitzero"`
	Fetch   *messages.FetchResult `json:"web_fetch,omitzero"`
	// Deferred says that the call did not run, because the model first had to read the instructions
	// of a folder. That is not a failure.
	Deferred bool `json:"deferred,omitzero"`
}

// newToolCall returns a call that counts as failed until it has finished.
func newToolCall(started messages.ToolStarted) toolCall {
	return toolCall{
		Name:   started.Name,
		Status: callFailed,
		Action: started.Action,
		Error:  &messages.ToolError{Category: record.CategoryRuntimeFailed, Code: "unfinished"},
	}
}

func (c *toolCall) finish(finished messages.ToolFinished) {
	c.Error = finished.Error
	c.Deferred = finished.Deferred
	c.Fetch = finished.Fetch

	if finished.Command != nil {
		c.Command = newCommandResult(finished.Command)
	}

	if finished.Error == nil {
		c.Status = callSucceeded
		if c.Name == record.WebSearch {
			c.Search = &searchResult{Searches: 1}
		}
	}
}

type searchResult struct {
	Searches int `json:"searches"`
	// DurationMS is always null, because the search is part of a model request.
	DurationMS *int64 `json:"duration_ms"`
}

// commandResult describes a shell command. Its two output streams share a pipe, so all output
// counts as stdout. StderrBytes is always 0, and StdoutFile and StderrFile are always null.
type commandResult struct {
	Kind        string  `json:"kind"`
	Command     string  `json:"command"`
	Dir         string  `json:"cwd"`
	ExitCode    *int    `json:"exit_code"`
	Signal      *int    `json:"signal"`
	TimedOut    bool    `json:"timed_out"`
	DurationMS  int64   `json:"duration_ms"`
	StdoutBytes int64   `json:"stdout_bytes"`
	StderrBytes int64   `json:"stderr_bytes"`
	Truncated   bool    `json:"truncated"`
	OutputFile  *string `json:"output_file"`
	StdoutFile  *string `json:"stdout_file"`
	StderrFile  *string `json:"stderr_file"`
	Terminal    string  `json:"terminal_id,omitzero"`
}

func newCommandResult(command *messages.CommandResult) *commandResult {
	kind := "foreground"
	if command.Running {
		kind = "background"
	}

	return &commandResult{
		Kind:        kind,
		Command:     command.Command,
		Dir:         command.Dir,
		ExitCode:    command.ExitCode,
		Signal:      command.Signal,
		TimedOut:    command.TimedOut,
		DurationMS:  command.DurationMS,
		StdoutBytes: command.OutputBytes,
		Truncated:   command.Truncated,
		OutputFile:  output.Nullable(command.OutputFile),
		Terminal:    command.Terminal,
	}
}

// turnError returns why a turn did not complete, or nil if it did. For a paused turn the message
// also says how to go on, unless conversationID is empty, as it is with --no-save.
func turnError(ended messages.TurnEnded, conversationID string) error {
	switch {
	case ended.Error == nil && ended.Outcome == messages.Completed:
		return nil
	case ended.Error == nil:
		return errors.New("the turn was " + string(ended.Outcome))
	}

	// The event's error is shared with other readers, so the hint goes on a copy.
	err := *ended.Error
	if ended.Outcome == messages.Paused && conversationID != "" {
		err.Message += ". To go on: " + finishCommand(conversationID)
	}
	return &err
}

// finishCommand returns the command line that completes a conversation's last turn.
func finishCommand(conversationID string) string {
	return "fx ask --resume " + conversationID + " --finish"
}

// paragraphBreak returns the newlines to put between two texts so that a blank line separates them.
// A caller may pass only the last two bytes of the first text.
func paragraphBreak(before, after string) string {
	if before == "" {
		return ""
	}

	trailing := len(before) - len(strings.TrimRight(before, "\n"))
	leading := len(after) - len(strings.TrimLeft(after, "\n"))
	return strings.Repeat("\n", max(0, 2-trailing-leading))
}

// lastTwo returns the last two bytes of a text, or all of a shorter one.
func lastTwo[Text string | []byte](text Text) string {
	return string(text[max(0, len(text)-2):])
}
