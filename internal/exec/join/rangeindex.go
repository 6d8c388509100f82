package join

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rangeIndex finds the rows that satisfy one or two inequalities, within the group of an equality
// key if there is one, in time logarithmic in the table for each probe row and each pair.
//
// Bounds become words such that both inequalities read "table <= probe". A point in an interval,
// an overlap and a band all take that form. Rows are sorted by group and first word, so the first
// inequality holds for a prefix of the group, and a tree of minima finds in it those for which the second does.
//
// Rows are first counted into buckets, which spares most of the sort and of each search. A bucket
// is a group or, if there are no keys, an equal slice of the range of the first words.
type rangeIndex struct {
	table  *table
	groups *hashIndex // nil without keys
	bounds []bound

	starts  []uint32 // of each bucket's entries, and the end of the last
	lowest  int64    // of the first words
	shift   int      // from a first word's distance above the lowest to its bucket
	entries []rangeEntry
	tree    minTree
}

type rangeEntry struct {
	// The second word moves to the tree. The least of those so far in the group takes its place, and ends a search early.
	words      [2]int64
	group, row uint32
}

type bound struct {
	flip   int64 // all ones if the table's bound must be the greater: complements order the other way
	strict bool

	// A value wider than a word is stood for by its rank among the table's.
	values orderedKeys
	sorted []uint32
	arena  *vector.Arena
}

func newRangeIndex(r exec.Resources, spec *Spec, t *table, tableSide int) *rangeIndex {
	x := &rangeIndex{table: t}
	if len(spec.NullSafe) > 0 {
		x.groups = newHashIndex(r, t, 0, spec.NullSafe)
	}
	for _, inequality := range spec.Inequalities {
		x.bounds = append(x.bounds, bound{flip: -int64(vector.Bit(inequality.Less != (tableSide == 0))), strict: !inequality.OrEqual})
	}
	return x
}

func (x *rangeIndex) build(ctx context.Context, arenas []*vector.Arena) (err error) {
	t := x.table
	if x.groups != nil {
		if err := x.groups.build(ctx, arenas); err != nil {
			return err
		}
	}
	for i := range x.bounds {
		if err := x.bounds[i].rank(ctx, t.account, t.vector(t.compared[len(t.compared)-len(x.bounds)+i])); err != nil {
			return err
		}
	}
	unsorted, err := memory.Make[rangeEntry](t.account, t.rows)
	if err != nil {
		return err
	}
	defer memory.Free(t.account, unsorted)
	err = t.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		groups, words := x.encode(a, t.comparedVectors(a, from, to))
		for i, group := range groups {
			unsorted[from-1+i] = rangeEntry{words: [2]int64{words[0][i], words[1][i]}, group: group, row: uint32(from + i)}
		}
	})
	if err != nil {
		return err
	}
	if err := x.distribute(slices.DeleteFunc(unsorted, func(e rangeEntry) bool { return e.group == 0 })); err != nil {
		return err
	}
	if err := x.sortBuckets(ctx, len(arenas)); err != nil {
		return err
	}
	if err := x.tree.build(t.account, x.entries); err != nil {
		return err
	}
	for i := 1; i < len(x.entries); i++ {
		if e, before := &x.entries[i], &x.entries[i-1]; e.group == before.group {
			e.words[1] = min(e.words[1], before.words[1])
		}
	}
	return nil
}

// distribute copies the entries to their buckets.
func (x *rangeIndex) distribute(unsorted []rangeEntry) (err error) {
	const entriesPerBucket = 4
	buckets := x.table.rows + 1
	if x.groups == nil {
		highest := int64(math.MinInt64)
		x.lowest, buckets = math.MaxInt64, 1<<bits.Len(uint(len(unsorted)/entriesPerBucket))
		for _, e := range unsorted {
			x.lowest, highest = min(x.lowest, e.words[0]), max(highest, e.words[0])
		}
		x.shift = max(bits.Len64(uint64(highest-x.lowest))-bits.Len(uint(buckets-1)), 0)
	}
	if x.starts, err = memory.Grow(x.table.account, x.starts, buckets+1); err != nil {
		return err
	}
	if x.entries, err = memory.Grow(x.table.account, x.entries, len(unsorted)); err != nil {
		return err
	}
	clear(x.starts)
	for _, e := range unsorted {
		x.starts[x.bucket(e.group, e.words[0])]++
	}
	for b := 1; b <= buckets; b++ {
		x.starts[b] += x.starts[b-1]
	}
	for _, e := range slices.Backward(unsorted) {
		start := &x.starts[x.bucket(e.group, e.words[0])]
		*start--
		x.entries[*start] = e
	}
	return nil
}

func (x *rangeIndex) bucket(group uint32, word int64) uint32 {
	if x.groups != nil {
		return group
	}
	return uint32(min(uint64(max(word, x.lowest)-x.lowest)>>x.shift, uint64(len(x.starts)-2)))
}

