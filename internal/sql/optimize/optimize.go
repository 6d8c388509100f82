// Package optimize rewrites a logical plan into one that returns the same rows for less work.
//
// Each rule says why it is safe. Under ANSI an expression can fail, so "the same rows" includes
// that no rule shows such an expression a row that the query had excluded. A volatile expression,
// such as rand, is never moved or copied.
package optimize

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// Options is what the rules need of the query.
type Options struct {
	Env expr.Env
	IDs *expr.IDs
	// Costs decides the order of joins. If it is nil they are in the order that Spark would leave them.
	Costs *estimate.Footers
	// Off leaves out every rule that is only for speed.
	Off bool
	// AllowLossyKeyCast leaves out the check that no implicit cast changes a join key.
	AllowLossyKeyCast bool
}

// Plan returns the optimized plan. Its columns are those of the root, in order.
func Plan(root plan.Node, o Options) plan.Node {
	columns := root.Output()
	root = plan.Transform(root, unshare)
	root = plan.Transform(root, func(n plan.Node) plan.Node { return projectVolatileCalls(n, o.IDs) })
	root = plan.Transform(root, func(n plan.Node) plan.Node { return fixRowOrder(n, o.IDs) })
	root, shared := shareNondeterministic(alignCopies(root))
	root = plan.Transform(root, equateSoleItems)
	if !o.Off {
		root = pushFilters(simplify(root, o.Env), nil)
		root = pushFilters(avoidCrossJoins(root), nil)
		for id := 1; id <= shared; id++ {
			root = filterShared(root, id)
		}
		if o.Costs != nil {
			root = orderJoinsByCost(root, o.Costs)
		}
		root = plan.Transform(root, func(n plan.Node) plan.Node { return pushSemiJoin(n, o.Costs) })
	}
	root = plan.Transform(root, func(n plan.Node) plan.Node { return rankHolisticCalls(n, o.IDs) })
	if !o.AllowLossyKeyCast {
		root = plan.Transform(root, guardKeyCasts)
	}
	root = plan.Transform(root, func(n plan.Node) plan.Node { return nameNullAwareKey(n, o.IDs) })
	root = &plan.Project{Input: pruneColumns(root, expr.SetOf(columns)), Columns: expr.KeepAll(columns)}
	for id := 1; id <= shared; id++ {
		root = pruneShared(root, id)
	}
	if !o.Off {
		root = pruneFields(root)
	}
	return plan.Transform(root, collapseProjects)
}

// nameNullAwareKey computes the right key of a NOT IN below the join, where its NULLs can be counted.
func nameNullAwareKey(n plan.Node, ids *expr.IDs) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok || !join.NullAware {
		return n
	}
	keys, _ := join.Keys()
	key := expr.Named{ID: ids.Next(), Name: "key", Expr: keys[0].Sides[plan.Right]}
	if key.Expr.Op == expr.OpColumn {
		return n
	}
	named := *join
	named.Sides[plan.Right] = &plan.Project{Input: join.Sides[plan.Right], Columns: []expr.Named{key}}
	named.Condition = join.Condition.WithArgs([]*expr.Expr{keys[0].Sides[plan.Left], expr.Ref(key.Column())})
	return &named
}
