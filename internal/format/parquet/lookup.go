package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A spilledDictionary is a dictionary that is too large to hold, decompressed to disk.
type spilledDictionary struct {
	element *format.SchemaElement
	entries int
	values  *spill.Blob // one after another, without lengths; nil if there is no such dictionary
	bounds  *spill.Blob // for BYTE_ARRAY, where each value starts and the last one ends, in 4 bytes
}

func (d *spilledDictionary) load(w *workspace, e *format.SchemaElement, entries int, in *input) (err error) {
	d.element = e
	d.entries = entries
	if d.values, err = w.options.Spill.NewBlob(w.account); err != nil {
		return err
	}
	if e.Type.V == format.ByteArray {
		err = d.loadText(w, in)
	} else {
		err = in.appendTo(d.values, entries*plainWidth(e))
	}
	if err != nil {
		return err
	}
	return d.values.Seal()
}

func (d *spilledDictionary) loadText(w *workspace, in *input) (err error) {
	if d.bounds, err = w.options.Spill.NewBlob(w.account); err != nil {
		return err
	}
	bound := make([]byte, 4)
	for entry := 0; ; entry++ {
		binary.LittleEndian.PutUint32(bound, uint32(d.values.Len()))
		if err := d.bounds.Append(bound); err != nil {
			return err
		}
		if entry == d.entries {
			return d.bounds.Seal()
		}
		length, err := in.length()
		if err != nil {
			return err
		}
		if err := in.appendTo(d.values, length); err != nil {
			return err
		}
	}
}

func (d *spilledDictionary) heldBytes() int64 { return d.values.HeldBytes() + d.bounds.HeldBytes() }

func (d *spilledDictionary) close() {
	d.values.Close()
	d.bounds.Close()
	*d = spilledDictionary{}
}

// locate returns the offset in values, and the length, of each code's entry.
func (d *spilledDictionary) locate(a *vector.Arena, codes []uint32) (starts, lengths []int32, err error) {
	starts = vector.Alloc[int32](a, len(codes))
	lengths = vector.Alloc[int32](a, len(codes))
	width := int32(plainWidth(d.element))
	pair := vector.Alloc[byte](a, 8)
	for i, code := range codes {
		if d.bounds == nil {
			starts[i] = int32(code) * width
			lengths[i] = width
			continue
		}
		if err := d.bounds.Fill(pair, 4*int(code)); err != nil {
			return nil, nil, err
		}
		starts[i] = int32(binary.LittleEndian.Uint32(pair))
		lengths[i] = int32(binary.LittleEndian.Uint32(pair[4:])) - starts[i]
	}
	return starts, lengths, nil
}

// lookups decodes a page of codes to the entries of a spilled dictionary.
type lookups struct {
	codes      hybrid
	dictionary *spilledDictionary
}

func (d *lookups) next(a *vector.Arena, n int) (starts, lengths []int32, err error) {
	codes := vector.Alloc[uint32](a, n)
	if err := d.codes.codes(codes, d.dictionary.entries); err != nil {
		return nil, nil, err
	}
	return d.dictionary.locate(a, codes)
}

func (d *lookups) pass(a *vector.Arena, n int) ([]int32, error) {
	_, lengths, err := d.next(a, n)
	return lengths, err
}

func (d *lookups) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	starts, lengths, err := d.next(a, n)
	if err != nil {
		return nil, err
	}
	data, err := a.Bytes(total(lengths))
	if err != nil {
		return nil, err
	}
	rest := data
	for i, length := range lengths {
		if err := d.dictionary.values.Fill(rest[:length], int(starts[i])); err != nil {
			return nil, err
		}
		rest = rest[length:]
	}
	if d.dictionary.bounds == nil {
		return newPlain(d.dictionary.element, input{data: data}).decode(a, n)
	}
	return cutText(a, data, lengths), nil
}

func total(lengths []int32) (sum int) {
	for _, length := range lengths {
		sum += int(length)
	}
	return sum
}

// cutText views text as strings of the lengths, which add up to it.
func cutText(a *vector.Arena, text []byte, lengths []int32) *vector.Vector {
	out := a.Strings(len(lengths))
	for i, length := range lengths {
		out[i] = vector.AsString(text[:length])
		text = text[length:]
	}
	return vector.Wrap(a, types.Of(types.Binary), out, nil)
}
