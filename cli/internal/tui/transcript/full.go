package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/present/markdown"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor/tools"
)

// This file lays out entries for the full transcript of Ctrl+O, where nothing is left out. An entry
// is one prompt, reply, tool call or notice.

// folds reports whether an entry is a read, whose content is shown only on request.
func (e *entry) folds() bool {
	return e.kind == kindCall && e.call.result != nil && e.call.result.Error == nil && e.call.category() == categoryRead
}

// fullRows returns all of an entry, starting with a blank row. Of a folded one, it returns only the heading.
func (v *View) fullRows(e *entry, folded bool) []string {
	l := v.Look
	if e.rows != nil {
		return e.rows(l)
	}

	var heading string
	var body []string

	switch e.kind {
	case kindPrompt:
		heading = l.Palette.Bold(cmp.Or(v.Asker, "You"))
		body = widget.Each(widget.Wrap(string(e.text), l.Width-2), l.promptRow)

	case kindReasoning:
		heading = l.Palette.Dim("Reasoning")
		body = widget.Each(widget.Wrap(strings.TrimSpace(string(e.text)), l.Width), l.Palette.Dim)

	case kindReply:
		stream := markdown.Stream{Width: l.proseWidth(), Palette: l.Palette}
		rendered := stream.Write(string(e.text))
		rendered = append(rendered, stream.Flush()...)

		heading = l.Palette.Bold(cmp.Or(v.Answerer, "fx"))
		body = widget.FoldStyled(strings.Join(rendered, "\n"), l.Width)

	case kindCall, kindUserCommand:
		heading = l.mark(e.call) + l.title(present.Call(e.call.started, e.call.result))
		if folded {
			heading += l.remark(e.call) + l.Palette.Dim(" ▸")
		} else {
			body = widget.Hang("  ", "  ", l.callDetails(e.call))
		}

	default:
		// This is prose, so it breaks between words.
		at := timestamp(e.at)
		wrapped := widget.Wrap(at+" "+string(e.text), l.Width)
		wrapped[0] = strings.Replace(wrapped[0], at, l.Palette.Dim(at), 1)
		return slices.Insert(wrapped, 0, "")
	}

	headingRows := widget.FoldStyled(l.Palette.Dim(timestamp(e.at)+" ")+heading, l.Width)
	return slices.Concat([]string{""}, headingRows, body)
}

// timestamp leaves out today's date.
func timestamp(at time.Time) string {
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format(time.DateTime)
}

func (l Look) callDetails(c *call) []string {
	width := l.Width - 2

	var rows []string
	if c.started.Arguments != "" {
		rows = widget.Each(widget.Fold(describeArguments(c.started.Arguments), width), l.Palette.Dim)
	}

	switch outcome := c.outcome(); {
	case c.failed():
		rows = append(rows, widget.Each(widget.Wrap(outcome, width), l.Palette.Bad)...)
	case outcome != "":
		rows = append(rows, widget.Wrap(outcome, width)...)
	}

	// Only a command's colours are meant as such. In a file they are content, and are escaped.
	output := strings.TrimRight(c.output(), "\n")
	if c.kind == view.KindExecute {
		for _, line := range outputLines(output) {
			rows = append(rows, widget.FoldStyled(l.outputLine(line), width)...)
		}
	} else if output != "" {
		rows = append(rows, widget.Fold(output, width)...)
	}
	if c.result == nil {
		return rows
	}

	if c.result.Diff != "" {
		rows = append(rows, l.Diff(c.result.Diff, width)...)
	}

	command := c.result.Command
	if command != nil && command.Truncated && command.OutputFile != "" {
		rows = append(rows, widget.Each(widget.Fold("all of the output: "+command.OutputFile, width), l.Palette.Dim)...)
	}
	return rows
}

// describeArguments writes a JSON object as lines of "name: value", in its own order.
func describeArguments(object string) string {
	decoder := jsontext.NewDecoder(
		strings.NewReader(string(tools.Arguments(object))),
		jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true),
	)
	if _, err := decoder.ReadToken(); err != nil {
		return ""
	}

	var lines []string
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()

		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		lines = append(lines, name+": "+wire.StringOrJSON(value))
	}
	return strings.Join(lines, "\n")
}
