package e2e

// These tests have fx start the test binary as an MCP server. The type scripted.MCP describes its
// modes and its tools. Each server writes its start and every message that it gets to mcp.log.

import (
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// server returns the JSON entry that starts a scripted.MCP in the given mode. Any further members
// of the entry begin with a comma.
func server(name, mode, members string) string {
	return fmt.Sprintf(`%q: {"command": [%q, %q, %q]%s}`, name, testBinary(), serveMCPFlag, mode, members)
}

// withServers replaces the profile's list of servers.
func withServers(r *rig.Rig, entries ...string) {
	r.Write("~/.fx/mcp.json", `{"mcp": {`+strings.Join(entries, ",\n")+`}}`)
}

// withProjectServers replaces the project's list of servers.
func withProjectServers(r *rig.Rig, entries ...string) {
	r.Write(".mcp.json", `{"mcpServers": {`+strings.Join(entries, ",\n")+`}}`)
}

// find searches for tools, and loads those that match.
func find(query string) scripted.Call {
	return tool("capability_search", "query", query)
}

// pick loads one tool by its name.
func pick(name string) scripted.Call {
	return tool("mcp_select_tool", "name", name)
}

// serversAlive counts the scripted servers that are running.
func serversAlive(r *rig.Rig) int {
	return strings.Count(commandLines(r), serveMCPFlag)
}

// countInServerLog counts a text in the log that the scripted servers write.
func countInServerLog(r *rig.Rig, text string) int {
	return strings.Count(r.Read("mcp.log"), text)
}

func TestServersStartOnlyWhenNeeded(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		withServers(r, server("one", "", ""), server("other", "noisy", ""))

		// A turn that uses no server starts none, and sends none of their schemas.
		carryOut(r)
		rig.Equal(r, "a server started", r.Exists("mcp.log"), false)
		r.Lacks(string(r.Model.Last().Body), "schema-mark")

		// Decoding and encoding these arguments would sort their keys and round the number.
		const fragile = `{"request":{"z":12345678901234567890,"a":"é"}}`
		results := carryOut(r,
			tool("mcp_one_ping"),
			find("one echo picture fail"),
			scripted.Call{Name: "mcp_one_echo", Arguments: fragile},
			tool("mcp_one_fail"),
			tool("mcp_one_picture"),
			tool("mcp_features", "action", "resource_read", "server", "one", "uri", "note://a"),
		)
		before := r.Model.Last()
		r.Contains(results[0], "not loaded")
		r.Contains(results[1], "- mcp_one_echo (server one)", "Be gentle.")
		rig.Equal(r, "the echo", results[2], fragile)
		rig.Equal(r, "the failure", results[3], "it went wrong")
		rig.Equal(r, "the image", base64.StdEncoding.EncodeToString(before.Images()[0]), scripted.Pixel)
		r.Contains(results[5], `"trust":"untrusted_external","authority":"none"`, "a note")
		r.Lacks(r.Read("mcp.log"), "noisy")

		// The tools stay loaded when the conversation is resumed.
		r.Model.Script(do(tool("mcp_one_fail")), say("done"))
		resumed := r.Ask("-c", "--full-access", "again")
		rig.Equal(r, "calls after a resume", resumed.Statuses(), []string{"mcp_tool_error"})
		rig.Equal(r, "it extends the last request", r.Model.Last().Extends(before), true)
	})
}

func TestBadServersDelayNoOther(t *testing.T) {
	r := rig.New(t)
	withServers(r,
		server("a", "noisy", ""),
		server("b", "broken", `, "env": {"MCP_NOTE": "secret-value-1234"}`),
		server("c", "silent", `, "startup_timeout_ms": 600000`),
		`"d": {"command": "no-such-program"}`,
		`"bad name": {}`,
		`"e": {"url": "http://example.test"}`,
	)

	results := carryOut(r,
		find("ping"),
		tool("mcp_a_ping"),
		tool("capability_search", "query", "*", "server", "b"),
	)

	r.Contains(results[0], "mcp_a_ping", "- c: connecting", "no-such-program")
	rig.Equal(r, "the call", results[1], "ping")
	r.Contains(results[2], "exit status 1", "missing TOKEN")
}

