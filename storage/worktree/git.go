package worktree

// This file runs git, and has the locks under which it runs.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	maxComplaintBytes = 600
	// lockPatience is how long a wait for a lock goes without a look at its context.
	lockPatience = 100 * time.Millisecond
	// pipePatience is how long a program that git started may hold git's output open after git has ended.
	// The time also runs while fx itself waits for a core, which takes seconds when a large batch fills the machine.
	pipePatience = 30 * time.Second
)

// misleadingVariables make git use another repository or index than the one of its folder, or read
// paths in another way. Git sets several of them for its hooks, from which fx may have been started.
var misleadingVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_INTERNAL_SUPER_PREFIX", "GIT_ATTR_SOURCE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// overrides keep the user's configuration from running hooks, starting daemons, or refusing a file
// for its line endings. They also have git sync what it writes, since fx's records are synced and name its commits.
var overrides = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
	"-c", "core.safecrlf=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	"-c", "submodule.recurse=false", "-c", "user.useConfigOnly=true",
	"-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch",
}

// Environ returns an environment without the variables that would lead git away from the repository
// of its folder.
func Environ(environ []string) []string {
	return slices.DeleteFunc(append([]string{}, environ...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(misleadingVariables, name)
	})
}

// git is a way to run git. Its methods return changed copies.
type git struct {
	dir     string
	environ []string
	input   string
	// locks are inherited by the process, so they are held until it ends even if fx is killed.
	locks []*os.File
}

func (g git) with(variables ...string) git {
	g.environ = slices.Concat(g.environ, variables)
	return g
}

func (g git) reading(input string) git {
	g.input = input
	return g
}

func (g git) holding(lock *os.File) git {
	g.locks = append(slices.Clone(g.locks), lock)
	return g
}

// gitError says that git ran and failed.
type gitError struct {
	command   string
	status    int
	complaint string
}

func (e *gitError) Error() string {
	return fmt.Sprintf("git %s failed: %s", e.command, text.Line(e.complaint, maxComplaintBytes))
}

// exitedWith reports whether err says that git ended with this status.
func exitedWith(err error, status int) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.status == status
}

// run returns what git prints, without the last line break, even if it fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer

	cmd := exec.CommandContext(ctx, "git", slices.Concat(overrides, args)...)
	cmd.Dir = g.dir
	cmd.Env = g.environ
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.ExtraFiles = g.locks
	cmd.WaitDelay = pipePatience
	if g.input != "" {
		cmd.Stdin = strings.NewReader(g.input)
	}

	err := cmd.Run()
	output := strings.TrimSuffix(stdout.String(), "\n")
	exit, exited := errors.AsType[*exec.ExitError](err)

	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case exited:
		complaint := strings.Join(strings.Fields(stderr.String()), " ")
		return output, &gitError{command: args[0], status: exit.ExitCode(), complaint: complaint}
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("worktrees need git, which is not in PATH; install it")
	}
	return "", fmt.Errorf("cannot run git in %s: %w", g.dir, err)
}

// do is run for a command whose output does not matter.
func (g git) do(ctx context.Context, args ...string) error {
	_, err := g.run(ctx, args...)
	return err
}

// fields splits the output of a command that was given -z.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// lock waits for the lock on a file or a folder. Closing the result releases it.
func lock(ctx context.Context, path string, flags int) (*os.File, error) {
	for ctx.Err() == nil {
		file, err := os.OpenFile(path, flags, 0o600)
		if err != nil {
			return nil, err
		}

		// The previous holder may have deleted the file, whose lock then excludes nobody.
		err = disk.Lock(file, lockPatience)
		if err == nil && isAt(file, path) {
			return file, nil
		}

		_ = file.Close()
		if err != nil && !errors.Is(err, disk.ErrLocked) {
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
	}
	return nil, ctx.Err()
}

func isAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
