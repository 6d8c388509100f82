package join

import (
	"math/bits"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A slotArray leads from a key's word to the head of its chain. A slot holds a build row, or 0 if it is empty,
// so no word has to be reserved to mean "empty".
//
// If the words span a small range, the array is direct: it has a slot for each, and one past them that stays empty,
// for all words outside the range. Otherwise it is open addressing with linear probing: a word's slot is the first,
// from its home slot on, that is empty or holds a row with that word. A large array also has tags (tags.go).
type slotArray struct {
	entries []uint32

	direct bool
	lowest int64 // the word of a direct array's first slot

	words      []int64 // by build row
	multiplier uint64
	shift      uint8  // leaves as many bits of a hash as number a slot
	tagMask    uint32 // the bits of a slot that are its tag; 0 if there are no tags
}

const (
	// golden is 2^64 divided by the golden ratio, the multiplier of Fibonacci hashing.
	golden = 0x9E3779B97F4A7C15

	// Up to cachedSlots, the array stays in the cache. Empty slots then cost little, and spare nearly all collisions.
	cachedSlots = 1 << 17
	// Past largeRows, the words and the chains have left the cache too.
	largeRows = 1 << 19

	// A direct array may have directSlotsPerRow slots for each row, which a hashed one can have too.
	// While it is about as small as the cache it may have sparseSlotsPerRow.
	directSlotsPerRow = 4
	sparseSlotsPerRow = 64
)

// plan chooses the form of the array, and returns how many slots it needs.
func (s *slotArray) plan(rows int, coder *keyCoder, constantHash, large bool) int {
	maxDirectSlots := max(directSlotsPerRow*rows, min(sparseSlotsPerRow*rows, 2*cachedSlots))
	s.direct = !coder.hashed && !constantHash && coder.span < uint64(maxDirectSlots)
	s.tagMask = 0
	if s.direct {
		s.lowest = coder.lowest
		return int(coder.span) + 2
	}

	// The array is at most half full, or a quarter while that stays in the cache.
	slotBits := bits.Len(uint(max(2*rows, min(4*rows, cachedSlots)-1, 2)))
	if large {
		// Tags make a collision cheap, so it may be two thirds full.
		slotBits = bits.Len(uint(rows + rows/2 + 1))
		s.tagMask = ^uint32(0) << bits.Len(uint(rows))
	}
	s.shift = uint8(64 - slotBits)
	s.multiplier = golden
	if constantHash {
		s.multiplier = 0
	}
	return 1 << slotBits
}

// hashWord returns the top bits of a word's hash. Masking the shift spares the compiler's check that it is below 64.
func hashWord(word int64, multiplier uint64, shift uint8) uint32 {
	return uint32((uint64(word) ^ uint64(word)>>32) * multiplier >> (shift & 63))
}

// homes returns the slot at which the search for each word starts.
func (s *slotArray) homes(a *vector.Arena, words []int64) []uint32 {
	homes := vector.Alloc[uint32](a, len(words))[:len(words)]
	if s.direct {
		lowest := s.lowest
		outside := uint64(len(s.entries) - 1)
		for i, word := range words {
			// A word below the range wraps around, so one min catches both ends with no branch.
			homes[i] = uint32(min(uint64(word-lowest), outside))
		}
		return homes
	}
	multiplier := s.multiplier
	shift := s.shift
	for i, word := range words {
		homes[i] = hashWord(word, multiplier, shift)
	}
	return homes
}

// find returns the head of the chain with each word, or 0. It works in stages over the whole batch, with
// no branch on the data, so that the cache misses of many rows overlap.
func (s *slotArray) find(a *vector.Arena, words []int64) []uint32 {
	if s.tagMask != 0 {
		return s.findTagged(a, words)
	}
	homes := s.homes(a, words)
	found := vector.Gather(vector.Alloc[uint32](a, len(words)), s.entries, homes)
	if s.direct {
		return found
	}
	pending := collisions(vector.Alloc[uint32](a, len(words)), found, words, s.words)
	for len(pending) > 0 {
		pending = s.advance(pending, homes, found, words)
	}
	return found
}

// collisions selects the probe rows that found a build row with another word.
// It reads the word of row 0 for an empty slot, rather than branch.
//
//go:noinline
func collisions(pending, found []uint32, words, buildWords []int64) []uint32 {
	words = words[:len(found)]
	n := 0
	for i, row := range found {
		pending[n] = uint32(i)
		n += vector.Bit(buildWords[row] != words[i]) & vector.Bit(row != 0)
	}
	return pending[:n]
}

// advance moves each pending probe row to its next slot, and selects, with no branch, those that collide there too.
func (s *slotArray) advance(pending, positions, found []uint32, words []int64) []uint32 {
	entries := s.entries
	buildWords := s.words
	mask := uint32(len(entries) - 1)
	n := 0
	for _, i := range pending {
		slot := (positions[i] + 1) & mask
		row := entries[slot]
		positions[i] = slot
		found[i] = row
		pending[n] = i
		n += vector.Bit(buildWords[row] != words[i]) & vector.Bit(row != 0)
	}
	return pending[:n]
}

// insert pushes the build rows from first on, which have the words, on the front of their chains, leaving out the
// skipped ones. It goes from last to first, so that chains ascend. It reports whether any row joined another's chain.
// With concurrent, other goroutines may be inserting too.
func (s *slotArray) insert(
	a *vector.Arena, next []uint32, first int, words []int64, skipped []bool, concurrent bool,
) (chained bool) {
	homes := s.homes(a, words)
	if s.tagMask != 0 {
		return s.insertTagged(next, first, words, homes, s.tags(a, words), skipped)
	}
	if len(s.entries) > cachedSlots {
		prefetchSlots(s.entries, homes)
	}
	clear(next[first:][:len(words)])
	pending := vector.Alloc[uint32](a, len(words))
	if concurrent || skipped != nil {
		pending = unskipped(pending, skipped)
	} else {
		pending = claimEmpty(pending, s.entries, homes, uint32(first))
	}

	entries := s.entries
	buildWords := s.words
	mask := uint32(len(entries) - 1)
	direct := s.direct
	var oldHeads uint32 // ORed together, to test them once
	for _, i := range pending {
		row := uint32(first) + i
		slot := homes[i]
		for {
			head := atomic.LoadUint32(&entries[slot])
			if head != 0 && !direct && buildWords[head] != words[i] {
				slot = (slot + 1) & mask
				continue
			}
			if concurrent {
				swapped := atomic.CompareAndSwapUint32(&entries[slot], head, row)
				if !swapped {
					continue // Another goroutine took the slot, perhaps for another word.
				}
			} else {
				entries[slot] = row
			}
			next[row] = head
			oldHeads |= head
			break
		}
	}
	return oldHeads != 0
}

// unskipped selects the rows that are not skipped, last to first.
func unskipped(pending []uint32, skipped []bool) []uint32 {
	n := 0
	for i := len(pending) - 1; i >= 0; i-- {
		pending[n] = uint32(i)
		n += vector.Bit(skipped == nil || !skipped[i])
	}
	return pending[:n]
}

// claimEmpty puts rows, last to first, in their home slots if those are empty, and selects the
// others. It has no branch, which would wait for each slot to come from memory.
//
//go:noinline
func claimEmpty(pending, entries, homes []uint32, first uint32) []uint32 {
	n := 0
	for i := len(homes) - 1; i >= 0; i-- {
		slot := &entries[homes[i]]
		head := *slot
		isTaken := vector.Bit(head != 0)
		onesIfEmpty := uint32(isTaken - 1)
		*slot = head | (first+uint32(i))&onesIfEmpty
		pending[n] = uint32(i)
		n += isTaken
	}
	return pending[:n]
}

// prefetchSlots loads the slots into the cache with their misses overlapping, which inserting one by one would not do.
//
//go:noinline
func prefetchSlots(entries, positions []uint32) {
	for _, slot := range positions {
		atomic.LoadUint32(&entries[slot]) // The compiler would drop a plain load whose value is unused.
	}
}
