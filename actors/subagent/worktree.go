package subagent

// This file opens a subagent's worktree before its work, and merges and removes it afterwards. The functions
// here block, so the group calls them on goroutines, and only while the subagent has no instance. Each starts
// from the subagent's records, and can be repeated after a kill at any point.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// maxSubjectBytes is how much of a task the message of its commit has.
const maxSubjectBytes = 72

var errConflicts = errors.New("they conflict with changes in the workspace")

// worktreeState is what a subagent's records say of its worktree.
type worktreeState struct {
	// opened is nil unless a worktree is open. Since has the records from that one on.
	opened *record.WorktreeOpened
	since  []record.Record
	// used says that a turn has begun in it, so that it may hold work.
	used bool
	// merge is set once the workspace's files may have begun to change.
	merge *record.MergeStarted
}

func worktreeStateOf(records []record.Record) worktreeState {
	var s worktreeState

	for i, r := range records {
		switch body := r.Body.(type) {
		case *record.WorktreeOpened:
			s = worktreeState{opened: body, since: records[i:]}
		case *record.TurnStarted, *record.Intent:
			s.used = s.opened != nil
		case *record.MergeStarted:
			s.merge = body
		case *record.WorktreeClosed:
			s = worktreeState{}
		}
	}
	return s
}

// closedAfter returns what became of the worktree in which a call's task was done, or nil if that is still open.
func closedAfter(t task, records []record.Record) *record.WorktreeClosed {
	hasBegun := false

	for _, r := range records {
		switch body := r.Body.(type) {
		case *record.Prompt:
			hasBegun = hasBegun || !t.fromUser() && body.Operation == t.operation
		case *record.WorktreeClosed:
			if hasBegun {
				return body
			}
		}
	}
	return nil
}

// isolation is what the worktree of one job needs. It holds no state of its own.
type isolation struct {
	task    task
	journal Journal
	// files has the conversation's workspace, and the store for the versions of its files.
	files  rewind.Rewinder
	policy policy.Policy
	// merging is held while a worktree is closed, so that each merge starts from the outcome of the one before.
	merging *sync.Mutex
}

func (in isolation) worktrees() workspace.Worktrees { return in.files.Workspace.Worktrees }

func (in isolation) save(body record.Body) error {
	in.journal.Append(in.task.child, body)
	return in.journal.Sync()
}

// open returns the workspace in which the subagent is to work. That is the worktree which an earlier attempt
// has left work in, or else a new one. InTurn says that the subagent is in the middle of a turn.
func (in isolation) open(ctx context.Context, s worktreeState, inTurn bool) (*workspace.Workspace, error) {
	if in.worktrees() == nil {
		return nil, errors.New("this workspace cannot have worktrees")
	}
	id := in.task.child

	switch {
	case s.merge != nil:
		if _, err := in.close(ctx, ""); err != nil {
			return nil, err
		}

	case s.used:
		w, err := in.worktrees().Open(ctx, id)
		if !errors.Is(err, workspace.ErrWorktreeGone) {
			return w, err
		}

		// A turn cannot go on without the changes that it has made so far.
		if inTurn {
			return nil, err
		}
	}

	opened, err := in.worktrees().Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := in.save(opened); err != nil {
		return nil, err
	}
	if err := in.worktrees().Create(ctx, id, opened.Base); err != nil {
		return nil, err
	}
	return in.worktrees().Open(ctx, id)
}

// close merges the work in the worktree or puts it on a branch, and removes the worktree. A refusal, if there is
// one, says why the work is not to be merged. After an error the worktree stays, with the work in it.
func (in isolation) close(ctx context.Context, refusal string) (*record.WorktreeClosed, error) {
	in.merging.Lock()
	defer in.merging.Unlock()

	// The records are read under the lock, since an attempt from before a restart may have held it.
	records, err := in.journal.LoadAgent(in.task.child)
	if err != nil || in.worktrees() == nil {
		return nil, err
	}
	s := worktreeStateOf(records)

	closed := closedAfter(in.task, records)
	switch {
	case closed != nil && s.opened != nil:
		return closed, nil // This worktree is a later job's.

	case s.opened != nil:
		closed, err = in.conclude(ctx, s, refusal)
		if err == nil {
			err = in.save(closed)
		}
		if err != nil {
			return nil, fmt.Errorf("its work stays in %s, because %w", s.opened.Dir, err)
		}
	}

	// What cannot be removed holds no work any more, and `fx worktree` lists it.
	_ = in.worktrees().Remove(ctx, in.task.child)
	return closed, nil
}

