package proctree

import (
	"time"

	"golang.org/x/sys/unix"
)

// These are SSTOP and SZOMB in sys/proc.h.
const (
	stoppedState = 4
	zombieState  = 5
)

// Now returns the time of day, which is how macOS records the start of a process.
func Now() Instant {
	return Instant(time.Now().UnixNano())
}

// BootTime returns when the machine started. If that is unknown it returns the present, so that
// callers treat every saved process as one from before a restart.
func BootTime() time.Time {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Now()
	}
	return time.Unix(boot.Unix())
}

func listProcesses() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")

	table := make([]process, len(infos))
	for i := range infos {
		table[i] = fromInfo(&infos[i])
	}
	return table
}

// inspect returns the process with a pid, or false if there is none.
func inspect(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromInfo(info), true
}

func fromInfo(info *unix.KinfoProc) process {
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid)

	return process{
		Identity: Identity{PID: pid, Start: Instant(info.Proc.P_starttime.Nano())},
		parent:   int(info.Eproc.Ppid),
		session:  session,
		zombie:   info.Proc.P_stat == zombieState,
		stopped:  info.Proc.P_stat == stoppedState,
	}
}

// readEnviron returns the arguments and the environment of a process, with a NUL after each entry.
// It returns nothing for a process that is gone or belongs to another user.
func readEnviron(pid int) []byte {
	environ, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environ
}

// readArguments returns the arguments of a process, with a NUL after each. Its environment follows them.
func readArguments(pid int) []byte { return readEnviron(pid) }
