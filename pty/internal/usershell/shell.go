// Package usershell runs commands as the user's own shell would, without paying for its start-up
// files each time: they are run once, and what they set up is replayed in a clean shell. That one
// run is called a capture, and its result a snapshot.
//
// The package only says how to run a command, as an [Invocation]. The keeper, a separate process, starts
// it. Only bash and zsh are supported.
package usershell

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// These are the start-up files in the user's home folder.
var (
	bashStartupFiles = []string{".bash_profile", ".bash_login", ".profile", ".bashrc", ".bash_aliases"}
	zshStartupFiles  = []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"}
)

// zshLikeBash are the options with which zsh takes a line as bash would, since models write for bash.
var zshLikeBash = []string{
	"--no-nomatch",     // A pattern that matches nothing stays as it is, as in grep --include=*.go.
	"--no-bad-pattern", // So does a malformed one, such as a lone [.
	"--no-equals",      // A word may start with =, as in [ a == b ].
	"--sh-word-split",  // A variable without quotes is split into words.
	"--no-multios",     // A redirection replaces a pipe, and is not added to it.
	"--bsd-echo",       // Only echo -e interprets backslashes.
}

// Invocation is a program to start. Its JSON is part of the keeper's protocol.
type Invocation struct {
	Args []string `json:"args"`
	Env  []string `json:"env"`
	// Script, if it is not empty, is what the program reads from descriptor 3. That keeps it off the
	// disk and out of process listings.
	Script string `json:"script,omitempty"`
}

// Shell is the user's shell. Any goroutine may use it.
type Shell struct {
	path    string
	environ []string
	// captureTimeout is how long the start-up files may take.
	captureTimeout time.Duration
	// reloads counts the calls of Reload. It is part of the Version.
	reloads atomic.Int64

	mu sync.Mutex
	// snapshot is nil if the last capture failed.
	snapshot *snapshot
	// capturedVersion is the Version at the last capture. It is empty before the first.
	capturedVersion string
}

// New prepares to run the shell at path, starting from the given environment.
func New(path string, environ []string) *Shell {
	return &Shell{path: path, environ: environ, captureTimeout: defaultCaptureTimeout}
}

// User returns the way to run a command with what the user's start-up files set up. They are read
// again if reload is set, or if one has changed. The notice is for the model, and is given once for
// each capture that fails.
func (s *Shell) User(ctx context.Context, command string, reload bool) (invocation Invocation, notice string) {
	if reload {
		s.Reload()
	}
	return s.fromSnapshot(ctx, command, true)
}

// Private is User for a command whose programs must not see the user's functions, which may hold secrets.
// Bash would put the code of those that are exported in each program's environment.
func (s *Shell) Private(ctx context.Context, command string) (invocation Invocation, notice string) {
	return s.fromSnapshot(ctx, command, false)
}

func (s *Shell) fromSnapshot(ctx context.Context, command string, export bool) (invocation Invocation, notice string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	notice = s.refreshLocked(ctx)
	if s.snapshot == nil {
		return s.Clean(command), notice
	}

	given := *s.snapshot
	if !export {
		given.exports = ""
	}

	invocation = Invocation{Env: given.environ, Script: given.scriptFor(command)}
	if invocation.Script == "" {
		invocation.Args = s.cleanArgs(command)
	} else {
		// The shell's name becomes $0, and the command becomes $1.
		invocation.Args = s.cleanArgs(given.replayCommand(), filepath.Base(s.path), command)
	}
	return invocation, notice
}

// refreshLocked captures a new snapshot if the last one is out of date.
func (s *Shell) refreshLocked(ctx context.Context) (notice string) {
	version := s.Version()
	if version == s.capturedVersion {
		return ""
	}

	s.snapshot, notice = s.capture(ctx)

	// A capture that failed is not repeated for the next command, unless it was cancelled.
	if ctx.Err() == nil {
		s.capturedVersion = version
	}
	return notice
}

// Clean returns the way to run a command without the user's start-up files.
func (s *Shell) Clean(command string) Invocation {
	return Invocation{Args: s.cleanArgs(command), Env: s.environ}
}

// Direct returns the way to run a program with more variables, and with files as its standard input and
// error. No word of it is read as shell.
func (s *Shell) Direct(args, env []string, stdin, stderr string) Invocation {
	const redirect = `exec 2>"$2" <"$1"; shift 2; exec "$@"`
	return Invocation{
		Args: slices.Concat([]string{"/bin/sh", "-c", redirect, "sh", stdin, stderr}, args),
		Env:  slices.Concat(s.environ, env),
	}
}

// Other returns the way to run a command in another bash or zsh. No snapshot is kept of that shell:
// unless clean is set, it runs its start-up files each time.
func (s *Shell) Other(path, command string, clean bool) Invocation {
	other := New(path, s.environ)
	if clean {
		return other.Clean(command)
	}
	return Invocation{Args: other.loginArgs(command), Env: s.environ}
}

// cleanArgs returns the arguments that run a command, with its parameters, without start-up files.
func (s *Shell) cleanArgs(commandAndParams ...string) []string {
	if isZsh(s.path) {
		return slices.Concat([]string{s.path, "-f"}, zshLikeBash, []string{"-c"}, commandAndParams)
	}
	return append([]string{s.path, "--noprofile", "--norc", "-c"}, commandAndParams...)
}

// loginArgs returns the arguments that run a command after the start-up files.
func (s *Shell) loginArgs(command string) []string {
	if isZsh(s.path) {
		return []string{s.path, "-l", "-i", "-c", command}
	}
	return []string{s.path, "--login", "-O", "expand_aliases", "-c", command}
}

// Reload has the start-up files read again when they are next needed.
func (s *Shell) Reload() {
	s.reloads.Add(1)
}

// Version returns a text that changes when a start-up file does, and with each Reload.
func (s *Shell) Version() string {
	dir := getenv(s.environ, "HOME")
	names := bashStartupFiles
	if isZsh(s.path) {
		dir = cmp.Or(getenv(s.environ, "ZDOTDIR"), dir)
		names = zshStartupFiles
	}

	var version strings.Builder
	for _, name := range names {
		var stat unix.Stat_t
		_ = unix.Stat(dir+"/"+name, &stat) // A missing file counts as zeros.
		fmt.Fprintln(&version, stat.Ino, stat.Size, stat.Mtim, stat.Ctim)
	}
	fmt.Fprint(&version, s.reloads.Load())
	return version.String()
}
