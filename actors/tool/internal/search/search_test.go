package search

import (
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/internal/tooltest"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// searchTest is a call and the lines of its output.
type searchTest struct {
	arguments string
	want      []string
}

func runSearches(t *testing.T, env *tooltest.Env, searcher tool.Tool, tests []searchTest) {
	t.Helper()
	for _, test := range tests {
		got := tooltest.Text(env.Run(searcher, test.arguments))
		want := strings.Join(test.want, "\n")
		if got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", test.arguments, got, want)
		}
	}
}

func newProject() *tooltest.Env {
	env := tooltest.New(map[string]string{
		"main.go":               "",
		"app/[id]/page.ts":      "",
		"src/util.go":           "",
		"src/build/build.go":    "",
		"build/out.go":          "",
		"web/package.json":      "",
		"web/dist/out.go":       "",
		"web/node_modules/m.go": "",
		".github/ci.go":         "",
		"/other/a.go":           "",
		"/other/deep/b.go":      "",
	})
	env.Files.Symlink("main.go", "/work/link.go")
	env.Files.Symlink("/other", "/work/linked")
	return env
}

func TestGlob(t *testing.T) {
	runSearches(t, newProject(), Glob(), []searchTest{
		{`{"pattern":"*.go"}`, []string{
			"[glob] 4 matches for *.go", " - link.go", " - main.go", " - src/build/build.go", " - src/util.go",
		}},
		{`{"pattern":"*.go","mode":"count"}`, []string{"[glob] count 4 matches for *.go"}},
		{`{"pattern":"src/*.go"}`, []string{"[glob] 1 matches for src/*.go", " - src/util.go"}},
		{`{"pattern":"./*.go","path":"src"}`, []string{"[glob] 1 matches for ./*.go", " - src/util.go"}},
		{`{"pattern":"!*.{go,ts}"}`, []string{"[glob] 1 matches for !*.{go,ts}", " - web/package.json"}},
		{`{"pattern":"app/[id]/*"}`, []string{"[glob] 1 matches for app/[id]/*", " - app/[id]/page.ts"}},
		{`{"pattern":"{build,.github}/*"}`, []string{
			"[glob] 2 matches for {build,.github}/*", " - .github/ci.go", " - build/out.go",
		}},
		{`{"pattern":"/other/*.go"}`, []string{"[glob] 1 matches for /other/*.go", " - /other/a.go"}},
		{`{"pattern":"../other/*.go"}`, []string{"[glob] 1 matches for ../other/*.go", " - /other/a.go"}},
		{`{"pattern":"*.rs"}`, []string{
			"[glob] no matches for *.rs",
			"... [skipped, unless path names one: .github/, build/, web/dist/, web/node_modules/ " +
				"(hidden or generated); linked/ (links)]",
		}},
		{`{"pattern":"src/*.rs"}`, []string{"[glob] no matches for src/*.rs"}},
		{`{"pattern":"src/b*"}`, []string{"[glob] no matches for src/b*", "... [only folders match: src/build/]"}},
		{`{"pattern":"../*.go","path":"src/build"}`, []string{"[glob] 1 matches for ../*.go", " - src/util.go"}},
	})
}

func TestGlobRejects(t *testing.T) {
	runSearches(t, newProject(), Glob(), []searchTest{
		{`{}`, []string{`glob_files needs "pattern", such as "*.go".`}},
		{`{"pattern":"*","mode":"all"}`, []string{`glob_files: "mode" must be matches or count.`}},
		{`{"pattern":"[a"}`, []string{
			`"[a" is not a valid glob. Close its brackets, or escape them with a backslash.`,
		}},
		{`{"pattern":"*","path":"main.go"}`, []string{"main.go is a file | Give the folder as path."}},
		{`{"pattern":"*","path":"none"}`, []string{
			"none does not exist | Leave path out to search the whole workspace.",
		}},
	})
}

func TestAGlobWithTooManyAlternativesIsRejected(t *testing.T) {
	if _, err := parsePathPattern(strings.Repeat("{a,b}", 12)); err != nil {
		t.Errorf("4096 alternatives: %v", err)
	}
	if _, err := parsePathPattern(strings.Repeat("{a,b}", 13)); err == nil {
		t.Error("8192 alternatives were accepted")
	}
}

