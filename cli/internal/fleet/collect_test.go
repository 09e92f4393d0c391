package fleet

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/workerhome"
	"github.com/fx/fx/storage/worktree"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRepository returns a bare one.
func newRepository(t *testing.T) *worktree.Repository {
	t.Helper()
	dir := t.TempDir()
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}

	create := exec.Command("git", "init", "--quiet", "--bare", "--template=", dir)
	create.Env = environ
	must(t, create.Run())

	repo, err := worktree.Find(t.Context(), dir, "", environ)
	must(t, err)
	return repo
}

// forgetful is a server whose retention has passed.
type forgetful struct{ Dispatcher }

func (forgetful) Follow(context.Context, Round, bool, func(string)) (Receipt, error) {
	return Receipt{Outcome: Unknown}, nil
}

func TestResultsOutlastTheServersMemory(t *testing.T) {
	ctx := t.Context()
	address := newRepository(t).GitDir
	tasks := []batches.Task{{Number: 1, ID: "reported"}, {Number: 2, ID: "late"}, {Number: 3, ID: "unsent"}}

	b, err := batches.In(t.TempDir()).Create(batches.Plan{ID: "b", Fleet: &batches.Fleet{}}, tasks)
	must(t, err)
	defer func() { must(t, b.Close()) }()
	must(t, b.Update("reported", func(p *batches.Progress) { p.Submitted = true }))
	must(t, b.Update("late", func(p *batches.Progress) {
		p.Submitted = true
		p.Rounds = 1
	}))

	// The second report of a round does not replace the first. That of an earlier round is not read.
	worker := remote{address: address, repo: newRepository(t)}
	send := func(task int, answer string) {
		sent := report{Progress: batches.Progress{State: batches.Completed, Answer: answer}}
		must(t, worker.sendReport(ctx, Round{Batch: "b", Task: task, Number: 1}, sent))
	}
	send(1, "first\n# é")
	send(1, "second")
	send(2, "too late")

	c := &collector{batch: b, remote: remote{address: address, repo: newRepository(t)}, dispatcher: forgetful{}}
	for _, task := range tasks {
		_, err := c.collect(ctx, task, false)
		must(t, err)
	}

	if got := b.Progress("reported"); got.State != batches.Completed || got.Answer != "first\n# é" {
		t.Errorf("the task with a report: %+v", got)
	}
	if got := b.Progress("unsent"); got.State != batches.Pending {
		t.Errorf("the task that never went out: %+v", got)
	}

	// Nobody knows where that one has run, so only a permission brings it back.
	must(t, revive(b, tasks[1]))
	if got := b.Progress("late"); got.State != batches.Lost {
		t.Errorf("the task without a report: %+v", got)
	}
}

func TestAResultArrivesWithoutTheServer(t *testing.T) {
	ctx := t.Context()
	address := newRepository(t).GitDir
	task := batches.Task{Number: 1, ID: "1"}
	order := Order{Round: Round{Batch: "b", Task: 1, Number: 1}, Task: task}

	running := &job{done: make(chan struct{}), senders: map[Round]func() Receipt{}}
	w := &Worker{
		home:    &workerhome.Home{Name: "w"},
		jobs:    map[taskKey]*job{order.Round.key(): running},
		changed: make(chan struct{}),
	}

	// The delivery ends while the task runs, and no other comes before the worker has drained.
	ended, end := context.WithCancel(ctx)
	end()
	if _, err := w.Work(ended, order); err == nil {
		t.Fatal("a task that still runs has a receipt")
	}

	running.remote = &remote{address: address, repo: newRepository(t)}
	running.report = report{Progress: batches.Progress{State: batches.Completed, Answer: "done"}}
	w.change(func() { clear(w.jobs) })
	close(running.done)
	w.Drain()

	b, err := batches.In(t.TempDir()).Create(batches.Plan{ID: "b", Fleet: &batches.Fleet{}}, []batches.Task{task})
	must(t, err)
	defer func() { must(t, b.Close()) }()

	server := &losing{receipt: Receipt{Outcome: Lost, Worker: "w"}}
	c := &collector{batch: b, remote: remote{address: address, repo: newRepository(t)}, dispatcher: server}
	_, err = c.collect(ctx, task, true)
	must(t, err)

	if got := b.Progress(task.ID); got.State != batches.Completed || got.Answer != "done" {
		t.Errorf("got %+v", got)
	}
}

func TestAnErrorHasNoPassword(t *testing.T) {
	address := "file://robot:hunter%32two@" + filepath.Join(t.TempDir(), "missing.git")
	_, err := remote{address: address, repo: newRepository(t)}.lookUp(t.Context(), "HEAD")

	if err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "missing.git") {
		t.Errorf("got %v", err)
	}
}
