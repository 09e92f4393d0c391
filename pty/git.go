// Package pty and its subpackages hold what runs outside fx. None of them is an API.
package pty

import (
	"context"
	"os/exec"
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
