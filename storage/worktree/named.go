package worktree

// This file is for the worktrees that the user asks for by name. Such a worktree has a branch of its own and
// lives long, so it may be committed to, rebased and applied several times.

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// branchPrefix and a worktree's name make the name of its branch.
const branchPrefix = "fx/"

// Enter returns the user's worktree with this name. If there is none, it makes one on the branch fx/NAME, which
// starts at HEAD unless it exists. Without commits, the branch starts from the files as they are.
func (r *Repository) Enter(ctx context.Context, name string) (tree *Worktree, isNew bool, err error) {
	if err := r.CheckSubfolder(ctx); err != nil {
		return nil, false, err
	}
	tree, err = r.Lookup(name)
	if err != nil {
		return nil, false, err
	}
	isNew = tree == nil || !tree.Ready

	start, err := r.Resolve(ctx, "HEAD")
	if err == nil && start == "" {
		start, err = r.Snapshot(ctx)
	}
	if err != nil {
		return nil, false, err
	}

	tree, err = r.Ensure(ctx, Spec{Name: name, Commit: start, Branch: branchPrefix + name})
	return tree, isNew, err
}

// IsDirty reports whether the working tree has changes or untracked files that are not committed.
func (r *Repository) IsDirty(ctx context.Context) (bool, error) {
	status, err := r.git().with("GIT_OPTIONAL_LOCKS=0").run(ctx, "status", "--porcelain", "--untracked-files=normal")
	return status != "", err
}

// Work is all that has been done in a worktree, whether it is committed or not.
type Work struct {
	// Commit has the worktree's files, and Base is where its history leaves that of the project.
	Commit string
	Base   string
	// Files are the paths that differ between the two.
	Files []string
}

// Work reads the worktree's files.
func (w *Worktree) Work(ctx context.Context) (Work, error) {
	commit, err := w.Repository().Snapshot(ctx)
	if err != nil {
		return Work{}, err
	}

	// The worktree of a subagent or a batch began with the user's uncommitted changes, which are not its work.
	work := Work{Commit: commit, Base: w.Base}
	if w.Owner == "" {
		// This fails if the project has no commits, or has none in common with the worktree.
		base, _ := w.origin.git().run(ctx, "merge-base", "HEAD", commit)
		work.Base = cmp.Or(base, w.Base)
	}

	work.Files, err = w.origin.ChangedFiles(ctx, work.Base, commit)
	return work, err
}

// ApplyWork merges a worktree's work into the working tree from which it was looked up, as Apply does.
func (w *Worktree) ApplyWork(ctx context.Context, work Work) (Merge, error) {
	base := func() string { return w.baseFor(ctx, work) }

	merge, err := w.origin.apply(ctx, base, work.Commit, w.origin.intentPath(w.Name))
	if err != nil || len(merge.Conflicts) > 0 {
		return merge, err
	}

	w.Applied = work.Commit
	_ = w.origin.writeRecord(w.Record) // Without it, a later merge only has more conflicts.
	return merge, nil
}

// baseFor returns the commit whose changes the project has already. That is the one which was applied last,
// unless the user has discarded some of it since, or git has deleted it.
func (w *Worktree) baseFor(ctx context.Context, work Work) string {
	if w.Applied == "" {
		return work.Base
	}

	lacking, err := w.origin.preview(ctx, work.Base, w.Applied)
	if err != nil || len(lacking.Files) > 0 {
		return work.Base
	}
	return w.Applied
}

// Unsaved lists the changed files of a worktree whose removal would lose work. It is empty if a branch or a tag
// has all of the work, or if the project's files do.
func (w *Worktree) Unsaved(ctx context.Context, work Work) ([]string, error) {
	holder, err := w.origin.git().run(ctx,
		"for-each-ref", "--count=1", "--contains="+work.Commit, "refs/heads", "refs/remotes", "refs/tags")
	if err != nil || holder != "" {
		return nil, err
	}

	lacking, err := w.origin.preview(ctx, w.baseFor(ctx, work), work.Commit)
	return append(lacking.Files, lacking.Conflicts...), err
}

// Nested lists the repositories inside the worktree that git does not ignore, submodules included. No commit of the
// worktree has their files, so they are neither merged nor saved on a branch.
func (w *Worktree) Nested(ctx context.Context) ([]string, error) {
	output, err := w.Repository().git().run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")

	// Git lists such a folder in the place of its files.
	isPlain := func(name string) bool { return !exists(filepath.Join(w.Dir, name, ".git")) }
	return slices.DeleteFunc(fields(output), isPlain), err
}

// preview returns what Apply would.
func (r *Repository) preview(ctx context.Context, base, commit string) (Merge, error) {
	s, err := r.stage(ctx)
	if err != nil {
		return Merge{}, err
	}
	defer s.close()

	p, err := r.plan(ctx, s, base, commit)
	return Merge{Files: pathsOf(p.changes), Conflicts: p.conflicts}, err
}

// DropBranch deletes the branch of a worktree that has been removed, unless it has commits that the project's
// HEAD lacks, or is checked out. It reports whether the branch is kept.
func (w *Worktree) DropBranch(ctx context.Context) (kept bool, err error) {
	if w.Branch == "" {
		return false, nil
	}
	r := w.origin

	ref := "refs/heads/" + w.Branch
	found, err := r.git().run(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", "--", ref)
	if err != nil || found == "" {
		return false, err
	}

	tip, checkedOutIn, _ := strings.Cut(found, " ")
	isMerged := tip == w.Base || r.git().do(ctx, "merge-base", "--is-ancestor", tip, "HEAD") == nil
	if checkedOutIn != "" || !isMerged {
		return true, nil
	}
	return false, r.DeleteBranch(ctx, w.Branch)
}
