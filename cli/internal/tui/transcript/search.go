package transcript

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/messages/text"
)

// This file is the search in the pager. The pager opens at the end of the transcript, so a search
// goes backwards from the page in sight, and around. It ignores the case of letters.

const (
	maxQueryBytes = 200

	older = -1
	newer = 1
)

type search struct {
	// typing says that the query is being written, and gets the keys.
	typing bool
	query  string
	// pattern is nil until a query has been entered, and missing says that nothing matches it.
	pattern *regexp.Regexp
	missing bool

	// match is the row that was found last. If that is in a read, unfolded is its entry.
	match    position
	unfolded *entry
}

// mark shows the matches in a row. Such a row loses its colours.
func (s *search) mark(row string) string {
	if s.pattern == nil {
		return row
	}

	plain := ansi.Strip(row)
	if !s.pattern.MatchString(plain) {
		return row
	}
	return s.pattern.ReplaceAllStringFunc(plain, style.Inverse)
}

// pressInSearch returns false for a key that is not the search's.
func (p *Pager) pressInSearch(key keys.Key) bool {
	s := &p.search
	if s.typing && key.Name != "ctrl+o" {
		p.editQuery(key)
		return true
	}
	if key.Name != keys.Typed {
		return false
	}

	// Over a slow line, one key may have the text of several.
	commands, query, startsSearch := strings.Cut(key.Text, "/")
	for _, command := range commands {
		switch {
		case command == 'n' && s.pattern != nil:
			p.findNext(p.direction())
		case command == 'N' && s.pattern != nil:
			p.findNext(-p.direction())
		}
	}

	if startsSearch {
		*s = search{typing: true, query: text.Prefix(query, maxQueryBytes), unfolded: s.unfolded}
	}
	return true
}

func (p *Pager) editQuery(key keys.Key) {
	s := &p.search

	switch key.Name {
	case keys.Typed:
		s.query = text.Prefix(s.query+key.Text, maxQueryBytes)
	case keys.Pasted:
		s.query = text.Prefix(s.query+text.Line(key.Text, maxQueryBytes), maxQueryBytes)
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.query = s.query[:len(s.query)-size]
	case "ctrl+u":
		s.query = ""
	case "esc", "ctrl+c":
		s.typing = false
		s.query = ""

	case "enter":
		s.typing = false
		words := strings.Fields(text.Valid(s.query))
		if len(words) == 0 {
			s.query = ""
			return
		}

		// A space matches any white space, since tabs are expanded and lines are wrapped.
		for i, word := range words {
			words[i] = regexp.QuoteMeta(word)
		}
		s.pattern = regexp.MustCompile(`(?i)` + strings.Join(words, `\s+`))
		s.match = p.after(p.top, p.height)
		if p.direction() == newer {
			s.match = position{entry: p.top.entry, row: p.top.row - 1}
		}
		p.findNext(p.direction())
	}
}

// direction is the way in which a search goes.
func (p *Pager) direction() int {
	if p.title != "" {
		return newer
	}
	return older
}

// findNext moves to the nearest match in a direction, and shows it in the middle of the page.
func (p *Pager) findNext(direction int) {
	s := &p.search
	count := len(p.view.entries)
	s.missing = true

	// The entry of the last match is looked at first and last, once for each side of that match.
	for step := 0; step <= count && count > 0; step++ {
		// The search may start just past the last entry.
		index := (min(s.match.entry, count-1) + direction*step + count) % count

		rows := p.matchingRows(index)
		if step == 0 && index == s.match.entry {
			rows = slices.DeleteFunc(rows, func(row int) bool { return (row-s.match.row)*direction <= 0 })
		}
		if len(rows) == 0 {
			continue
		}
		if direction == older {
			slices.Reverse(rows)
		}

		s.missing = false
		s.match = position{entry: index, row: rows[0]}
		s.unfolded = p.view.entries[index]
		p.top = p.before(s.match, p.height/2)
		p.scrollDown(0)
		return
	}
}

// matchingRows returns the rows of an entry, unfolded, in which a match starts.
func (p *Pager) matchingRows(index int) []int {
	e := p.view.entries[index]
	pattern := p.search.pattern

	// Calls are most of a transcript, and those that cannot match need not be laid out.
	if c := e.call; c != nil {
		parts := []string{c.title(), describeArguments(c.started.Arguments), c.outcome(), ansi.Strip(c.output())}
		if c.result != nil {
			parts = append(parts, c.result.Diff)
		}
		if !slices.ContainsFunc(parts, pattern.MatchString) {
			return nil
		}
	}

	const folded = false
	plain := ansi.Strip(strings.Join(p.view.fullRows(e, folded), "\n"))

	var rows []int
	row, counted := 0, 0
	for _, match := range pattern.FindAllStringIndex(plain, -1) {
		row += strings.Count(plain[counted:match[0]], "\n")
		counted = match[0]
		rows = append(rows, row)
	}

	// The edge of the window may cut through the match. The entry's heading then stands for it.
	if rows == nil && (e.call != nil || pattern.Match(e.text)) {
		return []int{1}
	}
	return rows
}
