package expr

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
)

// WithArgs returns e over other arguments of the same types, with Nullable worked out again.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	out := *e
	out.Args = args
	if (e.Type.IsNested() || slices.ContainsFunc(args, isLambda)) && !slices.EqualFunc(args, e.Args, hasNoMoreNulls) {
		out = *out.loosened()
	}
	if e.Op == OpCast {
		out.Nullable = castIsNullable(&out)
	} else if f := e.Function; f != nil {
		out.Nullable = f.isNullable(out.Args)
	}
	return &out
}

// IsConstant reports whether e has the same value for every row of a query.
func (e *Expr) IsConstant() bool {
	if e.Op == OpColumn || e.Op == OpVariable || e.Op == OpCall && (e.Function == nil || e.Function.Volatile) {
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
func (e *Expr) IsVolatileCall() bool { return e.Function != nil && e.Function.Volatile }

// DependsOnOrder reports whether e is a call whose value for a row depends on how many rows came before it.
func (e *Expr) DependsOnOrder() bool { return e.IsVolatileCall() && !e.Function.OrderFree }

// ReadsClock reports whether e is a call whose value is the time of the query.
func (e *Expr) ReadsClock() bool { return e.Function != nil && e.Function.ReadsClock }

// Reads returns how much of its first argument a call needs.
func (e *Expr) Reads() Extent {
	if e.Function == nil {
		return WholeValue
	}
	return e.Function.Reads
}

// Equal reports whether the expressions are the same, wherever they were written.
func (e *Expr) Equal(other *Expr) bool {
	if e == other {
		return true
	}
	if e == nil || other == nil || e.Op != other.Op || e.Dialect != other.Dialect || !e.Type.Equal(other.Type) {
		return false
	}
	if e.Zone != other.Zone || e.Definition != other.Definition {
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
	a.Float = 0
	b.Float = 0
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
		if f := e.Function; f == nil || f.Fails != nil && !f.Lenient && f.Fails(e) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(e.Args, (*Expr).CanFail)
}

// Strict reports whether e is NULL whenever one of its arguments is.
func (e *Expr) Strict() bool {
	f := e.Function
	return e.Op == OpCast || f != nil && f.Nullable == nil
}

// AtLevel returns e as the step of a recursive CTE computes it the nth time, from 0: with new seeds.
func (e *Expr) AtLevel(n int) *Expr {
	return e.Rewrite(func(e *Expr) *Expr {
		if e.Function == nil || !e.Function.Seeded {
			return e
		}
		args := slices.Clone(e.Args)
		seed := args[len(args)-1].Value.Int + int64(n)
		// That sum is Spark's seed. But a partition's number is added too, so the next level would repeat the
		// next partition's values. It is kept only for the small seeds that users write, and can compare.
		if n > 0 && seed != int64(int32(seed)) {
			seed = rand.New(rand.NewPCG(uint64(seed), uint64(n))).Int64()
		}
		args[len(args)-1] = Literal(types.Of(types.Long), types.Value{Int: seed})
		return e.WithArgs(args)
	})
}
