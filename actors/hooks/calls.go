package hooks

// This file translates between fx's calls and those of Claude Code, whose names and arguments the hooks
// depend on. An argument that Claude Code does not have keeps its own name.

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/internal/toolnames"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const (
	patchName = "apply_patch"
	// maxDescriptionBytes is how much of a subagent's task stands for its description.
	maxDescriptionBytes = 60
)

// Call is one of fx's calls.
type Call struct {
	ID   messages.CallID
	Name string
	// Arguments are a JSON object.
	Arguments string
	// Action need only have the command or the paths.
	Action policy.Action

	// Result is set once the call has run, which took Duration. Nobody may change it from then on.
	Result   *record.Result
	Duration time.Duration
}

// object is a JSON object whose members fx need not know.
type object map[string]jsontext.Value

func (o object) text(name string) string    { return wire.StringOrJSON(o[name]) }
func (o object) setText(name, value string) { o[name] = wire.Marshal(value) }

// counterpart is Claude Code's form of one of fx's tools.
type counterpart struct {
	tool string
	// needs, if set, is an argument without which a call has no counterpart.
	needs string
	// arguments maps fx's names to Claude Code's.
	arguments map[string]string
}

var counterparts = []counterpart{
	{"shell", "command", map[string]string{"command": "command", "timeout_ms": "timeout"}},
	// Keys that are typed into a terminal may well be a command, which a guard must see.
	{"shell", "chars", map[string]string{"chars": "command"}},

	{"read_file", "", map[string]string{
		"path": "file_path", "start_line": "offset", "line_count": "limit",
	}},
	{"write_file", "", map[string]string{"path": "file_path", "content": "content"}},
	{"edit_file", "", map[string]string{
		"path": "file_path", "old_string": "old_string", "new_string": "new_string", "replace_all": "replace_all",
	}},
	{patchName, "", map[string]string{"input": "command"}},

	{"glob_files", "", map[string]string{"pattern": "pattern", "path": "path"}},
	{"grep_files", "", map[string]string{
		"pattern": "pattern", "path": "path", "include": "glob", "mode": "output_mode", "case_insensitive": "-i",
		"context_lines": "-C", "head_limit": "head_limit", "offset": "offset",
	}},

	{"web_fetch", "", map[string]string{"url": "url"}},
	{"web_search", "", map[string]string{"query": "query"}},

	{"subagent", "task", map[string]string{
		"task": "prompt", "agent_type": "subagent_type", "model": "model",
	}},
	{"subagent", "message", map[string]string{
		"message": "prompt", "agent_type": "subagent_type", "model": "model",
	}},
}

// shownCall is a call as hooks know it.
type shownCall struct {
	Call
	// names are those that a matcher may use. The first is the tool_name, and the last is fx's own.
	names []string
	input object
	// path is the file that it is about, or "".
	path string

	// own are fx's arguments. renamed is that of the counterpart, and nil if there is none.
	own     object
	renamed map[string]string
}

// show returns a call as hooks know it. A patch gives one for each file, so that a hook which reads
// file_path works for it too.
func (r *Runner) show(call Call, root string) []shownCall {
	shown := r.translate(call, root)
	if call.Name != patchName {
		return []shownCall{shown}
	}
	shown.input.setText("new_string", addedLines(shown.input.text("command")))

	var each []shownCall
	for _, path := range r.patchedFiles(call) {
		one := shown
		one.input = maps.Clone(shown.input)
		one.setPath(path)
		each = append(each, one)
	}
	if len(each) == 0 {
		return []shownCall{shown}
	}
	return each
}

func (r *Runner) translate(call Call, root string) shownCall {
	shown := shownCall{Call: call, names: []string{call.Name}, own: object{}}
	_ = wire.Unmarshal([]byte(call.Arguments), &shown.own) // Unreadable arguments count as none.
	shown.input = shown.own

	if server, tool := r.deps.ServerOfTool(call.Name); server != "" {
		shown.names = []string{"mcp__" + server + "__" + tool, call.Name}
		return shown
	}

	fits := func(c counterpart) bool {
		return c.tool == call.Name && (c.needs == "" || shown.own.text(c.needs) != "")
	}
	i := slices.IndexFunc(counterparts, fits)
	if i < 0 {
		return shown
	}

	shown.names = append(toolnames.Claude(call.Name), call.Name)
	shown.renamed = counterparts[i].arguments
	shown.input = object{}
	for name, value := range shown.own {
		if renamed, ok := shown.renamed[name]; ok {
			name = renamed
		}
		if value.Kind() != 'n' {
			shown.input[name] = value
		}
	}

	shown.complete(root)
	return shown
}

// complete adds the members that take more than another name.
func (c *shownCall) complete(root string) {
	path := c.input.text("file_path")
	switch {
	case path != "" && len(c.Action.Paths) > 0:
		c.setPath(c.Action.Paths[0].Written)
	case path != "" && !filepath.IsAbs(path):
		c.setPath(filepath.Join(root, path))
	case path != "":
		c.setPath(path)
	}

	if c.input.text("output_mode") == "matches" {
		c.input.setText("output_mode", "content")
	}
	if task := c.input.text("prompt"); task != "" {
		c.input.setText("description", text.Line(task, maxDescriptionBytes))
		if c.input.text("subagent_type") == "" {
			c.input.setText("subagent_type", DefaultAgentType)
		}
	}
}

