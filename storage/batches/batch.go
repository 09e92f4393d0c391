package batches

// This file is one batch, whose state is a fold over the lines of its progress file.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
)

// Batch is the record of one batch. Any goroutine may call its methods.
type Batch struct {
	Plan Plan
	// Tasks are in the order of the task file.
	Tasks []Task
	// Dir is the batch's folder.
	Dir string
	// InUse says that another process had the batch open when it was read.
	InUse bool

	// lock and log are nil if the batch was only read.
	lock *disk.FolderLock
	log  *os.File

	mu sync.Mutex
	// logSize is where the last whole line of the log ends.
	logSize   int64
	progress  map[string]Progress
	worktrees []Worktree
	// tokens and usd are the sums over all tasks.
	tokens int64
	usd    float64
}

// entry is a line of the progress file. One of its fields is set.
type entry struct {
	Progress *Progress `json:"progress,omitzero"`
	Worktree *Worktree `json:"worktree,omitzero"`
}

// replay reads the progress file. A crash may have cut its end, which was then never relied on. A bad line
// before a good one is damage, and passing over it could run a task twice.
func (b *Batch) replay() error {
	path := filepath.Join(b.Dir, progressName)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	cut := false
	for line := range bytes.Lines(data) {
		var e entry
		isWhole := bytes.HasSuffix(line, []byte("\n")) && wire.UnmarshalExact(line, &e) == nil

		switch {
		case !isWhole:
			cut = true
		case cut:
			return damaged(path)
		default:
			b.apply(e)
			b.logSize += int64(len(line))
		}
	}
	return nil
}

func (b *Batch) apply(e entry) {
	if next := e.Progress; next != nil {
		before := b.progress[next.Task].Spent
		b.tokens += next.Spent.Tokens - before.Tokens
		b.usd += next.Spent.USD - before.USD
		b.progress[next.Task] = *next
	}

	if next := e.Worktree; next != nil {
		i := slices.IndexFunc(b.worktrees, func(w Worktree) bool { return w.Name == next.Name })
		if i < 0 {
			b.worktrees = append(b.worktrees, *next)
		} else {
			b.worktrees[i] = *next
		}
	}
}

// append writes an entry and applies it. The caller holds mu. After a failure, the next entry overwrites
// whatever part of this one was written.
func (b *Batch) append(e entry) error {
	if b.log != nil {
		line, err := wire.MarshalExact(e)
		if err == nil {
			_, err = b.log.WriteAt(append(line, '\n'), b.logSize)
		}
		if err != nil {
			return saveError(b.Plan.ID, err)
		}
		b.logSize += int64(len(line)) + 1
	}

	b.apply(e)
	return nil
}

// sync is called without mu, so that several tasks can wait for the disk at once.
func (b *Batch) sync() error {
	if b.log == nil {
		return nil
	}
	if err := b.log.Sync(); err != nil {
		return saveError(b.Plan.ID, err)
	}
	return nil
}

// Progress returns that of a task. One of which nothing is recorded is pending.
func (b *Batch) Progress(task string) Progress {
	b.mu.Lock()
	defer b.mu.Unlock()

	return b.progressOf(task)
}

func (b *Batch) progressOf(task string) Progress {
	if progress, ok := b.progress[task]; ok {
		return progress
	}
	return Progress{Task: task, State: Pending}
}

// Update changes the progress of a task, and returns once that is on disk. The function must not call the
// batch's methods.
func (b *Batch) Update(task string, change func(*Progress)) error {
	if err := b.update(task, change); err != nil {
		return err
	}
	return b.sync()
}

// Charge adds to what a task has spent. That survives a kill at once, and a loss of power after the next Update.
func (b *Batch) Charge(task string, spent Spent) error {
	return b.update(task, func(p *Progress) { p.Spent = p.Spent.Plus(spent) })
}

func (b *Batch) update(task string, change func(*Progress)) error {
	b.mu.Lock()
	defer b.mu.Unlock()

	progress := b.progressOf(task)
	change(&progress)
	return b.append(entry{Progress: &progress})
}

// Spent returns what all tasks have spent together.
func (b *Batch) Spent() (tokens int64, usd float64) {
	b.mu.Lock()
	defer b.mu.Unlock()

	return b.tokens, b.usd
}

// Begun returns the progress of the tasks that have started and are not final, in no order.
func (b *Batch) Begun() []Progress {
	b.mu.Lock()
	defer b.mu.Unlock()

	var begun []Progress
	for _, progress := range b.progress {
		if progress.State == Running || progress.State == Paused {
			begun = append(begun, progress)
		}
	}
	return begun
}

// Worktrees returns all that the batch has ever had, oldest first.
func (b *Batch) Worktrees() []Worktree {
	b.mu.Lock()
	defer b.mu.Unlock()

	return slices.Clone(b.worktrees)
}

// SaveWorktrees records the state of some worktrees, and returns once that is on disk.
func (b *Batch) SaveWorktrees(worktrees ...Worktree) error {
	var err error

	b.mu.Lock()
	for _, worktree := range worktrees {
		err = errors.Join(err, b.append(entry{Worktree: &worktree}))
	}
	b.mu.Unlock()

	return errors.Join(err, b.sync())
}

// Images reads those that the plan names.
func (b *Batch) Images() ([]messages.Image, error) {
	var images []messages.Image
	for i, name := range b.Plan.Images {
		data, err := os.ReadFile(imagePath(b.Dir, i))
		if err != nil {
			return nil, fmt.Errorf("cannot read the image %s of batch %s: %w", name, b.Plan.ID, err)
		}
		images = append(images, messages.Image{Name: name, Data: data})
	}
	return images, nil
}

// SavePlan saves the changes that the caller has made to the plan.
func (b *Batch) SavePlan() error {
	if err := writePlan(b.Dir, b.Plan); err != nil {
		return saveError(b.Plan.ID, err)
	}
	return nil
}

// Interrupted reports whether another process has called [Store.Interrupt] since the batch was opened.
func (b *Batch) Interrupted() bool {
	_, err := os.Lstat(filepath.Join(b.Dir, cancelName))
	return err == nil
}

// Delete removes the record of a batch that is open. The plan goes first, so a kill leaves no half of a batch.
func (b *Batch) Delete() error {
	if err := os.Remove(filepath.Join(b.Dir, planName)); err != nil {
		return err
	}
	if os.RemoveAll(b.Dir) == nil {
		return nil
	}

	// NFS keeps a deleted file in its folder for as long as it is open.
	_ = b.Close()
	return os.RemoveAll(b.Dir)
}

// Close releases a batch that is open.
func (b *Batch) Close() error { return errors.Join(b.log.Close(), b.lock.Close()) }
