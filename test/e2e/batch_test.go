package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

type batchResult struct {
	Kind  string
	ID    string
	Code  string
	Error string
	Tasks []struct {
		ID           string
		State        string
		Branch       string
		SessionID    string `json:"session_id"`
		Answer       string
		ChangedFiles []string `json:"changed_files"`
		Error        string
		Attempts     int
		Usage        struct {
			Output int `json:"output_tokens"`
		}
	}
}

func (b batchResult) states() string {
	var states []string
	for _, task := range b.Tasks {
		states = append(states, task.State)
	}
	return strings.Join(states, " ")
}

// batchRig has a repository, and a model that runs each prompt as a command and answers with its output. The
// commands can leave traces in $LOG, which is outside the repository.
func batchRig(r *rig.Rig, prompts ...string) *rig.Rig {
	r.Write("a.txt", "one\ntwo\nthree\nfour\nfive\n")
	r.Write(".gitignore", "*.out\n")
	r.GitInit()
	r.Write("~/tasks", strings.Join(prompts, "\n"))
	r.Write("~/log", "")
	r.Setenv("LOG", r.Path("~/log"))
	r.Settings(`"permission_mode": "yolo", "yolo_acknowledged": true`)

	r.Model.Answer(obey)
	return r
}

func obey(q *request) reply {
	results := q.Results()
	if len(results) == 0 {
		_, command, _ := strings.Cut(strings.Join(q.Texts("user"), "\n"), "$ ")
		command, _, _ = strings.Cut(command, "\n")
		return do(shell(command))
	}

	_, output, _ := strings.Cut(results[0], "\n")
	return say(strings.TrimSpace("Done. " + output))
}

// batchJSON runs a subcommand that prints a batch, and checks its exit status.
func batchJSON(r *rig.Rig, status int, args ...string) batchResult {
	r.Helper()
	outcome := r.Run(slices.Concat([]string{"batch"}, args, []string{"--json"})...)
	if outcome.Status != status {
		r.Fatalf("fx batch %v ended with %d:\n%s%s", args, outcome.Status, outcome.Stdout, outcome.Stderr)
	}
	return rig.Decode[batchResult](r, outcome.Stdout)
}

func runBatch(r *rig.Rig, status int, flags ...string) batchResult {
	r.Helper()
	return batchJSON(r, status, append([]string{"run", r.Path("~/tasks")}, flags...)...)
}

// checkNoWorktrees also looks for folders and records that git does not know.
func checkNoWorktrees(r *rig.Rig) {
	r.Helper()
	rig.Equal(r, "worktrees", r.Bash("git worktree list | wc -l | tr -d ' '"), "1\n")
	rig.Equal(r, "leftovers", r.Bash("find ~/.fx-worktrees ~/.fx/worktrees -mindepth 2"), "")
}

