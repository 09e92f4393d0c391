package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/test/rig"
)

// scriptCheckThenAnswer scripts a turn with reasoning, text, a command and an answer in Markdown.
func scriptCheckThenAnswer(r *rig.Rig) {
	check := sayAndDo("Checking.", shell("echo live"))
	check.Reasoning = "hmm"
	r.Model.Script(check, say("**Done** <now>."))
}

func TestPipedOutputHasTheTextAndProgressGoesToStderr(t *testing.T) {
	r := rig.New(t)
	scriptCheckThenAnswer(r)

	outcome := r.Run("ask", "go")

	rig.Equal(r, "outcome", outcome, rig.Outcome{
		Stdout: "Checking.\n\n**Done** <now>.\n",
		Stderr: "[shell] echo live\nlive\n",
	})
}

func TestQuietPrintsOnlyProgress(t *testing.T) {
	r := rig.New(t)
	scriptCheckThenAnswer(r)

	outcome := r.Run("ask", "--quiet", "go")

	rig.Equal(r, "outcome", outcome, rig.Outcome{Stderr: "[shell] echo live\nlive\n"})
}

func TestJSONOutputIsOneObject(t *testing.T) {
	r := rig.New(t)
	scriptCheckThenAnswer(r)

	object := r.Succeed("ask", "go", "--json", "--quiet", "--provider", "gateway", "--model", "a/b")

	requests := r.Model.Requests()
	inputTokens := requests[0].Tokens() + requests[1].Tokens()
	r.Contains(object,
		`{"output":"Checking.\n\n**Done** <now>.","final_output":"**Done** <now>.","exit_code":0,`+
			`"model":"a/b","resolved_provider":"scripted","session_id":"`,
		`","steps":1,"tool_calls":[{"name":"shell","status":"success","action":"run",`+
			`"command_result":{"kind":"foreground","command":"echo live"`,
		fmt.Sprintf(`}}],"usage":{"input_tokens":%d,"output_tokens":7},"changed_files":[],"duration_ms":`, inputTokens),
		`,"cost_usd":null}`+"\n")
	rig.Equal(r, "length of the id", len(rig.Decode[rig.Result](r, object).SessionID), 12)
}

func TestJSONOutputDescribesEachCommand(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission": {"bash": {"rm *": "deny"}}`)
	r.Model.Script(do(shell("echo out")), do(shell("exit 3")), do(shell("rm a")), say("done"))

	object := r.Succeed("ask", "--json", "--quiet", "go")

	calls := string(rig.Decode[struct {
		Calls jsontext.Value `json:"tool_calls"`
	}](r, object).Calls)
	varying := regexp.MustCompile(`("duration_ms":)\d+|("cwd":|"output_file":)"/[^"]+"`)

	const want = `[{"name":"shell","status":"success","action":"run",` +
		`"command_result":{"kind":"foreground","command":"echo out","cwd":X,"exit_code":0,"signal":null,` +
		`"timed_out":false,"duration_ms":X,"stdout_bytes":4,"stderr_bytes":0,"truncated":false,` +
		`"output_file":X,"stdout_file":null,"stderr_file":null}},` +
		`{"name":"shell","status":"error","action":"run","error":{"category":"command_failed","code":"nonzero_exit"},` +
		`"command_result":{"kind":"foreground","command":"exit 3","cwd":X,"exit_code":3,"signal":null,` +
		`"timed_out":false,"duration_ms":X,"stdout_bytes":0,"stderr_bytes":0,"truncated":false,` +
		`"output_file":null,"stdout_file":null,"stderr_file":null}},` +
		`{"name":"shell","status":"error","action":"run","error":{"category":"rejected","code":"policy_denied"}}]`
	rig.Equal(r, "calls", varying.ReplaceAllString(calls, "${1}${2}X"), want)
}

func TestStreamJSONHasEventsAndThenTheResult(t *testing.T) {
	r := rig.New(t)
	scriptCheckThenAnswer(r)

	lines := slices.Collect(strings.Lines(r.Succeed("ask", "--stream-json", "go")))

	var types []string
	for _, line := range lines {
		types = append(types, rig.Decode[struct{ Type string }](r, line).Type)
	}
	rig.Equal(r, "events, without repeats", slices.Compact(types), []string{
		"turn_started", "reasoning", "text", "replied",
		"tool_started", "tool_output", "tool_finished",
		"text", "replied", "turn_ended", "result",
	})
	result := rig.Decode[rig.Result](r, lines[len(lines)-1])
	rig.Equal(r, "the answer in the last line", result.FinalOutput, "**Done** <now>.")
}

func TestWhereThePromptComesFrom(t *testing.T) {
	r := rig.New(t)
	r.Write("input", "\n piped é\n")
	r.Model.Answer(func(q *request) reply { return say(q.Texts("user")[0]) })
	const notRead = "[notice] standard input was not read, because a prompt was given; add --stdin to append it\n"

	for command, want := range map[string]string{
		`$FX ask two --no-color words`:     "two words\n",
		`$FX ask -- --json -`:              "--json -\n",
		`$FX ask < input`:                  "piped é\n",
		`cat input | $FX ask --stdin read`: "read\n\npiped é\n",
		`($FX ask words; cat) < input`:     "words\n" + notRead + "\n piped é\n",
	} {
		rig.Equal(r, command, r.Bash(command), want)
	}
}

