package journal

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	valueThreshold = 4 << 10
	// transactionBudget is for values under the threshold. Badger refuses a
	// transaction above 15% of its memory table.
	transactionBudget = 100 << 10
	// transactionBytes keeps a transaction well within one value log.
	transactionBytes = 8 << 20
	entryOverhead    = 128
	mostResident     = 512 << 10
)

// tuned is for a small log that is only appended to: nothing is compacted or
// cached, an idle database hardly wakes up, and it holds about 1 MiB of memory.
// The lock on the conversation's folder stands in for Badger's own.
func tuned(dir string, log *zap.Logger) badger.Options {
	return badger.DefaultOptions(dir).WithSyncWrites(true).WithLogger(badgerLog{log.Sugar()}).
		WithMemTableSize(1 << 20).WithNumMemtables(2).WithBaseTableSize(1 << 20).
		WithValueThreshold(valueThreshold).WithValueLogFileSize(32 << 20).
		WithNumCompactors(0).WithNumLevelZeroTables(8).WithNumLevelZeroTablesStall(1 << 20).
		WithCompression(options.None).WithBlockCacheSize(0).WithIndexCacheSize(0).
		WithBloomFalsePositive(0).WithDetectConflicts(false).WithMetricsEnabled(false).
		WithVerifyValueChecksum(true).WithChecksumVerificationMode(options.OnBlockRead).
		WithBypassLockGuard(true)
}

type badgerLog struct{ *zap.SugaredLogger }

func (l badgerLog) Warningf(format string, arguments ...any) { l.Warnf(format, arguments...) }

// database is a conversation's storage, open for writing.
type database struct {
	dir   string
	db    *badger.DB
	count *os.File
	// resident is about how much of what has been written is still mapped in.
	resident int
}

// openDatabase needs the lock on dir, and a database that is new or has been validated.
func openDatabase(dir string, log *zap.Logger) (*database, error) {
	if err := disk.CheckSpace(dir, 0); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, databaseName)
	synced := make(chan error, 1)
	if _, err := os.Stat(path); err == nil {
		synced <- nil
	} else if err := layOut(dir); err != nil {
		return nil, err
	} else {
		go func() { synced <- errors.Join(disk.SyncDir(dir), disk.SyncDir(filepath.Dir(dir))) }() // beside Badger's own
	}
	removeEmptyLogs(path)
	// Statistics for a garbage collection that never runs. Badger exits if they are cut short.
	if info, err := os.Stat(filepath.Join(path, "DISCARD")); err == nil && info.Size() != 1<<20 {
		_ = os.Remove(filepath.Join(path, "DISCARD"))
	}
	count, err := os.OpenFile(filepath.Join(dir, countName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	db, err := badger.Open(tuned(path, log))
	if err != nil {
		return nil, errors.Join(err, count.Close())
	} else if err := <-synced; err != nil {
		return nil, errors.Join(err, count.Close(), db.Close())
	}
	return &database{dir: dir, db: db, count: count}, nil
}

func layOut(dir string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(dir, formatName), []byte(strconv.Itoa(formatVersion)+"\n"), 0o600),
		os.Mkdir(filepath.Join(dir, databaseName), 0o700),
	)
}

// removeEmptyLogs clears what a kill during Open or Close can leave behind, and
// what would make the next Open fail.
func removeEmptyLogs(path string) {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasSuffix(name, ".mem") || strings.HasSuffix(name, ".vlog") || name == badger.KeyRegistryFileName {
			if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.Size() == 0 {
				_ = os.Remove(filepath.Join(path, name)) // if this fails, Open says so
			}
		}
	}
}

// commit writes as many of the records as fit one transaction, and returns how
// many those were once they are on disk.
func (d *database) commit(records []record.Record) (int, error) {
	txn := d.db.NewTransaction(true)
	defer txn.Discard()
	var n, budget, size int
	for ; n < len(records) && budget < transactionBudget && size < transactionBytes; n++ {
		value, err := encode(records[n], BlobsOf(d.dir))
		if err == nil {
			err = txn.Set(key(records[n].Seq), value)
		}
		if err != nil {
			return 0, err
		}
		size, budget = size+len(value), budget+entryOverhead
		if len(value) <= valueThreshold {
			budget += len(value)
		}
	}
	if err := disk.CheckSpace(d.db.Opts().Dir, size); err != nil {
		return 0, err
	}
	if err := txn.Commit(); err != nil {
		return 0, err
	}
	if d.resident += size; d.resident > mostResident {
		d.resident = 0
		unmapPages(d.db.Opts().Dir)
	}
	// Unsynced: after a loss of power it may be too low, which does no harm.
	_, _ = d.count.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(records[n-1].Seq)), 0)
	return n, nil
}

// scan calls visit with each value in order. The slice is valid only during the call.
func scan(db *badger.DB, visit func(value []byte) error) error {
	return db.View(func(txn *badger.Txn) error {
		iterator := txn.NewIterator(badger.IteratorOptions{})
		defer iterator.Close()
		for iterator.Rewind(); iterator.Valid(); iterator.Next() {
			if err := iterator.Item().Value(visit); err != nil {
				return err
			}
		}
		return nil
	})
}

// close leaves the database open if the disk is full, since closing writes a
// table. To the next open that looks like a crash, which loses nothing.
func (d *database) close() error {
	err := d.count.Close()
	if disk.CheckSpace(d.db.Opts().Dir, 0) != nil {
		return err
	}
	return errors.Join(err, d.db.Close())
}
