package keeper

// The keeper is the process that runs a conversation's commands, so that they can outlive fx. This
// file is what fx calls to use it.
//
// The ledger is the keeper's folder. It has a claim file for each command, which says what is known
// about it. A command is lost if its outcome cannot be known, as when its keeper was killed.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/usershell"
	"github.com/fx/fx/pty/sandbox"
)

// Options say where and how a Client runs commands.
type Options struct {
	// Dir is the keeper's folder. It is made when the first command starts.
	Dir string
	// Temporary is for a conversation that is not saved. Every command then ends with fx, even if
	// fx is killed, and Dir is removed.
	Temporary bool
	// Shell is the path of a bash or zsh, such as the one from LoginShell.
	Shell string
	// Environ is the environment that the shell starts from.
	Environ []string
	// SetupDir, if it exists, has files with lines of shell that run before each command, such as exports.
	SetupDir string
}

// LoginShell returns the shell that runs the user's commands.
func LoginShell(environ []string) string {
	return usershell.Login(environ)
}

// Client is fx's side of a keeper. Any goroutine may use it.
//
// It asks the keeper about live commands, and reads the ledger for the others. So it needs no
// keeper to tell what became of a command.
type Client struct {
	transport *transport
	ledger    ledger
	shell     *usershell.Shell
	setupDir  string

	// policy works out the sandbox's policy when a command first needs it. It is nil while there is
	// no sandbox.
	policy atomic.Pointer[func() (*sandbox.Policy, error)]
}

// NewClient returns a client without doing any work. A keeper starts with the first command.
func NewClient(options Options) *Client {
	// The variable tells programs that an agent runs them.
	environ := slices.Concat(options.Environ, []string{"AI_AGENT=fx"})
	return &Client{
		transport: &transport{dir: options.Dir, temporary: options.Temporary},
		ledger:    ledger{dir: options.Dir},
		shell:     usershell.New(options.Shell, environ),
		setupDir:  options.SetupDir,
	}
}

// Confine puts every later command in a sandbox, or in none if config is nil.
func (c *Client) Confine(config *sandbox.Config) {
	if config == nil {
		c.policy.Store(nil)
		return
	}

	policy := sync.OnceValues(config.Policy)
	c.policy.Store(&policy)
}

// CanConfine reports whether a command can be given a Confinement. It cannot once hooks have left lines to
// run before each command: those may export secrets, and without them it would be another command.
func (c *Client) CanConfine() bool {
	setup, fits := c.readSetup()
	return fits && setup == "" && sandbox.CanConfine()
}

// Reload has the shell's start-up files read again before the next command.
func (c *Client) Reload() {
	c.shell.Reload()
}

// StartupVersion changes whenever the shell's start-up files are read again, or are due to be. Their
// aliases can change what a command does, so the user's approval of a command holds for only one version.
func (c *Client) StartupVersion() string {
	return c.shell.Version()
}

// Start starts a command, unless its id has been used. The notice is usually empty. Otherwise it
// tells the model that the shell's start-up files could not be read.
func (c *Client) Start(ctx context.Context, spec process.Spec) (notice string, err error) {
	return c.start(ctx, spec, nil)
}

