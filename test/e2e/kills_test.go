package e2e

// This file kills fx again and again at seeded moments of a turn, and of the undo and redo that follow.
// docs/reliability.md has the command for a long run.

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	wanted, _ := killPlan(1, 0)
	workerCount, _ := strconv.Atoi(os.Getenv("FX_TEST_WORKERS"))
	tally := &killTally{wanted: wanted, byMoment: map[string]int{}}

	var running sync.WaitGroup
	for range max(workerCount, 1) {
		running.Go(func() {
			for number := tally.nextConversation(); number > 0 && !t.Failed(); number = tally.nextConversation() {
				t.Run(fmt.Sprint("conversation ", number), func(t *testing.T) {
					// Each conversation has its own moments, so they do not depend on the number of workers.
					_, random := killPlan(0, uint64(number)<<8)
					killThroughout(rig.Serial(t), random, tally)
				})
			}
		})
	}
	running.Wait()

	t.Logf("%d kills in %d conversations, by their moment: %v", tally.kills, tally.conversations, tally.byMoment)
}

// killTally counts the kills of all workers.
type killTally struct {
	mu            sync.Mutex
	wanted        int
	kills         int
	conversations int
	byMoment      map[string]int
}

// nextConversation returns the number of another conversation, or 0 if there have been enough kills.
func (k *killTally) nextConversation() int {
	k.mu.Lock()
	defer k.mu.Unlock()

	if k.kills >= k.wanted {
		return 0
	}
	k.conversations++
	return k.conversations
}

func (k *killTally) add(moment string) {
	k.mu.Lock()
	defer k.mu.Unlock()

	k.kills++
	k.byMoment[moment]++
}

// killThroughout takes one conversation through its turn, an undo, a redo and another undo.
func killThroughout(r *rig.Rig, random *rand.Rand, tally *killTally) {
	team := newKilledTeam(r)
	before := readTree(r)
	defer logJournalOfFailure(r)

	killed := killTheTurn(r, random, tally)
	team.checkFiles()

	// The undo has to keep this line, and a merge that is made twice would not.
	const ownLine = "the user's line\n"
	r.Write("lead/patched", ownLine+r.Read("lead/patched"))
	before["lead/patched"] = ownLine + before["lead/patched"]
	after := readTree(r)

	killTheRewind(r, "undo", before, random, tally)
	killTheRewind(r, "redo", after, random, tally)
	killTheRewind(r, "undo", before, random, tally)

	records, err := journal.Read(onlyConversation(r))
	r.Must(err)
	for _, run := range killed {
		run.checkEventsAreIn(r, records)
		tally.add("after " + records[max(run.committed, 1)-1].Body.Kind())
	}
	team.checkHooks(records)

	rig.Equal(r, "prompts", len(bodiesOf[*record.Prompt](records)), len(teamSteps))
	rig.Equal(r, "rewinds that were planned", len(bodiesOf[*record.RewindStarted](records)), 3)
	rig.Equal(r, "rewinds that were finished", len(bodiesOf[*record.Rewound](records)), 3)
}

// teamSteps says how many steps each agent takes. The lead is the main agent, ann is a named subagent, and
// temp is an unnamed one. Four steps are enough for a compaction.
var teamSteps = map[string]int{"lead": 4, "ann": 4, "temp": 2}

// patchedHead keeps the user's change at the top of a file apart from the agent's at its end.
const patchedHead = "a\nb\nc\n"

// killedTeam is the turn that is killed. Each agent has a folder. In each step it runs a command, edits a
// file, and applies a patch that updates one file, moves a second and adds a third. Each of those leaves the
// step's number, which shows how often it took effect. Hooks run at every event.
//
// As in crashScenario, the model knows only what a request tells it.
type killedTeam struct {
	rig *rig.Rig

	mu sync.Mutex
	// furthest has the last step whose output each agent has seen.
	furthest map[string]int
}

