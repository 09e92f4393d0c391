package search

// This file writes the result of grep_files. The model gets each file's name once, and then its lines:
//
//	a.txt
//	1-a line of context
//	2:a line that matches
//
// Scripts and editors get a second form, the result's Report, in which each row has the file's name.

import (
	"fmt"
	"math"
	"strings"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// report returns the result of a search whose matches have been counted.
func (g *grep) report() *record.Result {
	notes := g.notes(g.total == 0)
	if g.args.ContextLines > maxContextLines {
		notes += fmt.Sprintf("... [context_lines was cut to %d; read the file for more]\n", maxContextLines)
	}
	if g.total == 0 && !g.args.Regex && looksLikeRegex(g.args.Pattern) {
		notes = "... [the pattern was taken literally; for a regular expression, set regex]\n" + notes
	}

	var output string
	switch {
	case g.args.Mode == modeCount:
		const format = "[grep] count %d matching lines in %d files for %s\n"
		output = fmt.Sprintf(format, g.total, len(g.matching), g.args.Pattern) + notes
	case g.total == 0:
		output = fmt.Sprintf("[grep] no matches for %s\n", g.args.Pattern) + notes
	default:
		return g.reportPage(notes)
	}
	return &record.Result{Output: strings.TrimSuffix(output, "\n"), Summary: g.summary()}
}

// summary tells the user how much was found.
func (g *grep) summary() string {
	files := text.Count(len(g.matching), "file")

	switch {
	case g.total == 0:
		return "no matches"
	case g.args.Mode == modeFiles:
		return files
	case len(g.matching) == 1:
		return text.Count(g.total, "match")
	}
	return text.Count(g.total, "match") + " in " + files
}

func looksLikeRegex(pattern string) bool {
	return strings.ContainsAny(pattern, `|\^$`) || strings.Contains(pattern, ".*")
}

// reportPage returns the matches from the offset on, as far as head_limit and the model's room allow.
func (g *grep) reportPage(notes string) *record.Result {
	from := min(g.args.Offset, g.total)
	to := min(from+g.args.HeadLimit, g.total)
	room := g.room(g.args.Pattern, notes)

	if g.args.Mode == modeFiles {
		rows, count := g.fileRows(g.matching[from:to], room)
		output := g.frame("files with matches", from, from+count, rows, notes)
		return &record.Result{Output: output, Summary: g.summary()}
	}

	sections, count := g.readSections(from, to, room)
	return &record.Result{
		Output:  g.frame("matches", from, from+count, groupedRows(sections), notes),
		Report:  &record.Report{Text: g.frame("matches", from, from+count, namedRows(sections), notes)},
		Summary: g.summary(),
	}
}

// frame completes the rows of the matches whose indexes, counted over all files, are in [from, to).
func (g *grep) frame(unit string, from, to int, rows, notes string) string {
	position := ""
	switch {
	case from == g.total:
		position = fmt.Sprintf(" (offset %d is past the last of %d)", g.args.Offset, g.total)
	case to-from < g.total:
		position = fmt.Sprintf(" (showing %d-%d of %d)", from+1, to, g.total)
	}

	if to < g.total {
		notes += fmt.Sprintf("... [%d more; go on with offset %d]\n", g.total-to, to)
	}
	heading := fmt.Sprintf("[grep] %d %s for %s%s\n", to-from, unit, g.args.Pattern, position)
	return strings.TrimSuffix(heading+rows+notes, "\n")
}

// section is what a result shows of one file.
type section struct {
	name string
	rows []row
}

// readSections returns the matches whose indexes, counted over all files, are in [from, to), and how many
// those are. It stops at the first that there is no room for, but returns at least one.
func (g *grep) readSections(from, to, room int) (sections []section, count int) {
	scanner := g.newScanner()
	around := min(g.args.ContextLines, maxContextLines)

	// earlier counts the matches in the files before this one.
	earlier := 0
	for i, file := range g.matching {
		first := max(from-earlier, 0)
		end := min(to-earlier, g.counts[i])
		earlier += g.counts[i]
		if first >= end {
			continue
		}

		// The file could be read a moment ago. If it no longer can, it has no rows.
		matches := scanner.findMatches(file, first, end)
		next := section{name: g.shown(file), rows: scanner.readRows(file, matches, around)}

		fitting := next.matchesWithin(room, around)
		if count == 0 {
			fitting = max(fitting, 1)
		}
		isFull := fitting < len(matches)
		if isFull {
			matches = matches[:fitting]
			next.rows = scanner.readRows(file, matches, around)
		}

		if len(matches) > 0 {
			sections = append(sections, next)
		}
		count += len(matches)
		room -= len(next.grouped()) + len("\n")
		if isFull {
			break
		}
	}
	return sections, count
}

// matchesWithin returns how many of the first matches fit in some bytes, each with all of its context.
func (s *section) matchesWithin(room, around int) int {
	room -= len(s.name) + len("\n")

	firstLost := math.MaxInt
	for _, r := range s.rows {
		room -= len(r.grouped())
		if room < 0 {
			firstLost = r.number
			break
		}
	}

	count := 0
	for _, r := range s.rows {
		if r.isMatch && r.number+around < firstLost {
			count++
		}
	}
	return count
}

func (r row) grouped() string {
	if r.isMatch {
		return fmt.Sprintf("%d:%s\n", r.number, r.text)
	}
	return fmt.Sprintf("%d-%s\n", r.number, r.text)
}

func (s *section) grouped() string {
	var out strings.Builder
	out.WriteString(s.name + "\n")

	for _, r := range s.rows {
		out.WriteString(r.grouped())
	}
	return out.String()
}

func groupedRows(sections []section) string {
	groups := make([]string, len(sections))
	for i := range sections {
		groups[i] = sections[i].grouped()
	}
	return strings.Join(groups, "\n")
}

func namedRows(sections []section) string {
	var out strings.Builder
	for _, s := range sections {
		for _, r := range s.rows {
			if r.isMatch {
				fmt.Fprintf(&out, " - %s:%d: %s\n", s.name, r.number, r.text)
			} else {
				fmt.Fprintf(&out, "   %s:%d- %s\n", s.name, r.number, r.text)
			}
		}
	}
	return out.String()
}
