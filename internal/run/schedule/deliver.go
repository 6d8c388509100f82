package schedule

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Stream runs the plan and pushes its rows to emit in order, from one goroutine at a time.
func (e *Execution) Stream(ctx context.Context, emit vector.Emit) error {
	return e.run(ctx, func(root *physical.Node) error {
		hasEmitted := false
		err := e.deliverResult(ctx, root, func(b *vector.Batch) error {
			hasEmitted = true
			return emit(b)
		})
		// On a cluster each task builds its own table, so one can overflow late. Another plan would give the first rows again.
		if o, ok := errors.AsType[*overflow](err); ok && hasEmitted {
			return o.cause
		}
		return err
	})
}

func (e *Execution) deliverResult(ctx context.Context, root *physical.Node, emit vector.Emit) error {
	limit, ok := root.Op.(*physical.Limit)
	if !ok || limit.Scope != physical.Collected {
		return e.deliver(ctx, root, root, exec.Span{Take: math.MaxInt64}, emit)
	}
	metrics := e.metricsOf(root)
	return e.deliver(ctx, root.Inputs[0], root, limit.Span, func(b *vector.Batch) error {
		metrics.Rows += int64(b.Len)
		return emit(b)
	})
}

// deliver pushes a span of a stage's rows to emit in order, and stops the stage at its end.
func (e *Execution) deliver(ctx context.Context, root, owner *physical.Node, span exec.Span, emit vector.Emit) error {
	return e.inOrder(owner, root.Columns, span, emit, func(s sink) error {
		return e.runJob(ctx, job{root: root, owner: owner, tasks: root.Partitioning.Count, sink: s})
	})
}

func (e *Execution) inOrder(owner *physical.Node, columns []expr.Column, span exec.Span, emit vector.Emit, run func(sink) error) error {
	s := &orderedSink{execution: e, columns: columns, layout: rows.NewLayout(columns), enough: span.Skip + min(span.Take, math.MaxInt64-span.Skip)}
	r := e.newResources(s.purpose(), 0)
	defer e.settle(owner, r)
	var stop exec.Stop
	s.emit = span.Limited(r.NewArena(), &stop, emit)
	return stop.Swallow(run(s))
}

// An orderedSink emits the rows of the first unfinished task as they come. Later tasks run ahead
// into buffers, and wait for their turn when those are full.
type orderedSink struct {
	execution *Execution
	columns   []expr.Column
	layout    *rows.Layout
	enough    int64
	emit      vector.Emit
}

// maxAheadBytes holds the rows of a usual row group.
const maxAheadBytes = 32 << 20

func (*orderedSink) purpose() string { return "the result" }

func (*orderedSink) begin() error { return nil }

func (s *orderedSink) drain(ctx context.Context, w *worker, r exec.Resources) error {
	a := &ahead{orderedSink: s, worker: w, buffer: s.layout.NewBuffer(r.Account), reader: s.layout.NewReader(r.NewArena()), limit: min(r.Share/2, maxAheadBytes)}
	return w.eachTask(ctx, func(task int) error {
		a.failed = nil
		err := w.operator.Run(ctx, task, func(b *vector.Batch) error { return a.push(ctx, b) })
		if a.failed != nil || err == nil && a.buffer.Len() == 0 {
			return a.failed
		}
		// An error waits its turn too: the rows before it may be all that a limit wants.
		if earlier := a.catchUp(ctx); earlier != nil {
			return earlier
		}
		return err
	})
}

// A delivery has a task write its rows in order, until it alone has enough.
type delivery struct{ Enough int64 }

func (s *orderedSink) delegate(*assignment) (order, error) { return delivery{s.enough}, nil }

func (d delivery) fulfil(ctx context.Context, a *attempt) error {
	s := a.newStore(0, &physical.Node{ID: a.Owner.ID, Columns: a.Root.Columns}, 1)
	err := a.writeInOrder(a.Owner, s, func(write vector.Emit) error {
		return a.inOrder(a.Owner, a.Root.Columns, exec.Span{Take: d.Enough}, write, func(to sink) error { return a.runInto(ctx, to) })
	})
	if _, isOverflow := errors.AsType[*overflow](err); isOverflow || ctx.Err() != nil {
		return err
	}
	return cmp.Or(a.handOver(ctx, s), err) // The rows before an error may be all that a limit wants.
}

func (s *orderedSink) absorb(ctx context.Context, _ int, reported *report) error {
	e, owner := s.execution, &physical.Node{Columns: s.columns}
	arrived, r := e.newStore(0, owner, 1), e.newResources(s.purpose(), 0)
	defer e.closeStore(0)
	defer e.settle(owner, r)
	arrived.files, arrived.isAway = []shuffle.File{reported.Rows}, true
	if err := cmp.Or(arrived.Declare(0, reported.Summary), e.fetch(ctx, arrived)); err != nil {
		return err
	}
	return arrived.NewReader(r).Read(ctx, arrived.Store, shuffle.Whole(0), s.emit)
}

// ahead is one worker's rows whose turn has not come.
type ahead struct {
	*orderedSink
	worker *worker
	buffer *rows.Buffer
	reader *rows.Reader
	limit  int64
	addrs  []rows.Addr
	failed error // what emit returned
}

func (a *ahead) push(ctx context.Context, b *vector.Batch) error {
	if w := a.worker; !w.queue.isFirst(w.task) && a.buffer.Bytes() < a.limit {
		text, err := b.TextBound()
		if err != nil {
			return err
		}
		if text <= vector.MaxCopiedText { // A larger batch waits for its turn where it is.
			_, err := a.buffer.Append(b)
			return err
		}
	}
	if a.failed = a.catchUp(ctx); a.failed == nil {
		a.failed = a.send(b)
	}
	return a.failed
}

func (a *ahead) send(b *vector.Batch) error {
	a.worker.committed.Store(true)
	return a.emit(b)
}

// catchUp waits for the task's turn, and emits what it has buffered.
func (a *ahead) catchUp(ctx context.Context) error {
	if err := a.worker.awaitTurn(ctx); err != nil || a.buffer.Len() == 0 {
		return err
	}
	defer a.buffer.Reset()
	if a.addrs == nil {
		a.addrs = make([]rows.Addr, 0, a.worker.place.BatchRows)
	}
	for _, page := range a.buffer.Pages() {
		for len(page) > 0 {
			a.addrs, page = a.layout.Walk(a.addrs[:0], page)
			b, err := a.reader.Batch(a.addrs)
			if err != nil {
				return err
			}
			if err := a.send(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// Discard runs the plan for its profile. Every value of the result is computed, and none is kept.
func (e *Execution) Discard(ctx context.Context) error {
	return e.Stream(ctx, func(b *vector.Batch) error {
		_, err := b.LoadAll(nil)
		return err
	})
}
