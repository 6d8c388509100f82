package join

import (
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// chains links the build rows that pair with the same probe rows.
type chains struct {
	next       []uint32 // by build row: the one after it, or 0
	unique     bool     // every chain is one row, and next means nothing
	candidates int      // how many rows are in some chain
}

// prefetch loads the first links of the chains into the cache. It takes one step along all of them
// at a time, so that their misses overlap, as those along one chain cannot.
func (c *chains) prefetch(a *vector.Arena, heads []uint32) {
	const steps = 8
	rows := append(vector.Alloc[uint32](a, len(heads))[:0], heads...)
	for range steps {
		n := 0
		for _, row := range vector.Gather(rows, c.next, rows) {
			rows[n] = row
			n += vector.Bit(row != 0)
		}
		rows = rows[:n]
	}
}

// A lookupFunc returns the head of a chain, or 0, for each row of a probe batch. The caller may change them.
type lookupFunc func(a *vector.Arena, compared []*vector.Vector, rows int) []uint32

// A chainFinder is the finder of every index that leads a probe row to a chain.
type chainFinder struct {
	chains    *chains
	lookup    lookupFunc
	fetched   *fetchedRows // what lookup has fetched, or nil
	account   *memory.Account
	batchRows int

	need  need
	heads []uint32 // for each probe row, the next build row to pair it with
	row   int      // the first probe row that may have more pairs

	// Under onePerProbeRow:
	active []uint32 // the probe rows with chain left
	quota  int      // the most pairs that each gets in the next run

	// Under onePerBuildRow:
	nextUnmatched []uint32 // a copy of the chains, from which matched rows are unlinked
}

func newChainFinder(r exec.Resources, c *chains, lookup lookupFunc, fetched *fetchedRows) *chainFinder {
	return &chainFinder{chains: c, lookup: lookup, fetched: fetched, account: r.Account, batchRows: r.BatchRows}
}

func (f *chainFinder) begin(need need) (candidates int, err error) {
	f.need = need
	if need == onePerBuildRow && !f.chains.unique {
		f.nextUnmatched, err = memory.Grow(f.account, f.nextUnmatched, len(f.chains.next))
		if err != nil {
			return 0, err
		}
		copy(f.nextUnmatched, f.chains.next)
	}
	return f.chains.candidates, nil
}

func (f *chainFinder) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	f.heads = f.lookup(a, compared, rows)
	f.row = 0
	if f.chains.unique {
		return
	}
	if f.need == everyPair && len(f.chains.next) > largeRows {
		f.chains.prefetch(a, f.heads)
	}
	if f.need == onePerProbeRow {
		f.active = vector.Sequence(vector.Alloc[uint32](a, rows), 0)
		f.quota = 1
	}
}

func (f *chainFinder) next(a *vector.Arena, matched []bool) pairs {
	if f.chains.unique || f.need == firstPair {
		return pairs{build: f.heads, through: len(f.heads)}
	}
	size := max(f.batchRows, len(f.heads)) // A round needs room for a pair for each probe row.
	probe := vector.Alloc[uint32](a, size)
	build := vector.Alloc[uint32](a, size)
	var n int
	switch f.need {
	case everyPair:
		n = f.walkAll(probe, build)
	case onePerProbeRow, firstPair:
		n = f.walkRound(probe, build, matched)
	case onePerBuildRow:
		n = f.walkUnmatched(probe, build, matched)
	}
	return pairs{probe: probe[:n], build: build[:n], through: f.row}
}

// walkAll walks each chain to its end, until the run is full. It returns the number of pairs.
func (f *chainFinder) walkAll(probe, build []uint32) (n int) {
	heads := f.heads
	next := f.chains.next
	i := f.row
	for ; i < len(heads); i++ {
		for row := heads[i]; row != 0; row = next[row] {
			if n == len(probe) {
				heads[i] = row // The next run resumes here.
				f.row = i
				return n
			}
			probe[n] = uint32(i)
			build[n] = row
			n++
		}
	}
	f.row = i
	return n
}

// walkRound shares the run among the probe rows that have not matched yet, so that none walks
// much further along its chain than its first match.
func (f *chainFinder) walkRound(probe, build []uint32, matched []bool) (n int) {
	heads := f.heads
	next := f.chains.next
	active := f.active[:0]
	for _, i := range f.active {
		if heads[i] != 0 && !matched[i] {
			active = append(active, i)
		}
	}
	quota := min(len(probe)/max(len(active), 1), f.quota)
	for _, i := range active {
		row := heads[i]
		for end := n + quota; row != 0 && n < end; row = next[row] {
			probe[n] = i
			build[n] = row
			n++
		}
		heads[i] = row
	}
	f.active = active
	f.quota = quotaGrowth * quota
	if len(active) == 0 {
		f.row = len(heads)
	}
	return n
}

// walkUnmatched is walkAll for the build rows that have not matched yet. It unlinks the others as it
// passes them, so that each is walked over only a few times.
func (f *chainFinder) walkUnmatched(probe, build []uint32, matched []bool) (n int) {
	heads := f.heads
	next := f.nextUnmatched
	i := f.row
	for ; i < len(heads); i++ {
		for row := heads[i]; row != 0; row = next[row] {
			if !matched[row] {
				if n == len(probe) {
					heads[i] = row // The next run resumes here.
					f.row = i
					return n
				}
				probe[n] = uint32(i)
				build[n] = row
				n++
			}
			for next[row] != 0 && matched[next[row]] {
				next[row] = next[next[row]]
			}
		}
	}
	f.row = i
	return n
}
