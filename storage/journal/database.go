package journal

// This file writes and reads the Badger database of a conversation that this process has open.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

// These are the kinds of file in which Badger keeps values.
const (
	memTableSuffix = ".mem"  // the newest entries, which are in no table yet
	tableSuffix    = ".sst"  // older entries
	valueLogSuffix = ".vlog" // values above valueThreshold
)

// Badger keeps statistics for a garbage collection, which never runs here, in a file of
// this name and size.
const (
	discardName = "DISCARD"
	discardSize = 1 << 20
)

const (
	// valueThreshold is the size above which a value goes to the value log, and takes no
	// room in the memory table.
	valueThreshold = 4 << 10
	// maxMemTableBytes is how much of the memory table a transaction may fill. Badger refuses more
	// than 15% of the table. Each entry counts as entryOverhead, plus its value if that stays in
	// the table.
	maxMemTableBytes = 100 << 10
	entryOverhead    = 128
	// valueLogSize is the size at which a value log is full. While it is open its file is twice as long,
	// and stays so after a kill. The rest is a hole, but many programs that copy files fill holes.
	valueLogSize = 2 << 20
	// maxTransactionBytes ends a transaction, so that with its last value it fits the file of a value log.
	maxTransactionBytes = 512 << 10
	// maxResidentBytes is how much is written before its pages are released.
	maxResidentBytes = 512 << 10
)

// badgerOptions suit a small log that is only appended to: an idle database hardly wakes
// up, and it holds about 1 MiB of memory.
func badgerOptions(path string, log *zap.Logger) badger.Options {
	return badger.DefaultOptions(path).
		WithLogger(badgerLogger{log.Sugar()}).
		WithMetricsEnabled(false).
		// Each commit is synced, and each read is verified.
		WithSyncWrites(true).
		WithVerifyValueChecksum(true).
		WithChecksumVerificationMode(options.OnBlockRead).
		// The files are small.
		WithMemTableSize(1 << 20).
		WithNumMemtables(2).
		WithBaseTableSize(64 << 10). // Without compaction, this only sizes the first buffer of a table.
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(valueLogSize).
		// Nothing is overwritten, so nothing is compacted, and writes must not wait for that.
		WithNumCompactors(0).
		WithNumLevelZeroTables(8).
		WithNumLevelZeroTablesStall(1 << 20).
		// Salvage needs the values uncompressed. Reads are rare, so nothing is cached.
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithIndexCacheSize(0).
		WithBloomFalsePositive(0).
		// There is one writer, which the lock on the conversation's folder ensures.
		WithDetectConflicts(false).
		WithBypassLockGuard(true)
}

// badgerLogger adapts zap to badger.Logger.
type badgerLogger struct{ *zap.SugaredLogger }

func (l badgerLogger) Warningf(format string, args ...any) { l.Warnf(format, args...) }

// database is a conversation's storage, open for writing. One goroutine commits and closes.
// Any goroutine may read until then.
type database struct {
	// path is Badger's folder, inside the conversation's.
	path      string
	badger    *badger.DB
	blobs     blobFolder
	countFile *os.File
	// residentBytes is about how much of what has been written is still mapped in.
	residentBytes int
}