func TestABatchFromItsFileToItsRemoval(t *testing.T) {
	r := batchRig(rig.New(t),
		`{"id":"first \"one\"","prompt":"$ sed -i.bak s/one/ONE/ a.txt; rm a.txt.bak; touch junk.out; cat draft"}`,
		`{"id":"../x","prompt":"$ ls; touch b; git switch -qc mine; git add b; git -c user.name=n -c user.email=e commit -qmb"}`,
		`{"id":"idle","prompt":"$ git log --oneline | wc -l | tr -d ' '; printf '\\033[2J'"}`,
		`{"id":"clash","prompt":"$ sed -i.bak s/one/uno/ a.txt; rm a.txt.bak; touch c"}`)
	r.Write("draft", "untracked\n")
	r.Bash("echo six >> a.txt; git add a.txt")
	const view = "git status --short; git rev-parse HEAD; git branch --show-current; cat a.txt"
	before := r.Bash(view)

	result := runBatch(r, 0, "--jobs", "1")

	rig.Equal(r, "states", result.states(), "completed completed completed completed")
	rig.Equal(r, "the user's side", r.Bash(view), before)
	rig.Equal(r, "what the first saw", result.Tasks[0].Answer, "Done. untracked")
	rig.Equal(r, "what the second saw", result.Tasks[1].Answer, "Done. a.txt\ndraft")
	r.Contains(result.Tasks[2].Answer, "Done. 2")
	for i, want := range [][]string{{"a.txt"}, {"b"}, {}, {"a.txt", "c"}} {
		rig.Equal(r, "changed files", result.Tasks[i].ChangedFiles, want)
	}
	r.Contains(r.Bash("git show "+result.Tasks[0].Branch+":a.txt"), "ONE", "six")
	r.Contains(r.Succeed("session", result.Tasks[0].SessionID), "untracked")
	r.Refused("NoSavedSessions", "-c", "go on")
	checkNoWorktrees(r)
	r.NoProcesses()

	rig.Equal(r, "resuming a finished batch", batchJSON(r, 0, "resume", "last"), result)
	r.Lacks(r.Succeed("batch", "status", result.ID), "\x1b")
	r.Contains(r.Succeed("batch", "list"), result.ID, "4 completed")
	rig.Equal(r, "removing", batchJSON(r, 1, "remove", "last").Code, "BatchNotApplied")

	r.Bash("echo seven >> a.txt")
	applied := r.Run("batch", "apply", "last")
	rig.Equal(r, "status", applied.Status, 1)
	r.Contains(applied.Stdout, `applied   first "one"`, "applied   ../x", "conflict  clash: a.txt")
	rig.Equal(r, "files", r.Bash("ls; cat a.txt"), "a.txt\nb\ndraft\nONE\ntwo\nthree\nfour\nfive\nsix\nseven\n")

	// What the user has taken out again stays out.
	r.Bash("rm b")
	r.Contains(r.Run("batch", "apply", "last", "--json").Stdout, `"applied":[],"conflicts":[{"id":"clash"`)
	rig.Equal(r, "b exists", r.Exists("b"), false)

	// Deleting a branch rejects its work.
	r.Bash("git branch -D " + result.Tasks[3].Branch)
	r.Contains(r.Succeed("batch", "apply", "last"), "skipped   clash")

	r.Succeed("batch", "remove", "last")
	rig.Equal(r, "branches", r.Bash("git branch --list 'fx/*'"), "")
	rig.Equal(r, "afterwards", batchJSON(r, 1, "status", "last").Code, "BatchNotFound")
}

func TestABadBatchStartsNothing(t *testing.T) {
	r := batchRig(rig.New(t), "$ true")

	rig.Equal(r, "code", runBatch(r, 1, "--jobs", "0").Code, "InvalidArgs")
	r.Contains(runBatch(r, 1, "--tools", "nonsense").Error, "no tool")
	r.Contains(runBatch(r, 1, "--max-cost", "1").Error, "no price")

	piped := r.StartWithInput(strings.NewReader(`{"prompt":"a"}`+"\n\n"+`{"promt":"b"}`), "batch", "run", "-").Wait()
	r.Contains(piped.Stderr, "standard input, line 3", `did you mean "prompt"`)

	rig.Equal(r, "branches", r.Bash("git branch --list 'fx/*'"), "")

	r.Write("ignored.out/file", "")
	r.Contains(runBatch(r, 1, "-C", "ignored.out").Error, "git ignores")

	r.Dir = r.Home
	r.Contains(runBatch(r, 1).Error, "git repository", "git init")
	rig.Equal(r, "something was saved", r.Exists("~/.fx/batches"), false)
}

func TestATaskThatFailsItsCheckStartsAfresh(t *testing.T) {
	r := batchRig(rig.New(t),
		`{"prompt":"$ echo x >> $LOG; echo try >> tries; echo try >> tries.out; cat tries.out"}`,
		`{"prompt":"$ touch kept","check":"false","model":"other"}`)

	result := runBatch(r, 1, "--check", `[ $(wc -l < $LOG) = 2 ]`, "--check-attempts", "1", "--attempts", "3")

	rig.Equal(r, "states", result.states(), "completed failed")
	rig.Equal(r, "attempts", []int{result.Tasks[0].Attempts, result.Tasks[1].Attempts}, []int{2, 3})
	rig.Equal(r, "the ignored file", result.Tasks[0].Answer, "Done. try")
	rig.Equal(r, "the result", r.Bash("git show "+result.Tasks[0].Branch+":tries"), "try\n")
	rig.Equal(r, "error", result.Tasks[1].Error, "CheckFailed")
	rig.Equal(r, "the failed work", result.Tasks[1].ChangedFiles, []string{"kept"})
	rig.Equal(r, "model", slices.ContainsFunc(r.Model.Requests(), func(q *request) bool { return q.Model == "other" }), true)

	r.Succeed("batch", "apply", "last")
	rig.Equal(r, "files", r.Bash("ls"), "a.txt\ntries\n")
	r.Contains(batchJSON(r, 1, "remove", "last").Error, "1 task (2)")
}

