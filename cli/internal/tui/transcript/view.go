// Package transcript turns a conversation's events into rows.
//
// A [View] keeps three things. Finished rows are taken once, for the terminal's scrollback, where
// they can never be changed. Live rows show what is still going on, and are laid out for every
// frame. Entries hold everything, for the full transcript that a [Pager] shows.
//
// No text that a View is given can act on the terminal, except through [View.Rows].
package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/present/markdown"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

const (
	// maxProseWidth keeps lines readable in a wide window.
	maxProseWidth = 120
	// A prompt of more than maxPromptRows shows its start, and promptEndRows of its end.
	maxPromptRows = 16
	promptEndRows = 4
	// thoughtRows is how much of the model's reasoning shows while it arrives.
	thoughtRows = 2
)

// Look is what the rows depend on.
type Look struct {
	Palette style.Palette
	Tints   style.Tints
	Width   int
	// Rewraps says that the terminal wraps its lines anew when it is resized.
	Rewraps bool
	// Collapse shows one row for a group of tool calls.
	Collapse bool
}

// proseWidth is the whole width if the terminal rewraps, since it can do so only for lines that it has wrapped itself.
func (l Look) proseWidth() int {
	if l.Rewraps {
		return l.Width
	}
	return min(l.Width, maxProseWidth)
}

// View is one agent's side of a conversation. It needs only a Look to be ready for use.
type View struct {
	// Look applies to the rows that are made from now on.
	Look Look
	// Asker and Answerer replace "You" and "fx" in the full transcript.
	Asker    string
	Answerer string

	entries []*entry
	// start is set if the earlier entries are not in memory; see earlier.go.
	start Start
	// prompts has the entry of each prompt that is shown.
	prompts map[messages.PromptID]*entry

	turn        Progress
	turnRunning bool
	// awaitsOpening says that the next prompt to be taken is the one that opens the turn.
	awaitsOpening bool

	// reply and reasoning are the entries that are still growing, if any.
	reply     *entry
	reasoning *entry
	stream    markdown.Stream
	// arriving is the call that the model is writing, and retry the failure after which its request is
	// being sent again. Each is usually nil.
	arriving *messages.ToolArriving
	retry    *messages.Retrying
	// group is the tool calls that are shown in the live rows, and running is those of them that have not ended.
	group   []*call
	running []*call
	// background is the subagents that are at work while no call waits for them.
	background []messages.SubagentProgress

	finished []string
	// lastBlock is the kind of the latest block, which is a run of finished rows with a blank row
	// before it. It is kindNone if no more rows may join that block.
	lastBlock kind

	// hidden is set while the start of a long conversation is replayed. Entries are kept meanwhile,
	// but no rows are finished.
	hidden bool
	// replayTime is the time of the record that is being replayed. It is zero for live events.
	replayTime time.Time
}

type kind int

const (
	kindNone kind = iota
	kindPrompt
	kindReasoning
	kindReply
	// kindCall is also the kind of a block of calls, with the reasoning between them.
	kindCall
	kindUserCommand
	kindNotice
	kindTurnEnd
)

// entry is one item of the full transcript, such as a prompt, a reply or a tool call.
type entry struct {
	kind kind
	at   time.Time
	text []byte
	// call is set for kindCall and kindUserCommand.
	call *call
	// rows, if set, lays out an entry that is no part of a conversation, such as a file of a patch.
	rows func(Look) []string
	// opens is the turn that a prompt has opened, if any.
	opens messages.TurnID
}

func (v *View) now() time.Time {
	if v.replayTime.IsZero() {
		return time.Now()
	}
	return v.replayTime
}

func (v *View) addEntry(k kind, content string) *entry {
	e := &entry{kind: k, at: v.now(), text: []byte(content)}
	v.entries = append(v.entries, e)
	return e
}

func (v *View) removeEntry(unwanted *entry) {
	v.entries = slices.DeleteFunc(v.entries, func(e *entry) bool { return e == unwanted })
}

// TakeFinished returns the rows that have been finished since it was last called.
func (v *View) TakeFinished() []string {
	rows := v.finished
	v.finished = nil
	return rows
}

// FinishedCount returns how many rows [View.TakeFinished] would return.
func (v *View) FinishedCount() int { return len(v.finished) }

// startBlock finishes some rows, with a blank row before them.
func (v *View) startBlock(k kind, rows ...string) {
	if len(rows) == 0 || v.hidden {
		return
	}

	v.finished = append(v.finished, "")
	v.finished = append(v.finished, rows...)
	v.lastBlock = k
}

// continueBlock joins rows to the last block if that is of the same kind, and otherwise starts one.
func (v *View) continueBlock(k kind, rows ...string) {
	if v.hidden {
		return
	}
	if v.lastBlock == k {
		v.finished = append(v.finished, rows...)
		return
	}

	if len(rows) > 0 && rows[0] == "" {
		rows = rows[1:]
	}
	v.startBlock(k, rows...)
}

// Prompt shows a prompt, with notes under it. It does nothing if that prompt is shown already.
func (v *View) Prompt(id messages.PromptID, prompt string, notes ...string) {
	v.TypedPrompt(id, prompt, prompt, notes...)
}

