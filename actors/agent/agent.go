package agent

// This file is the actor: it takes messages, asks the state for the next move, and makes it. The
// state is worked out from the agent's records alone ("folded"), and a move is one thing to do,
// such as asking the model or running tools. Both are defined in internal/state.

import (
	"context"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// agent is one instance of the actor. A restart keeps deps and latestConfig, folds the state
// again, and loses the rest.
type agent struct {
	self *actors.Self[message]
	deps Deps

	// config is in force, and latestConfig takes its place before the next move.
	config       Config
	latestConfig *Config

	// state is nil while the agent loads.
	state *state.State
	// heard is the last record that the agent has loaded or been sent.
	heard record.Seq
	// phase is what the agent is waiting for. It is nil when the agent is idle.
	phase phase

	// The next four fields bear on the next move, and are not worth a record.

	// setbacks are what has gone wrong in the running turn without ending it.
	setbacks state.Setbacks
	// lookup tracks the request to a catalog for facts about the model, such as its context's size.
	lookup lookup
	// refusedFinish is the record of the last Finish command that found no turn to finish.
	refusedFinish record.Seq
	// quitRequests is never emptied, because an agent that was told to quit starts no more work.
	quitRequests []*quit

	// encoded is the history as it was last sent, which the next request extends instead of encoding
	// it all again. It is emptied whenever earlier messages may have changed.
	encoded model.Transcript
	// sentToolChoice is that of the last request. A request for a summary repeats it, for the provider's cache.
	sentToolChoice model.ToolChoice
	// alwaysOffered are the MCP tools that the model is offered without having selected them.
	alwaysOffered []record.Selected
	// surveyed says that this instance has made a survey, the look at the surroundings that comes before
	// each request, and so has told the model which commands are still running.
	surveyed bool
	// imagesWarnedOf is how many images the conversation had when it was loaded, or when the user was
	// last warned that the model cannot see them. Only a further image brings another warning.
	imagesWarnedOf int
	// announced holds the calls whose start has been published, and whose end has not.
	announced map[messages.CallID]bool
}

// A phase is a wait for some tasks. It ends by setting the agent's phase to nil, or to the next.
type phase interface {
	// label says to a person what the agent is doing.
	label() string
	// owns reports whether the phase is waiting for a task.
	owns(task taskID) bool
	// receive takes a report from such a task.
	receive(a *agent, r report)
	// interrupt has the phase end as soon as it can. Its tasks still answer.
	interrupt(a *agent)
}

func newAgent(latest *Config, deps Deps) *agent {
	return &agent{
		deps:         deps,
		config:       *latest,
		latestConfig: latest,
		announced:    map[messages.CallID]bool{},
	}
}

func (a *agent) Start(self *actors.Self[message]) {
	a.self = self
	a.startLoading()
	a.watchDeadline()
}

// watchDeadline sets a timer. A deadline applies as soon as it is known, unlike the rest of a configuration.
func (a *agent) watchDeadline() {
	if deadline := a.latestConfig.Deadline; !deadline.IsZero() {
		a.self.After(time.Until(deadline), deadlinePassed{deadline: deadline})
	}
}

func (a *agent) Receive(_ *actors.Self[message], m message) {
	if p, ok := a.phase.(*loading); ok && p.mustPostpone(m) {
		p.postponed = append(p.postponed, m)
		return
	}

	switch m := m.(type) {
	case configChanged:
		isNewDeadline := !m.config.Deadline.Equal(a.latestConfig.Deadline)
		*a.latestConfig = m.config
		if isNewDeadline {
			a.watchDeadline()
		}
		if a.phase == nil {
			a.adoptConfig()
		}

		// A new configuration is never a reason to start work.
		return

	case recordSaved:
		// The record may have been in the journal already when the agent loaded that.
		if m.record.Seq > a.heard {
			a.state.Apply(m.record)
			a.heard = m.record.Seq
		}

	case cancelTurn:
		if m.turn == 0 || m.turn == a.turnID() {
			a.cancel()
		}
	case deadlinePassed:
		if m.deadline.Equal(a.latestConfig.Deadline) {
			a.halt(messages.Paused, state.DeadlineError())
		}
	case withdraw:
		a.withdrawPrompt()
	case *quit:
		a.quitRequests = append(a.quitRequests, m)
		a.cancel()

	case *checkBusy:
		m.Reply(a.state.Busy(a.inputs()))
	case *measure:
		m.Reply(a.contextUsage())

	case lookupDone:
		a.onLookupDone(m)
	case report:
		if a.phase != nil && a.phase.owns(m.from()) {
			a.phase.receive(a, m)
		}
	}

	a.advance()
}

// advance makes moves until the agent has to wait, or has nothing to do.
func (a *agent) advance() {
	for a.phase == nil {
		a.adoptConfig()

		switch move := a.state.Next(a.inputs()).(type) {
		case state.Rest:
			a.reportIdle()
			return

		case state.StartTurn:
			a.startTurn()
		case state.ResumeTurn:
			a.resumeTurn()
		case state.RefuseFinish:
			a.refuseFinish(move.Request)

		case state.LookUp:
			a.startLookup(move.Background)
		case state.AwaitLookup:
			a.awaitLookup(move.Briefly)
		case state.Compact:
			a.startCompaction(move.Cause)
		case state.Request:
			a.startSurvey()
		case state.RunTools:
			a.startTools()
		case state.FollowUp:
			a.commit(&record.Continued{Text: move.Note})
		case state.SubmitAnswer:
			a.submitAnswer()
		case state.ValidateAnswer:
			a.validateAnswer()
		case state.RunCheck:
			a.runCheck()
		case state.RaiseHooks:
			a.startHooks(move)

		case state.Stop:
			a.commit(&record.TurnStopping{Outcome: move.Outcome, Error: move.Error})
		case state.EndTurn:
			a.endTurn(move.Outcome, move.Error)
		case state.Suspend:
			a.suspendTurn()
		}
	}
}

// inputs gathers all that the next move depends on besides the state.
func (a *agent) inputs() state.Inputs {
	in := state.Inputs{
		ResumedAfter:    a.deps.ResumedAfter,
		RefusedFinish:   a.refusedFinish,
		Quitting:        len(a.quitRequests) > 0,
		Settings:        a.config.Settings,
		Connection:      a.config.Client.Connection,
		Describe:        a.config.Tools.Describe,
		HasHooks:        a.config.Tools.UserHooks.Has,
		IsSubagent:      a.deps.Child != nil,
		BudgetExhausted: a.config.Client.Budget.Exhausted(),
		Terms:           a.config.Terms,
		Overdue:         !a.latestConfig.Deadline.IsZero() && !time.Now().Before(a.latestConfig.Deadline),
		Setbacks:        a.setbacks,
		Lookup:          a.lookup.progress,
	}

	if a.deps.Child != nil {
		in.Abandon = a.deps.Child.Abandon
	} else {
		// Hooks see only the main agent's answers.
		in.HasAnswerHook = a.config.Hooks.Has(hooks.AtAnswer)
	}
	return in
}

// adoptConfig puts the latest configuration in force, except that a running turn keeps its model.
func (a *agent) adoptConfig() {
	next := *a.latestConfig
	if a.running() {
		// The token cap is shared with the reviewer and the subagents, so it follows the conversation's.
		// Requests and other agents may be using the client, so a copy is changed.
		client := *a.config.Client
		client.Budget = next.Client.Budget
		next.Client = &client
		next.Settings.Model = a.config.Settings.Model

		// A slash command may have chosen another for this turn alone.
		turn := a.state.Turn()
		next.Settings.Model = next.Settings.Model.With(turn.Model, turn.Effort)
	}
	a.config = next

	// What was looked up about one provider and model says nothing of another.
	origin := state.Origin(next.Client.Connection, next.Settings.Model)
	if a.lookup.origin != origin {
		a.lookup = lookup{origin: origin}
	}
}

func (a *agent) reportIdle() {
	for _, request := range a.quitRequests {
		request.Reply(struct{}{})
	}
	a.deps.OnIdle(a.heard)
}

func (a *agent) startTurn() {
	waiting := a.state.Waiting()
	turn := a.turnID() + 1

	a.resetBudget()
	a.commit(&record.TurnStarted{Turn: turn, Through: waiting[len(waiting)-1].Seq})
	a.adoptConfig()

	a.publish(messages.TurnStarted{Turn: turn, Model: a.config.Settings.Model.ID, Prompts: len(waiting)})
	for _, prompt := range waiting {
		a.publish(messages.PromptTaken{Turn: turn, Prompt: prompt.ID, Text: prompt.Text, Shown: prompt.Shown})
	}
}

func (a *agent) resumeTurn() {
	a.commit(&record.TurnResumed{})
	a.adoptConfig()

	turn := a.state.Turn()
	a.publish(messages.TurnStarted{Turn: turn.ID, Model: a.config.Settings.Model.ID})

	// The model is not asked again for an answer that it has given, so the answer is repeated.
	if turn.Answered && turn.Answer != "" {
		a.publish(messages.Text{Turn: turn.ID, Text: turn.Answer})
		a.publish(messages.Replied{Turn: turn.ID})
	}
}

// refuseFinish answers a Finish command, which asks to go on with the last turn, when there has
// never been one. It appends no record, because there is no turn for one to belong to.
func (a *agent) refuseFinish(request record.Seq) {
	a.refusedFinish = request

	err := &messages.Error{
		Code:    messages.CodeMissingPrompt,
		Message: "this conversation has no turn to finish; give it a prompt",
	}
	a.publish(messages.TurnEnded{Outcome: messages.Failed, Error: err})
}

// withdrawPrompt takes back the newest waiting prompt, unless a turn has been opened for it.
// OpenedFor is the last of the prompts that the turn started with.
func (a *agent) withdrawPrompt() {
	waiting := a.state.Waiting()
	if len(waiting) == 0 {
		return
	}

	newest := waiting[len(waiting)-1]
	if newest.Seq > a.state.Turn().OpenedFor {
		a.commit(&record.Withdrawn{Prompt: newest.Seq})
		a.publish(messages.Withdrawn{Prompt: newest.ID, Text: newest.Text})
	}
}

// cancel stops the running turn. It also stops a compaction or hooks, which may run without a turn.
func (a *agent) cancel() { a.halt(messages.Cancelled, nil) }

// halt is cancel with any outcome.
func (a *agent) halt(outcome messages.Outcome, err *messages.Error) {
	stopped := a.stop(outcome, err)
	_, isCompacting := a.phase.(*compacting)
	hooksPhase, isRunningHooks := a.phase.(*runningHooks)
	if isRunningHooks {
		hooksPhase.halted = &record.TurnEnded{Outcome: outcome, Error: err}
	}

	if a.phase != nil && (stopped || isCompacting || isRunningHooks) {
		a.phase.interrupt(a)
	}
}

// stop records that the running turn is to end, which it does once every call has a result. It
// returns false if no turn is running, or if the turn is stopping already.
func (a *agent) stop(outcome messages.Outcome, err *messages.Error) bool {
	if !a.running() || a.stopping() {
		return false
	}

	a.commit(&record.TurnStopping{Outcome: outcome, Error: err})
	return true
}

// commit appends a record and applies it. The record reaches the disk later, in order, so
// whoever must be sure of that calls Flush.
func (a *agent) commit(body record.Body) {
	a.state.Apply(a.deps.Journal.Append(a.deps.Name, body))
}

func (a *agent) publish(event messages.Event) { a.deps.Publish(event) }

func (a *agent) turnID() messages.TurnID { return a.state.Turn().ID }

// running is false for a turn that is open but set aside, or that an earlier process left open.
func (a *agent) running() bool { return a.state.Running(a.deps.ResumedAfter) }

func (a *agent) stopping() bool { return a.state.Turn().Stopping != nil }

// model returns what is known of the model that requests go to.
func (a *agent) model() state.Model {
	return a.state.Model(a.config.Client.Connection, a.config.Settings.Model)
}

func (a *agent) Status() actors.Status {
	switch {
	case a.phase != nil:
		return actors.Status{State: actors.Working, Label: a.phase.label(), Calls: a.runningCalls()}
	case a.state.Turn().Open:
		return actors.Status{State: actors.Idle, Label: "paused"}
	}
	return actors.Status{State: actors.Idle, Label: "idle"}
}

// loading is the first phase, also after a restart. Other messages wait for its end, in order.
type loading struct {
	task      taskID
	postponed []message
}

func (a *agent) startLoading() {
	task := newTaskID()
	deps := a.deps
	a.phase = &loading{task: task}

	a.self.Go(func(context.Context) message {
		folded, last := loadState(deps)
		return loaded{task: task, state: folded, last: last}
	})
}

// loadState returns the agent's state, and the last record that it covers. It reads the journal unless the
// parent has given it the state.
func loadState(deps Deps) (*state.State, record.Seq) {
	if deps.History != nil {
		return deps.History.take()
	}

	records, err := deps.Journal.Load()
	if err != nil {
		// An agent cannot go on without its past, so its supervisor has to decide.
		panic(err)
	}

	var last record.Seq
	if len(records) > 0 {
		last = records[len(records)-1].Seq
	}
	return state.Fold(deps.Name, records), last
}

func (*loading) label() string           { return "loading" }
func (p *loading) owns(task taskID) bool { return task == p.task }
func (*loading) interrupt(*agent)        {}

// mustPostpone reports whether a message needs the state.
func (*loading) mustPostpone(m message) bool {
	_, isResult := m.(loaded)
	_, isConfig := m.(configChanged)
	return !isResult && !isConfig
}

func (p *loading) receive(a *agent, r report) {
	result, ok := r.(loaded)
	if !ok {
		return
	}

	a.phase = nil
	a.state = result.state
	a.heard = result.last
	a.imagesWarnedOf = a.state.ImageCount()
	a.adoptConfig()

	// A turn can be running here only after a restart. Its request is sent again, so the journal and
	// the front end are told to drop the text that had been streamed.
	if a.running() && a.state.Turn().AwaitsReply() {
		a.commit(&record.Partial{Restart: true})
		a.publish(messages.Retrying{
			Turn:    a.turnID(),
			Attempt: 1,
			Limit:   model.MaxAttempts,
			Cause:   string(model.Internal),
			Message: "fx recovered from an internal error",
		})
	}

	// This subagent was started only to close its turn.
	if a.deps.Child != nil && a.deps.Child.Abandon != "" {
		a.stop(a.deps.Child.Abandon, nil)
	}

	for _, m := range p.postponed {
		a.Receive(a.self, m)
	}
}
