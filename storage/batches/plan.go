// Package batches keeps the record of each batch, which is a list of tasks that run side by side. It is
// not an API.
//
// A batch is a folder, named by its id:
//
//	batch.json      is the [Plan]. It is written last, so a folder without it is no batch
//	tasks.jsonl     has a line for each [Task], and never changes
//	progress.jsonl  is only appended to. Its last line about a task or a worktree is that one's state
//	image-N         is the image with that index in the plan
//	applying-N      exists while the result of the task with that number is written to the user's files
//	log             has what a run in the background has printed
//	cancel          asks the process that runs the batch to stop
//
// A process that changes a batch holds the lock on its folder. Any other may read it meanwhile.
package batches

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
)

// Plan is what holds for all tasks of a batch.
type Plan struct {
	// Format is the version of the batch's files.
	Format    int    `json:"format"`
	ID        string `json:"id"`
	CreatedMS int64  `json:"created_at_ms"`
	// File names the task file, for a person.
	File string `json:"file"`

	// Repository is the top folder of the working tree that the batch was started in. Folder is the tasks'
	// workspace, relative to that.
	Repository string `json:"repository"`
	Folder     string `json:"folder"`
	// Base is the commit that every task starts from.
	Base string `json:"base"`

	// Jobs is how many tasks run at once, and Attempts is how often each may start afresh.
	Jobs     int `json:"jobs"`
	Attempts int `json:"attempts"`
	// Setup is a command that prepares each worktree.
	Setup string `json:"setup,omitempty"`

	// Images are the names of those that every task gets with its prompt.
	Images []string `json:"images,omitempty"`

	// MaxTokens and MaxCostUSD cap all runs of the batch together, and TimeLimitMS each run. Zero is no limit.
	MaxTokens   int64   `json:"max_tokens,omitzero"`
	MaxCostUSD  float64 `json:"max_cost_usd,omitzero"`
	TimeLimitMS int64   `json:"time_limit_ms,omitzero"`

	// Options are those of each task's conversation, in the form of supervisor.Options.
	Options jsontext.Value `json:"options,omitzero"`

	// Fleet is nil for a batch that runs on this machine.
	Fleet *Fleet `json:"fleet,omitzero"`
}

// Task is one line of a task file.
type Task struct {
	// Number is its place among the tasks, from 1.
	Number int    `json:"number"`
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	// Check and Model replace those of the batch, unless they are empty.
	Check string `json:"check,omitempty"`
	Model string `json:"model,omitempty"`
}

// State is where a task stands.
type State string

// The states of a task.
const (
	Pending   State = "pending"
	Running   State = "running"
	Completed State = "completed"
	Failed    State = "failed"
	Paused    State = "paused" // It goes on when the batch is resumed.
	Lost      State = "lost"   // The machine that ran it has stayed away.
)

// Final reports whether a task in this state is over. Only the user can have it run again.
func (s State) Final() bool { return s == Completed || s == Failed || s == Lost }

// Progress is what has become of a task.
type Progress struct {
	Task  string `json:"task"`
	State State  `json:"state"`
	// Attempt counts from 1. Conversation is that attempt's, and is empty until it has one.
	Attempt      int    `json:"attempt,omitzero"`
	Conversation string `json:"conversation,omitempty"`
	// Retries counts the times that the user has had the task run again after it failed.
	Retries int `json:"retries,omitzero"`
	// Worktree names the one that holds the task's files, until its state is final.
	Worktree string `json:"worktree,omitempty"`
	// Worker names the machine that runs the task, if that is another.
	Worker string `json:"worker,omitempty"`
	// Rounds counts the times that the task has gone to the workers and come back. Submitted says that it is out.
	Rounds    int  `json:"rounds,omitzero"`
	Submitted bool `json:"submitted,omitzero"`

	// Branch has the result, as one commit on the batch's base. A task that has failed may have one too.
	Branch       string          `json:"branch,omitempty"`
	Answer       string          `json:"answer,omitempty"`
	ChangedFiles []string        `json:"changed_files,omitempty"`
	Error        *messages.Error `json:"error,omitempty"`
	// Applied is the commit of the branch that was last merged into the user's files, or empty.
	Applied string `json:"applied_commit,omitempty"`

	Spent Spent `json:"spent,omitzero"`
}

// Spent is the sum of some requests, with those of subagents, reviews and compactions.
type Spent struct {
	// Usage is what the provider reported.
	Usage messages.Usage `json:"usage,omitzero"`
	// Tokens is the input and the output, with an estimate for what was not reported.
	Tokens int64 `json:"tokens,omitzero"`
	// USD is counted only under a cap on the cost.
	USD float64 `json:"usd,omitzero"`
}

// Plus adds two sums.
func (s Spent) Plus(other Spent) Spent {
	return Spent{Usage: s.Usage.Plus(other.Usage), Tokens: s.Tokens + other.Tokens, USD: s.USD + other.USD}
}

// Worktree is a checkout in which tasks run, one after another. It is recorded before it is made.
type Worktree struct {
	Name string `json:"name"`
	// Start is the commit of its files after the batch's setup, to which it returns before each task. It is
	// empty until the worktree is ready.
	Start string `json:"start,omitempty"`
	// Kept are the ignored files and folders that it had then. Only those stay from one task to the next.
	Kept []string `json:"kept,omitempty"`
	// Retired says that no task will use it again. It may not have been removed yet.
	Retired bool `json:"retired,omitzero"`
}
