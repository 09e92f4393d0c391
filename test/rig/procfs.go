package rig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// exitTimeout is how long the processes of a finished test have to end by themselves.
const exitTimeout = 10 * time.Second

// NeedProc skips the test on a system without /proc, where it cannot look at other processes.
func (r *Rig) NeedProc() {
	r.Helper()
	if !r.Exists("/proc/self/environ") {
		r.Skip("this system has no /proc")
	}
}

// Processes returns the command line of each live process that stems from this rig, by process id.
// Such a process has the rig's Root in its arguments or its environment. Without /proc, the result
// is empty.
func (r *Rig) Processes() map[int]string {
	found := map[int]string{}
	for _, pid := range allProcesses() {
		if commandLine := r.commandLine(pid); commandLine != "" {
			found[pid] = commandLine
		}
	}
	return found
}

func allProcesses() []int {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()

	var pids []int
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// commandLine returns the command line of a process, or "" unless it is alive and stems from this rig.
func (r *Rig) commandLine(pid int) string {
	// A zombie has no arguments, nor has a thread of the kernel or a process that has just gone.
	args := readProc(pid, "cmdline")
	if len(args) == 0 {
		return ""
	}

	mark := []byte(r.Root + "/")
	if !bytes.Contains(args, mark) && !bytes.Contains(readProc(pid, "environ"), mark) {
		return ""
	}
	return strings.ReplaceAll(string(args), "\x00", " ")
}

// readProc returns a file of a process, or nothing if it cannot be read. Every test reads one for each
// process of the machine, and os.ReadFile would make three times as many system calls.
func readProc(pid int, name string) []byte {
	fd, err := syscall.Open(procPath(pid, name), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()

	var content []byte
	var buffer [4096]byte
	for {
		n, _ := syscall.Read(fd, buffer[:])
		if n <= 0 {
			return content
		}
		content = append(content, buffer[:n]...)
	}
}

// NoProcesses ends the test if a process that stems from this rig is alive. It does not wait.
func (r *Rig) NoProcesses() {
	r.Helper()
	Equal(r, "live processes", r.Processes(), map[int]string{})
}

// Keeper returns the process id of the keeper, the process in which fx runs commands. It must be running.
func (r *Rig) Keeper() int {
	r.Helper()
	r.NeedProc()
	for pid, commandLine := range r.Processes() {
		if strings.HasPrefix(commandLine, r.Binary()+" --fx-internal-keeper") {
			return pid
		}
	}

	r.Fatal("no keeper is running")
	return 0
}

// checkForLeaks fails the test for each process that outlives it, and kills that process.
func (r *Rig) checkForLeaks() {
	deadline := time.Now().Add(exitTimeout)
	isWorthWaiting := func() bool { return !r.Failed() && time.Now().Before(deadline) }

	// The whole table is read again only when those have gone, in case they have started others.
	left := r.Processes()
	for len(left) > 0 && isWorthWaiting() {
		for pid := range left {
			for r.commandLine(pid) != "" && isWorthWaiting() {
				time.Sleep(pollInterval)
			}
		}
		left = r.Processes()
	}

	for pid, commandLine := range left {
		r.Errorf("process %d was left behind: %s", pid, commandLine)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// Memory returns a field of /proc/PID/status in bytes. "VmHWM" is the most that the process has
// had resident, and "RssAnon" is what it has resident that no file backs.
func (r *Rig) Memory(pid int, field string) int {
	r.Helper()
	size, err := readMemory(pid, field)
	r.Must(err)
	return size
}

func readMemory(pid int, field string) (int, error) {
	status, err := os.ReadFile(procPath(pid, "status"))
	if err != nil {
		return 0, err
	}

	_, rest, found := strings.Cut(string(status), field+":")
	if !found {
		return 0, fmt.Errorf("the status of process %d has no %s", pid, field)
	}
	kilobytes, err := strconv.Atoi(strings.Fields(rest)[0])
	return kilobytes << 10, err
}

// PeakMB waits for the process to end, and returns the most memory that it had resident. It polls
// /proc, because the figure that wait(2) reports includes the parent's memory at the fork.
func (p *Process) PeakMB() float64 {
	peak := 0
	for {
		if size, err := readMemory(p.PID(), "VmHWM"); err == nil {
			peak = size
		}

		select {
		case <-p.ended:
			return float64(peak) / 1e6
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// CPU returns how long the threads of a live process have run.
func (r *Rig) CPU(pid int) time.Duration {
	r.Helper()
	threads, err := filepath.Glob(procPath(pid, "task/*/schedstat"))
	r.Must(err)

	var total time.Duration
	for _, path := range threads {
		nanoseconds, err := strconv.Atoi(strings.Fields(r.Read(path))[0])
		r.Must(err)
		total += time.Duration(nanoseconds)
	}
	return total
}

func procPath(pid int, name string) string {
	return "/proc/" + strconv.Itoa(pid) + "/" + name
}
