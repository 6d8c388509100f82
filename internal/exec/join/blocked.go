package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Blocked is a block nested loop join of each partition of its first input with each of the second.
// It serves the cartesian product, and the nested loop whose broadcast side is too large to hold.
// A side that returns rows by themselves needs the other to have one partition.
type Blocked struct {
	exec.NopCloser

	localJoin
	inputs           [2]exec.Source
	secondPartitions int
	buildSide        int
}

// NewBlocked returns the operator, which takes its blocks from the build side if the join allows.
func NewBlocked(r exec.Resources, spec *Spec, inputs [2]exec.Source, secondPartitions, buildSide int) *Blocked {
	return &Blocked{
		localJoin:        localJoin{resources: r, spec: spec},
		inputs:           inputs,
		secondPartitions: secondPartitions,
		buildSide:        buildSide,
	}
}

// Run implements exec.Operator.
func (j *Blocked) Run(ctx context.Context, partition int, emit vector.Emit) error {
	sources := [2]source{
		sourceOf(j.inputs[0], partition/j.secondPartitions),
		sourceOf(j.inputs[1], partition%j.secondPartitions),
	}
	return j.joinByBlocks(ctx, sources, j.buildSide, emit)
}

// joinByBlocks joins sources of any size, by building on one block of a side at a time and probing
// it with all of the other side.
//
// A block sees every row that it could pair with, so it can tell which of its own rows are matched,
// and nothing need be remembered from one block to the next. So the blocks come from the side that
// returns rows by themselves, and if both do, each side has its turn.
func (j *localJoin) joinByBlocks(ctx context.Context, sources [2]source, side int, emit vector.Emit) error {
	if j.spec.returns(side) == NoRows && j.spec.returns(1-side) != NoRows {
		side = 1 - side
	}
	if err := j.eachBlock(ctx, sources, side, j.spec.findsPairs(), emit); err != nil {
		return err
	}
	if j.spec.returns(1-side) == NoRows {
		return nil
	}
	return j.eachBlock(ctx, sources, 1-side, false, emit)
}

// eachBlock runs a pass for each block of the build side.
func (j *localJoin) eachBlock(
	ctx context.Context, sources [2]source, buildSide int, withPairs bool, emit vector.Emit,
) error {
	w, err := j.workspace(buildSide)
	if err != nil {
		return err
	}
	joinBlock := func() error {
		j.resources.Events.Add("blocks")
		pass := passSpec{pairs: withPairs, build: j.spec.returns(buildSide)}
		return w.runPass(ctx, pass, sources[1-buildSide], emit)
	}
	err = w.loader.run(ctx, sources[buildSide], func(b *vector.Batch) error {
		for from := 0; ; {
			to := w.loader.fitting(from, j.tableLimit())
			if err := w.loader.append(from, to); err != nil {
				return err
			}
			if to == b.Len {
				return nil
			}
			if err := joinBlock(); err != nil {
				return err
			}
			from = to
		}
	})
	if err != nil || w.table.rows == 0 {
		return err
	}
	return joinBlock()
}
