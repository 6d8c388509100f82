package join

import (
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// In a table past the cache, comparing a row's word is a cache miss of its own. So the bits of a slot that
// its row does not need hold a tag, and only a row with the right tag is looked at:
//
//	 31                        0
//	| tag       | build row     |    the row takes as many bits as the last row needs
//
// The tag is the bits of the word's hash that follow those of its home slot.

// prefetchTile is how many slots are prefetched at a time. More would lie in more pages than the TLB holds.
const prefetchTile = 128

// tagShift is the shift for hashWord that yields the 32 bits after those of the home slot.
func (s *slotArray) tagShift() uint8 { return s.shift - 32 }

// tags returns the tag of each word.
func (s *slotArray) tags(a *vector.Arena, words []int64) []uint32 {
	tags := vector.Alloc[uint32](a, len(words))[:len(words)]
	multiplier := s.multiplier
	shift := s.tagShift()
	mask := s.tagMask
	for i, word := range words {
		tags[i] = hashWord(word, multiplier, shift) & mask
	}
	return tags
}

// findByTag returns for each word the first row with its tag, or 0. That row may have another word.
func (s *slotArray) findByTag(a *vector.Arena, words []int64) []uint32 {
	found := vector.Alloc[uint32](a, len(words))
	probeTags(found, s.homes(a, words), s.tags(a, words), s.entries, s.tagMask)
	return found
}

// findTagged is find for slots with tags.
func (s *slotArray) findTagged(a *vector.Arena, words []int64) []uint32 {
	found := s.findByTag(a, words)

	// The words are gathered in a loop of their own, so that their misses overlap.
	foundWords := vector.Gather(vector.Alloc[int64](a, len(words)), s.words, found)
	falseHits := vector.Alloc[uint32](a, len(words))
	n := 0
	for i, row := range found {
		falseHits[n] = uint32(i)
		n += vector.Bit(foundWords[i] != words[i]) & vector.Bit(row != 0)
	}

	// False hits are few, so they are searched for one by one.
	for _, i := range falseHits[:n] {
		home := hashWord(words[i], s.multiplier, s.shift)
		tag := hashWord(words[i], s.multiplier, s.tagShift()) & s.tagMask
		_, entry := s.slotOf(words[i], home, tag)
		found[i] = entry &^ s.tagMask
	}
	return found
}

// slotOf returns the first slot, from the given one on, that is empty or has the word, and what it holds.
func (s *slotArray) slotOf(word int64, from, tag uint32) (slot, entry uint32) {
	for slot = from; ; slot = (slot + 1) & uint32(len(s.entries)-1) {
		entry = atomic.LoadUint32(&s.entries[slot])
		if entry == 0 || (entry&s.tagMask == tag && s.words[entry&^s.tagMask] == word) {
			return slot, entry
		}
	}
}

// insertTagged is insert for slots with tags. It is always safe beside other goroutines.
func (s *slotArray) insertTagged(next []uint32, first int, words []int64, homes, tags []uint32, skipped []bool) bool {
	var oldHeads uint32
	for i := len(words) - 1; i >= 0; i-- {
		if (len(words)-1-i)%prefetchTile == 0 {
			prefetchSlots(s.entries, homes[max(i+1-prefetchTile, 0):i+1])
		}
		row := uint32(first + i)
		next[row] = 0
		if skipped != nil && skipped[i] {
			continue
		}
		slot, entry := s.slotOf(words[i], homes[i], tags[i])
		for !atomic.CompareAndSwapUint32(&s.entries[slot], entry, tags[i]|row) {
			// Another goroutine took the slot, perhaps for another word.
			slot, entry = s.slotOf(words[i], slot, tags[i])
		}
		next[row] = entry &^ s.tagMask
		oldHeads |= entry
	}
	return oldHeads != 0
}

// probeTagsGeneric sets each of found to the row of the first slot, from its home on, that is empty or has its tag.
func probeTagsGeneric(found, homes, tags, slots []uint32, tagMask uint32) {
	vector.Gather(found, slots, homes) // The misses overlap here, which they would not in a loop that branches.
	for i, slot := range homes {
		entry := found[i]
		for entry != 0 && entry&tagMask != tags[i] {
			slot = (slot + 1) & uint32(len(slots)-1)
			entry = slots[slot]
		}
		found[i] = entry &^ tagMask
	}
}
