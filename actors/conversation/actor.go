package conversation

// This file routes the conversation's messages, and saves its records.

import (
	"context"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// actor is one instance of the conversation. A restart keeps deps and state, and loses the rest.
type actor struct {
	deps  *Deps
	state *state

	self     *actors.Self[message]
	children children
	idle     idleTracker

	// Requests of these two kinds are served one at a time. The first of each list is under way.
	configuring []*configure
	reloading   []*reloadServers

	// rewinding is nil unless an undo, a redo or a rewind is under way.
	rewinding *rewinding

	// quitting is set once Quit has been called. From then on there is no Idle event, and the model
	// is not asked for a title.
	quitting bool
}

func (a *actor) Start(self *actors.Self[message]) {
	a.self = self
	a.startChildren()
}

func (a *actor) Receive(_ *actors.Self[message], m message) {
	if a.rewinding != nil && mustWaitForRewind(m) {
		a.rewinding.postponed = append(a.rewinding.postponed, m)
		return
	}

	switch m := m.(type) {
	// The user's commands.
	case prompt:
		a.onPrompt(m.body)
	case command:
		a.onCommand(m.command)
	case *deliver:
		a.onDeliver(m)
	case resumePending:
		a.startClock()
		a.resumePending()

	// The configuration; see configure.go and rules.go.
	case *configure:
		a.onConfigure(m)
	case configLoaded:
		a.onConfigLoaded(m)
	case *tokenRenewed:
		a.onTokenRenewed(m)
	case *proposeRule:
		a.onProposeRule(m)
	case *rememberRule:
		a.onRememberRule(m)
	case *revokeRule:
		a.onRevokeRule(m)
	case *listGrants:
		answerLater(a, &m.request, a.children.reviewer.Grants)
	case *dropGrants:
		a.children.reviewer.DropGrants()
		m.Reply(outcome[none]{})

	// The MCP servers; see servers.go.
	case connectServers:
		a.children.servers.Warm()
	case *listServers:
		answerLater(a, &m.request, a.children.servers.Statuses)
	case *useServerFeature:
		a.onUseServerFeature(m)
	case *reloadServers:
		a.onReloadServers(m)
	case serversReloaded:
		a.onServersReloaded(m)

	// What the user does beside the agent; see user_command.go, rewind.go and title.go.
	case *runCommand:
		a.onRunCommand(m)
	case *runInserted:
		a.onRunInserted(m)
	case *rewindRequested:
		a.onRewindRequested(m)
	case rewound:
		a.onRewound(m)
	case *save:
		a.save(m.body)
		a.replyWhenSaved(&m.request)
	case *rename:
		a.setTitle(m.title)
		a.replyWhenSaved(&m.request)
	case turnCompleted:
		// The limits that were restored for a resumed turn end with that turn.
		a.liftRestoredLimits()
		a.suggestTitle()
	case promptWithdrawn:
		a.forgetPromptForTitle(m.text)
	case titleSuggested:
		a.onTitleSuggested(m.title)

	// Whether there is work; see idle.go.
	case agentIdle:
		a.idle.agentHeard = m.heard
		a.idle.agentReported = true
		a.checkIdle()
	case subagentsIdle:
		a.checkIdle()
	case subagentTold:
		a.idle.undelivered--
		a.checkIdle()
	case subagentsChecked:
		a.onSubagentsChecked(m)
	case *checkBusy:
		answerLater(a, &m.request, a.children.busy)

	case *measureContext:
		answerLater(a, &m.request, a.children.agent.Measure)
	case *listSubagents:
		answerLater(a, &m.request, a.children.subagents.List)
	case *catchUp:
		m.Reply(outcome[none]{})
	case *quit:
		a.quitting = true
		answerLater(a, &m.request, a.children.quit)
	case taskDone:
	}
}

func (a *actor) onPrompt(body *record.Prompt) {
	a.notePrompt(body)
	a.startWork(a.save(body))
}

// notePrompt comes before any prompt for the main agent is saved, whoever has sent it.
func (a *actor) notePrompt(body *record.Prompt) {
	// The user has moved on from whatever an earlier process left.
	a.state.pending = nil
	a.startClock()

	// The next Idle event names this id, so that a sender can tell that its prompt has been dealt
	// with.
	if body.ID != "" {
		a.state.lastPrompt = body.ID
	}
	a.notePromptForTitle(body)
}

func (a *actor) onCommand(c messages.Command) {
	switch c := c.(type) {
	case messages.Finish:
		a.startClock()
		a.resumePending()
		a.startWork(a.save(&record.FinishRequested{}))

	case messages.Compact:
		a.startWork(a.save(&record.CompactionRequested{Focus: c.Focus, OnlyIfShorter: c.OnlyIfShorter}))

	case messages.Cancel:
		a.children.agent.Cancel(c.Turn)

		// A cancel that names no turn also stops the subagents that are answering the user directly.
		// That work is "unasked" because no call of the main agent has asked for it.
		if c.Turn == 0 {
			a.children.subagents.CancelUnasked()
		}

	case messages.Withdraw:
		a.children.agent.Withdraw()
	case messages.Approve:
		a.children.reviewer.Answer(c)
	case messages.Answer:
		a.children.questions.answer(c)
	case messages.Provide:
		a.children.servers.Provide(c)
	}
}

// onDeliver takes a prompt from another process.
func (a *actor) onDeliver(m *deliver) {
	if m.subagent != "" {
		a.tellSubagent(m)
		return
	}

	a.notePrompt(m.body)
	saved := a.append(m.body)
	last := saved[len(saved)-1].Seq

	// A front end knows only of its own prompts. It must hear of this one before the agent takes it.
	a.publish(messages.Received{Prompt: m.body.IDAt(last), Text: m.body.Text})

	a.tellAgent(saved)
	a.startWork(last)
	a.replyWhenSaved(&m.request)
}

// tellSubagent passes a message from the user to a subagent, without involving the main agent.
func (a *actor) tellSubagent(m *deliver) {
	// The cap on a turn's tokens applies to this work too. Unless it joins work that is going on,
	// it starts with a fresh count.
	if !a.state.busy {
		a.state.meter.Reset()
	}

	// The message may steer a subagent's unfinished turn, which must keep the limits that it had.
	a.startClock()
	a.resumePending()
	a.startSubagentWork()

	a.idle.undelivered++
	subagents := a.children.subagents
	a.self.Go(func(ctx context.Context) message {
		m.Reply(outcome[none]{err: subagents.Tell(ctx, m.subagent, m.body.Text)})
		return subagentTold{}
	})
}

// save appends records in the main agent's name, tells the agent, and returns the last number.
// Without any, it saves only the choice of model, or returns 0 if the journal has that already.
func (a *actor) save(bodies ...record.Body) record.Seq {
	saved := a.append(bodies...)
	a.tellAgent(saved)

	if len(saved) == 0 {
		return 0
	}
	return saved[len(saved)-1].Seq
}

// append queues records for the journal. If the choice of model has changed, that goes first and
// in the same commit, so that no crash leaves a conversation without its first prompt.
func (a *actor) append(bodies ...record.Body) []record.Record {
	selected := a.selection()
	if !selected.Equal(a.state.selected) {
		bodies = append([]record.Body{selected}, bodies...)
	}

	last := a.deps.Journal.Append(record.MainAgent, bodies...)
	a.state.selected = selected
	if !a.state.hasRecords {
		a.state.hasRecords = true
		a.state.publishSetup(a.deps)
	}

	// Append returns only the last record. The others have the numbers just before it.
	saved := make([]record.Record, len(bodies))
	for i, body := range bodies {
		seq := last.Seq - record.Seq(len(bodies)-1-i)
		saved[i] = record.Record{Seq: seq, TimeMS: last.TimeMS, Agent: record.MainAgent, Body: body}
	}
	return saved
}

func (a *actor) tellAgent(saved []record.Record) {
	for _, r := range saved {
		a.children.agent.Saved(r)
	}
}

func (a *actor) replyWhenSaved(r *request[none]) {
	a.deps.Journal.Flush(func(err error) { r.Reply(outcome[none]{err: err}) })
}

func (a *actor) publish(event messages.Event) { a.deps.publish(event) }

// publish passes an event on once the records before it are on disk, so that a crash loses
// nothing that was reported. Any goroutine may call it.
func (d *Deps) publish(event messages.Event) {
	d.Journal.Flush(func(error) { d.Publish(event) })
}

// answerLater answers a request from a goroutine, so that the mailbox does not wait. The context
// of work ends when nobody wants the answer any more.
func answerLater[T any](a *actor, r *request[T], work func(context.Context) (T, error)) {
	a.self.Go(func(instance context.Context) message {
		ctx, cancel := r.WhileAwaited(instance)
		defer cancel()

		// After a restart the asker gets actors.ErrGone, and not a result that was cut short.
		value, err := work(ctx)
		if instance.Err() == nil {
			r.Reply(outcome[T]{value: value, err: err})
		}
		return nil
	})
}

// answerInTask is answerLater for work whose panic must fail that request alone.
func answerInTask[T any](a *actor, kind string, r *request[T], work func(context.Context) (T, error)) {
	run := func(ctx context.Context) message {
		value, err := work(ctx)
		r.Reply(outcome[T]{value: value, err: err})
		return taskDone{}
	}
	failed := func(err error) message {
		r.Reply(outcome[T]{err: err})
		return taskDone{}
	}
	actors.StartTask(a.self, kind, run, failed)
}
