package conversation

// This file serves an undo, a redo or a rewind. Package rewind does the work, in a task. Meanwhile the
// conversation holds back every message that could start other work, so the agents stay idle. Afterwards
// they are started anew, and so learn from the journal what has been taken back.

import (
	"context"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
)

// rewinding is a request that is under way.
type rewinding struct {
	request   *rewindRequested
	postponed []message
}

// mustWaitForRewind reports whether a message could start work, or must follow one that could.
func mustWaitForRewind(m message) bool {
	switch m.(type) { //nolint:gochecksumtype // Every other message goes ahead.
	case prompt, command, *deliver, resumePending, *runCommand, *runInserted,
		*rewindRequested, *checkBusy, *catchUp, *quit:
		return true
	}
	return false
}

func (a *actor) onRewindRequested(m *rewindRequested) {
	a.rewinding = &rewinding{request: m}

	children := a.children
	rewinder := rewind.Rewinder{Workspace: a.deps.Workspace, Journal: a.deps.Journal, Blobs: a.deps.Blobs}

	run := func(ctx context.Context) message {
		if busy, _ := children.busy(ctx); busy {
			const message = "an agent is still working; wait for it or cancel it, and try again"
			return rewound{err: &messages.Error{Code: messages.CodeSessionBusy, Message: message}}
		}

		report, err := rewinder.Run(ctx, m.wanted)
		return rewound{report: report, err: err, ran: true}
	}
	failed := func(err error) message { return rewound{err: err} }
	actors.StartTask(a.self, "rewind", run, failed)
}

func (a *actor) onRewound(m rewound) {
	done := a.rewinding
	a.rewinding = nil

	// Even a request that ended with an error may have changed files and appended records.
	if m.ran && !done.request.wanted.DryRun {
		a.restartAgents(m.report)
	}
	done.request.Reply(outcome[*view.RewindReport]{value: m.report, err: m.err})

	for _, postponed := range done.postponed {
		a.Receive(a.self, postponed)
	}
}

// restartAgents replaces the idle agents with new ones. The report is nil if nothing was rewound.
func (a *actor) restartAgents(report *view.RewindReport) {
	// Past is set if later turns were cut out, which may leave a turn open. Like one from an earlier
	// process, it goes on only if the user says so.
	if report != nil && len(report.Past) > 0 {
		a.state.resumedAfter = report.Past[len(report.Past)-1].Seq
		a.state.takeUpPending(findPendingWork(report.Past))
	}

	a.children.agent.Stop()
	a.children.subagents.Stop()
	a.startAgents()
}

// publishChangedFiles says which files a turn has changed. Any goroutine may call it.
func (d *Deps) publishChangedFiles(turn messages.TurnID) {
	// Turn 0 is reported when there was no turn to finish.
	if turn == 0 {
		return
	}

	if files := d.Journal.ChangedFiles(d.Workspace.Root()); len(files) > 0 {
		d.publish(messages.FilesChanged{Turn: turn, Files: files})
	}
}

// Rewind serves an undo, a redo or a rewind. It returns nil if there is nothing to undo or to redo.
func (c *Conversation) Rewind(wanted view.RewindRequest) (*view.RewindReport, error) {
	return ask(context.Background(), c, &rewindRequested{wanted: wanted})
}

// Turns lists the turns that a rewind can return to, oldest first.
func (c *Conversation) Turns() ([]view.TurnFiles, error) {
	records, err := c.deps.Journal.LoadAll()
	return rewind.Turns(records), err
}
