package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/messages"
)

// verbs returns what a tool is doing, what it has done, and what it set out to do.
func verbs(tool, action string) (doing, done, do string) {
	if tool == "shell" && slices.Contains([]string{"interact", "stop", "list"}, action) {
		tool = action
	}
	switch tool {
	case "interact":
		return "Observing", "Observed", "Observe"
	case "stop":
		return "Stopping", "Stopped", "Stop"
	case "list":
		return "Listing terminals", "Listed terminals", "List terminals"
	case "read_file", "read_tool_result":
		return "Reading", "Read", "Read"
	case "glob_files":
		return "Listing", "Listed", "List"
	case "grep_files":
		return "Searching", "Searched", "Search"
	case "edit_file":
		return "Editing", "Edited", "Edit"
	case "write_file":
		return "Writing", "Wrote", "Write"
	case "shell":
		return "Running", "Ran", "Run"
	}
	name := text.Line(tool, 64)
	return "Calling " + name, "Called " + name, "Call " + name
}

// outcomeOf says in a line what went wrong with a call, or nothing.
func outcomeOf(event messages.ToolFinished) string {
	command := event.Command
	switch {
	case event.Deferred:
		return "Reading project instructions before continuing"
	case command != nil && command.Running:
		return "still running as " + command.Terminal
	case event.Error == nil:
		return ""
	case command != nil && command.TimedOut:
		return "stopped at its deadline"
	case command != nil && event.Error.Code == "nonzero_exit":
		return fmt.Sprintf("exit status %d", *command.ExitCode)
	case command != nil && event.Error.Code == "signal":
		return fmt.Sprintf("killed by signal %d", *command.Signal)
	case command != nil:
		return strings.ReplaceAll(event.Error.Code, "_", " ")
	}
	var report struct {
		Error struct {
			Message  string   `json:"message"`
			Advice   string   `json:"advice"`
			Cause    string   `json:"review_cause"`
			Problems []string `json:"problems"`
		} `json:"error"`
	}
	_ = json.Unmarshal([]byte(event.Output), &report) // some failures are a plain sentence
	details := report.Error
	said := strings.TrimSpace(details.Message + " " + details.Advice + details.Cause + strings.Join(details.Problems, "; "))
	return text.Line(cmp.Or(said, event.Output), 400)
}

func compactionLine(event messages.Compacted) string {
	if event.Error != nil {
		return text.Line(event.Error.Message, 800)
	}
	return fmt.Sprintf("compacted the context from about %d to %d tokens", event.TokensBefore, event.TokensAfter)
}

func retryLine(event messages.Retrying) string {
	return fmt.Sprintf("%s; attempt %d of %d in %s", text.Line(event.Message, 400), event.Attempt, event.Limit, time.Duration(event.DelayMS)*time.Millisecond)
}
