package catalog

// This file makes the creation and the removal of a conversation's folder atomic.

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/journal"
)

const (
	// scrapName is the folder of the conversations that are being built or removed. One rename
	// moves a conversation out of it or into it, so after a kill the conversation is either whole
	// or absent.
	scrapName = ".scrap"
	// minScrapAge protects a folder there that is in use but not locked, as it is for a
	// moment when it is new and again before it moves.
	minScrapAge      = time.Minute
	scrapLockTimeout = time.Second
)

// createAtomically builds a conversation in the scrap folder and then moves it into place.
// The function fill returns its records, and may put other files in dir.
func (c Catalog) createAtomically(id string, fill func(dir string) ([]record.Record, error)) error {
	dir, err := c.newScrapPath()
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	lock, err := disk.LockDir(dir, scrapLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()

	records, err := fill(dir)
	if err == nil {
		err = journal.Write(dir, records)
	}
	if err != nil {
		return fmt.Errorf("cannot write a copy in %s: %w", c.root(), err)
	}
	saveSummary(dir, Summarise(id, records))

	// The lock would move with the folder, and make the new conversation seem busy.
	_ = lock.Close()
	if err := os.Rename(dir, c.Dir(id)); err != nil {
		return err
	}
	return disk.SyncDir(c.root())
}

// removeAtomically moves a conversation's folder to the scrap folder and deletes it there.
// A full disk may not allow the move, and then it deletes the folder where it is.
func (c Catalog) removeAtomically(dir string, lock *disk.FolderLock) error {
	scrap, err := c.newScrapPath()
	if err == nil && os.Rename(dir, scrap) == nil {
		dir = scrap
	}
	return removeLocked(dir, lock)
}

// removeLocked deletes a folder and releases its lock. NFS keeps a deleted file in its folder for as long
// as it is open, as the lock's is, so the folder itself may go only afterwards.
func removeLocked(dir string, lock *disk.FolderLock) error {
	_ = os.RemoveAll(dir)
	_ = lock.Close()
	return os.RemoveAll(dir)
}

// newScrapPath returns an unused path in the scrap folder, which it tidies first.
func (c Catalog) newScrapPath() (string, error) {
	folder := filepath.Join(c.root(), scrapName)
	removeAbandoned(folder)
	return filepath.Join(folder, NewID()), os.MkdirAll(folder, 0o700)
}

// removeAbandoned deletes what killed processes have left in the scrap folder, which is all
// that is old and not locked. What it cannot delete waits for the next time.
func removeAbandoned(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < minScrapAge {
			continue
		}

		dir := filepath.Join(folder, entry.Name())
		if lock, err := disk.LockDir(dir, 0); err == nil {
			_ = removeLocked(dir, lock)
		}
	}
}
