//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// testsPassed is what go test prints for a package of the tasks whose tests pass.
const testsPassed = "ok  \tgithub.com/"

// pageBytes is the most that the model asks for in one read. No agent cuts a result of that size, so
// all of them show the model the same text.
const pageBytes = 7000

// A script builds the steps of a task as calls of one agent's tools.
type script struct {
	tools tools
	// files is the project as the steps so far leave it.
	files project
	steps []step
	// err is set if a step does not fit the project.
	err error
}

// test runs the project's tests, whose output must have a text.
func (s *script) test(proof string) {
	s.steps = append(s.steps, step{s.tools.shell("make test"), []string{proof}})
}

// search looks for a word. The result must have the first line that has it, in each Go file.
func (s *script) search(word string) {
	var proofs []string
	for _, path := range s.files.paths() {
		if !strings.HasSuffix(path, ".go") {
			continue
		}
		for line := range strings.Lines(s.files[path]) {
			if strings.Contains(line, word) {
				proofs = append(proofs, strings.TrimSpace(line))
				break
			}
		}
	}
	s.steps = append(s.steps, step{s.tools.search(word), proofs})
}

// read reads count lines from the line first on, or the whole file if count is 0. The result must
// have every one of them.
func (s *script) read(path string, first, count int) {
	lines := strings.Split(s.files[path], "\n")
	if count > 0 {
		if first-1+count > len(lines) {
			s.err = errors.Join(s.err, fmt.Errorf("%s has only %d lines", path, len(lines)))
			return
		}
		lines = lines[first-1:][:count]
	}

	var proofs []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			proofs = append(proofs, line)
		}
	}
	s.steps = append(s.steps, step{s.tools.read(path, first, count), proofs})
}

// readInPages reads a whole file, with at most pageBytes in a step.
func (s *script) readInPages(path string) {
	first := 1
	count := 0
	size := 0
	for line := range strings.Lines(s.files[path]) {
		if size+len(line) > pageBytes {
			s.read(path, first, count)
			first += count
			count = 0
			size = 0
		}
		count++
		size += len(line)
	}
	s.read(path, first, count)
}

func (s *script) edit(c change) {
	// A patch has whole lines, so every agent gets the change with the rest of its first and last line.
	before, after, _ := strings.Cut(s.files[c.path], c.old)
	start := before[strings.LastIndex(before, "\n")+1:]
	end, _, _ := strings.Cut(after, "\n")
	inLines := change{c.path, start + c.old + end, start + c.replacement + end}

	s.err = cmp.Or(s.err, s.files.replace(c.path, c.old, c.replacement))
	s.steps = append(s.steps, step{call: s.tools.edit(inLines)})
}

func (s *script) write(path, content string) {
	s.files[path] = content
	s.steps = append(s.steps, step{call: s.tools.write(path, content)})
}
