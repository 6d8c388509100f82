package optimize

import (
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
	columns := join.Columns()
	return plan.MapExprs(join, func(condition *expr.Expr) *expr.Expr {
		return condition.Rewrite(func(e *expr.Expr) *expr.Expr {
			if _, ok := columns.Key(e); !ok {
				return e
			}
			comparison := spelling(e.Args[0]) + " " + e.Name + " " + spelling(e.Args[1])
			return e.WithArgs([]*expr.Expr{expr.GuardKeyCast(e.Args[0], comparison), expr.GuardKeyCast(e.Args[1], comparison)})
		})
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
