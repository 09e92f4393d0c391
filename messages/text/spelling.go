package text

import (
	"fmt"
	"slices"
	"strings"
)

// OneEditApart reports whether two words are equal, or differ only by one byte that is missing,
// added or wrong, or by two neighbours that are swapped.
func OneEditApart(a, b string) bool {
	// Drop the start and the end that the words have in common.
	for a != "" && b != "" && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}

	if len(a) == 2 && len(b) == 2 {
		return a[0] == b[1] && a[1] == b[0]
	}
	return len(a) <= 1 && len(b) <= 1
}

// ClosestName returns the name of which word is a misspelling. It returns "" if word is one of
// the names, or resembles none of them. A name that differs only in case and separators, as
// "permissionMode" does from "permission_mode", is preferred to one that is an edit away.
func ClosestName(word string, names []string) string {
	foldedWord := foldName(word)

	closest := ""
	for _, name := range names {
		if name == word {
			return ""
		}

		folded := foldName(name)
		switch {
		case folded == foldedWord:
			closest = name
		case closest == "" && OneEditApart(folded, foldedWord):
			closest = name
		}
	}
	return closest
}

// foldName returns a name in lower case, without underscores, hyphens and spaces.
func foldName(name string) string {
	dropSeparator := func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}
	return strings.Map(dropSeparator, strings.ToLower(name))
}

// Suggest returns ` (did you mean "name"?)`, to follow a misspelt word in an error message. It
// returns "" if there is no [ClosestName].
func Suggest(word string, names []string) string {
	closest := ClosestName(word, names)
	if closest == "" {
		return ""
	}
	return ` (did you mean "` + closest + `"?)`
}

// Abbreviated returns the ids for which a word may stand, in order: itself if it is one of them, and
// otherwise those that start with it. An empty word stands for none.
func Abbreviated(word string, ids []string) []string {
	if slices.Contains(ids, word) {
		return []string{word}
	}

	var matches []string
	for _, id := range ids {
		if word != "" && strings.HasPrefix(id, word) {
			matches = append(matches, id)
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

// Ambiguous returns the message for a word that starts the ids of several things, such as "terminals".
// Describe returns the line about one of them.
func Ambiguous(word, things string, ids []string, describe func(id string) string) string {
	const (
		maxListed    = 10
		maxLineBytes = 120
	)

	message := fmt.Sprintf("%q starts the ids of %d %s; give more of the one that you mean", word, len(ids), things)
	for _, id := range ids[:min(len(ids), maxListed)] {
		message += strings.TrimRight("\n  "+id+"  "+Line(describe(id), maxLineBytes), " ")
	}
	if len(ids) > maxListed {
		message += fmt.Sprintf("\n  and %d more", len(ids)-maxListed)
	}
	return message
}
