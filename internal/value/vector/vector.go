// Package vector holds columns of rows on their way through a pipeline.
//
// A vector is flat, with a value for each row, or coded, with an index into a dictionary for
// each row. A constant is a coded vector whose dictionary has one entry. In every form, Nulls
// alone says which rows are NULL.
//
// Vectors are read-only and borrowed: they, their slices and the text of their strings are
// valid until the operator that made them starts its next batch. Whoever keeps a value copies it.
package vector

import (
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Element is the Go type of a value in one of the layouts.
type Element interface {
	bool | int32 | int64 | decimal.Int128 | float32 | float64 | string
}

// A Vector is Len values of one type.
type Vector struct {
	Type types.Type
	Len  int

	// Nulls is nil if no row is NULL. The value under a NULL means nothing but is safe to
	// read: a string is readable and a code is in range.
	Nulls []bool

	// Codes and Dict are set if the vector is coded.
	Codes []uint32
	Dict  *Dictionary

	data unsafe.Pointer // the first value of a flat vector
}

// A Dictionary is the flat vector, of at least one entry, that codes index. Entries may repeat,
// be unused, or be NULL if every row that uses them is. Its address is its identity: a producer
// makes a new one for new entries, so a consumer may keep what it worked out for each entry.
type Dictionary struct {
	Values *Vector
}

// Of returns a flat vector of the values, on the Go heap.
func Of[T Element](t types.Type, values []T, nulls []bool) *Vector {
	return new(Vector).setFlat(t, len(values), unsafe.Pointer(unsafe.SliceData(values)), nulls)
}

// Wrap returns a flat vector of the values, without copying them.
func Wrap[T Element](a *Arena, t types.Type, values []T, nulls []bool) *Vector {
	return a.Vector().setFlat(t, len(values), unsafe.Pointer(unsafe.SliceData(values)), nulls)
}

// Over returns a flat vector of n values in a block, on the Go heap.
func Over(t types.Type, n int, block []byte, nulls []bool) *Vector {
	return new(Vector).setFlat(t, n, unsafe.Pointer(unsafe.SliceData(block[:n*t.Layout().Width()])), nulls)
}

// New returns a flat vector of n rows with no NULLs, for the caller to fill.
func New(a *Arena, t types.Type, n int) *Vector {
	if t.IsVariableWidth() {
		return Wrap(a, t, a.Strings(n), nil)
	}
	return a.Vector().setFlat(t, n, a.scratch(n*t.Layout().Width()), nil)
}

// Coded returns a vector of the dictionary's entries at the codes.
func Coded(a *Arena, dict *Dictionary, codes []uint32, nulls []bool) *Vector {
	v := a.Vector()
	v.Type = dict.Values.Type
	v.Len = len(codes)
	v.Nulls = nulls
	v.Codes = codes
	v.Dict = dict
	return v
}

func (v *Vector) setFlat(t types.Type, n int, data unsafe.Pointer, nulls []bool) *Vector {
	v.Type = t
	v.Len = n
	v.data = data
	v.Nulls = nulls
	return v
}

// Values returns the values of a flat vector. T must be the Go type of its layout, or,
// for kernels that only move or hash bits, another type of the same width.
func Values[T any](v *Vector) []T {
	var zero T
	if v.Dict != nil || int(unsafe.Sizeof(zero)) != v.Type.Layout().Width() {
		panic("vector: not flat, or not of this layout: " + v.Type.String())
	}
	return unsafe.Slice((*T)(v.data), v.Len)
}

// Bytes returns the memory of a flat vector of a fixed-width type.
func (v *Vector) Bytes() []byte { return unsafe.Slice((*byte)(v.data), v.Len*v.Type.Layout().Width()) }

// IsNull reports whether the row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// IsConstant reports whether every row that is not NULL is the dictionary's only entry.
func (v *Vector) IsConstant() bool { return v.Dict != nil && v.Dict.Values.Len == 1 }

// WithNulls returns v with other NULL flags.
func (v *Vector) WithNulls(a *Arena, nulls []bool) *Vector {
	out := a.Vector()
	*out = *v
	out.Nulls = nulls
	return out
}

// Slice returns the rows [from, to) without copying them.
func (v *Vector) Slice(a *Arena, from, to int) *Vector {
	out := a.Vector()
	*out = *v
	out.Len = to - from
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to]
	}
	switch {
	case v.Dict != nil:
		out.Codes = v.Codes[from:to]
	case from < to: // A pointer past the last value would hold on to the wrong object.
		out.data = unsafe.Add(v.data, from*v.Type.Layout().Width())
	}
	return out
}

