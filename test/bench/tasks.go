//go:build linux

package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A task is a piece of coding that the scripted model carries out through each agent's own tools.
type task struct {
	prompt string
	// module is the project, and testArgs are the arguments of go test in it.
	module   string
	testArgs string
	// bug, if set, is put into the project beforehand.
	bug change
	// compacts is set if the task does not fit the model's window.
	compacts bool
	// script adds the model's steps.
	script func(*script)
}

// A change replaces a text in a file.
type change struct{ path, old, replacement string }

func (c change) reversed() change { return change{c.path, c.replacement, c.old} }

const (
	uuidModule = "github.com/google/uuid"
	// The module's other tests depend on the clock.
	uuidTests = "-run 'TestUUID|TestConstants|TestNull|TestJSON' ."
)

var variantBug = change{"uuid.go", "case (uuid[8] & 0xe0) == 0xc0:", "case (uuid[8] & 0xf0) == 0xc0:"}

var fixTask = task{
	prompt:   "make test fails. Find the cause and fix it.",
	module:   uuidModule,
	testArgs: uuidTests,
	bug:      variantBug,
	script: func(s *script) {
		s.test("--- FAIL: TestUUID")
		s.search("Microsoft")
		s.read("uuid_test.go", 1, 140)
		s.read("uuid.go", 260, 60)
		s.edit(variantBug.reversed())
		s.test(testsPassed)
	},
}

var renameTask = task{
	prompt:   "Rename xtob to hexToByte, and run the tests.",
	module:   uuidModule,
	testArgs: uuidTests,
	script: func(s *script) {
		rename := func(path, old string) {
			s.edit(change{path, old, strings.ReplaceAll(old, "xtob", "hexToByte")})
		}

		s.search("xtob")
		s.read("util.go", 0, 0)
		rename("util.go", "// xtob converts hex characters x1 and x2 into a byte.\nfunc xtob(")
		s.read("uuid.go", 60, 180)
		rename("uuid.go", "xtob(s[i*2], s[i*2+1])")
		rename("uuid.go", "v, ok := xtob(s[x], s[x+1])")
		rename("uuid.go", "xtob(b[i], b[i+1])")
		rename("uuid.go", "xtob(b[x], b[x+1])")
		rename("uuid.go", "xtob(s[i], s[i+1])")
		rename("uuid.go", "if _, ok := xtob(s[x], s[x+1])")
		s.test(testsPassed)
	},
}

const newMethod = `// IsZero reports whether nu is NULL, so that omitzero leaves it out.
func (nu NullUUID) IsZero() bool {
	return !nu.Valid
}

`

const newTest = `package uuid

import "testing"

func TestNullUUIDIsZero(t *testing.T) {
	if !(NullUUID{}).IsZero() {
		t.Error("a NULL is not zero")
	}
	if (NullUUID{Valid: true}).IsZero() {
		t.Error("the nil UUID is zero, though it is valid")
	}
}
`

var featureTask = task{
	prompt:   "Give NullUUID a method IsZero, with a test.",
	module:   uuidModule,
	testArgs: uuidTests,
	script: func(s *script) {
		const nextMethod = "// Value implements the driver Valuer interface."

		s.search("NullUUID")
		s.read("null.go", 0, 0)
		s.read("null_test.go", 1, 80)
		s.write("zero_test.go", newTest)
		s.test("IsZero undefined")
		s.edit(change{"null.go", nextMethod, newMethod + nextMethod})
		s.test(testsPassed)
	},
}

var whitespaceBug = change{
	"internal/jsonwire/decode.go",
	`(b[n] == ' ' || b[n] == '\t' || b[n] == '\r' || b[n] == '\n')`,
	`(b[n] == ' ' || b[n] == '\t' || b[n] == '\n')`,
}

var reviewTask = task{
	prompt:   "Review the source of this module, file by file, and fix what is wrong.",
	module:   "github.com/go-json-experiment/json",
	testArgs: "-run Whitespace ./internal/jsonwire",
	bug:      whitespaceBug,
	compacts: true,
	script: func(s *script) {
		for _, path := range s.files.paths() {
			isSource := strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go")
			isOwnWork := !strings.Contains(path, "alias") && !strings.Contains(path, "zstd")
			if isSource && isOwnWork {
				s.readInPages(path)
			}
		}

		s.test("--- FAIL")
		s.search("ConsumeWhitespace")
		s.read(whitespaceBug.path, 1, 80)
		s.edit(whitespaceBug.reversed())
		s.test(testsPassed)
	},
}

// measure plays the task, and returns what its requests would cost.
func (t task) measure(s *stage) (sample, error) {
	files, err := t.setUp(s)
	if err != nil {
		return nil, err
	}

	steps := &script{tools: s.agent.tools(s.workspace), files: maps.Clone(files)}
	t.script(steps)
	if steps.err != nil {
		return nil, steps.err
	}

	model := &meter{path: s.agent.modelPath, summaryWords: s.agent.summaryWords, steps: steps.steps}
	server := &http.Server{Handler: model}
	listener := s.listen(taskWindowTokens, taskOutputTokens)
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	err = s.executeUntimed(slices.Concat(s.agent.program, s.agent.headlessArgs, []string{t.prompt})...)
	if s.promptsDir != "" {
		model.savePrompts(s.promptsDir)
	}
	if err := errors.Join(err, model.check(t.compacts), steps.files.checkIn(s.workspace)); err != nil {
		return nil, err
	}
	return model.totals(), nil
}

// setUp commits the task's project in the workspace, and returns it.
func (t task) setUp(s *stage) (project, error) {
	files, err := loadProject(t.module, t.testArgs)
	if err != nil {
		return nil, err
	}
	if t.bug.path != "" {
		if err := files.replace(t.bug.path, t.bug.old, t.bug.replacement); err != nil {
			return nil, err
		}
	}
	files.writeTo(s.workspace)

	// The tests run once beforehand, so that no agent's command has to wait for a cold build cache.
	const commit = "make test; git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Start"
	if output, err := s.command("sh", "-c", commit).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot commit the project: %w\n%s", err, output)
	}
	return files, nil
}
