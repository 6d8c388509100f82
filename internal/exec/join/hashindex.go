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

// A hashIndex chains the rows that have equal keys. It is one of four tables, chosen from the keys seen:
//
//   - bitmap: the join asks only whether a key is there, and the keys span a modest range;
//   - direct: the keys span a small range, and index an array;
//   - packed: the keys fit in one word, which is hashed and compared;
//   - general: the word is a hash of the key, and the key of the row that it finds is compared.
type hashIndex struct {
	table        *table
	first        int // the place of its first key among what the table compares
	constantHash bool
	alwaysLarge  bool
	onlyPresence bool

	coder    keyCoder
	slots    slots
	chains   chains
	coded    []int64 // the rows' words, unless a column of the table holds them already
	bits     []uint32
	isBitmap bool
	builds   int
}

func newHashIndex(r exec.Resources, t *table, first int, nullSafe []bool) *hashIndex {
	return &hashIndex{table: t, first: first, constantHash: r.ConstantHash, alwaysLarge: r.LargeTables, coder: keyCoder{nullSafe: nullSafe}}
}

// keys picks the index's own from all keys and bounds.
func (x *hashIndex) keys(compared []*vector.Vector) []*vector.Vector {
	return compared[x.first:][:len(x.coder.nullSafe)]
}

// columns returns the table's columns that are the keys.
func (x *hashIndex) columns() []int { return x.table.compared[x.first:][:len(x.coder.nullSafe)] }

// maxSeeds is how often a general table is built before giving up. Two of a billion keys share a
// hash under one seed in 37.
const maxSeeds = 16

func (x *hashIndex) build(ctx context.Context, arenas []*vector.Arena) error {
	x.builds++
	if err := x.coder.choose(ctx, arenas, x.table, x.columns()); err != nil {
		return err
	}
	if x.isBitmap = x.fitsBitmap(); x.isBitmap {
		return x.setBits(ctx, arenas)
	}
	for seed := range uint64(maxSeeds) {
		x.coder.seed, x.coder.mask = ^seed, -1
		if x.constantHash && seed == 0 {
			x.coder.mask = 0
		}
		if err := x.link(ctx, arenas); err != nil || !x.coder.hashed || x.chains.unique {
			return err
		}
		// A chain of one key lets a probe row compare keys once, not once for each pair.
		if mixed, err := x.hasMixedChain(ctx, arenas); err != nil || !mixed {
			return err
		}
	}
	return errors.New("distinct join keys have the same hash under every seed")
}

func (x *hashIndex) link(ctx context.Context, arenas []*vector.Arena) error {
	ownWords, err := x.allocate(ctx, len(arenas))
	if err != nil {
		return err
	}
	var skippedRows atomic.Int64
	var duplicates atomic.Bool
	err = x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		words, skipped := x.coder.encode(a, x.keys(x.table.comparedVectors(a, from, to)))
		if ownWords {
			copy(x.coded[from:], words)
		}
		if x.slots.insert(a, x.chains.next, from, words, skipped, len(arenas) > 1) {
			duplicates.Store(true)
		}
		skippedRows.Add(int64(vector.Count(skipped)))
	})
	x.chains.unique, x.chains.candidates = !duplicates.Load(), x.table.rows-int(skippedRows.Load())
	return err
}

// allocate makes empty slots, and reports whether they need the rows' words in x.coded.
func (x *hashIndex) allocate(ctx context.Context, workers int) (ownWords bool, err error) {
	t := x.table
	count := x.slots.plan(t.rows, &x.coder, x.constantHash, x.alwaysLarge || t.rows > largeRows)
	if x.slots.rows, err = x.zeroed(ctx, x.slots.rows, count, workers); err != nil {
		return false, err
	}
	if x.chains.next, err = memory.Grow(t.account, x.chains.next, t.rows+1); err != nil || x.slots.direct {
		return false, err
	}
	if key := x.columns()[0]; x.coder.isIdentity() && t.columns[key].typ.Layout() == types.Int64Layout {
		x.slots.words = vector.Values[int64](t.vector(key))
		return false, nil
	}
	x.coded, err = memory.Grow(t.account, x.coded, t.rows+1)
	x.slots.words = x.coded
	return true, err
}

// zeroed returns count zeros in the room of old, or in its place. It writes them also to new pages,
// which would fault twice if they were read first.
func (x *hashIndex) zeroed(ctx context.Context, old []uint32, count, workers int) (zeros []uint32, err error) {
	const piece = 1 << 19
	if zeros = old[:min(count, cap(old))]; count > cap(old) {
		memory.Free(x.table.account, old)
		if zeros, err = memory.Make[uint32](x.table.account, count); err != nil {
			return nil, err
		}
	}
	return zeros, parallel.For(ctx, workers, (count+piece-1)/piece, func(_ context.Context, _, i int) error {
		clear(zeros[i*piece : min((i+1)*piece, count)])
		return nil
	})
}

