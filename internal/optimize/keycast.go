package optimize

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// guardKeyCasts makes an implicit cast of a join key fail if it changes a number, since distinct keys would then match.
func guardKeyCasts(n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok {
		return n
	}
	keys, _ := join.Keys()
	sides := join.Sides
	for _, key := range keys {
		sides[plan.Right] = guardGroupKey(sides[plan.Right], key.Sides[plan.Right], key.Sides[plan.Left])
	}
	columns := join.Columns()
	return plan.MapExprs(join.WithInputs(sides[:]), func(condition *expr.Expr) *expr.Expr {
		return condition.Rewrite(func(e *expr.Expr) *expr.Expr {
			if _, ok := columns.Key(e); !ok {
				return e
			}
			comparison := spelling(e.Args[0]) + " " + e.Name + " " + spelling(e.Args[1])
			return e.WithArgs([]*expr.Expr{expr.GuardKeyCast(e.Args[0], comparison), expr.GuardKeyCast(e.Args[1], comparison)})
		})
	})
}

// guardGroupKey guards a key that n groups by. A correlated aggregate casts its key there, below the join.
func guardGroupKey(n plan.Node, key, other *expr.Expr) plan.Node {
	if key.Op != expr.OpColumn {
		return n
	}
	switch n := n.(type) {
	case *plan.Project, *plan.Filter, *plan.Hint, *plan.Join, *plan.Shared:
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			if !expr.SetOf(input.Output()).Has(key.Column) {
				return input
			}
			return guardGroupKey(input, key, other)
		})
	case *plan.Aggregate:
		guarded := *n
		guarded.Keys = slices.Clone(n.Keys)
		for i, k := range n.Keys {
			if k.ID == key.Column {
				guarded.Keys[i].Expr = expr.GuardKeyCast(k.Expr, spelling(other)+" = "+spelling(k.Expr))
			}
		}
		return &guarded
	}
	return n
}

// spelling returns a key as the user wrote it, if that is known.
func spelling(key *expr.Expr) string {
	for key.Op == expr.OpCast && key.Mode == expr.ImplicitCast {
		key = key.Args[0]
	}
	switch {
	case !key.Span.IsZero():
		return strings.Join(strings.Fields(key.Span.Text[key.Span.Start:key.Span.End]), " ")
	case key.Op == expr.OpColumn:
		return key.Name
	}
	return key.String()
}
