package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Shuffled joins each partition of one input with the same partition of the other, through a hash
// table. When a partition does not fit in its share of memory it steps down:
//
//  1. it builds on the other side, if that is smaller;
//  2. it partitions both sides again under another seed, with a key that dominates set apart;
//  3. it joins what cannot be partitioned, a single key, block by block.
type Shuffled struct {
	exec.NopCloser
	private
	inputs [2]exec.Source
	build  int
	// swapFreely lets it build on the other side also when that is merely much smaller.
	swapFreely bool
}

// NewShuffled returns the operator. Both inputs must be partitioned alike by their keys.
func NewShuffled(r exec.Resources, spec *Spec, inputs [2]exec.Source, build int, swapFreely bool) *Shuffled {
	return &Shuffled{private: private{resources: r, spec: new(*spec)}, inputs: inputs, build: build, swapFreely: swapFreely}
}

const (
	// fanOut is how many parts a partition is split into. The part after them is for a dominant key.
	fanOut = 16
	// maxDepth is past any real input: each level divides by fanOut or sets a key apart.
	maxDepth = 8
	// swapRatio is how much smaller the other side must be to be built by choice.
	swapRatio = 4
)

// Run implements exec.Operator.
func (j *Shuffled) Run(ctx context.Context, partition int, emit vector.Emit) error {
	j.spec.enter(partition)
	return j.join(ctx, [2]source{sourceOf(j.inputs[0], partition), sourceOf(j.inputs[1], partition)}, 0, emit)
}

func (j *Shuffled) join(ctx context.Context, sources [2]source, depth int, emit vector.Emit) error {
	if j.returnsNothing(sources) {
		return nil
	}
	side, fits := j.chooseSide(sources)
	if side != j.build {
		j.resources.Events.Add("partitions built on the other side")
	}
	if !fits && depth == maxDepth {
		return j.byBlocks(ctx, sources, side, emit)
	}
	w, err := j.workspace(side)
	if err != nil {
		return err
	}
	var overflow *split
	defer func() {
		if overflow != nil {
			overflow.close()
		}
	}()
	load := func(b *vector.Batch) error {
		if overflow != nil { // An earlier piece of the same batch did not fit.
			return overflow.write(side, b)
		}
		if fits || w.loader.fitting(0, j.tableLimit()) == b.Len {
			return w.loader.append(0, b.Len)
		}
		var err error
		if overflow, err = newSplit(j.resources, j.spec, depth); err != nil {
			return err
		}
		return overflow.start(side, w, b)
	}
	err = sources[side].run(ctx, func(b *vector.Batch) error {
		if overflow != nil {
			return overflow.write(side, b)
		}
		return w.loader.each(b, load)
	})
	switch {
	case err != nil:
		return err
	case overflow == nil:
		return w.pass(ctx, j.spec.wholeDuty(side), sources[1-side], emit)
	}
	return j.joinParts(ctx, overflow, side, sources[1-side], emit)
}

// returnsNothing reports whether an empty side leaves nothing to return of the other.
func (j *Shuffled) returnsNothing(sources [2]source) bool {
	for side, s := range sources {
		if other := j.spec.returns(1 - side); s.sized && s.size.Rows == 0 && (other == NoRows || other == Matched) {
			return true
		}
	}
	return false
}

// chooseSide returns the side to build, and whether it is known to fit.
func (j *Shuffled) chooseSide(sources [2]source) (side int, fits bool) {
	side = j.build
	if !sources[side].sized {
		return side, false
	}
	bytes := j.spec.Sides[side].TableBytes(sources[side].size)
	if other := 1 - side; sources[other].sized {
		otherBytes := j.spec.Sides[other].TableBytes(sources[other].size)
		if bytes > j.tableLimit() && otherBytes < bytes || j.swapFreely && bytes > vector.BatchBytes && otherBytes*swapRatio < bytes {
			side, bytes = other, otherBytes
		}
	}
	if j.spec.Sides[side].computesText() {
		return side, false
	}
	return side, bytes <= j.tableLimit() && sources[side].size.Rows <= maxTableRows
}

// joinParts splits the probe side as the build side was, and joins the parts.
func (j *Shuffled) joinParts(ctx context.Context, s *split, side int, probe source, emit vector.Emit) error {
	j.resources.Events.Add("partitions split again")
	if err := probe.run(ctx, func(b *vector.Batch) error { return s.write(1-side, b) }); err != nil {
		return err
	}
	for part := range fanOut + 1 {
		depth := s.depth + 1
		if part == fanOut {
			depth = maxDepth
		}
		if err := j.join(ctx, s.sources(part), depth, emit); err != nil {
			return err
		}
		s.release(part)
	}
	return nil
}
