package journal

// This file spares a long conversation the reading of its records. The section "Checkpoints" of the package
// comment has the rules.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/journal/snapshot"
)

const (
	checkpointName = "checkpoint"
	// minCheckpointRecords is the length below which reading all records is about as quick.
	minCheckpointRecords = 500
	// checkpointTimeout is how long a close may read, unless [Journal.LimitCheckpoint] says otherwise. If that is
	// not enough, the next resume reads all records, and its close has only that run's left to read.
	checkpointTimeout = 8 * time.Second

	// A close reads pageRecords at a time, and releases their memory after each releaseRecords. The keys of
	// a page differ only in their last byte, so Badger can pass over the tables that have none of them.
	pageRecords    = 256
	releaseRecords = 4 * pageRecords
)

// A Fold sums up a conversation's records. It is a pointer to a struct that package snapshot can save, and
// whose zero value stands for no records.
type Fold interface {
	// Add takes the next records. The result must not depend on how they are divided among the calls. A
	// record that cuts the conversation comes only in the first call, so with all that it may hide.
	Add(records []record.Record)
}

// checkpoint is what some folds have made of the first records of a journal.
//
// Its file has a CRC-32C of all that follows, and then the snapshots of the build that wrote it, of head
// and of each fold.
type checkpoint struct {
	head  checkpointHead
	folds string
}

type checkpointHead struct {
	index index
	// seal is that of the files in which those records were found whole.
	seal seal
}

// Resume is Open for a caller that needs only what some folds make of the records. It gives them the records,
// or restores them from the conversation's checkpoint.
func Resume(dir string, log *zap.Logger, onCommit func([]record.Record), folds ...Fold) (*Journal, error) {
	lock, err := disk.LockDir(dir, openLockTimeout)
	if err != nil {
		return nil, err
	}

	j := newJournal(dir, log, onCommit)
	j.lock = lock
	if err := j.restore(folds); err != nil {
		_ = lock.Close()
		return nil, err
	}

	go j.runWriter()
	return j, nil
}

func (j *Journal) restore(folds []Fold) error {
	if Count(j.dir) < minCheckpointRecords {
		return j.readInto(folds)
	}

	err := j.restoreCheckpoint(folds)
	if err == nil {
		return nil
	}
	j.log.Debug("all records are read", zap.Error(err))

	// The seal comes first, so that a change during the read breaks it.
	before, sealErr := sealOf(j.dir)
	reserveDescriptors(len(before.database))

	if err := j.readInto(folds); err != nil {
		return err
	}

	if sealErr == nil && j.index.isWorthCheckpoint() {
		// Without it, the close reads all records again.
		j.base, _ = newCheckpoint(checkpointHead{index: j.index, seal: before}, folds)
	}
	return nil
}

// readInto reads all records, and keeps them until the first commit.
func (j *Journal) readInto(folds []Fold) error {
	records, err := readOnce(j.dir)
	if err != nil {
		return err
	}

	j.initial = records
	j.index.add(records)
	return addTo(folds, records)
}

// addTo turns the panic of a fold into an error. Only records that no fx writes can cause one.
func addTo(folds []Fold, records []record.Record) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its records make no sense: %v", cause)
		}
	}()

	for _, fold := range folds {
		fold.Add(records)
	}
	return nil
}

// restoreCheckpoint changes nothing if it fails.
func (j *Journal) restoreCheckpoint(folds []Fold) error {
	if err := CheckFormat(j.dir); err != nil {
		return err
	}
	saved, err := readCheckpoint(j.dir)
	if err != nil {
		return err
	}
	reserveDescriptors(len(saved.head.seal.database))

	if Count(j.dir) > saved.head.index.count || !saved.head.seal.isIntact(j.dir) {
		return errors.New("the files have changed since the checkpoint")
	}
	if err := saved.restore(folds); err != nil {
		return err
	}

	j.base = saved
	j.index = saved.head.index
	j.unread = true
	return nil
}

func newCheckpoint(head checkpointHead, folds []Fold) (*checkpoint, error) {
	var data []byte
	for _, fold := range folds {
		var err error
		if data, err = snapshot.Append(data, fold); err != nil {
			return nil, err
		}
	}
	return &checkpoint{head: head, folds: string(data)}, nil
}

// restore takes empty folds, and leaves them empty if it fails.
func (c *checkpoint) restore(folds []Fold) error {
	rest := c.folds
	var err error
	for _, fold := range folds {
		if rest, err = snapshot.Read(rest, fold); err != nil {
			break
		}
	}
	if err == nil && rest == "" {
		return nil
	}

	for _, fold := range folds {
		reflect.ValueOf(fold).Elem().SetZero()
	}
	return errors.Join(errors.New("the checkpoint is of other folds"), err)
}

// checkpointStart returns what a checkpoint's file has between its checksum and its head.
func checkpointStart() ([]byte, error) {
	program, err := thisBuild()
	if err != nil {
		return nil, err
	}
	return snapshot.Append(nil, &program)
}

