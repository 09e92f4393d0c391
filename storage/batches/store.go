package batches

// This file creates, finds, opens and removes the folders of batches.

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
)

// The codes of errors about a batch's record.
const (
	CodeNotFound   = "BatchNotFound"
	CodeBusy       = "BatchBusy"
	CodeUnreadable = "BatchUnreadable"
)

const (
	format = 1

	planName     = "batch.json"
	tasksName    = "tasks.jsonl"
	progressName = "progress.jsonl"
	cancelName   = "cancel"

	idLength     = 8
	idCharacters = "abcdefghijklmnopqrstuvwxyz0123456789"

	// lockTimeout outlasts a reader, which holds the lock for a moment to learn whether it is free.
	lockTimeout = 300 * time.Millisecond
)

var errNewer = errors.New("a newer fx has made it; upgrade fx to use it")

// Store is a folder of batches.
type Store struct{ Dir string }

// In returns the store of a profile, which is the user's folder ~/.fx.
func In(profile string) Store { return Store{Dir: filepath.Join(profile, "batches")} }

// NewID returns a random id for a batch.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// folder returns that of a batch. No id leads out of the store.
func (s Store) folder(id string) (string, error) {
	if id == "" || strings.Trim(id, idCharacters) != "" {
		return "", fs.ErrNotExist
	}
	return filepath.Join(s.Dir, id), nil
}

// Create saves a new batch under the id in its plan, and opens it.
func (s Store) Create(plan Plan, tasks []Task, images ...messages.Image) (*Batch, error) {
	if err := s.write(plan, tasks, images); err != nil {
		return nil, saveError(plan.ID, err)
	}
	return s.Open(plan.ID)
}

func (s Store) write(plan Plan, tasks []Task, images []messages.Image) error {
	dir, err := s.folder(plan.ID)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}

	for i, image := range images {
		plan.Images = append(plan.Images, image.Name)
		if err := disk.Replace(imagePath(dir, i), image.Data, disk.Synced); err != nil {
			return err
		}
	}

	var lines []byte
	for _, task := range tasks {
		lines = append(lines, wire.Line(task)...)
	}

	plan.Format = format
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, progressName), nil, 0o600),
		disk.Replace(filepath.Join(dir, tasksName), lines, disk.Synced),
	)
	if err != nil {
		return err
	}
	return errors.Join(writePlan(dir, plan), disk.SyncDir(s.Dir))
}

func imagePath(dir string, index int) string { return filepath.Join(dir, fmt.Sprint("image-", index)) }

func writePlan(dir string, plan Plan) error {
	data, err := wire.MarshalExact(plan)
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(dir, planName), data, disk.Synced)
}

// Open locks a batch, so that it can be changed. The caller closes it.
func (s Store) Open(id string) (*Batch, error) {
	dir, err := s.folder(id)
	if err != nil {
		return nil, explain(id, err)
	}
	lock, err := disk.LockDir(dir, lockTimeout)
	if err != nil {
		return nil, explain(id, err)
	}

	b, err := load(dir)
	if err == nil {
		b.log, err = os.OpenFile(filepath.Join(dir, progressName), os.O_WRONLY, 0)
	}
	if err != nil {
		_ = lock.Close()
		return nil, explain(id, err)
	}
	b.lock = lock

	// Both are left over from an earlier process: a request to stop, and a line that a crash has cut.
	_ = os.Remove(filepath.Join(dir, cancelName))
	if err := b.log.Truncate(b.logSize); err != nil {
		return nil, errors.Join(saveError(id, err), b.Close())
	}
	return b, nil
}

// Read returns a batch as it is now, even one that is open. Changes to the result are not saved.
func (s Store) Read(id string) (*Batch, error) {
	dir, err := s.folder(id)
	if err != nil {
		return nil, explain(id, err)
	}

	// The lock is tried first. If it is free, the files have all that the last process did.
	lock, lockErr := disk.LockDir(dir, 0)
	if lockErr == nil {
		_ = lock.Close()
	}

	b, err := load(dir)
	if err != nil {
		return nil, explain(id, err)
	}
	b.InUse = errors.Is(lockErr, disk.ErrLocked)
	return b, nil
}

