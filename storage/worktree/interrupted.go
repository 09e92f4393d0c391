package worktree

// This file finishes a merge that was killed while it wrote the user's files. Merging again would not do: git deletes
// a file before it writes the new version, so the user's own uncommitted changes may by then be in no file.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
)

// intent is saved before a merge writes its first file, and deleted after its last.
type intent struct {
	// Root is the working tree. Before and After are git's trees of its files.
	Root   string `json:"root"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (in intent) save(path string) error {
	content, err := wire.MarshalExact(in)
	if err != nil {
		return err
	}
	return disk.Replace(path, content, disk.Synced)
}

// finishInterrupted carries out the rest of the intent in a file, if there is one, and returns the paths that it
// writes. A file that the user has edited since the kill is left as it is.
func (r *Repository) finishInterrupted(ctx context.Context, intentFile string) ([]string, error) {
	if !exists(intentFile) {
		return nil, nil
	}

	// This waits for a git that has outlived fx.
	s, err := r.stage(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()

	content, err := os.ReadFile(intentFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // Its merge was under way in another process, and has ended.
	}
	if err != nil {
		return nil, err
	}

	// Git deletes the trees after some weeks.
	var in intent
	isUsable := wire.UnmarshalExact(content, &in) == nil && in.Root == r.Root && r.has(ctx, in.Before, in.After)
	if !isUsable {
		return nil, ctx.Err()
	}

	p, err := r.planRest(ctx, s, in)
	if err == nil && len(p.changes) > 0 {
		err = r.write(context.WithoutCancel(ctx), s, p)
	}
	if err != nil {
		return nil, err
	}
	return pathsOf(p.changes), os.Remove(intentFile)
}

func (r *Repository) has(ctx context.Context, objects ...string) bool {
	isMissing := func(name string) bool { return r.git().do(ctx, "cat-file", "-e", name) != nil }
	return checkCommits(objects...) == nil && !slices.ContainsFunc(objects, isMissing)
}

// planRest returns the plan that takes the stage to the end of an intent.
func (r *Repository) planRest(ctx context.Context, s *stage, in intent) (plan, error) {
	intended, err := r.diff(ctx, in.Before, in.After)
	if err != nil {
		return plan{}, err
	}
	since, err := r.diff(ctx, in.Before, s.tree)
	if err != nil {
		return plan{}, err
	}

	touched := map[string]change{}
	for _, c := range since {
		touched[c.path] = c
	}

	rest := slices.DeleteFunc(intended, func(c change) bool {
		now, isTouched := touched[c.path]
		return isTouched && !r.isCutShort(ctx, now, c)
	})

	var p plan
	if p.tree, err = s.treeWith(ctx, s.tree, rest); err != nil {
		return plan{}, err
	}
	if p.changes, err = r.diff(ctx, s.tree, p.tree); err != nil {
		return plan{}, err
	}

	// Git makes room for a file by deleting what is in its way, which the user may have put there since.
	isIntended := map[string]bool{}
	for _, c := range rest {
		isIntended[c.path] = true
	}
	others := slices.DeleteFunc(pathsOf(p.changes), func(path string) bool { return isIntended[path] })

	inTheWay := slices.Concat(others, r.obstacles(p.changes))
	if len(inTheWay) > 0 {
		return plan{}, fmt.Errorf("%q is in the way; move it, and apply again", inTheWay[0])
	}
	return p, nil
}

// isCutShort reports whether a file is missing, or has only the start of what was to be written.
func (r *Repository) isCutShort(ctx context.Context, now, intended change) bool {
	switch {
	case intended.newMode == modeAbsent, now.newHash == intended.newHash:
		return false
	case now.newMode == modeAbsent:
		return true
	}

	written, err := os.ReadFile(filepath.Join(r.Root, now.path))
	if err != nil {
		return false
	}
	whole, err := r.git().run(ctx, "cat-file", "--filters", "--path="+now.path, intended.newHash)
	return err == nil && strings.HasPrefix(whole, string(written))
}
