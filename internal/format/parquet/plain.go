package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A decoder yields the values of one page, which leave out its NULLs.
type decoder interface {
	// decode returns the next n values, at least one, as a flat vector of the physical type. It may view the page.
	decode(a *vector.Arena, n int) (*vector.Vector, error)
}

// newDecoder returns the decoder for a page of at most limit values that are not dictionary codes.
// A decoder that must keep a value between calls keeps it in spare.
func newDecoder(e *format.SchemaElement, encoding format.Encoding, data []byte, limit int, spare *buffer) (decoder, error) {
	switch physical := e.Type.V; {
	case encoding == format.Plain:
		return newPlain(e, data), nil
	case encoding == format.RLE && physical == format.Boolean:
		runs, _, err := lengthPrefixed(data)
		return &booleans{hybrid{data: runs, width: 1}}, err
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		return newDeltaIntegers(physicalType(physical), data, limit)
	case encoding == format.DeltaLengthByteArray && physical == format.ByteArray:
		return newDeltaLengths(data, limit)
	case encoding == format.DeltaByteArray && (physical == format.ByteArray || physical == format.FixedLenByteArray):
		return newDeltaPrefixes(data, limit, spare)
	case encoding == format.ByteStreamSplit && physical != format.Boolean && physical != format.ByteArray:
		if len(data)%plainWidth(e) != 0 {
			return nil, errors.New("the byte streams of a page differ in length")
		}
		return &byteStreams{element: e, data: data}, nil
	}
	return nil, fmt.Errorf("encoding %d (%s) is not one that %s values can have", encoding, encoding, e.Type.V)
}

// plainWidth returns the bytes that one PLAIN value takes. For BYTE_ARRAY that is only its length.
func plainWidth(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Int96:
		return int96Bytes
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	case format.ByteArray:
		return 4
	default:
		return physicalType(e.Type.V).Layout().Width()
	}
}

func newPlain(e *format.SchemaElement, data []byte) decoder {
	switch t := physicalType(e.Type.V); e.Type.V {
	case format.Boolean:
		return &booleans{hybrid{width: 1, packed: data, left: 8 * len(data)}}
	case format.Int32, format.Float:
		return &plainNumbers[int32]{t, data}
	case format.Int64, format.Double:
		return &plainNumbers[int64]{t, data}
	case format.ByteArray:
		return &plainText{data}
	default:
		return &plainFixed{plainWidth(e), data}
	}
}

type booleans struct{ bits hybrid }

func (d *booleans) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	out := vector.Alloc[bool](a, n)
	return vector.Wrap(a, types.Of(types.Boolean), out, nil), d.bits.flags(out, 1)
}

// plainNumbers views integers, and floats of the same width.
type plainNumbers[T int32 | int64] struct {
	physical types.Type
	data     []byte
}

func (d *plainNumbers[T]) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	size := n * int(unsafe.Sizeof(T(0)))
	if size > len(d.data) {
		return nil, errPageCut
	}
	values := view[T](d.data, n)
	d.data = d.data[size:]
	return vector.Wrap(a, d.physical, values, nil), nil
}

type plainFixed struct {
	width int
	data  []byte
}

func (d *plainFixed) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	if n*d.width > len(d.data) {
		return nil, errPageCut
	}
	out, text, width := a.Strings(n), vector.AsString(d.data), d.width
	for i := range out {
		out[i] = text[i*width:][:width]
	}
	d.data = d.data[n*width:]
	return vector.Wrap(a, types.Of(types.Binary), out, nil), nil
}

type plainText struct{ data []byte }

func (d *plainText) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	out := a.Strings(n)
	used, ok := splitText(out, d.data)
	if !ok {
		return nil, errPageCut
	}
	d.data = d.data[used:]
	return vector.Wrap(a, types.Of(types.Binary), out, nil), nil
}

// splitText views strings that each follow their length, and returns the bytes that they took. Each
// length leads to the next, so the loop is only as fast as that chain is short: slicing would double it.
func splitText(out []string, data []byte) (used int, ok bool) {
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i := range out {
		start := used + 4
		if start > len(data) {
			return 0, false
		}
		length := int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(base, used))[:]))
		if used = start + length; used > len(data) {
			return 0, false
		}
		out[i] = unsafe.String((*byte)(unsafe.Add(base, start)), length)
	}
	return used, true
}

// byteStreams decodes BYTE_STREAM_SPLIT: the first byte of every value, then the second of every value, and so on.
type byteStreams struct {
	element *format.SchemaElement
	data    []byte
	next    int
}

func (d *byteStreams) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	width := plainWidth(d.element)
	count := len(d.data) / width
	if d.next+n > count {
		return nil, errPageCut
	}
	plain, err := a.Bytes(n * width)
	if err != nil {
		return nil, err
	}
	for stream := range width {
		for i, b := range d.data[stream*count+d.next:][:n] {
			plain[i*width+stream] = b
		}
	}
	d.next += n
	return newPlain(d.element, plain).decode(a, n)
}
