package expr

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Booleans, integers and decimals of every layout can be worked on as Int128s. That is the general
// way; the common cases have loops of their own.

type (
	integer  interface{ int32 | int64 }
	floating interface{ float32 | float64 }
	number   interface{ integer | floating }
)

// exactOperand reads a flat or constant vector of a boolean or integer layout as Int128s.
func exactOperand(a *vector.Arena, v *vector.Vector) operand[decimal.Int128] {
	switch v.Type.Layout() {
	case types.BoolLayout:
		return widen(a, operandOf[uint8](v))
	case types.Int32Layout:
		return widen(a, operandOf[int32](v))
	case types.Int64Layout:
		return widen(a, operandOf[int64](v))
	default:
		return operandOf[decimal.Int128](v)
	}
}

func widen[T uint8 | integer](a *vector.Arena, o operand[T]) operand[decimal.Int128] {
	wide := vector.Alloc[decimal.Int128](a, len(o.values))
	for i, v := range o.values {
		wide[i] = decimal.FromInt64(int64(v))
	}
	return operand[decimal.Int128]{values: wide, mask: o.mask}
}

// eachExact is eachRow for a result of any integer layout. Each value must fit that layout.
func eachExact(f *frame, fn func(row int) (decimal.Int128, error)) (*vector.Vector, error) {
	switch f.typ.Layout() {
	case types.Int32Layout:
		return eachNarrowed[int32](f, fn)
	case types.Int64Layout:
		return eachNarrowed[int64](f, fn)
	default:
		return eachRow(f, fn)
	}
}

func eachNarrowed[T integer](f *frame, fn func(row int) (decimal.Int128, error)) (*vector.Vector, error) {
	return eachRow(f, func(row int) (T, error) {
		v, err := fn(row)
		return T(v.Lo), err
	})
}

// exact1 is lift1 for an argument and a result of any integer layouts.
func exact1(fn func(decimal.Int128) (decimal.Int128, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x := exactOperand(f.arena, f.args[0])
		return eachExact(f, func(row int) (decimal.Int128, error) { return fn(x.at(row)) })
	})
}

// exact2 is exact1 for two arguments.
func exact2(fn func(x, y decimal.Int128) (decimal.Int128, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x, y := exactOperand(f.arena, f.args[0]), exactOperand(f.arena, f.args[1])
		return eachExact(f, func(row int) (decimal.Int128, error) { return fn(x.at(row), y.at(row)) })
	})
}

// fromExact is lift1 for an argument of any integer layout.
func fromExact[R vector.Element](fn func(decimal.Int128) R) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		out, x := output[R](f), exactOperand(f.arena, f.args[0])
		for row := range out {
			out[row] = fn(x.at(row))
		}
		return finish(f, out)
	})
}

// toExact is lift1 for a result of any integer layout.
func toExact[A vector.Element](fn func(A) (decimal.Int128, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x := operandOf[A](f.args[0])
		return eachExact(f, func(row int) (decimal.Int128, error) { return fn(x.at(row)) })
	})
}

// An exactRange is the least and the greatest unscaled value of a type.
type exactRange struct{ least, greatest decimal.Int128 }

func rangeOf(t types.Type) exactRange {
	if t.Kind == types.Decimal {
		greatest := decimal.Pow10(int(t.Precision)).Sub(decimal.FromInt64(1))
		return exactRange{greatest.Neg(), greatest}
	}
	greatest := int64(math.MaxInt64) >> (64 - bitWidth(t))
	return exactRange{decimal.FromInt64(-greatest - 1), decimal.FromInt64(greatest)}
}

func (r exactRange) holds(v decimal.Int128) bool { return !v.Less(r.least) && !r.greatest.Less(v) }

func bitWidth(t types.Type) int {
	switch t.Kind {
	case types.Byte:
		return 8
	case types.Short:
		return 16
	default:
		return 8 * t.Layout().Width()
	}
}

// exactValue returns an unscaled value as a Value of type t.
func exactValue(t types.Type, v decimal.Int128) types.Value {
	if t.Layout() == types.Int128Layout {
		return types.Value{Wide: v}
	}
	return types.Value{Int: int64(v.Lo)}
}

// unscaled undoes exactValue.
func unscaled(t types.Type, v types.Value) decimal.Int128 {
	if t.Layout() == types.Int128Layout {
		return v.Wide
	}
	return decimal.FromInt64(v.Int)
}

// pow10 is for n up to 18.
func pow10(n int) int64 { return int64(decimal.Pow10(n).Lo) }
