package tui

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/messages/text"
)

// This file has /terminals, and keeps the count of terminals that the status line shows. A terminal
// is a shell command that is still running after the tool call that started it has ended.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder and
// runner.start run a function on another goroutine, and then handle the message that it returns.

const maxCommandBytes = 120

// commandsOf returns the running commands of one conversation. It may block.
func commandsOf(services *Services, conversationID string) []RunningCommand {
	running, _ := services.runningCommands() // /terminals says what is wrong.
	return slices.DeleteFunc(running, func(r RunningCommand) bool { return r.Conversation != conversationID })
}

// refreshTerminals finds the running commands of this conversation, and of those that the user has
// left in this run.
func refreshTerminals(a *App) {
	c := a.conv
	left := a.leftRunning
	mayHaveSome := c.saved() || len(left) > 0
	if a.services.Terminals == nil || !mayHaveSome {
		return
	}

	a.runner.start(func() message {
		running, _ := a.services.Terminals.List() // /terminals says what is wrong.

		isForeign := func(r RunningCommand) bool { return r.Conversation != c.id() && !slices.ContainsFunc(left, r.is) }
		return terminalsFound{conv: c, running: slices.DeleteFunc(running, isForeign)}
	})
}

type terminalsFound struct {
	conv    *conversation
	running []RunningCommand
}

// handle waits for the end of each new command, so that the count stays right without polling.
func (m terminalsFound) handle(a *App) {
	for _, r := range m.running {
		if slices.ContainsFunc(m.conv.terminals, r.is) {
			continue
		}

		m.conv.terminals = append(m.conv.terminals, r)
		a.runner.start(func() message {
			_ = a.services.Terminals.AwaitEnd(m.conv.ctx, r) // One that cannot be followed is not counted.
			return terminalEnded{conv: m.conv, command: r}
		})
	}
}

type terminalEnded struct {
	conv    *conversation
	command RunningCommand
}

func (m terminalEnded) handle(*App) {
	m.conv.terminals = slices.DeleteFunc(m.conv.terminals, m.command.is)
}

// manageTerminals is /terminals.
func manageTerminals(a *App, arguments string) {
	action, id := slash.CutWord(arguments)

	switch {
	case action == "":
		pickTerminal(a)
	case action == "list" && id == "":
		listTerminals(a)
	case action == "attach" && id != "":
		withTerminal(a, id, func(r RunningCommand) message { return attachTerminal{r} })
	case action == "stop" && id != "":
		withTerminal(a, id, func(r RunningCommand) message { return stopTerminal{r} })
	default:
		a.showUsage("terminals")
	}
}

func pickTerminal(a *App) {
	ours := slices.Clone(a.conv.terminals)
	config := pickerConfig{Title: "Terminals", Empty: "none is running", EnterHint: "attach", TabHint: "Tab stop"}

	a.loadPicker(config, func(context.Context) (message, error) {
		running, err := a.services.runningCommands()

		var items []item
		for _, r := range slices.Backward(running) {
			items = append(items, item{
				Label:    text.Line(r.Command, 200),
				Detail:   describeOrigin(r, ours),
				Tag:      r.ID,
				Keywords: r.ID,
				Enter:    attachTerminal{r},
				Tab:      sequence{closePicker{}, stopTerminal{r}},
			})
		}
		return fillPicker{items}, err
	})
}

func listTerminals(a *App) {
	ours := slices.Clone(a.conv.terminals)

	a.inOrder("Terminals", func() (message, error) {
		running, err := a.services.runningCommands()

		var lines []string
		for _, r := range running {
			command := text.Line(r.Command, maxCommandBytes)
			lines = append(lines, fmt.Sprintf("%s  %s  (%s)", r.ID, command, describeOrigin(r, ours)))
		}
		return notice{topic: "Terminals", text: fmt.Sprint(len(running), " running"), lines: lines}, err
	})
}

// describeOrigin says when a command started. Ours are the commands that the status line counts.
func describeOrigin(r RunningCommand, ours []RunningCommand) string {
	origin := "started " + ago(r.Started)
	if !slices.ContainsFunc(ours, r.is) {
		origin += " in another conversation"
	}
	return origin
}

// withTerminal looks up a running command by its id or the start of that, and handles the message that
// action makes for it.
func withTerminal(a *App, id string, action func(RunningCommand) message) {
	a.inOrder("Terminals", func() (message, error) {
		running, err := a.services.runningCommands()
		if err != nil {
			return nil, err
		}

		byID := map[string]RunningCommand{}
		for _, r := range running {
			byID[r.ID] = r
		}

		matches := text.Abbreviated(id, slices.Collect(maps.Keys(byID)))
		switch {
		case len(matches) == 1:
			return action(byID[matches[0]]), nil
		case len(matches) > 1:
			command := func(id string) string { return byID[id].Command }
			return nil, errors.New(text.Ambiguous(id, "terminals", matches, command))
		}
		return nil, fmt.Errorf("%s is not running; /terminals lists those that are", text.Line(id, 40))
	})
}

type stopTerminal struct{ command RunningCommand }

func (m stopTerminal) handle(a *App) {
	a.inOrder("Terminals", func() (message, error) {
		err := a.services.Terminals.Stop(m.command)
		return notice{topic: "Stopped", text: text.Line(m.command.Command, maxCommandBytes)}, err
	})
}

type attachTerminal struct{ command RunningCommand }

func (m attachTerminal) handle(a *App) {
	if !m.command.TTY {
		a.warn("Terminals", "that command has no terminal to step into; "+
			"`fx terminal logs "+m.command.ID+"` prints its output")
		return
	}

	// The interface gives up the screen and the keys until the user detaches.
	a.lendTerminal(func() {
		if err := a.services.Terminals.Attach(m.command); err != nil {
			a.warn("Terminals", strings.TrimSpace(err.Error()))
		}
	})
}
