// Package markdown renders GitHub Markdown for a terminal, while the text is still arriving.
//
// A row that has gone into the scrollback cannot be changed. So a [Stream] cuts the source into
// blocks which later text cannot affect, and parses and renders each block once, when it has ended.
// Fenced code needs no parser, and is rendered a line at a time. The rows do not depend on how the
// source was divided into pieces, and nothing in the source can act on the terminal.
package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present/highlight"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/messages/text"
)

const (
	// maxBlockBytes is the size at which a block is shown even though it has not ended.
	maxBlockBytes = 32 << 10
	// maxPreviewBytes bounds the work of a preview, which is made for every frame.
	maxPreviewBytes = 4 << 10
	minWidth        = 10
)

// Stream turns the pieces of a reply into finished rows. It must not be copied once it is in use.
type Stream struct {
	// Width is in columns, and may change between calls.
	Width   int
	Palette style.Palette
	// Rewraps says that Width is that of a terminal which wraps its lines anew when it is resized. The
	// finished rows of a paragraph then come as one line, spaced so that it breaks between words. In
	// a narrower window it flows on, where separate rows would each leave a stub.
	Rewraps bool

	// line is the source after the last newline.
	line []byte
	// block has the complete lines of the block that has not ended yet.
	block strings.Builder
	// afterBlank says that a blank line has come since the block's last text.
	afterBlank bool
	fence      fence

	out rowBuffer
}

// fence is an open code fence. Its zero value means that none is open.
type fence struct {
	// marks are the backticks or tildes that opened it.
	marks string
	// nested says that the code is part of the block, as in a list item, and is rendered with that.
	nested      bool
	highlighter highlight.Highlighter
}

func (f fence) isOpen() bool { return f.marks != "" }

// streams reports whether each line of code becomes a row at once.
func (f fence) streams() bool { return f.isOpen() && !f.nested }

// rowBuffer collects finished rows, and puts blank rows between blocks but never before the first.
type rowBuffer struct {
	rows []string
	// blankDue says that the source had a blank line before whatever comes next.
	blankDue bool
	// started says that some rows have been added.
	started bool
}

func (b *rowBuffer) add(rows ...string) {
	if b.blankDue && b.started {
		b.rows = append(b.rows, "")
	}

	b.rows = append(b.rows, rows...)
	b.blankDue = false
	b.started = true
}

func (b *rowBuffer) take() []string {
	rows := b.rows
	b.rows = nil
	return rows
}

// Write takes more source, and returns the rows that have become final.
func (s *Stream) Write(source string) []string {
	for piece := range strings.Lines(source) {
		s.line = append(s.line, piece...)
		if strings.HasSuffix(piece, "\n") {
			s.endLine()
		}
	}

	// After a blank line, the first character of the next is enough to end the block.
	startsBlock := len(s.line) > 0 && !isIndent(s.line[0])
	if startsBlock && s.afterBlank && !s.fence.isOpen() {
		s.endBlock()
	}
	return s.out.take()
}

// Pending returns the source that has given no rows yet.
func (s *Stream) Pending() string { return s.block.String() + string(s.line) }

// Preview returns how the end of the pending source looks so far. It changes nothing.
func (s *Stream) Preview() []string {
	// The line may be huge, so only its end is copied before it is cut at a character.
	lineEnd := s.line[max(0, len(s.line)-2*maxPreviewBytes):]
	line := text.Tail(string(lineEnd), maxPreviewBytes)

	preview := rowBuffer{blankDue: s.out.blankDue, started: s.out.started}
	if s.fence.streams() {
		// The copy keeps an unfinished line from opening a comment or a string.
		highlighter := s.fence.highlighter
		preview.add(highlighter.Line(text.Printable(line)))
		return preview.rows
	}

	source := text.Tail(s.block.String()+line, maxPreviewBytes)
	if !isBlank(source) {
		for _, row := range s.renderer().document(source) {
			preview.add(strings.TrimSuffix(row, wrapMark))
		}
	}
	return preview.rows
}

