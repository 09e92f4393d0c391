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

// maxStatSize is enough for /proc/PID/stat as far as the start time, whatever the numbers are.
const maxStatSize = 1024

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
	var buffer [maxStatSize]byte
	stat := readStat(pid, buffer[:])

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

// readStat returns /proc/PID/stat, or nothing if the process is gone. Ending a command reads this file for
// each process of the machine, and os.ReadFile would make three times as many system calls.
func readStat(pid int, buffer []byte) []byte {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()

	n, _ := unix.Read(fd, buffer)
	return buffer[:max(n, 0)]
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
