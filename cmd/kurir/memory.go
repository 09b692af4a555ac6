package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// leastHeap leaves room, under 512 MB, for the two Pebble caches and the binary.
const leastHeap = 256 << 20

// paceCollector lets a small heap grow fourfold between collections, which saves
// CPU, and a large one by two fifths, which saves memory. Go has no setting for
// that: a fixed limit would have it collect without end once the live heap passed it.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(300)
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for tick := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-tick {
		metrics.Read(inUse)
		live := int64(inUse[0].Value.Uint64() + inUse[1].Value.Uint64())
		debug.SetMemoryLimit(max(leastHeap, live*7/5+leastHeap/8))
	}
}
