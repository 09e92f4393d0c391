//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/fx/fx/test/scripted"
)

// search gives fx's tools and ripgrep the same searches of Go's own source. The time of a tool
// is from one request to the next. It is skipped without ripgrep.
func search(s *stage) (sample, error) {
	ripgrep, err := exec.LookPath("rg")
	if err != nil {
		return sample{}, nil //nolint:nilerr // its rows are left out
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(err)
	source := *s
	source.work = strings.TrimSpace(string(root)) + "/src"
	grep := func(pattern string) scripted.Call { return scripted.Tool("grep_files", "pattern", pattern) }
	got := sample{}
	for _, c := range []struct {
		name  string
		call  scripted.Call
		flags []string
	}{
		{"literal", grep("ErrUnexpectedEOF"), []string{"-nF", "ErrUnexpectedEOF"}},
		{"case", grep("deadlineexceeded").With("case_insensitive", "true"), []string{"-niF", "deadlineexceeded"}},
		{"regex", grep(`func \(\w+ \*\w+\) (Close|Flush)\(`).With("regex", "true"), []string{"-n", `func \(\w+ \*\w+\) (Close|Flush)\(`}},
		{"glob", scripted.Tool("glob_files", "pattern", "*_test.go"), []string{"--files", "-g", "*_test.go"}},
	} {
		words := slices.Concat([]string{ripgrep}, c.flags, []string{"."})
		_, _ = source.execute(words...) // so that both find the files in the page cache
		theirs, err := source.execute(words...)
		must(err)
		ours, err := source.turn(scripted.Do(c.call), answer)
		if err != nil {
			return nil, err
		}
		count, first := strings.Count(theirs.output, "\n"), strings.Split(slices.Min(strings.Split(strings.TrimSpace(theirs.output), "\n")), ":")[0]
		counted := bytes.Contains(ours.Last, fmt.Appendf(nil, "1-100 of %d)", count)) || bytes.Contains(ours.Last, fmt.Appendf(nil, "] %d matches for", count))
		if !counted || !bytes.Contains(ours.Last, []byte(" - "+strings.TrimPrefix(first, "./"))) {
			return nil, fmt.Errorf("ripgrep has %d matches for %v, from %s on, and fx has %.200s", count, c.flags, first, ours.Last[bytes.LastIndex(ours.Last, []byte(`"[g`))+1:])
		}
		got[c.name], got[c.name+"-ripgrep"] = ours.gaps()[0], ms(theirs.wall)
	}
	return got, nil
}
