package e2e

import (
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// killPlan reads how many kills a test should make, and seeds their moments. FX_TEST_KILLS makes
// a longer run, and FX_TEST_SEED a different one. Each test passes a stream of its own.
func killPlan(defaultKills int, stream uint64) (kills int, random *rand.Rand) {
	kills, err := strconv.Atoi(os.Getenv("FX_TEST_KILLS"))
	if err != nil {
		kills = defaultKills
	}
	seed, _ := strconv.ParseUint(os.Getenv("FX_TEST_SEED"), 10, 64)
	return kills, rand.New(rand.NewPCG(seed, stream))
}

// killAfter kills fx once it has printed some events and a random time below maxDelay has passed.
func killAfter(fx *rig.Process, events int, maxDelay time.Duration, random *rand.Rand) {
	fx.AwaitLines(events)
	time.Sleep(time.Duration(random.Int64N(int64(maxDelay))))
	fx.Stop(syscall.SIGKILL)
}

// killDuringTheSecondCall sends fx a signal in a step of three calls. The first has finished, the
// second is running, and the third would write the file "third". The running command outlives fx.
// Once the test writes a line to the named pipe "gate", it prints that line and exits with 7.
func killDuringTheSecondCall(r *rig.Rig, signal syscall.Signal) {
	r.Helper()
	r.Bash("mkfifo gate")
	r.Model.Script(do(
		shell("echo first-result"),
		shell("echo ran >> log; echo waiting; read line < gate; echo $line; exit 7"),
		write("third", ""),
	))

	fx := r.Start("ask", "--stream-json", "the old prompt")
	fx.Await(`"tool_finished"`, `"tool_output"`)

	rig.Equal(r, "cause of death", fx.Stop(signal).Signal, signal)
	r.Contains(r.Succeed("sessions"), "the old prompt", "(unfinished)")
}

func TestANewPromptAfterAKillGetsTheRealOutcome(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		killDuringTheSecondCall(r, syscall.SIGKILL)
		r.Write("gate", "printed-later\n")
		r.NeedProc()
		r.Until("the keeper has gone", func() bool { return len(r.Processes()) == 0 })
		r.Model.Script(say("ok"))

		r.Ask("-c", "the new prompt")

		r.Contains(r.Model.Last().Said(),
			"the old prompt", "first-result", "exit_code=7", "printed-later",
			"Not run", "fx was killed", "the new prompt")
		rig.Equal(r, "runs", r.Read("log"), "ran\n")
		rig.Equal(r, "files", r.Bash("ls"), "gate\nlog\n")
	})
}

func TestANewPromptAfterAKillIsToldWhatStillRuns(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)
	r.Model.Script(say("ok"))

	r.Ask("-c", "the new prompt")

	r.Contains(r.Model.Last().Results()[1], "[fx: running", "waiting")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestFinishWaitsForACommandThatStillRuns(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGHUP)
	id := listed(r)[0]
	r.Model.Script(say("finished"))

	// fx starts in another folder, but must finish the turn in the conversation's workspace.
	project := r.Dir
	r.Dir = r.Home
	fx := r.Start("ask", "--stream-json", "--resume", id, "--finish")
	r.Dir = project
	fx.Await(`"tool_output"`, "waiting")
	r.Write("gate", "printed-later\n")

	r.Contains(fx.Wait().Stdout, `"final_output":"finished"`)
	r.Contains(r.Model.Last().Said(), "first-result", "exit_code=7", "printed-later", "wrote third")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
	rig.Equal(r, "files", r.Bash("ls"), "gate\nlog\nthird\n")
	checkPrefixes(r)

	rig.Equal(r, "finishing again", r.Succeed("ask", "-c", "--finish"), "finished\n")
	r.Lacks(r.Succeed("sessions"), "unfinished")
}

func TestIfTheKeeperDiedTooTheCommandIsNotRepeated(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)
	r.Must(syscall.Kill(r.Keeper(), syscall.SIGKILL))
	r.Model.Script(say("finished"))

	r.Ask("-c", "--finish")

	r.Contains(r.Model.Last().Results()[1], "may have partly run", "waiting")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestAPartialReplySurvivesAKill(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ argument, note string }{
		{"--finish", "Give that reply again"},
		{"a new prompt", "fx was killed"},
	} {
		t.Run(c.argument, func(t *testing.T) {
			r := rig.New(t)
			const partial = "Half of an ans"
			r.Model.Script(held(partial), say("Whole."))
			fx := r.Start("ask", "go")
			fx.Await(partial)
			awaitSaved(r, partial)
			fx.Stop(syscall.SIGKILL)

			result := r.Ask("-c", c.argument)

			rig.Equal(r, "output", result.Output, "Whole.")
			r.Contains(r.Model.Last().Said(), partial, c.note)
		})
	}
}

func TestFinishGoesOnAfterAPauseOrALimit(t *testing.T) {
	r := rig.New(t)
	r.Write(".fx.json", `{"max_agent_steps": 2}`)

	// The provider is down for every attempt, so the turn pauses.
	r.Model.Script(do(shell("echo 1 >> log")))
	for range 10 {
		r.Model.Script(fail(503, "down"))
	}
	paused := r.Refused("RetriesExhausted", "go")
	r.Contains(paused.Message, "fx ask --resume "+paused.SessionID+" --finish")

	// Each --finish allows two more steps.
	r.Model.Script(do(shell("echo 2 >> log")), do(shell("echo 3 >> log")), say("done"))
	r.Refused("StepLimitReached", "-c", "--finish")
	result := r.Ask("-c", "--finish")

	rig.Equal(r, "answer", result.FinalOutput, "done")
	rig.Equal(r, "effects", r.Read("log"), "1\n2\n3\n")
	rig.Equal(r, "turns", len(detailOf(r, "last").History), 1)
	checkPrefixes(r)

	// --finish needs a conversation, and takes no prompt.
	r.Refused("InvalidAskArgs", "--finish")
	r.Refused("InvalidAskArgs", "-c", "--finish", "and a prompt")
}

func TestOpenCallsNeverRunInAnotherFolder(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("echo waiting; sleep 300"), write("new", "")), say("ok"))
	fx := r.Start("ask", "--stream-json", "--system", "My own prompt.", "go")
	fx.Await(`"tool_output"`)
	fx.Stop(syscall.SIGKILL)
	id := listed(r)[0]
	r.Must(os.Remove(r.Dir))
	r.Dir = r.Home

	result := r.Ask("--resume", id, "--finish")

	r.Contains(result.Stderr, "which is gone", "stopped, since fx is exiting: echo waiting")
	r.Contains(r.Model.Last().Said(), "My own prompt.", "Not run", "The workspace is now "+r.Home)
	rig.Equal(r, "the call ran", r.Exists("new"), false)
}
