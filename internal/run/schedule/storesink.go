package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A routing says which partition of a store each row goes to. It is the SinkSpec of a storeSink.
type routing struct {
	Exchange *physical.Exchange
	// An exchange by range has two passes. The first has a SampleSize, and keeps the rows in one partition
	// while it samples that many. The second has the Bounds that came of the sample.
	SampleSize int
	Bounds     [][]types.Value
}

func (r routing) samples() bool { return r.SampleSize > 0 }

// A storeSink writes a job's rows to a new store, which the execution owns.
type storeSink struct {
	execution *Execution
	id        int            // of the store
	exchange  *physical.Node // gives the columns, and has the metrics
	routing   routing
	sampler   *sharedSampler // only if the routing samples

	store *Store // nil until it begins
}

func (e *Execution) newStoreSink(id int, exchange *physical.Node, routing routing) *storeSink {
	return &storeSink{execution: e, id: id, exchange: exchange, routing: routing}
}

func (*storeSink) purpose() string { return "an exchange" }

func (s *storeSink) openStore(partitions int) {
	s.store = s.execution.newStore(s.id, s.exchange.ID, s.exchange.Columns, partitions)
}

func (s *storeSink) begin() error {
	if s.routing.samples() {
		s.openStore(1)
	} else {
		s.openStore(s.routing.Exchange.Count)
	}
	if s.mayKeepNarrow() {
		s.store.KeepNarrow()
	}
	return nil
}

// mayKeepNarrow reports whether the store may hold rows in less than their full width. Such rows cannot
// be exported, and a broadcast table cannot use them where they lie.
func (s *storeSink) mayKeepNarrow() bool {
	if !s.execution.isStandalone() {
		return false
	}
	kind := s.routing.Exchange.Kind
	return kind == physical.ByHash || kind == physical.Everywhere && !join.MayLeaveInPlace(s.store.Layout())
}

func (s *storeSink) open(w *worker, r exec.Resources) (localSink, error) {
	partitioner, err := s.newPartitioner(w, r)
	if err != nil {
		return nil, err
	}
	writer, err := s.store.NewWriter(r)
	if err != nil {
		return nil, err
	}
	local := &storeWriter{input: w.root, partitioner: partitioner, writer: writer}
	local.emit = local.write
	return local, nil
}

// newPartitioner returns a worker's, or nil if all rows go to the first partition.
func (s *storeSink) newPartitioner(w *worker, r exec.Resources) (shuffle.Partitioner, error) {
	op := s.routing.Exchange
	columns := s.exchange.Columns
	switch {
	case s.routing.samples():
		return s.sampler, nil
	case op.Kind == physical.ByRange:
		return sort.NewByRange(r, columns, op.Order, s.routing.Bounds)
	case op.Kind == physical.ByHash && op.Hash == table.SparkHash:
		return shuffle.NewByBucket(r, columns, op.Keys, op.Count)
	case op.Kind == physical.ByHash:
		return shuffle.NewByHash(r, columns, op.Keys, op.Count, op.Seed)
	case op.Kind == physical.Unchanged:
		return &byTask{worker: w}, nil
	case op.Kind == physical.RoundRobin:
		return &shuffle.RoundRobin{Count: op.Count}, nil
	default:
		return nil, nil
	}
}

// A storeWriter is one worker's end of a storeSink.
type storeWriter struct {
	input       *meter
	partitioner shuffle.Partitioner // or nil
	writer      *shuffle.Writer
	emit        vector.Emit // write, bound once
}

func (s *storeWriter) runTask(ctx context.Context, task int) error {
	return s.input.Run(ctx, task, s.emit)
}

func (s *storeWriter) finish(ctx context.Context) error { return s.input.Flush(ctx, s.emit) }

func (s *storeWriter) write(b *vector.Batch) error {
	if s.partitioner == nil {
		return s.writer.Write(b, nil)
	}
	partitions, err := s.partitioner.Assign(b)
	if err != nil {
		return err
	}
	return s.writer.Write(b, partitions)
}

func (s *storeWriter) Close() error {
	s.writer.Close()
	return nil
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

func (s *storeSink) beginOnCluster(dispatch *Dispatch) error {
	const leastSample = 8
	spec := s.routing
	if spec.samples() {
		// The rows of each part are a partition, so that the second pass can read them without any other part's.
		parts := len(dispatch.Spans)
		spec.SampleSize = max(spec.SampleSize/parts, leastSample)
		s.openStore(parts)
	} else {
		s.openStore(spec.Exchange.Count)
	}
	dispatch.Work.Sink = spec
	dispatch.Store = s.store
	return nil
}

func (r routing) runPart(ctx context.Context, p *Part, _ Folder) (*Store, error) {
	e := p.execution
	sink := e.newStoreSink(unplannedID, p.job.Owner, r)
	if r.samples() {
		if err := sink.openSampler(); err != nil {
			return nil, err
		}
		defer sink.closeSampler()
	}
	if err := p.runInto(ctx, sink); err != nil {
		return nil, err
	}
	if r.samples() {
		p.report.Sample = sink.sampler.Sample()
	}
	return sink.store, nil
}

func (s *storeSink) absorb(_ context.Context, result *Result) error {
	if !s.routing.samples() {
		return result.AddRows(s.store, 0)
	}
	if err := s.sampler.Merge(result.Sample); err != nil {
		return err
	}
	return result.AddRows(s.store, result.Part)
}
