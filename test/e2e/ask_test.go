package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func checkThenAnswer(r *rig.Rig) {
	r.Model.Script(reply{Reasoning: "hmm", Text: "Checking.", Calls: do(shell("echo live")).Calls}, say("**Done** <now>."))
}

func TestOutputModes(t *testing.T) {
	r := rig.New(t)
	progress := "[shell] echo live\nlive\n"
	checkThenAnswer(r)
	rig.Equal(r, "piped", r.Run("ask", "go"), rig.Outcome{Stdout: "Checking.\n\n**Done** <now>.\n", Stderr: progress})
	checkThenAnswer(r)
	rig.Equal(r, "quiet", r.Run("ask", "--quiet", "go"), rig.Outcome{Stderr: progress})

	checkThenAnswer(r)
	object := r.Succeed("ask", "go", "--json", "--quiet", "--provider", "gateway", "--model", "a/b")
	requests := r.Model.Requests()[4:]
	r.Contains(object, `{"output":"Checking.\n\n**Done** <now>.","final_output":"**Done** <now>.","exit_code":0,"model":"a/b","resolved_provider":"scripted","session_id":"`,
		`","steps":1,"tool_calls":[{"name":"shell","status":"success","action":"run","command_result":{"kind":"foreground","command":"echo live"`,
		fmt.Sprintf(`}}],"usage":{"input_tokens":%d,"output_tokens":7}}`+"\n", requests[0].Tokens()+requests[1].Tokens()))
	rig.Equal(r, "length of the id", len(rig.Decode[rig.Result](r, object).SessionID), 12)

	checkThenAnswer(r)
	lines := slices.Collect(strings.Lines(r.Succeed("ask", "--stream-json", "go")))
	var types []string
	for _, line := range lines {
		types = append(types, rig.Decode[struct{ Type string }](r, line).Type)
	}
	rig.Equal(r, "events", strings.Join(slices.Compact(types), " "), "turn_started reasoning text replied tool_started tool_output tool_finished text replied turn_ended result")
	rig.Equal(r, "the last line", rig.Decode[rig.Result](r, lines[len(lines)-1]).FinalOutput, "**Done** <now>.")
}

func TestWhereThePromptComesFrom(t *testing.T) {
	r := rig.New(t)
	r.Write("input", "\n piped é\n")
	r.Model.Answer(func(request *request) reply { return say(request.Texts("user")[0]) })
	for command, want := range map[string]string{
		`$FX ask two --no-color words`:     "two words\n",
		`$FX ask -- --json -`:              "--json -\n",
		`$FX ask < input`:                  "piped é\n",
		`cat input | $FX ask --stdin read`: "read\n\npiped é\n",
		`($FX ask words; cat) < input`:     "words\n[notice] standard input was not read, because a prompt was given; add --stdin to append it\n\n piped é\n",
	} {
		rig.Equal(r, command, r.Bash(command), want)
	}
	large := strings.Repeat("long prompt ", 600_000) + "end"
	r.Model.Script(say("one"), say("two"))
	rig.Equal(r, "status", r.StartWithInput(strings.NewReader(large), "ask").Wait().Status, 0)
	r.Ask("-c", "again")
	rig.Equal(r, "a saved prompt of 7 MB is whole", r.Model.Last().Texts("user")[0] == large, true)
}

