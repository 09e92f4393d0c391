package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file shows the progress of subagents, to which the main agent delegates tasks.

// SubagentRunning reports whether a subagent is working although no tool call waits for it. That
// happens when it answers a message that the user has sent to it directly.
func (v *View) SubagentRunning() bool { return len(v.background) > 0 }

// Subagents returns a blank row and then one for each subagent that is at work, in at most height rows.
func (v *View) Subagents(height int) []string {
	var rows []string
	for _, c := range v.running {
		if c.subagent != nil {
			rows = append(rows, v.Look.callRows(c)...)
		}
	}
	rows = append(rows, v.backgroundRows()...)

	if len(rows) == 0 || height < 2 {
		return nil
	}
	if shown := height - 2; len(rows) > shown+1 {
		rows = append(rows[:shown], v.Look.Palette.Dim("… "+present.Count(len(rows)-shown, "more subagent")))
	}
	return slices.Insert(rows, 0, "")
}

func (v *View) backgroundRows() []string {
	var rows []string
	for _, progress := range v.background {
		rows = append(rows, v.Look.runningMark()+v.Look.subagentRow(progress, v.Look.Width-2))
	}
	return rows
}

// followSubagent shows progress in the row of the call that waits for the subagent. If no call
// does, the subagent has a row of its own, and its answer becomes a notice.
func (v *View) followSubagent(progress messages.SubagentProgress) {
	// A retry is over in a moment, so only the subagent's row and the full transcript tell of it.
	switch warning := present.SubagentWarning(progress); {
	case progress.Retrying != nil:
		v.addEntry(kindNotice, warning)
	case warning != "":
		v.Warn("", warning)
	}

	if progress.Call != "" {
		if c, ok := v.runningCall(progress.Call); ok {
			// The event has the tokens of the whole task so far.
			if c.subagent != nil {
				v.turn.subtract(c.subagent.Usage)
			}
			v.turn.add(progress.Usage)
			c.subagent = &progress
		}
		return
	}

	isOutdated := func(p messages.SubagentProgress) bool { return p.ID == progress.ID }
	v.background = slices.DeleteFunc(v.background, isOutdated)

	// It has no outcome until it has ended.
	if progress.Outcome == "" {
		v.background = append(v.background, progress)
		return
	}

	name := cmp.Or(progress.Name, "Subagent")
	if progress.Error != nil {
		v.fail(name, progress.Error.Message)
		return
	}
	v.Notice(name, strings.TrimSpace(cmp.Or(progress.Answer, string(progress.Outcome))))
}

// subagentRow returns a row such as "tester: run the tests · Thinking". If it is too wide, the task
// is shortened first, since the rest is what changes.
func (l Look) subagentRow(progress messages.SubagentProgress, width int) string {
	// A subagent without a name is a "one-off", which was started for a single task.
	name := cmp.Or(progress.Name, "one-off")

	state := widget.Clip(present.Doing(progress), max(width*2/5, 12))
	switch {
	case progress.Retrying != nil:
		state = l.Palette.Caution(state)
	// The call's own result follows at once.
	case progress.Outcome != "":
		state = l.Palette.Dim(string(progress.Outcome))
	default:
		state = l.Palette.Dim(state)
	}

	figures := TokensOf(progress.Usage)
	if progress.Edits > 0 {
		figures = " · " + present.Count(progress.Edits, "edit") + figures
	}

	title := l.Palette.Bold(name) + ": " + text.Line(progress.Task, view.MaxTaskPreview)
	return clipBefore(title, l.Palette.Dim(" · ")+state+l.Palette.Dim(figures), width)
}
