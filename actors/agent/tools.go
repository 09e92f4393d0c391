package agent

// This file runs the calls of a reply. Package tool takes each one from its arguments to its result.
// Before a call has any effect it saves an intent, from which a later attempt can find out how far
// it got.

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

const maxParallelCalls = 16

// runningTools is the phase for one batch: adjacent calls that their tools allow to run side by side.
type runningTools struct {
	// queued are the calls of the batch that have yet to start, in order.
	queued  []state.Call
	running []runningCall
}

type runningCall struct {
	task   taskID
	worker actors.Task
	id     messages.CallID
	name   string
	// serialKey, if set, keeps later calls with the same key from starting until this one has ended.
	// The calls about one subagent share a key, for example.
	serialKey string
}

// startTools starts the first call without a result, and the adjacent ones that can run beside it.
func (a *agent) startTools() {
	p := &runningTools{}
	var first *tool.Tool

	for _, call := range a.state.Turn().FromFirstOpenCall() {
		if call.Result != nil {
			continue
		}

		called := a.config.Tools.Find(call.Name)
		if len(p.queued) == 0 {
			first = called
		} else if !tool.Together(first, called) {
			break
		}
		p.queued = append(p.queued, call)
	}

	a.phase = p
	p.startQueued(a)
}

// startQueued starts calls while there is room. It passes over those that wait for a serial key.
func (p *runningTools) startQueued(a *agent) {
	var passedOver []state.Call

	taken := 0
	for _, call := range p.queued {
		if len(p.running) == maxParallelCalls {
			break
		}
		taken++

		a.announce(call)
		started := p.tryToStart(a, call)
		if !started {
			passedOver = append(passedOver, call)
		}
	}

	// A batch may have thousands of calls, so the rest of the queue stays where it is.
	p.queued = p.queued[taken-len(passedOver):]
	copy(p.queued, passedOver)
}

func (p *runningTools) tryToStart(a *agent, queued state.Call) bool {
	runner := a.config.Tools
	called := runner.Find(queued.Name)

	serialKey := ""
	if called != nil && called.SerialKey != nil {
		serialKey = called.SerialKey(&tool.Call{Name: queued.Name, Arguments: queued.Arguments})
	}
	hasKey := func(other runningCall) bool { return other.serialKey == serialKey }
	if serialKey != "" && slices.ContainsFunc(p.running, hasKey) {
		return false
	}

	// The workspace may have moved since the call was queued, so the state is asked again.
	current, _ := a.state.Call(queued.ID)

	task := newTaskID()
	call := a.toolCall(current, tool.Together(called, called))
	call.Save = intentSaver(a.self.Ref(), task)

	work := func(ctx context.Context) message {
		result := runner.Run(ctx, call)
		return callFinished{task: task, result: result, halt: call.Halt}
	}
	crashed := func(err error) message { return callFinished{task: task, result: tool.Crashed(current.ID, err)} }

	p.running = append(p.running, runningCall{
		task:      task,
		worker:    actors.StartTask(a.self, "tool", work, crashed),
		id:        current.ID,
		name:      current.Name,
		serialKey: serialKey,
	})
	return true
}

// runningCalls describes the calls that are under way.
func (a *agent) runningCalls() []actors.Call {
	phase, ok := a.phase.(*runningTools)
	if !ok {
		return nil
	}

	var calls []actors.Call
	for _, running := range phase.running {
		call, _ := a.state.Call(running.id)
		arguments, _ := wire.ArgumentsObject(call.Arguments)
		summary := a.config.Tools.Describe(running.name, arguments, a.state.Terminals())

		calls = append(calls, actors.Call{Tool: running.name, Action: summary.Action, Subject: summary.Subject})
	}
	return calls
}

// announce publishes the start of a call, once. It passes over a call that nobody will see start:
// one of a turn from before this process, or one that a stopping turn will not get to.
func (a *agent) announce(call state.Call) {
	skipped := a.stopping() && call.Intent == nil
	if !a.running() || skipped || a.announced[call.ID] {
		return
	}
	a.announced[call.ID] = true

	arguments, _ := wire.ArgumentsObject(call.Arguments)
	summary := a.config.Tools.Describe(call.Name, arguments, a.state.Terminals())

	a.publish(messages.ToolStarted{
		Turn:      a.turnID(),
		Call:      call.ID,
		Name:      call.Name,
		Arguments: arguments,
		Action:    summary.Action,
		Subject:   summary.Subject,
	})
}

func outputEvent(turn messages.TurnID, call messages.CallID, styled string) messages.ToolOutput {
	event := messages.ToolOutput{Turn: turn, Call: call, Text: text.Plain(styled)}
	if styled != event.Text {
		event.Styled = styled
	}
	return event
}

