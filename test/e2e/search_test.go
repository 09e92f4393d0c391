package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

// rows returns the matches that a search lists.
func rows(result string) []string {
	var matches []string
	for line := range strings.Lines(result) {
		if row, ok := strings.CutPrefix(line, " - "); ok {
			matches = append(matches, strings.TrimSuffix(row, "\n"))
		}
	}
	return matches
}

func TestSearchIgnoresWhatGitIgnores(t *testing.T) {
	r := rig.New(t)
	r.GitInit()

	const names = `a.log keep.log top sub/top sub/b.log sub/deep/c.tmp sub/c.tmp out/x out/keep sub/out
		{a} a docs/a/b/gen.md docs/gen.md secret lib/x lib/y/z #hash`
	for name := range strings.FieldsSeq(names) {
		r.Write(name, "needle\n")
	}
	r.Write(".gitignore",
		"\ufeff# comment\r\n*.log\r\n!keep.log\n/top\nout/\n!out/keep\n{a}\ndocs/**/gen.md\nlib/**\n!lib/x\n\\#hash  \n")
	r.Write("sub/.gitignore", "!b.log\n/c.tmp\n")
	r.Write(".git/info/exclude", "secret\n")
	r.Bash("git add -f out/x lib/y/z; git add -fN a.log")

	want := strings.Fields(r.Bash("git ls-files --cached --others --exclude-standard | LC_ALL=C sort"))
	want = slices.DeleteFunc(want, func(name string) bool { return strings.HasSuffix(name, ".gitignore") })

	for _, version := range []string{"3", "4"} {
		r.Bash("git update-index --index-version " + version)

		results := carryOut(r,
			tool("grep_files", "pattern", "needle", "mode", "files_with_matches"),
			tool("glob_files", "pattern", "*.{log,tmp}", "path", "sub"),
		)
		rig.Equal(r, "files", rows(results[0]), want)
		rig.Equal(r, "below a folder", rows(results[1]), []string{"sub/b.log", "sub/deep/c.tmp"})
	}
}

func TestASearchWithFewDescriptorsIsRightOrFails(t *testing.T) {
	r := rig.New(t)
	for i := range 40 {
		r.Write(fmt.Sprint(i, "/a"), "needle\n")
	}

	// A run may end at any step, so the replies are not scripted in order.
	r.Model.Answer(func(q *request) reply {
		if len(q.Results()) == 0 {
			return do(tool("grep_files", "pattern", "needle", "mode", "count"))
		}
		return say("done")
	})

	// Below some limit fx cannot start. Just above it, a search has one descriptor or none. That limit
	// depends on the descriptors that fx inherits, and on what else it has open at that moment.
	const (
		wantedSearches = 4
		maxLimit       = 64
	)
	searches := 0
	for limit := 10; searches < wantedSearches && limit <= maxLimit; limit++ {
		const format = `ulimit -n %d; GOMAXPROCS=16 "$FX" ask go 2>&1 || true`
		if !strings.Contains(r.Bash(fmt.Sprintf(format, limit)), "done") {
			continue
		}

		searches++
		result := r.Model.Last().Results()[0]
		if !strings.Contains(result, "too many files are open") {
			rig.Equal(r, "the result", result, "[grep] count 40 matching lines in 40 files for needle")
		}
	}
	rig.Equal(r, "runs that got to search", searches, wantedSearches)
}

func TestUndoCoversWhatASubmoduleDoesNotIgnore(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	r.Write(".gitignore", "lib/\n")
	r.Write("inner/lib/core.c", "old\n")
	r.Bash("git init -q inner")

	carryOut(r, shell("echo new > inner/lib/core.c"))
	rig.Equal(r, "after the command", r.Read("inner/lib/core.c"), "new\n")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "after the undo", r.Read("inner/lib/core.c"), "old\n")
}

func TestTheModelGetsMatchesByFileAndProgramsGetRows(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "one\n[fx: cat]\n")
	r.Write("b", "cat\n")

	results := carryOut(r, tool("grep_files", "pattern", "cat").With("context_lines", "1"))

	rig.Equal(r, "the result", results[0], "[grep] 2 matches for cat\na\n1-one\n2:[fx: cat]\n\nb\n1:cat")
	r.Contains(r.Succeed("session", listed(r)[0], "--json"),
		`"[grep] 2 matches for cat\n   a:1- one\n - a:2: [fx: cat]\n - b:1: cat"`)
}
