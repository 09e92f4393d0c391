package rig

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// The size of a terminal at its start.
const (
	defaultColumns = 80
	defaultRows    = 24
)

// Process is a running fx. It is killed when its test ends. One goroutine at a time may wait for
// its output.
type Process struct {
	// Terminal is the user's side of the pseudo-terminal, if the process was started on one.
	Terminal *os.File

	rig     *Rig
	command *exec.Cmd
	stdout  *outputBuffer
	stderr  *outputBuffer
	// awaited is the offset in stdout at which the next Await starts to look.
	awaited int
	// ended is closed once the process has exited and all its output has been read.
	ended chan struct{}
}

// Outcome is how a run of fx ended.
type Outcome struct {
	Stdout string
	Stderr string
	// Status is the exit status, or -1 if a signal ended the process.
	Status int
	// Signal is the signal that ended the process, or 0.
	Signal syscall.Signal
}

// Run runs fx to its end, whatever its exit status.
func (r *Rig) Run(args ...string) Outcome {
	r.Helper()
	return r.Start(args...).Wait()
}

// Succeed runs a command that must exit with 0, and returns its standard output.
func (r *Rig) Succeed(args ...string) string {
	r.Helper()
	outcome := r.Run(args...)
	if outcome.Status != 0 {
		r.Fatalf("fx %s: %+v", strings.Join(args, " "), outcome)
	}
	return outcome.Stdout
}

// Start starts fx with an empty standard input.
func (r *Rig) Start(args ...string) *Process {
	r.Helper()
	return r.StartWithInput(nil, args...)
}

// StartWithInput starts fx with input as its standard input.
func (r *Rig) StartWithInput(input io.Reader, args ...string) *Process {
	r.Helper()
	p := r.newProcess(r.Binary(), args...)
	p.command.Stdin = input
	p.command.Stdout = p.stdout
	p.command.Stderr = p.stderr

	r.Must(p.command.Start())
	r.Cleanup(p.kill)
	go p.reap()
	return p
}

// StartOnTerminal starts fx on a pseudo-terminal that nothing emulates, so a test sees the raw
// bytes. All of them count as standard output.
func (r *Rig) StartOnTerminal(args ...string) *Process {
	r.Helper()
	p := r.newProcess(r.Binary(), args...)
	p.startOnTerminal(io.Discard)
	return p
}

func (r *Rig) newProcess(program string, args ...string) *Process {
	command := exec.Command(program, args...)
	command.Dir = r.Dir
	command.Env = r.Env
	return &Process{
		rig:     r,
		command: command,
		stdout:  newOutputBuffer(),
		stderr:  newOutputBuffer(),
		ended:   make(chan struct{}),
	}
}

// startOnTerminal starts the process on a new pseudo-terminal. Its output goes to screen before it
// goes to stdout, so whoever is woken by more output finds it on the screen.
func (p *Process) startOnTerminal(screen io.Writer) {
	r := p.rig
	r.Helper()
	p.command.Env = append([]string{"TERM=xterm-256color", "FX=" + r.Binary()}, r.Env...)

	terminal, err := pty.StartWithSize(p.command, &pty.Winsize{Cols: defaultColumns, Rows: defaultRows})
	r.Must(err)
	p.Terminal = terminal
	r.Cleanup(p.kill)

	go func() {
		// Reading a pseudo-terminal fails once the other side has been closed.
		_, _ = io.Copy(io.MultiWriter(screen, p.stdout), terminal)
		_ = terminal.Close()
		p.reap()
	}()
}

func (p *Process) reap() {
	_ = p.command.Wait() // Process.Wait reads ProcessState, which tells more than this error.
	close(p.ended)
}

// kill ends a process that is still running because its test failed half way.
func (p *Process) kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// PID returns the id of the process.
func (p *Process) PID() int {
	return p.command.Process.Pid
}

// IsRunning reports whether the process has yet to end.
func (p *Process) IsRunning() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Output returns every byte of standard output so far.
func (p *Process) Output() string {
	return p.stdout.String()
}

// Log returns every byte of standard error so far.
func (p *Process) Log() string {
	return p.stderr.String()
}

