//go:build amd64 || arm64

package sandbox

// This file runs a command in confinement. Landlock limits the files that it can open, and keeps its signals
// and its view of /proc among its own processes. A filter of system calls (seccomp_linux.go) refuses the rest.

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/wire"
)

// innerArgument follows ConfineFlag in the process that confines itself.
const innerArgument = "inner"

// firstUnusedDescriptor comes after the standard streams and the pipe from which a shell reads its set-up.
const firstUnusedDescriptor = 4

// CanConfine reports whether this system can enforce a confinement. That takes version 6 of Landlock, which
// is the first that confines signals, and came with Linux 6.12.
func CanConfine() bool {
	return canConfine()
}

var canConfine = sync.OnceValue(func() bool {
	ruleset, _, err := landlock.V6.NewRulesetFD()
	if err != nil {
		return false
	}
	_ = unix.Close(ruleset)

	_, err = unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err == nil
})

// Confine returns the arguments that run a program in confinement. They first run this very build of fx, to
// call ConfineMain. So the keeper that starts them need know nothing of confinement, and cannot leave it out.
func Confine(c process.Confinement, args []string) ([]string, error) {
	program, err := process.Program()
	if err != nil {
		return nil, err
	}

	encoded, _ := wire.MarshalExact(c) // Strings can always be encoded.
	return append([]string{program, ConfineFlag, string(encoded)}, args...), nil
}

// ConfineMain runs a program in confinement, and exits with its status. Its arguments are those after
// ConfineFlag: the confinement, and then the program's own. It returns only to say that nothing ran.
//
// It takes two processes. The outer one stays free, to remove the program's temporary folder in the end. It
// runs fx once more with innerArgument, and that process confines itself and becomes the program.
func ConfineMain(args []string) error {
	run := superviseInner
	if len(args) > 0 && args[0] == innerArgument {
		run = becomeConfined
		args = args[1:]
	}
	if len(args) < 2 {
		return errors.New(ConfineFlag + " is for fx's own use")
	}
	return fmt.Errorf("fx: not run, because it could not be confined: %w", run(args))
}

// superviseInner returns only if it fails.
//
//nolint:forbidigo // This process is the command, and passes its streams on to the program.
func superviseInner(args []string) error {
	// The keeper signals each process of a command. This one stays to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)

	temp, err := os.MkdirTemp("", "fx-confined-")
	if err != nil {
		return err
	}

	inner := &exec.Cmd{
		Path: "/proc/self/exe",
		Args: append([]string{os.Args[0], ConfineFlag, innerArgument}, args...),
		// Zsh puts its here-documents where TMPPREFIX says, and ignores TMPDIR.
		Env:    append(os.Environ(), "TMPDIR="+temp, "TMPPREFIX="+temp+"/zsh"),
		Stdin:  os.Stdin,
		Stdout: os.Stdout,
		Stderr: os.Stderr,
	}
	err = inner.Run()
	_ = os.RemoveAll(temp) // The program's outcome matters more than what is left.

	if inner.ProcessState == nil {
		return err
	}

	// This is how a shell reports a signal.
	status, _ := inner.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		syscall.Exit(128 + int(status.Signal()))
	}
	syscall.Exit(status.ExitStatus())
	return nil
}

// becomeConfined returns only if it fails.
func becomeConfined(args []string) error {
	var c process.Confinement
	if err := wire.UnmarshalExact([]byte(args[0]), &c); err != nil {
		return err
	}
	program := args[1:]

	// Only this thread is confined, and only it survives the exec.
	runtime.LockOSThread()
	if err := confineThread(confinedRules(c, program[0], os.Getenv("TMPDIR"))); err != nil {
		return err
	}
	return syscall.Exec(program[0], program, os.Environ())
}

func confineThread(rules []landlock.Rule) error {
	ruleset, _, err := landlock.V6.NewRulesetFD(rules...)
	if err != nil {
		return err
	}

	// A file or a socket that fx has inherited would be a way out.
	if err := unix.CloseRange(firstUnusedDescriptor, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return err
	}
	return filterSystemCalls()
}

// dropCapabilities leaves root only its access to other users' files, which a project in a container may need.
// Landlock limits that too.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}

	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}

	kept[0].Permitted = held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	kept[0].Effective = kept[0].Permitted
	return unix.Capset(&header, &kept[0])
}

func confinedRules(c process.Confinement, program, temp string) []landlock.Rule {
	rules := []landlock.Rule{
		landlock.RWDirs(temp).WithRefer(),
		landlock.RWFiles(os.DevNull),
		landlock.ROFiles(program),
	}

	dir, _ := os.Getwd() // Without it, only a virtual environment in that folder is missed.
	for _, f := range existing(readablePaths(c, dir, os.Getenv("PATH"))) {
		rules = append(rules, readRules(f, c.Hidden)...)
	}
	return rules
}

// readRules grants a file or folder, except for the hidden paths in it. Landlock can only grant, so a folder
// that holds one may only be listed, and each of its other entries gets a rule. Links get none.
func readRules(f file, hidden []string) []landlock.Rule {
	isInside := func(path string) bool { return contains(f.path, path) }

	switch {
	case f.mode&os.ModeSymlink != 0, slices.Contains(hidden, f.path):
		return nil
	case !f.mode.IsDir():
		return []landlock.Rule{landlock.ROFiles(f.path).IgnoreIfMissing()}
	case !slices.ContainsFunc(hidden, isInside):
		return []landlock.Rule{landlock.RODirs(f.path).IgnoreIfMissing()}
	}

	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, f.path).IgnoreIfMissing()}

	entries, _ := os.ReadDir(f.path) // What cannot be listed is not granted.
	for _, entry := range entries {
		if entry.IsDir() || entry.Type().IsRegular() {
			inner := file{path: filepath.Join(f.path, entry.Name()), mode: entry.Type()}
			rules = append(rules, readRules(inner, hidden)...)
		}
	}
	return rules
}
