package types

import (
	"cmp"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// A Value is one value, as plain data. Its type is kept beside it, and the type's layout says which field holds it.
type Value struct {
	Null  bool
	Int   int64          // BoolLayout (0 or 1), Int32Layout, Int64Layout
	Wide  decimal.Int128 // Int128Layout
	Float float64        // Float32Layout, Float64Layout
	Str   string         // BytesLayout
}

// BoolValue returns b as a value.
func BoolValue(b bool) Value {
	if b {
		return Value{Int: 1}
	}
	return Value{}
}

// Compare orders two values of type t that are not NULL, as Spark does.
func Compare(t Type, a, b Value) int {
	switch t.Layout() {
	case Int128Layout:
		return a.Wide.Compare(b.Wide)
	case Float32Layout, Float64Layout:
		return CompareFloats(a.Float, b.Float)
	case BytesLayout:
		return strings.Compare(a.Str, b.Str)
	default:
		return cmp.Compare(a.Int, b.Int)
	}
}

// CompareFloats orders as Spark does: the zeros are equal, and NaN equals itself and is above all else.
func CompareFloats(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return cmp.Compare(b, a) // Go puts NaN first.
	}
	return cmp.Compare(a, b)
}

// Extremes returns values that no value of a fixed-width type is below, or above. They need not be valid values of it.
func Extremes(t Type) (least, greatest Value, ok bool) {
	switch t.Layout() {
	case BoolLayout:
		return BoolValue(false), BoolValue(true), true
	case Int32Layout:
		return Value{Int: math.MinInt32}, Value{Int: math.MaxInt32}, true
	case Int64Layout:
		return Value{Int: math.MinInt64}, Value{Int: math.MaxInt64}, true
	case Int128Layout:
		return Value{Wide: decimal.Int128{Hi: math.MinInt64}}, Value{Wide: decimal.Int128{Hi: math.MaxInt64}}, true
	case Float32Layout, Float64Layout:
		return Value{Float: math.Inf(-1)}, Value{Float: math.NaN()}, true
	default: // No string is above all others.
		return least, greatest, false
	}
}
