package join

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A hashIndex leads from a key to the chain of build rows that have it. Its coder turns each key into one 64-bit word.
// The index takes one of four forms, chosen anew at each build from the keys that are there:
//
//   - bitmap: the join asks only whether a key is present, and the words span a modest range;
//   - direct: the words span a small range, and index the slots with no hashing;
//   - packed: the word is the whole key, and is hashed and compared;
//   - general: the word is a hash of the key, so the key of the row that it finds is compared too.
//
// This file builds it, and hashprobe.go looks keys up.
type hashIndex struct {
	table        *buildTable
	firstKey     int  // the position of its first key in table.compared
	onlyPresence bool // a bitmap would do
	constantHash bool // see exec.Resources
	alwaysLarge  bool // see exec.Resources.LargeTables

	coder    keyCoder
	slots    slotArray
	chains   chains
	ownWords []int64 // by build row, unless a column of the table holds the words already
	bitmap   []uint32
	isBitmap bool
	builds   int // tells a prober that what it has cached is stale
}

func newHashIndex(r exec.Resources, t *buildTable, firstKey int, nullSafe []bool) *hashIndex {
	return &hashIndex{
		table:        t,
		firstKey:     firstKey,
		constantHash: r.ConstantHash,
		alwaysLarge:  r.LargeTables,
		coder:        keyCoder{nullSafe: nullSafe},
	}
}

// keys picks the index's own keys from all keys and bounds.
func (x *hashIndex) keys(compared []*vector.Vector) []*vector.Vector {
	return compared[x.firstKey:][:len(x.coder.nullSafe)]
}

// keyColumns returns the table's columns that are the keys.
func (x *hashIndex) keyColumns() []int { return x.table.compared[x.firstKey:][:len(x.coder.nullSafe)] }

// buildKeys returns the keys of the build rows [from, to).
func (x *hashIndex) buildKeys(a *vector.Arena, from, to int) []*vector.Vector {
	return x.keys(x.table.comparedVectors(a, from, to))
}

// maxSeeds is how many seeds a general index tries before giving up. Among a billion keys, two share a
// hash under one seed in 37.
const maxSeeds = 16

func (x *hashIndex) build(ctx context.Context, arenas []*vector.Arena) error {
	x.builds++
	if err := x.coder.choose(ctx, arenas, x.table, x.keyColumns()); err != nil {
		return err
	}
	x.isBitmap = x.fitsBitmap()
	if x.isBitmap {
		return x.buildBitmap(ctx, arenas)
	}
	for seed := range uint64(maxSeeds) {
		x.coder.seed = ^seed
		x.coder.hashMask = -1
		if x.constantHash && seed == 0 {
			x.coder.hashMask = 0
		}
		if err := x.insertAll(ctx, arenas); err != nil {
			return err
		}
		// A probe row compares keys with only the head of a chain, rather than once for each pair.
		// So if two keys share a hash, and with it a chain, the index is built again.
		mixed, err := x.hasMixedChain(ctx, arenas)
		if err != nil || !mixed {
			return err
		}
	}
	return errors.New("distinct join keys have the same hash under every seed")
}

// insertAll fills the slots and links the chains.
func (x *hashIndex) insertAll(ctx context.Context, arenas []*vector.Arena) error {
	needsOwnWords, err := x.allocate(ctx, len(arenas))
	if err != nil {
		return err
	}
	var nullRows atomic.Int64
	var hasDuplicates atomic.Bool
	concurrent := len(arenas) > 1
	err = x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		words, nullKeys := x.coder.encode(a, x.buildKeys(a, from, to))
		if needsOwnWords {
			copy(x.ownWords[from:], words)
		}
		chained := x.slots.insert(a, x.chains.next, from, words, nullKeys, concurrent)
		if chained {
			hasDuplicates.Store(true)
		}
		nullRows.Add(int64(vector.Count(nullKeys)))
	})
	x.chains.unique = !hasDuplicates.Load()
	x.chains.candidates = x.table.rows - int(nullRows.Load())
	return err
}

// allocate makes empty slots, and reports whether they need the rows' words copied to x.ownWords.
func (x *hashIndex) allocate(ctx context.Context, workers int) (needsOwnWords bool, err error) {
	t := x.table
	count := x.slots.plan(t.rows, &x.coder, x.constantHash, x.alwaysLarge || t.rows > largeRows)
	x.slots.entries, err = x.zeroed(ctx, x.slots.entries, count, workers)
	if err != nil {
		return false, err
	}
	x.chains.next, err = memory.Grow(t.account, x.chains.next, t.rows+1)
	if err != nil {
		return false, err
	}
	if x.slots.direct {
		return false, nil // No words are compared.
	}
	key := x.keyColumns()[0]
	if x.coder.isIdentity() && t.columns[key].typ.Layout() == types.Int64Layout {
		x.slots.words = vector.Values[int64](t.vector(key))
		return false, nil
	}
	x.ownWords, err = memory.Grow(t.account, x.ownWords, t.rows+1)
	x.slots.words = x.ownWords
	return true, err
}

// zeroed returns count zeros, in old if that has the room. Otherwise it frees old.
// It clears new memory too, whose pages would fault twice if they were read before they were written.
func (x *hashIndex) zeroed(ctx context.Context, old []uint32, count, workers int) ([]uint32, error) {
	const zerosPerJob = 1 << 19
	zeros := old[:min(count, cap(old))]
	if count > cap(old) {
		memory.Free(x.table.account, old)
		fresh, err := memory.Make[uint32](x.table.account, count)
		if err != nil {
			return nil, err
		}
		zeros = fresh
	}
	jobs := (count + zerosPerJob - 1) / zerosPerJob
	err := parallel.For(ctx, workers, jobs, func(_ context.Context, _, job int) error {
		clear(zeros[job*zerosPerJob : min((job+1)*zerosPerJob, count)])
		return nil
	})
	return zeros, err
}

// hasMixedChain reports whether any row is followed in its chain by one with another key.
func (x *hashIndex) hasMixedChain(ctx context.Context, arenas []*vector.Arena) (bool, error) {
	if !x.coder.hashed || x.chains.unique {
		return false, nil
	}
	var mixed atomic.Bool
	err := x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		next := x.chains.next[from:to]
		for i, unequal := range x.differFrom(a, x.buildKeys(a, from, to), next, nil) {
			if unequal && next[i] != 0 {
				mixed.Store(true)
			}
		}
	})
	return mixed.Load(), err
}

func (x *hashIndex) describe() string {
	switch {
	case x.isBitmap:
		return "bitmap"
	case x.slots.direct:
		return "direct"
	case x.coder.hashed:
		return "general"
	}
	return "packed"
}

func (x *hashIndex) free() {
	memory.Free(x.table.account, x.slots.entries)
	memory.Free(x.table.account, x.chains.next)
	memory.Free(x.table.account, x.ownWords)
	memory.Free(x.table.account, x.bitmap)
	x.slots = slotArray{}
	x.chains = chains{}
	x.ownWords = nil
	x.bitmap = nil
}
