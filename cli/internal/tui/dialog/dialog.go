// Package dialog asks the user about things that cannot go on without an answer: approvals, the
// model's questions, an MCP server's forms, and choices of the interface's own.
//
// Dialogs wait in a [Queue], and only the first is shown. They arrive unannounced, often while the
// user is typing, so the queue's main job is to keep keys that were meant for the draft, the prompt
// being written, from answering one.
package dialog

import (
	"slices"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/paint"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
)

const (
	// A dialog appears only when the keyboard has been quiet for typingPause, so that it does not
	// land under someone's fingers.
	typingPause = 350 * time.Millisecond
	// It also waits for settleTime after it has arrived, in which keys on their way are read.
	settleTime = 30 * time.Millisecond
	// A digit that comes within sentenceGap of a letter is part of a sentence.
	sentenceGap = time.Second
)

// Kind says what a dialog waits for.
type Kind string

// These are the kinds. A terminal multiplexer is told of them in these words.
const (
	Permission Kind = "permission"
	Question   Kind = "question"
)

// Result is what a key asks of the queue's owner. A nil Result asks for nothing.
type Result interface{ isResult() }

type (
	// ForDraft says that the key was meant for the draft.
	ForDraft struct{}
	// CycleMode asks for the next permission mode. The dialog stays.
	CycleMode struct{}
	// StopTurn asks for the turn to be cancelled.
	StopTurn struct{}

	// Decided is the answer to an approval.
	Decided struct {
		Approve messages.Approve
		// SaveRule is the pattern of a rule for commands that is to be saved for the workspace, if any.
		SaveRule string
		// Note is what the user has added. The agent must get it before the decision.
		Note string
		// Subagent is the id of the subagent that asked, if the main agent did not.
		Subagent string
	}

	// Answered is the answer to the model's questions.
	Answered struct{ Answer messages.Answer }

	// Provided is the answer to an MCP server.
	Provided struct {
		Provide messages.Provide
		Server  string
		// Open is an address that the user has agreed to open, if any.
		Open string
	}

	// Chosen carries the action of the option that the user chose in a [NewChoice] dialog.
	Chosen[A any] struct{ Action A }
)

func (ForDraft) isResult()  {}
func (CycleMode) isResult() {}
func (StopTurn) isResult()  {}
func (Decided) isResult()   {}
func (Answered) isResult()  {}
func (Provided) isResult()  {}
func (Chosen[A]) isResult() {}

// content is the part that differs between dialogs.
type content interface {
	// press returns nil until the dialog is finished.
	press(keys.Key) Result
	// page returns what is on show, and the hints for it.
	page() (*page, []string)
}

// Dialog is one thing that waits for the user.
type Dialog struct {
	// call is the tool call that waits for the answer. The queue tells dialogs apart by it.
	call    messages.CallID
	kind    Kind
	content content
	// subagent is the id of the subagent that waits, if the main agent does not.
	subagent string
	// local says that the interface itself asks, and no turn waits.
	local bool
	// yields says that the dialog closes as soon as the user writes on.
	yields bool

	arrivedAt time.Time
	// shownAt is zero while the dialog is hidden. An older key never reaches the dialog.
	shownAt time.Time
	// strayKeyAt is when a key last came that seems meant for the draft. It is zero once the user
	// has turned to the dialog.
	strayKeyAt time.Time
	// typedAt is the same, but only for keys that came while the dialog was on show.
	typedAt time.Time
}

// Queue is the dialogs that wait, oldest first. The zero value is an empty queue.
type Queue struct {
	dialogs []*Dialog
}

// Add queues a dialog. It returns false if there is one for the same call, as there is when a part of
// fx has crashed, restarted and asked again.
func (q *Queue) Add(d *Dialog, now time.Time) bool {
	if slices.ContainsFunc(q.dialogs, func(other *Dialog) bool { return other.call == d.call }) {
		return false
	}

	d.arrivedAt = now
	q.dialogs = append(q.dialogs, d)
	return true
}

// DropCall removes the dialog of a call.
func (q *Queue) DropCall(call messages.CallID) {
	q.dialogs = slices.DeleteFunc(q.dialogs, func(d *Dialog) bool { return d.call == call })
}

// DropAgent removes the dialogs that an agent was waiting for. The main agent's id is empty.
func (q *Queue) DropAgent(subagent string) {
	q.dialogs = slices.DeleteFunc(q.dialogs, func(d *Dialog) bool { return d.subagent == subagent && !d.local })
}

