package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/journal"
)

// indexed returns a catalog whose index has all of its conversations. Those named "a" to "f" are whole, and the
// others have only the two files that a listing reads.
func indexed(t *testing.T) Catalog {
	c := newCatalog(t)
	for i, id := range strings.Fields("a b c d e f") {
		save(t, c, id, int64(i+1)*1000, oneTurn("/"+id, "prompt "+id, "answer")...)
	}

	count, err := os.ReadFile(filepath.Join(c.Dir("a"), journal.CountName))
	must(t, err)
	for i := range minIndexed {
		dir := c.Dir(fmt.Sprint("filler", i))
		writeFile(t, filepath.Join(dir, journal.CountName), string(count))
		saveSummary(dir, Summarise("", numbered(int64(i), oneTurn("/w", "filler", "answer")...)))
	}

	awaitSettled(t, c, fmt.Sprint("filler", minIndexed-1))
	list(t, c)
	equal(t, missing(t, c), nil)
	return c
}

// awaitSettled waits until the index may have a conversation.
func awaitSettled(t *testing.T, c Catalog, id string) {
	t.Helper()
	awaitSettledPath(t, filepath.Join(c.Dir(id), journal.CountName))
}

func awaitSettledPath(t *testing.T, path string) {
	t.Helper()
	latest := stampAt(unix.AT_FDCWD, path)
	if latest == (stamp{}) {
		t.Fatalf("%s has no stamp", path)
	}

	for !latest.isSettled(time.Now()) {
		time.Sleep(settlingTime / 10)
	}
}

// takeNote makes a listing note which folders there are.
func takeNote(t *testing.T, c Catalog) {
	t.Helper()
	awaitSettledPath(t, c.root())
	list(t, c)

	note, _ := readChecked(c.notePath())
	start := appendStamp([]byte(noteHeader), stampAt(unix.AT_FDCWD, c.root()))
	equal(t, strings.HasPrefix(note, string(start)), true)
}

func missing(t *testing.T, c Catalog) []string {
	t.Helper()
	x, err := c.consultIndex()
	must(t, err)
	return x.missing
}

// checkAgainstTheFiles compares a listing with one that has no index, and returns it.
func checkAgainstTheFiles(t *testing.T, c Catalog) Listing {
	t.Helper()
	got, err := c.List(t.Context())
	must(t, err)

	c.dropIndex()
	want, err := c.List(t.Context())
	must(t, err)

	equal(t, got, want)
	return got
}

func TestTheIndexMissesNoChange(t *testing.T) {
	c := indexed(t)

	// This writer leaves the summary behind, as a kill does.
	j, _, err := journal.Open(c.Dir("a"), c.Log, func([]record.Record) {})
	must(t, err)
	j.Append(record.MainAgent, &record.Titled{Title: "renamed"})
	must(t, j.Close(t.Context()))

	// A backup is copied over a conversation, with the times of its files.
	for _, name := range []string{journal.CountName, summaryName} {
		path := filepath.Join(c.Dir("b"), name)
		old, err := os.Stat(path)
		must(t, err)
		content, err := os.ReadFile(filepath.Join(c.Dir("c"), name))
		must(t, err)

		writeFile(t, path, string(content))
		must(t, os.Chtimes(path, old.ModTime(), old.ModTime()))
	}

	must(t, os.CopyFS(c.Dir("copy"), os.DirFS(c.Dir("c"))))
	must(t, os.RemoveAll(c.Dir("d")))
	must(t, os.Rename(c.Dir("e"), c.Dir("d")))

	for _, name := range []string{journal.CountName, summaryName} {
		must(t, os.Remove(filepath.Join(c.Dir("f"), name)))
	}
	writeFile(t, filepath.Join(c.Dir("f"), "format"), "99\n")

	equal(t, missing(t, c), strings.Fields("a b copy d f"))
	listing := checkAgainstTheFiles(t, c)

	var newest []string
	for _, summary := range listing.Summaries[:5] {
		newest = append(newest, summary.ID+": "+summary.Title)
	}
	equal(t, newest, []string{"a: renamed", "d: prompt e", "copy: prompt c", "c: prompt c", "b: prompt c"})
	equal(t, len(listing.Unreadable), 1)
}

func TestTheNoteOfTheFoldersHidesNoChange(t *testing.T) {
	c := indexed(t)
	must(t, os.CopyFS(c.Dir("copy"), os.DirFS(c.Dir("c"))))
	takeNote(t, c)
	equal(t, missing(t, c), []string{"copy"})

	// A change inside a folder leaves the note as it is.
	j, _, err := journal.Open(c.Dir("a"), c.Log, func([]record.Record) {})
	must(t, err)
	j.Append(record.MainAgent, &record.Titled{Title: "renamed"})
	must(t, j.Close(t.Context()))
	equal(t, missing(t, c), strings.Fields("a copy"))

	// The note is cut short, as by a kill.
	note, err := os.ReadFile(c.notePath())
	must(t, err)
	writeFile(t, c.notePath(), string(note[:len(note)-2]))
	equal(t, missing(t, c), strings.Fields("a copy"))

	// A folder is renamed, and the times of the catalog's folder are put back.
	takeNote(t, c)
	old, err := os.Stat(c.root())
	must(t, err)
	must(t, os.Rename(c.Dir("b"), c.Dir("moved")))
	must(t, os.Chtimes(c.root(), old.ModTime(), old.ModTime()))
	equal(t, missing(t, c), strings.Fields("a copy moved"))
	must(t, os.Rename(c.Dir("moved"), c.Dir("b")))

	// Another index is copied over this one, which leaves the catalog's folder unchanged.
	takeNote(t, c)
	entries := slices.DeleteFunc(readIndexFile(c.indexPath()).entries, func(e indexEntry) bool { return e.id == "d" })
	writeFile(t, c.indexPath(), string(encodeIndex(entries)))
	equal(t, missing(t, c), strings.Fields("a copy d"))
	checkAgainstTheFiles(t, c)
}

