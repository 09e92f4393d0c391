//go:build linux || darwin

package main

// This file tunes the garbage collector and one library. These settings affect the whole process,
// so the packages below cannot make them: they may be embedded in a program that has its own.

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	cmap "github.com/orcaman/concurrent-map"
)

const (
	// firstGCPercent lets a short run end before its first collection, which then comes at 8 MB.
	firstGCPercent = 200

	// Between two collections the heap may grow by headroomBytes, within these percentages.
	headroomBytes = 2 << 20
	minGCPercent  = 10
	maxGCPercent  = 100

	// A collection reads the stack of every goroutine, so a process with many conversations, such as a batch,
	// gets that headroom once for each goroutinesPerHeadroom that it has.
	goroutinesPerHeadroom = 32
	// One conversation stays below manyGoroutines even with 16 subagents at work, and keeps its heap small.
	manyGoroutines = 128

	// After loadingAfter collections in a row have found the heap growing, fx assumes that a
	// conversation is being loaded.
	loadingAfter = 4

	// The heap is growing if one part in growthShare of what is allocated stays in use. Once fx is loading, one in
	// loadingShare will do, because summing up the records makes more garbage than reading them does.
	growthShare  = 3
	loadingShare = 5
)

// tune applies the settings. It leaves the garbage collector alone if userPacesGC is set, which
// means that the user has set GOGC.
func tune(userPacesGC bool) {
	// The actor library, Proto.Actor, keeps its registry in 1,024 of these maps, and each has this
	// many shards. With the default of 32, making the registry takes 7 ms, which is a fifth of the
	// time to the first model request.
	cmap.SHARD_COUNT = 1

	if !userPacesGC {
		debug.SetGCPercent(firstGCPercent)
		pacer{}.schedule()
	}
}

// pacer keeps the heap of a long conversation from doubling between collections. That heap is
// mostly text, which is cheap to mark, so collecting more often costs little. While a conversation
// is being loaded there is nothing to free, and the usual pace applies.
type pacer struct {
	// growthMark is the size of the live heap from which the next collection counts it as growing.
	growthMark uint64
	// growing counts the collections in a row that found the mark reached.
	growing int
}

// schedule arranges for adjust to be called after the next collection. It does so by attaching a
// cleanup to an object that is garbage at once.
func (p pacer) schedule() { runtime.AddCleanup(new([32]byte), pacer.adjust, p) }

// adjust sets when the next collection happens, from the size of the heap after the last one.
func (p pacer) adjust() {
	live := max(liveHeapBytes(), 1)

	p.growing++
	if live < p.growthMark {
		p.growing = 0
	}

	percent := uint64(maxGCPercent)
	share := uint64(loadingShare)
	if p.growing < loadingAfter {
		share = growthShare
		percent = min(max(100*headroom()/live, minGCPercent), maxGCPercent)
	}
	debug.SetGCPercent(int(percent))

	allowed := live * percent / 100
	p.growthMark = live + allowed/share
	p.schedule()
}

// headroom returns by how many bytes the heap may grow until the next collection.
func headroom() uint64 {
	goroutines := uint64(runtime.NumGoroutine())
	if goroutines < manyGoroutines {
		return headroomBytes
	}
	return headroomBytes * (goroutines / goroutinesPerHeadroom)
}

func liveHeapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
