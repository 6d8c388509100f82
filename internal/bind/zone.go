package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
)

// pinZone makes an expression of a view independent of the session's time zone, if that has changed
// since the view was defined: Spark would use the old zone, and a plan runs in one. Constants are
// computed now, and anything else that the zone could change is refused.
func (b *binder) pinZone(e *expr.Expr) (*expr.Expr, error) {
	if b.Env.Zone == b.sessionZone || b.Env.Zone.String() == b.sessionZone.String() {
		return e, nil
	}
	var refusal error
	pinned := e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if refusal != nil || !mayReadZone(e) {
			return e
		}
		if e.IsConstant() {
			var value types.Value
			value, refusal = expr.Constant(e, b.Env)
			return expr.Literal(e.Type, value)
		}
		refusal = sqlerr.Unsupported("converting times in a view that was defined in another time zone, %s; "+
			"set the zone before defining the view", b.Env.Zone).At(e.Span)
		return e
	})
	return pinned, refusal
}

// mayReadZone reports whether the time zone could change what e makes of its arguments.
func mayReadZone(e *expr.Expr) bool {
	if e.Op != expr.OpCall && e.Op != expr.OpCast {
		return false
	}
	switch e.Name {
	case expr.Equal, expr.EqualNullSafe, expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual,
		expr.IsNull, expr.IsNotNull, expr.In, expr.Case, expr.Coalesce, "greatest", "least",
		expr.GetField, expr.Subscript, expr.Arrow, "struct", "array", "size":
		return false
	case "unix_timestamp", "to_unix_timestamp", "from_unixtime", "current_date", "current_timezone", "localtimestamp":
		return true
	}
	isInstant := func(e *expr.Expr) bool { return holdsInstant(e.Type) }
	return isInstant(e) || slices.ContainsFunc(e.Args, isInstant)
}

func holdsInstant(t types.Type) bool {
	return t.Kind == types.Timestamp || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return holdsInstant(f.Type) })
}
