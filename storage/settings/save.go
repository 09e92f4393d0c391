package settings

// This file saves settings in the user's settings.json, which is in the profile, ~/.fx. Besides its
// top-level keys, that file has an entry for each workspace, whose keys override them.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/worktree"
)

const (
	// lockFileName, in the profile, guards both the settings and the MCP servers.
	lockFileName = "settings.lock"
	lockTimeout  = 2 * time.Second
)

// Save sets one top-level key of the profile's settings.
func Save[T any](profile, name string, setting T) error {
	return updateFile(profile, profileFileName, func(doc *document) error {
		return doc.set(setting, name)
	})
}

// SavePreference saves a setting for every workspace, at a path of keys such as "models", "codex". It
// removes this workspace's own value, which would otherwise hide the new one.
func SavePreference(profile, workspace string, setting jsontext.Value, keys ...string) error {
	return updateProfile(profile, workspace, func(doc *document, s *Loaded) error {
		for _, spelling := range append(olderSpellings(keys), keys) {
			if err := doc.remove(s.workspacePath(spelling...)...); err != nil {
				return err
			}
		}
		if err := doc.set(setting, keys...); err != nil {
			return err
		}
		return copyForOriginal(doc, setting, keys)
	})
}

// copyForOriginal saves a subscription's model under its older key as well. Early releases of the
// original fx, which shares the file, read only that key and do not start without it.
func copyForOriginal(doc *document, setting jsontext.Value, keys []string) error {
	if keys[0] != "models" || (keys[1] != config.Codex && keys[1] != config.Grok) {
		return nil
	}

	older := olderSpellings(keys)[0]
	if setting.Kind() == jsontext.KindNull {
		return doc.remove(older...)
	}
	return doc.set(setting, older...)
}

// olderSpellings returns the other paths of keys that mean the same setting. For example,
// "codex_model" is the same as "codex" under "models".
func olderSpellings(keys []string) [][]string {
	switch {
	case slices.Equal(keys, []string{"models", config.Gateway}):
		return [][]string{{"model"}}
	case keys[0] == "models":
		return [][]string{{keys[1] + "_model"}}
	case keys[0] == "statusLine":
		return [][]string{{"status_line", keys[1]}}
	case keys[0] == "notifications":
		return [][]string{{"sound", keys[1]}}
	}
	return nil
}

// SaveLocal saves a setting for one workspace, in its entry in the profile.
func SaveLocal(profile, workspace string, setting jsontext.Value, keys ...string) error {
	return updateProfile(profile, workspace, func(doc *document, s *Loaded) error {
		return doc.set(setting, s.workspacePath(keys...)...)
	})
}

// workspacePath returns the path from the top of the profile to some keys in the workspace's entry.
func (s *Loaded) workspacePath(keys ...string) []string {
	entry := cmp.Or(s.workspaceKey, s.workspace)
	return append([]string{workspacesKey, entry}, keys...)
}

// updateProfile is updateFile for a change to the settings that depends on what they say now. The
// edit gets the profile's settings for the workspace, without the project's.
func updateProfile(profile, workspace string, edit func(*document, *Loaded) error) error {
	return updateFile(profile, profileFileName, func(doc *document) error {
		s := Defaults()
		s.workspace = worktree.ProjectFolder(profile, workspace)
		if err := s.applyProfile(doc); err != nil {
			return brokenProfileError(doc, err)
		}
		return edit(doc, s)
	})
}

// updateFile lets edit change a file in the profile, while no other process can. It writes nothing
// if the file cannot be parsed, or if edit fails or changes nothing.
func updateFile(profile, fileName string, edit func(*document) error) error {
	if profile == "" {
		return errors.New("there is nowhere to save settings; set HOME or FX_HOME")
	}

	lock, err := lockProfile(profile)
	if err != nil {
		return err
	}
	defer lock.Close()

	// A link, such as one into a repository of dotfiles, must stay a link.
	path := filepath.Join(profile, fileName)
	if isSymlink(path) {
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}

	doc := newDocument(userLayer, path)
	if err := doc.load(); err != nil {
		return errors.New(doc.diagnose(err))
	}
	original := doc.text
	if err := edit(doc); err != nil {
		return err
	}

	switch {
	case bytes.Equal(doc.text, original):
		return nil
	case len(doc.text) > maxFileBytes:
		return fmt.Errorf("%s would be larger than %d KiB", path, maxFileBytes>>10)
	}
	return disk.Replace(path, doc.text, disk.Synced)
}

// lockProfile returns a locked file. Closing it releases the lock.
func lockProfile(profile string) (*os.File, error) {
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return nil, err
	}
	return disk.LockFile(filepath.Join(profile, lockFileName), lockTimeout)
}

func isSymlink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
