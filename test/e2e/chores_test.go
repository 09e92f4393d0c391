package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/fx/fx/test/rig"
)

const choreCount = 6

// chores is a long turn of commands and edits in a small window, which has to be
// compacted on the way. Like a real model, its model knows only what a request
// tells it: if fx loses a finished step, it does that step again.
type chores struct {
	*rig.Rig
	mu       sync.Mutex
	furthest int
}

var choreSign = regexp.MustCompile(`output-(\d+)`)

func lastChore(request *request) (last int) {
	for _, match := range choreSign.FindAllStringSubmatch(request.Said()+fmt.Sprint(request.Calls()), -1) {
		number, _ := strconv.Atoi(match[1])
		last = max(last, number)
	}
	return last
}

func newChores(r *rig.Rig) *chores {
	c := &chores{Rig: r}
	r.SettingsWithModel(`{"context_window": 6000}`, "")
	r.Write("edits", "end\n")
	r.Model.Window(6000)
	r.Model.Summarise(func(request *request) reply {
		return say(fmt.Sprintf("The last command printed output-%d.", lastChore(request)))
	})
	r.Model.Answer(func(request *request) reply {
		done := lastChore(request)
		c.mu.Lock()
		defer c.mu.Unlock()
		if done < c.furthest || !strings.Contains(request.Said(), "do the chores") {
			r.Errorf("the model had been told of chore %d, and is now told only:\n%s", c.furthest, request.Said())
		}
		if c.furthest = done; done == choreCount {
			return say("All chores are done.")
		}
		return reply{Text: fmt.Sprintf("Now chore %d is under way.", done+1), Calls: do(
			// kill makes it a command to be reviewed, so that every kind of actor has work.
			shell(fmt.Sprintf("echo %d >> commands; kill -0 $$; sleep 0.01; printf 'output-%[1]d %%03000d' 0", done+1)),
			edit("edits", "end\n", fmt.Sprint(done+1, "\nend\n")), read("edits"),
		).Calls}
	})
	return c
}

// check fails unless every chore was done, once. A call may be spoilt by a fault, and
// then it may not have been done.
func (c *chores) check(spoilt int) {
	c.Helper()
	history := detailOf(c.Rig, "last").History
	rig.Equal(c.Rig, "turns", len(history), 1)
	rig.Equal(c.Rig, "answer", history[0].Assistant, "All chores are done.")
	rig.Equal(c.Rig, "it was compacted", len(c.Model.Summaries()) > 0, true)
	effects := []string{"\n" + c.Read("commands"), "\n" + c.Read("edits"), ""}
	chore := 0
	for _, step := range history[0].Execution.Steps {
		chore += min(len(step.Results), 1)
		for i, result := range step.Results {
			times := strings.Count(effects[i], fmt.Sprintf("\n%d\n", chore)) + strings.Count(effects[i], fmt.Sprintf("\n%d\n%[1]d\n", chore))
			if result.Status != "success" {
				spoilt--
			} else if i == 0 {
				c.Contains(result.Output, `"exit_code":0`, fmt.Sprint("output-", chore))
			}
			if spoilt < 0 || times > 1 || times == 0 && i < 2 && result.Status == "success" {
				c.Fatalf("call %d of chore %d took effect %d times, with the result %q", i+1, chore, times, result.Output)
			}
		}
	}
	rig.Equal(c.Rig, "chores", chore, choreCount)
	rig.Equal(c.Rig, "files", c.Bash("ls -A"), "commands\nedits\n")
}
