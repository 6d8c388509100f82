// Package keyset is a join's runtime filter. It sums up the keys of the side that has finished, so that
// a scan under the other side can drop rows, and skip row groups, that will match nothing.
//
// [Build] makes a [Set] from a shuffle store. The scan compares the set's list or bounds with the statistics of its
// row groups, and a [Filter] above it tests the rows that are read. Both may let through rows that match
// nothing, so the join still compares every key.
//
// Whole numbers in a small range become a bitmap, which is exact. The keys 10, 12 and 13 are:
//
//	| ...01101 | ...00000 |    bit i stands for 10+i, and the empty last word for all keys outside the range
//
// Other keys become a blocked Bloom filter. A key's hash picks one word and four bits in it,
// so that a test costs one cache miss at most:
//
//	 63      58      52      46      40                0
//	| bit   | bit   | bit   | bit   |    ...     word |
package keyset

import (
	"context"
	"math"
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// bitsPerKey gives a Bloom filter about 1% of false hits. Rounding its size up can double the bits.
	bitsPerKey = 12
	// BytesPerKey is the most that a set takes, beyond cachedBits.
	BytesPerKey = 4
	// cachedBits is a bitmap that stays in a core's cache, and so is worth having however few keys it has.
	cachedBits = 1 << 21
	// maxListed is the most keys that are also kept as they are.
	maxListed = 256
	// seed is arbitrary: it spells "keys".
	seed = 0x6B657973
)

// A Set holds every key that it was built on, and may seem to hold others. It is a bitmap of the
// keys' range if that is small, and otherwise a Bloom filter with all of a key's bits in one word.
type Set struct {
	// Listed is all the keys, if they are few.
	Listed []types.Value
	// Lowest and Highest bound the keys, if they are whole numbers and there are any.
	Lowest, Highest int64
	Bounded         bool

	// Exact says that it holds no other keys.
	Exact bool

	words []uint64
}

// Build returns the set of the keys that are not NULL among all rows of a store. It lasts until r.Account is closed.
func Build(ctx context.Context, r exec.Resources, store *shuffle.Store, key *expr.Expr) (*Set, error) {
	evaluator, err := exec.NewEvaluators([]*expr.Expr{key}, store.Columns(), r.Env)
	if err != nil {
		return nil, err
	}
	// What only the reading needs is charged to an account that ends with it.
	scratch := r
	scratch.Account = r.Account.Sibling()
	defer scratch.Account.Close()
	scan := keyScan{store: store, reader: store.NewReader(scratch), key: evaluator, arena: scratch.NewArena()}

	s := &Set{Lowest: math.MaxInt64, Highest: math.MinInt64}
	if layout := key.Type.Layout(); layout == types.Int32Layout || layout == types.Int64Layout {
		err := scan.each(ctx, func(v *vector.Vector) { s.widen(keys.Word(scan.arena, v, 0)) })
		if err != nil {
			return nil, err
		}
	}
	s.Bounded = s.Lowest <= s.Highest

	rows := store.Total().Rows
	if err := s.allocate(r.Account, rows); err != nil {
		return nil, err
	}
	list := keyList{isTooLarge: rows > maxListed}
	err = scan.each(ctx, func(v *vector.Vector) {
		s.add(scan.arena, v)
		list.add(v)
	})
	s.Listed = list.values
	return s, err
}

// A keyScan reads the keys of all rows of a store.
type keyScan struct {
	store  *shuffle.Store
	reader *shuffle.Reader
	key    *exec.Evaluators
	arena  *vector.Arena // lasts for a batch
}

// each visits the keys that are not NULL, a batch at a time.
func (k *keyScan) each(ctx context.Context, visit func(*vector.Vector)) error {
	all := shuffle.Range{To: k.store.Partitions()}
	return k.reader.Read(ctx, k.store, all, func(b *vector.Batch) error {
		return k.key.Each(k.arena, b, func(_ *vector.Batch, key []*vector.Vector) error {
			v := key[0]
			if v.Nulls != nil {
				v = vector.Take(k.arena, v, vector.Where(k.arena, v.Nulls, false))
			}
			visit(v)
			return nil
		})
	})
}

// A keyList keeps keys as they are, unless they are too many, or have more text than a batch may.
type keyList struct {
	values     []types.Value
	textBytes  int64
	isTooLarge bool
}

func (l *keyList) add(v *vector.Vector) {
	if l.isTooLarge {
		return
	}
	if v.Type.IsVariableWidth() {
		l.textBytes += v.TextBytes()
	}
	if l.textBytes > vector.BatchBytes {
		l.isTooLarge = true
		l.values = nil
		return
	}
	for row := range v.Len {
		l.values = append(l.values, v.Value(row))
	}
}

// allocate chooses between a bitmap and a Bloom filter for the keys of so many rows, and makes it empty.
func (s *Set) allocate(account *memory.Account, rows int64) (err error) {
	span := uint64(s.Highest - s.Lowest)
	s.Exact = s.Bounded && span < max(cachedBits, uint64(rows)*8*BytesPerKey)
	words := 1 << bits.Len(uint(rows*bitsPerKey/64)) // A power of two lets a mask pick the word.
	if s.Exact {
		words = int(span/64) + 2 // The last word stays empty, for keys outside the range.
	}
	s.words, err = memory.Make[uint64](account, words)
	return err
}

// widen makes the bounds include the keys.
func (s *Set) widen(words []int64) {
	for _, word := range words {
		s.Lowest = min(s.Lowest, word)
		s.Highest = max(s.Highest, word)
	}
}

func (s *Set) add(a *vector.Arena, v *vector.Vector) {
	if s.Exact {
		for _, word := range keys.Word(a, v, 0) {
			at := uint64(word - s.Lowest)
			s.words[at/64] |= 1 << (at % 64)
		}
		return
	}
	for _, hash := range keys.Hash(a, []*vector.Vector{v}, v.Len, seed) {
		s.words[hash&uint64(len(s.words)-1)] |= bloomBits(hash)
	}
}

func bloomBits(hash uint64) uint64 {
	return 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) | 1<<(hash>>40&63)
}

// Select returns a selection vector of the rows whose key may be in the set. Those of NULLs may be among them.
//
// Neither loop branches on the data: each writes every row, and moves on only past one that it keeps.
func (s *Set) Select(a *vector.Arena, v *vector.Vector) []uint32 {
	rows := vector.Alloc[uint32](a, v.Len)
	words := s.words
	n := 0
	if s.Exact {
		lowest := s.Lowest
		outside := uint64(len(words)-1) * 64
		for row, word := range keys.Word(a, v, 0) {
			at := min(uint64(word-lowest), outside) // A key below the range wraps around.
			rows[n] = uint32(row)
			n += int(words[at/64] >> (at % 64) & 1)
		}
		return rows[:n]
	}
	mask := uint64(len(words) - 1)
	for row, hash := range keys.Hash(a, []*vector.Vector{v}, v.Len, seed) {
		rows[n] = uint32(row)
		n += vector.Bit(bloomBits(hash)&^words[hash&mask] == 0)
	}
	return rows[:n]
}
