//go:build outside

package outside

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// askOnTerminal runs a turn, says yes to each of a server's requests, and fills its forms in.
func askOnTerminal(r *rig.Rig, typed func(question string) string) string {
	fx, answered := r.InBash(`"$FX" ask --full-access go; echo "ended $?"`), 0
	r.Until("fx has ended", func() bool {
		fresh := fx.Output()[answered:]
		if strings.HasSuffix(fresh, "[y/N] ") {
			answered += len(fresh)
			fx.Type("y", rig.Enter)
		} else if strings.HasSuffix(fresh, "\n> ") {
			answered += len(fresh)
			fx.Type(typed(fresh), rig.Enter)
		}
		return strings.Contains(fresh, "ended ")
	})
	return fx.Wait().Stdout
}

func feature(action string, pairs ...string) scripted.Call {
	return scripted.Tool("mcp_features", append([]string{"action", action, "server", "s"}, pairs...)...)
}

func TestServerEverything(t *testing.T) {
	program := here("node_modules/.bin/mcp-server-everything")
	for mode, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			r := rig.New(t)
			if mode == "stdio" {
				r.Succeed("mcp", "add", "s", program, mode)
			} else {
				r.Succeed("mcp", "add", "--transport", strings.TrimPrefix(strings.ToLower(mode), "streamable"), "s", serve(r, func(port string) *exec.Cmd {
					server := exec.Command(program, mode)
					server.Env = []string{"PORT=" + port}
					return server
				})+path)
			}
			checks := []struct {
				call scripted.Call
				want string
			}{
				{scripted.Tool("capability_search", "query", "*", "server", "s").With("limit", "20"), `"total_matches":{"skills":0,"mcp_tools":15}`},
				{scripted.Call{Name: "mcp_s_get-sum", Arguments: `{"a":2,"b":3}`}, "The sum of 2 and 3 is 5."},
				{scripted.Tool("mcp_s_get-tiny-image"), "[An image follows]"},
				{scripted.Tool("mcp_s_get-structured-content", "location", "Chicago"), `"temperature"`},
				{scripted.Call{Name: "mcp_s_trigger-long-running-operation", Arguments: `{"duration":1,"steps":3}`}, "completed"},
				{scripted.Tool("mcp_s_trigger-elicitation-request"), "A name"},
				{scripted.Tool("mcp_s_trigger-url-elicitation", "url", "https://a.example.test/"), "accept"},
				{scripted.Tool("mcp_s_trigger-url-elicitation", "url", "https://b.example.test/").With("errorPath", "true"), "accept"},
				{feature("resource_list"), "demo://resource/static/document/"},
				{feature("resource_templates"), "{resourceId}"},
				{feature("resource_read", "uri", "demo://resource/dynamic/text/1"), "Resource 1"},
				{feature("resource_complete", "uri_template", "demo://resource/dynamic/text/{resourceId}", "argument", "resourceId", "value", "1"), `["1"]`},
				{feature("prompt_list"), "args-prompt"},
				{feature("prompt_get", "prompt", "args-prompt").With("arguments", `{"city":"Oslo"}`), "Oslo"},
				{feature("prompt_complete", "prompt", "completable-prompt", "argument", "department", "value", "E"), "Engineering"},
			}
			for _, check := range checks {
				r.Model.Script(scripted.Do(check.call))
			}
			r.Model.Script(scripted.Say("done"))
			shown := askOnTerminal(r, func(question string) string {
				if strings.Contains(question, "(optional)") || strings.Contains(question, "(empty for") {
					return ""
				}
				return "A name"
			})
			r.Contains(shown, "2/3", "Have you finished there?", "ended 0")
			for i, result := range r.Model.Last().Results() {
				r.Contains(fmt.Sprint(checks[i].call.Name, ": ", result), checks[i].want)
			}
			rig.Equal(r, "images", len(r.Model.Last().Images()), 1)
		})
	}
}
