package fleet

// This file is the worker's side of an order: which tasks it takes on, and what it reports of them.
//
// A job is the work on one task. Neither it nor its report depends on the delivery of the order that began it,
// because a delivery ends whenever the server is away for some seconds. The next delivery then waits for the same job.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/workerhome"
	"github.com/fx/fx/supervisor"
)

// gitAttempts is how often a fetch or a push is tried. The pause between two doubles.
const (
	gitAttempts   = 4
	firstGitPause = 250 * time.Millisecond
)

// WorkerConfig has the flags of `fx worker`.
type WorkerConfig struct {
	// Remotes are the only places from which it fetches code.
	Remotes []string
	Jobs    int
	// Options are those of its conversations, before a task has narrowed them.
	Options supervisor.Options
}

// Worker runs the tasks that a [Service] gives it. Any goroutine may call its methods.
type Worker struct {
	config  WorkerConfig
	home    *workerhome.Home
	sites   *sites
	notices *notices
	// settler is set before the first order arrives.
	settler Settler
	// slots has a value for each job that runs. Further jobs wait, which happens only to tasks that no other
	// worker can take.
	slots chan struct{}

	mu sync.Mutex
	// claimed has the tasks whose orders are on their way.
	claimed map[taskKey]*time.Timer
	jobs    map[taskKey]*job
	// stopped has the rounds that were cancelled, since a stop can overtake its order.
	stopped map[Round]bool
	// deliveries counts the orders that wait for their jobs, or are being reported.
	deliveries int
	draining   bool
	// changed is closed and replaced whenever one of these changes.
	changed chan struct{}
}

type taskKey struct {
	batch string
	task  int
}

func (r Round) key() taskKey { return taskKey{batch: r.Batch, task: r.Task} }

type job struct {
	cancel func()
	// done is closed once the other fields are set.
	done chan struct{}
	// err says why the job has no report.
	err    error
	remote *remote
	report report

	// senders has a function for each round that has asked for the job, which waits for its end and reports it
	// once. The worker's mu guards the map.
	senders map[Round]func() Receipt
}

// NewWorker makes sure that the worker could run a task. The caller closes it.
func NewWorker(ctx context.Context, config WorkerConfig) (*Worker, error) {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err != nil {
		return nil, err
	}
	home, err := workerhome.Open(profile)
	if err != nil {
		return nil, err
	}

	w := &Worker{
		config:  config,
		home:    home,
		notices: newNotices(func(message string) { output.Complain("worker", message) }),
		slots:   make(chan struct{}, config.Jobs),
		claimed: map[taskKey]*time.Timer{},
		jobs:    map[taskKey]*job{},
		stopped: map[Round]bool{},
		changed: make(chan struct{}),
	}
	if w.sites, err = newSites(ctx, w, profile); err != nil {
		return nil, errors.Join(err, home.Close())
	}
	return w, nil
}

// Close removes the worktrees that no unfinished task needs.
func (w *Worker) Close() error {
	w.sites.close()
	return w.home.Close()
}

// Name is the same after a restart.
func (w *Worker) Name() string { return w.home.Name }

// Notify tells the worker's operator of trouble, unless it has just done so.
func (w *Worker) Notify(message string) { w.notices.notify(message) }

func (w *Worker) log(format string, arguments ...any) {
	output.Complain("worker", time.Now().Format(time.DateTime)+" "+fmt.Sprintf(format, arguments...))
}

// Connected is called before the first order.
func (w *Worker) Connected(settler Settler) {
	w.settler = settler
	w.log("%s is ready, with --jobs %d", w.Name(), w.config.Jobs)
}

// change makes a change under mu, and wakes those who wait for one.
func (w *Worker) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()

	change()
	close(w.changed)
	w.changed = make(chan struct{})
}

