package parquet

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A record is decoded values as a spool keeps them: a series of arrays, each after its length and padded to 8 bytes.
//
//	vector of a fixed width: | NULL flags | values |
//	vector of text:          | NULL flags | start and end of each value | text |
//	window of a leaf:        | repetition levels | definition levels | vector, if any entry has a value |
//
// Only the process that wrote a record reads it, and after a checksum, so it is trusted.
type record []byte

const (
	wordBytes = 8
	// sharedTextBytes is the length from which the rows that have one dictionary entry share its text in a record.
	sharedTextBytes = 256
)

func widthOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

func paddedBytes(n int) int { return (n + wordBytes - 1) &^ (wordBytes - 1) }

// A recorder makes one record at a time.
type recorder struct {
	account *memory.Account
	record  record
}

// extend adds an array of n values for the caller to fill. It is valid until the next call.
func extend[T vector.Fixed](r *recorder, n int) ([]T, error) {
	start := len(r.record) + wordBytes
	grown, err := memory.Grow(r.account, r.record, start+paddedBytes(n*widthOf[T]()))
	if err != nil {
		return nil, err
	}
	r.record = grown
	view[int64](grown[start-wordBytes:], 1)[0] = int64(n)
	if n == 0 {
		return nil, nil
	}
	return view[T](grown[start:], n), nil
}

func appendArray[T vector.Fixed](r *recorder, values []T) error {
	room, err := extend[T](r, len(values))
	copy(room, values)
	return err
}

// takeArray removes the record's first array, and returns a view of it.
func takeArray[T vector.Fixed](r *record) []T {
	n := int(view[int64](*r, 1)[0])
	values := (*r)[wordBytes:]
	*r = values[paddedBytes(n*widthOf[T]()):]
	if n == 0 {
		return nil
	}
	return view[T](values, n)
}

func (r *recorder) appendVector(a *vector.Arena, v *vector.Vector) error {
	if err := appendArray(r, v.Nulls); err != nil {
		return err
	}
	flat := vector.Flatten(a, v)
	if !v.Type.IsVariableWidth() {
		return appendArray(r, flat.Bytes())
	}
	values := vector.Values[string](flat)
	bounds := vector.Alloc[int](a, 2*v.Len)
	size := placeText(bounds, values, v)
	if err := appendArray(r, bounds); err != nil {
		return err
	}
	text, err := extend[byte](r, size)
	if err != nil {
		return err
	}
	filled := 0
	for row := range v.Len {
		if bounds[2*row+1] > filled { // Otherwise it is empty, or shares the text of an earlier row.
			filled += copy(text[filled:], values[row])
		}
	}
	return nil
}

// placeText sets where each of the values of v starts and ends in one text, and returns the size of that.
func placeText(bounds []int, values []string, v *vector.Vector) (size int) {
	shared := map[uint32]int{} // by code
	for row, value := range values {
		if v.IsNull(row) {
			value = ""
		}
		start := size
		if v.Dict != nil && len(value) >= sharedTextBytes {
			if earlier, ok := shared[v.Codes[row]]; ok {
				start = earlier
			}
			shared[v.Codes[row]] = start
		}
		bounds[2*row] = start
		bounds[2*row+1] = start + len(value)
		size = max(size, start+len(value))
	}
	return size
}

// takeVector removes the record's first vector, and returns a flat view of it.
func (r *record) takeVector(a *vector.Arena, t types.Type) *vector.Vector {
	nulls := takeArray[bool](r)
	if !t.IsVariableWidth() {
		data := takeArray[byte](r)
		v := a.Vector()
		*v = *vector.Over(t, len(data)/t.Layout().Width(), data, nulls)
		return v
	}
	bounds := takeArray[int](r)
	text := vector.AsString(takeArray[byte](r))
	values := a.Strings(len(bounds) / 2)
	for row := range values {
		values[row] = text[bounds[2*row]:bounds[2*row+1]]
	}
	return vector.Wrap(a, t, values, nulls)
}

func (r *recorder) free() {
	memory.Free(r.account, r.record)
	r.record = nil
}
