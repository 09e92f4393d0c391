package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/storage/internal/disk"
)

// Save sets one top-level key of the profile.
func Save[T any](profile, name string, setting T) error {
	return update(profile, func(doc *document) ([]byte, error) { return with(doc, setting, name) })
}

// update replaces the profile with what edit returns, unless that is nil. The file is
// edited by hand and shared with other programs, so a symlink stays a symlink, and a
// file that cannot be understood is left alone.
func update(profile string, edit func(*document) ([]byte, error)) error {
	return updateFile(profile, filepath.Join(profile, fileName), largestFile, edit)
}

func updateFile(profile, path string, largest int, edit func(*document) ([]byte, error)) error {
	if profile == "" {
		return errors.New("there is nowhere to save settings; set HOME or FX_HOME")
	}
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(profile, "settings.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := disk.Lock(lock, 2*time.Second); err != nil {
		return fmt.Errorf("%s: %w", lock.Name(), err)
	}

	if _, err := os.Readlink(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	doc, err := readUpTo("user", path, largest)
	if err == nil {
		_, err = doc.root.members()
	}
	if err != nil {
		return errors.New(doc.diagnose(err))
	}
	text, err := edit(doc)
	if err != nil || text == nil {
		return err
	} else if len(text) > largest {
		return fmt.Errorf("%s would be larger than %d KiB", path, largest>>10)
	}
	return disk.Replace(path, text, disk.Synced)
}
