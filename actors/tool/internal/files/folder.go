package files

// This file has what read_file does with a folder. It lists all that is in it, also what git ignores.

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// listFolder gives each entry a line, so a large folder is paged as a file is.
func listFolder(call *tool.Call, dir workspace.Path, limits pageLimits) (*record.Result, error) {
	entries, err := call.Workspace.Files.ReadDir(dir.Real)
	if err != nil {
		return nil, err
	}

	var rows []string
	for _, entry := range entries {
		if row, isShown := describeEntry(call, dir, entry); isShown {
			rows = append(rows, row)
		}
	}

	var out strings.Builder
	switch {
	case len(entries) == 0:
		out.WriteString("[the folder is empty]\n")
	case limits.firstLine > max(len(rows), 1):
		fmt.Fprintf(&out, "[the folder has only %d entries]\n", len(rows))
	default:
		writeEntries(&out, rows, limits)
	}
	if len(rows) < len(entries) {
		out.WriteString("... [permission rules hide some entries]\n")
	}
	return &record.Result{
		Output:  fmt.Sprintf("<path>%s</path>\n<entries>\n%s</entries>", dir.Shown, &out),
		Summary: text.Count(len(rows), "entry"),
	}, nil
}

// describeEntry returns an entry's line, unless a permission rule forbids reading it or what it leads to.
// The call may have named the folder through a link, and a rule may be about either spelling: Written with
// the link, or Real without it.
func describeEntry(call *tool.Call, dir workspace.Path, entry fs.DirEntry) (row string, isShown bool) {
	w := call.Workspace
	row = entry.Name()
	path := workspace.Of(w.Paths, filepath.Join(dir.Real, row))
	path.Written = filepath.Join(dir.Written, row)
	spellings := []workspace.Path{path}

	switch entry.Type() { //nolint:exhaustive // Any other entry is shown by its name alone.
	case fs.ModeDir:
		row += "/"
	case fs.ModeSymlink:
		if target, err := w.Resolve(path.Real); err == nil {
			spellings = append(spellings, target)
			row += " -> " + target.Shown
		}
	}

	for _, spelling := range spellings {
		const showsContent = false
		if byRule, _ := call.Policy.Conceals(spelling, showsContent); byRule {
			return "", false
		}
	}
	return text.Name(row), true
}

// writeEntries writes one page of rows, which has at least one if there are any.
func writeEntries(out *strings.Builder, rows []string, limits pageLimits) {
	for i, row := range rows[limits.firstLine-1:] {
		isFull := i > 0 && out.Len()+len(row) >= limits.bytes
		if isFull || i == limits.lines {
			const format = "... [showing %d of %d entries; go on with start_line %d]\n"
			fmt.Fprintf(out, format, i, len(rows), limits.firstLine+i)
			return
		}
		out.WriteString(row + "\n")
	}
}
