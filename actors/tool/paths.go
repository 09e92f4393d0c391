package tool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fx/fx/messages/config"
)

const mostLinks = 40

// Path is a place in the file system that a call names.
type Path struct {
	// Real is absolute and free of symlinks. It may not exist.
	Real string
	// Shown is Real as the model and the rules see it: relative inside the workspace.
	Shown string
}

// Resolve finds what a path leads to. It may be relative to the workspace,
// absolute, or start with ~.
func Resolve(place config.Place, path string) (Path, error) {
	switch {
	case strings.ContainsRune(path, 0):
		return Path{}, Invalid("A path cannot hold a NUL character.")
	case path == "~" || strings.HasPrefix(path, "~/"):
		if place.Home == "" {
			return Path{}, Invalid("There is no home folder for ~ to stand for. Use an absolute path.")
		}
		path = place.Home + path[1:]
	case !filepath.IsAbs(path):
		path = place.Workspace + "/" + path
	}
	resolved, err := followLinks(filepath.Clean(path), mostLinks)
	return PathOf(place, resolved), err
}

// PathOf describes a path that is already absolute and free of symlinks.
func PathOf(place config.Place, resolved string) Path {
	if relative, err := filepath.Rel(place.Workspace, resolved); err == nil && filepath.IsLocal(relative) {
		return Path{Real: resolved, Shown: relative}
	}
	return Path{Real: resolved, Shown: resolved}
}

// followLinks is filepath.EvalSymlinks for a path whose end may be missing, or be
// a link to something missing.
func followLinks(path string, budget int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || budget == 0 {
		return resolved, err
	}
	parent, err := followLinks(filepath.Dir(path), budget)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // not a link, so simply missing
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return followLinks(target, budget-1)
}