func (x *hashIndex) hasMixedChain(ctx context.Context, arenas []*vector.Arena) (bool, error) {
	var mixed atomic.Bool
	err := x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		next := x.chains.next[from:to]
		for i, unequal := range x.differFrom(a, x.keys(x.table.comparedVectors(a, from, to)), next, nil) {
			if unequal && next[i] != 0 {
				mixed.Store(true)
			}
		}
	})
	return mixed.Load(), err
}

// differFrom flags the keys that are not those of the given table rows.
func (x *hashIndex) differFrom(a *vector.Arena, columns []*vector.Vector, rows []uint32, s *sighted) []bool {
	unequal := vector.Zeroed[bool](a, len(rows))
	markUnequal(a, unequal, x.table.take(a, x.columns(), rows, s), columns)
	return unequal
}

// lookup returns the first row of the table with each key, or 0. It notes in s, unless that is nil, the rows that it fetched.
func (x *hashIndex) lookup(a *vector.Arena, columns []*vector.Vector, s *sighted) []uint32 {
	words, hopeless := x.coder.encode(a, columns)
	var heads []uint32
	switch {
	case x.isBitmap:
		heads = x.testBits(a, words)
	case !x.coder.hashed:
		heads = x.slots.find(a, words)
	case x.slots.tagMask == 0:
		heads = x.findByHash(a, columns, words, s)
	default:
		heads = x.findByTag(a, columns, words, s)
	}
	dropFlagged(heads, hopeless)
	return heads
}

func (x *hashIndex) findByHash(a *vector.Arena, columns []*vector.Vector, hashes []int64, s *sighted) []uint32 {
	heads := x.slots.find(a, hashes)
	dropFlagged(heads, x.differFrom(a, columns, heads, s))
	return heads
}

// findByTag goes from a tag straight to comparing keys, and looks at whole hashes only for the few rows that it misled.
func (x *hashIndex) findByTag(a *vector.Arena, columns []*vector.Vector, hashes []int64, s *sighted) []uint32 {
	heads := x.slots.findByTag(a, hashes)
	isMisled := x.differFrom(a, columns, heads, s)
	for i, head := range heads {
		isMisled[i] = vector.Bit(isMisled[i])&vector.Bit(head != 0) != 0
	}
	misled := vector.Where(a, isMisled, true)
	if len(misled) == 0 {
		return heads
	}
	keys := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		keys[i] = vector.Take(a, column, misled)
	}
	for i, head := range x.findByHash(a, keys, vector.Gather(vector.Alloc[int64](a, len(misled)), hashes, misled), nil) {
		heads[misled[i]] = head
	}
	return heads
}

func dropFlagged(heads []uint32, flags []bool) {
	heads = heads[:len(flags)]
	for i, flag := range flags {
		heads[i] &= uint32(vector.Bit(flag) - 1)
	}
}

func (x *hashIndex) newFinder(r exec.Resources) finder {
	prober := &hashProber{index: x}
	return &walker{chains: &x.chains, lookup: prober.lookup, sighted: &prober.sighted, account: r.Account, limit: r.BatchRows}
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
	memory.Free(x.table.account, x.slots.rows)
	memory.Free(x.table.account, x.chains.next)
	memory.Free(x.table.account, x.coded)
	memory.Free(x.table.account, x.bits)
	x.slots, x.chains, x.coded, x.bits = slots{}, chains{}, nil, nil
}

// A hashProber looks a coded key up once for each entry of its dictionary.
type hashProber struct {
	index   *hashIndex
	builds  int
	reuse   vector.Reuse
	byEntry []uint32
	sighted sighted
}

func (p *hashProber) lookup(a *vector.Arena, compared []*vector.Vector, rows int) []uint32 {
	x, columns := p.index, p.index.keys(compared)
	key := columns[0]
	p.sighted = sighted{}
	if p.builds != x.builds {
		p.builds, p.reuse = x.builds, vector.Reuse{}
	}
	if len(x.coder.nullSafe) > 1 || x.coder.nullSafe[0] && key.Nulls != nil {
		return x.lookup(a, columns, &p.sighted)
	}
	byCode, fresh := p.reuse.Observe(key)
	if !byCode {
		return x.lookup(a, columns, &p.sighted)
	}
	if fresh {
		p.byEntry = append(p.byEntry[:0], x.lookup(a, []*vector.Vector{key.Dict.Values}, nil)...)
	}
	heads := vector.Gather(vector.Alloc[uint32](a, rows), p.byEntry, key.Codes)
	dropFlagged(heads, key.Nulls)
	return heads
}

// eachChunk visits the table's rows a batch at a time, from the last, on a goroutine for each arena.
func (t *table) eachChunk(ctx context.Context, arenas []*vector.Arena, visit func(a *vector.Arena, from, to int)) error {
	chunks := (t.rows + vector.BatchRows - 1) / vector.BatchRows
	return parallel.For(ctx, len(arenas), chunks, func(_ context.Context, worker, chunk int) error {
		to := t.rows + 1 - chunk*vector.BatchRows
		if err := arenas[worker].Reset(); err != nil {
			return err
		}
		visit(arenas[worker], max(1, to-vector.BatchRows), to)
		return nil
	})
}
