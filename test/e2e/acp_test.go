package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// The error codes of JSON-RPC, as they appear in a response.
const (
	parseError     = `"code":-32700`
	invalidRequest = `"code":-32600`
	methodNotFound = `"code":-32601`
	invalidParams  = `"code":-32602`
	internalError  = `"code":-32603`
	authRequired   = `"code":-32000`
)

// maxACPMessage is the size of the longest line that fx reads.
const maxACPMessage = 8 << 20

// asSteering is the member that lets a prompt join the turn in progress.
const asSteering = `,"_meta":{"fx":{"steer":true}}`

func cancelSession(editor *rig.Editor, session string) {
	editor.Write(fmt.Sprintf(`{"method":"session/cancel","params":{"sessionId":%q}}`, session))
}

func cancelRequest(editor *rig.Editor, id int) {
	editor.Write(fmt.Sprintf(`{"method":"$/cancel_request","params":{"requestId":%d}}`, id))
}

func TestACPSurvivesBadInput(t *testing.T) {
	r := rig.New(t)
	editor := r.StartACP()

	// Nothing works before initialize.
	r.Contains(editor.Call("session/new", `{}`), invalidRequest)
	r.Contains(editor.Call("initialize", `{}`), invalidParams, "protocolVersion")
	r.Contains(editor.Call("initialize", `{"protocolVersion":1}`), `"protocolVersion":1`, `"steering":true`)

	call := func(method, params string) string {
		return fmt.Sprintf(`{"id":"x","method":%q,"params":%s}`, method, params)
	}
	for _, bad := range []struct{ line, code string }{
		{"not json", parseError},
		{"[1]", invalidRequest},
		{`{"id":"x"}`, invalidRequest},
		{`{"id":{},"method":"x"}`, invalidRequest},
		{`"` + strings.Repeat("x", maxACPMessage) + `"`, invalidParams},
		{`{"id":"x","method":"initialize"}`, invalidRequest},
		{`{"id":"x","method":"nothing"}`, methodNotFound},
		{call("session/new", `7`), invalidParams},
		{call("session/new", `{"cwd":"relative"}`), invalidParams},
		{call("session/new", `{"cwd":"/no/such/folder"}`), invalidParams},
		{call("session/new", `{"mcpServers":[{"type":"http","name":"a","url":"ftp://a"}]}`), invalidParams},
		{call("session/new", `{"systemPrompt":{"mode":"replace"}}`), invalidParams},
		{call("session/load", `{"sessionId":"none"}`), invalidParams},
		{call("session/prompt", `{"sessionId":"none"}`), invalidParams},
	} {
		editor.Write(bad.line)
		r.Contains(editor.Next(`"error"`), bad.code)
	}

	id := editor.NewSession("")
	r.Contains(editor.Call("session/prompt", `{"sessionId":%q,"prompt":[]}`, id), invalidParams)
	r.Contains(editor.Call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"audio"}]}`, id), invalidParams)

	// A failed turn leaves the session usable.
	r.Model.Script(fail(400, "no thanks"), say("Still here."))
	r.Contains(editor.Answer(editor.Prompt(id, "go", "")), internalError, "no thanks")
	r.Contains(editor.Answer(editor.Prompt(id, "go", "")), `"stopReason":"end_turn"`)

	other := r.ACP("{}")
	r.Contains(other.Call("session/load", `{"sessionId":%q}`, id), internalError, "is busy")
}

func TestAnEditorSignsItsUserIn(t *testing.T) {
	r := rig.New(t)
	r.Setenv("AI_GATEWAY_API_KEY", "")
	r.Write("~/.fx/settings.json", `{"providers":{"work":{
		"protocol":"openai-chat-completions",
		"base_url":"`+r.Model.URL+`/v1",
		"auth":{"type":"bearer","env":"WORK_KEY"}}}}`)
	r.Model.Catalog(`{"data":[{"id":"first"},{"id":"second"}]}`)

	editor := r.ACP(`{"auth":{"terminal":true}}`)
	r.Contains(editor.Output(), `"authMethods":[{"id":"terminal","type":"terminal"`, `"args":["--login"]`)
	r.Contains(editor.Call("session/new", `{}`), authRequired, "fx login")
	r.Contains(editor.Call("authenticate", `{"methodId":"terminal"}`), authRequired)

	// A sign-in that is given up has failed. Some clients leave out fx's other arguments.
	rig.Equal(r, "the status without an answer", r.Run("--login").Status, 1)

	login := r.StartOnTerminal("acp", "--login")
	login.Await("codex", "work", "Which provider?")
	login.Type("work", rig.Enter)
	login.Await("API key for work")
	login.Type("work-key", rig.Enter)
	login.Await("2  second", "Which model?")
	login.Type("2", rig.Enter)
	rig.Equal(r, "the status", login.Wait().Status, 0)

	// The same connection works now.
	r.Model.Script(say("Hello."))
	r.Contains(editor.Call("authenticate", `{"methodId":"terminal"}`), `"result":{}`)
	r.Contains(editor.Answer(editor.Prompt(editor.NewSession(""), "go", "")), "end_turn")
	rig.Equal(r, "model", r.Model.Last().Model, "second")
}

func TestACPRunsHooksAndTellsOfWhatIsCut(t *testing.T) {
	r := rig.New(t)
	r.Write("AGENTS.md", strings.Repeat("A rule.\n", 100))
	r.Settings(`"context_limits": {"project_instruction_file_bytes": 100}, ` + hooksMember(
		hookOn("PreToolUse", "Write", "echo not that file >&2; exit 2"),
		hookOn("Stop", "", `echo '{"systemMessage": "the hook has a word"}'`),
	))
	r.Model.Script(do(write("no.txt", "x"), shell("seq 5000")), say("Done."))
	editor := r.ACP(`{"session":{"notices":{}}}`)

	prompt := editor.Prompt(editor.NewSession(""), "go", "")

	editor.Next(`"notice"`, `"warning"`, "AGENTS.md")
	editor.Next(`"failed"`, "not that file")
	editor.Next(`"completed"`, `"1\n2\n`, `4999\n5000`)
	editor.Next(`"notice"`, "the hook has a word")
	r.Contains(editor.Answer(prompt), "end_turn")
	rig.Equal(r, "what was said", editor.Said(), "Done.")
	rig.Equal(r, "the refused file exists", r.Exists("no.txt"), false)
}

func TestAnEditorsTaskOverACP(t *testing.T) {
	r := rig.New(t)
	r.Write("sub/a.txt", "one\n")
	r.Write("sub/AGENTS.md", "a scoped rule")
	r.Model.Script(
		reply{Text: "Let me ", Cut: true},
		sayAndDo("Let me edit.", edit("sub/a.txt", "one", "two")),
		do(write("b.txt", "new"), shell("touch no")),
		say("Done."),
	)
	editor := r.ACP("{}", "--permission-mode", "ask")
	id := editor.NewSession(`,"systemPrompt":{"mode":"append","content":[{"type":"text","text":"an added rule"}]}`)

	prompt := editor.Send("session/prompt", `{"sessionId":%q,"prompt":[
		{"type":"text","text":"fix it"},
		{"type":"image","mimeType":"image/png","data":%q},
		{"type":"resource","resource":{"uri":"file://%s/sub/a.txt","text":"unsaved text"}}
	]}`, id, scripted.Pixel, r.Dir)

	// Allowing edits always covers the later write. An option that was not offered denies.
	diff := fmt.Sprintf(`{"type":"diff","path":"%s/sub/a.txt","oldText":"one\n","newText":"two\n"}`, r.Dir)
	r.Contains(editor.Next(`"tool_call"`), `"name":"edit_file"`, `"kind":"edit"`, `"locations"`)
	r.Contains(editor.Permit("allow_always"), diff)
	r.Contains(editor.Next(`"completed"`), diff)
	r.Contains(editor.Permit("nonsense"), "touch no")
	r.Contains(editor.Answer(prompt), "end_turn", `"totalTokens"`)

	// The retry of the cut reply does not repeat the words that the editor already has.
	rig.Equal(r, "what was said", editor.Said(), "Let me edit.Done.")
	rig.Equal(r, "files", existing(r, "b.txt", "no"), []string{"b.txt"})
	first := r.Model.Requests()[0]
	r.Contains(first.Said(), "an added rule", "a scoped rule", "fix it", "unsaved text")
	rig.Equal(r, "images", len(first.Images()), 1)

	editor.Next(scripted.Title)
	r.Contains(editor.Call("session/close", `{"sessionId":%q}`, id), `"result":{}`)

	// Another process lists the conversation, replays it, and keeps its system prompt.
	editor = r.ACP("{}")
	r.Contains(editor.Call("session/list", `{"cwd":%q}`, r.Dir), id, scripted.Title)
	r.Lacks(editor.Call("session/list", `{"cwd":%q}`, r.Home), id)

	loaded := editor.Call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, r.Dir)
	r.Contains(loaded, `"currentModeId":"auto"`)
	r.Contains(editor.Output(),
		"user_message_chunk", "fix it", "Let me edit.", `"newText":"two"`, `"failed"`, "Done.", "currentModeId")

	r.Model.Script(say("Again."))
	editor.Answer(editor.Prompt(id, "more", ""))
	r.Contains(r.Model.Last().System, "an added rule")
}

