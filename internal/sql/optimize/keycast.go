package optimize

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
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
		for side := range sides {
			sides[side] = guardDefinition(sides[side], key.Sides[side], key.Sides[plan.Side(side).Other()])
		}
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

// guardDefinition guards a key that is cast below the join. A correlated aggregate groups by its cast key,
// and INTERSECT and EXCEPT widen their columns in a projection.
func guardDefinition(n plan.Node, key, other *expr.Expr) plan.Node {
	if key.Op != expr.OpColumn {
		if expr.IsAsKey(key) {
			return guardDefinition(n, key.Args[0], other)
		}
		return n
	}
	guarded := func(columns []expr.Named) []expr.Named {
		columns = slices.Clone(columns)
		for i, c := range columns {
			if c.ID == key.Column {
				columns[i].Expr = expr.GuardKeyCast(c.Expr, spelling(other)+" = "+spelling(c.Expr))
			}
		}
		return columns
	}
	switch typed := n.(type) {
	case *plan.Aggregate:
		return &plan.Aggregate{Input: typed.Input, Keys: guarded(typed.Keys), Calls: typed.Calls}
	case *plan.Project:
		n = &plan.Project{Input: typed.Input, Columns: guarded(typed.Columns)}
	case *plan.Filter, *plan.Hint, *plan.Join, *plan.Window, *plan.Shared:
	default:
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		if !expr.SetOf(input.Output()).Has(key.Column) {
			return input
		}
		return guardDefinition(input, key, other)
	})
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