func (x *rangeIndex) sortBuckets(ctx context.Context, workers int) error {
	const bucketsPerJob, shortBucket = 1 << 12, 16
	buckets := len(x.starts) - 1
	return parallel.For(ctx, workers, (buckets+bucketsPerJob-1)/bucketsPerJob, func(ctx context.Context, _, job int) error {
		for b := job * bucketsPerJob; b < min((job+1)*bucketsPerJob, buckets); b++ {
			entries := x.entries[x.starts[b]:x.starts[b+1]]
			if len(entries) <= shortBucket {
				insertionSort(entries)
			} else if err := sortFunc(ctx, entries, func(a, b rangeEntry) int { return cmp.Compare(a.words[0], b.words[0]) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func insertionSort(entries []rangeEntry) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && entries[at-1].words[0] > e.words[0]; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}

// sortFunc sorts the items, unless the context ends first.
func sortFunc[T any](ctx context.Context, items []T, compare func(a, b T) int) error {
	var err error
	comparisons := 0
	slices.SortFunc(items, func(a, b T) int {
		if comparisons++; comparisons%(1<<16) == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0 // Equal items are sorted at once.
		}
		return compare(a, b)
	})
	return err
}

// encode returns each row's group, or 0 if it can be in no pair, and the words of its bounds.
func (x *rangeIndex) encode(a *vector.Arena, compared []*vector.Vector) (groups []uint32, words [2][]int64) {
	rows := compared[0].Len
	if x.groups != nil {
		groups = x.groups.lookup(a, x.groups.keys(compared), nil)
	} else {
		groups = vector.Fill(vector.Alloc[uint32](a, rows), 1)
	}
	words[1] = vector.Zeroed[int64](a, rows)
	for i, v := range compared[len(compared)-len(x.bounds):] {
		words[i] = x.bounds[i].words(a, v)
		dropFlagged(groups, v.Nulls)
	}
	return groups, words
}

// rank sorts the table's values of the bound, if they are wider than a word.
func (b *bound) rank(ctx context.Context, account *memory.Account, column *vector.Vector) (err error) {
	if keys.WordCount(column.Type) == 1 {
		return nil
	}
	if b.sorted, err = memory.Grow(account, b.sorted, column.Len); err != nil {
		return err
	}
	if b.arena == nil {
		b.arena = vector.NewArena(account)
	}
	if err := b.arena.Reset(); err != nil {
		return err
	}
	b.values.set(b.arena, column)
	return sortFunc(ctx, vector.Sequence(b.sorted, 0), func(i, j uint32) int { return b.values.compare(int(i), b.values, int(j)) })
}

func (b *bound) words(a *vector.Arena, v *vector.Vector) []int64 {
	words := vector.Alloc[int64](a, v.Len)
	if keys.WordCount(v.Type) == 1 {
		for i, word := range keys.Word(a, v, 0) {
			words[i] = word ^ b.flip
		}
		return words
	}
	var values orderedKeys
	values.set(a, v)
	for i := range words {
		below, found := slices.BinarySearchFunc(b.sorted, i, func(row uint32, i int) int { return b.values.compare(int(row), values, i) })
		words[i] = int64(2*below+vector.Bit(found)) ^ b.flip
	}
	return words
}

// spans returns, for each probe row, the entries of its group whose first word is at most its own.
// It works in stages over the whole batch, so that the cache misses of many rows overlap.
func (x *rangeIndex) spans(a *vector.Arena, groups []uint32, words []int64) (from, to []uint32) {
	from, to = vector.Zeroed[uint32](a, len(groups)), vector.Alloc[uint32](a, len(groups))
	left, searching, n := vector.Alloc[uint32](a, len(groups)), vector.Alloc[uint32](a, len(groups)), 0
	for i, group := range groups {
		b := x.bucket(group, words[i])
		to[i], left[i], searching[n] = x.starts[b], x.starts[b+1]-x.starts[b], uint32(i)
		n += vector.Bit(left[i] > 0)
	}
	if x.groups != nil {
		copy(from, to)
	}
	for entries := x.entries; n > 0; {
		searching, n = searching[:n], 0
		for _, i := range searching {
			half := left[i] / 2
			below := uint32(-vector.Bit(entries[to[i]+half].words[0] <= words[i]))
			to[i], left[i], searching[n] = to[i]+(left[i]-half)&below, half, i
			n += vector.Bit(half > 0)
		}
	}
	return from, to
}

func (x *rangeIndex) describe() string { return "range" }

func (x *rangeIndex) free() {
	if x.groups != nil {
		x.groups.free()
	}
	memory.Free(x.table.account, x.entries)
	memory.Free(x.table.account, x.tree.nodes)
	memory.Free(x.table.account, x.starts)
	x.entries, x.starts, x.tree = nil, nil, minTree{}
}

func (x *rangeIndex) newFinder(r exec.Resources) finder {
	return &rangeFinder{index: x, account: r.Account, limit: r.BatchRows}
}
