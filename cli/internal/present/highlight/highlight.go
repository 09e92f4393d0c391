// Package highlight colours code a line at a time, as it streams. It knows only comments, strings,
// numbers and keywords, so it needs no grammars, and no time at start-up.
package highlight

import (
	"strings"

	"github.com/fx/fx/cli/internal/present/style"
)

// Highlighter follows one block of code. Its zero value colours nothing, and a copy is independent
// of the original.
type Highlighter struct {
	palette  style.Palette
	language *language
	// pendingCloser ends the comment or string that an earlier line has left open.
	pendingCloser string
}

// New returns a highlighter for the language that a code fence names, as in "go" or "sh title=x".
// It colours nothing if it does not know the language, or if palette is false, which means that
// colours are off.
func New(fenceInfo string, palette style.Palette) Highlighter {
	if !palette {
		return Highlighter{}
	}

	name, _, _ := strings.Cut(strings.ToLower(fenceInfo), " ")
	return Highlighter{palette: palette, language: findLanguage(name)}
}

// ForFile is [New] for the language that a file's name suggests.
func ForFile(name string, palette style.Palette) Highlighter {
	// A name without a dot, such as Makefile, is taken whole.
	return New(name[strings.LastIndexAny(name, "./")+1:], palette)
}

// Line colours the next line. It escapes nothing, so the caller must first escape the line's control
// characters with text.Printable, or they could act on the terminal.
func (h *Highlighter) Line(line string) string {
	switch {
	case h.language == nil:
		return line
	case h.language.isDiff:
		return h.diffLine(line)
	}

	var out strings.Builder
	for at := 0; at < len(line); {
		afterSpace := at == 0 || line[at-1] == ' ' || line[at-1] == '\t'
		size, coloured := h.token(line[at:], afterSpace)
		out.WriteString(coloured)
		at += size
	}
	return out.String()
}

func (h *Highlighter) diffLine(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return h.palette.Good(line)
	case strings.HasPrefix(line, "-"):
		return h.palette.Bad(line)
	}
	return line
}

// token colours the first token of rest, and also returns how many bytes that took. afterSpace says
// that rest starts the line or follows white space, which is the only place where # starts a
// comment. Strings get the palette's Good colour, numbers Code, and comments Dim.
func (h *Highlighter) token(rest string, afterSpace bool) (size int, coloured string) {
	language := h.language

	if h.pendingCloser != "" {
		return h.multiLine(rest, 0, h.pendingCloser)
	}
	for _, pair := range language.multiLine {
		if strings.HasPrefix(rest, pair.opener) {
			return h.multiLine(rest, len(pair.opener), pair.closer)
		}
	}

	if language.startsComment(rest, afterSpace) {
		return len(rest), h.palette.Dim(rest)
	}

	// A quote that the line does not close is taken for an apostrophe.
	if strings.IndexByte(language.quotes, rest[0]) >= 0 {
		if end := quotedLength(rest); end > 0 {
			return end, h.palette.Good(rest[:end])
		}
	}

	word := rest[:wordLength(rest)]
	switch {
	case word == "":
		return 1, rest[:1]
	case isDigit(word[0]):
		return len(word), h.palette.Code(word)
	case language.isKeyword(word):
		return len(word), h.palette.Keyword(word)
	}
	return len(word), word
}

// multiLine is token for a comment or a string that may go on in the next line. The search for its
// closer starts at from.
func (h *Highlighter) multiLine(rest string, from int, closer string) (size int, coloured string) {
	size = len(rest)
	h.pendingCloser = closer
	if at := strings.Index(rest[from:], closer); at >= 0 {
		size = from + at + len(closer)
		h.pendingCloser = ""
	}

	isString := strings.ContainsAny(closer, "\"'`")
	if isString {
		return size, h.palette.Good(rest[:size])
	}
	return size, h.palette.Dim(rest[:size])
}

// quotedLength returns the length of the string that starts text, or 0 if it is not closed.
func quotedLength(text string) int {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case text[0]:
			return at + 1
		}
	}
	return 0
}

// wordLength returns the length of the name or the number that starts text.
func wordLength(text string) int {
	isNumber := isDigit(text[0])
	for at := range len(text) {
		decimalPoint := isNumber && text[at] == '.'
		if !isWordByte(text[at]) && !decimalPoint {
			return at
		}
	}
	return len(text)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isWordByte takes every character outside ASCII for a letter.
func isWordByte(b byte) bool {
	isLetter := ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z') || b >= 0x80
	return isLetter || isDigit(b) || b == '_'
}
