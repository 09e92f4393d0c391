// Package sample is a small Go project with a failing test, and a script for a
// model that fixes it. It is not an API.
package sample

import (
	"os"
	"os/exec"
	"strings"

	"github.com/fx/fx/test/scripted"
)

// Prompt is the task that the user gives.
const Prompt = "fix the failing test"

// Files has the content of each of the project's files, by name.
var Files = map[string]string{
	"go.mod":    "module stats\n\ngo 1.21\n",
	"AGENTS.md": "Run `go test ./...` before you report.\n",
	"median.go": `package stats

import "slices"

// Median returns the middle value, or the mean of the two middle values.
func Median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	middle := len(sorted) / 2
	return sorted[middle]
}
`,
	"median_test.go": `package stats

import "testing"

func TestMedianOfAnEvenCount(t *testing.T) {
	if got := Median([]float64{4, 1, 3, 2}); got != 2.5 {
		t.Errorf("Median = %v, want 2.5", got)
	}
}
`,
}

// GoEnvironment returns the variables that let the project's tests run under an empty home folder,
// with the caller's build cache and flags, and without the network.
func GoEnvironment() ([]string, error) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return nil, err
	}

	return []string{
		"GOCACHE=" + strings.TrimSpace(string(cache)),
		"GOFLAGS=" + os.Getenv("GOFLAGS"),
		"GOTOOLCHAIN=local",
		"GOPROXY=off",
		"CGO_ENABLED=0",
	}, nil
}

// Script returns the model's replies. Each is given only if the result before it shows what a real
// model would need to see, so a broken tool ends the task early.
func Script() []scripted.Reply {
	const (
		faultyLine = "\treturn sorted[middle]"
		evenCase   = "\tif len(sorted)%2 == 0 {\n\t\treturn (sorted[middle-1] + sorted[middle]) / 2\n\t}\n"
		answer     = "Fixed `Median` in median.go:10. For an **even** count it took the upper middle value " +
			"instead of the mean of the two. `go test ./...` passes now."
	)

	// With a cold build cache, the tests can outlast the default wait.
	runTests := scripted.Shell("go test ./...").With("yield_time_ms", "300000")

	return []scripted.Reply{
		{
			Reasoning: "First see how it fails.",
			Text:      "I'll run the tests first.",
			Calls:     []scripted.Call{runTests},
		},
		after("Median = 3, want 2.5", scripted.Do(
			scripted.Tool("glob_files", "pattern", "*.go"),
			scripted.Tool("grep_files", "pattern", "func Median"),
		)),
		after("6:func Median", scripted.Do(scripted.Read("median.go"))),
		after("return sorted[middle]", scripted.Do(scripted.Edit("median.go", faultyLine, evenCase+faultyLine))),
		after("edited median.go", scripted.Do(runTests)),
		after("exit_code=0", scripted.Say(answer)),
	}
}

// after gives a reply if the request's last message has the evidence, and otherwise says what it lacks.
func after(evidence string, reply scripted.Reply) scripted.Reply {
	return scripted.When(func(request *scripted.Request) scripted.Reply {
		last := request.Messages[len(request.Messages)-1].Text
		if !strings.Contains(last, evidence) {
			return scripted.Say("The script expected `" + evidence + "` and got: " + last)
		}
		return reply
	})
}
