package arrowin

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// convert returns the rows [from, to) of a column. Numbers and text are views of it.
func convert(a *vector.Arena, column arrow.Array, t types.Type, from, to int) (*vector.Vector, error) {
	if from < 0 || from > to || to > column.Len() {
		return nil, invalid("has offsets outside of a column")
	}
	n := to - from
	data := column.Data()
	if column.DataType().ID() == arrow.NULL {
		return allNull(a, t, n)
	}
	var nulls []bool
	if column.NullN() != 0 {
		nulls = vector.NilIfNone(each(from, to, column.IsNull))
	}
	switch c := column.(type) {
	case *array.Boolean:
		return vector.Of(t, each(from, to, c.Value), nulls), nil
	case *array.Int8:
		return vector.Of(t, widen(c.Int8Values()[from:to]), nulls), nil
	case *array.Int16:
		return vector.Of(t, widen(c.Int16Values()[from:to]), nulls), nil
	case *array.Float32:
		return vector.Of(t, c.Float32Values()[from:to], nulls), nil
	case *array.Float64:
		return vector.Of(t, c.Float64Values()[from:to], nulls), nil
	case *array.Decimal128:
		return decimals(c, t, from, to, nulls)
	case *array.MonthDayNanoInterval:
		return vector.Of(t, each(from, to, func(row int) decimal.Int128 {
			v := c.Value(row)
			return datetime.CalendarInterval{Months: v.Months, Days: v.Days, Micros: v.Nanoseconds / 1000}.Pack()
		}), nulls), nil
	case interface{ Value(int) string }:
		return vector.Of(t, each(from, to, c.Value), nulls), nil
	case interface{ ValueString(int) string }:
		return vector.Of(t, each(from, to, c.ValueString), nulls), nil
	case *array.Struct:
		children := make([]arrow.Array, c.NumField())
		for i := range children {
			children[i] = c.Field(i)
		}
		return pack(a, &nested.Parts{Type: t, Len: n, Nulls: nulls}, children, from, to)
	case array.ListLike:
		return lists(a, c, &nested.Parts{Type: t, Len: n, Nulls: nulls}, from)
	}
	if t.Layout() == types.Int32Layout {
		return vector.Of(t, arrow.GetValues[int32](data, 1)[from:to], nulls), nil
	}
	return vector.Of(t, arrow.GetValues[int64](data, 1)[from:to], nulls), nil
}

func allNull(a *vector.Arena, t types.Type, n int) (*vector.Vector, error) {
	if err := a.Expect(n * nested.PartOverhead); err != nil { // No bytes of the stream bound their number.
		return nil, err
	}
	return vector.Flatten(a, vector.Repeat(a, vector.NewConstant(t, types.Value{Null: true}), n)), nil
}

func each[T any](from, to int, value func(row int) T) []T {
	values := make([]T, to-from)
	for i := range values {
		values[i] = value(from + i)
	}
	return values
}

func widen[T int8 | int16](values []T) []int32 {
	wide := make([]int32, len(values))
	for i, value := range values {
		wide[i] = int32(value)
	}
	return wide
}

func decimals(c *array.Decimal128, t types.Type, from, to int, nulls []bool) (*vector.Vector, error) {
	values := c.Values()[from:to]
	for i, value := range values {
		if (nulls == nil || !nulls[i]) && !value.FitsInPrecision(int32(t.Precision)) {
			return nil, invalid("has a value that is too large for %s", t.SQL())
		}
	}
	if t.Layout() == types.Int64Layout {
		return vector.Of(t, each(0, len(values), func(i int) int64 { return int64(values[i].LowBits()) }), nulls), nil
	}
	return vector.Of(t, each(0, len(values), func(i int) decimal.Int128 {
		return decimal.Int128{Lo: values[i].LowBits(), Hi: values[i].HighBits()}
	}), nulls), nil
}

func lists(a *vector.Arena, c array.ListLike, parts *nested.Parts, from int) (*vector.Vector, error) {
	parts.Offsets = make([]int, parts.Len+1)
	var first int64
	for i := range parts.Len {
		start, end := c.ValueOffsets(from + i)
		if i == 0 {
			first = start
		}
		if end < start {
			return nil, invalid("has offsets that go backwards")
		}
		parts.Offsets[i+1] = int(end - first)
	}
	children := []arrow.Array{c.ListValues()}
	if m, ok := c.(*array.Map); ok {
		children = []arrow.Array{m.Keys(), m.Items()}
		if m.Keys().NullN() > 0 {
			return nil, invalid("has a map with a NULL key")
		}
	}
	return pack(a, parts, children, int(first), int(first)+parts.Offsets[parts.Len])
}

func pack(a *vector.Arena, parts *nested.Parts, children []arrow.Array, from, to int) (*vector.Vector, error) {
	for i, child := range children {
		v, err := convert(a, child, parts.Type.Fields[i].Type, from, to)
		if err != nil {
			return nil, err
		}
		parts.Children = append(parts.Children, v)
	}
	return nested.Pack(a, parts)
}
