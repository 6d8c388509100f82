package join

import (
	"context"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxBitsPerRow is where a bitmap gets as large as the slots, links and words that it replaces.
const maxBitsPerRow = 128

// asksOnlyPresence reports whether the join needs no more of a table than whether it has a key.
func (s *Spec) asksOnlyPresence(buildSide int) bool {
	return !s.Pairs && !s.Single && s.Condition == nil && s.Sides[buildSide].Returns == NoRows
}

// fitsBitmap reports whether a bit for each word in the keys' range can stand for the table.
func (x *hashIndex) fitsBitmap() bool {
	return x.onlyPresence && !x.coder.hashed && !x.constantHash && x.coder.span < uint64(maxBitsPerRow*x.table.rows)
}

// buildBitmap sets the bit of each key. One bit past the range stays clear, for the words outside it.
func (x *hashIndex) buildBitmap(ctx context.Context, arenas []*vector.Arena) (err error) {
	cells := int((x.coder.span+1)/32) + 1
	x.bitmap, err = x.zeroed(ctx, x.bitmap, cells, len(arenas))
	if err != nil {
		return err
	}
	var nullRows atomic.Int64
	err = x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		words, nullKeys := x.coder.encode(a, x.buildKeys(a, from, to))
		x.setBits(a, words, nullKeys)
		nullRows.Add(int64(vector.Count(nullKeys)))
	})
	x.chains.unique = true
	x.chains.candidates = x.table.rows - int(nullRows.Load())
	return err
}

// setBits sets the bits of the words that are not skipped. Other goroutines may be doing so too.
func (x *hashIndex) setBits(a *vector.Arena, words []int64, skipped []bool) {
	cells, bits := x.locateBits(a, words)
	for i, cell := range cells {
		if i%prefetchTile == 0 {
			prefetchSlots(x.bitmap, cells[i:min(i+prefetchTile, len(cells))])
		}
		bit := uint32(1) << (bits[i] & 31)
		if skipped != nil && skipped[i] {
			continue
		}
		// Looking first spares a repeated key the locked write.
		if atomic.LoadUint32(&x.bitmap[cell])&bit == 0 {
			atomic.OrUint32(&x.bitmap[cell], bit)
		}
	}
}

// locateBits returns, for each word, which 32-bit cell of the bitmap has its bit, and, modulo 32, which bit that is.
func (x *hashIndex) locateBits(a *vector.Arena, words []int64) (cells []uint32, bits []uint8) {
	cells = vector.Alloc[uint32](a, len(words))[:len(words)]
	bits = vector.Alloc[uint8](a, len(words))[:len(words)]
	lowest := x.coder.lowest
	outside := x.coder.span + 1
	for i, word := range words {
		offset := min(uint64(word-lowest), outside)
		cells[i] = uint32(offset / 32)
		bits[i] = uint8(offset)
	}
	return cells, bits
}

// testBits returns 1, which stands for some row, for the words that the table has, and 0 for the others.
func (x *hashIndex) testBits(a *vector.Arena, words []int64) []uint32 {
	cells, bits := x.locateBits(a, words)
	// The cells are gathered, over their own numbers, in a loop where their misses overlap.
	found := vector.Gather(cells, x.bitmap, cells)[:len(bits)]
	for i, bit := range bits {
		found[i] = found[i] >> (bit & 31) & 1
	}
	return found
}
