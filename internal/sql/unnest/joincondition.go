package unnest

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// What IN gives when there is only a NULL to match depends, in Spark, on where its optimizer leaves it:
//
//	                                      x IN (...)   x NOT IN (...)
//	in a filter or a select list          false        false
//	in a join's condition, x a column     false        true
//	in a join's condition, x a constant   NULL         true, unless x may be NULL itself
//
// A part of the condition that only filters one side, perhaps through equal keys, counts as a filter.

// narrowOuterJoin narrows a join with an IN in its condition by the filter just above it. Spark does so first,
// and the join's type decides which parts of the condition are filters.
func (s *Subqueries) narrowOuterJoin(n plan.Node) plan.Node {
	filter, ok := n.(*plan.Filter)
	if !ok {
		return n
	}
	join, ok := filter.Input.(*plan.Join)
	if !ok || join.Condition == nil || !s.hasNullableIn(join.Condition) {
		return n
	}
	narrowed := *join
	narrowed.Type = join.Type.Narrowed(join.Columns(), expr.NullRejected(filter.Condition))
	return n.WithInputs([]plan.Node{&narrowed})
}

// join computes the subqueries of a join's condition: over its result if it is an inner join, and
// otherwise beside the side that each reads.
func (s *Subqueries) join(n *plan.Join) plan.Node {
	if n.Type == plan.Inner || n.Type == plan.Cross {
		return s.innerJoin(n)
	}
	columns := n.Columns()
	sides := [2]*outerRows{s.over(n.Sides[plan.Left]), s.over(n.Sides[plan.Right])}
	rowsFor := func(subquery *expr.Expr) *outerRows {
		if columns[plan.Left].Covers(subquery) {
			return sides[plan.Left]
		}
		if !columns[plan.Right].Covers(subquery) {
			s.fail(sqlerr.Unsupported("a subquery that reads both sides of a %s join, in its condition", n.Type).
				At(subquery.Span))
		}
		return sides[plan.Right]
	}
	conditions := slices.Clone(expr.Conjuncts(n.Condition))
	for i, condition := range conditions {
		if !s.occursIn(condition) {
			continue
		}
		if pushed, side, filters := s.pushDown(n, condition); filters {
			conditions[i] = sides[side].values(pushed)
		} else {
			conditions[i] = s.inJoinCondition(pushed, rowsFor)
			for side, rows := range sides {
				if filter := s.impliedFilter(n, plan.Side(side), pushed); filter != nil {
					conditions[i] = expr.Conjunction(conditions[i], rows.values(filter))
				}
			}
		}
	}
	join := *n
	join.Condition = expr.Conjunction(conditions...)
	join.Sides = [2]plan.Node{sides[plan.Left].node, sides[plan.Right].node}
	return &join
}

func (s *Subqueries) innerJoin(n *plan.Join) plan.Node {
	var plain, filters, others []*expr.Expr
	for _, condition := range expr.Conjuncts(n.Condition) {
		if !s.occursIn(condition) {
			plain = append(plain, condition)
			continue
		}
		// Spark refuses a subquery that reads both sides. It has the meaning that it would have in WHERE.
		pushed, _, isFilter := s.pushDown(n, condition)
		if isFilter || s.readsBothSides(n, condition) {
			filters = append(filters, condition)
		} else {
			others = append(others, pushed)
			for side := range n.Sides {
				filters = append(filters, expr.Conjuncts(s.impliedFilter(n, plan.Side(side), pushed))...)
			}
		}
	}
	join := *n
	join.Condition = expr.Conjunction(plain...)
	rows := s.over(s.filter(&join, filters))
	for i, condition := range others {
		others[i] = s.inJoinCondition(condition, func(*expr.Expr) *outerRows { return rows })
	}
	return plan.Where(rows.node, others...)
}

// impliedFilter returns the filter that Spark derives for a side from an OR in a join's condition, or nil if that
// has no IN which could tell a filter from a condition.
func (s *Subqueries) impliedFilter(join *plan.Join, side plan.Side, condition *expr.Expr) *expr.Expr {
	columns := join.Columns()
	if join.Type.KeepsUnmatched(side) || columns[plan.Left].Covers(condition) || columns[plan.Right].Covers(condition) {
		return nil
	}
	filter := expr.Implied(condition, func(part *expr.Expr) bool {
		isNotIn := part.IsCall(expr.Not) && s.isTest(part.Args[0])
		return columns[side].Covers(part) && !part.IsVolatile() && (isNotIn || s.isTest(part) || !part.CanFail())
	})
	if filter == nil || !s.hasNullableIn(filter) {
		return nil
	}
	return filter
}

func (s *Subqueries) readsBothSides(join *plan.Join, e *expr.Expr) bool {
	if s.of(e) == nil {
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return s.readsBothSides(join, arg) })
	}
	columns := join.Columns()
	return !columns[plan.Left].Covers(e) && !columns[plan.Right].Covers(e)
}

