//go:build outside

package outside

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// writeLoggingAgent writes the program ~/agent. It is `fx acp`, and logs the two directions of each
// connection in ~/wire-PID.in and ~/wire-PID.out, and its notices in ~/agent.log.
func writeLoggingAgent(r *rig.Rig) {
	const script = `#!/usr/bin/env bash
exec %s acp < <(tee ~/wire-$$.in) > >(tee ~/wire-$$.out) 2>> ~/agent.log
`
	r.Write("~/agent", fmt.Sprintf(script, commandLine(r.Binary())))
	r.Must(os.Chmod(r.Path("~/agent"), 0o700))
}

// schemaCheck returns a command that takes the two logs of a connection.
func schemaCheck() string { return commandLine("node", here("acp_schema.mjs")) }

// validateLogs checks the logs of ~/agent against ACP's schema. It returns the names of the schema's
// definitions that they have used.
func validateLogs(r *rig.Rig) string {
	r.Helper()
	return r.Bash(`for log in ~/wire-*.in; do ` + schemaCheck() + ` "$log" "${log%.in}.out"; done`)
}

func TestTheOfficialACPClient(t *testing.T) {
	r := rig.New(t)
	writeLoggingAgent(r)
	r.Write("a.txt", "one\n")
	r.SettingsWithModel(`{"context_window":100000}`, `"context_limits": {"project_instruction_file_bytes": 100}`)
	r.Write("AGENTS.md", strings.Repeat("A rule.\n", 100))

	r.Model.Summarise(func(*scripted.Request) scripted.Reply { return scripted.Say("A summary.") })

	// Each paragraph answers one of the prompts in acp_client.mjs.
	r.Model.Script(
		scripted.Fail(503, "busy"),
		scripted.Reply{Reasoning: "Hm.", Text: "Editing.", Calls: []scripted.Call{
			scripted.Read("a.txt"),
			scripted.Edit("a.txt", "one", "two"),
			scripted.Shell("cp a.txt b.txt"),
		}},
		scripted.Say("Done."),

		scripted.Do(scripted.Tool("mcp_all_trigger-elicitation-request")),
		scripted.Say("Asked."),

		scripted.Do(scripted.Shell("echo asleep; sleep 300")),

		scripted.TooLong,
		scripted.Say("Again."),
	)

	mcpServer := here("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	printed := r.Bash(commandLine("node", here("acp_client.mjs"), r.Path("~/agent"), mcpServer))
	rig.Equal(r, "what the client saw", printed, `asked edit [diff]
asked execute []
end_turn
end_turn
cancelled
error -32602
sessions 1
replayed fix it
replayed ask me
replayed sleep
end_turn
`)
	rig.Equal(r, "the copy", r.Read("b.txt"), "two\n")
	requests := r.Model.Requests()
	r.Contains(requests[len(requests)-2].Said(), "fix it", "Done.", "asleep", "and now?")
	for _, feature := range []string{`"type":"terminal"`, `"terminal_exit"`, `"notice"`, `"compaction_update"`} {
		r.Contains(r.Bash(`cat ~/wire-*.out`), feature)
	}

	used := validateLogs(r)
	for _, definition := range []string{
		"InitializeResponse", "NewSessionResponse", "LoadSessionResponse", "ResumeSessionResponse",
		"ListSessionsResponse", "CloseSessionResponse", "PromptResponse", "SetSessionModeResponse",
		"SetSessionConfigOptionResponse", "SessionNotification", "RequestPermissionRequest",
		"CreateElicitationRequest", "Error",
	} {
		r.Contains(used, definition)
	}
}

func TestTheSchemaCheckRefusesAnInvalidMessage(t *testing.T) {
	r := rig.New(t)
	r.Write("wire.in", `{"id":1,"method":"session/prompt"}`)
	r.Write("wire.out", `{"id":1,"result":{"stopReason":"refused"}}`)
	r.Contains(r.Bash("! "+schemaCheck()+" wire.in wire.out"), "not a valid PromptResponse")
}

// withACPX runs a script in which acpx is that client, set up to start ~/agent.
func withACPX(r *rig.Rig, script string) string {
	r.Helper()
	acpx := commandLine(here("node_modules/.bin/acpx"))
	return r.Bash(`acpx() { ` + acpx + ` --agent ~/agent --ttl 1 --timeout 60 --format quiet "$@"; }; ` + script)
}

// waitForACPXToExit is needed between prompts, because acpx refuses one that comes while its background
// process is exiting.
func waitForACPXToExit(r *rig.Rig) {
	r.Helper()
	r.Until("acpx and its agent have exited", func() bool { return len(r.Processes()) == 0 })
}

func TestACPX(t *testing.T) {
	r := rig.New(t)
	writeLoggingAgent(r)
	r.Setenv("FX_PERMISSION_MODE", "ask")

	r.Model.Script(scripted.Do(scripted.Write("no.txt", "x")), scripted.Say("Refused."))
	r.Contains(withACPX(r, `acpx --deny-all exec "write it" || echo status $?`), "Refused.", "status 5")

	r.Model.Script(scripted.Do(scripted.Write("yes.txt", "x")), scripted.Say("Written."))
	r.Contains(withACPX(r, `acpx sessions new; acpx --approve-all prompt "write it"`), "Written.")
	rig.Equal(r, "the denied file exists", r.Exists("no.txt"), false)
	rig.Equal(r, "the approved file exists", r.Exists("yes.txt"), true)
	waitForACPXToExit(r)

	r.Model.Script(scripted.Do(scripted.Shell("touch asleep; sleep 300")))
	withACPX(r, `acpx --approve-all prompt sleep &
		until [[ -e asleep ]]; do kill -0 $!; sleep 0.1; done
		acpx cancel
		wait $!`)
	r.Contains(r.Bash(`cat ~/wire-*.out`), `"stopReason":"cancelled"`)
	waitForACPXToExit(r)

	// The next prompt starts a new agent, which has to load the conversation.
	r.Model.Script(scripted.Say("Again."))
	r.Contains(withACPX(r, `acpx --approve-all prompt "and now?"; acpx sessions close`), "Again.")
	r.Contains(r.Model.Last().Said(), "write it", "Written.", "sleep", "and now?")
	waitForACPXToExit(r)

	r.Contains(validateLogs(r), "RequestPermissionRequest")
}
