package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// exchange runs the stage of an exchange.
func (e *Execution) exchange(ctx context.Context, n *physical.Node) (written *physical.Output, err error) {
	switch op := n.Op.(*physical.Exchange); {
	case op.Kind == physical.ByRange:
		err = e.exchangeByRange(ctx, n, op)
	case op.Enough > 0:
		err = e.exchangeInOrder(ctx, n, op.Enough)
	default:
		err = e.fill(ctx, n.Inputs[0], &storeSink{routing: routing{Exchange: op}, exchange: n, id: n.ID})
	}
	if err != nil {
		return nil, err
	}
	s := e.stores[n.ID]
	if e.isAlone() {
		if err := s.Seal(); err != nil {
			return nil, err
		}
	}
	written = &physical.Output{Store: n.ID, Sizes: s.Sizes(), HasNulls: s.HasNulls()}
	e.sizesBytes += int64(cap(written.Sizes.Packed))
	partitionRows := profile.NewPartitionSampler(s.Partitions(), e.recordedPartitions())
	for partition, size := range written.Sizes.All() {
		partitionRows.Add(partition, size.Rows)
	}
	partitionRows.AddTo(s.metrics)
	s.metrics.Rows = written.Total().Rows
	s.metrics.Bytes = written.Total().Bytes
	return written, nil
}

// A routing says which partition of a store each row goes to.
type routing struct {
	Exchange *physical.Exchange
	// An exchange by range first holds its rows back in one partition, while it samples that many. Then it has bounds.
	SampleSize int
	Bounds     [][]types.Value
}

// A storeSink writes a stage's rows to a new store.
type storeSink struct {
	routing
	exchange *physical.Node
	id       int
	sampler  *sharedSampler

	execution *Execution
	store     *store
}

func (e *Execution) fill(ctx context.Context, root *physical.Node, s *storeSink) error {
	s.execution = e
	return e.runJob(ctx, job{root: root, owner: s.exchange, tasks: root.Partitioning.Count, sink: s})
}

func (*storeSink) purpose() string { return "an exchange" }

func (s *storeSink) begin() error {
	partitions := s.Exchange.Count
	if s.SampleSize > 0 {
		partitions = 1
	}
	s.store = s.execution.newStore(s.id, s.exchange, partitions)
	kind := s.Exchange.Kind
	if s.execution.isAlone() && (kind == physical.ByHash || kind == physical.Everywhere && !join.MayLeaveInPlace(s.store.Layout())) {
		s.store.KeepNarrow()
	}
	return nil
}

// partitioner returns a worker's, or nil if all rows go to the first partition.
func (s *storeSink) partitioner(w *worker, r exec.Resources) (shuffle.Partitioner, error) {
	switch op, columns := s.Exchange, s.exchange.Columns; {
	case s.SampleSize > 0:
		return s.sampler, nil
	case op.Kind == physical.ByRange:
		return sort.NewByRange(r, columns, op.Order, s.Bounds)
	case op.Kind == physical.ByHash && op.Hash == dataset.SparkHash:
		return shuffle.NewByBucket(r, columns, op.Keys, op.Count)
	case op.Kind == physical.ByHash:
		return shuffle.NewByHash(r, columns, op.Keys, op.Count, op.Seed)
	case op.Kind == physical.Unchanged:
		return &byTask{worker: w}, nil
	case op.Kind == physical.RoundRobin:
		return &shuffle.RoundRobin{Count: op.Count}, nil
	}
	return nil, nil
}

// byTask sends rows to the partition whose number is that of the task which made them.
type byTask struct {
	worker     *worker
	partitions []uint32
}

// Assign implements shuffle.Partitioner.
func (t *byTask) Assign(b *vector.Batch) ([]uint32, error) {
	t.partitions = t.partitions[:0]
	for range b.Len {
		t.partitions = append(t.partitions, uint32(t.worker.task))
	}
	return t.partitions, nil
}

func (s *storeSink) delegate(a *assignment) (order, error) {
	const leastSample = 8
	partitions, order := s.Exchange.Count, s.routing
	if s.SampleSize > 0 { // The rows that a task holds back are a partition, so that they can be read without any other file.
		partitions, order.SampleSize = len(a.Spans), max(s.SampleSize/len(a.Spans), leastSample)
	}
	s.store = s.execution.newStore(s.id, s.exchange, partitions)
	s.store.prefixes, s.store.isAway = []string{a.Prefix}, true
	return order, nil
}

func (r routing) fulfil(ctx context.Context, a *attempt) error {
	s := &storeSink{routing: r, exchange: a.Owner, execution: a.Execution}
	return s.sampling(func() error {
		if err := a.runInto(ctx, s); err != nil {
			return err
		}
		if s.sampler != nil {
			a.report.Sample = s.sampler.Sample()
		}
		return a.handOver(ctx, s.store)
	})
}

func (s *storeSink) absorb(_ context.Context, task int, r *report) error {
	if s.SampleSize > 0 {
		r.Rows.From, r.Rows.To = task, task+1
		if err := s.sampler.Merge(r.Sample); err != nil {
			return err
		}
	}
	s.store.files = append(s.store.files, r.Rows)
	return s.store.Declare(r.Rows.From, r.Summary)
}

func (s *storeSink) drain(ctx context.Context, w *worker, r exec.Resources) error {
	partitioner, err := s.partitioner(w, r)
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
	return e.writeInOrder(n, e.newStore(n.ID, n, 1), func(write vector.Emit) error {
		return e.deliver(ctx, n.Inputs[0], n, exec.Span{Take: enough}, write)
	})
}

// writeInOrder fills a store of one partition with what run writes, from one goroutine at a time.
func (e *Execution) writeInOrder(owner *physical.Node, s *store, run func(write vector.Emit) error) error {
	r := e.newResources("an exchange", vector.BatchBytes)
	defer e.settle(owner, r)
	writer, err := s.NewWriter(r)
	if err != nil {
		return err
	}
	defer writer.Close()
	return run(func(b *vector.Batch) error { return writer.Write(b, nil) })
}
