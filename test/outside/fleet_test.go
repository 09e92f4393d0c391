//go:build outside

package outside

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

var oneJob = []string{"--jobs", "1", "--full-access"}

func TestAFleetOutlivesItsMachines(t *testing.T) {
	f := newFleet(rig.New(t))
	var machines []*machine
	for range 3 {
		machines = append(machines, f.newMachine().start(f, oneJob...))
	}
	restarted, lost := machines[0], machines[2]

	// Everything is killed while each worker is in the middle of a command.
	submitter := f.submit(f.gatedTasks("a", 6), "--lost-after", "30s")
	f.awaitStarts("a", 3)
	interrupted := f.started("a", restarted)[0]

	submitter.Stop(syscall.SIGKILL)
	f.expect(f.batch("status"), 0, "running", "running", "running", "pending", "pending", "pending")
	restarted.kill()
	restarted.start(f, oneJob...)
	f.killServer()
	f.Contains(f.batch("status").outcome.Stderr, "last heard", f.address)
	f.startServer()

	// The workers go on without a submitter.
	f.openGate("a")
	f.awaitStarts("a", 6)
	result := f.batch("resume")
	f.expect(result, 0, completed(6)...)
	rig.Equal(f.Rig, "the commands", f.started("a", nil), []string{"a1", "a2", "a3", "a4", "a5", "a6"})

	for _, m := range machines {
		for _, id := range f.started("a", m) {
			task := result.task(id)
			rig.Equal(f.Rig, "the worker", task.Worker, m.name)
			rig.Equal(f.Rig, "the changes", task.ChangedFiles, []string{id})
			rig.Equal(f.Rig, "the result", f.Bash("git show "+task.Branch+":"+id), "uncommitted\n")
			f.Contains(task.Answer, "done-"+id)
		}
	}
	f.Contains(restarted.Succeed("session", "export", result.task(interrupted).SessionID), "done-"+interrupted)

	rig.Equal(f.Rig, "the user's files", f.Bash("git status --short"), "?? draft\n")
	f.Succeed("batch", "apply", "last")
	rig.Equal(f.Rig, "the files", f.Bash("echo a?"), "a1 a2 a3 a4 a5 a6\n")

	// A worker that stays away loses its task, which runs nowhere else.
	submitter = f.submit(f.gatedTasks("b", 3), "--lost-after", "4s")
	f.awaitStarts("b", 3)
	orphan := f.started("b", lost)[0]
	lost.kill()
	f.openGate("b")

	result = f.resultOf(submitter.Wait())
	f.expect(result, 1, "completed", "completed", "lost")
	rig.Equal(f.Rig, "the error", result.task(orphan).Error, "WorkerLost")
	rig.Equal(f.Rig, "the commands", f.started("b", nil), []string{"b1", "b2", "b3"})

	// With permission it runs again, and the old attempt no longer counts when its worker is back.
	result = f.batch("resume", "--rerun-lost")
	f.expect(result, 0, completed(3)...)
	rig.Equal(f.Rig, "the starts", len(f.started(orphan, nil)), 2)
	if result.task(orphan).Worker == lost.name {
		t.Errorf("the result is from the lost worker: %+v", result.task(orphan))
	}
	lost.start(f, oneJob...)
	rig.Equal(f.Rig, "the result", f.batch("resume").Tasks, result.Tasks)

	f.checkDatabase("cat draft", rig.Key, "it printed")
}