func TestTheListOfServersExplainsFailuresWithoutSecrets(t *testing.T) {
	r := rig.New(t)
	withServers(r,
		server("b", "broken", `, "env": {"MCP_NOTE": "secret-value-1234"}`),
		server("c", "silent", `, "startup_timeout_ms": 50, "required": true`),
		`"bad name": {}`,
	)

	list := r.Succeed("mcp", "list", "--connect")

	r.Contains(list,
		"b (profile, stdio): failed", "missing TOKEN",
		"not ready within 50ms",
		"mcp.json:3:", "another name",
	)
	r.Lacks(list, "secret-value", "docs.example.test")
}

func TestARequiredServerThatFailsStopsTheRun(t *testing.T) {
	r := rig.New(t)

	// The first server never answers, and the second has an invalid entry.
	withServers(r, server("c", "silent", `, "startup_timeout_ms": 50, "required": true`))
	r.Contains(r.Refused("RequiredServerFailed", "go").Message, "startup_timeout_ms")

	withServers(r, server("c", "", `, "restart_limit": "2", "required": true`))
	r.Contains(r.Refused("RequiredServerFailed", "go").Message, "restart_limit")
}

func TestToolsGetDistinctNames(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""), server("loop", "looping", ""))
	longName := strings.Repeat("long", 20)
	shortened := ("mcp_s_" + longName)[:64]

	results := carryOut(r,
		pick("mcp_s_files_read"),
		pick("mcp_s_files_read_2"),
		pick(shortened),
		tool("mcp_s_files_read"),
		tool("mcp_s_files_read_2"),
		tool(shortened),
		pick("mcp_loop_files_read_2"),
	)

	rig.Equal(r, "the server's own names", results[3:6], []string{"files.read", "files/read", longName})
	r.Contains(results[6], "can be called")
}

func TestACrashedServerRestartsAndItsCallIsNotRepeated(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", `, "restart_limit": 2`))
	ping := tool("mcp_s_ping")
	die := tool("mcp_s_die")
	flood := tool("mcp_s_flood")

	// The first death and the flood each cost a restart, so none is left after the second death.
	results := carryOut(r, find("ping die flood"), ping, die, ping, ping, flood, ping, die, ping)

	for _, i := range []int{1, 3, 4, 6} {
		rig.Equal(r, fmt.Sprint("result ", i), results[i], "ping")
	}
	r.Contains(results[2], "exit status 3", "not repeated")
	r.Contains(results[5], "16 MiB")
	r.Contains(results[8], "restart_limit")
	rig.Equal(r, "starts", countInServerLog(r, "start"), 3)
	rig.Equal(r, "deaths", countInServerLog(r, "call die"), 2)
}

func TestProgressTimeoutsAndListChanges(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", `, "operation_timeout_ms": 1500`))

	// The tool "grow" adds the tool "grown". The tool "hang" reports progress and never answers.
	r.Model.Script(
		do(find("grow hang"), tool("mcp_s_grow"), tool("mcp_s_hang"), pick("mcp_s_grown")),
		say("done"),
	)

	result := r.Ask("--full-access", "go")

	r.Contains(result.Stderr, "1/2 halfway", "operation_timeout_ms")
	r.Contains(r.Read("mcp.log"), "call hang", "notifications/cancelled")
	r.Contains(r.Model.Last().Results()[3], "can be called")
}

func TestAnItemOfAnUnknownTypeCostsNoOther(t *testing.T) {
	r := rig.New(t)
	remote := httptest.NewServer(&scripted.MCP{Mode: "novel"})
	defer remote.Close()
	withServers(r, server("s", "novel", ""), fmt.Sprintf(`"web": {"type": "http", "url": %q}`, remote.URL))

	results := carryOut(r, pick("mcp_s_ping"), pick("mcp_web_ping"), tool("mcp_s_ping"), tool("mcp_web_ping"))

	const want = `[An item that fx cannot show] {"type":"hologram","depth":3}` + "\nthe text"
	rig.Equal(r, "the results", results[2:], []string{want, want})
}

