package schedule

import (
	"context"
	"math"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/physical"
	"github.com/dovetail/dovetail/internal/rows"
	"github.com/dovetail/dovetail/internal/vector"
)

// Stream runs the plan and pushes its rows to emit in order, from one goroutine at a time.
func (e *Execution) Stream(ctx context.Context, emit vector.Emit) error {
	return e.run(ctx, func(root *physical.Node) error {
		limit, ok := root.Op.(*physical.Limit)
		if !ok || limit.Scope != physical.Collected {
			return e.deliver(ctx, root, root, exec.Span{Take: math.MaxInt64}, emit)
		}
		metrics := e.metricsOf(root)
		return e.deliver(ctx, root.Inputs[0], root, limit.Span, func(b *vector.Batch) error {
			metrics.Rows += int64(b.Len)
			return emit(b)
		})
	})
}

// deliver pushes a span of a stage's rows to emit in order, and stops the stage at its end.
func (e *Execution) deliver(ctx context.Context, root, owner *physical.Node, span exec.Span, emit vector.Emit) error {
	s := &orderedSink{layout: rows.NewLayout(root.Columns)}
	r := e.newResources(s.purpose(), 0)
	defer e.settle(owner, r)
	var stop exec.Stop
	s.emit = span.Limited(r.NewArena(), &stop, emit)
	return stop.Swallow(e.runJob(ctx, job{root: root, owner: owner, tasks: root.Partitioning.Count, sink: s}))
}

// An orderedSink emits the rows of the first unfinished task as they come. Later tasks run ahead
// into buffers, and wait for their turn when those are full.
type orderedSink struct {
	layout *rows.Layout
	emit   vector.Emit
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
		_, err := a.buffer.Append(b)
		return err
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
