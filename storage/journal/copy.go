package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sys/unix"

	"github.com/fx/fx/storage/internal/disk"
)

// placeDatabase copies, or links to, a database that may be in use. Data moves from a .mem file
// to a table that the MANIFEST then lists, and is in a .vlog file before anything
// points to it. Copying in the order of that movement misses nothing.
func placeDatabase(from, to string, place func(from, to string) error) error {
	for _, suffix := range []string{".mem", badger.ManifestFilename, ".sst", ".vlog", badger.KeyRegistryFileName} {
		entries, err := os.ReadDir(from)
		if err != nil {
			return err
		}
		for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !strings.HasSuffix(e.Name(), suffix) }) {
			err := place(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	// On a full disk the reader would die, and that would pass for damage.
	return disk.CheckSpace(to, 0)
}

// copySparse skips holes: an open value log is 64 MiB long and mostly empty.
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
	size, err := source.Seek(0, io.SeekEnd)
	for start, end := int64(0), int64(0); err == nil && end < size; {
		if data, seekErr := source.Seek(end, unix.SEEK_DATA); errors.Is(seekErr, unix.ENXIO) {
			break
		} else if seekErr != nil { // the file system cannot tell
			start, end = end, size
		} else if end, err = source.Seek(data, unix.SEEK_HOLE); err == nil {
			start = data
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(target, start), io.NewSectionReader(source, start, end-start))
		}
	}
	return errors.Join(err, target.Truncate(size), target.Close())
}
