package dataset

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// EqualityDeletes are files that list the keys of deleted rows. NULL equals NULL in them.
type EqualityDeletes struct {
	Key   []KeyColumn
	Files []DeleteFile
}

// A KeyColumn is a column by which rows are deleted.
type KeyColumn struct {
	Field types.Field
	At    format.Locator
	Index int // among the table's fields; negative if it was dropped, or is only part of a struct
}

// markEqual marks the rows of a split whose keys were deleted after they were written. Keys that
// do not fit in the reader's share are taken a part at a time, with a pass over the split's keys for each.
func (d *deleter) markEqual(ctx context.Context, split format.Split, deletes *Deletes) error {
	d.keepKeys(deletes.Equality)
	for _, lists := range deletes.Equality {
		probe := func(keys *keySet) error { return d.probe(ctx, split, lists.Key, keys, deletes.Sequence) }
		if keys := d.keys[lists]; keys != nil {
			if err := probe(keys); err != nil {
				return err
			}
			continue
		}
		share := cmp.Or(d.limits.Share, d.account.Budget().Limit()/16) / int64(len(deletes.Equality))
		if err := d.loadKeys(ctx, lists, share, probe); err != nil {
			return err
		}
	}
	return nil
}

// keepKeys frees the keys of all other lists.
func (d *deleter) keepKeys(wanted []*EqualityDeletes) {
	for lists, keys := range d.keys {
		if !slices.Contains(wanted, lists) {
			keys.free()
			delete(d.keys, lists)
		}
	}
}

// loadKeys calls use with each part of the keys. If there is just one, it is kept.
func (d *deleter) loadKeys(
	ctx context.Context, lists *EqualityDeletes, share int64, use func(*keySet) error,
) (err error) {
	const slack = 4 // Blocks double, and the old one is held while it is copied.
	keys := &keySet{account: d.account, seed: maphash.MakeSeed()}
	whole := true
	always := func(format.Statistics) bool { return true }
	for i := 0; i < len(lists.Files) && err == nil; i++ {
		err = d.scanList(ctx, lists.Files[i], lists.Key, always, func(b *vector.Batch) error {
			if keys.bytes() > min(share/slack, maxKeyBytes) {
				if err := use(keys); err != nil {
					return err
				}
				keys.clear()
				whole = false
			}
			return keys.add(b, lists.Files[i].Sequence)
		})
	}
	if err == nil {
		err = use(keys)
	}
	if err == nil && whole {
		d.keys[lists] = keys
	} else {
		keys.free()
	}
	return err
}

// probe marks the rows of a split whose keys the set has at a later sequence number.
func (d *deleter) probe(ctx context.Context, split format.Split, key []KeyColumn, keys *keySet, sequence int64) error {
	columns := make([]format.Column, len(key))
	for i, c := range key {
		if c.Index >= 0 {
			columns[i] = d.table.formatColumn(c.Index)
			continue
		}
		columns[i] = format.Column{Field: c.Field, Index: c.Index, At: c.At, Default: types.Value{Null: true}}
		columns[i].Nullable = true // It is no field of the table, so files may lack it.
	}
	sources, err := parquetfile.Sources(d.footer, d.file, columns)
	if err != nil {
		return err
	}
	scanner := d.parquet.NewScanner()
	defer scanner.Close()
	next := parquetfile.RowsBefore(d.footer, split.Number)
	return scanner.Scan(ctx, d.footer, split.Number, sources, func(b *vector.Batch) error {
		first := next
		next += int64(b.Len)
		return keys.mark(b, sequence, d.dead, first)
	})
}

// A keySet has the latest sequence number at which each key was deleted.
type keySet struct {
	account *memory.Account
	seed    maphash.Seed
	entries []byte   // each: sequence (8) | the key's length (4) | the key, as parts of package nested
	slots   []uint64 // a power of two of them: 0, or a key's hash (32 bits) above 1 + its entry's offset
	count   int

	columns []*vector.Vector
	key     []byte
}

const (
	entryHeader = 12
	maxKeyBytes = 1 << 30 // so that offsets fit in a slot
)

func (s *keySet) bytes() int64 { return int64(len(s.entries) + 2*8*s.count) }

func (s *keySet) clear() {
	s.entries = s.entries[:0]
	s.count = 0
	clear(s.slots)
}

func (s *keySet) free() {
	memory.Free(s.account, s.entries)
	memory.Free(s.account, s.slots)
}

// find returns the slot that has a row's key, or else where it belongs, and the key's hash. It leaves the key in s.key.
func (s *keySet) find(row int) (slot *uint64, hash uint64) {
	s.key = s.key[:0]
	for _, column := range s.columns {
		s.key = nested.AppendPart(s.key, column, row)
	}
	hash = maphash.Bytes(s.seed, s.key) >> 32
	for i := hash; ; i++ {
		slot = &s.slots[i&uint64(len(s.slots)-1)]
		if *slot == 0 {
			return slot, hash
		}
		if *slot>>32 == hash {
			if entry := s.entry(*slot); string(entry[entryHeader:][:binary.LittleEndian.Uint32(entry[8:])]) == string(s.key) {
				return slot, hash
			}
		}
	}
}

func (s *keySet) entry(slot uint64) []byte { return s.entries[uint32(slot)-1:] }

func (s *keySet) sequence(slot uint64) int64 { return int64(binary.LittleEndian.Uint64(s.entry(slot))) }

func (s *keySet) add(b *vector.Batch, sequence int64) (err error) {
	if s.columns, err = b.LoadAll(s.columns); err == nil {
		err = s.makeRoom(s.count + b.Len)
	}
	if err != nil {
		return err
	}
	for row := range b.Len {
		slot, hash := s.find(row)
		if *slot == 0 {
			offset := len(s.entries)
			if s.entries, err = memory.Grow(s.account, s.entries, offset+entryHeader+len(s.key)); err != nil {
				return err
			}
			binary.LittleEndian.PutUint32(s.entries[offset+8:], uint32(copy(s.entries[offset+entryHeader:], s.key)))
			*slot = hash<<32 | uint64(offset+1)
			s.count++
		} else if s.sequence(*slot) >= sequence {
			continue
		}
		binary.LittleEndian.PutUint64(s.entry(*slot), uint64(sequence))
	}
	return nil
}

// makeRoom keeps the slots at most half full with that many keys.
func (s *keySet) makeRoom(keys int) error {
	size := max(len(s.slots), 16)
	for size < 2*keys {
		size *= 2
	}
	if size == len(s.slots) {
		return nil
	}
	slots, err := memory.Make[uint64](s.account, size)
	if err != nil {
		return err
	}
	for _, slot := range s.slots {
		for i := slot >> 32; slot != 0; i++ {
			if entry := &slots[i&uint64(size-1)]; *entry == 0 {
				*entry = slot
				break
			}
		}
	}
	memory.Free(s.account, s.slots)
	s.slots = slots
	return nil
}

// mark adds to dead the rows of a batch, counted from first, whose keys were deleted after a sequence number.
func (s *keySet) mark(b *vector.Batch, sequence int64, dead rowSet, first int64) (err error) {
	if s.count == 0 {
		return nil
	}
	if s.columns, err = b.LoadAll(s.columns); err != nil {
		return err
	}
	for row := range b.Len {
		if slot, _ := s.find(row); *slot != 0 && s.sequence(*slot) > sequence {
			dead.add(first + int64(row))
		}
	}
	return nil
}
