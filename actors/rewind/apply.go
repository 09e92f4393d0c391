package rewind

// This file carries out a plan, which lists the changes of files that make up an undo, a redo or a rewind.
// Each change is made only if its path still holds what the plan found
// there, and is passed over if it holds the result already. So a plan can be carried out twice.

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
)

// ownerAccess is what fx needs of a folder to change what is in it.
const ownerAccess fs.FileMode = 0o700

var errDenied = errors.New("permission denied; check that you may write to it and to its folder")

// applier carries out one plan.
type applier struct {
	workspace *workspace.Workspace
	store     contents
	plan      *record.RewindStarted
	// errs has the first error of each path. No more is done to such a path.
	errs map[string]error
}

// apply makes a plan's changes, and returns what became of them.
func apply(ctx context.Context, w *workspace.Workspace, store contents, plan *record.RewindStarted) *record.Rewound {
	a := applier{workspace: w, store: store, plan: plan, errs: map[string]error{}}
	a.run(ctx)
	return a.outcome()
}

// run makes the changes, and leaves their errors in errs.
func (a applier) run(ctx context.Context) {
	plan := a.plan

	// A folder sorts before what is in it, so things are created forwards and removed backwards.
	for _, change := range plan.Changes {
		a.try(ctx, change, a.openFolder)
	}
	for _, change := range slices.Backward(plan.Changes) {
		a.try(ctx, change, a.remove)
	}
	for _, change := range plan.Changes {
		a.try(ctx, change, a.write)
	}
	a.syncFolders()
	for _, change := range slices.Backward(plan.Changes) {
		a.try(ctx, change, a.setFolderMode)
	}
}

func (a applier) try(ctx context.Context, change record.FileChange, stage func(context.Context, record.FileChange) error) {
	if a.errs[change.Path] != nil {
		return
	}
	if err := stage(ctx, change); err != nil {
		a.errs[change.Path] = err
	}
}

// needsRemoval reports whether what is there must go first. A folder and a file cannot take each
// other's place in one step.
func needsRemoval(change record.FileChange) bool {
	changesKind := change.Before.Mode.IsDir() != change.After.Mode.IsDir()
	return change.Before.Exists() && (!change.After.Exists() || changesKind)
}

// openFolder makes a read-only folder writable until its files have been dealt with.
func (a applier) openFolder(ctx context.Context, change record.FileChange) error {
	mode := change.Before.Mode
	if !mode.IsDir() || mode&ownerAccess == ownerAccess {
		return nil
	}
	return a.chmodFolder(ctx, change.Path, mode|ownerAccess)
}

func (a applier) setFolderMode(ctx context.Context, change record.FileChange) error {
	if !change.After.Mode.IsDir() {
		return nil
	}
	return a.chmodFolder(ctx, change.Path, change.After.Mode)
}

func (a applier) chmodFolder(ctx context.Context, path string, mode fs.FileMode) error {
	present, err := a.present(path)
	if err != nil || !present.Mode.IsDir() || present.Mode == mode {
		return err
	}
	return a.replace(ctx, path, present, workspace.Change{Mode: &mode})
}

func (a applier) remove(ctx context.Context, change record.FileChange) error {
	if !needsRemoval(change) {
		return nil
	}

	present, err := a.present(change.Path)
	switch {
	case err != nil:
		return err
	case !present.Exists() || sameContent(present, change.After):
		return nil
	case !sameContent(present, change.Before):
		return errConflict
	}
	return a.replace(ctx, change.Path, present, workspace.Change{Remove: true})
}

func (a applier) write(ctx context.Context, change record.FileChange) error {
	if !change.After.Exists() {
		return nil
	}

	expected := change.Before
	if needsRemoval(change) {
		expected = record.Version{}
	}

	present, err := a.present(change.Path)
	isFolder := change.After.Mode.IsDir()
	switch {
	case err != nil:
		return err
	case present == change.After, isFolder && present.Mode.IsDir():
		return nil
	case !sameContent(present, expected):
		return errConflict
	case isFolder:
		return a.replace(ctx, change.Path, present, workspace.Change{Mode: new(change.After.Mode | ownerAccess)})
	}

	content, err := a.store.Get(change.After.Hash)
	if err != nil {
		return lost(err)
	}
	return a.replace(ctx, change.Path, present, workspace.Change{Content: string(content), Mode: &change.After.Mode})
}

// syncFolders makes the changes durable, with one sync for each folder. Until then a power cut may take some of
// them away, which is no worse than a kill: the plan is still open, and is carried out again.
func (a applier) syncFolders() {
	results := map[string]error{}

	for _, change := range a.plan.Changes {
		dir := filepath.Dir(change.Path)
		if _, isSynced := results[dir]; !isSynced {
			results[dir] = a.syncFolder(dir)
		}
		a.errs[change.Path] = cmp.Or(a.errs[change.Path], results[dir])
	}
}

func (a applier) syncFolder(dir string) error {
	// The removal of a folder is durable at once, and so is that of all that was in it.
	if info, _ := a.workspace.Files.Lstat(dir); info == nil || !info.IsDir() {
		return nil
	}
	return a.workspace.Files.SyncFolder(dir)
}

func (a applier) present(path string) (record.Version, error) {
	file, _, err := look(a.workspace, path)
	return versionOf(file), err
}

// replace completes a change with its path and with what must still be there, and makes it.
func (a applier) replace(ctx context.Context, path string, present record.Version, change workspace.Change) error {
	change.Operation = a.plan.Operation
	change.Path = path
	change.Before = present.Hash
	change.BeforeType = present.Mode.Type()
	change.SyncsLater = true

	// The system's own message would name a temporary file, which means nothing to the user.
	err := a.workspace.Replace(ctx, change)
	if errors.Is(err, fs.ErrPermission) {
		return errDenied
	}
	return err
}

func (a applier) outcome() *record.Rewound {
	plan := a.plan
	rewound := &record.Rewound{Action: plan.Action, Turn: plan.Turn, Notes: plan.Notes}

	for _, file := range plan.Files {
		if a.errs[file.Path] == nil {
			rewound.Files = append(rewound.Files, file)
		}
	}

	// Going backwards, a folder comes after the files in it.
	for _, change := range slices.Backward(plan.Changes) {
		err := a.errs[change.Path]
		if err == nil {
			continue
		}

		file := withError(record.UndoneFile{Path: change.Path}, err)
		if errors.Is(err, workspace.ErrNotEmpty) && hasFailedBelow(rewound.Files, change.Path) {
			file.Action = record.Failed
		}
		rewound.Files = append(rewound.Files, file)
	}
	slices.SortStableFunc(rewound.Files, func(a, b record.UndoneFile) int { return strings.Compare(a.Path, b.Path) })

	// Cut removes turns from the conversation. They stay until their files are back, so that the user can
	// ask for the same again.
	if !rewound.Failed() {
		rewound.Cut = plan.Cut
	}
	return rewound
}

func hasFailedBelow(files []record.UndoneFile, dir string) bool {
	return slices.ContainsFunc(files, func(file record.UndoneFile) bool {
		return file.Action == record.Failed && workspace.Within(dir, file.Path)
	})
}
