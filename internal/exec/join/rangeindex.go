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
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rangeIndex finds the build rows that satisfy one or two inequalities, within the group of an equality
// key if there is one, in time logarithmic in the table for each probe row and each pair.
//
// Bounds become words such that both inequalities read "build <= probe". A point in an interval, an overlap and a
// band all take that form. Rows are sorted by group and first word, so the first inequality holds for a prefix of
// the group, and a tree of minima finds in it those for which the second does.
//
// Rows are first counted into buckets, which spares most of the sort and of each search. A bucket
// is a group or, if there are no keys, an equal slice of the range of the first words.
type rangeIndex struct {
	table  *buildTable
	groups *hashIndex // nil without keys; a group's number is the head of its chain
	bounds []bound

	starts  []uint32 // of each bucket's entries, and the end of the last
	lowest  int64    // of the first words
	shift   int      // from a first word's distance above the lowest to its bucket
	entries []rangeEntry
	tree    minTree
}

// A rangeEntry is one build row. Once the tree has the second words, each entry instead holds
// the least of them so far in its group, which ends a search early.
type rangeEntry struct {
	words      [2]int64
	group, row uint32
}

func newRangeIndex(r exec.Resources, spec *Spec, t *buildTable, buildSide int) *rangeIndex {
	x := &rangeIndex{table: t}
	if len(spec.NullSafe) > 0 {
		x.groups = newHashIndex(r, t, 0, spec.NullSafe)
	}
	for _, inequality := range spec.Inequalities {
		x.bounds = append(x.bounds, newBound(inequality, buildSide))
	}
	return x
}

func (x *rangeIndex) build(ctx context.Context, arenas []*vector.Arena) error {
	if err := x.prepareEncoding(ctx, arenas); err != nil {
		return err
	}
	unsorted, err := memory.Make[rangeEntry](x.table.account, x.table.rows)
	if err != nil {
		return err
	}
	defer memory.Free(x.table.account, unsorted)
	candidates, err := x.listEntries(ctx, arenas, unsorted)
	if err != nil {
		return err
	}
	if err := x.distribute(candidates); err != nil {
		return err
	}
	if err := x.sortBuckets(ctx, len(arenas)); err != nil {
		return err
	}
	if err := x.tree.build(x.table.account, x.entries); err != nil {
		return err
	}
	x.keepRunningMinima()
	return nil
}

// prepareEncoding indexes the keys and ranks the bounds, which encode needs.
func (x *rangeIndex) prepareEncoding(ctx context.Context, arenas []*vector.Arena) error {
	if x.groups != nil {
		if err := x.groups.build(ctx, arenas); err != nil {
			return err
		}
	}
	t := x.table
	for i, column := range t.compared[len(t.compared)-len(x.bounds):] {
		if err := x.bounds[i].rank(ctx, t.account, t.vector(column)); err != nil {
			return err
		}
	}
	return nil
}

// listEntries returns an entry for each build row that can be in a pair, in room, which has space for all rows.
func (x *rangeIndex) listEntries(ctx context.Context, arenas []*vector.Arena, room []rangeEntry) ([]rangeEntry, error) {
	err := x.table.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		groups, words := x.encode(a, x.table.comparedVectors(a, from, to))
		for i, group := range groups {
			room[from-1+i] = rangeEntry{words: [2]int64{words[0][i], words[1][i]}, group: group, row: uint32(from + i)}
		}
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(room, func(e rangeEntry) bool { return e.group == 0 }), nil
}

// distribute copies the entries to their buckets, by a counting sort.
func (x *rangeIndex) distribute(unsorted []rangeEntry) (err error) {
	buckets := x.planBuckets(unsorted)
	x.starts, err = memory.Grow(x.table.account, x.starts, buckets+1)
	if err != nil {
		return err
	}
	x.entries, err = memory.Grow(x.table.account, x.entries, len(unsorted))
	if err != nil {
		return err
	}
	clear(x.starts)
	for _, e := range unsorted {
		x.starts[x.bucket(e.group, e.words[0])]++
	}
	for b := 1; b <= buckets; b++ {
		x.starts[b] += x.starts[b-1]
	}
	// Each bucket's mark is now at its end. Filling it backwards brings that to its start.
	for _, e := range slices.Backward(unsorted) {
		start := &x.starts[x.bucket(e.group, e.words[0])]
		*start--
		x.entries[*start] = e
	}
	return nil
}

