package worktree

// This file makes, resets and removes worktrees.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fx/fx/messages"
)

// Spec describes a worktree that is to be made.
type Spec struct {
	Name string
	// Commit is the hash of the commit to check out.
	Commit string
	// Branch is checked out, and is created at Commit unless it exists. If it is empty, HEAD is detached.
	Branch string
	// Owner says what the worktree is for, such as "batch". It is empty for one that the user asked for.
	Owner string
	// Conversation is the id of the one whose subagent works there, or empty.
	Conversation string
}

// Worktree is a worktree that fx made.
type Worktree struct {
	Record

	// origin is the working tree from which it was made or looked up.
	origin *Repository
	// marked says that the record has the ready mark, so that the folder may hold somebody's work.
	marked bool
	// isNew says that Ensure has just checked out the files.
	isNew bool
}

// Workspace returns the worktree's counterpart of the folder in which the repository was found.
func (w *Worktree) Workspace() string {
	return filepath.Join(w.Dir, w.origin.Subfolder)
}

// IsDamaged reports whether the worktree was finished once, and has since lost its folder or git's.
func (w *Worktree) IsDamaged() bool { return w.marked && !w.Ready }

// Repository returns the repository as seen from the worktree.
func (w *Worktree) Repository() *Repository {
	inside := *w.origin
	inside.Root = w.Dir
	inside.GitDir = w.GitDir
	return &inside
}

// Ensure returns the worktree that spec names. One that is ready is returned as it is, whatever it
// has checked out. Otherwise it is made, with the ignored files that .worktreeinclude names.
func (r *Repository) Ensure(ctx context.Context, spec Spec) (*Worktree, error) {
	if err := checkCommits(spec.Commit); err != nil {
		return nil, err
	}
	held, err := r.lockName(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	defer held.Close()

	tree, err := r.Lookup(spec.Name)
	if err != nil {
		return nil, err
	}
	if tree != nil && tree.Ready {
		return tree, os.MkdirAll(tree.Workspace(), 0o777)
	}

	// Only a folder that fx never finished is known to hold nobody's work.
	if dir := r.Dir(spec.Name); exists(dir) && (tree == nil || tree.marked) {
		const format = "%s is in the way, and is no longer a worktree of this repository; move or delete it"
		return nil, &messages.Error{Code: messages.CodeInvalidWorkspace, Message: fmt.Sprintf(format, dir)}
	}

	tree, err = r.build(ctx, spec, held)
	if err != nil {
		_ = r.remove(context.WithoutCancel(ctx), spec.Name) // What stays is rebuilt the next time.
		return nil, fmt.Errorf("cannot make the worktree %s: %w", spec.Name, err)
	}
	return tree, nil
}

// lockName keeps others from making or removing the worktree with this name.
func (r *Repository) lockName(ctx context.Context, name string) (*os.File, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if r.profile == "" {
		return nil, errors.New("there is no place for worktrees, because HOME is not an absolute path; set it")
	}

	if err := os.MkdirAll(r.recordsDir(), 0o700); err != nil {
		return nil, err
	}
	return lock(ctx, r.lockPath(name), os.O_RDONLY|os.O_CREATE)
}

func (r *Repository) lockPath(name string) string {
	return filepath.Join(r.recordsDir(), name+".lock")
}

// intentPath is the file that exists while the worktree's work is being written to the user's files.
func (r *Repository) intentPath(name string) string {
	return filepath.Join(r.recordsDir(), name+".applying")
}

func (r *Repository) build(ctx context.Context, spec Spec, held *os.File) (*Worktree, error) {
	tree := &Worktree{origin: r, isNew: true, Record: Record{
		Name:         spec.Name,
		Dir:          r.Dir(spec.Name),
		Project:      ProjectFolder(r.profile, r.Root),
		CommonDir:    r.CommonDir,
		Branch:       spec.Branch,
		Owner:        spec.Owner,
		Conversation: spec.Conversation,
		Base:         spec.Commit,
	}}
	if err := r.writeRecord(tree.Record); err != nil {
		return nil, err
	}

	if err := deleteFolder(tree.Dir); err != nil {
		return nil, err
	}
	if err := tree.register(ctx, spec, held); err != nil {
		return nil, err
	}
	if err := tree.Repository().git().holding(held).do(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return nil, err
	}
	if err := tree.furnish(ctx); err != nil {
		return nil, err
	}

	tree.Ready = true
	return tree, r.writeRecord(tree.Record)
}

// register adds an empty worktree to git's list. Git fails if it meets an entry that is half made, so
// the list is changed by one process at a time. The slow part, the checkout, comes later.
func (w *Worktree) register(ctx context.Context, spec Spec, held *os.File) error {
	r := w.origin
	args, err := r.addArguments(ctx, spec)
	if err != nil {
		return err
	}

	list, err := lock(ctx, r.recordsDir(), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer list.Close()

	if err := r.unregister(w.Name); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.Dir), 0o700); err != nil {
		return err
	}
	// A home folder may itself be a repository, whose snapshots must not take in the worktrees.
	if err := os.WriteFile(filepath.Join(r.profile+storeSuffix, ".gitignore"), []byte("/*\n"), 0o600); err != nil {
		return err
	}

	if err := r.git().holding(held).holding(list).do(ctx, args...); err != nil {
		return err
	}
	link, err := os.ReadFile(filepath.Join(w.Dir, ".git"))
	w.GitDir = resolve(w.Dir, strings.TrimSuffix(strings.TrimPrefix(string(link), "gitdir: "), "\n"))
	return err
}