func TestAMisbehavingServerNeitherCrashesNorHangsFx(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", `, "operation_timeout_ms": 1500`))
	moreThanAPipeHolds := strings.Repeat("x", 300_000)

	// The tool "garble" sends an invalid request. After "deafen", the server reads no more.
	results := carryOut(r,
		find("garble deafen ping"),
		tool("mcp_s_garble"),
		tool("mcp_s_deafen"),
		tool("mcp_s_ping", "load", moreThanAPipeHolds),
		tool("mcp_s_ping"),
	)

	rig.Equal(r, "the first two calls", results[1:3], []string{"garble", "deafen"})
	r.Contains(results[3], "stopped reading")
	rig.Equal(r, "the call after the restart", results[4], "ping")
}

// addContainerServer adds the server "s", which a stand-in for docker starts and which ignores
// signals. The stand-in saves the arguments of `docker rm` in ~/removed.
func addContainerServer(r *rig.Rig) {
	r.Helper()

	// fx puts --cidfile and a path after "run". The last line keeps sh from becoming the server.
	const script = `#!/bin/sh
		if [ $1 = rm ]; then
			echo "$@" > ~/removed
			exit
		fi
		echo container-7 > "$3"
		%s %s stubborn
		:`
	r.Write("~/bin/docker", fmt.Sprintf(script, testBinary(), serveMCPFlag))
	r.Bash("chmod +x ~/bin/docker")

	r.Succeed("mcp", "add", "s", r.Path("~/bin/docker"), "run", "--rm", "-i", "image")
}

func TestNoServerOutlivesFx(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		signal      syscall.Signal
		interactive bool
	}{
		{name: "SIGTERM", signal: syscall.SIGTERM},
		{name: "SIGHUP", signal: syscall.SIGHUP},
		{name: "SIGKILL", signal: syscall.SIGKILL},
		{name: "SIGHUP in the interface", signal: syscall.SIGHUP, interactive: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rig.New(t)
			r.NeedProc()
			addContainerServer(r)
			r.Model.Script(do(find("hang"), tool("mcp_s_hang")), say("done"))

			var fx *rig.Process
			if c.interactive {
				fx = r.Shell("--full-access", "go").Process
			} else {
				fx = r.Start("ask", "--full-access", "--stream-json", "go")
			}
			fx.Await("halfway")
			fx.Stop(c.signal)

			// A killed fx cannot end its server, so the next one does.
			if c.signal == syscall.SIGKILL {
				rig.Equal(r, "servers after a kill", serversAlive(r), 1)
				r.Ask("-c", "--full-access", "--finish")
				r.Contains(r.Model.Last().Results()[1], "may have partly run")
			}

			rig.Equal(r, "servers", serversAlive(r), 0)
			rig.Equal(r, "the container's removal", r.Read("~/removed"), "rm -f container-7\n")
			rig.Equal(r, "calls", countInServerLog(r, "call hang"), 1)
		})
	}
}

func TestAProjectsServerNeedsApproval(t *testing.T) {
	r := rig.New(t)
	const members = `, "required": true, "env": {"MCP_NOTE": "${GREETING}-${UNSET:-too}"}`
	far := fmt.Sprintf(`"far": {"type": "http", "url": %q, "headers": {"Authorization": "${ABSENT}"}}`,
		r.Model.URL+"/mcp")
	withProjectServers(r, server("p", "", members), far)
	r.Setenv("GREETING", "hello")
	r.Model.Script(
		do(find("ping"), pick("mcp_p_ping"), tool("mcp_features", "action", "prompt_list", "server", "far")),
		say("done"),
	)

	// Before the approval, nothing starts a server. Nothing reads its variables either, or ABSENT
	// would be reported as missing.
	asked := r.Ask("--full-access", "go").Stderr
	list := r.Succeed("mcp", "list", "--connect")
	statusJSON := r.Succeed("status", "--json")
	doctor := r.Succeed("doctor")
	auth := r.Run("mcp", "auth", "far").Stderr
	r.Contains(asked, "wait for your approval")
	r.Contains(list, "p (project, stdio): pending")
	r.Contains(statusJSON, `"admission":"pending"`)
	r.Lacks(asked+list+statusJSON+doctor+auth, "ABSENT")
	rig.Equal(r, "a server started", r.Exists("mcp.log"), false)

	// The approval shows the entry as it is written, and the server gets its variables.
	r.Contains(r.Succeed("mcp", "trust", "approve-all"), "p is approved", serveMCPFlag, "${GREETING}")
	r.Contains(r.Succeed("mcp", "list", "--connect"), "p (project, stdio): ready, 15 tools", `"ABSENT" is not set`)
	r.Contains(r.Read("mcp.log"), "start hello-too")

	// A changed entry needs a new approval.
	withProjectServers(r, server("p", "noisy", members), far)
	r.Contains(r.Succeed("mcp", "list", "--connect"), "p (project, stdio): pending")
	r.Succeed("mcp", "reject", "p")
	r.Contains(r.Succeed("mcp", "trust"), "p is rejected", "far is approved")

	// A reset removes the decisions from the settings. The changed entry has never run.
	r.Succeed("mcp", "trust", "reset")
	r.Lacks(r.Read("~/.fx/settings.json"), "Mcpjson", "noisy")
	r.Lacks(r.Read("mcp.log"), "noisy")
}

