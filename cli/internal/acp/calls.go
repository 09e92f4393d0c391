package acp

// This file tells the client, such as an editor, about tool calls from their start to their result,
// in the JSON of the Agent Client Protocol (ACP).

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/tools"
)

const (
	maxSubjectBytes = 200
	maxPreviewBytes = 200
	// maxCommandPreviewBytes is more, because a call's last update replaces the output that was streamed.
	maxCommandPreviewBytes = 8 << 10
)

type callStatus string

const (
	statusPending    callStatus = "pending"
	statusInProgress callStatus = "in_progress"
	statusCompleted  callStatus = "completed"
	statusFailed     callStatus = "failed"
)

// kindOther is the kind of every tool that ACP has no word for.
const kindOther = "other"

// toolCall describes a call, or what has changed about it. In a permission request it has no Update.
type toolCall struct {
	Update    updateKind      `json:"sessionUpdate,omitzero"`
	ID        messages.CallID `json:"toolCallId"`
	Name      string          `json:"name,omitzero"`
	Title     string          `json:"title,omitzero"`
	Kind      string          `json:"kind,omitzero"`
	Status    callStatus      `json:"status"`
	Input     jsontext.Value  `json:"rawInput,omitzero"`
	Locations []location      `json:"locations,omitzero"`
	Content   []callContent   `json:"content,omitzero"`
	// Command is not in ACP's schema. Clients that were written for Vercel's fx, with which this
	// one is compatible, read it.
	Command *commandResult `json:"command_result,omitzero"`
	Meta    callMeta       `json:"_meta,omitzero"`
}

type callMeta struct {
	FX *fxCallMeta `json:"fx,omitzero"`

	// terminal_output.go describes these.
	TerminalInfo   *terminalEvent `json:"terminal_info,omitzero"`
	TerminalOutput *terminalEvent `json:"terminal_output,omitzero"`
	TerminalExit   *terminalEvent `json:"terminal_exit,omitzero"`
}

type fxCallMeta struct {
	Call struct {
		// Internal marks fx's own bookkeeping, which a client may hide.
		Internal bool    `json:"internal"`
		MCP      mcpTool `json:"mcp,omitzero"`
	} `json:"toolCall"`
}

// mcpTool names a tool as its server does.
type mcpTool struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
}

type location struct {
	Path string `json:"path"`
	Line int    `json:"line,omitzero"`
}

// callContent is text, a diff or a terminal. In a diff, Before is nil for a new file.
type callContent struct {
	Type     string          `json:"type"`
	Text     *contentBlock   `json:"content,omitzero"`
	Path     string          `json:"path,omitzero"`
	Before   *string         `json:"oldText,omitzero"`
	After    *string         `json:"newText,omitzero"`
	Terminal messages.CallID `json:"terminalId,omitzero"`
}

func textContent(output string) callContent {
	block := textBlock(cmp.Or(output, "(no output)"))
	return callContent{Type: "content", Text: &block}
}

func diffContent(change *messages.FileChange) callContent {
	return callContent{Type: "diff", Path: change.Path, Before: change.Before, After: &change.After}
}

type commandResult struct {
	Kind     string `json:"kind"`
	Command  string `json:"command"`
	Dir      string `json:"cwd"`
	ExitCode *int   `json:"exit_code"`
	Signal   *int   `json:"signal"`
	TimedOut bool   `json:"timed_out"`
	// A command's two streams share a pipe, so all its output counts as stdout.
	StdoutBytes int64 `json:"stdout_bytes"`
	StderrBytes int64 `json:"stderr_bytes"`
	Truncated   bool  `json:"truncated"`
}

// callReporter sends a session's tool calls.
type callReporter struct {
	client    *sessionClient
	controls  control.Controls
	questions *questioner
	// open has the calls that have started and not finished.
	open map[messages.CallID]messages.ToolStarted
	// terminals has those of them whose output the client shows in a terminal.
	terminals map[messages.CallID]*terminal
}

func newCallReporter(client *sessionClient, controls control.Controls, questions *questioner) *callReporter {
	return &callReporter{
		client:    client,
		controls:  controls,
		questions: questions,
		open:      map[messages.CallID]messages.ToolStarted{},
		terminals: map[messages.CallID]*terminal{},
	}
}

func (r *callReporter) start(event messages.ToolStarted) {
	// An agent that has crashed and restarted announces its open calls again.
	if _, ok := r.open[event.Call]; ok {
		return
	}
	r.open[event.Call] = event

	call := r.describe(event.Call, event.Name, event.Arguments)
	call.Update = callStarted
	r.openTerminal(&call)
	sendUpdate(r.client, call)
}

