// Package proctree finds and ends the processes of a command. A bare pid is never
// trusted, since the system reuses them.
package proctree

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// MarkerVariable is put in a command's environment, where it gives away the
// descendants that left both its session and its family.
const MarkerVariable = "FX_COMMAND_ID"

const (
	killPatience = 5 * time.Second
	// There is no portable way to wait for a process that is not one's child.
	recheckEvery = 10 * time.Millisecond
	// reuseSlack is a time too short for the system to come round to a pid again.
	reuseSlack = 2 * time.Second
)

// Instant is a point in time on the clock that process start times use.
type Instant time.Duration

// Identity tells a process from every other that had, or will have, its pid.
type Identity struct {
	PID   int     `json:"pid"`
	Start Instant `json:"start"`
}

type process struct {
	Identity
	parent  int
	session int
	zombie  bool
}

// Tree is the processes of one command, whose first process leads a session.
type Tree struct {
	Leader Identity `json:"leader"`
	// Known is the last moment at which the session was known to be the command's.
	Known Instant `json:"known"`
	// Marker is the value of MarkerVariable. Without it, processes that detached
	// themselves are left alone.
	Marker string `json:"marker,omitempty"`
}

// Of returns the tree of a child that has not been waited for.
func Of(pid int, marker string) Tree {
	leader, _ := inspect(pid)
	return Tree{Leader: Identity{PID: pid, Start: leader.Start}, Known: Now(), Marker: marker}
}

// Terminate asks the processes of the trees to end, and kills those that are
// left after grace. It reports whether all are gone.
func Terminate(grace time.Duration, trees ...Tree) bool {
	var members []Identity
	remain := func() bool {
		members = find(list(), trees, members)
		return len(members) > 0
	}
	if len(trees) == 0 || !remain() {
		return true
	}
	if grace > 0 {
		signal(members, syscall.SIGTERM, syscall.SIGCONT)
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
			time.Sleep(recheckEvery)
			if !remain() {
				return true
			}
		}
	}
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); {
		signal(members, syscall.SIGKILL)
		time.Sleep(recheckEvery)
		if !remain() {
			return true
		}
	}
	return false
}

// signal relies on parents coming first. Otherwise a shell could see its child die
// and run its next command before its own signal arrives. Freezing everyone first
// is no substitute: a shell with job control goes on when its child is frozen.
func signal(members []Identity, signals ...syscall.Signal) {
	for _, member := range members {
		for _, sig := range signals {
			_ = unix.Kill(member.PID, sig) // it may have just ended
		}
	}
}

// find returns the live members of the trees, parents before their children.
// Those found earlier stay members even if they have since lost their parent.
func find(all []process, trees []Tree, earlier []Identity) []Identity {
	inside := map[int]bool{}
	for _, tree := range trees {
		session := tree.holdsSession(all)
		for _, p := range all {
			marked := tree.Marker != "" && p.Start >= tree.Leader.Start && hasMarker(p.PID, tree.Marker)
			if session && p.session == tree.Leader.PID || marked || slices.Contains(earlier, p.Identity) {
				inside[p.PID] = true
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, p := range all {
			if inside[p.parent] && !inside[p.PID] {
				inside[p.PID], grew = true, true
			}
		}
	}
	return parentsFirst(slices.DeleteFunc(all, func(p process) bool { return !inside[p.PID] || p.zombie || p.PID == unix.Getpid() }))
}

func parentsFirst(family []process) []Identity {
	parents := map[int]int{}
	for _, p := range family {
		parents[p.PID] = p.parent
	}
	depth := func(p process) (depth int) {
		for pid := p.PID; parents[pid] != 0 && depth < len(family); pid = parents[pid] {
			depth++
		}
		return depth
	}
	slices.SortFunc(family, func(a, b process) int { return depth(a) - depth(b) })
	members := make([]Identity, len(family))
	for i, p := range family {
		members[i] = p.Identity
	}
	return members
}

// holdsSession reports whether the session with the leader's pid is still the
// command's. The system reuses that pid only once the session is empty, so one
// member from the time when it was ours, or with our marker, is proof.
func (t Tree) holdsSession(all []process) bool {
	if i := slices.IndexFunc(all, func(p process) bool { return p.PID == t.Leader.PID }); i >= 0 {
		return all[i].Identity == t.Leader
	}
	return slices.ContainsFunc(all, func(p process) bool {
		return p.session == t.Leader.PID && p.Start >= t.Leader.Start &&
			(p.Start <= t.Known+Instant(reuseSlack) || t.Marker != "" && hasMarker(p.PID, t.Marker))
	})
}
