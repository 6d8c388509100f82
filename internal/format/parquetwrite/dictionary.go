package parquetwrite

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	minSlots = 1 << 10
	// pieceValues is how many values are hashed or looked up at a time.
	pieceValues = 512

	// entriesPerRow is how many entries of a remap may be cleared for each row seen, at less than the cost of hashing it.
	entriesPerRow = 32
)

// A dictionary is the distinct values of a chunk, numbered in order of first use.
type dictionary[T comparable] struct {
	share
	kind *kind[T]

	entries []T
	bytes   int      // of the entries as PLAIN
	text    segments // that string entries point into
	slots   []uint32 // a hash table of id + 1, probed linearly

	source        *vector.Dictionary // of the latest coded vector
	sourceRows    int
	sourceChanges int      // from one that lasted for less than a full sample
	remap         []uint32 // the id of each of source's entries, or unmapped; empty until it is worth making
}

// idWidth returns the bits of an id.
func (d *dictionary[T]) idWidth() int { return bits.Len(uint(max(len(d.entries), 2) - 1)) }

// encode puts the ids of v's rows that are not NULL in ids, and returns how many. It fails when the dictionary is full.
func (d *dictionary[T]) encode(ids []uint32, v *vector.Vector) (present int, ok bool) {
	if v.Dict != nil && d.prepareRemap(v) {
		return d.encodeCodes(ids, v)
	}
	values := presentValues[T](d.space.arena, v)
	return len(values), d.intern(ids, values)
}

func (d *dictionary[T]) prepareRemap(v *vector.Vector) bool {
	if v.Dict != d.source {
		if d.source != nil && d.sourceRows < fullSample {
			d.sourceChanges++
		}
		d.source = v.Dict
		d.sourceRows = 0
		d.remap = d.remap[:0]
	}
	d.sourceRows += v.Len
	entries := v.Dict.Values.Len
	isWorthMaking := entries <= d.sourceRows*entriesPerRow && bytesOf[uint32](entries) <= 2*d.space.stepBytes
	if len(d.remap) == 0 && isWorthMaking && grow(&d.share, &d.remap, entries) {
		d.remap = vector.Fill(d.remap[:entries], unmapped)
	}
	return len(d.remap) > 0
}

func (d *dictionary[T]) encodeCodes(ids []uint32, v *vector.Vector) (present int, ok bool) {
	read, present := remapRows(ids, v, 0, d.remap)
	if read == v.Len {
		return present, true
	}
	// The codes that are new are looked up together, so that their cache misses overlap.
	fresh := vector.Alloc[uint32](d.space.arena, v.Len-read)[:0]
	for row := read; row < v.Len; row++ {
		if code := v.Codes[row]; !v.IsNull(row) && d.remap[code] == unmapped {
			fresh = append(fresh, code)
			d.remap[code] = 0 // Any id will do until it is interned, so that the code is listed once.
		}
	}
	if !d.intern(ids[present:], vector.Values[T](vector.Take(d.space.arena, v.Dict.Values, fresh))) {
		return 0, false
	}
	for i, code := range fresh {
		d.remap[code] = ids[present+i]
	}
	_, more := remapRows(ids[present:], v, read, d.remap)
	return present + more, true
}

// intern puts the id of each value in ids, adding entries as needed. It fails when the dictionary is full.
func (d *dictionary[T]) intern(ids []uint32, values []T) bool {
	if len(d.slots) == 0 && !d.rehash(minSlots) {
		return false
	}
	hashes := vector.Alloc[uint32](d.space.arena, len(values))
	d.kind.hash(hashes, values)
	for i := 0; ; i++ {
		i += find(ids[i:], values[i:], hashes[i:], d.entries, d.slots)
		if i == len(values) {
			return true
		}
		if !d.insert(values[i], hashes[i]) {
			return false
		}
		ids[i] = uint32(len(d.entries) - 1)
	}
}

