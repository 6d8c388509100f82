package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An orIndex serves an OR of equalities with a hash index for each branch. So that no pair comes twice,
// each belongs to the first branch whose keys are equal in it.
type orIndex []*hashIndex

func newOrIndex(r exec.Resources, spec *Spec, t *buildTable) orIndex {
	var x orIndex
	firstKey := 0
	for _, count := range spec.Alternatives {
		x = append(x, newHashIndex(r, t, firstKey, spec.NullSafe[firstKey:firstKey+count]))
		firstKey += count
	}
	return x
}

func (x orIndex) build(ctx context.Context, arenas []*vector.Arena) error {
	for _, branch := range x {
		if err := branch.build(ctx, arenas); err != nil {
			return err
		}
	}
	return nil
}

func (x orIndex) describe() string { return "multiple" }

func (x orIndex) free() {
	for _, branch := range x {
		branch.free()
	}
}

func (x orIndex) newFinder(r exec.Resources) finder {
	f := &orFinder{index: x}
	for _, branch := range x {
		f.finders = append(f.finders, branch.newFinder(r))
	}
	return f
}

// An orFinder takes a probe batch through the branches in turn.
type orFinder struct {
	index   orIndex
	finders []finder // by branch

	compared []*vector.Vector // of the probe batch
	rows     int
	branch   int // the one that yields the next run
}

func (f *orFinder) begin(need need) (candidates int, err error) {
	for _, branch := range f.finders {
		own, err := branch.begin(need)
		if err != nil {
			return 0, err
		}
		candidates += own
	}
	return min(candidates, f.index[0].table.rows), nil
}

func (f *orFinder) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	f.compared = compared
	f.rows = rows
	f.branch = 0
	for _, branch := range f.finders {
		branch.start(a, compared, rows)
	}
}

func (f *orFinder) next(a *vector.Arena, matched []bool) pairs {
	run := f.finders[f.branch].next(a, matched)
	if run.probe == nil {
		run = compact(a, run)
	}
	for _, earlier := range f.index[:f.branch] {
		run = earlier.dropEqual(a, f.compared, run)
	}
	if f.branch == len(f.finders)-1 {
		return run
	}
	if run.through == f.rows {
		f.branch++
	}
	run.through = 0 // A later branch may have pairs for any probe row.
	return run
}

// dropEqual removes the pairs that this index finds.
func (x *hashIndex) dropEqual(a *vector.Arena, compared []*vector.Vector, run pairs) pairs {
	if len(run.probe) == 0 {
		return run
	}
	columns := make([]*vector.Vector, len(x.coder.nullSafe))
	for i, key := range x.keys(compared) {
		columns[i] = vector.Take(a, key, run.probe)
	}
	unequal := x.differFrom(a, columns, run.build, nil)
	nullKeys := strictNulls(a, columns, x.coder.nullSafe)
	kept := vector.Where(a, vector.Either(a, unequal, nullKeys), true)
	run.probe = vector.Gather(vector.Alloc[uint32](a, len(kept)), run.probe, kept)
	run.build = vector.Gather(vector.Alloc[uint32](a, len(kept)), run.build, kept)
	return run
}
