package worktree

// This file merges a commit into a working tree that may have uncommitted changes. The merge is worked
// out among git's objects first, so a conflict changes no file.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// These are git's modes for a path that does not exist, and for a submodule.
	modeAbsent    = "000000"
	modeSubmodule = "160000"

	// statusUsage is git's exit status for an option that it does not know.
	statusUsage = 129
)

// Merge is the outcome of a merge. Its paths are relative to the top of the working tree.
type Merge struct {
	// Files are the paths that the merge changes. There are none if the working tree already has the changes.
	Files []string
	// Conflicts are the paths that cannot be merged. If there are any, Files is empty.
	Conflicts []string
}

// change is how one path differs between two trees.
type change struct {
	path             string
	oldMode, newMode string
	newHash          string
}

func pathsOf(changes []change) []string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

func (r *Repository) diff(ctx context.Context, from, to string) ([]change, error) {
	if err := checkCommits(from, to); err != nil {
		return nil, err
	}
	output, err := r.git().run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}

	// Each change is ":OLDMODE NEWMODE OLDHASH NEWHASH STATUS", and then its path.
	var changes []change
	for pair := range slices.Chunk(fields(output), 2) {
		facts := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(pair) != 2 || len(facts) < 4 {
			return nil, fmt.Errorf("git diff-tree printed %q, which is no change", pair[0])
		}
		changes = append(changes, change{path: pair[1], oldMode: facts[0], newMode: facts[1], newHash: facts[3]})
	}
	return changes, nil
}

// plan is a merge that has been worked out against a stage.
type plan struct {
	tree      string
	changes   []change
	conflicts []string
}

// plan merges the changes from base to commit with those from base to the stage.
func (r *Repository) plan(ctx context.Context, s *stage, base, commit string) (plan, error) {
	if err := checkCommits(base, commit); err != nil {
		return plan{}, err
	}

	// Git chooses the base of a merge from the history. Two new children of base leave it no other choice.
	ours, err := r.commitTree(ctx, s.tree, base, "ours")
	if err != nil {
		return plan{}, err
	}
	theirs, err := r.commitTree(ctx, commit+"^{tree}", base, "theirs")
	if err != nil {
		return plan{}, err
	}

	output, err := s.git.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	lines := fields(output)
	switch {
	case exitedWith(err, statusUsage):
		return plan{}, errors.New("merging a worktree needs git 2.38 or later; upgrade git")
	case exitedWith(err, 1) && len(lines) > 0:
		return r.conflicted(ctx, lines[1:], base, commit, ours, theirs)
	case err != nil:
		return plan{}, err
	}

	p := plan{tree: strings.TrimRight(output, "\x00")}
	p.changes, err = r.diff(ctx, s.tree, p.tree)
	if obstacles := r.obstacles(p.changes); len(obstacles) > 0 {
		return plan{conflicts: obstacles}, nil
	}
	return p, err
}

// conflicted returns the plan of a merge in which git found conflicts with these paths.
func (r *Repository) conflicted(ctx context.Context, paths []string, base, commit, ours, theirs string) (plan, error) {
	// Some conflicts between renamed folders concern no file in particular.
	if len(paths) == 0 {
		changed, err := r.ChangedFiles(ctx, base, commit)
		return plan{conflicts: changed}, err
	}

	// Where a file meets a folder, git adds the name of its side to the path.
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(strings.TrimSuffix(path, "~"+ours), "~"+theirs)
	}
	slices.Sort(paths)
	return plan{conflicts: slices.Compact(paths)}, nil
}

// obstacles lists the new paths in whose way is something that git does not see, such as an ignored
// file. Git would overwrite that.
func (r *Repository) obstacles(changes []change) []string {
	removed := map[string]bool{}
	for _, c := range changes {
		removed[filepath.Join(r.Root, c.path)] = c.newMode == modeAbsent
	}

	var paths []string
	for _, c := range changes {
		if c.oldMode == modeAbsent && r.isObstructed(filepath.Join(r.Root, c.path), removed) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// isObstructed reports whether a file that stays is at a path, below it, or in the place of a folder above it.
func (r *Repository) isObstructed(path string, removed map[string]bool) bool {
	for dir := filepath.Dir(path); len(dir) > len(r.Root); dir = filepath.Dir(dir) {
		if removed[dir] {
			return false
		}
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return true
		}
	}
	return hasFileThatStays(path, removed)
}

func hasFileThatStays(path string, removed map[string]bool) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if !info.IsDir() {
		return !removed[path]
	}

	entries, err := os.ReadDir(path)
	return err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return hasFileThatStays(filepath.Join(path, entry.Name()), removed)
	})
}

