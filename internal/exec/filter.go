package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Filter keeps the rows for which a condition is true. A batch that passes whole goes on untouched.
type Filter struct {
	input     Operator
	condition expr.Filter
	arena     *vector.Arena
}

// NewFilter returns the operator.
func NewFilter(r Resources, input Input, condition *expr.Expr) (*Filter, error) {
	compiled, err := expr.CompileFilter(condition, input.Columns, r.Env)
	return &Filter{input: input, condition: compiled, arena: r.NewArena()}, err
}

// Run implements Operator.
func (f *Filter) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return f.input.Run(ctx, partition, func(b *vector.Batch) error {
		if err := f.arena.Reset(); err != nil {
			return err
		}
		rows, all, err := f.condition.Select(f.arena, b)
		switch {
		case err != nil:
			return err
		case all:
			return emit(b)
		case len(rows) == 0:
			return nil
		}
		selected := b.Select(f.arena, rows)
		return emit(&selected)
	})
}
