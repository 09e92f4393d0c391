package record

// This file has the records of what a tool call does: its intent, and its result.

import (
	"io/fs"

	"github.com/fx/fx/messages"
)

// Intent is on disk before a call changes anything. After a crash it lets fx find out how far the
// call got, instead of running it again. At most one of the last five fields is set. With none, it
// only says that the call has begun.
type Intent struct {
	Call messages.CallID `json:"call"`
	// Operation is an id that is new for every attempt at the call.
	Operation string `json:"operation"`
	// Arguments are set if a hook has replaced those that the model gave.
	Arguments string `json:"arguments,omitempty"`

	Command *Command `json:"command,omitempty"`
	Change  *Change  `json:"change,omitempty"`
	// Changes are those of a patch, in the order in which they are made. All of them are made, or none.
	Changes []Change `json:"changes,omitempty"`
	// Subagent is the id of the agent that is about to get a task.
	Subagent string `json:"subagent,omitempty"`
	// Typing is the id of the terminal that is about to get keys.
	Typing string `json:"typing,omitempty"`
}

// FileChanges returns the changes that a file tool intends, whether one or several.
func (i *Intent) FileChanges() []Change {
	if i.Change != nil {
		return []Change{*i.Change}
	}
	return i.Changes
}

// Command is the intent to start a command.
type Command struct {
	Text string `json:"text"`
	Dir  string `json:"dir"`
	// OnlyReads says that the command cannot change a file, so fx does not look for changes.
	OnlyReads bool `json:"only_reads,omitzero"`
	// Confined says that the command runs in confinement, in place of a review.
	Confined bool `json:"confined,omitzero"`
}

// Change is the intent to write, create or remove a file. Before and After are the SHA-256 of its contents.
type Change struct {
	Path string `json:"path"`
	// Before is empty for a new file. Otherwise it names the blob, a stored copy, of the old content.
	Before string `json:"before,omitempty"`
	// After is empty for a file that is removed.
	After string `json:"after"`
	// Folders are those that are created for a new file.
	Folders []string `json:"folders,omitempty"`

	// From is the old path of a file that is moved here. A change of its own removes that.
	From string `json:"from,omitempty"`
	// The modes are set only for a file that is removed or moved. Any other change keeps the mode.
	BeforeMode fs.FileMode `json:"before_mode,omitzero"`
	AfterMode  fs.FileMode `json:"after_mode,omitzero"`
}

// Result is the outcome of one call.
type Result struct {
	Call messages.CallID `json:"call"`
	// Output is what the model gets. So do scripts and editors, unless Report has another form for them.
	Output string              `json:"output"`
	Report *Report             `json:"report,omitempty"`
	Error  *messages.ToolError `json:"error,omitempty"`
	// Deferred says that the call did not run, because the model must first read the instructions
	// of the folders in Scopes.
	Deferred bool `json:"deferred,omitzero"`

	// Diff, Command and Fetch are details for front ends.
	Diff    string                  `json:"diff,omitempty"`
	Command *messages.CommandResult `json:"command,omitempty"`
	Fetch   *messages.FetchResult   `json:"fetch,omitempty"`
	// Summary and Styled are for front ends too; see messages.ToolFinished.
	Summary string `json:"summary,omitempty"`
	Styled  string `json:"styled,omitempty"`

	Images []Image `json:"images,omitempty"`
	// Terminal is set if the call's command is still running, or had outlived an earlier call.
	Terminal *Terminal `json:"terminal,omitempty"`
	// Blob names stored content that did not fit in Output: the whole output if that was cut, or
	// else a file that the call has fetched.
	Blob string `json:"blob,omitempty"`

	// Answers has each question that the call has put to the user as a name, with the answer as its value.
	Answers []Fact `json:"answers,omitempty"`

	// Seen has the path and the hash of a file that the call has shown or written.
	Seen *Fact `json:"seen,omitempty"`
	// PartialRead says that the model saw only a part of that file. Lines says which. It is nil if any
	// of the part was cut, and in records of the first release.
	PartialRead bool       `json:"glimpse,omitzero"`
	Lines       *LineRange `json:"lines,omitempty"`
	// EditedFrom is the hash of the version from which an edit has made that one. An edit shows the
	// model no more of a file.
	EditedFrom string `json:"edited_from,omitzero"`
	// Patched takes the place of Seen, PartialRead, Lines and EditedFrom for a patch, which has several files.
	Patched []PatchedFile `json:"patched,omitempty"`

	// Change has the whole file before and after. It is for the live event, and is never saved.
	Change *messages.FileChange `json:"-"`

	// Selected are the MCP tools that the model is offered from here on.
	Selected []Selected `json:"selected,omitempty"`
	// Scopes are the folders whose instructions, such as AGENTS.md, apply from here on.
	Scopes []string `json:"scopes,omitempty"`
}

// PatchedFile is what the model knows of a file after a patch. Its fields are like those of a Result.
type PatchedFile struct {
	Path string `json:"path"`
	// Version is the file's hash, and is empty if the file is gone.
	Version    string `json:"version,omitempty"`
	EditedFrom string `json:"edited_from,omitempty"`
	InPart     bool   `json:"in_part,omitzero"`
}

// LineRange is the lines First to Last, counted from 1, of a file that has Total lines.
type LineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
	Total int `json:"total"`
}

// Selected is a tool of an MCP server. The server knows it by the name Remote.
type Selected struct {
	Tool   Tool   `json:"tool"`
	Server string `json:"server"`
	Remote string `json:"remote"`
}

// A handle tells read_tool_result where to find all of a result that was cut. It is one of the
// first two prefixes followed by a name, or HistoryHandle for the conversation itself.
const (
	BlobHandle    = "result-"
	CommandHandle = "output-"
	HistoryHandle = "history"
)

// HandleNote returns the text that ends an output whose whole is in a blob.
func HandleNote(blob string) string {
	return "\n<tool_result_handle>" + BlobHandle + blob + "</tool_result_handle> Use read_tool_result for the rest."
}

// UnknownOutcome is the output of a call that left no trace of its end.
const UnknownOutcome = "This call was interrupted and may have partly run. Check its effects before you repeat it."

// Interrupted returns the result of such a call.
func Interrupted(call messages.CallID) *Result {
	return &Result{
		Call:   call,
		Output: UnknownOutcome,
		Error:  &messages.ToolError{Category: CategoryRuntimeFailed, Code: CodeInterrupted},
	}
}