// TypedPrompt is [View.Prompt] for one that was typed with labels in place of its long pastes. Only
// the full transcript shows what they hold.
func (v *View) TypedPrompt(id messages.PromptID, prompt, typed string, notes ...string) {
	if shown, ok := v.prompts[id]; ok && string(shown.text) == prompt {
		return
	}

	v.closeGroup()
	if v.prompts == nil {
		v.prompts = map[messages.PromptID]*entry{}
	}
	v.prompts[id] = v.addEntry(kindPrompt, prompt)
	if v.hidden {
		return
	}

	v.startBlock(kindPrompt, v.Look.promptRows(cmp.Or(typed, prompt))...)
	for _, note := range notes {
		rows := widget.Hang("  ", "  ", widget.Wrap(note, v.Look.Width-2))
		v.continueBlock(kindPrompt, widget.Each(rows, v.Look.Palette.Dim)...)
	}
}

// promptRows leaves out the middle of a long prompt, since the question is most often at one of its ends.
func (l Look) promptRows(prompt string) []string {
	// A prompt may be megabytes long, so only about as much as can be shown is wrapped. A character
	// has at most four bytes.
	limit := 4 * (maxPromptRows + 1) * l.Width
	rows := widget.Each(widget.Wrap(text.Prefix(prompt, limit), l.Width-2), l.Palette.Bold)

	if len(rows) > maxPromptRows || len(prompt) > limit {
		end := widget.Last(widget.Wrap(text.Tail(prompt, limit), l.Width-2), promptEndRows)
		lines := present.Count(strings.Count(prompt, "\n")+1, "line")

		start := rows[:min(len(rows), maxPromptRows-promptEndRows-1)]
		rows = slices.Concat(start, []string{l.Palette.Dim("… " + lines + " in all")}, widget.Each(end, l.Palette.Bold))
	}
	return widget.Each(rows, l.promptRow)
}

func (l Look) promptRow(row string) string {
	return style.Band(l.Tints.Input, l.Palette.Code("┃ ")+row)
}

// Notice shows a message from fx, with more lines under it. The topic may be empty.
func (v *View) Notice(topic, message string, lines ...string) {
	message = strings.Join(append([]string{withTopic(topic, message)}, lines...), "\n")
	v.notice(v.Look.Palette.Dim("● "), uncoloured, message)
}

// Warn is [View.Notice] for something that has gone wrong or needs care.
func (v *View) Warn(topic, message string) {
	v.notice(v.Look.warningMark(), v.Look.Palette.Caution, withTopic(topic, message))
}

// fail is [View.Notice] for the error that has ended a turn.
func (v *View) fail(topic, message string) {
	v.notice(v.Look.Palette.Bad("✗ "), v.Look.Palette.Bad, withTopic(topic, message))
}

func (l Look) warningMark() string { return l.Palette.Caution("! ") }

func uncoloured(s string) string { return s }

func withTopic(topic, message string) string {
	if topic == "" {
		return message
	}
	return strings.TrimSpace(topic + ": " + message)
}

func (v *View) notice(mark string, colour func(string) string, message string) {
	v.closeGroup()
	v.addEntry(kindNotice, message)

	// Notices of one row stand together, and a longer one stands apart.
	rows := widget.Hang(mark, "  ", widget.Each(widget.Wrap(message, v.Look.Width-2), colour))
	if len(rows) == 1 {
		v.continueBlock(kindNotice, rows...)
	} else {
		v.startBlock(kindNone, rows...)
	}
}

// Rows adds rows to the scrollback as they are, with their colours. The caller must have escaped
// any text from outside fx in them, as text.Printable does.
func (v *View) Rows(rows ...string) {
	v.closeGroup()
	v.startBlock(kindNone, rows...)
}

// Live returns at most height rows of what is not finished. They are spaced as they will be once they are.
func (v *View) Live(height int) []string {
	l := v.Look

	var rows []string
	last := v.lastBlock
	add := func(k kind, more ...string) {
		if len(more) == 0 {
			return
		}
		if k != last && more[0] != "" {
			rows = append(rows, "")
		}
		rows = append(rows, more...)
		last = k
	}

	calls := l.groupRows(v.group)
	if len(calls) > height-1 && height > 3 {
		// The first row says what the others are about, so it stays in sight.
		calls = slices.Concat(calls[:1], []string{l.Palette.Dim("  …")}, widget.Last(calls, height-3))
	}
	add(kindCall, calls...)
	add(kindCall, v.backgroundRows()...)

	if v.reasoning != nil && v.reply == nil {
		add(kindCall, l.latestThought(v.reasoning.text)...)
	}
	add(kindReply, v.stream.Preview()...)

	if v.arriving != nil {
		wording := present.Arriving(*v.arriving)
		add(kindCall, l.runningMark()+clipBefore(l.title(wording), l.Palette.Dim(" · "+wording.Outcome), l.Width-2))
	}
	if v.retry != nil {
		message := widget.Each(widget.Wrap(present.Retry(*v.retry), l.Width-2), l.Palette.Caution)
		add(kindNotice, widget.Hang(l.warningMark(), "  ", message)...)
	}
	return widget.Each(widget.Last(rows, height), widget.ExpandTabs)
}

// latestThought shows the end of the reasoning. It copies only that end, since it runs every frame.
func (l Look) latestThought(reasoning []byte) []string {
	// A character has at most four bytes. Twice the size is copied, so that text.Tail can choose
	// where to cut.
	size := 4 * l.Width
	end := string(reasoning[max(0, len(reasoning)-2*size):])

	rows := widget.Wrap(text.Line(text.Tail(end, size), size), l.proseWidth()-2)
	return widget.Each(widget.Hang("∴ ", "  ", widget.Last(rows, thoughtRows)), l.Palette.Dim)
}
