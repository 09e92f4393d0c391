// Package batches is `fx batch`. It is not an API.
//
// Each subcommand's Run takes the [batch.Backend] on which the tasks run, so that another program can offer the same
// commands for other machines.
package batches

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
)

// Command is `fx batch`.
type Command struct {
	Start  Start  `cmd:"" name:"run" help:"Run the tasks of a file, each in a git worktree. One limit on tokens, cost or time covers them all."`
	Status Status `cmd:"" help:"Show what has become of each task."`
	Resume Resume `cmd:"" help:"Go on with the tasks that are unfinished."`
	Cancel Cancel `cmd:"" help:"Pause the running tasks, and start no more."`
	Apply  Apply  `cmd:"" help:"Merge the completed tasks into the working tree."`
	Remove Remove `cmd:"" help:"Delete a batch, with its branches and worktrees."`
	List   List   `cmd:"" help:"List the batches."`
}

// Subcommand is any field of [Command]. The options have the global flags.
type Subcommand interface {
	Run(global supervisor.Options, backend batch.Backend) error
}

// Target is the argument and the flag of each subcommand for an existing batch.
type Target struct {
	Name string `arg:"" name:"last|ID" help:"An id, or last for this repository's latest batch."`
	JSON bool   `name:"json" help:"Print one JSON object."`
}

// Find returns the user's store, and the id of the batch.
func (t Target) Find(ctx context.Context) (batches.Store, string, error) {
	profile, err := findProfile()
	store := batches.In(profile)
	if err != nil || t.Name != "last" {
		return store, t.Name, err
	}

	repository, err := findRepository(ctx, "", profile)
	if err != nil {
		return store, "", err
	}

	// A batch that cannot be read may be the latest, so no other is taken for it.
	plans, problems := store.Plans()
	if len(problems) > 0 {
		return store, "", fmt.Errorf("cannot tell which batch is the last, so name one: %w", problems[0])
	}

	for _, plan := range plans {
		// A batch that was started in a worktree is also its project's.
		if plan.Repository == repository.Root || worktree.ProjectFolder(profile, plan.Repository) == repository.Root {
			return store, plan.ID, nil
		}
	}
	return store, "", &messages.Error{
		Code:    batches.CodeNotFound,
		Message: fmt.Sprintf("there is no batch of %s; start one with `fx batch run FILE`", repository.Root),
	}
}

// open locks the batch while it calls use.
func (t Target) open(ctx context.Context, use func(*batches.Batch) error) error {
	store, id, err := t.Find(ctx)
	if err != nil {
		return err
	}
	b, err := store.Open(id)
	if err != nil {
		return err
	}
	return errors.Join(use(b), b.Close())
}

func findProfile() (string, error) {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err == nil && profile == "" {
		const message = "there is nowhere to keep batches, because HOME is not an absolute path; set HOME or FX_HOME"
		err = &messages.Error{Code: messages.CodeSaveFailed, Message: message}
	}
	return profile, err
}

// findRepository returns the one around a folder, which is the current one if it is empty.
func findRepository(ctx context.Context, dir, profile string) (*worktree.Repository, error) {
	paths, err := storage.Environment(os.Environ()).Paths(dir)
	if err != nil {
		return nil, err
	}
	return worktree.Find(ctx, paths.Workspace, profile, os.Environ())
}

func invalidArgs(format string, arguments ...any) error {
	return &messages.Error{Code: messages.CodeInvalidArgs, Message: fmt.Sprintf(format, arguments...)}
}
