package tui

import (
	"slices"
	"time"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// This file connects the queue of dialogs to the conversation. A dialog asks the user for an
// approval or an answer, and while it is shown it takes the place of the draft, which is the prompt
// that the user is writing.

// ask queues a dialog, and calls for the user's attention unless it was queued already.
func (a *App) ask(d *dialog.Dialog) {
	if a.conv.dialogs.Add(d, time.Now()) {
		a.play(SoundAttention)
	}
}

// revealDialog lets the first waiting dialog appear, just before a frame is painted. No dialog
// appears under the full transcript of Ctrl+O, during a turn that is being cancelled, or while a key or
// a paste is half read.
func (a *App) revealDialog() {
	if a.pager != nil || a.conv.tracker.Stopping() || a.keyboard.midSequence() {
		return
	}

	a.conv.dialogs.Reveal(dialog.Moment{
		Now:       time.Now(),
		LastKey:   a.keyboard.lastInputAt,
		HasDraft:  !a.draft.Empty(),
		Preparing: a.preparation != nil,
	})
}

func (a *App) pressInDialog(key keys.Key, at time.Time) {
	switch result := a.conv.dialogs.Press(key, at).(type) {
	case dialog.ForDraft:
		a.pressInDraft(key)
		a.updateMenu()
	case dialog.CycleMode:
		cycleMode(a)
	case dialog.StopTurn:
		a.conv.cancelTurn()
	case dialog.Decided:
		sendDecision(a, result)
	case dialog.Answered:
		a.conv.send(result.Answer)
	case dialog.Provided:
		if result.Open != "" && !a.services.browse(result.Open) {
			a.notice(result.Server, "no browser can be opened here; open this yourself", result.Open)
		}
		a.conv.send(result.Provide)
	case dialog.Chosen[message]:
		a.handle(result.Action)
	}
}

// sendDecision sends the user's answer to an approval. A note that they have added goes first, to
// the agent that asked. It goes as a prompt, so that it is saved and counts as the user's own
// words.
func sendDecision(a *App, decided dialog.Decided) {
	mustWait := false

	switch {
	case decided.Note == "":
	case decided.Subagent == "":
		sendPrompt(a, decided.Note)
	default:
		// Deliver blocks, so it is queued on another goroutine, and the decision is queued behind it.
		mustWait = true
		controls := a.conv.controls
		a.inOrder("Note", func() (message, error) {
			return nil, controls.Deliver(decided.Subagent, decided.Note)
		})
	}

	// The rule is in effect before the agent goes on, so its next command is not asked about.
	if decided.SaveRule != "" {
		mustWait = true
		saveRule(a, decided.SaveRule)
	}

	if mustWait {
		a.afterChanges(sendCommand{decided.Approve})
	} else {
		a.conv.send(decided.Approve)
	}
}

// saveRule allows the routine commands that match a pattern, in this workspace.
func saveRule(a *App, pattern string) {
	add := func(rules []config.Rule) ([]config.Rule, error) { //nolint:unparam // ChangeRules takes this form.
		rule := policy.RoutineRule(pattern)
		if slices.Contains(rules, rule) {
			return rules, nil
		}
		return append(rules, rule), nil
	}

	const local = true
	change := func(s Settings) error { return s.ChangeRules(local, add) }
	saved := notice{topic: "Rules", text: pattern + " is allowed in this workspace; /allowlist changes that"}
	a.handle(reconfigure{topic: "The rule is not saved", write: []edit{change}, then: saved})
}

type sendCommand struct{ command messages.Command }

func (m sendCommand) handle(a *App) { a.conv.send(m.command) }
