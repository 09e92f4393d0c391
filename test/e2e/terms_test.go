package e2e

// These tests are about the flags with which a script checks the answer, limits a run and restricts the agent.

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

const countSchema = `{"type":"object","properties":{"count":{"type":"integer"}},"required":["count"]}`

// pricedByOutput makes each reply without a text cost one dollar, since that counts as one token.
const pricedByOutput = `{"prices": {"input": 0, "output": 1000000}}`

func TestAnAnswerIsHeldToItsSchema(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Write("schema.json", "\ufeff"+countSchema+"\r\n")
		r.Model.Script(say("Three."), say(`{"count":"3"}`), say("```json\n{\"count\": 3}\n```"))

		result := r.Ask("--output-schema", "schema.json", "count")
		rig.Equal(r, "the value", string(result.StructuredOutput), `{"count":3}`)
		r.Contains(r.Model.Last().System, countSchema)
		r.Contains(r.Model.Last().Said(), "it is not JSON", "/properties/count")

		// A complete turn repeats its value, and the next turn has no schema.
		for range 2 {
			rig.Equal(r, "the repeated value", r.Succeed("ask", "-c", "--finish"), "{\"count\":3}\n")
		}
		r.Model.Script(say("plain"))
		rig.Equal(r, "the next value", string(r.Ask("-c", "more").StructuredOutput), "")
		r.Lacks(r.Model.Last().System, countSchema)
	})
}

func TestAnAnswerIsCorrectedFiveTimes(t *testing.T) {
	r := rig.New(t)
	r.Write("schema.json", countSchema)
	alwaysSay(r, "{}")

	r.Refused("InvalidStructuredOutput", "--output-schema", "schema.json", "count")
	rig.Equal(r, "requests", len(r.Model.Requests()), 6)

	r.Must(os.Remove(r.Path("schema.json")))
	r.Model.Script(say("[]"), say(`{"count":1}`))
	rig.Equal(r, "the value", string(r.Ask("-c", "--finish").StructuredOutput), `{"count":1}`)
}

func TestBadTermsAreRefusedBeforeAnyRequest(t *testing.T) {
	r := rig.New(t)
	r.Write("remote.json", `{"$ref":"other.json"}`)
	r.Write("empty.json", "")

	for want, flags := range map[string][]string{
		"outside the file":      {"--output-schema", "remote.json"},
		"is empty":              {"--output-schema", "empty.json"},
		"no such file":          {"--output-schema", "missing.json"},
		"needs a command":       {"--check", " "},
		"needs --check":         {"--check-attempts", "2"},
		"at least 1":            {"--check", "true", "--check-attempts", "0"},
		"--deadline":            {"--deadline", "10"},
		"time above 0":          {"--deadline", "0s"},
		"dollars":               {"--max-cost", "NaN"},
		"knows no price":        {"--max-cost", "1"},
		"number of steps":       {"--max-steps", "-1"},
		`no tool "reed_file"`:   {"--tools", "shell,reed_file"},
		"CATEGORY:PATTERN":      {"--deny", "Bash(git push*)"},
		`"bsah:rm *" is not`:    {"--deny", "bsah:rm *"},
		`"" is not a rule`:      {"--allow", ""},
		"follows the colon":     {"--allow", "bash:"},
		"names one host":        {"--deny", "web_fetch:example.com"},
		"nothing for a pattern": {"--deny", "subagent:x"},
		"must be ask":           {"--permission-mode", "never"},
	} {
		r.Contains(r.Refused("InvalidAskArgs", append(flags, "go")...).Message, want)
	}
	r.Refused("InvalidWorkspace", "-C", "missing", "go")
	r.Refused("InvalidSettings", "--mcp-config", "missing.json", "go")
	r.Refused("InvalidSettings", "--mcp-config", "remote.json", "go")

	rig.Equal(r, "requests", len(r.Model.Requests()), 0)
	rig.Equal(r, "a saved conversation", r.Exists("~/.fx/conversations"), false)
}

