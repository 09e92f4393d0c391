package hooks

// This file runs one hook through the keeper, at most once: its intent is on disk before it starts, and its
// output is saved when it has ended.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

const (
	defaultTimeout    = 10 * time.Minute
	promptTimeout     = 30 * time.Second
	sessionEndTimeout = 1500 * time.Millisecond
	// keeperTimeout is how long it may take to stop a hook.
	keeperTimeout = 10 * time.Second

	// maxOutputBytes is how much is read of each of a hook's two outputs.
	maxOutputBytes = 4 << 20

	// EnvFolder is the part of the Folder with the files whose lines run before each later command.
	EnvFolder = "env"
)

// job is one hook on one occasion.
type job struct {
	hook     config.Hook
	occasion Occasion
	// call is nil unless the event is about one.
	call *shownCall
}

// key goes by the command alone, so that a change to a hook's other keys does not make it run again.
func (j job) key() string {
	identity := j.hook.Line()
	if j.call != nil {
		identity += "\x00" + j.call.path
	}
	return fmt.Sprintf("%s/%s/%.12s", j.occasion.Event, j.occasion.Key, workspace.Hash([]byte(identity)))
}

// envName names CLAUDE_ENV_FILE. A hook gets the same file, emptied, whenever it runs for the same source, so
// that its lines do not pile up with each resume.
func (j job) envName() string {
	return fmt.Sprintf("%s/%.12s-%s", EnvFolder, workspace.Hash([]byte(j.hook.Line())), j.occasion.Subject)
}

func (j job) agent() string { return cmp.Or(j.occasion.Agent.Subagent, record.MainAgent) }

func (j job) timeout() time.Duration {
	switch {
	case j.hook.TimeoutMS > 0:
		return time.Duration(j.hook.TimeoutMS) * time.Millisecond
	case j.hook.Event == config.UserPromptSubmit:
		return promptTimeout
	case j.hook.Event == config.SessionEnd:
		return sessionEndTimeout
	}
	return defaultTimeout
}

// isRecorded is false in the background, where the user works on meanwhile.
func (j job) isRecorded() bool { return j.occasion.Recorded && !j.hook.Async }

// ledger has the latest attempt at each job, by its key.
type ledger struct {
	mu       sync.Mutex
	attempts map[string]*attempt
	// results are those of the calls whose hooks have started, until the calls are over.
	results map[messages.CallID]*record.Result
}

type attempt struct {
	operation string
	intended  time.Time
	// ended is guarded by the ledger's lock.
	ended *record.HookEnded
}

// claim returns the latest attempt at a job. If that is void, which is nil or one that never ran, it makes
// a new one for the caller to start.
func (l *ledger) claim(key string, void *attempt) (latest *attempt, isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.attempts[key] != void {
		return l.attempts[key], false
	}
	l.attempts[key] = &attempt{operation: actors.NewID(), intended: time.Now()}
	return l.attempts[key], true
}

func (l *ledger) endOf(a *attempt) *record.HookEnded {
	l.mu.Lock()
	defer l.mu.Unlock()
	return a.ended
}

func (l *ledger) end(a *attempt, ended *record.HookEnded) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.ended = ended
}

// execute returns what became of a job, and starts it unless an earlier attempt has. It returns nil if
// there is nothing to act on.
func (r *Runner) execute(ctx context.Context, j job) *record.HookEnded {
	var void *attempt
	for {
		latest, isNew := r.ledger.claim(j.key(), void)
		if isNew {
			return r.follow(ctx, j, latest, r.start)
		}

		if ended := r.ledger.endOf(latest); ended != nil {
			// What a hook in the background had to say was passed on when it ended.
			if j.hook.Async {
				return nil
			}
			return ended
		}

		// If it is not known whether the attempt ran, it is taken to have.
		if neverRan, _ := r.deps.Workspace.Commands.Abandon(latest.operation, latest.intended); !neverRan {
			return r.follow(ctx, j, latest, r.pickUp)
		}
		void = latest
	}
}

// follow begins with an attempt in one of two ways, waits for its end, and saves that.
func (r *Runner) follow(
	ctx context.Context, j job, a *attempt, begin func(context.Context, job, *attempt) error,
) *record.HookEnded {
	var status process.Status
	err := begin(ctx, j, a)
	if err == nil {
		status, err = r.await(ctx, a.operation)
	}

	// If fx is exiting or the agent has failed, the hook runs on and will be picked up.
	isLeft := err != nil && ctx.Err() != nil && !wasCancelled(ctx)
	if recorder := r.recorder(j); recorder != nil && isLeft {
		recorder.Suspend(a.operation)
	} else if recorder != nil {
		recorder.End(a.operation)
	}
	if isLeft {
		return nil
	}

	ended := &record.HookEnded{Operation: a.operation, Status: status}
	if err != nil {
		ended.Status = process.Status{State: process.Lost, Problem: err.Error()}
	}
	if ended.Status.State == process.Completed {
		r.readOutput(ended)
	}

	r.deps.Journal.Append(j.agent(), ended)
	r.ledger.end(a, ended)

	// Until the record is on disk, the file is the only copy of what the hook has said.
	if ended.Stderr == "" || r.deps.Journal.Sync() == nil {
		r.deps.Folder.Remove(stderrName(a.operation))
	}
	r.deps.Folder.Remove(inputName(a.operation))
	return ended
}