func (c *shownCall) setPath(path string) {
	c.path = path
	c.input.setText("file_path", path)
}

// patchedFiles leaves out the folders that a patch creates and, once it has run, the files that are gone.
func (r *Runner) patchedFiles(call Call) []string {
	var files []string

	for _, path := range call.Action.Paths {
		holds := func(other workspace.Path) bool {
			return other.Real != path.Real && workspace.Within(path.Real, other.Real)
		}
		if slices.ContainsFunc(call.Action.Paths, holds) || slices.Contains(files, path.Written) {
			continue
		}

		if call.Result != nil && call.Result.Error == nil {
			if _, err := r.deps.Workspace.Files.Stat(path.Real); err != nil {
				continue
			}
		}
		files = append(files, path.Written)
	}
	return files
}

// addedLines returns all that a patch adds, in any file.
func addedLines(patch string) string {
	var added strings.Builder
	for line := range strings.Lines(patch) {
		if rest, isAdded := strings.CutPrefix(line, "+"); isAdded {
			added.WriteString(rest)
		}
	}
	return added.String()
}

// nameFor returns the tool_name for a hook. A patch passes for an edit, unless the hook knows of patches.
func (c *shownCall) nameFor(hook config.Hook) string {
	if c.Name == patchName && (hook.ForCodex || strings.Contains(hook.Matcher, patchName)) {
		return patchName
	}
	return c.names[0]
}

// argumentsFor returns fx's arguments for a hook's updatedInput. It returns false if the hook has changed
// what fx only made up, such as a patch's file_path, so that the call would not be what the hook wants.
func (c *shownCall) argumentsFor(updated object) (arguments string, ok bool) {
	if c.renamed == nil {
		return string(wire.Marshal(updated)), true
	}

	isChanged := func(name string) bool { return !wire.SameArguments(string(updated[name]), string(c.input[name])) }
	if c.Name == patchName {
		for _, madeUp := range []string{"file_path", "new_string"} {
			if updated[madeUp] != nil && isChanged(madeUp) {
				return "", false
			}
		}
	}

	// The arguments that only fx has stay, since a hook that lists all of Claude Code's would drop them.
	own := maps.Clone(c.own)
	for name := range c.own {
		if _, isShared := c.renamed[name]; !isShared && updated[name] != nil {
			own[name] = updated[name]
		}
	}

	for name, theirs := range c.renamed {
		switch {
		case updated[theirs] == nil:
			delete(own, name)
		case theirs == "output_mode" && updated.text(theirs) == "content":
			own.setText(name, "matches")
		case isChanged(theirs):
			own[name] = updated[theirs]
		}
	}
	return string(wire.Marshal(own)), true
}

// response has the members of every shape of tool_response that fx sends, or reads from updatedToolOutput.
type response struct {
	Stdout      *string `json:"stdout,omitzero"`
	Stderr      *string `json:"stderr,omitzero"`
	Interrupted *bool   `json:"interrupted,omitzero"`
	IsImage     *bool   `json:"isImage,omitzero"`

	FilePath string        `json:"filePath,omitzero"`
	Success  bool          `json:"success,omitzero"`
	File     *responseFile `json:"file,omitzero"`
	Output   *string       `json:"output,omitzero"`
}

type responseFile struct {
	Path    string `json:"filePath"`
	Content string `json:"content"`
}

// response returns the tool_response of a call that has succeeded.
func (c *shownCall) response() jsontext.Value {
	output := c.output()

	switch name := c.names[0]; {
	case name == "Bash":
		// The keeper has the two streams in one.
		return wire.Marshal(response{Stdout: &output, Stderr: new(""), Interrupted: new(false), IsImage: new(false)})
	case name == "Read":
		return wire.Marshal(response{File: &responseFile{Path: c.path, Content: output}})
	case strings.HasPrefix(name, "mcp__"):
		return wire.Marshal([]block{{Type: "text", Text: output}})
	}
	return wire.Marshal(response{FilePath: c.path, Success: true, Output: &output})
}

// output returns the result's text without the status line that fx puts before it.
func (c *shownCall) output() string {
	if report := c.Result.Report; report != nil && report.Body != "" {
		_, body, _ := strings.Cut(c.Result.Output, "\n")
		return body
	}
	return c.Result.Output
}

// failure returns the error of a call that has failed.
func (c *shownCall) failure() string {
	if command := c.Result.Command; command != nil && command.ExitCode != nil {
		return fmt.Sprintf("Exit code %d\n%s", *command.ExitCode, c.output())
	}
	return c.Result.Output
}

// outputOf returns the text for the model of a hook's updatedToolOutput.
func outputOf(updated jsontext.Value) string {
	var blocks []block
	if wire.Unmarshal(updated, &blocks) == nil {
		var texts []string
		for _, b := range blocks {
			texts = append(texts, b.Text)
		}
		return strings.Join(texts, "\n")
	}

	var shaped response
	switch err := wire.Unmarshal(updated, &shaped); {
	case err != nil:
	case shaped.Stdout != nil && shaped.Stderr != nil:
		return *shaped.Stdout + *shaped.Stderr
	case shaped.Stdout != nil:
		return *shaped.Stdout
	case shaped.File != nil:
		return shaped.File.Content
	case shaped.Output != nil:
		return *shaped.Output
	}
	return wire.StringOrJSON(updated)
}
