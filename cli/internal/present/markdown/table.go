package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

// This file lays out tables, and repairs rows that have more cells than their table has columns.

const (
	// gutter separates two columns.
	gutter         = "  "
	minColumnWidth = 3
)

type cell struct {
	text  string
	align gfm.Alignment
}

// table renders a table with a rule under its header. A cell that is too wide is wrapped.
func (r *renderer) table(table *gfm.Table) []string {
	cells := r.cells(table)
	widths := columnWidths(cells, r.width)

	var rows []string
	for i, row := range cells {
		rows = append(rows, layOutRow(row, widths)...)
		if i == 0 {
			rows = append(rows, r.palette.Dim(headerRule(widths)))
		}
	}
	return rows
}

// cells returns the rows of a table or of a part of one: its header, its body or a single row.
func (r *renderer) cells(parent ast.Node) [][]cell {
	_, isHeader := parent.(*gfm.TableHeader)

	var rows [][]cell
	var row []cell
	for node := range parent.Children() {
		tableCell, ok := node.(*gfm.TableCell)
		if !ok {
			rows = append(rows, r.cells(node)...)
			continue
		}

		content := r.inline(tableCell)
		if isHeader {
			content = r.palette.Bold(content)
		}
		row = append(row, cell{text: content, align: tableCell.Alignment})
	}

	if row != nil {
		rows = append(rows, row)
	}
	return rows
}

// columnWidths gives each column the width of its widest cell, and then narrows the widest columns
// until the table fits or none can be narrowed.
func columnWidths(cells [][]cell, tableWidth int) []int {
	var widths []int
	for _, row := range cells {
		for column, c := range row {
			if column == len(widths) {
				widths = append(widths, 1)
			}
			for line := range strings.SplitSeq(c.text, "\n") {
				widths[column] = max(widths[column], min(ansi.StringWidth(line), tableWidth))
			}
		}
	}

	total := len(gutter) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}

	for ; total > tableWidth; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumnWidth {
			break
		}
		widths[widest]--
	}
	return widths
}

func headerRule(widths []int) string {
	rules := make([]string, len(widths))
	for column, width := range widths {
		rules[column] = strings.Repeat("─", width)
	}
	return strings.Join(rules, gutter)
}

// layOutRow returns as many lines as the row's tallest cell needs.
func layOutRow(row []cell, widths []int) []string {
	wrapped := make([][]string, len(row))
	height := 0
	for column, c := range row {
		wrapped[column] = wrap(c.text, widths[column])
		height = max(height, len(wrapped[column]))
	}

	lines := make([]string, height)
	for i := range lines {
		parts := make([]string, len(row))
		for column, c := range row {
			content := ""
			if i < len(wrapped[column]) {
				content = wrapped[column][i]
			}
			parts[column] = pad(content, widths[column], c.align)
		}
		lines[i] = strings.TrimRight(strings.Join(parts, gutter), " ")
	}
	return lines
}

func pad(content string, width int, align gfm.Alignment) string {
	spare := max(0, width-ansi.StringWidth(content))

	var before int
	switch align {
	case gfm.AlignRight:
		before = spare
	case gfm.AlignCenter:
		before = spare / 2
	default:
		before = 0
	}
	return strings.Repeat(" ", before) + content + strings.Repeat(" ", spare-before)
}

// escapeExtraBars escapes the bars that would give a row more cells than its table has columns. The
// parser would drop those cells, and models often leave a bar unescaped, as in `a || b`.
func escapeExtraBars(source string) string {
	lines := strings.SplitAfter(source, "\n")

	// columns is zero outside a table.
	columns := 0
	for i, line := range lines {
		switch {
		case isBlank(line):
			columns = 0
		case isDelimiterRow(line):
			columns = countCells(line)
		case columns > 0 && countCells(line) > columns:
			lines[i] = fitRow(line, columns) + "\n"
		}
	}
	return strings.Join(lines, "")
}

// isDelimiterRow reports whether a line is the one under a table's header, such as "|---|--:|".
func isDelimiterRow(line string) bool {
	return strings.Trim(line, "|-: \t\n") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

func countCells(line string) int {
	withoutEscaped := strings.ReplaceAll(line, `\|`, "-")
	return strings.Count(strings.Trim(withoutEscaped, "| \t\n"), "|") + 1
}

// fitRow escapes bars until a row has no more cells than columns. It starts with all the bars inside
// code, and goes on from the end of the row.
func fitRow(line string, columns int) string {
	// The first pair keeps a bar from being escaped twice.
	escapeBars := strings.NewReplacer(`\|`, `\|`, "|", `\|`)

	// Every second piece is between two backticks.
	pieces := strings.Split(line, "`")
	for i := 1; i < len(pieces)-1; i += 2 {
		pieces[i] = escapeBars.Replace(pieces[i])
	}
	line = strings.TrimRight(strings.Join(pieces, "`"), "| \t\n")

	for at := len(line) - 1; at > 0 && countCells(line) > columns; at-- {
		if line[at] == '|' && line[at-1] != '\\' {
			line = line[:at] + `\` + line[at:]
		}
	}
	return line
}
