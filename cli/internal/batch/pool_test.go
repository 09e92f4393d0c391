package batch

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAfterARateLimitRequestsWaitAndThenReturnByDegrees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var p pace
		var entered atomic.Int32

		expect := func(when string, want int32) {
			t.Helper()
			synctest.Wait()
			if got := entered.Load(); got != want {
				t.Fatalf("%s, %d have entered, want %d", when, got, want)
			}
		}

		// Of eight requests, two are refused and the others get through.
		for range 8 {
			p.Enter(ctx)
		}
		p.Leave(5 * time.Second)
		p.Leave(time.Second)
		for range 6 {
			p.Leave(0)
		}

		for range 8 {
			go func() {
				p.Enter(ctx)
				entered.Add(1)
			}()
		}
		time.Sleep(5*time.Second - time.Millisecond)
		expect("during the hold", 0)

		time.Sleep(time.Millisecond)
		expect("after it", 4)

		p.Leave(0)
		expect("after a reply", 6)

		cancel()
		expect("after a cancel", 8)
	})
}
