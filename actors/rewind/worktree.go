package rewind

// This file writes the outcome of merging a subagent's worktree. That is a plan like a rewind's: it is saved first,
// and carrying it out twice does no harm. Unlike a rewind, it is made whole or not at all.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
)

const (
	ownerExecutes fs.FileMode = 0o100
	allExecute    fs.FileMode = 0o111
	allRead       fs.FileMode = 0o444
)

// mergePlan has the changes of a merge, by path.
type mergePlan struct {
	Rewinder

	changes map[string]record.FileChange
}

// PlanMerge returns the changes that give the workspace the merged files, with the folders that come and go
// with them. It stores all of their versions, which are durable after Blobs.Sync.
func (r Rewinder) PlanMerge(files []workspace.MergedFile) ([]record.FileChange, error) {
	p := mergePlan{Rewinder: r, changes: map[string]record.FileChange{}}

	for _, file := range files {
		if err := p.addFile(file); err != nil {
			return nil, fmt.Errorf("%s cannot be merged: %w", p.shown(file.Path), err)
		}
	}

	needed := map[string]bool{}
	for _, file := range files {
		if err := p.addFolders(file, needed); err != nil {
			return nil, fmt.Errorf("the folder of %s cannot be made: %w", p.shown(file.Path), err)
		}
	}
	for _, file := range files {
		if file.Source == "" {
			p.dropEmptyFolders(filepath.Dir(file.Path), needed)
		}
	}

	var changes []record.FileChange
	for _, path := range slices.Sorted(maps.Keys(p.changes)) {
		changes = append(changes, p.changes[path])
	}
	return changes, nil
}

func (r Rewinder) shown(path string) string { return workspace.Of(r.Workspace.Paths, path).Shown }

func (p mergePlan) addFile(file workspace.MergedFile) error {
	before, _, err := look(p.Workspace, file.Path)
	if err != nil {
		return err
	}
	if before.Exists() && before.Info.IsDir() != file.IsNew {
		return errConflict
	}

	var after workspace.File
	if file.Source != "" {
		after, err = p.Workspace.Look(file.Source, workspace.MaxFileBytes)
		if err != nil {
			return err
		}
		if !after.Exists() {
			return fs.ErrNotExist
		}
	}

	for _, version := range []workspace.File{before, after} {
		if !version.Exists() || version.Info.IsDir() {
			continue
		}
		if _, err := p.Blobs.Keep([]byte(version.Content)); err != nil {
			return err
		}
	}

	change := record.FileChange{Path: file.Path, Before: versionOf(before), After: versionOf(after)}
	if isFile(change.Before) && isFile(change.After) {
		change.After.Mode = mergedMode(change.Before.Mode, change.After.Mode)
	}
	p.changes[file.Path] = change
	return nil
}

// mergedMode keeps a file's own permissions, since git knows only whether a file is executable.
func mergedMode(own, merged fs.FileMode) fs.FileMode {
	switch {
	case own&ownerExecutes == merged&ownerExecutes:
		return own
	case merged&ownerExecutes == 0:
		return own &^ allExecute
	}
	return own | (own&allRead)>>2
}

// addFolders adds the missing folders above a file that is written, and marks all of them as needed.
func (p mergePlan) addFolders(file workspace.MergedFile, needed map[string]bool) error {
	if file.Source == "" {
		return nil
	}

	source := filepath.Dir(file.Source)
	for dir := filepath.Dir(file.Path); !needed[dir] && !p.holdsWorkspace(dir); dir = filepath.Dir(dir) {
		needed[dir] = true

		present, _, err := look(p.Workspace, dir)
		if err != nil {
			return err
		}

		if !present.Exists() || !present.Info.IsDir() {
			model, err := p.Workspace.Look(source, 0)
			if err != nil {
				return err
			}
			p.changes[dir] = record.FileChange{Path: dir, Before: versionOf(present), After: versionOf(model)}
		}
		source = filepath.Dir(source)
	}
	return nil
}

func (p mergePlan) holdsWorkspace(dir string) bool { return workspace.Within(dir, p.Workspace.Root()) }

// dropEmptyFolders removes dir and the folders above it, as far as the merge leaves nothing in them.
func (p mergePlan) dropEmptyFolders(dir string, needed map[string]bool) {
	for ; !needed[dir] && !p.holdsWorkspace(dir); dir = filepath.Dir(dir) {
		if _, isPlanned := p.changes[dir]; isPlanned {
			return
		}

		stays := func(entry fs.DirEntry) bool {
			change, isPlanned := p.changes[filepath.Join(dir, entry.Name())]
			return !isPlanned || change.After.Exists()
		}
		entries, err := p.Workspace.Files.ReadDir(dir)
		if err != nil || slices.ContainsFunc(entries, stays) {
			return
		}

		present, _, err := look(p.Workspace, dir)
		if err != nil {
			return
		}
		p.changes[dir] = record.FileChange{Path: dir, Before: versionOf(present)}
	}
}

// Merge makes the changes of a merge, even if ctx ends. If one fails, it takes the others back. Resumed says
// that a kill may have interrupted an earlier attempt.
func (r Rewinder) Merge(ctx context.Context, merge *record.MergeStarted, resumed bool) error {
	if recorder := r.Workspace.Recorder; recorder != nil {
		done := recorder.Writing(merge.Written()...)
		defer done()
	}

	ctx = context.WithoutCancel(ctx)
	forwards := &record.RewindStarted{Operation: merge.Operation, Changes: merge.Changes}
	if resumed {
		r.cleanUp(ctx, forwards)
	}

	failures := r.failuresOf(ctx, forwards)
	if len(failures) == 0 {
		return nil
	}
	cause := fmt.Errorf("%s could not be written: %s", r.shown(failures[0].Path), failures[0].Reason)

	backwards := &record.RewindStarted{Operation: merge.Operation}
	for _, change := range merge.Changes {
		change.Before, change.After = change.After, change.Before
		backwards.Changes = append(backwards.Changes, change)
	}

	for _, stuck := range r.failuresOf(ctx, backwards) {
		if !slices.ContainsFunc(failures, func(failure record.UndoneFile) bool { return failure.Path == stuck.Path }) {
			cause = fmt.Errorf("%w, and the change to %s could not be taken back", cause, r.shown(stuck.Path))
		}
	}
	return cause
}

// failuresOf carries out a plan. A folder that was to go may stay, if someone has put something in it.
func (r Rewinder) failuresOf(ctx context.Context, plan *record.RewindStarted) []record.UndoneFile {
	a := applier{workspace: r.Workspace, store: r.Blobs, plan: plan, errs: map[string]error{}}
	a.run(ctx)

	var failures []record.UndoneFile
	for _, change := range plan.Changes {
		err := a.errs[change.Path]
		if err != nil && (change.After.Exists() || !errors.Is(err, workspace.ErrNotEmpty)) {
			failures = append(failures, withError(record.UndoneFile{Path: change.Path}, err))
		}
	}
	return failures
}