func checkpointSum(content []byte) uint32 { return crc32.Checksum(content[crc32.Size:], castagnoli) }

func readCheckpoint(dir string) (*checkpoint, error) {
	content, err := os.ReadFile(filepath.Join(dir, checkpointName))
	if err != nil {
		return nil, err
	}
	if len(content) < crc32.Size || binary.BigEndian.Uint32(content) != checkpointSum(content) {
		return nil, errors.New("the checkpoint fails its checksum")
	}

	start, err := checkpointStart()
	if err != nil {
		return nil, err
	}
	rest, isOurs := bytes.CutPrefix(content[crc32.Size:], start)
	if !isOurs {
		return nil, errors.New("the checkpoint is from another build of fx")
	}

	var saved checkpoint
	saved.folds, err = snapshot.Read(string(rest), &saved.head)
	return &saved, err
}

// write does not sync, because a checkpoint that is lost costs only time.
func (c *checkpoint) write(dir string) error {
	start, err := checkpointStart()
	if err != nil {
		return err
	}
	content, err := snapshot.Append(slices.Concat(make([]byte, crc32.Size), start), &c.head)
	if err != nil {
		return err
	}

	content = append(content, c.folds...)
	binary.BigEndian.PutUint32(content, checkpointSum(content))
	return disk.Replace(filepath.Join(dir, checkpointName), content, disk.Unsynced)
}

// removeCheckpoint has the next resume read all records.
func removeCheckpoint(dir string) {
	_ = os.Remove(filepath.Join(dir, checkpointName))
}

// removeCheckpointIfDamaged takes the error of a read. Without its checkpoint a damaged conversation cannot be
// resumed, so no more work is saved behind the damage, where a recovery would not reach it.
func removeCheckpointIfDamaged(dir string, err error) {
	if errors.Is(err, ErrDamaged) {
		removeCheckpoint(dir)
	}
}

// closeDatabase is the writer's last step. It leaves a checkpoint if Close was given folds, and if the
// conversation has use for one.
func (j *Journal) closeDatabase() error {
	j.mu.Lock()
	folds := j.folds
	// A commit that has failed may have left its records in the database, where the index does not count them.
	isSound := len(j.queue) == 0 && !j.foundDamage.Load()
	j.mu.Unlock()

	wanted := len(folds) > 0 && isSound && j.index.isWorthCheckpoint()

	if j.db == nil {
		// Nothing was appended, so what Resume has found still holds, for as long as its seal does.
		if wanted && !j.unread && j.base != nil && j.base.head.seal.isOfClosedDatabase() {
			return j.base.write(j.dir)
		}
		return nil
	}
	if !wanted {
		return j.db.close()
	}

	if err := errors.Join(j.readBack(folds), j.db.close()); err != nil {
		return err
	}
	closed, err := sealOf(j.dir)
	if err != nil || !closed.isOfClosedDatabase() {
		return err
	}
	if err := closed.checkManifest(j.dir); err != nil {
		return err
	}

	next, err := newCheckpoint(checkpointHead{index: j.index, seal: closed}, folds)
	if err != nil {
		return err
	}
	return next.write(j.dir)
}

// LimitCheckpoint sets how long Close may read records for a checkpoint. It also applies to a Close that is
// under way, and does not block.
func (j *Journal) LimitCheckpoint(timeout time.Duration) { j.readBackTimeout.Store(int64(timeout)) }

// readBack brings empty folds up to date from the database, and so also checks what this process has written.
func (j *Journal) readBack(folds []Fold) error {
	started := time.Now()

	done, err := j.restoreBase(folds)
	if err != nil {
		return err
	}

	var unfolded []record.Record
	for done < j.index.count {
		if time.Since(started) >= time.Duration(j.readBackTimeout.Load()) {
			return errors.New("there is no time to make a checkpoint")
		}

		pageEnd := min((done+1)|(pageRecords-1), j.index.count)
		page, err := j.db.readRange(done+1, pageEnd)
		if err != nil {
			return err
		}

		done = pageEnd
		if (done+1)%releaseRecords == 0 {
			releasePages(j.db.path)
		}

		// The folds must get the last cut together with all that it may hide.
		unfolded = append(unfolded, page...)
		if done < j.index.lastCut {
			continue
		}
		if err := addTo(folds, unfolded); err != nil {
			return err
		}
		unfolded = nil
	}
	return nil
}

// restoreBase sets empty folds to what Resume has made of the records, if that still holds. It returns the number
// of records that the folds then cover.
func (j *Journal) restoreBase(folds []Fold) (record.Seq, error) {
	base := j.base

	switch {
	case base == nil:
		return 0, nil
	case !base.head.seal.isOfClosedDatabase():
		// Badger rewrites some files of a database that was killed, so all of its records are read again.
		return 0, nil
	case !base.head.seal.keepsItsRecords(j.dir):
		return 0, errors.New("files of the database were changed while it was open")
	case j.index.lastCut > base.head.index.count:
		// A cut hides earlier records, which the folds cannot take back.
		return 0, nil
	}
	return base.head.index.count, base.restore(folds)
}
