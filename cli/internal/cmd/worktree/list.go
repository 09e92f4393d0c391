package worktree

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/storage/worktree"
)

// list is `fx worktree list`.
type list struct{}

type listReport struct {
	Kind      string  `json:"kind"`
	Worktrees []entry `json:"worktrees"`
}

type entry struct {
	Name   string  `json:"name"`
	Path   string  `json:"path"`
	Branch *string `json:"branch"`
	// Owner is "batch" or "subagent" for a worktree that the user has not asked for.
	Owner        string   `json:"owner,omitzero"`
	ChangedFiles []string `json:"changed_files"`
	// Unsaved says that removing it would lose work.
	Unsaved bool   `json:"unsaved"`
	Problem string `json:"problem,omitzero"`
}

// Run lists the worktrees.
func (*list) Run(c *Command) error {
	ctx := context.Background()
	repository, _, err := findProject(ctx, "")
	if err != nil {
		return err
	}
	trees, err := repository.List()
	if err != nil {
		return err
	}

	report := listReport{Kind: "worktrees"}
	var lines []string
	for _, tree := range trees {
		e := describe(ctx, tree)
		report.Worktrees = append(report.Worktrees, e)
		lines = append(lines, fmt.Sprintf("%-16s  %-26s  %s", e.Name, e.state(), e.Path))
	}

	if len(trees) == 0 && !c.JSON {
		output.Complain("worktree", "this repository has none; `fx --worktree NAME` makes one")
	}
	return output.Report(c.JSON, report, lines...)
}

func describe(ctx context.Context, tree *worktree.Worktree) entry {
	e := entry{Name: tree.Name, Path: tree.Dir, Branch: output.Nullable(tree.Branch), Owner: tree.Owner}
	if !tree.Ready {
		e.Problem = "missing or incomplete"
		return e
	}

	work, unsaved, err := inspect(ctx, tree)
	if err != nil {
		e.Problem = err.Error()
	}
	e.ChangedFiles = work.Files
	e.Unsaved = len(unsaved) > 0
	return e
}

func inspect(ctx context.Context, tree *worktree.Worktree) (work worktree.Work, unsaved []string, err error) {
	work, err = tree.Work(ctx)
	if err != nil {
		return work, nil, err
	}
	unsaved, err = tree.Unsaved(ctx, work)
	if err != nil {
		return work, nil, err
	}

	nested, err := tree.Nested(ctx)
	return work, append(unsaved, nested...), err
}

func (e entry) state() string {
	state := "no changes"
	if len(e.ChangedFiles) > 0 {
		state = present.Count(len(e.ChangedFiles), "changed file")
	}

	if e.Unsaved {
		state += ", unsaved"
	}
	if e.Owner != "" {
		state += ", of a " + e.Owner
	}
	return cmp.Or(e.Problem, state)
}
