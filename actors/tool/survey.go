package tool

// This file finds out what the reviewer, which decides whether a call may run, must know about the call's
// paths, since it reads no files itself. A path's standing says whether it is new, whether an undo could
// restore it, and its region if it is outside the workspace, such as a temporary folder. The reviewer also
// gets the text of the scripts that a command runs.

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/text"
)

const (
	maxScripts     = 4
	maxScriptBytes = 16 << 10
	// maxSearchedEntries keeps the listing of searched folders quicker than the search itself.
	maxSearchedEntries = 20_000
)

// Survey adds those facts to an action, which describes what a call would do. It asks the recorder, which
// keeps the versions of files for an undo, only about a command that would destroy the content of a file
// which it names, and about a patch that deletes one.
func (r *Runner) Survey(ctx context.Context, w *workspace.Workspace, action *policy.Action) {
	s := survey{workspace: w, standings: policy.Standings{}}

	if action.Category == policy.CategoryEdit {
		for _, path := range action.Paths {
			s.add(path)
		}
		s.addDeletions(ctx, action.Parts)
	}

	// Keys typed into a running command, and lines for another shell, never count as known to be safe, and
	// their paths are only a guess.
	if command := action.Command; command != nil {
		if command.Into == nil && command.Shell == "" {
			s.addLine(ctx, command.Line)
			action.Searched, action.SearchesMore = listSearched(w, command.Line)
		}
		if command.MayConfine && command.Line.IsConfinable() && w.CanConfine != nil && w.CanConfine() {
			action.Listing = listWorkspace(w)
		}
		action.Scripts = readScripts(w, command.Line, r.Secrets)
	}
	action.Standings = s.standings
}

type survey struct {
	workspace *workspace.Workspace
	standings policy.Standings
}

func (s survey) add(path workspace.Path) policy.Standing {
	w := s.workspace

	_, err := w.Files.Lstat(path.Real)
	standing := policy.Standing{New: errors.Is(err, fs.ErrNotExist)}
	if !workspace.Within(w.Root(), path.Real) {
		standing.Region = w.RegionOf(path)
	}

	// A path that is named both directly and through a link is in no region.
	if earlier, ok := s.standings[path.Real]; ok && earlier.Region != standing.Region {
		standing.Region = workspace.Elsewhere
	}
	s.standings[path.Real] = standing
	return standing
}

// addLine adds the paths that a command line writes, and those outside the workspace that it reads.
func (s survey) addLine(ctx context.Context, line shellscan.Line) {
	w := s.workspace

	var changes []workspace.PlannedChange
	for _, used := range line.Paths {
		isWritten := used.Use == shellscan.Output || used.Use == shellscan.Altered
		isMention := used.Use == shellscan.Mentioned || used.Use == shellscan.Executed
		if isMention || !isWritten && workspace.Within(w.Root(), used.Real) {
			continue
		}

		standing := s.add(workspace.Path{Real: used.Real, Written: used.Written})
		if used.Use == shellscan.Altered || used.Overwrites && !standing.New {
			changes = append(changes, workspace.PlannedChange{Path: used.Real, Source: used.Source, Moves: used.Moves})
		}
	}
	s.markRestorable(ctx, changes)
}

func (s survey) addDeletions(ctx context.Context, parts []policy.Action) {
	var changes []workspace.PlannedChange
	for _, part := range parts {
		if part.Deletes {
			changes = append(changes, workspace.PlannedChange{Path: part.Paths[0].Real})
		}
	}
	s.markRestorable(ctx, changes)
}

func (s survey) markRestorable(ctx context.Context, changes []workspace.PlannedChange) {
	w := s.workspace
	if len(changes) == 0 || w.Recorder == nil {
		return
	}

	// A path that is changed several times is restorable only if each change is.
	uncovered := map[string]bool{}
	for i, isCovered := range w.Recorder.Covers(ctx, changes) {
		path := changes[i].Path
		uncovered[path] = uncovered[path] || !isCovered

		standing := s.standings[path]
		standing.Restorable = !uncovered[path]
		s.standings[path] = standing
	}
}

// listSearched returns the files below the folders that a line searches, and whether there are more.
func listSearched(w *workspace.Workspace, line shellscan.Line) (files []workspace.Path, more bool) {
	folders := line.SearchedPaths()

	for i := 0; i < len(folders); i++ {
		entries, _ := w.Files.ReadDir(folders[i]) // It may be a plain file.
		if len(folders)+len(files)+len(entries) > maxSearchedEntries {
			return nil, true
		}

		for _, entry := range entries {
			path := filepath.Join(folders[i], entry.Name())
			switch {
			case !entry.IsDir():
				files = append(files, workspace.Of(w.Paths, path))
			case entry.Name() != ".git":
				folders = append(folders, path)
			}
		}
	}
	return files, false
}

// packageFolders hold installed packages. They are large, and what looks like a key in them is public.
var packageFolders = []string{"node_modules", "site-packages"}

// listWorkspace returns what is in the workspace, or nil if that is too much.
func listWorkspace(w *workspace.Workspace) *policy.Listing {
	var listing policy.Listing
	folders := []string{w.Root()}

	for i := 0; i < len(folders); i++ {
		entries, err := w.Files.ReadDir(folders[i])
		if err != nil {
			listing.Unlisted = append(listing.Unlisted, folders[i])
			continue
		}
		if len(folders)+len(listing.Files)+len(listing.Links)+len(entries) > maxSearchedEntries {
			return nil
		}

		for _, entry := range entries {
			path := filepath.Join(folders[i], entry.Name())
			switch {
			case entry.Type()&fs.ModeSymlink != 0:
				// A link that cannot be followed leads a program nowhere either.
				if link, err := w.Resolve(path); err == nil {
					listing.Links = append(listing.Links, link)
				}
			case !entry.IsDir():
				listing.Files = append(listing.Files, path)
			case entry.Name() == ".git":
				listing.Unlisted = append(listing.Unlisted, path)
			case !slices.Contains(packageFolders, entry.Name()):
				folders = append(folders, path)
			}
		}
	}
	return &listing
}

// readScripts returns the start of each text file that a line seems to run.
func readScripts(w *workspace.Workspace, line shellscan.Line, secrets text.Secrets) []policy.Script {
	var scripts []policy.Script

	for _, used := range line.Paths {
		isRead := func(script policy.Script) bool { return script.Path.Real == used.Real }
		if used.Use != shellscan.Executed || len(scripts) == maxScripts || slices.ContainsFunc(scripts, isRead) {
			continue
		}

		// As a shell does, this takes a file for a program if its first line has a NUL.
		content, info, err := w.ReadStart(used.Real, maxScriptBytes)
		firstLine, _, _ := bytes.Cut(content, []byte("\n"))
		if err != nil || bytes.IndexByte(firstLine, 0) >= 0 {
			continue
		}

		path := workspace.Of(w.Paths, used.Real)
		path.Written = used.Written
		scripts = append(scripts, policy.Script{
			Path:         path,
			Text:         secrets.Mask(string(content)),
			OmittedBytes: max(info.Size()-int64(len(content)), 0),
		})
	}
	return scripts
}
