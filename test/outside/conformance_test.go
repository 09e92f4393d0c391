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

// TestConformance has MCP's official suite run each scenario that a revision requires of a client.
//
// For each scenario the suite starts a server, and then this test binary again to run TestAdapter,
// which has fx use that server. The suite runs its scenarios at once, so this test is not parallel.
func TestConformance(t *testing.T) {
	revisions := []struct {
		name      string
		scenarios int
	}{
		{"2025-11-25", 18},
		{"2026-07-28", 32},
	}
	for _, revision := range revisions {
		t.Run(revision.name, func(t *testing.T) {
			r := rig.Serial(t)
			scenarios := requiredScenarios(r, revision.name)
			rig.Equal(r, "scenarios", len(scenarios), revision.scenarios)

			// The adapters use this rig's fx instead of building their own.
			r.Setenv("FX_TEST_BINARY", r.Binary())
			suite := commandLine("node", "--import", here("keep_alive.mjs"),
				here("node_modules/.bin/conformance"), "client",
				"--requirements", revision.name,
				"--timeout", "180000",
				"-o", "results",
				"--command", os.Args[0]+" -test.v -test.run ^TestAdapter$",
			)
			printed := r.Bash(suite + ` 2>&1 && echo "the suite passes" || true`)

			for _, scenario := range scenarios {
				checkScenario(r, scenario)
			}
			r.Contains(printed, "the suite passes")
		})
	}
}

var yamlListItem = regexp.MustCompile(`(?m)^  - (\S+)`)

// requiredScenarios reads the list "client" from the suite's requirements for a revision.
func requiredScenarios(r *rig.Rig, revision string) []string {
	yaml := r.Read(here("node_modules/@modelcontextprotocol/conformance/requirements/" + revision + ".yaml"))
	_, list, _ := strings.Cut(yaml, "\nclient:")
	list, _, _ = strings.Cut(list, "\nnot_scored:")

	var scenarios []string
	for _, match := range yamlListItem.FindAllStringSubmatch(list, -1) {
		scenarios = append(scenarios, match[1])
	}
	return scenarios
}

// conformanceCheck is an entry of a scenario's checks.json.
type conformanceCheck struct {
	Name         string
	Status       string
	ErrorMessage string
	Description  string
}

// checkScenario fails the test if a scenario has a failure or a warning, or has passed no check.
func checkScenario(r *rig.Rig, scenario string) {
	folders, err := filepath.Glob(r.Path("results/" + scenario + "-20??-*"))
	r.Must(err)
	rig.Equal(r, "results of "+scenario, len(folders), 1)
	folder := folders[0]

	passed := 0
	for _, check := range rig.Decode[[]conformanceCheck](r, r.Read(folder+"/checks.json")) {
		switch check.Status {
		case "SUCCESS":
			passed++
		case "FAILURE", "WARNING":
			r.Errorf("%s: %+v\n%.3000s", scenario, check, r.Read(folder+"/stdout.txt"))
		}
	}

	r.Log(scenario, passed, "checks")
	if passed == 0 {
		r.Errorf("%s passes no check\n%.3000s", scenario, r.Read(folder+"/stdout.txt"))
	}
}

// scenarioContext is what the suite tells a client about a scenario. Every field is optional.
type scenarioContext struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []struct {
		Name      string
		Arguments json.RawMessage
	} `json:"toolCalls"`
}

// maxSignIns is how often the adapter's user signs in before giving up.
const maxSignIns = 2

// TestAdapter is the client that the conformance suite starts, with the server's URL as its argument.
// It speaks no MCP itself. It plays fx's user, browser and model.
func TestAdapter(t *testing.T) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		t.Skip("only the conformance suite runs this")
	}

	r := rig.Serial(t)
	given := rig.Decode[scenarioContext](r, cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}"))
	configureServer(r, flag.Arg(0), given)
	r.Model.Answer(func(request *scripted.Request) scripted.Reply {
		return adapterReply(scenario, given, request)
	})

	// The user confirms what a form wants confirmed, and leaves its other fields at their defaults.
	fillIn := func(question string) string {
		if strings.Contains(question, "confirmed") {
			return "y"
		}
		return ""
	}

	for signIns := 0; ; signIns++ {
		shown := askOnTerminal(r, fillIn)
		t.Log(r.Model.Last().Results(), shown)

		needsSignIn := strings.Contains(r.Model.Last().Said(), "fx mcp auth")
		if !needsSignIn || signIns == maxSignIns {
			return
		}
		if ok := signIn(r); !ok {
			return
		}
	}
}

