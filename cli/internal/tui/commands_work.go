package tui

import (
	"cmp"
	"context"
	"slices"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file has the commands about the agents' work: /diff, /init and /agents.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder and
// runner.start run a function on another goroutine, and then handle the message that it returns.

const (
	maxDiffRows       = 2000
	maxDiffBytes      = 200 * maxDiffRows
	maxUntrackedShown = 40

	// initPrompt is what /init sends to the model.
	initPrompt = "Draft an AGENTS.md for this project, or improve the one it has. " +
		"Read the README, the build files and the CI set-up first. " +
		"Keep it short, and write only what an agent could not guess: the commands to build, test and lint, " +
		"the layout, and the conventions and traps that you found. " +
		"Keep what people have already written there."
)

// showDiff is /diff. If git cannot list the changes, as outside a repository, it shows the edits
// that the file tools have made in this conversation.
func showDiff(a *App, _ string) {
	look := a.look()
	edits := a.conv.view.Edits()

	a.runner.start(func() message {
		if a.services.Changes == nil {
			return diffRead{rows: diffRows(look, edits), gitErr: errUnavailable}
		}

		patch, untracked, err := a.services.Changes(a.runner.ctx)
		if err != nil {
			patch = edits
		}
		return diffRead{rows: diffRows(look, patch), untracked: untracked, gitErr: err}
	})
}

func diffRows(look transcript.Look, patch string) []string {
	if patch == "" {
		return nil
	}

	rows := look.Patch(text.Head(patch, maxDiffBytes))
	if len(rows) <= maxDiffRows && len(patch) <= maxDiffBytes {
		return rows
	}
	return append(rows[:min(len(rows), maxDiffRows)], look.Palette.Dim("… and more; git diff HEAD shows all"))
}

type diffRead struct {
	rows      []string
	untracked []string
	// gitErr is set if git could not list the changes. The rows are then the file tools' edits.
	gitErr error
}

func (m diffRead) handle(a *App) {
	if m.gitErr != nil && len(m.rows) > 0 {
		a.notice("Diff", m.gitErr.Error()+", so these are the edits of this conversation")
	}
	a.conv.view.Rows(m.rows...)

	switch {
	case len(m.untracked) > 0:
		shown := m.untracked[:min(len(m.untracked), maxUntrackedShown)]
		a.notice("Untracked", present.Count(len(m.untracked), "file"), shown...)
	case len(m.rows) == 0 && m.gitErr != nil:
		a.warn("Diff", m.gitErr.Error()+", and this conversation has edited no file")
	case len(m.rows) == 0:
		a.notice("Diff", "nothing has changed since the last commit")
	}
}

// pickSubagent is /agents.
func pickSubagent(a *App, name string) {
	controls := a.conv.controls
	config := pickerConfig{Title: "Subagents", Query: name, Empty: "this conversation has had none", EnterHint: "read"}

	p := a.loadPicker(config, func(context.Context) (message, error) {
		subagents, err := controls.Subagents()
		return fillPicker{subagentItems(subagents)}, err
	})
	if name != "" {
		p.PickWhenLoaded()
	}
}

// subagentItems lists the named subagents, and then the one-offs, which have no name and get a
// single task. Each group has the newest first.
func subagentItems(subagents []view.Subagent) []item {
	var named, oneOffs []item

	for _, s := range slices.Backward(subagents) {
		it := item{
			Label:  cmp.Or(s.Name, "one-off"),
			Detail: s.State + " · " + s.Task,
			Tag:    present.Count(s.Turns, "turn") + transcript.TokensOf(s.Usage),
			Enter:  readSubagent{s},
		}
		if s.Name != "" {
			named = append(named, it)
		} else {
			oneOffs = append(oneOffs, it)
		}
	}
	return append(named, oneOffs...)
}

// readSubagent replays a subagent's saved records, and opens the result in the pager, the full-screen
// view of a transcript.
type readSubagent struct{ subagent view.Subagent }

func (m readSubagent) handle(a *App) {
	controls := a.conv.controls
	v := &transcript.View{Look: a.look(), Asker: "Message", Answerer: cmp.Or(m.subagent.Name, "Subagent")}

	a.inOrder("Subagents", func() (message, error) {
		records, err := controls.RecordsOf(m.subagent.ID)
		if err != nil {
			return nil, err
		}

		v.Replay(m.subagent.ID, records)
		return subagentRead{v}, nil
	})
}

type subagentRead struct{ view *transcript.View }

func (m subagentRead) handle(a *App) { a.openPager(m.view) }
