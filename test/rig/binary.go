package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
)

const module = "github.com/fx/fx"

// buildDir holds the binaries while Main runs.
var buildDir string

// Each binary is built once, when a test first needs it.
var (
	defaultBinary = sync.OnceValues(func() (string, error) {
		if path := os.Getenv("FX_TEST_BINARY"); path != "" {
			return path, nil
		}
		return build("fx", "fx")
	})
	faultsBinary = sync.OnceValues(func() (string, error) {
		return build("fx", "fx-faults", "-tags", "faults")
	})
	// Whoever names a binary in FX_TEST_BINARY has put fx-fleet beside it.
	buildFleet = sync.OnceValue(func() (err error) {
		if os.Getenv("FX_TEST_BINARY") == "" {
			_, err = build("fx-fleet", "fx-fleet")
		}
		return err
	})
)

// Main runs a package's tests, removes the binaries that they built, and returns the exit status.
// A package whose tests run fx must call it from TestMain.
func Main(m *testing.M) int {
	var err error
	buildDir, err = os.MkdirTemp("", "fx-test-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(buildDir)

	// A child process inherits an ignored signal, as under nohup, but not a caught one. Tests
	// send these signals to fx, so they must not be ignored here.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}

	return m.Run()
}

// Binary returns the path of fx. That is a build of this source tree, unless the test has called
// Use or FX_TEST_BINARY names a binary.
func (r *Rig) Binary() string {
	path, err := r.binary()
	r.Must(err)
	return path
}

// NeedFleet puts fx-fleet beside fx. It is slow to build, so only the tests in test/outside do this.
func (r *Rig) NeedFleet() {
	r.Helper()
	r.Must(buildFleet())
}

// Use makes the rig run the program at path as fx.
func (r *Rig) Use(path string) {
	r.binary = func() (string, error) { return path, nil }
}

// Racing reports whether the tests, and so fx, are built with the race detector.
func Racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Release builds an fx that takes itself for a stable release, and looks for upgrades at address.
// It returns the path of the binary.
func Release(address string) (string, error) {
	const upgrade = module + "/cli/internal/cmd/upgrade"
	ldflags := fmt.Sprintf("-ldflags=-s -w -X %[1]s.channel=stable -X %[1]s.address=%s", upgrade, address)

	// The address differs each time, so the build cache would keep this program in vain.
	path := filepath.Join(buildDir, "fx-release")
	return path, runGo("build", ldflags, "-o", path, module+"/cli/fx")
}

// build builds a program of cli under a name, with more flags for `go build`, and returns its path.
// Linking takes seconds, and only `go run` keeps its result in the build cache. So this has `go run` copy
// the program instead of starting it.
func build(program, name string, flags ...string) (string, error) {
	path := filepath.Join(buildDir, name)
	commonFlags := []string{"-exec=cp", "-ldflags=-s -w -funcalign=16"}
	args := slices.Concat(commonFlags, flags, []string{module + "/cli/" + program, path})
	return path, runGo("run", args...)
}

// runGo runs `go build` or `go run` to put a program in buildDir.
func runGo(verb string, args ...string) error {
	if buildDir == "" {
		return errors.New("TestMain has not called rig.Main")
	}

	command := exec.Command("go", verb, "-buildvcs=false")
	if Racing() {
		command.Args = append(command.Args, "-race")
	}
	command.Args = append(command.Args, args...)

	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s has failed: %w\n%s", command, err, output)
	}
	return nil
}
