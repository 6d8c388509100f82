package shuffle

import (
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func manyPartitions() workload {
	return workload{limit: 256 << 20, partitions: 1100, writers: 2, rows: 1500, batchRows: 100, textBytes: shortTexts}
}

func TestASealedStoreKeepsOnlyItsSizesInMemory(t *testing.T) {
	disk := &spilltest.Disk{}
	f := manyPartitions().start(t, disk)
	must(t, inParallel(f.writers, f.write))
	must(t, f.store.Seal())
	must(t, f.store.spillAll())
	if used := f.budget.Used(); used > 2*16*int64(f.partitions) {
		t.Errorf("%d bytes are in use", used)
	}
	ids, err := f.read(t.Context(), f.all())
	must(t, err)
	f.requireComplete(t, ids)

	disk.Flip(f.store.shards[0].indexBlocks[0].Offset)
	if _, err := f.read(t.Context(), f.all()); sqlerr.Class(err) != "SPILL_FAILED" {
		t.Errorf("with the index changed: %v", err)
	}
}

func TestAStoreIsReadWhileItsChainsSpill(t *testing.T) {
	const readers = 10
	f := manyPartitions().start(t, &spilltest.Disk{})
	must(t, inParallel(f.writers, f.write))
	must(t, f.store.Seal())
	parts := make([][]int64, readers)
	must(t, inParallel(readers+1, func(i int) (err error) {
		if i == readers {
			return f.store.spillAll()
		}
		part := Range{From: i * f.partitions / readers, To: (i + 1) * f.partitions / readers}
		parts[i], err = f.read(t.Context(), part)
		return err
	}))
	f.requireComplete(t, slices.Concat(parts...))
}

func TestMorePartitionsThanTheBudgetHasPagesFor(t *testing.T) {
	w := workload{limit: 24 << 20, partitions: 60_000, writers: 1, rows: 100_000, batchRows: 1000}
	f := w.start(t, &spilltest.Disk{})
	must(t, f.write(0))
	ids, err := f.read(t.Context(), f.all())
	must(t, err)
	f.requireComplete(t, ids)
}
