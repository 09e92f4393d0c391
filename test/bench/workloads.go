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

// workload returns an error if the agent did not do the work.
type workload struct {
	name    string
	runs    int
	alone   bool // only fx
	measure func(*stage) (sample, error)
}

var workloads = []workload{
	{"version", 21, false, version},
	{"turn", 11, false, oneTurn},
	{"shell", 3, false, shellSteps},
	{"read", 3, false, readSteps},
	{"stream", 3, false, stream},
	{"flood", 3, false, flood},
	{"interactive", 3, false, interactive},
	{"long", 3, true, longTurn},
	{"search", 5, true, search},
	{"parallel", 3, true, parallel},
	{"go", 1, true, goBenchmarks},
}

func version(s *stage) (sample, error) {
	r, err := s.execute(append(slices.Clip(s.program), "--version")...)
	if err == nil && !regexp.MustCompile(`\d+\.\d+\.\d+`).MatchString(r.output) {
		err = fmt.Errorf("it printed %q", r.output)
	}
	got := r.totals()
	if info, _ := os.Stat(s.program[0]); len(s.program) == 1 {
		got["binary"] = float64(info.Size()) / (1 << 20)
	}
	return got, err
}

func oneTurn(s *stage) (sample, error) {
	r, err := s.turn(answer)
	if err != nil {
		return nil, err
	}
	got := r.totals()
	got["first"], got["request"] = ms(r.Arrivals[0].Sub(r.start)), float64(r.FirstBytes)/1e3
	return got, nil
}

// mark is in no call, so a request has it only if the call was carried out.
func mark(step int) string { return fmt.Sprintf("mark%05d", step) }

func (s *stage) steps(count int, call func(step int) scripted.Call) (run, error) {
	var replies []scripted.Reply
	for step := range count {
		replies = append(replies, scripted.Do(call(step)))
	}
	r, err := s.turn(append(replies, answer)...)
	for step, rest := 0, r.Last; step < count && err == nil; step++ {
		if _, rest, _ = bytes.Cut(rest, []byte(mark(step))); len(rest) == 0 {
			err = fmt.Errorf("the result of step %d did not reach the model", step)
		}
	}
	return r, err
}

func perStep(r run, err error) (sample, error) {
	if err != nil {
		return nil, err
	}
	return sample{"step": median(r.gaps()), "memory": r.memory, "connections": float64(r.Connections)}, nil
}

func shellSteps(s *stage) (sample, error) {
	return perStep(s.steps(200, func(step int) scripted.Call { return s.shell(fmt.Sprintf("echo mark''%05d", step)) }))
}

func (s *stage) reads(count int, filling string) (run, error) {
	return s.steps(count, func(step int) scripted.Call {
		path := fmt.Sprintf("%s/%d.txt", s.work, step)
		s.write(path, mark(step)+"\n"+filling)
		return s.read(path)
	})
}

func readSteps(s *stage) (sample, error) { return perStep(s.reads(200, "")) }

func stream(s *stage) (sample, error) {
	var text strings.Builder
	for word := range 50_000 {
		if fmt.Fprintf(&text, "w%d", word); word%12 == 11 {
			text.WriteString("\n\n")
		}
		text.WriteString(" ")
	}
	r, err := s.turn(scripted.Say(strings.TrimSpace(text.String())))
	if words := len(regexp.MustCompile(`w\d+`).FindAllString(r.output, -1)); err == nil && words < 50_000 {
		err = fmt.Errorf("it printed only %d words", words)
	}
	return r.totals(), err
}

func flood(s *stage) (sample, error) {
	proof := s.root + "/flooded"
	r, err := s.turn(scripted.Do(s.shell("yes "+strings.Repeat("x", 79)+" | head -c 200000000 && touch "+proof)), answer)
	if err == nil && (os.Remove(proof) != nil || bytes.Count(r.Last, []byte(strings.Repeat("x", 79))) < 10) {
		err = fmt.Errorf("the command did not run to its end, or the model got none of its output")
	}
	return r.totals(), err
}

// longTurn reads 2,000 files of 4 KB. To tell fx's work from the sending, it also
// posts the last request with a client that does nothing else.
func longTurn(s *stage) (sample, error) {
	base, err := s.reads(1, "")
	if err != nil {
		return nil, err
	}
	r, err := s.reads(2000, strings.Repeat("\tif err := step(\"one\"); err != nil { return fmt.Errorf(\"one: %w\", err) }\n", 55))
	if err != nil {
		return nil, err
	}
	tape := s.play(answer)
	defer http.DefaultClient.CloseIdleConnections() // the next tape has the same port
	for range 100 {
		response, err := http.Post(tape.URL+s.path, "application/json", bytes.NewReader(r.Last))
		must(err)
		_, _ = io.Copy(io.Discard, response.Body)
		must(response.Body.Close())
	}
	gaps, size, sending := r.gaps(), float64(len(r.Last))/1e6, median(run{Played: tape.Stop()}.gaps())
	return sample{
		"early": median(gaps[:100]), "late": median(gaps[len(gaps)-100:]), "sending": sending, "request": size,
		"memory": r.memory, "allowed": base.memory + 3*size,
	}, nil
}

func parallel(s *stage) (sample, error) {
	failures := make([]error, 64)
	tape, start := s.play(answer), time.Now()
	var all sync.WaitGroup
	for i := range failures {
		all.Go(func() {
			printed, err := s.command(slices.Concat(s.program, s.headless, []string{"Do the work."})...).Output()
			if !bytes.Contains(printed, []byte(answer.Text)) || err != nil {
				failures[i] = errors.Join(err, fmt.Errorf("it printed %q", printed))
			}
		})
	}
	all.Wait()
	took := time.Since(start)
	if asked := len(tape.Stop().Arrivals); asked != len(failures) || slices.ContainsFunc(failures, func(err error) bool { return err != nil }) {
		return nil, fmt.Errorf("%d asked the model: %v", asked, failures)
	}
	return sample{"wall": ms(took)}, nil
}