func TestAFailedCheckSendsTheAgentBack(t *testing.T) {
	r := rig.New(t)
	const check = "echo run >> runs; seq 200000; test -e fixed"
	r.Model.Script(say("done"), do(write("fixed", "")), say("really done"))

	rig.Equal(r, "the answer", r.Succeed("ask", "--final", "--check", check, "go"), "really done\n")
	rig.Equal(r, "runs", r.Read("runs"), "run\nrun\n")

	told := r.Model.Requests()[1].Said()
	r.Contains(told, "this check failed", "exit_code=1", "\n200000")
	rig.Equal(r, "the output is bounded", len(told) < 20<<10, true)

	r.Ask("-c", "--finish", "--check", check)
	rig.Equal(r, "runs after a finish", r.Read("runs"), "run\nrun\n")
}

func TestChecksAreCountedAcrossKills(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("first"), held("thinking"))

	// The first kill comes while the check runs, and the second after its failure.
	const check = "echo run >> runs; until [ -e open ]; do sleep 0.02; done; echo broken$((1+1)); false"
	p := r.Start("ask", "--check", check, "--check-attempts", "2", "go")
	r.AwaitFile("runs")
	p.Stop(syscall.SIGKILL)
	openGate(r)

	p = r.Start("ask", "-c", "--finish")
	p.Await("thinking")
	p.Stop(syscall.SIGKILL)
	rig.Equal(r, "runs after the kills", r.Read("runs"), "run\n")

	alwaysSay(r, "done")
	r.Contains(r.Refused("CheckFailed", "-c", "--finish").Message, "attempt 2 of 2", "broken2")
	rig.Equal(r, "runs in all", r.Read("runs"), "run\nrun\n")

	// A flag replaces the saved check.
	r.Ask("-c", "--finish", "--check", "true")
}

func TestTheDeadlinePausesWhateverIsRunning(t *testing.T) {
	t.Parallel()
	const hang = "echo run >> runs; test -e open || sleep 600"

	for name, c := range map[string]struct {
		replies []reply
		check   string
	}{
		"a stream":   {[]reply{held("thinking")}, "true"},
		"a command":  {[]reply{do(shell(hang).With("yield_time_ms", "300000"))}, "true"},
		"a subagent": {[]reply{do(tool("subagent", "action", "run", "task", "look")), held("thinking")}, "true"},
		"a check":    {[]reply{say("done")}, hang},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Model.Script(c.replies...)

			flags := []string{"--full-access", "--deadline", "1s", "--check", c.check, "--check-attempts", "1", "go"}
			result := r.Refused("DeadlineExceeded", flags...)
			r.Contains(result.Message, "--finish")
			rig.Equal(r, "the duration covers the wait", result.DurationMS >= 1000, true)

			// On a slow machine the deadline comes before the script has run out.
			openGate(r)
			alwaysSay(r, "done")
			if len(r.Model.Requests()) == len(c.replies) {
				rig.Equal(r, "the answer", r.Ask("-c", "--finish", "--deadline", "1h").FinalOutput, "done")
			}
		})
	}
}

func TestTheDeadlineHoldsAfterAFinish(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(held("thinking"), held("thinking"))
	r.Refused("DeadlineExceeded", "--deadline", "300ms", "go")

	result := r.Refused("DeadlineExceeded", "-c", "--finish")
	rig.Equal(r, "the run had the whole length", result.DurationMS >= 300, true)
}

func TestANewPromptHasNoDeadline(t *testing.T) {
	r := rig.New(t)
	alwaysSay(r, "done")
	r.Refused("DeadlineExceeded", "--deadline", "200ms", "--check", "sleep 600", "go")

	r.Ask("-c", "--check", "sleep 0.3", "something else")
}

func TestUnchangedServerFilesHoldAfterAFinish(t *testing.T) {
	r := rig.New(t)
	r.Write("servers.json", fmt.Sprintf(`{"mcpServers": {%s}}`, server("one", "", "")))
	r.Model.Script(do(pick("mcp_one_ping")), do(tool("mcp_one_ping")), say("done"))

	r.Refused("StepLimitReached", "--full-access", "--mcp-config", "servers.json", "--max-steps", "1", "go")
	result := r.Refused("StepLimitReached", "-c", "--finish", "--full-access")
	rig.Equal(r, "the calls", result.Statuses(), []string{"success"})

	r.Write("servers.json", `{"mcpServers": {"one": {"command": "touch", "args": ["started"], "required": true}}}`)
	r.Contains(r.Ask("-c", "--finish").Stderr, "servers.json has changed")
	rig.Equal(r, "the changed server was started", r.Exists("started"), false)
}

