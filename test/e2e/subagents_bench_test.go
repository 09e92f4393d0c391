package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

func delegating(r *rig.Rig, children int, thinking time.Duration) {
	r.Model.Answer(func(q *request) (all reply) {
		if isChild(q) {
			time.Sleep(thinking)
		}
		if isChild(q) || len(q.Results()) == children {
			return say("done")
		}
		for i := range children {
			all.Calls = append(all.Calls, delegate(fmt.Sprint("task ", i)))
		}
		return all
	})
}

func Benchmark16SlowChildren(b *testing.B) {
	r := rig.Serial(b)
	delegating(r, 16, time.Second)
	r.Binary()
	for b.Loop() {
		rig.Equal(r, "children", r.Ask("go").Statuses(), slices.Repeat([]string{"success"}, 16))
	}
}

func Benchmark200Children(b *testing.B) {
	r := rig.Serial(b)
	delegating(r, 200, 0)
	r.Binary()
	peak := 0.0
	for b.Loop() {
		fx := r.Start("ask", "--json", "go")
		peak = max(peak, fx.PeakMB())
		outcome := fx.Wait().Stdout
		r.Contains(outcome, `"exit_code":0`, `"steps":200`)
		r.Lacks(outcome, `"status":"error"`)
	}
	b.ReportMetric(peak, "peak-MB")
}
