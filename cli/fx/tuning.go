//go:build linux || darwin

package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	cmap "github.com/orcaman/concurrent-map"
)

// tune makes the choices that hold for a whole process, and that the engine therefore
// cannot make for a program which embeds it.
func tune(userPacesGC bool) {
	// Proto.Actor's registry is 1,024 of these maps. With 32 shards in each, making it takes 7 ms.
	cmap.SHARD_COUNT = 1
	if !userPacesGC {
		debug.SetGCPercent(firstPercent)
		runtime.AddCleanup(new([32]byte), pace, growth{})
	}
}

// firstPercent lets a short run end before its first collection, at 8 MB.
const firstPercent = 200

// growth tells loading, when there is little to free, from the steps of a conversation.
type growth struct {
	// mark is passed if a third of what is allocated until the next collection stays.
	mark uint64
	// passed counts the collections in a row at which it was.
	passed int
}

// pace runs after each collection. A long conversation is mostly text, which is cheap to
// mark, so its heap need not double between two.
func pace(g growth) {
	const leastRoom, leastPercent = 2 << 20, 10
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live, percent := sample[0].Value.Uint64()+1, uint64(100)
	if g.passed++; live < g.mark {
		g.passed = 0
	}
	if g.passed < 4 {
		percent = min(percent, max(leastPercent, 100*leastRoom/live))
	}
	g.mark = live + live*percent/300
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([32]byte), pace, g)
}
