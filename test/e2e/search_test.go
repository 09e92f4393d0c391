package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func rows(result string) (listed []string) {
	for line := range strings.Lines(result) {
		if row, ok := strings.CutPrefix(line, " - "); ok {
			listed = append(listed, strings.TrimSuffix(row, "\n"))
		}
	}
	return listed
}

func TestSearchIgnoresWhatGitIgnores(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	for _, name := range strings.Fields("a.log keep.log top sub/top sub/b.log sub/deep/c.tmp sub/c.tmp out/x out/keep sub/out {a} a docs/a/b/gen.md docs/gen.md secret lib/x lib/y/z #hash") {
		r.Write(name, "needle\n")
	}
	r.Write(".gitignore", "\ufeff# comment\r\n*.log\r\n!keep.log\n/top\nout/\n!out/keep\n{a}\ndocs/**/gen.md\nlib/**\n!lib/x\n\\#hash  \n")
	r.Write("sub/.gitignore", "!b.log\n/c.tmp\n")
	r.Write(".git/info/exclude", "secret\n")
	r.Bash("git add -f out/x lib/y/z; git add -fN a.log")
	want := slices.DeleteFunc(strings.Fields(r.Bash("git ls-files --cached --others --exclude-standard | LC_ALL=C sort")), func(name string) bool { return strings.HasSuffix(name, ".gitignore") })
	for _, version := range []string{"3", "4"} {
		r.Bash("git update-index --index-version " + version)
		results := carryOut(r, tool("grep_files", "pattern", "needle", "mode", "files_with_matches"), tool("glob_files", "pattern", "*.{log,tmp}", "path", "sub"))
		rig.Equal(r, "files", rows(results[0]), want)
		rig.Equal(r, "below a folder", rows(results[1]), []string{"sub/b.log", "sub/deep/c.tmp"})
	}
}

func TestSearchOptions(t *testing.T) {
	r := rig.New(t)
	r.Write("a.go", "one\nfunc Öl()\ntwo\nfunc b.c()\n")
	r.Write("pkg/build/b.go", "FUNC öl\r\n")
	r.Write("pkg/c.txt", "func text")
	r.Write("binary.go", "func\x00")
	r.Write("node_modules/d.go", "func dependency")
	r.Write(".hidden/e.go", "")
	r.Write("app/[id]/page", "")
	grep := func(pattern string) scripted.Call { return tool("grep_files", "pattern", pattern) }
	glob := func(pattern string) scripted.Call { return tool("glob_files", "pattern", pattern) }
	cases := []struct {
		call scripted.Call
		want string
	}{
		{grep("func"), "[grep] 3 matches for func\n - a.go:2: func Öl()\n - a.go:4: func b.c()\n - pkg/c.txt:1: func text"},
		{grep("b.c("), "[grep] 1 matches for b.c(\n - a.go:4: func b.c()"},
		{grep("func öl").With("case_insensitive", "true").With("mode", `"count"`), "[grep] count 2 matching lines in 2 files for func öl"},
		{grep(`^(one|FUNC \S+)$`).With("regex", "true"), "[grep] 2 matches for ^(one|FUNC \\S+)$\n - a.go:1: one\n - pkg/build/b.go:1: FUNC öl"},
		{grep("func").With("include", `"*.txt"`), "[grep] 1 matches for func\n - pkg/c.txt:1: func text"},
		{grep("two").With("context_lines", "1"), "[grep] 1 matches for two\n   a.go:2- func Öl()\n - a.go:3: two\n   a.go:4- func b.c()"},
		{grep("func").With("head_limit", "1").With("offset", "1"), "[grep] 1 matches for func (showing 2-2 of 3)\n - a.go:4: func b.c()\n... [1 more; go on with offset 2]"},
		{grep("one|two"), "[grep] no matches for one|two\n... [the pattern was taken literally; for a regular expression, set regex]"},
		{glob("**/[ab].go"), "[glob] 2 matches for **/[ab].go\n - a.go\n - pkg/build/b.go"},
		{grep("func").With("include", `"!*.go"`), "[grep] 1 matches for func\n - pkg/c.txt:1: func text"},
		{glob("app/[id]/*"), "[glob] 1 matches for app/[id]/*\n - app/[id]/page"},
		{glob("pkg/*"), "[glob] 1 matches for pkg/*\n - pkg/c.txt"},
		{glob("*.go").With("mode", `"count"`), "[glob] count 3 matches for *.go"},
		{glob(".hidden/*"), "[glob] 1 matches for .hidden/*\n - .hidden/e.go"},
	}
	var calls []scripted.Call
	for _, c := range cases {
		calls = append(calls, c.call)
	}
	r.Model.Script(do(append(calls, grep("(").With("regex", "true"), glob("[a"), grep("x").With("path", `"gone"`))...), say("done"))
	r.Ask("go")
	results := r.Model.Last().Results()
	for i, c := range cases {
		rig.Equal(r, c.call.Arguments, results[i], c.want)
	}
	r.Contains(strings.Join(results[len(cases):], "\n"), "missing closing )", "not a valid glob", "gone does not exist")
}

func TestAdjacentReadsRunTogetherAndChangesAlone(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "")
	r.Model.Script(do(read("a"), tool("glob_files", "pattern", "*"), tool("grep_files", "pattern", "x"), write("b", ""), write("c", ""), read("a"), read("b")), say("done"))
	var order string
	for line := range strings.Lines(r.Succeed("ask", "--stream-json", "go")) {
		order += map[string]string{"tool_started": "(", "tool_finished": ")"}[rig.Decode[struct{ Type string }](r, line).Type]
	}
	rig.Equal(r, "starts and ends", order, "((()))()()(())")
}
