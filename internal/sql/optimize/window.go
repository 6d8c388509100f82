package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pushBelowWindow moves the conditions that read only partition keys below a window. It is safe because they keep or
// drop whole partitions. A key with floats is the exception: its zeros share a partition, and a condition can
// tell them apart.
func pushBelowWindow(window *plan.Window, conditions []*expr.Expr) plan.Node {
	var keys []expr.Named
	for _, key := range window.Spec.Partition {
		if key.Op == expr.OpColumn && !key.Type.HoldsFloats() {
			keys = append(keys, expr.Named{ID: key.Column, Name: key.Name, Expr: key})
		}
	}
	return pushBelow(window, keys, conditions)
}

// pruneWindow drops the calls that nothing reads, and the window if that is all of them.
func pruneWindow(window *plan.Window, wanted expr.ColumnSet) plan.Node {
	spec := window.Spec
	isUnwanted := func(c analytic.Call) bool { return !wanted.Has(c.Result.ID) }
	spec.Calls = slices.DeleteFunc(slices.Clone(spec.Calls), isUnwanted)
	if len(spec.Calls) == 0 {
		return pruneColumns(window.Input, wanted)
	}
	return pruneInputs(&plan.Window{Input: window.Input, Spec: spec}, wanted)
}