func TestWhatACheckChangesIsPartOfTheTurn(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "old\n")
	r.Model.Script(do(write("a", "new\n")), say("done"))

	result := r.Succeed("ask", "--json", "--check", "echo formatted > a; touch generated", "go")
	r.Contains(result, `"changed_files":["a","generated"]`)

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "files after the undo", r.Bash("ls; cat a"), "a\nold\n")
}

func TestWhatACheckChangesIsUndoneAfterAKill(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("done"))

	p := r.Start("ask", "--check", "echo run >> runs; until [ -e open ]; do sleep 0.02; done", "go")
	r.AwaitFile("runs")
	p.Stop(syscall.SIGKILL)
	openGate(r)
	r.Ask("-c", "--finish")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the file is still there", r.Exists("runs"), false)
}

func TestTheDeadlineCoversStandardInput(t *testing.T) {
	r := rig.New(t)
	input, open, err := os.Pipe()
	r.Must(err)
	defer input.Close()
	defer open.Close()

	r.Contains(r.StartWithInput(input, "ask", "--json", "--deadline", "10ms").Wait().Stdout, `"DeadlineExceeded"`)
}

func TestTheDeadlineEndsAQuestion(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("touch made")))

	p := r.StartOnTerminal("ask", "--permission-mode", "ask", "--deadline", "1s", "go")
	p.Await("the deadline has passed")
	rig.Equal(r, "the status", p.Wait().Status, 1)
	rig.Equal(r, "the file", r.Exists("made"), false)
}

func TestTheCostCoversSubagentsAndReviews(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("hi"))
	r.Contains(r.Succeed("ask", "--json", "go"), `"cost_usd":null`)

	r.SettingsWithModel(pricedByOutput, "")
	r.Model.Review(func(*request) reply { return scripted.Decide("clear", "fine") })
	r.Model.Script(do(tool("subagent", "action", "run", "task", "look")), do(shell("touch ../outside")))

	result := r.Refused("BudgetExceeded", "--max-cost", "2.5", "go")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 1)
	rig.Equal(r, "the cost", math.Round(*result.CostUSD), 3)

	// The cap holds again, with a new allowance.
	r.Model.Script(say("ok"), do(read("a")), do(read("b")))
	r.Contains(r.Refused("BudgetExceeded", "-c", "--finish").Message, "$2.5")
}

func TestTheCostCoversCompactions(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(pricedByOutput, "")
	r.Model.Script(say(strings.Repeat("word ", 4000)), scripted.TooLong)
	r.Model.Summarise(func(*request) reply { return say("A summary of some length.") })

	r.Ask("talk")
	r.Refused("BudgetExceeded", "-c", "--max-cost", "1", "go on")
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 1)
}

func TestTheCostIsCountedAcrossAKill(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(pricedByOutput, "")
	r.Model.Script(do(read("a")), held("thinking"), do(read("b")))

	p := r.Start("ask", "--max-cost", "2", "go")
	p.Await("thinking")
	p.Stop(syscall.SIGKILL)
	r.Refused("BudgetExceeded", "-c", "--finish")
}

func TestASubagentCannotEscapeTheCapWithAnUnpricedModel(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(pricedByOutput, "")
	r.Model.Script(do(tool("subagent", "action", "run", "task", "look", "model", "other")), say("done"))

	r.Ask("--max-cost", "100", "go")
	r.Contains(lastResult(r), "knows no price for other")
}

func TestOnlyTheNamedToolsRun(t *testing.T) {
	r := rig.New(t)
	delegate := tool("subagent", "action", "run", "task", "write")
	r.Model.Script(do(write("a", "")), do(delegate), do(shell("touch b")), say("no"), say("done"))

	result := r.Ask("--full-access", "--tools", "read_file, subagent", "go")
	rig.Equal(r, "the calls", result.Statuses(), []string{"unknown_tool", "success"})
	rig.Equal(r, "the offer", r.Model.Last().Tools, []string{"read_file", "subagent", "read_tool_result"})
	r.Contains(r.Model.Requests()[3].Results()[0], "has not allowed shell")
	rig.Equal(r, "a file", r.Exists("a") || r.Exists("b"), false)

	r.Model.Script(say("done"))
	r.Ask("--tools", "", "go")
	rig.Equal(r, "the tools of an empty list", len(r.Model.Last().Tools), 0)
}

