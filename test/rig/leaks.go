package rig

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Processes returns the command lines, by id, of the live processes that stem from
// this rig: its folder is in their arguments or their environment. It finds none
// on a system without /proc.
func (r *Rig) Processes() map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		arguments, _ := os.ReadFile(folder + "/cmdline") // empty for a zombie
		environment, _ := os.ReadFile(folder + "/environ")
		if pid, _ := strconv.Atoi(filepath.Base(folder)); strings.Contains(string(arguments)+string(environment), r.Root+"/") {
			found[pid] = strings.ReplaceAll(string(arguments), "\x00", " ")
		}
	}
	return found
}

// NeedProc skips a test that has to look at other processes, where it cannot.
func (r *Rig) NeedProc() {
	r.Helper()
	if !r.Exists("/proc/self/environ") {
		r.Skip("this system has no /proc")
	}
}

// Keeper returns the id of the rig's keeper.
func (r *Rig) Keeper() int {
	r.Helper()
	r.NeedProc()
	for pid, line := range r.Processes() {
		if strings.HasPrefix(line, r.Binary()+" --fx-internal-keeper") {
			return pid
		}
	}
	r.Fatal("no keeper is running")
	return 0
}

// Memory returns a figure of a live process in bytes: VmHWM is the most that it has
// had resident, and RssAnon what it has now that no file backs.
func (r *Rig) Memory(pid int, figure string) int {
	r.Helper()
	_, rest, _ := strings.Cut(r.Read("/proc/"+strconv.Itoa(pid)+"/status"), figure+":")
	kilobytes, err := strconv.Atoi(strings.Fields(rest)[0])
	r.Must(err)
	return kilobytes << 10
}

// CPU returns the time that the threads of a live process have run.
func (r *Rig) CPU(pid int) (total time.Duration) {
	r.Helper()
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/schedstat")
	for _, path := range threads {
		nanoseconds, err := strconv.Atoi(strings.Fields(r.Read(path))[0])
		r.Must(err)
		total += time.Duration(nanoseconds)
	}
	return total
}

func (r *Rig) checkForLeaks() {
	deadline := time.Now().Add(10 * time.Second)
	for len(r.Processes()) > 0 && !r.Failed() && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	for pid, line := range r.Processes() {
		r.Errorf("process %d was left behind: %s", pid, line)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}