func TestAddingAndRemovingServersKeepsTheRestOfTheFile(t *testing.T) {
	r := rig.New(t)

	// The file has a byte order mark, a Windows line ending, an unknown key and another program's form.
	const old = `"mcpServers": {"old": {"command": "x", "args": ["y"], "enabled": false}}`
	r.Write("~/.fx/mcp.json", "\ufeff{\"note\": 1,\r\n"+old+"}")

	r.Succeed("mcp", "add", "new", "npx", "-y", "--help", "a,b")
	r.Succeed("mcp", "add", "--transport", "http", "far", "https://mcp.example.test/mcp")
	r.Contains(r.Read("~/.fx/mcp.json"),
		`"note": 1`,
		`"mcp": {"old"`,
		`"new": {"type": "local", "command": ["npx", "-y", "--help", "a,b"]}`,
	)

	r.Succeed("mcp", "remove", "new")
	const want = "old (profile, stdio): disabled\nfar (profile, http): disconnected\n"
	rig.Equal(r, "the list", r.Succeed("mcp", "list"), want)

	r.Contains(r.Run("mcp", "add", "--transport", "http", "x", "http://example.test").Stderr, "https")
	r.Contains(r.Run("mcp", "remove", "nothing").Stderr, "no MCP server")
}

func TestMistakesInTheFileOfServersAreExplained(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/mcp.json", `{
		"servers": {"a": {"command": "x"}},
		"mcp": {"b": {"url": "https://a.example.test", "headers": {"authorization": "x"}}}
	}`)

	r.Contains(r.Run("mcp", "add", "c", "x").Stderr, "rename it")
	r.Contains(r.Succeed("doctor"), "[warn] mcp_config", "literal Authorization")
}

func TestCallsToAServerPassTheReviewer(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))
	r.Settings(`"permission": {"mcp_s_die": "deny", "mcp_s_ping": "allow"}`)
	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "no") })
	r.Model.Script(
		do(find("ping echo die"), tool("mcp_s_ping"), tool("mcp_s_echo", "request", "{}", "beside", "seen")),
		say("done"),
	)

	// A call without a rule is reviewed with all its arguments. A denied tool is never offered.
	result := r.Ask("my words")
	rig.Equal(r, "calls", result.Statuses(), []string{"success", "success", "review_caution"})
	r.Contains(r.Model.Reviews()[0].Said(), `"beside":"seen"`, "schema-mark", "my words")
	r.Lacks(string(r.Model.Last().Body), "mcp_s_die")

	// --read-only overrides the rule that allows a tool.
	r.Model.Script(do(tool("mcp_s_ping")), say("done"))
	result = r.Ask("-c", "--read-only", "again")
	rig.Equal(r, "calls while read-only", result.Statuses(), []string{"policy_denied"})
}

func TestWithoutAPersonAServersQuestionGoesToTheModel(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))

	results := carryOut(r, find("form"), tool("mcp_s_form"))

	r.Contains(results[1], `{"resultType":"input_required","inputRequests":{`, "Tell me")
}

func TestAskPutsAServersQuestionToThePerson(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))
	r.Model.Script(do(find("form"), tool("mcp_s_form")), say("Asked."))

	w := r.InBash(`"$FX" ask --full-access go`)
	w.Shows("s asks: Tell me", "[y/N]")
	w.Say("y", "age")
	w.Say("0", "nearest that it may be is 1")
	w.Say("7", "2. blue")
	w.Say("2", "Asked.")
	w.Wait()

	r.Contains(r.Model.Last().Results()[1], `"action":"accept","content":{"age":7,"colour":"blue"}`)
}

func TestTheInterfacePutsAServersQuestionsToThePerson(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))
	r.Model.Script(
		do(find("form visit"), tool("mcp_s_form"), tool("mcp_s_visit"), tool("mcp_s_form")),
		say("Asked."),
	)
	w := r.Shell("--full-access", "go")

	// The person corrects the first field of the form, and skips the optional second one.
	w.Shows("MCP server s asks", "Tell me")
	w.Type("1")
	w.Shows("1 of 2")
	w.Say("old", "whole number")
	w.Say("7", "2 of 2")
	w.Say("", "https://pay.example.test/1", "Decline")

	// The person declines the link, and closes the last form.
	w.Type("2")
	w.Shows("1. Answer")
	w.Type(rig.Esc)
	w.Shows("Asked.")

	rig.Equal(r, "answers", r.Model.Last().Results()[1:], []string{
		`{"action":"accept","content":{"age":7}}`,
		`{"action":"decline"}`,
		`{"action":"cancel"}`,
	})
	w.Quit()
}

func TestTheInterfaceManagesServers(t *testing.T) {
	r := rig.New(t)
	withServers(r, server("s", "", ""))
	withProjectServers(r, server("p", "looping", ""))
	ping := tool("mcp_s_ping")
	plays(r, map[string][]reply{
		"go":    {do(tell("helper", "help"), tell("helper", "again"))},
		"help":  {do(find("s ping"), ping, shell("touch waits; "+gate), ping)},
		"again": {do(ping)},
	})
	w := r.Shell("--full-access")

	// An approval is refused if the entry changes while the question is open.
	w.Shows("Start this project's MCP server p", "looping")
	withProjectServers(r, server("p", "wide", ""))
	w.Type("2")
	w.Shows("has changed since it was shown")
	withProjectServers(r, server("p", "looping", ""))

	// The menu leads to a resource, which goes into the draft and nowhere else.
	w.Say("/mcp", "MCP servers", "pending")
	w.Say("", "Resources")
	w.Say("", "notes")
	w.Say("", "a note", "Insert")
	w.Type("1")
	w.Shows("┃ a note")
	rig.Equal(r, "times that the resource is shown", strings.Count(w.All(), "note"), 1)

	// Ctrl+C clears that draft, and a command fetches one of the server's prompts.
	w.Say(rig.Ctrl('c')+`/mcp prompt get s greet {"who": "you"}`, "prompt get", "who")

	// Approving the project's server in the menu starts it, and does not restart the other.
	w.Say("/mcp", "MCP servers", "ready, 15 tools", "pending")
	w.Say(rig.Down, "Approve…")
	w.Say("", "Start this project's MCP server p")
	w.Say(rig.Down, "p is approved")
	w.Say("/mcp list", "p (project, stdio): ready")
	rig.Equal(r, "starts", countInServerLog(r, "start"), 2)

	// A reload fails if a required server does, or if the file is invalid.
	withServers(r, server("s", "broken", `, "required": true`))
	w.Say("/mcp reload", "TOKEN", "were")
	r.Write("~/.fx/mcp.json", "{")
	w.Say("/mcp reload", "mcp.json:1:2")

	// The old server still answers. A reload that works ends its use in the subagent's current task.
	w.Say("go", "helper")
	r.AwaitFile("waits")
	withServers(r, server("s", "", ""))
	w.SayMeanwhile("/mcp reload", "MCP: reloaded")
	openGate(r)
	w.Shows("did go")
	results := lastFor(r, "again").Results()
	rig.Equal(r, "the call before the reload", results[1], "ping")
	r.Contains(results[3], "have changed since this task")
	rig.Equal(r, "the call in the next task", results[4], "ping")

	// A rejection by another process takes effect, even while the project's file is invalid.
	r.Write(".mcp.json", "{")
	r.Succeed("mcp", "reject", "p")
	r.Model.Script(do(pick("mcp_p_ping")), say("Refused."))
	w.Say("use it", "Refused.")
	r.Contains(r.Model.Last().Said(), "it is rejected")
	r.Until("only the profile's server is left", func() bool { return serversAlive(r) <= 1 })

	w.Quit()
}
