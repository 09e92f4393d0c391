package transcript

import (
	"strings"

	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// userCommandTool is the agent's tool for commands. A user's command is worded like a call of it, and
// has the same form of result.
const userCommandTool = "shell"

// noTurn is the turn of a user's command, which belongs to none.
const noTurn messages.TurnID = 0

// UserCommand is a command that the user runs with "!". Its output goes to the scrollback as it
// comes.
type UserCommand struct {
	view *View
	call *call
}

// StartUserCommand shows that a command has started.
func (v *View) StartUserCommand(command string) UserCommand {
	v.closeGroup()

	c := newCall(messages.ToolStarted{Name: userCommandTool, Subject: command})
	v.addEntry(kindUserCommand, "").call = c
	v.startBlock(kindUserCommand, v.Look.promptRows("!"+command)...)
	return UserCommand{view: v, call: c}
}

// Output adds whole lines.
func (u UserCommand) Output(lines string) {
	u.call.addOutput(lines)
	// The view is hidden while it replays the start of a long conversation.
	if lines == "" || u.view.hidden {
		return
	}

	rows := terminalLines(strings.TrimSuffix(lines, "\n"))
	u.view.continueBlock(kindUserCommand, widget.Each(rows, u.view.Look.outputLine)...)
}

// End says what went wrong, if anything did.
func (u UserCommand) End(result *record.Result) {
	u.call.finish(view.ToolFinished(noTurn, userCommandTool, result))

	outcome := u.call.outcome()
	if outcome == "" {
		return
	}

	look := u.view.Look
	u.view.continueBlock(kindUserCommand, widget.Each(widget.Wrap("✗ "+outcome, look.Width), look.Palette.Bad)...)
}

func (v *View) replayUserCommand(event view.UserCommand) {
	// This call serves only to extract the command's output from the saved result.
	var ended call
	ended.finish(view.ToolFinished(noTurn, userCommandTool, event.Result))

	command := v.StartUserCommand(event.Command)
	command.Output(ended.output())
	command.End(event.Result)
}
