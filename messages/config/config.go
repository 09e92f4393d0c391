// Package config holds resolved settings as plain values, which is how actors get them. Package
// storage/settings reads them from files, variables and flags.
//
// It is not an API.
package config

import (
	"cmp"

	"github.com/fx/fx/messages"
)

// Settings is what applies to one run, after all layers have been merged.
type Settings struct {
	Connection Connection
	Model      Model

	// MaxSteps caps the model requests of a turn. Zero is no limit.
	MaxSteps int
	// MaxTokensTotal caps the tokens of a turn, those of subagents included. Zero is no limit.
	MaxTokensTotal int
	// MaxToolResultBytes is how much of one tool result the model gets.
	MaxToolResultBytes int
	// AutoCompactPercent is how full the context gets before it is compacted.
	AutoCompactPercent int
	// FirstStepTextOnly asks for no tool calls in a turn's first reply. It is set when
	// first_call_tool_choice is "none".
	FirstStepTextOnly bool

	// Instructions says whether AGENTS.md files are loaded.
	Instructions bool
	Limits       Limits

	Mode messages.Mode
	// ReadOnly denies every call that may change something, in any mode.
	ReadOnly bool
	Rules    Rules
	// ReviewTimeoutMS limits one attempt by a model to judge whether a tool call is safe. Zero is the
	// default for the provider.
	ReviewTimeoutMS int
	// Sandbox confines the commands that the model runs.
	Sandbox bool
	// Directories are additional folders that are treated like the workspace.
	Directories []string

	Interface Interface
}

// Paths says where a conversation runs. All paths are absolute.
type Paths struct {
	// Workspace has no symlinks in it.
	Workspace string
	// Home is empty if the user has none.
	Home string
	// Profile is fx's own folder, usually ~/.fx. It is empty if there is nowhere to put it.
	Profile string
	// Shell is the program that runs commands.
	Shell string
	// IgnoresCase says that the workspace's file system takes "A" and "a" for the same name.
	IgnoresCase bool
	// Worktree is set if the workspace is in a worktree that fx has made.
	Worktree Worktree
}

// Model is the choice of a model and its options.
type Model struct {
	ID string
	// Effort is the reasoning level. If it is empty, the model chooses.
	Effort string
	// Fast asks for the model's faster tier, if it has one.
	Fast bool
	// ProviderOrder lists the upstream providers that Vercel AI Gateway should try first.
	ProviderOrder []string
	// ProviderStrict forbids providers that are not in ProviderOrder.
	ProviderStrict bool
}

// With returns the choice with another id and effort, unless those are empty. The effort "auto" lets
// the model choose.
func (m Model) With(id, effort string) Model {
	m.ID = cmp.Or(id, m.ID)
	m.Effort = cmp.Or(effort, m.Effort)

	if m.Effort == "auto" {
		m.Effort = ""
	}
	return m
}

// Limit bounds the size of one kind of context.
type Limit struct {
	Bytes int
	// Set says that the user chose the limit. Otherwise it is the default.
	Set bool
}

// Limits are the values of the context_limits setting.
type Limits struct {
	// These bound one AGENTS.md, all of them together, and a model's description of an image.
	InstructionFile   Limit
	InstructionsTotal Limit
	ImageDescription  Limit

	// These bound one skill's description, the list of skills in the system prompt, the piece of a
	// skill's file that one call returns, and the whole file.
	SkillDescription Limit
	SkillCatalog     Limit
	SkillChunk       Limit
	SkillFile        Limit

	// These bound what MCP servers add: one tool's description, the result of a search for tools,
	// what a server says of itself, and the schemas that one call loads.
	ToolDescription    Limit
	SearchResult       Limit
	ServerInstructions Limit
	SelectedSchema     Limit
}

// Effect is what a permission rule does to the calls that it matches.
type Effect string

// The effects of rules.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Rule is one configured permission rule. Category and Pattern may hold wildcards.
type Rule struct {
	Category string
	Pattern  string
	Effect   Effect
}

// Rules are the configured permission rules, in the order of the settings file. The last one that
// matches a call wins.
type Rules struct {
	// Active are the workspace's rules if it has any, and otherwise the global ones.
	Active []Rule
	// Replaced are the global rules when a workspace has its own. Their denies still hold where
	// no active rule matches.
	Replaced []Rule
	// Local says that the active rules are the workspace's.
	Local bool

	// Allowed and Denied are given for one run. An allowed rule comes after the settings' rules, though it
	// yields to a deny that is as specific. A denied one beats all else, even full access.
	Allowed []Rule
	Denied  []Rule
}

// Interface holds the settings of the interactive interface.
type Interface struct {
	// CollapseToolCalls shows one row for a group of calls.
	CollapseToolCalls bool
	// MenuCategories shows the category of each command in the slash menu.
	MenuCategories bool
	// StartupScrollback starts at the top of the window, with earlier rows in the scrollback.
	StartupScrollback bool
	// PromptHistory saves what the user types.
	PromptHistory bool
	// SessionTitles has the model name each new conversation.
	SessionTitles bool
	// Theme is "light" or "dark". Anything else follows the terminal.
	Theme string
	// RuledInput draws lines around the input field, in place of a tinted background.
	RuledInput bool

	// These turn on the optional segments of the status line.
	ShowContext   bool
	ShowSession   bool
	ShowWorkspace bool
	ShowSandbox   bool

	// These choose when a sound plays: when a turn ends, when it waits for the user, and when the
	// user sends a prompt, stops a turn or changes the mode.
	SoundAtTurnEnd    bool
	SoundForAttention bool
	SoundForActions   bool
}
