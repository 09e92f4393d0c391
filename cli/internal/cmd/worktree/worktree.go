// Package worktree has `fx worktree`, which lists, applies and removes the git worktrees that fx has made, and
// the flag --worktree, which makes them.
package worktree

import (
	"context"
	"fmt"
	"os"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/worktree"
)

// Command is `fx worktree`.
type Command struct {
	JSON bool `name:"json" help:"Print one JSON object."`

	List   list   `cmd:"" default:"1" help:"List this repository's worktrees, with their changes (the default)."`
	Apply  apply  `cmd:"" help:"Merge a worktree's changes into your files. On a conflict, change nothing."`
	Remove remove `cmd:"" help:"Delete a worktree, unless it has work that is saved nowhere else."`
}

// Enter returns the workspace for `--worktree NAME` in a folder, which is the current one if it is empty. It makes
// the worktree if need be, and then returns a notice for the user too.
func Enter(folder, name string) (workspace, notice string, err error) {
	if err := worktree.CheckName(name); err != nil {
		return "", "", err
	}

	ctx := context.Background()
	repository, _, err := findProject(ctx, folder)
	if err != nil {
		return "", "", err
	}

	tree, isNew, err := repository.Enter(ctx, name)
	switch {
	case err != nil:
		return "", "", err
	case tree.Owner != "":
		const format = "the worktree %s belongs to a %s; choose another name"
		return "", "", coded(output.CodeWorktreeInUse, format, name, tree.Owner)
	case !isNew:
		return tree.Workspace(), "", nil
	}

	notice = fmt.Sprintf("made the worktree %s on the branch %s", tree.Dir, tree.Branch)
	head, _ := repository.Resolve(ctx, "HEAD")
	if isDirty, _ := repository.IsDirty(ctx); isDirty && head != "" {
		notice += ", without your uncommitted changes"
	}
	return tree.Workspace(), notice, nil
}

// findProject returns the repository around a folder, and the profile. From inside one of fx's worktrees, it
// returns the repository as seen from the user's own files.
func findProject(ctx context.Context, folder string) (*worktree.Repository, string, error) {
	env := storage.Environment(os.Environ())
	paths, err := env.Paths(folder)
	if err != nil {
		return nil, "", err
	}

	// The folder may exist only in the worktree.
	project := paths.Worktree.InProject(paths.Workspace)
	if _, err := os.Stat(project); err != nil {
		project = paths.Worktree.Project
	}

	repository, err := worktree.Find(ctx, project, paths.Profile, env)
	return repository, paths.Profile, err
}

// lookUp is Lookup for a worktree that must exist.
func lookUp(repository *worktree.Repository, name string) (*worktree.Worktree, error) {
	tree, err := repository.Lookup(name)
	if err == nil && tree == nil {
		err = coded(output.CodeWorktreeNotFound, "this repository has no worktree %s; `fx worktree` lists them", name)
	}
	return tree, err
}

func coded(code, format string, arguments ...any) error {
	return &messages.Error{Code: code, Message: fmt.Sprintf(format, arguments...)}
}
