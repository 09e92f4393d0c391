package worktree

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages/text"
)

// apply is `fx worktree apply`.
type apply struct {
	Name string `arg:"" help:"A name from the list."`
}

type applyReport struct {
	Kind         string   `json:"kind"`
	Name         string   `json:"name"`
	ChangedFiles []string `json:"changed_files"`
	Conflicts    []string `json:"conflicts"`
	Error        string   `json:"error,omitzero"`
	Code         string   `json:"code,omitzero"`
}

// Run merges the worktree's work into the user's files.
func (a *apply) Run(c *Command) error {
	// A signal ends the merge before its first file or after its last, or has it taken back.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	repository, _, err := findProject(ctx, "")
	if err != nil {
		return err
	}
	tree, err := lookUp(repository, a.Name)
	if err != nil {
		return err
	}
	if !tree.Ready {
		const format = "the worktree %s is missing or incomplete; `fx worktree remove %s` forgets it"
		return coded(output.CodeWorktreeNotFound, format, tree.Dir, a.Name)
	}

	work, err := tree.Work(ctx)
	if err != nil {
		return err
	}
	merge, err := tree.ApplyWork(ctx, work)
	if err != nil {
		return err
	}

	report := applyReport{Kind: "worktree_apply", Name: a.Name, ChangedFiles: merge.Files, Conflicts: merge.Conflicts}
	if len(merge.Conflicts) > 0 {
		return reportConflicts(c.JSON, report, tree.Dir)
	}

	summary := fmt.Sprintf("applied %s to %s:", a.Name, present.Count(len(merge.Files), "file"))
	if len(merge.Files) == 0 {
		summary = fmt.Sprintf("your files already have all that is in %s", a.Name)
	}
	return output.Report(c.JSON, report, withFiles(summary, merge.Files)...)
}

func reportConflicts(asJSON bool, report applyReport, dir string) error {
	report.Code = output.CodeMergeConflict
	report.Error = fmt.Sprintf("nothing was applied, because of conflicts in %s; commit on both sides, "+
		"merge your branch in %s, and apply it again", present.Count(len(report.Conflicts), "file"), dir)

	if err := output.Report(asJSON, report, withFiles("conflicts:", report.Conflicts)...); err != nil {
		return err
	}
	if !asJSON {
		output.Complain("worktree", report.Error)
	}
	return output.ErrReported
}

func withFiles(heading string, files []string) []string {
	lines := []string{heading}
	for _, file := range files {
		lines = append(lines, "  "+text.Name(file))
	}
	return lines
}
