package worktree

// This file copies into a worktree the ignored files that it needs, such as .env.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fx/fx/messages/text"
)

// includeFile is at the top of a working tree, and has the syntax of .gitignore.
const includeFile = ".worktreeinclude"

// copyIncluded copies the files of the origin that git ignores and that its includeFile names. A copy
// whose size and time are those of its original is left alone.
func (w *Worktree) copyIncluded(ctx context.Context) error {
	names, err := w.origin.included(ctx)
	if err != nil || len(names) == 0 {
		return err
	}

	// The root keeps a symlink in the worktree from leading a copy out of it.
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	for _, name := range names {
		if err := copyInto(root, name, filepath.Join(w.origin.Root, name)); err != nil {
			return fmt.Errorf("cannot copy %s, which %s names: %w", name, includeFile, err)
		}
	}
	return nil
}

// included lists the files to copy, relative to Root.
func (r *Repository) included(ctx context.Context) ([]string, error) {
	if r.Root == "" {
		return nil, nil
	}
	content, err := os.ReadFile(filepath.Join(r.Root, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for line := range strings.Lines(string(text.Decode(content))) {
		pattern := strings.TrimRight(line, " \t\r\n")
		if pattern != "" && pattern[0] != '#' {
			args = append(args, "--exclude="+pattern)
		}
	}
	if !strings.HasPrefix(args[len(args)-1], "--exclude=") {
		return nil, nil
	}

	named, err := r.git().run(ctx, args...)
	if err != nil || named == "" {
		return nil, err
	}

	// The prefix keeps a name that starts with a colon from being read as a special path.
	paths := "./" + strings.Join(fields(named), "\x00./") + "\x00"
	ignored, err := r.git().reading(paths).run(ctx, "check-ignore", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	return fields(ignored), err
}

// copyInto copies a file or a symlink, and passes over anything else.
func copyInto(root *os.Root, name, source string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	isLink := info.Mode()&fs.ModeSymlink != 0
	if !isLink && !info.Mode().IsRegular() {
		return nil
	}

	if old, err := root.Lstat(name); err == nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}

	if isLink {
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	}

	copied, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if err := fill(copied, source); err != nil {
		return err
	}
	return root.Chtimes(name, info.ModTime(), info.ModTime())
}

// fill writes the content of source to a file, and closes that.
func fill(file *os.File, source string) error {
	original, err := os.Open(source)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	defer original.Close()

	_, err = io.Copy(file, original)
	return errors.Join(err, file.Close())
}
