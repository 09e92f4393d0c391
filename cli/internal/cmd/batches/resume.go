package batches

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

// Resume is `fx batch resume`. A flag replaces the one that the batch had, and a rule or a folder is
// added to those that it had.
type Resume struct {
	Target          `embed:""`
	Work            `embed:""`
	headless.Mode   `embed:""`
	headless.Limits `embed:""`

	Allow []string `group:"Permissions" placeholder:"RULE" sep:"none" help:"Allow what a rule such as 'bash:make *' matches."`

	RetryFailed bool `help:"Start the failed tasks afresh. Their commands then run again."`
}

// Run goes on with a batch. For one that is finished, it only prints the result again.
func (r *Resume) Run(global supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	store, id, err := r.Find(ctx)
	if err != nil {
		return err
	}
	b, err := store.Open(id)
	if err != nil {
		return err
	}

	if err := r.prepare(ctx, b, global, backend); err != nil {
		return errors.Join(err, b.Close())
	}
	return r.carryOut(b, backend, r.JSON)
}

// prepare saves what the flags change, once they are found good.
func (r *Resume) prepare(ctx context.Context, b *batches.Batch, global supervisor.Options, backend batch.Backend) error {
	if r.RetryFailed && b.Plan.Fleet != nil {
		return invalidArgs("--retry-failed is for a batch on this machine; give the failed tasks to a new batch")
	}

	before := b.Plan
	if b.Plan.Fleet != nil {
		b.Plan.Fleet = new(*b.Plan.Fleet) // A change to it must not reach before.
	}
	if err := r.amend(&b.Plan, global); err != nil {
		return err
	}

	if !reflect.DeepEqual(b.Plan, before) {
		if err := backend.Prepare(ctx, &b.Plan, b.Tasks); err != nil {
			return err
		}
		if err := b.SavePlan(); err != nil {
			return err
		}
	}

	if r.RetryFailed {
		return batch.RetryFailed(b)
	}
	return nil
}

func (r *Resume) amend(plan *batches.Plan, global supervisor.Options) error {
	options, err := batch.OptionsOf(plan)
	if err != nil {
		return err
	}

	anchorDirectories(global.AddDirectories, plan)
	options.AddDirectories = append(options.AddDirectories, global.AddDirectories...)
	options.NoSavedDirectories = options.NoSavedDirectories || global.NoSavedDirectories
	options.ContextLimits = append(options.ContextLimits, global.ContextLimits...)
	options.MaxTokensTotal = global.MaxTokensTotal
	options.ReadOnly = options.ReadOnly || global.ReadOnly
	options.Terms.Allow = slices.Concat(options.Terms.Allow, r.Allow)
	if err := r.Mode.Apply(&options); err != nil {
		return err
	}
	if err := r.Limits.Apply(&options); err != nil {
		return err
	}

	if err := batch.SetOptions(plan, options); err != nil {
		return err
	}
	return r.apply(plan)
}
