package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// workers are two named subagents and an unnamed one. All three names have the same length.
var workers = []string{"ann", "bob", "one"}

// scriptThreeWorkers has three subagents do the steps of crashScenario at once, each in files of
// its own. The test fails if fx loses a step that one of them has been told of.
func scriptThreeWorkers(r *rig.Rig) {
	useScenarioWindow(r)
	for _, name := range workers {
		r.Write(name+".edits", "end\n")
	}

	var mu sync.Mutex
	furthest := map[string]int{}
	answerWorker := func(q *request) reply {
		mu.Lock()
		defer mu.Unlock()
		_, rest, _ := strings.Cut(q.Said(), "steps of ")
		name := rest[:len(workers[0])]

		if failedCommand.MatchString(q.Said()) {
			withoutFiller := strings.ReplaceAll(strings.Join(q.Results(), "\n"), "0000000000", "")
			r.Errorf("a command of %s has not ended well:\n%.20000s", name, withoutFiller)
			return say("giving up")
		}

		done := lastStep(q)
		if done < furthest[name] {
			r.Errorf("%s had been told of step %d, and is now told only:\n%s", name, furthest[name], q.Said())
		}
		furthest[name] = done

		if done == scenarioSteps {
			return say(name + " is done")
		}
		return do(stepCommand(done+1, name+".commands"), stepEdit(done+1, name+".edits"))
	}

	r.Model.Answer(func(q *request) reply {
		switch {
		case isChild(q):
			return answerWorker(q)
		case len(q.Results()) == 0:
			return do(tell("ann", "steps of ann"), tell("bob", "steps of bob"), delegate("steps of one"))
		default:
			return say(strings.Join(q.Results(), " "))
		}
	})
}

func TestKilledWithThreeChildrenAtWork(t *testing.T) {
	t.Parallel()
	wantedKills, random := killPlan(20, 2)
	kills := 0

	for turn := 1; kills < wantedKills && !t.Failed(); turn++ {
		t.Run(fmt.Sprint("turn ", turn), func(t *testing.T) {
			r := rig.Serial(t)
			scriptThreeWorkers(r)
			args := []string{"ask", "--stream-json", "go"}

			var outcome rig.Outcome
			for {
				fx := r.Start(args...)
				if kills < wantedKills {
					killAfter(fx, max(0, random.IntN(24)-3), 20*time.Millisecond, random)
				}

				outcome = fx.Wait()
				if outcome.Signal == 0 {
					break
				}
				kills++
				if len(listed(r)) > 0 {
					args = []string{"ask", "--stream-json", "-c", "--finish"}
				}
			}

			r.Contains(outcome.Stdout, `"final_output"`, "ann is done", "bob is done", "one is done", `"exit_code":0`)
			const eachStepOnce = "1\n2\n3\n4\n5\n6\n"
			for _, name := range workers {
				rig.Equal(r, "the commands of "+name, r.Read(name+".commands"), eachStepOnce)
				rig.Equal(r, "the edits of "+name, r.Read(name+".edits"), eachStepOnce+"end\n")
			}
			rig.Equal(r, "each was compacted", len(r.Model.Summaries()) >= len(workers), true)
		})
	}
}

func TestANewPromptAfterAKillLeavesAChildItsMemory(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":   {do(tell("a", "work"))},
		"work": {sayAndDo("Begun.", shell("echo ran >> log; sleep 300"))},
		"next": {do(tell("a", "and?"))},
	})
	fx := r.Start("ask", "--full-access", "go")
	r.AwaitFile("log")
	fx.Stop(syscall.SIGKILL)

	r.Ask("-c", "next")

	r.Contains(lastFor(r, "next").Results()[0], "child_interrupted", "Begun.")
	r.Contains(lastFor(r, "and?").Said(), "work", "[fx: running", "fx was killed", "and?")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

// failedCommand matches the status line of a command that has failed, or whose output is not whole.
var failedCommand = regexp.MustCompile(
	`\[fx: (exit_code=[1-9]|lost|stopped|completed signal)|output_incomplete|output_truncated`,
)
