package agg

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// indexSeed keeps slots unrelated to the partition hash, whose high bits all of the rows share.
	indexSeed = 0x8C3F1A6B5D27E949

	// An index is at most a quarter full up to this many groups, where a mispredicted probe costs
	// more than the memory does, and half full beyond.
	maxSparseGroups = 1 << 14

	// cachedSlots is the size up to which slots are near enough not to be fetched ahead.
	cachedSlots = 1 << 15
)

// An index numbers keys in the order that it first sees them. It is a linear-probing table whose
// slots are the high half of a hash over a group number, or 0. A key's first slot comes from the
// highest bits, so the index grows in one sequential pass that reads no key.
type index struct {
	*packing
	quota        *aggregate.Quota
	constantHash bool

	slots []uint64
	shift uint
	keys  packedKeys // by group
	text  aggregate.Text

	next, room int    // the next group's number, and the first that there is no room for
	kept       int    // the groups from this one on borrow their text
	prefetched uint64 // a sum that nothing reads, so that the compiler keeps the loads of prefetchSlots
}

const groupMask = 1<<32 - 1

// grow makes room for the groups below n, which is a power of two.
func (x *index) grow(n int) (err error) {
	if x.keys.words, err = aggregate.Grow(x.quota, x.keys.words, n*x.words); err != nil {
		return err
	}
	if x.keys.texts, err = aggregate.Grow(x.quota, x.keys.texts, n*x.texts); err != nil {
		return err
	}
	if size := max(2*n, 4*min(n, maxSparseGroups)); size > len(x.slots) {
		slots, err := aggregate.Grow[uint64](x.quota, nil, size)
		if err != nil {
			return err
		}
		x.rehash(slots)
	}
	x.room = n
	return nil
}

func (x *index) rehash(slots []uint64) {
	mask := uint64(len(slots) - 1)
	x.shift = uint(bits.LeadingZeros64(mask))
	for _, slot := range x.slots {
		if slot != 0 {
			at := slot >> x.shift
			for slots[at] != 0 {
				at = (at + 1) & mask
			}
			slots[at] = slot
		}
	}
	aggregate.Free(x.quota, x.slots)
	x.slots = slots
}

// hash returns the hash of each of the n keys, and starts to fetch their slots.
func (x *index) hash(a *vector.Arena, batch packedKeys, n int) []uint64 {
	if x.constantHash {
		return vector.Zeroed[uint64](a, n)
	}
	hashes := vector.Fill(vector.Alloc[uint64](a, n), indexSeed)
	for text := range x.texts {
		for i := range hashes {
			hashes[i] = hashes[i]*indexSeed + xxh3.HashString(batch.texts[i*x.texts+text])
		}
	}
	for word := range x.words {
		mixWords(hashes, batch.words[word:], x.words)
	}
	if len(x.slots) > cachedSlots {
		x.prefetched += prefetchSlots(x.slots, hashes, x.shift)
	}
	return hashes
}

//go:noinline
func mixWords(hashes, words []uint64, stride int) {
	for i, hash := range hashes {
		hashes[i] = keys.Mix(hash + words[i*stride])
	}
}

// prefetchSlots reads the first slot of each hash. No read waits for another, so their cache misses overlap.
//
//go:noinline
func prefetchSlots(slots, hashes []uint64, shift uint) (sum uint64) {
	for _, hash := range hashes {
		sum += slots[hash>>(shift&63)]
	}
	return sum
}

// assign sets the group of the keys from the given one on, adding those that are new. It returns
// where it stopped: at the end, or at a new key that there is no room for.
func (x *index) assign(groups []uint32, batch packedKeys, hashes []uint64, from int) int {
	switch {
	case x.texts == 0 && x.words == 1:
		return from + assignPacked(x, groups[from:], batch.words[from:], x.keys.words, hashes[from:])
	case x.texts == 0 && x.words == 2:
		return from + assignPacked(x, groups[from:], pairs(batch.words)[from:], pairs(x.keys.words), hashes[from:])
	}
	return x.assignGeneral(groups, batch, hashes, from)
}

type pair struct{ first, second uint64 }

func pairs(words []uint64) []pair {
	return unsafe.Slice((*pair)(unsafe.Pointer(unsafe.SliceData(words))), len(words)/2)
}

// assignPacked is assign for keys of one or two words, which it compares with no call.
func assignPacked[K uint64 | pair](x *index, groups []uint32, batch, known []K, hashes []uint64) int {
	slots := x.slots
	shift := x.shift & 63
	// These two then need no bounds checks.
	groups = groups[:len(hashes)]
	batch = batch[:len(hashes)]
	for i, hash := range hashes {
		for at := hash >> shift; ; at = (at + 1) & uint64(len(slots)-1) {
			slot := slots[at]
			if slot == 0 {
				if x.next == x.room {
					return i
				}
				slot = hash&^groupMask | uint64(x.next)
				known[x.next] = batch[i]
				slots[at] = slot
				x.next++
			} else if slot^hash > groupMask || known[uint32(slot)] != batch[i] {
				continue // The halves of the hashes are compared first, which spares most reads of a key.
			}
			groups[i] = uint32(slot)
			break
		}
	}
	return len(hashes)
}

func (x *index) assignGeneral(groups []uint32, batch packedKeys, hashes []uint64, from int) int {
	w := x.words
	t := x.texts
	for i := from; i < len(hashes); i++ {
		hash := hashes[i]
		words := batch.words[i*w:][:w]
		texts := batch.texts[i*t:][:t]
		for at := hash >> (x.shift & 63); ; at = (at + 1) & uint64(len(x.slots)-1) {
			slot := x.slots[at]
			group := int(uint32(slot))
			if slot == 0 {
				if x.next == x.room {
					return i
				}
				copy(x.keys.words[x.next*w:], words)
				copy(x.keys.texts[x.next*t:], texts)
				slot = hash&^groupMask | uint64(x.next)
				x.slots[at] = slot
				x.next++
			} else if slot^hash > groupMask || !slices.Equal(x.keys.words[group*w:][:w], words) ||
				!slices.Equal(x.keys.texts[group*t:][:t], texts) {
				continue
			}
			groups[i] = uint32(slot)
			break
		}
	}
	return len(hashes)
}

// keep copies the text of the keys that were added since it was last called.
func (x *index) keep() error {
	for i := x.kept * x.texts; i < x.next*x.texts; i++ {
		if err := x.text.Copy(&x.keys.texts[i]); err != nil {
			return err
		}
	}
	x.kept = x.next
	return nil
}

// clear forgets the keys, and keeps the room.
func (x *index) clear() {
	clear(x.slots)
	clear(x.keys.texts[:min(x.next*x.texts, len(x.keys.texts))])
	x.text.Free()
	x.next = aggregate.FirstGroup
	x.kept = aggregate.FirstGroup
}

// free forgets the keys, and leaves room for none.
func (x *index) free() {
	x.slots = aggregate.Free(x.quota, x.slots)
	x.keys.words = aggregate.Free(x.quota, x.keys.words)
	x.keys.texts = aggregate.Free(x.quota, x.keys.texts)
	x.room = 0
	x.clear()
}
