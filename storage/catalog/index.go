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

// stamp is the identity and the times of a conversation's count of records. Every release writes that file with
// each commit, and no program can copy or restore it and keep its time of change. The zero stamp is that of no file.
type stamp struct {
	inode      uint64
	changedNS  int64
	modifiedNS int64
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
	// known are the entries that still hold, and missing are the ids of the other conversations.
	known   indexFile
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

	// The names of the folders are read while the entries are checked.
	var unknown map[string]bool
	var err error
	var listing sync.WaitGroup
	listing.Go(func() { unknown, err = c.idSet() })

	saved := readIndexFile(c.indexPath())
	current := c.stamps(len(saved.summaries), func(i int) string { return saved.summaries[i].ID })

	listing.Wait()
	if err != nil {
		return index{}, err
	}
	if len(unknown) < minIndexed {
		c.dropIndex()
		return index{missing: slices.Sorted(maps.Keys(unknown))}, nil
	}

	// The entries that hold move to the start of the same slices.
	x := index{known: indexFile{summaries: saved.summaries[:0], stamps: saved.stamps[:0]}}
	for i, summary := range saved.summaries {
		switch {
		case !unknown[summary.ID]:
			x.hasRemoved = true
		case current[i] == saved.stamps[i]:
			delete(unknown, summary.ID)
			x.known.add(summary, current[i])
		}
	}

	x.missing = slices.Sorted(maps.Keys(unknown))
	x.stampedAt = time.Now()
	x.missingStamps = map[string]stamp{}
	for i, stamp := range c.stamps(len(x.missing), func(i int) string { return x.missing[i] }) {
		x.missingStamps[x.missing[i]] = stamp
	}
	return x, nil
}

func (c Catalog) idSet() (map[string]bool, error) {
	ids, err := c.IDs()

	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set, err
}

// stamps returns those of count conversations.
func (c Catalog) stamps(count int, idOf func(i int) string) []stamp {
	stamps := make([]stamp, count)
	if count == 0 {
		return stamps
	}

	// A path from the open folder is quicker to follow than a whole one.
	root, err := os.Open(c.root())
	if err != nil {
		return stamps
	}
	defer root.Close()
	fd := int(root.Fd())

	parallelFor(count, func(i int) {
		var file unix.Stat_t
		if unix.Fstatat(fd, idOf(i)+"/"+journal.CountName, &file, 0) == nil {
			stamps[i] = stamp{inode: file.Ino, changedNS: file.Ctim.Nano(), modifiedNS: file.Mtim.Nano()}
		}
	})
	return stamps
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
	for i, summary := range x.known.summaries {
		stamps[summary.ID] = x.known.stamps[i]
	}

	// In this order, the next listings have next to nothing to sort.
	file := indexFile{summaries: slices.Concat(added, x.known.summaries)}
	slices.SortFunc(file.summaries, NewestFirst)
	for _, summary := range file.summaries {
		file.stamps = append(file.stamps, stamps[summary.ID])
	}

	// What a kill leaves in the scrap folder is tidied up.
	temporary, err := c.newScrapPath()
	if err != nil {
		return
	}
	if os.WriteFile(temporary, file.encode(), 0o600) != nil || os.Rename(temporary, c.indexPath()) != nil {
		_ = os.Remove(temporary)
	}
}

func (c Catalog) dropIndex() {
	_ = os.Remove(c.indexPath()) // There may be none.
}
