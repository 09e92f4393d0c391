// Package picker is a list that the user narrows by typing. It takes the input field's place while it
// is open, and has a query of its own, so the prompt that the user is writing stays as it is.
//
// A picker does nothing itself. Its items carry actions, and a key returns one of them.
package picker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/cli/internal/tui/composer"
	"github.com/fx/fx/cli/internal/tui/fuzzy"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/paint"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
)

const maxQueryPasteBytes = 8 << 10

// Config describes a picker.
type Config[A comparable] struct {
	Title string
	Items []Item[A]
	// Empty is what the picker says if it has no items.
	Empty string
	// Query is what the query starts as.
	Query string

	// Ranked orders the matches by how well their labels match. Otherwise their order stays.
	Ranked bool
	// Typed, if set, makes a last item from the query itself, so that the user can enter a value
	// that is not listed.
	Typed func(query string) Item[A]
	// Secret hides the query.
	Secret bool
	// Tall lets the list fill the window.
	Tall bool

	// EnterHint says what Enter does, if that is not "pick".
	EnterHint string
	// TabHint says what Tab does. Without one, Tab is an editing key.
	TabHint string
	// Tab is the action of that key. If there is none, the selected item's is used.
	Tab A
	// Toggle is the action of Ctrl+T, and ToggleHint says what that does.
	Toggle     A
	ToggleHint string
	// Changed is the action of any key that may have changed the query or the selection.
	Changed A
	// Cancel is the action of closing the picker without a choice.
	Cancel A
}

// Result is what a key asks of the picker's owner. If Close is set, the owner closes the picker
// first. Then it carries out the action, unless that is zero.
type Result[A comparable] struct {
	Close  bool
	Action A
}

// Picker is an open picker.
type Picker[A comparable] struct {
	config  Config[A]
	query   composer.Composer
	matches List[A]

	// note follows the title, and preview follows the list.
	note    string
	preview []string

	loading bool
	// pickWhenLoaded is set if Enter has come before the items.
	pickWhenLoaded bool
}

// New opens a picker.
func New[A comparable](config Config[A]) *Picker[A] {
	p := &Picker[A]{}
	if config.Query != "" {
		p.query.Set(config.Query)
	}

	p.Reconfigure(config)
	return p
}

// Title returns the picker's title.
func (p *Picker[A]) Title() string { return p.config.Title }

// Query returns what the user has typed.
func (p *Picker[A]) Query() string { return p.query.Text() }

// Current returns the selected item, or the zero item if nothing matches.
func (p *Picker[A]) Current() Item[A] { return p.matches.Current() }

// Reconfigure replaces everything except the query.
func (p *Picker[A]) Reconfigure(config Config[A]) {
	p.config = config
	p.filter()
}

// SetItems replaces the items, and selects the best match.
func (p *Picker[A]) SetItems(items []Item[A]) {
	p.config.Items = items
	p.filter()
}

// UpdateItems replaces the items, and leaves the selection where it is.
func (p *Picker[A]) UpdateItems(items []Item[A]) {
	before := p.matches
	p.SetItems(items)

	p.matches.selected = min(before.selected, max(len(p.matches.Items)-1, 0))
	p.matches.top = before.top
}

// SetNote sets a remark beside the title, such as "searching…".
func (p *Picker[A]) SetNote(note string) { p.note = note }

// SetPreview sets the lines that show under the list. Each is cut to one row.
func (p *Picker[A]) SetPreview(lines ...string) { p.preview = lines }

// Matches returns the items that the query has left. The caller must not change them.
func (p *Picker[A]) Matches() []Item[A] { return p.matches.Items }

// AddMatch lists one more item until the query changes, whether or not it matches.
func (p *Picker[A]) AddMatch(it Item[A]) { p.matches.Items = append(p.matches.Items, it) }

// StartLoading says that the items are on their way. The user can type meanwhile.
func (p *Picker[A]) StartLoading() { p.loading = true }

// PickWhenLoaded acts as if Enter had been pressed while loading. Editing the query undoes it.
func (p *Picker[A]) PickWhenLoaded() { p.pickWhenLoaded = true }

// FinishLoading says that the items are complete. It returns the result of an early Enter.
func (p *Picker[A]) FinishLoading() Result[A] {
	p.loading = false
	if p.pickWhenLoaded {
		return p.pick()
	}
	return Result[A]{}
}

// Press handles a key.
func (p *Picker[A]) Press(key keys.Key) Result[A] {
	name := key.Name
	current := p.Current()

	switch {
	case name == "enter":
		return p.pick()
	case name == "esc", name == "ctrl+c", name == "ctrl+d" && p.query.Empty():
		return Result[A]{Close: true, Action: p.config.Cancel}
	case name == "tab" && p.config.TabHint != "":
		return Result[A]{Action: cmp.Or(p.config.Tab, current.Tab)}
	case name == "ctrl+t" && p.config.ToggleHint != "":
		return Result[A]{Action: p.config.Toggle}
	case name == "left" && current.cycles():
		return Result[A]{Action: current.Previous}
	case name == "right" && current.cycles():
		return Result[A]{Action: current.Enter}
	}

	if !p.matches.Move(name) {
		p.edit(key)
	}
	return Result[A]{Action: p.config.Changed}
}

