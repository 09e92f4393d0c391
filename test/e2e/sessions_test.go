package e2e

// This file tests the commands that list, show, fork, remove and undo saved conversations.

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

// askElsewhere starts a conversation in another workspace than the project, and returns its id.
func askElsewhere(r *rig.Rig, prompt string) string {
	r.Helper()
	project := r.Dir
	defer func() { r.Dir = project }()

	r.Dir = r.Home
	return r.Ask(prompt).SessionID
}

func TestListingIsByLastUseAndInPages(t *testing.T) {
	r := rig.New(t)
	echo(r)
	const empty = `{"kind":"sessions","count":0,"sessions":[]}` + "\n"
	rig.Equal(r, "an empty listing", r.Succeed("sessions", "--json"), empty)

	first := r.Ask("first").SessionID
	second := r.Ask("second").SessionID
	third := r.Ask("third").SessionID
	r.Ask("--resume", second, "again")
	elsewhere := askElsewhere(r, "elsewhere")

	rig.Equal(r, "this workspace", listed(r), []string{second, third, first})
	rig.Equal(r, "all workspaces", listed(r, "--all"), []string{elsewhere, second, third, first})

	cursor := rig.Decode[listing](r, r.Succeed("sessions", "--json", "--limit", "2")).Cursor
	rig.Equal(r, "the next page", listed(r, "--limit", "2", "--cursor", cursor), []string{first})
	r.Contains(r.Run("sessions", "--limit", "2").Stderr, "--cursor "+cursor)
}

func TestListingRefusesAnInvalidPage(t *testing.T) {
	r := rig.New(t)

	for _, flags := range [][]string{{"--limit", "0"}, {"--limit", "101"}, {"--cursor", "nonsense"}} {
		outcome := r.Run(append([]string{"sessions", "--json"}, flags...)...)
		r.Contains(outcome.Stdout, `{"kind":"sessions","error":"`, `"code":"InvalidArgs"`)
	}
}

func TestSearchingConversations(t *testing.T) {
	r := rig.New(t)
	echo(r)
	r.Write("notes", `a Zürich "address"`)
	r.Model.Script(do(shell("cat notes")))
	first := r.Ask("first").SessionID
	second := r.Ask("second").SessionID
	third := r.Ask("third").SessionID
	r.Ask("--resume", second, "a later needle")
	elsewhere := askElsewhere(r, "needle elsewhere")

	for _, test := range []struct {
		name   string
		search string
		want   []string
	}{
		{"a later prompt, in another case", "NEEDLE", []string{second}},
		{"a command's output", `zÜrich "address`, []string{first}},
		{"an answer", "answer 2", []string{second}},
		{"part of a word", "thir", []string{third}},
		{"the system prompt", "coding agent", nil},
	} {
		rig.Equal(r, test.name, listed(r, "--search", test.search), test.want)
	}

	newest := listed(r, "--all", "--search", "needle", "--limit", "1")
	rig.Equal(r, "the newest match in any workspace", newest, []string{elsewhere})
}

func TestTheTitleAndPreviewComeFromTheFirstPrompt(t *testing.T) {
	r := rig.New(t)
	echo(r)

	id := r.Ask("one two three four five six seven eight nine\nsecond line").SessionID

	want := `{"id":"` + id + `","title":"one two three four five six seven eight",` +
		`"preview":"one two three four five six seven eight nine second line",` +
		`"workspace_root":"` + r.Dir
	r.Contains(r.Succeed("sessions", "--json"), want)
}

func TestASavedPromptCannotControlTheTerminal(t *testing.T) {
	r := rig.New(t)
	echo(r)

	id := r.Ask("clear \x1b[2J").SessionID

	r.Lacks(r.Succeed("sessions"), "\x1b")
	r.Lacks(r.Succeed("session", id), "\x1b")
	r.Lacks(r.Succeed("session", "export", id), "\x1b")
}

func TestListingNeedsOnlyTheSummaryAndRebuildsIt(t *testing.T) {
	r := rig.New(t)
	echo(r)
	dir := conversationDir(r, r.Ask("the title").SessionID)
	summary := dir + "/summary.json"
	stale := r.Read(summary)
	r.Ask("-c", "again")
	want := r.Succeed("sessions", "--json")

	r.Bash("rm " + summary)
	rig.Equal(r, "without a summary", r.Succeed("sessions", "--json"), want)

	r.Write(summary, "{\n")
	rig.Equal(r, "with a broken summary", r.Succeed("sessions", "--json"), want)

	r.Write(summary, stale)
	rig.Equal(r, "with a stale summary", r.Succeed("sessions", "--json"), want)

	r.Bash("rm -r " + dir + "/db")
	rig.Equal(r, "without a database", r.Succeed("sessions", "--json"), want)
}

// startSecondTurn saves a turn with one call that succeeds and one that fails. It then starts a
// second turn, and returns the fx that is in the middle of that turn's reply.
func startSecondTurn(r *rig.Rig) (id string, fx *rig.Process) {
	r.Helper()
	r.Write("a.md", "```\nfenced\n```\n")
	r.Model.Script(sayAndDo("Looking.", read("a.md"), read("gone")), say("Found it."), held("Still wri"))
	id = r.Ask("find it").SessionID

	fx = r.Start("ask", "-c", "more")
	fx.Await("Still wri")
	return id, fx
}

