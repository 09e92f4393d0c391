package catalog

// This file tells which folders the catalog has, compared with the index. Reading their names takes a fifth of a
// listing's time, so the answer is kept in a note. The note counts only for the same index, and while the stamp of
// the catalog's own folder is unchanged, which it is not after any folder has been added, renamed or removed.
//
// The note has that stamp, the checksum of the index, the ids that the index lacks, and a CRC-32 of all that.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/storage/internal/disk"
)

const (
	noteName   = ".unindexed"
	noteHeader = "fx unindexed 1\n"
)

// folders is how the catalog's folders differ from the entries of an index.
type folders struct {
	// isGone has an element for each entry.
	isGone []bool
	// unindexed are the ids that have no entry.
	unindexed []string
}

func (c Catalog) notePath() string {
	return filepath.Join(c.root(), noteName)
}

func (c Catalog) compareFolders(saved indexFile) (folders, error) {
	if len(saved.entries) == 0 {
		return c.readFolders(nil)
	}

	// The stamp is taken before the names are read, so that a change between the two makes the note stale.
	stampedAt := time.Now()
	root := stampAt(unix.AT_FDCWD, c.root())
	start := appendNumbers(appendStamp([]byte(noteHeader), root), int64(saved.checksum))

	note, _ := readChecked(c.notePath())
	if ids, holds := strings.CutPrefix(note, string(start)); holds {
		return folders{isGone: make([]bool, len(saved.entries)), unindexed: strings.Fields(ids)}, nil
	}

	found, err := c.readFolders(saved.entries)
	if err == nil && root.isSettled(stampedAt) && !slices.Contains(found.isGone, true) {
		c.writeNote(appendChecksum(append(start, strings.Join(found.unindexed, "\n")...)))
	}
	return found, err
}

// readFolders compares the entries with the names of the folders.
func (c Catalog) readFolders(entries []indexEntry) (folders, error) {
	positions := make(map[string]int, len(entries))
	for i, entry := range entries {
		positions[entry.id] = i
	}

	found := folders{isGone: slices.Repeat([]bool{true}, len(entries))}
	err := c.eachID(func(id string) {
		if i, ok := positions[id]; ok {
			found.isGone[i] = false
		} else {
			found.unindexed = append(found.unindexed, id)
		}
	})
	return found, err
}

// writeNote writes in place, because a rename would change the stamp of the catalog's folder. A note that is
// cut short, or mixed with another listing's, fails its checksum. A failure costs only time, and is not reported.
func (c Catalog) writeNote(content []byte) {
	file, err := os.OpenFile(c.notePath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW|disk.NoWait, 0o600)
	if err != nil {
		return
	}

	_, _ = file.Write(content)
	_ = file.Close()
}