func TestBadInputIsRefusedBeforeAnythingHappens(t *testing.T) {
	r := rig.New(t)
	for _, c := range []struct{ code, input, arguments string }{
		{"MissingPrompt", " \n", ""}, {"InvalidPromptText", "a\x00b", ""}, {"InvalidPromptText", "caf\xe9", ""}, {"InvalidPromptText", "", "caf\xe9"},
		{"PromptResourceLimitExceeded", strings.Repeat("x", 8<<20+1), ""},
		{"InvalidAskArgs", "", "-x go"}, {"InvalidAskArgs", "", "--auto --full-access go"}, {"InvalidAskArgs", "", "--timeout 0 go"},
		{"InvalidAskArgs", "", "--no-save --resume last go"}, {"InvalidAskArgs", "", "go --model"},
	} {
		outcome := r.StartWithInput(strings.NewReader(c.input), append([]string{"ask", "--json"}, strings.Fields(c.arguments)...)...).Wait()
		r.Contains(outcome.Stdout, `{"output":"","final_output":"","exit_code":1,"model":"","resolved_provider":null,"session_id":"","steps":0,"tool_calls":[],"usage":{"input_tokens":null,"output_tokens":null},"error":"`+c.code+`"`)
		rig.Equal(r, c.arguments, fmt.Sprint(outcome.Status, outcome.Stderr), "1")
	}
	r.Contains(r.Run("ask").Stderr, "fx ask: there is no prompt")
	rig.Equal(r, "something was saved", r.Exists("~/.fx/conversations"), false)
}

func TestHelpAndVersion(t *testing.T) {
	r := rig.New(t)
	rig.Equal(r, "version", strings.Count(r.Succeed("--version"), "."), 2)
	rig.Equal(r, "help", r.Succeed("help"), r.Succeed("--help"))
	r.Contains(r.Succeed("help", "ask"), "Usage: fx ask", "--stream-json", "--resume")
	outcome := r.Run("stauts")
	rig.Equal(r, "status", outcome.Status, 1)
	r.Contains(outcome.Stderr, `did you mean "status"`, "Usage:")
	r.Contains(r.Run("sessions", "prun").Stderr, `did you mean "prune"`)
	r.Contains(r.Succeed("help", "session", "fork"), "Examples:", "fx session fork last")
	r.Contains(r.Succeed("mcp"), "trust approve", "Examples:", "fx mcp add")
	r.Contains(r.Bash(`fx() { "$FX" "$@"; }; eval "$(fx completion bash)"; COMP_WORDS=(fx session re) COMP_CWORD=2; _fx; echo "${COMPREPLY[@]}"`), "resume recover remove\n")
}

func TestOnATerminal(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "old\n")
	hold := make(chan struct{})
	r.Model.Script(reply{Hold: hold, Calls: do(edit("a.txt", "old", "new"), shell(`printf 'bad \033]0;title\007\n'; exit 2`)).Calls},
		say("# Result\n\n- **bold** and `code`\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n\x1b[2J&#27;[2J"))
	fx := r.StartOnTerminal("ask", "go")
	fx.Await("Thinking", "Thinking")
	close(hold)
	screen := fx.Wait().Stdout
	r.Contains(screen, "Edited a.txt", "\x1b[31m  -old", "\x1b[32m  +new", "Ran printf", "exit status 2", "bad \\x1B]0;title",
		"\x1b[1mResult", "• \x1b[1mbold\x1b[22m and \x1b[36mcode", "1  2")
	r.Lacks(screen, "\x1b[2J", "\x1b]0;", "**")

	r.Model.Script(say("**plain** [link](https://example.com/)"))
	screen = r.StartOnTerminal("ask", "--no-color", "go").Wait().Stdout
	r.Contains(screen, "plain link (https://example.com/)")
	r.Lacks(screen, "\x1b[1m", "\x1b[2m", "\x1b]8")
}

func TestCtrlCKeepsWhatWasWritten(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(reply{Text: "So far so good.\n\nAnd", Hold: make(chan struct{})}, say("ok"))
	fx := r.StartOnTerminal("ask", "go")
	fx.Await("So far so good.")
	_, _ = fx.Terminal.WriteString("\x03")
	rig.Equal(r, "cause of death", fx.Wait().Signal, syscall.SIGINT)
	r.Ask("-c", "again")
	r.Contains(r.Model.Last().Said(), "So far so good.", "The user cancelled it", "again")
}

func TestAClosedPipeStopsTheTurn(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return reply{Text: "more\n", Calls: do(shell("pwd")).Calls} })
	rig.Equal(r, "output", r.Bash(`$FX ask go 2>/dev/null | head -n 1; echo ${PIPESTATUS[0]}`), "more\n141\n")
}
