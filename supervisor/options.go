package supervisor

import (
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/control"
)

// Version is the release of fx.
const Version = "0.1.0"

const userAgent = "fx-go/" + Version

// Options say what to open. The zero value starts a saved conversation in the
// current directory with the user's settings. A field that is set beats the
// environment and the settings files, for this run only.
type Options struct {
	// Workspace is the project's folder.
	Workspace string
	// Environ replaces the environment of the process, for fx and for its commands.
	Environ []string

	// Resume is the id of a saved conversation to go on with.
	Resume string
	// ResumeLatest goes on with the workspace's most recent conversation.
	ResumeLatest bool
	// NoSave keeps the conversation in memory, and leaves nothing behind.
	NoSave bool

	Provider string
	Model    string
	// Effort is the model's level of reasoning, such as "low" or "high".
	Effort string
	// Fast asks for the model's faster tier, if it has one.
	Fast *bool
	// ProviderOrder lists the upstream providers that Vercel AI Gateway should try first, and
	// ProviderStrict forbids all others.
	ProviderOrder  []string
	ProviderStrict *bool

	// System replaces the base prompt. Project instructions and context stay.
	System string
	// Append follows the base prompt. It is saved with the conversation.
	Append string
	// Agent names a definition that the main agent runs as. It is saved with the conversation, and
	// "default" takes it away.
	Agent string
	// ContextLimits are written NAME=BYTES or NAME=off.
	ContextLimits []string
	// CommandTimeout is the most that any one shell command may take. Zero sets no such maximum.
	CommandTimeout time.Duration

	// UnsampledOutput is how many bytes of each command's output reach [messages.ToolOutput] without
	// gaps, however fast they come. It can only raise the default, which is 256 KiB.
	UnsampledOutput int

	// MaxTokensTotal caps the input and output of one turn: of all agents, reviews and
	// compactions together. Zero is no cap, and nil leaves it to the settings.
	MaxTokensTotal *int

	// Terms bound each turn, and say what its answer must satisfy.
	Terms messages.Terms
	// Deadline, if set, is when a running turn is paused. Its request and its commands are stopped.
	Deadline time.Time
	// ServerFiles are the absolute paths of further files with MCP servers, which need no approval. Of
	// several servers with one name, the first from these files is used.
	ServerFiles []string
	// NoSavedGrants keeps an unfinished turn from getting back the [messages.Terms.Allow] and the ServerFiles that
	// it was begun with. What has limited the turn still holds.
	NoSavedGrants bool

	// Mode is the permission mode. If it is empty, the settings choose.
	Mode messages.Mode
	// ModeInherited says that the user has not picked Mode. An unfinished turn then keeps a stricter mode of its own.
	ModeInherited bool
	// ReadOnly refuses every call that may change something, in any mode.
	ReadOnly bool
	// OnlyGuardHooks runs only those of the user's hooks that can refuse a prompt or a call. Others, such
	// as a formatter, may change files even in a read-only run.
	OnlyGuardHooks bool
	// AddDirectories are further folders that are treated like the workspace.
	AddDirectories []string
	// NoSavedDirectories leaves out the further folders that the settings name.
	NoSavedDirectories bool
	// Attended promises an answer to every [messages.ApprovalNeeded]. Without it,
	// a call that needs a person ends its turn.
	Attended bool
	// Questions promises an answer to every [messages.QuestionsAsked]. Without it, the
	// model is not offered a way to ask.
	Questions bool
	// Inputs lists the kinds of [messages.InputNeeded] that will be answered: "form", "url" or both.
	// If it is nil, a call that needs one fails and says what was asked.
	Inputs []string

	// Titles has the model name a new conversation after its first turn, unless the settings turn
	// that off. [messages.Titled] reports the name.
	Titles bool `json:"-"`

	// Pool is for `fx batch`, whose conversations share a limit and a pace. Its type is not part of the API.
	Pool control.Pool `json:"-"`

	// Host is what a program that embeds fx supplies. Like Titles, it is left out of the JSON in which the
	// options are handed to a background process.
	Host Host `json:"-"`

	// workspace replaces the machine's files and commands. Tests set it, to run without either.
	workspace *workspace.Workspace
}

// ephemeral reports whether the conversation leaves nothing on this machine.
func (o Options) ephemeral() bool { return o.NoSave || o.Host.Journal != nil }

// flags returns the options that take precedence over settings.
func (o Options) flags() settings.Flags {
	return settings.Flags{
		Provider:           o.Provider,
		Model:              o.Model,
		Effort:             o.Effort,
		Fast:               o.Fast,
		ProviderOrder:      o.ProviderOrder,
		ProviderStrict:     o.ProviderStrict,
		Mode:               o.Mode,
		ReadOnly:           o.ReadOnly,
		Sandbox:            o.Terms.Sandbox,
		MaxTokensTotal:     o.MaxTokensTotal,
		ContextLimits:      o.ContextLimits,
		AddDirectories:     o.AddDirectories,
		NoSavedDirectories: o.NoSavedDirectories,
	}
}