// Flush ends the reply, and returns its remaining rows. The stream is then ready for another.
func (s *Stream) Flush() []string {
	if len(s.line) > 0 {
		s.endLine()
	}
	if s.fence.streams() {
		s.out.add(s.renderer().rule(""))
	}
	s.endBlock()

	rows := s.out.take()
	*s = Stream{Width: s.Width, Palette: s.Palette, Rewraps: s.Rewraps}
	return rows
}

func (s *Stream) endLine() {
	line := strings.TrimRight(string(s.line), "\r\n")
	s.line = s.line[:0]

	switch {
	case s.fence.isOpen():
		s.addCodeLine(line)
	case isBlank(line):
		s.afterBlank = true
		s.block.WriteString("\n")
	default:
		s.addTextLine(line)
	}
}

// addCodeLine takes a line that is inside a fence, or that closes it.
func (s *Stream) addCodeLine(line string) {
	marks, info := parseFence(line)
	closes := strings.HasPrefix(marks, s.fence.marks) && info == ""

	switch {
	case s.fence.nested:
		s.block.WriteString(line + "\n")
	case closes:
		s.out.add(s.renderer().rule(""))
	default:
		s.out.add(s.fence.highlighter.Line(text.Printable(line)))
	}

	if closes {
		s.fence = fence{}
	}
}

// addTextLine takes a line that is outside any fence, and is not blank.
func (s *Stream) addTextLine(line string) {
	indented := isIndent(line[0])
	marks, info := parseFence(line)

	// An indented fence belongs to the block before it, if there is one.
	if marks != "" && (!indented || isBlank(s.block.String())) {
		s.endBlock()
		s.fence = fence{marks: marks, highlighter: highlight.New(info, s.Palette)}
		s.out.add(s.renderer().rule(info))
		return
	}

	// Each item of a list is a block, so that a long list appears as it is written.
	startsBlock := !indented && (s.afterBlank || startsListItem(line))
	if startsBlock || s.block.Len() > maxBlockBytes {
		s.endBlock()
	}

	if marks != "" {
		s.fence = fence{marks: marks, nested: true}
	}
	s.afterBlank = false
	s.block.WriteString(line + "\n")
}

func (s *Stream) endBlock() {
	if source := s.block.String(); !isBlank(source) {
		s.out.add(joinWrapped(s.renderer().document(source), s.Width)...)
	}
	s.block.Reset()

	if s.afterBlank {
		s.out.blankDue = true
		s.afterBlank = false
	}
}

func (s *Stream) renderer() *renderer {
	return &renderer{palette: s.Palette, width: max(s.Width, minWidth), marksWraps: s.Rewraps && s.Width > minWidth}
}

// joinWrapped fills each row that ends with wrapMark to the width, and joins the next row to it.
func joinWrapped(rows []string, width int) []string {
	var lines []string
	var line strings.Builder

	for _, row := range rows {
		row, goesOn := strings.CutSuffix(row, wrapMark)
		line.WriteString(row)

		if goesOn {
			line.WriteString(strings.Repeat(" ", max(width-ansi.StringWidth(row), 1)))
			continue
		}
		lines = append(lines, line.String())
		line.Reset()
	}
	return lines
}

func isIndent(b byte) bool { return b == ' ' || b == '\t' }

func isBlank(source string) bool { return strings.TrimSpace(source) == "" }

// parseFence splits a line such as "```go" into its marks and what follows them. The marks are empty
// for a line that neither opens nor closes a fence.
func parseFence(line string) (marks, info string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}

	// A further backtick makes it a code span within one line.
	info = strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return "", ""
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

func startsListItem(line string) bool {
	afterNumber := strings.TrimLeft(line, "0123456789")
	if len(afterNumber) < len(line) {
		return strings.HasPrefix(afterNumber, ". ") || strings.HasPrefix(afterNumber, ") ")
	}
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ")
}
