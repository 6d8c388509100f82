package parquet

import (
	"errors"
	"math"
	"slices"

	"github.com/parquet-go/bitpack"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

var errBadDeltas = errors.New("a page's delta encoding is corrupt")

// maxMiniblocks bounds the widths that are kept for a block. Writers use 4 or 8.
const maxMiniblocks = 1 << 16

// deltas decodes DELTA_BINARY_PACKED:
//
//	values in a block, miniblocks in a block, count, first value, blocks
//	block: least delta, the bit width of each miniblock, the miniblocks' deltas above the least
type deltas struct {
	in                   input
	miniblocks, miniSize int
	left                 int // values not yet unpacked
	last, least          int64

	widths   []byte // of the block's miniblocks
	mini     int    // the next of them
	width    int
	miniLeft int // values of the current miniblock not yet unpacked

	ready    [128]int64
	from, to int // the values of ready not yet returned
}

func (d *deltas) init(in input, limit int) error {
	var header [3]int
	for i := range header {
		x, err := in.uvarint()
		if err != nil {
			return err
		}
		if x > math.MaxInt32 {
			return errBadDeltas
		}
		header[i] = int(x)
	}
	blockSize := header[0]
	miniblocks := header[1]
	count := header[2]
	first, err := in.varint()
	if err != nil {
		return err
	}
	if count > limit || blockSize == 0 || miniblocks == 0 || miniblocks > maxMiniblocks || blockSize%(8*miniblocks) != 0 {
		return errBadDeltas
	}
	*d = deltas{in: in, miniblocks: miniblocks, miniSize: blockSize / miniblocks, last: first}
	if count > 0 {
		d.ready[0] = first
		d.to = 1
		d.left = count - 1
	}
	return nil
}

// initAndPass is init for values that something follows. It moves in to that.
func (d *deltas) initAndPass(in *input, limit int) error {
	fork, err := in.fork(in.len())
	if err != nil {
		return err
	}
	if err := d.init(fork, limit); err != nil {
		return err
	}
	// The size of the values is not stored, so a second decoder walks their miniblocks to find the end.
	var ahead deltas
	if err := ahead.init(*in, limit); err != nil {
		return err
	}
	for ahead.left > 0 {
		if err := ahead.nextMiniblock(); err != nil {
			return err
		}
		ahead.in.skip(ahead.miniSize * ahead.width / 8) // Some writers do not pad the last miniblock.
		ahead.left -= ahead.miniLeft
	}
	*in = ahead.in
	return nil
}

func (d *deltas) nextMiniblock() (err error) {
	if d.mini == len(d.widths) {
		if d.least, err = d.in.varint(); err != nil {
			return err
		}
		d.widths = slices.Grow(d.widths[:0], d.miniblocks)[:d.miniblocks]
		d.mini = 0
		if err := d.in.read(d.widths); err != nil {
			return err
		}
	}
	d.width = int(d.widths[d.mini])
	d.mini++
	d.miniLeft = min(d.miniSize, d.left)
	if d.width > 64 {
		return errBadDeltas
	}
	if d.miniLeft*d.width > 8*d.in.len() {
		return errPageCut
	}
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
	packed, err := d.in.borrow((n*d.width + 7) / 8)
	if err != nil {
		return err
	}
	if d.width == 0 {
		clear(d.ready[:n])
	} else {
		bitpack.Unpack(d.ready[:(n+7)&^7], packed, uint(d.width))
	}
	// Locals keep the running sum in a register.
	last := d.last
	least := d.least
	for i, delta := range d.ready[:n] {
		last += least + delta
		d.ready[i] = last
	}
	d.last = last
	d.from = 0
	d.to = n
	d.left -= n
	d.miniLeft -= n
	return nil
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
		rest = rest[len(ready):]
		d.from += len(ready)
	}
	return out, nil
}

type deltaIntegers[T int32 | int64] struct {
	physical types.Type
	values   deltas
}

func newDeltaIntegers(physical types.Type, in input, limit int) (decoder, error) {
	if physical.Kind == types.Int {
		d := &deltaIntegers[int32]{physical: physical}
		return d, d.values.init(in, limit)
	}
	d := &deltaIntegers[int64]{physical: physical}
	return d, d.values.init(in, limit)
}

func (d *deltaIntegers[T]) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	values, err := readDeltas[T](a, &d.values, n)
	return vector.Wrap(a, d.physical, values, nil), err
}

// deltaLengths decodes DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the text.
type deltaLengths struct {
	lengths deltas
	text    input
}

func newDeltaLengths(in input, limit int) (*deltaLengths, error) {
	d := &deltaLengths{text: in}
	return d, d.lengths.initAndPass(&d.text, limit)
}

// next returns the next n lengths and their sum, which the text has room for.
func (d *deltaLengths) next(a *vector.Arena, n int) (lengths []int32, sum int, err error) {
	if lengths, err = readDeltas[int32](a, &d.lengths, n); err != nil {
		return nil, 0, err
	}
	var signs int32 // negative if any length is, which spares the loop a branch
	for _, length := range lengths {
		signs |= length
		sum += int(length)
	}
	if signs < 0 || sum > d.text.len() {
		return nil, 0, errPageCut
	}
	return lengths, sum, nil
}

func (d *deltaLengths) decode(a *vector.Arena, n int) (*vector.Vector, error) {
	lengths, sum, err := d.next(a, n)
	if err != nil {
		return nil, err
	}
	text, err := d.text.take(a, sum)
	if err != nil {
		return nil, err
	}
	return cutText(a, text, lengths), nil
}

func (d *deltaLengths) pass(a *vector.Arena, n int) ([]int32, error) {
	lengths, sum, err := d.next(a, n)
	d.text.skip(sum)
	return lengths, err
}

// deltaPrefixes decodes DELTA_BYTE_ARRAY: how much of the value before each value starts with, then their suffixes.
type deltaPrefixes struct {
	prefixes deltas
	suffixes *deltaLengths
	previous []byte // in spare, since the arena does not last
	spare    *buffer
}

func newDeltaPrefixes(in input, limit int, spare *buffer) (_ decoder, err error) {
	d := &deltaPrefixes{spare: spare}
	if err := d.prefixes.initAndPass(&in, limit); err != nil {
		return nil, err
	}
	d.suffixes, err = newDeltaLengths(in, limit)
	return d, err
}

func (d *deltaPrefixes) pass(a *vector.Arena, n int) ([]int32, error) {
	prefixes, err := readDeltas[int32](a, &d.prefixes, n)
	if err != nil {
		return nil, err
	}
	lengths, _, err := d.suffixes.next(a, n)
	if err != nil {
		return nil, err
	}
	for i, prefix := range prefixes {
		if prefix < 0 || int(prefix) > len(d.previous) {
			return nil, errBadDeltas
		}
		lengths[i] += prefix // No value is longer than all the suffixes, so this cannot overflow.
		if d.previous, err = d.spare.resize(int(lengths[i])); err != nil {
			return nil, err
		}
		if err := d.suffixes.text.read(d.previous[prefix:]); err != nil {
			return nil, err
		}
	}
	return lengths, nil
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
	values := vector.Values[string](v)
	previous := d.previous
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
	d.previous, err = d.spare.resize(len(previous))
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
