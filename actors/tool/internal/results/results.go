// Package results has read_tool_result, which gives the model the parts of a result that did not
// fit, and the parts of the conversation that were compacted, which means replaced with a summary.
//
// A result that was cut ends with a handle, which is the name under which the rest can be read. It
// stands for a stored blob, for the output of a command, or for the conversation itself.
package results

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

const (
	toolName           = "read_tool_result"
	codeHandleNotFound = "ResultHandleNotFound"

	defaultByteCount = 8 << 10
	maxByteCount     = 64 << 10
	// frameBytes is room for the tags and the notes around the content.
	frameBytes = 320

	maxQueryBytes    = 4096
	maxMatchingLines = 50
	maxExcerptBytes  = 400
)

type arguments struct {
	Handle    string `json:"handle,omitzero"`
	StartByte int    `json:"start_byte,omitzero" jsonschema:"From 1"`
	ByteCount int    `json:"byte_count,omitzero"`
	// Query finds one phrase, in its exact case. Search finds any of several, ignoring case, and
	// looks in the conversation unless there is a handle.
	Query  string   `json:"query,omitzero"`
	Search []string `json:"search,omitzero"`
}

// Tool returns read_tool_result, for a conversation with these blobs.
func Tool(blobs tool.Blobs) tool.Tool {
	return tool.Define(tool.Definition[arguments]{
		Name: toolName,
		Description: "Read more of a result that was cut, by its handle: " +
			"a range of bytes, or the lines that contain query. " +
			"With search, find phrases in what was compacted away.",
		Brief: &tool.Brief{
			Description: "Read more of a result that was cut, by its handle.",
			Required:    []string{"handle"},
			Optional:    []string{"start_byte"},
		},
		Category:  toolName,
		ReadOnly:  true,
		Essential: true,
		Internal:  true,
		CountedAs: view.KindRead,
		Verbs:     view.Verbs{Doing: "Reading", Done: "Read", Do: "Read"},
		Summarize: func(args arguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: cmp.Or(args.Handle, args.Query)}
		},
		Prepare: func(call *tool.Call, args arguments) (*tool.Plan, error) { return prepare(call, args, blobs) },
	})
}

// phrases returns what the call searches for. Without any, it reads a range of bytes.
func (a arguments) phrases() []string {
	all := slices.Concat(a.Search, []string{a.Query})
	return slices.DeleteFunc(all, func(phrase string) bool { return phrase == "" })
}

func prepare(call *tool.Call, args arguments, blobs tool.Blobs) (*tool.Plan, error) {
	if args.Handle == "" && len(args.Search) > 0 {
		args.Handle = record.HistoryHandle
	}
	if args.Handle == "" {
		return nil, tool.Invalid(`%s needs "handle", as an earlier result gave it, or "search".`, toolName)
	}

	queryBytes := len(strings.Join(args.phrases(), ""))
	if args.StartByte < 0 || args.ByteCount < 0 || queryBytes > maxQueryBytes {
		const format = "%s: start_byte and byte_count must be at least 1, and query at most 4096 bytes."
		return nil, tool.Invalid(format, toolName)
	}
	return &tool.Plan{Run: func(context.Context) (*record.Result, error) { return run(call, args, blobs) }}, nil
}

func run(call *tool.Call, args arguments, blobs tool.Blobs) (*record.Result, error) {
	source, err := open(call, args.Handle, blobs)
	if errors.Is(err, fs.ErrNotExist) {
		const problem = ": this conversation has no result with that handle. Copy the handle exactly."
		return nil, tool.Rejected(codeHandleNotFound, codeHandleNotFound+problem)
	}
	if err != nil {
		return nil, err
	}
	defer source.Close()

	phrases := args.phrases()
	if len(phrases) > 0 {
		ignoreCase := len(args.Search) > 0
		return &record.Result{Output: findLines(source, args.Handle, newMatcher(phrases, ignoreCase))}, nil
	}

	output, err := readRange(source, args, call.MaxResultBytes-frameBytes)
	if err != nil {
		return nil, err
	}
	return &record.Result{Output: output}, nil
}

// open returns what a handle stands for: the conversation, a command's output, or a blob.
func open(call *tool.Call, handle string, blobs tool.Blobs) (process.Output, error) {
	if handle == record.HistoryHandle {
		history, err := call.Agent.History()
		return wholeOutput{bytes.NewReader([]byte(history))}, err
	}

	if id, ok := strings.CutPrefix(handle, record.CommandHandle); ok {
		if call.Workspace.Commands == nil {
			return nil, fs.ErrNotExist
		}
		return call.Workspace.Commands.Output(id)
	}

	content, err := blobs.Get(strings.TrimPrefix(handle, record.BlobHandle))
	return wholeOutput{bytes.NewReader(content)}, err
}

