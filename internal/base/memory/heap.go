package memory

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// allowedGarbage returns how much unused heap is not worth a collection under a budget.
func allowedGarbage(budget int64) int64 { return max(budget/32, 4<<20) }

// A heapCharge is the part of a budget that is reserved for the Go heap.
//
// What a holder releases stays in the process until the collector runs and then, slowly, returns it.
// Blocks do not make the collector run, so they could fill the budget on top of that stale memory.
type heapCharge struct {
	now  atomic.Int64
	peak atomic.Int64 // since the heap was last returned to the system

	returning sync.Mutex
}

func (h *heapCharge) add(n int64) {
	if now := h.now.Add(n); now > h.peak.Load() {
		h.peak.Store(now) // It is an estimate, so a race that loses a little does no harm.
	}
}

// convert takes back a reservation that has become a block, and so was never on the heap.
func (h *heapCharge) convert(n int64) {
	h.now.Add(-n)
	h.peak.Store(max(h.peak.Load()-n, h.now.Load()))
}

func (h *heapCharge) staleBytes() int64 { return h.peak.Load() - h.now.Load() }

// fit gives the heap's stale memory back to the system if there is more of it than room, and at least so much.
func (h *heapCharge) fit(room, least int64) {
	if h.staleBytes() < max(room, least) {
		return
	}
	h.returning.Lock()
	defer h.returning.Unlock()
	stale := h.staleBytes()
	if stale < least { // Another goroutine has just done it.
		return
	}
	// A collection takes time in proportion to the whole heap, which may be that of a much larger program.
	const mostLivePerStale = 8
	if liveHeapBytes() <= mostLivePerStale*stale {
		debug.FreeOSMemory()
	}
	h.peak.Store(h.now.Load())
}

// liveHeapBytes returns what the last collection left on the Go heap.
func liveHeapBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
