package worktree

// This file is for a worktree that is prepared once, as by installing packages, and then serves one piece of
// work after another. It keeps the preparation's files in the worktree, and out of the results.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored lists the ignored files of the worktree, relative to its top. A folder that has nothing else stands for
// all that is in it, and ends in a slash.
func (w *Worktree) Ignored(ctx context.Context) ([]string, error) {
	output, err := w.Repository().git().run(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return fields(output), err
}

// Restore is Reset, and also deletes the ignored files, other than those that an earlier call of Ignored has returned.
func (w *Worktree) Restore(ctx context.Context, commit string, kept []string) error {
	// With nothing to keep, git can do it all in one walk, unless it meets a folder that is read-only.
	if len(kept) == 0 && w.reset(ctx, commit, cleanIgnoredToo) == nil {
		return nil
	}

	if err := w.Reset(ctx, commit); err != nil {
		return err
	}
	ignored, err := w.Ignored(ctx)
	if err != nil {
		return err
	}

	for _, name := range ignored {
		if slices.ContainsFunc(kept, func(other string) bool { return covers(other, name) || covers(name, other) }) {
			continue
		}
		if err := deleteFolder(filepath.Join(w.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// covers reports whether an entry of Ignored is another, or a folder above it.
func covers(entry, other string) bool {
	return entry == other || strings.HasSuffix(entry, "/") && strings.HasPrefix(other, entry)
}

// CommitSince is Commit for work that began at start, which is base with a preparation's changes. The result has
// only the files that have changed since then, each as it is now.
func (w *Worktree) CommitSince(ctx context.Context, start, base, branch, message string) (Result, error) {
	if w.isNew {
		w.refreshIndex(ctx)
	}
	if start == base {
		return w.Commit(ctx, base, branch, message)
	}
	if err := checkCommits(start, base); err != nil {
		return Result{}, err
	}

	r := w.Repository()
	s, err := r.stage(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()

	changes, err := r.diff(ctx, start, s.tree)
	if err != nil {
		return Result{}, err
	}
	tree, err := s.treeWith(ctx, base, changes)
	if err != nil {
		return Result{}, err
	}
	return r.commitResult(ctx, tree, base, branch, message)
}

// refreshIndex only saves time. Git does not trust the times of files that are as new as its index, so after a
// checkout both the commit and the next Reset would read them all. This reads them once.
func (w *Worktree) refreshIndex(ctx context.Context) {
	held, err := lock(ctx, w.GitDir, os.O_RDONLY)
	if err != nil {
		return
	}
	defer held.Close()

	_ = w.Repository().git().holding(held).do(ctx, "update-index", "-q", "--refresh")
}