// Type sends keys to the process's terminal, in one write.
func (p *Process) Type(keys ...string) {
	p.rig.Helper()
	_, err := p.Terminal.WriteString(strings.Join(keys, ""))
	p.rig.Must(err)
}

// Await waits for each text in turn to appear on standard output. It looks only at what follows
// the last text that it found, in this call or an earlier one.
func (p *Process) Await(texts ...string) {
	p.rig.Helper()
	for _, text := range texts {
		at := -1
		found := p.waitFor(func() bool {
			at = p.stdout.index(p.awaited, text)
			return at >= 0
		})
		if !found {
			p.rig.Fatalf("fx never printed %q\n%s\n%s", text, p.situation(), p.describeOutput())
		}
		p.awaited = at + len(text)
	}
}

// AwaitLines waits until standard output has count lines. Unlike Await, it does not fail the test
// if the process ends first.
func (p *Process) AwaitLines(count int) {
	p.waitFor(func() bool { return strings.Count(p.Output(), "\n") >= count })
}

// waitFor tests a condition whenever standard output grows. It returns false if the condition is
// still false when the process has ended or waitTimeout has passed.
func (p *Process) waitFor(condition func() bool) bool {
	timeout := time.After(waitTimeout)
	for !condition() {
		select {
		case <-p.stdout.grew:
		case <-p.ended:
			return condition()
		case <-timeout:
			return condition()
		}
	}
	return true
}

// situation is that of the rig, after a line on whether the process has ended.
func (p *Process) situation() string {
	state := "is still running"
	if !p.IsRunning() {
		state = "has ended with " + p.command.ProcessState.String()
	}
	return fmt.Sprintf("%.60q %s\n%s", p.command.Args, state, p.rig.situation())
}

// describeOutput starts with the end of each stream, where the reason for a failure usually is.
func (p *Process) describeOutput() string {
	const maxEnd = 400
	stdout := p.stdout.String()
	stderr := p.stderr.String()

	return fmt.Sprintf("standard error ends with %q\nstandard output ends with %q\n%s\n%s",
		stderr[max(len(stderr)-maxEnd, 0):], stdout[max(len(stdout)-maxEnd, 0):], excerpt(stdout), excerpt(stderr))
}

// Stop sends a signal and waits for the process to end.
func (p *Process) Stop(signal syscall.Signal) Outcome {
	p.rig.Helper()
	_ = p.command.Process.Signal(signal) // The process may have ended by itself.
	return p.Wait()
}

// Wait waits for the process to end. It fails the test if fx hangs, or has reported a crash, a
// data race or a leaked goroutine on standard error.
func (p *Process) Wait() Outcome {
	p.rig.Helper()
	select {
	case <-p.ended:
	case <-time.After(waitTimeout):
		situation := p.situation()

		// SIGQUIT makes a Go program print the stack of every goroutine.
		_ = p.command.Process.Signal(syscall.SIGQUIT)
		<-p.ended
		p.rig.Fatalf("fx hangs\n%s\n%s\n%s", situation, excerpt(p.stdout.String()), p.stderr.String())
	}

	state := p.command.ProcessState
	outcome := Outcome{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: state.ExitCode()}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		outcome.Signal = status.Signal()
	}

	p.rig.Lacks(outcome.Stderr, "DATA RACE", "leaked goroutines", "goroutine 1 [")
	return outcome
}

// outputBuffer collects what a process writes, while the test reads it.
type outputBuffer struct {
	// grew holds a value if there has been a write since the last receive.
	grew chan struct{}

	mu   sync.Mutex
	data []byte
}

func newOutputBuffer() *outputBuffer {
	return &outputBuffer{grew: make(chan struct{}, 1)}
}

func (b *outputBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, data...)

	select {
	case b.grew <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (b *outputBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}

// index returns the offset of the first occurrence of text from offset on, or -1.
func (b *outputBuffer) index(offset int, text string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := bytes.Index(b.data[offset:], []byte(text))
	if at < 0 {
		return -1
	}
	return offset + at
}

// lineAt returns the line that starts at offset, with its newline, or "" if it is not complete.
func (b *outputBuffer) lineAt(offset int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	rest := b.data[offset:]
	return string(rest[:bytes.IndexByte(rest, '\n')+1])
}
