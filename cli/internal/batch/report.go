package batch

// This file says how a batch stands, as JSON and as a table. Scripts depend on the JSON's keys.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/batches"
)

const (
	// maxIDColumns is the most to which ids are padded. A longer one is still shown whole.
	maxIDColumns   = 32
	maxAnswerBytes = 80
	maxErrorBytes  = 400
)

// Report is the object that --json prints.
type Report struct {
	// Type is "result" among the events of --stream-json.
	Type  string       `json:"type,omitempty"`
	Kind  string       `json:"kind"`
	ID    string       `json:"id"`
	Tasks []taskReport `json:"tasks"`
	// Error and Code say why a run has ended before its tasks did.
	Error string `json:"error,omitempty"`
	Code  string `json:"code,omitempty"`
}

type taskReport struct {
	ID           string         `json:"id"`
	State        batches.State  `json:"state"`
	Branch       string         `json:"branch"`
	SessionID    string         `json:"session_id"`
	Answer       string         `json:"answer"`
	ChangedFiles []string       `json:"changed_files"`
	Usage        messages.Usage `json:"usage"`
	// Error is a code, and Message explains it, as in the result of `fx ask`.
	Error    string `json:"error,omitempty"`
	Message  string `json:"error_message,omitempty"`
	Worker   string `json:"worker,omitempty"`
	Attempts int    `json:"attempts"`
	Applied  bool   `json:"applied,omitzero"`
}

// ReportOf returns the report of a batch as it stands.
func ReportOf(b *batches.Batch) Report {
	report := Report{Kind: "batch", ID: b.Plan.ID}

	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)
		row := taskReport{
			ID:           task.ID,
			State:        progress.State,
			Branch:       progress.Branch,
			SessionID:    progress.Conversation,
			Answer:       progress.Answer,
			ChangedFiles: progress.ChangedFiles,
			Usage:        progress.Spent.Usage,
			Worker:       progress.Worker,
			Attempts:     progress.Attempt,
			Applied:      progress.Applied != "",
		}
		if progress.Error != nil {
			row.Error = progress.Error.Code
			row.Message = progress.Error.Message
		}
		report.Tasks = append(report.Tasks, row)
	}
	return report
}

// Counts has the number of tasks in each state.
type Counts map[batches.State]int

// Count returns the counts of a batch.
func Count(b *batches.Batch) Counts {
	counts := Counts{}
	for _, task := range b.Tasks {
		counts[b.Progress(task.ID).State]++
	}
	return counts
}

// String is such as "12 completed, 1 failed".
func (c Counts) String() string {
	states := []batches.State{
		batches.Completed, batches.Failed, batches.Lost, batches.Paused, batches.Running, batches.Pending,
	}

	var parts []string
	for _, state := range states {
		if c[state] > 0 {
			parts = append(parts, fmt.Sprint(c[state], " ", state))
		}
	}
	return strings.Join(parts, ", ")
}

// Table returns a row for each task.
func Table(b *batches.Batch) []string {
	columns := idColumns(b)

	var rows []string
	for _, task := range b.Tasks {
		progress := b.Progress(task.ID)
		rows = append(rows, row(progress, columns, outcomeOf(progress)))
	}
	return rows
}

// Summary returns a line about the whole batch, and one for each thing that the person can do next.
func Summary(b *batches.Batch) []string {
	id := b.Plan.ID
	lines := []string{headline(b)}

	counts := Count(b)
	if !b.InUse && counts[batches.Paused]+counts[batches.Pending]+counts[batches.Running] > 0 {
		lines = append(lines, "To go on: fx batch resume "+id)
	}
	if !b.InUse && counts[batches.Failed] > 0 && b.Plan.Fleet == nil {
		lines = append(lines, "To start the failed tasks afresh: fx batch resume "+id+" --retry-failed")
	}

	hasResult := func(task batches.Task) bool { return awaitsApply(b.Progress(task.ID)) }
	if !b.InUse && slices.ContainsFunc(b.Tasks, hasResult) {
		lines = append(lines, "To merge the results into your files: fx batch apply "+id)
	}
	return lines
}

func headline(b *batches.Batch) string {
	tokens, usd := b.Spent()

	line := fmt.Sprintf("Batch %s: %s; %s tokens", b.Plan.ID, Count(b), present.Tokens(tokens))
	if b.Plan.MaxCostUSD > 0 {
		line += fmt.Sprintf(", $%.2f", usd)
	}
	return line
}

func idColumns(b *batches.Batch) int {
	columns := 0
	for _, task := range b.Tasks {
		columns = max(columns, ansi.StringWidth(task.ID))
	}
	return min(columns, maxIDColumns)
}

// row returns a task's line of a table. The detail must be printable, and on one line.
func row(progress batches.Progress, idColumns int, detail string) string {
	id := present.OneLine(progress.Task)
	padding := strings.Repeat(" ", max(0, idColumns-ansi.StringWidth(id)))

	tokens := ""
	if progress.Spent.Tokens > 0 {
		tokens = present.Tokens(progress.Spent.Tokens)
	}
	if progress.Worker != "" {
		detail = "on " + present.OneLine(progress.Worker) + "  " + detail
	}
	return strings.TrimRight(fmt.Sprintf("%s%s  %-9s  %5s  %s", id, padding, progress.State, tokens, detail), " ")
}

// outcomeOf says what a task has to show, or what is in its way.
func outcomeOf(progress batches.Progress) string {
	switch {
	case progress.Error != nil:
		return text.Line(progress.Error.Message, maxErrorBytes)
	case progress.State != batches.Completed:
		return ""
	}

	changes := present.Count(len(progress.ChangedFiles), "file")
	switch {
	case len(progress.ChangedFiles) == 0:
		changes = "no change"
	case progress.Applied != "":
		changes += ", applied"
	}
	return changes + "  " + text.Line(progress.Answer, maxAnswerBytes)
}