func TestACPSteersAndCancelsSessionsApart(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"wait":  {do(shell(gate))},
		"sleep": {do(shell("echo asleep; sleep 300"))},
	})
	editor := r.ACP("{}", "--permission-mode", "full-access")
	one := editor.NewSession("")
	other := editor.NewSession("")
	waiting := editor.Prompt(one, "wait", "")
	editor.Next("in_progress", "waiting2")
	sleeping := editor.Prompt(other, "sleep", "")
	editor.Next("in_progress", "asleep")

	// A busy session takes steering, but no ordinary prompt.
	absorbed := editor.Prompt(one, "be brief", asSteering)
	dropped := editor.Prompt(other, "too late", asSteering)
	r.Contains(editor.Answer(editor.Prompt(one, "a second", "")), invalidRequest)

	// Cancelling one session drops its steering.
	cancelSession(editor, other)
	editor.Next(`"failed"`)
	r.Contains(editor.Answer(sleeping), "cancelled")
	r.Contains(editor.Answer(dropped), "cancelled", `"steering":"dropped"`)

	// The first session goes on, and absorbs its own.
	openGate(r)
	editor.Next("user_message_chunk", "be brief", fmt.Sprintf(`"requestId":%d`, absorbed))
	r.Contains(editor.Answer(waiting), "end_turn", "usage")
	r.Contains(editor.Answer(absorbed), `{"stopReason":"end_turn","_meta":{"fx":{"steering":"absorbed"}}}`)

	// Cancelling a prompt's request cancels its turn.
	sleeping = editor.Prompt(other, "sleep", "")
	cancelRequest(editor, sleeping)
	r.Contains(editor.Answer(sleeping), "cancelled")

	// So does SIGTERM, and fx answers the prompt before it exits.
	sleeping = editor.Prompt(other, "sleep", "")
	editor.Next("in_progress", "asleep")
	r.Lacks(r.Model.Last().Said(), "too late")
	editor.Stop(syscall.SIGTERM)
	r.Contains(editor.Answer(sleeping), "cancelled")
}

