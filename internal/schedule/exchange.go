package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/physical"
	"github.com/dovetail/dovetail/internal/vector"
)

// exchange runs the stage of an exchange.
func (e *Execution) exchange(ctx context.Context, n *physical.Node) (written *physical.Output, err error) {
	switch op := n.Op.(*physical.Exchange); {
	case op.Kind == physical.ByRange:
		err = e.exchangeByRange(ctx, n, op)
	case op.Enough > 0:
		err = e.exchangeInOrder(ctx, n, op.Enough)
	default:
		err = e.fill(ctx, n.Inputs[0], &storeSink{exchange: n, id: n.ID, partitions: op.Count, partitioner: partitionerOf(n, op)})
	}
	if err != nil {
		return nil, err
	}
	s := e.stores[n.ID]
	written = &physical.Output{Store: n.ID, Sizes: make([]shuffle.Size, s.Partitions()), HasNulls: s.HasNulls()}
	for p := range written.Sizes {
		written.Sizes[p] = s.Size(p)
		s.metrics.PartitionRows = append(s.metrics.PartitionRows, written.Sizes[p].Rows)
	}
	s.metrics.Rows, s.metrics.Bytes = s.Total().Rows, s.Total().Bytes
	return written, nil
}

// A newPartitioner returns a worker's partitioner, or nil if all rows go to the first partition.
type newPartitioner func(r exec.Resources) (shuffle.Partitioner, error)

func partitionerOf(n *physical.Node, op *physical.Exchange) newPartitioner {
	return func(r exec.Resources) (shuffle.Partitioner, error) {
		switch op.Kind {
		case physical.ByHash:
			if op.Hash == dataset.SparkHash {
				return shuffle.NewByBucket(r, n.Columns, op.Keys, op.Count)
			}
			return shuffle.NewByHash(r, n.Columns, op.Keys, op.Count, op.Seed)
		case physical.RoundRobin:
			return &shuffle.RoundRobin{Count: op.Count}, nil
		}
		return nil, nil
	}
}

// A storeSink writes a stage's rows to a new store.
type storeSink struct {
	exchange    *physical.Node
	id          int
	partitions  int
	partitioner newPartitioner

	execution *Execution
	store     *store
}

func (e *Execution) fill(ctx context.Context, root *physical.Node, s *storeSink) error {
	s.execution = e
	return e.runJob(ctx, job{root: root, owner: s.exchange, tasks: root.Partitioning.Count, sink: s})
}

func (*storeSink) purpose() string { return "an exchange" }

func (s *storeSink) begin() error {
	s.store = s.execution.newStore(s.id, s.exchange, s.partitions)
	return nil
}

func (s *storeSink) drain(ctx context.Context, w *worker, r exec.Resources) error {
	partitioner, err := s.partitioner(r)
	if err != nil {
		return err
	}
	writer, err := s.store.NewWriter(r)
	if err != nil {
		return err
	}
	defer writer.Close()
	return w.eachPartition(ctx, func(b *vector.Batch) (err error) {
		var partitions []uint32
		if partitioner != nil {
			if partitions, err = partitioner.Assign(b); err != nil {
				return err
			}
		}
		return writer.Write(b, partitions)
	})
}

// exchangeInOrder writes the first rows of the input, in its order.
func (e *Execution) exchangeInOrder(ctx context.Context, n *physical.Node, enough int64) error {
	s := e.newStore(n.ID, n, 1)
	r := e.newResources("an exchange", vector.BatchBytes)
	defer e.settle(n, r)
	writer, err := s.NewWriter(r)
	if err != nil {
		return err
	}
	defer writer.Close()
	return e.deliver(ctx, n.Inputs[0], n, exec.Span{Take: enough}, func(b *vector.Batch) error { return writer.Write(b, nil) })
}

// exchangeByRange holds all rows back while it samples them, and then partitions them by the sample.
func (e *Execution) exchangeByRange(ctx context.Context, n *physical.Node, op *physical.Exchange) error {
	const samplesPerPartition, maxSamples = 20, 1 << 15
	r := e.newResources("the sample of a sort", vector.BatchBytes)
	defer e.settle(n, r)
	sampler, err := sort.NewSampler(r, n.Columns, op.Order, min(samplesPerPartition*op.Count, maxSamples))
	if err != nil {
		return err
	}
	held := &storeSink{exchange: n, id: -n.ID, partitions: 1}
	shared := &sharedSampler{sampler: sampler}
	held.partitioner = func(exec.Resources) (shuffle.Partitioner, error) { return shared, nil }
	if err := e.fill(ctx, n.Inputs[0], held); err != nil {
		return err
	}
	bounds := sampler.Bounds(op.Count)
	return e.fill(ctx, e.readInPieces(held), &storeSink{
		exchange: n, id: n.ID, partitions: op.Count,
		partitioner: func(r exec.Resources) (shuffle.Partitioner, error) {
			return sort.NewByRange(r, n.Columns, op.Order, bounds)
		},
	})
}

// A sharedSampler sees the rows of all workers, and leaves them in one partition.
type sharedSampler struct {
	mu      sync.Mutex
	sampler *sort.Sampler
}

func (s *sharedSampler) Assign(b *vector.Batch) ([]uint32, error) {
	if _, err := b.LoadAll(nil); err != nil { // Decoding needs no lock.
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, s.sampler.Add(b)
}

// readInPieces returns a node, outside the plan, that reads a store of one partition on all workers.
func (e *Execution) readInPieces(written *storeSink) *physical.Node {
	pieces := int(min(written.store.Total().Bytes/vector.BatchBytes+1, int64(8*e.planner.Config().Threads)))
	read := &physical.ShuffleRead{}
	for piece := range pieces {
		read.Ranges = append(read.Ranges, shuffle.Range{To: 1, Piece: piece, Pieces: pieces})
	}
	source := &physical.Node{Op: &physical.Exchange{Output: &physical.Output{Store: written.id}}}
	return &physical.Node{Op: read, Inputs: []*physical.Node{source}, Columns: written.exchange.Columns, Partitioning: physical.Partitioning{Count: pieces}}
}
