package subagent

// This file fits a worktree into the steps of a job. It is opened before the job's first instance starts, and
// closed before the job is finished. Meanwhile the job keeps its place in the queue, so that the subagent's next
// job finds the merge done.

import (
	"context"
	"fmt"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// worktreePrompt tells a subagent where it is. Its task may well name the paths of the main agent's files.
const worktreePrompt = "Your workspace is a git worktree: your own copy of %s, made anew for each task. " +
	"Work only in the copy, also where your task names paths of the original. When you have answered, your changes " +
	"are merged into the original, except for files that git ignores, and your commands are stopped. Do not commit."

func (a *actor) isolationOf(j *job) isolation {
	parent := a.base.Workspace
	rules := policy.NewPolicy(a.base.Settings, parent.Paths, nil).Within(a.base.Limits...).Within(j.task.limits...)

	return isolation{
		task:    j.task,
		journal: a.deps.Journal,
		files:   rewind.Rewinder{Workspace: parent, Blobs: a.base.Tools.Blobs},
		policy:  rules,
		merging: a.merging,
	}
}

// needsWorktree reports whether a worktree must be opened before a step starts an instance. A read-only run has
// no changes to keep apart, and must not write to the repository.
func (a *actor) needsWorktree(j *job, next step, records []record.Record) bool {
	if next.result != nil || !next.config.Worktree || j.workspace != nil {
		return false
	}
	return !a.base.Settings.ReadOnly || worktreeStateOf(records).used
}

// openWorktree leads to onWorktreeOpened.
func (a *actor) openWorktree(c *child, records []record.Record) {
	id := c.id
	in := a.isolationOf(c.jobs[0])

	a.self.Go(func(ctx context.Context) message {
		inTurn := standingOf(in.task, records).openTurn() != nil
		w, err := in.open(ctx, worktreeStateOf(records), inTurn)
		return worktreeOpened{child: id, workspace: w, err: err}
	})
}

func (a *actor) onWorktreeOpened(m worktreeOpened) {
	j := a.children[m.child].jobs[0]
	j.workspace = m.workspace
	j.noWorktree = m.err

	a.loadRecords(m.child)
}

// withoutWorktree ends a job whose worktree cannot be opened. The subagent must not work anywhere else.
func (j *job) withoutWorktree(records []record.Record) step {
	result := failure(codeWorktreeUnavailable, "it cannot work in a worktree: "+j.noWorktree.Error())
	return j.abandon(standingOf(j.task, records), result)
}

// closesWorktree reports whether a job that ends with this result has a worktree to close. The work of another
// job is left where it is, and so is that of a turn which is to go on.
func (j *job) closesWorktree(result taskResult, records []record.Record) bool {
	if result.suspended || !hasHadWorktree(records) {
		return false
	}

	// This includes a worktree that is closed already, since a kill may have interrupted its removal.
	if !worktreeStateOf(records).used {
		return true
	}

	s := standingOf(j.task, records)
	return s.turn != nil && (s.openTurn() == nil || s.openTurn() == s.turn)
}

// closeWorktree leads to onWorktreeClosed. Work that was cut short is not merged, since it may be half made.
func (a *actor) closeWorktree(c *child, result taskResult) {
	id := c.id
	in := a.isolationOf(c.jobs[0])

	refusal := ""
	if result.outcome != messages.Completed {
		refusal = "it did not finish"
	} else if in.task.ending != "" {
		refusal = "its task was " + string(in.task.ending)
	}

	a.self.Go(func(ctx context.Context) message {
		closed, err := in.close(ctx, refusal)
		if err != nil {
			closed = &record.WorktreeClosed{Problem: err.Error()}
		}

		result.worktree = closed
		return worktreeClosed{child: id, result: result}
	})
}

func (a *actor) onWorktreeClosed(m worktreeClosed) {
	c := a.children[m.child]

	// Without a call, there is no result that could say so.
	if closed := m.result.worktree; closed != nil && closed.Problem != "" && c.jobs[0].task.fromUser() {
		notice := fmt.Sprintf("subagent %s: %s", record.AgentName(c.id), notMerged(closed))
		a.deps.Publish(messages.Notice{Text: text.Plain(notice)})
	}
	a.finishJob(c, m.result)
}
