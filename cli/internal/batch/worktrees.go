package batch

// This file has the worktrees of a batch. One costs far more than a task does, so each serves one task after
// another, and there are only as many as there are jobs and paused tasks.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
)

// owner marks the worktrees of batches among the others.
const owner = "batch"

// checkingOut has an entry for each worktree that is being made. If all jobs made theirs at once, none could begin
// before nearly all were done. There are two for each core, because part of the time goes to waiting for the disk.
var checkingOut = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// checkout is a worktree, with the batch's record of it.
type checkout struct {
	*worktree.Worktree

	saved batches.Worktree
}

// worktrees hands out those of one batch. Any goroutine may use it.
type worktrees struct {
	batch      *batches.Batch
	repository *worktree.Repository
	// guard may be nil.
	guard Guard

	mu sync.Mutex
	// free are those that no task has, and count is how many there have ever been.
	free  []batches.Worktree
	count int
	// discarded are the names of those that discard has removed, and discarding waits for the rest.
	discarded  []string
	discarding sync.WaitGroup
}

func newWorktrees(b *batches.Batch, repository *worktree.Repository) *worktrees {
	w := &worktrees{batch: b, repository: repository, count: len(b.Worktrees())}
	w.free = slices.DeleteFunc(w.unowned(), func(saved batches.Worktree) bool { return saved.Retired })
	return w
}

// unowned returns the worktrees that hold no task's files, according to the record.
func (w *worktrees) unowned() []batches.Worktree {
	owned := map[string]bool{}
	for _, progress := range w.batch.Begun() {
		owned[progress.Worktree] = true
	}
	return slices.DeleteFunc(w.batch.Worktrees(), func(saved batches.Worktree) bool { return owned[saved.Name] })
}

// take returns a worktree that is as the setup has left it. The caller records that its task has it.
func (w *worktrees) take(ctx context.Context) (*checkout, error) {
	for {
		saved := w.next()
		if saved.Start == "" {
			return w.prepare(ctx, saved)
		}

		tree, err := w.find(saved.Name)
		if err == nil {
			err = tree.clean(ctx)
		}
		if err == nil || ctx.Err() != nil {
			return tree, err
		}

		// The last task has left it in a state that git cannot undo, so another takes its place.
		if err := w.remove(ctx, []batches.Worktree{saved}); err != nil {
			return nil, err
		}
	}
}

func (w *worktrees) next() batches.Worktree {
	w.mu.Lock()
	defer w.mu.Unlock()

	if len(w.free) == 0 {
		w.count++
		return batches.Worktree{Name: fmt.Sprintf("batch-%s-%d", w.batch.Plan.ID, w.count)}
	}

	saved := w.free[0]
	w.free = w.free[1:]
	return saved
}

// release takes back a worktree that no task has, according to the record. One that no other task will need is
// removed while the last tasks run.
func (w *worktrees) release(tree *checkout) {
	if !w.mayBeNeeded() {
		w.discarding.Go(func() { w.discard(tree.saved) })
		return
	}

	w.mu.Lock()
	defer w.mu.Unlock()

	w.free = append(w.free, tree.saved)
}

// mayBeNeeded reports whether an unfinished task lacks a worktree. A batch without a list of tasks is a worker's,
// and may be given more at any time.
func (w *worktrees) mayBeNeeded() bool {
	// Tasks start in order, so the search begins with the last.
	for _, task := range slices.Backward(w.batch.Tasks) {
		if progress := w.batch.Progress(task.ID); !progress.State.Final() && progress.Worktree == "" {
			return true
		}
	}
	return len(w.batch.Tasks) == 0
}

func (w *worktrees) discard(saved batches.Worktree) {
	if w.remove(context.Background(), []batches.Worktree{saved}) != nil {
		return // The method removeUnowned tries again, and reports the failure.
	}

	w.mu.Lock()
	defer w.mu.Unlock()

	w.discarded = append(w.discarded, saved.Name)
}