func TestGlobListsOnePage(t *testing.T) {
	env := tooltest.New(nil)
	want := []string{"[glob] 102 matches for *"}
	for i := range maxRows + 2 {
		env.Put(fmt.Sprintf("%03d", i), "")
		want = append(want, fmt.Sprintf(" - %03d", i))
	}
	want = append(want[:1+maxRows], "... [2 more; narrow the pattern or the path]")

	runSearches(t, env, Glob(), []searchTest{{`{"pattern":"*"}`, want}})
}

func TestFilesIncludesHiddenFoldersButNotGeneratedOnes(t *testing.T) {
	want := []string{
		".github/ci.go", "app/[id]/page.ts", "link.go", "main.go", "src/build/build.go", "src/util.go", "web/package.json",
	}
	if got := Files(t.Context(), newProject().Workspace); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestGrep(t *testing.T) {
	env := tooltest.New(map[string]string{
		"a.txt":          "one\ncat\ncat\nfour\nfive\n",
		"src/b.go":       "Cat\r\nbob cat \xe9\r\n",
		"binary":         "cat\x00",
		"node_modules/m": "cat",
	})
	const inB = `2:bob cat \xE9`
	const skipped = "... [skipped, unless path names one: node_modules/ (hidden or generated)]"
	const binary = "... [binary, so not searched: binary]"

	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"cat"}`, []string{"[grep] 3 matches for cat", "a.txt", "2:cat", "3:cat", "", "src/b.go", inB}},
		{`{"pattern":"cat","mode":"count"}`, []string{"[grep] count 3 matching lines in 2 files for cat"}},
		{`{"pattern":"cat","mode":"files_with_matches"}`, []string{
			"[grep] 2 files with matches for cat", " - a.txt", " - src/b.go",
		}},
		{`{"pattern":"cat","path":"a.txt","context_lines":1}`, []string{
			"[grep] 2 matches for cat", "a.txt", "1-one", "2:cat", "3:cat", "4-four",
		}},
		{`{"pattern":"^cat$","regex":true,"case_insensitive":true,"include":"*.go"}`, []string{
			"[grep] 1 matches for ^cat$", "src/b.go", "1:Cat",
		}},
		{`{"pattern":"cat","path":"src","include":"src/*.go"}`, []string{"[grep] 1 matches for cat", "src/b.go", inB}},
		{`{"pattern":"cat","include":"!*.txt"}`, []string{"[grep] 1 matches for cat", "src/b.go", inB}},
		{`{"pattern":"cat","include":"node_modules/*"}`, []string{
			"[grep] 1 matches for cat", "node_modules/m", "1:cat",
		}},
		{`{"pattern":"cat","offset":1,"head_limit":1}`, []string{
			"[grep] 1 matches for cat (showing 2-2 of 3)", "a.txt", "3:cat", "... [1 more; go on with offset 2]",
		}},
		{`{"pattern":"cat","offset":2}`, []string{"[grep] 1 matches for cat (showing 3-3 of 3)", "src/b.go", inB}},
		{`{"pattern":"cat","offset":7}`, []string{"[grep] 0 matches for cat (offset 7 is past the last of 3)"}},
		{`{"pattern":"dog"}`, []string{"[grep] no matches for dog", skipped, binary}},
		{`{"pattern":"dog","include":"src/*"}`, []string{"[grep] no matches for dog"}},
		{`{"pattern":"cat","path":"binary"}`, []string{"[grep] no matches for cat", binary}},
		{`{"pattern":"one|four","path":"a.txt"}`, []string{
			"[grep] no matches for one|four",
			"... [the pattern was taken literally; for a regular expression, set regex]",
		}},
	})
}

func TestGrepKnowsTextFromBinary(t *testing.T) {
	env := tooltest.New(map[string]string{
		"big-endian":    "\xfe\xff\x00\xe9\x00\n",
		"little-endian": "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00",
		"marked":        "\ufeffé\n",
		"paper":         "%PDF-1.4\né\n",
	})

	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"^é$","regex":true}`, []string{
			"[grep] 3 matches for ^é$", "big-endian", "1:é", "", "little-endian", "2:é", "", "marked", "1:é",
		}},
	})
}

// numberedRows returns the rows of context from first to last, of a file whose lines are all "x".
func numberedRows(first, last int) []string {
	var rows []string
	for number := first; number <= last; number++ {
		rows = append(rows, fmt.Sprintf("%d-x", number))
	}
	return rows
}

