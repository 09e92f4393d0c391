package rewind

// This file serves a request to undo, redo or rewind. It plans the changes of files, saves the plan,
// carries it out and saves the outcome.

import (
	"context"
	"errors"
	"fmt"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Rewinder serves the requests of one conversation, whose agents must be idle meanwhile. Its methods
// block, and only one may run at a time.
type Rewinder struct {
	Workspace *workspace.Workspace
	Journal   *Journal
	Blobs     tool.Blobs
}

// Run carries out a request. It returns nil if there is nothing to undo or to redo.
//
// A request that a kill has interrupted is finished first. If it is the same as this one, that is all:
// whoever repeats an undo that was killed does not mean the turn before it.
func (r Rewinder) Run(ctx context.Context, request view.RewindRequest) (*view.RewindReport, error) {
	// What commands have changed so far must be in the records before those are read.
	switch recorder := r.Workspace.Recorder; {
	case recorder == nil:
	case request.DryRun:
		recorder.Checkpoint(ctx)
	default:
		recorder.Settle(ctx)
	}

	records, err := r.Journal.LoadAll()
	if err != nil {
		return nil, err
	}

	if interrupted := Interrupted(records); interrupted != nil {
		isSame := interrupted.Action == request.Action && request.Action != record.Rewind
		if isSame && request.DryRun {
			return r.preview(interrupted, &dryStore{stored: r.Blobs}, records), nil
		}

		report, err := r.Finish(ctx, interrupted)
		if isSame || err != nil {
			return report, err
		}
		return r.Run(ctx, request)
	}

	var store contents = liveStore{r.Blobs}
	if request.DryRun {
		store = &dryStore{stored: r.Blobs}
	}

	past := historyOf(records)
	plan, err := planner{workspace: r.Workspace, records: records, history: past, store: store}.plan(request)
	if plan == nil {
		return nil, err
	}

	// If everything is as it was at that point already, there is nothing to save or to redo.
	_, flipped := past.scope(plan)
	hasNoEffect := plan.Action == record.Rewind && len(plan.Changes) == 0 && len(flipped) == 0 && plan.Cut == nil

	if request.DryRun || hasNoEffect {
		return r.preview(plan, store, records), nil
	}
	return r.start(ctx, plan, records)
}

// Interrupted returns the plan of a request that has been started and not finished, or nil.
func Interrupted(records []record.Record) *record.RewindStarted {
	var plan *record.RewindStarted
	for _, r := range records {
		plan = interruptedAfter(plan, r)
	}
	return plan
}

// interruptedAfter returns the plan that is not finished after one more record.
func interruptedAfter(plan *record.RewindStarted, r record.Record) *record.RewindStarted {
	switch body := r.Body.(type) {
	case *record.RewindStarted:
		return body
	// A plan from before a Copied record is that of the conversation from which this one was forked.
	case *record.Rewound, *record.TurnStarted, *record.Copied:
		return nil
	}
	return plan
}

// Finish carries out the rest of an interrupted plan.
func (r Rewinder) Finish(ctx context.Context, plan *record.RewindStarted) (*view.RewindReport, error) {
	r.cleanUp(ctx, plan)

	report, err := r.save(apply(context.WithoutCancel(ctx), r.Workspace, r.Blobs, plan))
	if report != nil {
		report.Resumed = true
	}
	return report, err
}

// cleanUp deals with what an interrupted attempt at a plan has left behind.
func (r Rewinder) cleanUp(ctx context.Context, plan *record.RewindStarted) {
	// Whatever keeps a path from being cleaned up comes up again when it is changed.
	for _, change := range plan.Changes {
		left, err := r.Workspace.Abandon(change.Path, plan.Operation)
		if err == nil {
			r.repairTorn(ctx, plan.Operation, change, left)
		}
	}
}

// repairTorn completes a change that was being written in place, as is done for a file with hard links.
func (r Rewinder) repairTorn(ctx context.Context, operation string, change record.FileChange, left workspace.File) {
	found := versionOf(left)
	isWhole := sameContent(found, change.Before) || sameContent(found, change.After)
	if isWhole || !isFile(found) || !isFile(change.Before) || !isFile(change.After) {
		return
	}

	before, beforeErr := r.Blobs.Get(change.Before.Hash)
	after, afterErr := r.Blobs.Get(change.After.Hash)
	if beforeErr != nil || afterErr != nil || !workspace.IsTorn(left.Content, string(before), string(after)) {
		return
	}

	// If this fails, the file is reported as changed by something else.
	_ = r.Workspace.Replace(context.WithoutCancel(ctx), workspace.Change{
		Operation: operation,
		Path:      change.Path,
		Before:    left.Hash,
		Content:   string(after),
		Mode:      &change.After.Mode,
	})
}

func (r Rewinder) preview(plan *record.RewindStarted, store contents, records []record.Record) *view.RewindReport {
	// A version that cannot be read is reported among the files.
	patch, _ := writePatch(plan.Changes, patchRoot(r.Workspace, historyOf(records).root), store)

	return &view.RewindReport{
		Rewound: record.Rewound{Action: plan.Action, Turn: plan.Turn, Files: plan.Files, Notes: plan.Notes, Cut: plan.Cut},
		Patch:   patch,
		Prompt:  firstCutPrompt(plan, records),
	}
}

func (r Rewinder) start(ctx context.Context, plan *record.RewindStarted, records []record.Record) (*view.RewindReport, error) {
	if err := r.Blobs.Sync(); err != nil {
		return nil, notStarted(err)
	}

	plan.Operation = actors.NewID()
	r.Journal.Append(record.MainAgent, plan)
	if err := r.Journal.Sync(); err != nil {
		// The record stays queued and may be saved yet. The next fx must not take it for work to finish.
		r.Journal.Append(record.MainAgent, &record.Rewound{Action: plan.Action, Turn: plan.Turn, Abandoned: true})
		return nil, notStarted(err)
	}

	// Half a rewind is worse than a late one, so a shutdown waits for it.
	report, err := r.save(apply(context.WithoutCancel(ctx), r.Workspace, r.Blobs, plan))
	if report != nil && report.Cut != nil {
		report.Prompt = firstCutPrompt(plan, records)
	}
	return report, err
}

func notStarted(err error) error {
	const format = "no file was changed, because the conversation cannot be saved: %v. Fix that and try again"
	return &messages.Error{Code: messages.CodeSaveFailed, Message: fmt.Sprintf(format, err)}
}

// save appends the outcome of a plan.
func (r Rewinder) save(rewound *record.Rewound) (*view.RewindReport, error) {
	r.Journal.Append(record.MainAgent, rewound)
	if err := r.Journal.Sync(); err != nil {
		const format = "the files were dealt with, but the conversation cannot be saved: %v. Fix that and try again"
		return nil, &messages.Error{Code: messages.CodeSaveFailed, Message: fmt.Sprintf(format, err)}
	}

	report := &view.RewindReport{Rewound: *rewound}
	if rewound.Cut == nil {
		return report, nil
	}

	var err error
	report.Past, err = r.Journal.Load()
	r.Journal.followLastTurn(report.Past)
	return report, err
}

// firstCutPrompt returns the prompt of the first turn that a rewind cuts out, or "".
func firstCutPrompt(plan *record.RewindStarted, records []record.Record) string {
	if plan.Action != record.Rewind || plan.Cut == nil {
		return ""
	}

	turns := view.Of(record.MainAgent, records).WithWaiting()
	if int(plan.Turn) >= len(turns) {
		return ""
	}
	return promptOf(turns[plan.Turn])
}

func promptOf(turn *view.Turn) string {
	if len(turn.Entries) == 0 || turn.Entries[0].Prompt == nil {
		return ""
	}
	return turn.Entries[0].Prompt.Text
}

// liveStore keeps versions in the conversation's blobs.
type liveStore struct{ tool.Blobs }

// Keep goes past the limit on stored versions, since a rewind must neither lose what it overwrites nor
// become impossible.
func (s liveStore) Keep(content []byte) (string, error) {
	hash, err := s.Blobs.Keep(content)
	if errors.Is(err, record.ErrVersionsFull) {
		return s.Put(content)
	}
	return hash, err
}

// dryStore reads the conversation's blobs, and keeps new versions only in memory.
type dryStore struct {
	stored tool.Blobs
	added  map[string][]byte
}

func (s *dryStore) Get(hash string) ([]byte, error) {
	if content, ok := s.added[hash]; ok {
		return content, nil
	}
	return s.stored.Get(hash)
}

func (s *dryStore) Keep(content []byte) (string, error) {
	if s.added == nil {
		s.added = map[string][]byte{}
	}

	hash := workspace.Hash(content)
	s.added[hash] = content
	return hash, nil
}
