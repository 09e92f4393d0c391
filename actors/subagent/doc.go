// Package subagent runs the agents that the main one delegates to. It is not an API.
//
// A subagent is the same actor as the main agent, over records of its own. One actor, the group,
// supervises them all. It stands beside the main agent, and not below it, so that subagents
// outlive that agent's restarts and can be reached while it is idle.
//
// # Jobs
//
// A job is a task from a call of the subagent tool, or the messages that the user has sent. Each
// subagent does its jobs in order, and different subagents work side by side. The group knows of a
// subagent only while it has a job, and its agent actor, the instance, exists only while it works.
//
// Whenever a subagent has a job and no instance, the group reads its records and works out the
// next step from them (reconcile.go). That step is to save the task, to start an instance, or to
// finish the job. So starting a task, waking a named subagent, and going on after a panic or a kill
// are one code path.
//
// # Invariants
//
//   - A call saves an id, its operation, before it has any effect. Its task is then saved as a Prompt
//     with that id. A call that is repeated or recovered finds its task by the id, so no task is
//     given twice.
//   - The group appends to a subagent's records only while it has no instance. The one exception
//     is a message from the user, which the instance is then told of.
//   - An instance is stopped once it is idle and has heard of every record that it was sent.
//   - A cancelled call still waits for its job to end, so all is at rest when its turn ends.
//   - What a subagent says and reads stays private. The front ends get only SubagentProgress, and
//     a notice if fx had to change a request, such as by dropping an image, before the provider
//     accepted it.
//
// # Worktrees
//
// A subagent may do its jobs in a git worktree, with a Workspace of its own. The group opens that before the
// job's first instance, and closes it before the job is finished (worktree_steps.go). Three of the
// subagent's records lead the way, each on disk before its effect (worktree.go):
//
//   - WorktreeOpened, before the worktree is made. One in which no turn has begun is made anew.
//   - MergeStarted, before a file of the workspace changes. It has the whole outcome of the merge, which is
//     never worked out again, so the merge happens once. An undo finds the changes there.
//   - WorktreeClosed, before the worktree is removed. Work that was not merged is on a branch by then.
//
// # Restarts
//
// A restart of the group stops the instances and loses the jobs. The calls that wait ask again,
// and find their work in the records. A message from the user stays saved, and is answered with
// the subagent's next turn.
//
// Work that an earlier process left unfinished, in the records up to Deps.ResumedAfter, does not go
// on by itself. The group resumes it by appending a FinishRequested record, which it does for a
// recovered call and for a message from the user. If the main agent's turn is being stopped, the
// instance is started only to close the subagent's turn.
//
// A turn may have a cap on the tokens that all its agents spend. A subagent that reaches the cap
// suspends its turn. Its call then gets no result, and suspends the main agent's turn as well.
package subagent