func (r *callReporter) output(event messages.ToolOutput) {
	if shown := r.terminals[event.Call]; shown != nil {
		sendUpdate(r.client, shown.write(event.Call, event.Text))
		return
	}

	sendUpdate(r.client, toolCall{
		Update:  callUpdated,
		ID:      event.Call,
		Status:  statusInProgress,
		Content: []callContent{textContent(event.Text)},
	})
}

func (r *callReporter) finish(event messages.ToolFinished) {
	started := r.open[event.Call]
	delete(r.open, event.Call)
	// A question about the call, such as a request for permission, needs no answer any more.
	r.questions.withdraw(event.Call)

	call := toolCall{
		Update:  callUpdated,
		ID:      event.Call,
		Name:    event.Name,
		Status:  statusCompleted,
		Content: []callContent{textContent(preview(event))},
		Command: commandResultOf(event.Command),
	}
	if event.Error != nil {
		call.Status = statusFailed
	}
	r.closeTerminal(&call, event)

	// A result that is replayed from a saved conversation, or that is about a large file, has a
	// diff but not the file's text.
	change := event.Change
	if change == nil && event.Diff != "" {
		change = r.rebuildChanges(started.Name, started.Arguments, event.Diff)
	}

	// This is the line of each file that the editor should jump to. firstHunkLine looks for a newline
	// before the first hunk.
	lines := map[string]int{}
	for _, file := range view.SplitDiff(event.Diff) {
		lines[r.absolute(file.Path())] = firstHunkLine("\n" + file.Hunks)
	}
	for ; change != nil; change = change.Next {
		call.Content = append(call.Content, diffContent(change))
		call.Locations = append(call.Locations, location{Path: change.Path, Line: lines[change.Path]})
	}

	sendUpdate(r.client, call)
}

// failOpen finishes the calls that a turn has left open, so that none stays pending.
func (r *callReporter) failOpen() {
	for id, started := range r.open {
		r.finish(messages.ToolFinished{
			Call:   id,
			Name:   started.Name,
			Output: "The turn ended before this call did.",
			// Any error, even an empty one, marks the call as failed.
			Error: &messages.ToolError{},
		})
	}
}

// interruptOpen finishes the replayed calls for which no result was saved.
func (r *callReporter) interruptOpen() {
	for id, started := range r.open {
		r.finish(view.ToolFinished(started.Turn, started.Name, record.Interrupted(id)))
	}
}

// describeApproval returns the call that a permission request shows.
func (r *callReporter) describeApproval(event messages.ApprovalNeeded) toolCall {
	call := r.describe(event.Call, event.Name, event.Arguments)

	// The arguments of apply_patch have no path, so without its diff an editor could not show what the
	// call is about. A call that changes several files has them in a linked list.
	change := event.Change
	if change == nil && call.Locations == nil {
		change = r.changesInDiff(event.Diff)
	}
	for ; change != nil; change = change.Next {
		call.Content = append(call.Content, diffContent(change))
	}

	if event.Subagent != "" {
		call.Title += ", by " + present.Subagent(event.Subagent)
	}

	// Dir is set if a command would run outside the workspace, and Into if text would be typed into
	// a running command. The title says neither, and a person must know before deciding.
	if event.Dir != "" || event.Into != "" {
		for _, detail := range present.Approval(event).Details {
			call.Content = append(call.Content, textContent(detail.String()))
		}
	}
	return call
}

// describe returns a call that has not run yet.
func (r *callReporter) describe(id messages.CallID, name, arguments string) toolCall {
	summary := tools.Describe(name, arguments, nil)
	verb := tools.Verbs(name, summary.Action).Do

	var about fxCallMeta
	about.Call.Internal = tools.Info(name).Internal

	server, tool := r.controls.ServerOfTool(name)
	about.Call.MCP = mcpTool{Server: server, Tool: tool}

	call := toolCall{
		ID:     id,
		Name:   name,
		Title:  strings.TrimSpace(verb + " " + text.Line(summary.Subject, maxSubjectBytes)),
		Kind:   kindOf(name),
		Status: statusPending,
		Input:  jsontext.Value(arguments),
		Meta:   callMeta{FX: &about},
	}

	file := r.fileOf(name, arguments)
	if file.Path != "" {
		call.Locations = []location{{Path: file.Path, Line: max(file.StartLine, 0)}}
	}
	return call
}

// kindOf returns ACP's word for what a tool does.
func kindOf(tool string) string {
	kind := tools.Info(tool).Kind

	switch kind {
	case view.KindRead, view.KindSearch, view.KindEdit, view.KindExecute, view.KindFetch:
		// ACP spells these as fx does.
		return string(kind)
	default:
		return kindOther
	}
}

// fileArguments are the arguments of fx's file tools. Each tool has only some of them.
type fileArguments struct {
	Path      string  `json:"path"`
	StartLine int     `json:"start_line"`
	OldString *string `json:"old_string"`
	NewString string  `json:"new_string"`
	Content   string  `json:"content"`
}

