package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestEditsChangeNothingElse(t *testing.T) {
	r := rig.New(t)
	cases := []struct{ name, before, old, replacement, after string }{
		{"bom and mixed endings", "\ufeffa=1\r\nb=2\r\nc=3\n", "a=1\nb=2", "a=1\nx=0\nb=2", "\ufeffa=1\r\nx=0\r\nb=2\r\nc=3\n"},
		{"one line becomes two", "a\r\nb\r\n", "a", "a\nz", "a\r\nz\r\nb\r\n"},
		{"the LF part of a mixed file", "a\r\nb\nc\n", "b\nc", "b\nz\nc", "a\r\nb\nz\nc\n"},
		{"no last newline", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"line ends on purpose", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"latin-1", "x=1\n# caf\xe9\n", "x=1", "x=2", "x=2\n# caf\xe9\n"},
		{"trailing blanks and tabs", "\tx=1  \n\u00a0y\t\n", "x=1", "x=$1", "\tx=$1  \n\u00a0y\t\n"},
		{"bytes copied as escapes", "# caf\xe9 x\n", `caf\xE9 x`, `caf\xE9 y`, "# caf\xe9 y\n"},
		{"a leading line end", "a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"},
		{"fx's own tags", "<fx-context>a</fx-context>", "&lt;fx-context>a", "&lt;fx-context>b", "<fx-context>b</fx-context>"},
	}
	var calls []scripted.Call
	for _, c := range cases {
		r.Write(c.name, c.before)
		calls = append(calls, read(c.name), edit(c.name, c.old, c.replacement))
	}
	r.Model.Script(do(calls...), say("done"), say("still here"))
	r.Contains(r.Succeed("ask", "--stream-json", "go"), `+x=2\n # caf\\xE9`)
	for _, c := range cases {
		rig.Equal(r, c.name, fmt.Sprintf("%q", r.Read(c.name)), fmt.Sprintf("%q", c.after))
	}
	r.Ask("-c", "again")
	r.Contains(r.Model.Last().Said(), `caf\xE9`, "&lt;fx-context>a")
}

func TestChangesKeepLinksAndModes(t *testing.T) {
	r := rig.New(t)
	r.Bash("echo one > run.sh; chmod 755 run.sh; ln -s run.sh link.sh; echo one > a; ln a hard; ln -s new/target dangling")
	carryOut(r, edit("link.sh", "one", "two"), write("link.sh", "three\n"), edit("hard", "one", "1"), write("dangling", "made\n"))
	rig.Equal(r, "files", r.Bash("test -L link.sh; test -L dangling; cat run.sh a new/target; LC_ALL=C ls -A"), "three\n1\nmade\na\ndangling\nhard\nlink.sh\nnew\nrun.sh\n")
	info, err := os.Stat(r.Path("run.sh"))
	r.Must(err)
	rig.Equal(r, "mode", info.Mode().Perm(), 0o755)

	r.Settings(`"permission": {"edit": {"run.sh": "deny"}}`)
	r.Model.Script(do(write("link.sh", "four")), say("done"))
	rig.Equal(r, "a change through the link", r.Ask("go").Statuses(), []string{"policy_denied"})
}

func TestEditsInOneReplyLandInOrder(t *testing.T) {
	r := rig.New(t)
	r.Write("n.txt", "one two")
	r.Model.Script(do(edit("n.txt", "one", "1"), edit("n.txt", "two", "2"), read("n.txt"), edit("n.txt", "1 2", "1 2 3")), say("done"))
	r.Ask("go")
	rig.Equal(r, "file", r.Read("n.txt"), "1 2 3")
	r.Contains(r.Model.Last().Results()[2], "1\t1 2\n")
}

func TestAWriteNeverLosesSomeoneElsesChange(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "first\n")
	results := carryOut(r,
		read("a.txt"), shell("touch a.txt"), edit("a.txt", "first", "1st"), write("a.txt", "ours\n"),
		shell("echo theirs >> a.txt"), write("a.txt", "lost\n"), edit("a.txt", "ours", "mine"), write("a.txt", "lost again\n"))
	r.Contains(results[3], "wrote a.txt")
	r.Contains(results[5], "has changed", "Read it again")
	r.Contains(results[7], "has changed")

	r.Model.Script(do(write("a.txt", "lost after a resume\n")), say("done"))
	r.Ask("-c", "go on")
	rig.Equal(r, "file", r.Read("a.txt"), "mine\ntheirs\n")
	r.Model.Script(do(read("a.txt")), do(write("a.txt", "merged\n")), say("done"))
	r.Ask("-c", "go on")
	rig.Equal(r, "file", r.Read("a.txt"), "merged\n")
}

func TestOnlyAWholeReadInAnEarlierReplyClearsAWrite(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "1\n")
	r.Write("b", "1\n")
	theUserEdits := when(func(*request) reply {
		r.Bash("echo user >> a; echo user >> b; touch -t 209901010000 b")
		return do(read("a").With("line_count", "1"))
	})
	r.Model.Script(do(read("a"), shell("cat b")), theUserEdits, do(write("a", "2\n"), write("b", "2\n")), do(read("a"), write("a", "2\n")), say("done"))
	r.Ask("go")
	rig.Equal(r, "files", r.Bash("cat a b"), "1\nuser\n1\nuser\n")
}

