// Package batch runs many tasks side by side, each as a saved conversation in a git worktree. It is not an API.
//
// Package storage/batches has the record of a batch, and cli/internal/cmd/batches has the commands. A
// [Backend] decides where the tasks run, and gives [Drive] a [Runner] for them. [Local] is the backend for this
// machine. A worker of a fleet uses its runner too, on a record of its own.
//
// # Invariants
//
//   - A task's attempt, worktree and conversation are on disk before its prompt is sent. So [Runner.Run] may be
//     repeated after a kill at any moment: it starts the conversation, finishes it, or finds the result.
//   - A worktree belongs to one task from then until the task's state is final. That state is saved only after
//     the task's processes have ended and its branch has been written.
//   - Only [Apply] changes the user's files, and nothing changes their index or their branch.
package batch
