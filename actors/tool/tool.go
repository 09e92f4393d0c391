package tool

// This file has the types that tools and their callers share. In it, a host is a program that
// embeds fx, and the reviewer is what decides whether a call may run. An intent is the record of
// what a call is about to do, which is saved first so that a crash cannot make it happen twice.

import (
	"context"
	"time"

	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Tool is something that the model can call. Its functions may block, and may be called from
// several goroutines.
//
// fx's own tools are made with [Define]. A literal is for a tool whose schema comes from elsewhere,
// such as an MCP server or a host.
type Tool struct {
	// Tool is what the model is told: the name, the description and the schema.
	record.Tool
	// Brief, if set, is offered in its place to a model with a small context window. It has the same
	// name and some of the arguments, so Prepare needs no second form.
	Brief *record.Tool
	// FlatSchema says that the schema is a plain object at its top, as one derived from a struct is. It then
	// need not be searched for unions before each request.
	FlatSchema bool

	// Category is the name by which a permission rule covers this tool and similar ones.
	Category string
	// ReadOnly tools change nothing, so adjacent calls of them run together.
	ReadOnly bool
	// SerialKey, if set, lets adjacent calls of the tool run at the same time although it is not
	// ReadOnly. Calls that have the same key still run one after another, unless that key is "".
	SerialKey func(call *Call) string

	// WritesFiles tools are not offered in a read-only run.
	WritesFiles bool
	// Optional tools are not offered to a model with a small context window. They still answer a call.
	Optional bool
	// Essential tools are offered even if a host has turned the built-in tools off.
	Essential bool
	// LeadsTo is set for a tool that loads others, and is the prefix of their names. A Selection that has
	// one of those has this tool too.
	LeadsTo string
	// Unlisted tools are never offered to the model. They still answer a call.
	Unlisted bool
	// OnlyWithoutVision tools are offered only to a model that cannot see images.
	OnlyWithoutVision bool
	// RunByProvider tools are run by the model's provider, so the reviewer never sees their calls.
	// They are offered only if no permission rule denies them or asks about them.
	RunByProvider bool
	// PatchesFor names the tool, such as edit_file, in whose place this one is offered to the models that
	// are trained to write patches. No other model is offered it. Both tools answer a call from any model.
	PatchesFor string

	// Kind tells front ends what sort of thing the tool does.
	Kind view.ToolKind
	// CountedAs, if set, takes the place of Kind where the interface counts calls, as in "2 read".
	CountedAs view.ToolKind
	// Internal tools serve fx's own bookkeeping, such as loading another tool. The flag only
	// informs front ends.
	Internal bool
	// Verbs name a call to a person. Without them, it is shown as "Calling NAME".
	Verbs view.Verbs
	// ActionVerbs take the place of Verbs for a call whose summary has one of these actions.
	ActionVerbs map[string]view.Verbs
	// Summarize says what a call is about. If it is nil or has nothing to say, that is guessed.
	Summarize func(arguments string, terminals record.Terminals) view.CallSummary

	// Redirect, if set, recognises a call that is really one of another tool, and returns that tool's name
	// and arguments. It returns an empty name for any other call.
	Redirect func(arguments string) (name, redirected string)
	// Prepare checks the arguments and works out what the call would do, without doing it.
	Prepare func(call *Call) (*Plan, error)
	// Recover finds out what became of a call whose intent was saved but whose result was not.
	// It returns nil and no error if the call had no effect and never will have.
	Recover func(ctx context.Context, call *Call) (*record.Result, error)
}

// Together reports whether adjacent calls of two tools can run side by side. A tool is nil if the
// call has an unknown name.
func Together(a, b *Tool) bool {
	if a == nil || b == nil {
		return false
	}
	if a.ReadOnly && b.ReadOnly {
		return true
	}
	return a.Name == b.Name && a.SerialKey != nil
}

// Plan is a call that is ready to run.
type Plan struct {
	// Action is what the reviewer decides on. The runner fills in the tool's name and category, and
	// the arguments unless they are set.
	Action policy.Action
	// Dir is the folder whose instruction files, such as AGENTS.md, apply to the call. It is empty
	// for a call that is about no folder.
	Dir string
	// OtherDirs are more such folders, for a call that is about several.
	OtherDirs []string
	// BuildIntent does what must precede the effect, and returns what must be on disk
	// before it. It is nil for a call without effects.
	BuildIntent func() (*record.Intent, error)
	// Run carries the call out. Its context ends when the turn is cancelled.
	Run func(ctx context.Context) (*record.Result, error)
}

// Call is one call of a tool.
type Call struct {
	Turn messages.TurnID
	ID   messages.CallID
	Name string
	// Arguments are as the model sent them, until the runner has made them a valid JSON object.
	Arguments string

	// Workspace is that of the agent which made the call. It is the only way to files and commands.
	Workspace *workspace.Workspace
	// MaxResultBytes is how much of a result that agent's model gets.
	MaxResultBytes int
	Agent          AgentView

	// Intent is nil until one is saved, which an earlier attempt may have done. IntendedAt is when
	// that earlier attempt saved it.
	Intent     *record.Intent
	IntendedAt time.Time
	// Ending is set if the turn is being stopped, and says why. The call is then not run, and the
	// runner only finds out what became of an earlier attempt.
	Ending messages.Outcome
	// Policy is the permission rules, and is set once the call is allowed. A tool such as a search
	// applies it to the files that it comes across, which the reviewer has not seen.
	Policy policy.Policy
	// Approved says that it was a person who allowed the call.
	Approved bool
	// Confinement is set if the call's command is allowed only in it.
	Confinement *process.Confinement
	// Halt is set by the runner if one of the user's hooks ends the turn, and says why.
	Halt   string
	hooked hookedCall

	// Save returns once an intent is on disk. Only the runner calls it.
	Save func(context.Context, *record.Intent) error
	// Print shows live output to the user. It may have what text.Styled keeps.
	Print func(text string)
}

// AgentView is what an agent knew when it made a call. Nothing in it may be changed.
type AgentView struct {
	// Subagent is the agent's id. It is empty for the main agent.
	Subagent string
	// Authority is the result of Extensions.Authority when a subagent was given its task. If that
	// has changed since, the subagent may not use the MCP servers.
	Authority string
	// ForHooks is the agent as the user's hooks know it.
	ForHooks hooks.Agent
	// Limits are those of the agent's definition and of the turn's slash commands.
	Limits []record.ToolLimits

	// Versions has the hashes of the files that the model has seen, by path, and Coverage says how
	// much of each. Commands are the latest shell commands that it has run, which may have shown it
	// other files. All three are nil in a call that may run beside others, and are valid only
	// until the call ends.
	Versions map[string]string
	Coverage map[string]Coverage
	Commands []PastCommand

	// Terminals are the shell commands that were still running when their calls returned.
	Terminals record.Terminals
	// Images are those that the model has been given. An image's id is its index plus one.
	Images []record.Image
	// Selected are the MCP tools that the model has been offered.
	Selected []record.Selected
	// Offered are all the tools that it has been told of.
	Offered []record.Tool

	// Requests are the user's prompts, and Results are the outputs of the turn's earlier calls. A
	// review uses them as evidence.
	Requests []string
	Results  []string
	// Exchanges are the user's latest answers to the agent.
	Exchanges []reviewer.Exchange

	// Unseen returns the folders below the workspace's root, down to dir, whose instructions the
	// model has not been given, and the rules for the files that it has not.
	Unseen func(dir string, files ...workspace.Path) []string
	// History returns the whole conversation as text, with the parts that were compacted.
	History func() (string, error)
}

// Coverage is how much of a file the model has been shown.
type Coverage int

const (
	// SeenWhole is for a file that the model has written, or of which it has read every line.
	SeenWhole Coverage = iota
	// SeenInPart is for a file of which its reads have left something out.
	SeenInPart
	// NeverRead is for a file that it has at most edited.
	NeverRead
)

// PastCommand is a command that the model has run.
type PastCommand struct {
	Text  string
	Ended time.Time
	// OutputBytes is how much it printed. Cut says that the model did not get all of that.
	OutputBytes int64
	Cut         bool
}

// Extensions are the tools that depend on what the user has installed: skills and MCP servers.
type Extensions interface {
	// Offer returns what the model gets now, given the MCP tools that it has selected and the size
	// of its context window in tokens. It may block.
	Offer(ctx context.Context, selected []record.Selected, window int) (Offer, error)
	// Find returns the extension's tool of that name, or nil.
	Find(name string) *Tool
	// Authority returns a text that changes whenever the servers or the permissions do.
	Authority() string
}

// Offer is what the extensions add to a model's tools and to its system prompt.
type Offer struct {
	Tools  []record.Tool
	Prompt string
	// Selected are the MCP tools among Tools that are offered although no call has selected them.
	Selected []record.Selected
}

// Blobs stores what is too large for a record. Any method may block. The name of some content is its
// SHA-256 in hexadecimal.
type Blobs interface {
	// Put stores content, such as an image, before any later record.
	Put(content []byte) (name string, err error)
	// Keep stores a version of a user's file, which is durable only after Sync. Past the conversation's
	// limit it fails with record.ErrVersionsFull, unless the content is there already.
	Keep(content []byte) (name string, err error)
	// Sync makes all that Keep has stored durable. It costs nothing if none of that is new.
	Sync() error
	// Get finds what Put or Keep has stored. It fails with fs.ErrNotExist for an unknown name.
	Get(name string) ([]byte, error)
}
