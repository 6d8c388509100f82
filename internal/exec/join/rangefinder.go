package join

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rangeFinder is one goroutine's search of a rangeIndex.
type rangeFinder struct {
	index   *rangeIndex
	account *memory.Account
	limit   int

	need need
	tree *minTree
	own  minTree // under onePerTableRow, a copy from which settled rows are removed

	// For each probe row: the entries that are left to search, and the most that their second word may be.
	from, to []uint32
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
	f.from, f.to = f.index.spans(a, groups, words[0])
	f.ceilings, f.active, f.quota = words[1], vector.Alloc[uint32](a, rows)[:0], 1
	for row, group := range groups {
		if group != 0 && f.mayHaveMore(uint32(row)) {
			f.active = append(f.active, uint32(row))
		}
	}
	lasts := vector.Alloc[uint32](a, len(f.active))
	for i, row := range f.active {
		lasts[i] = f.to[row] - 1
	}
	f.tree.touch(lasts)
}

func (f *rangeFinder) mayHaveMore(row uint32) bool {
	return f.to[row] > f.from[row] && f.index.entries[f.to[row]-1].words[1] <= f.ceilings[row]
}

func (f *rangeFinder) next(a *vector.Arena, settled []bool) pairs {
	size := max(f.limit, len(f.to))
	run := pairs{probe: vector.Alloc[uint32](a, size)[:0], table: vector.Alloc[uint32](a, size)[:0], through: len(f.to)}
	if f.need == onePerProbeRow || f.need == firstPair {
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
		if !f.mayHaveMore(row) {
			return true
		}
		at := f.tree.lastAtMost(int(f.from[row]), int(f.to[row]), f.ceilings[row])
		if at < 0 {
			return true
		}
		f.to[row] = uint32(at)
		if found := f.index.entries[at].row; f.need == onePerTableRow && settled[found] {
			f.tree.remove(at)
		} else {
			run.probe, run.table = append(run.probe, row), append(run.table, found)
		}
	}
	return false
}
