package rewind

// This file says what turns have changed, as a list of files or as a patch. A step (history.go) is one
// recorded change of a path, which "stands" until it is taken back. A step with a gap is a change whose
// versions were not kept, and a span is the net effect of consecutive steps.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// changedFiles returns the files and links below root that some steps leave changed, as sorted relative
// paths. A file that came and went is not among them, and neither is one that is ignored.
func changedFiles(steps []*step, root string) []string {
	var changed []string

	paths, byPath := changesByPath(steps)
	for _, path := range paths {
		isFileChange := func(net span) bool {
			return !agree(net.before, net.after) && (hasContent(net.before.Version) || hasContent(net.after.Version))
		}
		if slices.ContainsFunc(spansOf(byPath[path]), isFileChange) {
			changed = append(changed, path)
		}
	}

	for _, s := range steps {
		if s.gap != "" && s.gap != record.GapIgnored && s.gap != record.GapUnseen {
			changed = append(changed, s.path)
		}
	}

	var files []string
	for _, path := range changed {
		if name, ok := relativeTo(root, path); ok {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// hasContent reports whether a version is that of a file or a link.
func hasContent(v record.Version) bool { return v.Exists() && !v.Mode.IsDir() }

// Turns lists the turns that no rewind has cut out, each with the files that it has changed.
func Turns(records []record.Record) []view.TurnFiles {
	h := historyOf(records)

	byTurn := map[record.Seq][]*step{}
	for _, s := range h.filter((*step).stands) {
		byTurn[s.turn.start] = append(byTurn[s.turn.start], s)
	}

	var turns []view.TurnFiles
	for _, turn := range view.Of(record.MainAgent, records).Turns {
		files := changedFiles(byTurn[turn.Start], h.root)
		turns = append(turns, view.TurnFiles{Turn: turn.ID, Prompt: promptOf(turn), Files: files})
	}
	return turns
}

// ChangedAtEnds returns the files that the main agent's turn had changed when it ended or was paused, by the
// record that says so. They are those of the event that was published then, whatever has been undone since.
func ChangedAtEnds(records []record.Record) map[record.Seq][]string {
	changed := map[record.Seq][]string{}
	var h *history

	for _, r := range record.Visible(records) {
		h = followTurn(h, r)
		if endsTurn(r) {
			changed[r.Seq] = h.standingChanges()
		}
	}
	return changed
}

// Diff returns what one turn changed as a patch in git's format, and a sentence for each change that is
// missing from it. For turn 0 it covers all turns, except for what has been taken back.
func Diff(
	w *workspace.Workspace, records []record.Record, blobs tool.Blobs, turn messages.TurnID,
) (patch string, warnings []string, err error) {
	h := historyOf(records)
	steps := h.filter((*step).stands)

	if turn != 0 {
		turns := view.Of(record.MainAgent, records).Turns
		if turn < 0 || int(turn) > len(turns) {
			const format = "the conversation has no turn %d; its turns count from 1, and it has %d"
			return "", nil, &messages.Error{Code: messages.CodeInvalidArgs, Message: fmt.Sprintf(format, turn, len(turns))}
		}
		start := turns[turn-1].Start
		steps = h.filter(func(s *step) bool { return s.turn != nil && s.turn.start == start })
	}

	store := &dryStore{stored: blobs}
	var changes []record.FileChange
	paths, byPath := changesByPath(steps)
	for _, path := range paths {
		changes = append(changes, netChange(w, path, byPath[path], store))
	}

	patch, warnings = writePatch(changes, patchRoot(w, h.root), store)
	for _, s := range steps {
		warning := s.note
		if s.gap != "" {
			warning = fmt.Sprintf("%s is left out: %s.", s.path, s.gap.Describe())
		}
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return patch, warnings, nil
}

// netChange returns the change that has the effect of all of a path's steps.
func netChange(w *workspace.Workspace, path string, steps []*step, store contents) record.FileChange {
	// The file supplies what the records may lack: its permissions, whether an interrupted change was
	// made, and, in records of fx's first release, the content that a change left.
	file, _, _ := look(w, path)
	present := versionOf(file)
	_, _ = store.Keep([]byte(file.Content))

	steps = withoutUnmade(steps, present)
	spans := spansOf(steps)
	if len(spans) == 0 {
		return record.FileChange{Path: path}
	}

	known := func(v version) record.Version {
		if v.anyMode && isFile(v.Version) {
			v.Mode = present.Mode.Perm()
		}
		return v.Version
	}
	change := record.FileChange{Path: path, Before: known(spans[0].before), After: known(spans[len(spans)-1].after)}

	// What someone else changed between the steps is kept out of the patch, where a merge can do that.
	if len(spans) > 1 {
		if before, err := revert(steps, change.After, store); err == nil && !before.partly {
			change.Before = before.Version
		}
	}
	return change
}

// patchRoot returns the folder to which a patch's paths are relative. In a repository, git takes them
// from the top of the work tree, whichever folder it runs in.
func patchRoot(w *workspace.Workspace, root string) string {
	return cmp.Or(w.Repository(root).Root, root)
}