func TestACPLosesNothingToAHastyClient(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "old\n")
	plays(r, map[string][]reply{
		"wait":  {do(shell(gate))},
		"write": {do(write("a.txt", "new\n")), do(shell("touch no"))},
	})
	editor := r.ACP("{}", "--permission-mode", "ask", "--no-ultrafast")
	id := editor.NewSession("")

	// The session survives a needless resume, a prompt that is too long, and a bad load in a turn.
	r.Contains(editor.Call("session/resume", `{"sessionId":%q}`, id), "currentModeId")
	r.Contains(editor.Answer(editor.Prompt(id, strings.Repeat("x", maxACPMessage), "")), invalidParams)
	first := editor.Prompt(id, "wait", "")
	editor.Permit("allow_once")
	editor.Next("in_progress", "waiting2")
	r.Contains(editor.Call("session/load", `{"sessionId":%q,"cwd":"/no/such/folder"}`, id), invalidParams)

	// A prompt right after a cancel is accepted, although the first turn has not ended yet.
	cancelSession(editor, id)
	second := editor.Prompt(id, "write", "")
	r.Contains(editor.Answer(first), "cancelled")
	editor.Permit("allow_once")

	// While fx asks about the command, the client steers and takes that back. Requests are handled
	// in order, so the response to set_mode shows that fx has dealt with both.
	question := rig.Decode[struct{ ID int }](r, editor.Next("session/request_permission"))
	steering := editor.Prompt(id, "never mind", asSteering)
	cancelRequest(editor, steering)
	editor.Call("session/set_mode", `{"sessionId":%q,"modeId":"ask"}`, id)

	// A malformed answer to the question denies the command.
	editor.Write(fmt.Sprintf(`{"id":%d,"error":{"code":"not a number"}}`, question.ID))
	r.Contains(editor.Answer(second), "end_turn")
	r.Contains(editor.Answer(steering), "dropped")
	rig.Equal(r, "the denied command ran", r.Exists("no"), false)
	editor.Call("session/close", `{"sessionId":%q}`, id)

	editor = r.ACP("{}")
	editor.Call("session/load", `{"sessionId":%q}`, id)
	r.Contains(editor.Output(), `"oldText":"old\n","newText":"new\n"`)
	r.Contains(editor.Call("session/list", `{"cwd":"/no/such/folder"}`), `"sessions":[]`)
}

