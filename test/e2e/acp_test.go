package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestACPSurvivesBadInput(t *testing.T) {
	r := rig.New(t)
	c := r.StartACP()
	r.Contains(c.Call("session/new", `{}`), `"code":-32600`)
	r.Contains(c.Call("initialize", `{"protocolVersion":1}`), `"protocolVersion":1`, `"steering":true`)
	for line, code := range map[string]string{
		"not json": "-32700", "[1]": "-32600", `{"id":"x"}`: "-32600", `{"id":{},"method":"x"}`: "-32600", `"` + strings.Repeat("x", 8<<20) + `"`: "-32000",
		`{"id":"x","method":"initialize"}`: "-32600", `{"id":"x","method":"nothing"}`: "-32601", `{"id":"x","method":"session/new","params":7}`: "-32602",
		`{"id":"x","method":"session/new","params":{"cwd":"relative"}}`: "-32602", `{"id":"x","method":"session/new","params":{"cwd":"/no/such/folder"}}`: "-32602",
		`{"id":"x","method":"session/new","params":{"mcpServers":[{"type":"http","name":"a","url":"ftp://a"}]}}`: "-32602",
		`{"id":"x","method":"session/new","params":{"systemPrompt":{"mode":"replace"}}}`:                         "-32602",
		`{"id":"x","method":"session/load","params":{"sessionId":"none"}}`:                                       "-32602",
		`{"id":"x","method":"session/prompt","params":{"sessionId":"none"}}`:                                     "-32602",
	} {
		c.Write(line)
		r.Contains(c.Next(`"error"`), `"code":`+code)
	}
	id := c.NewSession("")
	r.Contains(c.Call("session/prompt", `{"sessionId":%q,"prompt":[]}`, id), "-32602")
	r.Contains(c.Call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"audio"}]}`, id), "-32602")
	r.Model.Script(fail(400, "no thanks"), say("Still here."))
	r.Contains(c.Answer(c.Prompt(id, "go", "")), "-32603", "no thanks")
	r.Contains(c.Answer(c.Prompt(id, "go", "")), `"stopReason":"end_turn"`)
	r.Contains(r.ACP("{}").Call("session/load", `{"sessionId":%q}`, id), "-32603", "is busy")

	r.Setenv("AI_GATEWAY_API_KEY", "")
	r.Contains(r.StartACP("--provider", "gateway").Call("initialize", `{}`), "-32600", "fx login")
}

func TestAnEditorsTaskOverACP(t *testing.T) {
	r := rig.New(t)
	r.Write("sub/a.txt", "one\n")
	r.Write("sub/AGENTS.md", "a scoped rule")
	c := r.ACP("{}", "--permission-mode", "ask")
	id := c.NewSession(`,"systemPrompt":{"mode":"append","content":[{"type":"text","text":"an added rule"}]}`)
	r.Model.Script(reply{Text: "Let me ", Cut: true}, reply{Text: "Let me edit.", Calls: do(edit("sub/a.txt", "one", "two")).Calls}, do(write("b.txt", "new"), shell("touch no")), say("Done."))
	prompt := c.Send("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"fix it"},{"type":"image","mimeType":"image/png","data":%q},
		{"type":"resource","resource":{"uri":"file://%s/sub/a.txt","text":"unsaved text"}}]}`, id, scripted.Pixel, r.Dir)
	diff := fmt.Sprintf(`{"type":"diff","path":"%s/sub/a.txt","oldText":"one\n","newText":"two\n"}`, r.Dir)
	r.Contains(c.Next(`"tool_call"`), `"name":"edit_file"`, `"kind":"edit"`, `"locations"`)
	r.Contains(c.Permit("allow_always"), diff)
	r.Contains(c.Next(`"completed"`), diff)
	r.Contains(c.Permit("nonsense"), "touch no")
	r.Contains(c.Answer(prompt), "end_turn", `"totalTokens"`)
	rig.Equal(r, "what was said", c.Said(), "Let me edit.Done.")
	rig.Equal(r, "files", []bool{r.Exists("b.txt"), r.Exists("no")}, []bool{true, false})
	first := r.Model.Requests()[0]
	r.Contains(first.Said(), "an added rule", "a scoped rule", "fix it", "unsaved text")
	rig.Equal(r, "images", len(first.Images()), 1)
	c.Next(scripted.Title)
	r.Contains(c.Call("session/close", `{"sessionId":%q}`, id), `"result":{}`)

	c = r.ACP("{}")
	r.Contains(c.Call("session/list", `{"cwd":%q}`, r.Dir), id, scripted.Title)
	r.Lacks(c.Call("session/list", `{"cwd":%q}`, r.Home), id)
	r.Contains(c.Call("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, r.Dir), `"currentModeId":"auto"`)
	r.Contains(c.Output(), "user_message_chunk", "fix it", "Let me edit.", `"newText":"two"`, `"failed"`, "Done.", "currentModeId")
	r.Model.Script(say("Again."))
	c.Answer(c.Prompt(id, "more", ""))
	r.Contains(r.Model.Last().System, "an added rule")
}

func TestACPSteersAndCancelsSessionsApart(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{"wait": {do(shell(gate))}, "sleep": {do(shell("echo asleep; sleep 300"))}})
	c := r.ACP("{}", "--permission-mode", "full-access")
	const steer = `,"_meta":{"fx":{"steer":true}}`
	one, other := c.NewSession(""), c.NewSession("")
	waiting := c.Prompt(one, "wait", "")
	c.Next("in_progress", "waiting2")
	sleeping := c.Prompt(other, "sleep", "")
	c.Next("in_progress", "asleep")
	absorbed, dropped := c.Prompt(one, "be brief", steer), c.Prompt(other, "too late", steer)
	r.Contains(c.Answer(c.Prompt(one, "a second", "")), "-32600")

	c.Write(`{"method":"session/cancel","params":{"sessionId":"` + other + `"}}`)
	c.Next(`"failed"`)
	r.Contains(c.Answer(sleeping), "cancelled")
	r.Contains(c.Answer(dropped), "cancelled", `"steering":"dropped"`)
	r.Write("open", "")
	c.Next("user_message_chunk", "be brief", fmt.Sprintf(`"requestId":%d`, absorbed))
	r.Contains(c.Answer(waiting), "end_turn", "usage")
	r.Contains(c.Answer(absorbed), `{"stopReason":"end_turn","_meta":{"fx":{"steering":"absorbed"}}}`)

	sleeping = c.Prompt(other, "sleep", "")
	c.Write(fmt.Sprintf(`{"method":"$/cancel_request","params":{"requestId":%d}}`, sleeping))
	r.Contains(c.Answer(sleeping), "cancelled")
	sleeping = c.Prompt(other, "sleep", "")
	c.Next("in_progress", "asleep")
	r.Lacks(r.Model.Last().Said(), "too late")
	c.Stop(syscall.SIGTERM)
	r.Contains(c.Answer(sleeping), "cancelled")
}

