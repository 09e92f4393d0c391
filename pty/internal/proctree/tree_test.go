package proctree

import (
	"slices"
	"testing"
	"time"
)

// The table of processes is made up, since a real pid cannot be reused on demand.
func TestAReusedPidIsNeverTaken(t *testing.T) {
	at := func(pid, parent, session int, seconds time.Duration) process {
		return process{Identity: Identity{pid, Instant(seconds * time.Second)}, parent: parent, session: session}
	}
	const leader = 1 << 30
	tree := Tree{Leader: Identity{leader, Instant(100 * time.Second)}, Known: Instant(100 * time.Second)}
	for name, c := range map[string]struct {
		all  []process
		want []int
	}{
		"parents come first":       {[]process{at(7, 8, 7, 300), at(8, leader, leader, 200), at(leader, 1, leader, 100), at(9, 1, 9, 100)}, []int{leader, 8, 7}},
		"the leader has gone":      {[]process{at(7, 1, leader, 101), at(8, 1, leader, 500)}, []int{7, 8}},
		"its pid leads a stranger": {[]process{at(leader, 1, leader, 900), at(8, leader, leader, 901)}, nil},
		"and that has gone too":    {[]process{at(8, 1, leader, 901)}, nil},
	} {
		var got []int
		for _, member := range find(c.all, []Tree{tree}, []Identity{{8, 1}}) {
			got = append(got, member.PID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
