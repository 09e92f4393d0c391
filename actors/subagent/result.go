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

	isUnmerged := r.worktree != nil && r.worktree.Problem != ""
	if r.outcome == messages.Completed && !isUnmerged {
		result := withStatus("completed"+files, r.text, view.SubagentReport{OK: true})
		result.Summary = summarizeChanges(changed)
		return result
	}

	code := r.errorCode()
	report := view.SubagentReport{Code: &code}
	if isUnmerged {
		report.Branch = r.worktree.Branch
		report.Conflicts = r.worktree.Conflicts
	}

	result := withStatus("failed error_code="+code+files, r.explainFailure(), report)
	result.Error = &messages.ToolError{Category: record.CategoryToolFailed, Code: code}
	result.Summary = summarizeChanges(changed)
	if report.Branch != "" {
		result.Summary = "not merged, and kept on " + report.Branch
	}
	return result
}

func (r taskResult) explainFailure() string {
	if r.outcome == messages.Completed {
		return notMerged(r.worktree) + "\nIts answer:\n" + r.text
	}

	reason := "The subagent's turn was " + string(r.outcome) + "."
	if r.err != nil {
		reason = "The subagent failed: " + r.err.Message
	}
	if r.text != "" {
		reason += "\nWhat it had said last:\n" + r.text
	}

	switch {
	case r.worktree != nil && r.worktree.Problem != "":
		return reason + "\n" + notMerged(r.worktree)
	case r.worktree != nil || r.errorCode() == codeWorktreeUnavailable:
		return reason
	}
	return reason + "\nWhat it did is not undone."
}

// notMerged says why the work in a worktree has not reached the workspace, and where it is.
func notMerged(closed *record.WorktreeClosed) string {
	explanation := "None of its changes was applied: " + closed.Problem + "."
	if len(closed.Conflicts) > 0 {
		explanation += "\nConflicts: " + listFiles(closed.Conflicts, maxFileListBytes)
	}
	if closed.Branch != "" {
		const format = "\nThey are the last commit of the branch %s; `git show %[1]s` prints them."
		explanation += fmt.Sprintf(format, closed.Branch)
	}
	return explanation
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
	switch {
	case r.outcome == messages.Completed && len(r.worktree.Conflicts) > 0:
		return codeMergeConflict
	case r.outcome == messages.Completed:
		return codeNotMerged
	case r.err == nil:
		return "child_" + string(r.outcome)
	}

	switch r.err.Code {
	case messages.CodeNonInteractivePermissionRequired:
		// This code ends a headless run, whichever agent made the call.
		return record.CodePermissionRequired
	case codeOverrideAfterCreate, codeStateUnavailable, codeWorktreeUnavailable:
		return r.err.Code
	}
	return "child_failed"
}

// describeChanges returns the end of a status line.
func describeChanges(files []string, room int) string {
	if len(files) == 0 {
		return ""
	}
	return "; changed files: " + listFiles(files, room)
}

// listFiles names the files that fit, and counts the rest.
func listFiles(files []string, room int) string {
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
	return strings.Join(names, ", ")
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
