package expr

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/value/nested"
)

// maxScannedParts is the largest set that is searched from end to end, which is quicker than hashing.
const maxScannedParts = 32

// A partSet numbers the distinct parts that it is given.
type partSet struct {
	ordering
	keys []string
	// slots is a hash table of the keys' numbers plus one, once there are too many to scan. It is at most half full.
	slots []uint32
	seed  maphash.Seed
}

// newPartSet returns an empty set. If long values are to fill it with so many parts, those are charged first.
func (f *frame) newPartSet(order ordering, longParts int) (*partSet, error) {
	if err := f.arena.Charge(longParts * nested.PartOverhead); err != nil {
		return nil, err
	}
	return &partSet{ordering: order, keys: make([]string, 0, longParts), seed: maphash.MakeSeed()}, nil
}

func (s *partSet) reset() {
	s.keys = s.keys[:0]
	s.slots = s.slots[:0]
}

// find returns the number of a part, or -1.
func (s *partSet) find(part string) int {
	if len(s.slots) == 0 {
		return slices.Index(s.keys, s.key(part))
	}
	return int(*s.slotOf(s.key(part))) - 1
}

// slotOf returns the slot that has the key, or else the empty one where it belongs.
func (s *partSet) slotOf(key string) *uint32 {
	mask := uint64(len(s.slots) - 1)
	for i := maphash.String(s.seed, key); ; i++ {
		if slot := &s.slots[i&mask]; *slot == 0 || s.keys[*slot-1] == key {
			return slot
		}
	}
}

// add reports whether the part is new.
func (s *partSet) add(part string) bool {
	key := s.key(part)
	if len(s.slots) == 0 {
		if slices.Contains(s.keys, key) {
			return false
		}
	} else {
		slot := s.slotOf(key)
		if *slot != 0 {
			return false
		}
		*slot = uint32(len(s.keys) + 1)
	}
	s.keys = append(s.keys, key)
	if len(s.keys) > max(maxScannedParts, len(s.slots)/2) {
		s.rehash()
	}
	return true
}

func (s *partSet) rehash() {
	size := 2 << bits.Len(uint(len(s.keys)))
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	for i, key := range s.keys {
		*s.slotOf(key) = uint32(i + 1)
	}
}

// fill makes the parts all that the set has.
func (s *partSet) fill(parts []string) {
	s.reset()
	for _, part := range parts {
		s.add(part)
	}
}