func TestAnOpenConversationCanBeReadButNotChanged(t *testing.T) {
	r := rig.New(t)
	id, fx := startSecondTurn(r)

	rig.Equal(r, "prompts", prompts(r, id), []string{"find it", "more"})
	rig.Equal(r, "matches", listed(r, "--search", "more"), []string{id})

	for _, verb := range []string{"remove", "undo", "redo", "compact"} {
		r.Contains(r.Run("session", verb, id, "--json").Stdout, `"code":"SessionBusy"`)
	}
	fx.Stop(syscall.SIGINT)
}

func TestShowingAndExporting(t *testing.T) {
	r := rig.New(t)
	id, fx := startSecondTurn(r)
	fx.Stop(syscall.SIGINT)

	r.Contains(r.Succeed("session", "last", "--json"),
		`{"kind":"session_summary","id":"`+id+`","title":"find it"`,
		`"history_len":2,"conversation_language":"und"}`,
	)

	r.Contains(r.Succeed("session", id),
		"[turn 1]\n> find it\nLooking.\n[read_file] a.md\n[read_file] gone (tool failed)\nFound it.\n",
		"> more\nStill wri\n[cancelled]\n",
	)

	// The file has a fence of three backticks, so the one around it has four.
	r.Contains(r.Succeed("session", "export", id),
		"# find it\n",
		"### User\n\n> find it",
		"### Tool: read_file", "````\n<path>a.md", "</content>\n````",
		"Found it.",
		"*cancelled*",
	)

	r.Contains(r.Succeed("session", "--id", id, "--json"),
		`{"kind":"session_detail","id":"`+id,
		`{"kind":"assistant","user":{"text":"find it","images":[]},"assistant":"Found it.","execution":{`,
		`"arguments_json":"{\"path\":\"a.md\"}"`,
		`"status":"failure"`,
		`{"kind":"interrupted","user":{"text":"more","images":[]},"assistant":"Still wri",`+
			`"tool_call":null,"completed_tool_names":[]`,
	)
}

func TestEachVerbNeedsTheIDOfAConversation(t *testing.T) {
	r := rig.New(t)
	echo(r)
	// With a saved conversation, the paths below lead to folders that exist.
	r.Ask("go")

	for _, verb := range []string{"show", "export", "fork", "undo", "redo", "diff", "compact", "recover", "remove"} {
		r.Contains(r.Run("session", verb).Stderr, "name one conversation")

		for _, id := range []string{"nosuchid", "..", "../conversations"} {
			outcome := r.Run("session", verb, id, "--json")
			r.Contains(outcome.Stdout, `{"kind":"session","error":`, `"code":"SessionNotFound"`)
		}
	}
}

// forkConversation forks a conversation and returns the id of the fork.
func forkConversation(r *rig.Rig, id string, flags ...string) string {
	r.Helper()
	output := r.Succeed(append([]string{"session", "fork", id, "--json"}, flags...)...)
	return rig.Decode[struct{ ID string }](r, output).ID
}

func TestAForkStandsOnItsOwn(t *testing.T) {
	r := rig.New(t)
	echo(r)
	r.Write("a", "before")
	r.Model.Script(do(
		shell("for ((i = 0; i < 9000; i++)); do echo line-$i.; done"),
		edit("a", "before", "after"),
	))
	source := r.Ask("one").SessionID
	r.Ask("-c", "two")
	r.Ask("-c", "three")
	before := r.Files(conversationDir(r, source))

	whole := forkConversation(r, source)
	early := forkConversation(r, source, "--at", "2")
	r.Contains(r.Run("session", "fork", source, "--at", "4").Stderr, "from 1 to 3")
	rig.Equal(r, "the source's files", r.Files(conversationDir(r, source)), before)

	// Without its source, a fork still has its turns and the whole output of its commands.
	r.Succeed("session", "remove", source)
	rig.Equal(r, "the whole fork's prompts", prompts(r, whole), []string{"one", "two", "three"})

	r.Model.Script(followHandle("query", `"line-4500."`))
	r.Ask("--resume", early, "another way")
	rig.Equal(r, "the early fork's prompts", r.Model.Last().Texts("user"), []string{"one", "two", "another way"})
	r.Contains(r.Model.Last().Results()[2], "line-4500.")

	// It also has the old content of the files that it changed.
	r.Succeed("session", "undo", early)
	rig.Equal(r, "the file", r.Read("a"), "before")
}

