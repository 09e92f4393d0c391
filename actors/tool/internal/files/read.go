package files

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/images"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

const (
	maxLines     = 2000
	maxLineBytes = 2000
	// frameBytes is room for the tags and the notes around the lines.
	frameBytes = 256

	// An image is recognised by this many bytes from its start.
	imageSniffBytes = 64
)

type readArguments struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitzero" jsonschema:"From 1"`
	LineCount int    `json:"line_count,omitzero"`
}

// Read returns read_file.
func (f *Files) Read() tool.Tool {
	return tool.Define(tool.Definition[readArguments]{
		Name: "read_file",
		Description: "Read an image, or a text file up to 2000 lines at a time. " +
			"Each line comes after its number and a tab, which are not part of the file.",
		// Small models invent line numbers, so they are offered none. A result that is cut says how
		// to go on.
		Brief: &tool.Brief{
			Description: "Read a file. The number and the tab before each line are not part of it.",
			Required:    []string{"path"},
		},
		Category: policy.CategoryRead,
		ReadOnly: true,
		Kind:     view.KindRead,
		Verbs:    view.Verbs{Doing: "Reading", Done: "Read", Do: "Read"},
		Summarize: func(args readArguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: args.Path}
		},
		Prepare: f.prepareRead,
	})
}

func (f *Files) prepareRead(call *tool.Call, args readArguments) (*tool.Plan, error) {
	if args.StartLine < 0 || args.LineCount < 0 {
		return nil, tool.Invalid("read_file: start_line and line_count must be at least 1.")
	}
	path, err := resolve(call, args.Path)
	if err != nil {
		return nil, err
	}

	limits := pageLimits{
		firstLine: max(args.StartLine, 1),
		lines:     min(cmp.Or(args.LineCount, maxLines), maxLines),
		bytes:     call.MaxResultBytes - frameBytes - len(path.Shown),
	}
	plan := &tool.Plan{
		Action: policy.Action{Paths: []workspace.Path{path}},
		Dir:    filepath.Dir(path.Real),
		Run:    func(context.Context) (*record.Result, error) { return f.read(call.Workspace, path, limits) },
	}

	if info, err := call.Workspace.Files.Stat(path.Real); err == nil && info.IsDir() {
		plan.Dir = path.Real
		plan.Run = func(context.Context) (*record.Result, error) { return listFolder(call, path, limits) }
	}
	return plan, nil
}

func (f *Files) read(w *workspace.Workspace, path workspace.Path, limits pageLimits) (*record.Result, error) {
	file, loadErr := load(w, path)
	if loadErr != nil {
		// An image may be larger than a text file may.
		image, err := images.Read(w, path.Real, path.Shown)
		if err != nil {
			return nil, loadErr
		}
		return f.imageResult(path, image.Data)
	}
	if !file.Exists() {
		return nil, missingFileError(w, path)
	}

	isImage := images.MediaType([]byte(text.Prefix(file.Content, imageSniffBytes))) != ""
	if isImage {
		image, err := images.Read(w, path.Real, path.Shown)
		if err != nil {
			return nil, err
		}
		return f.imageResult(path, image.Data)
	}

	shown := renderPage(file.Content, limits)
	return &record.Result{
		Output:  fmt.Sprintf("<path>%s</path>\n<content>\n%s</content>", path.Shown, shown.text),
		Summary: shown.summary,
		// Seen has the agent remember the hash, so that write_file can tell whether the file has
		// changed since.
		Seen:        &record.Fact{Name: path.Real, Value: file.Hash},
		PartialRead: shown.partial,
		Lines:       shown.lines,
	}, nil
}

func (f *Files) imageResult(path workspace.Path, image []byte) (*record.Result, error) {
	blob, err := f.Blobs.Put(image)
	if err != nil {
		return nil, err
	}
	return &record.Result{
		Output: fmt.Sprintf("<path>%s</path>\n[an image, which follows]", path.Shown),
		Images: []record.Image{{Path: path.Shown, MediaType: images.MediaType(image), Blob: blob}},
	}, nil
}

// pageLimits say where a read starts, and how much it may show.
type pageLimits struct {
	firstLine int
	lines     int
	bytes     int
}

