package tui

// This file is the picker of /resume. Typing narrows it at once by the titles. A search of what was said
// follows in the background, newest conversation first, and adds each that it finds to the end of the
// list. The handle methods run on the interface's goroutine.

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/picker"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/config"
)

const (
	// A search of the content waits for minSearchBytes and a pause of searchDelay in the typing, and ends
	// after maxPassages.
	minSearchBytes = 3
	searchDelay    = 100 * time.Millisecond
	maxPassages    = 50
)

// conversationList is the state of the picker.
type conversationList struct {
	picker *picker.Picker[message]
	saved  []SavedConversation
	// everywhere lists the conversations of all workspaces, and not just this one. Tab toggles it.
	everywhere bool
	// hidesAsked leaves out the runs of `fx ask`. Ctrl+T toggles it.
	hidesAsked bool

	// query is what the content is being searched for, and passages has what was found, by id.
	query      string
	passages   map[string]string
	stopSearch context.CancelFunc

	// replies has the last replies that have been read, by id. One is read at a time.
	replies map[string]string
	reading bool

	paths config.Paths
	// current is the id of the open conversation, which is left out.
	current string
	cancel  message
}

// pickConversation lets the user resume a conversation. Cancel is handled if they pick none.
func pickConversation(a *App, cancel message) {
	list := &conversationList{
		stopSearch: func() {},
		replies:    map[string]string{},
		paths:      a.setup.Paths,
		current:    a.conv.id(),
		cancel:     cancel,
	}

	list.picker = a.loadPicker(list.config(), func(ctx context.Context) (message, error) {
		if a.services.Catalog == nil {
			return nil, errUnavailable
		}

		saved, err := a.services.Catalog.List(ctx)
		return conversationsListed{list: list, saved: saved}, err
	})
}

func (l *conversationList) config() pickerConfig {
	c := pickerConfig{
		Title:     "Conversations here",
		Empty:     "no other has been saved in this workspace",
		EnterHint: "resume",
		TabHint:   "Tab all",
		Tab:       toggleInList{list: l, flag: &l.everywhere},
		Toggle:    toggleInList{list: l, flag: &l.hidesAsked},
		Changed:   listChanged{l},
		Cancel:    l.cancel,
	}
	if l.everywhere {
		c.Title = "All conversations"
		c.Empty = "no other has been saved"
		c.TabHint = "Tab here"
	}

	switch {
	case l.hidesAsked:
		c.Empty = "there is none but runs of fx ask"
		c.ToggleHint = "Ctrl+T show fx ask"
	case slices.ContainsFunc(l.saved, func(saved SavedConversation) bool { return saved.OnlyAsked }):
		c.ToggleHint = "Ctrl+T hide fx ask"
	}

	for _, saved := range l.saved {
		if l.shows(saved) {
			c.Items = append(c.Items, l.item(saved))
		}
	}
	return c
}

func (l *conversationList) shows(saved SavedConversation) bool {
	inScope := l.everywhere || saved.Workspace == l.paths.Workspace || saved.Worktree != ""
	isHidden := l.hidesAsked && saved.OnlyAsked
	return inScope && !isHidden && saved.ID != l.current
}

func (l *conversationList) item(saved SavedConversation) item {
	detail := ago(saved.Updated) + " · " + present.Count(saved.Turns, "turn")
	if saved.Unfinished {
		detail += " · unfinished"
	}
	if saved.Worktree != "" {
		detail += " · worktree " + saved.Worktree
	} else if l.everywhere {
		detail += " · " + widget.AbbreviateHome(l.paths.Home, saved.Workspace)
	}

	it := item{
		Label:    cmp.Or(saved.Title, "Untitled session"),
		Detail:   detail,
		Keywords: saved.ID + " " + saved.Preview,
		Enter:    resume{saved.ID},
	}
	if saved.OnlyAsked {
		it.Tag = "fx ask"
	}
	return it
}

// idOf returns the conversation of an item, or "" for the zero item.
func idOf(it item) string {
	action, _ := it.Enter.(resume)
	return action.id
}

