package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// CallText is the wording of the row that stands for a tool call.
type CallText struct {
	// Title is a verb and the call's subject, such as "Reading main.go" or "Ran make".
	Title string
	// Verb is the start of the title, before the subject.
	Verb string
	// Outcome follows the title, as "exit status 2" does. It is empty for a plain success.
	Outcome string
}

// Call describes a tool call. The result is nil while the call is running.
func Call(call messages.ToolStarted, result *messages.ToolFinished) CallText {
	verbs := tools.Verbs(call.Name, call.Action)
	word := func(verb, outcome string) CallText {
		title := strings.TrimSpace(verb + " " + text.Line(call.Subject, maxLineBytes))
		return CallText{Title: title, Verb: verb, Outcome: outcome}
	}

	switch {
	case result == nil:
		return word(verbs.Doing, "")
	case result.Deferred:
		// The call did not run, because the model must first read a folder's instructions.
		return word(Outcome(*result)+":", "")
	case result.Error != nil && result.Command == nil:
		// The call achieved nothing, so its verb is "Edit" and not "Edited". A shell command that
		// failed has still run, and gets the past tense below.
		return word(verbs.Do, Outcome(*result))
	}
	return word(verbs.Done, Outcome(*result))
}

// Arriving describes a call that the model is still writing. The outcome says how long it is so far.
func Arriving(call messages.ToolArriving) CallText {
	verb := "Writing"
	subject := ""
	switch {
	case tools.Info(call.Name).Kind == view.KindEdit:
		verb = tools.Verbs(call.Name, "").Doing
		subject = call.Subject
	// Any other tool's verb would claim that the call is running already.
	case call.Name != "":
		verb = "Preparing"
		subject = call.Name
	}

	size := Count(call.Lines, "line")
	if call.Lines == 0 {
		size = Count(call.Bytes, "byte")
	}
	return CallText{Title: strings.TrimSpace(verb + " " + text.Line(subject, maxLineBytes)), Verb: verb, Outcome: size}
}

// Outcome says in one line why a call failed or has not finished its work. It returns "" for a
// plain success.
func Outcome(result messages.ToolFinished) string {
	switch {
	case result.Deferred:
		return "Reading project instructions before continuing"
	// Command is set if the call has run a shell command, and Terminal is the id of one that goes
	// on.
	case result.Command != nil && result.Command.Running:
		return "still running as " + result.Command.Terminal
	case result.Error == nil:
		return ""
	case result.Error.Code == record.CodeCancelled || result.Error.Code == record.CodeChildCancelled:
		return "cancelled"
	case result.Error.Code == record.CodeNotRun:
		return "not run"
	case result.Command != nil:
		return commandFailure(result.Command, result.Error.Code)
	case result.Error.Code == record.CodeUserDenied:
		return "you said no"
	}

	// Some failures are a plain sentence, and not JSON.
	reason := cmp.Or(subagentFailure(result), reportedFailure(result.Output), result.Output)
	return text.Line(reason, maxLineBytes)
}

func commandFailure(command *messages.CommandResult, code string) string {
	switch {
	case command.TimedOut:
		return "stopped at its deadline"
	case code == record.CodeNonzeroExit && command.ExitCode != nil:
		return fmt.Sprintf("exit status %d", *command.ExitCode)
	case code == record.CodeSignal && command.Signal != nil:
		return fmt.Sprintf("killed by signal %d", *command.Signal)
	case code == record.CodeLost:
		return "interrupted, and may have partly run"
	case code == record.CodeStopped:
		return "stopped"
	case code == record.CodeOutputIncomplete:
		return "some of its output was lost"
	}
	return "failed"
}

// Stopped reports whether a call was ended from outside, as by Esc. It has an error, but has not failed.
func Stopped(result messages.ToolFinished) bool {
	codes := []string{record.CodeCancelled, record.CodeChildCancelled, record.CodeNotRun, record.CodeStopped}
	return result.Error != nil && slices.Contains(codes, result.Error.Code)
}

// Summary gives the result of a call in a few words, such as "3 matches", or "" if there are none.
func Summary(result messages.ToolFinished) string {
	info := tools.Info(result.Name)
	output := strings.TrimSpace(result.Output)

	switch {
	case result.Summary != "":
		return text.Line(result.Summary, maxLineBytes)
	case result.Error != nil || result.Deferred:
		return ""
	case result.Fetch != nil:
		return fmt.Sprintf("%d KiB", (result.Fetch.Bytes+1023)/1024)
	// What is left is a tool of an MCP server or a host, of whose output only the size is known.
	case info != (view.ToolInfo{}) || output == "":
		return ""
	case strings.Contains(output, "\n"):
		return Count(strings.Count(output, "\n")+1, "line")
	}
	return text.Line(output, maxNameBytes)
}

// subagentFailure returns the first line of a subagent's report, or "" for any other result.
func subagentFailure(result messages.ToolFinished) string {
	if tools.Info(result.Name).Kind != view.KindDelegate {
		return ""
	}

	var report view.SubagentReport
	if err := json.Unmarshal([]byte(result.Output), &report); err != nil {
		return ""
	}

	firstLine, _, _ := strings.Cut(report.Result, "\n")
	return firstLine
}

// IsErrorReport reports whether the output of a call is the JSON of an error, which [Outcome] puts in words.
func IsErrorReport(result messages.ToolFinished) bool {
	return result.Error != nil && result.Command == nil && reportedFailure(result.Output) != ""
}

// reportedFailure returns the sentences of the JSON error object that the model was given, or "".
func reportedFailure(output string) string {
	var report struct {
		Error struct {
			Message  string   `json:"message"`
			Advice   string   `json:"advice"`
			Cause    string   `json:"review_cause"`
			Problems []string `json:"problems"`
		} `json:"error"`
	}
	_ = json.Unmarshal([]byte(output), &report) // Whatever could be read is worth showing.

	failure := report.Error
	parts := []string{failure.Message, failure.Advice, failure.Cause, strings.Join(failure.Problems, "; ")}
	return strings.TrimSpace(strings.Join(parts, " "))
}
