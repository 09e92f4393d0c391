package journal

// This file tells whether the files that hold a conversation's records have changed, without reading them all.

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dgraph-io/badger/v4"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"
)

// emptyValueLogBytes is the size of a value log that has only its header. Badger removes such a file.
const emptyValueLogBytes = 20

// stamp is what the file system says of a file. No program can write to the file or replace it and leave
// changedNS as it was.
type stamp struct {
	// name is relative to the conversation's folder.
	name       string
	size       int64
	inode      uint64
	modifiedNS int64
	changedNS  int64
}

func stampOf(dir, name string) (stamp, error) {
	var info unix.Stat_t
	err := unix.Stat(filepath.Join(dir, name), &info)

	return stamp{
		name:       name,
		size:       info.Size,
		inode:      info.Ino,
		modifiedNS: info.Mtim.Nano(),
		changedNS:  info.Ctim.Nano(),
	}, err
}

// processStarted tells the program that is running from one that was installed in its place since.
var processStarted = time.Now()

// build tells one build of fx from another.
type build struct {
	file stamp
	// version is needed on macOS, where the program's path may be a link that has since been pointed at another.
	version string
}

func thisBuild() (build, error) {
	path, err := os.Executable()
	if err != nil {
		return build{}, err
	}

	file, err := stampOf("", path)
	if err != nil {
		return build{}, err
	}
	if file.changedNS > processStarted.UnixNano() {
		return build{}, errors.New("fx has been replaced since it started")
	}

	running := build{file: file}
	if info, ok := debug.ReadBuildInfo(); ok {
		running.version = info.Main.Version
	}
	return running, nil
}

// seal describes the files that hold a conversation's records, at one moment.
type seal struct {
	database []stamp
	// blobs are those that are large enough to be a record.
	blobs []stamp
	// sum covers the content of the files that vitalFiles names.
	sum uint32
}

// sealOf returns the seal of the conversation in dir.
func sealOf(dir string) (seal, error) {
	s, err := sealDatabase(dir)
	if err != nil {
		return seal{}, err
	}

	blobs, _ := stampFolder(dir, blobsName) // Most conversations have no such folder.
	s.blobs = slices.DeleteFunc(blobs, func(blob stamp) bool { return blob.size <= maxInlineBytes })
	return s, nil
}

func sealDatabase(dir string) (seal, error) {
	files, err := stampFolder(dir, databaseName)
	if err != nil {
		return seal{}, err
	}

	sum := crc32.New(castagnoli)
	for _, name := range vitalFiles(files) {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return seal{}, err
		}
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return seal{}, err
		}
	}
	return seal{database: files, sum: sum.Sum32()}, nil
}

// stampFolder returns the stamps in the order of their names.
func stampFolder(dir, folder string) ([]stamp, error) {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if err != nil {
		return nil, err
	}

	stamps := make([]stamp, 0, len(entries))
	for _, entry := range entries {
		// A file that is gone by now is like one that was never there.
		if file, err := stampOf(dir, folder+"/"+entry.Name()); err == nil {
			stamps = append(stamps, file)
		}
	}
	return stamps, nil
}

// vitalFiles names the files whose stamps are not proof enough. A failing disk changes no stamp, and Badger
// destroys data if it opens a damaged manifest, or a damaged last value log. The last table was written a moment
// before the seal, so a change to it might get the same time.
func vitalFiles(files []stamp) []string {
	var names []string
	for _, suffix := range []string{badger.ManifestFilename, badger.KeyRegistryFileName, valueLogSuffix, tableSuffix} {
		for _, file := range slices.Backward(files) {
			if strings.HasSuffix(file.name, suffix) {
				names = append(names, file.name)
				break
			}
		}
	}
	return names
}

// isIntact reports whether the conversation in dir is exactly as it was.
func (s seal) isIntact(dir string) bool {
	now, err := sealDatabase(dir)
	return err == nil && now.sum == s.sum && slices.Equal(now.database, s.database) && areUnchanged(dir, s.blobs)
}

// keepsItsRecords reports whether the files of a closed database still are as they were, except for those that
// any writer changes.
func (s seal) keepsItsRecords(dir string) bool {
	lasting := slices.DeleteFunc(slices.Clone(s.database), func(file stamp) bool {
		name := filepath.Base(file.name)
		isEmptyLog := filepath.Ext(name) == valueLogSuffix && file.size == emptyValueLogBytes
		return isEmptyLog || name == badger.ManifestFilename || name == discardName
	})
	return areUnchanged(dir, lasting) && areUnchanged(dir, s.blobs)
}

// isOfClosedDatabase is false if Badger is open, or was killed.
func (s seal) isOfClosedDatabase() bool {
	return !slices.ContainsFunc(s.database, func(file stamp) bool { return filepath.Ext(file.name) == memTableSuffix })
}

// checkManifest makes sure that the manifest of a closed database is whole, and lists all of its tables. Badger
// reads it only when it opens the database, and then deletes the tables that it lacks.
func (s seal) checkManifest(dir string) error {
	path := filepath.Join(dir, databaseName)
	file, err := os.Open(filepath.Join(path, badger.ManifestFilename))
	if err != nil {
		return err
	}
	defer file.Close()

	options := badgerOptions(path, zap.NewNop())
	manifest, _, err := badger.ReplayManifestFile(file, options.ExternalMagicVersion, options)
	if err != nil {
		return err
	}

	isNoTable := func(file stamp) bool { return filepath.Ext(file.name) != tableSuffix }
	if tables := slices.DeleteFunc(slices.Clone(s.database), isNoTable); len(tables) != len(manifest.Tables) {
		return fmt.Errorf("%w: its manifest lists %d of %d tables", ErrDamaged, len(manifest.Tables), len(tables))
	}
	return nil
}

func areUnchanged(dir string, files []stamp) bool {
	return !slices.ContainsFunc(files, func(was stamp) bool {
		now, err := stampOf(dir, was.name)
		return err != nil || now != was
	})
}
