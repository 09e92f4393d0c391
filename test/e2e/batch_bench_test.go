package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// benchmarkBatch is a batch in a repository of 1,000 files. Each task writes a file and answers, and the model
// calls atReply before each of those two replies.
func benchmarkBatch(b *testing.B, tasks int, atReply func()) *rig.Rig {
	r := rig.Serial(b)
	for i := range 1000 {
		r.Write(fmt.Sprintf("dir%d/file%d.txt", i/25, i), strings.Repeat(fmt.Sprintf("line of file %06d\n", i), 200))
	}
	batchRig(r, slices.Repeat([]string{"write a file"}, tasks)...)
	r.Binary() // The build must not be timed.

	r.Model.Forget()
	r.Model.Answer(func(q *request) reply {
		atReply()
		if len(q.Results()) == 0 {
			return do(write("dir0/new.txt", "new\n"))
		}
		return say("done")
	})
	return r
}

// BenchmarkBatchOf1000 runs one task at a time, with a model that answers at once. So all of the time is the cost
// of the tasks. The memory is the most that fx had resident up to the 200th task, and up to the last.
func BenchmarkBatchOf1000(b *testing.B) {
	const tasks = 1000

	var replies, pid, early, late atomic.Int64
	var r *rig.Rig
	r = benchmarkBatch(b, tasks, func() {
		switch replies.Add(1) {
		case 2 * 200:
			early.Store(int64(r.Memory(int(pid.Load()), "VmHWM")))
		case 2 * tasks:
			late.Store(int64(r.Memory(int(pid.Load()), "VmHWM")))
		}
	})
	r.NeedProc()

	cpuBefore := childrenCPU(r)
	for b.Loop() {
		replies.Store(0)
		fx := r.Start("batch", "run", r.Path("~/tasks"), "--jobs", "1")
		pid.Store(int64(fx.PID()))
		awaitBatch(r, fx)
	}

	perTask := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(b.N*tasks) }
	b.ReportMetric(perTask(b.Elapsed()), "task-ms")
	b.ReportMetric(perTask(childrenCPU(r)-cpuBefore), "task-cpu-ms")
	b.ReportMetric(float64(early.Load())/1e6, "early-MB")
	b.ReportMetric(float64(late.Load())/1e6, "late-MB")
}

// BenchmarkBatchJobs compares the tasks a second of 32 jobs with those of one, when a reply takes 1 s. Each job has
// ten tasks in both runs, so that both spend the same share of their time on making worktrees.
func BenchmarkBatchJobs(b *testing.B) {
	const tasksPerJob = 10
	r := benchmarkBatch(b, 1, func() { time.Sleep(time.Second) })

	rate := func(jobs int) float64 {
		r.Write("~/tasks", strings.Repeat("write a file\n", jobs*tasksPerJob))
		started := time.Now()
		awaitBatch(r, r.Start("batch", "run", r.Path("~/tasks"), "--jobs", fmt.Sprint(jobs)))
		return float64(jobs*tasksPerJob) / time.Since(started).Seconds()
	}

	var speedUp float64
	cpuBefore := childrenCPU(r)
	for b.Loop() {
		speedUp += rate(32) / rate(1)
	}
	b.ReportMetric(speedUp/float64(b.N), "speed-up")
	b.ReportMetric(100*float64(b.N)/speedUp, "share-%")
	b.ReportMetric((childrenCPU(r)-cpuBefore).Seconds()*1000/float64(b.N*33*tasksPerJob), "task-cpu-ms")
}

// awaitBatch waits for a batch to succeed, which may take longer than the rig waits for anything.
func awaitBatch(r *rig.Rig, fx *rig.Process) {
	for syscall.Kill(fx.PID(), 0) == nil {
		time.Sleep(10 * time.Millisecond)
	}

	if outcome := fx.Wait(); outcome.Status != 0 {
		r.Fatalf("the batch has failed:\n%s", outcome.Stderr)
	}
}

// childrenCPU returns the time that ended children of this process have run, with their own children.
func childrenCPU(r *rig.Rig) time.Duration {
	var usage syscall.Rusage
	r.Must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