// toolCall gives a call all that it needs from the agent, except a way to save its intent.
func (a *agent) toolCall(made state.Call, sideBySide bool) *tool.Call {
	turn := a.state.Turn()
	turnID := turn.ID
	publish := a.deps.Publish

	call := &tool.Call{
		Turn:           turnID,
		ID:             made.ID,
		Name:           made.Name,
		Arguments:      made.Arguments,
		Workspace:      a.config.Workspace,
		MaxResultBytes: a.model().MaxResultBytes(a.config.Settings.MaxToolResultBytes),
		Agent:          a.agentView(sideBySide),
		Intent:         made.Intent,
		IntendedAt:     time.UnixMilli(made.IntendedMS),
		Print:          func(styled string) { publish(outputEvent(turnID, made.ID, styled)) },
	}

	if a.deps.Child != nil {
		// A subagent's calls are reported under the main agent's turn.
		call.Turn = a.deps.Child.Turn
	}

	// With Ending set, the call does not run, and only finds out what became of an earlier attempt.
	switch {
	case turn.Stopping != nil:
		call.Ending = turn.Stopping.Outcome
	case made.Misplaced:
		// The call was meant for another workspace, and must not run in this one.
		call.Ending = messages.Interrupted
	}
	return call
}

func (a *agent) agentView(sideBySide bool) tool.AgentView {
	known := a.state.ViewForCall(sideBySide)
	known.Selected = slices.Concat(known.Selected, a.alwaysOffered)
	known.ForHooks = a.asHooksKnowIt()
	known.Limits = a.limits()
	known.Unseen = a.unseenInstructions()
	known.History = historyReader(a.deps.Journal, a.deps.Name)

	if a.deps.Child != nil {
		known.Subagent = a.deps.Name
		known.Requests = a.deps.Child.Requests
		known.Exchanges = a.deps.Child.Exchanges
		known.Authority = a.deps.Child.Authority
	}
	return known
}

// limits returns all that is said about the agent's tools at this moment.
func (a *agent) limits() []record.ToolLimits { return slices.Concat(a.config.Limits, a.state.Limits()) }

// unseenInstructions returns a function that lists the folders, down to dir, whose instruction files
// the model has not seen. A write below such a folder is deferred. It goes by what the model knew
// when it made the call, so a read in that folder in the same reply does not let the write through.
// The function also lists the rules that match one of the files.
func (a *agent) unseenInstructions() func(dir string, files ...workspace.Path) []string {
	if !a.config.Settings.Instructions {
		return func(string, ...workspace.Path) []string { return nil }
	}

	instructions := a.instructions()
	known := a.state.KnownFacts()
	return func(dir string, files ...workspace.Path) []string {
		unseen := instructions.Unseen(dir, known)
		for _, file := range files {
			unseen = append(unseen, instructions.UnseenRules(file.Real, known)...)
		}
		return unseen
	}
}

// historyReader reads the journal again, so that what was compacted costs no memory.
func historyReader(journal Journal, name string) func() (string, error) {
	return func() (string, error) {
		records, err := journal.Load()
		const withLabels = true
		return view.Of(name, records).Plain(withLabels), err
	}
}

func intentSaver(to actors.Ref[message], task taskID) func(context.Context, *record.Intent) error {
	return func(ctx context.Context, intent *record.Intent) error {
		saveErr, askErr := actors.Ask(ctx, to, &saveIntent{task: task, intent: intent})
		return errors.Join(askErr, saveErr)
	}
}

func (*runningTools) label() string           { return "running tools" }
func (p *runningTools) owns(task taskID) bool { return p.indexOf(task) >= 0 }

func (p *runningTools) indexOf(task taskID) int {
	return slices.IndexFunc(p.running, func(call runningCall) bool { return call.task == task })
}

// interrupt leaves the queue alone. Those calls still start, and then only find out what became
// of an earlier attempt.
func (p *runningTools) interrupt(*agent) {
	for _, call := range p.running {
		call.worker.Interrupt()
	}
}

func (p *runningTools) receive(a *agent, r report) {
	switch r := r.(type) {
	case *saveIntent:
		a.commit(r.intent)
		a.deps.Journal.Flush(r.Reply)
	case callFinished:
		p.onCallFinished(a, r)
	}
}

func (p *runningTools) onCallFinished(a *agent, finished callFinished) {
	i := p.indexOf(finished.task)
	call := p.running[i]
	p.running = slices.Delete(p.running, i, i+1)

	// This is saved first, so that no crash can have the turn go on after the result.
	if finished.halt != "" {
		a.stop(messages.Failed, hookError("has ended the turn", finished.halt))
	}

	if tool.IsSuspended(finished.result) {
		// A subagent has reached the turn's cap on tokens. The call stays open, and is taken up
		// again when the turn is.
		a.setbacks.OverBudget = true
	} else {
		a.recordResult(call, finished.result)
	}

	// If the turn is about to be suspended, or to be stopped for getting nowhere, the queue is
	// dropped. Its calls stay open in the state, for the next move to deal with.
	if !a.setbacks.OverBudget && !a.state.Turn().MustStop() {
		p.startQueued(a)
	}
	if len(p.running) == 0 {
		a.phase = nil
	}
}

func (a *agent) recordResult(call runningCall, result *record.Result) {
	// Change, the edit of a file as front ends show it, is for the event alone. A journal in memory
	// would hold on to it.
	change := result.Change
	result.Change = nil
	a.commit(result)

	if !a.announced[call.id] {
		return
	}
	delete(a.announced, call.id)

	finished := view.ToolFinished(a.turnID(), call.name, result)
	finished.Call = call.id
	finished.Change = change
	a.publish(finished)
}
