package agent

// This file looks the model up in the catalogs, which are lists of models with facts such as the
// size of their context window. If that size stays unknown, fx compacts only when the provider
// refuses a request as too long.

import (
	"context"
	"fmt"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

const (
	lookupTimeout = 5 * time.Second
	// lookupGrace is how long the end of a turn waits for a lookup that ran beside it.
	lookupGrace = time.Second
)

// lookup tracks the questions about one model. It belongs to no phase, because its task may run on
// beside a request, and outlive the turn.
type lookup struct {
	// origin names the provider and the model.
	origin string
	// task is the latest attempt.
	task     taskID
	progress state.Lookup
}

// startLookup asks the catalogs, and has the agent wait for the answer. With background set, the
// agent waits only for the cache, and a request over the network runs on beside the turn.
func (a *agent) startLookup(background bool) {
	task := newTaskID()
	a.lookup.task = task
	a.lookup.progress = state.Lookup{
		Attempts:      a.lookup.progress.Attempts + 1,
		Running:       true,
		RepliesBefore: a.state.Replies(),
	}

	self := a.self
	client := a.config.Client
	id := a.config.Settings.Model.ID

	work := func(ctx context.Context) message {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()

		if info, ok := client.DescribeCached(ctx, id); ok {
			return lookupDone{task: task, info: info}
		}
		if background {
			self.Post(lookupWaitOver{task: task})
		}

		info := client.Describe(ctx, id)
		return lookupDone{task: task, info: info, timedOut: ctx.Err() != nil}
	}
	crashed := func(error) message { return lookupDone{task: task} }

	actors.StartTask(self, "catalog", work, crashed)
	a.awaitLookup(false)
}

// awaitingLookup is the phase in which the agent waits for the running lookup. Ending the wait
// early does not stop the lookup.
type awaitingLookup struct{ task taskID }

// awaitLookup waits for the running lookup. With briefly set, it gives up after lookupGrace.
func (a *agent) awaitLookup(briefly bool) {
	task := a.lookup.task
	a.phase = &awaitingLookup{task: task}

	if briefly {
		a.lookup.progress.GraceUsed = true
		a.self.After(lookupGrace, lookupWaitOver{task: task})
	}
}

func (*awaitingLookup) label() string              { return "working" }
func (p *awaitingLookup) owns(task taskID) bool    { return task == p.task }
func (*awaitingLookup) interrupt(a *agent)         { a.phase = nil }
func (*awaitingLookup) receive(a *agent, _ report) { a.phase = nil }

func (a *agent) onLookupDone(done lookupDone) {
	if done.task != a.lookup.task {
		// The model has changed meanwhile.
		return
	}
	if a.phase != nil && a.phase.owns(done.task) {
		a.phase = nil
	}

	// A model server such as Ollama tells the window only once it has loaded the model, so it is
	// worth asking a second time after the next reply.
	progress := &a.lookup.progress
	isServer := done.info.Server != "" || state.IsModelServer(a.config.Client.Connection)
	lacksWindow := done.info.ContextWindow == 0 && !done.timedOut
	progress.Running = false
	progress.WorthRepeating = isServer && lacksWindow && progress.Attempts == 1

	before := a.model().Learned
	window := windowOf(a.lookup.origin, done.info)
	nothing := record.Window{Origin: a.lookup.origin}

	if window != before && window != nothing {
		a.commit(&window)
		a.announceLimits(before)
	}
}

// windowOf returns the record of what a catalog has said. Its Tokens is the most that a request may
// have, and Total is the whole window.
func windowOf(origin string, info config.ModelInfo) record.Window {
	return record.Window{
		Origin:    origin,
		Tokens:    info.ListedInput(),
		Total:     info.ContextWindow,
		Output:    info.MaxOutputTokens,
		NoImages:  info.NoImages,
		NoEffort:  info.NoEffort,
		NoFast:    info.NoFast,
		TextTools: info.TextTools,
		Sampling:  info.Sampling,
	}
}

// announceLimits publishes a notice for each newly learned fact that changes what the user gets.
func (a *agent) announceLimits(before record.Window) {
	choice := a.config.Settings.Model
	current := a.model()
	facts := current.Facts()
	total := current.Learned.Total

	notify := func(format string, arguments ...any) {
		a.publish(messages.Notice{Text: fmt.Sprintf(format, arguments...)})
	}

	if a.config.Client.Connection.Local() && state.IsSmallWindow(total) && total != before.Total {
		notify("the server runs %s with a window of only %d tokens, so it may cut requests and fx offers fewer tools. "+
			"Restart it with 32000 or more: set OLLAMA_CONTEXT_LENGTH for Ollama, or --ctx-size for llama.cpp",
			choice.ID, total)
	}
	if facts.TextTools && !before.TextTools && !current.Configured.TextTools {
		notify("the server has no tool support for %s, so fx describes the tools in the prompt, "+
			"and sends calls and results as text", choice.ID)
	}
	if facts.NoEffort && !before.NoEffort && choice.Effort != "" {
		notify("%s has no effort levels, so fx does not send one", choice.ID)
	}
	if facts.NoFast && !before.NoFast && choice.Fast {
		notify("%s has no faster tier, so fx does not ask for one", choice.ID)
	}
}
