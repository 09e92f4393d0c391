//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// goBenchmarks lists the benchmarks that stand beside the tests of fx's features, with the values of
// go test's flags -bench and -benchtime.
var goBenchmarks = []struct {
	pkg     string
	pattern string
	time    string
}{
	{"./test/e2e", "Keystroke|Mention", "300x"},
	{"./test/e2e", "Listing|Resuming|Children|TerminalExchange", "5x"},
	{"./test/e2e", "TerminalIdle|TerminalsBusy", "1x"},
	{"./test/e2e", "FirstRequest", "20x"},
	{"./test/e2e", "TenTimes|Recording", "3x"},
	{"./test/e2e", "BatchOf1000|BatchJobs", "1x"},
	{"./supervisor", "500Conversations", "3x"},
	{"./actors/internal/shellscan", "Analyse", "1s"},
}

// measureGoBenchmarks runs goBenchmarks on the build of fx that is being measured, and returns their
// figures by name, for the table of results that rows describes.
func measureGoBenchmarks(s *stage) (sample, error) {
	figures := sample{}
	for _, b := range goBenchmarks {
		command := exec.Command("go", "test", b.pkg, "-run=^$", "-bench="+b.pattern, "-benchtime="+b.time)
		command.Dir = s.agent.checkout
		command.Env = append(os.Environ(), "FX_TEST_BINARY="+s.agent.program[0])
		output, err := command.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, output)
		}

		parsed, err := parseGoBenchmarks(string(output))
		must(err)
		maps.Copy(figures, parsed)
	}

	// BenchmarkTenTimes reports a ratio for each kind of input, and the table shows the worst.
	var ratios []float64
	for name, value := range figures {
		if strings.HasSuffix(name, " times") {
			ratios = append(ratios, value)
		}
	}
	if len(ratios) > 0 {
		figures["TenTimes worst"] = slices.Max(ratios)
	}

	// A benchmark that was renamed or moved would otherwise drop out of the table unnoticed.
	for _, r := range rows {
		name, isGoBenchmark := strings.CutPrefix(r.figure, "go.")
		_, measured := figures[name]
		if isGoBenchmark && !measured && s.agent.name == fxName {
			return nil, fmt.Errorf("no benchmark reports %s", name)
		}
	}
	return figures, nil
}

// benchmarkLine captures a benchmark's name without the number of CPUs, and its pairs of value and unit.
var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)$`)

// parseGoBenchmarks reads the output of go test. It names a figure by its benchmark and its unit, as in
// "Listing/1000 ms", and turns the time of an operation into milliseconds.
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
			figures[name+" "+unit] = value
		}
	}
	return figures, nil
}
