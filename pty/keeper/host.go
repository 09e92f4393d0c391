package keeper

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/spool"
	"github.com/fx/fx/pty/internal/usershell"
)

// unattended keeps programs from waiting for a person who is not there.
var unattended = []string{
	"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GIT_TERMINAL_PROMPT=0",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
}

// Options say where and how a Host runs commands.
type Options struct {
	// Dir is the keeper's folder. It is made when the first command starts.
	Dir string
	// Temporary removes Dir, and ends every command, however fx ends.
	Temporary bool
	Shell     string
	Environ   []string
}

// LoginShell returns the shell that runs the user's commands.
func LoginShell() string { return usershell.Login() }

// Host is fx's side of a keeper. Any goroutine may use it.
type Host struct {
	client client
	ledger ledger
	shell  *usershell.Shell
}

// NewHost does no work: a keeper starts with the first command.
func NewHost(options Options) *Host {
	return &Host{
		client: client{dir: options.Dir, temporary: options.Temporary},
		ledger: ledger(options.Dir),
		shell:  usershell.New(options.Shell, append(slices.Clip(options.Environ), "AI_AGENT=fx")),
	}
}

// Start starts a command, unless its id has been used. The notice is for the model.
func (h *Host) Start(ctx context.Context, spec process.Spec) (notice string, err error) {
	// The keeper starts up while the shell's start-up files run.
	if _, err := h.client.connect(ctx, true); err != nil {
		return "", err
	}
	invocation := h.shell.Clean(spec.Command)
	if !spec.Clean {
		invocation, notice = h.shell.User(ctx, spec.Command)
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	invocation.Env = slices.Concat(invocation.Env, unattended)
	// Not to be interrupted: the caller must learn whether the command started.
	conn, _, err := h.client.call(context.WithoutCancel(ctx), request{Verb: verbStart, Spec: &spec, Invocation: &invocation}, true)
	if err != nil {
		return "", err
	}
	return notice, conn.Close()
}

// Abandon makes sure that a command which has not started never will. It reports
// whether the command is known not to have run. The claim files are not synced,
// so that is known only if the machine has been up since the intent was saved.
func (h *Host) Abandon(id string, intended time.Time) (neverRan bool, err error) {
	if err := os.MkdirAll(string(h.ledger), 0o700); err != nil {
		return false, err
	}
	verdict := entry{Abandoned: true}
	if intended.Before(proctree.BootTime()) {
		verdict = entry{Status: &process.Status{State: process.Lost, Problem: "the machine was restarted"}}
	}
	if err := h.ledger.claim(id, verdict); !errors.Is(err, fs.ErrExist) {
		return err == nil && verdict.Abandoned, err
	}
	claimed, err := h.ledger.read(id)
	return claimed.Abandoned, err
}

// Watch calls report with the status of a command, and again when it changes. It
// returns after the final one.
func (h *Host) Watch(ctx context.Context, id string, report func(process.Status)) error {
	conn, answer, err := h.client.call(ctx, request{Verb: verbWatch, ID: id}, false)
	if err != nil && !errors.Is(err, errNoKeeper) {
		return err
	}
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	}
	for err == nil && answer.Status != nil {
		if report(*answer.Status); answer.Status.State != process.Running {
			return nil
		}
		answer, err = receive[response](conn)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	status, err := h.outcome(id)
	if err == nil {
		report(status)
	}
	return err
}

// outcome is the final status of a command that no keeper has. If its keeper was
// killed, it ends what is left of the command.
func (h *Host) outcome(id string) (process.Status, error) {
	claimed, err := h.ledger.read(id)
	if err != nil {
		return process.Status{}, err
	}
	if claimed.Status != nil {
		return *claimed.Status, nil
	}
	if claimed.Tree != nil && time.UnixMilli(claimed.StartedMS).After(proctree.BootTime()) {
		proctree.Terminate(stopGrace, *claimed.Tree)
	}
	lost := process.Status{State: process.Lost, Problem: "the process that kept it was killed"}
	if output, err := h.Output(id); err == nil {
		lost.Written = output.Size()
		_ = output.Close()
	}
	_ = h.ledger.add(id, entry{Status: &lost}) // without it, the next fx finds the same
	return lost, nil
}

// Stop ends a command and its descendants. Force skips SIGTERM.
func (h *Host) Stop(ctx context.Context, id string, force bool) error {
	conn, _, err := h.client.call(ctx, request{Verb: verbStop, ID: id, Force: force}, false)
	if errors.Is(err, errNoKeeper) {
		return nil // whoever watches it has found out
	} else if err != nil {
		return err
	}
	return conn.Close()
}

// Output opens what a command has printed so far. The error for an unknown id is
// fs.ErrNotExist.
func (h *Host) Output(id string) (process.Output, error) {
	if filepath.Base(id) != id {
		return nil, fs.ErrNotExist
	}
	if _, err := os.Stat(h.ledger.claimPath(id)); err != nil {
		return nil, err
	}
	return spool.Open(h.ledger.outputPath(id))
}

// Close stops the commands that must not outlive an orderly exit of fx. If this
// process has had nothing to do with the keeper, they are not its to stop.
func (h *Host) Close(ctx context.Context) (err error) {
	if h.client.joined() {
		err = h.client.release(ctx)
	}
	if h.client.temporary {
		err = errors.Join(err, os.RemoveAll(h.client.dir))
	}
	return err
}

// StopAll ends every command of the keeper in dir, if there is one.
func StopAll(ctx context.Context, dir string) error { return (&client{dir: dir}).release(ctx) }