func TestACPLosesNothingToAHastyClient(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "old\n")
	plays(r, map[string][]reply{"wait": {do(shell(gate))}, "write": {do(write("a.txt", "new\n")), do(shell("touch no"))}})
	c := r.ACP("{}", "--permission-mode", "ask", "--no-ultrafast")
	id := c.NewSession("")
	r.Contains(c.Call("session/resume", `{"sessionId":%q}`, id), "currentModeId")
	r.Contains(c.Call("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, id, strings.Repeat("x", 8<<20)), "-32000")
	first := c.Prompt(id, "wait", "")
	c.Permit("allow_once")
	c.Next("in_progress", "waiting2")
	r.Contains(c.Call("session/load", `{"sessionId":%q,"cwd":"/no/such/folder"}`, id), "-32602")
	c.Write(`{"method":"session/cancel","params":{"sessionId":"` + id + `"}}`)
	second := c.Prompt(id, "write", "")
	r.Contains(c.Answer(first), "cancelled")
	c.Permit("allow_once")
	asked := rig.Decode[struct{ ID int }](r, c.Next("session/request_permission"))
	steer := c.Prompt(id, "never mind", `,"_meta":{"fx":{"steer":true}}`)
	c.Write(fmt.Sprintf(`{"method":"$/cancel_request","params":{"requestId":%d}}`, steer))
	c.Call("session/set_mode", `{"sessionId":%q,"modeId":"ask"}`, id) // the session has dealt with those
	c.Write(fmt.Sprintf(`{"id":%d,"error":{"code":"not a number"}}`, asked.ID))
	r.Contains(c.Answer(second)+c.Answer(steer), "end_turn", "dropped")
	rig.Equal(r, "the denied command ran", r.Exists("no"), false)
	c.Call("session/close", `{"sessionId":%q}`, id)

	c = r.ACP("{}")
	c.Call("session/load", `{"sessionId":%q}`, id)
	r.Contains(c.Output(), `"oldText":"old\n","newText":"new\n"`)
	r.Contains(c.Call("session/list", `{"cwd":"/no/such/folder"}`), `"sessions":[]`)
}

func TestACPOptions(t *testing.T) {
	r := rig.New(t)
	r.Model.Catalog(`{"data":[{"id":"a/plain"},{"id":"a/wise","context_window":9000,"fast_options":[{}],"reasoning_options":[{"type":"effort","values":["high"]}]}]}`)
	r.Model.Answer(func(*request) reply { return do(read("a")) })
	r.Setenv("FX_MAX_AGENT_STEPS", "1")
	c, before := r.ACP("{}"), r.Read("~/.fx/settings.json")
	id := c.NewSession("")
	set := func(option, value string) string {
		return c.Call("session/set_config_option", `{"sessionId":%q,"configId":%q,"value":%q}`, id, option, value)
	}
	r.Contains(set("provider", "gateway"), "a/plain", "a/wise")
	r.Contains(set("effort", "high"), "-32602")
	r.Contains(set("model", "a/wise"), `"id":"provider"`, `"id":"model"`, `"id":"mode"`, `"thought_level"`, `"id":"fast"`)
	r.Contains(set("effort", "high")+set("fast", "true")+set("mode", "full-access"), `"permissionMode":"yolo"`)
	r.Contains(c.Answer(c.Prompt(id, "go", "")), "max_turn_requests")
	r.Contains(c.Output(), `"usage_update"`, `"size":9000`)
	r.Contains(string(r.Model.Last().Body), `"high"`, `"fast"`)
	r.Lacks(set("model", "a/plain"), `"id":"fast"`)
	c.Answer(c.Prompt(id, "go", ""))
	r.Lacks(string(r.Model.Last().Body), `"speed"`)
	r.Contains(set("provider", "codex"), "fx login codex")
	rig.Equal(r, "the settings", r.Read("~/.fx/settings.json"), before)
}

func TestACPPassesOnAServersQuestions(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("mine", "", ""))
	c := r.ACP(`{"elicitation":{"form":{}}}`, "--permission-mode", "full-access")
	c.NewSession("")
	id := c.NewSession(`,"_meta":{"fx":{"profileMcpServers":true}}`)
	r.Model.Script(do(find("form visit"), tool("mcp_mine_form"), tool("mcp_mine_visit")), say("done"))
	prompt := c.Prompt(id, "go", "")
	c.Respond(c.Next("elicitation/create", `"mode":"form"`, `"age"`), `{"action":"accept","content":{"age":3}}`)
	c.Answer(prompt)
	rig.Equal(r, "answers", r.Model.Last().Results()[1:], []string{`{"action":"accept","content":{"age":3}}`, `{"action":"decline"}`})
	rig.Equal(r, "starts", strings.Count(r.Read("mcp.log"), "start"), 1)
}

