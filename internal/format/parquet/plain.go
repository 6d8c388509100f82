package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A decoder yields the values of one page, which leave out its NULLs.
type decoder interface {
	// decode returns the next n values, at least one, as a flat vector of the physical type. It may view the page.
	decode(a *vector.Arena, n int) (*vector.Vector, error)
}

// A textDecoder is a decoder that can tell how long values are without holding them. Those of BYTE_ARRAY all can.
type textDecoder interface {
	// pass passes over the next n values, and returns their lengths.
	pass(a *vector.Arena, n int) ([]int32, error)
}

// newDecoder returns the decoder for a page of at most limit values that are not dictionary codes.
// A decoder that must keep a value between calls keeps it in spare.
func newDecoder(
	e *format.SchemaElement, encoding format.Encoding, in input, limit int, spare *buffer,
) (decoder, error) {
	switch physical := e.Type.V; {
	case encoding == format.Plain:
		return newPlain(e, in), nil
	case encoding == format.RLE && physical == format.Boolean:
		runs, err := in.splitPrefixed()
		return &booleans{hybrid{in: runs, width: 1}}, err
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		return newDeltaIntegers(physicalType(physical), in, limit)
	case encoding == format.DeltaLengthByteArray && physical == format.ByteArray:
		return newDeltaLengths(in, limit)
	case encoding == format.DeltaByteArray && (physical == format.ByteArray || physical == format.FixedLenByteArray):
		return newDeltaPrefixes(in, limit, spare)
	case encoding == format.ByteStreamSplit && physical != format.Boolean && physical != format.ByteArray:
		return newByteStreams(e, in)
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

func newPlain(e *format.SchemaElement, in input) decoder {
	t := physicalType(e.Type.V)
	switch e.Type.V {
	case format.Boolean:
		return &booleans{hybrid{in: in, width: 1, groups: in.len()}}
	case format.Int32, format.Float:
		return &plainNumbers[int32]{t, in}
	case format.Int64, format.Double:
		return &plainNumbers[int64]{t, in}
	case format.ByteArray:
		return &plainText{in}
	default:
		return &plainFixed{plainWidth(e), in}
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
	in       input
}

func (d *plainNumbers[T]) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	if !d.in.isHeld() {
		v := vector.New(a, d.physical, n)
		return v, d.in.read(v.Bytes())
	}
	data, err := d.in.take(a, n*int(unsafe.Sizeof(T(0))))
	if err != nil {
		return nil, err
	}
	return vector.Wrap(a, d.physical, view[T](data, n), nil), nil
}

type plainFixed struct {
	width int
	in    input
}

func (d *plainFixed) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	data, err := d.in.take(a, n*d.width)
	if err != nil {
		return nil, err
	}
	out := a.Strings(n)
	text := vector.AsString(data)
	width := d.width
	for i := range out {
		out[i] = text[i*width:][:width]
	}
	return vector.Wrap(a, types.Of(types.Binary), out, nil), nil
}

type plainText struct{ in input }

func (d *plainText) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	out := a.Strings(n)
	for rest := out; len(rest) > 0; rest = rest[1:] {
		count, used := splitText(rest, d.in.data)
		data, err := d.in.take(a, used)
		if err != nil {
			return nil, err
		}
		if !d.in.isHeld() { // The window will move on, so view the copy.
			splitText(rest[:count], data)
		}
		rest = rest[count:]
		if len(rest) == 0 {
			break
		}
		if rest[0], err = d.takeOne(a); err != nil {
			return nil, err
		}
	}
	return vector.Wrap(a, types.Of(types.Binary), out, nil), nil
}

// takeOne returns a value that is not all at hand.
func (d *plainText) takeOne(a *vector.Arena) (string, error) {
	length, err := d.in.length()
	if err != nil {
		return "", err
	}
	data, err := d.in.take(a, length)
	return vector.AsString(data), err
}

func (d *plainText) pass(a *vector.Arena, n int) ([]int32, error) {
	lengths := vector.Alloc[int32](a, n)
	for i := range lengths {
		length, err := d.in.length()
		if err != nil {
			return nil, err
		}
		d.in.skip(length)
		lengths[i] = int32(length)
	}
	return lengths, nil
}

// splitText views strings that each follow their length, until out is full or one is not all there. Each
// length leads to the next, so the loop is only as fast as that chain is short: slicing would double it.
func splitText(out []string, data []byte) (count, used int) {
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i := range out {
		start := used + 4
		if start > len(data) {
			return i, used
		}
		length := int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(base, used))[:]))
		used = start + length
		if used > len(data) {
			return i, start - 4
		}
		out[i] = unsafe.String((*byte)(unsafe.Add(base, start)), length)
	}
	return len(out), used
}

// byteStreams decodes BYTE_STREAM_SPLIT: the first byte of every value, then the second of every value, and so on.
type byteStreams struct {
	element *format.SchemaElement
	count   int
	next    int
	data    []byte      // if the page is held
	spilled *spill.Blob // if it is not: a window for each stream would decompress it as many times
}

func newByteStreams(e *format.SchemaElement, in input) (_ decoder, err error) {
	if in.len()%plainWidth(e) != 0 {
		return nil, errors.New("the byte streams of a page differ in length")
	}
	d := &byteStreams{element: e, count: in.len() / plainWidth(e)}
	if in.isHeld() {
		d.data = in.data
	} else {
		d.spilled, err = in.window.page.spill(&in)
	}
	return d, err
}

func (d *byteStreams) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	if d.next+n > d.count {
		return nil, errPageCut
	}
	width := plainWidth(d.element)
	plain, err := a.Bytes(n * width)
	if err != nil {
		return nil, err
	}
	bytes := vector.Alloc[byte](a, n)
	for stream := range width {
		at := stream*d.count + d.next
		if d.spilled == nil {
			bytes = d.data[at:][:n]
		} else if err := d.spilled.Fill(bytes, at); err != nil {
			return nil, err
		}
		for i, b := range bytes {
			plain[i*width+stream] = b
		}
	}
	d.next += n
	return newPlain(d.element, input{data: plain}).decode(a, n)
}
