package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/messages/view"
)

// This file has the commands about the agents' work: /diff, /init and /agents.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder and
// runner.start run a function on another goroutine, and then handle the message that it returns.

const (
	// initPrompt is what /init sends to the model.
	initPrompt = "Draft an AGENTS.md for this project, or improve the one it has. " +
		"Read the README, the build files and the CI set-up first. " +
		"Keep it short, and write only what an agent could not guess: the commands to build, test and lint, " +
		"the layout, and the conventions and traps that you found. " +
		"Keep what people have already written there."
)

// showDiff is /diff. If git cannot list the uncommitted changes, as outside a repository, it shows the
// edits that the file tools have made in this conversation.
func showDiff(a *App, base string) {
	edits := a.conv.view.Edits()
	readEarlier := a.conv.earlierReader()

	a.inBackground("Diff", func() (message, error) {
		var changes transcript.Changes
		err := errUnavailable
		if a.services.Changes != nil {
			changes.Patch, changes.Untracked, err = a.services.Changes(a.runner.ctx, base)
		}

		if err != nil && base == "" {
			earlier, err := readEarlier()
			if err != nil {
				return nil, err
			}
			edits = earlier.Edits() + edits
		}

		since := "the last commit"
		if base != "" {
			since = "the branch left " + base
			changes.Remark = "since " + since
		}

		switch {
		case err != nil && base != "":
			return nil, err
		case err != nil && edits == "":
			return nil, fmt.Errorf("%w, and this conversation has edited no file", err)
		case err != nil:
			changes.Patch = edits
			changes.Remark = err.Error() + ", so these are the edits of this conversation"
		case changes.Patch == "" && len(changes.Untracked) == 0:
			return notice{topic: "Diff", text: "nothing has changed since " + since}, nil
		}
		return diffRead{changes}, nil
	})
}

// diffRead opens the pager, and leaves only the summary in the transcript.
type diffRead struct{ changes transcript.Changes }

func (m diffRead) handle(a *App) {
	a.notice("Diff", m.changes.Summary())
	if !a.quitting {
		a.pager = m.changes.Pager(a.look(), a.screen.height()-1)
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
