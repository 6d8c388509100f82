package memory

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func forcedCollections() uint64 {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestReleasedHeapIsReturnedOnlyWhenBlocksNeedItsRoom(t *testing.T) {
	const limit, onHeap = 64 << 20, 32 << 20
	budget := NewBudget(limit)
	defer budget.Trim()
	holder := budget.NewAccount("a test")
	if err := holder.Reserve(onHeap); err != nil {
		t.Fatal(err)
	}
	holder.Close()

	account := budget.NewAccount("a test")
	defer account.Close()
	runtime.GC()
	before := forcedCollections()
	fillTo := func(bytes int64) {
		for account.Used() < bytes {
			if _, err := account.Alloc(slabSize); err != nil {
				t.Fatal(err)
			}
		}
	}
	fillTo(limit - onHeap - slabSize)
	if n := forcedCollections() - before; n != 0 {
		t.Errorf("%d collections while both fit", n)
	}
	fillTo(limit)
	if n := forcedCollections() - before; n != 1 {
		t.Errorf("%d collections, want 1", n)
	}
}

func TestAReservationThatBecomesABlockLeavesNothingStale(t *testing.T) {
	const size = 16 << 20
	budget := NewBudget(size)
	account := budget.NewAccount("a test")
	if err := account.Reserve(size); err != nil {
		t.Fatal(err)
	}
	if _, err := account.AllocReserved(size); err != nil {
		t.Fatal(err)
	}
	account.Close()
	if now, stale := budget.heap.now.Load(), budget.heap.staleBytes(); now != 0 || stale != 0 {
		t.Errorf("%d bytes count as heap, and %d as stale", now, stale)
	}
}

func TestGarbageIsASmallPartOfTheBudget(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		budget, live int64
		percent      int
	}{
		{64 * mib, 0, 25},
		{64 * mib, 25 * mib, 16},
		{256 * mib, 200 * mib, 10},
		{1024 * mib, 10 * mib, 100},
		{1024 * mib, 128 * mib, 25},
	} {
		if got := gcPercent(c.budget, c.live); got != c.percent {
			t.Errorf("%d live bytes in a budget of %d: %d%%, want %d%%", c.live, c.budget, got, c.percent)
		}
	}
}
