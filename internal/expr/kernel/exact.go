package kernel

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Booleans, integers and decimals of every layout can be worked on as Int128s. That is the general
// way; the common cases have loops of their own.

// An Integer is the Go type of an integer layout.
type Integer interface{ int32 | int64 }

// A Floating is the Go type of a floating layout.
type Floating interface{ float32 | float64 }

// A Number is either.
type Number interface{ Integer | Floating }

// ExactOperand reads a flat or constant vector of a boolean or integer layout as Int128s.
func ExactOperand(a *vector.Arena, v *vector.Vector) Operand[decimal.Int128] {
	switch v.Type.Layout() {
	case types.BoolLayout:
		return widen(a, OperandOf[uint8](v))
	case types.Int32Layout:
		return widen(a, OperandOf[int32](v))
	case types.Int64Layout:
		return widen(a, OperandOf[int64](v))
	default:
		return OperandOf[decimal.Int128](v)
	}
}

func widen[T uint8 | Integer](a *vector.Arena, o Operand[T]) Operand[decimal.Int128] {
	wide := vector.Alloc[decimal.Int128](a, len(o.Values))
	for i, v := range o.Values {
		wide[i] = decimal.FromInt64(int64(v))
	}
	return Operand[decimal.Int128]{Values: wide, Mask: o.Mask}
}

// EachExact is EachRow for a result of any integer layout. Each value must fit that layout.
func EachExact(f *Frame, fn func(row int) (decimal.Int128, error)) (*vector.Vector, error) {
	switch f.Type.Layout() {
	case types.Int32Layout:
		return eachNarrowed[int32](f, fn)
	case types.Int64Layout:
		return eachNarrowed[int64](f, fn)
	default:
		return EachRow(f, fn)
	}
}

func eachNarrowed[T Integer](f *Frame, fn func(row int) (decimal.Int128, error)) (*vector.Vector, error) {
	return EachRow(f, func(row int) (T, error) {
		v, err := fn(row)
		return T(v.Lo), err
	})
}

// An ExactRange is the least and the greatest unscaled value of a type.
type ExactRange struct{ least, greatest decimal.Int128 }

// RangeOf returns the range of a type of an integer layout.
func RangeOf(t types.Type) ExactRange {
	if t.Kind == types.Decimal {
		greatest := decimal.Pow10(int(t.Precision)).Sub(decimal.FromInt64(1))
		return ExactRange{greatest.Neg(), greatest}
	}
	greatest := int64(math.MaxInt64) >> (64 - BitWidth(t))
	return ExactRange{decimal.FromInt64(-greatest - 1), decimal.FromInt64(greatest)}
}

// Holds reports whether v is in the range.
func (r ExactRange) Holds(v decimal.Int128) bool { return !v.Less(r.least) && !r.greatest.Less(v) }

// BitWidth returns how many bits the values of a type have, which may be fewer than its layout has.
func BitWidth(t types.Type) int {
	switch t.Kind {
	case types.Byte:
		return 8
	case types.Short:
		return 16
	default:
		return 8 * t.Layout().Width()
	}
}

// ExactValue returns an unscaled value as a Value of type t.
func ExactValue(t types.Type, v decimal.Int128) types.Value {
	if t.Layout() == types.Int128Layout {
		return types.Value{Wide: v}
	}
	return types.Value{Int: int64(v.Lo)}
}

// Unscaled undoes ExactValue.
func Unscaled(t types.Type, v types.Value) decimal.Int128 {
	if t.Layout() == types.Int128Layout {
		return v.Wide
	}
	return decimal.FromInt64(v.Int)
}

// Pow10 is for n up to 18.
func Pow10(n int) int64 { return int64(decimal.Pow10(n).Lo) }

// Within adds to a conversion the check that its result is in the range of type t.
func Within[A any](t types.Type, convert func(A) (decimal.Int128, bool)) func(A) (decimal.Int128, error) {
	bounds := RangeOf(t)
	return func(x A) (decimal.Int128, error) {
		v, ok := convert(x)
		if !ok || !bounds.Holds(v) {
			return v, ErrOutOfRange
		}
		return v, nil
	}
}

// LowBits returns the low bits of n that an integer type holds.
func LowBits(t types.Type, n int64) decimal.Int128 {
	spare := 64 - BitWidth(t)
	return decimal.FromInt64(n << spare >> spare)
}
