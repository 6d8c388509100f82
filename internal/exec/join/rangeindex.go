package join

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/keys"
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/vector"
)

// A rangeIndex finds the rows that satisfy one or two inequalities, within the group of an equality
// key if there is one, in time logarithmic in the table for each probe row and each pair.
//
// Bounds become words such that both inequalities read "table <= probe". A point in an interval,
// an overlap and a band all take that form. Rows are sorted by group and first word, so the first
// inequality holds for a prefix of the group, and a tree of minima finds in it those for which the second does.
type rangeIndex struct {
	table  *table
	groups *hashIndex // nil without keys
	bounds []bound

	entries []rangeEntry
	tree    minTree
}

type rangeEntry struct {
	words      [2]int64
	group, row uint32
}

type bound struct {
	flip   int64 // all ones if the table's bound must be the greater: complements order the other way
	strict bool

	// A value wider than a word is stood for by its rank among the table's.
	values orderedKeys
	sorted []uint32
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
	if x.entries, err = memory.Grow(t.account, x.entries, t.rows); err != nil {
		return err
	}
	err = t.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		groups, words := x.encode(a, t.comparedVectors(a, from, to))
		for i, group := range groups {
			x.entries[from-1+i] = rangeEntry{words: [2]int64{words[0][i], words[1][i]}, group: group, row: uint32(from + i)}
		}
	})
	if err != nil {
		return err
	}
	x.entries = slices.DeleteFunc(x.entries, func(e rangeEntry) bool { return e.group == 0 })
	err = sortFunc(ctx, x.entries, func(a, b rangeEntry) int {
		if a.group != b.group {
			return cmp.Compare(a.group, b.group)
		}
		return cmp.Compare(a.words[0], b.words[0])
	})
	if err != nil {
		return err
	}
	return x.tree.build(t.account, x.entries)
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
		groups = x.groups.lookup(a, x.groups.keys(compared))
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
	b.values.set(vector.NewArena(account), column)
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

// span returns the entries of a group whose first word is at most the given one.
func (x *rangeIndex) span(group uint32, word int64) (from, to int) {
	entries := x.entries
	if x.groups != nil {
		from = sort.Search(len(entries), func(i int) bool { return entries[i].group >= group })
	}
	to = from
	for n := len(entries) - from; n > 0; {
		half := n / 2
		e := &entries[to+half]
		below := vector.Bit(e.group == group) & vector.Bit(e.words[0] <= word)
		to, n = to+(n-half)&-below, half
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
	x.entries, x.tree = nil, minTree{}
}

func (x *rangeIndex) newFinder(r exec.Resources) finder {
	return &rangeFinder{index: x, account: r.Account, limit: r.BatchRows}
}

type rangeFinder struct {
	index   *rangeIndex
	account *memory.Account
	limit   int

	need need
	tree *minTree
	own  minTree // under onePerTableRow, a copy from which settled rows are removed

	// For each probe row: the entries that are left to search, and the most that their second word may be.
	from, to []int
	ceilings []int64
	active   []uint32 // the probe rows with entries left
	quota    int
}

func (f *rangeFinder) begin(need need) (candidates int, err error) {
	f.need, f.tree = need, &f.index.tree
	if need == onePerTableRow {
		f.own.levels = f.tree.levels
		if f.own.nodes, err = memory.Grow(f.account, f.own.nodes, len(f.tree.nodes)); err != nil {
			return 0, err
		}
		copy(f.own.nodes, f.tree.nodes)
		f.tree = &f.own
	}
	return len(f.index.entries), nil
}

func (f *rangeFinder) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	groups, words := f.index.encode(a, compared)
	for i, b := range f.index.bounds {
		for row := 0; row < rows && b.strict; row++ {
			if words[i][row]--; words[i][row] == math.MaxInt64 {
				groups[row] = 0
			}
		}
	}
	f.from, f.to, f.ceilings = vector.Alloc[int](a, rows), vector.Alloc[int](a, rows), words[1]
	f.active, f.quota = vector.Alloc[uint32](a, rows)[:0], 1
	for row, group := range groups {
		if group != 0 {
			f.from[row], f.to[row] = f.index.span(group, words[0][row])
			f.active = append(f.active, uint32(row))
		}
	}
}

func (f *rangeFinder) next(a *vector.Arena, settled []bool) pairs {
	size := max(f.limit, len(f.to))
	run := pairs{probe: vector.Alloc[uint32](a, size)[:0], table: vector.Alloc[uint32](a, size)[:0], through: len(f.to)}
	if f.need == onePerProbeRow {
		quota := min(size/max(len(f.active), 1), f.quota)
		f.quota, f.active = 4*quota, slices.DeleteFunc(f.active, func(row uint32) bool {
			return settled[row] || f.search(&run, row, len(run.probe)+quota, nil)
		})
	} else {
		for len(f.active) > 0 && f.search(&run, f.active[0], size, settled) {
			f.active = f.active[1:]
		}
	}
	if len(f.active) > 0 {
		run.through = int(f.active[0])
	}
	return run
}

// search adds pairs of a probe row until the run has the given length, and reports whether it has found them all.
func (f *rangeFinder) search(run *pairs, row uint32, length int, settled []bool) bool {
	for len(run.probe) < length {
		at := f.tree.lastAtMost(f.from[row], f.to[row], f.ceilings[row])
		if at < 0 {
			return true
		}
		f.to[row] = at
		if found := f.index.entries[at].row; f.need == onePerTableRow && settled[found] {
			f.tree.remove(at)
		} else {
			run.probe, run.table = append(run.probe, row), append(run.table, found)
		}
	}
	return false
}