// start takes the worktree that the command is for, or nil.
func (c *Client) start(ctx context.Context, spec process.Spec, worktree *WorktreeClient) (notice string, err error) {
	policy, err := c.policyFor(spec)
	if err != nil {
		return "", fmt.Errorf("the settings ask for a sandbox, and it cannot be enforced: %w", err)
	}

	// The keeper is launched first, so that it starts up while the shell's start-up files run.
	if _, err := c.transport.connect(ctx, launchIfMissing); err != nil {
		return "", err
	}
	invocation, notice := c.invocationFor(ctx, spec)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}

	invocation.Env = commandEnviron(invocation.Env, spec.TTY)
	if worktree != nil {
		invocation.Env = worktree.Environ(invocation.Env)
	}
	if worktree != nil && policy != nil {
		policy = policy.In(worktree.Paths)
	}
	if policy != nil {
		// Zsh puts its here-documents where TMPPREFIX says, and ignores TMPDIR.
		invocation.Env = append(invocation.Env, "TMPDIR="+policy.Temp, "TMPPREFIX="+policy.Temp+"/zsh")
	}

	// A confinement allows less than any sandbox does.
	switch {
	case spec.Confinement != nil:
		invocation.Env = sandbox.ConfinedEnviron(invocation.Env)
		invocation.Args, err = sandbox.Confine(*spec.Confinement, invocation.Args)
		if err != nil {
			return "", err
		}
	case policy != nil:
		invocation.Args = policy.Wrap(invocation.Args)
	}

	// The request must not be interrupted, since the caller has to learn whether the command started.
	req := request{Verb: verbStart, Spec: &spec, Invocation: &invocation}
	if _, err := c.transport.call(context.WithoutCancel(ctx), req); err != nil {
		return "", err
	}
	return notice, nil
}

// policyFor returns the sandbox's policy, or nil if the command runs unconfined.
func (c *Client) policyFor(spec process.Spec) (*sandbox.Policy, error) {
	policy := c.policy.Load()
	if policy == nil || spec.Unconfined {
		return nil, nil
	}
	return (*policy)()
}

// invocationFor returns the way to run a command in its shell, and the notice for Start.
func (c *Client) invocationFor(ctx context.Context, spec process.Spec) (usershell.Invocation, string) {
	if direct := spec.Direct; direct != nil {
		return c.shell.Direct(direct.Args, direct.Env, direct.Stdin, direct.Stderr), ""
	}

	setup, fits := c.readSetup()
	if !fits {
		const tooLarge = "What hooks wrote to CLAUDE_ENV_FILE has more than 64 KiB, so commands run without it."
		invocation, notice := c.shellInvocation(ctx, spec)
		return invocation, strings.TrimSpace(notice + " " + tooLarge)
	}
	if setup == "" {
		return c.shellInvocation(ctx, spec)
	}

	// The lines travel in a variable, since they may hold secrets and the sandbox hides their files.
	spec.Command = `eval "$FX_SETUP"; unset FX_SETUP; ` + spec.Command
	invocation, notice := c.shellInvocation(ctx, spec)
	invocation.Env = slices.Concat(invocation.Env, []string{"FX_SETUP=" + setup})
	return invocation, notice
}

// readSetup returns the files of the setup folder as one script, in the order in which they were written.
// It returns false if they are too large for a variable, with which no command could start.
func (c *Client) readSetup() (string, bool) {
	const maxBytes = 64 << 10

	entries, _ := os.ReadDir(c.setupDir) // There seldom is one.

	var files []fs.FileInfo
	var size int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Size() > 0 {
			files = append(files, info)
			size += info.Size()
		}
	}
	if size > maxBytes {
		return "", false
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })

	var script strings.Builder
	for _, file := range files {
		lines, _ := os.ReadFile(filepath.Join(c.setupDir, file.Name())) // A hook may just be replacing it.
		script.WriteString(string(lines) + "\n")
	}
	return script.String(), true
}

func (c *Client) shellInvocation(ctx context.Context, spec process.Spec) (usershell.Invocation, string) {
	switch {
	case spec.Shell != "":
		// The command names its own shell. Clean asks for one without the user's start-up files.
		return c.shell.Other(spec.Shell, spec.Command, spec.Clean), ""
	case spec.Clean:
		return c.shell.Clean(spec.Command), ""
	case spec.Confinement != nil:
		return c.shell.Private(ctx, spec.Command)
	default:
		return c.shell.User(ctx, spec.Command, spec.Reload)
	}
}

// unattendedEnviron keeps programs from waiting for a person who is not there.
var unattendedEnviron = []string{
	"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GIT_TERMINAL_PROMPT=0",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
}

// outerTerminalVariables describe the terminal in which fx runs, which is not the command's.
var outerTerminalVariables = []string{
	"COLUMNS", "LINES", "TERM_PROGRAM", "TERMINFO", "TMUX", "TMUX_PANE", "STY", "GPG_TTY",
}

