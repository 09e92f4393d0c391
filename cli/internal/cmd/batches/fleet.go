package batches

// This file has the flags that send a batch to other machines, and chooses the backend for a batch.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/cmd/worker"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

const (
	defaultLostAfter = 10 * time.Minute
	minLostAfter     = time.Second
)

// Destination has the flags of `fx batch run` for a fleet.
type Destination struct {
	worker.Connection `embed:""`

	Remote *string `group:"Fleet" placeholder:"GIT_URL" help:"The repository through which code and results travel."`
}

// isGiven also counts a flag that is of no use alone, so that a batch never runs here by mistake.
func (d Destination) isGiven() bool { return d != Destination{} }

func (d Destination) addTo(plan *batches.Plan, tasks int) error {
	if !d.isGiven() {
		return nil
	}
	if d.Temporal == nil || d.Remote == nil {
		return invalidArgs("a batch for workers needs both --temporal HOST:PORT and --remote GIT_URL")
	}

	server, err := d.Server()
	plan.Fleet = &batches.Fleet{Server: server, Remote: *d.Remote, LostAfterMS: defaultLostAfter.Milliseconds()}
	plan.Jobs = tasks // The workers' own jobs are the limit.
	return err
}

// Absence has the flags for a worker that stays away.
type Absence struct {
	LostAfter *time.Duration `group:"Fleet" placeholder:"10m" help:"Report a task lost when its worker has been away this long (10m)."`
	RerunLost bool           `group:"Fleet" help:"Run a lost task afresh on any worker, though its commands may then run twice."`
}

func (w *Work) applyToFleet(fleet *batches.Fleet) error {
	switch {
	case fleet == nil && w.Absence != Absence{}:
		return invalidArgs("--lost-after and --rerun-lost are for a batch that runs with --temporal")
	case fleet == nil:
		return nil
	case w.PromptPermissions:
		return invalidArgs("a worker cannot ask you; leave out --prompt-permissions, and give the workers --allow RULE")
	case w.LostAfter != nil && *w.LostAfter < minLostAfter:
		return invalidArgs("--lost-after takes a time of at least 1s, such as 90s or 10m")
	}

	if w.LostAfter != nil {
		fleet.LostAfterMS = w.LostAfter.Milliseconds()
	}
	fleet.RerunLost = fleet.RerunLost || w.RerunLost
	return nil
}

// errLeft is the error of a run that a signal has ended, while its tasks go on elsewhere.
func errLeft(id string) error {
	const format = "the workers go on; `fx batch resume %s` follows them again, and `fx batch cancel %[1]s` stops them"
	return &messages.Error{Code: output.CodeInterrupted, Message: fmt.Sprintf(format, id)}
}

// FleetUse says whether a subcommand deals with a batch that runs on workers.
type FleetUse int

// A subcommand that only prefers a fleet can do its work without one.
const (
	NoFleet FleetUse = iota
	PrefersFleet
	NeedsFleet
)

// FleetUseOf reads no task file, and changes nothing. The subcommand itself reports a batch that cannot be read.
func FleetUseOf(command Subcommand) FleetUse {
	switch command := command.(type) {
	case *Start:
		if command.isGiven() {
			return NeedsFleet
		}

	case interface{ isOnFleet() bool }:
		if command.isOnFleet() {
			return NeedsFleet
		}

	case *List:
		profile, _ := findProfile()
		plans, _ := batches.In(profile).Plans()
		if slices.ContainsFunc(plans, func(plan batches.Plan) bool { return plan.Fleet != nil }) {
			return PrefersFleet
		}
	}
	return NoFleet
}

func (t Target) isOnFleet() bool {
	store, id, err := t.Find(context.Background())
	if err != nil {
		return false
	}
	plan, err := store.Plan(id)
	return err == nil && plan.Fleet != nil
}

// Anywhere is the [batch.Backend] that passes each batch to the one that its plan is for.
type Anywhere struct {
	// Fleet is nil in a program that cannot reach one.
	Fleet batch.Backend
}

// on calls use with the backend for a plan.
func (a Anywhere) on(plan *batches.Plan, use func(batch.Backend) error) error {
	switch {
	case plan.Fleet == nil:
		return use(batch.Local{})
	case a.Fleet == nil:
		return errors.New("batch " + plan.ID + " runs on workers, and cannot be followed without fx-fleet")
	}
	return use(a.Fleet)
}

// Prepare is part of [batch.Backend].
func (a Anywhere) Prepare(ctx context.Context, plan *batches.Plan, tasks []batches.Task) error {
	return a.on(plan, func(backend batch.Backend) error { return backend.Prepare(ctx, plan, tasks) })
}

// Start is part of [batch.Backend].
func (a Anywhere) Start(ctx context.Context, b *batches.Batch, front batch.Front) (runner batch.Runner, err error) {
	err = a.on(&b.Plan, func(backend batch.Backend) error {
		runner, err = backend.Start(ctx, b, front)
		return err
	})
	return runner, err
}

// Refresh is part of [batch.Backend].
func (a Anywhere) Refresh(ctx context.Context, b *batches.Batch) error {
	return a.on(&b.Plan, func(backend batch.Backend) error { return backend.Refresh(ctx, b) })
}

// Cancel is part of [batch.Backend].
func (a Anywhere) Cancel(ctx context.Context, b *batches.Batch) error {
	return a.on(&b.Plan, func(backend batch.Backend) error { return backend.Cancel(ctx, b) })
}

// Remove is part of [batch.Backend].
func (a Anywhere) Remove(ctx context.Context, b *batches.Batch) error {
	return a.on(&b.Plan, func(backend batch.Backend) error { return backend.Remove(ctx, b) })
}
