package batch

// This file has the branches that hold a batch's results: their names, merging them, and deleting them.

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
)

func branchPrefix(batch string) string { return "fx/batch-" + batch + "/" }

// BaseBranch keeps git from deleting the commit that the tasks start from.
func BaseBranch(batch string) string { return branchPrefix(batch) + "base" }

// Branch returns the name of a task's branch. The number keeps apart ids that a file system takes for the same.
func Branch(batch string, task batches.Task) string {
	name := strconv.Itoa(task.Number)
	if task.ID != name {
		name += "-" + worktree.Slug(task.ID)
	}
	return branchPrefix(batch) + name
}

// unapplied returns the progress of the completed tasks whose changes the user's files lack.
func unapplied(b *batches.Batch) []batches.Progress {
	var results []batches.Progress
	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)
		if progress.State == batches.Completed && len(progress.ChangedFiles) > 0 && !progress.Applied {
			results = append(results, progress)
		}
	}
	return results
}

// Merge is the outcome of merging one task.
type Merge struct {
	Task   string `json:"id"`
	Branch string `json:"branch"`
	// Files are those that have changed, or those that conflict.
	Files []string `json:"files"`
}

// Apply merges into the working tree the completed tasks that it has not merged before, in their order. A task that
// conflicts changes nothing. After an error, the lists have what was done until then.
func Apply(ctx context.Context, b *batches.Batch) (applied, conflicts []Merge, err error) {
	repository, err := RepositoryOf(ctx, &b.Plan)
	if err != nil {
		return nil, nil, err
	}

	for _, progress := range unapplied(b) {
		merge, err := applyBranch(ctx, repository, b.Plan.Base, progress.Branch)
		if err != nil {
			return applied, conflicts, fmt.Errorf("task %s: %w", progress.Task, err)
		}
		if len(merge.Conflicts) > 0 {
			conflicts = append(conflicts, Merge{Task: progress.Task, Branch: progress.Branch, Files: merge.Conflicts})
			continue
		}

		// After a kill just before this, merging the task again changes nothing.
		applied = append(applied, Merge{Task: progress.Task, Branch: progress.Branch, Files: merge.Files})
		if err := b.Update(progress.Task, func(p *batches.Progress) { p.Applied = true }); err != nil {
			return applied, conflicts, err
		}
	}
	return applied, conflicts, nil
}

// applyBranch takes a branch as it is now, since the user may have added to it. Deleting it rejects the work.
func applyBranch(ctx context.Context, repository *worktree.Repository, base, branch string) (worktree.Merge, error) {
	commit, err := repository.Resolve(ctx, "refs/heads/"+branch)
	if err != nil || commit == "" {
		return worktree.Merge{}, err
	}
	return repository.Apply(ctx, base, commit)
}

// Unsaved returns the ids of the tasks whose work would be lost with the batch: those that have begun, and those
// whose results were not applied.
func Unsaved(b *batches.Batch) []string {
	var ids []string
	for _, progress := range unapplied(b) {
		ids = append(ids, progress.Task)
	}
	for _, task := range b.Tasks {
		if state := b.Progress(task.ID).State; state == batches.Running || state == batches.Paused {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// DeleteBranches deletes those of a batch, and returns the ones that stay because somebody has them checked out.
func DeleteBranches(ctx context.Context, plan *batches.Plan) (kept []string, err error) {
	repository, err := RepositoryOf(ctx, plan)
	if err != nil {
		return nil, err
	}

	const format = "--format=%(refname:lstrip=2)%(if)%(worktreepath)%(then) in use%(end)"
	listing, err := repository.Git(ctx, "for-each-ref", format, "refs/heads/"+branchPrefix(plan.ID))
	if err != nil {
		return nil, err
	}

	for line := range strings.Lines(listing) {
		branch, _, inUse := strings.Cut(strings.TrimSpace(line), " ")
		if inUse {
			kept = append(kept, branch)
		} else if err := repository.DeleteBranch(ctx, branch); err != nil {
			return kept, err
		}
	}
	return kept, nil
}
