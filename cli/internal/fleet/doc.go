// Package fleet runs the tasks of a batch on other machines. It is not an API.
//
// The submitter is the fx that has the batch. Its [Backend] pushes the base commit to a git remote, and hands out
// an [Order] for each task. A [Worker] fetches that commit, runs the task as a local batch would, and pushes a
// report with the result. A [Service] carries the orders. Only the program fx-fleet has one.
//
// A round is one order for a task. It ends when the task is done, paused or lost. A task that is resumed gets
// another round.
//
// # Invariants
//
//   - Once a worker has received a task, each later round goes to that worker, unless the task is lost and the
//     user allows another. So no command runs twice without that permission.
//   - A round's number is saved with its outcome, and only that round's report is read. A report that comes
//     after its task has been saved as lost is therefore never used.
//   - No key, variable, path or remote's address is in an order or a [Receipt]. Nor is anything that a model, a
//     provider or a command has written, which may quote a key. That goes through git.
//   - A worker trusts no order. All that an order can ask for is in [Request], and authority.go limits it.
package fleet