// Interrupt asks the process that has a batch open to stop, and opens the batch once that has.
func (s Store) Interrupt(id string, timeout time.Duration) (*Batch, error) {
	dir, err := s.folder(id)
	if err != nil {
		return nil, explain(id, err)
	}

	for deadline := time.Now().Add(timeout); ; {
		// The request is made each time, because a process that has just started removes it.
		if err := os.WriteFile(filepath.Join(dir, cancelName), nil, 0o600); err != nil {
			return nil, explain(id, err)
		}

		b, err := s.Open(id)
		if err == nil || wire.Coded(err).Code != CodeBusy || time.Now().After(deadline) {
			return b, err
		}
	}
}

// Plans returns the plan of each batch, newest first, and an error for each that cannot be read.
func (s Store) Plans() (plans []Plan, problems []error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{fmt.Errorf("cannot list the batches: %w", err)}
	}

	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}

		plan, err := readPlan(filepath.Join(s.Dir, entry.Name()))
		switch {
		case err == nil:
			plans = append(plans, plan)
		case !errors.Is(err, fs.ErrNotExist):
			problems = append(problems, explain(entry.Name(), err))
		}
	}

	slices.SortFunc(plans, func(a, b Plan) int { return cmp.Compare(b.CreatedMS, a.CreatedMS) })
	return plans, problems
}

// Plan returns the plan of one batch.
func (s Store) Plan(id string) (Plan, error) {
	dir, err := s.folder(id)
	if err != nil {
		return Plan{}, err
	}
	return readPlan(dir)
}

// HasLeft reports whether a worktree is a batch's, and a conversation is not the one that works in it now.
func (s Store) HasLeft(conversation, worktree string) bool {
	plans, _ := s.Plans() // A batch that cannot be read runs no task.

	for _, plan := range plans {
		b, err := load(filepath.Join(s.Dir, plan.ID))
		if err == nil && slices.ContainsFunc(b.worktrees, func(w Worktree) bool { return w.Name == worktree }) {
			return !slices.ContainsFunc(b.Begun(), func(p Progress) bool { return p.Conversation == conversation })
		}
	}
	return false
}

func readPlan(dir string) (Plan, error) {
	path := filepath.Join(dir, planName)
	data, err := os.ReadFile(path)
	if err != nil {
		return Plan{}, err
	}

	var plan Plan
	err = wire.UnmarshalExact(data, &plan)
	switch {
	case plan.Format > format:
		return Plan{}, errNewer
	case err != nil || plan.ID != filepath.Base(dir):
		return Plan{}, damaged(path)
	}
	return plan, nil
}

func load(dir string) (*Batch, error) {
	plan, err := readPlan(dir)
	if err != nil {
		return nil, err
	}
	b := &Batch{Plan: plan, Dir: dir, progress: map[string]Progress{}}

	path := filepath.Join(dir, tasksName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var task Task
		if err := wire.Unmarshal(line, &task); err != nil {
			return nil, damaged(path)
		}
		b.Tasks = append(b.Tasks, task)
	}

	return b, b.replay()
}

func damaged(path string) error {
	return fmt.Errorf("%s is damaged. The results are still on its branches: `git branch --list 'fx/batch-*'`", path)
}

// explain turns an error from a batch's files into one for its user.
func explain(id string, err error) error {
	code := CodeUnreadable
	message := fmt.Sprintf("cannot open batch %s: %v", id, err)

	switch {
	case errors.Is(err, disk.ErrLocked):
		code = CodeBusy
		message = fmt.Sprintf("batch %s is busy in another fx; wait for it, or stop it with `fx batch cancel %[1]s`", id)
	case errors.Is(err, fs.ErrNotExist):
		code = CodeNotFound
		message = fmt.Sprintf("there is no batch %q; `fx batch list` shows those that exist", id)
	}
	return &messages.Error{Code: code, Message: message}
}

func saveError(id string, err error) error {
	return &messages.Error{Code: messages.CodeSaveFailed, Message: fmt.Sprintf("cannot save batch %s: %v", id, err)}
}
