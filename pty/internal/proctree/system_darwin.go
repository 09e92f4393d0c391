package proctree

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"
)

const zombieState = 5 // SZOMB

// Now is the time of day, which is what macOS records for a process.
func Now() Instant { return Instant(time.Now().UnixNano()) }

// BootTime is when the machine started. If that is unknown, it is now.
func BootTime() time.Time {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Now()
	}
	return time.Unix(boot.Unix())
}

func list() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]process, len(infos))
	for i := range infos {
		all[i] = fromInfo(&infos[i])
	}
	return all
}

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
		parent:   int(info.Eproc.Ppid), session: session, zombie: info.Proc.P_stat == zombieState,
	}
}

func hasMarker(pid int, marker string) bool {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(arguments, []byte(MarkerVariable+"="+marker+"\x00"))
}
