package expr

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
)

// WithArgs returns e over other arguments of the same types, with Nullable worked out again.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	out := *e
	if out.Args = args; (e.Type.IsNested() || slices.ContainsFunc(args, isLambda)) && !slices.EqualFunc(args, e.Args, hasNoMoreNulls) {
		out = *out.loosened()
	}
	if e.Op == OpCast {
		out.Nullable = castIsNullable(&out)
	} else if f := e.function(); f != nil {
		out.Nullable = f.isNullable(out.Args)
	}
	return &out
}

// IsConstant reports whether e has the same value for every row of a query.
func (e *Expr) IsConstant() bool {
	if e.Op == OpColumn || e.Op == OpVariable || e.Op == OpCall && (e.function() == nil || e.function().volatile) {
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.IsConstant() })
}

// IsVolatile reports whether e may give another value when it is computed again, or for rows in another order.
// Such an expression is never copied, merged with its like, or shown other rows.
func (e *Expr) IsVolatile() bool {
	return e.IsVolatileCall() || slices.ContainsFunc(e.Args, (*Expr).IsVolatile)
}

// IsVolatileCall reports whether e itself calls a volatile function.
func (e *Expr) IsVolatileCall() bool { return e.Op == OpCall && IsVolatileFunction(e.Name) }

// IsVolatileFunction reports whether two calls of the named function with the same arguments may differ.
func IsVolatileFunction(name string) bool {
	f := ANSI.functions()[name]
	return f != nil && f.volatile
}

// Equal reports whether the expressions are the same, wherever they were written.
func (e *Expr) Equal(other *Expr) bool {
	if e == other {
		return true
	}
	if e == nil || other == nil || e.Op != other.Op || e.Dialect != other.Dialect || !e.Type.Equal(other.Type) {
		return false
	}
	if e.Zone != other.Zone {
		return false
	}
	switch e.Op {
	case OpColumn, OpVariable:
		return e.Column == other.Column
	case OpLiteral:
		return identical(e.Value, other.Value)
	case OpCast:
		return e.Mode.behaviour() == other.Mode.behaviour() && e.Args[0].Equal(other.Args[0])
	default:
		return e.Name == other.Name && !e.IsVolatileCall() && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
	}
}

// behaviour forgets who asked for a cast.
func (m CastMode) behaviour() CastMode {
	if m == ImplicitCast {
		return ExplicitCast
	}
	return m
}

// identical tells the zeros apart, and takes NaN for itself.
func identical(a, b types.Value) bool {
	sameBits := math.Float64bits(a.Float) == math.Float64bits(b.Float)
	a.Float, b.Float = 0, 0
	return a == b && sameBits
}

// CanFail reports whether evaluating e could raise an error for some row.
func (e *Expr) CanFail() bool {
	switch e.Op {
	case OpCast:
		if e.Type.IsNested() && e.Args[0].Type.IsNested() {
			return e.Args[0].CanFail() || slices.ContainsFunc(partCasts(e), (*Expr).CanFail)
		}
		if e.Mode == KeyCast || e.Mode != TryCast && e.Dialect == ANSI && castCanFail(e.Args[0].Type, e.Type) {
			return true
		}
	case OpCall:
		if e.Name == tryEval {
			return false
		}
		if f := e.function(); f == nil || f.fails != nil && !f.lenient && f.fails(e) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(e.Args, (*Expr).CanFail)
}

// Strict reports whether e is NULL whenever one of its arguments is.
func (e *Expr) Strict() bool {
	f := e.function()
	return e.Op == OpCast || f != nil && f.nullable == nil
}