// relist is for when other conversations are to be shown.
func (l *conversationList) relist(a *App) {
	l.picker.Reconfigure(l.config())
	l.search(a)
	l.preview(a)
}

// search starts to look for the query in the conversations that it has not matched by their titles.
func (l *conversationList) search(a *App) {
	l.stopSearch()
	l.query = l.picker.Query()
	l.passages = map[string]string{}
	l.picker.SetNote("")

	wanted := strings.TrimSpace(l.query)
	if len(wanted) < minSearchBytes || len(l.saved) == 0 {
		return
	}

	listed := map[string]bool{}
	for _, it := range l.picker.Matches() {
		listed[idOf(it)] = true
	}
	isSettled := func(saved SavedConversation) bool { return listed[saved.ID] || !l.shows(saved) }
	others := slices.DeleteFunc(slices.Clone(l.saved), isSettled)

	// Closing the picker calls stopLoading.
	ctx, cancel := context.WithCancel(a.runner.ctx)
	l.stopSearch = cancel
	a.stopLoading = cancel
	l.picker.SetNote("searching…")

	a.runner.start(func() message {
		select {
		case <-time.After(searchDelay):
		case <-ctx.Done():
		}

		found := 0
		for _, saved := range others {
			switch {
			case ctx.Err() != nil:
				return nil
			case found == maxPassages:
				return searchEnded{ctx: ctx, list: l, note: "older ones not searched"}
			}

			if passage := a.services.Catalog.Passage(saved.ID, wanted); passage != "" {
				found++
				a.runner.post(passageFound{ctx: ctx, list: l, saved: saved, passage: passage})
			}
		}
		return searchEnded{ctx: ctx, list: l}
	})
}

// preview shows the selected conversation's first prompt, and what the search has found or else the last reply.
func (l *conversationList) preview(a *App) {
	id := idOf(l.picker.Current())
	at := slices.IndexFunc(l.saved, func(saved SavedConversation) bool { return saved.ID == id })
	if at < 0 {
		l.picker.SetPreview()
		return
	}

	prompt := "you: " + l.saved[at].Preview
	if passage := l.passages[id]; passage != "" {
		l.picker.SetPreview(prompt, "found: "+passage)
		return
	}

	reply, isRead := l.replies[id]
	l.picker.SetPreview(prompt, "fx: "+cmp.Or(reply, "…"))

	if !isRead && !l.reading {
		l.reading = true
		a.runner.start(func() message {
			return replyRead{list: l, id: id, reply: a.services.Catalog.LastReply(id)}
		})
	}
}

type conversationsListed struct {
	list  *conversationList
	saved []SavedConversation
}

func (m conversationsListed) handle(a *App) {
	m.list.saved = m.saved
	m.list.relist(a)
}

// toggleInList flips one of the list's flags.
type toggleInList struct {
	list *conversationList
	flag *bool
}

func (m toggleInList) handle(a *App) {
	*m.flag = !*m.flag
	m.list.relist(a)
}

// listChanged follows a key that has changed the query or the selection.
type listChanged struct{ list *conversationList }

func (m listChanged) handle(a *App) {
	if m.list.picker.Query() != m.list.query {
		m.list.search(a)
	}
	m.list.preview(a)
}

// passageFound and searchEnded are out of date if their search's context has ended.
type passageFound struct {
	ctx     context.Context
	list    *conversationList
	saved   SavedConversation
	passage string
}

func (m passageFound) handle(a *App) {
	if m.ctx.Err() != nil {
		return
	}

	m.list.passages[m.saved.ID] = m.passage
	m.list.picker.AddMatch(m.list.item(m.saved))
	m.list.preview(a)
}

type searchEnded struct {
	ctx  context.Context
	list *conversationList
	note string
}

func (m searchEnded) handle(*App) {
	if m.ctx.Err() == nil {
		m.list.picker.SetNote(m.note)
	}
}

type replyRead struct {
	list  *conversationList
	id    string
	reply string
}

func (m replyRead) handle(a *App) {
	m.list.replies[m.id] = m.reply
	m.list.reading = false
	m.list.preview(a)
}
