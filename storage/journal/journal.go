package journal

// This file is the writing side of a journal, the log of a conversation's records. Append only queues a
// record. One goroutine, the writer, commits the queue to disk in order, and then runs the callbacks of
// Flush.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

// ErrBusy says that another process has the conversation open for writing.
var ErrBusy = disk.ErrLocked

const (
	// openLockTimeout outlasts a listing of conversations, which holds the lock for a moment.
	openLockTimeout = 200 * time.Millisecond
	// createLockTimeout is longer, because no other writer can know of a new conversation.
	createLockTimeout = 2 * time.Second
	// firstCallTimeout is how long the commit of a model's reply waits for the record of its first
	// tool call, so that the two share one sync.
	firstCallTimeout = 2 * time.Millisecond
)

// Journal is a conversation that is open for writing. Any goroutine may use it.
type Journal struct {
	dir string
	log *zap.Logger
	// onCommit is called by the writer after each commit, before the callbacks of Flush.
	onCommit func([]record.Record)
	// wake tells the writer that it has work, and stopped is closed when it has ended.
	wake    chan struct{}
	stopped chan struct{}
	// readers counts the loads in progress. The database stays open until they have ended.
	readers sync.WaitGroup
	// lock is the locked folder. It belongs to the writer, and is nil until the folder exists.
	lock *disk.FolderLock
	// base is what Resume has made of the records, if they are worth a checkpoint. unread says that it came from
	// the checkpoint's file, so that initial is empty. Neither changes once the writer runs.
	base   *checkpoint
	unread bool
	// foundDamage says that a load has failed on a damaged record.
	foundDamage atomic.Bool
	// readBackTimeout is the time.Duration for which Close may read records.
	readBackTimeout atomic.Int64

	// mu guards the rest. It is never held while the disk is used.
	mu sync.Mutex
	// db is nil until the first commit. Only the writer sets it.
	db *database
	// initial has the committed records for as long as db is nil. After that the
	// journal holds no history in memory.
	initial []record.Record
	// index counts the records that are on disk, and queue has those that follow.
	index index
	queue []record.Record
	// callbacks wait for the writer's next attempt to commit.
	callbacks []func(error)
	closed    bool
	// folds are those that Close was given.
	folds []Fold
}

// Create returns the journal of a new conversation. Nothing touches the disk before the
// first record. The writer calls onCommit with the records of each commit, in order.
func Create(dir string, log *zap.Logger, onCommit func([]record.Record)) *Journal {
	j := newJournal(dir, log, onCommit)
	go j.runWriter()
	return j
}

// Open locks and validates an existing conversation, and returns its records, which the
// caller must not modify. It changes nothing on disk before the first new record.
func Open(dir string, log *zap.Logger, onCommit func([]record.Record)) (*Journal, []record.Record, error) {
	lock, err := disk.LockDir(dir, openLockTimeout)
	if err != nil {
		return nil, nil, err
	}
	records, err := readOnce(dir)
	if err != nil {
		removeCheckpointIfDamaged(dir, err)
		_ = lock.Close()
		return nil, nil, err
	}

	j := newJournal(dir, log, onCommit)
	j.lock = lock
	j.initial = records
	j.index.add(records)
	go j.runWriter()
	return j, records, nil
}

func newJournal(dir string, log *zap.Logger, onCommit func([]record.Record)) *Journal {
	j := &Journal{
		dir:      dir,
		log:      log,
		onCommit: onCommit,
		wake:     make(chan struct{}, 1),
		stopped:  make(chan struct{}),
	}
	j.LimitCheckpoint(checkpointTimeout)
	return j
}

// Append numbers records and queues them, and returns the last. It does not block.
func (j *Journal) Append(agent string, bodies ...record.Body) record.Record {
	j.mu.Lock()
	defer j.mu.Unlock()

	var last record.Record
	for _, body := range bodies {
		last = record.Record{
			Seq:    j.index.count + record.Seq(len(j.queue)) + 1,
			TimeMS: time.Now().UnixMilli(),
			Agent:  agent,
			Body:   body,
		}
		j.queue = append(j.queue, last)
	}
	j.wakeWriter()
	return last
}