func newKilledTeam(r *rig.Rig) *killedTeam {
	for name := range teamSteps {
		r.Write(name+"/edits", "end\n")
		r.Write(name+"/patched", patchedHead+"end\n")
		r.Write(name+"/moved-0", name+"\n")
	}

	// Each hook logs its input. The one for Stop changes the workspace too, and the undo has to cover that.
	const log = "cat >> ~/hooks.log"
	hooks := hooksMember(
		hookOn("SessionStart", "startup", log),
		hookOn("UserPromptSubmit", "", log),
		hookOn("PreToolUse", "Bash|edit_file|Agent", log),
		hookOn("PostToolUse", "edit_file|Agent", log),
		hookOn("SubagentStart", "", log),
		hookOn("SubagentStop", "", log),
		hookOn("PreCompact", "", log),
		hookOn("PostCompact", "", log),
		hookOn("Stop", "", log+"; echo stopped >> stop"),
	)

	team := &killedTeam{rig: r, furthest: map[string]int{}}
	useScenarioWindow(r)
	r.SettingsWithModel(fmt.Sprintf(`{"context_window": %d}`, scenarioWindow), hooks)
	r.Model.Answer(team.answer)
	return team
}

var teamPrompt = regexp.MustCompile(`steps of (\w+)`)

func (k *killedTeam) answer(q *request) reply {
	k.mu.Lock()
	defer k.mu.Unlock()

	prompt := teamPrompt.FindStringSubmatch(q.Said())
	if prompt == nil {
		k.rig.Errorf("the model is not told of its prompt:\n%s", q.Said())
		return say("giving up")
	}
	name := prompt[1]

	done := lastStep(q)
	if done < k.furthest[name] {
		k.rig.Errorf("%s had been told of step %d, and is now told only:\n%s", name, k.furthest[name], q.Said())
	}
	k.furthest[name] = done

	if done == teamSteps[name] {
		return say(name + " is done")
	}

	step := done + 1
	calls := []scripted.Call{stepCommand(step, name+"/commands"), stepEdit(step, name+"/edits"), stepPatch(step, name)}
	if name == "lead" && step == 2 {
		calls = append(calls, tell("ann", "steps of ann"), delegate("steps of temp"))
	}
	return sayAndDo(fmt.Sprintf("Now step %d is under way.", step), calls...)
}

func stepPatch(step int, folder string) scripted.Call {
	return scripted.Patch(
		"*** Update File: "+folder+"/patched", fmt.Sprint("+", step), " end",
		fmt.Sprintf("*** Update File: %s/moved-%d", folder, step-1),
		fmt.Sprintf("*** Move to: %s/moved-%d", folder, step),
		fmt.Sprintf("*** Add File: %s/new/%d", folder, step), fmt.Sprint("+", step),
	)
}

// checkFiles fails unless each call has taken effect exactly once, and nothing else is in the workspace.
func (k *killedTeam) checkFiles() {
	want := map[string]string{"stop": "stopped\n"}
	for name, steps := range teamSteps {
		numbers := ""
		for step := 1; step <= steps; step++ {
			numbers += fmt.Sprintln(step)
			want[fmt.Sprint(name, "/new/", step)] = fmt.Sprintln(step)
		}

		want[name] = folderContent
		want[name+"/new"] = folderContent
		want[name+"/commands"] = numbers
		want[name+"/edits"] = numbers + "end\n"
		want[name+"/patched"] = patchedHead + numbers + "end\n"
		want[fmt.Sprint(name, "/moved-", steps)] = name + "\n"
	}
	checkTree(k.rig, "after the turn", want)
}

