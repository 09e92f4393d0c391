// Package temporal carries the tasks of a batch between a submitter and its workers, on a Temporal server. It
// is not an API. Package cli/internal/fleet has all that needs no server, and the glossary.
//
// Each round of a task is one workflow, whose id follows from the batch, the task and the round. Starting it
// can therefore be repeated. Its first activity, on the shared queue, goes to a worker with a free job. The
// work is then an activity on that worker's own queue, so a worker that restarts gets it again, and finishes
// its conversation from its own journal.
//
// A batch with a limit has one more workflow, the ledger, through which the workers learn what the others
// have spent.
//
// Workflows only decide what comes next, and submitters run them too. So a task is reported lost even if no
// worker is left. Histories outlive the program that wrote them: a change to a workflow's steps, or to the
// meaning of what it carries, needs a new name for it.
package temporal
