package sandbox

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// leastVersion is the first that can keep a file from being truncated.
const leastVersion = 3

// Mechanism names what enforces the sandbox.
const Mechanism = "Landlock"

func available() error {
	if version, err := ll.LandlockGetABIVersion(); err != nil || version < leastVersion {
		return fmt.Errorf("this system has Landlock version %d, and fx needs %d: Linux 6.2 or later, with Landlock on", max(version, 0), leastVersion)
	}
	return nil
}

// Wrap returns the way to run a program within a policy: this binary again, as Main.
func (p *Policy) Wrap(arguments []string) []string {
	policy, _ := json.Marshal(p) // plain strings cannot fail
	return append([]string{"/proc/self/exe", Flag, string(policy)}, arguments...)
}

// Main confines the process and replaces it with a program. It returns only to say
// that nothing ran.
func Main(arguments []string) error {
	var p Policy
	if len(arguments) < 2 || json.Unmarshal([]byte(arguments[0]), &p) != nil {
		return errMisused
	}
	// Only this thread is confined, and only it survives the exec.
	runtime.LockOSThread()
	ruleset, _, err := landlock.V3.NewRulesetFD(p.rules()...)
	if err == nil {
		err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	}
	if err == nil {
		err = ll.LandlockRestrictSelf(ruleset, 0)
	}
	if err == nil {
		err = syscall.Exec(arguments[1], arguments[1:], os.Environ())
	}
	return fmt.Errorf("fx: not run, because the sandbox could not be set up: %w", err)
}

// rules hide a folder by granting everything beside it and beside its ancestors,
// since Landlock can only grant.
func (p *Policy) rules() []landlock.Rule {
	var rules []landlock.Rule
	read := func(path string, kind fs.FileMode) {
		if kind.IsDir() {
			rules = append(rules, landlock.RODirs(path).IgnoreIfMissing())
		} else if kind.IsRegular() { // a link would grant its target, which is granted or hidden in its own right
			rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
		}
	}
	if p.Hidden == "" {
		read("/", fs.ModeDir)
	}
	for path := p.Hidden; len(path) > 1; path = filepath.Dir(path) {
		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if entry.Name() != filepath.Base(path) {
				read(filepath.Join(filepath.Dir(path), entry.Name()), entry.Type())
			}
		}
	}
	for _, path := range p.Shown {
		if info, err := os.Lstat(path); err == nil {
			read(path, info.Mode())
		}
	}
	for _, path := range p.Writable {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RWDirs(path).WithRefer())
		} else if err == nil && info.Mode().IsRegular() {
			rules = append(rules, landlock.RWFiles(path))
		}
	}
	return rules
}
