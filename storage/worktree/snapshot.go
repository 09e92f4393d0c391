package worktree

// This file turns the files of a working tree into commits, without touching its index or its branch.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// privateIndex is the name, in a GitDir, of the index that fx uses while it holds the lock on that folder.
const privateIndex = "fx-index"

// scratchSuffix makes the name of a second index, for a tree that is not that of the files.
const scratchSuffix = "-scratch"

// fxIdentity is the author of commits where git does not know the user.
var fxIdentity = []string{
	"GIT_AUTHOR_NAME=fx", "GIT_AUTHOR_EMAIL=fx@localhost", "GIT_COMMITTER_NAME=fx", "GIT_COMMITTER_EMAIL=fx@localhost",
}

// stage is a private index that holds the files of a working tree as they are.
type stage struct {
	git   git
	tree  string
	index string
	lock  *os.File
}

// stage reads the working tree. The caller closes the result.
func (r *Repository) stage(ctx context.Context) (*stage, error) {
	if r.Root == "" {
		return nil, fmt.Errorf("%s is a bare repository, which has no files", r.GitDir)
	}
	held, err := lock(ctx, r.GitDir, os.O_RDONLY)
	if err != nil {
		return nil, err
	}

	s := &stage{index: filepath.Join(r.GitDir, privateIndex), lock: held}
	s.git = r.git().holding(held).with("GIT_INDEX_FILE=" + s.index)
	s.clear()

	err = copyIndex(filepath.Join(r.GitDir, "index"), s.index)
	if err == nil {
		err = s.addAll(ctx)
	}
	if err == nil {
		s.tree, err = s.git.run(ctx, "write-tree")
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// copyIndex starts a private index from the real one, so that git reads only the files that have changed.
// The copy keeps the time of the original, by which git knows the entries that it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}

	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	if err := fill(copied, from); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// addAll adds every file that is not ignored. Git refuses all of them if an untracked folder is a
// repository without commits, so the second attempt leaves out the untracked repositories.
func (s *stage) addAll(ctx context.Context) error {
	err := s.git.do(ctx, "add", "--all")
	if err == nil {
		return nil
	}

	untracked, _ := s.git.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	var excluded []string
	for _, name := range fields(untracked) {
		if strings.HasSuffix(name, "/") {
			excluded = append(excluded, ":(exclude,literal)"+name)
		}
	}
	if len(excluded) == 0 {
		return err
	}
	return s.git.do(ctx, append([]string{"add", "--all", "--", "."}, excluded...)...)
}

// treeWith returns a tree with some changes made to it. The stage stays as it is.
func (s *stage) treeWith(ctx context.Context, tree string, changes []change) (string, error) {
	// The mode of an absent path removes it.
	var entries strings.Builder
	for _, c := range changes {
		entries.WriteString(c.newMode + " " + c.newHash + "\t" + c.path + "\x00")
	}

	git := s.git.with("GIT_INDEX_FILE=" + s.index + scratchSuffix)
	if err := git.do(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := git.reading(entries.String()).do(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return git.run(ctx, "write-tree")
}

func (s *stage) clear() {
	// Git reports a file that could not be deleted when it meets it.
	for _, index := range []string{s.index, s.index + scratchSuffix} {
		_ = os.Remove(index)
		_ = os.Remove(index + ".lock")
	}
}

func (s *stage) close() {
	s.clear()
	_ = s.lock.Close()
}

// commitTree makes a commit that no branch has. Parent may be empty.
func (r *Repository) commitTree(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	git := r.git().reading(strings.ReplaceAll(strings.TrimSpace(message), "\x00", "") + "\n")

	if !r.anonymous.Load() {
		if commit, err := git.run(ctx, args...); err == nil {
			return commit, nil
		}
	}

	commit, err := git.with(fxIdentity...).run(ctx, args...)
	if err == nil {
		r.anonymous.Store(true)
	}
	return commit, err
}

// Snapshot returns a commit with the files of the working tree as they are, with those that are
// untracked and not ignored. It is HEAD if nothing has changed, and otherwise a child of HEAD that is
// on no branch. Git may delete such a commit after two weeks, unless a branch or a worktree leads to it.
func (r *Repository) Snapshot(ctx context.Context) (string, error) {
	s, err := r.stage(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()

	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if head != "" {
		committed, err := s.git.run(ctx, "rev-parse", head+"^{tree}")
		if err != nil || committed == s.tree {
			return head, err
		}
	}
	return r.commitTree(ctx, s.tree, head, "Uncommitted changes")
}

// Result is what a piece of work has changed.
type Result struct {
	// Commit is the base itself if nothing has changed.
	Commit string
	// Files are the changed paths, relative to the top. A renamed file is there under both names.
	Files []string
}

// Commit saves the files of the worktree as one commit on top of base, whatever was committed in it
// meanwhile, and sets a branch to it. The branch may be empty, for none. The worktree stays as it is.
func (w *Worktree) Commit(ctx context.Context, base, branch, message string) (Result, error) {
	if err := checkCommits(base); err != nil {
		return Result{}, err
	}

	r := w.Repository()
	s, err := r.stage(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()

	return r.commitResult(ctx, s.tree, base, branch, message)
}

func (r *Repository) commitResult(ctx context.Context, tree, base, branch, message string) (result Result, err error) {
	result.Commit = base
	result.Files, err = r.ChangedFiles(ctx, base, tree)
	if err == nil && len(result.Files) > 0 {
		result.Commit, err = r.commitTree(ctx, tree, base, message)
	}
	if err == nil && branch != "" {
		err = r.SetBranch(ctx, branch, result.Commit)
	}
	return result, err
}

// ChangedFiles lists the paths that differ between two commits, which are given by their hashes.
func (r *Repository) ChangedFiles(ctx context.Context, from, to string) ([]string, error) {
	changes, err := r.diff(ctx, from, to)
	return pathsOf(changes), err
}
