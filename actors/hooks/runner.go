package hooks

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// These are the topics of the notices about hooks.
const (
	noticeTopic = "hook"
	statusTopic = "hook_status"
)

// maxShownCommandBytes is how much of a hook's command a notice shows.
const maxShownCommandBytes = 80

// Deps is what a Runner runs on.
type Deps struct {
	// ConversationID is the session_id of the hooks' input.
	ConversationID string
	// Workspace must be able to run commands.
	Workspace *workspace.Workspace
	Journal   Journal
	Folder    Folder
	// Store keeps a text that is too long for the model, and returns the name of its blob.
	Store func(content []byte) (string, error)
	// ServerOfTool returns the server of an MCP tool, and the tool's name there. Both are empty for any other.
	ServerOfTool func(name string) (server, tool string)
	Secrets      text.Secrets
	// Interactive says that a person types the prompts.
	Interactive bool
}

// Journal is the ordered store of a conversation's records.
type Journal interface {
	Append(agent string, bodies ...record.Body) record.Record
	// Sync waits until all that is appended is durable.
	Sync() error
	LoadAgent(id string) ([]record.Record, error)
}

// Folder is a private folder for the files that fx and the hooks exchange.
type Folder interface {
	Path(name string) string
	// Write replaces a file at once, and makes the folders that are missing.
	Write(name string, content []byte) error
	Remove(name string)
}

// Conversation is the open conversation whose hooks a Runner runs.
type Conversation interface {
	Setup() view.Setup
	// Notify publishes a notice.
	Notify(messages.Notice)
	// TellAgent gives the main agent a note. With wake, the agent acts on it even if it is idle.
	TellAgent(note string, wake bool)
}

// Runner runs the user's hooks for one conversation. Any goroutine may use it. A nil Runner has no hooks.
type Runner struct {
	deps         Deps
	conversation Conversation
	hooks        atomic.Pointer[config.Hooks]

	ledger     ledger
	background background

	// transcriptMu is held while a transcript is written. transcribed is the step of the main agent for
	// which its transcript was written last, and nil before the first time.
	transcriptMu sync.Mutex
	transcribed  *record.Seq
}

// NewRunner returns a runner for a conversation whose past it takes over. It does no work.
func NewRunner(deps Deps, hooks config.Hooks, past Past) *Runner {
	r := &Runner{deps: deps}
	r.Use(hooks)

	past.prepare()
	r.ledger.attempts = past.attempts
	r.ledger.results = past.results

	r.background.ctx, r.background.cancel = context.WithCancelCause(context.Background())
	return r
}

// Attach must be called before any hook can run.
func (r *Runner) Attach(conversation Conversation) {
	if r != nil {
		r.conversation = conversation
	}
}

// Use replaces the hooks, from the next occasion on.
func (r *Runner) Use(hooks config.Hooks) { r.hooks.Store(&hooks) }

// All returns the hooks in every state.
func (r *Runner) All() config.Hooks {
	if r == nil {
		return config.Hooks{}
	}
	return *r.hooks.Load()
}

// Has reports whether an event has an approved hook. It does not block.
func (r *Runner) Has(event config.HookEvent) bool {
	return slices.ContainsFunc(r.All().List, func(h config.Hook) bool { return runsAt(h, event) })
}

func runsAt(hook config.Hook, event config.HookEvent) bool {
	return hook.Event == event && hook.State == config.Approved
}

// Occasion is one time that an event happens.
type Occasion struct {
	Event config.HookEvent
	// Key tells it from the event's other occasions in the conversation.
	Key   string
	Agent Agent

	// Subject is what matchers are tried on, unless Call is set.
	Subject string
	Details Details
	Call    *Call
	// Recorded has what the hooks change in the workspace count as the turn's work.
	Recorded bool
}

// Agent is the agent to which something happens. The zero value is the main agent.
type Agent struct {
	// Subagent is the id of a subagent, and Type the name of any agent's definition.
	Subagent string
	Type     string
	// Step is the record of its latest reply.
	Step record.Seq
	// Workspace is where it works, which may be a worktree. Nil stands for the conversation's.
	Workspace *workspace.Workspace
}

// workspaceOf returns the workspace in which the hooks of an occasion run.
func (r *Runner) workspaceOf(occasion Occasion) *workspace.Workspace {
	return cmp.Or(occasion.Agent.Workspace, r.deps.Workspace)
}

// Raise runs the hooks of an occasion, and returns what they have decided. If ctx ends with
// actors.ErrInterrupted they are stopped, and if it ends otherwise they run on for a later Raise.
func (r *Runner) Raise(ctx context.Context, occasion Occasion) Decision {
	if occasion.Call == nil {
		return r.raiseFor(ctx, occasion, nil)
	}

	// A patch is shown one file at a time. It is allowed only if each of them is.
	var all Decision
	allowed := true

	for _, shown := range r.show(*occasion.Call, r.workspaceOf(occasion).Root()) {
		decision := r.raiseFor(ctx, occasion, &shown)
		allowed = allowed && decision.Permission == Allow
		all.add(decision)

		if all.Blocked && occasion.Call.Result == nil {
			break
		}
	}

	if all.Permission == Allow && !allowed {
		all.Permission = Undecided
	}
	return all
}

// raiseFor takes the call as hooks know it, or nil for an event that is about none.
func (r *Runner) raiseFor(ctx context.Context, occasion Occasion, call *shownCall) Decision {
	hooks := r.matching(occasion, call)
	if len(hooks) == 0 || ctx.Err() != nil {
		return Decision{}
	}

	decisions := make([]Decision, len(hooks))
	actors.ParallelFor(ctx, len(hooks), len(hooks), func(_, i int) {
		j := job{hook: hooks[i], occasion: occasion, call: call}
		if j.hook.Async {
			r.startInBackground(j)
		} else if ended := r.execute(ctx, j); ended != nil && ctx.Err() == nil {
			decisions[i] = r.decide(j, ended)
		}
	})

	var all Decision
	for _, decision := range decisions {
		all.add(decision)
	}
	return all
}

// matching returns each command once, even if several entries name it.
func (r *Runner) matching(occasion Occasion, call *shownCall) []config.Hook {
	names := []string{occasion.Subject}
	if call != nil {
		names = call.names
	}

	var hooks []config.Hook
	for _, hook := range r.All().List {
		if !runsAt(hook, occasion.Event) {
			continue
		}

		matches, _ := hook.Matches(names...) // A hook with a bad matcher is not approved.
		holds := hook.If == "" || call != nil && call.satisfies(hook.If, r.workspaceOf(occasion).Paths)
		isRepeat := slices.ContainsFunc(hooks, func(other config.Hook) bool { return other.Line() == hook.Line() })

		if matches && holds && !isRepeat {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// notify tells the user something about a hook. The text may be the hook's own.
func (r *Runner) notify(hook config.Hook, what string) {
	name := "the " + string(hook.Event) + " hook `" + text.Line(hook.Line(), maxShownCommandBytes) + "` "
	r.publish(noticeTopic, name+what)
}

func (r *Runner) publish(topic, notice string) {
	r.conversation.Notify(messages.Notice{Topic: topic, Text: r.ForUser(notice)})
}

// ForUser returns a hook's text in a form that is short and safe to print.
func (r *Runner) ForUser(said string) string {
	const maxBytes = 2 << 10
	return text.Shorten(text.Plain(r.deps.Secrets.Mask(said)), maxBytes)
}