// page is what one read shows of a file.
type page struct {
	text string
	// summary tells the user how much that is.
	summary string
	// partial says that the page does not show all of the file.
	partial bool
	// lines are the lines of a partial page. It is nil if the page has none, or if any of it was cut.
	lines *record.LineRange
}

// renderPage numbers the lines of a file. It stops after a whole line, so that the model can go on
// from the next one.
func renderPage(content string, limits pageLimits) page {
	content, order := decodeUTF16(content)
	if isBinary(content) {
		return page{text: describeBinary(content), summary: "binary", partial: true}
	}

	body := strings.TrimPrefix(content, byteOrderMark)
	total := countLines(body)
	if total == 0 {
		return page{text: "[the file is empty]\n", summary: "empty"}
	}
	if limits.firstLine > total {
		return page{text: fmt.Sprintf("[the file has only %d lines]\n", total), partial: true}
	}

	var out strings.Builder
	if order != nil {
		out.WriteString("[the file is UTF-16, and a change keeps it so]\n")
	}
	if !utf8.ValidString(content) {
		fmt.Fprintf(&out, "[%d bytes, not all UTF-8; other bytes are shown as \\xNN]\n", len(content))
	}
	shown, isCut := writeLines(&out, body, total, limits)

	last := limits.firstLine + shown - 1
	if last < total {
		fmt.Fprintf(&out, "... [showing %d of %d lines; go on with start_line %d]\n", shown, total, last+1)
	} else if shown < total {
		fmt.Fprintf(&out, "... [showing %d of %d lines; this is the end]\n", shown, total)
	}

	result := page{text: out.String(), summary: text.Count(total, "line"), partial: isCut || shown < total}
	if shown < total {
		result.summary = fmt.Sprintf("lines %d-%d of %d", limits.firstLine, last, total)
	}
	if result.partial && !isCut {
		result.lines = &record.LineRange{First: limits.firstLine, Last: last, Total: total}
	}
	return result
}

func startOf(content string) []byte { return []byte(content[:min(len(content), text.SniffBytes)]) }

func isBinary(content string) bool { return text.IsBinary(startOf(content)) }

func describeBinary(content string) string {
	if text.IsPDF(startOf(content)) {
		return fmt.Sprintf("[PDF of %d bytes; not shown. For its text, try pdftotext in the shell]\n", len(content))
	}
	return fmt.Sprintf("[binary file of %d bytes; not shown]\n", len(content))
}

// canBeReadWhole reports whether reads can show all of a file, if they have room for its lines.
func canBeReadWhole(content string) bool {
	for line := range strings.Lines(strings.TrimPrefix(content, byteOrderMark)) {
		if len(withoutEnding(line)) > maxLineBytes {
			return false
		}
	}
	return !isBinary(content)
}

func countLines(content string) int {
	count := strings.Count(content, "\n")
	if content != "" && !strings.HasSuffix(content, "\n") {
		count++
	}
	return count
}

// writeLines returns how many lines it wrote. That is at least one, so that every read makes progress.
// IsCut says that the model will not get one of them whole.
func writeLines(out *strings.Builder, content string, total int, limits pageLimits) (written int, isCut bool) {
	numberWidth := len(strconv.Itoa(min(total, limits.firstLine+limits.lines-1)))

	number := 0
	for line := range strings.Lines(content) {
		number++
		if number < limits.firstLine {
			continue
		}

		row := fmt.Sprintf("%-*d\t%s\n", numberWidth, number, displayLine(line))
		isFull := written > 0 && out.Len()+len(row) > limits.bytes
		if isFull || written == limits.lines {
			break
		}
		out.WriteString(row)
		written++

		// A first line may be over the limit by itself, and the runner then cuts the result.
		if len(withoutEnding(line)) > maxLineBytes || out.Len() > limits.bytes {
			isCut = true
		}
	}
	return written, isCut
}

func withoutEnding(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// displayLine returns a line without its ending, cut if it is long, and as valid UTF-8.
func displayLine(line string) string {
	line = withoutEnding(line)
	if len(line) > maxLineBytes {
		line = fmt.Sprintf("%s... [line cut; it has %d bytes]", text.Prefix(line, maxLineBytes), len(line))
	}
	return text.Valid(line)
}