// commandEnviron returns a copy of environ that suits a command with or without a terminal. If a
// name occurs twice, the last value counts.
func commandEnviron(environ []string, hasTerminal bool) []string {
	if !hasTerminal {
		return slices.Concat(environ, unattendedEnviron)
	}

	environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(outerTerminalVariables, name)
	})
	return append(environ, "TERM=xterm-256color")
}

// Abandon makes sure that a command which has not started never will. It reports whether the
// command is known not to have run.
//
// Intended is when fx saved its decision to run the command. The claim files are not synced, so a
// missing one is proof only if the machine has been up since then.
func (c *Client) Abandon(id string, intended time.Time) (neverRan bool, err error) {
	if err := os.MkdirAll(c.ledger.dir, 0o700); err != nil {
		return false, err
	}

	verdict := entry{Abandoned: true}
	if intended.Before(proctree.BootTime()) {
		verdict = entry{Status: &process.Status{State: process.Lost, Problem: problemRestarted}}
	}

	err = c.ledger.claimAtomically(id, verdict)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}

	// A keeper or an earlier fx may have decided already, in the claim file or in the archive.
	verdict, err = c.ledger.read(id)
	if err != nil {
		return false, err
	}
	return verdict.Abandoned, nil
}

// Await returns the status of a command once it has printed more than seen bytes, or has ended.
// Seen may also be process.AtOnce, not to wait at all, or process.UntilEnd, to wait only for the end.
func (c *Client) Await(ctx context.Context, id string, seen int64) (process.Status, error) {
	resp, callErr := c.transport.call(ctx, request{Verb: verbAwait, ID: id, Seen: seen})
	if callErr == nil && resp.Status != nil {
		return *resp.Status, nil
	}

	claim, readErr := c.ledger.read(id)
	switch {
	case claim.Status != nil:
		return *claim.Status, nil
	case callErr != nil && !errors.Is(callErr, errNoKeeper):
		return process.Status{}, callErr
	case readErr != nil:
		return process.Status{}, readErr
	// The claim file was created, but its content never reached the disk.
	case claim.Spec == nil:
		return c.ledger.markLost(id, problemNoRecord), nil
	// This conversation is a fork, and the claim was copied while the command still ran.
	case !c.ledger.owns(claim):
		return c.ledger.markLost(id, problemCopied), nil
	}

	// No keeper has the command, and none saw it end. Reap does nothing if a new keeper is running,
	// so the command's processes may still have to be ended here.
	reaped := slices.Contains(c.Reap(), id)
	tree, mayBeLeft := c.ledger.leftovers(claim)
	if mayBeLeft && !reaped {
		proctree.Terminate(stopGrace, tree)
	}
	return c.ledger.markLost(id, problemKeeperKilled), nil
}

// Type sends keys to a terminal. It returns how many bytes were taken, and how much had been
// printed before them.
func (c *Client) Type(ctx context.Context, id, keys string) (accepted int, written int64, err error) {
	resp, err := c.transport.call(ctx, request{Verb: verbType, ID: id, Keys: []byte(keys)})
	if err != nil {
		return 0, 0, err
	}
	if resp.Status == nil {
		return 0, 0, process.ErrEnded
	}
	return resp.Accepted, resp.Status.Written, nil
}

// Yield notes that a command still runs although the tool call that started it has returned, so
// that Terminals lists it even after its end.
func (c *Client) Yield(id string) {
	_ = c.ledger.add(id, entry{Yielded: true})
}

// Stop ends a command and its descendants, also those that have outlived it. Force skips SIGTERM.
func (c *Client) Stop(ctx context.Context, id string, force bool) error {
	_, err := c.transport.call(ctx, request{Verb: verbStop, ID: id, Force: force})
	if err != nil && !errors.Is(err, errNoKeeper) {
		return err
	}

	// The keeper stops only live commands. One that ended by itself may have left processes behind.
	// They have its id as a marker in their environment, which also finds those that have detached
	// themselves.
	claim, _ := c.ledger.read(id)
	if claim.Status == nil || claim.Status.State != process.Completed {
		return nil
	}
	if tree, ok := c.ledger.leftovers(claim); ok {
		tree.Marker = id
		proctree.Terminate(stopGrace, tree)
	}
	return nil
}

