package optimize

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// IsRepeatable reports whether two queries that have the plan in them, over the same files, are sure to get the
// same rows from it.
func IsRepeatable(root plan.Node) bool {
	repeatable := true
	plan.Walk(root, func(n plan.Node) {
		if isNondeterministic(n) {
			repeatable = false
		}
		for _, whole := range plan.Exprs(n) {
			whole.Walk(func(e *expr.Expr) bool {
				if e.ReadsClock() {
					repeatable = false
				}
				return repeatable
			})
		}
	})
	return repeatable
}
