package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/journal"
)

// scrapName is the folder of conversations that are being built or removed. Those
// that nobody has locked were left by a kill.
const scrapName = ".scrap"

// build makes a whole conversation aside and then moves it into place, so that a
// kill leaves all of it or none. Fill may put files in the folder.
func (c Catalog) build(id string, fill func(dir string) ([]record.Record, error)) error {
	dir, err := c.scrap()
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	lock, err := disk.LockDir(dir, time.Second)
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
	var summary Summary
	summary.add(records)
	summary.save(dir)
	_ = lock.Close() // or it would seem busy in its new place
	if err := os.Rename(dir, c.Dir(id)); err != nil {
		return err
	}
	return disk.SyncDir(c.root())
}

// scrap returns a free name among the scrap, and clears out what was left there.
func (c Catalog) scrap() (string, error) {
	folder := filepath.Join(c.root(), scrapName)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		// A folder is without its lock for a moment when it is new, and before it moves.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if lock, err := disk.LockDir(filepath.Join(folder, entry.Name()), 0); err == nil {
			_ = errors.Join(os.RemoveAll(lock.Name()), lock.Close()) // or next time
		}
	}
	return filepath.Join(folder, NewID()), os.MkdirAll(folder, 0o700)
}