// Apply merges the changes from base to commit into the working tree, and leaves them uncommitted. It
// makes all of them, or none: a conflict is reported in the result, and is no error. Applying the same
// commit again changes nothing.
//
// IntentFile is a path outside the project that is used for this piece of work alone. If a kill has interrupted
// the writing, the next call with the same path finishes that first.
func (r *Repository) Apply(ctx context.Context, base, commit, intentFile string) (Merge, error) {
	return r.apply(ctx, func() string { return base }, commit, intentFile)
}

// apply asks for the base only when no earlier merge is unfinished, since the answer may depend on the files.
func (r *Repository) apply(ctx context.Context, base func() string, commit, intentFile string) (Merge, error) {
	finished, err := r.finishInterrupted(ctx, intentFile)
	if err != nil {
		return Merge{}, fmt.Errorf("cannot finish a merge that was interrupted: %w", err)
	}

	merge, err := r.merge(ctx, base(), commit, intentFile)
	if err != nil || len(merge.Conflicts) > 0 {
		return merge, err
	}

	files := slices.Concat(finished, merge.Files)
	slices.Sort(files)
	return Merge{Files: slices.Compact(files)}, nil
}

func (r *Repository) merge(ctx context.Context, base, commit, intentFile string) (Merge, error) {
	s, err := r.stage(ctx)
	if err != nil {
		return Merge{}, err
	}
	defer s.close()

	p, err := r.plan(ctx, s, base, commit)
	if err != nil || len(p.changes) == 0 {
		return Merge{Conflicts: p.conflicts}, err
	}

	// The trial fails if a file has changed since it was staged. Taking the merge back would lose that change.
	err = s.git.do(ctx, "read-tree", "--dry-run", "-m", "-u", s.tree, p.tree)
	if err == nil {
		err = intent{Root: r.Root, Before: s.tree, After: p.tree}.save(intentFile)
	}
	if err != nil {
		return Merge{}, fmt.Errorf("nothing was applied, because %w", err)
	}

	// Once the first file is written, finishing is quicker and safer than stopping.
	ctx = context.WithoutCancel(ctx)
	err = r.write(ctx, s, p)
	if err != nil && r.takeBack(ctx, s, p) != nil {
		const format = "the merge was applied in part, because %w. Apply it again to finish it. " +
			"The files from before it are in git's tree %s"
		return Merge{}, fmt.Errorf(format, err, s.tree)
	}

	_ = os.Remove(intentFile) // If it stays, the next call does no more than it is asked to.
	if err != nil {
		return Merge{}, fmt.Errorf("nothing was applied, because %w", err)
	}
	return Merge{Files: pathsOf(p.changes)}, nil
}

func (r *Repository) write(ctx context.Context, s *stage, p plan) error {
	if err := s.git.do(ctx, "read-tree", "-m", "-u", s.tree, p.tree); err != nil {
		return err
	}

	// Git only warns of a file that it cannot delete.
	for _, c := range p.changes {
		info, err := os.Lstat(filepath.Join(r.Root, c.path))
		if c.newMode == modeAbsent && err == nil && !info.IsDir() {
			return fmt.Errorf("%s cannot be deleted", c.path)
		}
	}
	return nil
}

// takeBack restores the paths of a plan that was written in part.
func (r *Repository) takeBack(ctx context.Context, s *stage, p plan) error {
	var restored strings.Builder
	for _, c := range p.changes {
		if c.oldMode == modeAbsent {
			_ = os.Remove(filepath.Join(r.Root, c.path)) // It may never have been written.
		} else if c.oldMode != modeSubmodule {
			restored.WriteString(c.path + "\x00")
		}
	}

	// With an index that is up to date, git leaves alone the files that were not written.
	if err := s.git.do(ctx, "read-tree", "--reset", s.tree); err != nil {
		return err
	}
	_ = s.git.do(ctx, "update-index", "-q", "--refresh") // It fails for the files that differ.
	return s.git.reading(restored.String()).do(ctx, "checkout-index", "--force", "-z", "--stdin")
}
