package settings

// This file handles additional directories: folders that are treated like the workspace. They come from
// flags, or are saved for each workspace in the settings.json of the profile, ~/.fx.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fx/fx/messages"
)

// MaxDirectories is how many additional directories a workspace may have.
const MaxDirectories = 16

// ResolveDirectory checks that a path can be an additional directory, and returns it as an absolute path
// without symlinks. A relative path starts at the workspace.
func ResolveDirectory(path, workspace string) (string, error) {
	refusal := func(code, reason string) error {
		return &messages.Error{Code: code, Message: fmt.Sprintf("cannot add %q to the workspace: %s", path, reason)}
	}
	if path == "" {
		return "", refusal(messages.CodeInvalidPath, "the path is empty")
	}

	absolute := path
	if !filepath.IsAbs(path) {
		absolute = workspace + "/" + path // filepath.Join would drop a ".." that follows a symlink.
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return "", refusal(messages.CodePathNotFound, "there is no such folder")
	}

	info, err := os.Stat(resolved)
	switch {
	case err != nil || !info.IsDir():
		return "", refusal(messages.CodeNotDirectory, "it is not a folder")
	case resolved == workspace:
		return "", refusal(messages.CodePrimaryDirectory, "it is the workspace itself")
	}
	return resolved, nil
}

// readDirectories reads additional_directories. It does not check that they exist: one that is gone
// stays in the file, and counts again when it is back.
func (s *Loaded) readDirectories(v value) error {
	items, err := v.items(MaxDirectories)
	if err != nil {
		return withCause(causeBadDirectories, err)
	}

	s.SavedDirectories = nil
	for _, item := range items {
		var dir string
		if item.decodeString(&dir) != nil || !filepath.IsAbs(dir) {
			return withCause(causeBadDirectories, item.errorf("must hold absolute paths"))
		}
		s.SavedDirectories = append(s.SavedDirectories, dir)
	}
	return nil
}

// resolveDirectories sets the directories that are in effect. It skips a saved one that cannot be
// used, but one from a flag is an error.
func (s *Loaded) resolveDirectories(flags Flags) error {
	s.Directories = nil

	if !flags.NoSavedDirectories {
		for _, path := range s.SavedDirectories {
			dirs, _, err := addDirectory(s.Directories, path, s.workspace)
			if err == nil {
				s.Directories = dirs
			}
		}
	}

	for _, path := range flags.AddDirectories {
		dirs, _, err := addDirectory(s.Directories, path, s.workspace)
		if err != nil {
			return err
		}
		s.Directories = dirs
	}
	return nil
}

// ChangeDirectories changes the saved additional directories of a workspace. The action is "add",
// "remove" or "clear". It returns the folder that the path names, and whether the list has changed.
func ChangeDirectories(profile, workspace, action, path string) (dir string, changed bool, err error) {
	err = updateProfile(profile, workspace, func(doc *document, s *Loaded) error {
		var dirs []string
		var err error
		switch action {
		case "clear":
			dirs = []string{}
		case "add":
			dirs, dir, err = addDirectory(s.SavedDirectories, path, workspace)
		default:
			dirs, dir, err = removeDirectory(s.SavedDirectories, path, workspace)
		}
		// Each action only adds or only removes, so the same length means that nothing has changed.
		if err != nil || len(dirs) == len(s.SavedDirectories) {
			return err
		}

		changed = true
		return doc.set(dirs, s.workspacePath("additional_directories")...)
	})
	return dir, changed, err
}

// addDirectory returns a list that has the folder at a path, and that folder.
func addDirectory(dirs []string, path, workspace string) ([]string, string, error) {
	dir, err := ResolveDirectory(path, workspace)
	switch {
	case err != nil:
		return nil, "", err
	case slices.Contains(dirs, dir):
		return dirs, dir, nil
	case len(dirs) >= MaxDirectories:
		return nil, dir, &messages.Error{
			Code: messages.CodeTooManyDirectories,
			Message: fmt.Sprintf("a workspace may have %d additional directories; "+
				"remove one with `fx workspace remove PATH`", MaxDirectories),
		}
	}
	return append(slices.Clip(dirs), dir), dir, nil
}

// removeDirectory returns a list without the folder at a path, and that folder.
func removeDirectory(dirs []string, path, workspace string) ([]string, string, error) {
	dir, err := ResolveDirectory(path, workspace)
	if err != nil {
		// A folder that is gone can still be removed from the list.
		dir = filepath.Clean(path)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(workspace, dir)
		}
	}

	target := resolveMissing(dir)
	remaining := slices.DeleteFunc(slices.Clone(dirs), func(saved string) bool {
		return filepath.Clean(saved) == dir || resolveMissing(saved) == target
	})
	if len(remaining) == len(dirs) {
		return nil, dir, &messages.Error{
			Code:    messages.CodeUnknownAdditionalDirectory,
			Message: dir + " is not a saved additional directory; `fx workspace` lists them",
		}
	}
	return remaining, dir, nil
}

// resolveMissing is filepath.EvalSymlinks for an absolute path whose end may be gone, or may be a link
// to something that is gone.
func resolveMissing(path string) string {
	const maxSteps = 255 // This ends a loop of links.

	missing := ""
	for range maxSteps {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}

		path = filepath.Clean(path)
		target, err := os.Readlink(path)
		switch {
		case err != nil:
			missing = filepath.Join(filepath.Base(path), missing)
			path = filepath.Dir(path)
		case filepath.IsAbs(target):
			path = target
		default:
			path = filepath.Dir(path) + "/" + target
		}
	}
	return filepath.Join(path, missing)
}
