package schedule

import (
	"context"
	"errors"
	"math"

	"github.com/dovetail/dovetail/internal/exec"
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
		// On a cluster each part builds its own table, so one can overflow late.
		// Another plan would give the first rows again, so then the query fails.
		if overflow, ok := errors.AsType[*Overflow](err); ok && hasEmitted {
			return overflow.Cause
		}
		return err
	})
}

// Discard runs the plan for its profile. Every value of the result is computed, and none is kept.
func (e *Execution) Discard(ctx context.Context) error {
	return e.Stream(ctx, func(b *vector.Batch) error {
		_, err := b.LoadAll(nil)
		return err
	})
}

// deliverResult runs the last stage. A limit at its top is no operator: the sink applies it, across partitions.
func (e *Execution) deliverResult(ctx context.Context, root *physical.Node, emit vector.Emit) error {
	limit, ok := root.Op.(*physical.Limit)
	if !ok || limit.Scope != physical.Collected {
		return e.deliver(ctx, e.newJob(root, root), exec.Span{Take: math.MaxInt64}, emit)
	}
	metrics := e.metricsOf(root.ID)
	return e.deliver(ctx, e.newJob(root.Inputs[0], root), limit.Span, func(b *vector.Batch) error {
		metrics.Rows += int64(b.Len)
		return emit(b)
	})
}

// deliver pushes a span of a job's rows to emit in order, and stops the job at the span's end.
func (e *Execution) deliver(ctx context.Context, job *Job, span exec.Span, emit vector.Emit) error {
	sink := e.newOrderedSink(job, span, emit)
	defer sink.close()
	return sink.stop.Swallow(e.runJob(ctx, job, sink))
}