// Output opens what a command has printed so far. The error for an unknown id is fs.ErrNotExist.
func (c *Client) Output(id string) (process.Output, error) {
	return c.ledger.openOutput(id)
}

// Terminal is a command as the ledger has it.
type Terminal struct {
	process.Spec
	Started time.Time
	PID     int
	// Yielded says that the command has outlived the call that started it.
	Yielded bool
	// Status has only its State while the command runs.
	Status process.Status
}

// Terminals returns the commands that run, have a terminal, or outlived their call, oldest first.
// Call Reap before it, or the commands of a killed keeper seem to be running.
func (c *Client) Terminals() []Terminal {
	var terminals []Terminal
	for _, id := range c.ledger.ids() {
		t := c.Terminal(id)
		if t == nil {
			continue
		}
		if t.isRunning() || t.TTY || t.Yielded {
			terminals = append(terminals, *t)
		}
	}

	slices.SortFunc(terminals, func(a, b Terminal) int { return a.Started.Compare(b.Started) })
	return terminals
}

// Terminal returns a command that this conversation has started, or nil if there is no such command.
func (c *Client) Terminal(id string) *Terminal {
	claim, err := c.ledger.read(id)
	if err != nil || !c.ledger.ranHere(claim) {
		return nil
	}

	t := &Terminal{
		Spec:    *claim.Spec,
		Started: time.UnixMilli(claim.StartedMS),
		Yielded: claim.Yielded,
		Status:  process.Status{State: process.Running},
	}
	if claim.Tree != nil {
		t.PID = claim.Tree.Leader.PID
	}
	if claim.Status != nil {
		t.Status = *claim.Status
	}
	return t
}

func (t Terminal) isRunning() bool {
	return t.Status.State == process.Running
}

// Reap ends what a killed keeper has left running, and returns the ids of the commands that were
// lost with it. It does nothing while a keeper lives.
func (c *Client) Reap() []string {
	if !MayHaveLive(c.ledger.dir) {
		return nil
	}
	lock, err := lockFolder(c.ledger.dir)
	if err != nil {
		return nil
	}
	defer lock.Close()

	return c.ledger.reap()
}

// Close stops the commands that must not outlive an orderly exit of fx, and returns them and those
// that live on. If this client has never reached the keeper, the commands are not its to stop.
func (c *Client) Close(ctx context.Context) (stopped, living []process.Spec, err error) {
	var resp response
	if c.transport.hasConnected() {
		resp, err = c.release(ctx, spareTerminals)
	}

	if c.transport.temporary {
		err = errors.Join(err, os.RemoveAll(c.ledger.dir))
	}
	return resp.Stopped, resp.Living, err
}

// Leave lets go of the keeper and stops nothing. A keeper without a live command has exited when
// Leave returns, unless another client is connected to it.
func (c *Client) Leave() {
	if !c.transport.hasConnected() {
		return
	}

	willExit := !slices.ContainsFunc(c.Terminals(), Terminal.isRunning)
	c.transport.disconnect()
	if willExit {
		c.transport.waitForExit()
	}
}

// StopAll ends every command, terminals included.
func (c *Client) StopAll(ctx context.Context) error {
	c.Reap()
	_, err := c.release(ctx, includeTerminals)
	return err
}

// release stops the commands without a terminal, or all of them, and lets go of the keeper. If that
// leaves the keeper with nothing to do, it waits for the keeper to exit.
func (c *Client) release(ctx context.Context, stopTerminals bool) (response, error) {
	resp, err := c.transport.call(ctx, request{Verb: verbRelease, Force: stopTerminals})
	if errors.Is(err, errNoKeeper) {
		return response{}, nil
	}
	if err != nil {
		return response{}, err
	}

	c.transport.disconnect()
	if len(resp.Living) == 0 {
		c.transport.waitForExit()
	}
	return resp, nil
}
