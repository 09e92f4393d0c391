package worktree

// This file works out a merge for a caller that writes the files itself.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// exportFolder is the name, in a worktree's GitDir, of the folder that has the merged files.
const exportFolder = "fx-merge"

// File is a file or a symlink that a merge changes. Its paths are absolute.
type File struct {
	Path string
	// Source has the merged version, as git would check it out. It is empty if the file is deleted.
	Source string
	// IsNew says that there is no file at Path yet. A folder may be there, whose files are all deleted.
	IsNew bool
}

// Export merges the changes from base to commit with those of the working tree from which the worktree was
// looked up, and changes nothing. Unless there are conflicts, it passes the outcome to read. It fails if one
// of those files changes before read has returned, so read sees the versions that were merged. Submodules
// and nested repositories are left out. The conflicts are absolute paths.
func (w *Worktree) Export(
	ctx context.Context, base, commit string, read func([]File) error,
) (conflicts []string, err error) {
	r := w.origin
	s, err := r.stage(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()

	p, err := r.plan(ctx, s, base, commit)
	for _, path := range p.conflicts {
		conflicts = append(conflicts, filepath.Join(r.Root, path))
	}
	if err != nil || len(p.changes) == 0 {
		return conflicts, err
	}

	dir := filepath.Join(w.GitDir, exportFolder)
	defer os.RemoveAll(dir)

	files, err := r.checkOut(ctx, s, p, dir)
	if err != nil {
		return nil, err
	}
	if err := read(files); err != nil {
		return nil, err
	}

	if err := s.git.do(ctx, "read-tree", "--dry-run", "-m", "-u", s.tree, p.tree); err != nil {
		return nil, fmt.Errorf("a file changed during the merge: %w", err)
	}
	return nil, nil
}

// checkOut writes the files that a plan changes below dir.
func (r *Repository) checkOut(ctx context.Context, s *stage, p plan, dir string) ([]File, error) {
	if err := deleteFolder(dir); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	top := filepath.Join(dir, "files")

	isOfSubmodule := func(c change) bool { return c.oldMode == modeSubmodule || c.newMode == modeSubmodule }

	var files []File
	var written strings.Builder
	for _, c := range slices.DeleteFunc(slices.Clone(p.changes), isOfSubmodule) {
		file := File{Path: filepath.Join(r.Root, c.path), IsNew: c.oldMode == modeAbsent}
		if c.newMode != modeAbsent {
			file.Source = filepath.Join(top, c.path)
			written.WriteString(c.path + "\x00")
		}
		files = append(files, file)
	}

	git := s.git.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if err := git.do(ctx, "read-tree", p.tree); err != nil {
		return nil, err
	}
	return files, git.reading(written.String()).do(ctx, "checkout-index", "--prefix="+top+"/", "-z", "--stdin")
}
