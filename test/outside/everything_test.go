//go:build outside

package outside

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// askOnTerminal runs a turn and returns what it printed. It says yes to each request of an MCP server,
// and types what fillIn returns for each question of a form.
func askOnTerminal(r *rig.Rig, fillIn func(question string) string) string {
	fx := r.InBash(`"$FX" ask --full-access go; echo "ended $?"`)

	answeredBytes := 0
	r.Until("fx has ended", func() bool {
		unanswered := fx.Output()[answeredBytes:]
		switch {
		case strings.HasSuffix(unanswered, "[y/N] "):
			answeredBytes += len(unanswered)
			fx.Type("y", rig.Enter)
		case strings.HasSuffix(unanswered, "\n> "):
			answeredBytes += len(unanswered)
			fx.Type(fillIn(unanswered), rig.Enter)
		}
		return strings.Contains(unanswered, "ended ")
	})
	return fx.Wait().Stdout
}

// searchAllTools is a call that finds the tools of the MCP server "s".
func searchAllTools() scripted.Call {
	return scripted.Tool("capability_search", "query", "*", "server", "s").With("limit", "20")
}

// useFeature is a call that uses the resources or the prompts of the MCP server "s".
func useFeature(action string, pairs ...string) scripted.Call {
	return scripted.Tool("mcp_features", append([]string{"action", action, "server", "s"}, pairs...)...)
}

// everythingSteps has a call for each feature of MCP's reference server, and a part of its result.
var everythingSteps = []struct {
	call scripted.Call
	want string
}{
	{searchAllTools(), "MCP tools (15 of 15)"},

	{scripted.Call{Name: "mcp_s_get-sum", Arguments: `{"a":2,"b":3}`}, "The sum of 2 and 3 is 5."},
	{scripted.Tool("mcp_s_get-tiny-image"), "[An image follows]"},
	{scripted.Tool("mcp_s_get-structured-content", "location", "Chicago"), `"temperature"`},
	{
		scripted.Call{Name: "mcp_s_trigger-long-running-operation", Arguments: `{"duration":1,"steps":3}`},
		"completed",
	},

	{scripted.Tool("mcp_s_trigger-elicitation-request"), "A name"},
	{scripted.Tool("mcp_s_trigger-url-elicitation", "url", "https://a.example.test/"), "accept"},
	{
		scripted.Tool("mcp_s_trigger-url-elicitation", "url", "https://b.example.test/").With("errorPath", "true"),
		"accept",
	},

	{useFeature("resource_list"), "demo://resource/static/document/"},
	{useFeature("resource_templates"), "{resourceId}"},
	{useFeature("resource_read", "uri", "demo://resource/dynamic/text/1"), "Resource 1"},
	{
		useFeature("resource_complete", "uri_template", "demo://resource/dynamic/text/{resourceId}",
			"argument", "resourceId", "value", "1"),
		`["1"]`,
	},

	{useFeature("prompt_list"), "args-prompt"},
	{useFeature("prompt_get", "prompt", "args-prompt").With("arguments", `{"city":"Oslo"}`), "Oslo"},
	{
		useFeature("prompt_complete", "prompt", "completable-prompt", "argument", "department", "value", "E"),
		"Engineering",
	},
}

// TestServerEverything uses MCP's reference server over each transport.
func TestServerEverything(t *testing.T) {
	t.Parallel()
	program := here("node_modules/.bin/mcp-server-everything")

	t.Run("stdio", func(t *testing.T) {
		r := rig.New(t)
		r.Succeed("mcp", "add", "s", program, "stdio")
		useEverything(r)
	})

	for _, server := range []struct{ mode, transport, path string }{
		{mode: "streamableHttp", transport: "http", path: "/mcp"},
		{mode: "sse", transport: "sse", path: "/sse"},
	} {
		t.Run(server.mode, func(t *testing.T) {
			r := rig.New(t)
			url := startServer(r, func(port string) *exec.Cmd {
				command := exec.Command(program, server.mode)
				command.Env = []string{"PORT=" + port}
				return command
			})
			r.Succeed("mcp", "add", "--transport", server.transport, "s", url+server.path)
			useEverything(r)
		})
	}
}

// useEverything runs everythingSteps as one turn.
func useEverything(r *rig.Rig) {
	for _, step := range everythingSteps {
		r.Model.Script(scripted.Do(step.call))
	}
	r.Model.Script(scripted.Say("done"))

	shown := askOnTerminal(r, func(question string) string {
		if strings.Contains(question, "(optional)") || strings.Contains(question, "(empty for") {
			return ""
		}
		return "A name"
	})
	r.Contains(shown, "2/3", "Have you finished there?", "ended 0")

	results := r.Model.Last().Results()
	rig.Equal(r, "results", len(results), len(everythingSteps))
	for i, step := range everythingSteps {
		if !strings.Contains(results[i], step.want) {
			r.Errorf("%s %s: %q is missing from:\n%s", step.call.Name, step.call.Arguments, step.want, results[i])
		}
	}
	rig.Equal(r, "images", len(r.Model.Last().Images()), 1)
}
