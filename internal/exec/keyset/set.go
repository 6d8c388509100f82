// Package keyset sums up the keys of a join's finished side, so that a scan under its other side can
// drop rows, and skip row groups, that will match nothing.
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
	// bitsPerKey gives a Bloom filter about 1% of false hits. Rounding up can double it.
	bitsPerKey = 12
	// BytesPerKey is the most that a set takes, beyond cachedBits.
	BytesPerKey = 4
	// cachedBits is a bitmap that stays in a core's cache however few keys it has.
	cachedBits = 1 << 21
	// maxListed is the most keys that are also kept as they are.
	maxListed = 256
	seed      = 0x6B657973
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
	account := r.Account
	r.Account = account.Sibling()
	defer r.Account.Close()
	reader, a := store.NewReader(r), r.NewArena()
	eachBatch := func(visit func(*vector.Vector)) error {
		return reader.Read(ctx, store, shuffle.Range{To: store.Partitions()}, func(b *vector.Batch) error {
			return evaluator.Each(a, b, func(_ *vector.Batch, key []*vector.Vector) error {
				v := key[0]
				if v.Nulls != nil {
					v = vector.Take(a, v, vector.Where(a, v.Nulls, false))
				}
				visit(v)
				return nil
			})
		})
	}
	s, total := &Set{Lowest: math.MaxInt64, Highest: math.MinInt64}, store.Total()
	if layout := key.Type.Layout(); layout == types.Int32Layout || layout == types.Int64Layout {
		if err := eachBatch(func(v *vector.Vector) { s.widen(keys.Word(a, v, 0)) }); err != nil {
			return nil, err
		}
	}
	size := 1 << bits.Len(uint(total.Rows*bitsPerKey/64))
	span := uint64(s.Highest - s.Lowest)
	if s.Bounded = s.Lowest <= s.Highest; s.Bounded && span < max(cachedBits, uint64(total.Rows)*8*BytesPerKey) {
		s.Exact, size = true, int(span/64)+2 // The last word stays empty, for keys outside the range.
	}
	if s.words, err = memory.Make[uint64](account, size); err != nil {
		return nil, err
	}
	isListed, listedText := total.Rows <= maxListed, int64(0)
	return s, eachBatch(func(v *vector.Vector) {
		s.add(a, v)
		if isListed && key.Type.Layout() == types.BytesLayout {
			listedText += v.TextBytes()
			isListed = listedText <= vector.BatchBytes
		}
		if !isListed {
			s.Listed = nil
			return
		}
		for row := range v.Len {
			s.Listed = append(s.Listed, v.Value(row))
		}
	})
}

func (s *Set) widen(words []int64) {
	for _, word := range words {
		s.Lowest, s.Highest = min(s.Lowest, word), max(s.Highest, word)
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

// Select returns the rows whose key may be in the set. Those of NULLs may be among them.
func (s *Set) Select(a *vector.Arena, v *vector.Vector) []uint32 {
	rows, words, n := vector.Alloc[uint32](a, v.Len), s.words, 0
	if s.Exact {
		lowest, outside := s.Lowest, uint64(len(words)-1)*64
		for row, word := range keys.Word(a, v, 0) {
			at := min(uint64(word-lowest), outside)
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
