package estimate

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// predicate returns a test, of a kind that statistics can answer, that every row with a true condition meets.
func predicate(n *plan.Scan, e *expr.Expr) (table.Predicate, bool) {
	switch {
	case e.IsCall(expr.And):
		return combined(n, table.And, e.Args)
	case e.IsCall(expr.Or):
		return combined(n, table.Or, e.Args)
	case e.IsCall(expr.IsNull):
		return fieldTest(n, table.IsNull, e.Args[0], nil)
	case e.IsCall(expr.IsNotNull):
		return fieldTest(n, table.IsNotNull, e.Args[0], nil)
	case e.IsCall(expr.In):
		return listTest(n, e.Args[0], e.Args[1:])
	}
	op, operand, value, ok := comparison(e)
	if !ok {
		return table.Predicate{}, false
	}
	return fieldTest(n, op, operand, []types.Value{value})
}

// combined returns the predicate of an And or an Or. An And may do without the conditions that have none.
func combined(n *plan.Scan, op table.Op, conditions []*expr.Expr) (table.Predicate, bool) {
	p := table.Predicate{Op: op}
	for _, condition := range conditions {
		part, ok := predicate(n, condition)
		if ok {
			p.Args = append(p.Args, part)
		} else if op == table.Or {
			return table.Predicate{}, false
		}
	}
	return p, len(p.Args) > 0
}

// listTest returns the predicate of an IN, if all its items are literals.
func listTest(n *plan.Scan, operand *expr.Expr, items []*expr.Expr) (table.Predicate, bool) {
	var values []types.Value
	for _, item := range items {
		if item.Op != expr.OpLiteral {
			return table.Predicate{}, false
		}
		if !item.Value.Null {
			values = append(values, item.Value)
		}
	}
	return fieldTest(n, table.In, operand, values)
}

// fieldTest returns the predicate that tests an operand, if that is a column of the scan.
func fieldTest(n *plan.Scan, op table.Op, operand *expr.Expr, values []types.Value) (table.Predicate, bool) {
	if isWidening(operand) {
		operand = operand.Args[0]
	}
	column := slices.IndexFunc(n.Columns, func(c expr.Column) bool { return c.ID == operand.Column })
	if operand.Op != expr.OpColumn || column < 0 {
		return table.Predicate{}, false
	}
	return table.Predicate{Op: op, Field: n.Fields[column], Values: values}, true
}

// isWidening reports whether e casts to a type whose Values are the same numbers.
func isWidening(e *expr.Expr) bool {
	if e.Op != expr.OpCast {
		return false
	}
	from := e.Args[0].Type
	to := e.Type
	if from.Kind == types.Decimal && to.Kind == types.Decimal {
		return from.Scale == to.Scale && from.Layout() == to.Layout() && from.Precision <= to.Precision
	}
	return from.IsIntegral() && to.IsIntegral() && from.Kind <= to.Kind
}

// comparison reads e as an operand, an operator and a value that is not NULL.
func comparison(e *expr.Expr) (op table.Op, operand *expr.Expr, value types.Value, ok bool) {
	op, mirrored, ok := comparisonOps(e)
	switch {
	case ok && isValue(e.Args[1]):
		return op, e.Args[0], e.Args[1].Value, true
	case ok && isValue(e.Args[0]):
		return mirrored, e.Args[1], e.Args[0].Value, true
	}
	return 0, nil, types.Value{}, false
}

// comparisonOps returns the operator of a comparison, and the one that means the same with the sides swapped.
func comparisonOps(e *expr.Expr) (op, mirrored table.Op, ok bool) {
	switch {
	case e.IsCall(expr.Equal), e.IsCall(expr.EqualNullSafe):
		return table.Equal, table.Equal, true
	case e.IsCall(expr.Less):
		return table.Less, table.Greater, true
	case e.IsCall(expr.LessEqual):
		return table.LessEqual, table.GreaterEqual, true
	case e.IsCall(expr.Greater):
		return table.Greater, table.Less, true
	case e.IsCall(expr.GreaterEqual):
		return table.GreaterEqual, table.LessEqual, true
	}
	return 0, 0, false
}

func isValue(e *expr.Expr) bool { return e.Op == expr.OpLiteral && !e.Value.Null }