// fileOf returns the arguments of a call that is about a file, with the path made absolute. For
// any other call it returns the zero value.
func (r *callReporter) fileOf(name, arguments string) fileArguments {
	// Another kind of tool may mean anything by "path".
	if kindOf(name) == kindOther {
		return fileArguments{}
	}

	// The call's result reports bad arguments.
	var file fileArguments
	_ = wire.Unmarshal(tools.Arguments(arguments), &file)
	if file.Path == "" {
		return fileArguments{}
	}

	file.Path = r.absolute(file.Path)
	return file
}

func (r *callReporter) absolute(path string) string {
	paths := r.controls.Setup().Paths
	belowHome, inHome := strings.CutPrefix(path, "~/")

	switch {
	case inHome:
		return filepath.Join(paths.Home, belowHome)
	case !filepath.IsAbs(path):
		return filepath.Join(paths.Workspace, path)
	}
	return path
}

// preview returns the start of a call's output. For a command it also has the end, where a test's verdict
// is. If the call was denied, the output is the reason, and is returned whole.
func preview(event messages.ToolFinished) string {
	output := outputOf(event)
	denied := event.Error != nil && record.IsDenial(event.Error)

	switch {
	case event.Command != nil:
		return text.Shorten(output, maxCommandPreviewBytes)
	case denied || len(output) <= maxPreviewBytes:
		return output
	}
	return text.Prefix(output, maxPreviewBytes) + "\n[cut]"
}

func outputOf(event messages.ToolFinished) string {
	if event.Command == nil {
		return event.Output
	}

	// The shell tool wraps a command's output in a report, which fx itself has encoded.
	var report struct {
		Output string `json:"output_delta"`
	}
	_ = wire.Unmarshal([]byte(event.Output), &report)
	return report.Output
}

func commandResultOf(command *messages.CommandResult) *commandResult {
	if command == nil {
		return nil
	}

	result := &commandResult{
		Kind:        "foreground",
		Command:     command.Command,
		Dir:         command.Dir,
		ExitCode:    command.ExitCode,
		Signal:      command.Signal,
		TimedOut:    command.TimedOut,
		StdoutBytes: command.OutputBytes,
		Truncated:   command.Truncated,
	}
	if command.Running {
		result.Kind = "background"
	}
	return result
}

// rebuildChanges recovers as much of a call's changes as its arguments and its diff tell.
func (r *callReporter) rebuildChanges(name, arguments, diff string) *messages.FileChange {
	if file := r.fileOf(name, arguments); file.Path != "" {
		return rebuildChange(file, diff)
	}
	return r.changesInDiff(diff)
}

// rebuildChange is rebuildChanges for a call whose arguments name its one file.
func rebuildChange(file fileArguments, diff string) *messages.FileChange {
	// A call that edits a file has both the old and the new passage in its arguments.
	if file.OldString != nil {
		return &messages.FileChange{Path: file.Path, Before: file.OldString, After: file.NewString}
	}

	// The call wrote a whole file. Only the diff has what was there before, if anything was.
	before, after := hunkSides(diff)
	if before == "" {
		return &messages.FileChange{Path: file.Path, After: file.Content}
	}
	return &messages.FileChange{Path: file.Path, Before: &before, After: after}
}

// changesInDiff returns the passages that a diff has of each file, before and after.
func (r *callReporter) changesInDiff(diff string) *messages.FileChange {
	var first *messages.FileChange

	for _, file := range slices.Backward(view.SplitDiff(diff)) {
		before, after := hunkSides("\n" + file.Hunks)

		first = &messages.FileChange{Path: r.absolute(file.Path()), After: after, Next: first}
		if file.Old != view.NoFile {
			first.Before = &before
		}
	}
	return first
}

// hunkSides returns the lines of a unified diff's hunks as they were, and as they are.
func hunkSides(diff string) (before, after string) {
	// The file names above the first hunk also start with - and +.
	_, hunks, _ := strings.Cut(diff, "\n@")

	var oldLines, newLines strings.Builder
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case ' ':
			oldLines.WriteString(line[1:])
			newLines.WriteString(line[1:])
		case '-':
			oldLines.WriteString(line[1:])
		case '+':
			newLines.WriteString(line[1:])
		}
	}
	return oldLines.String(), newLines.String()
}

// firstHunkLine returns the line of the new file at which a unified diff's first hunk starts, which
// is 7 for "@@ -5,2 +7,3 @@". It returns 0 if there is no hunk.
func firstHunkLine(diff string) int {
	_, header, _ := strings.Cut(diff, "\n@@ ")
	_, newRange, _ := strings.Cut(header, " +")

	var line int
	_, _ = fmt.Sscanf(newRange, "%d", &line)
	return line
}
