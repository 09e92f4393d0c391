//go:build linux || darwin

package recorder

// A window is the time in which changes of files count as a command's. This file closes those for which no
// call is waiting, as after fx was killed. The keeper, the process that runs commands, has kept
// their commands running, and knows when each one ended. The user may have worked on since, so only a file
// that changed before that moment counts as the command's.

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

const (
	problemNoBaseline = "fx was stopped, and its record of the files from before the command is lost"
	// keeperTimeout is how long it may take to learn a command's status.
	keeperTimeout = 10 * time.Second
)

// Suspend leaves a window open for later.
func (r *Recorder) Suspend(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()

	if w := r.findWindow(id); w != nil {
		w.suspended = true
	}
}

// Settle closes the suspended windows for good, even if their commands are still running.
func (r *Recorder) Settle(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()

	commands := r.findSuspended(ctx)
	r.closeSuspended(commands)

	for _, command := range commands {
		if command.isRunning() {
			w := command.window
			r.save(&record.FilesChanged{Operation: w.ID, Command: shorten(w.Command), StillRunning: true})
		}
	}
}

// suspendedCommand is a suspended window, with what has become of its command.
type suspendedCommand struct {
	window *window
	status process.Status
}

func (c suspendedCommand) isRunning() bool { return c.status.State == process.Running }

// findSuspended returns the suspended windows whose commands have run, and drops the others.
func (r *Recorder) findSuspended(ctx context.Context) []suspendedCommand {
	r.restoreUnfinished()

	var commands []suspendedCommand
	for _, w := range slices.Clone(r.windows) {
		if !w.suspended {
			continue
		}

		if status, hasRun := r.statusOf(ctx, w); hasRun {
			commands = append(commands, suspendedCommand{window: w, status: status})
		} else {
			r.windows = slices.DeleteFunc(r.windows, func(open *window) bool { return open == w })
		}
	}
	return commands
}

// statusOf also makes sure that a command which has not started never will.
func (r *Recorder) statusOf(ctx context.Context, w *window) (status process.Status, hasRun bool) {
	commands := r.options.Workspace.Commands
	if neverRan, _ := commands.Abandon(w.ID, w.Begun); neverRan {
		return process.Status{}, false
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keeperTimeout)
	defer cancel()

	status, err := commands.Await(ctx, w.ID, process.AtOnce)
	if err != nil {
		return process.Status{State: process.Lost}, true
	}
	return status, true
}

// restoreUnfinished reads the log of the earlier process, and opens that one's windows as suspended ones.
func (r *Recorder) restoreUnfinished() {
	if len(r.unfinished) == 0 {
		return
	}

	var logged restored
	if r.options.Dir != "" {
		// Without a log, each window gets a problem below.
		logged, _ = restore(r.options, r.limits)
	}
	r.table = logged.table
	if r.table != nil {
		r.baselineBytes = r.table.copies.size
	}

	for _, w := range r.unfinished {
		i := slices.IndexFunc(logged.open, func(open *window) bool { return open.ID == w.ID })
		switch {
		case logged.closed[w.ID]:
			continue
		case i >= 0:
			w = logged.open[i]
		default:
			w.Problem = problemNoBaseline
		}

		w.suspended = true
		r.windows = append(r.windows, w)
	}
	r.unfinished = nil
}

// closeSuspended records the commands' changes up to now. One that is still running gets a new window if
// a call picks it up again.
func (r *Recorder) closeSuspended(commands []suspendedCommand) {
	if len(commands) == 0 {
		return
	}

	// A window that has no baseline says nothing of what the table's differences are due to.
	var differences []difference
	covered := slices.DeleteFunc(slices.Clone(commands), func(c suspendedCommand) bool { return c.window.Problem != "" })
	if len(covered) > 0 {
		differences = withoutWritten(r.update(), r.writtenMeanwhile)
	}
	r.writtenMeanwhile = nil

	isWaitedFor := len(r.windows) > len(commands)
	if !isWaitedFor {
		markUnseen(differences, covered)
	}

	for _, command := range commands {
		w := command.window
		r.windows = slices.DeleteFunc(r.windows, func(open *window) bool { return open == w })

		// Commands that ran side by side cannot be told apart, so the first gets all the changes.
		var own []difference
		if slices.Contains(covered, command) {
			own = differences
			differences = nil
		}

		changed := r.changesOf(w, own)
		r.addLastChanges(changed, w)
		if !command.isRunning() {
			changed.Operation = w.ID
		}
		r.save(changed)
	}
}

// markUnseen makes a gap, which an undo leaves alone, of each difference that may have come about after the
// commands had ended.
func markUnseen(differences []difference, commands []suspendedCommand) {
	if len(commands) == 0 {
		return
	}

	// The end of a command that was lost is not known, so nothing is surely its work.
	begunNS := commands[0].window.Begun.UnixNano()
	var endedNS int64
	for _, command := range commands {
		if command.isRunning() {
			return
		}
		endedNS = max(endedNS, command.status.EndedNS)
	}

	// A folder sorts before what is in it.
	lateFolders := map[string]bool{}
	for i, d := range differences {
		after := d.after.Stamp
		isLate := after.ChangedNS > endedNS
		// What is in a folder keeps its times when that is moved into the workspace.
		isMovedInLate := after.ChangedNS < begunNS && lateFolders[filepath.Dir(d.path)]

		switch {
		case !after.Exists:
			// A removal has no time. If it was the user's, taking it back still loses nothing.
		case after.Mode.IsDir() && !d.before.Stamp.Exists:
			// A new folder is only ever removed once it is empty.
			lateFolders[d.path] = isLate || isMovedInLate
		case isLate || isMovedInLate:
			differences[i].after.Gap = record.GapUnseen
		}
	}
}
