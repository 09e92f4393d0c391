package transcript

import (
	"cmp"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
)

// Pager shows the full transcript of Ctrl+O, whose entries are the prompts, replies, tool calls and
// notices. It lays out only the entries that are in sight, so it opens at once however long the
// conversation is.
type Pager struct {
	view   *View
	height int
	// title is set if it shows something other than a transcript. That is read and searched from the top.
	title string

	// top is the first row in sight. New entries leave it where it is, unless following is set.
	top position
	// following keeps the end of the transcript in sight. The End key sets it.
	following bool

	// unfolded shows the content of every read.
	unfolded bool
	search   search

	// layouts caches the rows of the entries that have been in sight.
	layouts map[*entry]layout
}

// position is a row of an entry.
type position struct {
	entry int
	row   int
}

func (p position) after(other position) bool {
	return p.entry > other.entry || (p.entry == other.entry && p.row > other.row)
}

// layout is an entry's rows, which are good for as long as its version stays the same.
type layout struct {
	version version
	rows    []string
}

// version is all that can change about an entry's rows. An entry's text only grows, so its length
// is enough to compare.
type version struct {
	width        int
	textBytes    int
	printedBytes int
	ended        bool
	folded       bool
}

// Pager opens a pager of some height, at the end of the transcript.
func (v *View) Pager(height int) *Pager {
	p := &Pager{view: v, height: height, layouts: map[*entry]layout{}}
	p.top = p.lastPage()
	return p
}

// Press handles a key. It returns false if the key closes the pager.
func (p *Pager) Press(key keys.Key) bool {
	page := max(p.height-1, 1)

	if p.pressInSearch(key) {
		return true
	}

	switch key.Name {
	case "tab":
		p.toggleFolding()
	case "ctrl+o", "esc", "ctrl+c":
		return false
	case "up":
		p.scrollUp(1)
	case "down":
		p.scrollDown(1)
	case "pgup", "ctrl+b":
		p.scrollUp(page)
	case "pgdown", "ctrl+f":
		p.scrollDown(page)
	case "home", "ctrl+home":
		p.top = position{}
		p.following = false
	case "end", "ctrl+end":
		p.following = true
	}
	return true
}

// Rows returns exactly height rows, and whether there are more after them.
func (p *Pager) Rows(look Look, height int) (rows []string, more bool) {
	p.view.Look = look
	p.height = height

	count := len(p.view.entries)
	// Entries can be removed, as when a reply is retried, so top may be past the end.
	if p.following || p.top.entry >= count {
		p.top = p.lastPage()
	}

	// One row more than fits is collected, to find out whether there are more.
	skip := p.top.row
	for i := p.top.entry; i < count && len(rows) <= height; i++ {
		all := p.rowsOf(i)
		from := min(skip, len(all))
		rows = append(rows, all[from:min(len(all), from+height+1)]...)
		skip = 0
	}

	page := make([]string, height)
	copy(page, rows)
	return widget.Each(page, p.search.mark), len(rows) > height
}

// Title says what the pager shows.
func (p *Pager) Title() string { return cmp.Or(p.title, "Transcript") }

// BottomRow returns the row under the page, which has the search or the keys. The label says what is shown.
func (p *Pager) BottomRow(s widget.Style, label string) string {
	query := text.Line(p.search.query, maxQueryBytes)

	switch {
	case p.search.typing:
		return "/" + text.Printable(p.search.query) + style.Inverse(" ")
	case p.search.missing:
		return s.Hints("No match for "+query, "/ search", "Esc close")
	case p.title != "" && query != "":
		return s.Hints(label, "n next match", "N previous", "/ search", "Esc close")
	case p.title != "":
		return s.Hints(label, "/ search", "PgUp/PgDn", "Esc close")
	case query != "":
		return s.Hints(label, "n older match", "N newer", "/ search", "Esc close")
	case p.unfolded:
		return s.Hints(label, "/ search", "Tab fold reads", "PgUp/PgDn", "End follow", "Esc close")
	}
	return s.Hints(label, "/ search", "Tab unfold reads", "PgUp/PgDn", "End follow", "Esc close")
}

// toggleFolding keeps the end of the transcript in sight if it is, and otherwise the entry at the top.
func (p *Pager) toggleFolding() {
	atEnd := !p.lastPage().after(p.top)
	p.unfolded = !p.unfolded
	p.search.unfolded = nil

	last := p.lastPage()
	if atEnd || p.top.after(last) {
		p.top = last
		return
	}
	p.top.row = min(p.top.row, len(p.rowsOf(p.top.entry))-1)
}

func (p *Pager) scrollUp(rows int) {
	p.following = false
	p.top = p.before(p.top, rows)
}

func (p *Pager) scrollDown(rows int) {
	p.following = false

	p.top = p.after(p.top, rows)

	last := p.lastPage()
	if p.top.after(last) {
		p.top = last
	}
}

// after returns the position some rows after another. It may be past the last entry.
func (p *Pager) after(at position, rows int) position {
	at.row += rows
	for at.entry < len(p.view.entries) && at.row >= len(p.rowsOf(at.entry)) {
		at.row -= len(p.rowsOf(at.entry))
		at.entry++
	}
	return at
}

// before returns the position some rows before another, or the start.
func (p *Pager) before(at position, rows int) position {
	at.row -= rows
	for at.row < 0 && at.entry > 0 {
		at.entry--
		at.row += len(p.rowsOf(at.entry))
	}

	at.row = max(at.row, 0)
	return at
}

func (p *Pager) lastPage() position {
	return p.before(position{entry: len(p.view.entries)}, p.height)
}

func (p *Pager) rowsOf(index int) []string {
	e := p.view.entries[index]

	folded := e.folds() && !p.unfolded && e != p.search.unfolded
	current := version{width: p.view.Look.Width, textBytes: len(e.text), folded: folded}
	if e.call != nil {
		current.printedBytes = e.call.printedBytes
		current.ended = e.call.ended()
	}

	if p.layouts[e].version != current {
		p.layouts[e] = layout{version: current, rows: p.view.fullRows(e, folded)}
	}
	return p.layouts[e].rows
}
