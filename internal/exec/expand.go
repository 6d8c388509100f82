package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Expand returns each batch several times, with other columns added each time.
type Expand struct {
	NopCloser
	input Source
	rows  []*Evaluators
	arena *vector.Arena
}

// NewExpand returns the operator that adds each of the rows of expressions in turn.
func NewExpand(r Resources, input Input, rows [][]*expr.Expr) (*Expand, error) {
	// With n distinct aggregates there are n rows of n values, nearly all of which are a column's NULL.
	literals := map[*expr.Expr]expr.Evaluator{}
	compile := func(x *expr.Expr) (expr.Evaluator, error) {
		if shared, ok := literals[x]; ok {
			return shared, nil
		}
		evaluator, err := expr.Compile(x, input.Columns, r.Env)
		if x.Op == expr.OpLiteral {
			literals[x] = evaluator
		}
		return evaluator, err
	}
	e := &Expand{input: input, arena: r.NewArena()}
	for _, row := range rows {
		evaluators, err := compileEach(row, r.Env, compile)
		if err != nil {
			return nil, err
		}
		e.rows = append(e.rows, evaluators)
	}
	return e, nil
}

// Run implements Operator.
func (e *Expand) Run(ctx context.Context, partition int, emit vector.Emit) error {
	emitWith := func(b *vector.Batch, added []*vector.Vector) error {
		columns := e.arena.Columns(len(b.Columns) + len(added))
		copy(columns, b.Columns)
		for i, v := range added {
			columns[len(b.Columns)+i] = v
		}
		return emit(&vector.Batch{Len: b.Len, Columns: columns})
	}
	return e.input.Run(ctx, partition, func(b *vector.Batch) error {
		for _, row := range e.rows {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := row.Each(e.arena, b, emitWith); err != nil {
				return err
			}
		}
		return nil
	})
}
