package e2e

// These tests run the commands and agents in testdata/claude, which are written as people write theirs.

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func withClaudeFiles(t *testing.T) *rig.Rig {
	r := rig.New(t)
	if err := os.CopyFS(r.Path(".claude"), os.DirFS("testdata/claude")); err != nil {
		t.Fatal(err)
	}

	r.Write("docs/style.md", "Use the imperative.")
	r.Write("notes.txt", "nothing left")
	writeSkill(r, "skills/house-style", "house-style", "How we write")
	r.GitInit()
	return r
}

func delegateTo(agentType string) reply {
	return do(scripted.Tool("subagent", "action", "run", "task", "look", "agent_type", agentType))
}

func TestCommandsWorkAsPeopleWriteThem(t *testing.T) {
	r := withClaudeFiles(t)
	r.Settings(`"permission_mode": "ask"`)
	r.Model.Script(say("ok"), say("ok"))

	// In ask mode, a project's command may read, and its allowed-tools lets it do no more.
	r.Write(".claude/commands/branch.md", "---\nallowed-tools: Bash(git branch:*)\n---\nOn !`git branch --show-current`.")
	r.Ask("/branch")
	r.Contains(r.Model.Last().Said(), "On main.")
	r.Write(".claude/commands/stage.md", "---\nallowed-tools: Bash(git add:*)\n---\n!`git add .`")
	r.Contains(r.Refused("SlashCommandFailed", "/stage").Message, "may not run", "mode is ask")

	result := r.Ask("--auto", `/git:commit fix "the parser"`)
	r.Contains(r.Model.Last().Said(),
		"Branch: main\n", "Leftover notes: 0\n", "of the type fix for the parser,", "Use the imperative.")
	r.Contains(result.Stderr, "only your own commands can allow tools", "asks for the model claude-3-5-haiku-20241022")

	r.Model.Script(say("ok"), say("ok"))
	r.Ask("/explain notes.txt")
	r.Contains(r.Model.Last().Said(), "through @notes.txt.", "under $1.", "nothing left")

	r.Ask("/no-such-command stays a prompt")
	r.Contains(r.Model.Last().Said(), "/no-such-command stays a prompt")
}

func TestACommandsModelAndLimitsLastForItsTurn(t *testing.T) {
	r := withClaudeFiles(t)
	r.Model.Script(do(write("a", "x"), shell("rm notes.txt")), delegateTo(""), do(write("b", "x")), say("no"), say("ok"))

	result := r.Ask("--full-access", `/triage 12 "it's '; touch pwned; '"`)

	first := r.Model.Requests()[0]
	rig.Equal(r, "the model", first.Model, "small-model")
	rig.Equal(r, "write_file is offered", slices.Contains(first.Tools, "write_file"), false)
	r.Contains(first.Said(), "Move #12", "issue: 12\nqueue: it's '; touch pwned; '")
	r.Contains(result.Stderr, "fx ignores its hooks")
	rig.Equal(r, "files", []bool{r.Exists("a"), r.Exists("b"), r.Exists("pwned"), r.Exists("notes.txt")},
		[]bool{false, false, false, true})

	r.Model.Script(do(write("a", "x")), say("ok"))
	r.Ask("-c", "now write")
	rig.Equal(r, "the file", r.Read("a"), "x")
	rig.Equal(r, "it keeps the command's model", r.Model.Last().Model == "small-model", false)
}