// await waits until a condition holds, which it tests under mu.
func (w *Worker) await(ctx context.Context, condition func() bool) error {
	for {
		w.mu.Lock()
		holds := condition()
		changed := w.changed
		w.mu.Unlock()

		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *Worker) hasRoom() bool { return !w.draining && len(w.claimed)+len(w.jobs) < w.config.Jobs }

// AwaitRoom waits until the worker could take another task.
func (w *Worker) AwaitRoom(ctx context.Context) error { return w.await(ctx, w.hasRoom) }

// Claim keeps a job free for a task, for as long as its order may take to arrive. It reports whether there was one.
func (w *Worker) Claim(round Round, patience time.Duration) (claimed bool) {
	w.change(func() {
		w.unclaim(round.key())

		if claimed = w.hasRoom(); claimed {
			w.claimed[round.key()] = time.AfterFunc(patience, func() {
				w.change(func() { w.unclaim(round.key()) })
			})
		}
	})
	return claimed
}

func (w *Worker) unclaim(key taskKey) {
	if timer := w.claimed[key]; timer != nil {
		timer.Stop()
		delete(w.claimed, key)
	}
}

// StopClaiming makes the worker take no new task.
func (w *Worker) StopClaiming() {
	w.change(func() { w.draining = true })
	w.log("taking no new tasks, and finishing those that run; another signal ends the worker at once")
}

// Drain waits until the worker has finished and reported its tasks.
func (w *Worker) Drain() {
	isIdle := func() bool { return len(w.claimed)+len(w.jobs)+w.deliveries == 0 }
	_ = w.await(context.Background(), isIdle) // That context never ends.
}

// Work sees that the task of an order is done or paused, and reports it. If the context ends first, it returns an
// error, and both go on.
func (w *Worker) Work(ctx context.Context, order Order) (Receipt, error) {
	var send func() Receipt
	w.change(func() {
		w.deliveries++

		j := w.jobFor(order)
		if j.senders[order.Round] == nil {
			j.senders[order.Round] = sync.OnceValue(func() Receipt { return w.send(order, j) })
		}
		send = j.senders[order.Round]
	})

	sent := make(chan Receipt, 1)
	go func() {
		sent <- send()
		w.change(func() { w.deliveries-- })
	}()

	select {
	case receipt := <-sent:
		return receipt, nil
	case <-ctx.Done():
		return Receipt{}, ctx.Err()
	}
}

// send waits for a job, and puts its report on the remote.
func (w *Worker) send(order Order, j *job) Receipt {
	<-j.done

	err := j.err
	if err == nil {
		ctx := context.Background()
		err = persistently(ctx, func() error { return j.remote.sendReport(ctx, order.Round, j.report) })
	}
	if err == nil {
		return Receipt{Outcome: Reported, Worker: w.Name()}
	}

	w.log("%s: %v", describe(order), err)
	if errors.Is(err, errNoCode) {
		return Receipt{Outcome: NoCode, Worker: w.Name()}
	}
	return Receipt{Outcome: Unsent, Worker: w.Name()}
}

// Stop pauses the task of an order, and reports it.
func (w *Worker) Stop(ctx context.Context, order Order) (Receipt, error) {
	w.change(func() { w.stopped[order.Round] = true })
	return w.Work(ctx, order)
}

// Spent returns what the task of an order has spent so far.
func (w *Worker) Spent(order Order) batches.Spent { return w.sites.spent(order) }

// jobFor returns the job of an order's task, which it starts if there is none. The caller holds mu.
func (w *Worker) jobFor(order Order) *job {
	key := order.Round.key()
	w.unclaim(key)

	j, isRunning := w.jobs[key]
	if isRunning {
		if w.stopped[order.Round] {
			j.cancel()
		}
		return j
	}

	ctx, cancel := context.WithCancel(context.Background())
	if w.stopped[order.Round] {
		cancel()
	}
	j = &job{cancel: cancel, done: make(chan struct{}), senders: map[Round]func() Receipt{}}
	w.jobs[key] = j

	go func() {
		w.run(ctx, order, j)
		cancel()
		w.change(func() { delete(w.jobs, key) })
		close(j.done)
	}()
	return j
}

// run does a job. With a context that has ended, it only stops what an earlier process has left running.
func (w *Worker) run(ctx context.Context, order Order, j *job) {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
	}

	site, err := w.sites.enter(order)
	if err != nil {
		j.err = err
		return
	}
	defer w.sites.leave(site)

	w.log("%s: started", describe(order))
	j.remote = &site.remote
	j.report = site.run(ctx, order)
	w.log("%s: %s", describe(order), j.report)
}

func describe(order Order) string {
	return fmt.Sprintf("batch %.20s, task %.80q", order.Round.Batch, order.Task.ID)
}

// persistently tries a transfer a few times.
func persistently(ctx context.Context, transfer func() error) error {
	pause := firstGitPause
	for range gitAttempts - 1 {
		if transfer() == nil {
			return nil
		}

		select {
		case <-time.After(pause):
			pause *= 2
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return transfer()
}
