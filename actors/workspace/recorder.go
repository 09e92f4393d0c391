package workspace

import (
	"context"

	"github.com/fx/fx/messages/record"
)

// Recorder saves what commands do to the workspace's files, so that it can be taken back. It never
// keeps a command from running: what it cannot record, it tells the user. Its methods may block.
type Recorder interface {
	// Covers reports for each change that a command is about to make whether an undo would restore its
	// path. It may take as long as Begin.
	Covers(ctx context.Context, changes []PlannedChange) []bool

	// Begin comes before a command that may change files is started, or is waited for again.
	// All that changes from then on counts as the command's, and all that changed before as the user's.
	Begin(ctx context.Context, command RecordedCommand)
	// End records what has changed since Begin.
	End(id string)
	// Suspend takes the place of End if fx stops waiting for a command that it means to pick up again.
	// Its changes are recorded later, by this process or by the next.
	Suspend(id string)

	// Checkpoint records what commands have changed so far, also those that a killed fx was waiting for.
	// It comes before a file tool's change, to keep the records in the order of the changes.
	Checkpoint(ctx context.Context)
	// Writing comes just before such a change, and the function that it returns after it, also if the change
	// has failed. The change is then not taken for the work of a command that is running.
	Writing(changes ...record.Change) (done func())
	// ReportGap records that a change by a file tool cannot be taken back.
	ReportGap(gap record.Gap)

	// Settle is a Checkpoint that comes before a rewind. It also stops following the suspended commands
	// that are still running, or the rewind's changes would be taken for theirs.
	Settle(ctx context.Context)
}

// RecordedCommand is a command that may change files.
type RecordedCommand struct {
	ID   string
	Text string
	// Paths are those that the command names and may write. If one of them is ignored or is outside
	// the workspace, its change is reported, though it cannot be taken back.
	Paths []string
	// ChangesGit says that it runs git in a way that may stage files.
	ChangesGit bool
}

// PlannedChange is a file that a command would change, remove or create. Its paths have no symlinks.
type PlannedChange struct {
	Path string
	// Source is the file whose content it gets, if that is known. Moves says that Source is renamed.
	Source string
	Moves  bool
}
