package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/parquet-go/bitpack"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A hybrid decodes Parquet's mix of repeated and bit-packed runs, which holds levels, booleans and
// dictionary codes. Each run starts with a varint: a count of values, or of groups of 8, and a bit for which.
type hybrid struct {
	in     input // what follows packed
	width  int   // bits in a value
	groups int   // of a bit-packed run, that follow packed

	left   int    // values left in this run, or in packed
	value  uint32 // of a repeated run
	packed []byte // as much of a bit-packed run as is at hand, or nil
	next   int    // the index in packed of the next value
}

// maxRunStart is the most bytes that a run's header and its first value or group take.
const maxRunStart = binary.MaxVarintLen64 + 32

// fill makes sure that there are values left. Runs are often short, so it asks the input for bytes only once.
func (h *hybrid) fill() error {
	for h.left == 0 {
		if err := h.in.need(maxRunStart); err != nil {
			return err
		}
		data := h.in.data
		if h.groups == 0 {
			header, n := binary.Uvarint(data)
			if n <= 0 || header > math.MaxUint32 {
				return errPageCut
			}
			data = data[n:]
			if header&1 == 0 {
				if err := h.startRepeated(int(header>>1), data); err != nil {
					return err
				}
				continue
			}
			h.groups = int(header >> 1)
		}
		switch size := h.groups * h.width; {
		case size == 0: // Values of no bits are all zero.
			h.left = 8 * h.groups
			h.groups = 0
			h.value = 0
			h.packed = nil
			h.in.data = data
		case size <= len(data):
			h.left = 8 * h.groups
			h.groups = 0
			h.next = 0
			h.packed = data[:size]
			h.in.data = data[size:]
		case h.in.after > 0: // The run goes on past the window, so take the whole groups at hand.
			groups := len(data) / h.width
			h.left = 8 * groups
			h.groups -= groups
			h.next = 0
			h.packed = data[:groups*h.width]
			h.in.data = data[groups*h.width:]
		default: // Some writers do not pad the last run.
			h.left = 8 * len(data) / h.width
			h.groups = 0
			h.next = 0
			h.packed = data
			h.in.data = nil
		}
	}
	return nil
}

func (h *hybrid) startRepeated(count int, data []byte) error {
	size := (h.width + 7) / 8
	if size > len(data) {
		return errPageCut
	}
	var value uint64
	for i, b := range data[:size] {
		value |= uint64(b) << (8 * i)
	}
	if value>>h.width != 0 {
		return errors.New("a run repeats a value that is out of range")
	}
	h.left = count
	h.value = uint32(value)
	h.packed = nil
	h.in.data = data[size:]
	return nil
}

// skipOnes passes over the next n values if they are within one run of ones, and reports whether it did.
func (h *hybrid) skipOnes(n int) (bool, error) {
	if err := h.fill(); err != nil || h.packed != nil || h.value != 1 || h.left < n {
		return false, err
	}
	h.left -= n
	return true, nil
}

// flags decodes values of one bit, setting the flags whose value is want.
func (h *hybrid) flags(flags []bool, want uint32) error {
	out := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
	for len(out) > 0 {
		if err := h.fill(); err != nil {
			return err
		}
		n := min(len(out), h.left)
		if h.packed == nil {
			fillFlags(out, n, uint64(vector.Bit(h.value == want)))
		} else {
			unpackFlags(out[:n], h.packed, h.next, byte(want-1))
		}
		out = out[n:]
		h.left -= n
		h.next += n
	}
	return nil
}

// ones has a 1 in every byte.
const ones = 0x0101010101010101

// fillFlags sets the first n bytes of dst to flag.
// It is tuned for short runs: it stores whole words and may set some more.
func fillFlags(dst []byte, n int, flag uint64) {
	i := 0
	for ; i < n && i+8 <= len(dst); i += 8 {
		binary.LittleEndian.PutUint64(dst[i:], flag*ones)
	}
	for ; i < n; i++ {
		dst[i] = byte(flag)
	}
}

// unpackFlags sets dst to the bits of packed from the first, each byte having been XORed with flip.
func unpackFlags(dst, packed []byte, first int, flip byte) {
	const diagonal = 0x8040201008040201
	for ; len(dst) > 0 && first%8 != 0; first++ {
		dst[0] = (packed[first/8] ^ flip) >> (first % 8) & 1
		dst = dst[1:]
	}
	packed = packed[first/8:]
	whole := len(dst) / 8
	for i, b := range packed[:whole] {
		// Byte k of the word keeps bit k of b, which the addition carries to the top of that byte.
		binary.LittleEndian.PutUint64(dst[8*i:], (uint64(b^flip)*ones&diagonal+0x7f*ones)>>7&ones)
	}
	for i := 8 * whole; i < len(dst); i++ {
		dst[i] = (packed[whole] ^ flip) >> (i % 8) & 1
	}
}

// codes decodes indexes into a dictionary of the given size.
func (h *hybrid) codes(out []uint32, entries int) error {
	if err := h.decode(out); err != nil {
		return err
	}
	if entries < 1<<h.width && !allBelow(out, uint32(entries)) {
		return fmt.Errorf("a code is outside the dictionary of %d entries", entries)
	}
	return nil
}

// levels decodes levels of at most the given one. Where that is 0, none are stored.
func (h *hybrid) levels(out []uint32, most uint32) error {
	if most == 0 {
		clear(out)
		return nil
	}
	if err := h.decode(out); err != nil {
		return err
	}
	if !allBelow(out, most+1) {
		return fmt.Errorf("a level is above the schema's greatest, %d", most)
	}
	return nil
}

func (h *hybrid) decode(out []uint32) error {
	for rest := out; len(rest) > 0; {
		if err := h.fill(); err != nil {
			return err
		}
		n := min(len(rest), h.left)
		if h.packed == nil {
			fillCodes(rest[:n], h.value)
		} else {
			h.unpack(rest[:n])
		}
		rest = rest[n:]
		h.left -= n
		h.next += n
	}
	return nil
}

func fillCodes(out []uint32, code uint32) {
	const shortRun = 32 // Below this, stores are quicker than copies.
	if len(out) >= shortRun {
		vector.Fill(out, code)
		return
	}
	for i := range out {
		out[i] = code
	}
}

// unpack decodes from the current bit-packed run. Only a whole group of 8 starts on a byte.
func (h *hybrid) unpack(out []uint32) {
	for next := h.next; len(out) > 0; {
		src := h.packed[next/8*h.width:]
		n := len(out) &^ 7
		if next%8 == 0 && n > 0 {
			bitpack.Unpack(out[:n], src, uint(h.width))
		} else {
			var group [8]uint32
			bitpack.Unpack(group[:], src, uint(h.width))
			n = copy(out, group[next%8:])
		}
		out = out[n:]
		next += n
	}
}

// allBelow reports whether every code is below limit, which is below 1<<31. It checks two codes
// to a word: one is too large if its top bit is set, before or after adding 1<<31 - limit.
func allBelow(codes []uint32, limit uint32) bool {
	const lanes = 1<<32 | 1
	bias := (1<<31 - uint64(limit)) * lanes
	var over uint64
	for ; len(codes) >= 8; codes = codes[8:] {
		w := (*[4]uint64)(unsafe.Pointer(&codes[0]))
		over |= w[0] | w[1] | w[2] | w[3] | (w[0] + bias) | (w[1] + bias) | (w[2] + bias) | (w[3] + bias)
	}
	for _, code := range codes {
		if code >= limit {
			return false
		}
	}
	return over&(lanes<<31) == 0
}
