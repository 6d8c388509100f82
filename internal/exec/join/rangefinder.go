package join

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A rangeFinder is one goroutine's search of a rangeIndex.
type rangeFinder struct {
	index     *rangeIndex
	account   *memory.Account
	batchRows int

	need    need
	tree    *minTree // the index's, or ownTree
	ownTree minTree  // under onePerBuildRow, a copy from which matched rows are removed

	// For each probe row: the entries [from, to) that are left to search, and the most that their second word may be.
	from, to []uint32
	ceilings []int64
	active   []uint32 // the probe rows with entries left
	quota    int      // the most pairs that each gets in the next round
}

func (f *rangeFinder) begin(need need) (candidates int, err error) {
	f.need = need
	f.tree = &f.index.tree
	if need == onePerBuildRow {
		f.ownTree.levels = f.tree.levels
		f.ownTree.nodes, err = memory.Grow(f.account, f.ownTree.nodes, len(f.tree.nodes))
		if err != nil {
			return 0, err
		}
		copy(f.ownTree.nodes, f.tree.nodes)
		f.tree = &f.ownTree
	}
	return len(f.index.entries), nil
}

func (f *rangeFinder) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	groups, words := f.index.encode(a, compared)
	for i := range f.index.bounds {
		if f.index.bounds[i].strict {
			excludeEqual(words[i], groups)
		}
	}
	f.from, f.to = f.index.spans(a, groups, words[0])
	f.ceilings = words[1]
	f.quota = 1
	f.active = vector.Alloc[uint32](a, rows)[:0]
	for row, group := range groups {
		if group != 0 && f.mayHaveMore(uint32(row)) {
			f.active = append(f.active, uint32(row))
		}
	}

	// Each search starts at its last entry.
	lasts := vector.Alloc[uint32](a, len(f.active))
	for i, row := range f.active {
		lasts[i] = f.to[row] - 1
	}
	f.tree.prefetch(lasts)
}

// excludeEqual turns "build < probe" into "build <= probe-1". Nothing is below the least word, so a
// row that wraps around gets group 0.
func excludeEqual(words []int64, groups []uint32) {
	for row := range words {
		words[row]--
		if words[row] == math.MaxInt64 {
			groups[row] = 0
		}
	}
}

// mayHaveMore reports whether any entry that is left for the probe row could satisfy the second inequality.
func (f *rangeFinder) mayHaveMore(row uint32) bool {
	return f.to[row] > f.from[row] && f.index.entries[f.to[row]-1].words[1] <= f.ceilings[row]
}

func (f *rangeFinder) next(a *vector.Arena, matched []bool) pairs {
	rows := len(f.to)
	size := max(f.batchRows, rows) // A round needs room for a pair for each probe row.
	run := pairs{
		probe:   vector.Alloc[uint32](a, size)[:0],
		build:   vector.Alloc[uint32](a, size)[:0],
		through: rows,
	}
	if f.need == onePerProbeRow || f.need == firstPair {
		f.searchRound(&run, size, matched)
	} else {
		f.searchAll(&run, size, matched)
	}
	if len(f.active) > 0 {
		run.through = int(f.active[0])
	}
	return run
}

// searchRound shares a run of the size among the probe rows that have not matched yet.
func (f *rangeFinder) searchRound(run *pairs, size int, probeMatched []bool) {
	quota := min(size/max(len(f.active), 1), f.quota)
	f.quota = quotaGrowth * quota
	n := 0
	for _, row := range f.active {
		if probeMatched[row] {
			continue
		}
		exhausted := f.search(run, row, len(run.probe)+quota, nil)
		if !exhausted {
			f.active[n] = row
			n++
		}
	}
	f.active = f.active[:n]
}

// searchAll finds all pairs of one probe row after another, until the run has the size.
func (f *rangeFinder) searchAll(run *pairs, size int, buildMatched []bool) {
	for len(f.active) > 0 {
		exhausted := f.search(run, f.active[0], size, buildMatched)
		if !exhausted {
			return
		}
		f.active = f.active[1:]
	}
}

// search adds pairs of a probe row until the run has the given length, and reports whether it has found them all.
func (f *rangeFinder) search(run *pairs, row uint32, length int, buildMatched []bool) (exhausted bool) {
	for len(run.probe) < length {
		if !f.mayHaveMore(row) {
			return true
		}
		leaf := f.tree.lastAtMost(int(f.from[row]), int(f.to[row]), f.ceilings[row])
		if leaf < 0 {
			return true
		}
		f.to[row] = uint32(leaf)
		found := f.index.entries[leaf].row
		if f.need == onePerBuildRow && buildMatched[found] {
			f.tree.remove(leaf)
			continue
		}
		run.probe = append(run.probe, row)
		run.build = append(run.build, found)
	}
	return false
}
