package subagent

// This file starts and stops a subagent's agent actor, and reports its progress.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// maxPreviewBytes bounds the task and the subject in a progress event.
const maxPreviewBytes = 200

// instance is one agent actor of a subagent.
type instance struct {
	id     instanceID
	agent  agent.Agent
	config record.SubagentConfig
	// lastSent is the last record that it has been sent.
	lastSent record.Seq
}

// instanceID tells an instance from the earlier ones of the same subagent.
type instanceID struct {
	child  string
	number int
}

// ownJournal gives a subagent only its own records.
type ownJournal struct {
	Journal
	id string
}

func (j ownJournal) Load() ([]record.Record, error) { return j.LoadAgent(j.id) }

// startInstance has an agent work on the first job in a subagent's queue: a task from the main agent, or
// the user's messages.
func (a *actor) startInstance(c *child, config record.SubagentConfig) {
	j := c.jobs[0]
	j.instances++
	j.progress = messages.SubagentProgress{
		Call:  j.task.call,
		ID:    c.id,
		Name:  record.AgentName(c.id),
		Task:  text.Line(j.task.text, maxPreviewBytes),
		Usage: j.progress.Usage,
		Edits: j.progress.Edits,
	}
	a.deps.Publish(j.progress)

	a.instancesStarted++
	id := instanceID{child: c.id, number: a.instancesStarted}
	self := a.self

	// Authority notes the MCP servers and the permissions as they are now, so that a later change can
	// stop the subagent's MCP calls. If the job is being stopped, Abandon has the agent only close
	// its turn.
	deps := agent.Deps{
		Name:         c.id,
		Journal:      ownJournal{Journal: a.deps.Journal, id: c.id},
		ResumedAfter: a.deps.ResumedAfter,
		Child: &agent.Child{
			Instructions: config.Instructions,
			Type:         config.Type,
			Turn:         j.task.turn,
			Requests:     j.task.requests,
			Exchanges:    j.task.exchanges,
			Authority:    a.base.Tools.Extensions.Authority(),
			Abandon:      j.task.ending,
		},
		Publish: eventFilter(self, id, a.deps.Publish),
		OnIdle:  func(heard record.Seq) { self.Post(childIdle{from: id, heard: heard}) },
	}
	crashed := func(err error) message { return childCrashed{from: id, err: err} }

	name := cmp.Or(j.progress.Name, c.id)
	started := agent.StartChild(self, name, a.configFor(j, config), deps, crashed)
	c.instance = &instance{id: id, agent: started, config: config}

	// The instance reads the journal, and so finds every message that was sent before now.
	c.unheard = false
}

// configFor lays a subagent's definition, and then its own choice of model, over the configuration that
// all start from. It tells the user what they should know of the definition.
func (a *actor) configFor(j *job, own record.SubagentConfig) agent.Config {
	// An instance without its definition is started only to close its turn.
	definition, _ := a.deps.Agents.Find(own.Type)

	model, notices := definition.Model(a.base.Settings)
	for _, notice := range notices {
		if !slices.Contains(a.told, notice) {
			a.told = append(a.told, notice)
			a.deps.Publish(messages.Notice{Text: notice})
		}
	}

	config := definition.Apply(*a.base)
	config.Limits = slices.Concat(config.Limits, j.task.limits)
	config.Settings.Model = model.With(own.Model, own.Effort)

	if j.workspace != nil {
		config.Append = strings.TrimSpace(config.Append + "\n\n" + fmt.Sprintf(worktreePrompt, config.Workspace.Root()))
		config.Workspace = j.workspace
	}
	return config
}

// eventFilter returns an instance's Publish function. It passes on to the group only the events
// that count as progress, so what a subagent says and reads stays private.
func eventFilter(self *actors.Self[message], from instanceID, publish func(messages.Event)) func(messages.Event) {
	return func(event messages.Event) {
		// A repair changes a request that the provider has refused. It may take a tool or an image from the
		// subagent, which the user must know.
		if notice, ok := event.(messages.Notice); ok && notice.Topic == agent.RepairTopic {
			notice.Text = "for a subagent, " + notice.Text
			publish(notice)
			return
		}

		switch event := event.(type) {
		case messages.ToolStarted, messages.Replied, messages.Retrying, messages.Notice:
			self.Post(childEvent{from: from, event: event})
		case messages.ToolFinished:
			if event.Diff != "" && event.Error == nil {
				self.Post(childEvent{from: from, event: event})
			}
		}
	}
}

// childOf returns the subagent of an instance, or nil if that instance has been stopped.
func (a *actor) childOf(id instanceID) *child {
	c := a.children[id.child]
	if c == nil || c.instance == nil || c.instance.id != id {
		return nil
	}
	return c
}

func (a *actor) onChildEvent(m childEvent) {
	c := a.childOf(m.from)
	if c != nil {
		a.deps.Publish(c.jobs[0].follow(m.event))
	}
}

// follow brings the job's progress up to date, and returns the event to publish. A retry or a
// notice is in that one event alone.
func (j *job) follow(event messages.Event) messages.SubagentProgress {
	progress := j.progress

	switch event := event.(type) {
	case messages.Retrying:
		progress.Retrying = &event
		return progress
	case messages.Notice:
		progress.Notice = event.Text
		return progress

	case messages.ToolStarted:
		progress.Tool = event.Name
		progress.Action = event.Action
		progress.Subject = text.Line(event.Subject, maxPreviewBytes)
	case messages.ToolFinished:
		// Only the end of an edit is passed on.
		progress.Edits++
	case messages.Replied:
		progress.Usage = progress.Usage.Plus(event.Usage)
	}

	j.progress = progress
	return progress
}

func (a *actor) onChildIdle(m childIdle) {
	// An instance that has yet to hear of a message from the user will report again.
	c := a.childOf(m.from)
	if c != nil && m.heard >= c.instance.lastSent {
		a.stopInstance(c, nil)
	}
}

func (a *actor) onChildCrashed(m childCrashed) {
	c := a.childOf(m.from)
	if c != nil {
		a.stopInstance(c, m.err)
	}
}

// stopInstance leaves it to the subagent's records to say how its job stands.
func (a *actor) stopInstance(c *child, crash error) {
	c.instance.agent.Stop()
	c.instance = nil
	c.jobs[0].crash = crash

	a.loadRecords(c.id)
}
