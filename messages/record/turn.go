package record

// This file has the records of the user's prompts, and of a turn's start and end.

import (
	"fmt"

	"github.com/fx/fx/messages"
)

// Prompt is a message from the user, or a task for a subagent. It waits until a PromptsJoined
// record takes it into the model's context.
type Prompt struct {
	// ID is the sender's name for it, if the sender gave one.
	ID     messages.PromptID `json:"id,omitempty"`
	Text   string            `json:"text"`
	Images []Image           `json:"images,omitempty"`
	Files  []File            `json:"files,omitempty"`
	// Shown, if set, stands for Text on the screen.
	Shown string `json:"shown,omitempty"`
	// Scopes are the folders whose instructions, such as AGENTS.md, apply from this prompt on.
	Scopes []string `json:"scopes,omitempty"`
	// Skills are the documents of the skills that the text names.
	Skills []File `json:"skills,omitempty"`
	// Command is set if the text starts with a slash command.
	Command *Invocation `json:"command,omitempty"`
	// Operation is set for a task that the main agent gives a subagent, and is the id that the call which
	// gave it has saved, so that after a crash the call finds its task again. It is empty for a message
	// from the user.
	Operation string `json:"operation,omitempty"`
	// FromHook marks the prompt with which a hook in the background wakes the agent.
	FromHook bool `json:"from_hook,omitzero"`
}

// AskPrefix starts the id of each prompt that comes from `fx ask`.
const AskPrefix = "ask-"

// IDAt returns the id of the prompt whose record has the number seq.
func (p *Prompt) IDAt(seq Seq) messages.PromptID {
	if p.ID != "" {
		return p.ID
	}
	return messages.PromptID(fmt.Sprint("record-", seq))
}

// File is a text file that came with a prompt.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Image is a picture that came with a prompt or a result.
type Image struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	// Blob names the stored content. It is empty if an import could not find that.
	Blob string `json:"blob,omitempty"`
}

// Withdrawn takes back a prompt that is still waiting.
type Withdrawn struct {
	Prompt Seq `json:"prompt"`
}

// PromptsJoined moves the waiting prompts up to Through into the model's context.
type PromptsJoined struct {
	Through Seq `json:"through"`
}

// FinishRequested says that the user wants the last turn to go on without a new prompt. The next
// TurnStarted, TurnResumed, Suspended or TurnEnded record settles the request.
type FinishRequested struct{}

// TurnStarted opens a turn for the waiting prompts up to Through. Later ones join it while it runs.
type TurnStarted struct {
	Turn    messages.TurnID `json:"turn"`
	Through Seq             `json:"through"`
}

// TurnResumed takes up the last turn again, whether or not that had ended.
type TurnResumed struct{}

// Suspended sets aside a turn that has reached its cap on tokens. The turn stays as it is, with its
// open calls, until a TurnResumed record.
type Suspended struct {
	Error *messages.Error `json:"error"`
}

// Continued responds to a reply that has no calls, and so would end the turn. It comes from fx itself, or
// from a hook of a program that embeds fx. With a text, the turn goes on and the model gets that text.
// Without one, the reply is accepted.
type Continued struct {
	Text string `json:"text"`
}

// TurnStopping is the decision to end a turn early. The TurnEnded record follows once each open
// call has a result.
type TurnStopping TurnEnded

// TurnEnded closes a turn.
type TurnEnded struct {
	Outcome messages.Outcome `json:"outcome"`
	Error   *messages.Error  `json:"error,omitempty"`
}
