package tui

import (
	"context"
	"errors"

	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/tracker"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor/control"
)

// This file opens a conversation, and moves from one to another. The loop is the goroutine that owns
// App, and runs the handle methods. Opening and closing are slow, so they run on another, in the queue
// App.changes.

// conversation is all the state that is replaced when the user moves to another conversation.
type conversation struct {
	// handle takes commands and gives events, and controls has the other requests, such as to change
	// the model. They are nil until a conversation has been opened, and never change after.
	handle   Conversation
	controls control.Controls

	// ctx ends just before the conversation is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// drained is closed when its last event has been posted to the loop.
	drained chan struct{}

	// view is the transcript, and tracker follows what the conversation is doing.
	view    *transcript.View
	tracker tracker.Tracker
	dialogs dialog.Queue
	// userCommand is the command that the user is running with "!", or nil.
	userCommand *userCommand
	// rewinding is the undo, redo or rewind that is under way, or nil.
	rewinding *rewinding

	// listedModel is what the list of /model has said about the model that was picked from it.
	listedModel config.ModelInfo

	// These are fetched in the background, for the status line and the menus.
	contextUsage view.ContextUsage
	branch       string
	terminals    []RunningCommand
	skills       []view.Skill
	// commands are the slash commands from files, and serverCommands those from MCP servers.
	commands       []view.Command
	serverCommands []view.Command
}

func newConversation(parent context.Context, look transcript.Look) *conversation {
	ctx, cancel := context.WithCancel(parent)
	return &conversation{
		ctx:     ctx,
		cancel:  cancel,
		drained: make(chan struct{}),
		view:    &transcript.View{Look: look},
	}
}

func (c *conversation) isOpen() bool { return c.handle != nil }

// id returns "" if no conversation is open.
func (c *conversation) id() string {
	if !c.isOpen() {
		return ""
	}
	return c.handle.ID()
}

// saved reports whether anything of the conversation has been saved, so that it can be resumed.
func (c *conversation) saved() bool { return c.isOpen() && c.controls.Setup().Saved }

// busy reports whether any agent is at work.
func (c *conversation) busy() bool { return c.tracker.Busy() || c.view.SubagentRunning() }

// canFinish reports whether the last turn stopped early, and Enter would resume it.
func (c *conversation) canFinish() bool { return c.tracker.Resumable() && !c.busy() }

// send sends a command, and reports whether that worked. It shows the error if not.
func (c *conversation) send(command messages.Command) bool {
	if err := c.handle.Send(command); err != nil {
		c.view.Warn("", err.Error())
		return false
	}
	return true
}

func (c *conversation) finishTurn() {
	if c.send(messages.Finish{}) {
		c.tracker.SentFinish()
	}
}

func (c *conversation) cancelTurn() {
	if c.send(messages.Cancel{}) {
		c.tracker.SentCancel()
	}
}

// showWaitingPrompts moves the prompts that were sent, and that no turn has taken yet, to the
// transcript. While a tool call runs they stay above the input field instead, since they would come
// before its result.
func (c *conversation) showWaitingPrompts() {
	if c.view.CallRunning() {
		return
	}
	for _, p := range c.tracker.Show() {
		c.view.TypedPrompt(p.ID, p.Text, p.Typed, p.Notes...)
	}
}

// load takes an open conversation and replays its past. It runs before the loop is given c.
func (c *conversation) load(handle Conversation) {
	c.handle = handle
	c.controls = handle.Controls()

	const rescan = false
	c.skills = c.controls.Skills(rescan).Skills
	c.commands = c.controls.Commands()

	recent := c.controls.Recent()
	c.view.ReplayRecent(recent)
	c.tracker = tracker.Resume(recent.Status())
}

// close ends the conversation by calling end, which is its Close, or Leave to keep its shell commands
// running, or HandOver to keep its turn open as well. It then waits until the last event has been
// posted, so that whatever the caller posts next comes after all events. It must not run on the loop.
func (c *conversation) close(loop context.Context, end func() error) error {
	c.cancel()
	err := end()

	select {
	case <-c.drained:
	case <-loop.Done():
	}
	return err
}

