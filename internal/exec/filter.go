package exec

import (
	"context"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Condition finds the rows of one batch after another for which an expression is true.
type Condition struct {
	filter expr.Filter
	cutter expr.Cutter
	arena  *vector.Arena
}

// NewCondition compiles the expression over batches with the input columns.
func NewCondition(r Resources, e *expr.Expr, input []expr.Column) (*Condition, error) {
	filter, err := expr.CompileFilter(e, input, r.Env)
	return &Condition{filter: filter, cutter: expr.NewCutter(r.Env), arena: r.NewArena()}, err
}

// Each passes the batch to use, in as many pieces as the expression's text needs. With each piece
// come the rows of it that pass, or only all if that is every row.
func (c *Condition) Each(b *vector.Batch, use func(piece *vector.Batch, rows []uint32, all bool) error) error {
	var rows []uint32
	var all bool
	compute := func(piece *vector.Batch) (err error) {
		rows, all, err = c.filter.Select(c.arena, piece)
		return err
	}
	return c.cutter.Each(c.arena, b, compute, func(piece *vector.Batch) error { return use(piece, rows, all) })
}

// A Filter keeps the rows for which a condition is true. A batch that passes whole goes on untouched.
type Filter struct {
	NopCloser
	input     Source
	condition *Condition
}

// NewFilter returns the operator.
func NewFilter(r Resources, input Input, condition *expr.Expr) (*Filter, error) {
	compiled, err := NewCondition(r, condition, input.Columns)
	return &Filter{input: input, condition: compiled}, err
}

// Run implements Operator.
func (f *Filter) Run(ctx context.Context, partition int, emit vector.Emit) error {
	emitPassing := func(b *vector.Batch, rows []uint32, all bool) error {
		switch {
		case all:
			return emit(b)
		case len(rows) == 0:
			return nil
		}
		selected := b.Select(f.condition.arena, rows)
		return emit(&selected)
	}
	return f.input.Run(ctx, partition, func(b *vector.Batch) error { return f.condition.Each(b, emitPassing) })
}
