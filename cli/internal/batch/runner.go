package batch

// This file sees one task through its attempts, on this machine.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
)

const (
	maxTitleBytes      = 72
	maxCommitBodyBytes = 8 << 10
)

// ErrDeadline pauses a batch whose time is up.
var ErrDeadline = &messages.Error{
	Code:    messages.CodeDeadlineExceeded,
	Message: "the deadline has passed; `fx batch resume` allows as much time again",
}

// runner is the [Runner] of [Local].
type runner struct {
	batch     *batches.Batch
	front     Front
	options   supervisor.Options
	images    []messages.Image
	worktrees *worktrees
	pace      pace
}

func (r *runner) Run(ctx context.Context, task batches.Task) error {
	if r.batch.Progress(task.ID).State.Final() {
		return nil
	}

	for {
		tree, err := r.worktreeOf(ctx, task)
		if errors.Is(err, errGone) {
			return r.abandon(ctx, task, err)
		}
		if err != nil {
			return cmp.Or(r.obstacle(ctx), err)
		}

		ended, err := r.converse(ctx, task, tree)
		if err != nil {
			return r.setBack(ctx, task, err)
		}

		// From here on, finishing is quicker and safer than stopping.
		again, err := r.conclude(context.WithoutCancel(ctx), task, tree, ended)
		if !again || err != nil {
			return err
		}
	}
}

// obstacle says why no new attempt may start, or returns nil.
func (r *runner) obstacle(ctx context.Context) error {
	deadline := r.options.Deadline

	switch spent := overBudget(r.batch); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case spent != nil:
		return spent
	case !deadline.IsZero() && !time.Now().Before(deadline):
		return ErrDeadline
	}
	return nil
}

// worktreeOf returns the worktree of an attempt that has begun, as it is, or else a clean one.
func (r *runner) worktreeOf(ctx context.Context, task batches.Task) (*checkout, error) {
	if name := r.batch.Progress(task.ID).Worktree; name != "" {
		return r.worktrees.find(name)
	}
	if err := r.obstacle(ctx); err != nil {
		return nil, err
	}

	if !r.options.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.options.Deadline)
		defer cancel()
	}
	return r.worktrees.take(ctx)
}

// converse finishes the conversation of the task's attempt, or begins it.
func (r *runner) converse(ctx context.Context, task batches.Task, tree *checkout) (messages.TurnEnded, error) {
	options := WithTask(r.options, task)
	options.Workspace = tree.Workspace()
	options.Pool = pool{pace: &r.pace, batch: r.batch, task: task.ID}

	if guard := r.front.Guard; guard != nil {
		var err error
		if options, err = guard.Conversation(task, options); err != nil {
			return messages.TurnEnded{}, err
		}
	}

	save := func(conversation string) error {
		return r.batch.Update(task.ID, func(p *batches.Progress) {
			p.State = batches.Running
			p.Attempt = max(p.Attempt, 1)
			p.Worktree = tree.Name
			p.Conversation = conversation
			p.Error = nil
		})
	}

	if id := r.batch.Progress(task.ID).Conversation; id != "" {
		resumed := options
		resumed.Resume = id

		ended, err := r.finish(ctx, task, resumed, save)
		if !errors.Is(err, errNeverBegan) {
			return ended, err
		}

		// The conversation may also have been deleted, and then the worktree has its changes.
		if err := errors.Join(stopCommandsOf(ctx, id), tree.clean(ctx)); err != nil {
			return messages.TurnEnded{}, err
		}
	}
	return r.begin(ctx, task, options, save)
}