// planBuckets chooses the buckets for the entries, and returns their number.
func (x *rangeIndex) planBuckets(entries []rangeEntry) int {
	const entriesPerBucket = 4
	if x.groups != nil {
		return x.table.rows + 1
	}
	lowest := int64(math.MaxInt64)
	highest := int64(math.MinInt64)
	for _, e := range entries {
		lowest = min(lowest, e.words[0])
		highest = max(highest, e.words[0])
	}
	bucketBits := bits.Len(uint(len(entries) / entriesPerBucket))
	x.lowest = lowest
	x.shift = max(bits.Len64(uint64(highest-lowest))-bucketBits, 0)
	return 1 << bucketBits
}

// bucket returns that of a row. A first word outside the build side's range gets the nearest.
func (x *rangeIndex) bucket(group uint32, word int64) uint32 {
	if x.groups != nil {
		return group
	}
	distance := uint64(max(word, x.lowest) - x.lowest)
	return uint32(min(distance>>x.shift, uint64(len(x.starts)-2)))
}

// sortBuckets sorts each bucket by its first words.
func (x *rangeIndex) sortBuckets(ctx context.Context, workers int) error {
	const (
		bucketsPerJob    = 1 << 12
		maxInsertionSort = 16 // Most buckets are this short, and need no call for each comparison.
	)
	buckets := len(x.starts) - 1
	jobs := (buckets + bucketsPerJob - 1) / bucketsPerJob
	return parallel.For(ctx, workers, jobs, func(ctx context.Context, _, job int) error {
		for b := job * bucketsPerJob; b < min((job+1)*bucketsPerJob, buckets); b++ {
			entries := x.entries[x.starts[b]:x.starts[b+1]]
			if len(entries) <= maxInsertionSort {
				insertionSort(entries)
				continue
			}
			err := sortFunc(ctx, entries, func(a, b rangeEntry) int { return cmp.Compare(a.words[0], b.words[0]) })
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func insertionSort(entries []rangeEntry) {
	for i := 1; i < len(entries); i++ {
		e := entries[i]
		at := i
		for ; at > 0 && entries[at-1].words[0] > e.words[0]; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}

// keepRunningMinima replaces each entry's second word by the least so far in its group.
func (x *rangeIndex) keepRunningMinima() {
	for i := 1; i < len(x.entries); i++ {
		e := &x.entries[i]
		before := &x.entries[i-1]
		if e.group == before.group {
			e.words[1] = min(e.words[1], before.words[1])
		}
	}
}

// encode returns each row's group, or 0 if it can be in no pair, and the words of its bounds.
func (x *rangeIndex) encode(a *vector.Arena, compared []*vector.Vector) (groups []uint32, words [2][]int64) {
	rows := compared[0].Len
	if x.groups != nil {
		groups = x.groups.lookup(a, x.groups.keys(compared), nil)
	} else {
		groups = vector.Fill(vector.Alloc[uint32](a, rows), 1)
	}
	words[1] = vector.Zeroed[int64](a, rows) // With one bound, the second inequality is 0 <= 0.
	for i, v := range compared[len(compared)-len(x.bounds):] {
		words[i] = x.bounds[i].words(a, v)
		clearFlagged(groups, v.Nulls)
	}
	return groups, words
}

// spans returns, for each probe row, the entries [from, to) of its group whose first word is at most its own.
//
// It is a binary search of each row's bucket. All rows take one step at a time, with no
// branch on the data, so that their cache misses overlap.
func (x *rangeIndex) spans(a *vector.Arena, groups []uint32, words []int64) (from, to []uint32) {
	from = vector.Zeroed[uint32](a, len(groups))
	to = vector.Alloc[uint32](a, len(groups))
	left := vector.Alloc[uint32](a, len(groups))      // how many entries from to[i] on are still in question
	searching := vector.Alloc[uint32](a, len(groups)) // the rows that have any
	n := 0
	for i, group := range groups {
		b := x.bucket(group, words[i])
		start := x.starts[b]
		size := x.starts[b+1] - start
		to[i] = start
		left[i] = size
		searching[n] = uint32(i)
		n += vector.Bit(size > 0)
	}
	if x.groups != nil { // Without keys, all earlier buckets are in the span too.
		copy(from, to)
	}
	entries := x.entries
	for n > 0 {
		searching = searching[:n]
		n = 0
		for _, i := range searching {
			half := left[i] / 2
			onesIfBelow := uint32(-vector.Bit(entries[to[i]+half].words[0] <= words[i]))
			to[i] += (left[i] - half) & onesIfBelow
			left[i] = half
			searching[n] = i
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
	x.entries = nil
	x.starts = nil
	x.tree = minTree{}
}

func (x *rangeIndex) newFinder(r exec.Resources) finder {
	return &rangeFinder{index: x, account: r.Account, batchRows: r.BatchRows}
}
