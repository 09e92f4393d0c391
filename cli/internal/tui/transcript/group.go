package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// This file moves tool calls from the live rows, which are repainted, to the scrollback. The calls in
// the live rows are the group. With Look.Collapse, calls that follow one another stay in it, and it
// shows only a heading that counts them, the reasoning between them, and those that are still running.

// CallRunning reports whether a tool call is running.
func (v *View) CallRunning() bool { return len(v.running) > 0 }

func (v *View) runningCall(id messages.CallID) (*call, bool) {
	for _, c := range v.running {
		if c.started.Call == id {
			return c, true
		}
	}
	return nil, false
}

func (v *View) startCall(event messages.ToolStarted) {
	// An agent that has restarted announces its calls again.
	if _, ok := v.runningCall(event.Call); ok {
		return
	}

	c := newCall(event)
	v.addEntry(kindCall, "").call = c
	v.group = append(v.group, c)
	v.running = append(v.running, c)
}

func (v *View) finishCall(event messages.ToolFinished) {
	if c, ok := v.runningCall(event.Call); ok {
		c.finish(event)
		v.running = slices.DeleteFunc(v.running, (*call).ended)
	}

	if v.Look.Collapse {
		return
	}

	// A call waits for those before it, so that the rows keep their order.
	for len(v.group) > 0 && v.group[0].ended() {
		v.finishRows(v.group[0])
		v.group = v.group[1:]
	}
}

// closeGroup moves the calls that have ended to the scrollback.
func (v *View) closeGroup() {
	ended := slices.DeleteFunc(slices.Clone(v.group), (*call).running)
	v.group = slices.DeleteFunc(v.group, (*call).ended)

	if v.Look.Collapse && !v.hidden {
		v.startBlock(kindNone, v.Look.groupRows(ended)...)
		return
	}
	for _, c := range ended {
		v.finishRows(c)
	}
}

// finishRows puts a call into the scrollback. Calls stand together, but a blank row follows one that has
// more than its title.
func (v *View) finishRows(c *call) {
	// The view is hidden while it replays the start of a long conversation.
	if v.hidden {
		return
	}

	rows := v.Look.callRows(c)
	v.continueBlock(kindCall, rows...)
	if len(rows) > 1 {
		v.lastBlock = kindNone
	}
}

func (l Look) groupRows(group []*call) []string {
	var rows []string
	if l.Collapse && len(group) > 0 {
		rows = append(rows, widget.Clip(l.groupHeading(group), l.Width))
	}

	for _, c := range group {
		switch {
		case c.running():
			rows = append(rows, l.callRows(c)...)

		case !l.Collapse:
			if c.rowsLook != l {
				c.rows = l.callRows(c)
				c.rowsLook = l
			}
			rows = append(rows, c.rows...)
		}

		if c.thoughtAfter != "" {
			rows = append(rows, l.thoughtRow(c.thoughtAfter))
		}
	}
	return rows
}

// category is what a group's heading counts a call as.
type category int

const (
	categoryRead category = iota
	categorySearch
	categoryEdit
	categoryCommand
	categorySubagent
	categoryQuestion
	categoryOther
	categoryCount
)

var categoryWords = [categoryCount]struct{ one, several string }{
	categoryRead:     {one: "read", several: "read"},
	categorySearch:   {one: "search", several: "search"},
	categoryEdit:     {one: "edit", several: "edits"},
	categoryCommand:  {one: "command", several: "commands"},
	categorySubagent: {one: "subagent", several: "subagents"},
	categoryQuestion: {one: "question", several: "questions"},
	categoryOther:    {one: "other", several: "other"},
}

func (c *call) category() category {
	// A deferred call did not run, because the model first had to read a folder's instructions.
	if c.result != nil && c.result.Deferred {
		return categoryOther
	}

	switch cmp.Or(tools.Info(c.started.Name).CountedAs, c.kind) {
	case view.KindRead, view.KindFetch:
		return categoryRead
	case view.KindSearch:
		return categorySearch
	case view.KindEdit:
		return categoryEdit
	case view.KindExecute:
		return categoryCommand
	case view.KindDelegate:
		return categorySubagent
	case view.KindQuestion:
		return categoryQuestion
	default:
		return categoryOther
	}
}

// groupHeading returns a row such as "● 3 tool calls · 2 read · 1 command · 1 failed".
func (l Look) groupHeading(group []*call) string {
	var counts [categoryCount]int
	failed := 0
	for _, c := range group {
		counts[c.category()]++
		if c.failed() {
			failed++
		}
	}

	var breakdown strings.Builder
	for i, count := range counts {
		switch {
		case count == 1:
			fmt.Fprintf(&breakdown, " · 1 %s", categoryWords[i].one)
		case count > 1:
			fmt.Fprintf(&breakdown, " · %d %s", count, categoryWords[i].several)
		}
	}

	heading := l.Palette.Dim("● ") + present.Count(len(group), "tool call") + l.Palette.Dim(breakdown.String())
	if failed > 0 {
		heading += l.Palette.Bad(fmt.Sprintf(" · %d failed", failed))
	}
	return heading
}
