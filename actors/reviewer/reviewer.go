package reviewer

// This file has the handle through which tool calls get their verdicts, and the messages that it
// sends. The actor behind it is in actor.go.

import (
	"context"
	"errors"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages"
)

// Config is what a reviewer decides by.
type Config struct {
	Policy        policy.Policy
	ModelReviewer ModelReviewer
	// Attended says that someone answers the event ApprovalNeeded. If not, a call that needs an
	// approval is refused.
	Attended bool
}

// Reviewer is the address of a conversation's reviewer. Any goroutine may use it.
type Reviewer struct{ ref actors.Ref[message] }

// Start spawns the reviewer as a child of parent.
func Start(parent actors.Parent, config Config, publish func(messages.Event)) Reviewer {
	return Reviewer{actors.Spawn(parent, actors.Spec[message]{
		Kind:        "reviewer",
		MaxRestarts: 5,
		// The actor stores each new configuration through this pointer, so a restart keeps the latest.
		New: func() actors.Actor[message] { return newActor(&config, publish) },
	})}
}

// Configure replaces the configuration, for every decision that has not been made yet.
func (r Reviewer) Configure(config Config) { r.ref.Send(configChanged{config}) }

// Decide waits for the verdict on a call. Whatever goes wrong, the call is not allowed.
func (r Reviewer) Decide(ctx context.Context, request Request) Verdict {
	verdict, err := actors.AskRetrying(ctx, r.ref, &decide{call: request})
	if errors.Is(err, actors.ErrGone) {
		// The reviewer has crashed too often, so the conversation is about to restart and ask again.
		// Refusing the call now would let the agent fail one call after another until then.
		<-ctx.Done()
	}
	if err != nil {
		r.ref.Send(withdraw{request.Call})
		return Verdict{Reason: Unavailable, Detail: err.Error()}
	}
	return verdict
}

// Answer passes on what a person decided.
func (r Reviewer) Answer(answer messages.Approve) { r.ref.Send(answered{answer}) }

// Grants describes what a person has allowed by answering "always".
func (r Reviewer) Grants(ctx context.Context) ([]string, error) {
	return actors.AskRetrying(ctx, r.ref, &listGrants{})
}

// DropGrants takes back everything that [Reviewer.Grants] lists.
func (r Reviewer) DropGrants() { r.ref.Send(dropGrants{}) }

//sumtype:decl
type message interface{ isMessage() }

type (
	configChanged struct{ config Config }

	// decide is answered with the verdict on a call, which may take a person or a model.
	decide struct {
		actors.Request[message, Verdict]
		call Request
		// offered is the pattern of the rule that a person has been offered with the question, if any.
		offered string
	}
	// withdraw says that nobody waits for a call's verdict any more.
	withdraw struct{ call messages.CallID }
	// answered brings a person's decision about a call.
	answered struct{ answer messages.Approve }
	// reviewed is the result of a model's review.
	reviewed struct {
		call    messages.CallID
		verdict Verdict
	}

	listGrants struct {
		actors.Request[message, []string]
	}
	dropGrants struct{}
)

func (configChanged) isMessage() {}
func (*decide) isMessage()       {}
func (withdraw) isMessage()      {}
func (answered) isMessage()      {}
func (reviewed) isMessage()      {}
func (*listGrants) isMessage()   {}
func (dropGrants) isMessage()    {}
