package upgrade

// This file finds fx-fleet, the second program of a release, and keeps it in step with fx. The two share
// their saved files and their command line, so they must be the same build.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

// FleetProgram is the name of the program that works with Temporal. It lies beside fx.
const FleetProgram = "fx-fleet"

// Build returns the version and the commit of this program, as `fx-fleet --version` prints them.
func Build() string {
	return supervisor.Version + " " + BuildRevision()
}

// FindFleet returns the path of the fx-fleet that belongs to this fx, or an error that says how to get it.
func FindFleet(ctx context.Context) (string, error) {
	program, _, err := runningProgram()
	if err != nil {
		return "", fmt.Errorf("cannot find this program: %w", err)
	}
	path := fleetBeside(program)

	var problem string
	switch build, err := versionOf(ctx, path); {
	case errors.Is(err, fs.ErrNotExist):
		problem = "is missing"
	case err != nil:
		problem = fmt.Sprintf("does not start (%v)", err)
	case build != Build():
		problem = fmt.Sprintf("is version %.40q while fx is %q", build, Build())
	default:
		return path, nil
	}

	remedy := "run `fx upgrade`, which installs it"
	if address == "" {
		remedy = "in fx's clone, run `make install` or `make build`, which build both"
	}
	return "", &messages.Error{
		Code:    output.CodeFleetUnavailable,
		Message: fmt.Sprintf("work on many machines needs %s, which %s; %s", path, problem, remedy),
	}
}

func fleetBeside(program string) string {
	return filepath.Join(filepath.Dir(program), FleetProgram)
}

// restoreFleet installs fx-fleet for an fx that is up to date and lacks its own, and reports whether it has
// done so. That is the state after an upgrade by a release that did not know of the second program.
func restoreFleet(ctx context.Context, latest release) (bool, error) {
	if _, err := FindFleet(ctx); err == nil || latest.version != currentVersion() {
		return false, nil
	}

	next, err := stage(ctx, latest)
	if err != nil {
		return false, err
	}
	defer next.discard()

	if next.fleet == "" {
		return false, nil
	}
	err = replace(fleetBeside(next.target), next.fleet)
	return err == nil, err
}
