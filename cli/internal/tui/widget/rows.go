package widget

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/text"
)

// This file makes text into rows of the screen. Text is safe to print if its control characters
// have been escaped, so that it cannot act on the terminal.

// Wrap makes any text into rows that are safe to print, breaking it between words.
func Wrap(source string, width int) []string {
	safe := ExpandTabs(text.Printable(source))
	return strings.Split(ansi.Wrap(safe, max(width, 2), ""), "\n")
}

// Fold is like [Wrap], but keeps every space. It is for code and output.
func Fold(source string, width int) []string {
	return FoldStyled(text.Printable(source), width)
}

// FoldStyled is [Fold] for text that is already safe to print. It keeps the text's colours.
func FoldStyled(styled string, width int) []string {
	const keepSpaces = true
	return Seal(strings.Split(ansi.Hardwrap(ExpandTabs(styled), max(width, 2), keepSpaces), "\n"))
}

// Seal makes rows independent of each other. A colour that runs from one row into the next is ended
// with the first, and set again in the second. It changes rows in place.
func Seal(rows []string) []string {
	// Older sequences have most likely been overridden.
	const maxOpen = 8

	var open []string
	for i, row := range rows {
		carried := strings.Join(open, "")

		for rest := row; ; {
			start := strings.Index(rest, "\x1b[")
			if start < 0 {
				break
			}
			rest = rest[start:]

			end := strings.IndexFunc(rest, unicode.IsLetter) + 1
			if end == 0 {
				break
			}

			switch sequence := rest[:end]; {
			case sequence == ansi.ResetStyle || sequence == "\x1b[0m":
				open = nil
			case strings.HasSuffix(sequence, "m"):
				open = Last(append(open, sequence), maxOpen)
			}
			rest = rest[end:]
		}

		rows[i] = carried + row
		if len(open) > 0 {
			rows[i] += ansi.ResetStyle
		}
	}
	return rows
}

// Clip cuts a row to a width. The row must be safe to print.
func Clip(row string, width int) string {
	return ansi.Truncate(ExpandTabs(row), max(width, 1), "…")
}

// ExpandTabs replaces each tab with spaces, so that the width of a row is known.
func ExpandTabs(row string) string {
	return strings.ReplaceAll(row, "\t", "    ")
}

// Hang puts one prefix before the first row and another before the rest. It changes rows in place.
func Hang(first, rest string, rows []string) []string {
	prefix := first
	for i := range rows {
		rows[i] = prefix + rows[i]
		prefix = rest
	}
	return rows
}

// Each applies a function, such as a colour, to every row. It changes rows in place.
func Each(rows []string, change func(string) string) []string {
	for i := range rows {
		rows[i] = change(rows[i])
	}
	return rows
}

// Last returns at most count rows from the end.
func Last(rows []string, count int) []string {
	return rows[max(len(rows)-max(count, 0), 0):]
}

// AbbreviateHome writes the home folder at the start of a path as ~, unless home is empty or the
// root.
func AbbreviateHome(home, path string) string {
	if len(home) > 1 && workspace.Within(home, path) {
		return "~" + path[len(home):]
	}
	return path
}
