package keeper

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/screen"
	"github.com/fx/fx/pty/internal/spool"
	"github.com/fx/fx/pty/internal/usershell"
)

const (
	// stopGrace is the time between SIGTERM and SIGKILL.
	stopGrace, terminalGrace = 700 * time.Millisecond, 2 * time.Second
	// outputGrace is how long output may trail the shell's exit. A background job
	// can hold the pipe open for ever, so its end is not waited for.
	outputGrace = 50 * time.Millisecond
	// pipeCapacity is the most that a pipe can hold when its writer exits.
	pipeCapacity = 1 << 20
)

// command is one command in a keeper.
type command struct {
	spec    process.Spec
	tree    proctree.Tree
	shell   *exec.Cmd
	output  *os.File
	console *console // nil without a terminal
	started time.Time
	stops   chan time.Duration // the grace that a stop allows
	ended   chan struct{}

	mu      sync.Mutex
	status  process.Status
	changed chan struct{} // closed and replaced when status changes
}

// startCommand forks. The command leads a new session, with a terminal of its own
// or none, so it can neither take the user's keyboard nor hide its descendants.
func startCommand(spec process.Spec, invocation usershell.Invocation, screens *screen.Pool) (c *command, err error) {
	c = &command{
		spec: spec, started: time.Now(), stops: make(chan time.Duration, 1), ended: make(chan struct{}),
		status: process.Status{State: process.Running}, changed: make(chan struct{}),
		shell: &exec.Cmd{
			Path: invocation.Args[0], Args: invocation.Args, Dir: spec.Dir,
			Env:         append(invocation.Env, proctree.MarkerVariable+"="+spec.ID, "PWD="+spec.Dir),
			SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: spec.TTY},
		},
	}
	var sink *os.File
	if !spec.TTY {
		c.output, sink, err = os.Pipe()
	} else if c.console, sink, err = openConsole(screens); err == nil {
		c.output, c.shell.Stdin = c.console.master, sink
	}
	if err != nil {
		return nil, err
	}
	defer sink.Close()
	c.shell.Stdout, c.shell.Stderr = sink, sink // one file keeps the two in order
	if err := startWithScript(c.shell, invocation.Script); err != nil {
		if spec.TTY {
			c.console.close(screens)
		}
		return nil, errors.Join(err, c.output.Close())
	}
	c.tree = proctree.Of(c.shell.Process.Pid, spec.ID)
	return c, nil
}

func startWithScript(shell *exec.Cmd, script string) error {
	if script != "" {
		source, feed, err := os.Pipe()
		if err != nil {
			return err
		}
		defer source.Close()
		shell.ExtraFiles = []*os.File{source}
		go func() {
			_, _ = feed.WriteString(script) // fails only if the shell is gone
			_ = feed.Close()
		}()
	}
	return shell.Start()
}

// supervise sees the command to its end and returns its final status.
func (c *command) supervise(output *spool.Writer) process.Status {
	drained, exited := make(chan struct{}), make(chan struct{})
	go c.pump(output, sync.OnceFunc(func() { close(drained) }))
	go func() {
		_ = c.shell.Wait() // the state tells more than the error
		close(exited)
	}()
	var deadline <-chan time.Time
	if c.spec.TimeoutMS > 0 {
		deadline = time.After(time.Duration(c.spec.TimeoutMS) * time.Millisecond)
	}

	state, timedOut, gone := process.Stopped, false, true
	select {
	case <-exited:
		state = process.Completed
	case grace := <-c.stops:
		gone = proctree.Terminate(grace, c.tree)
	case <-deadline:
		timedOut, gone = true, proctree.Terminate(c.grace(), c.tree)
	}
	duration := time.Since(c.started)
	_ = c.output.SetReadDeadline(time.Now().Add(outputGrace)) // fails if the pump is done
	<-drained

	status := c.report()
	status.State, status.TimedOut, status.DurationMS = state, timedOut, duration.Milliseconds()
	if !gone {
		status.State, status.Problem = process.Lost, "some of its processes could not be ended"
		return status
	}
	<-exited
	if wait, _ := c.shell.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
		status.Signal = new(int(wait.Signal()))
	} else {
		status.ExitCode = new(wait.ExitStatus())
	}
	return status
}

func (c *command) grace() time.Duration {
	if c.spec.TTY {
		return terminalGrace
	}
	return stopGrace
}

// report is the status with the screen.
func (c *command) report() process.Status {
	status, _ := c.snapshot()
	if c.console != nil && status.Screen == nil {
		if status.Screen = c.console.view(); status.Screen == nil {
			status, _ = c.snapshot() // it has just ended
		}
	}
	return status
}

// stop returns when the command has ended.
func (c *command) stop(force bool) {
	grace := c.grace()
	if force {
		grace = 0
	}
	select {
	case c.stops <- grace:
	default:
	}
	<-c.ended
}

// snapshot returns the status, and a channel that closes when that is outdated.
func (c *command) snapshot() (process.Status, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.status
	if status.State == process.Running {
		status.DurationMS = time.Since(c.started).Milliseconds()
	}
	return status, c.changed
}

func (c *command) update(change func(*process.Status)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.status)
	close(c.changed)
	c.changed = make(chan struct{})
}
