package subagent

// This file words the results of the subagent tool. The model gets plain text, and programs get the same as a
// view.SubagentReport.

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

// maxFileListBytes is the most that the names of changed files take of a status line.
const maxFileListBytes = 2 << 10

// report returns a status line that lists the changed files, and then the answer or what went wrong.
func (r taskResult) report(changed []string, maxBytes int) *record.Result {
	// A long result is cut in its middle, which must not reach the status line.
	files := describeChanges(changed, min(maxFileListBytes, maxBytes/4))

	if r.outcome == messages.Completed {
		result := withStatus("completed"+files, r.text, view.SubagentReport{OK: true})
		result.Summary = summarizeChanges(changed)
		return result
	}

	reason := "The subagent's turn was " + string(r.outcome) + "."
	if r.err != nil {
		reason = "The subagent failed: " + r.err.Message
	}
	if r.text != "" {
		reason += "\nWhat it had said last:\n" + r.text
	}
	reason += "\nWhat it did is not undone."

	code := r.errorCode()
	result := withStatus("failed error_code="+code+files, reason, view.SubagentReport{Code: &code})
	result.Error = &messages.ToolError{Category: record.CategoryToolFailed, Code: code}
	result.Summary = summarizeChanges(changed)
	return result
}

// summarizeChanges tells the user what a task has changed.
func summarizeChanges(files []string) string {
	switch len(files) {
	case 0:
		return ""
	case 1:
		return "changed " + files[0]
	}
	return "changed " + text.Count(len(files), "file")
}

func (r taskResult) errorCode() string {
	if r.err == nil {
		return "child_" + string(r.outcome)
	}

	switch r.err.Code {
	case messages.CodeNonInteractivePermissionRequired:
		// This code ends a headless run, whichever agent made the call.
		return record.CodePermissionRequired
	case codeOverrideAfterCreate, codeStateUnavailable:
		return r.err.Code
	}
	return "child_failed"
}

// describeChanges returns the end of a status line. It names the files that fit, and counts the rest.
func describeChanges(files []string, room int) string {
	if len(files) == 0 {
		return ""
	}

	var names []string
	for i, file := range files {
		name := quoteIfOdd(file)
		room -= len(name) + len(", ")
		if room < 0 {
			names = append(names, fmt.Sprintf("%d more", len(files)-i))
			break
		}
		names = append(names, name)
	}
	return "; changed files: " + strings.Join(names, ", ")
}

// quoteIfOdd quotes a name that could be taken for several, or for the words around it.
func quoteIfOdd(name string) string {
	quoted := strconv.Quote(name)
	if quoted != `"`+name+`"` || strings.ContainsAny(name, " ,;[]") {
		return quoted
	}
	return name
}

// withStatus takes a report whose Result is empty, since that is the body.
func withStatus(status, body string, report view.SubagentReport) *record.Result {
	return &record.Result{
		Output: text.WithStatus(status, body),
		Report: &record.Report{JSON: string(wire.Marshal(report)), Body: "result"},
	}
}

func success(body string) *record.Result {
	return withStatus("ok", body, view.SubagentReport{OK: true})
}

func reject(code, problem string) error {
	report := wire.Marshal(view.SubagentReport{Result: problem, Code: &code})
	return tool.RejectedWithReport(code, "Not run: "+problem, string(report))
}