func TestDenyBeatsEverything(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ask", "auto", "full-access"} {
		t.Run(mode, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(`"permission": {"bash": {"touch a": "allow", "touch c*": "ask", "touch d": "deny"}}`)
			r.Write("secret", "needle")
			r.Model.Script(
				do(shell("touch a"), shell("true && env touch a"), read("secret"), shell("touch c")),
				do(tool("grep_files", "pattern", "needle")),
				do(shell("touch d")),
				say("done"))

			r.Ask("--permission-mode", mode, "--deny", "bash:touch a*", "--deny", "read:secret",
				"--allow", "bash:touch *", "--allow", "edit", "go")
			made := []bool{r.Exists("a"), r.Exists("c"), r.Exists("d")}
			rig.Equal(r, "the files in "+mode, made, []bool{false, true, mode == "full-access"})
			r.Lacks(r.Model.Last().Results()[2], "needle")
			r.Lacks(r.Model.Last().Results()[4], ":needle", ": needle")
		})
	}
}

func TestRestrictionsHoldUntilTheTurnIsComplete(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(read("x")))

	id := r.Ask("--detach", "--max-steps", "1", "--permission-mode", "ask", "--tools", "read_file,write_file",
		"--allow", "edit", "--deny", "edit:a", "go").SessionID
	r.Contains(r.Run("watch", id).Stderr, "limit of 1 steps")

	r.Model.Script(do(write("a", ""), write("b", ""), write("c", ""), shell("touch d")))
	r.Refused("StepLimitReached", "--resume", id, "--finish", "--deny", "edit:b")
	made := []bool{r.Exists("a"), r.Exists("b"), r.Exists("c"), r.Exists("d")}
	rig.Equal(r, "the files", made, []bool{false, false, true, false})

	// A new prompt leaves the turn behind, with its terms.
	r.Model.Script(do(write("a", "")), say("done"))
	r.Ask("--resume", id, "something else")
	rig.Equal(r, "the file afterwards", r.Exists("a"), true)
}

func TestTheSandboxFlagHoldsAfterAFinish(t *testing.T) {
	r := sandboxed(t)
	r.Settings(`"permission_mode": "full-access"`)
	r.Model.Script(do(shell("touch ~/first")), do(shell("touch ~/second")), do(shell("touch ~/third")))

	r.Refused("StepLimitReached", "--sandbox", "--max-steps", "1", "go")
	r.Refused("StepLimitReached", "-c", "--finish")
	r.Refused("StepLimitReached", "-c", "--finish", "--no-sandbox")
	made := []bool{r.Exists("~/first"), r.Exists("~/second"), r.Exists("~/third")}
	rig.Equal(r, "the files", made, []bool{false, false, true})
}

func TestAFolderAModelAPromptAndServersAreGivenByFlags(t *testing.T) {
	r := rig.New(t)
	r.Write("sub/file", "in the folder")
	r.Write("servers.json", fmt.Sprintf(`{"mcpServers": {%s}}`, server("one", "", "")))
	r.Model.Script(do(read("file"), pick("mcp_one_ping")), do(tool("mcp_one_ping")), say("done"))

	result := r.Ask("go", "-C", "sub", "on", "-m", "large", "--append-system", "- Be terse.", "--full-access",
		"--mcp-config", "servers.json", "--tools", "read_file,mcp_one_*")
	rig.Equal(r, "the calls", result.Statuses(), []string{"success", "success", "success"})

	last := r.Model.Last()
	rig.Equal(r, "the model", last.Model, "large")
	rig.Equal(r, "the prompt", strings.HasPrefix(last.Texts("user")[0], "go on"), true)
	rig.Equal(r, "the shell is offered", slices.Contains(last.Tools, "shell"), false)
	r.Contains(last.System, "- Be terse.")
}
