package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// FX_TEST_KILLS and FX_TEST_SEED make this a longer or another run.
func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	wanted, _ := strconv.Atoi(cmp.Or(os.Getenv("FX_TEST_KILLS"), "25"))
	seed, _ := strconv.ParseUint(os.Getenv("FX_TEST_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 1))
	kills, after := 0, map[string]int{}
	for turn := 1; kills < wanted && !t.Failed(); turn++ {
		t.Run(fmt.Sprint("turn ", turn), func(t *testing.T) {
			c := newChores(rig.Serial(t))
			for saved, finished := false, false; !finished; {
				arguments := []string{"ask", "--stream-json", "do the chores"}
				if saved {
					arguments = []string{"ask", "--stream-json", "--resume", "last", "--finish"}
				}
				fx := c.Start(arguments...)
				// Some events, or none so as to hit the start-up, and then a moment more.
				events, moment := max(0, random.IntN(24)-4), 4*time.Millisecond
				if events == 0 {
					moment *= 15
				}
				if kills < wanted {
					fx.AwaitLines(events)
					time.Sleep(time.Duration(random.Int64N(int64(moment))))
					fx.Stop(syscall.SIGKILL)
				}
				outcome := fx.Wait()
				if finished = outcome.Signal == 0; finished {
					c.Contains(outcome.Stdout, `"final_output":"All chores are done.","exit_code":0`)
				} else {
					kills++
					saved = len(listed(c.Rig)) > 0
					after[c.checkReported(outcome.Stdout, saved)]++
				}
			}
			c.check(0)
		})
	}
	t.Logf("%d kills, by the last event before them: %v", kills, after)
}

// checkReported fails unless all that fx had reported is in the saved conversation.
// It returns the type of the last event.
func (c *chores) checkReported(events string, saved bool) (last string) {
	c.Helper()
	if !saved {
		rig.Equal(c.Rig, "reported before anything was saved", events, "")
		return "nothing saved"
	}
	turn := detailOf(c.Rig, "last").History[0]
	rig.Equal(c.Rig, "prompt", turn.User.Text, "do the chores")
	var outputs string
	for _, step := range turn.Execution.Steps {
		for _, result := range step.Results {
			outputs += result.Output
		}
	}
	for line := range strings.Lines(events[:strings.LastIndexByte(events, '\n')+1]) {
		event := rig.Decode[struct{ Type, Output string }](c.Rig, line)
		if last = event.Type; last == "tool_finished" {
			c.Contains(outputs, event.Output)
		} else if last == "turn_ended" {
			rig.Equal(c.Rig, "kind of turn", turn.Kind, "assistant")
		}
	}
	return cmp.Or(last, "start-up")
}

func TestAPanicInEachKindOfActor(t *testing.T) {
	t.Parallel()
	for _, faults := range []string{
		"root:1", "root:2", "root:3", "conversation:1", "conversation:2", "conversation:3",
		"agent:20", "agent:33,agent:41", "agent:52,agent:53,agent:54", "model:3", "model:4", "summary:1", "summary:2", "tool:1", "tool:2", "tool:4",
		"reviewer:2", "reviewer:3", "review:1", "review:2", "terminals:2", "terminals:4", "terminal:1", "terminal:3",
		"reviewer:5,reviewer:6,reviewer:7,reviewer:8,reviewer:9,reviewer:10", // more than it may, so the conversation restarts
	} {
		t.Run(faults, func(t *testing.T) {
			c := newChores(rig.New(t))
			c.WithFaults()
			c.Env = append(c.Env, "FX_FAULTS="+faults, "FX_TRACE_STDERR=1")
			result := c.Try("do the chores")
			c.Contains(result.Stderr, "injected fault")
			kind, _, _ := strings.Cut(faults, ":")
			if c.Setenv("FX_FAULTS", ""); result.ExitCode != 0 {
				rig.Equal(c.Rig, "a turn fails for a panic in", kind, "model")
				c.Ask("-c", "--finish")
			}
			c.check(map[string]int{"tool": 1, "review": 1}[kind])
			rig.Equal(c.Rig, "processes", c.Processes(), map[int]string{})
		})
	}
}

// killDuringTheSecondCall leaves a command that ends when the file gate is written.
func killDuringTheSecondCall(r *rig.Rig, signal syscall.Signal) {
	r.Bash("mkfifo gate")
	r.Model.Script(do(shell("echo first-result"), shell("echo ran >> log; echo waiting; read line < gate; echo $line; exit 7"), write("third", "")))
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
		r.Contains(r.Model.Last().Said(), "the old prompt", "first-result", `"exit_code":7`, "printed-later", "Not run", "fx was killed", "the new prompt")
		rig.Equal(r, "effects", r.Bash("cat log; ls"), "ran\ngate\nlog\n")
	})
}

