package keeper

import (
	"context"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
)

// WorktreeClient is a Client for a subagent that works in a worktree. It shares the conversation's keeper and
// shell, but the sandbox lets its commands write in the worktree, and not in the conversation's workspace.
type WorktreeClient struct {
	*Client

	Paths config.Paths
	// Environ returns a command's environment without the variables that would lead it out of the worktree.
	Environ func([]string) []string
}

// Start is [Client.Start] in the worktree.
func (w *WorktreeClient) Start(ctx context.Context, spec process.Spec) (notice string, err error) {
	return w.start(ctx, spec, w)
}
