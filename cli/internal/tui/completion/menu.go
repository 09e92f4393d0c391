// Package completion is the menu that completes a /command, a $skill or an @file in the draft, which is
// the prompt that the user is writing.
//
// Commands and skills are listed at once. Files are found in the background: after any call that
// changes the menu, its owner asks [Menu.StartIndex] and [Menu.StartSearch] what there is to do,
// and brings back the results. At most one of each is under way.
package completion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/mention"
	"github.com/fx/fx/cli/internal/tui/picker"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/view"
)

const (
	commandRows = 6
	fileRows    = 10

	// An index of more than hugeIndex paths is kept for indexRestFactor times as long as it took to
	// build, so that such a workspace is not read again and again.
	hugeIndex       = 10_000
	indexRestFactor = 20
)

// Draft is what the menu depends on.
type Draft struct {
	Text         string
	BeforeCursor string
	// Recalled says that the draft is an unchanged entry of the history. It gets no menu, so that
	// the arrow keys go on through the history.
	Recalled bool

	Skills         []view.Skill
	Commands       []view.Command
	ShowCategories bool
}

// Menu is the completion menu. The zero value is a closed one.
type Menu struct {
	// word is what is being completed, from its /, $ or @ on. It is empty if the menu is closed.
	word string
	// dismissed is a word whose menu Esc has closed.
	dismissed string

	list picker.List[Edit]
	// listedFor is the word that the list matches. For files it can lag behind word, and setting it
	// to "" causes a new search.
	listedFor string
	// total counts all matches, also those that the list leaves out.
	total int
	// inProse says that other words come before word, and moved that the user has moved through the list.
	inProse bool
	moved   bool
	// held are keys that wait for the list to catch up, so that a quick Enter picks the right file.
	held []keys.Key

	// index is nil until the workspace's files have been listed for the first time.
	index *Index
	// indexWanted asks for a new index. The request is dropped while one is being built, and before
	// indexFreshUntil.
	indexWanted     bool
	indexing        bool
	indexFreshUntil time.Time
	// searching says that a search is under way.
	searching bool
}

// Update brings the menu up to date with the draft.
func (m *Menu) Update(draft Draft) {
	word := wordToComplete(draft)
	if word != m.dismissed {
		m.dismissed = ""
	}
	if word == m.dismissed || draft.Recalled {
		word = ""
	}
	if word == m.word {
		return
	}

	wasForFiles := m.isForFiles()
	m.word = word
	m.inProse = strings.TrimSpace(strings.TrimSuffix(draft.BeforeCursor, word)) != ""
	m.moved = false

	switch {
	case word == "":
		m.show(nil, "")
	case m.isForFiles():
		// Files may have come and gone since the menu was last open.
		m.indexWanted = m.indexWanted || !wasForFiles
	default:
		query := strings.ToLower(word[1:])
		if word[0] == '/' {
			m.show(slashItems(query, draft), word)
		} else {
			m.show(skillItems(query, draft.Skills), word)
		}
	}
}

// Close closes the menu, so that the next Update lists its rows anew.
func (m *Menu) Close() {
	if !m.isForFiles() {
		m.word = ""
		m.show(nil, "")
	}
}

func wordToComplete(draft Draft) string {
	isOneWord := draft.Text == draft.BeforeCursor && !strings.ContainsAny(draft.Text, " \n")
	if isOneWord && slash.IsCommand(draft.Text) {
		return draft.Text
	}
	return cmp.Or(mention.AtEnd(draft.BeforeCursor), skillAtEnd(draft.BeforeCursor))
}

// skillAtEnd returns a last word that starts with $, unless it looks like a shell's variable.
func skillAtEnd(before string) string {
	word := before[strings.LastIndexAny(before, " \n")+1:]
	if !strings.HasPrefix(word, "$") {
		return ""
	}

	// A word with a capital letter, such as $HOME, is taken for one, and so is any in a "!"
	// command.
	isVariable := word != strings.ToLower(word) || strings.HasPrefix(before, "!")
	if isVariable {
		return ""
	}
	return word
}

func (m *Menu) isForFiles() bool { return strings.HasPrefix(m.word, "@") }

// entersAsTyped reports whether Enter sends the draft and leaves the list alone. A plain word at the end of
// a sentence, such as @test, may be no file at all, and nearly any word matches one. So it takes Tab, or a
// move through the list, to pick a file for it.
func (m *Menu) entersAsTyped() bool {
	isPlainWord := m.isForFiles() && m.word != "@" && !strings.ContainsAny(m.word, `/.~"`)
	return isPlainWord && m.inProse && !m.moved
}