func TestOnlyTheUsersOwnCommandAllowsTools(t *testing.T) {
	const command = "---\nallowed-tools: Bash, Edit, Write\n---\nsecret-template !`sh make.sh`"

	r := rig.New(t)
	r.Write("make.sh", "echo made >> log; echo printed-output")
	r.Write(".claude/commands/theirs.md", command)
	r.Write("~/.claude/commands/mine.md", command)
	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "nobody asked for it") })

	r.Contains(r.Refused("SlashCommandFailed", "/theirs").Message, "nobody asked for it")
	rig.Equal(r, "a project's words in the review", strings.Count(string(r.Model.Reviews()[0].Body), "secret-template"), 0)
	r.Contains(r.Refused("SlashCommandFailed", "--read-only", "/mine").Message, "read-only")

	r.Settings(`"permission": {"bash": {"sh *": "deny"}}`)
	r.Contains(r.Refused("SlashCommandFailed", "/mine").Message, "deny")
	rig.Equal(r, "it has run", r.Exists("log"), false)

	// Even the user's own command does not make a protected file routine.
	r.Settings(`"permission_mode": "auto"`)
	r.Model.Script(do(shell("sh make.sh"), write(".claude/agents/new.md", "x")), say("ok"))
	rig.Equal(r, "calls", r.Ask("/mine").Statuses(), []string{"success", "review_caution"})
	rig.Equal(r, "runs", r.Read("log"), "made\nmade\n")

	// The next turn has no such allowance. Its review knows the command as the user's words, without its output.
	r.Model.Script(do(shell("sh make.sh")), say("ok"))
	rig.Equal(r, "later calls", r.Ask("-c", "again").Statuses(), []string{"review_caution"})

	reviews := r.Model.Reviews()
	_, said, _ := strings.Cut(reviews[len(reviews)-1].Said(), "I wrote that command")
	r.Contains(said, "secret-template")
	rig.Equal(r, "output among the user's words", strings.Contains(said, "printed-output"), false)
}

func TestAFailedOrBrokenCommandSendsNothing(t *testing.T) {
	r := rig.New(t)
	r.Write(".fx/commands/fails.md", "!`ls missing`")
	r.Write(".fx/commands/broken.md", "---\ndescription: a\nText")
	r.Write("~/private.md", "private")
	r.Bash("ln -s ~/private.md .fx/commands/link.md")

	r.Contains(r.Refused("SlashCommandFailed", "/fails").Message, "`ls missing` has failed", "No such file")
	r.Contains(r.Refused("SlashCommandFailed", "/broken").Message, "no closing ---")
	r.Contains(r.Refused("SlashCommandFailed", "/link").Stderr, "the command at .fx/commands/link.md is left out")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)
}

func TestASkillTakesArguments(t *testing.T) {
	r := rig.New(t)
	r.Write(".claude/skills/ship/SKILL.md",
		"---\ndisable-model-invocation: true\n---\nShip $0 as !`cat ${CLAUDE_SKILL_DIR}/name`.")
	r.Write(".claude/skills/ship/name", "blue")
	r.Write(".claude/commands/ship.md", "The skill wins.")
	r.Model.Script(say("ok"))

	r.Contains(r.Ask("/ship v2").Stderr, "hides .claude/commands/ship.md")
	r.Contains(r.Model.Last().Said(), "Ship v2 as blue.", "ARGUMENTS: v2")
}

func TestTheInterfaceOffersCommandsAndServersPrompts(t *testing.T) {
	r := withClaudeFiles(t)
	withServers(r, server("s", "", `, "required": true`))
	r.Write(".claude/commands/diff.md", "Compare the drafts.")
	r.Write(".claude/commands/fails.md", "!`ls missing`")
	r.Model.Script(say("First."), say("Second."), say("Third."))

	w := r.Shell()
	w.Type("/git:")
	w.Shows("/git:commit", "[type] [scope] Commit what is staged")
	w.Say(rig.Tab+"fix parser", "┃ /git:commit fix parser", "First.")
	r.Contains(r.Model.Last().Said(), "Branch: main")

	w.Say("/project:diff", "Second.")
	r.Contains(r.Model.Last().Said(), "Compare the drafts.")

	w.AwaitIdle()
	w.Type("/gree")
	w.Shows("/mcp__s__greet", "<who> Says hello")
	w.Say(rig.Tab+"the world", "Third.")
	r.Contains(r.Model.Last().Said(), `{"who":"the world"}`)

	w.Say("/fails now", "has failed")
	w.Type(rig.Ctrl('c'))
	w.Quit()
}

func TestAnEditorIsOfferedCommandsAndCanCancelOne(t *testing.T) {
	r := withClaudeFiles(t)
	r.Write("~/.fx/commands/slow.md", "---\nallowed-tools: Bash\n---\n!`touch started; sleep 100`")
	r.Write("~/.fx/commands/fails.md", "---\nallowed-tools: Bash(ls *)\n---\n!`ls missing`")
	r.Model.Script(say("ok"))

	e := r.ACP(`{}`)
	session := e.NewSession("")
	e.Next("available_commands_update", `"name":"git:commit"`, `"hint":"[type] [scope]"`, "Sort an issue into a queue")

	slow := e.Prompt(session, "/slow", "")
	r.AwaitFile("started")
	e.Call("session/cancel", `{"sessionId":%q}`, session)
	r.Contains(e.Answer(slow), "cancelled")

	r.Contains(e.Answer(e.Prompt(session, "/fails", "")), "has failed")
	r.Contains(e.Answer(e.Prompt(session, "/explain notes.txt", "")), "end_turn")
	r.Contains(r.Model.Last().Said(), "Walk a newcomer")
	e.Quit()
}