// openDatabase opens or creates the database of the conversation in dir. The caller holds
// the folder's lock, and has validated a database that exists.
func openDatabase(dir string, log *zap.Logger) (*database, error) {
	if err := disk.CheckSpace(dir, 0); err != nil {
		return nil, err
	}

	path := filepath.Join(dir, databaseName)
	synced := make(chan error, 1)
	if _, err := os.Stat(path); err == nil {
		synced <- nil
	} else {
		if err := errors.Join(writeFormat(dir), os.Mkdir(path, 0o700)); err != nil {
			return nil, err
		}
		// The new folders are synced while Badger syncs its own files.
		go func() { synced <- errors.Join(disk.SyncDir(dir), disk.SyncDir(filepath.Dir(dir))) }()
	}
	removeEmptyLogs(path)
	removeShortDiscardFile(path)

	countFile, err := os.OpenFile(filepath.Join(dir, countName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	db, err := badger.Open(badgerOptions(path, log))
	if err != nil {
		return nil, errors.Join(err, countFile.Close())
	}
	if err := <-synced; err != nil {
		return nil, errors.Join(err, countFile.Close(), db.Close())
	}
	return &database{path: path, badger: db, blobs: blobFolderOf(dir), countFile: countFile}, nil
}

// msyncLeavesDriveCache reports whether a commit can still be lost with the power on a system. Badger
// syncs with msync. On Linux that empties the drive's cache too, and on macOS only F_FULLFSYNC does.
func msyncLeavesDriveCache(goos string) bool { return goos == "darwin" }

// flushDrive makes a commit durable where Badger has not. On macOS, File.Sync is F_FULLFSYNC, which has the
// drive store all that it was given before, whatever the file.
func (d *database) flushDrive() error {
	if !msyncLeavesDriveCache(runtime.GOOS) {
		return nil
	}
	return d.countFile.Sync()
}

// removeEmptyLogs removes the empty files that a kill during Badger's Open or Close can leave
// behind, which would make the next Open fail. It ignores errors, since that Open then reports the
// problem.
func removeEmptyLogs(path string) {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		isLog := strings.HasSuffix(name, memTableSuffix) || strings.HasSuffix(name, valueLogSuffix)
		if !isLog && name != badger.KeyRegistryFileName {
			continue
		}

		file := filepath.Join(path, name)
		if info, err := os.Stat(file); err == nil && info.Size() == 0 {
			_ = os.Remove(file)
		}
	}
}

// removeShortDiscardFile removes a DISCARD file of the wrong size, because Badger ends the
// process when it finds one.
func removeShortDiscardFile(path string) {
	file := filepath.Join(path, discardName)
	if info, err := os.Stat(file); err == nil && info.Size() != discardSize {
		_ = os.Remove(file)
	}
}

// commit writes as many of the records as fit one transaction, which is at least one.
// It returns how many those were, once they are on disk.
func (d *database) commit(records []record.Record) (int, error) {
	txn := d.badger.NewTransaction(true)
	defer txn.Discard()

	var n, memTableBytes, totalBytes int
	for n < len(records) && memTableBytes < maxMemTableBytes && totalBytes < maxTransactionBytes {
		value, err := encode(records[n], d.blobs)
		if err != nil {
			return 0, err
		}
		if err := txn.Set(key(records[n].Seq), value); err != nil {
			return 0, err
		}

		n++
		totalBytes += len(value)
		memTableBytes += entryOverhead
		if len(value) <= valueThreshold {
			memTableBytes += len(value)
		}
	}

	if err := disk.CheckSpace(d.path, totalBytes); err != nil {
		return 0, err
	}
	if err := txn.Commit(); err != nil {
		return 0, err
	}
	if err := d.flushDrive(); err != nil {
		return 0, err
	}
	writeCount(d.countFile, records[n-1].Seq)

	d.residentBytes += totalBytes
	if d.residentBytes > maxResidentBytes {
		d.residentBytes = 0
		releasePages(d.path)
	}
	return n, nil
}

// readRange returns the records from first to last, which must all be committed.
func (d *database) readRange(first, last record.Seq) (records []record.Record, err error) {
	defer reportFaultAsDamage(debug.SetPanicOnFault(true), &err)

	decoder := newDecoder(d.blobs, first)
	var readErr error
	for value, err := range storedValues(d.badger, first, last) {
		if err != nil {
			readErr = fmt.Errorf("%w: %w", ErrDamaged, err)
			break
		}
		decoder.add(value)
	}

	records, err = decoder.finish()
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	if next := first + record.Seq(len(records)); next <= last {
		return nil, damaged(next, "is missing")
	}
	return records, nil
}

// readEach returns the committed records that have the given numbers.
func (d *database) readEach(seqs []record.Seq) (records []record.Record, err error) {
	defer reportFaultAsDamage(debug.SetPanicOnFault(true), &err)

	txn := d.badger.NewTransaction(false)
	defer txn.Discard()

	records = make([]record.Record, len(seqs))
	var value []byte
	for i, seq := range seqs {
		item, err := txn.Get(key(seq))
		if err != nil {
			return nil, damaged(seq, "cannot be found: "+err.Error())
		}
		value, err = item.ValueCopy(value)
		if err != nil {
			return nil, damaged(seq, "cannot be read: "+err.Error())
		}
		records[i], err = decode(seq, value, d.blobs)
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// reportFaultAsDamage is deferred by a read. Badger panics on some damaged blocks, and faults on a file that has
// been cut short. panickedOnFault is the goroutine's setting from before the read.
func reportFaultAsDamage(panickedOnFault bool, err *error) {
	debug.SetPanicOnFault(panickedOnFault)

	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: its database cannot be read (%.200q)", ErrDamaged, fmt.Sprint(cause))
	}
}

// storedValues yields the values of a snapshot of db in order, from the record first to last. It stops after
// an error. Each slice is valid until the next.
//
// The values are copies. While Badger lends one out it holds a lock on the value log, for
// which a commit that fills the log would wait.
func storedValues(db *badger.DB, first, last record.Seq) iter.Seq2[[]byte, error] {
	from := key(first)
	through := key(last)

	// With a prefix, Badger looks only at the tables that have such keys.
	prefix := from
	for !bytes.HasPrefix(through, prefix) {
		prefix = prefix[:len(prefix)-1]
	}

	return func(yield func([]byte, error) bool) {
		txn := db.NewTransaction(false)
		defer txn.Discard()
		iterator := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer iterator.Close()

		var buffer []byte
		for iterator.Seek(from); iterator.Valid(); iterator.Next() {
			if bytes.Compare(iterator.Item().Key(), through) > 0 {
				return
			}

			value, err := iterator.Item().ValueCopy(buffer)
			if !yield(value, err) || err != nil {
				return
			}
			buffer = value
		}
	}
}

// close leaves Badger open if the disk is full, because closing it writes a table. To the
// next open that looks like a crash, which loses nothing.
func (d *database) close() error {
	err := d.countFile.Close()
	if disk.CheckSpace(d.path, 0) != nil {
		return err
	}
	err = errors.Join(err, d.badger.Close())

	// Badger makes this file anew, and it is many times the size of a short conversation.
	_ = os.Remove(filepath.Join(d.path, discardName))
	return err
}
