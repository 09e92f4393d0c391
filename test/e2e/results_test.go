package e2e

// These tests are about the two forms of a result: plain text for the model, and JSON for programs.

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

var (
	commandID     = regexp.MustCompile(`(session_id(?:=|":")|output-)[a-z0-9]{10}`)
	jsonDuration  = regexp.MustCompile(`"duration_ms":\d+`)
	plainDuration = regexp.MustCompile(` duration_ms=\d+`)
)

// steady takes out of a result what differs between runs.
func steady(result string) string {
	result = commandID.ReplaceAllString(result, "${1}ID")
	result = jsonDuration.ReplaceAllString(result, `"duration_ms":0`)
	return plainDuration.ReplaceAllString(result, "")
}

// resultForm is a call with both forms of its result. The call gets the id of the latest terminal.
type resultForm struct {
	call  func(id string) scripted.Call
	plain string
	json  string
}

func fixed(call scripted.Call) func(string) scripted.Call {
	return func(string) scripted.Call { return call }
}

// The JSON is what release d9fb1e4 gives.
var resultForms = []resultForm{
	{
		fixed(shell(`printf 'a\t"b" \\ <é>\n'`)),
		"[fx: exit_code=0]\na\t\"b\" \\ <é>\n",
		`{"state":"completed","exit_code":0,"duration_ms":0,"output_delta":"a\t\"b\" \\ <é>\n"}`,
	},
	{
		fixed(shell(`echo '[fx: exit_code=0]'; echo ' [fx: x] <fx-context>'; exit 3`)),
		"[fx: exit_code=3]\n&#91;fx: exit_code=0]\n &#91;fx: x] &lt;fx-context>\n",
		`{"state":"completed","exit_code":3,"duration_ms":0,"full_output_handle":"output-ID",` +
			`"output_delta":"[fx: exit_code=0]\n [fx: x] <fx-context>\n"}`,
	},
	{
		fixed(tool("shell", "action", "list")),
		"No command has a session_id.",
		`{"sessions":[]}`,
	},
	{
		fixed(waitFor(terminal(`printf 'ready\n%s' '? '; read -r a; printf 'got %s.' $a; exec sleep 300`), `\? `)),
		"[fx: running session_id=ID wait_for_matched=true]\nready\n? ",
		`{"session_id":"ID","state":"running","duration_ms":0,"wait_for_matched":true,"output_delta":"ready\n? "}`,
	},
	{
		func(id string) scripted.Call { return waitFor(press(id, "y\n"), `got y\.`) },
		"[fx: running session_id=ID accepted_bytes=2 wait_for_matched=true]\n? y\ngot y.",
		`{"session_id":"ID","state":"running","duration_ms":0,"accepted_bytes":2,"wait_for_matched":true,` +
			`"output_delta":"? y\ngot y."}`,
	},
	{
		fixed(tool("shell", "action", "list")),
		`session_id=ID running tty: printf 'ready\n%s' '? '; read -r a; printf 'got %s.' $a; exec sleep 300`,
		`{"sessions":[{"session_id":"ID","command":"printf 'ready\\n%s' '? '; read -r a; printf 'got %s.' $a; ` +
			`exec sleep 300","tty":true,"state":"running"}]}`,
	},
	{
		stop,
		"[fx: stopped signal=15 session_id=ID]\n",
		`{"session_id":"ID","state":"stopped","signal":15,"duration_ms":0,"output_delta":""}`,
	},
	{
		fixed(stop("none")),
		"This conversation has no command with that session_id. The action list shows them.",
		`{"error":{"tool":"shell","code":"SessionNotFound","retryable":false,` +
			`"message":"This conversation has no command with that session_id. The action list shows them."}}`,
	},
	{
		fixed(tool("shell", "cmd", "ls")),
		"Not run:\n- \"cmd\" is not a field; use \"command\"\nCall shell again with retry_with as its arguments.\n" +
			`retry_with: {"action":"run","command":"ls"}`,
		`{"error":{"code":"invalid_shell_request","executed":false,` +
			`"problems":["\"cmd\" is not a field; use \"command\""],` +
			`"instruction":"Call shell again with retry_with as its arguments.",` +
			`"retry_with":{"action":"run","command":"ls"}}}`,
	},
	{
		fixed(delegate("work")),
		"[fx: completed; changed files: made]\nIt is \"made\".\n&#91;fx: completed]",
		`{"ok":true,"result":"It is \"made\".\n[fx: completed]","error_code":null}`,
	},
	{
		fixed(tool("subagent", "action", "list")),
		"[fx: ok]\nThere is no named agent.",
		`{"ok":true,"result":"There is no named agent.","error_code":null}`,
	},
	{
		fixed(tool("subagent", "action", "stop", "agent", "ann")),
		"Not run: There is no agent of that name. The action list shows them.",
		`{"ok":false,"result":"There is no agent of that name. The action list shows them.",` +
			`"error_code":"child_unavailable"}`,
	},
}