func TestAFailedTaskIsRetriedOnABranchOfItsOwn(t *testing.T) {
	r := batchRig(rig.New(t), "$ echo 1 >> $LOG", `$ echo 2 >> $LOG; cp $LOG seen`)
	const check = `[ ! -e seen ] || [ $(wc -l < seen) = 3 ]`

	first := runBatch(r, 1, "--jobs", "1", "--check", check, "--check-attempts", "1")
	rig.Equal(r, "without the flag", batchJSON(r, 1, "resume", "last").states(), "completed failed")
	status := r.Succeed("batch", "status", "last")
	r.Contains(status, "the check has failed", "exit_code=1", "--retry-failed")
	r.Lacks(status, "--finish")

	second := batchJSON(r, 0, "resume", "last", "--retry-failed")

	rig.Equal(r, "commands", r.Read("~/log"), "1\n2\n2\n")
	rig.Equal(r, "the failed work", r.Bash("git show "+first.Tasks[1].Branch+":seen"), "1\n2\n")
	rig.Equal(r, "the new work", r.Bash("git show "+second.Tasks[1].Branch+":seen"), "1\n2\n2\n")
}

func TestWhatTheUserAddsToABranchIsAppliedAndNotLost(t *testing.T) {
	r := batchRig(rig.New(t), "$ true")
	branch := runBatch(r, 0).Tasks[0].Branch

	for _, content := range []string{"first\n", "second\n"} {
		r.Write("~/content", content)
		r.Bash("git worktree add -q ~/mine " + branch + `; cd ~/mine; cp ~/content b; git add b
			git -c user.name=n -c user.email=e commit -qm more; cd -; git worktree remove ~/mine`)

		rig.Equal(r, "removing", batchJSON(r, 1, "remove", "last").Code, "BatchNotApplied")
		r.Succeed("batch", "apply", "last")
		rig.Equal(r, "the file", r.Read("b"), content)
	}
	r.Succeed("batch", "remove", "last")
}

func TestABatchTakesTheInputAndOutputFlagsOfAsk(t *testing.T) {
	r := batchRig(rig.New(t), "one", "two")
	input := strings.NewReader("$ echo shared; touch b\n")

	args := []string{"batch", "run", r.Path("~/tasks"), "--jobs", "1", "--stdin", "--worktree", "w", "--stream-json"}
	run := r.StartWithInput(input, args...).Wait()
	r.Contains(run.Stdout, `{"task":"1","type":"turn_ended"`, `{"task":"2","type":"tool_started"`, `{"type":"result"`)
	rig.Equal(r, "answers", r.Succeed("batch", "resume", "last", "--final"), "Done. shared\nDone. shared\n")
	rig.Equal(r, "quiet output", r.Succeed("batch", "resume", "last", "--quiet", "--no-color"), "")

	r.Succeed("batch", "apply", "last")
	rig.Equal(r, "where b is", []bool{r.Exists("b"), r.Exists(worktreeDir(r, "w") + "/b")}, []bool{false, true})
}

func TestADetachedBatchHasItsImagesWithoutTheirFiles(t *testing.T) {
	r := batchRig(rig.New(t), "$ until [ -e $LOG.open ]; do sleep 0.02; done", "$ true")
	r.SettingsWithModel(`{"supports_vision": true}`, `"permission_mode": "yolo"`)

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	r.Write("~/shot.png", picture.String())

	id := runBatch(r, 0, "--jobs", "1", "--image", r.Path("~/shot.png"), "--detach").ID
	r.Bash("rm ~/shot.png")
	r.Contains(r.Succeed("batch", "list", "--json"), `"running":true`)

	r.Write("~/log.open", "")
	r.Until("the batch has ended", func() bool { return !strings.Contains(r.Succeed("batch", "list", "--json"), "true") })

	rig.Equal(r, "states", batchJSON(r, 0, "status", id).states(), "completed completed")
	r.Contains(string(r.Model.Last().Body), "data:image/png")
}

