//go:build linux || darwin

package recorder

// This file says beforehand whether a change could be taken back. A command then runs without a review, so
// every doubt counts as a no. The baseline, or table, has the workspace's files as they were last seen. A
// gap marks a path of which it has no copy.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
)

// NewForecast returns a recorder that is only good for Covers. It gives the answers that a saved conversation
// would get, and stores nothing.
func NewForecast(w *workspace.Workspace, git Git) *Recorder {
	r := New(Options{Workspace: w, Git: git}, Past{})
	r.isForecast = true
	return r
}

// Covers reports for each change whether an undo would restore its path. It takes the baseline if there is
// none, and stores the versions that would be lost, both of which the command would need anyway.
func (r *Recorder) Covers(ctx context.Context, changes []workspace.PlannedChange) []bool {
	covered := make([]bool, len(changes))

	isSaved := r.options.Dir != "" || r.isForecast
	isInside := func(c workspace.PlannedChange) bool { return workspace.Within(r.options.Workspace.Root(), c.Path) }
	if !isSaved || !slices.ContainsFunc(changes, isInside) {
		return covered
	}

	r.Checkpoint(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || r.ranOutOfRoom {
		return covered
	}

	r.dropStaleTable()
	r.catchUp()
	if r.ensureTable(ctx) != nil {
		return covered
	}

	for i, change := range changes {
		covered[i] = r.coversPath(change.Path) && r.coversSource(change)
	}
	return covered
}

func (r *Recorder) coversPath(path string) bool {
	t := r.table
	if !workspace.Within(t.root, path) || t.isOwn(path) {
		return false
	}

	// The disk has the last word. Where case is ignored, it knows names that the table does not.
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return t.wouldFollow(path, false)
	}

	e := t.get(path)
	switch {
	case err != nil || !info.Mode().IsRegular() || !e.Stamp.Exists || e.Stamp.Linked:
		return false
	case r.isForecast:
		return e.Gap == record.GapNotSaved && isReadable(path)
	case e.Gap != "":
		return false
	}

	_, gap := r.keepVersion(e)
	return gap == ""
}

func isReadable(path string) bool {
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}

// wouldFollow reports whether the table would take in something new at a path.
func (t *table) wouldFollow(path string, isFolder bool) bool {
	name := filepath.Base(path)
	if path == t.root || name == ".git" || t.isOwn(path) {
		return false
	}

	// The rules are those of the nearest folder that exists, which must be listed.
	dir := filepath.Dir(path)
	nearest := dir
	for t.folders[nearest] == nil {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
		nearest = filepath.Dir(nearest)
	}

	f := t.folders[nearest]
	if f.ignored || f.rules.Ignores(path, name, isFolder) {
		return false
	}
	return nearest == dir || t.wouldFollow(dir, true)
}

// coversSource reports whether the new content lets the change be recorded. A version that is too large is a
// gap, and so is a file that is moved in from where it has no copy.
func (r *Recorder) coversSource(change workspace.PlannedChange) bool {
	if change.Source == "" {
		return true
	}

	info, err := os.Lstat(change.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true
	case change.Moves:
		return r.coversPath(change.Source)
	}
	return err == nil && info.Size() <= r.limits.fileBytes
}
