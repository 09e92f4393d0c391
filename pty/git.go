// Package pty and its subpackages hold what runs outside fx. None of them is an API.
package pty

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"
)

// gitPatience is how long the first request waits for git. In a huge repository
// the model is simply not told, and can ask.
const gitPatience = 150 * time.Millisecond

// GitStatus reports whether the repository around dir has uncommitted changes.
// It takes no lock, writes nothing, and starts none of the repository's monitors.
func GitStatus(ctx context.Context, dir string, environ []string) (dirty, known bool) {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain", "--ignore-submodules=all")
	git.Dir, git.Env, git.WaitDelay = dir, environ, gitPatience
	changes, err := git.Output()
	return len(changes) > 0, err == nil
}

// largestPatch is how much of git's output is read.
const largestPatch = 4 << 20

// GitChanges returns what has changed below dir since the last commit, and the files that
// git does not track.
func GitChanges(ctx context.Context, dir string, environ []string) (patch string, untracked []string, err error) {
	git := func(arguments ...string) (string, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"}, arguments...)...)
		command.Dir, command.Env = dir, environ
		pipe, err := command.StdoutPipe()
		if err != nil || command.Start() != nil {
			return "", errors.New("git cannot be run")
		}
		output, _ := io.ReadAll(io.LimitReader(pipe, largestPatch)) // Wait reports a failure
		if len(output) == largestPatch {
			cancel()
		}
		if command.Wait() != nil && len(output) < largestPatch {
			return "", errors.New("git finds no repository here")
		}
		return string(output), nil
	}
	others, err := git("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", nil, err
	}
	diff := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--relative", "--src-prefix=a/", "--dst-prefix=b/"}
	if patch, err = git(append(diff, "HEAD", "--")...); err != nil { // there is no commit yet
		patch, err = git(append(diff, "--cached")...)
	}
	return patch, strings.FieldsFunc(others, func(r rune) bool { return r == 0 }), err
}