// conclude deals with the work in an open worktree.
func (in isolation) conclude(ctx context.Context, s worktreeState, refusal string) (*record.WorktreeClosed, error) {
	if !s.used {
		return &record.WorktreeClosed{}, nil
	}
	if s.merge != nil {
		const resumed = true
		return in.outcome(ctx, s, s.merge, nil, in.files.Merge(ctx, s.merge, resumed))
	}

	// A command would go on changing the files, and then be left without a folder.
	for _, command := range leftRunning(s.since) {
		_ = in.files.Workspace.Commands.Stop(ctx, command.ID, forceStop) // It may have ended by itself.
	}

	commit, err := in.worktrees().Commit(ctx, in.task.child, s.opened.Base, text.Line(in.task.text, maxSubjectBytes))
	switch {
	case errors.Is(err, workspace.ErrWorktreeGone):
		return &record.WorktreeClosed{Problem: err.Error()}, nil
	case err != nil:
		return nil, err
	case commit == s.opened.Base:
		return &record.WorktreeClosed{}, nil
	}

	merge := &record.MergeStarted{Operation: actors.NewID(), Commit: commit}
	if refusal != "" {
		return in.outcome(ctx, s, merge, nil, errors.New(refusal))
	}

	conflicts, err := in.plan(ctx, s.opened.Base, merge)
	if err != nil || len(merge.Changes) == 0 {
		return in.outcome(ctx, s, merge, conflicts, err)
	}

	if err := in.save(merge); err != nil {
		return nil, err
	}
	const resumed = false
	return in.outcome(ctx, s, merge, nil, in.files.Merge(ctx, merge, resumed))
}

// plan fills in the changes of a merge, and stores their versions. With conflicts, the error is errConflicts.
func (in isolation) plan(ctx context.Context, base string, merge *record.MergeStarted) (conflicts []string, err error) {
	parent := in.files.Workspace

	// What commands have changed so far is recorded first, to keep the records in the order of the changes.
	if parent.Recorder != nil {
		parent.Recorder.Checkpoint(ctx)
	}

	read := func(files []workspace.MergedFile) error {
		for _, file := range files {
			if reason := in.policy.ForbidsMerging(workspace.Of(parent.Paths, file.Path)); reason != "" {
				return errors.New(reason)
			}
		}

		changes, err := in.files.PlanMerge(files)
		merge.Changes = changes
		return err
	}

	conflicts, err = in.worktrees().Merge(ctx, in.task.child, base, merge.Commit, read)
	switch {
	case err != nil:
		return nil, err
	case len(conflicts) > 0:
		return conflicts, errConflicts
	}
	return nil, in.files.Blobs.Sync()
}

// outcome returns the record of a merge. If a problem has prevented that, it puts the work on a branch.
func (in isolation) outcome(
	ctx context.Context, s worktreeState, merge *record.MergeStarted, conflicts []string, problem error,
) (*record.WorktreeClosed, error) {
	closed := &record.WorktreeClosed{}

	if problem == nil {
		isFile := func(v record.Version) bool { return v.Exists() && !v.Mode.IsDir() }
		for _, change := range merge.Changes {
			if isFile(change.Before) || isFile(change.After) {
				closed.Files = append(closed.Files, in.relative(change.Path))
			}
		}
		return closed, nil
	}

	// Once ctx has ended, the problem may be only that, and the next attempt decides.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	closed.Problem = problem.Error()
	for _, path := range conflicts {
		closed.Conflicts = append(closed.Conflicts, in.relative(path))
	}

	var err error
	label := strconv.FormatUint(uint64(s.since[0].Seq), 10)
	closed.Branch, err = in.worktrees().Keep(ctx, in.task.child, merge.Commit, label)
	return closed, err
}

func (in isolation) relative(path string) string {
	return workspace.Of(in.files.Workspace.Paths, path).Shown
}

// hasHadWorktree reports whether a subagent has ever had one.
func hasHadWorktree(records []record.Record) bool {
	return slices.ContainsFunc(records, func(r record.Record) bool {
		_, isOpened := r.Body.(*record.WorktreeOpened)
		return isOpened
	})
}
