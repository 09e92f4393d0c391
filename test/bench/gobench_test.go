//go:build linux

package main

import (
	"maps"
	"testing"
)

func TestParseGoBenchmarks(t *testing.T) {
	const output = `goos: linux
BenchmarkListing/1000-8                  5   21500000 ns/op
BenchmarkTerminalsBusy/full-screen       1    1000000 ns/op   92.5 MB
BenchmarkAnalyse-2                     900     140000 ns/op
PASS
`
	want := sample{
		"ms":             0.14,
		"1000 ms":        21.5,
		"full-screen ms": 1,
		"full-screen MB": 92.5,
	}

	got, err := parseGoBenchmarks(output)
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v and error %v, want %v", got, err, want)
	}
}
