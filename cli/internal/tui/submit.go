package tui

import (
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/tui/attachment"
	"github.com/fx/fx/cli/internal/tui/mention"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/cli/internal/tui/tracker"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/view"
)

// This file takes a draft, the text that the user has written, to the conversation. A submitted draft
// first waits in the outbox, until the work that the user started before it has ended. Then it runs as
// a slash command or as a "!" command, or is sent as a prompt. That earlier work is in the queue
// App.changes, or is a preparation such as a sign-in.

// submit handles Enter in the draft.
func (a *App) submit() { a.submitAs(submission{}) }

// submitAs submits the draft with the flags of s.
func (a *App) submitAs(s submission) {
	s.text = strings.TrimRight(a.draft.Expanded(), " \n")
	s.typed = strings.TrimRight(a.draft.Text(), " \n")

	if len(s.text) > config.MaxPromptBytes {
		a.warn("", "the draft is larger than 8 MiB; put the text in a file and name that instead")
		return
	}
	// During a sign-in, the draft may be the address that the sign-in is waiting for.
	if a.preparation != nil && a.preparation.takeCallback(s.text) {
		a.draft.Reset()
		return
	}

	// While the first conversation opens, its commands are not known yet.
	isOpening := !a.conv.isOpen() && !a.changes.idle()
	s, ok := resolveSlash(s, a.conv.commands, a.conv.skills)
	if !ok && !isOpening {
		a.warn("", unknownCommand(a, s.text))
		return
	}
	a.draft.Reset()

	blank := strings.TrimSpace(s.text) == ""
	nothingIsOpening := !a.conv.isOpen() && a.changes.idle() && a.preparation == nil
	switch {
	// The last attempt to open a conversation has failed, and Enter tries again.
	case nothingIsOpening && !s.isCommand():
		a.handle(openConversation{id: a.retryID})
	// Enter on an empty draft resumes an unfinished turn, unless it is to release held prompts.
	case blank && a.conv.canFinish() && !a.outbox.held:
		a.conv.finishTurn()
	}

	// A new prompt, or Enter alone, releases the prompts that a failed change of provider has held.
	if !s.isCommand() {
		a.outbox.held = false
	}
	if !blank {
		addToHistory(a, s.text)
		// If Shift+Tab has only just reached full access, the submission runs in the mode that is
		// shown.
		confirmFullAccess(a)
		a.outbox.add(s)
	}
	a.flushOutbox()
}

// resolveSlash marks a /name that a file or a server defines, and turns that of any other skill into $name.
// It returns false if the submission starts with a /name that is unknown.
func resolveSlash(s submission, commands []view.Command, skills []view.Skill) (submission, bool) {
	// A name with a dot is taken for a path, unless a file defines it.
	_, isBuiltIn := slash.Find(s.text)
	if !isBuiltIn && strings.HasPrefix(s.typed, "/") && isCustomCommand(s.text, commands) {
		s.custom = true
	}

	if !s.isCommand() {
		return s, true
	}
	if isBuiltIn {
		return s, true
	}

	word, _ := slash.CutWord(s.text)
	if slices.ContainsFunc(skills, func(skill view.Skill) bool { return skill.Name == word[1:] }) {
		s.text = "$" + s.text[1:]
		s.typed = "$" + s.typed[1:]
		return s, true
	}
	return s, false
}

// flushOutbox acts on what has been submitted, in order, as long as nothing before it is under way.
func (a *App) flushOutbox() {
	for a.changes.idle() && !a.quitting {
		readyForPrompts := a.conv.isOpen() && a.conv.userCommand == nil && a.preparation == nil
		next, ok := a.outbox.takeNext(readyForPrompts, a.active())
		if !ok {
			return
		}
		next, _ = resolveSlash(next, a.conv.commands, a.conv.skills)

		switch {
		case next.isCommand():
			a.handle(runCommand{next.text})
		case strings.HasPrefix(next.typed, "!") && len(next.typed) > 1:
			startUserCommand(a, strings.TrimSpace(next.text[1:]))
		default:
			sendSubmission(a, next)
		}
	}
}

// sendPrompt sends a prompt that has no attachments, which is quick enough to do on the interface's
// goroutine.
func sendPrompt(a *App, content string) { sendTyped(a, content, content) }

// sendTyped is sendPrompt for a prompt that is shown as it was typed, with labels for its long pastes.
func sendTyped(a *App, content, typed string) {
	id := tracker.NewPromptID()
	if !a.conv.send(messages.Prompt{ID: id, Text: content, Shown: shownForm(content, typed)}) {
		return
	}

	a.conv.tracker.SentPrompt(tracker.Prompt{ID: id, Text: content, Typed: typed})
	a.conv.showWaitingPrompts()
	a.play(SoundAction)
}

// shownForm returns what stands for a prompt when its conversation is resumed, or "" if that is all of it.
func shownForm(content, typed string) string {
	if typed == content {
		return ""
	}
	return typed
}

// sendSubmission sends a prompt, with the files that it mentions and the images whose labels it
// holds.
func sendSubmission(a *App, s submission) {
	paths := mention.Paths(s.typed)
	labelled := a.images.In(s.typed)
	if len(paths) == 0 && len(labelled) == 0 && !s.custom {
		sendTyped(a, s.text, s.typed)
		return
	}

	request := attachment.Request{Setup: a.setup, Paths: paths, Unread: slices.Clone(a.unreadPaths)}
	a.runner.enqueue(&a.changes, func() message {
		var attached attachment.Result
		if a.services.Workspace != nil {
			attached = attachment.Read(a.services.Workspace, request)
		}

		prompt := messages.Prompt{
			ID:     tracker.NewPromptID(),
			Text:   s.text,
			Shown:  shownForm(s.text, s.typed),
			Files:  attached.Files,
			Images: slices.Concat(labelled, attached.Images),
		}
		return attachmentsRead{prompt: prompt, typed: s.typed, notes: attached.Notes, custom: s.custom}
	})
}

type attachmentsRead struct {
	prompt messages.Prompt
	typed  string
	notes  []string
	custom bool
}

// handle shows the prompt before it is sent, since storing its images takes a while.
func (m attachmentsRead) handle(a *App) {
	c := a.conv
	c.tracker.SentPrompt(tracker.Prompt{ID: m.prompt.ID, Text: m.prompt.Text, Typed: m.typed, Notes: m.notes})
	c.showWaitingPrompts()

	if m.custom {
		sendCustomCommand(a, m.prompt)
		return
	}
	a.runner.enqueue(&a.changes, func() message {
		if err := c.handle.Send(m.prompt); err != nil {
			// The user gets the prompt back, just as if they had withdrawn it.
			withdrawn := messages.Withdrawn{Prompt: m.prompt.ID, Text: m.prompt.Text}
			return sequence{warning{text: err.Error()}, eventArrived{withdrawn}}
		}
		return nil
	})
}

// takeBackPrompt brings the newest thing that waits back into the draft, and reports whether there
// is one. A prompt that the conversation already has comes back with [messages.Withdrawn].
func takeBackPrompt(a *App) bool {
	if newest, ok := a.outbox.takeNewest(); ok {
		a.draft.Set(newest.text)
		return true
	}
	return a.conv.tracker.CanWithdraw() && a.conv.send(messages.Withdraw{})
}
