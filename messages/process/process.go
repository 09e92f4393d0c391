// Package process describes the programs that run outside fx, above all the commands that a keeper
// runs for a conversation. A keeper is a helper process that outlives a crash of fx. It is not an API.
//
// The actors and package pty share these types, so that neither imports the other. The JSON names
// are stored, and are spoken between fx and keepers of other versions, so they must not change.
package process

import (
	"errors"
	"fmt"
	"io"
	"math"
)

// Spec says what to run.
type Spec struct {
	// ID names the command. A keeper runs an ID at most once.
	ID string `json:"id"`
	// Command is the text that the shell runs.
	Command string `json:"command"`
	// Dir is the folder in which it runs.
	Dir string `json:"dir"`
	// Clean runs the command without the user's start-up files.
	Clean bool `json:"clean,omitzero"`
	// TimeoutMS is how long the command may run. Zero means that there is no limit.
	TimeoutMS int64 `json:"timeout_ms,omitzero"`
	// TTY gives the command a terminal, and lets it outlive fx.
	TTY bool `json:"tty,omitzero"`
	// Shell is a bash or zsh to use instead of the user's.
	Shell string `json:"shell,omitempty"`
	// Reload reads the user's start-up files again first.
	Reload bool `json:"reload,omitzero"`
	// Unconfined keeps a command that the user typed out of the sandbox.
	Unconfined bool `json:"-"`
	// Direct, if set, is what runs. Command then only names it.
	Direct *Direct `json:"-"`
	// Confinement, if set, is enforced in place of the sandbox, or else the command does not run.
	Confinement *Confinement `json:"-"`
}

// Confinement lets a command do nothing but read the workspace and the installed programs, compute and print.
// Its paths are absolute.
type Confinement struct {
	// Workspace can be read, except for the Hidden files and folders in it. These paths have no symlinks.
	Workspace string   `json:"workspace"`
	Hidden    []string `json:"hidden"`
	// Home is the user's home folder, and Profile is fx's own.
	Home    string `json:"home"`
	Profile string `json:"profile"`
}

// Direct is a program that runs without the user's shell. The command's output is only its standard output.
type Direct struct {
	Args []string
	// Env is added to the environment that fx was started with.
	Env []string
	// Stdin and Stderr are the paths of files.
	Stdin  string
	Stderr string
}

// Whoever waits for a command says how many bytes of its output they have seen, and is answered when
// there are more. These values can stand in place of that number.
const (
	// AtOnce asks for the status without waiting.
	AtOnce int64 = -1
	// UntilEnd waits for the command to end, whatever it prints.
	UntilEnd int64 = math.MaxInt64
)

// ErrEnded says that a command is no longer there to type into or attach to.
var ErrEnded = errors.New("it has ended")

// State is where a command stands. Every state but Running is final.
type State string

const (
	// Running says that the command has not ended.
	Running State = "running"
	// Completed says that the command ended by itself, whether or not it succeeded.
	Completed State = "completed"
	// Stopped says that the command was ended at its deadline or on request.
	Stopped State = "stopped"
	// Lost says that the outcome is unknown, as when the keeper was killed.
	Lost State = "lost"
)

// Status is what is known about a command.
type Status struct {
	State State `json:"state"`
	// A command that is Completed or Stopped has either an ExitCode or a Signal.
	ExitCode *int `json:"exit_code,omitzero"`
	Signal   *int `json:"signal,omitzero"`
	// TimedOut says that the command reached its deadline.
	TimedOut   bool  `json:"timed_out,omitzero"`
	DurationMS int64 `json:"duration_ms"`
	// EndedNS is the time just after the command's process ended, in Unix nanoseconds. It is 0 while the
	// command runs, and if the time is unknown.
	EndedNS int64 `json:"ended_ns,omitzero"`
	// Written is how many bytes the command has printed so far.
	Written int64 `json:"written"`
	// Problem says why the command is lost, or why output is missing.
	Problem string `json:"problem,omitempty"`
	// Screen is set for a command with a terminal, unless it was lost with its keeper.
	Screen *Screen `json:"screen,omitzero"`
}

// Describe says in a few words where the command stands, such as "ended with exit status 1".
func (s Status) Describe() string {
	switch {
	case s.State == Lost:
		return "lost: " + s.Problem
	case s.TimedOut:
		return "stopped at its deadline"
	case s.State == Completed && s.ExitCode != nil:
		return fmt.Sprintf("ended with exit status %d", *s.ExitCode)
	case s.State == Completed && s.Signal != nil:
		return fmt.Sprintf("ended by signal %d", *s.Signal)
	default:
		return string(s.State)
	}
}

// Screen is what a terminal shows.
type Screen struct {
	Text    string `json:"text,omitempty"`
	Columns int    `json:"columns"`
	Rows    int    `json:"rows"`
	// The cursor's column and row count from 1.
	CursorColumn int `json:"cursor_column"`
	CursorRow    int `json:"cursor_row"`
	// MaxColumns is the greatest width that the terminal has had.
	MaxColumns int `json:"widest,omitzero"`
	// Alternate says that a full-screen program has taken the terminal over.
	Alternate bool `json:"alternate,omitzero"`
}

// Output is a snapshot of what a command printed. Its offsets count as if all of it had been kept,
// but the bytes within the gap cannot be read.
type Output interface {
	io.ReaderAt
	io.Closer
	// Size returns how much was printed, including the gap.
	Size() int64
	// Gap returns the middle part that was dropped to bound the disk use. Without one, both are 0.
	Gap() (from, to int64)
	// File returns the path of a plain file with all of the output, or "" if there is none.
	File() string
}

// Piped is a program that fx talks to over its standard streams.
type Piped struct {
	Input  io.WriteCloser
	Output io.Reader
	// Exited is closed when the program has exited.
	Exited <-chan struct{}
	// Stop ends the program and all that it has started, and says how it ended. It may be called
	// more than once.
	Stop func() string
}
