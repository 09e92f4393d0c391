// Package storage reads from the environment where fx keeps its files, and which addresses a
// test has overridden. It is not an API.
//
// Its subpackages read and write the files, nearly all of which are in the profile, ~/.fx.
// docs/storage.md lists them.
package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/worktree"
)

// Environment is a list of NAME=value entries, as os.Environ returns it.
type Environment []string

// Get returns the value of a variable without surrounding white space, or "". If there are
// several entries for it, the last one counts.
func (e Environment) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Home returns the user's home folder. It returns "" if HOME is unset or relative, so that
// private files never land in the current directory.
func (e Environment) Home() string {
	home := e.Get("HOME")
	if !filepath.IsAbs(home) {
		return ""
	}
	return resolveLinks(home)
}

// Profile returns the folder of the user's private files, which is FX_HOME or else ~/.fx.
// It returns "" if there is no place for the folder. The folder may not exist yet.
func (e Environment) Profile() (string, error) {
	profile := e.Get("FX_HOME")
	if filepath.IsAbs(profile) {
		return resolveLinks(profile), nil
	}
	if profile != "" {
		return "", &messages.Error{
			Code:    messages.CodeInvalidSettings,
			Message: fmt.Sprintf("FX_HOME is %q, which is not an absolute path; give one, or unset it", profile),
		}
	}

	home := e.Home()
	if home == "" {
		return "", nil
	}
	return resolveLinks(filepath.Join(home, ".fx")), nil
}

// Paths locates a workspace and the user's files. An empty workspace is the current directory.
func (e Environment) Paths(workspace string) (config.Paths, error) {
	resolved, err := resolveWorkspace(workspace)
	if err != nil {
		return config.Paths{}, &messages.Error{
			Code:    messages.CodeInvalidWorkspace,
			Message: fmt.Sprintf("cannot use the workspace: %v; change to a folder that exists", err),
		}
	}

	profile, err := e.Profile()
	return config.Paths{
		Workspace:   resolved,
		Home:        e.Home(),
		Profile:     profile,
		IgnoresCase: ignoresCase(resolved),
		Worktree:    worktree.Locate(profile, resolved).Paths(),
	}, err
}

// ignoresCase reports whether a folder is also found with its own name in another letter case. If the name
// has no letters, it asks that of the folder above.
func ignoresCase(dir string) bool {
	parent, name := filepath.Split(dir)

	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	if other == name {
		return parent != dir && ignoresCase(filepath.Clean(parent))
	}

	respelled, err := os.Lstat(parent + other)
	if err != nil {
		return false
	}
	info, err := os.Lstat(dir)
	return err == nil && os.SameFile(info, respelled)
}

// resolveWorkspace returns the absolute path of a folder, without symbolic links.
func resolveWorkspace(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return "", err
	}

	// The dot makes this fail for a file, and for a folder that cannot be entered.
	if _, err := os.Stat(resolved + "/."); err != nil {
		return "", err
	}
	return resolved, nil
}

// resolveLinks returns path without symbolic links. If that fails, as it does for a path
// that does not exist, it only cleans the path.
func resolveLinks(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return filepath.Clean(path)
	}
	return resolved
}
