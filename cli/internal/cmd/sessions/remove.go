package sessions

import (
	"context"
	"os"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage/worktree"
)

// remove is `fx session remove`.
type remove struct {
	Target target `embed:""`
}

type removeReport struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

func (c *remove) Run() error {
	saved, id, err := c.Target.find()
	if err != nil {
		return err
	}

	// Terminals are commands that the conversation's agent has left running. A separate process,
	// the keeper, owns them.
	prepare := func() error {
		client := keeper.NewClient(keeper.Options{Dir: saved.catalog.Terminals(id)})
		if err := client.StopAll(context.Background()); err != nil {
			return err
		}
		return removeWorktrees(saved.catalog.Profile, id)
	}
	originalFolder, err := saved.catalog.Remove(id, prepare)
	if err != nil {
		return err
	}

	// A conversation that was imported from Vercel's fx, "the original fx", still has that
	// program's files, which are never deleted.
	if originalFolder != "" {
		output.Complain("session", "the original fx's own copy stays in "+string(originalFolder))
	}
	return output.Report(c.Target.JSON, removeReport{Kind: "session_remove", ID: id}, "removed "+id)
}

// removeWorktrees deletes those that a kill has left of a conversation's subagents.
func removeWorktrees(profile, id string) error {
	branches, err := worktree.RemoveOfConversation(context.Background(), profile, id, os.Environ())
	for _, branch := range branches {
		output.Complain("session", "the unfinished work of a subagent stays on the branch "+branch)
	}
	return err
}
