package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// normalizeKeys passes what a node groups, sorts or partitions by through expr.AsKey. A join's
// keys are the operands of comparisons, which have that form already.
func normalizeKeys(n plan.Node) plan.Node {
	if !slices.ContainsFunc(plan.Exprs(n), func(e *expr.Expr) bool { return expr.AsKey(e) != e }) {
		return n
	}
	switch n := n.(type) {
	case *plan.Sort, *plan.Repartition:
		return plan.MapExprs(n, expr.AsKey)
	case *plan.Window:
		normal := plan.MapExprs(n, expr.AsKey).(*plan.Window)
		normal.Spec.Calls = n.Spec.Calls
		return normal
	case *plan.Aggregate:
		normal := plan.MapExprs(n, expr.AsKey).(*plan.Aggregate)
		for i, call := range n.Calls {
			if !call.Distinct {
				normal.Calls[i] = call
			}
		}
		return normal
	}
	return n
}
