package batch

// This file brings the conversation of one attempt to an end, from wherever an earlier process has left it.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

const (
	maxSubjectBytes = 160
	maxReasonBytes  = 120
)

var errCancelled = &messages.Error{Code: messages.CodeCancelled, Message: "it was cancelled"}

// errNeverBegan says that no prompt was saved, so that nothing has run.
var errNeverBegan = errors.New("the conversation never began")

// begin opens a new conversation, has save record its id, and then sends the task's prompt.
func (r *runner) begin(
	ctx context.Context, task batches.Task, options supervisor.Options, save func(conversation string) error,
) (messages.TurnEnded, error) {
	conversation, err := remote.Open(options)
	if err != nil {
		return messages.TurnEnded{}, err
	}
	if err := save(conversation.ID()); err != nil {
		return messages.TurnEnded{}, errors.Join(err, conversation.Close())
	}

	prompt := messages.Prompt{Text: task.Prompt, Images: r.images}
	if err := conversation.Controls().SendPrompt(ctx, prompt); err != nil {
		refused := messages.TurnEnded{Outcome: messages.Failed, Error: wire.Coded(err)}
		if ctx.Err() != nil {
			refused = messages.TurnEnded{Outcome: messages.Cancelled}
		}
		return refused, conversation.Close()
	}
	return r.follow(ctx, task, conversation)
}

// finish goes on with a saved conversation, and has save record that it does.
func (r *runner) finish(
	ctx context.Context, task batches.Task, options supervisor.Options, save func(conversation string) error,
) (messages.TurnEnded, error) {
	conversation, err := remote.Open(options)
	if err != nil {
		return unopened(err)
	}

	past, err := conversation.Controls().Past()
	if err != nil {
		return unopened(errors.Join(err, conversation.Close()))
	}

	prompted, last := lastTurn(past)
	switch {
	case !prompted:
		return messages.TurnEnded{}, errors.Join(errNeverBegan, conversation.Close())
	// Finish would give a turn that has failed a new round of attempts.
	case last.Outcome == messages.Failed && stateAfter(last) == batches.Failed:
		return last, conversation.Close()
	}

	err = save(conversation.ID())
	if err == nil {
		err = conversation.Send(messages.Finish{})
	}
	if err != nil {
		return messages.TurnEnded{}, errors.Join(err, conversation.Controls().HandOver())
	}
	return r.follow(ctx, task, conversation)
}

// unopened sorts out why a saved conversation cannot be opened. A cause that lies in it affects no other task.
func unopened(err error) (messages.TurnEnded, error) {
	switch coded := wire.Coded(err); coded.Code {
	case messages.CodeSessionNotFound:
		return messages.TurnEnded{}, errNeverBegan
	case messages.CodeSessionDamaged:
		return messages.TurnEnded{Outcome: messages.Failed, Error: coded}, nil
	}
	return messages.TurnEnded{}, err
}

// lastTurn reports whether the main agent has had a prompt, and how its last turn has ended. The outcome is empty
// if it has work left.
func lastTurn(past []record.Record) (prompted bool, last messages.TurnEnded) {
	for _, saved := range past {
		if saved.Agent != record.MainAgent {
			continue
		}

		switch body := saved.Body.(type) {
		case *record.Prompt:
			prompted = true
			last = messages.TurnEnded{}
		case *record.TurnStarted, *record.TurnResumed:
			last = messages.TurnEnded{}
		case *record.TurnEnded:
			last = messages.TurnEnded{Outcome: body.Outcome, Error: body.Error}
		}
	}
	return prompted, last
}

// follow waits until the conversation has no work or needs a person, closes it, and returns how its turn ended.
func (r *runner) follow(
	ctx context.Context, task batches.Task, conversation *remote.Conversation,
) (messages.TurnEnded, error) {
	// Close returns the same error to every caller, and the one below reports it.
	stop := context.AfterFunc(ctx, func() { _ = conversation.Close() })
	defer stop()

	ended := messages.TurnEnded{Outcome: messages.Cancelled}
	for event := range conversation.Events() {
		r.report(task, event)

		switch event := event.(type) {
		case messages.TurnEnded:
			ended = event

		case messages.ApprovalNeeded:
			if r.front.Approve == nil {
				// The call stays open, so that a person can later be asked about this very call.
				paused := messages.TurnEnded{Outcome: messages.Paused, Error: r.needsApproval(event)}
				return paused, conversation.Controls().HandOver()
			}
			if answer := r.front.Approve(ctx, task.ID, event); ctx.Err() == nil {
				_ = conversation.Send(answer) // This fails only after Close, which ends the loop too.
			}

		case messages.Idle:
			// Rest returns false if `fx send` has added a prompt, and then another Idle follows.
			if conversation.Rest() {
				return ended, conversation.Close()
			}
		}
	}
	return ended, conversation.Close()
}

func (r *runner) report(task batches.Task, event messages.Event) {
	if r.front.Event != nil {
		r.front.Event(task.ID, event)
	}
}

func (r *runner) needsApproval(request messages.ApprovalNeeded) *messages.Error {
	advice := fmt.Sprintf("To be asked: fx batch resume %s --prompt-permissions", r.batch.Plan.ID)
	if r.front.Guard != nil {
		advice = r.front.Guard.Advice()
	}

	subject := text.Line(request.Subject, maxSubjectBytes)
	if request.Reason != "" {
		subject += " (" + text.Line(request.Reason, maxReasonBytes) + ")"
	}

	message := fmt.Sprintf("%s needs approval: %s. %s", request.Name, subject, advice)
	return &messages.Error{Code: output.CodeNeedsAPerson, Message: message}
}

// withoutFinishAdvice takes the sentence about `fx ask --finish` out of the error of a failed task. That flag cannot
// continue such a task, whose worktree has passed to the next.
func withoutFinishAdvice(err *messages.Error) *messages.Error {
	if err == nil {
		return nil
	}

	// The later lines are a command's output.
	first, _, _ := strings.Cut(err.Message, "\n")
	isAdvice := func(sentence string) bool { return strings.Contains(sentence, " --finish ") }

	sentences := strings.Split(first, ". ")
	kept := slices.Concat(sentences[:1], slices.DeleteFunc(sentences[1:], isAdvice))

	reworded := *err
	reworded.Message = strings.Join(kept, ". ") + err.Message[len(first):]
	return &reworded
}

// stateAfter says where the end of its turn leaves a task. One that a person can help along has not failed.
func stateAfter(ended messages.TurnEnded) batches.State {
	switch {
	case ended.Outcome == messages.Completed:
		return batches.Completed
	case ended.Outcome != messages.Failed, hindersAll(ended.Error):
		return batches.Paused
	case hasCode(ended.Error, messages.CodeNonInteractivePermissionRequired):
		return batches.Paused
	}
	return batches.Failed
}

// hindersAll reports whether the next task would end in the same way.
func hindersAll(err *messages.Error) bool {
	isUnpaid := err != nil && err.HTTPStatus == http.StatusPaymentRequired

	return isUnpaid || hasCode(err,
		messages.CodeAuthenticationFailed, messages.CodeCredentialRefreshFailed, messages.CodeMissingCredentials,
		messages.CodeProviderUnreachable, messages.CodeRetriesExhausted, messages.CodeUsageLimitReached,
		messages.CodeRequiredServerFailed, messages.CodeSaveFailed, messages.CodeDeadlineExceeded)
}

func hasCode(err *messages.Error, codes ...string) bool {
	return err != nil && slices.Contains(codes, err.Code)
}
