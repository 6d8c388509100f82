package schedule

import (
	"context"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A storeRead is the operator that reads an exchange.
type storeRead struct {
	exec.NopCloser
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
	if read := (finishedRead{r, partition}); r.store.readers == 1 && !r.worker.rereads && !slices.Contains(r.worker.reads, read) {
		r.worker.reads = append(r.worker.reads, read)
	}
	size, _ := r.Size(partition)
	r.worker.bytesRead += size.Bytes
	return r.reader.Read(ctx, r.store.Store, r.rangeOf(partition), emit)
}

// sharersOf returns how many partitions read the range of the given one. They are neighbours.
func (r *storeRead) sharersOf(partition int) int {
	if r.ranges == nil {
		return 1
	}
	from, first, end := r.ranges[partition].From, partition, partition
	for first > 0 && r.ranges[first-1].From == from {
		first--
	}
	for end < len(r.ranges) && r.ranges[end].From == from {
		end++
	}
	return end - first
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

// A finishedRead is a partition of a read that no later task of the stage will ask for.
type finishedRead struct {
	*storeRead
	partition int
}

// A readLedger counts the finished reads of each range of a store that has more to come.
type readLedger struct {
	mu       sync.Mutex
	finished map[storeRange]int
}

type storeRange struct {
	store *store
	from  int
}

// add books a read, and reports whether it was the last of its range.
func (l *readLedger) add(read finishedRead) bool {
	key := storeRange{read.store, read.rangeOf(read.partition).From}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.finished == nil {
		l.finished = map[storeRange]int{}
	}
	l.finished[key]++
	if l.finished[key] < read.sharersOf(read.partition) {
		return false
	}
	delete(l.finished, key)
	return true
}

// releaseSpent frees what the task that has just ended was the last to read.
func (w *worker) releaseSpent() {
	for _, read := range w.reads {
		if !w.ledger.add(read) {
			continue
		}
		w.committed.Store(true)
		spent := read.rangeOf(read.partition)
		for p := spent.From; p < spent.To; p++ {
			read.store.Release(p)
		}
	}
	w.reads = w.reads[:0]
}
