package catalog

// This file has the index, a cache of the summaries in one file. With it, a listing asks the system for one
// file's times for each conversation, instead of reading two files.
//
// Only listings write the index, so it does not depend on who has changed a conversation, or how. An entry
// counts only while the conversation's folder exists and its stamp is unchanged. Nothing is locked: the file
// is replaced as a whole, and whichever listing is the last to do so leaves one that is right or merely stale.

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/storage/journal"
)

const (
	indexName = ".index"

	// minIndexed is the number of conversations from which there is an index.
	minIndexed = 200
	// maxUnindexed is how many summaries each listing reads from their own files before one rewrites the index.
	maxUnindexed = 50

	// File times advance in ticks, so a file that has just changed may change again and keep its times. These
	// outlast a tick, the second on a file system that has only whole seconds.
	settlingTime       = 100 * time.Millisecond
	coarseSettlingTime = 3 * time.Second
)

// stamp is the identity and the times of a file. That of a conversation is that of its count of records. Every release
// writes that file with each commit, and no program can copy or restore it and keep its time of change. The zero stamp
// is that of no file.
type stamp struct {
	inode      uint64
	changedNS  int64
	modifiedNS int64
}

// stampAt returns the stamp of a path, which is relative to an open folder.
func stampAt(folder int, path string) stamp {
	var file unix.Stat_t
	if unix.Fstatat(folder, path, &file, 0) != nil {
		return stamp{}
	}
	return stamp{inode: file.Ino, changedNS: file.Ctim.Nano(), modifiedNS: file.Mtim.Nano()}
}

// isSettled reports whether any change after now would give another stamp.
func (s stamp) isSettled(now time.Time) bool {
	wait := settlingTime
	if s.modifiedNS%int64(time.Second) == 0 {
		wait = coarseSettlingTime
	}
	return s != stamp{} && s.changedNS < now.Add(-wait).UnixNano()
}

// index is what one listing knows of the index.
type index struct {
	// known are the entries that still hold, newest first, and missing are the ids of the other conversations.
	known   []indexEntry
	missing []string

	// missingStamps were taken after stampedAt, and before any file of those conversations was read. There are
	// none if the catalog is to have no index.
	missingStamps map[string]stamp
	stampedAt     time.Time
	// hasRemoved says that the file names a conversation which is gone.
	hasRemoved bool
}

func (c Catalog) indexPath() string {
	return filepath.Join(c.root(), indexName)
}

// consultIndex sorts the catalog's own conversations into those whose summaries are known, and those that must be read.
func (c Catalog) consultIndex() (index, error) {
	// On a network, the times of a file may be a minute old unless it is opened.
	if c.Profile == "" || machine.Here(c.root()).IsShared() {
		ids, err := c.IDs()
		return index{missing: ids}, err
	}

	file := readIndexFile(c.indexPath())
	saved := file.entries

	// The folders are compared while the entries are checked.
	var found folders
	var err error
	var comparing sync.WaitGroup
	comparing.Go(func() { found, err = c.compareFolders(file) })

	isUnchanged := make([]bool, len(saved))
	idOf := func(i int) string { return saved[i].id }
	c.eachStamp(len(saved), idOf, func(i int, current stamp) { isUnchanged[i] = current == saved[i].stamp })

	comparing.Wait()
	if err != nil {
		return index{}, err
	}

	// The entries that hold move to the start of the same slice.
	x := index{known: saved[:0], missing: found.unindexed}
	for i, entry := range saved {
		switch {
		case found.isGone[i]:
			x.hasRemoved = true
		case isUnchanged[i]:
			x.known = append(x.known, entry)
		default:
			x.missing = append(x.missing, entry.id)
		}
	}
	slices.Sort(x.missing)

	if len(x.known)+len(x.missing) < minIndexed {
		c.dropIndex()
		return index{known: x.known, missing: x.missing}, nil
	}

	x.stampedAt = time.Now()
	x.missingStamps = c.stamps(x.missing)
	return x, nil
}

// stamps returns those of some conversations, by id.
func (c Catalog) stamps(ids []string) map[string]stamp {
	stamps := make([]stamp, len(ids))
	c.eachStamp(len(ids), func(i int) string { return ids[i] }, func(i int, s stamp) { stamps[i] = s })

	byID := make(map[string]stamp, len(ids))
	for i, id := range ids {
		byID[id] = stamps[i]
	}
	return byID
}

// eachStamp calls found, from several goroutines, with the stamp of each of count conversations.
func (c Catalog) eachStamp(count int, idOf func(i int) string, found func(i int, s stamp)) {
	if count == 0 {
		return
	}

	// A path from the open folder is quicker to follow than a whole one.
	root, err := os.Open(c.root())
	if err != nil {
		return
	}
	defer root.Close()
	fd := int(root.Fd())

	parallelFor(count, func(i int) { found(i, stampAt(fd, idOf(i)+"/"+journal.CountName)) })
}

// updateIndex adds summaries that cover all of their conversations' records, if there are enough to be worth it.
// A failure costs only time, and is not reported.
func (c Catalog) updateIndex(x index, complete []Summary) {
	added := slices.DeleteFunc(complete, func(s Summary) bool { return !x.missingStamps[s.ID].isSettled(x.stampedAt) })

	// The words of a conversation that is gone are not kept.
	if len(added) <= maxUnindexed && !x.hasRemoved {
		return
	}

	stamps := maps.Clone(x.missingStamps)
	summaries := slices.Grow(added, len(x.known))
	for _, entry := range x.known {
		stamps[entry.id] = entry.stamp
		summaries = append(summaries, entry.summary())
	}
	slices.SortFunc(summaries, NewestFirst)

	entries := make([]indexEntry, len(summaries))
	for i, summary := range summaries {
		entries[i] = newIndexEntry(summary, stamps[summary.ID])
	}

	// What a kill leaves in the scrap folder is tidied up.
	temporary, err := c.newScrapPath()
	if err != nil {
		return
	}
	if os.WriteFile(temporary, encodeIndex(entries), 0o600) != nil || os.Rename(temporary, c.indexPath()) != nil {
		_ = os.Remove(temporary)
		return
	}

	// If a later listing had to create the note, that would make it stale at once.
	c.writeNote(nil)
}

func (c Catalog) dropIndex() {
	// There may be none.
	_ = os.Remove(c.indexPath())
	_ = os.Remove(c.notePath())
}
