package transcript

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present/highlight"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file lays out unified diffs as rows of the screen. A Look has the colours and the width.

const (
	minNumberWidth = 3
	// unknownLine is a line number so far below zero that counting up from it never shows one.
	unknownLine = -1 << 30
)

// Diff lays out the diff of a call, with line numbers. No line is cut. The diff has a heading for each
// file only if the call changed several, or moved or deleted one.
func (l Look) Diff(diff string, width int) []string {
	if !strings.HasPrefix(diff, view.DiffHeading) {
		return l.fileDiff(pathOf(diff), diff, width)
	}

	var rows []string
	for _, file := range view.SplitDiff(diff) {
		rows = append(rows, widget.Each(widget.Fold(file.Title(), width), l.Palette.Bold)...)
		if file.Hunks != "" {
			// fileDiff finds the first hunk by the newline before it.
			rows = append(rows, l.fileDiff(file.Path(), "\n"+file.Hunks, width)...)
		}
	}
	return rows
}

// pathOf returns the name in the heading of a unified diff of one file.
func pathOf(diff string) string {
	heading, _, _ := strings.Cut(diff, "\n@@")
	for _, file := range view.SplitDiff(heading) {
		return file.Path()
	}
	return ""
}

// fileDiff lays out a unified diff of one file. The path says which language its code is in.
func (l Look) fileDiff(path, diff string, width int) []string {
	var (
		rows    []string
		oldLine int
		newLine int
		// A comment or a string may span lines, so each side has its own highlighter.
		oldCode highlight.Highlighter
		newCode highlight.Highlighter
	)
	numberWidth := minNumberWidth

	lines := strings.Split(text.Printable(hunks(diff)), "\n")
	changes := changedWords(lines)

	add := func(number int, side diffSide, content string) {
		blank := strings.Repeat(" ", numberWidth+1)
		numbered := blank
		if number > 0 {
			numbered = l.Palette.Dim(fmt.Sprintf("%*d ", numberWidth, number))
		}

		first := l.margin(numbered, side)
		rest := l.margin(blank, side)
		for _, row := range widget.Hang(first, rest, widget.FoldStyled(content, width-numberWidth-3)) {
			rows = append(rows, style.Band(side.tint, row))
		}
	}

	added := diffSide{sign: "+", colour: l.Palette.Good, tint: l.Tints.Added, wordTint: l.Tints.AddedWords}
	removed := diffSide{sign: "-", colour: l.Palette.Bad, tint: l.Tints.Removed, wordTint: l.Tints.RemovedWords}

	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "@@"):
			oldLine = hunkStart(line, " -")
			newLine = hunkStart(line, " +")
			oldCode = highlight.ForFile(path, l.Palette)
			newCode = oldCode

			// The margin of nine leaves room for numbers that gain a digit early in the hunk.
			numberWidth = max(numberWidth, len(strconv.Itoa(newLine+9)))
			if len(rows) > 0 {
				rows = append(rows, l.Palette.Dim(fmt.Sprintf("%*s", numberWidth, "⋮")))
			}

		case strings.HasPrefix(line, "+"):
			add(newLine, added, l.changedLine(line[1:], added, &newCode, changes[i]))
			newLine++

		case strings.HasPrefix(line, "-"):
			add(oldLine, removed, l.changedLine(line[1:], removed, &oldCode, changes[i]))
			oldLine++

		case strings.HasPrefix(line, " "):
			oldCode.Line(line[1:])
			newCode.Line(line[1:])
			add(newLine, diffSide{sign: " ", colour: uncoloured}, l.Palette.Dim(line[1:]))
			oldLine++
			newLine++

		default:
			// This is a remark, such as "\ No newline at end of file". One in brackets says that
			// lines were cut out, so the numbers of the following lines are unknown.
			rows = append(rows, widget.Each(widget.Fold(line, width), l.Palette.Dim)...)
			if strings.HasPrefix(line, "[") {
				oldLine = unknownLine
				newLine = unknownLine
			}
		}
	}
	return rows
}

// diffSide is how the added or the removed lines of a diff look.
type diffSide struct {
	sign     string
	colour   func(string) string
	tint     string
	wordTint string
}

