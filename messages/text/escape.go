package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Valid writes each byte that is not UTF-8 as \xNN, and changes nothing else.
func Valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return escape(s, func(rune) bool { return false })
}

// Printable is like [Valid], but also escapes everything that could act on a terminal or reorder
// what it shows. Newlines and tabs stay, and CRLF becomes a newline.
func Printable(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), isUnsafe)
}

// Name returns the name of a file as one line of a list. It keeps every space.
func Name(s string) string {
	return strings.ReplaceAll(Valid(s), "\n", `\n`)
}

// Line returns the first limit bytes of s as one [Printable] line, with each run of white space
// made one space. It adds an ellipsis if s was longer.
func Line(s string, limit int) string {
	s = strings.TrimSpace(s)
	words := strings.Fields(Prefix(s, limit))

	line := Printable(strings.Join(words, " "))
	if len(s) > limit {
		line += "…"
	}
	return line
}

// Plain returns the output of a command as a person would read it. It drops colours, starts a new
// line where a progress bar went back to the margin, and escapes the rest as [Printable] does.
func Plain(s string) string {
	s = stripColours(s)
	s = strings.ReplaceAll(s, "\r\n", "\n")
	s = strings.ReplaceAll(s, "\r", "\n")
	return escape(s, isUnsafe)
}

// stripColours removes the sequences that set a colour (ESC [ ... m) or erase the line
// (ESC [ ... K). It leaves all others, so that they get escaped.
func stripColours(s string) string {
	const introducer = "\x1b["

	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, introducer)
		if !found {
			return out.String() + s
		}
		out.WriteString(before)

		command := strings.TrimLeft(after, "0123456789;:")
		if strings.HasPrefix(command, "m") || strings.HasPrefix(command, "K") {
			s = command[1:]
		} else {
			out.WriteString(introducer)
			s = after
		}
	}
}

// isUnsafe reports whether a character could act on a terminal or reorder what it shows.
func isUnsafe(r rune) bool {
	switch {
	case r < ' ':
		return r != '\n' && r != '\t'
	case r >= 0x7f && r <= 0x9f: // DEL and the C1 controls
		return true
	case r >= 0x202a && r <= 0x202e: // bidirectional embeddings and overrides
		return true
	case r >= 0x2066 && r <= 0x2069: // bidirectional isolates
		return true
	}
	return false
}

// escape writes invalid bytes, and the characters that mustEscape selects, as \xNN or \uNNNN. It
// never escapes printable ASCII, and allocates nothing if there is nothing to escape.
func escape(s string, mustEscape func(rune) bool) string {
	var out strings.Builder
	copied := 0 // s[:copied] has been written to out.

	for at := 0; at < len(s); {
		if s[at] >= ' ' && s[at] < 0x7f {
			at++
			continue
		}

		r, size := utf8.DecodeRuneInString(s[at:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || mustEscape(r) {
			out.WriteString(s[copied:at])
			if size == 1 {
				fmt.Fprintf(&out, `\x%02X`, s[at])
			} else {
				fmt.Fprintf(&out, `\u%04X`, r)
			}
			copied = at + size
		}
		at += size
	}

	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// reservedTags are the tags in which fx speaks to the model.
var reservedTags = []string{"fx-context", "fx-instructions", "turn_aborted"}

// EscapeTags writes the "<" of fx's reserved tags as "&lt;", so that text from a file or a command
// cannot pose as fx.
func EscapeTags(s string) string {
	return replaceTagStart(s, "<", "&lt;")
}

// UnescapeTags undoes [EscapeTags], for text that the model has copied from a tool result.
func UnescapeTags(s string) string {
	return replaceTagStart(s, "&lt;", "<")
}

func replaceTagStart(s, from, to string) string {
	if !hasTagStart(s, from) {
		return s
	}

	for _, tag := range reservedTags {
		if strings.Contains(s, tag) {
			s = strings.NewReplacer(from+tag, to+tag, from+"/"+tag, to+"/"+tag).Replace(s)
		}
	}
	return s
}

// hasTagStart reports whether s has a reserved tag that begins with start. A resume brings every saved result
// through here, so this makes one pass, and looks for start, which is far rarer than the letters of a name.
func hasTagStart(s, start string) bool {
	for {
		_, rest, found := strings.Cut(s, start)
		if !found {
			return false
		}

		name := strings.TrimPrefix(rest, "/")
		if slices.ContainsFunc(reservedTags, func(tag string) bool { return strings.HasPrefix(name, tag) }) {
			return true
		}
		s = rest
	}
}
