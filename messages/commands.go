package messages

// A Command asks a conversation to do something. The names in brackets that are not in this file are
// events, with which the conversation answers.
type Command interface{ isCommand() }

// TurnID numbers the turns of a conversation from 1. A turn is all the work that follows a prompt.
type TurnID int

// PromptID names one [Prompt] in the events about it.
type PromptID string

// CallID names one tool call. fx makes it up; it is not the provider's id.
type CallID string

// Prompt is a message from the user. It is saved at once. An idle agent answers
// with [TurnStarted]. A busy one takes it as steering: it joins the running turn
// before the next model request, which [Steered] reports, or opens the next turn
// if this one is stopped first.
type Prompt struct {
	// ID is the sender's name for the prompt, of up to 128 bytes, and should be unique in the
	// conversation. It comes back in [PromptTaken], [Withdrawn] and [Idle]. It may be empty.
	ID   PromptID
	Text string
	// Shown, if set, is a shorter form of Text for the screen, as with a label in place of a long paste. It
	// comes back in [PromptTaken], and no model sees it.
	Shown string
	// Files go to the model with the text. The safety review of a tool call never takes them for the user's words.
	Files  []File
	Images []Image
	// Paths are absolute paths of files that it is about. The AGENTS.md files of their folders apply.
	Paths []string
}

// Image is a PNG, JPEG, GIF or WebP of up to 20 MiB. One that is too large for a model is
// scaled down.
type Image struct {
	Name string // such as its path
	Data []byte
}

// File is a text file that is attached to a [Prompt].
type File struct {
	Path    string
	Content string
}

// Withdraw takes back the newest [Prompt] that is still waiting to steer a turn.
// [Withdrawn] follows, unless there is none.
type Withdraw struct{}

// Cancel stops a turn. The agent gives every open tool call a result, saves, and
// publishes [TurnEnded]. Cancelling a turn that has already ended does nothing.
type Cancel struct {
	// Turn is the turn to stop. Zero means whichever is running.
	Turn TurnID
}

// Finish takes up the last turn again, without a new prompt, after it was
// interrupted, paused or stopped. Nothing that the turn has done is done again.
// [TurnStarted] and [TurnEnded] follow, with the number that the turn had; for a
// turn that is complete they only repeat its answer. Prompts that were left waiting
// are answered too. While a turn runs, Finish does nothing.
type Finish struct{}

// Compact replaces the older part of the model's context with a summary: at once
// if the agent is idle, otherwise before its next request. [Compacted] follows. A
// [Cancel] for turn zero stops it.
type Compact struct {
	// Focus, if set, tells the model what the summary should dwell on, in up to 4,096 bytes.
	Focus string
	// OnlyIfShorter drops a summary that would not make the context shorter. [Compacted] then has the
	// error [CodeNothingToCompact].
	OnlyIfShorter bool
}

// Approve answers [ApprovalNeeded], which asks whether a tool call may run.
type Approve struct {
	Call    CallID
	Allowed bool
	// Always also allows similar calls until the conversation is closed: the same
	// command, or the files of the workspace, or those of a folder outside it.
	Always bool
	// Rule also allows the commands that match [ApprovalNeeded.Rule], until the conversation is closed.
	Rule bool
}

// Answer answers [QuestionsAsked], which has the model's questions to the user.
type Answer struct {
	Call CallID
	// Answers has one for each question, or none if the user declines.
	Answers []string
}

// Provide answers [InputNeeded], in which an MCP server asks the user to fill in a form or open an address.
type Provide struct {
	Call CallID
	// Action is "accept", "decline" or "cancel".
	Action string
	// Content is a form's values, as a JSON object.
	Content string
}

func (Provide) isCommand()  {}
func (Prompt) isCommand()   {}
func (Withdraw) isCommand() {}
func (Answer) isCommand()   {}
func (Cancel) isCommand()   {}
func (Finish) isCommand()   {}
func (Compact) isCommand()  {}
func (Approve) isCommand()  {}

// Mode says what happens to a sensitive tool call that no rule decides.
type Mode string

// The permission modes, spelled as in settings and JSON output.
const (
	ModeAsk        Mode = "ask"  // a person decides
	ModeAuto       Mode = "auto" // calls that fx knows to be safe run, and a model reviews the rest
	ModeFullAccess Mode = "yolo" // everything runs, whatever the rules say
)
