//go:build outside

package compat

import (
	"strconv"
	"testing"

	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// echoProgram answers each line. Its answer differs from the terminal's echo of the keys.
const echoProgram = `echo "ready $((6 * 7))"; while read -r line; do echo "heard <$line>"; done`

// listedTerminal is a row of `fx terminal list --json`.
type listedTerminal struct {
	ID           string
	Conversation string `json:"session_id"`
	Command      string
	State        string
	PID          int
	TTY          bool
}

func listTerminals(r *rig.Rig) []listedTerminal {
	r.Helper()
	printed := r.Succeed("terminal", "list", "--all", "--json")
	return rig.Decode[struct{ Terminals []listedTerminal }](r, printed).Terminals
}

// waitFor makes a shell call wait until the output matches a pattern.
func waitFor(call scripted.Call, pattern string) scripted.Call {
	return call.With("wait_for", strconv.Quote(pattern)).With("yield_time_ms", "60000")
}

// runCall runs a turn of one call, and returns the result that the model got.
func runCall(r *rig.Rig, call scripted.Call, flags ...string) string {
	r.Helper()
	r.Model.Script(scripted.Do(call), scripted.Say("Done."))
	r.Ask(append(flags, "--full-access", "go")...)

	results := r.Model.Last().Results()
	return results[len(results)-1]
}

// startTerminal has the model start echoProgram, which outlives fx under the keeper.
func startTerminal(r *rig.Rig) listedTerminal {
	r.Helper()
	runCall(r, waitFor(scripted.Shell(echoProgram).With("tty", "true"), "ready 42"))

	terminals := listTerminals(r)
	rig.Equal(r, "terminals", len(terminals), 1)
	rig.Equal(r, "the terminal's state", terminals[0].State, "running")
	return terminals[0]
}

func checkStopped(r *rig.Rig) {
	r.Helper()
	r.Until("the terminal and its keeper have ended", func() bool { return len(r.Processes()) == 0 })
	rig.Equal(r, "the terminal's state", listTerminals(r)[0].State, "stopped")
}

func TestTheUserReachesATerminalUnderTheReleasedKeeper(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	terminal := startTerminal(r)
	keeper := r.Keeper()
	upgrade()

	rig.Equal(r, "the listing", listTerminals(r), []listedTerminal{terminal})
	r.Contains(r.Succeed("terminal", "logs", terminal.ID), "ready 42")

	attached := r.StartOnTerminal("terminal", "attach", terminal.ID)
	attached.Await("ready 42")
	_, err := attached.Terminal.WriteString("the user\r")
	r.Must(err)
	attached.Await("heard <the user>")
	_, err = attached.Terminal.WriteString(rig.Ctrl('\\'))
	r.Must(err)
	rig.Equal(r, "the exit status of attach", attached.Wait().Status, 0)

	r.Contains(r.Processes()[keeper], releasedFx)
	r.Succeed("terminal", "stop", terminal.ID)
	checkStopped(r)
	r.Contains(r.Succeed("terminal", "logs", terminal.ID), "ready 42", "heard <the user>")
}

func TestAProgramIsConfinedUnderTheReleasedKeeper(t *testing.T) {
	if !sandbox.CanConfine() {
		t.Skip("this system cannot confine a command")
	}

	r := rig.New(t)
	upgrade := useRelease(r)
	terminal := startTerminal(r)
	keeper := r.Keeper()
	upgrade()

	r.Write(".venv/bin/python", "#!/bin/sh\necho x > new\n")
	r.Bash("chmod +x .venv/bin/python")
	r.Model.Script(scripted.Do(scripted.Shell(".venv/bin/python -c 'import app'")), scripted.Say("Done."))
	r.Ask("-c", "--auto", "go")

	r.Contains(r.Model.Last().Results()[1], "ran confined", "Permission denied")
	rig.Equal(r, "a new file exists", r.Exists("new"), false)
	r.Contains(r.Processes()[keeper], releasedFx)

	r.Succeed("terminal", "stop", terminal.ID)
	checkStopped(r)
}

func TestTheModelReachesATerminalUnderTheReleasedKeeper(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	terminal := startTerminal(r)
	keeper := r.Keeper()
	upgrade()

	list := scripted.Tool("shell", "action", "list")
	r.Contains(runCall(r, list, "-c"), terminal.ID, "running")

	typing := scripted.Tool("shell", "action", "interact", "session_id", terminal.ID, "chars", "the model\n")
	r.Contains(runCall(r, waitFor(typing, "heard.*model"), "-c"), "heard", "the model")

	// The conversation has one keeper, so the release's also runs the new commands.
	r.Contains(runCall(r, scripted.Shell("echo $((6 * 9))"), "-c"), "exit_code=0", "54")
	r.Contains(r.Processes()[keeper], releasedFx)

	runCall(r, scripted.Tool("shell", "action", "stop", "session_id", terminal.ID), "-c")
	checkStopped(r)
}