// removeUnowned is for the end of a run, when no worktree is taken or released any more.
func (w *worktrees) removeUnowned() error {
	w.discarding.Wait()

	isGone := func(saved batches.Worktree) bool { return slices.Contains(w.discarded, saved.Name) }
	return w.remove(context.Background(), slices.DeleteFunc(w.unowned(), isGone))
}

// errGone says that somebody has deleted a worktree.
var errGone = errors.New("its worktree has been deleted, with the work in it; it can only be started afresh")

// find returns a worktree that was made ready, with whatever is in it.
func (w *worktrees) find(name string) (*checkout, error) {
	tree, err := w.repository.Lookup(name)
	if err != nil {
		return nil, err
	}

	all := w.batch.Worktrees()
	i := slices.IndexFunc(all, func(saved batches.Worktree) bool { return saved.Name == name })
	if tree == nil || !tree.Ready || i < 0 {
		return nil, errGone
	}
	return &checkout{Worktree: tree, saved: all[i]}, nil
}

// prepare makes a worktree and runs the setup in it, or completes what a kill has left of that.
func (w *worktrees) prepare(ctx context.Context, saved batches.Worktree) (*checkout, error) {
	plan := &w.batch.Plan
	if err := w.batch.SaveWorktrees(saved); err != nil {
		return nil, err
	}

	// Whatever a setup has done in a worktree that is no longer there must be done again.
	if old, _ := w.repository.Lookup(saved.Name); old == nil || !old.Ready {
		if err := w.forgetSetup(ctx, saved.Name); err != nil {
			return nil, err
		}
	}

	checkingOut <- struct{}{}
	tree, err := w.repository.Ensure(ctx, worktree.Spec{Name: saved.Name, Commit: plan.Base, Owner: owner})
	<-checkingOut
	if err != nil {
		return nil, err
	}

	saved.Start = plan.Base
	if plan.Setup != "" {
		if err := runSetup(ctx, w.setupFolder(saved.Name), plan.Setup, tree.Workspace(), w.guard); err != nil {
			return nil, err
		}
		if saved.Start, err = tree.Repository().Snapshot(ctx); err != nil {
			return nil, err
		}
	}
	if saved.Kept, err = tree.Ignored(ctx); err != nil {
		return nil, err
	}

	// This moves HEAD, so that the setup's changes do not look like the first task's own.
	if saved.Start != plan.Base {
		if err := tree.Reset(ctx, saved.Start); err != nil {
			return nil, err
		}
	}
	return &checkout{Worktree: tree, saved: saved}, w.batch.SaveWorktrees(saved)
}

// clean takes away all that a task has left.
func (c *checkout) clean(ctx context.Context) error {
	return c.Restore(ctx, c.saved.Start, c.saved.Kept)
}

// setupFolder is that of the keeper which runs a worktree's setup.
func (w *worktrees) setupFolder(name string) string {
	return filepath.Join(w.batch.Dir, "setup", name)
}

func (w *worktrees) forgetSetup(ctx context.Context, name string) error {
	if err := stopCommands(ctx, w.setupFolder(name)); err != nil {
		return err
	}
	return os.RemoveAll(w.setupFolder(name))
}

// remove deletes worktrees, however much of them exists. They are retired first, so that none is used again after
// a kill in the middle.
func (w *worktrees) remove(ctx context.Context, doomed []batches.Worktree) error {
	var retired []batches.Worktree
	for _, saved := range doomed {
		if !saved.Retired {
			retired = append(retired, batches.Worktree{Name: saved.Name, Retired: true})
		}
	}

	// Removing them is also what frees a full disk, so it goes ahead even if that cannot be saved.
	saveErr := w.batch.SaveWorktrees(retired...)

	// Deleting files is mostly waiting for the disk, so all are removed side by side.
	errs := make([]error, len(doomed))
	var removals sync.WaitGroup
	for i, saved := range doomed {
		removals.Go(func() {
			errs[i] = errors.Join(w.forgetSetup(ctx, saved.Name), w.repository.Remove(ctx, saved.Name))
		})
	}
	removals.Wait()

	return errors.Join(saveErr, errors.Join(errs...))
}
