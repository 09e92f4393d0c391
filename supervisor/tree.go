package supervisor

import (
	"context"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

type (
	// quit is answered when the agent has come to rest.
	quit struct{ reply actors.Reply[struct{}] }
	// gaveUp says that a child has used up its restarts.
	gaveUp struct{ err error }
)

func giveUp(err error) actors.Message { return gaveUp{err} }

// root only supervises the conversation. When that is given up, it tells the
// front end, which would otherwise wait for ever.
type root struct {
	world        *world
	publish      func(messages.Event)
	conversation actors.Ref
	failure      *messages.Error
}

func rootSpec(w *world, publish func(messages.Event)) actors.Spec {
	return actors.Spec{Kind: "root", New: func() actors.Actor { return &root{world: w, publish: publish} }}
}

func (r *root) Receive(self *actors.Self, message actors.Message) {
	switch message := message.(type) {
	case actors.Started:
		r.conversation = self.Spawn(actors.Spec{
			Kind: "conversation", Restarts: 2, Failed: giveUp,
			New: func() actors.Actor { return &conversation{world: r.world, publish: r.publish} },
		})
	case gaveUp:
		r.failure = &messages.Error{Code: "InternalError", Message: message.err.Error() + ". What was saved is intact; FX_TRACE=1 logs the details"}
		r.publish(messages.TurnEnded{Outcome: messages.Failed, Error: r.failure})
	case quit:
		passOn(self, r.conversation, message.reply, func(reply actors.Reply[struct{}]) actors.Message { return quit{reply} })
	case messages.Command:
		if r.conversation.Send(message); r.failure != nil {
			r.refuse(message)
		}
	}
}

// refuse publishes the event that a command is waiting for.
func (r *root) refuse(command messages.Command) {
	switch command.(type) {
	case messages.Prompt, messages.Finish:
		r.publish(messages.TurnEnded{Outcome: messages.Failed, Error: r.failure})
	case messages.Compact:
		r.publish(messages.Compacted{Error: r.failure})
	}
}

// passOn asks a child, through its restarts, and replies when it has answered or is gone.
func passOn(self *actors.Self, child actors.Ref, reply actors.Reply[struct{}], question func(actors.Reply[struct{}]) actors.Message) {
	self.Go(func(ctx context.Context) actors.Message {
		if _, _ = actors.Insist(ctx, child, question); ctx.Err() == nil {
			reply(struct{}{})
		}
		return nil
	})
}

// conversation supervises the agent and what serves it, and saves each command
// before the agent hears of it, so that no failure below can lose one.
type conversation struct {
	*world
	publish  func(messages.Event)
	reviewer reviewer.Reviewer
	agent    actors.Ref
}

func (c *conversation) Receive(self *actors.Self, message actors.Message) {
	switch message := message.(type) {
	case actors.Started:
		c.start(self)
	case messages.Prompt:
		c.save(&record.Prompt{Text: message.Text})
	case messages.Finish:
		c.save(&record.FinishAsked{})
	case messages.Compact:
		c.save(&record.CompactionAsked{})
	case messages.Cancel:
		c.agent.Send(message)
	case messages.Approve:
		c.reviewer.Answer(message)
	case quit:
		passOn(self, c.agent, message.reply, func(reply actors.Reply[struct{}]) actors.Message {
			return agent.Quit{Done: func() { reply(struct{}{}) }}
		})
	case gaveUp:
		panic(message.err) // the children know each other's addresses, so they restart together
	}
}

func (c *conversation) start(self *actors.Self) {
	client := c.client()
	c.reviewer = reviewer.Start(self, reviewer.Config{
		Policy:   reviewer.NewPolicy(c.settings, c.place, c.remembered),
		Judge:    reviewer.Judge{Client: client, Selected: c.settings.Model.ID},
		Attended: c.options.Attended, Publish: c.publish,
	}, giveUp)
	terminals := terminal.Start(self, c.commands, giveUp)
	c.agent = self.Spawn(agent.Spec(&agent.Config{
		Name: record.MainAgent, Settings: c.settings, Place: c.place, System: c.options.System, Since: c.since,
		Journal: c.journal, Publish: c.publish, Client: client, Terminals: terminals, GitStatus: c.gitStatus, AskCatalog: c.settings.Connection.OwnCatalog(),
		Tools: &tool.Runner{
			Tools: c.tools(terminals), Reviewer: c.reviewer, Blobs: c.blobs,
			Secrets: c.secrets, MaxBytes: c.settings.MaxToolResultBytes,
		},
	}, giveUp))
}

func (c *conversation) save(body record.Body) {
	if c.opened == nil {
		c.agent.Send(c.journal.Append(record.MainAgent, body))
		return
	}
	// Together, so that no conversation lacks its first prompt.
	saved := c.journal.Append(record.MainAgent, c.opened, body)
	c.agent.Send(record.Record{Seq: saved.Seq - 1, Body: c.opened})
	c.agent.Send(saved)
	c.opened = nil // in the world, so that a restart remembers
}
