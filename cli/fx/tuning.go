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
		runtime.AddCleanup(new([32]byte), pace, struct{}{})
	}
}

// firstPercent lets a short run end before its first collection, at 8 MB.
const firstPercent = 200

// pace runs after each collection. A long conversation is mostly text, which is cheap to
// mark, so its heap need not double between two.
func pace(struct{}) {
	const leastRoom, leastPercent = 3 << 20, 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(min(100, max(leastPercent, int(100*leastRoom/(live[0].Value.Uint64()+1)))))
	runtime.AddCleanup(new([32]byte), pace, struct{}{})
}
