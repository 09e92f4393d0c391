package journal

// This file reads a conversation that this process does not have open. Badger, the database, can
// panic or delete data when its files are damaged. So the files are first staged, that is linked or
// copied into a temporary folder, and a child process reads them there.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

// maxReadAttempts is how often Read tries a database that keeps changing.
const maxReadAttempts = 5

// errNoRoom says that the database could not be staged for the child that reads it.
var errNoRoom = errors.New("there is no room to check it")

// Read returns the records of the conversation in dir, even while another process writes it.
// It takes no lock. With ErrDamaged it returns the records before the damage, and removes the
// checkpoint. It changes nothing else.
func Read(dir string) ([]record.Record, error) {
	var records []record.Record
	var err error

	// Files that change while they are read can look damaged, so a failure counts only
	// if nothing changed, or if it happens time after time.
	for range maxReadAttempts {
		before := fingerprint(dir)
		records, err = readOnce(dir)
		if err == nil || fingerprint(dir) == before {
			break
		}
	}
	removeCheckpointIfDamaged(dir, err)

	// People want to see what is saved when the disk is full, and Salvage, which picks the records out of
	// the raw files, needs no room.
	if errors.Is(err, errNoRoom) {
		salvaged := Salvage(dir)
		if record.Seq(len(salvaged)) >= Count(dir) {
			return salvaged, nil
		}
	}
	return records, err
}

// readFirst is Read for the first records of a conversation, which must all be there.
func readFirst(dir string, count record.Seq) ([]record.Record, error) {
	records, err := Read(dir)
	if err == nil {
		err = checkCount(records, count)
	}
	if err != nil {
		return nil, err
	}
	return records[:count], nil
}

// fingerprint returns a text that changes whenever a writer changes the conversation.
func fingerprint(dir string) string {
	var text strings.Builder
	entries, _ := os.ReadDir(filepath.Join(dir, databaseName))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(&text, entry.Name(), info.Size())
		}
	}
	fmt.Fprintln(&text, Count(dir))
	return text.String()
}

// readOnce reads and validates the conversation in dir.
func readOnce(dir string) ([]record.Record, error) {
	if err := CheckFormat(dir); err != nil {
		return nil, err
	}

	// The count is read first, because a writer may commit more in the meantime.
	committed := Count(dir)
	records, err := readDatabase(dir)
	if err != nil {
		return records, err
	}
	return records, checkCount(records, committed)
}

// readDatabase reads the database in the cheapest way that its state allows.
func readDatabase(dir string) ([]record.Record, error) {
	entries, err := os.ReadDir(filepath.Join(dir, databaseName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return strings.HasSuffix(entry.Name(), suffix)
		})
	}

	switch {
	case has(memTableSuffix):
		// The database is open, or its writer was killed. Badger cannot open it read-only.
		return readStaged(dir, byCopy)
	case has(tableSuffix):
		records, err := readStaged(dir, byLink)
		if errors.Is(err, ErrDamaged) {
			// A kill during Close can leave files that only a writer tidies up.
			return readStaged(dir, byCopy)
		}
		return records, err
	default:
		// No file holds records. If some were committed, the caller's check of the count says so.
		return nil, nil
	}
}

// staging is a way to put a database's files in a temporary folder, where Badger cannot
// harm the originals.
type staging int

const (
	// byLink is quick, but the database must then be opened read-only.
	byLink staging = iota
	byCopy
)

func (s staging) place(from, to string) error {
	if s == byLink {
		return os.Symlink(from, to)
	}
	return copySparse(from, to)
}

// readStaged has a child read the database of the conversation in dir. The files go into the system's
// temporary folder, or beside the conversation if that is unusable or full.
func readStaged(dir string, how staging) ([]record.Record, error) {
	records, err := readStagedIn(os.TempDir(), dir, how)
	if errors.Is(err, errNoRoom) {
		return readStagedIn(filepath.Dir(dir), dir, how)
	}
	return records, err
}

func readStagedIn(parent, dir string, how staging) ([]record.Record, error) {
	staged := filepath.Join(parent, stagedPrefix+rand.Text())
	defer os.RemoveAll(staged)

	stage := func() error {
		if err := stageDatabase(dir, staged, how); err != nil {
			return fmt.Errorf("%w in %s: %w", errNoRoom, parent, disk.Explain(parent, err))
		}
		return nil
	}
	readOnly := how == byLink
	return readInChild(staged, readOnly, stage, blobFolderOf(dir))
}

// stageDatabase creates the folder staged, with the database of the conversation in dir.
func stageDatabase(dir, staged string, how staging) error {
	if err := os.Mkdir(staged, 0o700); err != nil {
		return err
	}
	if err := stageFiles(filepath.Join(dir, databaseName), staged, how); err != nil {
		return err
	}
	removeEmptyLogs(staged)

	// On a full disk the child would die, and that would look like damage.
	return disk.CheckSpace(staged, 0)
}

// stagingOrder has the ends of the names of a database's files. Data moves from a memory
// table to a table that the MANIFEST then lists, and it is in a value log before anything
// points to it. Copying in this order misses nothing, even if a writer is at work.
var stagingOrder = []string{
	memTableSuffix,
	badger.ManifestFilename,
	tableSuffix,
	valueLogSuffix,
	badger.KeyRegistryFileName,
}

func stageFiles(from, to string, how staging) error {
	for _, suffix := range stagingOrder {
		// The folder is listed again for each kind, since a writer may have added files.
		entries, err := os.ReadDir(from)
		if err != nil {
			return err
		}

		for _, entry := range entries {
			name := entry.Name()
			if !strings.HasSuffix(name, suffix) {
				continue
			}
			err := how.place(filepath.Join(from, name), filepath.Join(to, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// copySparse copies a file without filling its holes. An open value log is mostly empty.
func copySparse(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()

	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copyData(source, target), target.Close())
}

// copyData copies each stretch of data to the same offset, and gives target the size of source.
func copyData(source, target *os.File) error {
	size, err := source.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}

	for offset := int64(0); offset < size; {
		start, end, err := nextData(source, offset, size)
		if err != nil {
			return err
		}
		data := io.NewSectionReader(source, start, end-start)
		if _, err := io.Copy(io.NewOffsetWriter(target, start), data); err != nil {
			return err
		}
		offset = end
	}
	return target.Truncate(size)
}

// nextData returns the first stretch of data at or after offset, in a file of the given size.
func nextData(file *os.File, offset, size int64) (start, end int64, err error) {
	start, err = file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size, nil // The rest is a hole.
	}
	if err != nil {
		return offset, size, nil //nolint:nilerr // The file system cannot tell, so the rest counts as data.
	}

	end, err = file.Seek(start, unix.SEEK_HOLE)
	return start, end, err
}
