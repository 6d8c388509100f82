package join

import (
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/vector"
)

// In a table past the cache, comparing a row's word is a miss of its own. So the bits of a slot that
// its row does not need hold a tag, which is more bits of the word's hash, and only a row with the
// right tag is looked at.

// tags returns the tag of each word.
func (s *slots) tags(a *vector.Arena, words []int64) []uint32 {
	tags := vector.Alloc[uint32](a, len(words))[:len(words)]
	multiplier, shift, mask := s.multiplier, s.shift-32, s.tagMask
	for i, word := range words {
		tags[i] = home(word, multiplier, shift) & mask
	}
	return tags
}

// findTagged returns for each word the first row with its tag, or 0, and moves its home to that slot.
func (s *slots) findTagged(a *vector.Arena, words []int64, homes []uint32) []uint32 {
	tags := s.tags(a, words)
	found := vector.Gather(vector.Alloc[uint32](a, len(words)), s.rows, homes)
	pending := otherTags(vector.Alloc[uint32](a, len(words)), found, tags, s.tagMask)
	for len(pending) > 0 {
		pending = s.advanceByTag(pending, homes, found, tags)
	}
	for i, rowMask := 0, ^s.tagMask; i < len(found); i++ {
		found[i] &= rowMask
	}
	return found
}

// otherTags returns the probe rows that found a slot with another tag.
//
//go:noinline
func otherTags(pending, found, tags []uint32, mask uint32) []uint32 {
	tags, n := tags[:len(found)], 0
	for i, slot := range found {
		pending[n] = uint32(i)
		n += vector.Bit(slot&mask != tags[i]) & vector.Bit(slot != 0)
	}
	return pending[:n]
}

// advanceByTag moves each pending probe row to its next slot, and returns those that find another tag there too.
func (s *slots) advanceByTag(pending, homes, found, tags []uint32) []uint32 {
	rows, last, mask, n := s.rows, uint32(len(s.rows)-1), s.tagMask, 0
	for _, i := range pending {
		at := (homes[i] + 1) & last
		slot := rows[at]
		homes[i], found[i], pending[n] = at, slot, i
		n += vector.Bit(slot&mask != tags[i]) & vector.Bit(slot != 0)
	}
	return pending[:n]
}

// insertTagged is insert for slots with tags.
func (s *slots) insertTagged(next []uint32, first int, words []int64, homes, tags []uint32, skipped []bool) bool {
	rows, stored, last, mask := s.rows, s.words, uint32(len(s.rows)-1), s.tagMask
	var linked uint32
	for i := len(words) - 1; i >= 0; i-- {
		row := uint32(first + i)
		if next[row] = 0; skipped != nil && skipped[i] {
			continue
		}
		for at := homes[i]; ; {
			slot := atomic.LoadUint32(&rows[at])
			head := slot &^ mask
			if slot != 0 && (slot&mask != tags[i] || stored[head] != words[i]) {
				at = (at + 1) & last
			} else if atomic.CompareAndSwapUint32(&rows[at], slot, tags[i]|row) {
				next[row] = head
				linked |= head
				break
			}
		}
	}
	return linked != 0
}
