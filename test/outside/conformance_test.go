//go:build outside

package outside

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// TestConformance has the official suite run each scenario that a revision requires.
func TestConformance(t *testing.T) {
	for revision, count := range map[string]int{"2025-11-25": 18, "2026-07-28": 32} {
		t.Run(revision, func(t *testing.T) {
			r := rig.Serial(t)
			_, required, _ := strings.Cut(r.Read(here("node_modules/@modelcontextprotocol/conformance/requirements/"+revision+".yaml")), "\nclient:")
			required, _, _ = strings.Cut(required, "\nnot_scored:")
			scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(required, -1)
			rig.Equal(r, "scenarios", len(scenarios), count)
			r.Setenv("FX_TEST_BINARY", r.Binary())
			printed := r.Bash(fmt.Sprintf(`'%s' client --requirements %s --timeout 180000 -o results --command '%s -test.run ^TestAdapter$' 2>&1 && echo "the suite passes" || true`,
				here("node_modules/.bin/conformance"), revision, os.Args[0]))
			for _, scenario := range scenarios {
				folders, _ := filepath.Glob(r.Path("results/" + scenario[1] + "-20??-*"))
				rig.Equal(r, "results of "+scenario[1], len(folders), 1)
				passed := 0
				for _, check := range rig.Decode[[]struct{ Name, Status, ErrorMessage, Description string }](r, r.Read(folders[0]+"/checks.json")) {
					switch check.Status {
					case "SUCCESS":
						passed++
					case "FAILURE", "WARNING":
						t.Errorf("%s: %+v\n%.3000s", scenario[1], check, r.Read(folders[0]+"/stdout.txt"))
					}
				}
				if t.Log(scenario[1], passed, "checks"); passed == 0 {
					t.Errorf("%s passes no check\n%.3000s", scenario[1], r.Read(folders[0]+"/stdout.txt"))
				}
			}
			r.Contains(printed, "the suite passes")
		})
	}
}

// TestAdapter is the client that the suite starts. It speaks no MCP: it is fx's user, browser and model.
func TestAdapter(t *testing.T) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		t.Skip("only the conformance suite runs this")
	}
	r := rig.Serial(t)
	given := rig.Decode[struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Calls  []struct {
			Name      string
			Arguments json.RawMessage
		} `json:"toolCalls"`
	}](r, cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}"))
	client := `"client_metadata_url": "https://conformance-test.local/client-metadata.json"`
	if r.Setenv("CLIENT_SECRET", given.Secret); given.Secret != "" {
		client = fmt.Sprintf(`"client_id": %q, "client_secret_env": "CLIENT_SECRET"`, given.ID)
	}
	r.Write("~/.fx/mcp.json", fmt.Sprintf(`{"mcp": {"s": {"type": "http", "url": %q, "environment": {"FX_MCP_PROTOCOL_VERSION": %q}, "oauth": {%s}}}}`,
		flag.Arg(0), os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"), client))

	r.Model.Answer(func(q *scripted.Request) (next scripted.Reply) {
		switch results := q.Results(); {
		case len(results) == 0:
			next = scripted.Do(scripted.Tool("capability_search", "query", "*", "server", "s").With("limit", "20"))
			if scenario == "http-standard-headers" {
				next.Calls = append(next.Calls, feature("resource_list"), feature("prompt_list"))
			}
			return next
		case len(q.Texts("assistant")) > 1:
		case given.Calls != nil:
			for _, call := range given.Calls {
				next.Calls = append(next.Calls, scripted.Call{Name: "mcp_s_" + call.Name, Arguments: string(call.Arguments)})
			}
		default:
			next.Calls = callsFor(q.Tools, results)
		}
		next.Text = "done"
		return next
	})
	// A person signs in when fx says so, and gives up after the second time.
	for signIns := 0; ; signIns++ {
		t.Log(askOnTerminal(r, func(question string) string { return strings.Repeat("y", min(strings.Count(question, "confirmed"), 1)) }))
		if !strings.Contains(r.Model.Last().Said(), "fx mcp auth") || signIns == 2 || !signIn(r) {
			return
		}
	}
}

// callsFor calls each of the server's tools, and reads the first resource and prompt if those were listed.
func callsFor(tools, results []string) (calls []scripted.Call) {
	for _, name := range tools {
		if strings.HasPrefix(name, "mcp_s_") {
			calls = append(calls, scripted.Call{Name: name, Arguments: cmp.Or(map[string]string{"mcp_s_add_numbers": `{"a":2,"b":3}`, "mcp_s_valid_tool": `{"region":"west"}`}[name], "{}")})
		}
	}
	if len(results) == 3 {
		first := func(key, result string) string {
			return regexp.MustCompile(`"` + key + `":"([^"]*)"`).FindStringSubmatch(result)[1]
		}
		calls = append(calls, feature("resource_read", "uri", first("uri", results[1])), feature("prompt_get", "prompt", first("name", results[2])))
	}
	return calls
}

func signIn(r *rig.Rig) bool {
	fx, visited := r.InBash(`"$FX" mcp auth s; echo "ended $?"`), 0
	r.Until("the sign-in has ended", func() bool {
		addresses := regexp.MustCompile(`(http://\S+)\s+If the browser`).FindAllStringSubmatch(fx.Output(), -1)
		for ; visited < len(addresses); visited++ {
			if response, err := http.Get(addresses[visited][1]); err == nil {
				_ = response.Body.Close()
			}
		}
		return strings.Contains(fx.Output(), "ended ")
	})
	r.Log(fx.Output())
	return strings.Contains(fx.Wait().Stdout, "ended 0")
}
