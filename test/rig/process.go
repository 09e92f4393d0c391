package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// Process is a running fx.
type Process struct {
	rig     *Rig
	command *exec.Cmd
	// Terminal is the keyboard of a process that was started on one.
	Terminal *os.File

	stdout, stderr transcript
	awaited        int // how much of stdout Await has gone past
	ended          chan struct{}
}

// transcript is output that can be waited for.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
	grew chan struct{}
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.grew <- struct{}{}:
	default:
	}
	return t.text.Write(data)
}

func (t *transcript) String() string { return t.from(0) }

func (t *transcript) from(offset int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text.Bytes()[offset:])
}

// lineAt returns the line that starts at an offset, as far as it has come.
func (t *transcript) lineAt(offset int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(t.text.Bytes()[offset:]) {
		return string(line)
	}
	return ""
}

// Outcome is how a run of fx ended.
type Outcome struct {
	Stdout, Stderr string
	Status         int // -1 if it died of a signal
	Signal         syscall.Signal
}

// Run runs fx to its end.
func (r *Rig) Run(arguments ...string) Outcome {
	r.Helper()
	return r.Start(arguments...).Wait()
}

// Succeed is Run for a command that must exit with 0. It returns standard output.
func (r *Rig) Succeed(arguments ...string) string {
	r.Helper()
	outcome := r.Run(arguments...)
	if outcome.Status != 0 {
		r.Fatalf("fx %s: %+v", strings.Join(arguments, " "), outcome)
	}
	return outcome.Stdout
}

// Start starts fx without input.
func (r *Rig) Start(arguments ...string) *Process {
	r.Helper()
	return r.StartWithInput(nil, arguments...)
}

// StartWithInput starts fx with a pipe from input as its standard input.
func (r *Rig) StartWithInput(input io.Reader, arguments ...string) *Process {
	r.Helper()
	p := r.prepare(arguments)
	p.command.Stdin, p.command.Stdout, p.command.Stderr = input, &p.stdout, &p.stderr
	r.Must(p.command.Start())
	p.watch(func() {})
	return p
}

// StartOnTerminal starts fx on a terminal of 80 by 24. All its output counts as Stdout.
func (r *Rig) StartOnTerminal(arguments ...string) *Process {
	r.Helper()
	return r.prepare(arguments).onTerminal(func(*os.File) io.Writer { return io.Discard })
}

// onTerminal starts the process. Its output also goes to what viewer returns.
func (p *Process) onTerminal(viewer func(keyboard *os.File) io.Writer) *Process {
	r := p.rig
	r.Helper()
	p.command.Env = append([]string{"TERM=xterm-256color", "FX=" + r.Binary()}, r.Env...)
	var err error
	p.Terminal, err = pty.StartWithSize(p.command, &pty.Winsize{Cols: 80, Rows: 24})
	r.Must(err)
	output := io.MultiWriter(viewer(p.Terminal), &p.stdout)
	p.watch(func() {
		_, _ = io.Copy(output, p.Terminal) // it ends with an error when fx does
		_ = p.Terminal.Close()
	})
	return p
}

func (r *Rig) prepare(arguments []string) *Process {
	p := &Process{rig: r, command: exec.Command(r.Binary(), arguments...), ended: make(chan struct{})}
	p.command.Dir, p.command.Env, p.stdout.grew = r.Dir, r.Env, make(chan struct{}, 1)
	return p
}

func (p *Process) watch(drain func()) {
	go func() {
		drain()
		_ = p.command.Wait() // the state tells more than the error
		close(p.ended)
	}()
	p.rig.Cleanup(func() {
		_ = p.command.Process.Kill() // if the test failed half way
		<-p.ended
	})
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.command.Process.Pid }

// Output returns every byte of standard output so far.
func (p *Process) Output() string { return p.stdout.String() }

