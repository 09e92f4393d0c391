package worktree

// This file finds a repository, and reads and writes its branches.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/fx/fx/messages"
)

// Repository is a git repository, as seen from one of its working trees. Its paths are absolute and
// have no symlinks.
type Repository struct {
	// Root is the top of the working tree. It is empty for a bare repository, which has no files to
	// snapshot or to merge into.
	Root string
	// Subfolder leads from Root to the folder in which the repository was found. It is "." at the top.
	Subfolder string
	// GitDir has git's files for this working tree, and CommonDir has those that all of them share.
	GitDir    string
	CommonDir string

	profile string
	environ []string
	// anonymous is set once git has turned out not to know who the user is.
	anonymous *atomic.Bool
}

// Find returns the repository around a folder. Profile is fx's own folder.
func Find(ctx context.Context, dir, profile string, environ []string) (*Repository, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	r := &Repository{Subfolder: ".", profile: profile, environ: Environ(environ), anonymous: new(atomic.Bool)}

	// In a bare repository the last option fails, after the others have been answered.
	output, err := git{dir: dir, environ: r.environ}.run(ctx,
		"rev-parse", "--is-bare-repository", "--absolute-git-dir", "--git-common-dir", "--show-toplevel")
	lines := strings.Split(output, "\n")
	isBare := len(lines) >= 3 && lines[0] == "true"

	if _, refused := errors.AsType[*gitError](err); err != nil && !refused {
		return nil, err
	}
	if !isBare && (err != nil || len(lines) != 4) {
		return nil, noRepositoryError(dir, err)
	}

	r.GitDir = resolve(dir, lines[1])
	r.CommonDir = resolve(dir, lines[2])
	if !isBare {
		r.Root = resolve(dir, lines[3])
		if relative, err := filepath.Rel(r.Root, dir); err == nil && filepath.IsLocal(relative) {
			r.Subfolder = relative
		}
	}
	return r, nil
}

func noRepositoryError(dir string, cause error) error {
	message := fmt.Sprintf("a worktree needs a git repository, and %s is not in one; run `git init` there", dir)
	for above := dir; cause != nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if exists(filepath.Join(above, ".git")) {
			message = fmt.Sprintf("cannot use the git repository around %s: %v", dir, cause)
		}
	}
	return &messages.Error{Code: messages.CodeInvalidWorkspace, Message: message}
}

// resolve returns a path, which may be relative to dir, without symlinks.
func resolve(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return filepath.Clean(name)
}

// git names the repository outright, so that it does not matter what has become of a .git file, or of the file
// in a worktree's GitDir that leads to the configuration.
func (r *Repository) git() git {
	g := git{dir: cmp.Or(r.Root, r.GitDir), environ: r.environ}.with("GIT_DIR=" + r.GitDir)
	if r.Root != "" {
		g = g.with("GIT_WORK_TREE=" + r.Root)
	}
	if r.CommonDir != r.GitDir {
		g = g.with("GIT_COMMON_DIR=" + r.CommonDir)
	}
	return g
}

// CheckSubfolder fails if git ignores the folder in which the repository was found. Its copy in a worktree would be
// empty, and nothing that is done there would be merged.
func (r *Repository) CheckSubfolder(ctx context.Context) error {
	isIgnored := r.Subfolder != "." && r.git().do(ctx, "check-ignore", "--quiet", "--", "./"+r.Subfolder) == nil
	if !isIgnored {
		return nil
	}

	const format = "git ignores the workspace %s, so a worktree would not have its files; start in another folder"
	message := fmt.Sprintf(format, filepath.Join(r.Root, r.Subfolder))
	return &messages.Error{Code: messages.CodeInvalidWorkspace, Message: message}
}

// Git runs git in the repository, with the care that this package takes, and returns what it prints.
// The caller sees to it that no argument from a user can be taken for an option.
func (r *Repository) Git(ctx context.Context, args ...string) (string, error) {
	return r.git().run(ctx, args...)
}

// GitWithInput is Git for a command that reads its standard input.
func (r *Repository) GitWithInput(ctx context.Context, input string, args ...string) (string, error) {
	return r.git().reading(input).run(ctx, args...)
}

// Resolve returns the full name of the commit that a revision names, or "" if there is none.
func (r *Repository) Resolve(ctx context.Context, revision string) (string, error) {
	commit, err := r.git().run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if exitedWith(err, 1) {
		return "", nil
	}
	return commit, err
}

// SetBranch makes a branch that nobody else writes point at a commit.
func (r *Repository) SetBranch(ctx context.Context, branch, commit string) error {
	err := r.updateBranch(ctx, branch, "--", "refs/heads/"+branch, commit)
	if err == nil {
		return nil
	}

	// Git keeps a branch as a file, so one named fx is in the way of fx/NAME.
	for above := path.Dir(branch); above != "." && above != "/"; above = path.Dir(above) {
		if tip, _ := r.Resolve(ctx, "refs/heads/"+above); tip != "" {
			const format = "git cannot have a branch %s beside your branch %s; rename yours: git branch -m %[2]s NAME"
			return &messages.Error{Code: messages.CodeInvalidWorkspace, Message: fmt.Sprintf(format, branch, above)}
		}
	}
	return err
}

// DeleteBranch deletes a branch, if it exists.
func (r *Repository) DeleteBranch(ctx context.Context, branch string) error {
	return r.updateBranch(ctx, branch, "-d", "--", "refs/heads/"+branch)
}

// updateBranch runs `git update-ref`. Git waits a little for a lock on the branch. One that is still
// there afterwards was left by a kill, since the branch has no other writer.
func (r *Repository) updateBranch(ctx context.Context, branch string, args ...string) error {
	args = append([]string{"update-ref"}, args...)

	err := r.git().do(ctx, args...)
	if err == nil || !filepath.IsLocal(branch) {
		return err
	}
	if os.Remove(filepath.Join(r.CommonDir, "refs", "heads", branch+".lock")) == nil {
		return r.git().do(ctx, args...)
	}
	return err
}

// checkCommits fails unless each name is the hash of an object, which git cannot take for an option.
func checkCommits(names ...string) error {
	for _, name := range names {
		if name == "" || strings.Trim(name, "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not the hash of a commit", name)
		}
	}
	return nil
}