func TestGrepGivesTheContextThatWasAskedForOrSaysSo(t *testing.T) {
	env := tooltest.New(map[string]string{"a": strings.Repeat("x\n", 199) + "cat\n" + strings.Repeat("x\n", 200)})
	around := func(count int) []string {
		heading := []string{"[grep] 1 matches for cat", "a"}
		return slices.Concat(heading, numberedRows(200-count, 199), []string{"200:cat"}, numberedRows(201, 200+count))
	}

	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"cat","context_lines":25}`, around(25)},
		{
			`{"pattern":"cat","context_lines":150}`,
			append(around(100), "... [context_lines was cut to 100; read the file for more]"),
		},
	})
}

func TestPagesFitTheModelAndMissNothing(t *testing.T) {
	env := tooltest.New(nil)
	env.MaxResultBytes = 1024
	for i := range 20 {
		env.Put(fmt.Sprint(strings.Repeat("n", 80), i), strings.Repeat("x\nx\ncat\nx\n", 3*i+1))
	}
	nextOffset := regexp.MustCompile(`go on with offset (\d+)\]$`)

	for _, test := range []struct {
		mode string
		row  string
		want int
	}{{modeMatches, ":cat\n", 590}, {modeFiles, " - n", 20}} {
		seen := 0
		for next := []string{"", "0"}; next != nil; {
			const format = `{"pattern":"cat","context_lines":1,"mode":%q,"offset":%s}`
			result := env.Run(Grep(), fmt.Sprintf(format, test.mode, next[1]))
			if result.Blob != "" {
				t.Fatalf("a page was cut:\n%s", result.Output)
			}

			seen += strings.Count(result.Output, test.row)
			next = nextOffset.FindStringSubmatch(result.Output)
		}
		if seen != test.want {
			t.Errorf("%s: the pages have %d rows, want %d", test.mode, seen, test.want)
		}
	}

	result := env.Run(Glob(), `{"pattern":"*"}`)
	if result.Blob != "" || !strings.HasSuffix(result.Output, "[10 more; narrow the pattern or the path]") {
		t.Errorf("got\n%s", result.Output)
	}
}

func TestALinkToAFolderIsFollowedOrNamed(t *testing.T) {
	env := tooltest.New(map[string]string{"docs/guides/a.md": "cat", "site/index.html": ""})
	env.Files.Symlink("../docs/guides", "/work/site/guides")
	const named = "... [skipped, unless path names one: site/guides/ (links)]"

	runSearches(t, env, Glob(), []searchTest{
		{`{"pattern":"site/guides/*.md"}`, []string{"[glob] 1 matches for site/guides/*.md", " - docs/guides/a.md"}},
		{`{"pattern":"guides/*","path":"site"}`, []string{"[glob] 1 matches for guides/*", " - docs/guides/a.md"}},
		{`{"pattern":"site/**/*.md"}`, []string{"[glob] no matches for site/**/*.md", named}},
	})
	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"cat","path":"site"}`, []string{"[grep] no matches for cat", named}},
		{`{"pattern":"cat","path":"site/guides"}`, []string{"[grep] 1 matches for cat", "docs/guides/a.md", "1:cat"}},
	})
}

// failingFiles fails to open a path as many times as left says.
type failingFiles struct {
	workspace.FileSystem
	path string
	err  error
	left atomic.Int64
}

func (f *failingFiles) Open(path string) (io.ReadCloser, error) {
	if path == f.path && f.left.Add(-1) >= 0 {
		return nil, f.err
	}
	return f.FileSystem.Open(path)
}

func (f *failingFiles) ReadDir(path string) ([]fs.DirEntry, error) {
	if path == f.path && f.left.Add(-1) >= 0 {
		return nil, f.err
	}
	return f.FileSystem.ReadDir(path)
}

