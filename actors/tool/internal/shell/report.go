package shell

// This file turns a command's status and output into the result of a call.

import (
	"slices"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

// maxReportBytes is the most that one result takes of any model's context.
const maxReportBytes = 16 << 10

const sandboxNotice = "Commands run in a sandbox. If access was denied here, that is the likely cause: " +
	"it allows writes only in the workspace, $TMPDIR and build caches, and hides ~/.fx. Do not work around it. " +
	"If the task needs more, tell the user, who can add a folder with --add-dir."

// unconfinedComment in a command line asks for a review in place of confinement.
const unconfinedComment = "# unconfined"

// confinementNotice comes with every result of a confined command. Its output need not show what it was
// denied, since a program may swallow an error, or take a missing variable for a default.
const confinementNotice = "It ran confined: read-only, in the project, without network, secrets or most variables. " +
	"Only if that broke it, repeat it with the first line `" + unconfinedComment + "`."

// denialSigns are what programs print when the sandbox stops them. "peration" lacks its first
// letter so that it matches both "Operation" and "operation".
var denialSigns = []string{
	"Permission denied", ": permission denied", "peration not permitted",
	"EACCES", "EPERM", "AccessDenied", "no new privileges",
}

// report is the JSON that scripts and editors get. The model gets the text that its method plain returns.
type report struct {
	ID         string        `json:"session_id,omitzero"`
	State      process.State `json:"state"`
	ExitCode   *int          `json:"exit_code,omitzero"`
	Signal     *int          `json:"signal,omitzero"`
	DurationMS int64         `json:"duration_ms"`
	Accepted   *int          `json:"accepted_bytes,omitzero"`
	Matched    *bool         `json:"wait_for_matched,omitzero"`
	Error      string        `json:"error,omitzero"`
	Notice     string        `json:"notice,omitzero"`
	// Incomplete says that some output could not be stored or read. Truncated says that Output was
	// cut to fit. Handle lets the model read the stored output with read_tool_result.
	Incomplete bool   `json:"output_incomplete,omitzero"`
	Truncated  bool   `json:"output_truncated,omitzero"`
	Handle     string `json:"full_output_handle,omitzero"`
	// Screen is set if Output ends with the text of the terminal's screen. It gives only that
	// screen's size and cursor.
	Screen *process.Screen `json:"screen,omitzero"`
	Output string          `json:"output_delta"`

	// styled is Output as the user gets it, if that differs.
	styled string
}

func (r *report) addNotice(notice string) { r.Notice = strings.TrimSpace(r.Notice + " " + notice) }

// encodedSize returns the size of the larger form, since both have the same output and the same limit.
func (r *report) encodedSize() int { return max(len(wire.Marshal(*r)), len(r.plain())) }

// forPrograms returns the JSON form without the output, which the plain form has.
func (r *report) forPrograms() *record.Report {
	rest := *r
	rest.Output = ""
	return &record.Report{JSON: string(wire.Marshal(rest)), Body: "output_delta"}
}

// stopper says why a call has stopped its command.
type stopper int

const (
	notStopped stopper = iota
	stoppedByModel
	stoppedByCancel
)

// callOutcome is what a call has to report beyond its command's status.
type callOutcome struct {
	// notice is a remark for the model, or "".
	notice    string
	stoppedBy stopper
	// accepted is how many bytes of keys the terminal took. It is nil if the call typed none.
	accepted *int
	// matched says whether the pattern of wait_for was found. It is nil if the call had none.
	matched *bool
}

// result reports a command's status, with the output that the model has not had yet.
func (in *invocation) result(command record.Terminal, status process.Status, outcome callOutcome) *record.Result {
	failure := failureOf(status, outcome.stoppedBy)
	running := status.State == process.Running

	r := report{
		State:      status.State,
		ExitCode:   status.ExitCode,
		Signal:     status.Signal,
		DurationMS: status.DurationMS,
		Accepted:   outcome.accepted,
		Matched:    outcome.matched,
		Error:      failure.name,
		Notice:     outcome.notice,
		Incomplete: failure.losesOutput,
	}
	r.addNotice(failure.notice)
	if failure.code != "" {
		r.Handle = record.CommandHandle + command.ID
	}

	// The model gets the id of a command that it can come back to, and of one that it has named
	// itself. A command that ends within the call that started it needs none.
	namesID := in.request.Action == actionInteract || in.request.Action == actionStop
	if running || namesID {
		r.ID = command.ID
	}

	summary := &messages.CommandResult{
		Command:     command.Command,
		Dir:         command.Dir,
		ExitCode:    status.ExitCode,
		Signal:      status.Signal,
		TimedOut:    status.TimedOut,
		DurationMS:  status.DurationMS,
		OutputBytes: status.Written,
		Terminal:    r.ID,
		Running:     running,
	}

	output, err := in.commands.Output(command.ID)
	if err != nil {
		r.Incomplete = true
	} else {
		defer output.Close()

		// The next call goes on from this offset, and must know which screen was showing there.
		command.Read = in.addOutput(&r, output, command, status)
		command.Alternate = status.Screen != nil && status.Screen.Alternate
		summary.Truncated = r.Truncated
		summary.OutputFile = output.File()
	}

	result := &record.Result{Output: r.plain(), Report: r.forPrograms(), Command: summary, Styled: r.styled}
	// The agent keeps this state, and passes it to the next call about the same command.
	if r.ID != "" {
		command.Ended = !running
		result.Terminal = &command
	}

	// A stop that the model has asked for succeeds however the command ends, unless its outcome is
	// unknown.
	stoppedAsAsked := outcome.stoppedBy == stoppedByModel && status.State != process.Lost
	if failure.code != "" && !stoppedAsAsked {
		result.Error = &messages.ToolError{Category: record.CategoryCommandFailed, Code: failure.code}
	}
	return result
}

// A failure says how a command has gone wrong. The zero value is no failure.
type failure struct {
	// code is for programs, and is set for every failure. The model gets name as the report's
	// "error", and notice as its "notice". Both are empty where the status says enough.
	code   string
	name   string
	notice string

	// losesOutput says that not all of the command's output was stored.
	losesOutput bool
}

func failureOf(status process.Status, stoppedBy stopper) failure {
	stopped := status.State == process.Stopped

	switch {
	case status.State == process.Running:
		return failure{}
	case status.State == process.Lost:
		notice := "The command was interrupted and may have partly run: " + status.Problem + "."
		return failure{code: record.CodeLost, notice: notice}
	case status.TimedOut:
		notice := "The command was stopped at its deadline."
		return failure{code: "TimeoutExpired", name: "TimeoutExpired", notice: notice}
	case stopped && stoppedBy == stoppedByCancel:
		notice := "The command was stopped because the turn was cancelled."
		return failure{code: record.CodeCancelled, name: "Cancelled", notice: notice}
	case stopped && stoppedBy == stoppedByModel:
		return failure{}
	case stopped:
		return failure{code: record.CodeStopped, notice: "The command was stopped on request, or because fx exited."}
	case status.Problem != "":
		notice := "The command ran, but " + status.Problem + "."
		return failure{code: record.CodeOutputIncomplete, notice: notice, losesOutput: true}
	case status.Signal != nil:
		return failure{code: record.CodeSignal}
	case status.ExitCode != nil && *status.ExitCode != 0:
		return failure{code: record.CodeNonzeroExit}
	}
	return failure{}
}

// addOutput puts as much of the unread output in r as its encoding has room for. It returns the
// offset at which the next call goes on.
func (in *invocation) addOutput(
	r *report, output process.Output, command record.Terminal, status process.Status,
) int64 {
	limit := min(maxReportBytes, in.call.MaxResultBytes)

	// Reading twice the limit leaves room for colours, and for a secret that a cut would split.
	unread := readUnread(output, command, status, int64(2*limit))
	head := in.config.Secrets.Mask(unread.head)
	tail := in.config.Secrets.Mask(unread.tail)
	r.Screen = unread.screen

	switch {
	case command.Confined:
		r.addNotice(confinementNotice)
	case in.config.Sandboxed && looksDenied(head+tail):
		r.addNotice(sandboxNotice)
	}

	r.Output = tail
	r.styled = styledOutput(unread, in.config.Secrets)
	if unread.whole && r.encodedSize() <= limit {
		return unread.end
	}

	r.Truncated = true
	r.Handle = record.CommandHandle + command.ID
	r.Output = ""

	// Escapes make JSON longer than its text, so the excerpt shrinks until it fits.
	for room := limit - r.encodedSize(); room > 0; room = room * 9 / 10 {
		r.Output = text.Excerpt(head, tail, unread.end-unread.start, room)
		if r.encodedSize() <= limit {
			break
		}
	}
	return unread.end
}

// styledOutput returns the output with its colours and carriage returns, or "" if it keeps none.
func styledOutput(unread unreadOutput, secrets text.Secrets) string {
	const styles = "\x1b\r"
	if !strings.ContainsAny(unread.rawHead, styles) && !strings.ContainsAny(unread.rawTail, styles) {
		return ""
	}

	styled := forDisplay(unread.rawTail, unread.tail, secrets)
	if !unread.whole || len(styled) > maxReportBytes {
		head := forDisplay(unread.rawHead, unread.head, secrets)
		styled = text.Excerpt(head, styled, unread.end-unread.start, maxReportBytes)
	}

	if !strings.ContainsAny(styled, styles) {
		return ""
	}
	return styled
}

// looksDenied reports whether the sandbox may have stopped a command. It goes by the output,
// because a pipeline hides the exit status.
func looksDenied(output string) bool {
	return slices.ContainsFunc(denialSigns, func(sign string) bool { return strings.Contains(output, sign) })
}
