package transcript

import (
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file answers the slash commands' questions about what has happened. It reads the transcript's
// entries, which are the prompts, replies, tool calls and notices.

// LastReply returns the model's latest words, as it wrote them.
func (v *View) LastReply() string {
	for _, e := range slices.Backward(v.entries) {
		if e.kind == kindReply {
			return string(e.text)
		}
	}
	return ""
}

// Opening is the prompt that opened a turn.
type Opening struct {
	Turn messages.TurnID
	Text string
}

// Openings returns the opening of each turn, oldest first.
func (v *View) Openings() []Opening {
	var openings []Opening
	for _, e := range v.entries {
		if e.opens > 0 {
			openings = append(openings, Opening{Turn: e.opens, Text: string(e.text)})
		}
	}
	return openings
}

// Edits returns the changes that the file tools have made, as one patch.
func (v *View) Edits() string {
	var patch strings.Builder
	for _, e := range v.entries {
		c := e.call
		if c == nil || c.result == nil || c.result.Diff == "" {
			continue
		}

		// Look.Patch splits a patch at these lines, and takes the file's name from them. The diff of a
		// call that only edits one file has none.
		if !strings.HasPrefix(c.result.Diff, view.DiffHeading) {
			patch.WriteString(view.DiffHeading + text.Line(c.started.Subject, 1024) + "\n")
		}
		patch.WriteString(strings.TrimSuffix(c.result.Diff, "\n") + "\n")
	}
	return patch.String()
}

// Recent returns a line for each of the last entries, oldest first.
func (v *View) Recent(count int) []string {
	var lines []string
	for _, e := range v.entries[max(0, len(v.entries)-count):] {
		lines = append(lines, e.at.Format(time.TimeOnly)+" "+e.summary())
	}
	return lines
}

func (e *entry) summary() string {
	switch e.kind {
	case kindPrompt:
		return "user: " + string(e.text)
	case kindReasoning:
		return "reasoning: " + string(e.text)
	case kindReply:
		return "assistant: " + string(e.text)
	case kindCall, kindUserCommand:
		return strings.TrimSuffix(e.call.title()+": "+e.call.outcome(), ": ")
	default:
		return string(e.text)
	}
}

// Counts is how much has happened in a conversation.
type Counts struct {
	Turns       int
	Calls       int
	FailedCalls int
}

// Counts counts the turns and the tool calls.
func (v *View) Counts() Counts {
	var counts Counts
	for _, e := range v.entries {
		if e.opens > 0 {
			counts.Turns++
		}
		if e.kind != kindCall {
			continue
		}

		counts.Calls++
		if e.call.failed() {
			counts.FailedCalls++
		}
	}
	return counts
}
