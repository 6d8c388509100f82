package arrowout

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	budget "github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// targetBytes bounds a copy of more than one row. A coded vector can stand for far more text
// than it holds, and copies are outside the memory budget.
const targetBytes = 4 << 20

// Copy passes the rows of b to yield, as one record batch or more.
func Copy(schema *arrow.Schema, b *vector.Batch, yield func(arrow.RecordBatch) error) error {
	vectors, err := b.LoadAll(nil)
	if err != nil {
		return err
	}
	unbounded := budget.NewBudget(math.MaxInt64)
	defer unbounded.Trim()
	account := unbounded.NewAccount("the parts of nested values")
	defer account.Close()
	a := vector.NewArena(account)

	sizes := rowSizes(vectors, b.Len)
	rows := vector.Sequence(make([]uint32, b.Len), 0)
	for len(rows) > 0 {
		n := 1
		size := sizes[rows[0]]
		if size > math.MaxInt32 {
			return sqlerr.Unsupported("returning a row of more than 2 GiB; this one has %d bytes", size)
		}
		for ; n < len(rows) && size+sizes[rows[n]] <= targetBytes; n++ {
			size += sizes[rows[n]]
		}
		columns := make([]arrow.Array, len(vectors))
		for i, v := range vectors {
			data, err := copyRows(a, schema.Field(i).Type, v, rows[:n])
			if err != nil {
				return err
			}
			columns[i] = array.MakeFromData(data)
		}
		if err := yield(array.NewRecordBatch(schema, columns, int64(n))); err != nil {
			return err
		}
		if err := a.Reset(); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func rowSizes(vectors []*vector.Vector, n int) []int64 {
	sizes := make([]int64, n)
	for _, v := range vectors {
		if v.Type.IsVariableWidth() {
			for row := range sizes {
				sizes[row] += textSize(v, row)
			}
		}
	}
	return sizes
}

// textSize returns the bytes of a row. Those of a nested value are at least its text and the number of its elements.
func textSize(v *vector.Vector, row int) int64 {
	if v.IsNull(row) {
		return 0
	}
	if v.Dict != nil {
		row = int(v.Codes[row])
		v = v.Dict.Values
	}
	return int64(len(vector.Values[string](v)[row]))
}

// copyRows returns the given rows of v as Arrow data of type t.
func copyRows(a *vector.Arena, t arrow.DataType, v *vector.Vector, rows []uint32) (arrow.ArrayData, error) {
	if t.ID() == arrow.NULL {
		return array.NewData(t, len(rows), []*memory.Buffer{nil}, nil, len(rows), 0), nil
	}
	buffers := []*memory.Buffer{nil}
	var nulls []bool
	if v.Nulls != nil {
		nulls = gather(v.Nulls, rows)
		buffers[0] = bitmap(nulls, false)
	}
	if v.Type.IsNested() {
		return copyNested(a, t, vector.Take(a, v, rows), buffers)
	}
	if v.Dict != nil {
		rows = gather(v.Codes, rows)
		v = v.Dict.Values
	}
	if v.Type.IsVariableWidth() {
		offsets, text := copyText(vector.Values[string](v), rows, nulls)
		buffers = append(buffers, buffer(offsets), buffer(text))
	} else {
		buffers = append(buffers, copyFixed(v, rows))
	}
	return array.NewData(t, len(rows), buffers, nil, vector.Count(nulls), 0), nil
}

func copyNested(
	a *vector.Arena, t arrow.DataType, v *vector.Vector, buffers []*memory.Buffer,
) (arrow.ArrayData, error) {
	parts, err := nested.Unpack(a, v)
	if err != nil {
		return nil, err
	}
	holder := t
	if v.Type.Kind == types.Map { // Arrow has a struct for each entry.
		holder = t.(*arrow.MapType).Elem()
	}
	elements := vector.Sequence(make([]uint32, parts.Count()), 0)
	children := make([]arrow.ArrayData, len(parts.Children))
	for i, child := range parts.Children {
		if children[i], err = copyRows(a, holder.(arrow.NestedType).Fields()[i].Type, child, elements); err != nil {
			return nil, err
		}
	}
	if v.Type.Kind == types.Map {
		children = []arrow.ArrayData{array.NewData(holder, len(elements), []*memory.Buffer{nil}, children, 0, 0)}
	}
	if v.Type.Kind != types.Struct {
		offsets := make([]int32, len(parts.Offsets))
		for i, offset := range parts.Offsets {
			offsets[i] = int32(offset)
		}
		buffers = append(buffers, buffer(offsets))
	}
	return array.NewData(t, v.Len, buffers, children, vector.Count(v.Nulls), 0), nil
}

func copyFixed(v *vector.Vector, rows []uint32) *memory.Buffer {
	switch layout := v.Type.Layout(); {
	case layout == types.BoolLayout:
		return bitmap(gather(vector.Values[bool](v), rows), true)
	case v.Type.Kind == types.Byte:
		return narrow[int8](vector.Values[int32](v), rows)
	case v.Type.Kind == types.Short:
		return narrow[int16](vector.Values[int32](v), rows)
	case v.Type.Kind == types.CalendarInterval:
		return calendarIntervals(gather(vector.Values[decimal.Int128](v), rows))
	case layout == types.Int128Layout:
		return buffer(gather(vector.Values[decimal.Int128](v), rows))
	case v.Type.Kind == types.Decimal:
		return widen(vector.Values[int64](v), rows)
	case layout.Width() == 4:
		return buffer(gather(vector.Values[uint32](v), rows))
	}
	return buffer(gather(vector.Values[uint64](v), rows))
}

// calendarIntervals counts in days the time that is too long for Arrow's nanoseconds, about 292 years.
func calendarIntervals(packed []decimal.Int128) *memory.Buffer {
	for i := range packed {
		c := datetime.UnpackInterval(packed[i])
		if c.Micros*1000/1000 != c.Micros { // The product overflows.
			c.Days += int32(c.Micros / datetime.MicrosPerDay)
			c.Micros %= datetime.MicrosPerDay
		}
		packed[i] = decimal.Int128{Lo: uint64(uint32(c.Months)) | uint64(c.Days)<<32, Hi: c.Micros * 1000}
	}
	return buffer(packed)
}

func copyText(values []string, rows []uint32, nulls []bool) (offsets []int32, text []byte) {
	offsets = make([]int32, len(rows)+1)
	for i, row := range rows {
		offsets[i+1] = offsets[i]
		if nulls == nil || !nulls[i] {
			offsets[i+1] += int32(len(values[row]))
		}
	}
	text = make([]byte, offsets[len(rows)])
	for i, row := range rows {
		copy(text[offsets[i]:offsets[i+1]], values[row])
	}
	return offsets, text
}

func gather[T any](values []T, rows []uint32) []T {
	return vector.Gather(make([]T, len(rows)), values, rows)
}

func narrow[T int8 | int16](values []int32, rows []uint32) *memory.Buffer {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = T(values[row])
	}
	return buffer(out)
}

func widen(values []int64, rows []uint32) *memory.Buffer {
	out := make([]decimal.Int128, len(rows))
	for i, row := range rows {
		out[i] = decimal.FromInt64(values[row])
	}
	return buffer(out)
}

// bitmap returns a bit for each flag, set where the flag equals want.
func bitmap(flags []bool, want bool) *memory.Buffer {
	bits := make([]byte, bitutil.BytesForBits(int64(len(flags))))
	for i, flag := range flags {
		bits[i/8] |= byte(vector.Bit(flag == want)) << (i % 8)
	}
	return buffer(bits)
}

func buffer[T any](values []T) *memory.Buffer {
	var zero T
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return memory.NewBufferBytes(unsafe.Slice(start, len(values)*int(unsafe.Sizeof(zero))))
}
