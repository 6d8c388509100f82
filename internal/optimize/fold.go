package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// foldConstants evaluates, once, what is the same for every row. What fails is left as it is:
// it is an error only if a row reaches it.
func foldConstants(root plan.Node, env expr.Env) plan.Node {
	isComputed := func(e *expr.Expr) bool { return e.Op != expr.OpLiteral }
	fold := func(e *expr.Expr) *expr.Expr {
		if !isComputed(e) || slices.ContainsFunc(e.Args, isComputed) || !e.IsConstant() {
			return e
		}
		value, err := expr.Constant(e, env)
		if err != nil {
			return e
		}
		return expr.Literal(e.Type, value)
	}
	return plan.Transform(root, func(n plan.Node) plan.Node {
		return plan.MapExprs(n, func(e *expr.Expr) *expr.Expr { return e.Rewrite(fold) })
	})
}
