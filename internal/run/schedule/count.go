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

// A tally gathers the counts of all workers.
type tally struct {
	fields []types.Field
	mu     sync.Mutex
	total  Counts
}

func (t *tally) begin() error {
	t.total = newCounts(t.fields)
	return nil
}

// during runs one worker's part, which passes its batches to count.
func (t *tally) during(r exec.Resources, work func(count vector.Emit) error) error {
	const leastBytes = 2 << 20 // is all that twenty columns can use
	own, arena := newCounts(t.fields), r.NewArena()
	var bytes int64
	for _, column := range own.Columns {
		bytes += column.KeepWithin(max(r.Share/4, leastBytes) / int64(len(own.Columns)))
	}
	if err := r.Account.Reserve(bytes); err != nil {
		return err
	}
	err := work(func(b *vector.Batch) error {
		own.Rows += int64(b.Len)
		for i, column := range own.Columns {
			v, err := b.Columns[i].Load()
			if err == nil {
				err = arena.Reset()
			}
			if err != nil {
				return err
			}
			column.Add(arena, v)
		}
		return nil
	})
	t.add(own)
	return err
}

func (t *tally) add(counts Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total.Rows += counts.Rows
	for i, column := range counts.Columns {
		t.total.Columns[i].Merge(column)
	}
}

// A counting has a task count its rows and their values.
type counting struct{ Fields []types.Field }

func (t *tally) delegate(*assignment) (order, error) { return counting{t.fields}, t.begin() }

func (c counting) fulfil(ctx context.Context, a *attempt) error {
	t := &tally{fields: c.Fields}
	err := a.runInto(ctx, t)
	a.report.Written.Counts = t.total
	return err
}

func (t *tally) absorb(_ context.Context, _ int, r *report) error {
	t.add(r.Written.Counts)
	return nil
}

func (*tally) purpose() string { return "counting a table's values" }

func (t *tally) drain(ctx context.Context, w *worker, r exec.Resources) error {
	return t.during(r, func(count vector.Emit) error { return w.eachPartition(ctx, count) })
}

// Count runs the plan for the statistics of its columns, which are the fields.
func (e *Execution) Count(ctx context.Context, fields []types.Field) (Counts, error) {
	t := &tally{fields: fields}
	err := e.run(ctx, func(root *physical.Node) error {
		return e.runJob(ctx, job{root: root, owner: root, tasks: root.Partitioning.Count, sink: t})
	})
	return t.total, err
}