// wholeOutput is a process.Output in memory. Unlike a command's output, it has no gap.
type wholeOutput struct{ *bytes.Reader }

func (wholeOutput) Close() error          { return nil }
func (wholeOutput) Gap() (from, to int64) { return 0, 0 }
func (wholeOutput) File() string          { return "" }

// gapNote tells the model of the gap, which is the middle of a command's very long output and was
// not stored. It returns "" if there is none.
func gapNote(source process.Output) string {
	from, to := source.Gap()
	if from >= to {
		return ""
	}
	return fmt.Sprintf("[Bytes %d to %d were not kept.]\n", from+1, to)
}

// readRange returns the bytes that the call asks for, as whole characters that take at most room
// bytes to show.
func readRange(source process.Output, args arguments, room int) (string, error) {
	start := min(int64(max(args.StartByte-1, 0)), source.Size())
	count := min(cmp.Or(args.ByteCount, defaultByteCount), maxByteCount, room)

	note := ""
	gapFrom, gapTo := source.Gap()
	if gapFrom <= start && start < gapTo {
		start = gapTo
		note = gapNote(source)
	}

	// The buffer has room for a character that is split at either end.
	buffer := make([]byte, count+2*utf8.UTFMax)
	n, err := source.ReadAt(buffer, start)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}

	content := string(buffer[:n])
	if start > 0 {
		skipped := continuationBytes(content)
		content = content[skipped:]
		start += int64(skipped)
	}
	content = text.Prefix(content, max(count, utf8.UTFMax))

	// Escapes take more room than the bytes that they stand for.
	for len(text.Printable(content)) > room {
		content = text.Prefix(content, len(content)*3/4)
	}

	const format = `%s<tool_result handle=%q start_byte="%d" end_byte="%d" total_bytes="%d">` + "\n%s\n</tool_result>"
	end := start + int64(len(content))
	return fmt.Sprintf(format, note, args.Handle, start+1, end, source.Size(), text.Printable(content)), nil
}

// continuationBytes returns how many bytes at the start of s belong to an earlier character.
func continuationBytes(s string) int {
	count := 0
	for count < min(len(s), utf8.UTFMax-1) && !utf8.RuneStart(s[count]) {
		count++
	}
	return count
}

// matcher returns the offset of the first match in a line, or -1.
type matcher func(line string) int

// newMatcher returns a matcher for any of the phrases. Several phrases always ignore case.
func newMatcher(phrases []string, ignoreCase bool) matcher {
	if len(phrases) == 1 && !ignoreCase {
		return func(line string) int { return strings.Index(line, phrases[0]) }
	}

	quoted := make([]string, len(phrases))
	for i, phrase := range phrases {
		quoted[i] = regexp.QuoteMeta(phrase)
	}
	expression := regexp.MustCompile("(?i)" + strings.Join(quoted, "|"))

	return func(line string) int {
		found := expression.FindStringIndex(line)
		if found == nil {
			return -1
		}
		return found[0]
	}
}

// findLines lists the lines that match, each with the number of the first byte that is shown of it.
func findLines(source process.Output, handle string, match matcher) string {
	var rows strings.Builder
	found := 0

	visit := func(offset int64, line string) {
		at := match(line)
		if at < 0 {
			return
		}
		found++
		if found > maxMatchingLines {
			return
		}

		lead := text.Tail(line[:at], maxExcerptBytes/4)
		excerpt := text.Prefix(lead+strings.TrimRight(line[at:], "\r\n"), maxExcerptBytes)
		fmt.Fprintf(&rows, "byte %d: %s\n", offset+int64(at-len(lead))+1, text.Printable(excerpt))
	}

	// Without a gap both offsets are 0, so the second range is all of the source.
	gapFrom, gapTo := source.Gap()
	visitLines(source, 0, gapFrom, visit)
	visitLines(source, gapTo, source.Size(), visit)

	if found > maxMatchingLines {
		fmt.Fprintf(&rows, "... [%d more; use a longer query]\n", found-maxMatchingLines)
	}
	const format = `%s<tool_result handle=%q matching_lines="%d" total_bytes="%d">` + "\n%s</tool_result>"
	return fmt.Sprintf(format, gapNote(source), handle, found, source.Size(), rows.String())
}

// visitLines visits the lines in the bytes [from, to), for as long as they can be read.
func visitLines(source io.ReaderAt, from, to int64, visit func(offset int64, line string)) {
	lines := bufio.NewReader(io.NewSectionReader(source, from, to-from))

	offset := from
	for {
		line, err := lines.ReadString('\n')
		visit(offset, line)
		if err != nil {
			return
		}
		offset += int64(len(line))
	}
}
