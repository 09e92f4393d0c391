//go:build linux || darwin

package supervisor

import (
	"fmt"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage/journal"
)

var initialised atomic.Bool

// Init must be the first thing that main does. To keep commands alive through a crash, to confine
// them and to check a saved conversation, fx runs the program again as a helper. In such a process
// Init does the helper's work and exits; otherwise it returns at once. Without it, [Open] fails.
func Init() {
	initialised.Store(true)
	if len(os.Args) < 2 {
		return
	}

	var err error
	arguments := os.Args[2:]
	switch os.Args[1] {
	case keeper.Flag:
		err = keeper.Main(arguments)
	case sandbox.Flag:
		err = sandbox.Main(arguments)
	case sandbox.ConfineFlag:
		err = sandbox.ConfineMain(arguments)
	case journal.ReaderFlag:
		err = journal.ReaderMain(arguments, os.Stdout)
	default:
		return
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}

	// fx is waiting for this exit, and os.Exit lingers for a second under the race detector.
	syscall.Exit(0)
}
