package tui

import (
	"cmp"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/paint"
	"github.com/fx/fx/cli/internal/tui/status"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/view"
)

// This file lays out the footer, which is the part of the screen that is repainted. From the top it
// has the transcript's live rows (a reply or calls that are not finished), and then a dialog, a
// picker (a list to choose from) or the draft. The draft is the text that the user is writing.

// typingTime is how long after a key the user still counts as typing.
const typingTime = 300 * time.Millisecond

// look returns the settings with which the transcript lays out its rows.
func (a *App) look() transcript.Look {
	return transcript.Look{
		Palette:  a.screen.palette,
		Width:    a.screen.width(),
		Tints:    a.tints(),
		Rewraps:  a.screen.painter.Rewraps,
		Collapse: a.setup.Interface.CollapseToolCalls,
	}
}

// style returns the settings with which the other components lay out theirs.
func (a *App) style() widget.Style {
	return widget.Style{
		Palette:   a.screen.palette,
		Width:     a.screen.width(),
		Tints:     a.tints(),
		Ruled:     a.setup.Interface.RuledInput,
		Animating: a.active(),
		Typing:    time.Since(a.keyboard.lastInputAt) <= typingTime,
	}
}

// footer lays out the whole footer. The component that takes the keys gets its rows first, and the
// live rows get what is left.
func footer(a *App) paint.Frame {
	s := a.style()
	height := a.screen.height()

	// A dialog needs the room, so only the subagents that work on meanwhile stay above it.
	if a.conv.dialogs.Shown() {
		above := append(a.conv.view.Subagents(height/4), "")
		return widget.Below(above, a.conv.dialogs.Frame(s, height-len(above)-1, !a.draft.Empty()))
	}

	var front paint.Frame
	if a.picker != nil {
		front = a.picker.Frame(s, height-2)
	} else {
		front = draftFrame(a, s, height)
	}

	// The live rows take at most half of the screen, so that they still fit if the window narrows
	// and the terminal wraps them.
	live := a.conv.view.Live(min(height/2, height-len(front.Rows)-2))
	return widget.Below(append(live, ""), front)
}

// draftFrame has the activity and the waiting prompts, the draft, and the menu or the status line.
func draftFrame(a *App, s widget.Style, height int) paint.Frame {
	// Without a tint, nothing else would tell the draft from a prompt in the transcript.
	if s.Tints.Input == "" && !a.screen.backgroundDue {
		s.Ruled = true
		s.Placeholder = "Type a prompt, / for commands or @ for files"
	}
	frame := s.Input(&a.draft, max(height/2-1, 1))

	menu := a.menu.Rows(s, height-len(frame.Rows)-2)
	if menu != nil {
		frame.Rows = append(frame.Rows, menu...)
	} else {
		frame.Rows = append(frame.Rows, statusRow(a, s))
	}

	// The prompts that the conversation already has are older than those in the outbox, which have been
	// submitted and not sent yet.
	waiting := append(a.conv.tracker.Unshown(), a.outbox.prompts()...)
	above := append(activityRows(a, s), status.WaitingRows(s, waiting, height/4)...)
	return widget.Below(above, frame)
}

func statusRow(a *App, s widget.Style) string {
	if time.Since(a.keyboard.previous.ctrlCAt) < doubleCtrlCTime {
		return s.Palette.Dim("Ctrl+C again exits")
	}
	if strings.HasPrefix(a.draft.Text(), "!") {
		return s.Palette.Dim("Enter runs this command, and the model sees its output")
	}

	line := status.Line{
		Setup: a.setup,
		Mode:  cmp.Or(a.mode.shown, a.setup.Mode),
		// While a change is under way, a conversation may still be opening.
		NeedsProvider: !a.conv.isOpen() && a.changes.idle(),
		Title:         a.conv.tracker.Title(),
		Context:       a.conv.contextUsage,
		Branch:        a.conv.branch,
		Terminals:     len(a.conv.terminals),
	}
	return line.Row(s)
}

// activityRows returns the row that says what is going on, or nil if nothing is.
func activityRows(a *App, s widget.Style) []string {
	c := a.conv

	var activity status.Activity
	if turn, ok := c.view.Turn(); ok {
		activity = status.Activity{Since: turn.Started, Tokens: turn.Tokens()}
	}

	switch {
	case a.quitting:
		return []string{s.Palette.Dim("Closing…")}
	case a.preparation != nil:
		activity.Verb = "Preparing " + a.preparation.what
	case c.userCommand != nil:
		activity = status.Activity{Verb: "Running", Since: c.userCommand.started}
	case c.rewinding != nil:
		return []string{s.Palette.Dim("Restoring…")}
	case c.canFinish():
		return []string{status.UnfinishedRow(s)}
	case !c.busy():
		return nil
	case c.tracker.Stopping():
		activity.Verb = "Stopping"
	case c.tracker.Compacting():
		activity.Verb = "Compacting"
	case c.view.Retrying():
		activity.Verb = "Retrying"
	case c.view.CallRunning():
		activity.Verb = "Working"
	case c.view.Writing():
		activity.Verb = "Writing"
	default:
		activity.Verb = "Thinking"
	}

	activity.CanQueue = c.tracker.TurnRunning() && !a.draft.Empty() && !strings.HasPrefix(a.draft.Text(), "/")
	return []string{activity.Row(s, time.Now())}
}

// pagerRows lays out the full transcript of Ctrl+O, which covers the whole screen.
func pagerRows(a *App) []string {
	rows, more := a.pager.Rows(a.look(), max(a.screen.height()-1, 0))

	label := a.pager.Title()
	switch {
	case a.conv.dialogs.Waiting() != "":
		label = "fx is waiting for you"
	case more:
		label += " ↓"
	}
	return append(rows, a.pager.BottomRow(a.style(), label))
}

// refreshStatus finds out the slow parts of the status line.
func refreshStatus(a *App) {
	c := a.conv

	// The context is measured even if its size is not shown, for the warning when it fills. The
	// measurement also says whether the model supports an effort level and the fast tier.
	if c.isOpen() {
		a.runner.start(func() message {
			usage, err := c.controls.Context()
			if err != nil {
				return nil
			}
			return contextMeasured{conv: c, usage: usage}
		})
	}

	w := a.services.Workspace
	if w != nil && a.setup.Interface.ShowWorkspace {
		a.runner.start(func() message {
			return branchRead{conv: c, branch: w.Repository(w.Root()).Head().Branch}
		})
	}
}

type contextMeasured struct {
	conv  *conversation
	usage view.ContextUsage
}

// handle takes the window from the list of models, until the agent has looked the model up itself.
func (m contextMeasured) handle(a *App) {
	if listed := m.conv.listedModel; m.usage.Usable == 0 && listed.ID == a.setup.Model.ID {
		m.usage.Usable = listed.ListedInput()
	}
	m.conv.contextUsage = m.usage
}

type branchRead struct {
	conv   *conversation
	branch string
}

func (m branchRead) handle(*App) { m.conv.branch = m.branch }

// tints leaves out the band behind the user's prompts if the settings ask for lines in its place.
func (a *App) tints() style.Tints {
	tints := a.screen.tints(a.setup.Interface.Theme)
	if a.setup.Interface.RuledInput {
		tints.Input = ""
	}
	return tints
}