func TestAWorkerDrainsAndComesBack(t *testing.T) {
	f := newFleet(rig.New(t))
	m := f.newMachine().start(f, oneJob...)
	f.Contains(m.Run(append([]string{"worker"}, f.flags...)...).Stderr, "another worker", "FX_HOME")

	// After SIGTERM the worker finishes its task, and takes no other.
	submitter := f.submit(f.gatedTasks("a", 2))
	f.awaitStarts("a", 1)
	f.Must(syscall.Kill(m.process.PID(), syscall.SIGTERM))
	m.awaitLog("no new tasks")
	f.openGate("a")
	rig.Equal(f.Rig, "the worker's status", m.process.Wait().Status, 0)
	rig.Equal(f.Rig, "the worktrees", m.Bash("ls ~/.fx-worktrees"), "")

	// Ctrl+C leaves the batch to the workers.
	f.Contains(submitter.Stop(syscall.SIGINT).Stderr, "the workers go on")
	f.expect(f.batch("status"), 0, "completed", "pending")
	m.start(f, oneJob...)
	f.awaitStarts("a", 2)
	f.expect(f.batch("resume"), 0, completed(2)...)

	// A second signal ends the only worker, whose loss is reported too. When it is back, it finishes the
	// same conversation.
	submitter = f.submit(f.gatedTasks("b", 1), "--lost-after", "2s")
	f.awaitStarts("b", 1)
	f.Must(syscall.Kill(m.process.PID(), syscall.SIGTERM))
	m.awaitLog("no new tasks")
	rig.Equal(f.Rig, "the worker's end", m.process.Stop(syscall.SIGTERM).Signal, syscall.SIGTERM)
	f.expect(f.resultOf(submitter.Wait()), 1, "lost")
	m.start(f, oneJob...)
	f.openGate("b")
	f.expect(f.batch("resume", "--lost-after", "1m"), 0, "completed")
	rig.Equal(f.Rig, "the commands", f.started("b", nil), []string{"b1"})

	// Cancelling stops the command, and the task that waits does not start.
	submitter = f.submit(f.gatedTasks("c", 2))
	f.awaitStarts("c", 1)
	f.expect(f.batch("cancel"), 0, "paused", "pending")
	rig.Equal(f.Rig, "the submitter's status", submitter.Wait().Status, 1)
	f.Lacks(fmt.Sprint(m.Processes()), "sleep")
	f.openGate("c")
	f.expect(f.batch("resume"), 0, completed(2)...)
	rig.Equal(f.Rig, "the commands", f.started("c", nil), []string{"c1", "c2"})
	rig.Equal(f.Rig, "the batches", strings.Count(f.Succeed("batch", "list"), "completed"), 3)

	// Removing the batches clears the remote, and then the worker.
	for range 3 {
		f.Succeed("batch", "remove", "last", "--force")
	}
	rig.Equal(f.Rig, "the remote's refs", f.Bash("git ls-remote ~/remote.git"), "")
	rig.Equal(f.Rig, "the submitter's refs", f.Bash("git for-each-ref --format='%(refname)'"), "refs/heads/main\n")
	m.process.Stop(syscall.SIGTERM)
	m.start(f, oneJob...)
	m.Until("the worker has no batch", func() bool { return m.Bash("ls ~/.fx/worker/batches") == "" })
}

func TestAFleetHasOneLimitAndTriesAgain(t *testing.T) {
	f := newFleet(rig.New(t))
	machines := []*machine{f.newMachine().start(f, oneJob...), f.newMachine().start(f, oneJob...)}

	// The check passes in the second attempt, in a worktree that the setup has prepared.
	tries := f.Path("~/marks/tries")
	result := f.submitPrompts([]string{"run: echo >> " + tries + "; cp installed result"},
		"--setup", "echo ready > installed", "--check", "test $(wc -l < "+tries+") = 2",
		"--check-attempts", "1", "--attempts", "2")
	f.expect(result, 0, "completed")
	task := result.Tasks[0]
	rig.Equal(f.Rig, "the attempts", task.Attempts, 2)
	rig.Equal(f.Rig, "the changes", task.ChangedFiles, []string{"result"})

	// A setup that fails stops the batch, which goes on with a better one.
	result = f.submitPrompts([]string{"run: true", "run: true", "run: true"}, "--setup", "echo broken; false")
	f.expect(result, 1, "pending", "pending", "pending")
	f.Contains(result.Error, "the setup has not succeeded", "broken")
	f.expect(f.batch("resume", "--setup", "true"), 0, completed(3)...)

	// Each limit is worth three replies. If each worker counted only its own, all six tasks would complete.
	for _, m := range machines {
		m.Model.Answer(func(*scripted.Request) scripted.Reply { return scripted.Say("done") })
		m.SettingsWithModel(`{"prices": {"input": 0, "output": 1000000}}`, "")
	}
	priced := []string{"--provider", rig.Chat, "--model", "small"}
	usage := f.submitPrompts([]string{"hello"}, priced...).Tasks[0].Usage

	runUnder := func(flag, limit string) {
		result = f.submitPrompts(slices.Repeat([]string{"hello"}, 6), append(priced, flag, limit)...)
		rig.Equal(f.Rig, "the code", result.Code, "BudgetExceeded")
		f.Contains(result.Error, flag)
		if done := strings.Count(result.outcome.Stdout, `"completed"`); done < 3 || done > 5 {
			t.Errorf("%d tasks have completed under %s: %s", done, flag, result.outcome.Stdout)
		}
	}
	runUnder("--max-tokens-total", fmt.Sprint(3*(*usage.Input+*usage.Output)))
	runUnder("--max-cost", fmt.Sprint(3*(*usage.Output)))
	f.expect(f.batch("resume", "--max-cost", "1000"), 0, completed(6)...)
}

