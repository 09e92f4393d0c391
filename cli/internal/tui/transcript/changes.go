package transcript

import (
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file shows a patch in the pager, under a summary of its files. Each file is an entry of its own, so
// only those in sight are laid out.

const (
	maxNameBytes = 1024
	// maxFilePatchBytes keeps the layout of one file from holding up the keys.
	maxFilePatchBytes = 256 << 10
)

// Changes is what /diff shows.
type Changes struct {
	// Patch is in git's format, and may be empty.
	Patch     string
	Untracked []string
	// Remark says what was compared, if that is not the last commit.
	Remark string
}

// files returns the patch of each file, without the first words of its heading.
func (c Changes) files() []string {
	if c.Patch == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(c.Patch, view.DiffHeading), "\n"+view.DiffHeading)
}

// Summary returns a line such as "2 files changed, +3 -1, 1 untracked".
func (c Changes) Summary() string {
	added, removed := view.CountLines(c.Patch)

	summary := fmt.Sprintf("%s changed, +%d -%d", present.Count(len(c.files()), "file"), added, removed)
	if len(c.Untracked) > 0 {
		summary += fmt.Sprintf(", %d untracked", len(c.Untracked))
	}
	return summary
}

// Pager opens a pager at the summary.
func (c Changes) Pager(look Look, height int) *Pager {
	v := &View{Look: look, entries: []*entry{{rows: c.summaryRows}}}

	for _, file := range c.files() {
		rows := func(l Look) []string {
			rows := append([]string{""}, l.Patch(text.Head(file, maxFilePatchBytes))...)
			if len(file) > maxFilePatchBytes {
				rows = append(rows, l.Palette.Dim("… and more; git diff shows all of this file"))
			}
			return rows
		}
		v.entries = append(v.entries, &entry{rows: rows})
	}
	return &Pager{view: v, height: height, title: "Diff", layouts: map[*entry]layout{}}
}

func (c Changes) summaryRows(l Look) []string {
	rows := widget.Each(widget.Wrap(c.Summary(), l.Width), l.Palette.Bold)
	if c.Remark != "" {
		rows = append(rows, widget.Each(widget.Wrap(c.Remark, l.Width), l.Palette.Dim)...)
	}

	add := func(name, change string) {
		rows = append(rows, widget.FoldStyled("  "+text.Line(name, maxNameBytes)+change, l.Width)...)
	}
	for _, file := range c.files() {
		names, _, _ := strings.Cut(file, "\n")
		add(newName(names), l.changeCounts(file))
	}
	for _, name := range c.Untracked {
		add(name, l.Palette.Dim(" untracked"))
	}
	return rows
}
