package tui

import (
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/mention"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages/config"
)

// This file routes keys, and handles those that no component takes. The draft is the prompt that the
// user is writing, the pager is the full transcript of Ctrl+O, and a picker is a list to choose from. A
// preparation is slow work that prompts wait for, such as a sign-in.

const (
	// A second Esc within this time clears the draft.
	doubleEscapeTime = 500 * time.Millisecond
	// A second Ctrl+C within this time quits.
	doubleCtrlCTime = 3 * time.Second
)

// keyboard turns the terminal's input into keys.
type keyboard struct {
	decoder keys.Decoder
	// expiry fires when the rest of an incomplete sequence is no longer expected.
	expiry      *time.Timer
	lastInputAt time.Time
	previous    previousKey
}

// previousKey remembers a key that may be the first of a pair: Esc Esc, Ctrl+C Ctrl+C or Ctrl+X
// Ctrl+E. Any other key in the draft resets it to zero.
type previousKey struct {
	escapeAt time.Time
	ctrlCAt  time.Time
	ctrlX    bool
}

func (k *keyboard) feed(input Input) []keys.Key {
	k.lastInputAt = input.At
	defer k.setExpiry()
	return k.decoder.Feed(input.Bytes)
}

func (k *keyboard) expire() []keys.Key {
	defer k.setExpiry()
	return k.decoder.Expire()
}

func (k *keyboard) setExpiry() {
	if k.midSequence() {
		k.expiry.Reset(k.decoder.Timeout())
	} else {
		k.expiry.Stop()
	}
}

// midSequence reports whether part of a key or a paste has arrived.
func (k *keyboard) midSequence() bool { return k.decoder.Timeout() > 0 }

func (a *App) pressAll(pressed []keys.Key) {
	for _, key := range pressed {
		a.press(key, a.keyboard.lastInputAt)
	}
	if len(pressed) > 0 {
		a.paint()
	}
}

// press gives a key to whatever is in front. The time is when the key was read, and a dialog does not
// take a key that was read before it appeared.
func (a *App) press(key keys.Key, at time.Time) {
	switch {
	case key.Name == keys.Background:
		// This is no key, but the terminal's answer to the query for its background colour.
		a.screen.background = key.Colour

	case a.quitting:
		// Ctrl+C gives up on a quit that is stuck before the conversation has begun to close.
		// The conversation's context ends when its closing begins.
		if key.Name == "ctrl+c" && a.conv.ctx.Err() == nil {
			a.done = true
		}

	case key.Name == "ctrl+z":
		if a.services.Desktop != nil {
			a.lendTerminal(a.services.Desktop.Suspend)
		}

	case a.pager != nil:
		if !a.pager.Press(key) {
			a.pager = nil
		}

	case key.Name == "ctrl+o":
		a.openTranscript()
	case key.Name == "ctrl+l":
		a.screen.painter.ScrollAway(a.takeFinishedRows())

	case a.conv.dialogs.Takes(at):
		a.pressInDialog(key, at)
	case a.picker != nil:
		a.applyPickerResult(a.picker.Press(key))
	default:
		a.pressInMenu(key)
	}
}

func (a *App) openPager(v *transcript.View) {
	v.Look = a.look()
	a.pager = v.Pager(a.screen.height() - 1)
}

func (a *App) pressInDraft(key keys.Key) {
	previous := a.keyboard.previous
	a.keyboard.previous = previousKey{ctrlX: key.Name == "ctrl+x"}
	name := key.Name

	switch {
	case name == keys.Typed:
		a.draft.Type(key.Text)
	case name == keys.Pasted:
		paste(a, key.Text)
	case name == "ctrl+v":
		pasteImage(a, "")

	case name == "enter" && strings.HasSuffix(a.draft.Before(), `\`):
		// A backslash before Enter becomes a newline, for terminals that cannot report Shift+Enter.
		a.draft.Complete(1, "\n")
	case name == "enter":
		a.submit()
	case name == "tab" && a.active():
		a.submitAs(submission{queued: true})

	case name == "esc":
		pressEscape(a, previous)
	case name == "ctrl+c":
		pressCtrlC(a, previous)
	case name == "ctrl+d" && a.draft.Empty() && !a.active():
		a.quit()

	case name == "ctrl+e" && previous.ctrlX:
		editDraft(a)
	case name == "ctrl+r":
		searchHistory(a)
	case name == "ctrl+p":
		a.handle(runCommand{"/model"})
	case name == "shift+tab":
		cycleMode(a)

	case (name == "super+c" || name == "super+x") && a.draft.Selected() != "":
		a.copyToClipboard(a.draft.Selected(), "")
		a.draft.Press(name)

	default:
		pressEditingKey(a, name)
	}
}

// pressEditingKey gives a key to the draft's editor. The arrows go through the history where the draft
// has no more rows.
func pressEditingKey(a *App, name string) {
	// A prompt that was submitted and is still waiting comes back before any history does.
	if name == "up" && a.draft.Empty() && takeBackPrompt(a) {
		return
	}
	if a.draft.Press(name) {
		return
	}

	switch name {
	case "up":
		a.history.entries.Older(&a.draft)
	case "down", "ctrl+n":
		a.history.entries.Newer(&a.draft)
	}
}

func paste(a *App, pasted string) {
	if len(pasted) > config.MaxPromptBytes {
		a.warn("", "the paste is larger than 8 MiB; put the text in a file and name that instead")
		return
	}

	a.markUnread(pasted)
	a.draft.Paste(pasted)
	lookForDroppedImage(a, pasted)
}

// markUnread notes the @files in a text that has come into the draft without being typed. The user
// may not have read them, so they are attached only if they are inside the workspace.
func (a *App) markUnread(content string) {
	a.unreadPaths = append(a.unreadPaths, mention.Paths(content)...)
}

func pressEscape(a *App, previous previousKey) {
	switch {
	case a.active():
		interrupt(a)
	case time.Since(previous.escapeAt) < doubleEscapeTime:
		a.draft.Set("")
	default:
		a.keyboard.previous.escapeAt = time.Now()
	}
}

func pressCtrlC(a *App, previous previousKey) {
	switch {
	case a.preparation != nil:
		a.cancelPreparation()
	case !a.draft.Empty():
		a.draft.Set("")
	case time.Since(previous.ctrlCAt) < doubleCtrlCTime:
		a.quit()
	default:
		interrupt(a)
		a.keyboard.previous.ctrlCAt = time.Now()

		// The hint about a second press has to go when its time is up.
		a.runner.postAfter(doubleCtrlCTime, repaint{})
	}
}

// interrupt stops one thing: slow work such as a sign-in, or else the user's "!" command, or else
// the agent.
func interrupt(a *App) {
	switch {
	case a.preparation != nil:
		a.cancelPreparation()
	case a.conv.userCommand != nil:
		a.conv.userCommand.cancel()
	case a.conv.busy():
		a.conv.cancelTurn()
		a.play(SoundAction)
	}
}

func editDraft(a *App) {
	if a.services.Desktop == nil {
		a.warn("Editor", errUnavailable.Error())
		return
	}

	a.lendTerminal(func() {
		draft := a.draft.Expanded()

		edited, err := a.services.Desktop.Edit(draft)
		if err != nil {
			a.warn("Editor", err.Error())
			return
		}
		if edited != draft {
			a.draft.Set(edited)
		}
	})
}
