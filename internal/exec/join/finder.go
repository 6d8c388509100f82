package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An index finds the rows of a table that a probe row may pair with. Once built, it can be read from any goroutine.
type index interface {
	// build indexes the sealed table anew, on a goroutine for each of the arenas.
	build(ctx context.Context, arenas []*vector.Arena) error
	// newFinder returns one goroutine's way into the index, which outlives builds.
	newFinder(r exec.Resources) finder
	// describe names the kind of index that the last build made.
	describe() string
	free()
}

func newIndex(r exec.Resources, spec *Spec, t *table, tableSide int) index {
	switch {
	case len(spec.Inequalities) > 0:
		return newRangeIndex(r, spec, t, tableSide)
	case spec.Alternatives != nil:
		return newAnyIndex(r, spec, t)
	case len(spec.NullSafe) > 0:
		x := newHashIndex(r, t, 0, spec.NullSafe)
		x.onlyPresence = spec.asksOnlyPresence(tableSide)
		return x
	}
	return &loopIndex{table: t}
}

// A need is how many of the pairs a joiner must see.
type need uint8

const (
	everyPair      need = iota
	onePerProbeRow      // until each probe row is in a pair that holds
	onePerTableRow      // until each table row is
	firstPair           // of each probe row, when every pair holds
)

// pairs is a bounded run of pairs.
type pairs struct {
	// probe is nil if the run is aligned: the only one of its batch, with pair i for probe row i,
	// and a table row of 0 if there is none.
	probe, table []uint32
	// through says that probe rows before it have had all their pairs. Within a run, probe ascends.
	through int
}

// A finder yields the pairs of one probe batch after another.
type finder interface {
	// begin starts a pass over the index as last built, and returns how many table rows could be in a pair.
	begin(need need) (candidates int, err error)
	// start takes the keys and bounds of a probe batch. The arena lasts as long as the batch.
	start(a *vector.Arena, compared []*vector.Vector, rows int)
	// next returns the next run, which may be empty. Unless every pair is needed, settled flags the
	// rows, of the probe batch or of the table, that need no more.
	next(a *vector.Arena, settled []bool) pairs
}

// chains links the rows of a table that pair with the same probe rows.
type chains struct {
	next       []uint32 // the row after each, or 0
	unique     bool     // every chain is one row, and next means nothing
	candidates int      // the rows that are in some chain
}

// touch brings the first links of the chains into the cache, a level at a time, so that their misses overlap.
func (c *chains) touch(a *vector.Arena, heads []uint32) {
	const levels = 8
	rows := append(vector.Alloc[uint32](a, len(heads))[:0], heads...)
	for range levels {
		n := 0
		for _, row := range vector.Gather(rows, c.next, rows) {
			rows[n] = row
			n += vector.Bit(row != 0)
		}
		rows = rows[:n]
	}
}

// A walker is the finder of every index that leads a probe row to a chain.
type walker struct {
	chains  *chains
	lookup  func(a *vector.Arena, compared []*vector.Vector, rows int) []uint32
	account *memory.Account
	limit   int
	sighted *sighted // by lookup, or nil

	need   need
	heads  []uint32 // for each probe row, the next table row to pair it with
	row    int
	active []uint32 // under onePerProbeRow, the probe rows with chain left
	quota  int      // and the most pairs that each gets in the next run
	skip   []uint32 // under onePerTableRow, the chains without the rows known to be settled
}

func (w *walker) begin(need need) (int, error) {
	w.need = need
	if need == onePerTableRow && !w.chains.unique {
		var err error
		if w.skip, err = memory.Grow(w.account, w.skip, len(w.chains.next)); err != nil {
			return 0, err
		}
		copy(w.skip, w.chains.next)
	}
	return w.chains.candidates, nil
}

