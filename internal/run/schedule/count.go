package schedule

import (
	"context"
	"sync"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/table/stats"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Counts are the statistics of a result's rows and of its first columns.
type Counts struct {
	Rows    int64
	Columns []*stats.Column
}

func newCounts(fields []types.Field) (c Counts) {
	for _, field := range fields {
		c.Columns = append(c.Columns, stats.NewColumn(field.Type))
	}
	return c
}

// Count runs the plan for the statistics of its columns, which are the fields.
func (e *Execution) Count(ctx context.Context, fields []types.Field) (Counts, error) {
	sink := &countSink{fields: fields}
	err := e.run(ctx, func(root *physical.Node) error { return e.runJob(ctx, e.newJob(root, root), sink) })
	return sink.total, err
}

// A countSink gathers the counts of all workers. A write has one too.
type countSink struct {
	fields []types.Field

	mu    sync.Mutex
	total Counts
}

func (*countSink) purpose() string { return "counting a table's values" }

func (s *countSink) begin() error {
	s.total = newCounts(s.fields)
	return nil
}

func (s *countSink) add(counts Counts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total.Rows += counts.Rows
	for i, column := range counts.Columns {
		s.total.Columns[i].Merge(column)
	}
}

func (s *countSink) open(w *worker, r exec.Resources) (localSink, error) { return s.newCounter(w, r) }

// A counter is one worker's end of a countSink. It takes no lock until it finishes.
type counter struct {
	exec.NopCloser
	sink   *countSink
	input  *meter
	arena  *vector.Arena
	counts Counts
}

func (s *countSink) newCounter(w *worker, r exec.Resources) (*counter, error) {
	const leastBytes = 2 << 20 // is all that twenty columns can use
	c := &counter{sink: s, input: w.root, arena: r.NewArena(), counts: newCounts(s.fields)}
	allowance := max(r.Share/4, leastBytes)
	var bytes int64
	for _, column := range c.counts.Columns {
		bytes += column.KeepWithin(allowance / int64(len(c.counts.Columns)))
	}
	if err := r.Account.Reserve(bytes); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *counter) runTask(ctx context.Context, task int) error {
	return c.input.Run(ctx, task, c.count)
}

func (c *counter) finish(ctx context.Context) error {
	if err := c.input.Flush(ctx, c.count); err != nil {
		return err
	}
	c.sink.add(c.counts)
	return nil
}

func (c *counter) count(b *vector.Batch) error {
	c.counts.Rows += int64(b.Len)
	for i, column := range c.counts.Columns {
		v, err := b.Columns[i].Load()
		if err != nil {
			return err
		}
		if err := c.arena.Reset(); err != nil {
			return err
		}
		column.Add(c.arena, v)
	}
	return nil
}

// A counting is the SinkSpec of a countSink.
type counting struct{ Fields []types.Field }

func (s *countSink) beginOnCluster(dispatch *Dispatch) error {
	dispatch.Work.Sink = counting{s.fields}
	return s.begin()
}

func (c counting) runPart(ctx context.Context, p *Part, _ Folder) (*Store, error) {
	sink := &countSink{fields: c.Fields}
	err := p.runInto(ctx, sink)
	p.report.Written.Counts = sink.total
	return nil, err
}

func (s *countSink) absorb(_ context.Context, result *Result) error {
	s.add(result.Written.Counts)
	return nil
}
