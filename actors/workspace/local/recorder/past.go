package recorder

// This file sums up what a conversation's records say of the commands whose changes are not recorded yet.

import (
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Past is what a recorder needs of the records so far. The zero value is that of a new conversation.
type Past struct {
	// unfinished are the commands that may change files, and that have neither a result nor a last record of
	// their changes.
	unfinished []begunCommand
	// byCall has the operation of each call's command, and check that of the one check that may be running.
	byCall      map[messages.CallID]string
	check       string
	inWorktrees record.InWorktrees

	// writes are those that had not ended when the first of those commands began.
	writes       []write
	ranOutOfRoom bool
}

type begunCommand struct {
	operation string
	text      string
	begunMS   int64
}

// write is the changes of a file tool or a merge. A kill can fall before they are taken into the saved table.
type write struct {
	author  author
	changes []record.Change
	ended   bool
	endedMS int64
}

// author is the subagent of a merge, since it has one at a time, or else a call.
type author struct {
	agent string
	call  messages.CallID
}

// HasUnfinished reports whether some records lack the changes of a command that fx was waiting for.
func HasUnfinished(records []record.Record) bool { return len(PastOf(records).unfinished) > 0 }

// PastOf sums up all of a conversation's records.
func PastOf(records []record.Record) Past {
	var p Past
	p.Add(records)
	return p
}

// Add takes the next records, also those that a rewind has cut out.
func (p *Past) Add(records []record.Record) {
	if p.byCall == nil {
		p.byCall = map[messages.CallID]string{}
		p.inWorktrees = record.InWorktrees{}
	}

	for _, r := range records {
		p.ranOutOfRoom = p.ranOutOfRoom || hasGapForRoom(r.Body)

		// What runs in a subagent's worktree does not change the workspace.
		p.inWorktrees.Apply(r)
		if p.inWorktrees[r.Agent] == "" {
			p.followCommands(r)
		}
		p.followWrites(r)
	}
}

// hasGapForRoom reports whether a record says that some version could not be stored.
func hasGapForRoom(body record.Body) bool {
	changed, ok := body.(*record.FilesChanged)
	return ok && slices.ContainsFunc(changed.Gaps, func(gap record.Gap) bool { return gap.Cause == record.GapNoRoom })
}

func (p *Past) followCommands(r record.Record) {
	begin := func(operation, text string) {
		p.unfinished = append(p.unfinished, begunCommand{operation: operation, text: text, begunMS: r.TimeMS})
	}
	end := func(operation string) {
		p.unfinished = slices.DeleteFunc(p.unfinished, func(c begunCommand) bool { return c.operation == operation })
	}

	switch body := r.Body.(type) {
	case *record.Intent:
		// A call saves a second intent only if its first attempt had no effect.
		end(p.byCall[body.Call])
		if body.Command != nil && !body.Command.OnlyReads {
			p.byCall[body.Call] = body.Operation
			begin(body.Operation, body.Command.Text)
		}

	case *record.Result:
		end(p.byCall[body.Call])
		delete(p.byCall, body.Call)
	case *record.HookStarted:
		if body.Recorded {
			begin(body.Operation, body.Command)
		}
	case *record.HookEnded:
		end(body.Operation)
	case *record.CheckStarted:
		begin(body.Operation, body.Command)
		p.check = body.Operation
	case *record.CheckEnded:
		end(p.check)
	case *record.FilesChanged:
		end(body.Operation)
	case *record.Copied:
		// The commands of a fork's source are that conversation's to record.
		p.unfinished = nil
	}
}

func (p *Past) followWrites(r record.Record) {
	switch body := r.Body.(type) {
	case *record.Intent:
		p.beginWrite(author{call: body.Call}, body.FileChanges())
	case *record.MergeStarted:
		p.beginWrite(author{agent: r.Agent}, body.Written())
	case *record.Result:
		p.endWrites(author{call: body.Call}, r.TimeMS)
	case *record.WorktreeClosed:
		p.endWrites(author{agent: r.Agent}, r.TimeMS)
	}

	// A command that is yet to come begins after this record.
	earliestMS := r.TimeMS
	if len(p.unfinished) > 0 {
		earliestMS = p.unfinished[0].begunMS
	}
	p.writes = slices.DeleteFunc(p.writes, func(w write) bool { return w.ended && w.endedMS < earliestMS })
}

func (p *Past) beginWrite(by author, changes []record.Change) {
	if len(changes) > 0 {
		p.writes = append(p.writes, write{author: by, changes: changes})
	}
}

func (p *Past) endWrites(by author, timeMS int64) {
	for i, w := range p.writes {
		if w.author == by && !w.ended {
			p.writes[i].ended = true
			p.writes[i].endedMS = timeMS
		}
	}
}
