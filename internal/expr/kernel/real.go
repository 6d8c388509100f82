package kernel

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// SaturateInt is Java's cast of a double to an int.
func SaturateInt(x float64) int64 { return max(math.MinInt32, min(Saturate(x), math.MaxInt32)) }

// RealOperand reads a float, a double or an interval as doubles.
func RealOperand(a *vector.Arena, v *vector.Vector) Operand[float64] {
	switch v.Type.Layout() {
	case types.Int32Layout:
		return asDoubles(a, OperandOf[int32](v))
	case types.Int64Layout:
		return asDoubles(a, OperandOf[int64](v))
	case types.Float32Layout:
		return asDoubles(a, OperandOf[float32](v))
	default:
		return OperandOf[float64](v)
	}
}

func asDoubles[T Number](a *vector.Arena, o Operand[T]) Operand[float64] {
	doubles := vector.Alloc[float64](a, len(o.Values))
	for i, value := range o.Values {
		doubles[i] = float64(value)
	}
	return Operand[float64]{Values: doubles, Mask: o.Mask}
}

// Saturate converts as Java does: NaN is 0, and what is out of range is the nearest limit.
func Saturate(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(x, math.MinInt64))
}
