// Package tracker follows what a conversation is doing, from the commands that the interface sends
// and the events that come back.
//
// It relies on what the engine reports, and does not guess. A prompt is known by its id,
// [messages.Idle] says that no work is left, and [messages.TurnEnded] says whether the turn is
// resumable: whether it stopped early, and [messages.Finish] can carry it on.
//
// The engine is the part of fx that runs the agents. To compact is to summarise the older part of
// the conversation, and the draft is the text that the user is writing.
package tracker

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
)

// Prompt is a prompt that the engine has, and that no turn has taken yet.
type Prompt struct {
	ID   messages.PromptID
	Text string
	// Typed is the text with each long paste as its label. It is empty if that is not known.
	Typed string
	// Notes say what became of the files that it mentions.
	Notes []string

	// shown says that it is in the transcript. Otherwise it is listed above the draft.
	shown bool
	// parked says that it starts no turn by itself, and waits for the user to go on. That is so
	// after a restart, or when a turn has paused because it reached its limit of tokens.
	parked bool
}

// Tracker is the state of one conversation. The zero value is that of a new one.
type Tracker struct {
	title string
	usage messages.Usage

	// turnRunning and compacting are also set when the work has only been asked for.
	turnRunning bool
	compacting  bool
	// stopping says that a cancel has been sent, and the work has not ended yet.
	stopping bool
	// resumable says that the last turn stopped early, or that a restart has left prompts waiting.
	resumable bool

	// waiting has the oldest prompt first.
	waiting []Prompt
	// lastSent is the newest prompt that the interface has sent.
	lastSent messages.PromptID
}

// Resume returns the state of a saved conversation.
func Resume(saved view.Status) Tracker {
	t := Tracker{title: saved.Title, resumable: saved.Resumable || len(saved.Waiting) > 0}
	for _, p := range saved.Waiting {
		t.waiting = append(t.waiting, Prompt{ID: p.ID, Text: p.Text, Typed: p.Shown, parked: true})
	}
	return t
}

// Rewound starts again from what a rewind has left of the conversation. The tokens stay spent.
func (t *Tracker) Rewound(left view.Status) {
	usage := t.usage
	*t = Resume(left)
	t.usage = usage
}

// NewPromptID returns an id that no other prompt of the conversation has, in this run or another.
func NewPromptID() messages.PromptID {
	return messages.PromptID(fmt.Sprintf("tui-%016x", rand.Uint64()))
}

// Title returns the conversation's title, or its first prompt if it has none.
func (t *Tracker) Title() string { return t.title }

// Usage returns the tokens that the main agent has used since the conversation was opened.
func (t *Tracker) Usage() messages.Usage { return t.usage }

// TurnRunning reports whether a turn is running, or [messages.Finish] has been sent to resume one.
func (t *Tracker) TurnRunning() bool { return t.turnRunning }

// Compacting reports whether the context is being compacted.
func (t *Tracker) Compacting() bool { return t.compacting }

// Stopping reports whether work has been cancelled, and has not ended yet.
func (t *Tracker) Stopping() bool { return t.stopping }

// Resumable reports whether there is work for [messages.Finish].
func (t *Tracker) Resumable() bool { return t.resumable }

// Busy reports whether the main agent has work.
func (t *Tracker) Busy() bool {
	startsTurn := func(p Prompt) bool { return !p.parked }
	return t.turnRunning || t.compacting || slices.ContainsFunc(t.waiting, startsTurn)
}

// CanWithdraw reports whether there is a prompt for [messages.Withdraw] to take back. A prompt
// waits only behind a turn that is running or unfinished. Any other is about to open a turn of its
// own, and the engine does not give that one back.
func (t *Tracker) CanWithdraw() bool {
	return len(t.waiting) > 0 && (t.turnRunning || t.resumable)
}

// WaitingCount returns how many prompts wait.
func (t *Tracker) WaitingCount() int { return len(t.waiting) }

// Unshown returns the texts of the waiting prompts that are not in the transcript.
func (t *Tracker) Unshown() []string {
	var texts []string
	for _, p := range t.waiting {
		if !p.shown {
			texts = append(texts, cmp.Or(p.Typed, p.Text))
		}
	}
	return texts
}

// Show returns the waiting prompts that are not in the transcript, and counts them as being there.
func (t *Tracker) Show() []Prompt {
	var prompts []Prompt
	for i, p := range t.waiting {
		if !p.shown {
			t.waiting[i].shown = true
			prompts = append(prompts, p)
		}
	}
	return prompts
}

// SentPrompt notes a prompt that the interface has sent.
func (t *Tracker) SentPrompt(p Prompt) {
	t.lastSent = p.ID
	t.add(p)
}

// SentFinish notes a [messages.Finish].
func (t *Tracker) SentFinish() {
	t.turnRunning = true
	t.resumable = false
}

// SentCompact notes a [messages.Compact] for an idle agent.
func (t *Tracker) SentCompact() { t.compacting = true }

// SentCancel notes a [messages.Cancel].
func (t *Tracker) SentCancel() { t.stopping = true }

// Find returns a prompt that is waiting.
func (t *Tracker) Find(id messages.PromptID) (Prompt, bool) {
	for _, p := range t.waiting {
		if p.ID == id {
			return p, true
		}
	}
	return Prompt{}, false
}

// Apply follows an event.
func (t *Tracker) Apply(event messages.Event) {
	switch event := event.(type) {
	case messages.Received:
		t.add(Prompt{ID: event.Prompt, Text: event.Text, Notes: []string{"sent from another process"}})
	case messages.PromptTaken:
		t.remove(event.Prompt)
	case messages.Withdrawn:
		t.remove(event.Prompt)

	case messages.TurnStarted:
		t.turnRunning = true
		t.resumable = false
	case messages.TurnEnded:
		t.turnRunning = false
		t.stopping = false
		t.resumable = event.Resumable
	case messages.Idle:
		t.applyIdle(event)

	case messages.Compacting:
		t.compacting = true
	case messages.Compacted:
		t.compacting = false
		t.endStopOutsideTurn()
	case messages.SubagentProgress:
		// A subagent has no outcome until its task has ended.
		if event.Outcome != "" {
			t.endStopOutsideTurn()
		}

	case messages.Replied:
		t.usage = t.usage.Plus(event.Usage)
	case messages.Titled:
		t.title = event.Title
	}
}

// endStopOutsideTurn is for the end of a compaction or of a subagent's task. Either can be cancelled
// while no turn is running, and then no TurnEnded follows to say that the stop is over.
func (t *Tracker) endStopOutsideTurn() {
	if !t.turnRunning {
		t.stopping = false
	}
}

func (t *Tracker) applyIdle(idle messages.Idle) {
	// LastPrompt is the newest prompt that had reached the engine. If the interface has sent a later
	// one, the event is out of date, and another will follow.
	_, lastIsWaiting := t.Find(t.lastSent)
	if lastIsWaiting && idle.LastPrompt != t.lastSent {
		return
	}

	t.turnRunning = false
	t.compacting = false
	t.stopping = false

	// The engine has gone idle without taking these prompts, so they will start no turn.
	for i := range t.waiting {
		t.waiting[i].parked = true
	}
}

func (t *Tracker) add(p Prompt) {
	t.title = cmp.Or(t.title, p.Text)
	t.waiting = append(t.waiting, p)
}

func (t *Tracker) remove(id messages.PromptID) {
	t.waiting = slices.DeleteFunc(t.waiting, func(p Prompt) bool { return p.ID == id })
}
