package plan

import "github.com/dovetail/dovetail/internal/expr"

// SideColumns is the columns of each side of a join.
type SideColumns [2]expr.ColumnSet

// Columns returns the columns of each side.
func (n *Join) Columns() SideColumns {
	return SideColumns{expr.SetOf(n.Sides[Left].Output()), expr.SetOf(n.Sides[Right].Output())}
}

// Operands returns the operands of a call of two arguments, as [left, right], if each reads one
// side and they read different ones. Swapped says that the right side's came first.
func (c SideColumns) Operands(e *expr.Expr) (operands [2]*expr.Expr, swapped, ok bool) {
	if e.Op != expr.OpCall || len(e.Args) != 2 || !e.Args[0].ReadsColumns() || !e.Args[1].ReadsColumns() {
		return operands, false, false
	}
	for first, arg := range e.Args {
		if other := e.Args[1-first]; c[Left].Covers(arg) && c[Right].Covers(other) {
			return [2]*expr.Expr{arg, other}, first == 1, true
		}
	}
	return operands, false, false
}

// A Key is an equality between the sides of a join.
type Key struct {
	Sides    [2]*expr.Expr
	NullSafe bool
}

// Key returns the condition as a key, if it is one.
func (c SideColumns) Key(e *expr.Expr) (Key, bool) {
	if !e.IsCall(expr.Equal) && !e.IsCall(expr.EqualNullSafe) {
		return Key{}, false
	}
	operands, _, ok := c.Operands(e)
	return Key{Sides: operands, NullSafe: e.IsCall(expr.EqualNullSafe)}, ok
}

// Keys splits the join's condition into its keys and the other conjuncts.
func (n *Join) Keys() (keys []Key, rest []*expr.Expr) {
	columns := n.Columns()
	for _, conjunct := range expr.Conjuncts(n.Condition) {
		if key, ok := columns.Key(conjunct); ok {
			keys = append(keys, key)
		} else {
			rest = append(rest, conjunct)
		}
	}
	return keys, rest
}
