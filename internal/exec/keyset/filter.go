package keyset

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A filter that keeps more than three rows in four costs more than it saves. It then lets batches
// through untested, twice as many each time up to maxRest, since later rows may be of another kind.
const maxRest = 256

// A Filter drops rows whose key is not in a set.
type Filter struct {
	exec.NopCloser
	input exec.Source
	set   *Set
	key   *exec.Evaluators
	arena *vector.Arena

	neverRests    bool
	resting, rest int
}

// NewFilter returns the operator. With wholeKeys it tests every row.
func NewFilter(r exec.Resources, input exec.Input, set *Set, key *expr.Expr, wholeKeys bool) (*Filter, error) {
	evaluator, err := exec.NewEvaluators([]*expr.Expr{key}, input.Columns, r.Env)
	return &Filter{input: input, set: set, key: evaluator, arena: r.NewArena(), neverRests: wholeKeys}, err
}

// Run implements exec.Operator.
func (f *Filter) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return f.input.Run(ctx, partition, func(b *vector.Batch) error {
		if f.resting > 0 {
			f.resting--
			return emit(b)
		}
		return f.key.Each(f.arena, b, func(piece *vector.Batch, key []*vector.Vector) error {
			return f.test(piece, key[0], emit)
		})
	})
}

// test emits the rows whose key may be in the set.
func (f *Filter) test(b *vector.Batch, key *vector.Vector, emit vector.Emit) error {
	rows := f.set.Select(f.arena, key)
	if len(rows) == b.Len && f.neverRests {
		return emit(b)
	}
	if 4*len(rows) > 3*b.Len && !f.neverRests {
		f.rest = min(2*f.rest+1, maxRest)
		f.resting = f.rest
		return emit(b)
	}
	f.rest /= 2
	if len(rows) == 0 {
		return nil
	}
	selected := b.Select(f.arena, rows)
	return emit(&selected)
}