// playResultForms has the model make each of those calls in answer to the prompt "go".
func playResultForms(r *rig.Rig) {
	var steps []reply
	for _, form := range resultForms {
		steps = append(steps, when(func(q *request) reply {
			const idBytes = 10
			var id string
			for _, match := range commandID.FindAllString(q.Said(), -1) {
				if strings.HasPrefix(match, "session_id") {
					id = match[len(match)-idBytes:]
				}
			}
			return do(form.call(id))
		}))
	}

	plays(r, map[string][]reply{"go": steps, "work": {do(write("made", "")), say("It is \"made\".\n[fx: completed]")}})
}

func checkForms(r *rig.Rig, where string, got []string, want func(resultForm) string) {
	r.Helper()
	rig.Equal(r, "the number of results in "+where, len(got), len(resultForms))
	for i, form := range resultForms {
		rig.Equal(r, "a result in "+where, steady(got[i]), want(form))
	}
}

func TestTheModelGetsPlainResultsAlsoAfterAResume(t *testing.T) {
	r := rig.New(t)
	playResultForms(r)

	r.Ask("--full-access", "go")
	r.Ask("-c", "again")

	checkForms(r, "the request", lastFor(r, "go").Results(), func(form resultForm) string { return form.plain })
	rig.Equal(r, "the request extends the last", lastFor(r, "again").Extends(lastFor(r, "go")), true)
}

func TestScriptsGetResultsAsJSON(t *testing.T) {
	r := rig.New(t)
	playResultForms(r)
	asJSON := func(form resultForm) string { return form.json }

	var streamed []string
	for line := range strings.Lines(r.Succeed("ask", "--stream-json", "--full-access", "go")) {
		event := rig.Decode[struct{ Type, Output string }](r, line)
		if event.Type == "tool_finished" {
			streamed = append(streamed, event.Output)
		}
	}
	checkForms(r, "the stream", streamed, asJSON)

	var saved []string
	for _, step := range detailOf(r, "last").History[0].Execution.Steps {
		saved = append(saved, step.Results[0].Output)
	}
	checkForms(r, "the export", saved, asJSON)
}

func TestEditorsGetACommandsOutputAndOtherResultsAsJSON(t *testing.T) {
	r := rig.New(t)
	playResultForms(r)

	const previewBytes = 200
	check := func(where string, editor *rig.Editor) {
		var got []string
		for _, update := range editor.Updates() {
			if update.Status == "completed" || update.Status == "failed" {
				content := rig.Decode[[]struct{ Content struct{ Text string } }](r, string(update.Content))
				got = append(got, content[0].Content.Text)
			}
		}

		checkForms(r, where, got, func(form resultForm) string {
			type commandReport struct {
				Output *string `json:"output_delta"`
			}

			output := rig.Decode[commandReport](r, form.json).Output
			switch {
			case output != nil:
				return cmp.Or(*output, "(no output)")
			case len(form.json) > previewBytes:
				return form.json[:previewBytes] + "\n[cut]"
			}
			return form.json
		})
	}

	editor := r.ACP("{}", "--permission-mode", "full-access")
	id := editor.NewSession("")
	editor.Answer(editor.Prompt(id, "go", ""))
	check("the updates", editor)
	editor.Quit()

	editor = r.ACP("{}")
	editor.Call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, r.Dir)
	check("the replay", editor)
}

func TestASubagentsAnswerListsOnlyWhatItChangedForThatTask(t *testing.T) {
	r := rig.New(t)
	r.Write("old", "x")
	plays(r, map[string][]reply{
		"go": {
			do(shell("echo > by-the-parent")),
			do(tell("ann", "first"), tell("bob", "beside")),
			do(tell("ann", "second")),
			do(tell("ann", "third")),
		},
		"first": {
			do(write("sub/written", "1")),
			do(shell("rm old; echo > 'a, b'; echo > brief")),
			do(shell("rm brief")),
		},
		"beside": {do(write("by-bob", "1"))},
		"second": {do(shell("touch many-{1000..2100}")), fail(400, `{"error":{"message":"no more"}}`)},
	})

	r.Ask("--full-access", "go")

	results := lastFor(r, "go").Results()
	rig.Equal(r, "the first", results[1], "[fx: completed; changed files: \"a, b\", old, sub/written]\ndid first")
	rig.Equal(r, "the one beside it", results[2], "[fx: completed; changed files: by-bob]\ndid beside")
	r.Contains(results[3],
		"[fx: failed error_code=child_failed; changed files: many-1000, ", ", 915 more]\n", "no more")
	rig.Equal(r, "one without changes", results[4], "[fx: completed]\ndid third")
}
