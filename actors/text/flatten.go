package text

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Flatten returns what a person would read if output scrolled by on a terminal of
// some size: lines as they were finally left, without what a program drew on the
// alternate screen. Painted says that the output ends in a picture made by placing
// the cursor, which only the rendered screen can show.
func Flatten(output string, columns, rows int) (lines string, painted bool) {
	p := &paper{columns: columns, rows: []row{{}}, sincePaint: -1}
	parser := ansi.NewParser()
	parser.SetHandler(ansi.Handler{Print: p.print, Execute: p.control, HandleCsi: p.sequence})
	for _, b := range []byte(Valid(output)) {
		parser.Advance(b)
	}
	var out strings.Builder
	for i, r := range p.rows {
		line := strings.ReplaceAll(string(r.cells), string(rune(covered)), "")
		if i < len(p.rows)-1 && !r.wrapped {
			line = strings.TrimRight(line, " ") + "\n"
		}
		out.WriteString(line)
	}
	return escape(out.String(), unsafe), p.sincePaint >= 0 && p.sincePaint < rows
}

// covered is the second cell of a wide character.
const covered = 0

// paper is a terminal without a top edge, of which only line editing is understood.
type paper struct {
	columns   int
	rows      []row
	x, y      int
	alternate bool
	sawSwitch bool
	// sincePaint counts the new lines since the cursor was last placed, or is -1.
	sincePaint int
}

type row struct {
	cells   []rune
	wrapped bool // it goes on in the next
}

func (p *paper) print(r rune) {
	if p.alternate {
		return
	}
	width := 1
	if r > '~' {
		width = max(ansi.StringWidthWc(string(r)), 1)
	}
	if p.x+width > p.columns {
		p.rows[p.y].wrapped, p.x = true, 0
		p.down()
	}
	cells := &p.rows[p.y].cells
	for len(*cells) < p.x+width {
		*cells = append(*cells, ' ')
	}
	(*cells)[p.x+width-1], (*cells)[p.x] = covered, r
	p.x += width
}

func (p *paper) down() {
	if p.y++; p.y == len(p.rows) {
		p.rows = append(p.rows, row{})
	}
}

func (p *paper) control(b byte) {
	switch {
	case p.alternate:
	case b == '\n':
		if p.down(); p.sincePaint >= 0 {
			p.sincePaint++
		}
	case b == '\r':
		p.x = 0
	case b == '\b':
		p.x = max(p.x-1, 0)
	case b == '\t':
		p.x = max(p.x, min(p.x/8*8+8, p.columns-1))
	}
}

func (p *paper) sequence(command ansi.Cmd, params ansi.Params) {
	first, _, _ := params.Param(0, 0)
	if final := command.Final(); command.Prefix() == '?' && (first == 1049 || first == 1047 || first == 47) && (final == 'h' || final == 'l') {
		if final == 'l' && !p.sawSwitch { // it began on the alternate screen
			p.rows, p.x, p.y = []row{{}}, 0, 0
		}
		p.alternate, p.sawSwitch, p.sincePaint = final == 'h', true, -1
	}
	if p.alternate || command.Prefix() != 0 || command.Intermediate() != 0 {
		return
	}
	n, r := min(max(first, 1), p.columns), &p.rows[p.y]
	at := min(p.x, len(r.cells))
	switch command.Final() {
	case 'A', 'F':
		if p.y = max(p.y-n, 0); command.Final() == 'F' {
			p.x = 0
		}
	case 'B', 'E':
		if p.y = min(p.y+n, len(p.rows)-1); command.Final() == 'E' {
			p.x = 0
		}
	case 'C':
		p.x = min(p.x+n, p.columns-1)
	case 'D':
		p.x = max(p.x-n, 0)
	case 'G':
		p.x = n - 1
	case 'K':
		p.erase(first)
	case 'J':
		if p.erase(0); first == 0 {
			p.rows = p.rows[:p.y+1]
		}
	case 'P':
		r.cells = slices.Delete(r.cells, at, min(at+n, len(r.cells)))
	case '@':
		r.cells = slices.Insert(r.cells, at, slices.Repeat([]rune{' '}, n)...)
		r.cells = r.cells[:min(len(r.cells), p.columns)]
	case 'H', 'f', 'd':
		if p.x, p.y, p.sincePaint = 0, len(p.rows)-1, 0; len(p.rows[p.y].cells) > 0 {
			p.down()
		}
	}
}

// erase clears the row: 0 from the cursor on, 1 up to it, 2 all of it.
func (p *paper) erase(part int) {
	r := &p.rows[p.y]
	at := min(p.x, len(r.cells))
	for i := 0; part > 0 && i < at; i++ {
		r.cells[i] = ' '
	}
	if part != 1 {
		r.cells, r.wrapped = r.cells[:at], false
	}
}
