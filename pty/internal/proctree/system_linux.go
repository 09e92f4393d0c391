package proctree

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

// These are the indexes of fields in /proc/PID/stat, counted from the one after the name.
const (
	stateField     = 0
	parentField    = 1
	sessionField   = 3
	startTimeField = 19
)

// Now returns the time since the machine started, which is how Linux records the start of a process.
func Now() Instant {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // It cannot fail for this clock.
	return Instant(now.Nano())
}

// BootTime returns when the machine started.
func BootTime() time.Time {
	return time.Now().Add(-time.Duration(Now()))
}

func listProcesses() []process {
	entries, _ := os.ReadDir("/proc")

	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, ok := inspect(pid); ok {
			table = append(table, p)
		}
	}
	return table
}

// inspect returns the process with a pid, or false if there is none.
func inspect(pid int) (process, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")

	// The name is in parentheses and may hold anything, parentheses included.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := bytes.Fields(afterName)
	if len(fields) <= startTimeField {
		return process{}, false
	}

	number := func(field int) int {
		n, _ := strconv.Atoi(string(fields[field]))
		return n
	}
	start := time.Duration(number(startTimeField)) * clockTick
	return process{
		Identity: Identity{PID: pid, Start: Instant(start)},
		parent:   number(parentField),
		session:  number(sessionField),
		zombie:   fields[stateField][0] == 'Z',
		stopped:  fields[stateField][0] == 'T',
	}, true
}

// readEnviron returns the environment of a process, with a NUL after each entry. It returns nothing
// for a process that is gone or belongs to another user.
func readEnviron(pid int) []byte {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environ
}

// readArguments returns the arguments of a process, with a NUL after each.
func readArguments(pid int) []byte {
	arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return arguments
}
