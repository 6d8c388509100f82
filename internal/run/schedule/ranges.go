package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// exchangeByRange runs two jobs. The first stores all rows as they come and samples them, and the second
// partitions them by the bounds that the sample gives. So the input is computed once.
func (e *Execution) exchangeByRange(ctx context.Context, job *Job, op *physical.Exchange) error {
	const (
		samplesPerPartition = 20
		maxSamples          = 1 << 15
	)
	n := job.Owner
	// No exchange has a negative ID, so this store has no readers, and goes before the next stage.
	unsorted := -n.ID
	first := e.newStoreSink(unsorted, n, routing{Exchange: op, SampleSize: min(samplesPerPartition*op.Count, maxSamples)})
	if err := first.openSampler(); err != nil {
		return err
	}
	defer first.closeSampler()
	if err := e.runJob(ctx, job, first); err != nil {
		return err
	}
	second := e.newStoreSink(n.ID, n, routing{Exchange: op, Bounds: first.sampler.Bounds(op.Count)})
	return e.runJob(ctx, e.newJob(e.readInPieces(unsorted), n), second)
}

// readInPieces returns a node, outside the plan, that reads a store in enough tasks to keep all workers busy.
func (e *Execution) readInPieces(id int) *physical.Node {
	const piecesPerThread = 8
	store := e.stores[id]
	maxPieces := max(piecesPerThread*e.config.Threads/store.Partitions(), 1)
	var ranges []shuffle.Range
	for p := range store.Partitions() {
		batches := store.Size(p).Bytes/vector.BatchBytes + 1
		pieces := int(min(batches, int64(maxPieces)))
		for piece := range pieces {
			ranges = append(ranges, shuffle.Range{From: p, To: p + 1, Piece: piece, Pieces: pieces})
		}
	}
	exchange := &physical.Node{Op: &physical.Exchange{Output: &physical.Output{Store: id}}}
	return &physical.Node{
		Op:           &physical.ShuffleRead{Ranges: ranges},
		Inputs:       []*physical.Node{exchange},
		Columns:      store.Columns(),
		Partitioning: physical.Partitioning{Count: len(ranges)},
	}
}

// A sharedSampler sees the rows of all workers, and leaves them in one partition.
type sharedSampler struct {
	mu sync.Mutex
	*sort.Sampler
	resources exec.Resources
}

// openSampler gives the sink its sampler. If it succeeds, closeSampler must follow.
func (s *storeSink) openSampler() error {
	r := s.execution.newResources("the sample of a sort", vector.BatchBytes)
	sampler, err := sort.NewSampler(r, s.exchange.Columns, s.routing.Exchange.Order, s.routing.SampleSize)
	if err != nil {
		freeResources(r)
		return err
	}
	s.sampler = &sharedSampler{Sampler: sampler, resources: r}
	return nil
}

func (s *storeSink) closeSampler() { s.execution.closeResources(s.exchange.ID, s.sampler.resources) }

// Assign implements shuffle.Partitioner.
func (s *sharedSampler) Assign(b *vector.Batch) ([]uint32, error) {
	if _, err := b.LoadAll(nil); err != nil { // Decoding needs no lock.
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, s.Add(b)
}