func TestACPOptions(t *testing.T) {
	r := rig.New(t)
	r.Model.Catalog(`{"data":[
		{"id":"a/plain"},
		{"id":"a/wise","context_window":9000,"fast_options":[{}],
			"reasoning_options":[{"type":"effort","values":["high"]}]}]}`)
	r.Model.Answer(func(*request) reply { return do(read("a")) })
	r.Setenv("FX_MAX_AGENT_STEPS", "1")
	settingsBefore := r.Read("~/.fx/settings.json")
	editor := r.ACP("{}")
	id := editor.NewSession("")
	set := func(option, value string) string {
		return editor.Call("session/set_config_option", `{"sessionId":%q,"configId":%q,"value":%q}`, id, option, value)
	}

	// The options on offer depend on the provider and the model.
	r.Contains(set("provider", "gateway"), "a/plain", "a/wise")
	r.Contains(set("effort", "high"), invalidParams)
	r.Contains(set("model", "a/wise"), `"id":"provider"`, `"id":"model"`, `"id":"mode"`, `"thought_level"`, `"id":"fast"`)
	set("effort", "high")
	options := set("fast", "true")
	rig.Equal(r, "options that choose the model", strings.Count(options, `"category":"model"`), 1)
	r.Contains(set("mode", "full-access"), `"permissionMode":"yolo"`)

	// They apply to the next turn.
	r.Contains(editor.Answer(editor.Prompt(id, "go", "")), "max_turn_requests")
	r.Contains(editor.Output(), `"usage_update"`, `"size":9000`)
	r.Contains(string(r.Model.Last().Body), `"high"`, `"fast"`)

	// A model without a fast mode turns it off.
	r.Lacks(set("model", "a/plain"), `"id":"fast"`)
	editor.Answer(editor.Prompt(id, "go", ""))
	r.Lacks(string(r.Model.Last().Body), `"speed"`)

	r.Contains(set("provider", "codex"), "fx login codex")
	rig.Equal(r, "the settings", r.Read("~/.fx/settings.json"), settingsBefore)
}

func TestACPPassesOnAServersQuestions(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("mine", "", ""))
	r.Model.Script(do(find("form visit"), tool("mcp_mine_form"), tool("mcp_mine_visit")), say("done"))
	// This editor can show forms but not addresses, so fx must decline the visit by itself.
	editor := r.ACP(`{"elicitation":{"form":{}}}`, "--permission-mode", "full-access")
	// Only the second session asks for the profile's servers.
	editor.NewSession("")
	id := editor.NewSession(`,"_meta":{"fx":{"profileMcpServers":true}}`)
	const filledIn = `{"action":"accept","content":{"age":3}}`

	prompt := editor.Prompt(id, "go", "")
	editor.Respond(editor.Next("elicitation/create", `"mode":"form"`, `"age"`), filledIn)
	editor.Answer(prompt)

	rig.Equal(r, "answers", r.Model.Last().Results()[1:], []string{filledIn, `{"action":"decline"}`})
	rig.Equal(r, "starts of the server", countInServerLog(r, "start"), 1)
}

