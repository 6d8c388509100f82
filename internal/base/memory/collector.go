package memory

import (
	"runtime"
	"runtime/debug"
)

const (
	// smallBudget is the size up to which garbage that waits for the collector could be much of the process.
	smallBudget = 512 << 20

	// Percentages of the live heap that may be garbage. Below the least, collecting would take too much of the time.
	usualGCPercent   = 100
	thriftyGCPercent = 25
	leastGCPercent   = 10
)

// PaceCollector makes the garbage collector run often enough for garbage to add little to a budget of
// so many bytes. It lasts as long as the process, so it is for a program that owns that.
func PaceCollector(budget int64) { pace(pacing{budget: budget}) }

type pacing struct {
	budget  int64
	percent int // that was set last
}

func pace(p pacing) {
	if percent := gcPercent(p.budget, liveHeapBytes()); percent != p.percent {
		debug.SetGCPercent(percent)
		p.percent = percent
	}
	// The next collection finds this unreachable. It has a pointer, since tiny objects are freed in groups.
	runtime.AddCleanup(new(*byte), pace, p)
}

func gcPercent(budget, live int64) int {
	garbage := allowedGarbage(budget)
	most := int64(usualGCPercent)
	if budget <= smallBudget {
		most = thriftyGCPercent
	}
	return int(min(max(100*garbage/max(live, 1), leastGCPercent), most))
}