// TestWhatTheEvaluationHarnessDoes goes over the Gateway, and over a configured provider named openai.
func TestWhatTheEvaluationHarnessDoes(t *testing.T) {
	t.Parallel()
	for provider, model := range map[string]string{"gateway": "anthropic/claude-sonnet-5", "openai": "gpt-5.5"} {
		t.Run(provider, func(t *testing.T) {
			r := rig.New(t)
			r.Write("~/.fx/settings.json", `{"session_titles":false,"providers":{"openai":{"protocol":"openai-chat-completions","base_url":"`+r.Model.URL+`/v1","auth":{"type":"bearer","env":"OPENAI_API_KEY"}}}}`)
			r.Env = append(r.Env, "FX_PROVIDER="+provider, "FX_MODEL="+model, "OPENAI_API_KEY=placeholder", "FX_AUTO_UPGRADE=0", "FX_SOUND=0", "NO_COLOR=1")
			r.Write("AGENTS.md", "the house rule")
			writeSkill(r, "~/.fx/skills/home", "home", "At home")
			writeSkill(r, ".fx/skills/work", "work", "At work")
			c := r.ACP("{}")
			id := c.NewSession(fmt.Sprintf(`,"mcpServers":[{"name":"plugin:local","command":%q,"args":[%q,""],"env":[]},
				{"type":"http","name":"plugin:far","url":%q,"headers":[{"name":"Authorization","value":"Bearer t"}]},{"type":"sse","name":"plugin:old","url":%q,"headers":[]}]`,
				self(), serveMCP, guarded(r, "", bearing("t")), legacyServer(r)))
			r.Contains(c.Output(), `"id":"full-access"`)
			c.Call("session/set_mode", `{"sessionId":%q,"modeId":"full-access"}`, id)
			last := map[string]string{
				"gateway": sse(`{"type":"text-delta","id":"t","delta":"Done."}`, `{"type":"finish","finishReason":{"unified":"stop"},"usage":{"inputTokens":{"total":9},"outputTokens":{"total":8,"reasoning":5}}}`),
				"openai":  sse(chunk(`"content":"Done."`), stopChunk, `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":8,"completion_tokens_details":{"reasoning_tokens":5}}}`),
			}[provider]
			r.Model.Script(do(tool("skill", "location", ".fx/skills/work"), tool("mcp_plugin_local_ping"), tool("mcp_plugin_far_ping"), tool("mcp_plugin_old_ping"), shell("seq 300000")), reply{Raw: last})
			r.Contains(c.Answer(c.Prompt(id, "go", "")), fmt.Sprintf(`"inputTokens":%d`, r.Model.Requests()[0].Tokens()+9), `"thoughtTokens":5`, `"reasoningTokens":5`)

			r.Contains(r.Model.Last().System, "At work", "At home", "the house rule")
			rig.Equal(r, "MCP results", r.Model.Last().Results()[1:4], []string{"ping", "ping", "ping"})
			rig.Equal(r, "other requests", []int{len(r.Model.Reviews()), r.Model.Titles()}, []int{0, 0})
			rig.Equal(r, "model", r.Model.Last().Model, model)
			r.Lacks(c.Output(), "request_permission")
			r.Contains(c.Output(), `"rawInput":{"location":".fx/skills/work"}`, `"mcp":{"server":"plugin:local","tool":"ping"}`, `"command_result"`)
			var streamed strings.Builder
			for _, u := range c.Updates() {
				if u.Status == "in_progress" {
					streamed.WriteString(rig.Decode[[]struct{ Content struct{ Text string } }](r, string(u.Content))[0].Content.Text)
				}
				rig.Equal(r, "a call without a name", u.Kind == "tool_call" && u.Name == "", false)
			}
			rig.Equal(r, "the streamed output", streamed.String(), r.Bash("seq 300000"))
		})
	}
}
