package subagent

// This file holds the address of the group, which is the actor that supervises all subagents, and
// the messages behind its methods. In those, a child is a subagent's id, and an instance is the
// agent actor that does a subagent's work.

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/custom"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

const maxRestarts = 5

// Journal is the ordered store of a conversation's records.
type Journal interface {
	agent.Journal
	// Sync waits until all that is appended is durable.
	Sync() error
	// LoadAgent is Load for the records of one agent. It may block.
	LoadAgent(id string) ([]record.Record, error)
	// ChangedByTask returns the files below root that a subagent has changed since it got the task with
	// that operation, the id which the delegating call has saved. It does not block.
	ChangedByTask(operation, root string) []string
}

// Deps is what the group runs on.
type Deps struct {
	Journal Journal
	// ResumedAfter is the last record from before this process.
	ResumedAfter record.Seq
	// Agents are the definitions that a task may name.
	Agents custom.Agents

	// Publish takes the group's events. It must not block, and any goroutine may call it.
	Publish func(messages.Event)
	// OnIdle is called when the last subagent with work has finished. It must not block.
	OnIdle func()
}

// Group is the address of a conversation's subagents. Any goroutine may use it.
type Group struct {
	ref     actors.Ref[message]
	journal Journal
	agents  custom.Agents
}

// Start spawns the group as a child of parent. Each subagent's configuration starts from base.
func Start(parent actors.Parent, base agent.Config, deps Deps) Group {
	merging := new(sync.Mutex)
	newInstance := func() actors.Actor[message] {
		return &actor{deps: deps, base: &base, merging: merging, children: map[string]*child{}}
	}

	spec := actors.Spec[message]{Kind: "subagents", New: newInstance, MaxRestarts: maxRestarts}
	return Group{ref: actors.Spawn(parent, spec), journal: deps.Journal, agents: deps.Agents}
}

// Configure replaces what the subagents' configurations start from.
func (g Group) Configure(base agent.Config) { g.ref.Send(configChanged{base: base}) }

// Tell gives a subagent a message from the user, and returns once that is on disk. It takes the
// subagent's name or its id.
func (g Group) Tell(ctx context.Context, name, text string) error {
	id := name
	if isName(name) {
		id = record.NamedAgent(name)
	}

	records, err := g.journal.LoadAgent(id)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return &messages.Error{
			Code:    messages.CodeUnknownAgent,
			Message: fmt.Sprintf("this conversation has no subagent named %q; /agents in the interface lists them", name),
		}
	}

	saveErr, err := actors.Ask(ctx, g.ref, &tell{child: id, text: text})
	if err != nil {
		return err
	}
	return saveErr
}

// Wake has a subagent go on with the messages from the user that it has not answered.
func (g Group) Wake(id string) { g.ref.Send(wake{child: id}) }

// Working returns the ids of the subagents that have work.
func (g Group) Working(ctx context.Context) ([]string, error) {
	return actors.AskRetrying(ctx, g.ref, &listWorking{})
}

// List returns the subagents, oldest first.
func (g Group) List(ctx context.Context) ([]view.Subagent, error) {
	records, loadErr := g.journal.Load()
	working, askErr := g.Working(ctx)
	return view.Subagents(records, working), errors.Join(loadErr, askErr)
}

// CancelUnasked stops the work on messages that the user sent to subagents directly. A task from
// the main agent is stopped through its call instead.
func (g Group) CancelUnasked() { g.ref.Send(cancelUnasked{}) }

// Halt stops the work of one subagent, or of all if id is empty, and waits until it has ended.
func (g Group) Halt(ctx context.Context, id string) error {
	_, err := actors.AskRetrying(ctx, g.ref, &halt{child: id})
	return err
}

// Stop stops the group and its subagents at once.
func (g Group) Stop() { g.ref.Stop() }

//sumtype:decl
type message interface{ isMessage() }

// These messages come from the methods of Group, and from the tool.
type (
	configChanged struct{ base agent.Config }
	// assign is answered when the task is over.
	assign struct {
		actors.Request[message, taskResult]
		task task
	}
	// tell brings a message from the user, and is answered once that is on disk.
	tell struct {
		actors.Request[message, error]
		child string
		text  string
	}
	// wake has a subagent go on with the user's messages that it has not answered.
	wake struct{ child string }
	// cancelUnasked stops the work that came from the user directly, and not from a call.
	cancelUnasked struct{}
	// halt is answered once the work of a subagent has stopped, or that of all if child is empty.
	halt struct {
		actors.Request[message, struct{}]
		child string
	}
	listWorking struct {
		actors.Request[message, []string]
	}
)

// recordsLoaded brings the records of a subagent that has a job and no instance.
type recordsLoaded struct {
	child   string
	records []record.Record
	err     error
}

// These messages end the slow steps of a job that has a worktree.
type (
	worktreeOpened struct {
		child     string
		workspace *workspace.Workspace
		err       error
	}
	worktreeClosed struct {
		child  string
		result taskResult
	}
)

// These messages come from an instance, and are dropped if it has been stopped since.
type (
	// childEvent brings an event that counts as progress, such as the start of a call.
	childEvent struct {
		from  instanceID
		event messages.Event
	}
	// childIdle says that the instance has nothing to do for the records up to heard.
	childIdle struct {
		from  instanceID
		heard record.Seq
	}
	// childCrashed says that the instance has used up its restarts.
	childCrashed struct {
		from instanceID
		err  error
	}
)

func (configChanged) isMessage() {}
func (*assign) isMessage()       {}
func (*tell) isMessage()         {}
func (wake) isMessage()          {}
func (cancelUnasked) isMessage() {}
func (*halt) isMessage()         {}
func (*listWorking) isMessage()  {}
func (recordsLoaded) isMessage() {}
func (childEvent) isMessage()    {}
func (childIdle) isMessage()     {}
func (childCrashed) isMessage()  {}

func (worktreeOpened) isMessage() {}
func (worktreeClosed) isMessage() {}