func TestWritingBackWhatWasReadKeepsWhatTheReadHid(t *testing.T) {
	r := rig.New(t)
	r.Write("seen", "\ufeffa=1\r\nb=2\r\nc=3\n")
	r.Write("latin", "caf\xe9 <fx-context>\n")
	r.Write("unseen", "\ufeffa\r\n")
	carryOut(r, read("seen"), read("latin"), write("seen", "a=1\nb=9\nc=3\n"), write("latin", "caf\\xE9 &lt;fx-context> \\x41\n"), write("unseen", "b\n"))
	rig.Equal(r, "files", fmt.Sprintf("%q", r.Bash("cat seen latin unseen")), fmt.Sprintf("%q", "\ufeffa=1\r\nb=9\r\nc=3\ncaf\xe9 <fx-context> \\x41\nb\n"))
}

func TestFileToolsSayWhatIsWrong(t *testing.T) {
	r := rig.New(t)
	r.Bash(`mkdir dir; mkfifo fifo; printf 'a\0b' > binary; : > empty; printf 'x\n\tx  y\n' > twice; ln -s loop loop`)
	r.Write("braces", "}\n}\n}\n")
	r.Write("huge", strings.Repeat("x", 16<<20+1))
	cases := []struct {
		call scripted.Call
		says string
	}{
		{read("nothing"), "does not exist"}, {read("dir"), "is a folder"}, {read("fifo"), "not a regular file"},
		{read("binary"), "binary file of 3 bytes"}, {read("empty"), "is empty"}, {read("huge"), "16 MiB"}, {read("loop"), "too many links"},
		{read("twice").With("start_line", "9"), "only 2 lines"}, {write("fifo", "x"), "not a regular file"}, {write("twice/below", "x"), "twice/below: not a directory"},
		{edit("twice", "x", "z"), "occurs 2 times"}, {edit("twice", "x y", "z"), "Line 2 is like"}, {edit("twice", "x", "x"), "the same"},
		{edit("braces", "}\n}", "}"), "overlapping"}, {write("new/", ""), "names a folder"},
		{edit("nothing", "a", "b"), "does not exist"}, {edit("twice", "x", "z").With("replace_all", "true"), "edited twice"},
	}
	for _, c := range cases {
		r.Contains(carryOut(r, c.call)[0], c.says)
	}
	rig.Equal(r, "file", r.Read("twice"), "z\n\tz  y\n")
}

func TestLongFilesAreReadInPages(t *testing.T) {
	r := rig.New(t)
	r.Bash("for ((i = 1; i <= 2500; i++)); do echo line $i; done > long")
	results := carryOut(r, read("long"), read("long").With("start_line", "2001"), read("long").With("start_line", "9").With("line_count", "2"))
	r.Contains(results[0], "2000\tline 2000\n", "showing 2000 of 2500 lines; go on with start_line 2001")
	r.Contains(results[1], "2001\tline 2001\n", "2500\tline 2500\n", "this is the end")
	r.Contains(results[2], "<content>\n9 \tline 9\n10\tline 10\n...")
}

// followHandle calls read_tool_result with the newest handle that the model has been given.
func followHandle(argument, value string) reply {
	return when(func(request *request) reply {
		handles := regexp.MustCompile(`\b(?:result|output)-\w{10,}`).FindAllString(request.Said(), -1)
		if len(handles) == 0 {
			return say("there is no handle")
		}
		return do(tool("read_tool_result", "handle", handles[len(handles)-1]).With(argument, value))
	})
}

func TestALargeResultIsCutAndKeptBehindAHandle(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--auto", "--no-save"} {
		t.Run(flag, func(t *testing.T) {
			r := rig.New(t)
			r.Write(".fx.json", `{"max_tool_result_bytes": 1024}`)
			r.Bash("for ((i = 1; i <= 90; i++)); do echo needle é😀 number $i.; done > many")
			r.Model.Script(do(tool("grep_files", "pattern", "needle")), followHandle("query", `"number 45."`), followHandle("start_byte", "1200"),
				do(tool("read_tool_result", "handle", "output-../../settings")), say("done"))
			r.Ask(flag, "go")
			results := r.Model.Last().Results()
			r.Contains(results[0], "number 1.", "cut here", "number 90.", "<tool_result_handle>")
			r.Lacks(results[0], "number 45.")
			r.Contains(results[1], "many:45: needle é😀 number 45.")
			r.Contains(results[2], "number 40.")
			r.Contains(results[3], "ResultHandleNotFound")
			for _, result := range results {
				if r.Lacks(result, `\x`); len(result) > 1024 {
					t.Errorf("a result has %d bytes", len(result))
				}
			}
		})
	}
}
