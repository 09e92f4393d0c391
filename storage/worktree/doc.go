// Package worktree gives a piece of work its own copy of a project, as a git worktree, and brings the
// result back. It is not an API.
//
// The usual steps are these:
//
//	repo, err := worktree.Find(ctx, paths.Workspace, paths.Profile, environ)
//	base, err := repo.Snapshot(ctx)                       // the files as the user sees them
//	tree, err := repo.Ensure(ctx, worktree.Spec{Name: "job-1", Commit: base, Owner: "batch"})
//	// The work happens in tree.Workspace().
//	result, err := tree.Commit(ctx, base, "fx/task-1", "Fix the parser")
//	err = tree.Reset(ctx, base)                           // for the next piece of work
//	merge, err := repo.Apply(ctx, base, result.Commit, intentFile)
//	err = repo.Remove(ctx, "job-1")
//
// The user's index, stash and branch never change, and their files change only in [Repository.Apply].
// None of the repository's hooks runs, and nothing is signed. Merging needs git 2.38.
//
// # Where worktrees are
//
// The worktrees of the profile ~/.fx are in ~/.fx-worktrees/REPOSITORY/NAME. The sandbox hides the
// profile itself, and inside the project they would be found by its searches and builds. Each has a
// record, ~/.fx/worktrees/REPOSITORY/NAME.json, which names the project whose settings apply there.
// The record is in the profile so that neither a project nor a confined command can forge it.
//
// # Kills
//
// Every operation can be repeated after a kill. The record is written before the worktree is made, and
// is marked as ready afterwards. A worktree without the mark is rebuilt. Each git process inherits the
// lock under which it was started, so one that outlives fx is waited for. The lock files of git
// that are found under such a lock are therefore stale, and are deleted.
//
// Any number of goroutines and processes may use one repository at once.
package worktree
