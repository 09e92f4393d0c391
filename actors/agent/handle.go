package agent

// This file holds what an agent's parent uses: its configuration, and its address. The parent is the
// conversation or, for a subagent, the actor that supervises all subagents.

import (
	"context"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

const maxRestarts = 5

// Journal is the ordered store of a conversation's records.
type Journal interface {
	// Append numbers records and queues them, without blocking. It returns the last one.
	Append(agent string, bodies ...record.Body) record.Record
	// Flush calls done once all that is queued is durable, or has failed to become so.
	// Neither Flush nor done may block.
	Flush(done func(error))
	// Load returns every record appended so far. It may block.
	Load() ([]record.Record, error)
}

// Deps is what an agent runs on. It stays the same for as long as the agent exists.
type Deps struct {
	// Name is the one under which the agent keeps its records.
	Name    string
	Journal Journal
	// History, if set, spares the agent's first instance from reading the journal.
	History *History
	// ResumedAfter is the last record from before this process. Work that is open or waiting at
	// that point is taken up only when the user says so.
	ResumedAfter record.Seq
	// Child is set for a subagent.
	Child *Child

	// Publish takes the agent's events. It must not block, and any goroutine may call it.
	Publish func(messages.Event)
	// OnIdle is called whenever the agent has nothing to do, after the events of what it did. It
	// is given the last record that the agent has loaded or been sent. It must not block.
	OnIdle func(heard record.Seq)
}

// Child is what only a subagent has.
type Child struct {
	// Instructions follow the base prompt.
	Instructions string
	// Type names its definition, if it has one.
	Type string
	// Turn is the main agent's turn, which the subagent's calls are reported under.
	Turn messages.TurnID
	// Requests are the user's own prompts. A permission review judges the subagent's calls by them, and never
	// by its task, which a model wrote.
	Requests []string
	// Exchanges are the user's latest answers to the main agent.
	Exchanges []reviewer.Exchange
	// Authority is a fingerprint of the MCP servers and the permissions as they were when the subagent was
	// given its task. Its calls of MCP tools are stopped if those have changed since.
	Authority string
	// Abandon, if set, has the subagent end its open turn with this outcome, and do nothing else.
	Abandon messages.Outcome
}

// Config is the part of an agent's setup that may be replaced while it exists.
type Config struct {
	Settings  config.Settings
	Workspace *workspace.Workspace
	// System replaces the base prompt, if set, and Append follows it.
	System string
	Append string
	// Type names the definition that the main agent runs as, if any.
	Type string
	// Limits say which tools it may use, beside those of a turn's slash commands.
	Limits []record.ToolLimits
	// Bare says that the model is told nothing of a workspace.
	Bare bool

	// Terms say what the answer must satisfy, and RunCheck runs their check. A subagent has neither.
	Terms    messages.Terms
	RunCheck func(context.Context, tool.Check) *record.CheckEnded
	// Deadline, if set, is when a running turn is paused.
	Deadline time.Time

	Client    *model.Client
	Tools     *tool.Runner
	Terminals terminal.Terminals
	Hooks     hooks.Hooks
}

// Agent is the address of an agent. Any goroutine may use it.
type Agent struct{ ref actors.Ref[message] }

// Start spawns the main agent as a child of parent.
func Start(parent actors.Parent, config Config, deps Deps) Agent {
	return Agent{actors.Spawn(parent, newSpec(config, deps))}
}

// StartChild spawns a subagent. If that uses up its restarts, the parent gets what failed returns.
func StartChild[P any](parent *actors.Self[P], name string, config Config, deps Deps, failed func(error) P) Agent {
	spec := newSpec(config, deps)
	spec.Kind = "subagent"
	spec.Name = name
	return Agent{actors.SpawnWatched(parent, spec, failed)}
}

func newSpec(config Config, deps Deps) actors.Spec[message] {
	newInstance := func() actors.Actor[message] {
		instance := newAgent(&config, deps)

		// The history is out of date by the time of a restart.
		deps.History = nil
		return instance
	}
	return actors.Spec[message]{Kind: "agent", New: newInstance, MaxRestarts: maxRestarts}
}

// Configure replaces the configuration. A running turn keeps its model.
func (a Agent) Configure(config Config) { a.ref.Send(configChanged{config: config}) }

// Saved tells the agent of a record that its parent has appended in its name. This is how a prompt
// reaches it. The record need not be on disk yet.
func (a Agent) Saved(r record.Record) { a.ref.Send(recordSaved{record: r}) }

// Cancel stops a turn. Zero stands for whichever is running.
func (a Agent) Cancel(turn messages.TurnID) { a.ref.Send(cancelTurn{turn: turn}) }

// Withdraw takes back the newest prompt that is waiting to steer a turn.
func (a Agent) Withdraw() { a.ref.Send(withdraw{}) }

// Busy reports whether a turn or a compaction is running or due.
func (a Agent) Busy(ctx context.Context) (bool, error) {
	return actors.AskRetrying(ctx, a.ref, &checkBusy{})
}

// Measure says what fills the model's context.
func (a Agent) Measure(ctx context.Context) (view.ContextUsage, error) {
	return actors.AskRetrying(ctx, a.ref, &measure{})
}

// Quit cancels the running turn, starts no other, and waits until the agent is idle. Waiting
// prompts stay in the journal.
func (a Agent) Quit(ctx context.Context) error {
	_, err := actors.AskRetrying(ctx, a.ref, &quit{})
	return err
}

// BeginQuit is Quit without the wait.
func (a Agent) BeginQuit() { a.ref.Send(&quit{}) }

// Stop stops the agent at once.
func (a Agent) Stop() { a.ref.Stop() }
