//go:build linux || darwin

// Command fx-fleet is the part of fx that works with a Temporal server. fx runs it for `fx worker`, and for a batch
// on workers.
package main

import (
	"os"

	cmap "github.com/orcaman/concurrent-map"

	"github.com/fx/fx/cli"
	"github.com/fx/fx/cli/fx-fleet/internal/temporal"
	"github.com/fx/fx/supervisor"
)

func main() {
	// A worker's keepers are this program too, and in such a process Init does not return.
	supervisor.Init()

	// This makes each conversation start sooner. cli/fx/tuning.go has the reason.
	cmap.SHARD_COUNT = 1

	os.Exit(cli.RunFleet(os.Args[1:], temporal.NewService()))
}
