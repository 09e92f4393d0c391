package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

// ErrBusy says that another process has the conversation open for writing.
var ErrBusy = disk.ErrLocked

const (
	// lockPatience outlasts a listing, which holds the lock for a moment.
	lockPatience   = 200 * time.Millisecond
	sequelPatience = 2 * time.Millisecond
)

// Journal is a conversation open for writing. Any goroutine may use it.
//
// One goroutine commits, in order, and whatever is appended during one sync goes
// into the next. Records that cannot be written stay queued and are tried again
// with the next append, so a full disk loses nothing while the process lives.
type Journal struct {
	dir string
	log *zap.Logger
	// committed runs on the writing goroutine, before records are acknowledged.
	committed func([]record.Record)
	wake      chan struct{}
	stopped   chan struct{}

	mu      sync.Mutex
	last    record.Seq
	queue   []record.Record
	waiting []func(error)
	// unloaded is every record, until the first Load takes it. After that the
	// journal holds no history in memory.
	unloaded []record.Record
	loaded   bool
	closed   bool

	// These belong to the writing goroutine.
	lock *os.File
	db   *database
	// owned has the committed records of each subagent.
	owned map[string][]record.Seq
}

// Create returns the journal of a new conversation. Nothing touches the disk
// before the first record.
func Create(dir string, log *zap.Logger, committed func([]record.Record)) *Journal {
	j := &Journal{dir: dir, log: log, committed: committed, owned: map[string][]record.Seq{}, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	go j.write()
	return j
}

// Open locks and validates an existing conversation, and returns its records.
// It changes nothing on disk before the first new record.
func Open(dir string, log *zap.Logger, committed func([]record.Record)) (*Journal, []record.Record, error) {
	lock, err := disk.LockDir(dir, lockPatience)
	if err != nil {
		return nil, nil, err
	}
	records, err := readOnce(dir)
	if err != nil {
		_ = lock.Close()
		return nil, nil, err
	}
	j := Create(dir, log, committed)
	j.index(records)
	j.lock, j.last, j.unloaded = lock, record.Seq(len(records)), slices.Clip(records)
	return j, records, nil
}

// Append numbers records and queues them, and returns the last. It does not block.
// Small records at the head of the queue are committed with the one after them.
func (j *Journal) Append(agent string, bodies ...record.Body) (r record.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, body := range bodies {
		j.last++
		r = record.Record{Seq: j.last, TimeMS: time.Now().UnixMilli(), Agent: agent, Body: body}
		j.queue = append(j.queue, r)
		if !j.loaded {
			j.unloaded = append(j.unloaded, r)
		}
	}
	j.signal()
	return r
}

// Flush calls done, from another goroutine, once everything appended so far is on
// disk or has failed to get there. It does not block, and done must not.
func (j *Journal) Flush(done func(error)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		go done(os.ErrClosed)
		return
	}
	j.waiting = append(j.waiting, done)
	j.signal()
}

func (j *Journal) signal() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// Load returns every record appended so far. Except the first time, it returns
// only after the callbacks of earlier flushes have run.
func (j *Journal) Load() ([]record.Record, error) {
	j.mu.Lock()
	records, first := j.unloaded, !j.loaded
	j.unloaded, j.loaded = nil, true
	j.mu.Unlock()
	if first {
		return records, nil
	}
	return j.whenFlushed(j.reread)
}

// whenFlushed calls read on the writing goroutine, also after a flush that failed.
func (j *Journal) whenFlushed(read func() ([]record.Record, error)) (records []record.Record, err error) {
	result := make(chan error, 1)
	j.Flush(func(err error) {
		if !errors.Is(err, os.ErrClosed) {
			records, err = read()
		}
		result <- err
	})
	err = <-result
	return records, err
}

// reread runs on the writing goroutine, where each record is either committed or queued.
func (j *Journal) reread() (records []record.Record, err error) {
	if j.db != nil {
		collector := newCollector(j.dir)
		unreadable := scan(j.db.db, func(value []byte) error { collector.add(value); return nil })
		records, err = collector.finish()
		err = errors.Join(unreadable, err)
	} else if j.lock != nil {
		records, err = readOnce(j.dir)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return append(records, j.queue...), err
}

// Close writes what is queued and releases the conversation. It stops waiting when
// ctx ends: Badger tries for ever to write a table that it cannot.
func (j *Journal) Close(ctx context.Context) error {
	result := make(chan error, 1)
	j.Flush(func(err error) { result <- err })
	j.mu.Lock()
	j.closed = true
	j.signal()
	j.mu.Unlock()
	select {
	case <-j.stopped:
	case <-ctx.Done():
	}
	select {
	case err := <-result: // what is on disk by now needs no tidy end
		return err
	default:
		return fmt.Errorf("cannot save the conversation in %s: the disk does not answer", j.dir)
	}
}

func (j *Journal) write() {
	defer close(j.stopped)
	for closed := false; !closed; {
		<-j.wake
		j.awaitSequel()
		j.mu.Lock()
		batch, waiting := j.queue, j.waiting
		j.waiting, closed = nil, j.closed
		j.mu.Unlock()

		err := j.commit(batch)
		if err != nil {
			j.log.Error("commit", zap.Error(err))
			err = fmt.Errorf("cannot save the conversation in %s: %w", j.dir, err)
		}
		for _, done := range waiting {
			done(err)
		}
	}
	if j.db != nil {
		if err := j.db.close(); err != nil {
			j.log.Error("close", zap.Error(err)) // every record was on disk already
		}
	}
	_ = j.lock.Close()
}

// awaitSequel lets a reply share its sync with the intent or the result of its first
// call, which is usually microseconds behind it.
func (j *Journal) awaitSequel() {
	expected := func() bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		if len(j.queue) != 1 || j.closed {
			return false
		}
		reply, ok := j.queue[0].Body.(*record.Reply)
		return ok && len(reply.Calls) > 0
	}
	if !expected() {
		return
	}
	for limit := time.After(sequelPatience); expected(); {
		select {
		case <-j.wake:
		case <-limit:
			return
		}
	}
}

func (j *Journal) commit(batch []record.Record) error {
	for len(batch) > 0 {
		if err := j.open(); err != nil {
			return err
		}
		n, err := j.db.commit(batch)
		if err != nil {
			return err
		}
		j.index(batch[:n])
		j.committed(batch[:n])
		batch = batch[n:]
		j.mu.Lock()
		j.queue = slices.Clone(j.queue[n:])
		j.mu.Unlock()
	}
	return nil
}

func (j *Journal) open() (err error) {
	if j.lock == nil {
		if err := os.MkdirAll(j.dir, 0o700); err != nil {
			return err
		}
		if j.lock, err = disk.LockDir(j.dir, 10*lockPatience); err != nil {
			return err
		}
	}
	if j.db == nil {
		j.db, err = openDatabase(j.dir, j.log)
	}
	return err
}
