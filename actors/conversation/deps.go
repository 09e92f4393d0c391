package conversation

// This file lists what package supervisor gives a conversation.
//
// The token cap is the most tokens that one turn may spend, over all its agents, reviews and
// compactions. A turn that reaches it is paused. The cap in force is always
// Config.Settings.MaxTokensTotal, where 0 means that there is none.

import (
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/actors/custom"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/actors/tool/skills"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// Deps is everything outside the actors that a conversation runs on. It is made before them and
// released after them, so it outlives their restarts. Nothing in it is replaced after [Start].
type Deps struct {
	Options Options

	Journal *rewind.Journal
	// Blobs stores what is too large for a record, such as images and long results.
	Blobs     tool.Blobs
	Workspace *workspace.Workspace
	Loader    Loader
	Hooks     hooks.Hooks
	// UserHooks is nil where the user's hooks do not run.
	UserHooks *hooks.Runner

	// Servers are the MCP servers.
	Servers *mcp.Config
	Skills  *skills.Library
	// Custom finds slash commands, and Agents are the definitions that there were at the start.
	Custom *custom.Library
	Agents custom.Agents
	// ID names the conversation to a slash command.
	ID string
	// InstallSkill is nil where skills cannot be installed.
	InstallSkill skills.Installer
	Fetcher      *builtin.Fetcher

	// Publish takes each event once the records before it are on disk. It must not block.
	Publish func(messages.Event)
	Log     *zap.Logger
}

// Options are the choices that hold for as long as a conversation is open.
type Options struct {
	// System, if set, replaces fx's own system prompt for the main agent. Append is added to the
	// system prompt of every agent.
	System string
	Append string
	// Agent is the definition that the main agent runs as. Its limits hold for subagents too.
	Agent custom.Agent

	// HostTools come from a program that embeds fx, and replace any built-in tools of their names.
	// OnlyHostTools leaves out the other built-in tools, and all that the model is told of a workspace.
	HostTools     []tool.Tool
	OnlyHostTools bool

	// Pool, if set, is shared with the other conversations of a batch.
	Pool model.Pool

	// Attended says that the front end will answer each ApprovalNeeded event. Without it, a call
	// that needs a person's approval ends its turn.
	Attended bool
	// Questions says that the front end will answer each QuestionsAsked event. Without it, the
	// model is not offered the tool for asking the user.
	Questions bool
	// Titles has the model name a new conversation, unless the settings turn that off.
	Titles bool

	// Ephemeral says that the conversation is not saved on this machine. Its commands then get no
	// terminals, because a terminal outlives fx and is found again only through a saved conversation.
	Ephemeral bool
	// OwnTokenCap says that a token cap was given when the conversation was opened, even if that
	// was 0 for none. It then also applies to an unfinished turn that is resumed. Otherwise such a
	// turn gets back the Config.TokenCap that it ran under.
	OwnTokenCap bool
	// OwnMode says the same of the permission mode.
	OwnMode bool

	// Terms apply to every turn. An unfinished turn that is resumed also gets back those that it ran under.
	Terms messages.Terms
	// NoSavedGrants leaves the rules that allow out of those that it gets back.
	NoSavedGrants bool
	// Deadline, if set, is when any running turn is paused.
	Deadline time.Time
	// ServerFiles are only saved, for the run that finishes a turn.
	ServerFiles []record.ServerFile

	// CommandTimeout is the longest that any command may run, whatever timeout the model asks for.
	// Zero sets no such maximum.
	CommandTimeout time.Duration
	// UnsampledOutput is how many bytes of a command's output reach ToolOutput events without gaps.
	// Beyond that, a command that prints very fast is only sampled. It can only raise the shell
	// tool's default, which 0 leaves in place.
	UnsampledOutput int
}

// Config is the part of a conversation's setup that may change while it is open.
type Config struct {
	Settings config.Settings
	// Client reaches the provider. Its Budget is left unset: the conversation fills that in on a
	// copy, with the token cap and the count of what the turn has spent.
	Client model.Client
	// Secrets are masked in the output of tools.
	Secrets text.Secrets
	// TokenCap repeats the token cap if that came from an option, and is 0 if it came from the
	// settings files. It is saved with the turn, since the files could not supply it on a resume.
	TokenCap int
}

// Loader reads the user's settings again. Its methods may block.
type Loader interface {
	// Load returns the configuration that is to replace the current one. The choice is what the
	// user has just picked, such as another model or permission mode, and overrides the settings.
	// With the zero Choice, the settings are only read again.
	Load(current Config, choice config.Choice) (Config, error)
	// LoadServers returns the MCP servers, and a sentence for each problem with their files.
	LoadServers() (servers []config.Server, issues []string, err error)
	// Secrets returns the credentials that are stored now.
	Secrets() []string
}

// Initial is where a conversation starts from.
type Initial struct {
	Config Config
	// Past is that of a conversation that is resumed. The conversation takes it over.
	Past Past
	// Selected is the last ModelSelected record. Another is saved only when it would
	// differ from this one. Selected is nil for a new conversation and for one that has just been
	// imported, which always save a ModelSelected ahead of their next record.
	Selected *record.ModelSelected
}
