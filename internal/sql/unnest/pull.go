package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pull returns a plan without placeholders which, filtered by the conditions, has n's rows and perhaps more columns.
func (c *correlation) pull(n plan.Node) (pulled plan.Node, conditions []*expr.Expr, ok bool) {
	if !c.readWithin(n) {
		return n, nil, true
	}
	switch n := n.(type) {
	case *plan.Filter:
		input, conditions, ok := c.pull(n.Input)
		moved, staying := c.split(n.Condition)
		return plan.Where(input, staying...), append(conditions, moved...), ok
	case *plan.Project:
		input, conditions, ok := c.pull(n.Input)
		if !ok || c.readAt(n) {
			return nil, nil, false
		}
		needed := expr.ColumnSet{}.AddReads(conditions...)
		present := expr.SetOf(n.Output())
		added := slices.DeleteFunc(slices.Clone(input.Output()), func(c expr.Column) bool {
			return !needed.Has(c.ID) || present.Has(c.ID)
		})
		return &plan.Project{Input: input, Columns: slices.Concat(n.Columns, expr.KeepAll(added))}, conditions, true
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return c.pullAggregate(n)
		}
	case *plan.Join:
		return c.pullJoin(n)
	case *plan.Sort:
		return c.pull(n.Input)
	case *plan.Hint:
		input, conditions, ok := c.pull(n.Input)
		return n.WithInputs([]plan.Node{input}), conditions, ok
	}
	return nil, nil, false
}

// split parts the conjuncts that read a placeholder from the others.
func (c *correlation) split(condition *expr.Expr) (reading, others []*expr.Expr) {
	for _, conjunct := range expr.Conjuncts(condition) {
		if c.readBy(conjunct) {
			reading = append(reading, conjunct)
		} else {
			others = append(others, conjunct)
		}
	}
	return reading, others
}

// pullAggregate also groups by whatever is compared for equality with an outer value, so that the
// condition keeps or drops whole groups.
func (c *correlation) pullAggregate(n *plan.Aggregate) (plan.Node, []*expr.Expr, bool) {
	input, conditions, ok := c.pull(n.Input)
	if !ok || c.readAt(n) {
		return nil, nil, false
	}
	grouped := &plan.Aggregate{Input: input, Keys: slices.Clone(n.Keys), Calls: n.Calls}
	for i, condition := range conditions {
		if !condition.ReadsColumns() {
			continue
		}
		inner := slices.IndexFunc(condition.Args, func(e *expr.Expr) bool { return !c.readBy(e) })
		isEquality := condition.IsCall(expr.Equal) || condition.IsCall(expr.EqualNullSafe)
		if !isEquality || inner < 0 || condition.Args[1-inner].ReadsColumns() {
			return nil, nil, false
		}
		key := c.define("key", condition.Args[inner])
		args := slices.Clone(condition.Args)
		if key.Expr.Op == expr.OpColumn {
			key.Name = key.Expr.Name
		}
		args[inner] = expr.Ref(key.Column())
		grouped.Keys = append(grouped.Keys, key)
		conditions[i] = condition.WithArgs(args)
	}
	return grouped, conditions, true
}

// pullJoin moves conditions up from a side that is never padded, and from an inner join's own.
func (c *correlation) pullJoin(n *plan.Join) (plan.Node, []*expr.Expr, bool) {
	join := *n
	conditions, staying := c.split(n.Condition)
	join.Condition = expr.Conjunction(staying...)
	if len(conditions) > 0 && n.Type != plan.Inner && n.Type != plan.Cross {
		return nil, nil, false
	}
	for i, input := range n.Sides {
		pulled, moved, ok := c.pull(input)
		side := plan.Side(i)
		isBlocked := n.Type.Pads(side) || side == plan.Right && !n.Type.ReturnsPairs()
		if !ok || len(moved) > 0 && isBlocked {
			return nil, nil, false
		}
		join.Sides[i] = pulled
		conditions = append(moved, conditions...)
	}
	return &join, conditions, true
}
