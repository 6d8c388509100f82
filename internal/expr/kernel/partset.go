package kernel

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

// maxScannedParts is the largest set that is searched from end to end, which is quicker than hashing.
const maxScannedParts = 32

// A PartSet numbers the distinct parts that it is given.
type PartSet struct {
	Ordering
	Keys []string
	// slots is a hash table of the keys' numbers plus one, once there are too many to scan. It is at most half full.
	slots []uint32
	seed  maphash.Seed
}

// NewPartSet returns an empty set. If long values are to fill it with so many parts, those are charged first.
func (f *Frame) NewPartSet(order Ordering, longParts int) (*PartSet, error) {
	if err := f.Arena.Charge(longParts * nested.PartOverhead); err != nil {
		return nil, err
	}
	return &PartSet{Ordering: order, Keys: make([]string, 0, longParts), seed: maphash.MakeSeed()}, nil
}

// Reset empties the set.
func (s *PartSet) Reset() {
	s.Keys = s.Keys[:0]
	s.slots = s.slots[:0]
}

// Find returns the number of a part, or -1.
func (s *PartSet) Find(part string) int {
	if len(s.slots) == 0 {
		return slices.Index(s.Keys, s.Key(part))
	}
	return int(*s.slotOf(s.Key(part))) - 1
}

// slotOf returns the slot that has the key, or else the empty one where it belongs.
func (s *PartSet) slotOf(key string) *uint32 {
	mask := uint64(len(s.slots) - 1)
	for i := maphash.String(s.seed, key); ; i++ {
		if slot := &s.slots[i&mask]; *slot == 0 || s.Keys[*slot-1] == key {
			return slot
		}
	}
}

// Add reports whether the part is new.
func (s *PartSet) Add(part string) bool {
	key := s.Key(part)
	if len(s.slots) == 0 {
		if slices.Contains(s.Keys, key) {
			return false
		}
	} else {
		slot := s.slotOf(key)
		if *slot != 0 {
			return false
		}
		*slot = uint32(len(s.Keys) + 1)
	}
	s.Keys = append(s.Keys, key)
	if len(s.Keys) > max(maxScannedParts, len(s.slots)/2) {
		s.rehash()
	}
	return true
}

func (s *PartSet) rehash() {
	size := 2 << bits.Len(uint(len(s.Keys)))
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	for i, key := range s.Keys {
		*s.slotOf(key) = uint32(i + 1)
	}
}

// Fill makes the parts all that the set has.
func (s *PartSet) Fill(parts []string) {
	s.Reset()
	for _, part := range parts {
		s.Add(part)
	}
}

// An Ordering turns parts of a type into keys, which compare as bytes as the parts do in Spark.
type Ordering struct{ Floats *types.Type } // nil if parts are their own keys

// OrderingOf returns the ordering of the parts of a type.
func OrderingOf(t types.Type) Ordering {
	if t.HoldsFloats() {
		return Ordering{&t}
	}
	return Ordering{}
}

// Key returns the bytes by which a part compares.
func (o Ordering) Key(part string) string {
	if o.Floats == nil {
		return part
	}
	return nested.NormalPart(o.Floats, part)
}

// index returns the place of the first of every stride parts that equals the wanted one, or -1.
func (o Ordering) index(parts []string, stride int, wanted string) int {
	wanted = o.Key(wanted)
	for i := 0; i < len(parts); i += stride {
		if o.Key(parts[i]) == wanted {
			return i
		}
	}
	return -1
}
