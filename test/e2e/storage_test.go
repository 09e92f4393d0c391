package e2e

// These tests are about how much a conversation stores, and how exactly.

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestStorageGrowsWithTheEditsAndNotWithTheFile(t *testing.T) {
	const (
		edits    = 10
		fileSize = 1 << 20
		// Every database has one sparse file of this size.
		databaseSize = 1 << 20
		limit        = databaseSize + fileSize
	)
	r := rig.New(t)

	// Random digits compress only to half their size.
	random := rand.New(rand.NewPCG(1, 2))
	var content strings.Builder
	for i := 0; content.Len() < fileSize; i++ {
		fmt.Fprintf(&content, "word%d. %x%x%x\n", i, random.Uint64(), random.Uint64(), random.Uint64())
	}
	r.Write("big.txt", content.String())

	calls := []scripted.Call{scripted.Read("big.txt")}
	for i := range edits {
		calls = append(calls, edit("big.txt", fmt.Sprintf("word%d.", i*100), "changed"))
	}
	carryOut(r, calls...)

	rig.Equal(r, "edits", strings.Count(r.Read("big.txt"), "changed"), edits)
	if size := r.Size("~/.fx/conversations"); size > limit {
		r.Errorf("the conversation takes %d bytes", size)
	}

	r.Succeed("session", "fork", "last")
	if both := r.Size("~/.fx/conversations"); both > 2*limit {
		r.Errorf("with its fork, the conversation takes %d bytes", both)
	}

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "whether the fork has restored the file", r.Read("big.txt") == content.String(), true)
}

func TestShortCommandsLeaveNoFilesOfTheirOwn(t *testing.T) {
	// The keeper archives commands in batches, and these are enough for several.
	const commands = 100
	r := rig.New(t)

	r.Model.Script(do(shell("echo first-$((6 * 7)); exit 1")), do(terminal("echo on a terminal")))
	for i := range commands {
		r.Model.Script(do(shell(fmt.Sprintf("echo %d | tee -a log", i))))
	}
	r.Model.Script(say("done"))
	printed := r.Succeed("ask", "--json", "--full-access", "go")
	rig.Equal(r, "runs", strings.Count(r.Read("log"), "\n"), commands)

	named := regexp.MustCompile(`"output_file":"([^"]+)"`).FindAllStringSubmatch(printed, -1)
	rig.Equal(r, "whether the recent commands name their files", len(named) >= 32, true)
	for _, match := range named {
		rig.Equal(r, "whether "+match[1]+" exists", r.Exists(match[1]), true)
	}

	files := len(r.Files("~/.fx/conversations"))
	r.Logf("the conversation has %d files", files)
	if files > 150 {
		r.Error("that is too many")
	}
	r.Contains(r.Succeed("terminal", "list", "--all"), "echo on a terminal")

	// The exported result of a failed command names its output, which must outlive its files, also in a fork.
	handle := regexp.MustCompile(`output-(\w+)`).FindStringSubmatch(r.Succeed("session", "export", "last", "--json"))
	source := listed(r)[0]
	spool := "~/.fx/conversations/" + source + "/terminals/" + handle[1] + ".out"
	rig.Equal(r, "whether it has a file", r.Exists(spool), false)
	r.Succeed("session", "fork", source)

	for _, id := range listed(r) {
		r.Model.Script(do(tool("read_tool_result", "handle", handle[0])), say("done"))
		r.Ask("--resume", id, "go on")
		results := r.Model.Last().Results()
		r.Contains(results[len(results)-1], "first-42")
	}
}

// latin1Name is "café" as a file system in Latin-1 has it.
const latin1Name = "caf\xe9"

// enterLatin1Workspace makes fx run in a new folder of that name, and returns its path.
func enterLatin1Workspace(r *rig.Rig) string {
	r.Helper()
	workspace := r.Path(latin1Name)
	if err := os.Mkdir(workspace, 0o700); err != nil {
		r.Skipf("this file system refuses such a name: %v", err)
	}

	r.Dir = workspace
	return workspace
}

func TestTheSandboxAllowsAWorkspaceWhoseNameIsNotUTF8(t *testing.T) {
	r := sandboxed(t)
	workspace := enterLatin1Workspace(r)

	carryOut(r, shell("echo written > file"))

	rig.Equal(r, "the file", r.Read(workspace+"/file"), "written\n")
}

func TestBytesThatAreNotUTF8AreKept(t *testing.T) {
	r := rig.New(t)
	workspace := enterLatin1Workspace(r)
	r.Write(workspace+"/a.txt", "old\n")
	r.Setenv("ODD", "a\xff\xfeb")

	carryOut(r, shell(`printf '%s\n' "$ODD" "${PWD##*/}" > ../seen`))
	rig.Equal(r, "what the command saw", r.Read(workspace+"/../seen"), "a\xff\xfeb\n"+latin1Name+"\n")
	rig.Equal(r, "conversations of this workspace", len(listed(r)), 1)

	r.Model.Script(do(edit("a.txt", "old", "new")), say("done"))
	r.Lacks(r.Ask("-c", "--full-access", "go on").Stderr, "this conversation was in")
	rig.Equal(r, "the edited file", r.Read(workspace+"/a.txt"), "new\n")

	// Without its summary, the listing goes by the journal.
	r.Bash("rm ~/.fx/conversations/*/summary.json")
	rig.Equal(r, "conversations after the resume", len(listed(r)), 1)

	// What fx prints as JSON is UTF-8 all the same.
	exported := r.Succeed("session", "export", "last", "--json")
	rig.Equal(r, "whether the export is UTF-8", utf8.ValidString(exported), true)
	r.Contains(exported, "caf\uFFFD")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the restored file", r.Read(workspace+"/a.txt"), "old\n")
}
