package tui

// This file has the queue between the draft, which is the text that the user is writing, and the
// conversation. Enter adds to it, and App.flushOutbox takes from it.

import (
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/tui/slash"
)

// submission is a draft that the user has submitted.
type submission struct {
	// text is the whole of it, with the content of its pastes. A long paste shows in the draft only as
	// a label, such as "[Pasted text #1, 40 lines]".
	text string
	// typed has the long pastes as their labels, so that nothing in them is taken for a command or
	// an @file.
	typed string
	// custom says that it starts with a command from a file or a server, which makes it a prompt.
	custom bool
	// queued says that it waits until no work is going on, and does not steer the running turn.
	queued bool
}

func (s submission) isCommand() bool { return !s.custom && slash.IsCommand(s.typed) }

// outbox is what has been submitted and not yet acted on, oldest first. A submission waits here
// while a conversation is opening or being changed.
type outbox struct {
	entries []submission
	// held keeps the prompts from being sent, since they may be meant for a provider that is not in
	// use yet. It is cleared when the provider or the model has changed, or the user presses Enter.
	held bool
}

func (o *outbox) add(s submission) { o.entries = append(o.entries, s) }

// hold holds what is waiting now, if anything is.
func (o *outbox) hold() { o.held = len(o.entries) > 0 }

// takeNext removes the oldest entry that can be acted on. A slash command overtakes prompts that have to
// wait, unless it is queued.
func (o *outbox) takeNext(readyForPrompts, working bool) (submission, bool) {
	for i, s := range o.entries {
		if s.queued && working {
			continue
		}

		if s.isCommand() || (readyForPrompts && !o.held) {
			o.entries = slices.Delete(o.entries, i, i+1)
			return s, true
		}
	}
	return submission{}, false
}

func isQueued(s submission) bool { return s.queued }

// takeQueued removes the entries that wait for the end of the turn, oldest first.
func (o *outbox) takeQueued() []submission {
	queued := slices.DeleteFunc(slices.Clone(o.entries), func(s submission) bool { return !s.queued })
	o.entries = slices.DeleteFunc(o.entries, isQueued)
	return queued
}

func (o *outbox) takeNewest() (submission, bool) {
	last := len(o.entries) - 1
	if last < 0 {
		return submission{}, false
	}

	newest := o.entries[last]
	o.entries = o.entries[:last]
	return newest, true
}

// prompts returns the entries that are queued or are not slash commands, as they were typed.
func (o *outbox) prompts() []string {
	var prompts []string
	for _, s := range o.entries {
		switch {
		case s.queued:
			prompts = append(prompts, "after this turn: "+s.typed)
		case !s.isCommand():
			prompts = append(prompts, s.typed)
		}
	}
	return prompts
}

// replace changes the first occurrence of a text in each entry.
func (o *outbox) replace(old, replacement string) {
	for i, s := range o.entries {
		o.entries[i].text = strings.Replace(s.text, old, replacement, 1)
		o.entries[i].typed = strings.Replace(s.typed, old, replacement, 1)
	}
}

// prefixNextPrompt puts a text before the oldest prompt. It returns false if there is none.
func (o *outbox) prefixNextPrompt(prefix string) bool {
	for i, s := range o.entries {
		// A command must stay at the start.
		if s.custom {
			o.entries[i].text += " " + prefix
			o.entries[i].typed += " " + prefix
			return true
		}
		if !s.isCommand() {
			o.entries[i].text = prefix + s.text
			o.entries[i].typed = prefix + s.typed
			return true
		}
	}
	return false
}
