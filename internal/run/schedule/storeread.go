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
	store  *Store
	reader *shuffle.Reader
	ranges []shuffle.Range // one for each of its partitions, or nil if those are the store's
}

func (w *worker) newStoreRead(r exec.Resources, written *physical.Output, ranges []shuffle.Range) *storeRead {
	store := w.execution.stores[written.Store]
	return &storeRead{worker: w, store: store, reader: store.NewReader(r), ranges: ranges}
}

func (r *storeRead) rangeOf(partition int) shuffle.Range {
	if r.ranges == nil {
		return shuffle.Whole(partition)
	}
	return r.ranges[partition]
}

// Run implements exec.Operator.
func (r *storeRead) Run(ctx context.Context, partition int, emit vector.Emit) error {
	w := r.worker
	// The rows are freed when the task ends, and not before, since a join may read them several times in it.
	// They stay if another exchange has them too, or if other tasks come back to this partition.
	mayFree := r.store.readers == 1 && !w.stage.rereads
	read := partitionRead{r, partition}
	if mayFree && !slices.Contains(w.reads, read) {
		w.reads = append(w.reads, read)
	}
	size, _ := r.Size(partition)
	w.bytesRead += size.Bytes
	return r.reader.Read(ctx, r.store.Store, r.rangeOf(partition), emit)
}

// Size implements join.Sized.
func (r *storeRead) Size(partition int) (size shuffle.Size, known bool) {
	part := r.rangeOf(partition)
	for p := part.From; p < part.To; p++ {
		whole := r.store.Size(p)
		first, end := part.Rows(whole.Rows)
		if rows := end - first; rows > 0 {
			bytes := float64(whole.Bytes) * float64(rows) / float64(whole.Rows)
			size = size.Plus(shuffle.Size{Rows: rows, Bytes: int64(bytes)})
		}
	}
	return size, true
}

// readersOf returns how many partitions read the same ones of the store as the given one does. There are several
// where a skewed partition is cut into pieces, or repeated for the other side's pieces. They are neighbours.
func (r *storeRead) readersOf(partition int) int {
	if r.ranges == nil {
		return 1
	}
	from := r.ranges[partition].From
	first := partition
	for first > 0 && r.ranges[first-1].From == from {
		first--
	}
	end := partition
	for end < len(r.ranges) && r.ranges[end].From == from {
		end++
	}
	return end - first
}

// A partitionRead is a partition of a storeRead that no later task of the stage will ask for.
type partitionRead struct {
	operator  *storeRead
	partition int
}

// A readCounter counts the finished reads of each range of a store that has more to come.
// It is safe for concurrent use.
type readCounter struct {
	mu       sync.Mutex
	finished map[storeRange]int
}

type storeRange struct {
	store *Store
	from  int
}

// finish counts a read, and reports whether it was the last of its range.
func (c *readCounter) finish(read partitionRead) (isLast bool) {
	key := storeRange{read.operator.store, read.operator.rangeOf(read.partition).From}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished == nil {
		c.finished = map[storeRange]int{}
	}
	c.finished[key]++
	if c.finished[key] < read.operator.readersOf(read.partition) {
		return false
	}
	delete(c.finished, key)
	return true
}

// freeFinishedReads frees the rows that the task which has just ended was the last to read.
// So a stage's output takes over the memory of its input as it goes.
func (w *worker) freeFinishedReads() {
	for _, read := range w.reads {
		isLast := w.stage.reads.finish(read)
		if !isLast {
			continue
		}
		w.stage.irreversible.Store(true)
		finished := read.operator.rangeOf(read.partition)
		for p := finished.From; p < finished.To; p++ {
			read.operator.store.Release(p)
		}
	}
	w.reads = w.reads[:0]
}