func (w *walker) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	w.heads, w.row = w.lookup(a, compared, rows), 0
	if w.need == everyPair && !w.chains.unique && len(w.chains.next) > largeRows {
		w.chains.touch(a, w.heads)
	}
	if w.need == onePerProbeRow && !w.chains.unique {
		w.active, w.quota = vector.Sequence(vector.Alloc[uint32](a, rows), 0), 1
	}
}

func (w *walker) next(a *vector.Arena, settled []bool) pairs {
	if w.chains.unique || w.need == firstPair {
		return pairs{table: w.heads, through: len(w.heads)}
	}
	size := max(w.limit, len(w.heads))
	p := pairs{probe: vector.Alloc[uint32](a, size), table: vector.Alloc[uint32](a, size)}
	var n int
	switch w.need {
	case everyPair:
		n = w.walkAll(p.probe, p.table)
	case onePerProbeRow, firstPair:
		n = w.walkRound(p.probe, p.table, settled)
	case onePerTableRow:
		n = w.walkUnsettled(p.probe, p.table, settled)
	}
	return pairs{probe: p.probe[:n], table: p.table[:n], through: w.row}
}

func (w *walker) walkAll(probe, table []uint32) (n int) {
	heads, next, i := w.heads, w.chains.next, w.row
	for ; i < len(heads); i++ {
		for row := heads[i]; row != 0; row = next[row] {
			if n == len(probe) {
				heads[i], w.row = row, i
				return n
			}
			probe[n], table[n] = uint32(i), row
			n++
		}
	}
	w.row = i
	return n
}

// walkRound shares the run among the probe rows that are not settled, so that a long chain costs
// a row whose first pair holds only that pair.
func (w *walker) walkRound(probe, table []uint32, settled []bool) (n int) {
	heads, next, active := w.heads, w.chains.next, w.active[:0]
	for _, i := range w.active {
		if heads[i] != 0 && !settled[i] {
			active = append(active, i)
		}
	}
	quota := min(len(probe)/max(len(active), 1), w.quota)
	for _, i := range active {
		row := heads[i]
		for end := n + quota; row != 0 && n < end; row = next[row] {
			probe[n], table[n] = i, row
			n++
		}
		heads[i] = row
	}
	w.active, w.quota = active, 4*quota
	if len(active) == 0 {
		w.row = len(heads)
	}
	return n
}

// walkUnsettled unlinks settled rows as it passes them, so that each is walked over only a few times.
func (w *walker) walkUnsettled(probe, table []uint32, settled []bool) (n int) {
	heads, skip, i := w.heads, w.skip, w.row
	for ; i < len(heads); i++ {
		for row := heads[i]; row != 0; row = skip[row] {
			if !settled[row] {
				if n == len(probe) {
					heads[i], w.row = row, i
					return n
				}
				probe[n], table[n] = uint32(i), row
				n++
			}
			for skip[row] != 0 && settled[skip[row]] {
				skip[row] = skip[skip[row]]
			}
		}
	}
	w.row = i
	return n
}

// A loopIndex pairs every probe row with every row of the table.
type loopIndex struct {
	table  *table
	chains chains
}

func (x *loopIndex) build(context.Context, []*vector.Arena) error {
	rows := x.table.rows
	next, err := memory.Grow(x.table.account, x.chains.next, rows+1)
	x.chains = chains{next: next, unique: rows <= 1, candidates: rows}
	if err == nil {
		vector.Sequence(next, 1)
		next[rows] = 0
	}
	return err
}

func (x *loopIndex) newFinder(r exec.Resources) finder {
	return &walker{
		chains: &x.chains, account: r.Account, limit: r.BatchRows,
		lookup: func(a *vector.Arena, _ []*vector.Vector, rows int) []uint32 {
			return vector.Fill(vector.Alloc[uint32](a, rows), uint32(min(x.table.rows, 1)))
		},
	}
}

func (x *loopIndex) describe() string { return "loop" }

func (x *loopIndex) free() {
	memory.Free(x.table.account, x.chains.next)
	x.chains = chains{}
}
