// Package recorder finds out what commands do to a workspace's files, and saves that for package rewind.
// It is not an API.
//
// Nothing tells in advance which files a command will change. So before the first command that may change
// any, the recorder takes a baseline: a table of all files that are not ignored, with a way to get at the
// content of each. That is a compressed copy or, in a large repository, the blob that git has already.
// Before each later command the table is brought up to date, and the differences are the user's. After
// the command that is done again, and the differences are saved as the command's.
//
//	recorder.go    opens and closes a window around each command, in which changes count as its work
//	suspended.go   closes the windows that a kill has left open
//	changes.go     turns differences into records
//	written.go     leaves out the changes that fx has made and recorded itself
//	covers.go      says beforehand whether a change could be taken back
//	moved.go       finds what was moved in from a place of which there is no copy
//	named.go       notices changes to the paths that the table does not cover
//	table.go       is the baseline
//	scan.go        compares it with the disk
//	borrow.go      points its entries at git's blobs
//	copies.go      stores the other contents
//	log.go         saves the table, so that it outlasts a kill
//	watch_*.go     says which paths have changed, so that a large tree need not be scanned
//
// # Invariants
//
//   - Both versions of a changed file are in the conversation's store of blobs, and on disk, before the record
//     that names them. From then on a rewind needs neither the baseline nor git.
//   - A change whose versions cannot be kept is recorded as a gap. It is never left out.
//   - The log is never ahead of the journal. After a kill a change may be recorded twice, which a rewind
//     allows for, but none is missed.
//   - The copies and the log are not synced. After a power cut they may be damaged, which is noticed, and
//     the command that was running then cannot be rewound.
//   - Nothing in the workspace is written.
//
// The system does not say who has changed a file. So what the user saves while a window is open is taken
// for the command's work. A redo still brings it back after an undo.
package recorder
