// Package proctree finds and ends the processes of a command.
//
// A command's first process leads a session. A process belongs to the command if it is in that
// session, has the command's marker in its environment, or descends from such a process. A bare pid
// is never trusted, since the system reuses them.
package proctree

import (
	"bytes"
	"cmp"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// markerVariable is the name of the variable that holds a command's marker.
const markerVariable = "FX_COMMAND_ID"

const (
	// killTimeout is how long processes may take to die of SIGKILL.
	killTimeout = 5 * time.Second
	// pollInterval spaces the looks at the process table. There is no portable way to wait for a
	// process that is not one's child.
	pollInterval = 10 * time.Millisecond
	// reuseSlack is a time too short for the system to come round to a pid again.
	reuseSlack = 2 * time.Second
)

// MarkerEntry returns the entry to put in a command's environment. The marker is any text that is
// unique to the command. Descendants inherit it, so it identifies even those that have left the
// command's session and lost their parent.
func MarkerEntry(marker string) string {
	return markerVariable + "=" + marker
}

// hasMarker reports whether a process has the marker in its environment.
func hasMarker(pid int, marker string) bool {
	return bytes.Contains(readEnviron(pid), []byte(MarkerEntry(marker)+"\x00"))
}

// Instant is a point in time on the clock that the system uses for the start of a process.
type Instant time.Duration

// Identity tells a process from every other that had, or will have, its pid.
type Identity struct {
	PID   int     `json:"pid"`
	Start Instant `json:"start"`
}

// process is a row of the system's process table.
type process struct {
	Identity
	parent  int
	session int
	zombie  bool
	stopped bool
}

// Tree identifies the processes of one command. Its JSON is stored.
type Tree struct {
	// Leader is the command's first process, whose pid is also the id of the session.
	Leader Identity `json:"leader"`
	// Known is the last moment at which the session was known to be the command's.
	Known Instant `json:"known"`
	// Marker is what was given to MarkerEntry. If it is empty, processes that have detached
	// themselves are left alone.
	Marker string `json:"marker,omitempty"`
}

// Of returns the tree of a child that leads a session. The child must not have been waited for, so
// that its pid is still its own.
func Of(pid int, marker string) Tree {
	leader, _ := inspect(pid)
	return Tree{
		Leader: Identity{PID: pid, Start: leader.Start},
		Known:  Now(),
		Marker: marker,
	}
}

// Terminate asks the processes of the trees to end, and kills those that are left after grace. A
// grace of 0 kills them at once. It reports whether all are gone.
func Terminate(grace time.Duration, trees ...Tree) bool {
	if len(trees) == 0 {
		return true
	}
	members := findMembers(listProcesses(), trees, nil)

	if grace > 0 {
		// A stopped process cannot act on SIGTERM until it is continued.
		signalAll(members, syscall.SIGTERM, syscall.SIGCONT)

		deadline := time.Now().Add(grace)
		for len(members) > 0 && time.Now().Before(deadline) {
			time.Sleep(pollInterval)
			members = findMembers(listProcesses(), trees, members)
		}
	}

	// The signal is repeated, since members may have forked in the meantime.
	deadline := time.Now().Add(killTimeout)
	for len(members) > 0 && time.Now().Before(deadline) {
		signalAll(members, syscall.SIGKILL)
		time.Sleep(pollInterval)
		members = findMembers(listProcesses(), trees, members)
	}
	return len(members) == 0
}

// Continue sends SIGCONT to each stopped process that has all of the texts in its arguments. There, a NUL
// follows each argument.
func Continue(texts ...string) {
	for _, p := range listProcesses() {
		if !p.stopped {
			continue
		}

		arguments := readArguments(p.PID)
		isMissing := func(text string) bool { return !bytes.Contains(arguments, []byte(text)) }
		if !slices.ContainsFunc(texts, isMissing) {
			_ = unix.Kill(p.PID, syscall.SIGCONT) // The process may have just ended.
		}
	}
}

// signalAll sends the signals to each member in turn.
//
// Parents must come first. Otherwise a shell could see its child die, and run its next command
// before its own signal arrives. Freezing everyone first is no substitute: a shell with job control
// goes on when its child is frozen.
func signalAll(members []Identity, signals ...syscall.Signal) {
	for _, member := range members {
		for _, signal := range signals {
			_ = unix.Kill(member.PID, signal) // The process may have just ended.
		}
	}
}

// findMembers returns the live members of the trees, parents before their children. Those that were
// found earlier stay members, even if they have since lost their parent.
func findMembers(table []process, trees []Tree, earlier []Identity) []Identity {
	isMember := map[int]bool{}
	for _, tree := range trees {
		ownsSession := tree.ownsSession(table)
		for _, p := range table {
			inSession := ownsSession && p.session == tree.Leader.PID
			if inSession || tree.hasMarked(p) || slices.Contains(earlier, p.Identity) {
				isMember[p.PID] = true
			}
		}
	}
	addDescendants(isMember, table)

	self := unix.Getpid()
	var members []process
	for _, p := range table {
		if isMember[p.PID] && !p.zombie && p.PID != self {
			members = append(members, p)
		}
	}
	return parentsFirst(members)
}

// addDescendants adds the children of members to the set, until there are no more.
func addDescendants(isMember map[int]bool, table []process) {
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			if isMember[p.parent] && !isMember[p.PID] {
				isMember[p.PID] = true
				grew = true
			}
		}
	}
}

// parentsFirst orders processes by how many of their ancestors are among them.
func parentsFirst(family []process) []Identity {
	parentOf := map[int]int{}
	identities := make([]Identity, len(family))
	for i, p := range family {
		parentOf[p.PID] = p.parent
		identities[i] = p.Identity
	}

	// The table is not read in one instant, so it can show a cycle. The bound ends that.
	depth := func(pid int) int {
		n := 0
		for parentOf[pid] != 0 && n < len(family) {
			pid = parentOf[pid]
			n++
		}
		return n
	}

	slices.SortFunc(identities, func(a, b Identity) int { return cmp.Compare(depth(a.PID), depth(b.PID)) })
	return identities
}

// ownsSession reports whether the session with the leader's pid is still the command's.
//
// The system reuses that pid only once the session is empty. So if the leader is gone, one member
// from the time when the session was the command's, or with the command's marker, is proof.
func (t Tree) ownsSession(table []process) bool {
	for _, p := range table {
		if p.PID == t.Leader.PID {
			return p.Identity == t.Leader
		}
	}

	for _, p := range table {
		if p.session != t.Leader.PID || p.Start < t.Leader.Start {
			continue
		}
		startedWhileKnown := p.Start <= t.Known+Instant(reuseSlack)
		if startedWhileKnown || t.hasMarked(p) {
			return true
		}
	}
	return false
}

// hasMarked reports whether a process carries the tree's marker. A process that is older than the
// leader cannot, so its environment is not read.
func (t Tree) hasMarked(p process) bool {
	return t.Marker != "" && p.Start >= t.Leader.Start && hasMarker(p.PID, t.Marker)
}
