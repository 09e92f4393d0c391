//go:build linux || darwin

package recorder

// This file tells the changes that fx makes itself from those of a command that runs at the same time.
// A file tool or a merge saves its own record, so the recorder must not record its changes again.

import (
	"slices"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Writing keeps some changes out of every command's record until done is called, which takes them into
// the table. Another agent's command may end at any moment in between.
func (r *Recorder) Writing(changes ...record.Change) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.writing = append(r.writing, &changes)

	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()

		if len(r.windows) > 0 {
			r.catchUp()
			r.saveLog()
		}
		r.writing = slices.DeleteFunc(r.writing, func(other *[]record.Change) bool { return other == &changes })
	}
}

// withoutWritten drops the differences that come from making the given changes, or from taking them back
// after a failure.
func withoutWritten(differences []difference, written []record.Change) []difference {
	return slices.DeleteFunc(differences, func(d difference) bool {
		return slices.ContainsFunc(written, func(change record.Change) bool {
			if d.after.isFolder() {
				return slices.Contains(change.Folders, d.path)
			}
			isUnread := d.after.Gap != ""
			isMade := d.after.Content.Hash == change.After
			isTakenBack := d.before.Content.Hash == change.After && d.after.Content.Hash == change.Before
			return d.path == change.Path && (isUnread || isMade || isTakenBack)
		})
	})
}

// findWrittenSince returns the changes of the file tools and merges that had not ended by some moment. A kill
// can fall before such a change has been taken into the saved table.
func findWrittenSince(records []record.Record, moment time.Time) []record.Change {
	// A merge belongs to a subagent, which has one at a time, and anything else to a call.
	type author struct {
		agent string
		call  messages.CallID
	}
	type effect struct {
		author  author
		changes []record.Change
	}
	var effects []effect

	for _, r := range records {
		var ended author
		switch body := r.Body.(type) {
		case *record.Intent:
			effects = append(effects, effect{author{call: body.Call}, body.FileChanges()})
			continue
		case *record.MergeStarted:
			effects = append(effects, effect{author{agent: r.Agent}, body.Written()})
			continue
		case *record.Result:
			ended = author{call: body.Call}
		case *record.WorktreeClosed:
			ended = author{agent: r.Agent}
		default:
			continue
		}

		if r.TimeMS < moment.UnixMilli() {
			effects = slices.DeleteFunc(effects, func(e effect) bool { return e.author == ended })
		}
	}

	var written []record.Change
	for _, e := range effects {
		written = append(written, e.changes...)
	}
	return written
}
