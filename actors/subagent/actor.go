package subagent

// This file is the actor of the group, which supervises all of a conversation's subagents and keeps
// a queue of jobs for each. A job comes from a call of the subagent tool, or from the user. A
// subagent's instance is the agent actor that works on its first job.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// earlierMessage stands for the text of a message that only the subagent's records hold.
const earlierMessage = "a message from the user"

// actor is the group. A restart keeps deps, base and merging, and loses the rest.
type actor struct {
	self *actors.Self[message]
	deps Deps
	// base is the configuration that each subagent starts from.
	base *agent.Config
	// merging guards the workspace's files during a merge, and nothing of the actor's.
	merging *sync.Mutex

	// children holds the subagents that have work, by id.
	children map[string]*child
	// halts are the calls of Group.Halt that are waiting for that work to end.
	halts []*halt
	// instancesStarted numbers the instances.
	instancesStarted int
	// told are the notices about definitions that the user has had.
	told []string
}

// child is a subagent that has work.
type child struct {
	id string
	// jobs is never empty. The first is under way.
	jobs []*job
	// instance is nil while the subagent's records are being read, and while its worktree is opened or closed.
	instance *instance
	// unheard says that the user has sent a message which no instance has been given.
	unheard bool
}

// task is what one call, or the user, asks of a subagent.
type task struct {
	// child is the subagent's id.
	child string
	// operation is the id that the call saved before it had any effect, by which the task is found again after
	// a restart. It is empty for a message from the user.
	operation string
	text      string
	// config has only what the call has named.
	config record.SubagentConfig

	// recovering says that only what an earlier attempt began is to be finished.
	recovering bool
	// ending, if set, says that the work is to be stopped, and with which outcome.
	ending messages.Outcome

	// call and turn are those of the main agent that gave the task. The requests are the user's own
	// prompts, by which the subagent's calls are reviewed.
	call      messages.CallID
	turn      messages.TurnID
	requests  []string
	exchanges []reviewer.Exchange
	// limits are the main agent's, so that it cannot get around them by delegating.
	limits []record.ToolLimits
}

func (t task) fromUser() bool { return t.operation == "" }

// taskResult is what became of a task. With the zero value, it was never begun.
type taskResult struct {
	outcome messages.Outcome
	// text is the answer, or else what the subagent said last.
	text string
	err  *messages.Error
	// suspended says that the subagent's turn is still open, because the cap on tokens was reached.
	suspended bool
	// leftRunning are the commands that the subagent has not seen end.
	leftRunning record.Terminals
	// worktree says what became of the work, if that was done in one.
	worktree *record.WorktreeClosed
}

// job is a task in a subagent's queue.
type job struct {
	task task
	// caller waits for the result. It is nil for a message from the user.
	caller *assign
	// progress is the last event about the job. Its ID is empty if there has been none.
	progress messages.SubagentProgress

	// instances counts those that have worked on the job, and crash is why the last was given up.
	instances int
	crash     error

	// workspace is set once the job's worktree is open, and noWorktree says why that has failed.
	workspace  *workspace.Workspace
	noWorktree error
}

func userJob(id, text string) *job {
	return &job{task: task{child: id, text: text, requests: []string{text}}}
}

// Start reports that there is no work, since a restart loses the jobs that no call waits for.
func (a *actor) Start(self *actors.Self[message]) {
	a.self = self
	a.deps.OnIdle()
}

func (a *actor) Receive(_ *actors.Self[message], m message) {
	switch m := m.(type) {
	case configChanged:
		a.onConfigChanged(m.base)
	case *assign:
		a.onAssign(m)
	case *tell:
		a.onTell(m)
	case wake:
		a.enqueue(userJob(m.child, earlierMessage))
	case cancelUnasked:
		a.cancelJobs(task.fromUser)
	case *halt:
		a.halts = append(a.halts, m)
		a.cancelJobs(func(t task) bool { return m.child == "" || t.child == m.child })
	case *listWorking:
		m.Reply(slices.Collect(maps.Keys(a.children)))

	// See reconcile.go and instance.go.
	case recordsLoaded:
		a.reconcile(m)
	case childEvent:
		a.onChildEvent(m)
	case childIdle:
		a.onChildIdle(m)
	case childCrashed:
		a.onChildCrashed(m)

	// See worktree_steps.go.
	case worktreeOpened:
		a.onWorktreeOpened(m)
	case worktreeClosed:
		a.onWorktreeClosed(m)
	}

	a.answerHalts()
}

