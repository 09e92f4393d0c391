//go:build linux

package main

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/test/scripted"
)

var answer = scripted.Say("Accomplished.")

// stage is an agent with a home and a repository of its own.
type stage struct {
	agent
	root, work string
	port       int
}

func newStage(a agent) *stage {
	root, err := os.MkdirTemp(scratch, "")
	must(err)
	s := &stage{agent: a, root: root, work: root + "/work"}
	s.write(root+"/tmp/.keep", "")
	must(os.Mkdir(s.work, 0o700)) // empty, or Crush starts with a question
	must(s.command("git", "init", "-q").Run())
	return s
}

func (s *stage) write(path, content string) {
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(os.WriteFile(path, []byte(content), 0o600))
}

func (s *stage) command(words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Dir = s.work
	command.Env = append([]string{
		"HOME=" + s.root + "/home", "TMPDIR=" + s.root + "/tmp", "PATH=/usr/local/bin:/usr/bin:/bin", "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color",
	}, s.env...)
	return command
}

// play starts a model. The first time, it points the agent's settings at it.
func (s *stage) play(replies ...scripted.Reply) *scripted.Tape {
	tape, err := scripted.Play(s.port, s.path, replies...)
	if must(err); s.port == 0 {
		s.port = int(netip.MustParseAddrPort(strings.TrimPrefix(tape.URL, "http://")).Port())
		for name, content := range s.files {
			s.write(s.root+"/home/"+name, strings.NewReplacer("$URL", tape.URL+"/v1", "$WORK", s.work).Replace(content))
		}
	}
	return tape
}

// run is a program that has ended.
type run struct {
	process
	cost
	scripted.Played
	output string
}

func (s *stage) execute(words ...string) (r run, err error) {
	output, err := os.Create(s.root + "/output")
	must(err)
	defer output.Close()
	command := s.command(words...)
	command.Stdout, command.Stderr = output, output
	r.process = launch(command)
	r.cost, err = r.wait()
	printed, _ := os.ReadFile(output.Name())
	if r.output = string(printed); err != nil {
		err = fmt.Errorf("%w: %s", err, printed[max(0, len(printed)-500):])
	}
	return r, err
}

// turn is a headless run, which must ask for each reply once and print the end of the last.
// Its memory includes the peaks of the helpers that are alive at its last request.
func (s *stage) turn(replies ...scripted.Reply) (run, error) {
	tape, helpers := s.play(replies...), 0.0
	tape.AtEnd = func() { helpers = megabytes("VmHWM", descendantsOf(os.Getpid())[1:]) }
	r, err := s.execute(slices.Concat(s.program, s.headless, []string{"Do the work."})...)
	r.Played = tape.Stop()
	r.memory += helpers
	text := replies[len(replies)-1].Text
	switch end := strings.TrimSpace(text[max(0, len(text)-8):]); {
	case err != nil:
	case len(r.Arrivals) != len(replies):
		err = fmt.Errorf("it made %d requests, not %d", len(r.Arrivals), len(replies))
	case !strings.Contains(r.output, end):
		err = fmt.Errorf("it did not print %q", end)
	}
	return r, err
}

func (r run) totals() sample { return sample{"wall": ms(r.wall), "cpu": ms(r.cpu), "memory": r.memory} }

// gaps are the milliseconds from each request to the next.
func (r run) gaps() (gaps []float64) {
	for i := 1; i < len(r.Arrivals); i++ {
		gaps = append(gaps, ms(r.Arrivals[i].Sub(r.Arrivals[i-1])))
	}
	return gaps
}