func TestTheSetupRunsOnceInAWorktreeAndStaysOutOfTheResults(t *testing.T) {
	r := batchRig(rig.New(t), "$ cat tool.out lock; touch b", "$ cat tool.out lock; git status --short; rm a.txt")

	failed := runBatch(r, 1, "--jobs", "1", "--setup", "echo no-network; exit 3")
	r.Contains(failed.Code+failed.Error, "SetupFailed", "3", "no-network")
	rig.Equal(r, "states", failed.states(), "pending pending")
	checkNoWorktrees(r)

	const setup = `echo ran >> $LOG; until [ -e $LOG.open ]; do sleep 0.02; done; echo 1 > tool.out; echo 2 > lock`
	fx := r.Start("batch", "resume", "last", "--setup", setup)
	r.Until("the setup runs", func() bool { return r.Read("~/log") != "" })
	fx.Stop(syscall.SIGKILL)
	r.Write("~/log.open", "")
	result := batchJSON(r, 0, "resume", "last")

	rig.Equal(r, "runs of the setup", r.Read("~/log"), "ran\n")
	for i, file := range []string{"b", "a.txt"} {
		rig.Equal(r, "answer", result.Tasks[i].Answer, "Done. 1\n2")
		rig.Equal(r, "changed files", result.Tasks[i].ChangedFiles, []string{file})
	}
}

func TestOneLimitCoversABatchAcrossItsRuns(t *testing.T) {
	r := batchRig(rig.New(t), "$ echo 1 >> $LOG", "$ echo 2 >> $LOG; touch b", "$ echo 3 >> $LOG")
	r.SettingsWithModel(pricedByOutput, `"permission_mode": "yolo"`)

	first := runBatch(r, 1, "--jobs", "1", "--max-tokens-total", "1")
	rig.Equal(r, "states", first.Code+" "+first.states(), "BudgetExceeded paused pending pending")
	rig.Equal(r, "states", batchJSON(r, 1, "resume", "last").states(), "paused pending pending")
	rig.Equal(r, "requests", len(r.Model.Requests()), 1)

	// A token of output costs a dollar. This leaves room for the first task's answer and for one more request.
	perReply := first.Tasks[0].Usage.Output
	second := batchJSON(r, 1, "resume", "last", "--max-tokens-total", "0", "--max-cost", fmt.Sprint(2*perReply+1))
	rig.Equal(r, "states", second.states(), "completed paused pending")
	r.Contains(second.Error, "--max-cost")

	last := batchJSON(r, 0, "resume", "last", "--max-cost", "1000")
	rig.Equal(r, "the paused task's work", last.Tasks[1].ChangedFiles, []string{"b"})
	rig.Equal(r, "commands", r.Read("~/log"), "1\n2\n3\n")
}

func TestARateLimitHoldsAllJobs(t *testing.T) {
	r := batchRig(rig.New(t), "$ true", "$ true")
	const hold = 700 * time.Millisecond

	// Both tasks ask at once, and the second goes on while the first is held.
	var both sync.WaitGroup
	both.Add(2)
	var limitedAt time.Time
	proceed := make(chan struct{})
	r.Model.Script(
		when(func(*request) reply {
			both.Done()
			both.Wait()
			limitedAt = time.Now()
			limited := fail(http.StatusTooManyRequests, "slow down")
			limited.Header = http.Header{"Retry-After": {fmt.Sprint(hold.Seconds())}}
			return limited
		}),
		when(func(q *request) reply {
			both.Done()
			<-proceed
			return obey(q)
		}))

	fx := r.StartOnTerminal("batch", "run", r.Path("~/tasks"))
	r.Until("the table shows the limit", func() bool { return strings.Contains(fx.Output(), "slow down") })
	close(proceed)

	rig.Equal(r, "status", fx.Wait().Status, 0)
	for _, q := range r.Model.Requests()[2:] {
		rig.Equal(r, "sent during the hold", q.Arrived.Before(limitedAt.Add(hold)), false)
	}
}