// Waiting returns the kind of the first dialog, or "" if there is none.
func (q *Queue) Waiting() Kind {
	if len(q.dialogs) == 0 {
		return ""
	}
	return q.dialogs[0].kind
}

// Shown reports whether a dialog is on show.
func (q *Queue) Shown() bool { return len(q.dialogs) > 0 && !q.dialogs[0].shownAt.IsZero() }

// Hidden reports whether a dialog is waiting for [Queue.Reveal] to show it.
func (q *Queue) Hidden() bool { return len(q.dialogs) > 0 && !q.Shown() }

// Moment is what the user is doing just before a frame is painted.
type Moment struct {
	Now      time.Time
	LastKey  time.Time
	HasDraft bool
	// Preparing says that slow work such as a sign-in is under way. Dialogs that the interface
	// itself asks wait until it has ended.
	Preparing bool
}

// Reveal shows the first dialog, if the moment is right.
func (q *Queue) Reveal(m Moment) {
	if !q.Hidden() {
		return
	}

	d := q.dialogs[0]
	tooEarly := m.Now.Sub(m.LastKey) <= typingPause || m.Now.Sub(d.arrivedAt) <= settleTime
	if tooEarly || (d.local && m.Preparing) {
		return
	}

	d.shownAt = m.Now
	// With a draft, the user may only have paused, so the dialog starts as if it had got a stray
	// key.
	if m.HasDraft {
		d.strayKeyAt = m.LastKey
	}
}

// Takes reports whether a key that was read at some time belongs to a dialog.
func (q *Queue) Takes(at time.Time) bool {
	return q.Shown() && !at.Before(q.dialogs[0].shownAt)
}

// Press handles a key for which [Queue.Takes] is true, and removes a dialog that it finishes.
//
// Someone who only paused in a sentence must not answer with the rest of it. So their letters go
// on into the draft, and Enter does nothing until they have used another key in the dialog.
func (q *Queue) Press(key keys.Key, at time.Time) Result {
	d := q.dialogs[0]

	current, _ := d.content.page()
	// An open text field gets every key.
	if !current.writing {
		switch {
		case d.yields && d.isMeantForDraft(key, at):
			q.DropCall(d.call)
			return ForDraft{}
		case d.isStray(key, at):
			d.strayKeyAt = at
			d.typedAt = at
			return ForDraft{}
		case key.Name == "enter" && !d.strayKeyAt.IsZero():
			return nil
		case key.Name == "shift+tab" && d.kind == Permission:
			return CycleMode{}
		}
		d.strayKeyAt = time.Time{}
		d.typedAt = time.Time{}
	}

	result := d.content.press(key)
	if result != nil {
		q.DropCall(d.call)
	}
	return result
}

// isStray reports whether a key seems meant for the draft, and not for the dialog.
func (d *Dialog) isStray(key keys.Key, at time.Time) bool {
	switch key.Name {
	case keys.Pasted, "backspace":
		return true
	case keys.Typed:
		_, isDigit := digitOf(key)
		return !isDigit || at.Sub(d.typedAt) < sentenceGap
	}
	return false
}

// isMeantForDraft is isStray for a dialog that yields. It also counts sending the draft, changing the mode
// and leaving.
func (d *Dialog) isMeantForDraft(key keys.Key, at time.Time) bool {
	sendsDraft := key.Name == "enter" && !d.strayKeyAt.IsZero()
	return d.isStray(key, at) || sendsDraft || key.Name == "shift+tab" || key.Name == "ctrl+d"
}

// Frame lays out the dialog that is on show, in at most height rows.
func (q *Queue) Frame(s widget.Style, height int, hasDraft bool) paint.Frame {
	d := q.dialogs[0]
	current, hints := d.content.page()
	if d.strayKeyAt.IsZero() {
		return current.frame(s, height, hints)
	}

	aboutDraft := ""
	if hasDraft {
		aboutDraft = "Your draft is kept. "
	}
	advice := s.Fitting(2, aboutDraft+"Answer with a digit, or an arrow and Enter", aboutDraft+"Press a digit")

	frame := current.frame(s, height-1, hints)
	frame.Rows = append(frame.Rows, s.Palette.Caution("● ")+advice)
	return frame
}

func isDismissal(key keys.Key) bool { return key.Name == "esc" || key.Name == "ctrl+c" }
