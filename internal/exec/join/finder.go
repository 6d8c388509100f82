package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An index finds the build rows that a probe row may pair with. Once built, it can be read from any goroutine.
type index interface {
	// build indexes the sealed table anew, on a goroutine for each of the arenas.
	build(ctx context.Context, arenas []*vector.Arena) error
	// newFinder returns a finder for one goroutine. It stays valid when the index is built again.
	newFinder(r exec.Resources) finder
	// describe names the kind of index that the last build made, for the profile.
	describe() string
	// free returns the index's memory. It can be built again.
	free()
}

// newIndex returns the index that serves the join's condition.
func newIndex(r exec.Resources, spec *Spec, t *buildTable, buildSide int) index {
	switch {
	case len(spec.Inequalities) > 0:
		return newRangeIndex(r, spec, t, buildSide)
	case spec.Alternatives != nil:
		return newOrIndex(r, spec, t)
	case len(spec.NullSafe) > 0:
		x := newHashIndex(r, t, 0, spec.NullSafe)
		x.onlyPresence = spec.asksOnlyPresence(buildSide)
		return x
	}
	return &loopIndex{table: t}
}

// A finder yields the pairs of one probe batch after another.
type finder interface {
	// begin starts a pass over the index as last built, and returns how many build rows could be in a pair.
	begin(need need) (candidates int, err error)
	// start takes the keys and bounds of a probe batch. The arena lasts as long as the batch.
	start(a *vector.Arena, compared []*vector.Vector, rows int)
	// next returns the batch's next run, which may be empty. Matched flags the rows that need no more pairs:
	// build rows under onePerBuildRow, and probe rows under onePerProbeRow and firstPair.
	next(a *vector.Arena, matched []bool) pairs
}

// A need is how many of the pairs a joiner must see. A semi or anti join can stop early.
type need uint8

const (
	everyPair      need = iota
	onePerProbeRow      // until each probe row is in a pair that satisfies the condition
	onePerBuildRow      // until each build row is
	firstPair           // of each probe row, as there is no condition to fail
)

// quotaGrowth is the factor by which the pairs that a probe row gets in a run grow, under onePerProbeRow.
// It gets one at first, which is all that a row costs whose first pair satisfies the condition.
const quotaGrowth = 4

// pairs is a bounded run of pairs, as two selection vectors of one length. Within a run, probe ascends.
//
// If probe is nil the run is aligned: it is the only one of its batch, and build[i] is the match of probe row i, or 0.
type pairs struct {
	probe, build []uint32
	// through says that the probe rows before it have had all their pairs.
	through int
}

// compact turns an aligned run into its pairs, with no branch.
func compact(a *vector.Arena, run pairs) pairs {
	probe := vector.Alloc[uint32](a, len(run.build))
	build := vector.Alloc[uint32](a, len(run.build))
	n := 0
	for i, row := range run.build {
		probe[n] = uint32(i)
		build[n] = row
		n += vector.Bit(row != 0)
	}
	return pairs{probe: probe[:n], build: build[:n], through: run.through}
}