// Flush calls done, from another goroutine, once everything appended so far is on disk or
// has failed to get there. Flush does not block, and done must not block or call Load.
// After Close, done gets os.ErrClosed.
func (j *Journal) Flush(done func(error)) {
	j.mu.Lock()
	defer j.mu.Unlock()

	if j.closed {
		go done(os.ErrClosed)
		return
	}
	j.callbacks = append(j.callbacks, done)
	j.wakeWriter()
}

// Load returns every record appended so far, whether it is committed or queued. It returns
// only after the callbacks of earlier flushes have run. After Close it returns os.ErrClosed.
func (j *Journal) Load() ([]record.Record, error) {
	if err := j.beginRead(); err != nil {
		return nil, err
	}
	defer j.readers.Done()

	j.mu.Lock()
	db := j.db
	initial := j.initial
	committed := j.index.count
	queued := j.queue
	j.mu.Unlock()

	// The writer may have committed some of the queued records by now, so the read
	// must stop at the number that was noted with the queue.
	var records []record.Record
	var err error
	switch {
	case db != nil:
		records, err = db.readRange(1, committed)
	case j.unread:
		records, err = readFirst(j.dir, committed)
	default:
		records = slices.Clone(initial)
	}

	if err != nil {
		return nil, j.noteDamage(err)
	}
	return append(records, queued...), nil
}

// noteDamage makes sure that no checkpoint lets a later resume pass over damage that has been found.
func (j *Journal) noteDamage(err error) error {
	if errors.Is(err, ErrDamaged) {
		j.foundDamage.Store(true)
		removeCheckpoint(j.dir)
	}
	return err
}

// LoadAgent is Load for the records of one agent. For a subagent, its cost does not grow
// with the records of the others.
func (j *Journal) LoadAgent(agent string) ([]record.Record, error) {
	j.mu.Lock()
	db := j.db
	j.mu.Unlock()

	if agent == record.MainAgent || db == nil {
		records, err := j.Load()
		return recordsOf(agent, records), err
	}

	if err := j.beginRead(); err != nil {
		return nil, err
	}
	defer j.readers.Done()

	j.mu.Lock()
	committed := j.index.bySubagent[agent]
	queued := recordsOf(agent, j.queue)
	j.mu.Unlock()

	records, err := db.readEach(committed)
	if err != nil {
		return nil, j.noteDamage(err)
	}
	return append(records, queued...), nil
}

func recordsOf(agent string, records []record.Record) []record.Record {
	var matching []record.Record
	for _, r := range records {
		if r.Agent == agent {
			matching = append(matching, r)
		}
	}
	return matching
}

// beginRead counts the caller among the readers, and waits for the callbacks of earlier
// flushes. Unless it fails, the caller must call j.readers.Done.
func (j *Journal) beginRead() error {
	flushed := make(chan struct{})

	j.mu.Lock()
	if j.closed {
		j.mu.Unlock()
		return os.ErrClosed
	}
	j.readers.Add(1)
	// A failed commit does not fail the read: its records are still in the queue.
	j.callbacks = append(j.callbacks, func(error) { close(flushed) })
	j.wakeWriter()
	j.mu.Unlock()

	<-flushed
	return nil
}

// Close commits what is queued, waits for the loads in progress and releases the conversation.
// It stops waiting when ctx ends, because Badger retries for ever a table that it cannot write.
//
// The folds are empty ones of the types that [Resume] is given. With them, Close may leave a checkpoint.
func (j *Journal) Close(ctx context.Context, folds ...Fold) error {
	saved := make(chan error, 1)

	j.mu.Lock()
	if j.closed {
		j.mu.Unlock()
		return os.ErrClosed
	}
	j.closed = true
	j.folds = folds
	j.callbacks = append(j.callbacks, func(err error) { saved <- err })
	j.wakeWriter()
	j.mu.Unlock()

	select {
	case <-j.stopped:
	case <-ctx.Done():
	}

	// Committed records are safe even if the database is never closed, so only the
	// outcome of the last commit matters.
	select {
	case err := <-saved:
		return err
	default:
		return j.saveError(errors.New("the disk does not answer"))
	}
}

