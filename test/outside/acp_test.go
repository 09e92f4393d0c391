//go:build outside

package outside

import (
	"fmt"
	"os"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// tapped makes ~/agent, which is `fx acp` with a log of each connection. The function that it
// returns holds the logs to the schema, and names the definitions that they met.
func tapped(r *rig.Rig) (validate func() string) {
	r.Write("~/agent", fmt.Sprintf("#!/usr/bin/env bash\nexec '%s' acp < <(tee ~/wire-$$.in) > >(tee ~/wire-$$.out)\n", r.Binary()))
	r.Must(os.Chmod(r.Path("~/agent"), 0o700))
	return func() string {
		return r.Bash(`for sent in ~/wire-*.in; do node '` + here("acp_schema.mjs") + `' "$sent" "${sent%.in}.out"; done`)
	}
}

func TestTheOfficialACPClient(t *testing.T) {
	r := rig.New(t)
	validate := tapped(r)
	r.Write("a.txt", "one\n")
	r.SettingsWithModel(`{"context_window":100000}`, "")
	r.Model.Script(
		scripted.Fail(503, "busy"), scripted.Reply{Reasoning: "Hm.", Text: "Editing.", Calls: []scripted.Call{scripted.Read("a.txt"), scripted.Edit("a.txt", "one", "two"), scripted.Shell("cp a.txt b.txt")}}, scripted.Say("Done."),
		scripted.Do(scripted.Tool("mcp_all_trigger-elicitation-request")), scripted.Say("Asked."),
		scripted.Do(scripted.Shell("echo asleep; sleep 300")), scripted.Say("Again."))
	rig.Equal(r, "what the client saw", r.Bash(fmt.Sprintf(`node '%s' ~/agent '%s'`, here("acp_client.mjs"), here("node_modules/@modelcontextprotocol/server-everything/dist/index.js"))),
		"asked edit diff\nasked execute \nend_turn\nend_turn\ncancelled\n-32602\n1\nreplayed fix it\nreplayed ask me\nreplayed sleep\nend_turn\n")
	rig.Equal(r, "the copy", r.Read("b.txt"), "two\n")
	r.Contains(r.Model.Last().Said(), "fix it", "Done.", "asleep", "and now?")
	for _, name := range []string{
		"InitializeResponse", "NewSessionResponse", "LoadSessionResponse", "ResumeSessionResponse", "ListSessionsResponse", "CloseSessionResponse", "PromptResponse",
		"SetSessionModeResponse", "SetSessionConfigOptionResponse", "SessionNotification", "RequestPermissionRequest", "CreateElicitationRequest", "Error",
	} {
		r.Contains(validate(), name)
	}

	r.Write("~/wire-0.in", `{"id":1,"method":"session/prompt"}`)
	r.Write("~/wire-0.out", `{"id":1,"result":{"stopReason":"refused"}}`)
	r.Contains(r.Bash(`! node '`+here("acp_schema.mjs")+`' ~/wire-0.in ~/wire-0.out`), "not a valid PromptResponse")
}

func TestACPX(t *testing.T) {
	r := rig.New(t)
	validate := tapped(r)
	acpx := `acpx() { '` + here("node_modules/.bin/acpx") + `' --agent ~/agent --ttl 1 --timeout 60 --format quiet "$@"; }; `
	// acpx refuses a prompt that comes while its background process is on its way out.
	noAgent := func() bool { return len(r.Processes()) == 0 }
	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.Model.Script(scripted.Do(scripted.Write("no.txt", "x")), scripted.Say("Refused."))
	r.Contains(r.Bash(acpx+`acpx --deny-all exec "write it" || echo status $?`), "Refused.", "status 5")

	r.Model.Script(scripted.Do(scripted.Write("yes.txt", "x")), scripted.Say("Written."), scripted.Do(scripted.Shell("touch asleep; sleep 300")), scripted.Say("Again."))
	r.Contains(r.Bash(acpx+`acpx sessions new; acpx --approve-all prompt "write it"`), "Written.")
	rig.Equal(r, "files", []bool{r.Exists("no.txt"), r.Exists("yes.txt")}, []bool{false, true})
	r.Until("acpx has let its agent go", noAgent)
	r.Bash(acpx + `acpx --approve-all prompt sleep & until [[ -e asleep ]]; do kill -0 $!; sleep 0.1; done; acpx cancel; wait $!`)
	r.Contains(r.Bash(`cat ~/wire-*.out`), `"stopReason":"cancelled"`)

	// The next prompt finds no agent, and has to load the session.
	r.Until("acpx has let its agent go", noAgent)
	r.Contains(r.Bash(acpx+`acpx --approve-all prompt "and now?"; acpx sessions close`), "Again.")
	r.Contains(r.Model.Last().Said(), "write it", "Written.", "sleep", "and now?")
	r.Until("acpx has let its agent go", noAgent)
	r.Contains(validate(), "RequestPermissionRequest")
}
