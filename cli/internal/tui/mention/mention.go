// Package mention finds the files that a draft names. A draft is the prompt that the user is
// writing, and a mention in it has the form @path or @"path with spaces". Either may be
// followed by the lines that are meant, as in @main.go:10-20.
package mention

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
)

// endMarks may follow a mention in a sentence, and are not part of its path.
const endMarks = ".,;:!?)'"

// Paths returns the paths that a draft names, each with its lines if it has any; see [CutLines].
func Paths(draft string) []string {
	var paths []string
	for from, to := range spans(draft) {
		path := draft[from+1 : to]
		if strings.HasPrefix(path, `"`) {
			paths = append(paths, strings.Trim(path, `"`)+linesAtStart(draft[to:]))
			continue
		}

		path = strings.TrimRight(path, endMarks)
		if path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// linesAtStart returns the ":10-20" that a text starts with, or "".
func linesAtStart(s string) string {
	if end := strings.IndexAny(s, " \t\n"); end >= 0 {
		s = s[:end]
	}
	s = strings.TrimRight(s, endMarks)

	if path, _, ok := CutLines(s); !ok || path != "" {
		return ""
	}
	return s
}

// Lines is a range of lines, which count from 1.
type Lines struct {
	First int
	Last  int
}

// CutLines splits a path that ends in ":10", ":10-20" or "#L10-L20". It returns false for any other.
func CutLines(named string) (path string, lines Lines, ok bool) {
	at := strings.LastIndexAny(named, ":#")
	if at < 0 {
		return named, Lines{}, false
	}

	from, to, isRange := strings.Cut(named[at+1:], "-")
	if !isRange {
		to = from
	}

	first, firstErr := strconv.Atoi(strings.TrimPrefix(from, "L"))
	last, lastErr := strconv.Atoi(strings.TrimPrefix(to, "L"))
	if firstErr != nil || lastErr != nil {
		return named, Lines{}, false
	}
	return named[:at], Lines{First: first, Last: last}, true
}

// AtEnd returns the mention that a text ends with, from its @ on. It returns "" if there is none,
// or if a closing quote has already finished it.
func AtEnd(draft string) string {
	for from, to := range spans(draft) {
		if to == len(draft) && strings.Count(draft[from:], `"`) < 2 {
			return draft[from:]
		}
	}
	return ""
}

// Of returns the mention of a path, with quotes if it needs them.
func Of(path string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-~+", r)
	}

	// Without quotes, a final dot would be taken for the end of a sentence.
	if strings.ContainsFunc(path, needsQuotes) || strings.HasSuffix(path, ".") {
		return `@"` + path + `"`
	}
	return "@" + path
}

// spans yields the start and the end of each mention that starts a word.
func spans(draft string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for at := 0; at < len(draft); at++ {
			if draft[at] != '@' || !startsWord(draft, at) {
				continue
			}

			end := at + length(draft[at:])
			if !yield(at, end) {
				return
			}
			at = end - 1
		}
	}
}

func startsWord(draft string, at int) bool {
	return at == 0 || strings.IndexByte(" \t\n(", draft[at-1]) >= 0
}

// length measures the mention at the start of s. One whose quote is not closed runs to the end of
// its line.
func length(s string) int {
	start := len("@")
	terminators := " \t\n"
	if strings.HasPrefix(s, `@"`) {
		start = len(`@"`)
		terminators = "\"\n"
	}

	n := strings.IndexAny(s[start:], terminators)
	switch {
	case n < 0:
		return len(s)
	case s[start+n] == '"':
		return start + n + 1
	}
	return start + n
}
