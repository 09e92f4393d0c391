package batches

// This file has the subcommands that say how batches stand, and `fx batch cancel`.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

// cancelTimeout is enough to stop the commands of a batch, and to remove its worktrees.
const cancelTimeout = 2 * time.Minute

// Status is `fx batch status`.
type Status struct {
	Target `embed:""`
}

// Run succeeds whatever the states of the tasks are.
func (s *Status) Run(_ supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	store, id, err := s.Find(ctx)
	if err != nil {
		return err
	}
	b, err := store.Read(id)
	if err != nil {
		return err
	}
	return s.printStatus(ctx, b, backend)
}

func (t Target) printStatus(ctx context.Context, b *batches.Batch, backend batch.Backend) error {
	if err := backend.Refresh(ctx, b); err != nil {
		return err
	}
	return output.Report(t.JSON, batch.ReportOf(b), append(batch.Table(b), batch.Summary(b)...)...)
}

// Cancel is `fx batch cancel`.
type Cancel struct {
	Target `embed:""`
}

// Run returns once nothing of the batch runs any more.
func (c *Cancel) Run(_ supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	store, id, err := c.Find(ctx)
	if err != nil {
		return err
	}
	b, err := store.Interrupt(id, cancelTimeout)
	if err != nil {
		return err
	}

	err = backend.Cancel(ctx, b)
	if err == nil {
		err = c.printStatus(ctx, b, backend)
	}
	return errors.Join(err, b.Close())
}

// List is `fx batch list`.
type List struct {
	JSON bool `name:"json" help:"Print one JSON object."`
}

type listReport struct {
	Kind    string   `json:"kind"`
	Batches []listed `json:"batches"`
}

type listed struct {
	ID         string `json:"id"`
	CreatedMS  int64  `json:"created_at_ms"`
	Repository string `json:"repository"`
	File       string `json:"file"`
	// Running says that a process works on the batch.
	Running bool         `json:"running"`
	States  batch.Counts `json:"states"`
}

// Run lists the batches of all repositories, newest first.
func (l *List) Run(_ supervisor.Options, backend batch.Backend) error {
	profile, err := findProfile()
	if err != nil {
		return err
	}
	store := batches.In(profile)
	plans, problems := store.Plans()

	report := listReport{Kind: "batches"}
	var lines []string
	for _, plan := range plans {
		b, err := store.Read(plan.ID)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if err := backend.Refresh(context.Background(), b); err != nil {
			problems = append(problems, err)
		}

		entry := listed{
			ID:         plan.ID,
			CreatedMS:  plan.CreatedMS,
			Repository: plan.Repository,
			File:       plan.File,
			Running:    b.InUse,
			States:     batch.Count(b),
		}
		report.Batches = append(report.Batches, entry)
		lines = append(lines, entry.line())
	}

	for _, problem := range problems {
		output.Complain("batch", problem.Error())
	}
	if len(lines) == 0 && !l.JSON {
		output.Complain("batch", "there is no batch; start one with `fx batch run FILE`")
	}
	return output.Report(l.JSON, report, lines...)
}

func (l listed) line() string {
	created := time.UnixMilli(l.CreatedMS).Format("2006-01-02 15:04")
	return present.OneLine(fmt.Sprintf("%s  %s  %s  %s  %s", l.ID, created, l.Repository, l.File, l.States))
}
