package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pushIntoJoin returns the join filtered by the conditions.
//
// A condition from above can go to a side that is never padded with NULLs. One of the join's own can
// go to a side whose unmatched rows are dropped. For an inner join there is no difference between them.
func pushIntoJoin(n *plan.Join, above []*expr.Expr) plan.Node {
	if hasVolatileCondition(n) {
		return filtered(pushIntoInputs(n, nil), above)
	}
	join := *n
	columns := join.Columns()
	join.Type = join.Type.Narrowed(columns, expr.NullRejected(expr.Conjunction(above...)))
	own := expr.Conjuncts(join.Condition)
	if join.Type == plan.Inner || join.Type == plan.Cross {
		own = append(own, above...)
		above = nil
	}

	var pushed [2][]*expr.Expr
	exposed := hasFailingKey(&join, own)
	push := func(conditions []*expr.Expr, accepts func(plan.Side, *expr.Expr) bool) (staying []*expr.Expr) {
		for _, c := range conditions {
			side := plan.Left
			if !columns[side].Covers(c) || !accepts(side, c) {
				side = plan.Right
			}
			if columns[side].Covers(c) && accepts(side, c) && (exposed || !overtakes(c, staying)) {
				pushed[side] = append(pushed[side], c)
				continue
			}
			staying = append(staying, c)
			for side := range pushed {
				if weaker := weakened(c, columns[side]); weaker != nil && accepts(plan.Side(side), weaker) {
					pushed[side] = append(pushed[side], expr.Conjuncts(weaker)...)
				}
			}
		}
		return staying
	}
	own = push(own, func(side plan.Side, c *expr.Expr) bool {
		return !join.NullAware && !join.Type.KeepsUnmatched(side) && (exposed || !c.CanFail())
	})
	above = push(above, func(side plan.Side, c *expr.Expr) bool {
		allRowsReachIt := join.Type.ReturnsPairs() && join.Type.KeepsUnmatched(side)
		isReturned := side == plan.Left || join.Type.ReturnsPairs()
		return !join.Type.Pads(side) && isReturned && (exposed || allRowsReachIt || !c.CanFail())
	})

	join.Condition = expr.Conjunction(slices.DeleteFunc(own, isTrue)...)
	var sides [2]plan.Node
	for i, input := range join.Sides {
		side := plan.Side(i)
		notNull := dropNullKeys(&join, side)
		inferred := inferAcrossKeys(&join, side, pushed[side.Other()])
		sides[side] = pushFilters(input, slices.Concat(notNull, inferred, pushed[side]))
	}
	join.Sides = sides
	return filtered(&join, above)
}

func isTrue(e *expr.Expr) bool { return e.Op == expr.OpLiteral && !e.Value.Null && e.Value.Int != 0 }

// hasFailingKey reports whether a key of this join, or of one below, can fail. Keys are computed for
// every row, matched or not, so the conditions that guard one must go below it even if they can fail too.
func hasFailingKey(join *plan.Join, conditions []*expr.Expr) (found bool) {
	if !slices.ContainsFunc(conditions, (*expr.Expr).CanFail) && join.Type == plan.Inner {
		return false
	}
	plan.Walk(&plan.Join{Sides: join.Sides, Condition: expr.Conjunction(conditions...)}, func(n plan.Node) {
		if below, ok := n.(*plan.Join); ok && !found && below.Condition != nil && below.Condition.CanFail() {
			keys, _ := below.Keys()
			found = slices.ContainsFunc(keys, keyCanFail)
		}
	})
	return found
}

func keyCanFail(k plan.Key) bool {
	return k.Sides[plan.Left].CanFail() || k.Sides[plan.Right].CanFail()
}

// dropNullKeys returns filters for the rows of a side that a NULL keeps from matching anything.
// That is safe wherever unmatched rows are dropped, and spares hashing and spilling them.
func dropNullKeys(join *plan.Join, side plan.Side) (conditions []*expr.Expr) {
	if join.Type.KeepsUnmatched(side) || join.NullAware {
		return nil
	}
	rejected := expr.NullRejected(join.Condition)
	for _, c := range join.Sides[side].Output() {
		if c.Nullable && rejected.Has(c.ID) {
			conditions = append(conditions, expr.NotNull(expr.Ref(c)))
		}
	}
	return conditions
}
