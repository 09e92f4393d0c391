package dialog

import (
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
)

// These are the options of an approval, in their order. "Always" also allows similar calls until the
// conversation is closed. The last two are there only if a rule is offered. They come last so that 3 is
// always a no.
const (
	optionYes = iota
	optionAlways
	optionNo
	optionRule
	optionSavedRule
)

// approval asks whether a tool call may run. The user can add a note for the agent to a yes or a
// no.
type approval struct {
	event messages.ApprovalNeeded
	// only is the dialog's single page.
	only *page
}

// NewApproval asks whether a tool call may run. Home is the user's home folder.
func NewApproval(event messages.ApprovalNeeded, home string) *Dialog {
	event.Dir = widget.AbbreviateHome(home, event.Dir)
	wording := present.Approval(event)

	only := &page{
		title: wording.Title,
		body:  func(s widget.Style, width int) []string { return approvalBody(s, width, wording, event.Diff) },
		options: []messages.Option{
			optionYes:    {Label: "Yes"},
			optionAlways: {Label: "Yes, always for " + wording.Always},
			optionNo:     {Label: "No"},
		},
	}
	if event.Rule != "" {
		only.options = append(only.options,
			messages.Option{Label: "Yes, and allow " + event.Rule + " for this run"},
			messages.Option{Label: "Yes, and save " + event.Rule + " for this workspace"},
		)
	}

	return &Dialog{
		call:     event.Call,
		kind:     Permission,
		subagent: event.Subagent,
		content:  &approval{event: event, only: only},
	}
}

func (a *approval) page() (*page, []string) {
	if a.only.writing {
		return a.only, []string{"Enter answer with this note", "Esc back"}
	}
	return a.only, []string{fmt.Sprintf("1-%d pick", len(a.only.options)), "Tab note", "Esc stop the turn"}
}

func (a *approval) press(key keys.Key) Result {
	switch key.Name {
	// Ctrl+C refuses only this call, while Esc stops the whole turn.
	case "ctrl+c":
		return a.decide(optionNo)

	case "tab":
		// Tab opens or closes the note's field. It opens only on a plain yes or no.
		a.only.writing = !a.only.writing && (a.only.selected == optionYes || a.only.selected == optionNo)

	case "esc":
		if !a.only.writing {
			return StopTurn{}
		}
		a.only.writing = false

	default:
		wasOnYes := a.only.selected == optionYes
		if a.only.press(key) {
			return a.decide(a.only.selected)
		}

		// Going up from the top leads to the no, whether or not more options follow it.
		if wasOnYes && a.only.selected == optionSavedRule {
			a.only.selected = optionNo
		}
	}
	return nil
}

func (a *approval) decide(option int) Decided {
	decided := Decided{
		Approve: messages.Approve{
			Call:    a.event.Call,
			Allowed: option != optionNo,
			Always:  option == optionAlways,
			Rule:    option == optionRule,
		},
		Note:     strings.TrimSpace(a.only.words.Expanded()),
		Subagent: a.event.Subagent,
	}
	if option == optionSavedRule {
		decided.SaveRule = a.event.Rule
	}
	return decided
}

func approvalBody(s widget.Style, width int, wording present.ApprovalText, diff string) []string {
	rows := widget.Each(widget.Fold(wording.Subject, width), s.Palette.Code)

	for _, detail := range wording.Details {
		rows = append(rows, widget.Each(widget.Wrap(detail.String(), width), s.Palette.Dim)...)
	}
	if diff != "" {
		rows = append(rows, transcript.Look{Palette: s.Palette, Tints: s.Tints}.Diff(diff, width)...)
	}
	return rows
}
