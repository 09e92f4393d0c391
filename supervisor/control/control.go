// Package control is what fx's own front ends may do to a conversation, beyond sending it
// commands. It is not an API.
package control

import (
	"context"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Controls belong to one conversation. Any goroutine may call them, and they may block unless they
// say otherwise. What a call has changed applies to every command that is sent after it returns.
type Controls interface {
	// Recent returns the end of a resumed conversation. It does not block. To save memory, that is dropped at the
	// first call or the first command, and later calls get an empty one.
	Recent() *view.Recent
	// Past returns the visible records that a resumed conversation was opened with. It may have to read them all.
	Past() ([]record.Record, error)
	// Records is like Past, but also has those that were added since.
	Records() ([]record.Record, error)
	// PastTerms returns those of the last turn that a resumed conversation was opened with. It does not block.
	PastTerms() PastTerms
	// Setup returns the configuration that is in effect. It does not block.
	Setup() view.Setup
	// Configure reads the settings again and lays a choice over them. Permissions change from the
	// next tool call, and the model from the next turn.
	Configure(config.Choice) error
	// Context says what fills the model's context.
	Context() (view.ContextUsage, error)

	// Run runs the user's own command until it ends or ctx does, and tells the model of it.
	Run(ctx context.Context, command string, show func(output string)) (*record.Result, error)
	// Mention tells the model of a command that the user has run in some other way.
	Mention(command, output string) error
	// ReloadShell has the shell's start-up files read again before the next command.
	ReloadShell()
	// Rewind serves an undo, a redo or a rewind, and fails while an agent has work. It returns nil if
	// there is nothing to undo or to redo.
	Rewind(view.RewindRequest) (*view.RewindReport, error)
	// Turns lists the turns that a rewind can return to, oldest first.
	Turns() ([]view.TurnFiles, error)
	// Rename gives the conversation a title. [messages.Titled] follows.
	Rename(title string) error

	// Propose returns the rule that would give one exact call an effect, which is "allow" or "deny".
	// Remember saves such a rule, and Revoke ends one.
	Propose(effect, tool, arguments string) (record.Remembered, error)
	Remember(record.Remembered) error
	Revoke(id int) error
	// Grants describes what the user has allowed by answering "always" to an approval, and
	// DropGrants takes all of it back.
	Grants() ([]string, error)
	DropGrants() error

	// ConnectServers has every MCP server connect. It does not block.
	ConnectServers()
	// Servers says how each MCP server stands.
	Servers(context.Context) ([]mcpdata.Status, error)
	// ReloadServers reads their files again, and restarts those that have changed, have failed or
	// are listed in renew. It returns a sentence for each problem with the files.
	ReloadServers(ctx context.Context, renew mcpdata.Renewal) (issues []string, err error)
	// ServerFeature lists, reads or completes a server's resources or prompts.
	ServerFeature(context.Context, mcpdata.Feature) (mcpdata.Content, error)
	// ServerOfTool returns the server of an MCP tool, and the tool's name there. Both are empty
	// for any other tool. It does not block.
	ServerOfTool(name string) (server, tool string)
	// Skills lists the skills. With rescan, their folders are read again first.
	Skills(rescan bool) view.SkillList
	// Commands lists the slash commands that files define, and ServerCommands the prompts of the MCP
	// servers that are connected.
	Commands() []view.Command
	ServerCommands(context.Context) []view.Command
	// SendPrompt is Send for a prompt that starts with a slash command. The end of the context stops the
	// commands that it inserts.
	SendPrompt(context.Context, messages.Prompt) error

	// Hooks returns the user's hooks as they were last read. It does not block. ReloadHooks reads their
	// files again, and TrustHooks does so after saving config.Approved or config.Rejected for some.
	Hooks() config.Hooks
	ReloadHooks() error
	TrustHooks(decision string, hooks []config.Hook) error

	// Subagents lists the subagents, and RecordsOf returns the records of one.
	Subagents() ([]view.Subagent, error)
	RecordsOf(subagent string) ([]record.Record, error)

	// Deliver sends a prompt from another process to a named subagent, or to the main agent if
	// the name is empty. It returns once the prompt is on disk.
	Deliver(subagent, text string) error
	// ResumePending restores the permission mode, the read-only flag and the token cap of a turn that an
	// earlier process left unfinished, and wakes the subagents that owe the user a reply. [messages.Finish]
	// does that too.
	ResumePending()
	// Busy reports whether any agent has work at this moment. To wait until none has, read the
	// events up to [messages.Idle].
	Busy() bool
	// Tree returns the conversation's actors.
	Tree() actors.Node
	// Watch returns the events from the start of the running turn, without taking them from any
	// other reader. They end early for a reader that falls far behind.
	Watch() Events

	// Hurry says that a person is waiting for the conversation to close, even if that has begun. The close then
	// does without a checkpoint that would take long to make. It does not block. Leave and HandOver imply it.
	Hurry()
	// Leave closes the conversation as its Close does, except that commands keep running.
	Leave() error
	// HandOver closes the conversation as a crash would, for another process to finish its turn.
	HandOver() error
}

// PastTerms are what a front end must know of a turn's terms in order to finish that turn.
type PastTerms struct {
	// HasSchema says that the answer is held to an output schema.
	HasSchema bool
	// TimeLimit is 0 if there is none.
	TimeLimit time.Duration
}

// Pool is a limit on spending, and a pace of requests, that several conversations share.
type Pool = model.Pool

// Events are those of one watcher.
type Events interface {
	// Next waits for an event. It returns false at the end.
	Next() (messages.Event, bool)
	Close()
}