func TestAReviewInABatchWaitsOutARateLimit(t *testing.T) {
	r := batchRig(rig.New(t), "$ echo ran >> $LOG")
	r.Model.Review(func(*request) reply {
		if len(r.Model.Reviews()) > 3 {
			return scripted.Decide("clear", "It is what was asked.")
		}
		limited := fail(http.StatusTooManyRequests, "slow down")
		limited.Header = http.Header{"Retry-After-Ms": {"1"}}
		return limited
	})

	runBatch(r, 0, "--auto")

	rig.Equal(r, "reviews", len(r.Model.Reviews()), 4)
	rig.Equal(r, "the command", r.Read("~/log"), "ran\n")
}

func TestTheSandboxKeepsABatchOutOfTheProject(t *testing.T) {
	r := batchRig(sandboxed(t), "$ touch ~/project/outside; touch inside; git status --short")

	task := runBatch(r, 0, "--sandbox").Tasks[0]

	r.Contains(task.Answer, "?? inside")
	rig.Equal(r, "changed files", task.ChangedFiles, []string{"inside"})
	rig.Equal(r, "the project was written", r.Exists("outside"), false)
}

func TestATaskThatNeedsAPersonPausesWithItsFiles(t *testing.T) {
	r := batchRig(rig.New(t), "$ touch asked", "$ touch allowed")
	r.Model.Script(do(write("early", "")), do(shell("touch asked")))

	first := runBatch(r, 1, "--jobs", "1", "--permission-mode", "ask", "--allow", "edit", "--allow", "bash:touch allowed")
	rig.Equal(r, "states", first.states()+" "+first.Tasks[0].Error, "paused completed NeedsAPerson")
	r.Contains(r.Succeed("batch", "status", "last"), "touch asked (the permission mode is ask")
	rig.Equal(r, "removing", batchJSON(r, 1, "remove", "last").Code, "BatchNotApplied")
	r.NoProcesses()

	fx := r.StartOnTerminal("batch", "resume", "last", "--prompt-permissions")
	fx.Await("Task 1 asks", "touch asked", "[y/N]")
	fx.Type("y\n")

	rig.Equal(r, "status", fx.Wait().Status, 0)
	rig.Equal(r, "files", batchJSON(r, 0, "status", "last").Tasks[0].ChangedFiles, []string{"asked", "early"})
	checkNoWorktrees(r)
}

func TestOnlyItsPresentTaskReturnsToTheWorktreeOfABatch(t *testing.T) {
	r := batchRig(rig.New(t), "$ touch allowed", "$ touch asked")
	tasks := runBatch(r, 1, "--jobs", "1", "--permission-mode", "ask", "--allow", "bash:touch allowed").Tasks

	r.Refused("InvalidWorkspace", "--resume", tasks[0].SessionID, "do more")
	r.Refused("InvalidWorkspace", "--resume", tasks[0].SessionID, "--finish")
	r.Ask("--resume", tasks[1].SessionID, "--finish", "--full-access")

	rig.Equal(r, "files", batchJSON(r, 0, "resume", "last").Tasks[1].ChangedFiles, []string{"asked"})
}

func TestABatchIsWatchedAndCancelledFromElsewhere(t *testing.T) {
	r := batchRig(rig.New(t), "$ touch b; echo 1 >> $LOG; sleep 300", "$ echo 2 >> $LOG; sleep 300", "$ true")

	fx := r.Start("batch", "run", r.Path("~/tasks"), "--jobs", "1")
	r.Until("the command runs", func() bool { return r.Read("~/log") == "1\n" })
	rig.Equal(r, "states", batchJSON(r, 0, "status", "last").states(), "running pending pending")
	rig.Equal(r, "a second run", batchJSON(r, 1, "resume", "last").Code, "BatchBusy")

	rig.Equal(r, "states", batchJSON(r, 0, "cancel", "last").states(), "paused pending pending")
	rig.Equal(r, "status", fx.Wait().Status, 1)
	r.NoProcesses()

	// After a kill, a cancel stops the command that is left.
	fx = r.Start("batch", "resume", "last")
	r.Until("the next command runs", func() bool { return r.Read("~/log") == "1\n2\n" })
	fx.Stop(syscall.SIGKILL)
	rig.Equal(r, "states", batchJSON(r, 0, "status", "last").states(), "completed paused pending")
	batchJSON(r, 0, "cancel", "last")
	r.NoProcesses()

	rig.Equal(r, "the first task's work", batchJSON(r, 0, "resume", "last").Tasks[0].ChangedFiles, []string{"b"})
	rig.Equal(r, "commands", r.Read("~/log"), "1\n2\n")
}

