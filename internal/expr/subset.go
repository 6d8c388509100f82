package expr

import (
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// subset returns the batch of some of b's rows, which are in order.
func subset(a *vector.Arena, b *vector.Batch, rows []uint32) *vector.Batch {
	if len(rows) == b.Len {
		return b
	}
	return new(b.Select(a, rows))
}

// spread undoes subset: it returns n rows, of which the given ones are v's and the others mean nothing.
func spread(a *vector.Arena, v *vector.Vector, rows []uint32, n int) *vector.Vector {
	source := vector.Zeroed[uint32](a, n)
	for i, row := range rows {
		source[row] = uint32(i)
	}
	return vector.Take(a, v, source)
}

// nullVector returns a flat vector of n NULLs, whose rows scatter can set.
func nullVector(a *vector.Arena, t types.Type, n int) *vector.Vector {
	v := vector.New(a, t, n)
	if t.Layout() == types.BoolLayout {
		clear(vector.Values[bool](v)) // A stray byte is neither true nor false.
	}
	v.Nulls = vector.Fill(vector.Alloc[bool](a, n), true)
	return v
}

// scatter copies v to the given rows of a vector from nullVector.
func scatter(a *vector.Arena, out, v *vector.Vector, rows []uint32) {
	if !v.IsConstant() {
		v = vector.Flatten(a, v)
	}
	nulls := kernel.Operand[bool]{Values: v.Nulls, Mask: -1}
	if v.Nulls == nil {
		nulls = kernel.Operand[bool]{Values: vector.Zeroed[bool](a, 1)}
	}
	scatterValues(out.Nulls, nulls, rows)
	switch v.Type.Layout() {
	case types.BoolLayout:
		scatterValues(vector.Values[bool](out), kernel.OperandOf[bool](v), rows)
	case types.Int32Layout, types.Float32Layout:
		scatterValues(vector.Values[uint32](out), kernel.OperandOf[uint32](v), rows)
	case types.Int64Layout, types.Float64Layout:
		scatterValues(vector.Values[uint64](out), kernel.OperandOf[uint64](v), rows)
	case types.Int128Layout:
		scatterValues(vector.Values[decimal.Int128](out), kernel.OperandOf[decimal.Int128](v), rows)
	default:
		scatterValues(vector.Values[string](out), kernel.OperandOf[string](v), rows)
	}
}

func scatterValues[T any](out []T, values kernel.Operand[T], rows []uint32) {
	for i, row := range rows {
		out[row] = values.At(i)
	}
}
