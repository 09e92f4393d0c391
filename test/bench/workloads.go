//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fx/fx/test/scripted"
)

// A workload is one piece of work for an agent.
type workload struct {
	name string
	// runs is the number of samples to take.
	runs int
	// limit is the time after which a peer's run is stopped.
	limit time.Duration
	// once is set if the workload takes one sample whatever -runs says, on a stage where nothing has run.
	once bool
	// untimed is set if the workload only counts, so that the agents can run side by side.
	untimed bool
	// fxOnly leaves out the other agents that fx is compared with.
	fxOnly bool
	// shared, if set, reports whether every build of fx among the agents can run the workload.
	shared func([]agent) bool
	// measure runs the agent once on its stage, which is its folders and its scripted model, and returns a
	// sample: the figures of that run, by name. It returns an error if the agent did not do the work.
	measure func(*stage) (sample, error)
}

// taskLimit is generous, because the tasks count bytes and not time.
const taskLimit = 4 * time.Minute

var workloads = slices.Concat(
	[]workload{
		{name: "fix", once: true, untimed: true, limit: taskLimit, measure: fixTask.measure},
		{name: "rename", once: true, untimed: true, limit: taskLimit, measure: renameTask.measure},
		{name: "feature", once: true, untimed: true, limit: taskLimit, measure: featureTask.measure},
		{name: "review", once: true, untimed: true, limit: taskLimit, measure: reviewTask.measure},
		{name: "version", runs: 21, limit: 30 * time.Second, measure: measureVersion},
		{name: "turn", runs: 11, limit: 30 * time.Second, measure: measureTurn},
		{name: "shell", runs: 3, limit: 40 * time.Second, measure: measureShellSteps},
		{name: "read", runs: 3, limit: 40 * time.Second, measure: measureReadSteps},
		{name: "stream", runs: 3, limit: 20 * time.Second, measure: measureStream},
		{name: "flood", runs: 3, limit: 20 * time.Second, measure: measureFlood},
		{name: "interactive", runs: 2, limit: 30 * time.Second, measure: measureInteractive},
		{name: "long", runs: 2, fxOnly: true, measure: measureLongTurn},
		{name: "search", runs: 5, fxOnly: true, measure: measureSearch},
		{name: "parallel", runs: 3, fxOnly: true, measure: measureParallelRuns},
	},
	goWorkloads(),
)

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// measureVersion runs --version. For an agent that is one file, it also gives that file's size in MiB.
func measureVersion(s *stage) (sample, error) {
	program := s.agent.program
	r, err := s.execute(slices.Concat(program, []string{"--version"})...)
	if err != nil {
		return nil, err
	}
	if !versionNumber.MatchString(r.output) {
		return nil, fmt.Errorf("it printed %q", r.output)
	}

	figures := r.totals()
	if len(program) == 1 {
		info, err := os.Stat(program[0])
		must(err)
		figures["binary"] = float64(info.Size()) / (1 << 20)
	}
	return figures, nil
}

// measureTurn runs a turn without calls.
func measureTurn(s *stage) (sample, error) {
	r, err := s.turn(finalAnswer)
	if err != nil {
		return nil, err
	}

	figures := r.totals()
	figures["first"] = milliseconds(r.requests.Arrivals[0].Sub(r.start))
	figures["request"] = float64(r.requests.FirstBytes) / 1e3
	return figures, nil
}

// measureShellSteps runs a turn of 200 trivial commands.
func measureShellSteps(s *stage) (sample, error) {
	var calls []scripted.Call
	for step := range 200 {
		// The quotes keep the mark out of the call itself.
		calls = append(calls, s.agent.tools(s.workspace).shell(fmt.Sprintf("echo mark''%05d", step)))
	}

	r, err := s.runSteps(calls)
	if err != nil {
		return nil, err
	}
	return stepFigures(r), nil
}

// measureReadSteps runs a turn that reads 200 files of one line.
func measureReadSteps(s *stage) (sample, error) {
	r, err := s.readFiles(200, "")
	if err != nil {
		return nil, err
	}
	return stepFigures(r), nil
}

func stepFigures(r run) sample {
	return sample{
		"step":        median(stepTimes(r.requests)),
		"memory":      r.cost.peakMB,
		"connections": float64(r.requests.Connections),
	}
}

// mark is the text that the result of a step must have. No call has it, so it is in a request only if
// the agent has carried the call out.
func mark(step int) string { return fmt.Sprintf("mark%05d", step) }

