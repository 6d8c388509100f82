package exec

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Project computes columns. One that it only passes on stays unloaded.
type Project struct {
	NopCloser
	input    Source
	passed   []int       // for each column, its position in the input, or -1
	computed *Evaluators // those that are not passed
	arena    *vector.Arena
}

// NewProject returns the operator.
func NewProject(r Resources, input Input, columns []expr.Named) (_ *Project, err error) {
	p := &Project{input: input, arena: r.NewArena()}
	var computed []*expr.Expr
	for _, c := range columns {
		position := slices.IndexFunc(input.Columns, func(in expr.Column) bool {
			return c.Expr.Op == expr.OpColumn && in.ID == c.Expr.Column
		})
		p.passed = append(p.passed, position)
		if position < 0 {
			computed = append(computed, c.Expr)
		}
	}
	p.computed, err = NewEvaluators(computed, input.Columns, r.Env)
	return p, err
}

// Run implements Operator.
func (p *Project) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return p.input.Run(ctx, partition, func(b *vector.Batch) error {
		return p.computed.Each(p.arena, b, func(piece *vector.Batch, computed []*vector.Vector) error {
			return emit(p.assemble(piece, computed))
		})
	})
}

func (p *Project) assemble(b *vector.Batch, computed []*vector.Vector) *vector.Batch {
	out := &vector.Batch{Len: b.Len, Columns: p.arena.Columns(len(p.passed))}
	for i, position := range p.passed {
		if position >= 0 {
			out.Columns[i] = b.Columns[position]
			continue
		}
		out.Columns[i] = computed[0]
		computed = computed[1:]
	}
	return out
}
