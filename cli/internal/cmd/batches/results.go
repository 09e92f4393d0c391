package batches

// This file has `fx batch apply` and `fx batch remove`, which keep the results of a batch or discard them.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

const (
	codeUnapplied = "BatchNotApplied"
	// maxListBytes bounds a list of names within a line.
	maxListBytes = 300
)

// Apply is `fx batch apply`.
type Apply struct {
	Target `embed:""`
}

type applyReport struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	batch.Merges
	Error string `json:"error,omitempty"`
	Code  string `json:"code,omitempty"`
}

// Run fails if a task conflicts, after it has merged the others.
func (a *Apply) Run(_ supervisor.Options, backend batch.Backend) error {
	// A signal takes effect between tasks, so that none is merged in part.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	return a.open(ctx, func(b *batches.Batch) error {
		if err := backend.Refresh(ctx, b); err != nil {
			return err
		}

		merges, err := batch.Apply(ctx, b)
		report := applyReport{Kind: "batch_apply", ID: b.Plan.ID, Merges: merges}
		if err != nil {
			report.Error = err.Error()
			report.Code = wire.Coded(err).Code
			output.Complain("batch", report.Error)
		}

		if err := output.Report(a.JSON, report, report.lines(b.Plan.Repository)...); err != nil {
			return err
		}
		if report.Error != "" || len(merges.Conflicts) > 0 {
			return output.ErrReported
		}
		return nil
	})
}

func (r applyReport) lines(repository string) []string {
	var lines []string
	for _, merge := range r.Applied {
		lines = append(lines, fmt.Sprintf("applied   %s: %s", merge.Task, present.Count(len(merge.Files), "file")))
	}
	for _, merge := range r.Skipped {
		lines = append(lines, fmt.Sprintf("skipped   %s: its branch %s has been deleted", merge.Task, merge.Branch))
	}
	for _, merge := range r.Conflicts {
		lines = append(lines, fmt.Sprintf("conflict  %s: %s (on %s)", merge.Task, list(merge.Files), merge.Branch))
	}

	switch {
	case len(r.Conflicts) > 0:
		const advice = "Nothing of a task that conflicts was applied. " +
			"To merge one by hand, commit your files and run `git cherry-pick BRANCH`."
		return append(lines, advice)
	case len(r.Applied) > 0:
		return append(lines, "The changes are in "+present.OneLine(repository)+", and are not committed.")
	case r.Error == "":
		return append(lines, "No completed task has changes that are left to apply.")
	}
	return lines
}

func list(names []string) string { return text.Line(strings.Join(names, ", "), maxListBytes) }

// Remove is `fx batch remove`.
type Remove struct {
	Target `embed:""`

	Force bool `help:"Also discard the work that was not applied."`
}

type removeReport struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// Run deletes the record last, so that it can be repeated after a failure. The conversations stay.
func (r *Remove) Run(_ supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	return r.open(ctx, func(b *batches.Batch) error {
		if !r.Force {
			if err := checkSaved(ctx, b, backend); err != nil {
				return err
			}
		}
		if err := backend.Remove(ctx, b); err != nil {
			return err
		}
		if err := deleteBranches(ctx, &b.Plan); err != nil {
			return err
		}
		if err := b.Delete(); err != nil {
			return err
		}
		return output.Report(r.JSON, removeReport{Kind: "batch_remove", ID: b.Plan.ID}, "removed batch "+b.Plan.ID)
	})
}

func checkSaved(ctx context.Context, b *batches.Batch, backend batch.Backend) error {
	if err := backend.Refresh(ctx, b); err != nil {
		return err
	}
	unsaved, err := batch.Unsaved(ctx, b)
	if err != nil {
		return fmt.Errorf("%w; --force removes the batch all the same", err)
	}
	if len(unsaved) == 0 {
		return nil
	}

	const format = "the work of %s (%s) is unfinished, has failed or was not applied; " +
		"use `fx batch resume %s` and `fx batch apply %[3]s`, or add --force to discard it"
	message := fmt.Sprintf(format, present.Count(len(unsaved), "task"), list(unsaved), b.Plan.ID)
	return &messages.Error{Code: codeUnapplied, Message: message}
}

// deleteBranches has nothing to do if the repository has been deleted.
func deleteBranches(ctx context.Context, plan *batches.Plan) error {
	if _, err := os.Stat(plan.Repository); errors.Is(err, fs.ErrNotExist) {
		return nil
	}

	kept, err := batch.DeleteBranches(ctx, plan)
	for _, branch := range kept {
		output.Complain("batch", "the branch "+branch+" stays, because it is checked out")
	}
	return err
}