func TestANewPromptAfterAKillIsToldWhatStillRuns(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)
	r.Model.Script(say("ok"))
	r.Ask("-c", "the new prompt")
	r.Contains(r.Model.Last().Results()[1], `"state":"running"`, "waiting")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestFinishWaitsForACommandThatStillRuns(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGHUP)
	id, project := listed(r)[0], r.Dir
	r.Model.Script(say("finished"))
	r.Dir = r.Home
	fx := r.Start("ask", "--stream-json", "--resume", id, "--finish")
	r.Dir = project
	fx.Await(`"tool_output"`, "waiting")
	r.Write("gate", "printed-later\n")
	r.Contains(fx.Wait().Stdout, `"final_output":"finished"`)
	r.Contains(r.Model.Last().Said(), "first-result", `"exit_code":7`, "printed-later", "wrote third")
	rig.Equal(r, "effects", r.Bash("cat log; ls"), "ran\ngate\nlog\nthird\n")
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
	for next, want := range map[string]string{"--finish": "Give that reply again", "a new prompt": "fx was killed"} {
		t.Run(next, func(t *testing.T) {
			r := rig.New(t)
			r.Model.Script(reply{Text: "Half of an ans", Hold: make(chan struct{})}, say("Whole."))
			fx := r.Start("ask", "go")
			fx.Await("Half of an ans")
			r.Until("the text is saved", func() bool { return strings.Contains(r.Succeed("session", "export", "last"), "Half of an ans") })
			fx.Stop(syscall.SIGKILL)
			rig.Equal(r, "output", r.Ask("-c", next).Output, "Whole.")
			r.Contains(r.Model.Last().Said(), "Half of an ans", want)
		})
	}
}

func TestFinishGoesOnAfterAPauseOrALimit(t *testing.T) {
	r := rig.New(t)
	r.Write(".fx.json", `{"max_agent_steps": 2}`)
	r.Model.Script(do(shell("echo 1 >> log")))
	for range 10 {
		r.Model.Script(fail(503, "down"))
	}
	paused := r.Refused("RetriesExhausted", "go")
	r.Contains(paused.Message, "fx ask --resume "+paused.SessionID+" --finish")
	r.Model.Script(do(shell("echo 2 >> log")), do(shell("echo 3 >> log")), say("done"))
	r.Refused("StepLimitReached", "-c", "--finish")
	rig.Equal(r, "answer", r.Ask("-c", "--finish").FinalOutput, "done")
	rig.Equal(r, "effects", r.Read("log"), "1\n2\n3\n")
	rig.Equal(r, "turns", len(detailOf(r, "last").History), 1)
	checkPrefixes(r)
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
	r.Contains(r.Ask("--resume", id, "--finish").Stderr, "which is gone", "stopped, since fx is exiting: echo waiting")
	r.Contains(r.Model.Last().Said(), "My own prompt.", "Not run", "The workspace is now "+r.Home)
	rig.Equal(r, "the call ran", r.Exists("new"), false)
}
