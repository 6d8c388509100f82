package exec

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/vector"
)

// Evaluators computes a list of expressions, such as the keys of a join, for one batch after another.
type Evaluators struct {
	evaluators []expr.Evaluator
	results    []*vector.Vector
}

// NewEvaluators compiles the expressions over batches with the input columns.
func NewEvaluators(exprs []*expr.Expr, input []expr.Column, env expr.Env) (*Evaluators, error) {
	e := &Evaluators{results: make([]*vector.Vector, len(exprs))}
	for _, x := range exprs {
		evaluator, err := expr.Compile(x, input, env)
		if err != nil {
			return nil, err
		}
		e.evaluators = append(e.evaluators, evaluator)
	}
	return e, nil
}

// Eval returns a vector for each expression, in a slice that the next call reuses.
func (e *Evaluators) Eval(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	for i, evaluator := range e.evaluators {
		var err error
		if e.results[i], err = evaluator.Eval(a, b); err != nil {
			return nil, err
		}
	}
	return e.results, nil
}