func TestTheIndexForgetsWhatIsRemoved(t *testing.T) {
	c := indexed(t)
	has := func(text string) bool {
		content, _ := os.ReadFile(c.indexPath())
		return strings.Contains(string(content), text)
	}

	must(t, os.RemoveAll(c.Dir("a")))
	list(t, c)
	equal(t, []bool{has("prompt a"), has("prompt b")}, []bool{false, true})

	_, err := c.Remove("b", func() error { return nil })
	must(t, err)
	equal(t, has("prompt b"), false)

	// With few conversations left, there is no index.
	list(t, c)
	for i := range 10 {
		must(t, os.RemoveAll(c.Dir(fmt.Sprint("filler", i))))
	}
	list(t, c)
	equal(t, exists(c.indexPath()), false)
}

func TestADamagedIndexIsRebuiltByListingsThatRunAtOnce(t *testing.T) {
	c := indexed(t)
	want := list(t, c)
	content, err := os.ReadFile(c.indexPath())
	must(t, err)
	good := string(content)

	for _, bad := range []string{"", good[:len(good)/2], strings.Replace(good, "prompt a", "prompt x", 1)} {
		writeFile(t, c.indexPath(), bad)

		var listings sync.WaitGroup
		for range 3 {
			listings.Go(func() {
				got, err := c.List(t.Context())
				if err != nil || !slices.Equal(got.Summaries, want) {
					t.Errorf("with an index of %d bytes, the listing differs: %v", len(bad), err)
				}
			})
		}
		listings.Wait()
		equal(t, missing(t, c), nil)
	}
}

func TestAFileThatHasJustChangedIsNotTrusted(t *testing.T) {
	now := time.Unix(1000, 500_000_000)
	at := func(changed time.Time) stamp {
		return stamp{inode: 1, changedNS: changed.UnixNano(), modifiedNS: changed.UnixNano()}
	}

	equal(t, at(now.Add(-time.Millisecond)).isSettled(now), false)
	equal(t, at(now.Add(time.Hour)).isSettled(now), false)
	equal(t, at(now.Add(-time.Second)).isSettled(now), true)
	equal(t, stamp{}.isSettled(now), false)

	// These are the times of a file system that has only whole seconds.
	equal(t, at(time.Unix(999, 0)).isSettled(now), false)
	equal(t, at(time.Unix(990, 0)).isSettled(now), true)
}

func TestTheIndexHasEveryMemberOfASummary(t *testing.T) {
	// After the first two, each summary has one member set, so that none can stand in for another.
	summaries := []Summary{
		{Title: "one", Preview: "one two", Workspace: "/a", Origin: "/a"},
		{Title: "one two", Preview: "one", Workspace: "/a/b", Origin: "/a/c"},
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Summary]()) {
		if !field.IsExported() {
			continue
		}

		var summary Summary
		switch member := reflect.ValueOf(&summary).Elem().FieldByIndex(field.Index); {
		case member.CanInt():
			member.SetInt(-1 << 30)
		case member.CanUint():
			member.SetUint(1 << 30)
		case member.Kind() == reflect.Bool:
			member.SetBool(true)
		default:
			member.SetString("caf\xe9")
		}
		summaries = append(summaries, summary)
	}

	var entries []indexEntry
	for _, summary := range summaries {
		entry := newIndexEntry(summary, stamp{inode: 1 << 63, changedNS: 2, modifiedNS: -3})
		equal(t, entry.summary(), summary)
		entries = append(entries, entry)
	}

	path := filepath.Join(t.TempDir(), indexName)
	writeFile(t, path, string(encodeIndex(entries)))
	equal(t, readIndexFile(path).entries, entries)
}

func TestTheNewestAreTheStartOfAWholeListing(t *testing.T) {
	c := indexed(t)

	// The index lacks these, of which one is the newest and the others fall between its entries.
	save(t, c, "new", 9000, oneTurn("/new", "prompt", "answer")...)
	save(t, c, "between", 4500, oneTurn("/between", "prompt", "answer")...)
	save(t, c, "unwanted", 5500, oneTurn("/e", "prompt", "answer")...)

	isWanted := func(s Summary) bool { return s.Workspace != "/e" }
	want := slices.DeleteFunc(list(t, c), func(s Summary) bool { return !isWanted(s) })

	for _, limit := range []int{1, 2, 3, 4, 100, len(want) + 1} {
		got, err := c.ListNewest(t.Context(), limit, isWanted)
		must(t, err)
		equal(t, got.Summaries, want[:min(len(want), limit)])
	}
}
