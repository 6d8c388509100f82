package join

import (
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (x *hashIndex) newFinder(r exec.Resources) finder {
	prober := &hashProber{index: x}
	return newChainFinder(r, &x.chains, prober.lookup, &prober.fetched)
}

// A hashProber is one goroutine's lookups in a hashIndex. If the key is dictionary-coded, it looks up
// each entry of the dictionary once, rather than each row.
type hashProber struct {
	index   *hashIndex
	builds  int // the index's, when byEntry was filled
	reuse   vector.Reuse
	byEntry []uint32 // the head of the chain for each entry of the dictionary
	fetched fetchedRows
}

// lookup is a lookupFunc.
func (p *hashProber) lookup(a *vector.Arena, compared []*vector.Vector, rows int) []uint32 {
	x := p.index
	columns := x.keys(compared)
	key := columns[0]
	p.fetched = fetchedRows{}
	if p.builds != x.builds {
		p.builds = x.builds
		p.reuse = vector.Reuse{}
	}
	nullsCanMatch := x.coder.nullSafe[0] && key.Nulls != nil // and no entry stands for them
	if len(columns) > 1 || nullsCanMatch {
		return x.lookup(a, columns, &p.fetched)
	}
	byCode, isNewDictionary := p.reuse.Observe(key)
	if !byCode {
		return x.lookup(a, columns, &p.fetched)
	}
	if isNewDictionary {
		entryHeads := x.lookup(a, []*vector.Vector{key.Dict.Values}, nil)
		p.byEntry = append(p.byEntry[:0], entryHeads...)
	}
	heads := vector.Gather(vector.Alloc[uint32](a, rows), p.byEntry, key.Codes)
	clearFlagged(heads, key.Nulls)
	return heads
}

// lookup returns the head of the chain for each key, or 0. It records the rows that it fetches in fetched,
// which may be nil.
func (x *hashIndex) lookup(a *vector.Arena, columns []*vector.Vector, fetched *fetchedRows) []uint32 {
	words, nullKeys := x.coder.encode(a, columns)
	var heads []uint32
	switch {
	case x.isBitmap:
		heads = x.testBits(a, words)
	case !x.coder.hashed:
		heads = x.slots.find(a, words)
	case x.slots.tagMask == 0:
		heads = x.findByHash(a, columns, words, fetched)
	default:
		heads = x.findByTag(a, columns, words, fetched)
	}
	clearFlagged(heads, nullKeys)
	return heads
}

// findByHash finds the chain with each hash, and then compares the keys.
func (x *hashIndex) findByHash(
	a *vector.Arena, columns []*vector.Vector, hashes []int64, fetched *fetchedRows,
) []uint32 {
	heads := x.slots.find(a, hashes)
	clearFlagged(heads, x.differFrom(a, columns, heads, fetched))
	return heads
}

// findByTag goes from a tag straight to comparing keys, which spares the cache miss of the row's whole hash.
// Only the few rows whose tag was a false hit are looked up again, by hash.
func (x *hashIndex) findByTag(
	a *vector.Arena, columns []*vector.Vector, hashes []int64, fetched *fetchedRows,
) []uint32 {
	heads := x.slots.findByTag(a, hashes)
	isFalseHit := x.differFrom(a, columns, heads, fetched)
	for i, head := range heads {
		isFalseHit[i] = vector.Bit(isFalseHit[i])&vector.Bit(head != 0) != 0 // && would branch.
	}
	falseHits := vector.Where(a, isFalseHit, true)
	if len(falseHits) == 0 {
		return heads
	}
	retryKeys := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		retryKeys[i] = vector.Take(a, column, falseHits)
	}
	retryHashes := vector.Gather(vector.Alloc[int64](a, len(falseHits)), hashes, falseHits)
	for i, head := range x.findByHash(a, retryKeys, retryHashes, nil) {
		heads[falseHits[i]] = head
	}
	return heads
}

// differFrom flags the keys that are not those of the given build rows.
func (x *hashIndex) differFrom(a *vector.Arena, columns []*vector.Vector, rows []uint32, fetched *fetchedRows) []bool {
	unequal := vector.Zeroed[bool](a, len(rows))
	for i, buildKey := range x.table.take(a, x.keyColumns(), rows, fetched) {
		markUnequal(a, unequal, buildKey, columns[i])
	}
	return unequal
}

// markUnequal flags the rows in which two columns differ, where NULL equals NULL. It clears no flag.
func markUnequal(a *vector.Arena, unequal []bool, x, y *vector.Vector) {
	if x.Nulls == nil && y.Nulls == nil {
		markUnequalValues(a, unequal, x, y)
		return
	}
	// The value under a NULL is arbitrary, so its comparison must not count.
	differs := vector.Zeroed[bool](a, len(unequal))
	markUnequalValues(a, differs, x, y)
	for i := range unequal {
		unequal[i] = unequal[i] || x.IsNull(i) != y.IsNull(i) || (!x.IsNull(i) && differs[i])
	}
}

func markUnequalValues(a *vector.Arena, unequal []bool, x, y *vector.Vector) {
	switch x.Type.Layout() {
	case types.BytesLayout:
		xs := vector.Values[string](vector.Flatten(a, x))
		ys := vector.Values[string](vector.Flatten(a, y))
		markDifferent(unequal, xs, ys)
	case types.Int128Layout:
		xs := vector.Values[decimal.Int128](vector.Flatten(a, x))
		ys := vector.Values[decimal.Int128](vector.Flatten(a, y))
		markDifferent(unequal, xs, ys)
	default:
		markDifferent(unequal, keys.Word(a, x, 0), keys.Word(a, y, 0))
	}
}

func markDifferent[T int64 | decimal.Int128 | string](differs []bool, xs, ys []T) {
	// No bounds checks in the loop.
	differs = differs[:len(xs)]
	ys = ys[:len(xs)]
	for i, x := range xs {
		if x != ys[i] {
			differs[i] = true
		}
	}
}

// clearFlagged sets the flagged heads to 0, with no branch. Nil flags clear none.
func clearFlagged(heads []uint32, flags []bool) {
	heads = heads[:len(flags)]
	for i, flag := range flags {
		heads[i] &= uint32(vector.Bit(flag) - 1)
	}
}
