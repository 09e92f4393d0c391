package tui

// This file has the state of the interactive interface, and its loop, which handles one key, signal or
// message at a time and then paints a frame. A message is an event of the conversation, or the result
// of work on another goroutine. Finished rows go to the terminal's scrollback, and only the footer
// under them is repainted.

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fx/fx/cli/internal/tui/attachment"
	"github.com/fx/fx/cli/internal/tui/completion"
	"github.com/fx/fx/cli/internal/tui/composer"
	"github.com/fx/fx/cli/internal/tui/picker"
	"github.com/fx/fx/cli/internal/tui/status"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

const (
	// frameInterval spaces the frames that messages cause. A key is painted at once.
	frameInterval = 16 * time.Millisecond
	// pagerFrameInterval is longer, because the pager, the full transcript of Ctrl+O, lays out a
	// growing reply whole.
	pagerFrameInterval = 100 * time.Millisecond
	// animationInterval spaces the frames that nothing causes but the passing of time.
	animationInterval = status.SpinnerInterval / 2
	// maxRowsPerFrame bounds the output that the echo of a key can wait behind.
	maxRowsPerFrame = 200
)

// Launch says how the interface starts.
type Launch struct {
	Version string
	// Setup is what to show until a conversation is open.
	Setup view.Setup
	// Resume is the id of a conversation to resume, or empty for a new one. With Pick, the user
	// chooses one.
	Resume string
	Pick   bool
	// Prompt is submitted as soon as a conversation is open.
	Prompt string
	// Getenv reads the variables that say what the terminal is and can do.
	Getenv func(name string) string
}

// App is the state of the interface. Only the goroutine that called [Run] touches it.
type App struct {
	// Background work may read these three, since they never change.
	launch   Launch
	services *Services
	runner   *runner

	// changes is the queue for work on the conversation and the settings. What the user submits
	// meanwhile waits for it, in outbox.
	changes queue
	// preparation is slow work that prompts are waiting for, such as a sign-in. It is usually nil.
	preparation *preparation

	screen     *screen
	keyboard   keyboard
	frameTimer *time.Timer
	paintedAt  time.Time
	// carriedRows are rows for the scrollback that do not come from the present transcript: the
	// banner, or the last rows of the previous conversation. The next frame writes them.
	carriedRows []string
	// paintedLook is the look of the last frame, or nil. Background work may read it.
	paintedLook atomic.Pointer[transcript.Look]
	// reportedState is the state that a terminal multiplexer was last told.
	reportedState State

	// conv is never nil, but has no handle until a conversation has been opened.
	conv *conversation
	// setup is a copy of the conversation's configuration, or Launch.Setup until one is open.
	setup view.Setup
	// retryID is the id of the conversation that could not be opened, for another try. It is empty
	// for a new one.
	retryID string
	// pickAgain says that fx was started with the list of conversations. If the chosen one cannot
	// be opened, the list is shown once more.
	pickAgain bool
	// leftRunning are the shell commands of conversations that the user has moved on from.
	leftRunning []RunningCommand

	// draft is the text that the user is writing.
	draft   composer.Composer
	history promptHistory
	images  attachment.Images
	// unreadPaths are @files that came in text which the user may not have read, such as a paste.
	// They are attached only if they are inside the workspace.
	unreadPaths []string
	// outbox is what the user has submitted, until it can be acted on.
	outbox outbox
	// mode is how far Shift+Tab has gone through the permission modes.
	mode modeCycle

	menu completion.Menu
	// picker is a list to choose from, and pager is the full transcript of Ctrl+O. Each is nil unless
	// it is open.
	picker *picker.Picker[message]
	// stopLoading ends the work that fills the picker, if there is any.
	stopLoading context.CancelFunc
	pager       *transcript.Pager

	// quitting says that the conversation is being closed, and done ends the loop.
	quitting bool
	done     bool
	// failure is the error that Run returns.
	failure error
}

// Run runs the interface until the user leaves it. However it ends, the terminal is restored.
func Run(terminal Terminal, services Services, launch Launch) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	a := newApp(ctx, terminal, services, launch)
	if err := a.screen.take(a.windowTitle()); err != nil {
		return err
	}
	defer a.releaseTerminal()

	a.start()
	for !a.done {
		a.step()
	}
	cancel()

	// The loop has ended without quitting, so the terminal has hung up. HandOver stops the MCP
	// servers, and leaves the shell commands running and the turn resumable. Nobody is left to hear
	// of an error.
	if a.conv.isOpen() && !a.quitting {
		_ = a.conv.controls.HandOver()
	}
	return a.failure
}

func newApp(ctx context.Context, terminal Terminal, services Services, launch Launch) *App {
	a := &App{
		launch:     launch,
		services:   &services,
		runner:     newRunner(ctx),
		screen:     newScreen(terminal, launch.Getenv),
		keyboard:   keyboard{expiry: stoppedTimer()},
		frameTimer: stoppedTimer(),
		setup:      launch.Setup,
		pickAgain:  launch.Pick,
	}
	a.conv = newConversation(ctx, a.look())
	return a
}

