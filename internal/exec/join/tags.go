package join

import (
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// In a table past the cache, comparing a row's word is a miss of its own. So the bits of a slot that
// its row does not need hold a tag, which is more bits of the word's hash, and only a row with the
// right tag is looked at.

// tileRows is how many rows are brought into the cache at a time. More would lie in more pages than
// the processor keeps translations for.
const tileRows = 128

// tags returns the tag of each word.
func (s *slots) tags(a *vector.Arena, words []int64) []uint32 {
	tags := vector.Alloc[uint32](a, len(words))[:len(words)]
	multiplier, shift, mask := s.multiplier, s.shift-32, s.tagMask
	for i, word := range words {
		tags[i] = home(word, multiplier, shift) & mask
	}
	return tags
}

// findByTag returns for each word the first row with its tag, or 0.
func (s *slots) findByTag(a *vector.Arena, words []int64) []uint32 {
	found := vector.Alloc[uint32](a, len(words))
	seek(found, s.homes(a, words), s.tags(a, words), s.rows, s.tagMask)
	return found
}

// findTagged is find for slots with tags.
func (s *slots) findTagged(a *vector.Arena, words []int64) []uint32 {
	found := s.findByTag(a, words)
	seen := vector.Gather(vector.Alloc[int64](a, len(words)), s.words, found)
	misled, n := vector.Alloc[uint32](a, len(words)), 0
	for i, row := range found {
		misled[n] = uint32(i)
		n += vector.Bit(seen[i] != words[i]) & vector.Bit(row != 0)
	}
	for _, i := range misled[:n] {
		_, slot := s.slotOf(words[i], home(words[i], s.multiplier, s.shift), home(words[i], s.multiplier, s.shift-32)&s.tagMask)
		found[i] = slot &^ s.tagMask
	}
	return found
}

// slotOf returns the first slot from a place on that is empty or has the word, and its place.
func (s *slots) slotOf(word int64, from, tag uint32) (at, slot uint32) {
	for at = from; ; at = (at + 1) & uint32(len(s.rows)-1) {
		if slot = atomic.LoadUint32(&s.rows[at]); slot == 0 || slot&s.tagMask == tag && s.words[slot&^s.tagMask] == word {
			return at, slot
		}
	}
}

// insertTagged is insert for slots with tags.
func (s *slots) insertTagged(next []uint32, first int, words []int64, homes, tags []uint32, skipped []bool) bool {
	var linked uint32
	for i := len(words) - 1; i >= 0; i-- {
		if (len(words)-1-i)%tileRows == 0 {
			touch(s.rows, homes[max(i+1-tileRows, 0):i+1])
		}
		row := uint32(first + i)
		if next[row] = 0; skipped != nil && skipped[i] {
			continue
		}
		at, slot := s.slotOf(words[i], homes[i], tags[i])
		for !atomic.CompareAndSwapUint32(&s.rows[at], slot, tags[i]|row) {
			at, slot = s.slotOf(words[i], at, tags[i])
		}
		next[row] = slot &^ s.tagMask
		linked |= slot
	}
	return linked != 0
}

// seekEach sets each of found to the row of the first slot, from its home on, that is empty or has its tag.
func seekEach(found, homes, tags, slots []uint32, tagMask uint32) {
	vector.Gather(found, slots, homes) // The misses overlap here, which they would not in a loop that branches.
	for i, at := range homes {
		slot := found[i]
		for slot != 0 && slot&tagMask != tags[i] {
			at = (at + 1) & uint32(len(slots)-1)
			slot = slots[at]
		}
		found[i] = slot &^ tagMask
	}
}
