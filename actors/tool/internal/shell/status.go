package shell

// This file words a command's status for the model. An example is "exit_code=1 duration_ms=2500". The names
// are those of the JSON that scripts get (report.go).

import (
	"fmt"
	"strings"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/text"
)

// minReportedMS is the shortest duration that the model is told.
const minReportedMS = 1000

// statusWords are the parts of a status line: a word for each flag, and name=value for the rest.
type statusWords []string

func (w *statusWords) add(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func (w statusWords) String() string { return strings.Join(w, " ") }

// stateWords says whether a command runs, or how it has ended.
func stateWords(state process.State, exitCode, signal *int) statusWords {
	var words statusWords

	// An exit code by itself says that the command has completed.
	if state != process.Completed || exitCode == nil {
		words.add("%s", state)
	}
	if exitCode != nil {
		words.add("exit_code=%d", *exitCode)
	}
	if signal != nil {
		words.add("signal=%d", *signal)
	}
	return words
}

// plain returns the report as the model gets it: a status line, and then the output as it is.
func (r *report) plain() string {
	words := stateWords(r.State, r.ExitCode, r.Signal)
	if r.ID != "" {
		words.add("session_id=%s", r.ID)
	}
	if r.DurationMS >= minReportedMS {
		words.add("duration_ms=%d", r.DurationMS)
	}
	if r.Error != "" {
		words.add("error=%s", r.Error)
	}

	if r.Accepted != nil {
		words.add("accepted_bytes=%d", *r.Accepted)
	}
	if r.Matched != nil {
		words.add("wait_for_matched=%t", *r.Matched)
	}
	if screen := r.Screen; screen != nil {
		words.add("screen=%dx%d", screen.Columns, screen.Rows)
		words.add("cursor_row=%d cursor_column=%d", screen.CursorRow, screen.CursorColumn)
		if screen.Alternate {
			words.add("alternate_screen")
		}
	}

	if r.Incomplete {
		words.add("output_incomplete")
	}
	if r.Truncated {
		// The JSON also has a handle for a failed command, but the model has then seen all of its output.
		words.add("output_truncated full_output_handle=%s", r.Handle)
	}

	status := words.String()
	if r.Notice != "" {
		status += "; " + r.Notice
	}
	return text.WithStatus(status, r.Output)
}