// margin returns what stands before a row of a diff: its number and its sign.
func (l Look) margin(number string, side diffSide) string {
	margin := number + side.colour(side.sign)
	if l.Tints.Neutral && side.tint != "" {
		margin = side.wordTint + margin + side.tint
	}
	return margin + " "
}

// changedLine colours an added or a removed line. Syntax colours need a tint, since without one the
// text's own colour has to say which side the line is on.
func (l Look) changedLine(line string, side diffSide, code *highlight.Highlighter, words []span) string {
	switch {
	case !bool(l.Palette):
		return line
	case side.tint == "":
		return side.colour(markSpans(line, words, style.Inverse))
	}

	return markSpans(code.Line(line), words, func(word string) string { return side.wordTint + word + side.tint })
}

// markSpans marks some parts of a line. Their offsets do not count the colours that it has.
func markSpans(styled string, spans []span, mark func(string) string) string {
	// From right to left, a mark moves none of the parts that are left to do.
	for _, s := range slices.Backward(spans) {
		from := styledOffset(styled, s.from)
		to := styledOffset(styled, s.to)
		styled = styled[:from] + mark(styled[from:to]) + styled[to:]
	}
	return styled
}

// styledOffset returns where an offset of some text is after colours have been added to it.
func styledOffset(styled string, offset int) int {
	at := 0
	for ; offset > 0; offset-- {
		for styled[at] == ansi.ESC {
			at += strings.IndexByte(styled[at:], 'm') + 1
		}
		at++
	}
	return at
}

// hunks returns a unified diff of one file without its heading.
func hunks(diff string) string {
	start := strings.Index(diff, "\n@@") + 1
	return strings.TrimSuffix(diff[start:], "\n")
}

// hunkStart reads the first line number of one side from a heading such as "@@ -3,4 +3,5 @@".
func hunkStart(heading, side string) int {
	_, rest, _ := strings.Cut(heading, side)
	end := max(strings.IndexAny(rest, ", "), 0)

	start, _ := strconv.Atoi(rest[:end]) // Zero is not shown.
	return start
}

// changeCounts returns a text such as " +3 -1". It is empty if text.Excerpt has cut the middle out
// of the diff, since the counts would be wrong.
func (l Look) changeCounts(diff string) string {
	if strings.Contains(diff, "\n[... cut here") {
		return ""
	}

	added, removed := view.CountLines(diff)
	return " " + l.Palette.Good(fmt.Sprint("+", added)) + " " + l.Palette.Bad(fmt.Sprint("-", removed))
}

// Patch lays out a diff of several files, as git prints it.
func (l Look) Patch(patch string) []string {
	var rows []string

	for file := range strings.SplitSeq(strings.TrimPrefix(patch, "diff --git "), "\ndiff --git ") {
		if len(rows) > 0 {
			rows = append(rows, "")
		}

		names, rest, _ := strings.Cut(file, "\n")
		heading := l.Palette.Bold(text.Line(newName(names), 1024))

		if strings.Contains("\n"+rest, "\n@@") {
			rows = append(rows, heading+l.changeCounts(file))
			rows = append(rows, l.fileDiff(newName(names), file, l.Width)...)
		} else {
			// A file without hunks, such as a binary or a renamed one, has only git's remarks.
			rows = append(rows, heading)
			rows = append(rows, widget.Each(widget.Wrap(remarks(rest), l.Width), l.Palette.Dim)...)
		}
	}
	return rows
}

// newName returns the second name of a heading such as "a/x b/y". Git quotes a name with unusual bytes.
func newName(names string) string {
	if i := strings.Index(names, ` "b/`); i >= 0 {
		if name, err := strconv.Unquote(names[i+1:]); err == nil {
			return strings.TrimPrefix(name, "b/")
		}
	}

	if _, name, ok := strings.Cut(names, " b/"); ok {
		return name
	}
	return names
}

// remarks returns git's lines about a file without hunks, and leaves out the encoded content of a binary one.
func remarks(lines string) string {
	before, _, isBinary := strings.Cut(lines, "\nGIT binary patch\n")
	if !isBinary {
		return strings.TrimSpace(lines)
	}

	before, _, _ = strings.Cut(before, "index ")
	return before + "binary file"
}
