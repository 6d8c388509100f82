package arrowout

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dovetail/dovetail/internal/decimal"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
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
	sizes := rowSizes(vectors, b.Len)
	rows := vector.Sequence(make([]uint32, b.Len), 0)
	for len(rows) > 0 {
		n, size := 1, sizes[rows[0]]
		if size > math.MaxInt32 {
			return sqlerr.Unsupported("returning a row of more than 2 GiB; this one has %d bytes", size)
		}
		for ; n < len(rows) && size+sizes[rows[n]] <= targetBytes; n++ {
			size += sizes[rows[n]]
		}
		columns := make([]arrow.Array, len(vectors))
		for i, v := range vectors {
			columns[i] = array.MakeFromData(copyRows(schema.Field(i).Type, v, rows[:n]))
		}
		if err := yield(array.NewRecordBatch(schema, columns, int64(n))); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func rowSizes(vectors []*vector.Vector, n int) []int64 {
	sizes := make([]int64, n)
	for _, v := range vectors {
		if v.Type.Layout() == types.BytesLayout || v.Type.IsNested() {
			for row := range sizes {
				sizes[row] += variableSize(v, row)
			}
		}
	}
	return sizes
}

// elementBytes is what an element of a list counts for, besides its text.
const elementBytes = 8

// variableSize returns the bytes of text and of list elements that copyRows copies for a row.
func variableSize(v *vector.Vector, row int) (size int64) {
	layout := v.Type.Layout()
	if v.IsNull(row) && layout != types.StructLayout { // The fields under a NULL struct are copied.
		return 0
	}
	if v.Dict != nil {
		v, row = v.Dict.Values, int(v.Codes[row])
	}
	if layout == types.BytesLayout {
		return int64(len(vector.Values[string](v)[row]))
	}
	for _, child := range v.Children {
		if layout == types.StructLayout {
			size += variableSize(child, row)
			continue
		}
		for element := v.Offsets[row]; element < v.Offsets[row+1]; element++ {
			size += elementBytes + variableSize(child, int(element))
		}
	}
	return size
}

// copyRows returns the given rows of v as Arrow data of type t.
func copyRows(t arrow.DataType, v *vector.Vector, rows []uint32) arrow.ArrayData {
	if t.ID() == arrow.NULL {
		return array.NewData(t, len(rows), []*memory.Buffer{nil}, nil, len(rows), 0)
	}
	buffers := []*memory.Buffer{nil}
	var nulls []bool
	if v.Nulls != nil {
		nulls = gather(v.Nulls, rows)
		buffers[0] = bitmap(nulls, false)
	}
	if v.Dict != nil {
		v, rows = v.Dict.Values, gather(v.Codes, rows)
	}
	var children []arrow.ArrayData
	switch v.Type.Layout() {
	case types.BytesLayout:
		offsets, text := copyText(vector.Values[string](v), rows, nulls)
		buffers = append(buffers, buffer(offsets), buffer(text))
	case types.ListLayout:
		offsets, elements := listElements(v, rows, nulls)
		buffers = append(buffers, buffer(offsets))
		children = []arrow.ArrayData{copyRows(t.(arrow.ListLikeType).Elem(), elementVector(v), elements)}
	case types.StructLayout:
		for i, child := range v.Children {
			children = append(children, copyRows(t.(*arrow.StructType).Field(i).Type, child, rows))
		}
	default:
		buffers = append(buffers, copyFixed(v, rows))
	}
	return array.NewData(t, len(rows), buffers, children, vector.Count(nulls), 0)
}

func copyFixed(v *vector.Vector, rows []uint32) *memory.Buffer {
	switch layout := v.Type.Layout(); {
	case layout == types.BoolLayout:
		return bitmap(gather(vector.Values[bool](v), rows), true)
	case v.Type.Kind == types.Byte:
		return narrow[int8](vector.Values[int32](v), rows)
	case v.Type.Kind == types.Short:
		return narrow[int16](vector.Values[int32](v), rows)
	case layout == types.Int128Layout:
		return buffer(gather(vector.Values[decimal.Int128](v), rows))
	case v.Type.Kind == types.Decimal:
		return widen(vector.Values[int64](v), rows)
	case layout.Width() == 4:
		return buffer(gather(vector.Values[uint32](v), rows))
	}
	return buffer(gather(vector.Values[uint64](v), rows))
}

func copyText(values []string, rows []uint32, nulls []bool) (offsets []int32, text []byte) {
	offsets = make([]int32, len(rows)+1)
	for i, row := range rows {
		if offsets[i+1] = offsets[i]; nulls == nil || !nulls[i] {
			offsets[i+1] += int32(len(values[row]))
		}
	}
	text = make([]byte, offsets[len(rows)])
	for i, row := range rows {
		copy(text[offsets[i]:offsets[i+1]], values[row])
	}
	return offsets, text
}

// listElements returns the offsets of the copied lists, and the rows of v's children that they hold.
func listElements(v *vector.Vector, rows []uint32, nulls []bool) (offsets []int32, elements []uint32) {
	offsets = make([]int32, len(rows)+1)
	for i, row := range rows {
		if nulls == nil || !nulls[i] {
			for element := v.Offsets[row]; element < v.Offsets[row+1]; element++ {
				elements = append(elements, uint32(element))
			}
		}
		offsets[i+1] = int32(len(elements))
	}
	return offsets, elements
}

// elementVector returns an array's elements, or a map's entries as Arrow has them: one struct each.
func elementVector(v *vector.Vector) *vector.Vector {
	if v.Type.Kind == types.Array {
		return v.Children[0]
	}
	return &vector.Vector{Type: types.StructOf(v.Type.Fields...), Len: v.Children[0].Len, Children: v.Children}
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
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero))))
}