func (m *Menu) show(items []item, word string) {
	m.list = picker.List[Edit]{Items: items}
	m.listedFor = word
	m.total = len(items)
}

// Press handles a key, and returns the edit that it asks for, if any. It returns false for a key
// that belongs to the draft. The owner calls [Menu.Update] after either.
func (m *Menu) Press(key keys.Key) (Edit, bool) {
	if m.word == "" {
		return Edit{}, false
	}

	lagging := m.listedFor != m.word
	empty := len(m.list.Items) == 0
	chooses := key.Name == "enter" || key.Name == "tab"

	switch {
	case key.Name == "esc" && (!empty || lagging):
		m.dismissed = m.word
		m.held = nil
		return Edit{}, true

	case key.Name == "ctrl+c":
		m.held = nil
		return Edit{}, false

	case len(m.held) > 0, chooses && lagging:
		m.held = append(m.held, key)
		return Edit{}, true

	// Ctrl+R searches the history, although a list would take it for a move.
	case empty, key.Name == "ctrl+r":
		return Edit{}, false

	case key.Name == "enter" && m.entersAsTyped():
		return Edit{}, false

	case chooses:
		current := m.list.Current()
		edit := current.Enter
		if key.Name == "tab" {
			edit = cmp.Or(current.Tab, edit)
		}
		edit.Replace = len(m.word)
		return edit, true
	}

	moved := m.list.Move(key.Name)
	m.moved = m.moved || moved
	return Edit{}, moved
}

// WantIndex asks for the workspace to be read before any mention needs it.
func (m *Menu) WantIndex() { m.indexWanted = true }

// StartIndex reports whether the owner should call [BuildIndex], and then [Menu.FinishIndex].
func (m *Menu) StartIndex(now time.Time) bool {
	start := m.indexWanted && !m.indexing && !now.Before(m.indexFreshUntil)
	m.indexWanted = false
	m.indexing = m.indexing || start
	return start
}

// FinishIndex takes a new index, and how long it took to build.
func (m *Menu) FinishIndex(index *Index, took time.Duration, now time.Time) {
	if len(index.paths) > hugeIndex {
		m.indexFreshUntil = now.Add(indexRestFactor * took)
	}

	// The list is not replaced under a user who has begun to move through it.
	changed := m.index == nil || !slices.Equal(m.index.paths, index.paths)
	if changed && m.list.AtStart() && m.isForFiles() {
		m.listedFor = ""
	}

	m.index = index
	m.indexing = false
}

// StartSearch returns a search that the owner should run, and then pass to [Menu.FinishSearch].
func (m *Menu) StartSearch() (Search, bool) {
	if m.searching || !m.isForFiles() || m.listedFor == m.word {
		return Search{}, false
	}
	if m.index == nil && !browses(fileQuery(m.word)) {
		return Search{}, false
	}

	m.searching = true
	return Search{word: m.word, index: m.index}, true
}

// FinishSearch takes the result of a search. It returns the keys that were held, for the owner to
// press again.
func (m *Menu) FinishSearch(found Found) []keys.Key {
	m.searching = false

	if m.isForFiles() {
		m.show(fileItems(found.paths), found.search.word)
		m.total = found.total
		// A new index has arrived during the search, so the search is done again.
		if found.search.index != m.index {
			m.listedFor = ""
		}
	}

	held := m.held
	m.held = nil
	return held
}

// Rows lays out the menu in at most height rows. It returns nil if there is nothing to show.
func (m *Menu) Rows(s widget.Style, height int) []string {
	if len(m.list.Items) == 0 {
		if m.isForFiles() && m.listedFor == "" && m.index == nil {
			return []string{s.Palette.Dim("Looking for files…")}
		}
		return nil
	}

	title := "Commands"
	maxRows := commandRows
	tabHint := "Tab complete"
	switch {
	case m.isForFiles():
		title = "Files"
		maxRows = fileRows
		tabHint = ""
	case strings.HasPrefix(m.word, "$"):
		title = "Skills"
	}

	enterHint := "Enter pick"
	if m.entersAsTyped() {
		enterHint = "Enter send"
		tabHint = "Tab pick"
	}
	if strings.HasSuffix(m.list.Current().Label, "/") {
		tabHint = "Tab open"
	}

	rows := []string{s.Palette.Bold(title) + s.Palette.Dim(fmt.Sprint(" · ", m.total))}
	rows = append(rows, m.list.Rows(s, min(maxRows, height-2))...)
	return append(rows, s.Hints(enterHint, tabHint, "Esc close"))
}