func TestWhatCannotBeOpenedIsNeverCountedAsNothing(t *testing.T) {
	const right = "[grep] count 1 matching lines in 1 files for cat"
	const none = "[grep] count 0 matching lines in 0 files for cat\n" +
		"... [skipped, unless path names one: b.log (ignored by git)]\n"
	const failed = "the search failed, because too many files are open | " +
		"Try again. If it fails again, ask the user to raise the limit with ulimit -n."

	tests := []struct {
		path  string
		err   error
		times int64
		want  string
	}{
		{"/work/sub", syscall.EMFILE, 1, right},
		{"/work/sub/a", syscall.ENFILE, 1, right},
		{"/work/.gitignore", syscall.EMFILE, 1, right},
		{"/work/sub", syscall.EMFILE, 2, failed},
		{"/work/sub", syscall.EACCES, 1, none + "... [could not be read: sub/]"},
		{"/work/sub/a", syscall.EIO, 1, none + "... [could not be read: sub/a]"},
		{"/work", syscall.EACCES, 1, ". could not be read | Check its permissions."},
	}
	for _, test := range tests {
		env := tooltest.New(map[string]string{".gitignore": "*.log", "sub/a": "cat", "b.log": "cat"})
		files := &failingFiles{FileSystem: env.Files, path: test.path, err: test.err}
		files.left.Store(test.times)
		env.Workspace.Files = files

		if got := tooltest.Text(env.Run(Grep(), `{"pattern":"cat","mode":"count"}`)); got != test.want {
			t.Errorf("%v, %d times at %s: got %q", test.err, test.times, test.path, got)
		}
	}
}

func TestGrepRejects(t *testing.T) {
	runSearches(t, tooltest.New(nil), Grep(), []searchTest{
		{`{"pattern":""}`, []string{`grep_files needs a "pattern" that is not empty. To see a whole file, use read_file.`}},
		{`{"pattern":"a\nb"}`, []string{`grep_files needs "pattern": one line of up to 4096 bytes.`}},
		{`{"pattern":"a","mode":"all"}`, []string{`grep_files: "mode" must be matches, files_with_matches or count.`}},
		{`{"pattern":"a","offset":-1}`, []string{
			"grep_files: context_lines, head_limit and offset cannot be negative.",
		}},
		{`{"pattern":"(","regex":true}`, []string{
			"grep_files: error parsing regexp: missing closing ): `(`. " +
				"Fix it, or leave regex out to search for the text as it is.",
		}},
	})
}

func TestGrepShowsThePartOfALongLineThatMatches(t *testing.T) {
	env := tooltest.New(map[string]string{"a": strings.Repeat("x", 1000) + "cat" + strings.Repeat("y", 1000)})
	row := "1:..." + strings.Repeat("x", 100) + "cat" + strings.Repeat("y", 297) + "..."

	runSearches(t, env, Grep(), []searchTest{{`{"pattern":"cat"}`, []string{"[grep] 1 matches for cat", "a", row}}})
}

func TestGrepReadsAcrossWindows(t *testing.T) {
	// The first line of the third window matches.
	line := strings.Repeat("x", 255)
	const lines = 2 * windowBytes / 256
	env := tooltest.New(map[string]string{
		"a":    strings.Repeat(line+"\n", lines) + "cat",
		"long": strings.Repeat("x", 2*windowBytes),
	})

	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"cat","context_lines":1}`, []string{
			"[grep] 1 matches for cat", "a", fmt.Sprintf("%d-%s", lines, line), fmt.Sprintf("%d:cat", lines+1),
			"... [a line over 4 MiB was searched in pieces: long]",
		}},
	})
}

func TestRulesConcealFilesFromASearch(t *testing.T) {
	env := tooltest.New(map[string]string{"open": "key", "secret": "key", ".env": "key"})
	env.Files.Symlink("secret", "/work/link")
	env.Policy.Mode = messages.ModeAsk
	env.Policy.Rules.Active = []config.Rule{{Category: "read", Pattern: "secret", Effect: config.Deny}}

	runSearches(t, env, Glob(), []searchTest{
		{`{"pattern":"*"}`, []string{"[glob] 2 matches for *", " - .env", " - open"}},
		{`{"pattern":"s*"}`, []string{"[glob] no matches for s*", "... [permission rules hide some files]"}},
		{`{"pattern":"z*"}`, []string{"[glob] no matches for z*", "... [permission rules hide some files]"}},
	})
	runSearches(t, env, Grep(), []searchTest{
		{`{"pattern":"key"}`, []string{
			"[grep] 1 matches for key",
			"open",
			"1:key",
			"... [1 files that may hold credentials were not searched; name one as path if you need it]",
		}},
		{`{"pattern":"key","path":".env"}`, []string{"[grep] 1 matches for key", ".env", "1:key"}},
		{`{"pattern":"key","path":"secret"}`, []string{"a permission rule forbids reading secret"}},
		{`{"pattern":"key","include":"{link,secret}"}`, []string{
			"[grep] no matches for key", "... [permission rules hide some files]",
		}},
	})
}
