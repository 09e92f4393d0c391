package tui

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages/text"
)

// This file ends the interface, by quitting or by detaching, which leaves the turn running in a
// background process. The closing is done on another goroutine, in the queue App.changes. The
// interface's loop runs on meanwhile, so that the last events are shown.

func (a *App) quit() {
	if a.quitting {
		return
	}
	a.quitting = true

	a.closePicker()
	a.pager = nil
	showUnsent(a)
	a.outbox = outbox{}
	if a.conv.userCommand != nil {
		a.conv.userCommand.cancel()
	}

	// A conversation may still be opening, and then that is the one to close.
	a.afterChanges(shutDown{})
}

// showUnsent leaves what is still in the outbox on the screen, since the history may be turned off.
func showUnsent(a *App) {
	for _, s := range a.outbox.entries {
		if s.queued || !s.isCommand() {
			a.warn("Not sent", s.typed)
		}
	}
}

// shutDown closes the conversation, after a command that the user started with "!" has ended and the
// history is saved.
type shutDown struct{}

func (shutDown) handle(a *App) {
	c := a.conv
	command := c.userCommand
	// A queue's tail is closed when all of its work has ended. It is nil if there has been none.
	historySaved := a.history.io.tail
	leftRunning := a.leftRunning

	a.runner.enqueue(&a.changes, func() message {
		if command != nil {
			<-command.ended
		}
		if historySaved != nil {
			<-historySaved
		}

		var err error
		if c.isOpen() {
			c.controls.Hurry()
			err = c.close(a.runner.ctx, c.handle.Close)
		}
		return closed{notes: stopLeftCommands(a.services, leftRunning, c.id()), err: err}
	})
}

// stopLeftCommands deals with the shell commands of conversations that the user left earlier in
// this run, as closing does for the last conversation. A command with a TTY outlives fx, so it is
// only named. Any other is stopped. The result has a note for each.
func stopLeftCommands(services *Services, left []RunningCommand, lastConversation string) []string {
	if len(left) == 0 {
		return nil
	}
	running, _ := services.runningCommands() // What cannot be listed ends at its deadline.

	var notes []string
	for _, r := range running {
		// Closing the last conversation has reported its own commands.
		alreadyNamed := r.TTY && r.Conversation == lastConversation
		if alreadyNamed || !slices.ContainsFunc(left, r.is) {
			continue
		}

		command := text.Line(r.Command, maxCommandBytes)
		if r.TTY {
			notes = append(notes, fmt.Sprintf("still running: %s. End it with `fx terminal stop %s`", command, r.ID))
			continue
		}
		if err := services.Terminals.Stop(r); err == nil {
			notes = append(notes, "stopped, since fx is exiting: "+command)
		}
	}
	return notes
}

// closed is the result of shutDown. It shows its notes about shell commands, and ends the loop.
type closed struct {
	notes []string
	err   error
}

func (m closed) handle(a *App) {
	a.conv.view.LeaveCalls(transcript.NotFinished)
	for _, note := range m.notes {
		a.notice("", note)
	}
	if a.conv.id() != "" && a.conv.saved() {
		a.conv.view.Rows(a.screen.palette.Dim("To go on: ") + "fx --resume " + a.conv.id())
	}

	a.failure = errors.Join(a.failure, m.err)
	a.done = true
}

// detach is /detach. It closes the conversation in the middle of its turn, and starts another
// process that resumes it from the saved records. If that process cannot start, nothing is lost:
// the turn is merely unfinished.
func detach(a *App, _ string) {
	c := a.conv
	hasTurn := c.tracker.TurnRunning() || c.tracker.Resumable() || c.view.SubagentRunning()

	switch {
	case c.userCommand != nil:
		a.warn("", "/detach cannot take your own command along; wait, or press Esc")
		return
	case slices.ContainsFunc(a.outbox.entries, isQueued):
		a.warn("", "/detach cannot take a queued message along; ↑ takes it back, and Enter sends it now")
		return
	case !hasTurn:
		a.warn("", "there is no turn to leave running; /quit leaves fx, and `fx send` can start one later")
		return
	case a.services.Catalog == nil:
		a.warn("", errUnavailable.Error())
		return
	}

	a.quitting = true
	c.dialogs = dialog.Queue{}
	choice := a.currentChoice()

	a.runner.enqueue(&a.changes, func() message {
		// HandOver leaves the turn open, and its shell commands running.
		if err := c.close(a.runner.ctx, c.controls.HandOver); err != nil {
			return detached{err}
		}
		return detached{a.services.Catalog.Detach(c.id(), choice)}
	})
}

type detached struct{ err error }

func (m detached) handle(a *App) {
	if m.err != nil {
		a.failure = fmt.Errorf("the turn is saved, but does not go on: %w", m.err)
	} else {
		id := a.conv.id()
		a.conv.view.LeaveCalls("goes on in the background")
		a.notice("Detached", "the turn goes on in the background", "fx watch "+id, "fx send "+id+" TEXT")
	}
	a.handle(shutDown{})
}
