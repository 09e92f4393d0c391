// Package usershell runs commands as the user's own shell would, without paying
// for its start-up files each time: they are run once, and what they set up is
// replayed in a clean shell.
package usershell

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Invocation is a program to start. If Script is not empty, the program reads it
// from descriptor 3, which keeps it off the disk and out of process listings.
type Invocation struct {
	Args   []string `json:"args"`
	Env    []string `json:"env"`
	Script string   `json:"script,omitempty"`
}

// Shell is the user's shell. Any goroutine may use it.
type Shell struct {
	path    string
	environ []string

	reloads atomic.Int64

	mu       sync.Mutex
	snapshot *snapshot // nil if the capture failed
	stamp    string    // of the start-up files at the last capture; empty before it
}

// New prepares to run the shell at path, starting from the given environment.
func New(path string, environ []string) *Shell { return &Shell{path: path, environ: environ} }

// Login returns the user's login shell if that is bash or zsh, and otherwise the
// system's usual one.
func Login() string {
	passwd, _ := os.ReadFile("/etc/passwd")
	candidates := []string{"/bin/bash", "bash"}
	if runtime.GOOS == "darwin" {
		candidates[0] = "/bin/zsh"
	}
	for line := range strings.Lines(string(passwd)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) && supported(fields[6]) {
			candidates = append([]string{fields[6]}, candidates...)
			break
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return candidates[0]
}

func supported(path string) bool { return isZsh(path) || filepath.Base(path) == "bash" }

func isZsh(path string) bool { return filepath.Base(path) == "zsh" }

func (s *Shell) cleanArgs(arguments ...string) []string {
	if isZsh(s.path) {
		return append([]string{s.path, "-f", "-c"}, arguments...)
	}
	return append([]string{s.path, "--noprofile", "--norc", "-c"}, arguments...)
}

func (s *Shell) loginArgs(command string) []string {
	if isZsh(s.path) {
		return []string{s.path, "-l", "-i", "-c", command}
	}
	return []string{s.path, "--login", "-O", "expand_aliases", "-c", command}
}

// replay defines the user's functions and aliases before the command is parsed.
const replay = `. /dev/fd/3 2>/dev/null; exec 3<&-; __fx_command=$1; shift; eval "$__fx_command"`

// Clean returns the way to run a command without the user's start-up files.
func (s *Shell) Clean(command string) Invocation {
	return Invocation{Args: s.cleanArgs(command), Env: s.environ}
}

// Version changes when a start-up file does, and with each reload.
func (s *Shell) Version() string { return s.startupStamp() + strconv.FormatInt(s.reloads.Load(), 10) }

// Reload has the start-up files read again when they are next needed.
func (s *Shell) Reload() { s.reloads.Add(1) }

// Other returns the way to run a command in another bash or zsh.
func (s *Shell) Other(path, command string, clean bool) Invocation {
	other := New(path, s.environ)
	if clean {
		return other.Clean(command)
	}
	return Invocation{Args: other.loginArgs(command), Env: s.environ}
}

// User returns the way to run a command with what the user's start-up files set
// up. They are read again on request or if one has changed. The notice is for the model, and is
// given once for each capture that fails.
func (s *Shell) User(ctx context.Context, command string, reload bool) (invocation Invocation, notice string) {
	if reload {
		s.Reload()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stamp := s.Version(); stamp != s.stamp {
		var err error
		if s.snapshot, err = s.capture(ctx); err != nil {
			notice = "The shell's start-up files could not be read (" + err.Error() + "), so commands run without them."
		}
		if ctx.Err() == nil {
			s.stamp = stamp
		}
	}
	switch {
	case s.snapshot == nil:
		return s.Clean(command), notice
	case s.snapshot.script == "":
		return Invocation{Args: s.cleanArgs(command), Env: s.snapshot.env}, notice
	}
	return Invocation{Args: s.cleanArgs(replay, filepath.Base(s.path), command), Env: s.snapshot.env, Script: s.snapshot.script}, notice
}
