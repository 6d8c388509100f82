package keyset

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A filter that keeps more than three rows in four costs more than it saves. It then backs off: it lets batches
// through untested, twice as many each time up to maxBackoff, since later rows may be of another kind.
const maxBackoff = 256

// A Filter drops rows whose key is not in a set.
type Filter struct {
	exec.NopCloser

	input exec.Source
	set   *Set
	key   *exec.Evaluators
	arena *vector.Arena

	testsEveryRow bool
	backoff       int // the batches that it last let through untested
	toSkip        int // those still to be let through
}

// NewFilter returns the operator. With wholeKeys it never backs off, so it keeps all rows of a key or none.
func NewFilter(r exec.Resources, input exec.Input, set *Set, key *expr.Expr, wholeKeys bool) (*Filter, error) {
	evaluator, err := exec.NewEvaluators([]*expr.Expr{key}, input.Columns, r.Env)
	return &Filter{input: input, set: set, key: evaluator, arena: r.NewArena(), testsEveryRow: wholeKeys}, err
}

// Run implements exec.Operator.
func (f *Filter) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return f.input.Run(ctx, partition, func(b *vector.Batch) error {
		if f.toSkip > 0 {
			f.toSkip--
			return emit(b)
		}
		return f.key.Each(f.arena, b, func(piece *vector.Batch, key []*vector.Vector) error {
			return f.test(piece, key[0], emit)
		})
	})
}

// test emits the rows whose key may be in the set.
func (f *Filter) test(b *vector.Batch, key *vector.Vector, emit vector.Emit) error {
	selection := f.set.Select(f.arena, key)
	if f.testsEveryRow && len(selection) == b.Len {
		return emit(b)
	}
	keepsMost := 4*len(selection) > 3*b.Len
	if keepsMost && !f.testsEveryRow {
		f.backoff = min(2*f.backoff+1, maxBackoff)
		f.toSkip = f.backoff
		return emit(b)
	}
	f.backoff /= 2
	if len(selection) == 0 {
		return nil
	}
	selected := b.Select(f.arena, selection)
	return emit(&selected)
}
