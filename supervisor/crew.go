package supervisor

import (
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/question"
	"github.com/fx/fx/actors/tool/toolbox"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

type (
	findCrew struct{ reply actors.Reply[*crew] }
	// save is answered when a record is on disk. Without a body it saves only what
	// must come before any record.
	save struct {
		body  record.Body
		reply actors.Reply[error]
	}
)

// crew is the children of a conversation. Any goroutine may use it.
type crew struct {
	*world
	publish   func(messages.Event)
	reviewer  reviewer.Reviewer
	terminals terminal.Terminals
	questions question.Desk
	agent     actors.Ref
}

// conversation supervises the agent and what serves it, and saves each command
// before the agent hears of it, so that no failure below can lose one.
type conversation struct{ *crew }

func (c conversation) Receive(self *actors.Self, message actors.Message) {
	switch message := message.(type) {
	case actors.Started:
		c.start(self)
	case messages.Prompt:
		prompt := &record.Prompt{Text: message.Text}
		for _, file := range message.Files {
			prompt.Files = append(prompt.Files, record.File(file))
		}
		c.save(prompt)
	case messages.Finish:
		c.save(&record.FinishAsked{})
	case messages.Compact:
		c.save(&record.CompactionAsked{})
	case messages.Cancel, messages.Withdraw:
		c.agent.Send(message)
	case messages.Approve:
		c.reviewer.Answer(message)
	case messages.Answer:
		c.questions.Answer(message)
	case findCrew:
		message.reply(c.crew)
	case save:
		c.save(message.body)
		c.journal.Flush(message.reply)
	case quit:
		passOn(self, c.agent, message.reply, func(reply actors.Reply[struct{}]) actors.Message {
			return agent.Quit{Done: func() { reply(struct{}{}) }}
		})
	case gaveUp:
		panic(message.err) // the children know each other's addresses, so they restart together
	}
}

func (c conversation) start(self *actors.Self) {
	c.reviewer = reviewer.Start(self, following(c.world, c.reviewerFor), giveUp)
	c.terminals = terminal.Start(self, c.commands, giveUp)
	if c.options.Questions {
		c.questions = question.Start(self, c.publish, giveUp)
	}
	c.agent = self.Spawn(agent.Spec(following(c.world, c.agentFor), giveUp))
}

// following returns a function that gives what build makes of the latest setup, and
// builds once for each.
func following[T any](w *world, build func(*setup) *T) func() *T {
	var (
		mu    sync.Mutex
		from  *setup
		built *T
	)
	return func() *T {
		mu.Lock()
		defer mu.Unlock()
		if latest := w.setup.Load(); latest != from {
			from, built = latest, build(latest)
		}
		return built
	}
}

func (c *crew) reviewerFor(s *setup) *reviewer.Config {
	return &reviewer.Config{
		Policy:   reviewer.NewPolicy(s.settings, c.place, s.remembered),
		Judge:    reviewer.Judge{Client: c.client(s), Selected: s.settings.Model.ID},
		Attended: c.options.Attended, Publish: c.publish,
	}
}

func (c *crew) agentFor(s *setup) *agent.Config {
	return &agent.Config{
		Name: record.MainAgent, Settings: s.settings, Place: c.place, System: c.options.System, Since: c.since,
		Journal: c.journal, Publish: c.publish, Client: c.client(s), Terminals: c.terminals, GitStatus: c.gitStatus, AskCatalog: s.settings.Connection.OwnCatalog(),
		Tools: &tool.Runner{Tools: c.toolbox(s).Tools(), Reviewer: c.reviewer, Blobs: c.blobs, Secrets: s.secrets, MaxBytes: s.settings.MaxToolResultBytes},
	}
}

func (c *crew) toolbox(s *setup) toolbox.Parts {
	return toolbox.Parts{
		Place: c.place, Settings: s.settings, Files: c.files, Blobs: c.blobs, Terminals: c.terminals, Questions: c.questions, Secrets: s.secrets,
		Deadline: c.options.CommandTimeout, Durable: !c.options.NoSave,
	}
}

// save appends the choice of model with the record, if that has changed, so that no
// conversation is left without its first prompt.
func (c conversation) save(body record.Body) {
	var bodies []record.Body
	opening := c.opening(c.setup.Load())
	if said := c.opened.Load(); said == nil || *said != *opening {
		bodies = append(bodies, opening)
	}
	if body != nil {
		bodies = append(bodies, body)
	}
	last := c.journal.Append(record.MainAgent, bodies...)
	c.opened.Store(opening)
	c.saved.Store(true)
	for i, body := range bodies {
		c.agent.Send(record.Record{Seq: last.Seq - record.Seq(len(bodies)-1-i), TimeMS: last.TimeMS, Body: body})
	}
}