func TestATaskCannotWidenItsWorker(t *testing.T) {
	f := newFleet(rig.New(t))
	m := f.newMachine()
	m.Settings(`"permission_mode": "ask", "permission": {"edit": "allow", "bash": {"touch allowed*": "allow"}}`)
	m.start(f, "--allow", "bash:touch withdrawn")

	// Neither a mode nor a rule of the task spares it the approval. A rule of the task can still refuse.
	prompts := []string{"run: touch allowed1", "run: touch allowed2", "run: touch other, then: touch withdrawn"}
	result := f.submitPrompts(prompts, "--full-access", "--allow", "bash", "--deny", "bash:touch allowed2")
	f.expect(result, 1, "completed", "completed", "paused")
	rig.Equal(f.Rig, "the first task's changes", result.Tasks[0].ChangedFiles, []string{"allowed1"})
	rig.Equal(f.Rig, "the second task's changes", len(result.Tasks[1].ChangedFiles), 0)
	f.Contains(result.Tasks[2].Message, "needs approval", "--allow")
	paused := result.ID

	// The check and the setup are held to the worker's rules too.
	mark := f.Path("~/marks/ran")
	for _, flag := range []string{"--check", "--setup"} {
		result = f.submitPrompts(prompts[:1], flag, "touch "+mark)
		f.expect(result, 1, "pending")
		rig.Equal(f.Rig, "the code", result.Code, "RefusedByWorker")
	}
	rig.Equal(f.Rig, "a refused command has run", f.Exists(mark), false)

	// The worker fetches only from its own remote.
	f.Bash("git init -q --bare ~/other.git")
	result = f.submitPrompts(prompts[:1], "--remote", f.Path("~/other.git"))
	f.expect(result, 1, "pending")
	f.Contains(result.Error, m.name, "cannot get the batch's code")

	// The paused task goes on under the rules that its worker has now, and keeps none that it began with.
	m.process.Stop(syscall.SIGTERM)
	m.start(f, "--allow", "bash:touch other")
	result = f.resultOf(f.Run("batch", "resume", paused, "--json"))
	f.expect(result, 1, "completed", "completed", "paused")
	f.Contains(result.Tasks[2].Message, "touch withdrawn")

	m.process.Stop(syscall.SIGTERM)
	m.start(f, "--full-access", "--sandbox")
	if strings.Contains(m.Run("doctor").Stdout, "this system has Landlock version") {
		t.Skip("this kernel cannot enforce the sandbox")
	}
	result = f.resultOf(f.Run("batch", "resume", paused, "--json"))
	f.expect(result, 0, completed(3)...)
	rig.Equal(f.Rig, "the changes", result.Tasks[2].ChangedFiles, []string{"other", "withdrawn"})

	// The sandbox holds for the setup, the agent and the check, whatever the repository says.
	f.Write(".fx.json", `{"sandbox": "none"}`)
	confined := `git status >/dev/null && ! touch ~/outside && ! git config fx.escaped yes`
	prompts = []string{"run: " + confined + " && echo confined"}
	result = f.submitPrompts(prompts, "--setup", confined, "--check", confined)
	f.expect(result, 0, "completed")
	f.Contains(result.Tasks[0].Answer, "confined")
	rig.Equal(f.Rig, "a file outside the sandbox", m.Exists("~/outside"), false)
}

// BenchmarkFleet compares four workers with one. Each has one job, and a model that takes a second for a reply. A
// task has two replies, and writes a file. The time is that of the whole `fx batch run`.
func BenchmarkFleet(b *testing.B) {
	const tasks = 48
	f := newFleet(rig.Serial(b))

	addWorker := func(queue string) {
		m := f.newMachine()
		m.Model.Answer(func(q *scripted.Request) scripted.Reply {
			time.Sleep(time.Second)
			if len(q.Results()) > 0 {
				return scripted.Say("done")
			}
			return scripted.Do(scripted.Write("result", "done\n"))
		})
		m.start(f, "--jobs", "1", "--task-queue", queue)
	}
	addWorker("one")
	for range 4 {
		addWorker("four")
	}

	f.Write("~/tasks.txt", strings.Repeat("go\n", tasks))
	measure := func(queue string) float64 {
		start := time.Now()
		submitter := f.submit(f.Path("~/tasks.txt"), "--task-queue", queue)

		// One worker needs longer than the rig waits for anything, so this waits for some tasks at a time.
		for done := 8; done <= tasks; done += 8 {
			f.Until("more tasks are done", func() bool { return strings.Count(submitter.Log(), " completed ") >= done })
		}
		f.expect(f.resultOf(submitter.Wait()), 0, completed(tasks)...)
		return time.Since(start).Seconds()
	}

	for b.Loop() {
		one := measure("one")
		four := measure("four")
		b.ReportMetric(one, "s-one")
		b.ReportMetric(four, "s-four")
		b.ReportMetric(one/four, "times")
	}
}
