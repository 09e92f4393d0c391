package tui

import (
	"slices"

	"github.com/fx/fx/cli/internal/tui/composer"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// This file brings the conversation's events to the loop, which is the goroutine that owns App, and
// reacts to them there. The tracker follows what the conversation is doing, and the view turns the
// events into the transcript.

// maxTextBytes is how much of a reply is laid out before keys get their turn.
const maxTextBytes = 2 << 10

// forwardEvents posts a conversation's events to the loop, until the conversation is closed.
func forwardEvents(r *runner, c *conversation) {
	r.start(func() message {
		defer close(c.drained)

		for event := range c.handle.Events() {
			if reply, ok := event.(messages.Text); ok {
				forwardText(r, reply)
			} else {
				r.post(eventArrived{event})
			}
		}
		return nil
	})
}

// forwardText posts a long text in pieces, so that the loop can handle keys between them.
func forwardText(r *runner, reply messages.Text) {
	for len(reply.Text) > maxTextBytes {
		piece := text.Prefix(reply.Text, maxTextBytes)
		r.post(eventArrived{messages.Text{Turn: reply.Turn, Text: piece}})
		reply.Text = reply.Text[len(piece):]
	}
	r.post(eventArrived{reply})
}

// eventArrived is always about the present conversation, since the loop moves to another only after
// the last event; see conversation.close.
type eventArrived struct{ event messages.Event }

func (m eventArrived) handle(a *App) {
	c := a.conv
	// An undo, a redo or a rewind may be about to replace the transcript, so the event waits for it.
	if c.rewinding != nil {
		c.rewinding.held = append(c.rewinding.held, m)
		return
	}

	// The view would show a prompt by itself once a turn takes it, but only the tracker has the
	// notes about its attachments.
	if taken, ok := m.event.(messages.PromptTaken); ok {
		if p, ok := c.tracker.Find(taken.Prompt); ok {
			c.view.TypedPrompt(p.ID, p.Text, p.Typed, p.Notes...)
		}
	}
	c.tracker.Apply(m.event)
	c.view.Apply(m.event)

	switch event := m.event.(type) {
	// Another process has sent a prompt, as `fx send` does.
	case messages.Received:
		c.showWaitingPrompts()
	case messages.Withdrawn:
		returnToDraft(&a.draft, event.Text)

	case messages.TurnStarted:
		// A resumed turn restores the limits with which it began, so the configuration may have
		// changed.
		a.setup = c.controls.Setup()
		dropRewindPreview(c)
		c.dialogs.DropCall(planOfferID)
	case messages.TurnEnded:
		onTurnEnded(a, event)
	case messages.Replied:
		refreshStatus(a)
	case messages.Compacted:
		if a.pager == nil {
			c.view.DropStart()
		}
		refreshStatus(a)

	case messages.ApprovalNeeded:
		a.ask(dialog.NewApproval(event, a.setup.Paths.Home))
	case messages.QuestionsAsked:
		a.ask(dialog.NewQuestions(event))
	case messages.InputNeeded:
		onInputNeeded(a, event)
	case messages.InputDone:
		c.dialogs.DropCall(event.Call)

	case messages.ToolFinished:
		onToolFinished(a, event)
	case messages.SubagentProgress:
		if event.Outcome != "" {
			// The subagent has ended. If it was cancelled, its dialogs are still waiting.
			c.dialogs.DropAgent(event.ID)
			refreshTerminals(a)
		}
	}
}

// returnToDraft puts a prompt that was taken back into the input field, before whatever the user has
// typed since.
func returnToDraft(draft *composer.Composer, prompt string) {
	if !draft.Empty() {
		prompt += "\n" + draft.Expanded()
	}
	draft.Set(prompt)
}

// onInputNeeded shows an MCP server's form. It cancels a request whose form cannot be read.
func onInputNeeded(a *App, event messages.InputNeeded) {
	d, err := dialog.NewInput(event)
	if err != nil {
		a.warn(event.Server, err.Error())
		a.conv.send(messages.Provide{Call: event.Call, Action: "cancel"})
		return
	}
	a.ask(d)
}

func onToolFinished(a *App, event messages.ToolFinished) {
	a.conv.dialogs.DropCall(event.Call)

	// The call may have installed a skill, which the menus should offer.
	if tools.Info(event.Name).Kind == view.KindInstall {
		a.handle(listSkills{})
	}
	// A command that has outlived its call has a terminal id, and the status line counts it.
	if event.Command != nil && event.Command.Terminal != "" {
		refreshTerminals(a)
	}
}

func onTurnEnded(a *App, event messages.TurnEnded) {
	// The empty id stands for the main agent.
	a.conv.dialogs.DropAgent("")

	// AuthSource is set if the provider refused the credential, or it could not be renewed.
	if event.Error != nil && event.Error.AuthSource != "" {
		a.notice("", "/provider signs in again, or takes another key")
	}

	if event.Outcome == messages.Completed {
		offerPlan(a)
	} else {
		// What was meant to follow the turn may make no sense without its result.
		for _, queued := range slices.Backward(a.outbox.takeQueued()) {
			returnToDraft(&a.draft, queued.text)
		}
	}
	if a.quitting || event.Outcome == messages.Cancelled {
		return
	}

	// A paused turn has stopped early, and waits for the user to go on.
	if event.Outcome == messages.Paused && a.setup.Interface.SoundForAttention {
		a.play(SoundAttention)
	} else {
		a.play(SoundTurnEnded)
	}
	refreshStatus(a)
}
