package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A loopIndex is a nested loop: all build rows are in one chain, to which every probe row leads.
type loopIndex struct {
	table  *buildTable
	chains chains
}

func (x *loopIndex) build(context.Context, []*vector.Arena) error {
	rows := x.table.rows
	next, err := memory.Grow(x.table.account, x.chains.next, rows+1)
	x.chains = chains{next: next, unique: rows <= 1, candidates: rows}
	if err != nil {
		return err
	}
	vector.Sequence(next, 1)
	next[rows] = 0
	return nil
}

func (x *loopIndex) newFinder(r exec.Resources) finder {
	return newChainFinder(r, &x.chains, x.lookup, nil)
}

func (x *loopIndex) lookup(a *vector.Arena, _ []*vector.Vector, rows int) []uint32 {
	head := uint32(min(x.table.rows, 1)) // An empty table has no row 1.
	return vector.Fill(vector.Alloc[uint32](a, rows), head)
}

func (x *loopIndex) describe() string { return "loop" }

func (x *loopIndex) free() {
	memory.Free(x.table.account, x.chains.next)
	x.chains = chains{}
}
