package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// domain returns the distinct values of the placeholders, in new columns. The outer rows' own
// columns stay hidden under it, so their ids cannot meet those of the rows themselves.
func (c *correlation) domain() (plan.Node, []*expr.Expr) {
	rows := c.first
	columns := expr.SetOf(rows.Output())
	if slices.ContainsFunc(c.args, func(e *expr.Expr) bool { return !columns.Covers(e) }) {
		rows = c.node
	}
	plan.Walk(rows, func(n plan.Node) {
		// The optimizer computes nondeterministic rows once for both of their uses, except within a recursion's step.
		if slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) && plan.ReadsOuterLevel(n) {
			c.fail(sqlerr.Unsupported("a subquery of this shape over random values in the step of a recursive CTE"))
		}
	})
	keys := mapped(c.args, func(e *expr.Expr) expr.Named { return c.define("outer", e) })
	return &plan.Aggregate{Input: rows, Keys: keys}, refs(keys)
}

func refs(columns []expr.Named) []*expr.Expr { return mapped(expr.ColumnsOf(columns), expr.Ref) }

func keep(columns []*expr.Expr) []expr.Named {
	return mapped(columns, func(e *expr.Expr) expr.Named { return expr.Named{ID: e.Column, Name: e.Name, Expr: e} })
}

func (c *correlation) same(these, those []*expr.Expr) (conditions []*expr.Expr) {
	for i := range these {
		conditions = append(conditions, c.call(expr.EqualNullSafe, these[i], those[i]))
	}
	return conditions
}

// forEachValue returns n's rows for every value of the placeholders, and the added columns that say for which.
func (c *correlation) forEachValue(n plan.Node) (plan.Node, []*expr.Expr) {
	if !c.readWithin(n) {
		domain, values := c.domain()
		return &plan.Join{Type: plan.Inner, Sides: [2]plan.Node{n, domain}}, values
	}
	switch n := n.(type) {
	case *plan.Join:
		return c.joinForEachValue(n)
	case *plan.Union:
		return c.unionForEachValue(n)
	case *plan.Limit:
		return c.limitForEachValue(n)
	}
	if len(n.Inputs()) != 1 {
		return c.refuse(n)
	}
	input, values := c.forEachValue(n.Inputs()[0])
	switch n := plan.MapExprs(n.WithInputs([]plan.Node{input}), c.with(values)).(type) {
	case *plan.Project:
		n.Columns = append(n.Columns, keep(values)...)
		return n, values
	case *plan.Aggregate:
		return c.aggregateForEachValue(n, values)
	case *plan.Window:
		n.Spec.Partition = slices.Concat(values, n.Spec.Partition)
		return n, values
	case *plan.Sort:
		return input, values
	default:
		if !n.Traits().RowByRow {
			return c.refuse(n) // It would mix the rows of different values.
		}
		return n, values
	}
}

func (c *correlation) refuse(n plan.Node) (plan.Node, []*expr.Expr) {
	name, _ := n.Describe()
	c.fail(sqlerr.Unsupported("a column of the outer query in a subquery's %s", name))
	return n, c.args
}

// aggregateForEachValue gives an aggregate without keys its one row also for the values that have no rows.
func (c *correlation) aggregateForEachValue(n *plan.Aggregate, values []*expr.Expr) (plan.Node, []*expr.Expr) {
	hadKeys := len(n.Keys) > 0
	n.Keys = append(n.Keys, keep(values)...)
	if hadKeys {
		return n, values
	}
	domain, all := c.domain()
	renamed, results := c.withEmptyResults(n)
	condition := expr.Conjunction(c.same(all, values)...)
	join := &plan.Join{Type: plan.LeftOuter, Sides: [2]plan.Node{domain, renamed}, Condition: condition}
	return &plan.Project{Input: join, Columns: append(results, keep(all)...)}, all
}

func (c *correlation) joinForEachValue(n *plan.Join) (plan.Node, []*expr.Expr) {
	join := *n
	var values, right []*expr.Expr
	join.Sides[plan.Left], values = c.forEachValue(n.Sides[plan.Left])
	conditions := expr.Conjuncts(n.Condition)
	if c.readWithin(n.Sides[plan.Right]) || n.Type.KeepsUnmatched(plan.Right) {
		if n.NullAware {
			// A null-aware join has only one key, and this one gains more, so its rule is spelt out.
			join.NullAware = false
			conditions = []*expr.Expr{c.call(expr.Or, n.Condition, c.call(expr.IsNull, n.Condition))}
		}
		join.Sides[plan.Right], right = c.forEachValue(n.Sides[plan.Right])
		conditions = append(c.same(values, right), conditions...)
	}
	join.Condition = expr.Conjunction(mapped(conditions, c.with(values))...)
	if !n.Type.Pads(plan.Left) {
		return &join, values
	}
	merged := make([]expr.Named, len(values))
	for i := range values {
		either := []*expr.Expr{new(*values[i]), new(*right[i])}
		either[0].Nullable = true
		either[1].Nullable = true
		merged[i] = c.define("outer", c.call(expr.Coalesce, either...))
	}
	return &plan.Project{Input: &join, Columns: append(expr.KeepAll(n.Output()), merged...)}, refs(merged)
}

// limitForEachValue numbers the rows of each value, in the order of the sort under the limit if there is one.
func (c *correlation) limitForEachValue(n *plan.Limit) (plan.Node, []*expr.Expr) {
	sort, isSorted := n.Input.(*plan.Sort)
	if !isSorted {
		sort = &plan.Sort{Input: n.Input}
	}
	input, values := c.forEachValue(sort.Input)
	numbered, number := plan.Numbered(input, values, plan.MapExprs(sort, c.with(values)).(*plan.Sort).Keys, c.ids)
	compared := func(operator string, bound int64) *expr.Expr {
		return c.call(operator, expr.Ref(number), expr.Literal(number.Type, types.Value{Int: bound}))
	}
	conditions := []*expr.Expr{compared(expr.Greater, n.Offset)}
	if n.Count != plan.NoLimit {
		conditions = append(conditions, compared(expr.LessEqual, n.Offset+n.Count))
	}
	return plan.Where(numbered, conditions...), values
}

func (c *correlation) unionForEachValue(n *plan.Union) (plan.Node, []*expr.Expr) {
	added := mapped(c.args, func(e *expr.Expr) expr.Column {
		return expr.Column{ID: c.ids.Next(), Name: "outer", Type: e.Type, Nullable: true}
	})
	branches := mapped(n.Branches, func(branch plan.Node) plan.Node {
		input, values := c.forEachValue(branch)
		return &plan.Project{Input: input, Columns: append(expr.KeepAll(branch.Output()), keep(values)...)}
	})
	return &plan.Union{Branches: branches, Columns: slices.Concat(n.Columns, added)}, mapped(added, expr.Ref)
}