// conclude saves what the end of a turn means for its task, and reports whether another attempt is due.
func (r *runner) conclude(
	ctx context.Context, task batches.Task, tree *checkout, ended messages.TurnEnded,
) (again bool, err error) {
	progress := r.batch.Progress(task.ID)
	if err := stopCommandsOf(ctx, progress.Conversation); err != nil {
		return false, r.setBack(ctx, task, err)
	}

	state := stateAfter(ended)
	if state == batches.Paused {
		return false, r.setBack(ctx, task, cmp.Or(ended.Error, errCancelled))
	}

	again = hasCode(ended.Error, messages.CodeCheckFailed) && progress.Attempt < r.batch.Plan.Attempts
	if again {
		err = r.batch.Update(task.ID, func(p *batches.Progress) {
			p.Attempt++
			p.Conversation = ""
			p.Worktree = ""
			p.State = batches.Running
			p.Error = nil
		})
	} else {
		// The branch of a try that has failed stays as it is, since the user may have worked on it.
		branch := Branch(r.batch.Plan.ID, task)
		if progress.Retries > 0 {
			branch += fmt.Sprint(".", progress.Retries+1)
		}

		result, commitErr := tree.CommitSince(ctx, tree.saved.Start, r.batch.Plan.Base, branch, commitMessage(task))
		if commitErr != nil {
			return false, r.setBack(ctx, task, fmt.Errorf("cannot commit the work in %s: %w", tree.Dir, commitErr))
		}

		err = r.batch.Update(task.ID, func(p *batches.Progress) {
			p.State = state
			p.Worktree = ""
			p.Branch = branch
			p.ChangedFiles = result.Files
			p.Answer = cmp.Or(ended.StructuredOutput, ended.Answer)
			p.Error = withoutFinishAdvice(ended.Error)
		})
	}

	if err == nil {
		r.worktrees.release(tree)
	}
	return again, err
}

// setBack pauses a task, and returns the cause if other tasks would meet it too. That is so for whatever keeps an
// attempt from starting.
func (r *runner) setBack(ctx context.Context, task batches.Task, cause error) error {
	coded := wire.Coded(cause)
	switch {
	case r.batch.Progress(task.ID).Worktree == "":
		return cause
	case ctx.Err() != nil:
		coded = errCancelled
	case coded.Code == messages.CodeDeadlineExceeded:
		coded = ErrDeadline
	}

	// A turn can also reach a cap of its own, from the settings.
	spent := overBudget(r.batch)
	if coded.Code == messages.CodeBudgetExceeded && spent != nil {
		coded = spent
	}

	if err := pause(r.batch, task.ID, coded); err != nil {
		return err
	}
	if coded == spent || hindersAll(coded) {
		return coded
	}
	return nil
}

// abandon fails a task that cannot go on. Starting it afresh would run its commands again.
func (r *runner) abandon(ctx context.Context, task batches.Task, cause error) error {
	if err := stopCommandsOf(ctx, r.batch.Progress(task.ID).Conversation); err != nil {
		return err
	}

	return r.batch.Update(task.ID, func(p *batches.Progress) {
		p.State = batches.Failed
		p.Worktree = ""
		p.Error = &messages.Error{Code: messages.CodeInvalidWorkspace, Message: cause.Error()}
	})
}

// RetryFailed makes the failed tasks of a local batch pending again. What they have spent still counts.
func RetryFailed(b *batches.Batch) error {
	for _, task := range b.Tasks {
		if b.Progress(task.ID).State != batches.Failed {
			continue
		}

		err := b.Update(task.ID, func(p *batches.Progress) {
			*p = batches.Progress{Task: p.Task, State: batches.Pending, Retries: p.Retries + 1, Spent: p.Spent}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func pause(b *batches.Batch, task string, cause *messages.Error) error {
	return b.Update(task, func(p *batches.Progress) {
		p.State = batches.Paused
		p.Error = cause
	})
}

func (r *runner) Close() error {
	return r.worktrees.removeUnowned()
}

// commitMessage has the start of the prompt as its title, and the prompt as its body if that says more.
func commitMessage(task batches.Task) string {
	title := text.Line(task.Prompt, maxTitleBytes)
	if title == task.Prompt {
		return title
	}
	return title + "\n\n" + text.Printable(text.Prefix(task.Prompt, maxCommitBodyBytes))
}
