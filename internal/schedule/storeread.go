package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/physical"
	"github.com/dovetail/dovetail/internal/vector"
)

// A storeRead is the operator that reads an exchange.
type storeRead struct {
	worker *worker
	store  *store
	reader *shuffle.Reader
	ranges []shuffle.Range // nil for the store's own partitions
}

func (w *worker) newStoreRead(r exec.Resources, written *physical.Output, ranges []shuffle.Range) *storeRead {
	s := w.stores[written.Store]
	return &storeRead{worker: w, store: s, reader: s.NewReader(r), ranges: ranges}
}

func (r *storeRead) rangeOf(partition int) shuffle.Range {
	if r.ranges == nil {
		return shuffle.Whole(partition)
	}
	return r.ranges[partition]
}

// Run implements exec.Operator.
func (r *storeRead) Run(ctx context.Context, partition int, emit vector.Emit) error {
	part := r.rangeOf(partition)
	if r.isOnlyReader(partition) {
		r.worker.spent = append(r.worker.spent, spentRange{r.store, part})
	}
	return r.reader.Read(ctx, r.store.Store, part, emit)
}

// isOnlyReader reports whether no other task reads a partition's range. Ranges that overlap are neighbours.
func (r *storeRead) isOnlyReader(partition int) bool {
	if r.store.readers != 1 || r.worker.rereads {
		return false
	}
	from := r.rangeOf(partition).From
	return r.ranges == nil ||
		(partition == 0 || r.ranges[partition-1].From != from) && (partition == len(r.ranges)-1 || r.ranges[partition+1].From != from)
}

// Size implements join.Sized.
func (r *storeRead) Size(partition int) (size shuffle.Size, known bool) {
	part := r.rangeOf(partition)
	for p := part.From; p < part.To; p++ {
		whole := r.store.Size(p)
		if first, end := part.Rows(whole.Rows); end > first {
			size = size.Plus(shuffle.Size{Rows: end - first, Bytes: int64(float64(whole.Bytes) * float64(end-first) / float64(whole.Rows))})
		}
	}
	return size, true
}

type spentRange struct {
	store *store
	shuffle.Range
}

// releaseSpent frees what the task that has just ended was the only one to read.
func (w *worker) releaseSpent() {
	for _, spent := range w.spent {
		w.committed.Store(true)
		for p := spent.From; p < spent.To; p++ {
			spent.store.Release(p)
		}
	}
	w.spent = w.spent[:0]
}
