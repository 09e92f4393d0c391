// Package e2e tests the built binary as its users meet it.
package e2e

import (
	"os"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestMain(m *testing.M) {
	if os.Getenv("SERVE_HTTP") != "" {
		serveHTTP()
	}
	if len(os.Args) == 3 && os.Args[1] == serveMCP {
		(&scripted.MCP{Mode: os.Args[2]}).ServeStdio()
		return
	}
	os.Exit(rig.Main(m))
}

// Short names for what nearly every test uses.
var (
	say, do, when            = scripted.Say, scripted.Do, scripted.When
	read, write, edit, shell = scripted.Read, scripted.Write, scripted.Edit, scripted.Shell
	tool, fail               = scripted.Tool, scripted.Fail
)

type (
	request = scripted.Request
	reply   = scripted.Reply
)

// carryOut has the model make the calls, one to a reply, with full access. It
// returns their results as the model got them.
func carryOut(r *rig.Rig, calls ...scripted.Call) []string {
	r.Helper()
	for _, call := range calls {
		r.Model.Script(do(call))
	}
	r.Model.Script(say("done"))
	r.Ask("--full-access", "go")
	return r.Model.Last().Results()
}

// checkPrefixes fails unless each request extends the one before it.
func checkPrefixes(r *rig.Rig) {
	r.Helper()
	requests := r.Model.Requests()
	for i := 1; i < len(requests); i++ {
		if !requests[i].Extends(requests[i-1]) {
			r.Fatalf("request %d does not extend the one before:\n%s\n%s", i+1, requests[i-1].Body, requests[i].Body)
		}
	}
}
