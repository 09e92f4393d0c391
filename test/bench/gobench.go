//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A goBenchmark stands beside the tests of one of fx's features. It is a workload of the same name.
type goBenchmark struct {
	name string
	// time is the value of go test's flag -benchtime.
	time string
}

var goBenchmarks = []goBenchmark{
	{"KeystrokeDuringAStream", "300x"},
	{"KeystrokeAfter5000Messages", "300x"},
	{"MentionAmong100000Files", "300x"},
	{"Listing", "5x"},
	{"ResumingCompacted", "10x"},
	{"Resuming", "3x"},
	{"TenTimes", "2x"},
	{"Analyse", "1s"},
	{"TerminalExchange", "5x"},
	{"TerminalIdle", "1x"},
	{"TerminalsBusy", "1x"},
	{"FirstRequest", "20x"},
	{"16SlowChildren", "5x"},
	{"200Children", "5x"},
	{"500Conversations", "3x"},
	{"Recording", "3x"},
	{"BatchOf1000", "1x"},
	{"BatchJobs", "1x"},
}

func goWorkloads() []workload {
	var all []workload
	for _, b := range goBenchmarks {
		all = append(all, workload{name: b.name, once: true, fxOnly: true, shared: b.isShared, measure: b.measure})
	}
	return all
}

// isShared reports whether the other checkout, if there is one, has the benchmark too.
func (b goBenchmark) isShared(agents []agent) bool {
	return !slices.ContainsFunc(agents[1:], func(a agent) bool { return !a.isPeer() && b.find(a.checkout) == "" })
}

// find returns the folder of the package that has the benchmark in a checkout, or "".
func (b goBenchmark) find(checkout string) string {
	declaration := []byte("\nfunc Benchmark" + b.name + "(")

	dir := ""
	must(filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}

		// Hidden folders and node_modules are large, and may hold other checkouts.
		isForeign := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if entry.IsDir() && isForeign && path != checkout {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, "_test.go") {
			return nil
		}

		source, err := os.ReadFile(path)
		if bytes.Contains(source, declaration) {
			dir = filepath.Dir(path)
			return fs.SkipAll
		}
		return err
	}))
	return dir
}

// measure runs the benchmark of the agent's checkout on that build of fx.
func (b goBenchmark) measure(s *stage) (sample, error) {
	dir := b.find(s.agent.checkout)
	if dir == "" {
		return nil, fmt.Errorf("no test file has Benchmark%s", b.name)
	}
	binary, err := testBinary(dir)
	if err != nil {
		return nil, err
	}

	// The flag -test.timeout does not apply to benchmarks.
	ctx, cancel := context.WithTimeout(context.Background(), s.limit)
	defer cancel()

	flags := []string{"-test.run=^$", "-test.bench=^Benchmark" + b.name + "$", "-test.benchtime=" + b.time}
	command := exec.CommandContext(ctx, binary, flags...)
	command.Dir = dir
	command.Env = append(os.Environ(), "FX_TEST_BINARY="+s.agent.program[0])
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}

	figures, err := parseGoBenchmarks(string(output))
	if err != nil {
		return nil, err
	}
	addWorstRatio(figures)

	if s.agent.name == fxName {
		return figures, b.checkRows(figures)
	}
	return figures, nil
}

// checkRows keeps a figure that was renamed from dropping out of its table unnoticed.
func (b goBenchmark) checkRows(figures sample) error {
	for _, t := range topics {
		for _, r := range t.rows {
			name, isOurs := strings.CutPrefix(r.figure, b.name+".")
			if _, ok := figures[name]; isOurs && !ok {
				return fmt.Errorf("it does not report %q, but %v", name, slices.Sorted(maps.Keys(figures)))
			}
		}
	}
	return nil
}

// addWorstRatio is for BenchmarkTenTimes, which reports a ratio for each kind of input.
func addWorstRatio(figures sample) {
	for name, value := range maps.Clone(figures) {
		if strings.HasSuffix(name, " times") {
			figures["worst"] = max(figures["worst"], value)
		}
	}
}

// testBinaries has the test binaries that have been built, by the folder of their package.
var testBinaries = map[string]string{}

// testBinary builds a package's tests, once for all of its benchmarks.
func testBinary(dir string) (string, error) {
	if binary, ok := testBinaries[dir]; ok {
		return binary, nil
	}

	binary := fmt.Sprintf("%s/%d.test", scratchDir, len(testBinaries))
	build := exec.Command("go", "test", "-c", "-vet=off", "-o", binary)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build the tests in %s: %w\n%s", dir, err, output)
	}

	testBinaries[dir] = binary
	return binary, nil
}

// benchmarkLine captures the name of a sub-benchmark, if there is one, and the pairs of value and unit.
var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\w+/?(\S*?)(?:-\d+)?\s+\d+\s+(.*)$`)

// parseGoBenchmarks reads the output of go test. It names a figure by its sub-benchmark and its unit, as in
// "1000 ms", and turns the time of an operation into milliseconds.
func parseGoBenchmarks(output string) (sample, error) {
	figures := sample{}
	for _, match := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		name := match[1]
		fields := strings.Fields(match[2])

		for i := 0; i+1 < len(fields); i += 2 {
			value, err := strconv.ParseFloat(fields[i], 64)
			if err != nil {
				return nil, err
			}

			unit := fields[i+1]
			if unit == "ns/op" {
				value /= 1e6
				unit = "ms"
			}
			figures[strings.TrimSpace(name+" "+unit)] = value
		}
	}
	return figures, nil
}