// openConversation moves to a saved conversation, or to a new one if the id is empty. The present
// one is left only when that has worked, and its shell commands keep running.
type openConversation struct {
	id     string
	choice config.Choice
	// then is handled if it has worked.
	then message
}

func (m openConversation) handle(a *App) {
	previous := a.conv
	next := newConversation(a.runner.ctx, a.look())

	a.runner.enqueue(&a.changes, func() message {
		handle, err := a.services.Open(m.id, m.choice)
		if err != nil {
			next.cancel()
			return openFailed{id: m.id, err: err}
		}

		// At the start, the terminal reports its background while the conversation opens.
		if look := a.paintedLook.Load(); look != nil {
			next.view.Look = *look
		}
		next.load(handle)

		opened := conversationOpened{conv: next}
		if previous.isOpen() {
			opened.leaveErr = previous.close(a.runner.ctx, previous.controls.Leave)
			opened.leftRunning = commandsOf(a.services, previous.id())
		}
		return sequence{opened, m.then}
	})
}

type conversationOpened struct {
	conv *conversation
	// leftRunning are the commands that the previous conversation still has running, and leaveErr
	// is the error of leaving it.
	leftRunning []RunningCommand
	leaveErr    error
}

func (m conversationOpened) handle(a *App) {
	a.leftRunning = append(a.leftRunning, m.leftRunning...)
	if m.leaveErr != nil {
		a.warn("", m.leaveErr.Error())
	}

	// The previous transcript may have rows that are not painted yet.
	a.conv.view.LeaveCalls(transcript.NotFinished)
	a.carriedRows = a.takeFinishedRows()
	a.conv = m.conv
	a.setup = m.conv.controls.Setup()

	// The pager may have been opened meanwhile, on the conversation before.
	if a.pager != nil {
		a.openTranscript()
	}

	switch {
	// A background process was in the middle of a turn, and has handed the conversation back.
	case a.conv.handle.Unfinished():
		a.notice("Taken back", "the turn goes on here")
		a.conv.finishTurn()
	case a.conv.tracker.Resumable():
		a.play(SoundAttention)
	}

	forwardEvents(a.runner, a.conv)
	refreshStatus(a)
	refreshTerminals(a)
	a.relistMenu()
	indexIfRepository(a)
	connectServers(a)
	a.handle(askAboutHooks{})
}

type openFailed struct {
	id  string
	err error
}

// handle stays with the open conversation, if there is one. Otherwise it lets the user fix the
// cause if they can do that here, and quits if not.
func (m openFailed) handle(a *App) {
	if move, ok := errors.AsType[*MoveError](m.err); ok {
		if !a.conv.isOpen() {
			move.Prompt = a.launch.Prompt
		}
		a.failure = move
		a.quit()
		return
	}

	if a.conv.isOpen() {
		a.warn("", m.err.Error())
		return
	}

	switch wire.Coded(m.err).Code {
	case messages.CodeMissingCredentials, messages.CodeMissingModel,
		messages.CodeUnknownConfiguredProvider, messages.CodeProviderChanged:
		a.retryID = m.id
		welcome(a, m.err)

	case messages.CodeInvalidSettings, messages.CodeCredentialStorageFailed:
		a.retryID = m.id
		a.warn("", m.err.Error()+". Enter tries again")

	default:
		// fx was started with the list of conversations, so the user gets one more choice.
		if a.pickAgain {
			a.pickAgain = false
			a.warn("", m.err.Error())
			pickConversation(a, openConversation{})
			return
		}
		a.failure = m.err
		a.quit()
	}
}

// currentPermissions returns what a resumed conversation inherits from the present one.
func (a *App) currentPermissions() config.Choice {
	if !a.conv.isOpen() {
		return config.Choice{}
	}
	return config.Choice{Mode: a.setup.Mode, ModeInherited: !a.mode.picked, ReadOnly: new(a.setup.ReadOnly)}
}

// currentChoice returns what a new conversation inherits: the permissions, and also the provider,
// the model and its options.
func (a *App) currentChoice() config.Choice {
	choice := a.currentPermissions()
	choice.Provider = a.setup.Connection.Name
	choice.Model = a.setup.Model.ID
	choice.Effort = effortOf(a.setup.Model)
	choice.Fast = new(a.setup.Model.Fast)
	return choice
}
