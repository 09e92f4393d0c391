//go:build amd64 || arm64

package sandbox

// This file runs a command in confinement. Landlock limits the files that it can open, and keeps its signals
// and its view of /proc among its own processes. A filter of system calls (seccomp_linux.go) refuses the rest.

import (
	"errors"
	"fmt"
	"os"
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
func ConfineMain(args []string) error {
	var c process.Confinement
	if len(args) < 2 || wire.UnmarshalExact([]byte(args[0]), &c) != nil || !filepath.IsAbs(c.Workspace) {
		return errors.New(ConfineFlag + " is for fx's own use")
	}

	status, err := runConfined(c, args[1:])
	if err != nil {
		return fmt.Errorf("fx: not run, because it could not be confined: %w", err)
	}

	// This is how a shell reports a signal.
	if status.Signaled() {
		syscall.Exit(128 + int(status.Signal()))
	}
	syscall.Exit(status.ExitStatus())
	return nil
}

// runConfined gives a program a temporary folder of its own, and removes that when the program has ended.
func runConfined(c process.Confinement, args []string) (syscall.WaitStatus, error) {
	// The keeper signals each process of a command. This one stays to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)

	temp, err := os.MkdirTemp("", "fx-confined-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(temp)

	// Zsh puts its here-documents where TMPPREFIX says, and ignores TMPDIR.
	if err := errors.Join(os.Setenv("TMPDIR", temp), os.Setenv("TMPPREFIX", temp+"/zsh")); err != nil {
		return 0, err
	}

	// Only the thread that starts the program is confined. It stays locked, so it ends with its goroutine.
	var pid int
	started := make(chan error)
	go func() {
		runtime.LockOSThread()

		err := confineThread(confinedRules(c, args[0], temp))
		if err == nil {
			pid, err = syscall.ForkExec(args[0], args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
		}
		started <- err
	}()
	if err := <-started; err != nil {
		return 0, err
	}

	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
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