// addArguments returns the arguments of `git worktree add`, and creates the branch that they name.
func (r *Repository) addArguments(ctx context.Context, spec Spec) ([]string, error) {
	args := []string{"worktree", "add", "--quiet", "--no-checkout"}
	if spec.Branch == "" {
		return append(args, "--detach", "--", r.Dir(spec.Name), spec.Commit), nil
	}

	tip, err := r.Resolve(ctx, "refs/heads/"+spec.Branch)
	if err == nil && tip == "" {
		err = r.SetBranch(ctx, spec.Branch, spec.Commit)
	}
	return append(args, "--", r.Dir(spec.Name), spec.Branch), err
}

// unregister takes a worktree out of git's list, along with the entries that a kill left half made,
// since git cannot list any worktree while one of those is there. The caller holds the lock on the list.
// `git worktree prune` would also drop the user's own worktrees on a disk that is not mounted.
func (r *Repository) unregister(name string) error {
	list := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(list) // Without the folder, nothing is registered.

	for _, entry := range entries {
		gitDir := filepath.Join(list, entry.Name())
		link, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		dir := filepath.Dir(resolve(gitDir, strings.TrimSuffix(string(link), "\n")))

		// Git names an entry after its folder, and adds a number if that name is taken.
		isNameless := len(link) == 0 && strings.TrimRight(entry.Name(), digits) == strings.TrimRight(name, digits)
		isHalfMade := filepath.Dir(dir) == r.Dir("") && isEmpty(filepath.Join(gitDir, "commondir"))

		if dir == r.Dir(name) || isNameless || isHalfMade {
			if err := os.RemoveAll(gitDir); err != nil {
				return err
			}
		}
	}

	_ = os.Remove(list) // It stays unless it is empty.
	return nil
}

const digits = "0123456789"

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Size() == 0
}

// furnish adds what a checkout lacks: the included files, and a workspace that has no tracked file.
func (w *Worktree) furnish(ctx context.Context) error {
	if err := w.copyIncluded(ctx); err != nil {
		return err
	}
	return os.MkdirAll(w.Workspace(), 0o777)
}

// leftovers are what an unfinished operation of git leaves in a worktree's GitDir, and a checkout does
// not clear.
var leftovers = []string{"index.lock", "HEAD.lock", "ORIG_HEAD.lock", "rebase-merge", "rebase-apply", "sequencer"}

// Reset makes a worktree in which nothing runs any more ready for other work. It detaches HEAD at a
// commit, and discards all changes and untracked files. Ignored files stay, so that installed packages
// and builds are used again. [Worktree.Restore] deletes those too.
func (w *Worktree) Reset(ctx context.Context, commit string) error {
	return w.reset(ctx, commit, cleanUntracked)
}

// These are flags of `git clean`.
const (
	cleanUntracked  = "-ffdq"
	cleanIgnoredToo = "-ffdxq"
)

func (w *Worktree) reset(ctx context.Context, commit, cleanFlags string) error {
	if err := checkCommits(commit); err != nil {
		return err
	}
	held, err := lock(ctx, w.GitDir, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer held.Close()

	for _, name := range leftovers {
		if err := os.RemoveAll(filepath.Join(w.GitDir, name)); err != nil {
			return err
		}
	}
	if err := w.restoreLink(); err != nil {
		return err
	}

	git := w.Repository().git().holding(held)
	if err := git.do(ctx, "checkout", "--quiet", "--force", "--detach", commit, "--"); err != nil {
		return err
	}
	if err := git.do(ctx, "clean", cleanFlags); err != nil {
		return err
	}
	return w.furnish(ctx)
}

// restoreLink puts back the worktree's .git file, if the last piece of work deleted or replaced it.
func (w *Worktree) restoreLink() error {
	path := filepath.Join(w.Dir, ".git")
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return nil
	}

	if err := deleteFolder(path); err != nil {
		return err
	}
	return os.WriteFile(path, []byte("gitdir: "+w.GitDir+"\n"), 0o600)
}

// Remove deletes a worktree with all that is in it, however much of it exists. Its branch stays.
func (r *Repository) Remove(ctx context.Context, name string) error {
	held, err := r.lockName(ctx, name)
	if err != nil {
		return err
	}
	defer held.Close()

	if err := r.remove(ctx, name); err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", name, err)
	}
	return nil
}

// remove is Remove for a caller that holds the lock on the name. The mark goes first and the record
// last, so that a removal which is cut short leaves a worktree that is listed and is not used.
func (r *Repository) remove(ctx context.Context, name string) error {
	record, _ := readRecord(r.profile, r.key(), name) // One that is damaged is deleted too.
	if record != nil && record.Ready {
		record.Ready = false
		if err := r.writeRecord(*record); err != nil {
			return err
		}
	}
	if err := deleteFolder(r.Dir(name)); err != nil {
		return err
	}

	list, err := lock(ctx, r.recordsDir(), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer list.Close()

	if err := r.unregister(name); err != nil {
		return err
	}
	_ = os.Remove(r.Dir("")) // It stays unless it is empty.

	if record != nil && record.Owner == "" {
		record.Removed = true
		err = r.writeRecord(*record)
	} else {
		err = os.RemoveAll(recordPath(r.profile, r.key(), name))
	}
	return errors.Join(err, os.RemoveAll(r.intentPath(name)), os.RemoveAll(r.lockPath(name)))
}

// deleteFolder is os.RemoveAll for a folder that may have read-only folders in it, as Go's module cache does.
func deleteFolder(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}

	// The second attempt reports whatever this could not fix.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
