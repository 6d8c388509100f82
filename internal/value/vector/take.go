package vector

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Take returns the given rows of v, which may repeat and be in any order. A coded vector stays coded.
func Take(a *Arena, v *Vector, rows []uint32) *Vector {
	var nulls []bool
	if v.Nulls != nil {
		nulls = NilIfNone(Gather(Alloc[bool](a, len(rows)), v.Nulls, rows))
	}
	switch {
	case v.IsConstant():
		return Coded(a, v.Dict, Zeroed[uint32](a, len(rows)), nulls)
	case v.Dict != nil:
		return Coded(a, v.Dict, Gather(Alloc[uint32](a, len(rows)), v.Codes, rows), nulls)
	}
	return takeValues(a, v, rows, nulls)
}

// Flatten returns v as a flat vector.
func Flatten(a *Arena, v *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	return takeValues(a, v.Dict.Values, v.Codes, v.Nulls)
}

func takeValues(a *Arena, v *Vector, rows []uint32, nulls []bool) *Vector {
	out := New(a, v.Type, len(rows))
	out.Nulls = nulls
	switch v.Type.Layout() {
	case types.BoolLayout:
		Gather(Values[bool](out), Values[bool](v), rows)
	case types.Int32Layout, types.Float32Layout:
		Gather(Values[uint32](out), Values[uint32](v), rows)
	case types.Int64Layout, types.Float64Layout:
		Gather(Values[uint64](out), Values[uint64](v), rows)
	case types.Int128Layout:
		Gather(Values[decimal.Int128](out), Values[decimal.Int128](v), rows)
	default:
		Gather(Values[string](out), Values[string](v), rows)
	}
	return out
}

// Gather sets out[i] to values[rows[i]] and returns out.
//
//go:noinline
func Gather[T any](out, values []T, rows []uint32) []T {
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// Fill sets every element of out to value and returns out. It is tuned for long slices: each copy doubles what is set.
func Fill[T any](out []T, value T) []T {
	if len(out) > 0 {
		out[0] = value
	}
	for filled := 1; filled < len(out); filled *= 2 {
		copy(out[filled:], out[:filled])
	}
	return out
}

// Sequence sets out to first, first+1, ... and returns it.
func Sequence(out []uint32, first uint32) []uint32 {
	for i := range out {
		out[i] = first + uint32(i)
	}
	return out
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int { return int(*(*uint8)(unsafe.Pointer(&b))) }
