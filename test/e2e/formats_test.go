package e2e

import (
	"archive/zip"
	"os"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

// testdata/format-1.zip was written by fx 0.1.0 and must never be made again. Its
// conversation "closed" was imported, compacted, undone, finished and forked. "killed"
// ends in a kill during a command, which then ran to its end. Each has its export beside it.
// "rules" remembered two permission rules and revoked the first.
func TestFormat1StillOpensWhole(t *testing.T) {
	r := rig.New(t)
	echo(r)
	fixture, err := zip.OpenReader("testdata/format-1.zip")
	r.Must(err)
	r.Must(os.CopyFS(r.Path("~/.fx/conversations"), fixture))
	r.Must(fixture.Close())
	for _, id := range []string{"closed", "killed"} {
		rig.Equal(r, id, detailOf(r, id), rig.Decode[detail](r, r.Read("~/.fx/conversations/"+id+".json")))
	}
	rules := r.Succeed("permissions", "--session", "rules")
	r.Contains(rules, "rule 2: deny shell git push")
	r.Lacks(rules, "rule 1")

	r.Model.Script(followHandle("query", `"line-4500."`))
	r.Ask("--provider", rig.Gateway, "--resume", "closed", "go on")
	r.Contains(r.Model.Last().Said(), "an imported prompt", "THE SUMMARY", "has undone", "a later prompt", "Half a rep", "go on", "line-4500.")
	r.Ask("--provider", rig.Chat, "--resume", "killed", "--finish")
	r.Contains(r.Model.Last().Said(), "the old prompt", "first-result", `"exit_code":7`, "printed-later")
}

// testdata/format-1-crew.zip was written by fx 0.1.0 and must never be made again. In it, a named
// subagent has read a file, a one-off has answered, a terminal has been typed into and has ended,
// the context has been compacted, and a last turn was paused at the cap on tokens.
func TestAConversationWithSubagentsAndATerminalStillOpensWhole(t *testing.T) {
	r := rig.New(t)
	fixture, err := zip.OpenReader("testdata/format-1-crew.zip")
	r.Must(err)
	r.Must(os.CopyFS(r.Path("~/.fx/conversations"), fixture))
	r.Must(fixture.Close())
	crew, id, _ := strings.Cut(r.Read("~/.fx/conversations/ids.txt"), " ")
	rig.Equal(r, "the export", detailOf(r, crew), rig.Decode[detail](r, r.Read("~/.fx/conversations/crew.json")))
	r.Contains(r.Succeed("terminal", "logs", id), "typed words")

	plays(r, map[string][]reply{"go on": {do(tell("scribe", "what was it?"), observe(id))}})
	r.Ask("--provider", rig.Chat, "--resume", crew, "--max-tokens-total", "0", "go on")
	r.Contains(lastFor(r, "what was it?").Said(), "remember the password", "walrus", "did remember the password")
	r.Contains(lastFor(r, "go on").Said(), "THE SUMMARY", "the capped prompt", "did what was it?", `"exit_code":3`)
}