func TestAForkLeavesARunningCommandToItsSource(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)
	source := listed(r)[0]
	echo(r)

	// The fork does not learn what becomes of the command.
	r.Succeed("session", "fork", source)
	r.Ask("-c", "--finish")
	r.Contains(r.Model.Last().Results()[1], "may have partly run")

	// Pruning takes only the fork, because the source's command is still running.
	r.Contains(r.Succeed("sessions", "prune", "--older-than", "0s", "--dry-run"), "would remove 1 ")
	r.Contains(r.Run("sessions", "prune", "--older-than", "0s").Stderr, "kept "+source, "still running")

	// The source gets the real outcome.
	r.Write("gate", "later\n")
	r.Ask("--resume", source, "--finish")
	r.Contains(r.Model.Last().Results()[1], "exit_code=7", "later")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestRemovingAConversationStopsItsCommands(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)

	r.Succeed("session", "remove", "last")

	r.NoProcesses()
	rig.Equal(r, "files", r.Files("~/.fx/conversations"), map[string]string{})
}

func TestPruning(t *testing.T) {
	r := rig.New(t)
	echo(r)
	elsewhere := askElsewhere(r, "elsewhere")
	here := r.Ask("here").SessionID

	for _, invalid := range []string{"30", "-1h", "soon", "1.5d"} {
		r.Contains(r.Run("sessions", "prune", "--older-than="+invalid).Stderr, "as in 30d")
	}

	// Neither an enormous age nor a dry run removes anything.
	r.Contains(r.Succeed("sessions", "prune", "--all", "--older-than", "99999999w"), "removed 0")
	dryRun := r.Succeed("sessions", "prune", "--all", "--older-than", "0s", "--dry-run")
	r.Contains(dryRun, here, elsewhere, "would remove 2")

	// Without --all, other workspaces keep their conversations.
	r.Contains(r.Run("sessions", "prune", "--older-than", "0d").Stderr, "--all includes them")
	rig.Equal(r, "what is left", listed(r, "--all"), []string{elsewhere})
}

func TestUndo(t *testing.T) {
	r := rig.New(t)
	echo(r)
	// The file "a" is executable, is not UTF-8 and ends its line with CRLF. Undo must keep all that.
	r.Bash(`printf 'caf\351 1\r\n' > a; chmod 750 a`)
	r.Write("theirs", "1\n")
	r.Write("between", "1\n")

	r.Model.Script(do(edit("a", "1", "2"), edit("a", "2", "3"), write("new/file", "x")))
	r.Ask("first")

	// A command changes "between" between two edits, and the user changes "theirs" afterwards.
	r.Model.Script(do(
		edit("a", "3", "4"),
		edit("a", "nothing", "x"),
		edit("theirs", "1", "2"),
		edit("between", "1", "2"),
		shell("echo x >> between"),
		edit("between", "2", "3"),
	))
	r.Ask("-c", "second")
	r.Ask("-c", "only a question")
	r.Bash("echo mine > theirs")

	// The first undo takes the last turn that changed files.
	const wantReport = "turn 2:\n" +
		"  restored a\n" +
		"  restored between\n" +
		"  skipped theirs: something else has changed it since\n" +
		"  note: What commands did to ignored files, or outside the workspace, is not taken back.\n"
	rig.Equal(r, "the report", r.Succeed("session", "undo", "last"), wantReport)
	rig.Equal(r, "a", r.Read("a"), "caf\xe9 3\r\n")
	rig.Equal(r, "theirs", r.Read("theirs"), "mine\n")
	rig.Equal(r, "between", r.Read("between"), "1\n")
	rig.Equal(r, "new/file", r.Read("new/file"), "x")

	// The second takes the turn before, and a third has nothing left.
	output := r.Succeed("session", "undo", "last", "--json")
	r.Contains(output, `"turn":1`, `"action":"restored"`, `"action":"removed"`)
	rig.Equal(r, "a", r.Read("a"), "caf\xe9 1\r\n")
	r.Bash("test -x a")
	r.Bash("test ! -e new")
	r.Contains(r.Run("session", "undo", "last", "--json").Stdout, "NothingToUndo")

	// The model hears of both with the next prompt.
	r.Ask("-c", "and now?")
	r.Contains(r.Model.Last().Said(),
		"undone the file changes of turn 2", "/a: restored", "/theirs: skipped",
		"turn 1", "/new/file: removed",
		"and now?",
	)
	checkPrefixes(r)
}

func TestUndoAfterAKillKeepsCallsAndResultsTogether(t *testing.T) {
	r := rig.New(t)
	echo(r)
	r.Model.Script(do(write("a", "x"), shell("echo waiting; sleep 300")))
	fx := r.Start("ask", "--stream-json", "go")
	fx.Await(`"tool_output"`)
	fx.Stop(syscall.SIGKILL)

	r.Contains(r.Succeed("session", "undo", "last"), "removed a")
	r.Ask("-c", "next")

	// The note about the undo comes after the results of both calls.
	r.Contains(r.Model.Last().Said(), "wrote a", "waiting", "has undone", "next")
}

func Test64RunsShareAHome(t *testing.T) {
	const count = 64
	r := rig.New(t)
	echo(r)

	var runs []*rig.Process
	for i := range count {
		runs = append(runs, r.Start("ask", "--full-access", fmt.Sprint("run ", i)))
	}

	for _, run := range runs {
		rig.Equal(r, "status", run.Wait().Status, 0)
	}
	rig.Equal(r, "conversations", len(listed(r)), count)
}
