package join

import (
	"context"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxBitsPerRow is where a bitmap gets as large as the slots, links and words that it replaces.
const maxBitsPerRow = 128

// asksOnlyPresence reports whether the join needs no more of a table than whether it has a key.
func (s *Spec) asksOnlyPresence(tableSide int) bool {
	return !s.Pairs && !s.Single && s.Condition == nil && s.Sides[tableSide].Returns == NoRows
}

// fitsBitmap reports whether a bit for each word in the keys' range can stand for the table.
func (x *hashIndex) fitsBitmap() bool {
	return x.onlyPresence && !x.coder.hashed && !x.constantHash && x.coder.highest < uint64(maxBitsPerRow*x.table.rows)
}

// setBits makes the bitmap. One bit past the range stays clear, for the words outside it.
func (x *hashIndex) setBits(ctx context.Context, arenas []*vector.Arena) (err error) {
	if x.bits, err = x.zeroed(ctx, x.bits, int((x.coder.highest+1)/32)+1, len(arenas)); err != nil {
		return err
	}
	var skippedRows atomic.Int64
	err = x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		words, skipped := x.coder.encode(a, x.keys(x.table.comparedVectors(a, from, to)))
		places, bits := x.locateBits(a, words)
		for i, at := range places {
			if i%tileRows == 0 {
				touch(x.bits, places[i:min(i+tileRows, len(places))])
			}
			if bit := uint32(1) << (bits[i] & 31); (skipped == nil || !skipped[i]) && atomic.LoadUint32(&x.bits[at])&bit == 0 {
				atomic.OrUint32(&x.bits[at], bit)
			}
		}
		skippedRows.Add(int64(vector.Count(skipped)))
	})
	x.chains.unique, x.chains.candidates = true, x.table.rows-int(skippedRows.Load())
	return err
}

// locateBits returns where in the bitmap each word's bit is.
func (x *hashIndex) locateBits(a *vector.Arena, words []int64) (places []uint32, bits []uint8) {
	places, bits = vector.Alloc[uint32](a, len(words))[:len(words)], vector.Alloc[uint8](a, len(words))[:len(words)]
	lowest, outside := x.coder.lowest, x.coder.highest+1
	for i, word := range words {
		offset := min(uint64(word-lowest), outside)
		places[i], bits[i] = uint32(offset/32), uint8(offset)
	}
	return places, bits
}

// testBits returns 1, which stands for some row, for the words that the table has, and 0 for the others.
func (x *hashIndex) testBits(a *vector.Arena, words []int64) []uint32 {
	places, bits := x.locateBits(a, words)
	found := vector.Gather(places, x.bits, places)[:len(bits)]
	for i, bit := range bits {
		found[i] = found[i] >> (bit & 31) & 1
	}
	return found
}
