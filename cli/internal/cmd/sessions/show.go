package sessions

// This file is `fx session show`. It also reads a conversation for `fx session export`.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/supervisor/tools"
)

const (
	maxToolNameBytes = 64
	maxSubjectBytes  = 200
)

// show is `fx session show`.
type show struct {
	Target target `embed:""`
}

type summaryReport struct {
	Kind    string  `json:"kind"`
	Summary summary `json:",embed"`
}

func (c *show) Run() error {
	t, err := readTranscript(c.Target)
	if err != nil {
		return err
	}

	// For "last" only the summary is shown. That conversation is in the current workspace, so the
	// workspace is not named.
	if c.Target.Name == latestName {
		const withWorkspace = false
		report := summaryReport{Kind: "session_summary", Summary: newSummary(t.summary)}
		return output.Report(c.Target.JSON, report, summaryLine(t.summary, withWorkspace))
	}

	const withWorkspace = true
	lines := []string{summaryLine(t.summary, withWorkspace)}
	lines = append(lines, bracketed(t.rewinds[0])...)
	for i, turn := range t.turns {
		lines = append(lines, "")
		lines = append(lines, turnLines(turn)...)
		lines = append(lines, bracketed(t.rewinds[i+1])...)
	}
	return output.Report(c.Target.JSON, newDetail(t), lines...)
}

func bracketed(remarks []string) []string {
	var lines []string
	for _, remark := range remarks {
		lines = append(lines, "["+remark+"]")
	}
	return lines
}

// transcript is a conversation that has been read, without its subagents and without the turns that a
// rewind has cut out. Prompts that no turn has taken yet appear as one more, unfinished turn.
type transcript struct {
	summary catalog.Summary
	turns   []*view.Turn
	// rewinds has a remark on each undo, redo and rewind, under the number of turns before it.
	rewinds  map[int][]string
	warnings []string
}

// readTranscript is loadTranscript that prints the warnings.
func readTranscript(t target) (transcript, error) {
	loaded, err := loadTranscript(t)
	printWarnings(loaded.warnings)
	return loaded, err
}

func loadTranscript(t target) (transcript, error) {
	saved, id, err := t.find()
	if err != nil {
		return transcript{}, err
	}
	records, err := saved.catalog.Read(id)
	if err != nil {
		return transcript{}, err
	}

	// A conversation of Vercel's fx is converted when it is read. The warnings about that are shown
	// until the conversation has been continued here.
	var warnings []string
	if imported := record.FreshImport(records); imported != nil {
		warnings = imported.Warnings
	}
	return transcript{
		warnings: warnings,
		summary:  catalog.Summarise(id, records),
		turns:    view.Of(record.MainAgent, records).WithWaiting(),
		rewinds:  rewindRemarks(records),
	}, nil
}

func rewindRemarks(records []record.Record) map[int][]string {
	remarks := map[int][]string{}
	turns := 0

	for _, r := range record.Visible(records) {
		switch body := r.Body.(type) {
		case *record.TurnStarted:
			if r.Agent == record.MainAgent {
				turns++
			}
		case *record.Rewound:
			if remark := rewindRemark(body); remark != "" {
				remarks[turns] = append(remarks[turns], remark)
			}
		}
	}
	return remarks
}

// rewindRemark returns "" for a request that has left no trace. A redo that brings turns back is one,
// since it also hides the rewind that it reverses. Cut is set if the request hid turns or brought them
// back, and Abandoned if it did nothing.
func rewindRemark(rewound *record.Rewound) string {
	switch {
	case rewound.Abandoned, rewound.Action == record.Redo && rewound.Cut != nil:
		return ""
	case rewound.Action == record.Redo:
		return "the file changes that were last taken back were redone"
	case rewound.Action == record.Undo:
		return fmt.Sprintf("the file changes of turn %d were undone", rewound.Turn)
	case rewound.Cut != nil:
		return "the conversation was rewound to here"
	case rewound.Turn == 0:
		return "the files were rewound to the start"
	}
	return fmt.Sprintf("the files were rewound to the end of turn %d", rewound.Turn)
}

// turnLines shows the prompts and replies of a turn, and one line for each call.
func turnLines(turn *view.Turn) []string {
	lines := []string{fmt.Sprintf("[turn %d]", turn.ID)}
	for _, entry := range turn.Entries {
		switch {
		case entry.Prompt != nil:
			lines = append(lines, "> "+strings.ReplaceAll(entry.Prompt.Text, "\n", "\n> "))
		case hasText(entry):
			lines = append(lines, entry.Text)
		}
		for _, call := range entry.Calls {
			lines = append(lines, callLine(call))
		}
	}

	if turn.Outcome != messages.Completed {
		lines = append(lines, "["+turnEnding(turn)+"]")
	}
	return lines
}

func hasText(entry view.Entry) bool {
	return strings.TrimSpace(entry.Text) != ""
}

func callLine(call *view.Call) string {
	name := text.Line(call.Name, maxToolNameBytes)
	subject := text.Line(tools.Describe(call.Name, call.Arguments, nil).Subject, maxSubjectBytes)
	return strings.TrimSpace(fmt.Sprintf("[%s] %s %s", name, subject, callEnding(call)))
}

// callEnding returns "" for a call that has succeeded.
func callEnding(call *view.Call) string {
	switch {
	case call.Result == nil:
		return "(no result yet)"
	case call.Result.Error != nil:
		return "(" + strings.ReplaceAll(call.Result.Error.Code, "_", " ") + ")"
	}
	return ""
}

func turnEnding(turn *view.Turn) string {
	if turn.Error != nil {
		return outcomeName(turn) + ": " + turn.Error.Message
	}
	return outcomeName(turn)
}

// outcomeName says how a turn has ended. One that is running, or was killed, has no outcome.
func outcomeName(turn *view.Turn) string {
	return cmp.Or(string(turn.Outcome), "unfinished")
}
