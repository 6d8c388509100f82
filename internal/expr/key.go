package expr

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const normalize = "normalized"

func keyFunctions() []Function {
	return []Function{{
		Name:    normalize,
		Params:  []Param{AnyParam},
		Resolve: TypeOfFirst,
		Kernel: FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			return nested.Normalize(f.Arena, f.Args[0])
		}),
	}}
}

// AsKey returns e in the form that is compared, hashed and sorted. Operators take a nested value for its
// bytes, so its zeros must be one, and its maps in order. Any other expression is its own key.
func AsKey(e *Expr) *Expr {
	if !nested.NeedsNormalizing(e.Type) || e.IsCall(normalize) {
		return e
	}
	key := operatorCall(normalize, e.Type, e.Nullable, e)
	key.Span = e.Span
	return key
}

// IsAsKey reports whether e is what AsKey has made of its only argument.
func IsAsKey(e *Expr) bool { return e.IsCall(normalize) }

// RequireOrder returns Spark's error if the values of a type cannot be compared, as the user asks.
func RequireOrder(user string, t types.Type) error {
	if t.HoldsMap() {
		return sqlerr.DatatypeMismatchInvalidOrderingType.New(
			"%s cannot compare values of %s, since maps have no order; try array_sort(map_entries(...))", user, t.SQL())
	}
	if t.Holds(types.CalendarInterval) {
		return sqlerr.DatatypeMismatchInvalidOrderingType.New(
			"%s cannot compare calendar intervals, since a month has no one length", user)
	}
	return nil
}
