package rows

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Most integers are far smaller than their type allows, and most columns that may hold a NULL do not.
// A narrow layout has no null bit for such a column, and half the width for such an integer. It is
// for rows without text, which only Scatter and a Reader touch.

// Narrowest returns the narrow layout with no null bits, and every integer halved.
func (l *Layout) Narrowest() *Layout {
	fields := slices.Clone(l.fields)
	for i := range fields {
		fields[i].isNullable = false
		fields[i].isHalved = isInteger(fields[i].typ.Layout())
	}
	return layOut(fields)
}

func isInteger(layout types.Layout) bool {
	return layout == types.Int32Layout || layout == types.Int64Layout || layout == types.Int128Layout
}

// WidenedFor returns the narrowest layout that has room for l's rows and for the batch, which may be l.
func (l *Layout) WidenedFor(p *Prepared) *Layout {
	var fields []field // copied at the first change, which nearly no batch makes
	for i, v := range p.columns {
		f := &l.fields[i]
		isNullable := f.isNullable || vector.NilIfNone(v.Nulls) != nil
		isHalved := f.isHalved && fitsInHalf(v)
		if isNullable == f.isNullable && isHalved == f.isHalved {
			continue
		}
		if fields == nil {
			fields = slices.Clone(l.fields)
		}
		fields[i].isNullable = isNullable
		fields[i].isHalved = isHalved
	}
	if fields == nil {
		return l
	}
	return layOut(fields)
}

// Narrow makes Scatter write rows of a layout that has room for them.
func (p *Prepared) Narrow(l *Layout) { p.layout = l }

// fitsInHalf reports whether all of a vector's integers fit in half their width.
func fitsInHalf(v *vector.Vector) bool {
	// A value fits in n bits if adding 2^(n-1) leaves no higher bit set, which is tested once for all.
	switch v.Type.Layout() {
	case types.Int32Layout:
		return offsetBits(vector.Values[int32](v), 1<<15)>>16 == 0
	case types.Int64Layout:
		return offsetBits(vector.Values[int64](v), 1<<31)>>32 == 0
	default:
		isWide := func(value decimal.Int128) bool { return !value.IsInt64() }
		return !slices.ContainsFunc(vector.Values[decimal.Int128](v), isWide)
	}
}

// offsetBits returns the bits that are set in any value plus the offset. It is unrolled, as the compiler does not.
func offsetBits[T int32 | int64](values []T, offset T) (set T) {
	for ; len(values) >= 4; values = values[4:] {
		set |= (values[0] + offset) | (values[1] + offset) | (values[2] + offset) | (values[3] + offset)
	}
	for _, value := range values {
		set |= value + offset
	}
	return set
}

func scatterHalved(addrs []Addr, offset uintptr, v *vector.Vector, first int) {
	switch v.Type.Layout() {
	case types.Int32Layout:
		scatterAs[int16](addrs, offset, vector.Values[int32](v)[first:])
	case types.Int64Layout:
		scatterAs[int32](addrs, offset, vector.Values[int64](v)[first:])
	default:
		values := vector.Values[decimal.Int128](v)[first:][:len(addrs)]
		for i, row := range addrs {
			*at[uint64](row, offset) = values[i].Lo
		}
	}
}

//go:noinline
func scatterAs[Stored int16 | int32, T int32 | int64](addrs []Addr, offset uintptr, values []T) {
	values = values[:len(addrs)]
	for i, row := range addrs {
		*at[Stored](row, offset) = Stored(values[i])
	}
}

func gatherHalved(out *vector.Vector, first int, addrs []Addr, offset uintptr) {
	switch out.Type.Layout() {
	case types.Int32Layout:
		gatherAs[int16](vector.Values[int32](out)[first:], addrs, offset)
	case types.Int64Layout:
		gatherAs[int32](vector.Values[int64](out)[first:], addrs, offset)
	default:
		values := vector.Values[decimal.Int128](out)[first:][:len(addrs)]
		for i, row := range addrs {
			values[i] = decimal.FromInt64(*at[int64](row, offset))
		}
	}
}

//go:noinline
func gatherAs[Stored int16 | int32, T int32 | int64](out []T, addrs []Addr, offset uintptr) {
	out = out[:len(addrs)]
	for i, row := range addrs {
		out[i] = T(*at[Stored](row, offset))
	}
}
