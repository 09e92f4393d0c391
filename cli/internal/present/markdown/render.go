package markdown

// This file renders one finished block of source. Tables are in table.go.

import (
	"fmt"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/fx/fx/cli/internal/present/highlight"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/messages/text"
)

const (
	// Lists and quotations that are nested deeper than maxIndentDepth get no further indentation.
	maxIndentDepth = 32
	minNestedWidth = 4
	maxRuleWidth   = 60

	// These limit the label of a horizontal line, such as a language, and the address of a link.
	maxRuleLabelBytes = 40
	maxAddressBytes   = 2048

	// wrapMark cannot be part of a row's text, in which it would have been escaped.
	wrapMark = "\r"
)

var gitHubParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(
		extension.NewTableParser(),
		extension.NewStrikethroughParser(),
		extension.NewTaskListItemParser(),
	))
})

// renderer lays out Markdown in rows of at most width columns. Code is the exception: it is left for
// the terminal to wrap, so that it can be copied.
type renderer struct {
	// palette is false if colours are off.
	palette style.Palette
	width   int
	// marksWraps has each row of prose that goes on in the next end with wrapMark.
	marksWraps bool
	// source is what the parsed nodes refer to.
	source []byte
	// depth counts the lists and quotations around the current node.
	depth int
}

func (r *renderer) document(source string) []string {
	r.source = []byte(escapeExtraBars(source))
	return r.blocks(gitHubParser().Parse(r.source))
}

// blocks renders a node's children, with a blank row wherever the source has blank lines.
func (r *renderer) blocks(parent ast.Node) []string {
	var rows []string
	for node := range parent.Children() {
		block, ok := node.(ast.BlockNode)
		if ok && len(rows) > 0 && block.HasBlankPreviousLines() {
			rows = append(rows, "")
		}
		rows = append(rows, r.block(node)...)
	}
	return rows
}

func (r *renderer) block(node ast.Node) []string {
	switch node := node.(type) {
	case *ast.Heading:
		return r.heading(node)

	case *ast.ThematicBreak:
		return []string{r.rule("")}

	case *ast.CodeBlock:
		language, _ := node.Language(r.source) // Without one, it is empty.
		rows := []string{r.rule(language)}
		rows = append(rows, r.code(language, node.Value.Str(r.source))...)
		return append(rows, r.rule(""))

	case *ast.HTMLBlock:
		return r.code("html", node.Value.Str(r.source))

	case *ast.Blockquote:
		return r.quotation(node)

	case *ast.List:
		return r.list(node)

	case *gfm.Table:
		return r.table(node)

	case *ast.LinkReferenceDefinition:
		// Each block is parsed alone, so links in other blocks cannot be resolved against this
		// definition. It is shown so that the reader can look the address up.
		definition := "[" + node.Label.Value(r.source) + "]: " + node.Destination.Value(r.source)
		return wrap(text.Printable(definition), r.width)
	}
	return r.prose(r.inline(node))
}

// heading keeps the marks of a heading if there are no colours to tell it from a paragraph.
func (r *renderer) heading(heading *ast.Heading) []string {
	title := r.inline(heading)

	switch {
	case !bool(r.palette):
		title = strings.Repeat("#", heading.Level) + " " + title
	case heading.Level <= 2:
		title = r.palette.Heading(title)
	default:
		title = r.palette.Bold(title)
	}
	return wrap(title, r.width)
}

// quotation renders a block quote. One of GitHub's alerts, which starts with a line such as
// "[!WARNING]", gets a title and a coloured bar.
func (r *renderer) quotation(quote *ast.Blockquote) []string {
	// The bar has to stay at the start of each row.
	inner := *r
	inner.marksWraps = false
	rows := inner.indented(quote, "  ", "  ")

	colour := r.palette.Dim
	if title, alertColour, isAlert := r.alert(rows[0]); isAlert {
		colour = alertColour
		rows[0] = "  " + r.palette.Bold(colour(title))
	}

	for i, row := range rows {
		// Beyond maxIndentDepth, the rows have no room for a bar.
		if rest, indented := strings.CutPrefix(row, "  "); indented && r.depth < maxIndentDepth {
			rows[i] = colour("│ ") + rest
		}
	}
	return rows
}

func (r *renderer) alert(firstRow string) (title string, colour func(string) string, isAlert bool) {
	switch strings.ToUpper(strings.TrimSpace(firstRow)) {
	case "[!NOTE]":
		return "Note", r.palette.Code, true
	case "[!TIP]":
		return "Tip", r.palette.Good, true
	case "[!IMPORTANT]":
		return "Important", r.palette.Keyword, true
	case "[!WARNING]":
		return "Warning", r.palette.Caution, true
	case "[!CAUTION]":
		return "Caution", r.palette.Bad, true
	}
	return "", nil, false
}

