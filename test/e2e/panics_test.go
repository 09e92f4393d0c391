package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestAPanicInAToolFailsThatCallAlone(t *testing.T) {
	r := rig.New(t)
	r.WithFaults()
	r.Setenv("FX_FAULTS", "tool:1")
	r.Model.Script(do(write("a", ""), write("b", "")), say("done"))
	rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{"internal_error", "success"})
}

func TestAPanicInARequestFailsThatTurnAlone(t *testing.T) {
	r := rig.New(t)
	r.WithFaults()
	r.Setenv("FX_FAULTS", "model:3")
	r.Model.Script(do(shell("echo kept")), say("done"))
	r.Refused("InternalError", "go")
	r.Ask("-c", "again")
	r.Contains(r.Model.Last().Said(), "kept", "again")
}

func TestAPanickingAgentRestartsFromItsJournal(t *testing.T) {
	t.Parallel()
	for message := 1; message <= 14; message++ {
		t.Run(fmt.Sprint("at message ", message), func(t *testing.T) {
			r := rig.New(t)
			r.WithFaults()
			r.Write("count", "0")
			r.Env = append(r.Env, fmt.Sprint("FX_FAULTS=agent:", message), "FX_TRACE_STDERR=1")
			r.Model.Answer(func(request *request) reply {
				if len(request.Results()) == 0 {
					return reply{Text: "Working.", Calls: do(shell("echo once >> log; echo printed"), edit("count", "0", "0+1"), read("count")).Calls}
				}
				return say("Done.")
			})
			result := r.Ask("go")
			r.Contains(result.Stderr, "injected fault")
			rig.Equal(r, "output", result.Output, "Working.\n\nDone.")
			rig.Equal(r, "effects", r.Bash("cat log count"), "once\n0+1")
			r.Contains(strings.Join(r.Model.Last().Results(), "\n"), "printed", "edited count", "0+1")
			rig.Equal(r, "prompts", r.Model.Last().Texts("user"), []string{"go"})
		})
	}
}

func TestAnAgentThatKeepsPanickingEndsWithAnError(t *testing.T) {
	r := rig.New(t)
	r.WithFaults()
	var faults []string
	for message := range 100 {
		faults = append(faults, fmt.Sprint("agent:", message))
	}
	r.Setenv("FX_FAULTS", strings.Join(faults, ","))
	r.Contains(r.Refused("InternalError", "go").Message, "injected fault", "FX_TRACE")
}
