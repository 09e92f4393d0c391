package acp

// This file shows a command's output in a terminal of the client's, through an extension of the Agent
// Client Protocol (ACP) that several editors have. In ACP itself each update replaces a call's content,
// so an editor would show only the latest piece of the output. The terminal only displays: fx still
// runs the command.

import (
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
)

// terminalEvent is one of the extension's members of _meta. A terminal has the id of its call.
type terminalEvent struct {
	ID       messages.CallID `json:"terminal_id"`
	Data     string          `json:"data,omitzero"`
	ExitCode *int            `json:"exit_code,omitzero"`
}

// openTerminal gives a call that is starting a terminal, if it is a command and the client can show one.
func (r *callReporter) openTerminal(call *toolCall) {
	if !r.client.offers.showsTerminals() || call.Kind != string(view.KindExecute) {
		return
	}

	r.terminals[call.ID] = &terminal{}
	call.Content = terminalContent(call.ID)
	call.Meta.TerminalInfo = &terminalEvent{ID: call.ID}
}

// terminal is the state of one that the client shows.
type terminal struct {
	hasOutput bool
}

// write returns the update that adds output. It names the terminal again, because a request for
// permission may have replaced the call's content.
func (t *terminal) write(id messages.CallID, output string) toolCall {
	t.hasOutput = true
	return toolCall{
		Update:  callUpdated,
		ID:      id,
		Status:  statusInProgress,
		Content: terminalContent(id),
		Meta:    callMeta{TerminalOutput: &terminalEvent{ID: id, Data: output}},
	}
}

// closeTerminal makes a call's last update end its terminal, if it has one. A call that ran no command,
// as after a denial, keeps the text that says why.
func (r *callReporter) closeTerminal(last *toolCall, event messages.ToolFinished) {
	shown := r.terminals[event.Call]
	if shown == nil {
		return
	}
	delete(r.terminals, event.Call)

	last.Meta.TerminalExit = &terminalEvent{ID: event.Call}
	if event.Command == nil {
		return
	}
	last.Meta.TerminalExit.ExitCode = event.Command.ExitCode
	last.Content = terminalContent(event.Call)

	// A call that is replayed has streamed nothing.
	if output := outputOf(event); output != "" && !shown.hasOutput {
		sendUpdate(r.client, shown.write(event.Call, output))
	}
}

func terminalContent(id messages.CallID) []callContent {
	return []callContent{{Type: "terminal", Terminal: id}}
}