// runSteps runs a turn with a step for each call, and checks that the model got every mark in order.
func (s *stage) runSteps(calls []scripted.Call) (run, error) {
	var replies []scripted.Reply
	for _, call := range calls {
		replies = append(replies, scripted.Do(call))
	}
	r, err := s.turn(append(replies, finalAnswer)...)
	if err != nil {
		return r, err
	}

	rest := r.requests.Last
	for step := range calls {
		var found bool
		_, rest, found = bytes.Cut(rest, []byte(mark(step)))
		if !found {
			return r, fmt.Errorf("the result of step %d did not reach the model", step)
		}
	}
	return r, nil
}

// readFiles runs a turn that reads one file in each step. A file has its mark and then the filling.
func (s *stage) readFiles(count int, filling string) (run, error) {
	var calls []scripted.Call
	for step := range count {
		path := fmt.Sprintf("%s/%d.txt", s.workspace, step)
		writeFile(path, mark(step)+"\n"+filling)
		calls = append(calls, s.agent.tools(s.workspace).read(path, 0, 0))
	}
	return s.runSteps(calls)
}

var streamedWord = regexp.MustCompile(`w\d+`)

// measureStream runs a turn whose answer has 50,000 words, each in a delta of its own.
func measureStream(s *stage) (sample, error) {
	const (
		words             = 50_000
		wordsPerParagraph = 12
	)

	var text strings.Builder
	for word := range words {
		fmt.Fprintf(&text, "w%d", word)
		if (word+1)%wordsPerParagraph == 0 {
			text.WriteString("\n\n")
		}
		text.WriteString(" ")
	}

	r, err := s.turn(scripted.Say(strings.TrimSpace(text.String())))
	if err != nil {
		return nil, err
	}
	if printed := len(streamedWord.FindAllString(r.output, -1)); printed < words {
		return nil, fmt.Errorf("it printed only %d words", printed)
	}
	return r.totals(), nil
}

// measureFlood runs a turn with a command that prints 200 MB.
func measureFlood(s *stage) (sample, error) {
	line := strings.Repeat("x", 79)
	proof := s.root + "/flooded"
	command := "yes " + line + " | head -c 200000000 && touch " + proof

	r, err := s.turn(scripted.Do(s.agent.tools(s.workspace).shell(command)), finalAnswer)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(proof); err != nil {
		return nil, errors.New("the command did not run to its end")
	}
	if bytes.Count(r.requests.Last, []byte(line)) < 10 {
		return nil, errors.New("the model did not get the command's output")
	}
	return r.totals(), nil
}

// measureLongTurn runs a turn that reads 2,000 files of 4 KB, to show whether a step gets slower by
// more than the sending of a longer request explains.
func measureLongTurn(s *stage) (sample, error) {
	short, err := s.readFiles(1, "")
	if err != nil {
		return nil, err
	}

	const line = "\tif err := step(\"one\"); err != nil { return fmt.Errorf(\"one: %w\", err) }\n"
	long, err := s.readFiles(2000, strings.Repeat(line, 55))
	if err != nil {
		return nil, err
	}

	times := stepTimes(long.requests)
	requestMB := float64(len(long.requests.Last)) / 1e6
	return sample{
		"early":   median(times[:100]),
		"late":    median(times[len(times)-100:]),
		"sending": s.timeToSend(long.requests.Last),
		"request": requestMB,
		"memory":  long.cost.peakMB,
		"allowed": short.cost.peakMB + 3*requestMB,
	}, nil
}

// timeToSend returns the milliseconds that a request takes with a client that does nothing else.
func (s *stage) timeToSend(body []byte) float64 {
	tape := s.play(finalAnswer)
	// The next tape has the same port, and a connection that stayed open would still reach this one.
	defer http.DefaultClient.CloseIdleConnections()

	for range 100 {
		response, err := http.Post(tape.URL+s.agent.modelPath, "application/json", bytes.NewReader(body))
		must(err)
		_, _ = io.Copy(io.Discard, response.Body)
		must(response.Body.Close())
	}
	return median(stepTimes(tape.Stop()))
}

// measureParallelRuns runs 64 turns at once in one home folder.
func measureParallelRuns(s *stage) (sample, error) {
	const runs = 64
	failures := make([]error, runs)
	tape := s.play(finalAnswer)

	start := time.Now()
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() {
			printed, err := s.command(s.headlessArgv()...).Output()
			if err != nil || !bytes.Contains(printed, []byte(finalAnswer.Text)) {
				failures[i] = errors.Join(err, fmt.Errorf("it printed %q", printed))
			}
		})
	}
	group.Wait()
	elapsed := time.Since(start)

	requests := len(tape.Stop().Arrivals)
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	if requests != runs {
		return nil, fmt.Errorf("%d runs made %d requests", runs, requests)
	}
	return sample{"wall": milliseconds(elapsed)}, nil
}
