package worktree

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor/remote"
)

// maxFileListBytes is how much of an error the names of files may take.
const maxFileListBytes = 300

// remove is `fx worktree remove`.
type remove struct {
	Name  string `arg:"" help:"A name from the list."`
	Force bool   `help:"Remove it even if that loses work, or if it is in use."`
}

type removeReport struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// KeptBranch has commits that the user's branch lacks.
	KeptBranch *string `json:"kept_branch"`
}

// Run deletes the worktree, and its branch if that has no commits of its own.
func (r *remove) Run(c *Command) error {
	ctx := context.Background()
	repository, profile, err := findProject(ctx, "")
	if err != nil {
		return err
	}
	tree, err := lookUp(repository, r.Name)
	if err != nil {
		return err
	}

	if !r.Force {
		if err := checkUnused(tree, profile); err != nil {
			return err
		}
		if err := checkSaved(ctx, tree); err != nil {
			return err
		}
	}

	if err := repository.Remove(ctx, r.Name); err != nil {
		return err
	}
	kept, err := tree.DropBranch(ctx)
	if err != nil {
		return fmt.Errorf("the worktree is removed, but not its branch %s: %w", tree.Branch, err)
	}

	report := removeReport{Kind: "worktree_remove", Name: r.Name}
	line := "removed " + r.Name
	if kept {
		report.KeptBranch = &tree.Branch
		line += "; its commits stay on the branch " + tree.Branch
	}
	return output.Report(c.JSON, report, line)
}

func checkUnused(tree *worktree.Worktree, profile string) error {
	if tree.Owner != "" {
		const format = "the worktree %s belongs to a %s that has not finished; finish that, or add --force"
		return coded(output.CodeWorktreeInUse, format, tree.Name, tree.Owner)
	}

	running, err := remote.Client{Profile: profile}.List()
	for _, status := range running {
		if workspace.Within(tree.Dir, status.Workspace) {
			const format = "conversation %s is open in the worktree %s; end it, or add --force"
			return coded(output.CodeWorktreeInUse, format, status.ID, tree.Name)
		}
	}
	return err
}

func checkSaved(ctx context.Context, tree *worktree.Worktree) error {
	if _, err := os.Stat(tree.Dir); err == nil && tree.IsDamaged() {
		const format = "git no longer knows the worktree %s, so fx cannot tell what is unsaved; " +
			"copy what you need, and add --force"
		return coded(output.CodeUnsavedWork, format, tree.Dir)
	}
	if !tree.Ready {
		return nil
	}

	// Neither a commit nor a merge would save these, so the advice is another.
	if nested, _ := tree.Nested(ctx); len(nested) > 0 {
		const format = "the worktree %s has other repositories in it (%s), whose work fx cannot save; " +
			"copy what you need, and add --force"
		return coded(output.CodeUnsavedWork, format, tree.Dir, text.Line(strings.Join(nested, ", "), maxFileListBytes))
	}

	_, unsaved, err := inspect(ctx, tree)
	if err != nil || len(unsaved) == 0 {
		return err
	}

	const format = "the worktree %[1]s has unsaved work in %[2]s; commit it there, " +
		"take it with `fx worktree apply %[1]s`, or discard it with --force"
	return coded(output.CodeUnsavedWork, format, tree.Name, text.Line(strings.Join(unsaved, ", "), maxFileListBytes))
}
