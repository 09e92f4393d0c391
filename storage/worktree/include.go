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
	"slices"
	"strings"

	"github.com/fx/fx/messages/text"
)

// includeFile is at the top of a working tree, and has the syntax of .gitignore.
const includeFile = ".worktreeinclude"

// agentFiles are the project's instructions, hooks, commands, agents and skills, which some keep out of git. They
// are included without being named, since a hook that guards the project would do nothing without its script.
var agentFiles = []string{
	"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules", ".claude/hooks",
	".claude/commands", ".claude/agents", ".claude/skills", ".codex/hooks", ".agents/skills",
	".fx/hooks", ".fx/commands", ".fx/agents", ".fx/skills",
}

// copyIncluded copies the files of the origin that git ignores, and that are agentFiles or are named by its
// includeFile. A copy whose size and time are those of its original is left alone.
func (w *Worktree) copyIncluded(ctx context.Context) error {
	named, err := w.origin.included(ctx)
	if err != nil {
		return err
	}
	names := slices.Concat(named, w.origin.ignoredAgentFiles(ctx))
	if len(names) == 0 {
		return nil
	}

	// The root keeps a symlink in the worktree from leading a copy out of it.
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	for _, name := range names {
		if err := copyInto(root, name, filepath.Join(w.origin.Root, name)); err != nil {
			return fmt.Errorf("cannot copy the ignored file %s: %w", name, err)
		}
	}
	return nil
}

// ignoredAgentFiles looks in the folder where the repository was found, and in those above it.
func (r *Repository) ignoredAgentFiles(ctx context.Context) []string {
	var found []string
	for dir := r.Subfolder; r.Root != ""; dir = filepath.Dir(dir) {
		for _, name := range agentFiles {
			if path := filepath.Join(dir, name); exists(filepath.Join(r.Root, path)) {
				found = append(found, ":(literal)"+path)
			}
		}
		if dir == "." {
			break
		}
	}
	if len(found) == 0 {
		return nil
	}

	// A worktree is of use without them.
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	ignored, _ := r.git().run(ctx, append(args, found...)...)
	return fields(ignored)
}

// included lists the files that includeFile names, relative to Root.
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
