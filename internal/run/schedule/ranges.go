package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// exchangeByRange holds all rows back while it samples them, and then partitions them by the sample.
func (e *Execution) exchangeByRange(ctx context.Context, n *physical.Node, op *physical.Exchange) error {
	const samplesPerPartition, maxSamples = 20, 1 << 15
	held := &storeSink{routing: routing{Exchange: op, SampleSize: min(samplesPerPartition*op.Count, maxSamples)}, exchange: n, id: -n.ID, execution: e}
	return held.sampling(func() error {
		if err := e.fill(ctx, n.Inputs[0], held); err != nil {
			return err
		}
		return e.fill(ctx, e.readInPieces(held), &storeSink{routing: routing{Exchange: op, Bounds: held.sampler.Bounds(op.Count)}, exchange: n, id: n.ID})
	})
}

// sampling does work while the sink has a sampler, if it needs one.
func (s *storeSink) sampling(work func() error) error {
	if s.SampleSize > 0 {
		r := s.execution.newResources("the sample of a sort", vector.BatchBytes)
		defer s.execution.settle(s.exchange, r)
		sampler, err := sort.NewSampler(r, s.exchange.Columns, s.Exchange.Order, s.SampleSize)
		if err != nil {
			return err
		}
		s.sampler = &sharedSampler{Sampler: sampler}
	}
	return work()
}

// A sharedSampler sees the rows of all workers, and leaves them in one partition.
type sharedSampler struct {
	mu sync.Mutex
	*sort.Sampler
}

func (s *sharedSampler) Assign(b *vector.Batch) ([]uint32, error) {
	if _, err := b.LoadAll(nil); err != nil { // Decoding needs no lock.
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, s.Add(b)
}

// readInPieces returns a node, outside the plan, that reads a store on all workers.
func (e *Execution) readInPieces(written *storeSink) *physical.Node {
	s, read := written.store, &physical.ShuffleRead{}
	for p := range s.Partitions() {
		pieces := int(min(s.Size(p).Bytes/vector.BatchBytes+1, int64(max(8*e.config.Threads/s.Partitions(), 1))))
		for piece := range pieces {
			read.Ranges = append(read.Ranges, shuffle.Range{From: p, To: p + 1, Piece: piece, Pieces: pieces})
		}
	}
	source := &physical.Node{Op: &physical.Exchange{Output: &physical.Output{Store: written.id}}}
	return &physical.Node{Op: read, Inputs: []*physical.Node{source}, Columns: s.Columns(), Partitioning: physical.Partitioning{Count: len(read.Ranges)}}
}