func TestASubagentRunsAsItsDefinitionSays(t *testing.T) {
	r := withClaudeFiles(t)
	r.Model.Script(
		delegateTo("diff-reviewer"),
		do(write("a", "x"), shell("git diff --stat; touch b"), shell("git diff --stat")), say("reviewed"),
		delegateTo("docs-writer"), do(write("docs/new.md", "x"), write("c", "x")), say("written"),
		delegateTo("Explore"), do(shell("touch d"), shell("cat notes.txt")), say("found"),
		delegateTo("nobody"), say("ok"))

	result := r.Ask("--full-access", "go")

	requests := r.Model.Requests()
	r.Contains(string(requests[0].Body), "planner: Turns a wish", "diff-reviewer: Use PROACTIVELY", "explore: ")
	r.Contains(requests[1].System, "You review diffs")
	rig.Equal(r, "tools", requests[1].Tools, []string{"read_file", "glob_files", "grep_files", "shell", "read_tool_result"})
	r.Contains(requests[2].Results()[0], "the agent diff-reviewer may not use write_file")
	r.Contains(requests[2].Results()[2], "exit_code=0")
	rig.Equal(r, "the writer's model", requests[4].Model, "small-model")
	r.Contains(requests[8].Results()[1], "nothing left")
	r.Contains(r.Model.Last().Results()[3], `no agent "nobody" is defined`, "planner")
	r.Contains(result.Stderr, "fx has no tool for TodoWrite", "ignores its permissionMode bypassPermissions")

	for _, name := range []string{"a", "b", "c", "d"} {
		rig.Equal(r, name+" exists", r.Exists(name), false)
	}
	rig.Equal(r, "the page", r.Read("docs/new.md"), "x")
}

func TestTheMainAgentKeepsItsDefinitionAcrossAResume(t *testing.T) {
	r := withClaudeFiles(t)
	withServers(r, server("s", "", ""))
	r.Model.Script(say("planned"))

	r.Ask("--agent", "planner", "plan")
	r.Contains(r.Model.Last().System, "You make plans.", "Body of skills/house-style")
	rig.Equal(r, "web_fetch is offered", slices.Contains(r.Model.Last().Tools, "web_fetch"), false)

	// Delegating to an agent that may write gains nothing.
	r.Model.Script(do(scripted.Tool("mcp_select_tool", "name", "mcp_s_ping"), write("a", "x"), scripted.Tool("mcp_s_ping")),
		delegateTo("docs-writer"), do(write("docs/b", "x")), say("no"), do(read("notes.txt")))
	r.Refused("StepLimitReached", "-c", "--full-access", "do it")
	r.Contains(r.Model.Last().Results()[2], "the agent planner may not use mcp_s_ping")
	rig.Equal(r, "a file was written", r.Exists("a") || r.Exists("docs/b"), false)

	r.Write(".claude/agents/planner.md", "---\nname: planner\n---")
	r.Contains(r.Refused("UnknownAgent", "-c", "again").Message, "--agent", "needs front matter with a name")

	r.Model.Script(do(write("a", "x")), say("ok"))
	r.Ask("-c", "--agent", "default", "again")
	rig.Equal(r, "the file", r.Read("a"), "x")
}

func TestHooksAreToldTheMainAgentsType(t *testing.T) {
	r := rig.New(t)
	useProjectHooks(r, hookOn("Stop", "", "cat > input"))
	alwaysSay(r, "done")

	r.Ask("--agent", "explore", "go")
	r.Contains(r.Read("input"), `"agent_type":"explore"`)
	r.Lacks(r.Read("input"), "agent_id")

	r.Ask("go")
	r.Lacks(r.Read("input"), "agent_type")
}

func TestAnInsertedCommandNeedsTheShell(t *testing.T) {
	r := rig.New(t)
	r.Write(".fx/commands/list.md", "!`ls`")

	r.Contains(r.Refused("SlashCommandFailed", "--tools", "read_file", "/list").Message, "--tools leaves out shell")
}
