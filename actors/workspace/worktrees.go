package workspace

import (
	"context"
	"errors"

	"github.com/fx/fx/messages/record"
)

// ErrWorktreeGone says that a subagent's worktree does not exist, or was never finished.
var ErrWorktreeGone = errors.New("its worktree is gone")

// Worktrees gives subagents copies of a workspace, as git worktrees. A subagent has at most one, which is
// found by the subagent's id and is always in the same place. Every method may block, and can be repeated
// after a kill. None changes the workspace's files.
type Worktrees interface {
	// Snapshot commits the workspace's files as they are, and says where the worktree is going to be.
	Snapshot(ctx context.Context, agent string) (*record.WorktreeOpened, error)
	// Create makes the worktree at a commit, in place of any that is there.
	Create(ctx context.Context, agent, base string) error
	// Open returns the worktree's counterpart of the workspace, or ErrWorktreeGone.
	Open(ctx context.Context, agent string) (*Workspace, error)

	// Commit saves the worktree's files as a commit on top of base. It returns base if nothing has changed.
	Commit(ctx context.Context, agent, base, message string) (commit string, err error)
	// Merge merges the changes from base to commit with the workspace's own. Unless there are conflicts or
	// nothing is left to change, it passes the outcome to read. It fails if one of those files changes before
	// read has returned. It returns the conflicts, as absolute paths.
	Merge(ctx context.Context, agent, base, commit string, read func([]MergedFile) error) ([]string, error)
	// Keep puts a commit on a branch, and returns the branch's name, which ends with the label.
	Keep(ctx context.Context, agent, commit, label string) (branch string, err error)

	// Remove deletes the worktree, if there is one.
	Remove(ctx context.Context, agent string) error
}

// MergedFile is a file or a symlink that a merge changes. Its paths are absolute.
type MergedFile struct {
	Path string
	// Source has the merged version. It is empty if the file is deleted.
	Source string
	// IsNew says that there is no file at Path yet. A folder may be there, whose files are all deleted.
	IsNew bool
}

// Scratch is the Recorder of a subagent's worktree, whose top folder it names. It records nothing, since only the
// merge changes the user's files. That can be undone, so every change within the worktree counts as covered.
type Scratch string

// Covers implements Recorder.
func (s Scratch) Covers(_ context.Context, changes []PlannedChange) []bool {
	covered := make([]bool, len(changes))
	for i, change := range changes {
		covered[i] = Within(string(s), change.Path) && (!change.Moves || Within(string(s), change.Source))
	}
	return covered
}

// Begin does nothing.
func (Scratch) Begin(context.Context, RecordedCommand) {}

// End does nothing.
func (Scratch) End(string) {}

// Suspend does nothing.
func (Scratch) Suspend(string) {}

// Checkpoint does nothing.
func (Scratch) Checkpoint(context.Context) {}

// Writing does nothing.
func (Scratch) Writing(...record.Change) (done func()) { return func() {} }

// ReportGap does nothing.
func (Scratch) ReportGap(record.Gap) {}

// Settle does nothing.
func (Scratch) Settle(context.Context) {}
