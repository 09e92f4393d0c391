package batch

// This file has the branches that hold a batch's results: their names, merging them, and deleting them.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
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
		name = worktree.Slug(name + "-" + task.ID)
	}
	return branchPrefix(batch) + name
}

// branch is one of a batch's branches, as it is now.
type branch struct {
	commit     string
	checkedOut bool
}

// hasNews reports whether a task's branch has work that was not merged into the user's files. The user may also
// have added to a branch that was empty, or was merged.
func (b branch) hasNews(plan *batches.Plan, progress batches.Progress) bool {
	return b.commit != "" && b.commit != mergedUpTo(plan, progress)
}

// mergedUpTo returns the commit from which a task's branch is still to be merged.
func mergedUpTo(plan *batches.Plan, progress batches.Progress) string {
	return cmp.Or(progress.Applied, plan.Base)
}

// awaitsApply says from the record alone whether a task has a result that the user's files lack.
func awaitsApply(progress batches.Progress) bool {
	return progress.State == batches.Completed && len(progress.ChangedFiles) > 0 && progress.Applied == ""
}

// findBranches returns the batch's repository, and its branches there by name. The user may have added to one, or
// deleted it to reject the work.
func findBranches(ctx context.Context, plan *batches.Plan) (*worktree.Repository, map[string]branch, error) {
	repository, err := RepositoryOf(ctx, plan)
	if err != nil {
		return nil, nil, err
	}

	const format = "--format=%(refname:lstrip=2) %(objectname)%(if)%(worktreepath)%(then) out%(end)"
	listing, err := repository.Git(ctx, "for-each-ref", format, "refs/heads/"+branchPrefix(plan.ID))

	branches := map[string]branch{}
	for line := range strings.Lines(listing) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		commit, _, checkedOut := strings.Cut(rest, " ")
		branches[name] = branch{commit: commit, checkedOut: checkedOut}
	}
	return repository, branches, err
}

// Merges is the outcome of [Apply].
type Merges struct {
	Applied   []Merge `json:"applied"`
	Conflicts []Merge `json:"conflicts"`
	// Skipped are the tasks whose branches have been deleted.
	Skipped []Merge `json:"skipped"`
}

// Merge is about one task.
type Merge struct {
	Task   string `json:"id"`
	Branch string `json:"branch"`
	// Files are those that have changed, or those that conflict.
	Files []string `json:"files"`
}

// Apply merges into the working tree what it has not merged before of the completed tasks, in their order. A task
// that conflicts changes nothing. After an error, the result has what was done until then.
func Apply(ctx context.Context, b *batches.Batch) (Merges, error) {
	var merges Merges
	repository, branches, err := findBranches(ctx, &b.Plan)
	if err != nil {
		return merges, err
	}

	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)
		entry := Merge{Task: task.ID, Branch: progress.Branch}

		result, exists := branches[progress.Branch]
		if !exists && awaitsApply(progress) {
			merges.Skipped = append(merges.Skipped, entry)
		}
		if progress.State != batches.Completed || !result.hasNews(&b.Plan, progress) {
			continue
		}

		intentFile := filepath.Join(b.Dir, fmt.Sprint("applying-", task.Number))
		merge, err := repository.Apply(ctx, mergedUpTo(&b.Plan, progress), result.commit, intentFile)
		if err != nil {
			return merges, fmt.Errorf("task %s: %w", progress.Task, err)
		}
		if len(merge.Conflicts) > 0 {
			entry.Files = merge.Conflicts
			merges.Conflicts = append(merges.Conflicts, entry)
			continue
		}

		// After a kill just before this, merging the task again changes nothing.
		entry.Files = merge.Files
		merges.Applied = append(merges.Applied, entry)
		if err := b.Update(progress.Task, func(p *batches.Progress) { p.Applied = result.commit }); err != nil {
			return merges, err
		}
	}
	return merges, nil
}

// Unsaved returns the ids of the tasks whose work would be lost with the batch: those that have begun, and
// those whose branches have work that was not applied, even if they have failed.
func Unsaved(ctx context.Context, b *batches.Batch) ([]string, error) {
	_, branches, err := findBranches(ctx, &b.Plan)
	if err != nil {
		return nil, err
	}

	var ids []string
	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)
		hasBegun := progress.State == batches.Running || progress.State == batches.Paused

		if hasBegun || branches[progress.Branch].hasNews(&b.Plan, progress) {
			ids = append(ids, task.ID)
		}
	}
	return ids, nil
}

// DeleteBranches deletes those of a batch, and returns the ones that stay because somebody has them checked out.
func DeleteBranches(ctx context.Context, plan *batches.Plan) (kept []string, err error) {
	repository, branches, err := findBranches(ctx, plan)
	if err != nil {
		return nil, err
	}

	for _, name := range slices.Sorted(maps.Keys(branches)) {
		if branches[name].checkedOut {
			kept = append(kept, name)
		} else if err := repository.DeleteBranch(ctx, name); err != nil {
			return kept, err
		}
	}
	return kept, nil
}