func stoppedTimer() *time.Timer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return timer
}

// start paints the first frame without waiting for anything.
func (a *App) start() {
	// This setting starts fx on an empty screen, with what was there moved into the scrollback.
	if a.setup.Interface.StartupScrollback {
		a.screen.painter.ScrollAway(nil)
	}

	palette := a.screen.palette
	a.carriedRows = []string{palette.Bold("fx") + palette.Dim(" v"+a.launch.Version+" · /help shows what it can do")}

	if a.launch.Pick {
		// A user who picks none gets a new conversation.
		pickConversation(a, openConversation{})
	} else {
		a.handle(openConversation{id: a.launch.Resume})
	}
	if a.launch.Prompt != "" {
		a.outbox.add(submission{text: a.launch.Prompt, typed: a.launch.Prompt})
	}
	a.paint()

	if a.screen.backgroundDue {
		a.runner.postAfter(backgroundWait, backgroundOverdue{})
	}
	loadHistory(a)
	addToHistory(a, a.launch.Prompt)
}

// step waits for one input and handles it. Keys come first, so that no stream can delay them.
func (a *App) step() {
	terminal := a.screen.terminal

	select {
	case input := <-terminal.Input():
		a.pressAll(a.keyboard.feed(input))
		return
	default:
	}

	select {
	case input := <-terminal.Input():
		a.pressAll(a.keyboard.feed(input))
	case <-a.keyboard.expiry.C:
		a.pressAll(a.keyboard.expire())
	case signal := <-terminal.Signals():
		a.handleSignal(signal)
	case <-a.frameTimer.C:
		a.paint()
	case m := <-a.runner.inbox:
		a.handle(m)
		a.flushOutbox()
		a.paintSoon()
	}
}

// handle acts on a message. A nil one means that there is nothing to do.
func (a *App) handle(m message) {
	if m != nil {
		m.handle(a)
	}
}

func (a *App) handleSignal(signal Signal) {
	switch signal {
	case Resized:
		// Every frame measures the screen.
	case Continued:
		err := a.screen.retake(a.windowTitle())

		// While quitting, failure may already hold the reason for it.
		if !a.quitting || a.failure == nil {
			a.failure = err
		}
	case Terminated:
		a.quit()
	case HungUp:
		a.done = true
	}
	a.paint()
}

// active reports whether any work is going on that Esc would stop.
func (a *App) active() bool {
	return a.conv.busy() || a.conv.userCommand != nil || a.preparation != nil
}

// paintSoon paints a frame, or sets the timer for one if the last was too recent.
func (a *App) paintSoon() {
	interval := frameInterval
	if a.pager != nil {
		interval = pagerFrameInterval
	}

	wait := time.Until(a.paintedAt.Add(interval))
	// Many finished rows are written at once, without waiting for the interval.
	backlog := a.pager == nil && a.conv.view.FinishedCount() >= maxRowsPerFrame
	if wait > 0 && !backlog {
		a.frameTimer.Reset(wait)
		return
	}
	a.paint()
}

func (a *App) paint() {
	if a.done {
		return
	}

	a.frameTimer.Stop()
	a.screen.measure()
	look := a.look()
	a.conv.view.Look = look
	a.paintedLook.Store(&look)
	a.revealDialog()

	if a.pager != nil {
		a.screen.painter.Cover(pagerRows(a))
	} else {
		a.screen.painter.Paint(a.takeFinishedRows(), footer(a))
	}
	a.paintedAt = time.Now()

	// The spinner needs further frames, and so does a dialog that is waiting for a pause in the
	// typing.
	if a.active() || a.conv.dialogs.Hidden() {
		a.frameTimer.Reset(animationInterval)
	}
	reportState(a)
}

func (a *App) takeFinishedRows() []string {
	rows := a.conv.view.TakeFinished()
	if a.carriedRows != nil {
		rows = slices.Concat(a.carriedRows, rows)
		a.carriedRows = nil
	}
	return rows
}

func (a *App) windowTitle() string {
	return "fx v" + a.launch.Version + " | " + text.Line(filepath.Base(a.setup.Paths.Workspace), 80)
}

func (a *App) releaseTerminal() {
	a.pager = nil
	a.screen.release(a.takeFinishedRows())
}

// lendTerminal gives the terminal to another program. The agent works on meanwhile, and its events
// wait.
func (a *App) lendTerminal(use func()) {
	a.releaseTerminal()
	use()

	a.failure = a.screen.take(a.windowTitle())
	if a.failure != nil {
		a.quit()
	}
}

func (a *App) notice(topic, content string, lines ...string) {
	a.conv.view.Notice(topic, content, lines...)
}

func (a *App) warn(topic, content string) { a.conv.view.Warn(topic, content) }
