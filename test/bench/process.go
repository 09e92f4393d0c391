//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// errOverLimit ends a run that took longer than its workload allows.
var errOverLimit = errors.New("it was stopped at the time limit")

// A process is a measured program that runs as the benchmark's only child.
type process struct {
	pid   int
	start time.Time
}

// cost is what a run of a program took.
type cost struct {
	wall time.Duration
	// cpu includes the program's commands and helper processes.
	cpu time.Duration
	// peakMB is the peak memory of its largest process.
	peakMB float64
}

// startProcess starts a command so that its cost can be measured.
//
// A child of the benchmark would start with the benchmark's peak memory as its own, so a shell forks
// the program and exits. The fork then becomes a child of the benchmark, which adopts orphans (it is a
// subreaper). The fork waits for a pipe to close before it runs the program, which keeps the shell's start
// out of the time.
func startProcess(command *exec.Cmd) process {
	gateReader, gateWriter, err := os.Pipe()
	must(err)
	defer gateWriter.Close()
	defer gateReader.Close()

	const script = `(read -r <&3; exec "$@" 3<&-) <&0 &`
	shell := exec.Command("bash", append([]string{"-c", script, "bash"}, command.Args...)...)
	shell.Dir = command.Dir
	shell.Env = command.Env
	shell.Stdin = command.Stdin
	shell.Stdout = command.Stdout
	shell.Stderr = command.Stderr
	shell.ExtraFiles = []*os.File{gateReader}
	must(shell.Run())

	return process{pid: childrenOf(os.Getpid())[0], start: time.Now()}
}

// wait waits for the program up to a time limit, and then kills whatever it has left behind.
func (p process) wait(limit time.Duration) (cost, error) {
	timer := time.AfterFunc(limit, func() { _ = syscall.Kill(p.pid, syscall.SIGKILL) })
	defer timer.Stop()

	status, usage := reap(p.pid)
	wall := time.Since(p.start)
	leftoverCPU := killDescendants()

	c := cost{
		wall:   wall,
		cpu:    cpuTime(usage) + leftoverCPU,
		peakMB: kibToMB(float64(usage.Maxrss)),
	}
	if status != 0 && wall >= limit {
		return c, errOverLimit
	}
	if status != 0 {
		return c, fmt.Errorf("it ended with wait status %#x", uint32(status))
	}
	return c, nil
}

// reap waits for a child to end.
func reap(pid int) (syscall.WaitStatus, syscall.Rusage) {
	var status syscall.WaitStatus
	var usage syscall.Rusage

	// The call cannot fail: the process is a child, and Go's signal handlers restart system calls.
	_, _ = syscall.Wait4(pid, &status, 0, &usage)
	return status, usage
}

func cpuTime(usage syscall.Rusage) time.Duration {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// killDescendants kills all of the benchmark's descendants, and returns the CPU time that they took.
// The children of each one that dies become the benchmark's, so it is enough to kill children.
func killDescendants() time.Duration {
	var total time.Duration
	for {
		children := childrenOf(os.Getpid())
		if len(children) == 0 {
			return total
		}

		_ = syscall.Kill(children[0], syscall.SIGKILL)
		_, usage := reap(children[0])
		total += cpuTime(usage)
	}
}

func childrenOf(pid int) []int {
	var children []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list) // The thread may have ended.
		for word := range strings.FieldsSeq(string(content)) {
			child, _ := strconv.Atoi(word)
			children = append(children, child)
		}
	}
	return children
}

// descendantsOf lists each process before its own descendants.
func descendantsOf(pid int) []int {
	var descendants []int
	for _, child := range childrenOf(pid) {
		descendants = append(descendants, child)
		descendants = append(descendants, descendantsOf(child)...)
	}
	return descendants
}

// totalMemoryMB adds up a field of /proc/PID/status, such as VmRSS. A process that has ended counts as 0.
func totalMemoryMB(field string, pids []int) float64 {
	total := 0.0
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), field+":")

		var kib float64
		_, _ = fmt.Sscan(rest, &kib)
		total += kibToMB(kib)
	}
	return total
}

func kibToMB(kib float64) float64 { return kib * 1024 / 1e6 }

// totalCPU adds up the CPU time of live processes. A process that has ended counts as 0.
func totalCPU(pids []int) time.Duration {
	var total time.Duration
	for _, pid := range pids {
		// This is the id that clock_getcpuclockid(3) returns on Linux.
		clock := int32(^pid<<3 | 2)

		var used unix.Timespec
		_ = unix.ClockGettime(clock, &used)
		total += time.Duration(used.Nano())
	}
	return total
}
