package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A source is the rows of one side that are to be joined. It can be run again.
type source struct {
	run   func(ctx context.Context, emit vector.Emit) error
	size  shuffle.Size
	sized bool
}

// A Sized operator knows how much a partition holds before it is run.
type Sized interface {
	Size(partition int) (size shuffle.Size, known bool)
}

func sourceOf(input exec.Source, partition int) source {
	s := source{run: func(ctx context.Context, emit vector.Emit) error { return input.Run(ctx, partition, emit) }}
	if sized, ok := input.(Sized); ok {
		s.size, s.sized = sized.Size(partition)
	}
	return s
}

// A workspace is one worker's own table over one side, which it fills and probes again and again.
type workspace struct {
	table  *table
	loader *loader
	index  index
	joiner *joiner
	arenas []*vector.Arena
	events exec.Events
	stop   exec.Stop
}

func newWorkspace(r exec.Resources, spec *Spec, side int) (w *workspace, err error) {
	t := newTable(r.Account, &spec.Sides[side])
	w = &workspace{table: t, index: newIndex(r, spec, t, side), arenas: []*vector.Arena{r.NewArena()}, events: r.Events}
	if w.loader, err = newLoader(r, t, &spec.Sides[side]); err != nil {
		return nil, err
	}
	w.joiner, err = newJoiner(r, spec, t, side, w.index.newFinder(r))
	return w, err
}

// pass indexes the rows that have been loaded, probes them with the source, and drops them.
func (w *workspace) pass(ctx context.Context, d duty, probe source, emit vector.Emit) error {
	if err := w.table.seal(); err != nil {
		return err
	}
	if err := w.index.build(ctx, w.arenas); err != nil {
		return err
	}
	if w.table.rows > 0 {
		w.events.Add(w.index.describe() + " tables")
	}
	if err := w.joiner.begin(d); err != nil {
		return err
	}
	if err := probeAll(ctx, w.joiner, probe, &w.stop, emit); err != nil {
		return err
	}
	if err := w.joiner.finish(ctx, emit); err != nil {
		return err
	}
	return w.loader.empty()
}

// probeAll probes with the source's batches for as long as they can change the result.
func probeAll(ctx context.Context, j *joiner, probe source, stop *exec.Stop, emit vector.Emit) error {
	if j.settled() {
		return nil
	}
	return stop.Swallow(probe.run(ctx, func(b *vector.Batch) error {
		if err := j.probe(ctx, b, emit); err != nil || !j.settled() {
			return err
		}
		return stop
	}))
}

func (w *workspace) free() error {
	w.table.free()
	w.index.free()
	return w.loader.empty()
}

// A private joins two sources within one worker's share of memory, with either as the table.
type private struct {
	resources  exec.Resources
	spec       *Spec
	workspaces [2]*workspace
}

// tableLimit is the most that a table may hold. Its blocks grow by doubling, so they can take twice that.
func (p *private) tableLimit() int64 { return p.resources.Share / 2 }

// workspace returns the empty workspace of a side, and takes the memory of the other's.
func (p *private) workspace(side int) (w *workspace, err error) {
	if other := p.workspaces[1-side]; other != nil {
		if err := other.free(); err != nil {
			return nil, err
		}
	}
	if w = p.workspaces[side]; w != nil {
		return w, w.loader.empty()
	}
	if w, err = newWorkspace(p.resources, p.spec, side); err == nil {
		p.workspaces[side] = w
	}
	return w, err
}

// byBlocks joins sources of any size, by holding one block of a side at a time and passing all of
// the other side over it.
//
// A block sees every row that it could pair with, so it can tell which of its own rows are matched,
// and nothing need be remembered from one block to the next. So the blocks come from the side that
// returns rows by themselves, and if both do, each side has its turn.
func (p *private) byBlocks(ctx context.Context, sources [2]source, side int, emit vector.Emit) error {
	if p.spec.returns(side) == NoRows && p.spec.returns(1-side) != NoRows {
		side = 1 - side
	}
	if err := p.eachBlock(ctx, sources, side, p.spec.findsPairs(), emit); err != nil || p.spec.returns(1-side) == NoRows {
		return err
	}
	return p.eachBlock(ctx, sources, 1-side, false, emit)
}

func (p *private) eachBlock(ctx context.Context, sources [2]source, side int, pairs bool, emit vector.Emit) error {
	w, err := p.workspace(side)
	if err != nil {
		return err
	}
	pass := func() error {
		p.resources.Events.Add("blocks")
		return w.pass(ctx, duty{pairs: pairs, table: p.spec.returns(side)}, sources[1-side], emit)
	}
	err = w.loader.run(ctx, sources[side], func(b *vector.Batch) error {
		for from := 0; ; {
			to := w.loader.fitting(from, p.tableLimit())
			if err := w.loader.append(from, to); err != nil || to == b.Len {
				return err
			}
			if err := pass(); err != nil {
				return err
			}
			from = to
		}
	})
	if err != nil || w.table.rows == 0 {
		return err
	}
	return pass()
}

// A Blocked joins each partition of its first input with each of the second, block by block.
// It is the cartesian product, and the nested loop whose broadcast side is too large to hold.
// A side that returns rows by themselves needs the other to have one partition.
type Blocked struct {
	exec.NopCloser
	private
	inputs           [2]exec.Source
	secondPartitions int
	build            int
}

// NewBlocked returns the operator, which takes its blocks from the build side if the join allows.
func NewBlocked(r exec.Resources, spec *Spec, inputs [2]exec.Source, secondPartitions, build int) *Blocked {
	return &Blocked{private: private{resources: r, spec: spec}, inputs: inputs, secondPartitions: secondPartitions, build: build}
}

// Run implements exec.Operator.
func (j *Blocked) Run(ctx context.Context, partition int, emit vector.Emit) error {
	sources := [2]source{sourceOf(j.inputs[0], partition/j.secondPartitions), sourceOf(j.inputs[1], partition%j.secondPartitions)}
	return j.byBlocks(ctx, sources, j.build, emit)
}