// Value returns a copy of one row of a vector. It is for planning, messages and tests, not for kernels.
func (v *Vector) Value(row int) types.Value {
	if v.IsNull(row) {
		return types.Value{Null: true}
	}
	if v.Dict != nil {
		return v.Dict.Values.Value(int(v.Codes[row]))
	}
	switch v.Type.Layout() {
	case types.BoolLayout:
		return types.BoolValue(Values[bool](v)[row])
	case types.Int32Layout:
		return types.Value{Int: int64(Values[int32](v)[row])}
	case types.Int64Layout:
		return types.Value{Int: Values[int64](v)[row]}
	case types.Int128Layout:
		return types.Value{Wide: Values[decimal.Int128](v)[row]}
	case types.Float32Layout:
		return types.Value{Float: float64(Values[float32](v)[row])}
	case types.Float64Layout:
		return types.Value{Float: Values[float64](v)[row]}
	default:
		return types.Value{Str: strings.Clone(Values[string](v)[row])}
	}
}

// FromValues returns a flat vector of the values, on the Go heap.
func FromValues(t types.Type, values ...types.Value) *Vector {
	switch t.Layout() {
	case types.BoolLayout:
		return fromValues(t, values, func(v types.Value) bool { return v.Int != 0 })
	case types.Int32Layout:
		return fromValues(t, values, func(v types.Value) int32 { return int32(v.Int) })
	case types.Int64Layout:
		return fromValues(t, values, func(v types.Value) int64 { return v.Int })
	case types.Int128Layout:
		return fromValues(t, values, func(v types.Value) decimal.Int128 { return v.Wide })
	case types.Float32Layout:
		return fromValues(t, values, func(v types.Value) float32 { return float32(v.Float) })
	case types.Float64Layout:
		return fromValues(t, values, func(v types.Value) float64 { return v.Float })
	default:
		return fromValues(t, values, func(v types.Value) string { return v.Str })
	}
}

func fromValues[T Element](t types.Type, values []types.Value, get func(types.Value) T) *Vector {
	elements := make([]T, len(values))
	var nulls []bool
	for i, value := range values {
		elements[i] = get(value)
		if value.Null {
			if nulls == nil {
				nulls = make([]bool, len(values))
			}
			nulls[i] = true
		}
	}
	return Of(t, elements, nulls)
}

// NewConstant returns the dictionary whose only entry is the value. Make it once, and Repeat it for each batch.
func NewConstant(t types.Type, value types.Value) *Dictionary {
	return &Dictionary{Values: FromValues(t, value)}
}

// Repeat returns n rows of a dictionary's first entry.
func Repeat(a *Arena, constant *Dictionary, n int) *Vector {
	var nulls []bool
	if constant.Values.IsNull(0) {
		nulls = Fill(Alloc[bool](a, n), true)
	}
	return Coded(a, constant, Zeroed[uint32](a, n), nulls)
}

// TextBytes returns the length of all the strings in a vector of them.
func (v *Vector) TextBytes() (total int64) {
	if v.Dict == nil {
		for _, text := range Values[string](v) {
			total += int64(len(text))
		}
		return total
	}
	entries := Values[string](v.Dict.Values)
	for _, code := range v.Codes {
		total += int64(len(entries[code]))
	}
	return total
}

// TextBound is TextBytes, or a small number above it where that is quicker to find.
func (v *Vector) TextBound() int {
	const smallBound = BatchBytes / 8
	if v.Dict != nil && v.Dict.Values.Len < v.Len {
		longest := 0
		for _, text := range Values[string](v.Dict.Values) {
			longest = max(longest, len(text))
		}
		if longest*v.Len <= smallBound {
			return longest * v.Len
		}
	}
	return int(v.TextBytes())
}
