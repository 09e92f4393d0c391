package present

import (
	"fmt"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/supervisor/tools"
)

// This file words the progress of subagents, to which the main agent delegates tasks. A subagent
// has a name if it can be given further tasks. One without a name is a one-off.

// maxActivityBytes limits the subject in a subagent's activity, which shares a row with its name.
const maxActivityBytes = 200

// Subagent names the subagent that has an id, as "subagent tester" or "a one-off subagent".
func Subagent(id string) string {
	if name := record.AgentName(id); name != "" {
		return "subagent " + name
	}
	return "a one-off subagent"
}

// Doing says what a subagent is busy with, such as "Thinking" or "Reading main.go".
func Doing(progress messages.SubagentProgress) string {
	switch {
	case progress.Retrying != nil:
		return retryState(*progress.Retrying)
	case progress.Tool == "":
		return "Thinking"
	}

	verbs := tools.Verbs(progress.Tool, progress.Action)
	return verbs.Doing + " " + text.Line(progress.Subject, maxActivityBytes)
}

func retryState(retry messages.Retrying) string {
	state := "Retrying"
	if retry.Cause == "rate_limited" {
		state = "Rate limited"
	}
	return fmt.Sprintf("%s, attempt %d of %d", state, retry.Attempt, retry.Limit)
}

// SubagentWarning returns the retry or the notice that an event passes on from a subagent, with the
// subagent's name in front. It returns "" for ordinary progress. The next event replaces what
// [Doing] says, but a warning should stay on the screen.
func SubagentWarning(progress messages.SubagentProgress) string {
	switch {
	case progress.Retrying != nil:
		return Subagent(progress.ID) + ": " + Retry(*progress.Retrying)
	case progress.Notice != "":
		return Subagent(progress.ID) + ": " + text.Line(progress.Notice, maxMessageBytes)
	}
	return ""
}
