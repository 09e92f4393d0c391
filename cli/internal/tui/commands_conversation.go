package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

// This file has the commands that start, resume, name and copy conversations.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder
// runs a function on another goroutine, after those queued before it, and then handles the message that
// it returns. The draft is the text that the user is writing.

const (
	maxTitleBytes = 200
	// minTokensToCompact is about what a brief summary takes, with the words that introduce it to the model.
	minTokensToCompact = 250
)

// clearConversation is /clear, which starts a new conversation with the same model and permissions.
func clearConversation(a *App, _ string) {
	a.handle(openConversation{choice: a.currentChoice(), then: newConversationNotice(a.conv)})
}

// resetConversation is /reset, which is /clear that also stops the shell commands left running.
func resetConversation(a *App, _ string) {
	then := sequence{newConversationNotice(a.conv), stopLeftRunning{}}
	a.handle(openConversation{choice: a.currentChoice(), then: then})
}

// newConversationNotice says how to go back, unless the previous conversation has nothing saved.
func newConversationNotice(previous *conversation) notice {
	if previous.saved() {
		return notice{topic: "New conversation", text: "/resume " + previous.id() + " goes back"}
	}
	return notice{text: "New conversation"}
}

// stopLeftRunning stops the shell commands of the conversations that the user has left in this run.
type stopLeftRunning struct{}

func (stopLeftRunning) handle(a *App) {
	left := a.leftRunning

	a.inOrder("Terminals", func() (message, error) {
		var errs []error
		for _, r := range left {
			errs = append(errs, a.services.Terminals.Stop(r))
		}
		return leftRunningStopped{}, errors.Join(errs...)
	})
}

type leftRunningStopped struct{}

func (leftRunningStopped) handle(a *App) { a.leftRunning = nil }

// resume is /resume. The id may be abbreviated, and without one the user picks; see conversation_list.go.
type resume struct{ id string }

func (m resume) handle(a *App) {
	switch {
	case a.active():
		a.refuseDuringWork("/resume")
	case m.id == "":
		pickConversation(a, nil)
	default:
		current := a.conv.id()
		choice := a.currentPermissions()

		a.inOrder("", func() (message, error) {
			id, err := a.services.expand(m.id)
			if id == current {
				return notice{text: "that conversation is this one"}, err
			}
			return openConversation{id: id, choice: choice, then: resumed{id}}, err
		})
	}
}

// resumed confirms that /resume has worked.
type resumed struct{ id string }

func (m resumed) handle(a *App) {
	a.notice("Resumed", text.Line(cmp.Or(a.conv.tracker.Title(), m.id), 80))
}

func ago(then time.Time) string {
	since := time.Since(then)

	switch {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", int(since.Minutes()))
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(since.Hours()))
	}
	return then.Format(time.DateOnly)
}

// rename is /rename.
func rename(a *App, title string) {
	if title == "" {
		a.showUsage("rename")
		return
	}

	title = text.Line(title, maxTitleBytes)
	controls := a.conv.controls
	a.inOrder("Title", func() (message, error) {
		// The conversation publishes this event too, but a /status that was submitted right after
		// /rename could run before it arrives.
		titled := eventArrived{messages.Titled{Title: title}}
		return sequence{titled, notice{topic: "Title", text: title}}, controls.Rename(title)
	})
}

// pickFork is /fork. It lists the openings, which are the prompts that began each turn.
func pickFork(a *App, _ string) {
	a.withWholeTranscript("Fork", func() { pickOpening(a) })
}

func pickOpening(a *App) {
	var items []item
	for _, opening := range slices.Backward(a.conv.view.Openings()) {
		items = append(items, item{
			Label:  text.Line(opening.Text, maxLabelBytes),
			Detail: fmt.Sprint("turn ", opening.Turn),
			Enter:  forkBefore{opening},
		})
	}

	a.openPicker(pickerConfig{
		Title:     "Go back to before",
		Items:     items,
		Empty:     "there is no prompt yet",
		EnterHint: "fork",
	})
}

// forkBefore moves to a copy of the conversation that ends just before a turn.
type forkBefore struct{ opening transcript.Opening }

func (m forkBefore) handle(a *App) {
	original := a.conv.id()
	open := openConversation{choice: a.currentChoice(), then: forked{original: original, prompt: m.opening.Text}}

	a.inOrder("Fork", func() (message, error) {
		// Before the first turn there is nothing to copy, so a new conversation is opened.
		if m.opening.Turn == 1 {
			return open, nil
		}
		if a.services.Catalog == nil {
			return nil, errUnavailable
		}

		id, err := a.services.Catalog.Fork(original, int(m.opening.Turn)-1)
		open.id = id
		return open, err
	})
}

// forked puts the prompt of the turn that was cut off into the draft, for the user to change.
type forked struct {
	original string
	prompt   string
}

func (m forked) handle(a *App) {
	a.notice("Forked", "your files stay as they are; /resume "+m.original+" goes back")
	// The prompt may have held a paste, so its @files are attached only from inside the workspace.
	a.markUnread(m.prompt)
	a.draft.Set(m.prompt)
}

// compact is /compact, which has the model summarise the older part of the conversation.
func compact(a *App, focus string) {
	c := a.conv
	if !c.saved() {
		a.notice("Context", "there is nothing to compact yet")
		return
	}

	a.inOrder("Context", func() (message, error) {
		// If the context cannot be measured, the agent decides.
		usage, err := c.controls.Context()
		if err == nil && usage.Messages+usage.Results < minTokensToCompact {
			return notice{topic: "Context", text: "the conversation is too short to compact"}, nil
		}
		return startCompaction{focus}, nil
	})
}

type startCompaction struct{ focus string }

func (m startCompaction) handle(a *App) {
	c := a.conv
	if !c.send(messages.Compact{Focus: m.focus, OnlyIfShorter: true}) {
		return
	}

	if c.tracker.TurnRunning() {
		a.notice("Context", "it will be compacted before the next request")
	} else {
		c.tracker.SentCompact()
	}
}

// copyReply is /copy.
func copyReply(a *App, _ string) {
	if a.conv.view.LastReply() != "" {
		copyLastReply(a)
		return
	}
	a.withWholeTranscript("Copy", func() { copyLastReply(a) })
}

func copyLastReply(a *App) {
	reply := a.conv.view.LastReply()
	if reply == "" {
		a.warn("Copy", "there is no reply yet")
		return
	}
	a.copyToClipboard(reply, "the last reply")
}

// export is /export.
func export(a *App, written string) {
	id := a.conv.id()
	path := pathArgument(a, written)
	home := a.setup.Paths.Home

	switch {
	case a.services.Catalog == nil:
		a.warn("Export", errUnavailable.Error())
	case !a.conv.saved():
		a.notice("Export", "there is nothing to export yet")
	default:
		a.inOrder("Export", func() (message, error) {
			file, err := a.services.Catalog.Export(id, path)
			return notice{topic: "Exported", text: widget.AbbreviateHome(home, file)}, err
		})
	}
}
