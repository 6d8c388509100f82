package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Span is a run of rows: it skips Skip and then takes Take. It counts down as batches pass.
type Span struct {
	Skip, Take int64
}

// cut returns the rows of the next batch that lie in the span, or nil if none do.
func (s *Span) cut(a *vector.Arena, b *vector.Batch) *vector.Batch {
	from := min(s.Skip, int64(b.Len))
	count := min(s.Take, int64(b.Len)-from)
	s.Skip -= from
	s.Take -= count
	if count == 0 {
		return nil
	}
	return b.Range(a, int(from), int(from+count))
}

// Limited wraps emit so that it sees only the span's rows, and then returns stop.
func (s Span) Limited(a *vector.Arena, stop *Stop, emit vector.Emit) vector.Emit {
	return func(b *vector.Batch) error {
		if err := a.Reset(); err != nil {
			return err
		}
		within := s.cut(a, b)
		if within != nil {
			if err := emit(within); err != nil {
				return err
			}
		}
		if s.Take == 0 {
			return stop
		}
		return nil
	}
}

// A Limit returns a span of each partition.
type Limit struct {
	NopCloser
	input Source
	span  Span
	arena *vector.Arena
	stop  Stop
}

// NewLimit returns the operator.
func NewLimit(r Resources, input Source, span Span) *Limit {
	return &Limit{input: input, span: span, arena: r.NewArena()}
}

// Run implements Operator.
func (l *Limit) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return l.stop.Swallow(l.input.Run(ctx, partition, l.span.Limited(l.arena, &l.stop, emit)))
}
