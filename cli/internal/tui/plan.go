package tui

// This file is plan mode, in which the conversation is read-only and the model answers with a plan. When a
// turn ends in it, fx offers to carry the plan out. The handle methods run on the interface's goroutine.

import (
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

const (
	planOfferID    = "plan"
	carryOutPrompt = "Carry out the plan."
)

// plan is /plan. With a request it turns plan mode on and sends that, and otherwise it toggles the mode.
func plan(a *App, request string) {
	switch {
	case request != "":
		setPlanning(a, true, submitPrompt{submission{text: request, typed: request}})
	case a.setup.ReadOnly:
		setPlanning(a, false, notice{topic: "Plan", text: "off; the agent can make changes"})
	default:
		setPlanning(a, true, notice{topic: "Plan", text: "on; the agent only reads, and answers with a plan"})
	}
}

// setPlanning turns plan mode on or off, and handles then if that has worked.
func setPlanning(a *App, on bool, then message) {
	a.mode.planning = on
	a.mode.fixedReadOnly = false
	a.conv.dialogs.DropCall(planOfferID)

	a.handle(reconfigure{topic: "Plan", choice: config.Choice{ReadOnly: &on}, then: then})
	a.afterChanges(planAttempted{})
}

// planAttempted keeps a change that has failed from counting as plan mode.
type planAttempted struct{}

func (planAttempted) handle(a *App) {
	if a.changes.idle() && !a.setup.ReadOnly {
		a.mode.planning = false
	}
}

// submitPrompt sends a text as a prompt, even if it starts like a command.
type submitPrompt struct{ prompt submission }

func (m submitPrompt) handle(a *App) { sendSubmission(a, m.prompt) }

// offerPlan asks whether to carry out the answer of a turn, unless the user has more to say already.
func offerPlan(a *App) {
	hasMoreToSay := a.conv.tracker.WaitingCount() > 0 || len(a.outbox.entries) > 0
	if !a.mode.planning || !a.setup.ReadOnly || hasMoreToSay || a.quitting {
		return
	}

	other := messages.ModeAsk
	if a.setup.Mode == messages.ModeAsk {
		other = messages.ModeAuto
	}

	a.ask(dialog.NewChoice(dialog.Choice[message]{
		ID:    planOfferID,
		Title: "Carry out this plan?",
		Options: []dialog.Option[message]{
			{Label: "Yes, in " + present.Mode(a.setup.Mode) + " mode", Action: carryOut{}},
			{Label: "Yes, in " + present.Mode(other) + " mode", Action: carryOut{other}},
			{Label: "No, keep planning; or just type what to change"},
		},
		Yields: true,
	}))
}

// carryOut ends plan mode, and has the agent go ahead. The mode, if it is set, holds until fx exits.
type carryOut struct{ mode messages.Mode }

func (m carryOut) handle(a *App) {
	if m.mode != "" {
		useMode(a, m.mode, nil, carryOut{})
		return
	}
	setPlanning(a, false, submitPrompt{submission{text: carryOutPrompt, typed: carryOutPrompt}})
}