// firstSlot scales a hash to the table by its high bits, which are the well mixed ones.
func firstSlot(hash uint32, slots []uint32) int { return int(uint64(hash) * uint64(len(slots)) >> 32) }

// find sets the ids of values up to the first that is not an entry, and returns how many it found.
// It is tuned for values that are entries already: insertion is left to the caller, out of the loop.
func find[T comparable](ids []uint32, values []T, hashes []uint32, entries []T, slots []uint32) int {
	ids = ids[:len(values)]
	hashes = hashes[:len(values)]
	for i, value := range values {
		for slot := firstSlot(hashes[i], slots); ; slot = (slot + 1) & (len(slots) - 1) {
			id := slots[slot]
			if id == 0 {
				return i
			}
			if entries[id-1] == value {
				ids[i] = id - 1
				break
			}
		}
	}
	return len(values)
}

func (d *dictionary[T]) insert(value T, hash uint32) bool {
	n := len(d.entries)
	if d.isCrowded() && !d.rehash(2*len(d.slots)) {
		return false
	}
	if !grow(&d.share, &d.entries, n+1) {
		return false
	}
	size := d.kind.width
	text, isText := any(&value).(*string)
	if isText {
		size = lengthBytes + len(*text)
	}
	if d.bytes+size > d.space.dictionaryBytes {
		return false
	}
	if isText && !d.keepText(text) {
		return false
	}
	d.entries = append(d.entries, value)
	d.bytes += size
	d.addSlot(hash, n)
	return true
}

// isCrowded keeps a table that is smaller than a page an eighth full, so that a lookup seldom
// takes a second probe, and a larger one half full.
func (d *dictionary[T]) isCrowded() bool {
	if bytesOf[uint32](2*len(d.slots)) < d.space.pageBytes {
		return 8*len(d.entries) >= len(d.slots)
	}
	return 2*len(d.entries) >= len(d.slots)
}

// keepText points a borrowed string at a copy of its text.
func (d *dictionary[T]) keepText(text *string) bool {
	n := len(*text)
	if n == 0 {
		*text = ""
		return true
	}
	if d.text.room() < n && !d.try(n, func() error { return d.text.extend(d.space, n) }) {
		return false
	}
	*text = vector.AsString(d.text.put(vector.AsBytes(*text)))
	return true
}

// addSlot enters an id in the hash table.
func (d *dictionary[T]) addSlot(hash uint32, id int) {
	slot := firstSlot(hash, d.slots)
	for d.slots[slot] != 0 {
		slot = (slot + 1) & (len(d.slots) - 1)
	}
	d.slots[slot] = uint32(id + 1)
}

func (d *dictionary[T]) rehash(slots int) bool {
	giveUp(&d.share, &d.slots)
	if !grow(&d.share, &d.slots, slots) {
		return false
	}
	d.slots = d.slots[:slots]
	hashes := vector.Alloc[uint32](d.space.arena, pieceValues)
	id := 0
	for piece := range slices.Chunk(d.entries, pieceValues) {
		d.kind.hash(hashes, piece)
		for _, hash := range hashes[:len(piece)] {
			d.addSlot(hash, id)
			id++
		}
	}
	return true
}

// lookUp yields the entries at the ids, a piece at a time.
func (d *dictionary[T]) lookUp(ids []uint32) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		values := make([]T, min(len(ids), pieceValues))
		for piece := range slices.Chunk(ids, pieceValues) {
			if !yield(vector.Gather(values, d.entries, piece)) {
				return
			}
		}
	}
}

// releaseIndex frees what only adding rows needs.
func (d *dictionary[T]) releaseIndex() {
	giveUp(&d.share, &d.slots)
	giveUp(&d.share, &d.remap)
	d.source = nil
	d.sourceChanges = 0
}

func (d *dictionary[T]) release() {
	d.releaseIndex()
	giveUp(&d.share, &d.entries)
	d.track(func() { d.text.release(d.space) })
	d.bytes = 0
}
