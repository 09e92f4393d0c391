package record

import "reflect"

// Seq numbers the records of a journal from 1, without gaps.
type Seq uint64

// MainAgent is the name under which the agent that the user talks to keeps its records.
const MainAgent = "main"

// Record is one entry of a journal.
type Record struct {
	Seq    Seq
	TimeMS int64
	// Agent is MainAgent, or the id of the subagent that the record belongs to.
	Agent string
	Body  Body
}

// Body is what a record says. It is always a pointer to one of the types in allKinds.
type Body interface {
	// Kind is the name under which the body is stored.
	Kind() string
}

// New returns an empty body of a stored kind, or nil if the kind is unknown.
func New(kind string) Body {
	for _, sample := range allKinds {
		if sample.Kind() == kind {
			body, _ := reflect.New(reflect.TypeOf(sample).Elem()).Interface().(Body)
			return body
		}
	}
	return nil
}

// allKinds has a nil pointer of each type of body. A new type needs a line here, and a Kind
// method below.
var allKinds = []Body{
	(*AnswerValidated)(nil),
	(*CheckEnded)(nil),
	(*CheckStarted)(nil),
	(*Compacted)(nil),
	(*CompactionRequested)(nil),
	(*Continued)(nil),
	(*Copied)(nil),
	(*CostCharged)(nil),
	(*Epoch)(nil),
	(*FilesChanged)(nil),
	(*FinishRequested)(nil),
	(*HookEnded)(nil),
	(*HookStarted)(nil),
	(*HooksHeard)(nil),
	(*Imported)(nil),
	(*Intent)(nil),
	(*MergeStarted)(nil),
	(*ModelSelected)(nil),
	(*NotCompacted)(nil),
	(*Note)(nil),
	(*Partial)(nil),
	(*Prompt)(nil),
	(*PromptsJoined)(nil),
	(*Remembered)(nil),
	(*Repaired)(nil),
	(*Reply)(nil),
	(*Result)(nil),
	(*Revoked)(nil),
	(*RewindStarted)(nil),
	(*Rewound)(nil),
	(*SubagentConfig)(nil),
	(*Suspended)(nil),
	(*TerminalUpdate)(nil),
	(*Titled)(nil),
	(*TurnEnded)(nil),
	(*TurnResumed)(nil),
	(*TurnStarted)(nil),
	(*TurnStopping)(nil),
	(*Undone)(nil),
	(*UsageCharged)(nil),
	(*UserCommand)(nil),
	(*Window)(nil),
	(*Withdrawn)(nil),
	(*WorktreeClosed)(nil),
	(*WorktreeOpened)(nil),
}

func (*AnswerValidated) Kind() string     { return "answer_validated" }
func (*CheckEnded) Kind() string          { return "check_ended" }
func (*CheckStarted) Kind() string        { return "check_started" }
func (*Compacted) Kind() string           { return "compacted" }
func (*CompactionRequested) Kind() string { return "compaction_asked" }
func (*Continued) Kind() string           { return "continued" }
func (*Copied) Kind() string              { return "copied" }
func (*CostCharged) Kind() string         { return "cost_charged" }
func (*Epoch) Kind() string               { return "epoch" }
func (*FilesChanged) Kind() string        { return "files_changed" }
func (*FinishRequested) Kind() string     { return "finish_asked" }
func (*HookEnded) Kind() string           { return "hook_ended" }
func (*HookStarted) Kind() string         { return "hook_started" }
func (*HooksHeard) Kind() string          { return "hooks_heard" }
func (*Imported) Kind() string            { return "imported" }
func (*Intent) Kind() string              { return "intent" }
func (*MergeStarted) Kind() string        { return "merge_started" }
func (*ModelSelected) Kind() string       { return "opened" }
func (*NotCompacted) Kind() string        { return "not_compacted" }
func (*Note) Kind() string                { return "note" }
func (*Partial) Kind() string             { return "partial" }
func (*Prompt) Kind() string              { return "prompt" }
func (*PromptsJoined) Kind() string       { return "joined" }
func (*Remembered) Kind() string          { return "remembered" }
func (*Repaired) Kind() string            { return "repaired" }
func (*Reply) Kind() string               { return "reply" }
func (*Result) Kind() string              { return "result" }
func (*Revoked) Kind() string             { return "revoked" }
func (*RewindStarted) Kind() string       { return "rewind_started" }
func (*Rewound) Kind() string             { return "rewound" }
func (*SubagentConfig) Kind() string      { return "briefed" }
func (*Suspended) Kind() string           { return "suspended" }
func (*TerminalUpdate) Kind() string      { return "terminal_news" }
func (*Titled) Kind() string              { return "titled" }
func (*TurnEnded) Kind() string           { return "turn_ended" }
func (*TurnResumed) Kind() string         { return "turn_resumed" }
func (*TurnStarted) Kind() string         { return "turn_started" }
func (*TurnStopping) Kind() string        { return "turn_stopping" }
func (*Undone) Kind() string              { return "undone" }
func (*UsageCharged) Kind() string        { return "spent" }
func (*UserCommand) Kind() string         { return "ran" }
func (*Window) Kind() string              { return "window" }
func (*Withdrawn) Kind() string           { return "withdrawn" }
func (*WorktreeClosed) Kind() string      { return "worktree_closed" }
func (*WorktreeOpened) Kind() string      { return "worktree_opened" }
