package unnest

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

// besideEachRow adds n's columns to the outer rows, if n is projections and filters over exactly one
// row. Present is whether that row passes the filters, or nil if there are none; where it does not,
// the columns are NULL.
func (c *correlation) besideEachRow(n plan.Node) (present *expr.Expr, ok bool) {
	kept := expr.KeepAll(c.node.Output())
	var add func(n plan.Node) bool
	project := func(columns []expr.Named) {
		if present != nil {
			flag := c.define("present", present)
			columns = append(slices.Clip(columns), flag)
			present = expr.Ref(flag.Column())
		}
		c.node = &plan.Project{Input: c.node, Columns: slices.Concat(kept, columns)}
	}
	guarded := func(e *expr.Expr) *expr.Expr {
		e = c.with(c.args)(e)
		if present != nil {
			return c.call(expr.Case, present, e)
		}
		return e
	}
	add = func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Values:
			return len(n.Rows) == 1 && len(n.Columns) == 0
		case *plan.Aggregate:
			return len(n.Keys) == 0 && c.joinTotals(n)
		case *plan.Filter:
			if !add(n.Input) {
				return false
			}
			present = guarded(n.Condition)
		case *plan.Project:
			if !add(n.Input) {
				return false
			}
			project(plan.MapExprs(n, guarded).(*plan.Project).Columns)
		default:
			return false
		}
		return true
	}
	ok = add(&plan.Project{Input: n, Columns: expr.KeepAll(n.Output())})
	if ok {
		maps.Copy(c.inlined, expr.SetOf(n.Output()))
	}
	return present, ok
}

// joinTotals adds the results of an aggregate without keys to the outer rows.
func (c *correlation) joinTotals(n *plan.Aggregate) bool {
	renamed, results := c.withEmptyResults(n)
	grouped, conditions, ok := c.pullAggregate(renamed)
	if !ok {
		return false
	}
	columns := append(expr.KeepAll(c.node.Output()), results...)
	c.joinWith(&plan.Join{Type: plan.LeftOuter}, grouped, mapped(conditions, c.with(c.args)))
	c.node = &plan.Project{Input: c.node, Columns: columns}
	return true
}

// withEmptyResults is for an aggregate on the padded side of a join. It returns the aggregate with
// new result columns, and the old ones defined from those: for a row with no group, as the result over no rows.
func (c *correlation) withEmptyResults(n *plan.Aggregate) (*plan.Aggregate, []expr.Named) {
	renamed := *n
	results := make([]expr.Named, len(n.Calls))
	renamed.Calls = slices.Clone(n.Calls)
	for i, call := range n.Calls {
		renamed.Calls[i].Result.ID = c.ids.Next()
		result := expr.Ref(renamed.Calls[i].Result)
		result.Nullable = true
		if !call.Result.Nullable { // It is a count or a collection.
			var none types.Value
			if result.Type.IsNested() {
				none.Str = string([]byte{nested.End})
			}
			result = c.call(expr.Coalesce, result, expr.Literal(result.Type, none))
		}
		results[i] = expr.Named{ID: call.Result.ID, Name: call.Result.Name, Expr: result}
	}
	return &renamed, results
}
