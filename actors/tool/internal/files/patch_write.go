package files

// This file writes the changes of a patch, whole or not at all, and finishes one that a crash has interrupted.
//
// The intent, a record that is saved before the first write, lists the changes in the order in which they
// are made, and both versions of each file are stored before it. A failure takes the changes back from the
// last. So whenever fx is killed, the changes that stand are the first few, and the next fx can go on from
// there in either direction.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
)

// patchChanges are the files that a patch changes, in its order. A draft has one file's old and new content.
type patchChanges []*draft

// inWritingOrder puts the removals last, so that a moved file exists under one name or both at all times.
func (p patchChanges) inWritingOrder() patchChanges {
	var writes, removals patchChanges
	for _, file := range p {
		if file.exists {
			writes = append(writes, file)
		} else {
			removals = append(removals, file)
		}
	}
	return append(writes, removals...)
}

func (p patchChanges) buildIntent(w *workspace.Workspace, blobs tool.Blobs) (*record.Intent, error) {
	// The recorder notes what shell commands change, for an undo. Their changes so far must be saved before
	// these, to keep the order.
	if w.Recorder != nil {
		w.Recorder.Checkpoint(context.Background())
	}

	// Past the limit on stored versions, one file can still be changed as by an edit.
	err := p.keepVersions(blobs)
	isOverLimit := errors.Is(err, record.ErrVersionsFull)
	switch {
	case isOverLimit && len(p) > 1:
		return nil, tool.Advised("Send a patch for each file, and move files with the shell.",
			"no file was changed: this conversation has no room left for the copies that keep a patch whole")
	case isOverLimit && w.Recorder != nil:
		w.Recorder.ReportGap(record.Gap{Path: p[0].path.Real, Cause: record.GapNoRoom})
	case err != nil && !isOverLimit:
		return nil, err
	}

	intent := &record.Intent{}
	var created []string
	for _, file := range p.inWritingOrder() {
		change := file.intended()

		isCreated := func(folder string) bool { return slices.Contains(created, folder) }
		change.Folders = slices.DeleteFunc(w.MissingFolders(filepath.Dir(change.Path)), isCreated)
		created = append(created, change.Folders...)

		intent.Changes = append(intent.Changes, change)
	}
	return intent, nil
}

func (p patchChanges) keepVersions(blobs tool.Blobs) error {
	for _, file := range p {
		if file.before.Exists() {
			if _, err := blobs.Keep([]byte(file.before.Content)); err != nil {
				return err
			}
		}
		if file.exists {
			if _, err := blobs.Keep([]byte(file.content)); err != nil {
				return err
			}
		}
	}
	return blobs.Sync()
}

func (d *draft) intended() record.Change {
	change := record.Change{Path: d.path.Real, Before: d.before.Hash, After: d.afterHash()}

	source := d.movedFrom()
	if source != nil {
		change.From = source.path.Real
		change.AfterMode = workspace.RecordedMode(source.before.Info.Mode())
	}
	if d.before.Exists() && (!d.exists || source != nil) {
		change.BeforeMode = workspace.RecordedMode(d.before.Info.Mode())
	}
	return change
}

// reversible returns a change of an intent in both directions, given the contents before and after it.
func reversible(operation string, change record.Change, before, after string) workspace.Reversible {
	r := workspace.Reversible{
		Do: workspace.Change{
			Operation: operation,
			Path:      change.Path,
			Before:    change.Before,
			Content:   after,
			Remove:    change.After == "",
			MovedFrom: change.From,
		},
		Undo: workspace.Change{
			Operation: operation,
			Path:      change.Path,
			Before:    change.After,
			Content:   before,
			Remove:    change.Before == "",
		},
		Folders: change.Folders,
	}

	if change.AfterMode != 0 {
		r.Do.Mode = &change.AfterMode
	}
	if change.BeforeMode != 0 {
		r.Undo.Mode = &change.BeforeMode
	}
	return r
}

// apply writes the changes, unless one of the files has changed since the plan was made.
func (p patchChanges) apply(ctx context.Context, call *tool.Call) (*record.Result, error) {
	var batch []workspace.Reversible
	for i, file := range p.inWritingOrder() {
		change := call.Intent.Changes[i]
		batch = append(batch, reversible(call.Intent.Operation, change, file.before.Content, file.content))
	}

	done := announceWriting(call)
	err := call.Workspace.ReplaceAll(ctx, batch, 0)
	done()
	if err == nil {
		return p.result(call), nil
	}

	// If a file has changed meanwhile, ErrOvertaken has the patch planned again. That is not done if a
	// person approved the patch and no agent made the change, since they may have made it because of what
	// they saw.
	failure, _ := errors.AsType[*workspace.BatchError](err)
	conflict, isConflict := errors.AsType[*workspace.ConflictError](err)
	if isConflict && len(failure.Stuck) == 0 && (conflict.ByAgent || !call.Approved) {
		return nil, tool.ErrOvertaken
	}
	return nil, batchError(call, err)
}

