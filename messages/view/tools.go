package view

import (
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// ToolKind says what sort of thing a tool does, so that a front end need not know its name.
type ToolKind string

// The kinds of tools.
const (
	KindOther    ToolKind = ""
	KindRead     ToolKind = "read"
	KindSearch   ToolKind = "search"
	KindEdit     ToolKind = "edit"
	KindExecute  ToolKind = "execute"
	KindFetch    ToolKind = "fetch"
	KindQuestion ToolKind = "question"
	KindDelegate ToolKind = "delegate"
	// KindInstall changes which skills there are.
	KindInstall ToolKind = "install"
)

// ToolInfo is what a tool says of itself to front ends.
type ToolInfo struct {
	// Kind is what editors are told. CountedAs, if set, takes its place where the interface counts calls.
	Kind      ToolKind
	CountedAs ToolKind
	// Internal tools serve fx's own bookkeeping, such as loading another tool.
	Internal bool
}

// Verbs name a call to a person, as in "Reading", "Read" and "Read".
type Verbs struct {
	// Doing is for a call that is running, Done for one that has ended, and Do for one that is
	// proposed or has failed.
	Doing string
	Done  string
	Do    string
}

// CallSummary says what one call is about.
type CallSummary struct {
	// Action is the operation, for a tool that has several.
	Action string
	// Subject is what the call acts on, such as a path, a pattern or a command.
	Subject string
}

// Describer summarises a call, whose arguments are a JSON object. The terminals are the agent's background
// commands. A call that names one by its id has that command as its subject.
type Describer func(name, arguments string, terminals record.Terminals) CallSummary

// SubagentReport is the subagent tool's result as scripts and editors get it. Unless OK is set, Result says
// what went wrong and Code names it.
type SubagentReport struct {
	OK     bool    `json:"ok"`
	Result string  `json:"result"`
	Code   *string `json:"error_code"`
	// Branch has the work in a worktree that was not merged, and Conflicts are the files that were in the way.
	Branch    string   `json:"branch,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
}

// QuestionAnswer is one item in the output of ask_user_question, which is a JSON list.
type QuestionAnswer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// ToolFinished returns the event that reports a result.
func ToolFinished(turn messages.TurnID, name string, result *record.Result) messages.ToolFinished {
	return messages.ToolFinished{
		Turn:     turn,
		Call:     result.Call,
		Name:     name,
		Output:   result.ForPrograms(),
		Error:    result.Error,
		Deferred: result.Deferred,
		Diff:     result.Diff,
		Command:  result.Command,
		Fetch:    result.Fetch,
		Change:   result.Change,
		Summary:  result.Summary,
		Styled:   result.Styled,
	}
}

// SearchEvents returns the events that report a web search which the provider has run.
func SearchEvents(
	turn messages.TurnID, id messages.CallID, search *record.Search, describe Describer,
) (messages.ToolStarted, messages.ToolFinished) {
	started := messages.ToolStarted{
		Turn:      turn,
		Call:      id,
		Name:      record.WebSearch,
		Arguments: search.Input,
		Subject:   describe(record.WebSearch, search.Input, nil).Subject,
	}

	finished := messages.ToolFinished{Turn: turn, Call: id, Name: record.WebSearch, Output: string(search.Result)}
	if search.Failed {
		finished.Error = &messages.ToolError{Category: record.CategoryToolFailed, Code: record.CategoryToolFailed}
	}
	return started, finished
}