// pushDown returns a part of a join's condition as Spark's optimizer leaves it, and the side that it filters, if any.
func (s *Subqueries) pushDown(join *plan.Join, condition *expr.Expr) (_ *expr.Expr, side plan.Side, filters bool) {
	constants := s.constantsOf(join.Sides[plan.Left])
	maps.Copy(constants, s.constantsOf(join.Sides[plan.Right]))
	columns := join.Columns()
	folded := condition.Substitute(constants)
	acrossKeys := []*expr.Expr{onSide(join, plan.Left, folded), onSide(join, plan.Right, folded)}
	for _, form := range append([]*expr.Expr{condition, folded}, acrossKeys...) {
		side = plan.Left
		if !columns[side].Covers(form) {
			side = plan.Right
		}
		if columns[side].Covers(form) && !join.Type.KeepsUnmatched(side) {
			return form, side, true
		}
	}
	return folded, side, false
}

// onSide returns e with each column that is a key of the other side replaced by the key that it equals.
func onSide(join *plan.Join, side plan.Side, e *expr.Expr) *expr.Expr {
	keys, _ := join.Keys()
	equals := map[expr.ColumnID]*expr.Expr{}
	for _, key := range keys {
		own := key.Sides[side]
		other := key.Sides[side.Other()]
		if own.Op == expr.OpColumn && other.Op == expr.OpColumn {
			equals[other.Column] = own
		}
	}
	return e.Substitute(equals)
}

// constantsOf returns the columns of n that Spark's optimizer knows to be constants.
func (s *Subqueries) constantsOf(n plan.Node) map[expr.ColumnID]*expr.Expr {
	constants := map[expr.ColumnID]*expr.Expr{}
	switch n := n.(type) {
	case *plan.Project:
		// Spark computes the rest of a select list below its windows.
		if !s.holdsInlined(n) && s.isComputedEarly(belowWindows(n.Input)) {
			break
		}
		below := s.constantsOf(n.Input)
		for _, c := range n.Columns {
			if e := c.Expr.Substitute(below); e.IsConstant() {
				constants[c.ID] = e
			}
		}
	case *plan.Join:
		for side, input := range n.Sides {
			if !n.Type.Pads(plan.Side(side)) {
				maps.Copy(constants, s.constantsOf(input))
			}
		}
	case *plan.Filter, *plan.Aggregate, *plan.Window, *plan.Sort, *plan.Limit, *plan.Hint, *plan.Repartition,
		*plan.Generate:
		return s.constantsOf(n.Inputs()[0])
	}
	return constants
}

func belowWindows(n plan.Node) plan.Node {
	if window, ok := n.(*plan.Window); ok {
		return belowWindows(window.Input)
	}
	return n
}

// isComputedEarly reports whether Spark turns n into a table of values before it looks for constants.
func (s *Subqueries) isComputedEarly(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Columns) > 0
	case *plan.Project:
		return !s.holdsInlined(n) && s.isComputedEarly(n.Input)
	case *plan.Filter, *plan.Limit:
		return s.isComputedEarly(n.Inputs()[0])
	}
	return false
}

// holdsInlined reports whether n has the result of a subquery, which Spark does not compute early.
func (s *Subqueries) holdsInlined(n *plan.Project) bool {
	return slices.ContainsFunc(n.Columns, func(c expr.Named) bool { return s.inlined.Has(c.ID) })
}

// inJoinCondition returns e with a column, of the rows that rowsFor chooses, in place of each subquery.
func (s *Subqueries) inJoinCondition(e *expr.Expr, rowsFor func(subquery *expr.Expr) *outerRows) *expr.Expr {
	if !s.occursIn(e) {
		return e
	}
	args := e.Args
	switch {
	case s.isConstantIn(e):
		return rowsFor(e).constantIn(e, true)
	case s.of(e) != nil:
		return rowsFor(e).values(e)
	case (e.IsCall(expr.IsNull) || e.IsCall(expr.IsNotNull)) && args[0].IsCall(expr.Not):
		args = args[0].Args // NOT x is NULL just when x is.
	}
	return e.WithArgs(mapped(args, func(arg *expr.Expr) *expr.Expr {
		// Spark takes this IN to be as nullable as its constant, and an operator then does not look for a NULL.
		if e.Strict() && s.isConstantIn(arg) {
			return rowsFor(arg).constantIn(arg, arg.Args[0].Nullable)
		}
		return s.inJoinCondition(arg, rowsFor)
	}))
}

// isConstantIn reports whether e is an IN that has one result for all rows.
func (s *Subqueries) isConstantIn(e *expr.Expr) bool {
	q := s.of(e)
	return q != nil && q.Kind == In && len(q.Outer) == 0 && !e.ReadsColumns()
}

// constantIn adds the joins for such an IN. With mayBeNull, it is NULL if only a NULL could be a match.
func (r *outerRows) constantIn(call *expr.Expr, mayBeNull bool) *expr.Expr {
	q := r.of(call)
	if len(q.Compared) > 1 { // Spark compares two structs, in which NULLs are equal.
		return r.test(q, call, plan.Existence, nullsAreEqual)
	}
	found := r.test(q, call, plan.Existence, nullMatchesNothing)
	if !mayBeNull || !call.Nullable {
		return found
	}
	possible := r.test(q, call, plan.Existence, nullMatchesAll)
	unknown := expr.Literal(found.Type, types.Value{Null: true})
	return r.call(expr.Or, found, r.call(expr.And, possible, unknown))
}
