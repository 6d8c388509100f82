package vector

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/decimal"
	"github.com/dovetail/dovetail/internal/types"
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
	if v.Type.IsNested() {
		return takeNested(a, v, rows, nulls)
	}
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

func takeNested(a *Arena, v *Vector, rows []uint32, nulls []bool) *Vector {
	out := a.Vector()
	out.Type, out.Len, out.Nulls = v.Type, len(rows), nulls
	if v.Type.Layout() == types.ListLayout {
		out.Offsets, rows = takeElements(a, v.Offsets, rows)
	}
	out.Children = make([]*Vector, len(v.Children))
	for i, child := range v.Children {
		out.Children[i] = Take(a, child, rows)
	}
	return out
}

// takeElements returns the offsets of the given lists once they are adjacent, and their elements' rows.
func takeElements(a *Arena, offsets []int64, rows []uint32) ([]int64, []uint32) {
	taken := Zeroed[int64](a, len(rows)+1)
	for i, row := range rows {
		taken[i+1] = taken[i] + offsets[row+1] - offsets[row]
	}
	elements := Alloc[uint32](a, int(taken[len(rows)]))
	for i, row := range rows {
		Sequence(elements[taken[i]:taken[i+1]], uint32(offsets[row]))
	}
	return taken, elements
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

// Fill sets every element of out to value and returns out.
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