// Await waits for each text in turn to appear on standard output.
func (p *Process) Await(texts ...string) {
	p.rig.Helper()
	timeout := time.After(patience)
	for ended := false; len(texts) > 0; {
		if at := strings.Index(p.stdout.from(p.awaited), texts[0]); at >= 0 {
			p.awaited, texts = p.awaited+at+len(texts[0]), texts[1:]
			continue
		} else if ended {
			p.rig.Fatalf("fx never printed %q, but:\n%s\n%s", texts[0], excerpt(p.stdout.String()), excerpt(p.stderr.String()))
		}
		select {
		case <-p.stdout.grew:
		case <-p.ended:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

// AwaitLines waits until standard output has some lines, or the process has ended.
func (p *Process) AwaitLines(count int) {
	for timeout := time.After(patience); strings.Count(p.stdout.String(), "\n") < count; {
		select {
		case <-p.stdout.grew:
		case <-p.ended:
			return
		case <-timeout:
			return
		}
	}
}

// Stop sends a signal and waits for the end.
func (p *Process) Stop(signal syscall.Signal) Outcome {
	p.rig.Helper()
	_ = p.command.Process.Signal(signal) // it may have ended by itself
	return p.Wait()
}

// Wait waits for the end.
func (p *Process) Wait() Outcome {
	p.rig.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.command.Process.Signal(syscall.SIGQUIT)
		<-p.ended
		p.rig.Fatalf("fx hangs:\n%s\n%s", excerpt(p.stdout.String()), p.stderr.String())
	}
	outcome := Outcome{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: p.command.ProcessState.ExitCode()}
	if status, _ := p.command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		outcome.Signal = status.Signal()
	}
	p.rig.Lacks(outcome.Stderr, "DATA RACE", "leaked goroutines", "goroutine 1 [")
	return outcome
}

// Result is what `fx ask --json` prints.
type Result struct {
	Output      string
	FinalOutput string `json:"final_output"`
	ExitCode    int    `json:"exit_code"`
	Model       string
	SessionID   string `json:"session_id"`
	Steps       int
	ToolCalls   []struct {
		Name, Status string
		Error        struct{ Category, Code string }
	} `json:"tool_calls"`
	Usage    json.RawMessage
	Error    string
	Message  string `json:"error_message"`
	Recovery struct{ State string }

	Stderr string `json:"-"`
}

// Statuses returns "success", or the code of the error, for each tool call.
func (r Result) Statuses() (statuses []string) {
	for _, call := range r.ToolCalls {
		if call.Status == "success" {
			statuses = append(statuses, call.Status)
		} else {
			statuses = append(statuses, call.Error.Code)
		}
	}
	return statuses
}

// Try runs `fx ask --json`.
func (r *Rig) Try(arguments ...string) Result {
	r.Helper()
	outcome := r.Run(append([]string{"ask", "--json"}, arguments...)...)
	if outcome.Stdout == "" {
		r.Fatalf("fx ask printed no result: %+v", outcome)
	}
	result := Decode[Result](r, outcome.Stdout)
	result.Stderr = outcome.Stderr
	Equal(r, "exit status", outcome.Status, result.ExitCode)
	return result
}

// Ask is Try for a turn that must complete.
func (r *Rig) Ask(arguments ...string) Result {
	r.Helper()
	result := r.Try(arguments...)
	if result.ExitCode != 0 {
		r.Fatalf("fx ask failed with %s: %s\n%s", result.Error, result.Message, excerpt(result.Stderr))
	}
	return result
}

// Refused is Try for a run that must fail with a code.
func (r *Rig) Refused(code string, arguments ...string) Result {
	r.Helper()
	result := r.Try(arguments...)
	if result.ExitCode != 1 || result.Error != code || result.FinalOutput != "" {
		r.Fatalf("want %s, got %+v", code, result)
	}
	return result
}

// PeakMB waits for the end, and returns the most memory that was resident. It reads that from
// /proc meanwhile, since the figure that a parent gets counts the parent's own.
func (p *Process) PeakMB() (peak float64) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
			peak = kilobytes * 1024 / 1e6
		}
		select {
		case <-p.ended:
			return peak
		case <-time.After(2 * time.Millisecond):
		}
	}
}
