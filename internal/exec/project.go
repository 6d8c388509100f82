package exec

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Project computes columns. One that it only passes on stays unloaded.
type Project struct {
	input      Operator
	passed     []int            // for each column, its place in the input, or -1
	evaluators []expr.Evaluator // for each that is not passed
	arena      *vector.Arena
	task       *expr.Task
	// pieceRows is the most rows to compute at once. It falls when they make too much text.
	pieceRows int
	batchRows int
}

// NewProject returns the operator.
func NewProject(r Resources, input Input, columns []expr.Named) (*Project, error) {
	p := &Project{input: input, evaluators: make([]expr.Evaluator, len(columns)), arena: r.NewArena(), task: r.Env.Task, pieceRows: r.BatchRows, batchRows: r.BatchRows}
	for i, c := range columns {
		place := slices.IndexFunc(input.Columns, func(in expr.Column) bool { return c.Expr.Op == expr.OpColumn && in.ID == c.Expr.Column })
		if p.passed = append(p.passed, place); place < 0 {
			var err error
			if p.evaluators[i], err = expr.Compile(c.Expr, input.Columns, r.Env); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// Run implements Operator.
func (p *Project) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return p.input.Run(ctx, partition, func(b *vector.Batch) error {
		for from := 0; from < b.Len; {
			rows := min(b.Len-from, p.pieceRows)
			p.task.Mark()
			out, err := p.compute(b, from, from+rows)
			if memory.IsExceeded(err) && rows > 1 {
				p.task.Rewind()
				p.pieceRows = max(rows/8, 1)
				continue
			}
			if err != nil {
				return err
			}
			if rows == p.pieceRows && p.arena.TextBytes() < maxProjectedText/8 {
				p.pieceRows = min(2*rows, p.batchRows)
			}
			if err := emit(out); err != nil {
				return err
			}
			from += rows
		}
		return nil
	})
}

// maxProjectedText is the most text that computing more than one row may make.
const maxProjectedText = 4 * vector.BatchBytes

func (p *Project) compute(b *vector.Batch, from, to int) (*vector.Batch, error) {
	if err := p.arena.Reset(); err != nil {
		return nil, err
	}
	p.arena.LimitText(maxProjectedText * min(to-from-1, 1))
	b = b.Range(p.arena, from, to)
	out := &vector.Batch{Len: b.Len, Columns: p.arena.Columns(len(p.passed))}
	for i, place := range p.passed {
		if place >= 0 {
			out.Columns[i] = b.Columns[place]
			continue
		}
		v, err := p.evaluators[i].Eval(p.arena, b)
		if err != nil {
			return nil, err
		}
		out.Columns[i] = v
	}
	return out, nil
}