func (a *actor) Status() actors.Status {
	status := actors.Status{State: actors.Working, Label: fmt.Sprintf("%d at work", len(a.children))}
	if len(a.children) == 0 {
		status.State = actors.Idle
	}
	return status
}

func (a *actor) onConfigChanged(base agent.Config) {
	*a.base = base

	for _, c := range a.children {
		if c.instance != nil {
			c.instance.agent.Configure(a.configFor(c.jobs[0], c.instance.config))
		}
	}
}

func (a *actor) onAssign(m *assign) {
	c, j := a.findJob(m.task)
	if j == nil {
		a.enqueue(&job{task: m.task, caller: m})
		return
	}

	// The call has been restarted or cancelled, and asks again.
	j.caller = m
	if m.task.ending != "" {
		c.endJob(j, m.task.ending)
	}
}

func (a *actor) findJob(t task) (*child, *job) {
	c := a.children[t.child]
	if c == nil {
		return nil, nil
	}

	for _, j := range c.jobs {
		if j.task.operation == t.operation {
			return c, j
		}
	}
	return nil, nil
}

func (a *actor) onTell(m *tell) {
	saved := a.deps.Journal.Append(m.child, &record.Prompt{Text: m.text})
	a.deps.Journal.Flush(m.Reply)

	c := a.children[m.child]
	switch {
	case c == nil:
		a.enqueue(userJob(m.child, m.text))
	case c.instance != nil && c.jobs[0].task.ending == "":
		// The message steers the running turn.
		c.instance.lastSent = saved.Seq
		c.instance.agent.Saved(saved)
	default:
		c.unheard = true
	}
}

func (a *actor) enqueue(j *job) {
	id := j.task.child

	if c, ok := a.children[id]; ok {
		c.jobs = append(c.jobs, j)
		return
	}

	a.children[id] = &child{id: id, jobs: []*job{j}}
	a.loadRecords(id)
}

// loadRecords leads to reconcile. Nothing else can finish a job, so the child is still there then.
func (a *actor) loadRecords(id string) {
	journal := a.deps.Journal

	a.self.Go(func(context.Context) message {
		records, err := journal.LoadAgent(id)
		return recordsLoaded{child: id, records: records, err: err}
	})
}

func (a *actor) cancelJobs(chosen func(task) bool) {
	for _, c := range a.children {
		for _, j := range c.jobs {
			if chosen(j.task) {
				c.unheard = false
				c.endJob(j, messages.Cancelled)
			}
		}
	}
}

// endJob has a job stopped. It stays in the queue until reconcile finishes it.
func (c *child) endJob(j *job, ending messages.Outcome) {
	if j.task.ending != "" {
		return
	}
	j.task.ending = ending

	// Quitting, unlike cancelling, starts no turn for a prompt that is waiting.
	if j == c.jobs[0] && c.instance != nil {
		c.instance.agent.BeginQuit()
	}
}

// finishJob reports the result of a subagent's first job, and moves on to the next.
func (a *actor) finishJob(c *child, result taskResult) {
	j := c.jobs[0]
	c.jobs = c.jobs[1:]

	if j.progress.ID != "" {
		a.deps.Publish(j.finalProgress(result))
	}
	if j.caller != nil {
		j.caller.Reply(result)
	}

	if len(c.jobs) == 0 && c.unheard {
		c.jobs = []*job{userJob(c.id, earlierMessage)}
	}
	if len(c.jobs) > 0 {
		a.loadRecords(c.id)
		return
	}

	delete(a.children, c.id)
	if len(a.children) == 0 {
		a.deps.OnIdle()
	}
}

func (j *job) finalProgress(result taskResult) messages.SubagentProgress {
	progress := j.progress
	progress.Tool = ""
	progress.Action = ""
	progress.Subject = ""
	progress.Outcome = result.outcome

	// The result of a call carries the answer. Without a call, this event has to.
	if j.task.fromUser() {
		progress.Answer = result.text
		progress.Error = result.err
	}
	return progress
}

func (a *actor) answerHalts() {
	var waiting []*halt

	for _, h := range a.halts {
		_, working := a.children[h.child]
		if h.child == "" {
			working = len(a.children) > 0
		}

		if working {
			waiting = append(waiting, h)
		} else {
			h.Reply(struct{}{})
		}
	}
	a.halts = waiting
}