func (r *Runner) start(ctx context.Context, j job, a *attempt) error {
	deps := r.deps

	r.appendIntent(j, a)
	if err := deps.Journal.Sync(); err != nil {
		return fmt.Errorf("fx could not first save that it was about to run: %w", err)
	}

	input, err := r.input(j)
	if err == nil {
		err = deps.Folder.Write(inputName(a.operation), input)
	}
	if err == nil && j.hook.Event == config.SessionStart {
		err = deps.Folder.Write(j.envName(), nil)
	}
	if err != nil {
		return fmt.Errorf("its input could not be written: %w", err)
	}

	if j.hook.StatusMessage != "" {
		r.publish(statusTopic, j.hook.StatusMessage)
	}
	r.beginRecording(ctx, j, a)

	_, err = r.workspaceOf(j.occasion).Commands.Start(ctx, r.spec(j, a.operation))
	if err == nil {
		return nil
	}

	// The keeper may have died just after it started the hook.
	if neverRan, _ := deps.Workspace.Commands.Abandon(a.operation, time.Now()); !neverRan {
		return nil
	}
	return fmt.Errorf("it could not be started: %w", err)
}

// appendIntent holds the lock throughout, so that no hook of a call starts before the call's result is saved.
func (r *Runner) appendIntent(j job, a *attempt) {
	l := &r.ledger
	l.mu.Lock()
	defer l.mu.Unlock()

	intent := &record.HookStarted{
		Key:       j.key(),
		Operation: a.operation,
		Command:   j.hook.Line(),
		Recorded:  j.isRecorded(),
	}
	if call := j.call; intent.Recorded && call != nil && call.Result != nil && l.results[call.ID] == nil {
		intent.Result = call.Result
		l.results[call.ID] = call.Result
	}
	r.deps.Journal.Append(j.agent(), intent)
}

// SavedResult returns the result that a call had when its hooks started, or nil. It must not be changed.
func (r *Runner) SavedResult(call messages.CallID) *record.Result {
	if r == nil {
		return nil
	}

	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	return r.ledger.results[call]
}

// ForgetResult lets go of the saved result of a call that is over.
func (r *Runner) ForgetResult(call messages.CallID) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	delete(r.ledger.results, call)
}

// pickUp begins with an attempt that an earlier process, or an earlier instance of the agent, has started.
func (r *Runner) pickUp(ctx context.Context, j job, a *attempt) error {
	r.beginRecording(ctx, j, a)
	return nil
}

// recorder returns nil if the job's changes are not recorded.
func (r *Runner) recorder(j job) workspace.Recorder {
	if !j.isRecorded() {
		return nil
	}
	return r.workspaceOf(j.occasion).Recorder
}

func (r *Runner) beginRecording(ctx context.Context, j job, a *attempt) {
	if recorder := r.recorder(j); recorder != nil {
		recorder.Begin(ctx, workspace.RecordedCommand{ID: a.operation, Text: j.hook.Line()})
	}
}

func (r *Runner) spec(j job, operation string) process.Spec {
	root := r.workspaceOf(j.occasion).Root()
	direct := &process.Direct{
		Args:   []string{"/bin/sh", "-c", j.hook.Command},
		Env:    []string{"CLAUDE_PROJECT_DIR=" + root},
		Stdin:  r.deps.Folder.Path(inputName(operation)),
		Stderr: r.deps.Folder.Path(stderrName(operation)),
	}

	// A shell expands the variable itself, and so never takes the folder's name for code.
	if j.hook.Args != nil {
		direct.Args = nil
		for _, word := range append([]string{j.hook.Command}, j.hook.Args...) {
			direct.Args = append(direct.Args, strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", root))
		}
	}
	if j.hook.Event == config.SessionStart {
		direct.Env = append(direct.Env, "CLAUDE_ENV_FILE="+r.deps.Folder.Path(j.envName()))
	}

	return process.Spec{
		ID:         operation,
		Command:    j.hook.Line(),
		Dir:        root,
		TimeoutMS:  j.timeout().Milliseconds(),
		Unconfined: true,
		Direct:     direct,
	}
}

// await stops the hook if the user cancels.
func (r *Runner) await(ctx context.Context, operation string) (process.Status, error) {
	commands := r.deps.Workspace.Commands

	status, err := commands.Await(ctx, operation, process.UntilEnd)
	if err == nil || !wasCancelled(ctx) {
		return status, err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keeperTimeout)
	defer cancel()

	const force = false
	if err := commands.Stop(ctx, operation, force); err != nil {
		return process.Status{}, err
	}
	return commands.Await(ctx, operation, process.UntilEnd)
}

func wasCancelled(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), actors.ErrInterrupted)
}

// readOutput leaves out what cannot be read. The exit status still counts.
func (r *Runner) readOutput(ended *record.HookEnded) {
	w := r.deps.Workspace

	stderr, _, _ := w.ReadStart(r.deps.Folder.Path(stderrName(ended.Operation)), maxOutputBytes)
	ended.Stderr = string(stderr)

	output, err := w.Commands.Output(ended.Operation)
	if err != nil {
		return
	}
	defer output.Close()

	stdout, _ := io.ReadAll(io.NewSectionReader(output, 0, min(output.Size(), maxOutputBytes)))
	ended.Stdout = string(stdout)
}

func inputName(operation string) string  { return operation + ".in" }
func stderrName(operation string) string { return operation + ".err" }
