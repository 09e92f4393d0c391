//go:build linux || darwin

// Package rewinds takes back and shows the changes of saved conversations, without starting their
// actors. So it needs no model and no key. It is not an API.
package rewinds

import (
	"context"
	"errors"
	"fmt"

	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/local"
	"github.com/fx/fx/actors/workspace/local/recorder"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/journal"
)

// Saved is the conversations that are saved in one user's folder, such as ~/.fx.
type Saved struct {
	Catalog catalog.Catalog
	Environ storage.Environment
}

// Run serves an undo, a redo or a rewind. It returns nil if there is nothing to undo or to redo.
func (s Saved) Run(ctx context.Context, id string, request view.RewindRequest) (*view.RewindReport, error) {
	var report *view.RewindReport

	err := s.withRewinder(ctx, id, func(rewinder rewind.Rewinder, _ []record.Record) (err error) {
		report, err = rewinder.Run(ctx, request)
		return err
	})
	return report, err
}

// Diff returns what one turn has changed, as a patch in git's format, and a sentence for each change
// that the patch lacks. For turn 0 it covers all turns. It also works on a conversation that is open.
func (s Saved) Diff(ctx context.Context, id string, turn messages.TurnID) (patch string, warnings []string, err error) {
	records, err := s.Catalog.Read(id)
	if err != nil {
		return "", nil, err
	}

	// The changes of a command that ended while fx was dead are not in the records yet. If they cannot
	// be added now, as when the conversation is open, the patch has what is there.
	if recorder.HasUnfinished(records) {
		_ = s.withRewinder(ctx, id, func(rewinder rewind.Rewinder, _ []record.Record) error {
			rewinder.Workspace.Recorder.Checkpoint(ctx)
			if settled, err := rewinder.Journal.LoadAll(); err == nil {
				records = settled
			}
			return nil
		})
	}

	return rewind.Diff(s.workspaceOf(records), records, journal.BlobsOf(s.Catalog.Dir(id)), turn)
}

// FinishInterrupted finishes each rewind in a workspace that a kill has interrupted, and returns a
// notice about each.
func (s Saved) FinishInterrupted(ctx context.Context, root string) []string {
	var notices []string

	for _, id := range s.Catalog.Rewinding(root) {
		err := s.withRewinder(ctx, id, func(rewinder rewind.Rewinder, records []record.Record) error {
			plan := rewind.Interrupted(records)
			if plan == nil {
				s.Catalog.ForgetRewind(id)
				return nil
			}

			report, err := rewinder.Finish(ctx, plan)
			if err == nil {
				notices = append(notices, FinishedNotice(id, report))
			}
			return err
		})

		// A conversation that is busy has not been killed: its rewind is still under way.
		coded, isCoded := errors.AsType[*messages.Error](err)
		isBusy := isCoded && coded.Code == messages.CodeSessionBusy
		if err != nil && !isBusy {
			notices = append(notices, fmt.Sprintf("an interrupted rewind of conversation %s is not finished: %v", id, err))
		}
	}
	return notices
}

// FinishedNotice tells the user that an interrupted request has now been finished.
func FinishedNotice(id string, report *view.RewindReport) string {
	notice := fmt.Sprintf("finished the interrupted %s of conversation %s", report.Action, id)

	left := 0
	for _, file := range report.Files {
		if file.Action == record.Skipped || file.Action == record.Failed {
			left++
		}
	}
	if left > 0 {
		notice += fmt.Sprintf(", except for %d of its %d files", left, len(report.Files))
	}
	return notice
}

// withRewinder opens a conversation for as long as work takes.
func (s Saved) withRewinder(ctx context.Context, id string, work func(rewind.Rewinder, []record.Record) error) error {
	opened, records, err := s.Catalog.Open(id)
	if err != nil {
		return err
	}

	dir := s.Catalog.Dir(id)
	rewinder := rewind.Rewinder{
		Workspace: s.workspaceOf(records),
		Journal:   rewind.NewJournal(opened, records),
		Blobs:     journal.BlobsOf(dir),
	}

	// The keeper, the process that runs commands, is only asked what became of them. None is started.
	commands := keeper.NewClient(keeper.Options{Dir: s.Catalog.Terminals(id), Environ: s.Environ})
	defer commands.Leave()
	rewinder.Workspace.Commands = commands

	changes := recorder.New(recorder.Options{
		Workspace: rewinder.Workspace,
		Journal:   rewinder.Journal,
		Blobs:     rewinder.Blobs,
		Git:       pty.NewGitObjects(s.Environ),
		Dir:       dir,
		// The report of the rewind names the same changes that cannot be taken back.
		Notify: func(string) {},
	}, recorder.PastOf(records))
	rewinder.Workspace.Recorder = changes

	err = work(rewinder, records)
	changes.Close()

	// If work has failed, that is usually for the reason that Close would repeat.
	if closeErr := opened.Close(ctx); err == nil && closeErr != nil {
		return &messages.Error{Code: messages.CodeSaveFailed, Message: closeErr.Error()}
	}
	return err
}

// workspaceOf returns the workspace in which a conversation was last used.
func (s Saved) workspaceOf(records []record.Record) *workspace.Workspace {
	paths := config.Paths{Profile: s.Catalog.Profile, Home: s.Environ.Get("HOME")}
	for _, r := range records {
		if selected, ok := r.Body.(*record.ModelSelected); ok && r.Agent == record.MainAgent {
			paths.Workspace = selected.Workspace
		}
	}

	w := local.New(paths)
	w.Getenv = s.Environ.Get
	return w
}

// Forecast lets `fx permissions check`, which has no conversation, ask a workspace which changes an undo
// could take back.
// The result releases what that has needed.
func Forecast(w *workspace.Workspace, environ storage.Environment) (release func()) {
	forecast := recorder.NewForecast(w, pty.NewGitObjects(environ))
	w.Recorder = forecast
	return forecast.Close
}
