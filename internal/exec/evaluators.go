package exec

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Evaluators computes a list of expressions, such as the keys of a join, for one batch after another.
type Evaluators struct {
	evaluators []expr.Evaluator
	results    []*vector.Vector
	newText    []int // the results that are text, and not columns of the input
	cutter     expr.Cutter
}

// NewEvaluators compiles the expressions over batches with the input columns.
func NewEvaluators(exprs []*expr.Expr, input []expr.Column, env expr.Env) (*Evaluators, error) {
	return compileEach(exprs, env, func(x *expr.Expr) (expr.Evaluator, error) { return expr.Compile(x, input, env) })
}

func compileEach(
	exprs []*expr.Expr, env expr.Env, compile func(*expr.Expr) (expr.Evaluator, error),
) (*Evaluators, error) {
	e := &Evaluators{results: make([]*vector.Vector, len(exprs)), cutter: expr.NewCutter(env)}
	for i, x := range exprs {
		evaluator, err := compile(x)
		if err != nil {
			return nil, err
		}
		e.evaluators = append(e.evaluators, evaluator)
		if x.Op != expr.OpColumn && x.Type.IsVariableWidth() {
			e.newText = append(e.newText, i)
		}
	}
	return e, nil
}

// Each passes the batch to use with a vector for each expression, in as many pieces as their text needs.
// It resets the arena before each piece.
func (e *Evaluators) Each(
	a *vector.Arena, b *vector.Batch, use func(piece *vector.Batch, results []*vector.Vector) error,
) error {
	compute := func(piece *vector.Batch) error {
		_, err := e.Eval(a, piece)
		return err
	}
	return e.cutter.Each(a, b, compute, func(piece *vector.Batch) error { return use(piece, e.results) })
}

// Eval returns a vector for each expression, in a slice that the next call reuses.
// It is for a caller that has an expr.Cutter of its own.
func (e *Evaluators) Eval(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	before := a.TextBytes()
	for i, evaluator := range e.evaluators {
		var err error
		if e.results[i], err = evaluator.Eval(a, b); err != nil {
			return nil, err
		}
	}
	// Rows can share one long value, such as a constant, that the next operator will copy for each of them.
	returned := 0
	for _, i := range e.newText {
		returned += e.results[i].TextBound()
	}
	made := a.TextBytes() - before
	return e.results, a.CountText(max(returned-made, 0))
}
