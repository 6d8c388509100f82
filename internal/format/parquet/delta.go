package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/parquet-go/bitpack"

	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

var errBadDeltas = errors.New("a page's delta encoding is corrupt")

// deltas decodes DELTA_BINARY_PACKED:
//
//	values in a block, miniblocks in a block, count, first value, blocks
//	block: least delta, the bit width of each miniblock, the miniblocks' deltas above the least
type deltas struct {
	data                 []byte // after the current miniblock
	miniblocks, miniSize int
	left                 int // values not yet unpacked
	last, least          int64

	widths   []byte // of the block's later miniblocks
	packed   []byte // what is left of the current miniblock
	width    int
	miniLeft int

	ready    [128]int64
	from, to int // the values of ready not yet returned
}

func (d *deltas) init(data []byte, limit int) error {
	var header [3]int
	for i := range header {
		x, n := binary.Uvarint(data)
		if n <= 0 || x > math.MaxInt32 {
			return errBadDeltas
		}
		header[i], data = int(x), data[n:]
	}
	blockSize, miniblocks, count := header[0], header[1], header[2]
	first, n := binary.Varint(data)
	if n <= 0 || count > limit || blockSize == 0 || miniblocks == 0 || blockSize%(8*miniblocks) != 0 {
		return errBadDeltas
	}
	*d = deltas{data: data[n:], miniblocks: miniblocks, miniSize: blockSize / miniblocks, last: first}
	if count > 0 {
		d.ready[0], d.to, d.left = first, 1, count-1
	}
	return nil
}

func (d *deltas) nextMiniblock() error {
	if len(d.widths) == 0 {
		least, n := binary.Varint(d.data)
		if n <= 0 || d.miniblocks > len(d.data)-n {
			return errPageCut
		}
		d.least, d.widths, d.data = least, d.data[n:n+d.miniblocks], d.data[n+d.miniblocks:]
	}
	d.width, d.widths, d.miniLeft = int(d.widths[0]), d.widths[1:], min(d.miniSize, d.left)
	if d.width > 64 {
		return errBadDeltas
	}
	if d.miniLeft*d.width > 8*len(d.data) {
		return errPageCut
	}
	size := min(d.miniSize*d.width/8, len(d.data)) // Some writers do not pad the last miniblock.
	d.packed, d.data = d.data[:size], d.data[size:]
	return nil
}

func (d *deltas) refill() error {
	if d.left == 0 {
		return errPageCut
	}
	if d.miniLeft == 0 {
		if err := d.nextMiniblock(); err != nil {
			return err
		}
	}
	n := min(d.miniLeft, len(d.ready))
	if d.width == 0 {
		clear(d.ready[:n])
	} else {
		bitpack.Unpack(d.ready[:(n+7)&^7], d.packed, uint(d.width))
	}
	last, least := d.last, d.least
	for i, delta := range d.ready[:n] {
		last += least + delta
		d.ready[i] = last
	}
	d.packed, d.last = d.packed[n*d.width/8:], last
	d.from, d.to, d.left, d.miniLeft = 0, n, d.left-n, d.miniLeft-n
	return nil
}

// rest returns the bytes after the values. It works on a copy, and so leaves them to be read.
func (d deltas) rest() ([]byte, error) {
	for ; d.left > 0; d.left -= d.miniLeft {
		if err := d.nextMiniblock(); err != nil {
			return nil, err
		}
	}
	return d.data, nil
}

// readDeltas returns the next n values. Sums wrap, so cutting them to 32 bits gives what 32-bit sums would.
func readDeltas[T int32 | int64](a *vector.Arena, d *deltas, n int) ([]T, error) {
	out := vector.Alloc[T](a, n)
	for rest := out; len(rest) > 0; {
		if d.from == d.to {
			if err := d.refill(); err != nil {
				return nil, err
			}
		}
		ready := d.ready[d.from:min(d.to, d.from+len(rest))]
		for i, x := range ready {
			rest[i] = T(x)
		}
		rest, d.from = rest[len(ready):], d.from+len(ready)
	}
	return out, nil
}

type deltaIntegers[T int32 | int64] struct {
	physical types.Type
	values   deltas
}

func newDeltaIntegers(physical types.Type, data []byte, limit int) (decoder, error) {
	if physical.Kind == types.Int {
		d := &deltaIntegers[int32]{physical: physical}
		return d, d.values.init(data, limit)
	}
	d := &deltaIntegers[int64]{physical: physical}
	return d, d.values.init(data, limit)
}

func (d *deltaIntegers[T]) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	values, err := readDeltas[T](a, &d.values, n)
	return vector.Wrap(a, d.physical, values, nil), err
}

// deltaLengths decodes DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the text.
type deltaLengths struct {
	lengths deltas
	text    []byte
}

func newDeltaLengths(data []byte, limit int) (*deltaLengths, error) {
	d := new(deltaLengths)
	err := d.lengths.init(data, limit)
	if err == nil {
		d.text, err = d.lengths.rest()
	}
	return d, err
}

func (d *deltaLengths) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	lengths, err := readDeltas[int32](a, &d.lengths, n)
	if err != nil {
		return nil, err
	}
	out, text := a.Strings(n), d.text
	for i, length := range lengths {
		if length < 0 || int(length) > len(text) {
			return nil, errPageCut
		}
		out[i], text = vector.AsString(text[:length]), text[length:]
	}
	d.text = text
	return vector.Wrap(a, types.Of(types.Binary), out, nil), nil
}

// deltaPrefixes decodes DELTA_BYTE_ARRAY: how much of the value before each value starts with, then their suffixes.
type deltaPrefixes struct {
	prefixes deltas
	suffixes *deltaLengths
	previous []byte // in spare, since the arena does not last
	spare    *buffer
}

func newDeltaPrefixes(data []byte, limit int, spare *buffer) (decoder, error) {
	d := &deltaPrefixes{spare: spare}
	if err := d.prefixes.init(data, limit); err != nil {
		return nil, err
	}
	rest, err := d.prefixes.rest()
	if err == nil {
		d.suffixes, err = newDeltaLengths(rest, limit)
	}
	return d, err
}

func (d *deltaPrefixes) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	prefixes, err := readDeltas[int32](a, &d.prefixes, n)
	if err != nil {
		return nil, err
	}
	v, err := d.suffixes.decode(a, n)
	if err != nil {
		return nil, err
	}
	values, previous := vector.Values[string](v), d.previous
	for i, prefix := range prefixes {
		if prefix < 0 || int(prefix) > len(previous) {
			return nil, errBadDeltas
		}
		if i > 0 && values[i] == "" { // Repeats of a long value then take no room.
			previous = previous[:prefix]
		} else if previous, err = join(a, previous[:prefix], values[i]); err != nil {
			return nil, err
		}
		values[i] = vector.AsString(previous)
	}
	d.previous, err = d.spare.take(len(previous))
	copy(d.previous, previous)
	return v, err
}

func join(a *vector.Arena, prefix []byte, suffix string) ([]byte, error) {
	out, err := a.Bytes(len(prefix) + len(suffix))
	if err == nil {
		copy(out[copy(out, prefix):], suffix)
	}
	return out, err
}
