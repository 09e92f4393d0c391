// Package widget has the pieces that all components of the interface draw with: wrapped rows, an
// input field and a row of hints.
package widget

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/composer"
	"github.com/fx/fx/cli/internal/tui/paint"
)

const hintSeparator = " · "

// Style is what the layout of one frame depends on.
type Style struct {
	Palette style.Palette
	Width   int

	// Tints is the zero value if the terminal's background is not known.
	Tints style.Tints
	// Ruled puts a line above and below an input field, in place of its tint.
	Ruled bool
	// Placeholder is what an empty input field shows.
	Placeholder string

	// Animating says that frames are being painted without any key, as they are during a turn.
	Animating bool
	// Typing says that a key has just been pressed.
	Typing bool
}

// Input lays out an input field in at most height rows, not counting the lines above and below it.
//
// While the footer, the repainted rows at the bottom of the screen, is animating and nobody types, the
// cursor is drawn as an inverse cell. The real one can then wait where a resize does no harm; see
// package paint. Someone who is typing gets the real cursor, because an input method follows it.
func (s Style) Input(c *composer.Composer, height int) paint.Frame {
	// Two columns go to the bar at the start of each row.
	layout := c.Layout(s.Width-2, height)
	if c.Empty() && s.Placeholder != "" {
		layout.Rows[0] = s.Palette.Dim(Clip(s.Placeholder, s.Width-3))
	}

	var frame paint.Frame
	if s.Animating && (c.Empty() || !s.Typing) {
		layout.Rows[layout.Row] = drawCursor(layout.Rows[layout.Row], layout.Column)
	} else {
		frame.Cursor = &paint.Point{Column: layout.Column + 2, Row: layout.Row}
	}

	tint := s.Tints.Input
	if s.Ruled {
		tint = ""
	}

	for i, row := range layout.Rows {
		bar := s.Palette.Code("┃ ")
		switch {
		case i == 0 && layout.Above > 0:
			bar = s.Palette.Dim("↑ ")
		case i == len(layout.Rows)-1 && layout.Below > 0:
			bar = s.Palette.Dim("↓ ")
		}
		frame.Rows = append(frame.Rows, style.Band(tint, bar+row))
	}

	if s.Ruled {
		rule := s.Palette.Dim(strings.Repeat("─", s.Width))
		frame = Below([]string{rule}, frame)
		frame.Rows = append(frame.Rows, rule)
	}
	return frame
}

func drawCursor(row string, column int) string {
	end := column + 1
	under := ansi.Cut(row, column, end)

	// A wide character has to be cut out whole.
	if ansi.StringWidth(under) == 0 {
		end++
		under = ansi.Cut(row, column, end)
	}
	if ansi.StringWidth(under) == 0 {
		under = " "
	}
	return ansi.Truncate(row, column, "") + style.Inverse(under) + ansi.TruncateLeft(row, end, "")
}

// Title returns a row such as "── Run this command? ─────", which sets a dialog off from the rows above.
func (s Style) Title(title string) string {
	title = Clip(title, s.Width-3)
	rest := max(s.Width-ansi.StringWidth(title)-4, 0)
	return s.Palette.Caution("── ") + s.Palette.Bold(title) + s.Palette.Caution(" "+strings.Repeat("─", rest))
}

// Below returns a frame that has been moved down to make room for some rows.
func Below(rows []string, frame paint.Frame) paint.Frame {
	moved := paint.Frame{Rows: slices.Concat(rows, frame.Rows)}
	if frame.Cursor != nil {
		moved.Cursor = &paint.Point{Column: frame.Cursor.Column, Row: frame.Cursor.Row + len(rows)}
	}
	return moved
}

// Hints joins hints such as "Esc close" into a row, and skips empty ones. If the row is too wide,
// it drops hints from right to left. It never drops the last hint, or one that starts with "Enter".
// It drops the first only if the second starts with "Enter".
func (s Style) Hints(hints ...string) string {
	hints = slices.DeleteFunc(slices.Clone(hints), func(hint string) bool { return hint == "" })
	isForEnter := func(i int) bool { return strings.HasPrefix(hints[i], "Enter") }

	for i := len(hints) - 2; i >= 0; i-- {
		if ansi.StringWidth(strings.Join(hints, hintSeparator)) <= s.Width {
			break
		}

		stays := isForEnter(i) || (i == 0 && !isForEnter(1))
		if !stays {
			hints = slices.Delete(hints, i, i+1)
		}
	}
	return s.Palette.Dim(strings.Join(hints, hintSeparator))
}

// Fitting returns long if it fits in a row of which some columns are already used, and otherwise
// short.
func (s Style) Fitting(used int, long, short string) string {
	if used+ansi.StringWidth(long) <= s.Width {
		return long
	}
	return short
}
