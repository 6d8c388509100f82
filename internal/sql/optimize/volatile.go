package optimize

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// projectVolatileCalls computes a node's volatile calls in a projection below it. Only projections and
// filters promise to evaluate an expression once for each row, in order: a sort, for one, evaluates
// its keys to sample them, to partition and to compare. Spark does the same, so the values are its.
func projectVolatileCalls(n plan.Node, ids *expr.IDs) plan.Node {
	switch n.(type) {
	case *plan.Project, *plan.Filter:
		return n
	}
	if len(n.Inputs()) != 1 {
		return n
	}
	var calls []expr.Named
	named := map[*expr.Expr]*expr.Expr{}
	rewritten := plan.MapExprs(n, func(e *expr.Expr) *expr.Expr {
		return e.Rewrite(func(e *expr.Expr) *expr.Expr {
			if !e.IsVolatileCall() {
				return e
			}
			if named[e] == nil {
				calls = append(calls, expr.Named{ID: ids.Next(), Name: "_nondeterministic", Expr: e})
				named[e] = expr.Ref(calls[len(calls)-1].Column())
			}
			return named[e]
		})
	})
	if calls == nil {
		return n
	}
	input := n.Inputs()[0]
	below := &plan.Project{Input: input, Columns: append(expr.KeepAll(input.Output()), calls...)}
	return &plan.Project{Input: rewritten.WithInputs([]plan.Node{below}), Columns: expr.KeepAll(n.Output())}
}
