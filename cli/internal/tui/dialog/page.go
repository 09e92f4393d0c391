package dialog

import (
	"fmt"
	"slices"

	"github.com/fx/fx/cli/internal/tui/composer"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/paint"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
)

const (
	minBodyRows   = 4
	maxOptionRows = 6
	optionIndent  = "     "
)

// page is the layout and the keys that all dialogs share: a title, a body that scrolls, and
// numbered options.
type page struct {
	title   string
	body    func(s widget.Style, width int) []string
	options []messages.Option

	selected int
	// writing says that a text field is open under the selected option, and gets the keys.
	writing bool
	// words is that field's text: a note on an approval, or an answer of the user's own.
	words composer.Composer

	// bodyRows is the body as it was laid out for a window of bodyWidth columns.
	bodyRows  []string
	bodyWidth int
	// scroll is the first row of the body that is in sight.
	scroll int
	// scrollStep is how many rows of the body were in sight in the last frame.
	scrollStep int
}

func textPage(title, body string, options ...messages.Option) *page {
	return &page{
		title:   title,
		body:    func(_ widget.Style, width int) []string { return widget.Wrap(body, width) },
		options: options,
	}
}

// press handles a key, and reports whether it chooses the selected option.
func (p *page) press(key keys.Key) bool {
	switch key.Name {
	case "enter":
		return true
	case "pgup":
		p.scroll -= p.scrollStep
		return false
	case "pgdown":
		p.scroll += p.scrollStep
		return false
	}

	if p.writing && p.write(key) {
		return false
	}

	switch key.Name {
	case "up", "ctrl+p":
		p.move(-1)
	case "down", "ctrl+n":
		p.move(1)
	case keys.Typed:
		if number, ok := digitOf(key); ok && number >= 1 && number <= len(p.options) {
			p.selected = number - 1
			return true
		}
	}
	return false
}

// write returns false for a key that does not edit the words.
func (p *page) write(key keys.Key) bool {
	switch key.Name {
	case keys.Typed:
		p.words.Type(key.Text)
		return true
	case keys.Pasted:
		p.words.Paste(key.Text)
		return true
	}
	return p.words.Press(key.Name)
}

func (p *page) move(step int) {
	p.selected = (p.selected + step + len(p.options)) % len(p.options)
	p.writing = false
}

func digitOf(key keys.Key) (int, bool) {
	if len(key.Text) != 1 || key.Text[0] < '0' || key.Text[0] > '9' {
		return 0, false
	}
	return int(key.Text[0] - '0'), true
}

// frame gives the options their rows first, and the body what is left.
func (p *page) frame(s widget.Style, height int, hints []string) paint.Frame {
	options := p.optionsFrame(s, height)

	// The title and the hints take a row each. So does a gap after the body, unless the window is tiny.
	room := height - len(options.Rows) - 2
	gap := room > minBodyRows
	if gap {
		room--
	}

	rows := []string{s.Title(p.title)}
	for _, row := range p.visibleBody(s, max(room, 2)) {
		rows = append(rows, "  "+row)
	}
	if gap {
		rows = append(rows, "")
	}

	frame := widget.Below(rows, options)
	frame.Rows = append(frame.Rows, s.Hints(hints...))
	return frame
}

// visibleBody scrolls a body that does not fit. The user must be able to read all that they approve.
func (p *page) visibleBody(s widget.Style, room int) []string {
	if p.bodyWidth != s.Width {
		p.bodyWidth = s.Width
		p.bodyRows = p.body(s, s.Width-2)
	}

	// One row is kept for the position.
	p.scrollStep = room - 1
	if len(p.bodyRows) <= room {
		return p.bodyRows
	}

	p.scroll = min(max(p.scroll, 0), len(p.bodyRows)-p.scrollStep)
	end := p.scroll + p.scrollStep
	position := fmt.Sprintf("rows %d-%d of %d · PgUp/PgDn", p.scroll+1, end, len(p.bodyRows))
	return append(slices.Clone(p.bodyRows[p.scroll:end]), s.Palette.Caution("… ")+position)
}

func (p *page) optionsFrame(s widget.Style, height int) paint.Frame {
	// Every option gets its description only if there is room for three rows each, and six for the
	// rest of the page. Otherwise only the selected one does.
	describeAll := height > 3*len(p.options)+6

	var frame paint.Frame
	for i := range p.options {
		frame.Rows = append(frame.Rows, p.optionRows(s, i, describeAll)...)
		if i == p.selected && p.writing {
			frame = widget.Below(frame.Rows, s.Input(&p.words, 2))
		}
	}
	return frame
}

func (p *page) optionRows(s widget.Style, index int, describeAll bool) []string {
	option := p.options[index]
	selected := index == p.selected
	width := s.Width - len(optionIndent)

	rows := widget.Wrap(option.Label, width)
	mark := fmt.Sprintf("  %d. ", index+1)
	if selected {
		rows = widget.Each(rows, s.Palette.Bold)
		mark = s.Palette.Code(fmt.Sprintf("❯ %d. ", index+1))
	}

	if option.Description != "" && (selected || describeAll) {
		rows = append(rows, widget.Each(widget.Wrap(option.Description, width), s.Palette.Dim)...)
	}
	return widget.Hang(mark, optionIndent, rows[:min(len(rows), maxOptionRows)])
}
