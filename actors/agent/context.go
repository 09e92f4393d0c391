package agent

// This file brings the model's context up to date before each request. A survey looks at the
// instruction files, the surroundings and the running commands. It tells the model of changes in a
// note, or starts a new epoch, which is a run of requests with the same system prompt and tools.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/prompt"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// surveying is the phase in which a survey runs. It reads files, so it needs a task.
type surveying struct {
	task   taskID
	worker actors.Task
}

// survey is all that the task needs to know.
type survey struct {
	planner epochPlanner
	// epoch is the current one, or nil if a new one is needed in any case.
	epoch *record.Epoch

	sources prompt.Sources
	// knownFacts is what the model has been told of its surroundings in this epoch, by name.
	knownFacts map[string]string

	terminals terminal.Terminals
	// knownTerminals are the commands that have outlived their calls, as the model last heard of
	// them.
	knownTerminals record.Terminals
	// first says that this instance of the agent has made no request yet.
	first bool
}

// contextUpdate is what the model must be told before the next request. Any part may be missing,
// and there is a note only if there is no new epoch.
type contextUpdate struct {
	epoch     *record.Epoch
	note      *record.Note
	terminals *record.TerminalUpdate

	// notices are for the user.
	notices []string
	// alwaysOffered are the MCP tools that the model is offered without having selected them.
	alwaysOffered []record.Selected
}

func (a *agent) startSurvey() {
	s := survey{
		planner:        a.epochPlanner(),
		sources:        a.contextSources(),
		knownFacts:     a.state.KnownFacts(),
		terminals:      a.config.Terminals,
		knownTerminals: a.state.Terminals(),
		first:          !a.surveyed,
	}
	if !a.state.EpochEnded() {
		s.epoch = a.state.Epoch()
	}

	task := newTaskID()
	work := func(ctx context.Context) message {
		update, err := s.run(ctx)
		return contextReady{task: task, update: update, err: err}
	}
	crashed := func(err error) message { return surveyCrashed{task: task, err: err} }

	a.phase = &surveying{task: task, worker: actors.StartTask(a.self, "survey", work, crashed)}
}

// contextSources lists what the model is told beside the conversation, in order.
func (a *agent) contextSources() prompt.Sources {
	// A program that embeds fx and brings all the tools has no workspace to describe.
	if a.config.Bare {
		return nil
	}

	var sources prompt.Sources
	if a.config.Settings.Instructions {
		sources = append(sources, a.instructions())
	}
	return append(sources, prompt.Surroundings{
		Workspace: a.config.Workspace,
		Settings:  a.config.Settings,
		Now:       time.Now(),
		Earlier:   a.state.KnownFacts(),
	})
}

func (a *agent) instructions() prompt.Instructions {
	return prompt.Instructions{
		Workspace: a.config.Workspace,
		Limits:    a.config.Settings.Limits,
		Policy:    a.importPolicy(),
		Scopes:    a.state.Scopes(),
	}
}

// importPolicy guards secrets even in full access, since neither the user nor the model has asked
// for what a file imports.
func (a *agent) importPolicy() policy.Policy {
	rules := policy.NewPolicy(a.config.Settings, a.config.Workspace.Paths, nil)
	rules.Mode = messages.ModeAuto
	return rules
}

func (s *survey) run(ctx context.Context) (contextUpdate, error) {
	epoch, offer, err := s.planner.plan(ctx, s.epoch)
	if err != nil {
		return contextUpdate{}, err
	}

	update := contextUpdate{alwaysOffered: offer.Selected}
	// The planner returns the same pointer if the current epoch still fits.
	if epoch == s.epoch {
		update.note, update.notices = s.sources.Note(s.knownFacts)
	} else {
		update.notices = s.sources.Complete(ctx, epoch)
		update.epoch = epoch
	}

	// After a resume or a compaction, the model may have lost track of what is still running.
	update.terminals = s.terminalUpdate(ctx, s.first || update.epoch != nil)
	return update, nil
}

// terminalUpdate returns a note on the commands that have ended since the model last heard of
// them, and if asked also on the others. It returns nil if there is nothing to say.
func (s *survey) terminalUpdate(ctx context.Context, includeRunning bool) *record.TerminalUpdate {
	var ended, lines []string

	for _, known := range s.knownTerminals {
		if known.Ended {
			continue
		}

		status, err := s.terminals.Next(ctx, known.ID, process.AtOnce)
		hasEnded := err == nil && status.State != process.Running
		if hasEnded {
			ended = append(ended, known.ID)
		}
		if hasEnded || includeRunning {
			lines = append(lines, describeTerminal(known, status, err))
		}
	}

	if len(lines) == 0 {
		return nil
	}
	note := "Commands that were left running:\n" + strings.Join(lines, "\n")
	return &record.TerminalUpdate{Text: text.EscapeTags(note), Ended: ended}
}

func describeTerminal(known record.Terminal, status process.Status, err error) string {
	description := status.Describe()
	if err != nil {
		description = "unknown, because " + err.Error()
	}

	// Both count bytes of output: those that the command has printed, and those given to the model.
	unread := status.Written - known.Read
	if unread > 0 {
		description += fmt.Sprintf("; interact gives its %d bytes of new output", unread)
	}
	return fmt.Sprintf("session_id %s (%s): %s", known.ID, text.Line(known.Command, 120), description)
}

func (*surveying) label() string           { return "working" }
func (p *surveying) owns(task taskID) bool { return task == p.task }
func (p *surveying) interrupt(*agent)      { p.worker.Interrupt() }

func (*surveying) receive(a *agent, r report) {
	switch r := r.(type) {
	case surveyCrashed:
		// The agent's restart tries again.
		panic(r.err)
	case contextReady:
		a.phase = nil
		a.onContextReady(r)
	}
}

func (a *agent) onContextReady(ready contextReady) {
	// A prompt may have come in during the survey.
	if a.stopping() || a.state.PromptAwaitsHooks(a.inputs()) {
		return
	}
	if ready.err != nil {
		a.stop(messages.Paused, &messages.Error{Code: messages.CodeRequiredServerFailed, Message: ready.err.Error()})
		return
	}

	update := ready.update
	a.surveyed = true
	a.alwaysOffered = update.alwaysOffered

	for _, notice := range update.notices {
		a.publish(messages.Notice{Topic: "instructions", Text: notice})
	}
	if update.epoch != nil {
		a.commit(update.epoch)

		// A new epoch may change earlier messages, so the next request encodes them all again.
		a.encoded = model.Transcript{}
	}
	if update.note != nil {
		a.commit(update.note)
	}
	if update.terminals != nil {
		a.commit(update.terminals)
	}

	a.startRequest()
}

// contextUsage says what fills the context. Before the first request it goes by the epoch that
// can be planned without any slow work.
func (a *agent) contextUsage() view.ContextUsage {
	planner := a.epochPlanner()

	epoch := a.state.Epoch()
	if epoch == nil {
		epoch = planner.newEpoch(planner.window, tool.Offer{})
	}

	planner.customPrompt = epoch.CustomPrompt
	base := planner.systemPrompt(epoch.Window).Base()
	return a.state.ContextUsage(a.model(), epoch, len(base))
}
