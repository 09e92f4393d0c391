// Package workspace is the only way in which actors reach files and commands. It is not an API.
//
// Each agent has a [Workspace], and each of its tool calls carries it. The operations that fx
// needs, such as resolving a path or replacing a file safely, are written once, here. They rest
// on two small interfaces, [FileSystem] and [Commands]. Package local supplies the machine's file
// system, and package memory supplies both for tests.
//
// A workspace does not confine anything. It reaches every path, and the reviewer decides which
// of them a call may use.
package workspace

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
)

// Workspace is a project's folder, with the files and commands of the machine that it is on.
// Any goroutine may use it, and its methods may block. Its fields are set before it is shared.
type Workspace struct {
	Paths config.Paths
	// Getenv gives the variables by which git finds its configuration, and TMPDIR. It may be nil.
	Getenv func(name string) string

	Files FileSystem
	// Commands is nil where no command can run.
	Commands Commands
	// CanConfine reports whether Commands would enforce a process.Confinement. If it is nil, they would not.
	CanConfine func() bool
	// Recorder is nil where the changes of commands are not recorded.
	Recorder Recorder
	// Worktrees is nil where subagents cannot have their own.
	Worktrees Worktrees
	// GitStatus reports whether there are uncommitted changes, if that can be found out quickly.
	// It may be nil.
	GitStatus func(context.Context) (dirty, known bool)

	writes writeLog
}

// Root returns the project's folder. It is absolute and has no symlinks.
func (w *Workspace) Root() string { return w.Paths.Workspace }

// GoneError says that the project's folder is no longer there. fx never makes it anew.
type GoneError struct{ Root string }

func (e *GoneError) Error() string { return "the workspace " + e.Root + " has been moved or deleted" }

// CheckRoot returns a [GoneError] if the project's folder is no longer there.
func (w *Workspace) CheckRoot() error {
	if w.isMissing(w.Root()) {
		return &GoneError{Root: w.Root()}
	}
	return nil
}

// FileSystem is the files of a machine. Paths are absolute. The methods that packages os and
// filepath also have behave as they do there.
type FileSystem interface {
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Readlink(path string) (string, error)
	EvalSymlinks(path string) (string, error)
	Glob(pattern string) ([]string, error)
	Open(path string) (io.ReadCloser, error)

	// The remaining methods are for Workspace.Replace, through which every change goes.

	// Lock keeps other fx processes from changing the files of a folder. It waits only briefly, and
	// not after ctx has ended.
	Lock(ctx context.Context, dir string) (unlock func())
	// Write durably makes a change that is no removal. Existing is what was at the path when the
	// change was checked; if that has changed since, the error is a ConflictError. Missing are the
	// only folders that it may create, from the outermost.
	Write(change Change, existing File, missing []string) error
	// Delete is Write for a change that removes existing. A folder must be empty.
	Delete(change Change, existing File) error
	// SyncFolder makes the names in a folder durable.
	SyncFolder(dir string) error
	// DiscardWrite cleans up after a Write or a Delete that was interrupted. It deletes no version of
	// the file but the two that the change knew.
	DiscardWrite(path, operation string)
}

// Commands runs commands so that they can outlive fx. The caller chooses each command's id, and
// saves it in a record, the intent, before it starts the command. All of the methods may block.
type Commands interface {
	// Start starts a command, unless its id has been used. The notice is for the model.
	Start(ctx context.Context, spec process.Spec) (notice string, err error)

	// Abandon makes sure that a command which has not started never will. It reports whether the
	// command is known not to have run. Intended is when the intent to start it was saved.
	Abandon(id string, intended time.Time) (neverRan bool, err error)

	// Await returns the status once the command has printed more than seen bytes, or has ended.
	// Seen may be process.AtOnce or process.UntilEnd.
	Await(ctx context.Context, id string, seen int64) (process.Status, error)

	// Type sends keys to a terminal. It returns how many bytes were taken, and how much had been
	// printed before them.
	Type(ctx context.Context, id, keys string) (accepted int, written int64, err error)

	// Yield notes that a command still runs although its call has returned, so that it stays listed
	// among the terminals even after it has ended.
	Yield(id string)

	// Stop ends a command and its descendants. With force, they get no SIGTERM first.
	Stop(ctx context.Context, id string, force bool) error

	// Output opens what a command has printed, or fails with fs.ErrNotExist.
	Output(id string) (process.Output, error)

	// Reload has the shell's start-up files read again before the next command.
	Reload()

	// StartupVersion changes whenever those files are read again, or are due to be.
	StartupVersion() string
}
