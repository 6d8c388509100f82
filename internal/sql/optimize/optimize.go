// Package optimize rewrites a logical plan into one that returns the same rows for less work.
//
// Each rule says why it is safe. Under ANSI an expression can fail, so "the same rows" includes
// that no rule shows such an expression a row that the query had excluded. A volatile expression,
// such as rand, is never moved or copied.
package optimize

import (
	"fmt"
	"slices"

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
	// Validate checks the plan after each rule, for tests.
	Validate bool
}

// Plan returns the optimized plan. Its columns are those of the root, in order.
func Plan(root plan.Node, o Options) plan.Node {
	columns := root.Output()
	o.check("the binder", root, columns)
	for _, r := range rules(o, columns) {
		if r.needed || !o.Off {
			root = r.apply(root)
			o.check(r.name, root, columns)
		}
	}
	return root
}

// A rule is one pass over the whole plan.
type rule struct {
	name   string
	needed bool // for the right answer, or for the plan to run at all; any other is only for speed
	apply  func(root plan.Node) plan.Node
}

const (
	always   = true
	forSpeed = false
)

// rules returns the rules in the order that they run, for a query that returns the columns.
func rules(o Options, columns []expr.Column) []rule {
	shared := 0 // how many subplans shareNondeterministic has marked to be computed once
	eachShared := func(rewrite func(root plan.Node, id int) plan.Node) func(plan.Node) plan.Node {
		return func(root plan.Node) plan.Node {
			for id := 1; id <= shared; id++ {
				root = rewrite(root, id)
			}
			return root
		}
	}
	pushAllFilters := func(root plan.Node) plan.Node { return pushFilters(root, nil) }
	return []rule{
		// Settle what is computed once, and what random values see, before anything moves.
		{"unshare", always, eachNode(unshare)},
		{"projectVolatileCalls", always, eachNode(with(o.IDs, projectVolatileCalls))},
		{"fixRowOrder", always, eachNode(with(o.IDs, fixRowOrder))},
		{"alignCopies", always, alignCopies},
		{"shareNondeterministic", always, func(root plan.Node) plan.Node {
			root, shared = shareNondeterministic(root)
			return root
		}},
		{"equateSoleItems", always, eachNode(equateSoleItems)},

		// Move filters down, and choose the order of joins.
		{"simplify", forSpeed, with(o.Env, simplify)},
		{"pushFilters", forSpeed, pushAllFilters},
		{"avoidCrossJoins", forSpeed, avoidCrossJoins},
		{"pushFilters again", forSpeed, pushAllFilters},
		{"filterShared", forSpeed, eachShared(filterShared)},
		{"orderJoinsByCost", forSpeed, when(o.Costs != nil, with(o.Costs, orderJoinsByCost))},
		{"pushSemiJoin", forSpeed, eachNode(with(o.Costs, pushSemiJoin))},

		// Put what is left in the forms that the physical planner runs.
		{"rankHolisticCalls", always, eachNode(with(o.IDs, rankHolisticCalls))},
		{"guardKeyCasts", always, when(!o.AllowLossyKeyCast, eachNode(guardKeyCasts))},
		{"nameNullAwareKey", always, eachNode(with(o.IDs, nameNullAwareKey))},

		// Drop what nothing reads, and then the projections that all the above have left.
		{"pruneColumns", always, func(root plan.Node) plan.Node {
			return &plan.Project{Input: pruneColumns(root, expr.SetOf(columns)), Columns: expr.KeepAll(columns)}
		}},
		{"pruneShared", always, eachShared(pruneShared)},
		{"pruneFields", forSpeed, pruneFields},
		{"collapseProjects", always, eachNode(collapseProjects)},
	}
}

// eachNode makes a pass of a rewrite of one node. It goes from the leaves up.
func eachNode(rewrite func(plan.Node) plan.Node) func(plan.Node) plan.Node {
	return func(root plan.Node) plan.Node { return plan.Transform(root, rewrite) }
}

// with gives a rewrite its second argument.
func with[T any](argument T, rewrite func(plan.Node, T) plan.Node) func(plan.Node) plan.Node {
	return func(n plan.Node) plan.Node { return rewrite(n, argument) }
}

func when(condition bool, rewrite func(plan.Node) plan.Node) func(plan.Node) plan.Node {
	if condition {
		return rewrite
	}
	return func(n plan.Node) plan.Node { return n }
}

// check panics if a step has left a plan that is not valid or has lost a column of the result.
// The query might still give the right rows, and leave the fault for another to find.
func (o Options) check(step string, root plan.Node, columns []expr.Column) {
	if !o.Validate {
		return
	}
	if err := plan.Validate(root); err != nil {
		panic(fmt.Sprintf("optimize: %s left a plan that is not valid: %v", step, err))
	}
	returned := root.Output()
	for _, wanted := range columns {
		isIt := func(c expr.Column) bool { return c.ID == wanted.ID && c.Type.Equal(wanted.Type) }
		if !slices.ContainsFunc(returned, isIt) {
			panic(fmt.Sprintf("optimize: %s lost the result's column %s", step, wanted))
		}
	}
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