func TestTheLiveTableOfABatchAndCtrlC(t *testing.T) {
	r := batchRig(rig.New(t), `{"id":"quick","prompt":"$ true"}`, `{"id":"slow","prompt":"$ sleep 300"}`)

	w := r.InBash(`trap : INT; $FX batch run ~/tasks; echo "status $?"`)
	w.Shows("quick  completed", "slow   running", "sleep 300", "1 completed, 1 running", "tokens", "about", "left")
	w.Type(rig.Ctrl('c'))

	w.Shows("quick  completed", "slow   paused", "fx batch resume", "status 1")
	r.Lacks(w.All(), "running", "left")
}

func TestRemovingABatchByForceDiscardsAPausedTask(t *testing.T) {
	r := batchRig(rig.New(t), "$ touch b")
	r.Write("sub/file", "")
	r.Model.Script(do(write("early", "")), do(shell("touch b")))

	runBatch(r, 1, "-C", "sub", "--permission-mode", "ask", "--allow", "edit")
	r.Bash("ls ~/.fx-worktrees/*/*/sub/early")
	r.Succeed("batch", "remove", "last", "--force")

	checkNoWorktrees(r)
	rig.Equal(r, "what is left", r.Bash("git branch --list 'fx/*'; ls ~/.fx/batches"), "")
}

func TestEachTaskIsToldThatItsWorktreeIsClean(t *testing.T) {
	r := batchRig(rig.New(t), "$ touch b c.out", "$ git status --short --ignored")
	r.Write("uncommitted", "")

	rig.Equal(r, "answer", runBatch(r, 0, "--jobs", "1").Tasks[1].Answer, "Done.")
	r.Contains(r.Model.Last().Said(), "git status at the start: clean")
}

func TestAWorktreeGoesOnceNoTaskNeedsIt(t *testing.T) {
	// The first task ends only when the second has a worktree, and the second only when the first one's is gone.
	r := batchRig(rig.New(t),
		`$ pwd > $LOG.first; until [ -s $LOG ]; do sleep 0.02; done`,
		`$ echo 2 > $LOG; until [ -s $LOG.first ] && [ ! -e "$(cat $LOG.first)" ]; do sleep 0.02; done`)

	rig.Equal(r, "states", runBatch(r, 0, "--jobs", "2").states(), "completed completed")
	checkNoWorktrees(r)
}

func TestATaskLeavesNoProcessInItsWorktree(t *testing.T) {
	r := batchRig(rig.New(t), "serve")
	r.Model.Script(
		do(atOnce(terminal("sleep 300")), atOnce(shell("sleep 301")), shell("nohup sleep 302 > /dev/null 2>&1 &")),
		say("done"))

	runBatch(r, 0)

	r.NoProcesses()
}

func TestABatchStopsAtWhatWouldStopEveryTask(t *testing.T) {
	r := batchRig(rig.New(t), "$ true", "$ true", "$ true")
	r.Model.Script(fail(http.StatusUnauthorized, "bad key"))

	refused := runBatch(r, 1, "--jobs", "1")
	rig.Equal(r, "states", refused.Code+" "+refused.states(), "AuthenticationFailed paused pending pending")

	r.Model.Answer(func(*request) reply { return held("thinking") })
	late := batchJSON(r, 1, "resume", "last", "--deadline", "200ms")
	rig.Equal(r, "states", late.Code+" "+late.states(), "DeadlineExceeded paused pending pending")

	// Starting afresh could run a command twice.
	r.Model.Answer(obey)
	r.Bash("rm -r ~/.fx-worktrees/*/*")
	rig.Equal(r, "states", batchJSON(r, 1, "resume", "last", "--deadline", "1h").states(), "failed completed completed")
	checkNoWorktrees(r)
}
