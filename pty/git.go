package pty

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
)

// maxGitOutput is how much of git's output GitChanges reads.
const maxGitOutput = 4 << 20

var (
	errNoGit        = errors.New("git cannot be run")
	errNoRepository = errors.New("git finds no repository here")
)

// diffArgs ask for a plain patch, whatever the configuration says, and run none of its programs.
var diffArgs = []string{
	"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--relative",
	"--src-prefix=a/", "--dst-prefix=b/",
}

// GitStatus reports whether the repository around dir has uncommitted changes. Known is false if
// git fails or takes too long.
func GitStatus(ctx context.Context, dir string, environ []string) (dirty, known bool) {
	ctx, cancel := context.WithTimeout(ctx, gitStatusTimeout)
	defer cancel()

	cmd := gitCommand(ctx, dir, environ, "status", "--porcelain", "--ignore-submodules=all")
	cmd.WaitDelay = gitStatusTimeout

	changes, err := cmd.Output()
	return len(changes) > 0, err == nil
}

// GitChanges returns what has changed below dir, and the files that git does not track. It compares with
// the commit at which HEAD has branched off from base, or with the last commit if base is empty. A very
// long patch is cut off. The interface shows the result to the user.
func GitChanges(ctx context.Context, dir string, environ []string, base string) (string, []string, error) {
	c, err := GitCompare(ctx, dir, environ, base)
	if err != nil {
		return "", nil, err
	}

	patch, err := gitOutput(ctx, dir, environ, slices.Concat(diffArgs, []string{c.Commit, "--"})...)
	return patch, c.Untracked, err
}

// gitOutput runs git, and returns at most maxGitOutput bytes of what it prints.
func gitOutput(ctx context.Context, dir string, environ []string, args ...string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	args = slices.Concat([]string{"-c", "core.quotePath=false"}, args)
	cmd := gitCommand(ctx, dir, environ, args...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", errNoGit
	}
	if err := cmd.Start(); err != nil {
		return "", errNoGit
	}

	output, _ := io.ReadAll(io.LimitReader(stdout, maxGitOutput)) // Wait reports a failure.
	truncated := len(output) == maxGitOutput
	if truncated {
		cancel()
	}

	err = cmd.Wait()
	if err != nil && !truncated {
		return "", errNoRepository
	}
	return string(output), nil
}

// gitCommand returns a git command that takes no lock, writes nothing, and starts none of the
// repository's monitors.
func gitCommand(ctx context.Context, dir string, environ []string, args ...string) *exec.Cmd {
	args = slices.Concat([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args)

	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = environ
	return cmd
}
