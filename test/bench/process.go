//go:build linux

package main

import (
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

const longestRun = 10 * time.Minute

// process is a program that has been started, as a child of the harness.
type process struct {
	pid   int
	start time.Time
}

// cost is what a run took. CPU includes the program's commands and helpers.
type cost struct {
	wall, cpu time.Duration
	// memory is the peak of its largest process.
	memory float64
}

// launch has a shell fork the program, since a child of ours would start with our peak memory as
// its own. The fork waits at a gate, so that the shell's time is left out, and falls to us.
func launch(command *exec.Cmd) process {
	gate, open, err := os.Pipe()
	must(err)
	defer open.Close()
	defer gate.Close()
	shell := exec.Command("bash", append([]string{"-c", `(read -r <&3; exec "$@" 3<&-) <&0 &`, "bash"}, command.Args...)...)
	shell.Dir, shell.Env, shell.ExtraFiles = command.Dir, command.Env, []*os.File{gate}
	shell.Stdin, shell.Stdout, shell.Stderr = command.Stdin, command.Stdout, command.Stderr
	must(shell.Run())
	return process{childrenOf(os.Getpid())[0], time.Now()}
}

// wait also ends whatever the program has left behind.
func (p process) wait() (cost, error) {
	limit := time.AfterFunc(longestRun, func() { _ = syscall.Kill(p.pid, syscall.SIGKILL) })
	defer limit.Stop()
	status, usage := collect(p.pid)
	c := cost{wall: time.Since(p.start), memory: float64(usage.Maxrss<<10) / 1e6}
	if c.cpu = cpuIn(usage) + sweep(); status != 0 {
		return c, fmt.Errorf("it ended with wait status %#x", uint32(status))
	}
	return c, nil
}

func collect(pid int) (status syscall.WaitStatus, usage syscall.Rusage) {
	_, _ = syscall.Wait4(pid, &status, 0, &usage) // it is a child, and Go's handlers restart the call
	return status, usage
}

func cpuIn(usage syscall.Rusage) time.Duration {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// sweep kills our descendants, and returns the CPU time that they took.
func sweep() (cpu time.Duration) {
	for pids := childrenOf(os.Getpid()); len(pids) > 0; pids = childrenOf(os.Getpid()) {
		_ = syscall.Kill(pids[0], syscall.SIGKILL)
		_, usage := collect(pids[0])
		cpu += cpuIn(usage)
	}
	return cpu
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list) // a thread may have ended
		for word := range strings.FieldsSeq(string(content)) {
			child, _ := strconv.Atoi(word)
			children = append(children, child)
		}
	}
	return children
}

func descendantsOf(pid int) (all []int) {
	for _, child := range childrenOf(pid) {
		all = append(append(all, child), descendantsOf(child)...)
	}
	return all
}

// megabytes adds up a figure of /proc/PID/status. A process that has ended has none.
func megabytes(figure string, pids []int) (total float64) {
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), figure+":")
		var kilobytes float64
		_, _ = fmt.Sscan(rest, &kilobytes)
		total += kilobytes * 1024 / 1e6
	}
	return total
}

// cpuOf adds up the time that live processes have run.
func cpuOf(pids []int) (total time.Duration) {
	for _, pid := range pids {
		var used unix.Timespec
		_ = unix.ClockGettime(int32(^pid<<3|2), &used) // the clock that clock_getcpuclockid(3) names
		total += time.Duration(used.Nano())
	}
	return total
}
