package join

import (
	"math/bits"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// slots leads from a word to the first row that has it. A slot holds a row, or 0 if it is empty,
// so no word is special.
//
// If the table's words span a small range there is a slot for each, and one past them that stays
// empty. Otherwise a word's slot is the first from its hash on that is empty or holds a row with that word.
type slots struct {
	rows []uint32

	direct bool
	lowest int64

	words      []int64 // by row
	multiplier uint64
	shift      uint8
	tagMask    uint32 // the bits of a slot that are not its row; 0 in a small table
}

const (
	golden = 0x9E3779B97F4A7C15

	// Up to cachedSlots, empty slots cost little, and a sparse table spares nearly all collisions.
	cachedSlots = 1 << 17
	// Past largeRows, the words have left the cache too.
	largeRows = 1 << 19
)

// plan chooses the kind of table, and returns how many slots it needs.
func (s *slots) plan(rows int, coder *keyCoder, constantHash, large bool) int {
	s.tagMask = 0
	s.direct = !coder.hashed && !constantHash && coder.highest < uint64(max(4*rows, min(64*rows, 2*cachedSlots)))
	if s.direct {
		s.lowest = coder.lowest
		return int(coder.highest) + 2
	}
	size := bits.Len(uint(max(2*rows, min(4*rows, cachedSlots)-1, 2)))
	if large {
		size, s.tagMask = bits.Len(uint(rows+rows/2+1)), ^uint32(0)<<bits.Len(uint(rows))
	}
	s.shift, s.multiplier = uint8(64-size), golden*uint64(1-vector.Bit(constantHash))
	return 1 << size
}

func home(word int64, multiplier uint64, shift uint8) uint32 {
	return uint32((uint64(word) ^ uint64(word)>>32) * multiplier >> (shift & 63))
}

// homes returns the slot at which the search for each word starts.
func (s *slots) homes(a *vector.Arena, words []int64) []uint32 {
	homes := vector.Alloc[uint32](a, len(words))[:len(words)]
	if s.direct {
		lowest, last := s.lowest, uint64(len(s.rows)-1)
		for i, word := range words {
			homes[i] = uint32(min(uint64(word-lowest), last))
		}
		return homes
	}
	multiplier, shift := s.multiplier, s.shift
	for i, word := range words {
		homes[i] = home(word, multiplier, shift)
	}
	return homes
}

// find returns the first row with each word, or 0. It works in stages over the whole batch, with
// no branch on the data, so that the cache misses of many rows are under way at once.
func (s *slots) find(a *vector.Arena, words []int64) []uint32 {
	if s.tagMask != 0 {
		return s.findTagged(a, words)
	}
	homes := s.homes(a, words)
	found := vector.Gather(vector.Alloc[uint32](a, len(words)), s.rows, homes)
	if s.direct {
		return found
	}
	pending := collisions(vector.Alloc[uint32](a, len(words)), found, words, s.words)
	for len(pending) > 0 {
		pending = s.advance(pending, homes, found, words)
	}
	return found
}

// collisions returns the probe rows that found a row with another word.
//
//go:noinline
func collisions(pending, found []uint32, words, stored []int64) []uint32 {
	words, n := words[:len(found)], 0
	for i, row := range found {
		pending[n] = uint32(i)
		n += vector.Bit(stored[row] != words[i]) & vector.Bit(row != 0)
	}
	return pending[:n]
}

// advance moves each pending probe row to its next slot, and returns those that collide there too.
func (s *slots) advance(pending, homes, found []uint32, words []int64) []uint32 {
	rows, stored, mask, n := s.rows, s.words, uint32(len(s.rows)-1), 0
	for _, i := range pending {
		slot := (homes[i] + 1) & mask
		row := rows[slot]
		homes[i], found[i], pending[n] = slot, row, i
		n += vector.Bit(stored[row] != words[i]) & vector.Bit(row != 0)
	}
	return pending[:n]
}

// insert puts the rows from first on at the front of their chains, last to first, leaving out the
// skipped ones. It reports whether any chain has more than one row.
func (s *slots) insert(a *vector.Arena, next []uint32, first int, words []int64, skipped []bool, shared bool) bool {
	homes := s.homes(a, words)
	if s.tagMask != 0 {
		return s.insertTagged(next, first, words, homes, s.tags(a, words), skipped)
	}
	if len(s.rows) > cachedSlots {
		touch(s.rows, homes)
	}
	clear(next[first:][:len(words)])
	pending := vector.Alloc[uint32](a, len(words))
	if shared || skipped != nil {
		pending = unskipped(pending, skipped)
	} else {
		pending = claimEmpty(pending, s.rows, homes, uint32(first))
	}
	rows, stored, mask, direct := s.rows, s.words, uint32(len(s.rows)-1), s.direct
	var linked uint32
	for _, i := range pending {
		row := uint32(first) + i
		for slot := homes[i]; ; {
			head := atomic.LoadUint32(&rows[slot])
			if head != 0 && !direct && stored[head] != words[i] {
				slot = (slot + 1) & mask
				continue
			}
			if !shared {
				rows[slot] = row
			} else if !atomic.CompareAndSwapUint32(&rows[slot], head, row) {
				continue
			}
			next[row] = head
			linked |= head
			break
		}
	}
	return linked != 0
}

// unskipped lists the rows that are not skipped, last to first.
func unskipped(pending []uint32, skipped []bool) []uint32 {
	n := 0
	for i := len(pending) - 1; i >= 0; i-- {
		pending[n] = uint32(i)
		n += vector.Bit(skipped == nil || !skipped[i])
	}
	return pending[:n]
}

// claimEmpty puts rows, last to first, in their home slots if those are empty, and lists the
// others. It has no branch, which would wait for each slot to come from the cache.
//
//go:noinline
func claimEmpty(pending, rows, homes []uint32, first uint32) []uint32 {
	n := 0
	for i := len(homes) - 1; i >= 0; i-- {
		slot := &rows[homes[i]]
		head := *slot
		isTaken := vector.Bit(head != 0)
		*slot, pending[n] = head|(first+uint32(i))&uint32(isTaken-1), uint32(i)
		n += isTaken
	}
	return pending[:n]
}

// touch brings the slots into the cache all at once, which inserting one by one would not.
//
//go:noinline
func touch(rows, homes []uint32) {
	for _, slot := range homes {
		atomic.LoadUint32(&rows[slot]) // The compiler keeps an atomic load.
	}
}