func (j *Journal) saveError(cause error) error {
	return fmt.Errorf("cannot save the conversation in %s: %w", j.dir, disk.Explain(j.dir, cause))
}

func (j *Journal) wakeWriter() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// runWriter is the goroutine that commits records and runs the callbacks of flushes.
func (j *Journal) runWriter() {
	defer close(j.stopped)

	for {
		<-j.wake
		j.awaitFirstCall()

		j.mu.Lock()
		batch := j.queue
		callbacks := j.callbacks
		closed := j.closed
		j.callbacks = nil
		j.mu.Unlock()

		err := j.commit(batch)
		if err != nil {
			j.log.Error("commit", zap.Error(err))
			err = j.saveError(err)
		}
		for _, done := range callbacks {
			done(err)
		}

		if closed {
			j.release()
			return
		}
	}
}

// awaitFirstCall lets a reply share its sync with the first record about its first tool call, which
// is usually microseconds behind it. That record says that the call is about to run, or is its result.
func (j *Journal) awaitFirstCall() {
	if !j.expectsFirstCall() {
		return
	}

	timeout := time.After(firstCallTimeout)
	for j.expectsFirstCall() {
		select {
		case <-j.wake:
		case <-timeout:
			return
		}
	}
}

// expectsFirstCall reports whether the only queued record is a reply that has calls.
func (j *Journal) expectsFirstCall() bool {
	j.mu.Lock()
	defer j.mu.Unlock()

	if len(j.queue) != 1 || j.closed {
		return false
	}
	reply, ok := j.queue[0].Body.(*record.Reply)
	return ok && len(reply.Calls) > 0
}

// commit writes batch, which is the start of the queue, in as few transactions as it can.
func (j *Journal) commit(batch []record.Record) error {
	if len(batch) == 0 {
		return nil
	}
	if err := j.ensureOpen(); err != nil {
		return err
	}
	if err := j.lock.Check(); err != nil {
		return err
	}

	for len(batch) > 0 {
		n, err := j.db.commit(batch)
		if err != nil {
			return err
		}
		j.onCommit(batch[:n])

		j.mu.Lock()
		j.index.add(batch[:n])
		j.queue = slices.Clone(j.queue[n:]) // The copy lets the committed records be freed.
		j.mu.Unlock()

		batch = batch[n:]
	}
	return nil
}

// ensureOpen creates and locks the folder and opens the database, unless that has been done.
func (j *Journal) ensureOpen() error {
	if j.db != nil {
		return nil
	}

	if j.lock == nil {
		if err := os.MkdirAll(j.dir, 0o700); err != nil {
			return err
		}
		lock, err := disk.LockDir(j.dir, createLockTimeout)
		if err != nil {
			return err
		}
		j.lock = lock
	}

	// If Badger finds the files damaged after all, the next resume reads them and says so.
	if j.unread {
		removeCheckpoint(j.dir)
	}

	db, err := openDatabase(j.dir, j.log)
	if err != nil {
		return err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.db = db
	j.initial = nil
	return nil
}

// release closes the database and unlocks the folder. The journal is closed, so no new
// reader can start.
func (j *Journal) release() {
	j.readers.Wait()

	// Closing writes files, which only the folder's owner may do.
	if j.lock != nil && j.lock.Check() == nil {
		// A failure here loses nothing, because each commit was synced.
		if err := j.closeDatabase(); err != nil {
			j.log.Error("close", zap.Error(err))
		}
	}
	if j.lock != nil {
		_ = j.lock.Close()
	}
}

// Write stores records, which keep their numbers and times, in a folder that has no
// journal. The caller holds the folder's lock.
func Write(dir string, records []record.Record) error {
	db, err := openDatabase(dir, zap.NewNop())
	if err != nil {
		return err
	}

	for len(records) > 0 {
		n, err := db.commit(records)
		if err != nil {
			return errors.Join(err, db.close())
		}
		records = records[n:]
	}
	return db.close()
}
