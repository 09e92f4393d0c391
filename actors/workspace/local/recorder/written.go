//go:build linux || darwin

package recorder

// This file tells the changes that fx makes itself from those of a command that runs at the same time.
// A file tool or a merge saves its own record, so the recorder must not record its changes again.

import (
	"slices"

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
