package proctree

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc on every architecture that Go supports.
const tick = 10 * time.Millisecond

// Now is the time since the machine started.
func Now() Instant {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // cannot fail for this clock
	return Instant(now.Nano())
}

// BootTime is when the machine started.
func BootTime() time.Time { return time.Now().Add(-time.Duration(Now())) }

func list() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func inspect(pid int) (process, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before these fields may hold anything, brackets included.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return process{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(fields[i]))
		return n
	}
	return process{
		Identity: Identity{PID: pid, Start: Instant(time.Duration(number(19)) * tick)},
		parent:   number(1), session: number(3), zombie: fields[0][0] == 'Z',
	}, true
}

func hasMarker(pid int, marker string) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environ, []byte(MarkerVariable+"="+marker+"\x00"))
}