func TestAPromptOf7MBIsSavedWhole(t *testing.T) {
	r := rig.New(t)
	prompt := strings.Repeat("long prompt ", 600_000) + "end"
	r.Model.Script(say("one"), say("two"))

	outcome := r.StartWithInput(strings.NewReader(prompt), "ask").Wait()
	rig.Equal(r, "status", outcome.Status, 0)
	r.Ask("-c", "again")

	rig.Equal(r, "the prompt after a resume", r.Model.Last().Texts("user")[0], prompt)
}

func TestBadInputIsRefusedBeforeAnythingHappens(t *testing.T) {
	r := rig.New(t)
	const emptyResult = `{"output":"","final_output":"","exit_code":1,"model":"","resolved_provider":null,` +
		`"session_id":"","steps":0,"tool_calls":[],"usage":{"input_tokens":null,"output_tokens":null},`

	for _, c := range []struct{ stdin, args, code string }{
		{stdin: " \n", code: "MissingPrompt"},
		{stdin: "a\x00b", code: "InvalidPromptText"},
		{stdin: "caf\xe9", code: "InvalidPromptText"},
		{args: "caf\xe9", code: "InvalidPromptText"},
		{stdin: strings.Repeat("x", 8<<20+1), code: "PromptResourceLimitExceeded"},
		{args: "-x go", code: "InvalidAskArgs"},
		{args: "--auto --full-access go", code: "InvalidAskArgs"},
		{args: "--timeout 0 go", code: "InvalidAskArgs"},
		{args: "--no-save --resume last go", code: "InvalidAskArgs"},
		{args: "go --model", code: "InvalidAskArgs"},
	} {
		args := strings.Fields("ask --json " + c.args)
		outcome := r.StartWithInput(strings.NewReader(c.stdin), args...).Wait()

		r.Contains(outcome.Stdout, emptyResult+`"error":"`+c.code+`"`)
		rig.Equal(r, "status for "+c.args, outcome.Status, 1)
		rig.Equal(r, "standard error for "+c.args, outcome.Stderr, "")
	}

	r.Contains(r.Run("ask").Stderr, "fx ask: there is no prompt")
	rig.Equal(r, "something was saved", r.Exists("~/.fx/conversations"), false)
}

func TestHelpAndVersion(t *testing.T) {
	r := rig.New(t)

	rig.Equal(r, "dots in the version", strings.Count(r.Succeed("--version"), "."), 2)
	rig.Equal(r, "help", r.Succeed("help"), r.Succeed("--help"))
	r.Contains(r.Succeed("help", "ask"), "Usage: fx ask", "--stream-json", "--resume")
	r.Contains(r.Succeed("help", "session", "fork"), "Examples:", "fx session fork last")
	r.Contains(r.Succeed("mcp"), "trust approve", "Examples:", "fx mcp add")
}

func TestAMisspeltCommandGetsASuggestion(t *testing.T) {
	r := rig.New(t)

	command := r.Run("stauts")
	subcommand := r.Run("sessions", "prun")

	rig.Equal(r, "status", command.Status, 1)
	r.Contains(command.Stderr, `did you mean "status"`, "Usage:")
	r.Contains(subcommand.Stderr, `did you mean "prune"`)
}

func TestBashCompletesASubcommand(t *testing.T) {
	r := rig.New(t)

	candidates := r.Bash(`
		fx() { "$FX" "$@"; }
		eval "$(fx completion bash)"
		COMP_WORDS=(fx session re) COMP_CWORD=2
		_fx
		echo "${COMPREPLY[@]}"`)

	r.Contains(candidates, "resume redo rewind recover remove\n")
}

func TestOnATerminalAskRendersSafely(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "old\n")
	calls, release := pause(do(edit("a.txt", "old", "new"), shell(`printf 'bad \033]0;title\007\n'; exit 2`)))
	r.Model.Script(calls, say("# Result\n\n- **bold** and `code`\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n\x1b[2J&#27;[2J"))

	fx := r.StartOnTerminal("ask", "go")
	fx.Await("Thinking", "Thinking") // The status line is redrawn while fx waits.
	release()
	output := fx.Wait().Stdout

	r.Contains(output,
		"Edited a.txt", "\x1b[31m  -old", "\x1b[32m  +new",
		"Ran printf", "exit status 2", "bad \\x1B]0;title",
		"\x1b[1;35mResult", "• \x1b[1mbold\x1b[22m and \x1b[36mcode", "1  2")
	r.Lacks(output, "\x1b[2J", "\x1b]0;", "**")
}

func TestOnATerminalNoColorLeavesOutStylesAndLinks(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("**plain** [link](https://example.com/)"))

	output := r.StartOnTerminal("ask", "--no-color", "go").Wait().Stdout

	r.Contains(output, "plain link (https://example.com/)")
	r.Lacks(output, "\x1b[1m", "\x1b[2m", "\x1b]8")
}

func TestCtrlCKeepsWhatWasWritten(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(held("So far so good.\n\nAnd"), say("ok"))
	fx := r.StartOnTerminal("ask", "go")
	fx.Await("So far so good.")

	fx.Type(rig.Ctrl('c'))

	rig.Equal(r, "cause of death", fx.Wait().Signal, syscall.SIGINT)
	r.Ask("-c", "again")
	r.Contains(r.Model.Last().Said(), "So far so good.", "The user cancelled it", "again")
}

func TestAClosedPipeStopsTheTurn(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return sayAndDo("more\n", shell("pwd")) })

	output := r.Bash(`$FX ask go 2>/dev/null | head -n 1; echo ${PIPESTATUS[0]}`)

	// A shell reports death by SIGPIPE as 141.
	rig.Equal(r, "output and status", output, "more\n141\n")
}
