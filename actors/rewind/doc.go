// Package rewind takes back what fx did to files, and cuts turns out of a conversation. It is not an
// API.
//
// Every change is in the journal with the versions before and after it: a file tool's in its Intent record,
// a command's in a FilesChanged record (see package recorder), and a rewind's own in its
// RewindStarted record. The contents are blobs, named by their hashes.
//
//	history.go    folds the records into a timeline of steps
//	revert.go     works out what one path would hold without some steps
//	merge.go      does that for a text that someone else has changed too
//	plan.go       turns a request into changes, without making any
//	dependents.go skips the paths that depend on a skipped one, which for a move moves.go finds
//	apply.go      makes them, through Workspace.Replace
//	rewinder.go   puts those together, with the records around them
//	worktree.go   writes the merge of a subagent's worktree in the same way
//	diff.go       shows steps as a patch, which patch.go writes
//	journal.go    hides the cut records from the actors
//
// # Invariants
//
//   - What someone else has written stays. A file is restored only if it is as fx left it, or if the
//     other changes can be merged. Otherwise it goes back no further than to their version, and is named.
//   - Nothing that is overwritten is lost. Its content is on disk before the first file changes, so
//     a redo can bring it back.
//   - Intent before effect. The whole plan is in a RewindStarted record first. Making a planned change
//     twice does no harm, so after a kill the next fx simply carries the plan out again.
//   - A change that could not be restored, as on a full disk, still stands. The same request then
//     tries just that again. A conflict would not pass by itself, so it counts as dealt with.
//   - Nothing in .git is written.
package rewind
