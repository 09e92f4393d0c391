package worktree

import (
	"errors"
	"os"
	"path/filepath"
)

// RemoveOrphan deletes each worktree of this name whose repository has been deleted or moved, with its record.
func RemoveOrphan(profile, name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	repositories, _ := os.ReadDir(filepath.Join(profile, recordsFolder)) // Without the folder, there is no worktree.

	var err error
	for _, entry := range repositories {
		record, _ := readRecord(profile, entry.Name(), name)
		if record != nil && !exists(record.CommonDir) {
			err = errors.Join(err, deleteFolder(record.Dir), os.Remove(recordPath(profile, entry.Name(), name)))
		}
	}
	return err
}