// prose wraps a paragraph.
func (r *renderer) prose(styled string) []string {
	if !r.marksWraps {
		return wrap(styled, r.width)
	}

	var rows []string
	for line := range strings.SplitSeq(styled, "\n") {
		// The last column is kept for a space, which parts two words once the rows are joined.
		wrapped := wrap(line, r.width-1)
		for i := range len(wrapped) - 1 {
			wrapped[i] += wrapMark
		}
		rows = append(rows, wrapped...)
	}
	return rows
}

func (r *renderer) list(list *ast.List) []string {
	var rows []string
	number := list.Start

	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		}
		marker += checkbox(item)

		indent := strings.Repeat(" ", ansi.StringWidth(marker))
		rows = append(rows, r.indented(item, marker, indent)...)
	}
	return rows
}

// checkbox returns "" for a list item that is not a task.
func checkbox(item ast.Node) string {
	status, isTask := extension.TaskStatusOf(item)

	switch {
	case !isTask:
		return ""
	case status == extension.TaskStatusActive:
		return "[ ] "
	}
	return "[x] "
}

// indented renders a container's blocks, with one prefix for the first row and one for the others.
func (r *renderer) indented(container ast.Node, firstPrefix, prefix string) []string {
	inner := *r
	inner.depth++
	if inner.depth > maxIndentDepth {
		return inner.blocks(container)
	}

	inner.width = max(r.width-ansi.StringWidth(prefix), minNestedWidth)
	rows := inner.blocks(container)
	if len(rows) == 0 {
		return []string{firstPrefix}
	}

	rows[0] = firstPrefix + rows[0]
	for i := 1; i < len(rows); i++ {
		rows[i] = prefix + rows[i]
	}
	return rows
}

// inline renders a node's children as styled text that is not wrapped yet.
func (r *renderer) inline(parent ast.Node) string {
	var out strings.Builder
	for node := range parent.Children() {
		out.WriteString(r.span(node))
	}
	return out.String()
}

// span renders one inline node. It escapes text after decoding it, since an entity such as &#27; can
// stand for a control character. Without colours, code and struck text keep their marks.
func (r *renderer) span(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Text:
		content := text.Printable(node.Value.Value(r.source))
		// Models break lines where they mean to, so a soft break is kept too.
		if node.SoftLineBreak() || node.HardLineBreak() {
			content += "\n"
		}
		return content

	case *ast.CodeSpan:
		code := text.Printable(node.Value.Value(r.source))
		if !r.palette {
			return "`" + code + "`"
		}
		return r.palette.Code(code)

	case *gfm.Strikethrough:
		if !r.palette {
			return "~~" + r.inline(node) + "~~"
		}
		return r.palette.Struck(r.inline(node))

	case *ast.RawHTML:
		tag := node.Value.Value(r.source)
		// This tag is the only way to break a line in a table's cell.
		if strings.EqualFold(strings.Trim(tag, "</> "), "br") {
			return "\n"
		}
		return text.Printable(tag)

	case *ast.Strong:
		return r.palette.Bold(r.inline(node))
	case *ast.Emphasis:
		return r.palette.Italic(r.inline(node))

	case *ast.Link:
		return r.link(r.inline(node), node.Destination.Value(r.source))
	case *ast.Image:
		return r.link(r.inline(node), node.Destination.Value(r.source))
	case *ast.AutoLink:
		return r.link("", node.Destination.Value(r.source))
	}
	return r.inline(node)
}

// link always shows the address, so that a label cannot disguise it. Only an address on the web is
// made clickable.
func (r *renderer) link(label, address string) string {
	address = text.Line(address, maxAddressBytes)

	shown := address
	if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
		shown = r.palette.Link(address, address)
	}

	if label == "" || label == address {
		return shown
	}
	return label + " (" + shown + ")"
}

// rule returns a horizontal line, such as "── go ─────". The label comes from the source, and may be
// empty.
func (r *renderer) rule(label string) string {
	start := text.Line(label, maxRuleLabelBytes)
	if start != "" {
		start = "── " + start + " "
	}

	remaining := min(r.width, maxRuleWidth) - ansi.StringWidth(start)
	return r.palette.Dim(start + strings.Repeat("─", max(0, remaining)))
}

func (r *renderer) code(language, code string) []string {
	highlighter := highlight.New(language, r.palette)

	var rows []string
	for line := range strings.Lines(code) {
		line = text.Printable(strings.TrimRight(line, "\r\n"))
		rows = append(rows, highlighter.Line(line))
	}
	return rows
}

// wrap breaks styled text into rows. It replaces tabs, whose width depends on their column.
func wrap(styled string, width int) []string {
	styled = strings.ReplaceAll(styled, "\t", "    ")
	return strings.Split(ansi.Wrap(styled, width, ""), "\n")
}
