package batch

// This file is the backend for this machine.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
)

// Local is the [Backend] that runs tasks in this process.
type Local struct{}

// Prepare checks the options with each model that the tasks name.
func (Local) Prepare(_ context.Context, plan *batches.Plan, tasks []batches.Task) error {
	options, err := OptionsOf(plan)
	if err != nil {
		return err
	}
	options.Workspace = filepath.Join(plan.Repository, plan.Folder)
	options.Pool = pool{batch: &batches.Batch{Plan: *plan}}

	checked := map[string]bool{}
	for _, task := range tasks {
		if checked[task.Model] {
			continue
		}
		checked[task.Model] = true

		err := supervisor.Check(WithTask(options, task))
		if err != nil && task.Model != "" {
			return &messages.Error{Code: wire.Coded(err).Code, Message: fmt.Sprintf("task %s: %v", task.ID, err)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Start needs no list of tasks in the batch, so its runner can be given tasks as they arrive. It starts the clock
// of the plan's time limit.
func (Local) Start(ctx context.Context, b *batches.Batch, front Front) (Runner, error) {
	options, err := OptionsOf(&b.Plan)
	if err != nil {
		return nil, err
	}
	options.Environ = worktree.Environ(os.Environ())
	options.Attended = true
	if limit := b.Plan.TimeLimitMS; limit > 0 {
		options.Deadline = time.Now().Add(time.Duration(limit) * time.Millisecond)
	}

	repository, err := RepositoryOf(ctx, &b.Plan)
	if err != nil {
		return nil, err
	}
	images, err := b.Images()
	if err != nil {
		return nil, err
	}

	trees := newWorktrees(b, repository)
	trees.guard = front.Guard
	return &runner{batch: b, front: front, options: options, images: images, worktrees: trees}, nil
}

// Refresh pauses the tasks that were running when their process was killed.
func (Local) Refresh(_ context.Context, b *batches.Batch) error {
	if b.InUse {
		return nil
	}

	var err error
	interrupted := &messages.Error{Code: output.CodeInterrupted, Message: "fx ended in the middle of it"}
	for _, progress := range b.Begun() {
		if progress.State == batches.Running {
			err = errors.Join(err, pause(b, progress.Task, interrupted))
		}
	}
	return err
}

// Cancel stops the commands that have outlived a killed fx.
func (Local) Cancel(ctx context.Context, b *batches.Batch) error {
	var err error
	for _, progress := range b.Begun() {
		err = errors.Join(err, stopCommandsOf(ctx, progress.Conversation))
	}

	trees := worktrees{batch: b}
	for _, saved := range b.Worktrees() {
		err = errors.Join(err, stopCommands(ctx, trees.setupFolder(saved.Name)))
	}
	return err
}

// Halt pauses a task that a killed fx has left running, and stops its commands.
func Halt(ctx context.Context, b *batches.Batch, task string) error {
	progress := b.Progress(task)
	if progress.State != batches.Running {
		return nil
	}
	return errors.Join(stopCommandsOf(ctx, progress.Conversation), pause(b, task, errCancelled))
}

// Remove deletes the worktrees. If their repository is gone, only their folders are left to delete.
func (l Local) Remove(ctx context.Context, b *batches.Batch) error {
	if err := l.Cancel(ctx, b); err != nil {
		return err
	}

	if _, err := os.Stat(b.Plan.Repository); errors.Is(err, fs.ErrNotExist) {
		return deleteOrphans(b)
	}

	repository, err := RepositoryOf(ctx, &b.Plan)
	if err != nil {
		return err
	}
	return newWorktrees(b, repository).remove(ctx, b.Worktrees())
}

func deleteOrphans(b *batches.Batch) error {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err != nil {
		return err
	}

	for _, saved := range b.Worktrees() {
		err = errors.Join(err, worktree.RemoveOrphan(profile, saved.Name))
	}
	return err
}

// RepositoryOf finds the repository of a batch.
func RepositoryOf(ctx context.Context, plan *batches.Plan) (*worktree.Repository, error) {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err != nil {
		return nil, err
	}

	repository, err := worktree.Find(ctx, plan.Repository, profile, os.Environ())
	if err != nil {
		message := fmt.Sprintf("cannot use the repository of batch %s: %v", plan.ID, err)
		return nil, &messages.Error{Code: messages.CodeInvalidWorkspace, Message: message}
	}
	repository.Subfolder = cmp.Or(plan.Folder, ".")
	return repository, nil
}

// OptionsOf returns the options that a plan has for each conversation.
func OptionsOf(plan *batches.Plan) (supervisor.Options, error) {
	var options supervisor.Options
	if err := json.Unmarshal(plan.Options, &options); err != nil {
		return options, fmt.Errorf("cannot read the flags of batch %s: %w", plan.ID, err)
	}
	return options, nil
}

// SetOptions puts options in a plan. The limits in them become those of the whole batch, and a limit that they
// lack stays as it is.
func SetOptions(plan *batches.Plan, options supervisor.Options) (err error) {
	if options.MaxTokensTotal != nil {
		plan.MaxTokens = int64(*options.MaxTokensTotal)
	}
	plan.MaxCostUSD = cmp.Or(options.Terms.MaxCostUSD, plan.MaxCostUSD)
	plan.TimeLimitMS = cmp.Or(options.Terms.TimeLimitMS, plan.TimeLimitMS)

	options.MaxTokensTotal = nil
	options.Terms.MaxCostUSD = 0
	options.Terms.TimeLimitMS = 0
	options.Deadline = time.Time{}
	options.Workspace = ""

	plan.Options, err = json.Marshal(options)
	return err
}

// WithTask returns the options with what a task has of its own.
func WithTask(options supervisor.Options, task batches.Task) supervisor.Options {
	options.Model = cmp.Or(task.Model, options.Model)
	options.Terms.Check = cmp.Or(task.Check, options.Terms.Check)
	return options
}

// stopCommandsOf ends the commands and terminals of a conversation, whose id may be empty.
func stopCommandsOf(ctx context.Context, conversation string) error {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err != nil || conversation == "" {
		return err
	}
	return stopCommands(ctx, catalog.Catalog{Profile: profile}.Terminals(conversation))
}
