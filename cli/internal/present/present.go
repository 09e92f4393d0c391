// Package present puts events into the words that every front end uses, so that the interface,
// `fx ask` and the ACP server say the same thing about the same event.
//
// Its functions are pure, and leave colour and layout to the caller. What they return is safe to
// print, which means that its control characters are escaped, unless their comment says otherwise.
package present

import (
	"fmt"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/text"
)

// These limits, in bytes, keep a text from outside fx to a few rows.
const (
	maxNameBytes    = 64
	maxLineBytes    = 400
	maxMessageBytes = 800
)

// Retracted is the notice for [messages.Retracted]. It follows text that was shown as a reply, and
// that cannot be taken off the screen.
const Retracted = "the text so far was the model's reasoning; its reply follows"

// Retry says why a request failed, and when it is sent again.
func Retry(event messages.Retrying) string {
	cause := text.Line(event.Message, maxLineBytes)
	delay := time.Duration(event.DelayMS) * time.Millisecond
	return fmt.Sprintf("%s; attempt %d of %d in %s", cause, event.Attempt, event.Limit, delay)
}

// Compaction says how many tokens were saved by summarising the older part of a conversation, or why
// that failed.
func Compaction(event messages.Compacted) string {
	if event.Error != nil {
		return text.Line(event.Error.Message, maxMessageBytes)
	}
	return fmt.Sprintf("compacted the context from about %d to %d tokens", event.TokensBefore, event.TokensAfter)
}

// Mode returns the name by which users know a permission mode.
func Mode(mode messages.Mode) string {
	if mode == messages.ModeFullAccess {
		return "full access"
	}
	return string(mode)
}

// ServerState gives the state of an MCP server in a few words, such as "ready, 3 tools".
func ServerState(status mcpdata.Status) string {
	if status.State == mcpdata.NeedsAuth {
		return "needs a sign-in"
	}
	return ServerCode(status)
}

// ServerCode is [ServerState] for the command line, where scripts may look for the state's own name.
func ServerCode(status mcpdata.Status) string {
	if status.State == mcpdata.Ready {
		return "ready, " + Count(len(status.Tools), "tool")
	}
	return status.State
}

// Servers returns a line for each MCP server, followed by one for its problem if it has any. State is
// [ServerState] or [ServerCode]. The caller escapes the lines.
func Servers(statuses []mcpdata.Status, state func(mcpdata.Status) string) []string {
	if len(statuses) == 0 {
		return []string{"there is no MCP server; `fx mcp add NAME COMMAND` saves one"}
	}

	var lines []string
	for _, status := range statuses {
		server := status.Server
		line := fmt.Sprintf("%s (%s, %s): %s", server.Name, server.Source, server.Transport, state(status))
		lines = append(lines, line)

		if status.Problem != "" {
			lines = append(lines, "  "+status.Problem)
		}
	}
	return lines
}

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string { return text.Count(n, noun) }

// Tokens abbreviates a number of tokens, as in "950", "1.2k", "128k" and "2.5M".
func Tokens[N int | int64](n N) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 9950: // From here on, one decimal place would round to 10.0.
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1000), ".0") + "k"
	case n < 2_000_000:
		return fmt.Sprintf("%dk", (n+500)/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Duration gives a time in its two largest units, as in "12s", "2m 10s" and "1h 5m".
func Duration(d time.Duration) string {
	seconds := int(d.Seconds())

	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
}
