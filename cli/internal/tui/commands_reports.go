package tui

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/status"
	"github.com/fx/fx/messages/text"
)

// This file has the commands that only report: /status, /stats, /context, /usage, /credits,
// /feedback and /trace.
//
// App.inOrder and App.inBackground run a function on another goroutine, the first after the work that
// is queued before it. The function returns a message, whose handle method then runs on the interface's
// goroutine.

// tracedEntries is how many of the transcript's latest entries the report of /trace includes.
const tracedEntries = 40

// table is the lines of a report, each with a name and a value in two columns.
type table []string

// add skips a value that is empty.
func (t *table) add(name, value string) {
	if value != "" {
		*t = append(*t, fmt.Sprintf("%-12s %s", name, value))
	}
}

// statusLines returns the body of /status.
func statusLines(a *App) table {
	setup := a.setup

	var t table
	t.add("session", a.conv.id())
	t.add("title", text.Line(a.conv.tracker.Title(), 60))
	t.add("workspace", setup.Paths.Workspace)
	t.add("also", strings.Join(setup.Directories, ", "))
	t.add("provider", setup.Connection.Name)
	t.add("endpoint", setup.Connection.URL)
	t.add("auth", cmp.Or(setup.Auth, "none"))
	t.add("model", setup.Model.ID)
	t.add("effort", effortOf(setup.Model))
	t.add("fast", onOff(setup.Model.Fast))
	t.add("permissions", present.Mode(setup.Mode))
	t.add("read-only", onOff(setup.ReadOnly))
	t.add("sandbox", onOff(setup.Sandbox))
	return t
}

// showStats is /stats.
func showStats(a *App, _ string) {
	a.withWholeTranscript("Stats", func() { a.notice("Stats", "this conversation", statsLines(a.conv)...) })
}

// statsLines returns the body of /stats.
func statsLines(c *conversation) table {
	counts := c.view.Counts()
	usage := c.tracker.Usage()

	tokens := func(count *int64) string {
		// The count is nil if the provider has not reported it.
		if count == nil {
			return ""
		}
		return fmt.Sprint(*count, " tokens since it was opened")
	}

	var t table
	t.add("turns", strconv.Itoa(counts.Turns))
	t.add("tool calls", fmt.Sprintf("%d, of which %d failed", counts.Calls, counts.FailedCalls))
	t.add("input", tokens(usage.Input))
	t.add("from cache", tokens(usage.CacheRead))
	t.add("output", tokens(usage.Output))
	return t
}

// showContext is /context.
func showContext(a *App, _ string) {
	c := a.conv

	a.inOrder("Context", func() (message, error) {
		usage, err := c.controls.Context()
		return sequence{contextMeasured{conv: c, usage: usage}, drawContext{}}, err
	})
}

// drawContext prints the chart for the measurement that contextMeasured has just stored.
type drawContext struct{}

func (drawContext) handle(a *App) {
	a.conv.view.Rows(status.ContextChart(a.style(), a.conv.contextUsage, a.setup.AutoCompactPercent)...)
}

// showSpending is /usage.
func showSpending(a *App, period string) {
	a.inBackground("Usage", func() (message, error) {
		if a.services.Billing == nil {
			return nil, errUnavailable
		}

		lines, err := a.services.Billing.Usage(a.runner.ctx, cmp.Or(period, "month"))
		return notice{topic: "Usage", text: "from fx's own records", lines: lines}, err
	})
}

// showCredits is /credits.
func showCredits(a *App, _ string) {
	provider := a.setup.Connection.Name

	a.inBackground("Credits", func() (message, error) {
		if a.services.Billing == nil {
			return nil, errUnavailable
		}

		line, err := a.services.Billing.Credits(a.runner.ctx, provider)
		return notice{topic: "Credits", text: line}, err
	})
}

// giveFeedback is /feedback.
func giveFeedback(a *App, _ string) {
	a.inOrder("Feedback", func() (message, error) {
		if a.services.Desktop == nil {
			return nil, errUnavailable
		}
		return notice{topic: "Feedback", text: a.services.Desktop.Feedback()}, nil
	})
}

// saveTrace is /trace, which saves a diagnostic report for the user to attach to a bug report.
func saveTrace(a *App, _ string) {
	controls := a.conv.controls
	start := fmt.Sprintf("# fx %s trace, %s\n", a.launch.Version, time.Now().Format(time.RFC3339)) +
		traceSection("Session", append(statusLines(a), statsLines(a.conv)...)) +
		traceSection("Runtime", runtimeLines(a))
	end := traceSection("Recent activity", a.conv.view.Recent(tracedEntries))

	a.inOrder("Trace", func() (message, error) {
		if a.services.SaveTrace == nil {
			return nil, errUnavailable
		}

		// The controls, through which the interface asks about a conversation, are nil if no
		// conversation could be opened.
		var permissions []string
		if controls != nil {
			// A trace is wanted most when something is broken, so an error goes into it.
			lines, err := permissionLines(controls)
			if err != nil {
				lines = append(lines, err.Error())
			}
			permissions = lines
		}

		where, err := a.services.SaveTrace(start + traceSection("Permissions", permissions) + end)
		return traceSaved{where}, err
	})
}

func traceSection(title string, lines []string) string {
	body := cmp.Or(strings.Join(lines, "\n"), "none")
	return fmt.Sprintf("\n## %s\n\n    %s\n", title, strings.ReplaceAll(body, "\n", "\n    "))
}

func runtimeLines(a *App) table {
	terminal := a.launch.Getenv("TERM") + " " + a.launch.Getenv("TERM_PROGRAM")

	var t table
	t.add("system", runtime.GOOS+"/"+runtime.GOARCH+", "+runtime.Version())
	t.add("shell", a.setup.Paths.Shell)
	t.add("terminal", fmt.Sprintf("%s, %dx%d", terminal, a.screen.width(), a.screen.height()))
	t.add("state", fmt.Sprintf("%+v", a.reportedState))
	t.add("waiting", present.Count(a.conv.tracker.WaitingCount(), "prompt"))
	t.add("terminals", strconv.Itoa(len(a.conv.terminals)))
	t.add("goroutines", strconv.Itoa(runtime.NumGoroutine()))
	return t
}

// traceSaved tells the user where the report is.
type traceSaved struct{ where string }

func (m traceSaved) handle(a *App) {
	// The path is not wrapped, so that it can be copied.
	a.notice("Trace", "known secrets are masked, and it holds your prompts; read it before you share it")
	a.conv.view.Rows(text.Line(m.where, maxAddressBytes))
}