// checkHooks fails unless every call has succeeded, and each hook has run once for each of its occasions.
func (k *killedTeam) checkHooks(records []record.Record) {
	r := k.rig
	const subagents = 2
	steps := teamSteps["lead"] + teamSteps["ann"] + teamSteps["temp"]
	compactions := len(bodiesOf[*record.Compacted](records))
	rig.Equal(r, "whether both an agent and a subagent were compacted", compactions >= 2, true)

	results := bodiesOf[*record.Result](records)
	for _, result := range results {
		if result.Error != nil {
			r.Fatalf("call %s has failed: %.500s", result.Call, result.Output)
		}
	}
	rig.Equal(r, "results", len(results), 3*steps+subagents)

	runs := map[string]int{}
	seen := map[string]bool{}
	for line := range strings.Lines(r.Read("~/hooks.log")) {
		input := rig.Decode[struct {
			Event string `json:"hook_event_name"`
			Call  string `json:"tool_use_id"`
		}](r, line)
		runs[input.Event]++

		if input.Call != "" && seen[input.Event+input.Call] {
			r.Fatalf("a hook has run twice for %s", line)
		}
		seen[input.Event+input.Call] = true
	}

	rig.Equal(r, "runs of hooks", runs, map[string]int{
		"SessionStart":     1,
		"UserPromptSubmit": 1,
		"PreToolUse":       2*steps + subagents,
		"PostToolUse":      steps + subagents,
		"SubagentStart":    subagents,
		"SubagentStop":     subagents,
		"PreCompact":       compactions,
		"PostCompact":      compactions,
		"Stop":             1,
	})
}

// killedRun is what a killed fx has left.
type killedRun struct {
	events []streamedEvent
	// committed is the number of records that the conversation had afterwards. The next fx refuses a
	// conversation in which it finds fewer.
	committed record.Seq
}

type streamedEvent struct {
	Type string
	Call string
}

// killTheTurn kills every fx that works on the turn, until one ends by itself.
func killTheTurn(r *rig.Rig, random *rand.Rand, tally *killTally) []killedRun {
	var killed []killedRun
	isSaved := false

	for {
		args := []string{"ask", "--stream-json", "steps of lead"}
		if isSaved {
			args = []string{"ask", "--stream-json", "--resume", "last", "--finish"}
		}
		fx := r.Start(args...)

		// A fifth of the kills wait for no event, and aim at the start-up. Others wait long too, and so
		// reach the hooks and compactions that follow an event.
		events := max(0, random.IntN(15)-2)
		maxDelay := 5 * time.Millisecond
		if events == 0 || random.IntN(2) == 0 {
			maxDelay = 60 * time.Millisecond
		}
		killAfter(fx, events, maxDelay, random)

		outcome := fx.Wait()
		if outcome.Signal == 0 {
			r.Contains(outcome.Stdout, `"final_output":"lead is done","exit_code":0`)
			return killed
		}

		// The listing may find a first record that is not counted yet.
		isSaved = isSaved || len(listed(r)) > 0
		if !isSaved {
			rig.Equal(r, "reported before anything was saved", outcome.Stdout, "")
			r.Must(os.RemoveAll(r.Path("~/.fx/conversations"))) // It may have an empty folder.
			tally.add("nothing saved")
			continue
		}

		run := killedRun{committed: journal.Count(onlyConversation(r))}
		completeLines := outcome.Stdout[:strings.LastIndexByte(outcome.Stdout, '\n')+1]
		for line := range strings.Lines(completeLines) {
			run.events = append(run.events, rig.Decode[streamedEvent](r, line))
		}
		killed = append(killed, run)
	}
}

// checkEventsAreIn fails unless all that the run has reported was saved by the time of the kill. Records
// are only appended, so the finished journal shows that.
func (k killedRun) checkEventsAreIn(r *rig.Rig, records []record.Record) {
	saved := records[:k.committed]
	mains := slices.DeleteFunc(slices.Clone(saved), func(r record.Record) bool { return r.Agent != record.MainAgent })

	for _, event := range k.events {
		isSaved := true
		switch event.Type {
		case "turn_started":
			isSaved = len(bodiesOf[*record.Prompt](mains)) > 0
		case "tool_started":
			isSaved = slices.ContainsFunc(bodiesOf[*record.Reply](mains), func(reply *record.Reply) bool {
				return slices.ContainsFunc(reply.Calls, func(c record.Call) bool { return string(c.ID) == event.Call })
			})
		case "tool_finished":
			isSaved = slices.ContainsFunc(bodiesOf[*record.Result](mains), func(result *record.Result) bool {
				return string(result.Call) == event.Call
			})
		case "compacted":
			isSaved = len(bodiesOf[*record.Compacted](mains)) > 0
		case "turn_ended":
			isSaved = len(bodiesOf[*record.TurnEnded](mains)) > 0
		}

		if !isSaved {
			r.Fatalf("%+v was reported, but is not among the first %d records", event, k.committed)
		}
	}
}

