//go:build linux

package main

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fx/fx/test/scripted"
)

// finalAnswer is the model's last reply in most turns.
var finalAnswer = scripted.Say("Accomplished.")

// On a tape, the model's window is so large that no agent compacts.
const (
	tapeWindowTokens = 10_000_000
	tapeOutputTokens = 128_000
)

// A stage is where one agent runs one workload: a home folder, a git repository and a port for the model.
type stage struct {
	agent agent
	// root holds the home folder, the workspace and the temporary folder.
	root      string
	workspace string
	// port is 0 until the first tape, a model server with prepared replies, has chosen one. Later tapes
	// reuse it, so the settings stay valid.
	port int
	// limit is the time after which a run is stopped.
	limit time.Duration
	// promptsDir, if set, is where the prompts of a task are saved.
	promptsDir string
}

func newStage(a agent, limit time.Duration) *stage {
	root, err := os.MkdirTemp(scratchDir, "")
	must(err)
	s := &stage{agent: a, root: root, workspace: root + "/work", limit: limit}

	// The workspace is left empty, because Crush starts with a question in one that has files.
	writeFile(root+"/tmp/.keep", "")
	must(os.Mkdir(s.workspace, 0o700))
	must(s.command("git", "init", "-q").Run())
	return s
}

func writeFile(path, content string) {
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(os.WriteFile(path, []byte(content), 0o600))
}

// command returns a command that runs in the workspace, with none of the user's environment.
func (s *stage) command(argv ...string) *exec.Cmd {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = s.workspace
	command.Env = []string{
		"HOME=" + s.root + "/home",
		"TMPDIR=" + s.root + "/tmp",
		"PATH=/usr/local/bin:/usr/bin:/bin",
		"SHELL=/bin/bash",
		"LANG=C.UTF-8",
		"TERM=xterm-256color",
	}
	command.Env = append(command.Env, s.agent.env...)
	return command
}

// headlessArgv returns the command line of a headless turn, which is one without the interface.
func (s *stage) headlessArgv() []string {
	return slices.Concat(s.agent.program, s.agent.headlessArgs, []string{"Do the work."})
}

// play starts a model that gives the replies. The first call also writes the agent's settings.
func (s *stage) play(replies ...scripted.Reply) *scripted.Tape {
	tape, err := scripted.Play(s.port, s.agent.modelPath, replies...)
	must(err)

	if s.port == 0 {
		address := netip.MustParseAddrPort(strings.TrimPrefix(tape.URL, "http://"))
		s.port = int(address.Port())
		s.configure(tapeWindowTokens, tapeOutputTokens)
	}
	return tape
}

// listen opens a new port for a model, and writes the agent's settings.
func (s *stage) listen(windowTokens, outputTokens int) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)

	s.port = int(netip.MustParseAddrPort(listener.Addr().String()).Port())
	s.configure(windowTokens, outputTokens)
	return listener
}

// configure writes the agent's settings, for a model on the stage's port.
func (s *stage) configure(windowTokens, outputTokens int) {
	origin := "http://127.0.0.1:" + strconv.Itoa(s.port)
	variables := strings.NewReplacer(
		"$URL", origin+"/v1",
		"$ORIGIN", origin,
		"$WORK", s.workspace,
		"$WINDOW", strconv.Itoa(windowTokens),
		"$OUTPUT", strconv.Itoa(outputTokens),
	)

	for name, content := range s.agent.files {
		writeFile(s.root+"/home/"+name, variables.Replace(content))
	}
	for name, target := range s.agent.links {
		must(os.Symlink(target, s.root+"/home/"+name))
	}
}

// A run is a program that has ended.
type run struct {
	start time.Time
	cost  cost
	// output is its standard output and standard error.
	output string
	// requests is what the model saw, if the run was a turn.
	requests scripted.Played
}

// execute runs a program to its end.
func (s *stage) execute(argv ...string) (run, error) {
	output, err := os.Create(s.root + "/output")
	must(err)
	defer output.Close()

	command := s.command(argv...)
	command.Stdout = output
	command.Stderr = output
	process := startProcess(command)
	cost, runErr := process.wait(s.limit)

	printed, err := os.ReadFile(output.Name())
	must(err)

	r := run{start: process.start, cost: cost, output: string(printed)}
	if runErr != nil {
		return r, fmt.Errorf("%w: %s", runErr, lastBytes(r.output, 500))
	}
	return r, nil
}

// executeUntimed runs a program to its end. Unlike execute, it may be called on several stages at once.
func (s *stage) executeUntimed(argv ...string) error {
	output, err := os.Create(s.root + "/output")
	must(err)
	defer output.Close()

	command := s.command(argv...)
	command.Stdout = output
	command.Stderr = output
	if err := command.Start(); err != nil {
		return err
	}

	timer := time.AfterFunc(s.limit, func() { _ = command.Process.Kill() })
	runErr := command.Wait()
	if !timer.Stop() {
		return errOverLimit
	}
	if runErr != nil {
		printed, _ := os.ReadFile(output.Name()) // The output only adds detail to the error.
		return fmt.Errorf("%w: %s", runErr, lastBytes(string(printed), 500))
	}
	return nil
}

// turn runs a headless turn. The agent must ask for each reply once, and print the end of the last.
// The run's memory includes the peaks of the helper processes that are alive at its last request.
func (s *stage) turn(replies ...scripted.Reply) (run, error) {
	helpersMB := 0.0
	tape := s.play(replies...)
	tape.AtEnd = func() {
		// The first process is the agent itself, unless it has just been stopped.
		if processes := descendantsOf(os.Getpid()); len(processes) > 0 {
			helpersMB = totalMemoryMB("VmHWM", processes[1:])
		}
	}

	r, err := s.execute(s.headlessArgv()...)
	r.requests = tape.Stop()
	r.cost.peakMB += helpersMB
	if err != nil {
		return r, err
	}

	if made := len(r.requests.Arrivals); made != len(replies) {
		return r, fmt.Errorf("it made %d requests, not %d", made, len(replies))
	}
	ending := strings.TrimSpace(lastBytes(replies[len(replies)-1].Text, 8))
	if !strings.Contains(r.output, ending) {
		return r, fmt.Errorf("it did not print %q", ending)
	}
	return r, nil
}

func lastBytes(text string, count int) string {
	return text[max(0, len(text)-count):]
}

// totals returns the cost of the run as a sample, which is a set of named figures.
func (r run) totals() sample {
	return sample{
		"wall":   milliseconds(r.cost.wall),
		"cpu":    milliseconds(r.cost.cpu),
		"memory": r.cost.peakMB,
	}
}

// stepTimes returns the milliseconds from each request to the next.
func stepTimes(requests scripted.Played) []float64 {
	var times []float64
	for i := 1; i < len(requests.Arrivals); i++ {
		times = append(times, milliseconds(requests.Arrivals[i].Sub(requests.Arrivals[i-1])))
	}
	return times
}
