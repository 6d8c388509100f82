// Package optimize rewrites a logical plan into one that returns the same rows for less work.
//
// Each rule says why it is safe. Under ANSI an expression can fail, so "the same rows" includes
// that no rule shows such an expression a row that the query had excluded.
package optimize

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// Options is what the rules need of the query.
type Options struct {
	Env expr.Env
	IDs *expr.IDs
	// AllowLossyKeyCast leaves out the check that no implicit cast changes a join key.
	AllowLossyKeyCast bool
}

// Plan returns the optimized plan. Its columns are those of the root, in order.
func Plan(root plan.Node, o Options) plan.Node {
	columns := root.Output()
	root = foldConstants(root, o.Env)
	root = pushFilters(root, nil)
	if !o.AllowLossyKeyCast {
		root = plan.Transform(root, guardKeyCasts)
	}
	root = &plan.Project{Input: pruneColumns(root, expr.SetOf(columns)), Columns: expr.KeepAll(columns)}
	return plan.Transform(root, collapseProjects)
}