// killTheRewind runs an undo or a redo up to two times with a kill, and then to its end. That must leave
// the workspace as wanted.
func killTheRewind(r *rig.Rig, action string, want map[string]string, random *rand.Rand, tally *killTally) {
	args := []string{"session", action, "last", "--json"}

	for range 2 {
		start := readTree(r)
		fx := r.Start(args...)

		// Most kills wait until some path has changed, and the others aim at the planning.
		maxDelay := 60 * time.Millisecond
		if paths := differingPaths(start, want); len(paths) > 0 && random.IntN(4) > 0 {
			path := paths[random.IntN(len(paths))]
			for fx.IsRunning() && contentOf(r.Path(path)) == start[path] {
				time.Sleep(500 * time.Microsecond)
			}
			maxDelay = time.Millisecond
		}
		killAfter(fx, 0, maxDelay, random)

		if fx.Wait().Signal == 0 {
			break
		}
		if now := readTree(r); maps.Equal(now, start) || maps.Equal(now, want) {
			tally.add("around " + action)
		} else {
			tally.add("inside " + action)
		}
	}

	// If an earlier run has got through, nothing is left to do.
	if last := r.Run(args...); last.Status != 0 {
		r.Contains(last.Stdout, `"code":"NothingTo`)
	}
	checkTree(r, "after the "+action, want)
}

// folderContent stands for a folder where contents are compared.
const folderContent = "a folder"

// contentOf returns what a path holds, or "" if it does not exist.
func contentOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return folderContent
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

// readTree returns the content of all that is in the workspace, by its relative path.
func readTree(r *rig.Rig) map[string]string {
	tree := map[string]string{}
	r.Must(filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
		if name, isBelow := strings.CutPrefix(path, r.Dir+"/"); isBelow {
			tree[name] = contentOf(path)
		}
		return err
	}))
	return tree
}

// differingPaths returns the paths that two trees do not have alike, in order.
func differingPaths(a, b map[string]string) []string {
	either := maps.Clone(a)
	maps.Copy(either, b)

	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(path string) bool {
		inA, isInA := a[path]
		inB, isInB := b[path]
		return isInA == isInB && inA == inB
	})
}

func checkTree(r *rig.Rig, when string, want map[string]string) {
	r.Helper()
	got := readTree(r)
	for _, path := range differingPaths(got, want) {
		r.Errorf("%s, %s holds %q, and should hold %q", when, path, got[path], want[path])
	}
	if r.Failed() {
		r.FailNow()
	}
}

// onlyConversation returns the folder of the one conversation that there must be.
func onlyConversation(r *rig.Rig) string {
	r.Helper()
	dirs, err := filepath.Glob(conversationDir(r, "[^.]*"))
	r.Must(err)
	rig.Equal(r, "conversations", len(dirs), 1)
	return dirs[0]
}

func bodiesOf[T record.Body](records []record.Record) []T {
	var bodies []T
	for _, r := range records {
		if body, ok := r.Body.(T); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// logJournalOfFailure prints the records if the test has failed, since timing decides where a kill falls,
// and the same seed may not show the failure again.
func logJournalOfFailure(r *rig.Rig) {
	if !r.Failed() {
		return
	}

	var lines strings.Builder
	records, _ := journal.Read(onlyConversation(r))
	for _, saved := range records {
		body, _ := wire.MarshalExact(saved.Body)
		short := strings.NewReplacer(r.Dir+"/", "", "0000000000", "").Replace(string(body))
		fmt.Fprintf(&lines, "%d %d %s %s %.900s\n", saved.Seq, saved.TimeMS, saved.Agent, saved.Body.Kind(), short)
	}
	r.Logf("the journal:\n%s", &lines)
}