// configureServer gives fx the scenario's server, under the name "s".
func configureServer(r *rig.Rig, url string, given scenarioContext) {
	r.Setenv("CLIENT_SECRET", given.ClientSecret)
	oauth := `{"client_metadata_url": "https://conformance-test.local/client-metadata.json"}`
	if given.ClientSecret != "" {
		oauth = fmt.Sprintf(`{"client_id": %q, "client_secret_env": "CLIENT_SECRET"}`, given.ClientID)
	}

	// One process serves all scenarios at once, so on a busy machine it can take long to answer.
	const format = `{"mcp": {"s": {
		"type": "http",
		"startup_timeout_ms": 150000,
		"url": %q,
		"environment": {"FX_MCP_PROTOCOL_VERSION": %q},
		"oauth": %s
	}}}`
	r.Write("~/.fx/mcp.json", fmt.Sprintf(format, url, os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"), oauth))
}

// adapterReply is a model that finds out what the server offers, then uses it, and then ends the turn.
func adapterReply(scenario string, given scenarioContext, request *scripted.Request) scripted.Reply {
	if len(request.Results()) == 0 {
		reply := scripted.Do(searchAllTools())
		if scenario == "http-standard-headers" {
			reply.Calls = append(reply.Calls, useFeature("resource_list"), useFeature("prompt_list"))
		}
		return reply
	}

	reply := scripted.Say("done")
	if len(request.Texts("assistant")) > 1 {
		return reply
	}

	if given.ToolCalls == nil {
		reply.Calls = callsOfEverything(request)
	}
	for _, call := range given.ToolCalls {
		reply.Calls = append(reply.Calls, scripted.Call{Name: "mcp_s_" + call.Name, Arguments: string(call.Arguments)})
	}
	return reply
}

// requiredArguments has the arguments for those of the scenarios' tools that need some.
var requiredArguments = map[string]string{
	"mcp_s_add_numbers": `{"a":2,"b":3}`,
	"mcp_s_valid_tool":  `{"region":"west"}`,
}

// callsOfEverything calls each of the server's tools. If the first step has also listed the resources
// and the prompts, it gets the first of each.
func callsOfEverything(request *scripted.Request) []scripted.Call {
	var calls []scripted.Call
	for _, name := range request.Tools {
		if strings.HasPrefix(name, "mcp_s_") {
			calls = append(calls, scripted.Call{Name: name, Arguments: cmp.Or(requiredArguments[name], "{}")})
		}
	}

	results := request.Results()
	if len(results) == 3 {
		resources := results[1]
		prompts := results[2]
		calls = append(calls,
			useFeature("resource_read", "uri", firstString(resources, "uri")),
			useFeature("prompt_get", "prompt", firstString(prompts, "name")),
		)
	}
	return calls
}

// firstString returns the value of the first JSON member of that name in a text.
func firstString(text, name string) string {
	return regexp.MustCompile(`"` + name + `":"([^"]*)"`).FindStringSubmatch(text)[1]
}

var signInURL = regexp.MustCompile(`(http://\S+)\s+If the browser`)

// signIn runs `fx mcp auth`, opens each URL that it prints, and reports whether it has succeeded.
func signIn(r *rig.Rig) bool {
	fx := r.InBash(`"$FX" mcp auth s; echo "ended $?"`)

	opened := 0
	r.Until("the sign-in has ended", func() bool {
		matches := signInURL.FindAllStringSubmatch(fx.Output(), -1)
		for _, match := range matches[opened:] {
			// Some scenarios make the sign-in fail, and fx's exit status tells of that.
			if response, err := http.Get(match[1]); err == nil {
				response.Body.Close()
			}
		}
		opened = len(matches)
		return strings.Contains(fx.Output(), "ended ")
	})

	r.Log(fx.Output())
	return strings.Contains(fx.Wait().Stdout, "ended 0")
}
