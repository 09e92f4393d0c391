package batches

import (
	"context"
	"reflect"
	"slices"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

// Resume is `fx batch resume`. A flag replaces the one that the batch had, and a rule is added to its rules.
type Resume struct {
	Target          `embed:""`
	Work            `embed:""`
	headless.Mode   `embed:""`
	headless.Limits `embed:""`

	Allow []string `group:"Permissions" placeholder:"RULE" sep:"none" help:"Allow what a rule such as 'bash:make *' matches."`
}

// Run goes on with a batch. For one that is finished, it only prints the result again.
func (r *Resume) Run(global supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	return r.open(ctx, func(b *batches.Batch) error {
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
		return r.drive(b, backend, r.JSON)
	})
}

func (r *Resume) amend(plan *batches.Plan, global supervisor.Options) error {
	options, err := batch.OptionsOf(plan)
	if err != nil {
		return err
	}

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