func (p *Picker[A]) pick() Result[A] {
	if p.loading {
		p.pickWhenLoaded = true
		return Result[A]{}
	}
	if len(p.matches.Items) == 0 {
		return Result[A]{}
	}

	current := p.Current()
	return Result[A]{Close: !current.cycles(), Action: current.Enter}
}

func (p *Picker[A]) edit(key keys.Key) {
	before := p.query.Text()

	switch key.Name {
	case keys.Typed, keys.Pasted:
		p.query.Type(strings.ReplaceAll(text.Prefix(key.Text, maxQueryPasteBytes), "\n", " "))
	case "shift+enter", "alt+enter", "ctrl+j":
		// The query has one line.
	default:
		p.query.Press(key.Name)
	}

	if p.query.Text() != before {
		p.pickWhenLoaded = false
		p.filter()
	}
}

func (p *Picker[A]) filter() {
	query := strings.TrimSpace(p.query.Expanded())
	if p.config.Ranked && query != "" {
		p.matches = rank(p.config.Items, query)
	} else {
		p.matches = search(p.config.Items, query)
	}

	// A secret's item also shows while the query is empty, to say what is wanted.
	offersQuery := p.config.Typed != nil && (query != "" || p.config.Secret)
	isQuery := func(it Item[A]) bool { return it.Label == query }
	if offersQuery && !slices.ContainsFunc(p.matches.Items, isQuery) {
		p.matches.Items = append(p.matches.Items, p.config.Typed(query))
	}
}

// rank returns the items whose labels match, with the best first.
func rank[A comparable](items []Item[A], query string) List[A] {
	labels := make([]string, len(items))
	for i, it := range items {
		labels[i] = it.Label
	}
	best, _ := fuzzy.New(labels).Best(strings.ReplaceAll(query, " ", ""), len(labels))

	var matches List[A]
	for _, i := range best {
		matches.Items = append(matches.Items, items[i])
	}
	return matches
}

// search returns the items that have all words of the query, and keeps the order of the items. It
// selects the first that has all the words in its label.
func search[A comparable](items []Item[A], query string) List[A] {
	words := strings.Fields(strings.ToLower(query))

	var matches List[A]
	for _, it := range items {
		if containsAll(it.Label+" "+it.Detail+" "+it.Keywords, words) {
			matches.Items = append(matches.Items, it)
		}
	}

	byLabel := slices.IndexFunc(matches.Items, func(it Item[A]) bool { return containsAll(it.Label, words) })
	matches.selected = max(byLabel, 0)
	return matches
}

func containsAll(content string, words []string) bool {
	if len(words) == 0 {
		return true
	}

	content = strings.ToLower(content)
	for _, word := range words {
		if !strings.Contains(content, word) {
			return false
		}
	}
	return true
}

// Frame lays out the picker in at most height rows.
func (p *Picker[A]) Frame(s widget.Style, height int) paint.Frame {
	query := &p.query
	if p.config.Secret {
		query = &composer.Composer{}
		query.Type(strings.Repeat("•", utf8.RuneCountInString(p.query.Text())))
	}
	frame := s.Input(query, 1)

	heading := s.Palette.Bold(text.Printable(p.config.Title))
	if len(p.matches.Items) > 1 {
		heading += s.Palette.Dim(fmt.Sprint(" · ", len(p.matches.Items)))
	}

	if p.note != "" {
		heading += s.Palette.Dim(" · " + p.note)
	}

	// The heading and the hints take a row each. In a small window the list comes before the preview.
	room := height - len(frame.Rows) - 2
	preview := p.previewRows(s)
	if room < 2*len(preview) {
		preview = nil
	}
	room -= len(preview)
	if !p.config.Tall {
		room = min(room, PageRows)
	}

	var rows []string
	switch {
	case p.loading:
		rows = []string{s.Palette.Dim("  loading…")}
	case len(p.matches.Items) > 0:
		rows = p.matches.Rows(s, room)
	case len(p.config.Items) == 0:
		rows = []string{s.Palette.Dim("  " + p.config.Empty)}
	default:
		rows = []string{s.Palette.Dim("  nothing matches")}
	}

	hints := s.Hints("Enter "+cmp.Or(p.config.EnterHint, "pick"), p.config.TabHint, p.config.ToggleHint, "Esc close")
	frame.Rows = slices.Concat(frame.Rows, []string{heading}, rows, preview, []string{hints})
	return frame
}

func (p *Picker[A]) previewRows(s widget.Style) []string {
	var rows []string
	for _, line := range p.preview {
		rows = append(rows, s.Palette.Dim("  │ ")+widget.Clip(text.Line(line, maxCellBytes), s.Width-4))
	}
	return rows
}