// An evaluation harness drives fx over ACP with its own MCP servers and skills, and reads the usage
// and the calls. It uses the Gateway, or a configured provider named openai.
func TestWhatTheEvaluationHarnessDoes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider string
		model    string
		// lastStream says "Done.", and reports 9 input tokens and 5 reasoning tokens.
		lastStream string
	}{
		{
			provider: "gateway",
			model:    "anthropic/claude-sonnet-5",
			lastStream: sse(
				`{"type":"text-delta","id":"t","delta":"Done."}`,
				`{"type":"finish","finishReason":{"unified":"stop"},`+
					`"usage":{"inputTokens":{"total":9},"outputTokens":{"total":8,"reasoning":5}}}`),
		},
		{
			provider: "openai",
			model:    "gpt-5.5",
			lastStream: sse(
				chunk(`"content":"Done."`),
				stopChunk,
				`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":8,`+
					`"completion_tokens_details":{"reasoning_tokens":5}}}`),
		},
	} {
		t.Run(c.provider, func(t *testing.T) {
			r := rig.New(t)
			editor, id := startLikeTheHarness(r, c.provider, c.model)
			r.Model.Script(
				do(
					tool("skill", "location", ".fx/skills/work"),
					tool("mcp_plugin_local_ping"),
					tool("mcp_plugin_far_ping"),
					tool("mcp_plugin_old_ping"),
					shell("seq 300000"),
				),
				reply{Raw: c.lastStream},
			)

			response := editor.Answer(editor.Prompt(id, "go", ""))

			inputTokens := fmt.Sprintf(`"inputTokens":%d`, r.Model.Requests()[0].Tokens()+9)
			r.Contains(response, inputTokens, `"thoughtTokens":5`, `"reasoningTokens":5`)

			last := r.Model.Last()
			r.Contains(last.System, "At work", "At home", "the house rule")
			rig.Equal(r, "MCP results", last.Results()[1:4], []string{"ping", "ping", "ping"})
			rig.Equal(r, "model", last.Model, c.model)
			rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)
			rig.Equal(r, "requests for a title", r.Model.Titles(), 0)

			r.Lacks(editor.Output(), "request_permission")
			r.Contains(editor.Output(),
				`"rawInput":{"location":".fx/skills/work"}`,
				`"mcp":{"server":"plugin:local","tool":"ping"}`,
				`"command_result"`)
			for _, update := range editor.Updates() {
				if update.Kind == "tool_call" && update.Name == "" {
					t.Errorf("a call has no name: %+v", update)
				}
			}
			rig.Equal(r, "the streamed output", streamedOutput(r, editor), r.Bash("seq 300000"))
		})
	}
}

// startLikeTheHarness opens a session with full access and an MCP server on each transport.
func startLikeTheHarness(r *rig.Rig, provider, model string) (editor *rig.Editor, session string) {
	r.Helper()
	r.Write("~/.fx/settings.json", `{"session_titles":false,"providers":{"openai":{
		"protocol":"openai-chat-completions",
		"base_url":"`+r.Model.URL+`/v1",
		"auth":{"type":"bearer","env":"OPENAI_API_KEY"}}}}`)
	r.Setenv("FX_PROVIDER", provider)
	r.Setenv("FX_MODEL", model)
	r.Setenv("OPENAI_API_KEY", "placeholder")
	r.Setenv("FX_AUTO_UPGRADE", "0")
	r.Setenv("FX_SOUND", "0")
	r.Setenv("NO_COLOR", "1")
	r.Write("AGENTS.md", "the house rule")
	writeSkill(r, "~/.fx/skills/home", "home", "At home")
	writeSkill(r, ".fx/skills/work", "work", "At work")

	editor = r.ACP("{}")
	session = editor.NewSession(fmt.Sprintf(`,"mcpServers":[
		{"name":"plugin:local","command":%q,"args":[%q,""],"env":[]},
		{"type":"http","name":"plugin:far","url":%q,"headers":[{"name":"Authorization","value":"Bearer t"}]},
		{"type":"sse","name":"plugin:old","url":%q,"headers":[]}
	]`, testBinary(), serveMCPFlag, startGuardedServer(r, "", hasBearer("t")), startSSEServer(r)))

	r.Contains(editor.Output(), `"id":"full-access"`)
	editor.Call("session/set_mode", `{"sessionId":%q,"modeId":"full-access"}`, session)
	return editor, session
}

// streamedOutput joins the output that fx has sent for calls in progress.
func streamedOutput(r *rig.Rig, editor *rig.Editor) string {
	type block struct{ Content struct{ Text string } }

	var output strings.Builder
	for _, update := range editor.Updates() {
		if update.Status == "in_progress" {
			blocks := rig.Decode[[]block](r, string(update.Content))
			output.WriteString(blocks[0].Content.Text)
		}
	}
	return output.String()
}
