package subagent

import (
	"testing"

	"github.com/fx/fx/messages/record"
)

func TestAJobThatNeverBeganRemovesTheWorktreeMadeForIt(t *testing.T) {
	opened := record.Record{Body: &record.WorktreeOpened{}}
	closed := record.Record{Body: &record.WorktreeClosed{}}

	for name, c := range map[string]struct {
		records []record.Record
		want    bool
	}{
		"none was made":               {want: false},
		"killed while it was made":    {records: []record.Record{opened}, want: true},
		"killed while it was removed": {records: []record.Record{opened, closed}, want: true},
	} {
		j := job{task: task{operation: "operation", recovering: true}}
		if got := j.closesWorktree(taskResult{}, c.records); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
