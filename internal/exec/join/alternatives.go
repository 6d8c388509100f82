package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An anyIndex serves an OR of equalities with a hash index for each branch. A pair belongs to the
// first branch whose keys are equal in it.
type anyIndex []*hashIndex

func newAnyIndex(r exec.Resources, spec *Spec, t *table) (x anyIndex) {
	first := 0
	for _, count := range spec.Alternatives {
		x, first = append(x, newHashIndex(r, t, first, spec.NullSafe[first:first+count])), first+count
	}
	return x
}

func (x anyIndex) build(ctx context.Context, arenas []*vector.Arena) error {
	for _, branch := range x {
		if err := branch.build(ctx, arenas); err != nil {
			return err
		}
	}
	return nil
}

func (x anyIndex) describe() string { return "multiple" }

func (x anyIndex) free() {
	for _, branch := range x {
		branch.free()
	}
}

func (x anyIndex) newFinder(r exec.Resources) finder {
	f := &anyFinder{index: x}
	for _, branch := range x {
		f.finders = append(f.finders, branch.newFinder(r))
	}
	return f
}

// An anyFinder takes a batch through the branches in turn.
type anyFinder struct {
	index   anyIndex
	finders []finder

	compared     []*vector.Vector
	rows, branch int
}

func (f *anyFinder) begin(need need) (candidates int, err error) {
	for _, branch := range f.finders {
		own, err := branch.begin(need)
		if err != nil {
			return 0, err
		}
		candidates += own
	}
	return min(candidates, f.index[0].table.rows), nil
}

func (f *anyFinder) start(a *vector.Arena, compared []*vector.Vector, rows int) {
	f.compared, f.rows, f.branch = compared, rows, 0
	for _, branch := range f.finders {
		branch.start(a, compared, rows)
	}
}

func (f *anyFinder) next(a *vector.Arena, settled []bool) pairs {
	run := f.finders[f.branch].next(a, settled)
	if run.probe == nil {
		run = compact(a, run)
	}
	for _, earlier := range f.index[:f.branch] {
		run = earlier.dropEqual(a, f.compared, run)
	}
	if f.branch < len(f.finders)-1 {
		f.branch, run.through = f.branch+vector.Bit(run.through == f.rows), 0
	}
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
	kept := vector.Where(a, vector.Either(a, x.differFrom(a, columns, run.table, nil), strictNulls(a, columns, x.coder.nullSafe)), true)
	run.probe = vector.Gather(vector.Alloc[uint32](a, len(kept)), run.probe, kept)
	run.table = vector.Gather(vector.Alloc[uint32](a, len(kept)), run.table, kept)
	return run
}