// batchError words the error of Workspace.ReplaceAll.
func batchError(call *tool.Call, err error) error {
	failure, ok := errors.AsType[*workspace.BatchError](err)
	if !ok {
		return err
	}
	name := func(path string) string { return workspace.Of(call.Workspace.Paths, path).Shown }

	cause := fmt.Errorf("%s could not be written: %w", name(failure.Path), failure.Cause)
	if _, isConflict := errors.AsType[*workspace.ConflictError](err); isConflict {
		cause = tool.Advised("Read it again.", "%s changed while this call waited", name(failure.Path))
	}
	if len(failure.Stuck) == 0 {
		return unchanged(cause)
	}

	const format = "The patch failed, because %v. It was taken back, except in these files. Tell the user."
	output := fmt.Sprintf(format, cause)
	for _, change := range call.Intent.Changes {
		if !slices.Contains(failure.Stuck, change.Path) {
			continue
		}

		output += "\n" + name(change.Path)
		if change.Before != "" {
			output += ": read_tool_result has the old content under the handle " + record.BlobHandle + change.Before
		}
	}
	return &tool.Error{Category: record.CategoryRuntimeFailed, Code: record.CodeInterrupted, Output: output}
}

// recoverPatch finishes a patch that a crash has interrupted. If someone has meanwhile changed a file that
// it had yet to write, it takes the patch back instead. It returns nil and no error if nothing was written.
func (f *Files) recoverPatch(_ context.Context, call *tool.Call, _ patchArguments) (*record.Result, error) {
	w := call.Workspace
	intended := call.Intent.Changes

	// Abandon cleans up after an interrupted write, and returns the file as that has left it.
	var found []workspace.File
	for _, change := range intended {
		current, err := w.Abandon(change.Path, call.Intent.Operation)
		if err != nil {
			return nil, tool.ErrUnknownOutcome
		}
		found = append(found, current)
	}

	batch, hasVersions := f.loadBatch(call.Intent)
	made := countMade(batch, found)

	switch {
	case len(batch) == 0:
		return nil, tool.ErrUnknownOutcome
	case made == 0 && found[0].Hash == intended[0].Before:
		return nil, nil
	case !hasVersions && found[len(found)-1].Hash != intended[len(found)-1].After:
		return nil, tool.ErrUnknownOutcome
	}

	done := announceWriting(call)
	defer done()

	// The patch is finished or taken back even if the turn is being stopped.
	ctx := context.Background()
	if made > 0 && isTorn(batch[made-1], found[made-1]) {
		rest := batch[made-1].Do
		rest.Before = found[made-1].Hash
		if err := w.Replace(ctx, rest); err != nil {
			failure := &workspace.BatchError{Path: rest.Path, Cause: err, Stuck: pathsOf(batch[:made])}
			return nil, batchError(call, failure)
		}
		found[made-1].Hash = intended[made-1].After
	}

	if err := w.ReplaceAll(ctx, batch, made); err != nil {
		return nil, batchError(call, err)
	}
	return recoveredResult(call, found[:made]), nil
}

// loadBatch rebuilds the changes of an intent, and reports whether all of their versions were stored.
func (f *Files) loadBatch(intent *record.Intent) (batch []workspace.Reversible, isWhole bool) {
	isWhole = true
	content := func(hash string) string {
		if hash == "" {
			return ""
		}
		stored, err := f.Blobs.Get(hash)
		isWhole = isWhole && err == nil
		return string(stored)
	}

	for _, change := range intent.Changes {
		batch = append(batch, reversible(intent.Operation, change, content(change.Before), content(change.After)))
	}
	return batch, isWhole
}

// countMade returns how many changes were made or begun, given what their files hold now.
func countMade(batch []workspace.Reversible, found []workspace.File) int {
	made := 0
	for i, change := range batch {
		current := found[i]

		switch {
		case current.Hash == change.Undo.Before || isTorn(change, current):
			made = i + 1
		case i == made && current.Hash != change.Do.Before:
			// Someone has saved the file since. They started from the version that theirs is closer to.
			if distance(current.Content, change.Do.Content) < distance(current.Content, change.Undo.Content) {
				made = i + 1
			}
		}
	}
	return made
}

// isTorn reports whether a file was left half way through a write in place.
func isTorn(change workspace.Reversible, current workspace.File) bool {
	rewrites := !change.Do.Remove && !change.Undo.Remove && current.Exists()
	return rewrites && workspace.IsTorn(current.Content, change.Undo.Content, change.Do.Content)
}

// distance counts the lines that only one of two texts has.
func distance(a, b string) int {
	surplus := map[string]int{}
	for line := range strings.Lines(a) {
		surplus[line]++
	}
	for line := range strings.Lines(b) {
		surplus[line]--
	}

	total := 0
	for _, count := range surplus {
		total += max(count, -count)
	}
	return total
}

func pathsOf(batch []workspace.Reversible) []string {
	var paths []string
	for _, change := range batch {
		paths = append(paths, change.Do.Path)
	}
	return paths
}
