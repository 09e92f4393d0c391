package tui

import (
	"cmp"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// This file is Shift+Tab, which cycles through ask, auto and plan. Full access follows plan only in a run
// that has had it, so no stray key turns the checks off. The handle methods run later on the interface's
// goroutine, when a timer or a change of mode has ended.

// fullAccessDelay is how long the cycle must rest on full access before that takes effect. The way
// from plan to ask may lead through it, and no call may run unchecked meanwhile.
const fullAccessDelay = time.Second

const fullAccessWarning = "full access; every command and file change runs unchecked"

var modes = []messages.Mode{messages.ModeAsk, messages.ModeAuto, messages.ModeFullAccess}

type modeCycle struct {
	// shown is the mode that the cycle has reached, which the status line shows before it is in
	// effect. It is empty once the attempt to use it is over.
	shown messages.Mode
	// unconfirmed says that full access is shown, but fullAccessDelay has not passed, so the
	// conversation is still in the previous mode.
	unconfirmed bool
	// presses counts the presses, so that a timer can tell whether its own was the last.
	presses int
	// picked says that the user has changed the mode in this run.
	picked bool
	// hadFullAccess says that the run has been in that mode, so the cycle leads back to it.
	hadFullAccess bool
	// planning says that the user has turned plan mode on.
	planning bool
	// fixedReadOnly says that the run is read-only for another reason, such as its command line. The cycle
	// leaves it so.
	fixedReadOnly bool
}

// stop is a place in the cycle. A plan keeps the mode in which it is carried out.
type stop struct {
	mode messages.Mode
	plan bool
}

func nextStop(from stop, withPlan, withFullAccess bool) stop {
	afterAuto := !from.plan && from.mode == messages.ModeAuto

	switch {
	case afterAuto && withPlan:
		return stop{mode: from.mode, plan: true}
	case (afterAuto || from.plan) && withFullAccess:
		return stop{mode: messages.ModeFullAccess}
	case !from.plan && from.mode == messages.ModeAsk:
		return stop{mode: messages.ModeAuto}
	}
	return stop{mode: messages.ModeAsk}
}

func cycleMode(a *App) {
	if !a.conv.isOpen() {
		return
	}

	a.mode.hadFullAccess = a.mode.hadFullAccess || a.setup.Mode == messages.ModeFullAccess

	// While changes are under way, the setup may still be read-only from a plan that has been left.
	if a.changes.idle() {
		a.mode.fixedReadOnly = a.setup.ReadOnly && !a.mode.planning
	}

	current := stop{mode: cmp.Or(a.mode.shown, a.setup.Mode), plan: a.mode.planning}
	next := nextStop(current, !a.mode.fixedReadOnly, a.mode.hadFullAccess)

	a.mode.shown = next.mode
	a.mode.unconfirmed = next.mode == messages.ModeFullAccess
	a.mode.presses++
	a.play(SoundAction)

	switch {
	case next.plan:
		setPlanning(a, true, nil)
		a.afterChanges(modeAttempted{mode: next.mode, presses: a.mode.presses})
	case a.mode.unconfirmed:
		a.runner.postAfter(fullAccessDelay, cycleRested{presses: a.mode.presses})
	default:
		saveMode(a, next.mode, nil)
	}

	if current.plan {
		setPlanning(a, false, nil)
	}
}

// cycleRested arrives fullAccessDelay after a press. It is ignored if another press has followed.
type cycleRested struct{ presses int }

func (m cycleRested) handle(a *App) {
	if a.mode.presses == m.presses {
		confirmFullAccess(a)
	}
}

// confirmFullAccess puts into effect a full access that the status line shows. It is not saved,
// because one stray key must not turn the checks off for good.
func confirmFullAccess(a *App) {
	if !a.mode.unconfirmed || a.quitting {
		return
	}
	a.mode.unconfirmed = false

	then := warning{topic: "Permissions", text: fullAccessWarning + " until fx exits"}
	useMode(a, messages.ModeFullAccess, nil, then)
}

// saveMode uses a mode, here and in later runs.
func saveMode(a *App, mode messages.Mode, then message) {
	useMode(a, mode, []edit{prefer(mode, "permission_mode")}, then)
}

// useMode changes the conversation's mode, makes the edits of save, and handles then if the change
// has worked. Both may be nil.
func useMode(a *App, mode messages.Mode, save []edit, then message) {
	a.mode.hadFullAccess = a.mode.hadFullAccess || a.setup.Mode == messages.ModeFullAccess

	a.handle(reconfigure{topic: "Permissions", choice: config.Choice{Mode: mode}, save: save, then: then})
	a.afterChanges(modeAttempted{mode: mode, presses: a.mode.presses})
}

// modeAttempted has the status line show the mode that holds, whether or not the change worked.
type modeAttempted struct {
	mode    messages.Mode
	presses int
}

func (m modeAttempted) handle(a *App) {
	a.mode.picked = a.mode.picked || a.setup.Mode == m.mode

	if a.mode.presses == m.presses && !a.mode.unconfirmed {
		a.mode.shown = ""
	}
}
