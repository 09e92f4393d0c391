package shell

// This file starts and stops commands, and picks them up again after fx has crashed.
//
// Commands run in the keeper, a separate process that outlives fx. Before a command starts, the runner
// saves an intent, a record of what is about to run, whose Operation becomes the command's id. So a later
// fx can ask what became of the command, and never runs it twice.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

const (
	// defaultTimeout is how long a command without a terminal may run. One with a terminal has no
	// default limit.
	defaultTimeout = 10 * time.Minute
	// keeperTimeout is how long it may take to stop a command, or to learn its status.
	keeperTimeout = 10 * time.Second
)

func (in *invocation) prepareRun() (*tool.Plan, error) {
	r := in.request
	w := in.call.Workspace

	if r.TTY && !in.config.OfferTerminals {
		const message = "This conversation is not saved, so it has no terminals. Run the command without tty."
		return nil, refuse("unavailable", message)
	}

	dir, err := w.Resolve(cmp.Or(r.Dir, "."))
	if err != nil {
		return nil, err
	}
	info, err := w.Files.Stat(dir.Real)
	if err != nil || !info.IsDir() {
		return nil, tool.Invalid("shell: cwd %s is not a folder.", dir.Shown)
	}

	command := describeCommand(w, r.Command, dir.Real)
	command.TTY = r.TTY
	command.Shell = r.Shell.Path
	command.Reload = r.Reload
	command.MayConfine = !r.TTY && !r.Reload && !strings.Contains(r.Command, unconfinedComment)
	in.waitForDestruction(command.Line)

	return &tool.Plan{
		Action: policy.Action{Command: command},
		Dir:    dir.Real,
		BuildIntent: func() (*record.Intent, error) {
			intended := &record.Command{Text: r.Command, Dir: dir.Real, Confined: in.call.Confinement != nil}
			intended.OnlyReads = intended.Confined || command.Line.OnlyReads()
			return &record.Intent{Command: intended}, nil
		},
		Run: in.run,
	}, nil
}

// describeCommand works out what the reviewer, which decides whether a call may run, needs to know about a
// command line. The reviewer reads no files itself.
func describeCommand(w *workspace.Workspace, line, dir string) *policy.Command {
	command := &policy.Command{
		Text: line,
		Dir:  dir,
		Line: shellscan.Analyse(line, dir, w.Paths.Home, w.ShellPaths()),
	}

	// Commands is nil in a workspace that cannot run any. The version is that of the shell's
	// start-up files, whose aliases and functions can change what a line does.
	if w.Commands != nil {
		command.StartUp = w.Commands.StartupVersion()
	}

	// A push may not name its branch, so the reviewer is told the current one.
	pushes := func(c shellscan.Command) bool { return strings.HasPrefix(c.Plain, "git push") }
	if slices.ContainsFunc(command.Line.Commands, pushes) {
		command.Branch = w.Repository(dir).Head().Describe()
	}
	return command
}

// timeoutMS returns how long a command may run, or 0 for ever. Limit is Config.MaxTimeout.
func timeoutMS(r request, limit time.Duration) int64 {
	switch {
	case limit > 0 && r.TimeoutMS > 0:
		return min(r.TimeoutMS, limit.Milliseconds())
	case limit > 0:
		return limit.Milliseconds()
	case r.TimeoutMS > 0 || r.TTY:
		return r.TimeoutMS
	}
	return defaultTimeout.Milliseconds()
}

// intended returns the command that the call's saved intent names.
func (in *invocation) intended() record.Terminal {
	intent := in.call.Intent
	return record.Terminal{
		ID:       intent.Operation,
		Command:  intent.Command.Text,
		Dir:      intent.Command.Dir,
		TTY:      in.request.TTY,
		Confined: intent.Command.Confined,
	}
}

func (in *invocation) run(ctx context.Context) (*record.Result, error) {
	r := in.request
	command := in.intended()

	endRecording := in.recordRun(ctx)
	defer endRecording()

	notice, err := in.commands.Start(ctx, process.Spec{
		ID:        command.ID,
		Command:   command.Command,
		Dir:       command.Dir,
		TTY:       command.TTY,
		TimeoutMS: timeoutMS(r, in.config.MaxTimeout),
		Clean:     r.Profile == "clean" || r.Shell.Clean,
		Shell:     r.Shell.Path,
		Reload:    r.Reload,

		Confinement: in.call.Confinement,
	})
	if err == nil {
		return in.follow(ctx, command, notice)
	}
	if ctx.Err() != nil {
		return nil, err
	}

	// The keeper may have died just after it started the command. Abandon tells whether it did, and
	// if not, makes sure that the command never starts. It takes the time of the intent, to tell
	// whether the machine has restarted since, and this intent has only just been saved.
	neverRan, _ := in.commands.Abandon(command.ID, time.Now())
	if neverRan {
		return nil, refuse("unavailable", "Not run: "+err.Error()+".")
	}
	return in.follow(ctx, command, "")
}

// recover picks up a command that an earlier attempt may have started. It returns nil and no error
// if the command never ran, and the runner then starts the call again.
func (in *invocation) recover(ctx context.Context) (*record.Result, error) {
	// An intent without a command is to type keys. Nothing records whether they were typed.
	if in.call.Intent.Command == nil {
		return nil, tool.ErrUnknownOutcome
	}
	command := in.intended()

	neverRan, err := in.commands.Abandon(command.ID, in.call.IntendedAt)
	if neverRan {
		return nil, nil
	}
	if err != nil {
		return nil, tool.ErrUnknownOutcome
	}

	endRecording := in.recordRun(ctx)
	defer endRecording()

	// Ending is empty while the turn goes on. Otherwise it says why the turn is being stopped.
	switch in.call.Ending {
	case "":
		return in.follow(ctx, command, "")
	case messages.Interrupted:
		// The turn will not be resumed, as after a new prompt or a move to another workspace. The
		// user has not asked to stop the command, so it is reported as it is, without a wait.
		in.request.YieldMS = new(int64(0))
		return in.follow(ctx, command, "")
	default:
		return in.stop(ctx, command, stoppedByCancel)
	}
}

// follow waits for a command that has just been started. A cancel stops the command, because the
// model would never learn its id. The notice is a remark for the model about the start, or "".
func (in *invocation) follow(ctx context.Context, command record.Terminal, notice string) (*record.Result, error) {
	w := in.newWait(command)
	status, err := w.run(ctx)

	if wasCancelled(ctx) {
		return in.stop(ctx, command, stoppedByCancel)
	}
	if err != nil {
		const advice = "It may have partly run. Check its effects before you repeat it."
		return nil, tool.Advised(advice, "fx lost track of the command: %w", err)
	}

	// Yield records that the command has outlived its call.
	if status.State == process.Running {
		in.commands.Yield(command.ID)
	}
	return in.result(command, status, callOutcome{notice: notice, matched: w.matched()}), nil
}

// wasCancelled reports whether the user has cancelled the turn. The context also ends when fx
// exits, but that must not stop a command.
func wasCancelled(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), actors.ErrInterrupted)
}

// stop ends a command and reports its last output. It does so even if ctx has ended.
func (in *invocation) stop(ctx context.Context, command record.Terminal, by stopper) (*record.Result, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keeperTimeout)
	defer cancel()

	if err := in.commands.Stop(ctx, command.ID, in.request.Force); err != nil {
		return nil, tool.ErrUnknownOutcome
	}
	status, err := in.config.Terminals.Next(ctx, command.ID, process.UntilEnd)
	if err != nil {
		return nil, tool.ErrUnknownOutcome
	}
	return in.result(command, status, callOutcome{stoppedBy: by}), nil
}
