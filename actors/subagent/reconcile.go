package subagent

// This file works out from a subagent's records what to do about the first job in its queue. It
// runs whenever the subagent has a job and no instance, which is the agent actor that does the
// work. A task's prompt is recognised in the records by its operation, the id that its call has
// saved. A task's ending is set once it is to be stopped, and recovering says that its call is
// being repeated after a crash or a restart.

import (
	"cmp"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// maxInstances allows a job one instance to do the work, one to stop it, and one to spare.
const maxInstances = 3

// These codes of a failed task reach the model as they are.
const (
	codeStateUnavailable    = "state_unavailable"
	codeOverrideAfterCreate = "override_after_create"
	codeWorktreeUnavailable = "worktree_unavailable"
	codeMergeConflict       = "merge_conflict"
	codeNotMerged           = "not_merged"
	codeUnknownType         = "unknown_agent_type"
)

// step is what the group does about a job. It appends the records, and then it either finishes
// the job or starts an instance.
type step struct {
	// commits are appended in order. The records of each reach the disk together or not at all.
	commits [][]record.Body
	// result, if set, finishes the job. Otherwise an instance starts with config.
	result *taskResult
	config record.SubagentConfig
}

func (s *step) add(bodies ...record.Body) { s.commits = append(s.commits, bodies) }

func finishWith(result taskResult) step { return step{result: &result} }

func failure(code, message string) taskResult {
	return taskResult{outcome: messages.Failed, err: &messages.Error{Code: code, Message: message}}
}

func (a *actor) reconcile(m recordsLoaded) {
	c := a.children[m.child]
	if m.err != nil {
		a.finishJob(c, failure(codeStateUnavailable, "its records cannot be read: "+m.err.Error()))
		return
	}

	j := c.jobs[0]
	next := j.nextStep(m.records, cmp.Or(j.workspace, a.base.Workspace).Root())

	// A subagent whose definition is gone would lose its limits. It may only be stopped.
	if _, err := a.deps.Agents.Find(next.config.Type); err != nil && j.task.ending == "" {
		next = finishWith(failure(codeUnknownType, err.Error()))
	}

	if a.needsWorktree(j, next, m.records) {
		if j.noWorktree == nil {
			a.openWorktree(c, m.records)
			return
		}
		next = j.withoutWorktree(m.records)
	}

	for _, bodies := range next.commits {
		a.deps.Journal.Append(c.id, bodies...)
	}

	switch {
	case next.result == nil:
		a.startInstance(c, next.config)
	case j.closesWorktree(*next.result, m.records):
		a.closeWorktree(c, *next.result)
	default:
		a.finishJob(c, *next.result)
	}
}

// standing is what a subagent's records say of a job.
type standing struct {
	transcript view.Transcript
	config     record.SubagentConfig
	// The job's prompt is either waiting, or has been taken in by turn. If both are nil, the job
	// has not begun.
	waiting *view.Prompt
	turn    *view.Turn
}

// standingOf looks for the latest prompt of a task. The user's messages all have the same empty
// operation, so they are one job, which is about the last of them.
func standingOf(t task, records []record.Record) standing {
	s := standing{transcript: view.Of(t.child, records), config: record.LastSubagentConfig(records)}

	for _, prompt := range slices.Backward(s.transcript.Waiting) {
		if prompt.Operation == t.operation {
			s.waiting = &prompt
			return s
		}
	}

	isTask := func(e view.Entry) bool { return e.Prompt != nil && e.Prompt.Operation == t.operation }
	for _, turn := range slices.Backward(s.transcript.Turns) {
		if slices.ContainsFunc(turn.Entries, isTask) {
			s.turn = turn
			break
		}
	}
	return s
}

// openTurn returns the subagent's last turn if that has not ended. It may be another job's.
func (s standing) openTurn() *view.Turn {
	turns := s.transcript.Turns
	if len(turns) == 0 || turns[len(turns)-1].Outcome != "" {
		return nil
	}
	return turns[len(turns)-1]
}

func (s standing) hasReplied() bool {
	isReply := func(e view.Entry) bool { return e.Prompt == nil }
	return slices.ContainsFunc(s.transcript.Turns, func(t *view.Turn) bool {
		return slices.ContainsFunc(t.Entries, isReply)
	})
}

// nextStep decides about a job whose subagent has no instance. It changes nothing.
func (j *job) nextStep(records []record.Record, workspace string) step {
	s := standingOf(j.task, records)
	if s.waiting == nil && s.turn == nil {
		return j.begin(s, workspace)
	}

	stopping := j.task.ending != ""
	ended := s.turn != nil && s.turn.Outcome != ""
	suspended := s.turn != nil && s.turn.Suspended != nil
	stuck := j.instances >= maxInstances && !ended

	switch {
	case j.crash != nil || stuck:
		return j.giveUp(s)

	case s.waiting != nil && stopping:
		next := finishWith(taskResult{outcome: j.task.ending})

		// The user's own words stay, for the subagent's next turn.
		if !j.task.fromUser() {
			next.add(&record.Withdrawn{Prompt: s.waiting.Seq})
		}
		return next

	case ended:
		return finishWith(taskResult{
			outcome:     s.turn.Outcome,
			text:        s.turn.LastWords(),
			err:         s.turn.Error,
			leftRunning: leftRunning(records),
		})

	case suspended && j.instances > 0 && !stopping:
		// This job's own instance has reached the cap on tokens. If the job has had no instance yet,
		// the suspension is an earlier one, and the turn is resumed below.
		return finishWith(taskResult{outcome: messages.Paused, err: s.turn.Suspended, suspended: true})
	}
	return j.resume(s, workspace)
}

// begin saves the task, unless there is no longer a reason to.
func (j *job) begin(s standing, workspace string) step {
	t := j.task

	switch {
	case t.recovering:
		// The earlier attempt had no effect, so its call may simply run again.
		return finishWith(taskResult{})
	case t.ending != "":
		return finishWith(taskResult{outcome: t.ending})
	case t.fromUser():
		// The user's message is saved before its job is made, so none is left to answer.
		return finishWith(taskResult{})
	}

	config := record.SubagentConfig{
		Workspace:    workspace,
		Instructions: cmp.Or(t.config.Instructions, s.config.Instructions),
		Model:        cmp.Or(t.config.Model, s.config.Model),
		Effort:       cmp.Or(t.config.Effort, s.config.Effort),
		Type:         cmp.Or(t.config.Type, s.config.Type),
		Worktree:     t.config.Worktree || s.config.Worktree,
	}
	if config.Type != s.config.Type && s.hasReplied() {
		return finishWith(failure(codeOverrideAfterCreate,
			"a subagent keeps the agent_type that it began with; leave it out, or use another name"))
	}

	// The model may be changed until the subagent has had a reply from one.
	changesModel := config.Model != s.config.Model || config.Effort != s.config.Effort
	if changesModel && s.hasReplied() {
		return finishWith(failure(codeOverrideAfterCreate,
			"a subagent keeps the model and effort that it began with; leave them out, or use another name"))
	}

	next := step{config: config}
	prompt := &record.Prompt{Text: t.text, Operation: t.operation}
	if config == s.config {
		next.add(prompt)
	} else {
		next.add(&config, prompt)
	}
	return next
}

// resume starts an instance for a job that has begun, and is not over.
func (j *job) resume(s standing, workspace string) step {
	t := j.task
	next := step{config: s.config}

	// The user's message steers a turn that was left open, since its caller may still want the answer.
	owesUser := t.fromUser() && (s.openTurn() != nil || s.waiting != nil)
	if t.ending == "" && (t.recovering || owesUser) {
		// An agent takes up work from before this process only when this record tells it to.
		next.add(&record.FinishRequested{})
	}

	// The conversation may have gone to another folder since the subagent last worked.
	if s.config.Workspace != workspace {
		next.config.Workspace = workspace
		next.add(new(next.config))
	}
	return next
}

// giveUp closes the turn of a subagent whose agent cannot, so that the subagent can be used again.
func (j *job) giveUp(s standing) step {
	result := failure(messages.CodeInternalError, "internal error in fx: the subagent made no progress")
	if j.crash != nil {
		result.err.Message = j.crash.Error()
	}
	return j.abandon(s, result)
}

// abandon finishes a job with a failure, and closes whatever the subagent has left open.
func (j *job) abandon(s standing, result taskResult) step {
	next := step{result: &result}
	if s.waiting != nil {
		next.add(&record.Withdrawn{Prompt: s.waiting.Seq})
	}

	open := s.openTurn()
	if open != nil {
		for _, call := range open.OpenCalls() {
			next.add(record.Interrupted(call.ID))
		}
		next.add(&record.TurnEnded{Outcome: messages.Failed, Error: result.err})
	}

	if s.turn != nil {
		result.text = s.turn.LastWords()

		// A crash after the job's own turn has completed does not spoil its answer.
		if s.turn.Outcome == messages.Completed {
			result.outcome = messages.Completed
			result.err = nil
		}
	}
	return next
}

// leftRunning returns the commands that a subagent has not seen end.
func leftRunning(records []record.Record) record.Terminals {
	var running record.Terminals

	for _, r := range records {
		result, ok := r.Body.(*record.Result)
		if !ok || result.Terminal == nil {
			continue
		}

		terminal := *result.Terminal
		running = slices.DeleteFunc(running, func(t record.Terminal) bool { return t.ID == terminal.ID })
		if !terminal.Ended {
			running = append(running, terminal)
		}
	}
	return running
}
