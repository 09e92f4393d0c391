package agent

// This file turns failures into the errors with which a turn ends.

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
)

// saveError is for records that could not be written.
func saveError(err error) *messages.Error {
	advice := "Fix that and try again, or use --no-save"
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		advice = "What was saved before is intact; delete some files to free some space"
	}
	return &messages.Error{Code: messages.CodeSaveFailed, Message: fmt.Sprintf("%v. %s", err, advice)}
}

// crashFailure stands for a panic in a task that was asking the model.
func crashFailure(err error) *model.Failure {
	return &model.Failure{Cause: model.Internal, Message: err.Error()}
}

// outcomeOf says how a failed request ends its turn. The turn is paused if trying later may work.
func outcomeOf(failure *model.Failure) messages.Outcome {
	if failure.Temporary() || failure.Cause == model.UsageLimit {
		return messages.Paused
	}
	return messages.Failed
}

// requestError is for a failed request. It names the credential if that is what failed.
func requestError(failure *model.Failure, credential string) *messages.Error {
	err := &messages.Error{Message: failure.Message, HTTPStatus: failure.Status}

	switch failure.Cause {
	case model.Unreachable:
		err.Code = messages.CodeProviderUnreachable
	case model.RateLimited, model.Unavailable, model.CutStream:
		err.Code = messages.CodeRetriesExhausted
	case model.Unauthorized:
		err.Code = messages.CodeAuthenticationFailed
		err.AuthSource = credential
	case model.SignedOut:
		err.Code = messages.CodeCredentialRefreshFailed
		err.AuthSource = credential
	case model.UsageLimit:
		err.Code = messages.CodeUsageLimitReached
	case model.TooLong:
		err.Code = messages.CodeContextCapacityExceeded
		err.Message += ". The conversation is intact; shorten the prompt or the instructions, " +
			"or choose a model with a larger context"
	case model.Unpriced:
		err.Code = messages.CodeInvalidAskArgs
	case model.Internal:
		err.Code = messages.CodeInternalError
	default:
		err.Code = messages.CodeProviderError
	}
	return err
}

// compactionError is for a failed request for a summary.
func compactionError(failure *model.Failure, credential string) *messages.Error {
	err := requestError(failure, credential)
	err.Code = messages.CodeCompactionFailed
	err.Message = "the conversation could not be compacted, and is intact: " + failure.Message +
		"; try again, or choose another model"
	return err
}
