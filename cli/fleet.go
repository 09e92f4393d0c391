package cli

// This file divides the commands between fx and fx-fleet. Temporal's library would slow down every start, so only
// fx-fleet has it. Both parse the same command line, and fx replaces itself with fx-fleet if that is needed.

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/fx/fx/cli/internal/cmd/batches"
	"github.com/fx/fx/cli/internal/cmd/upgrade"
	"github.com/fx/fx/cli/internal/cmd/worker"
	"github.com/fx/fx/cli/internal/fleet"
	"github.com/fx/fx/supervisor"
)

// program is fx or fx-fleet.
type program interface {
	runBatch(command batches.Subcommand, options supervisor.Options) error
	runWorker(command *worker.Command, options supervisor.Options) error
	// offers reports whether it has the command with this name.
	offers(name string) bool
}

// RunFleet is [Run] for fx-fleet.
func RunFleet(arguments []string, service fleet.Service) int {
	if isOnly(arguments, "--version") {
		fmt.Println(upgrade.Build())
		return 0
	}
	return run(fleetProgram{service: service}, arguments)
}

type fleetProgram struct{ service fleet.Service }

func (p fleetProgram) runBatch(command batches.Subcommand, options supervisor.Options) error {
	return command.Run(options, batches.Anywhere{Fleet: fleet.Backend{Service: p.service}})
}

func (p fleetProgram) runWorker(command *worker.Command, options supervisor.Options) error {
	return command.Serve(options, p.service)
}

// offers leaves out the rest, of which `upgrade` would put fx in the place of this program.
func (fleetProgram) offers(name string) bool { return name == "batch" || name == "worker" }

// mainProgram is fx, with its command line.
type mainProgram struct{ arguments []string }

func (p mainProgram) runBatch(command batches.Subcommand, options supervisor.Options) error {
	if use := batches.FleetUseOf(command); use != batches.NoFleet {
		if err := p.becomeFleet(); use == batches.NeedsFleet {
			return err
		}
	}
	return command.Run(options, batches.Anywhere{})
}

func (p mainProgram) runWorker(*worker.Command, supervisor.Options) error { return p.becomeFleet() }

func (mainProgram) offers(string) bool { return true }

// becomeFleet returns only after a failure. The process keeps its id, so signals reach fx-fleet.
func (p mainProgram) becomeFleet() error {
	path, err := upgrade.FindFleet(context.Background())
	if err != nil {
		return err
	}

	err = syscall.Exec(path, append([]string{path}, p.arguments...), os.Environ())
	return fmt.Errorf("cannot run %s: %w", path, err)
}
