package exec

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/vector"
)

// An Expand returns each batch several times, with other columns added each time.
type Expand struct {
	input    Operator
	projects []*Project
	current  replay
}

// A replay is an operator whose one batch is set from outside.
type replay struct{ batch *vector.Batch }

func (r *replay) Run(_ context.Context, _ int, emit vector.Emit) error { return emit(r.batch) }

// NewExpand returns the operator that adds each of the rows of expressions in turn.
func NewExpand(r Resources, input Input, rows [][]*expr.Expr) (*Expand, error) {
	e, arena := &Expand{input: input}, r.NewArena()
	for _, row := range rows {
		columns := slices.Grow(expr.KeepAll(input.Columns), len(row))
		for _, value := range row {
			columns = append(columns, expr.Named{Expr: value})
		}
		project, err := NewProject(r, Input{&e.current, input.Columns}, columns)
		if err != nil {
			return nil, err
		}
		project.arena, e.projects = arena, append(e.projects, project)
	}
	return e, nil
}

// Run implements Operator.
func (e *Expand) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return e.input.Run(ctx, partition, func(b *vector.Batch) error {
		e.current.batch = b
		for _, project := range e.projects {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := project.Run(ctx, partition, emit); err != nil {
				return err
			}
		}
		return nil
	})
}
