package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Shuffled is a grace hash join: it joins each partition of one input with the same partition of the other,
// through a table of its own. When a partition does not fit in its share of memory it steps down:
//
//  1. it builds on the other side, if that is smaller;
//  2. it partitions both sides again under another seed, with a key that dominates set apart;
//  3. it joins what cannot be partitioned, a single key, block by block.
type Shuffled struct {
	exec.NopCloser

	localJoin
	inputs    [2]exec.Source
	buildSide int // the planner's choice
	// swapFreely lets it build on the other side also when that is merely much smaller.
	swapFreely bool
}

// NewShuffled returns the operator. Both inputs must be partitioned alike by their keys.
func NewShuffled(r exec.Resources, spec *Spec, inputs [2]exec.Source, buildSide int, swapFreely bool) *Shuffled {
	return &Shuffled{
		localJoin:  localJoin{resources: r, spec: new(*spec)},
		inputs:     inputs,
		buildSide:  buildSide,
		swapFreely: swapFreely,
	}
}

const (
	// maxDepth is how often rows are partitioned again before they are joined by blocks.
	// It is past any real input: each level divides by fanOut or sets a key apart.
	maxDepth = 8
	// swapRatio is how much smaller the other side must be to be built by choice.
	swapRatio = 4
)

// Run implements exec.Operator.
func (j *Shuffled) Run(ctx context.Context, partition int, emit vector.Emit) error {
	j.spec.enter(partition)
	sources := [2]source{sourceOf(j.inputs[0], partition), sourceOf(j.inputs[1], partition)}
	return j.join(ctx, sources, 0, emit)
}

// join joins sources that have been partitioned again depth times.
func (j *Shuffled) join(ctx context.Context, sources [2]source, depth int, emit vector.Emit) error {
	if j.returnsNothing(sources) {
		return nil
	}
	side := j.chooseBuildSide(sources)
	if side != j.buildSide {
		j.resources.Events.Add("partitions built on the other side")
	}
	fits := j.isSureToFit(side, sources[side])
	if !fits && depth == maxDepth {
		return j.joinByBlocks(ctx, sources, side, emit)
	}
	w, err := j.workspace(side)
	if err != nil {
		return err
	}
	build := graceBuild{join: &j.localJoin, workspace: w, side: side, depth: depth, isSureToFit: fits}
	defer build.close()
	if err := sources[side].run(ctx, build.add); err != nil {
		return err
	}
	if build.overflow != nil {
		return j.joinParts(ctx, build.overflow, side, sources[1-side], emit)
	}
	return w.runPass(ctx, j.spec.wholePass(side), sources[1-side], emit)
}

// returnsNothing reports whether an empty side leaves nothing to return of the other.
func (j *Shuffled) returnsNothing(sources [2]source) bool {
	for side, s := range sources {
		isEmpty := s.sized && s.size.Rows == 0
		other := j.spec.returns(1 - side)
		if isEmpty && (other == NoRows || other == Matched) {
			return true
		}
	}
	return false
}

// chooseBuildSide returns the planner's build side, unless the measured sizes speak for the other.
func (j *Shuffled) chooseBuildSide(sources [2]source) int {
	planned := j.buildSide
	other := 1 - planned
	if !sources[planned].sized || !sources[other].sized {
		return planned
	}
	bytes := j.spec.Sides[planned].TableBytes(sources[planned].size)
	otherBytes := j.spec.Sides[other].TableBytes(sources[other].size)
	if bytes > j.tableLimit() && otherBytes < bytes {
		return other
	}
	if j.swapFreely && bytes > vector.BatchBytes && otherBytes*swapRatio < bytes {
		return other
	}
	return planned
}

// isSureToFit reports whether the size of a side's source shows that one table can hold it.
func (j *Shuffled) isSureToFit(side int, s source) bool {
	if !s.sized || j.spec.Sides[side].computesText() {
		return false
	}
	return j.spec.Sides[side].TableBytes(s.size) <= j.tableLimit() && s.size.Rows <= maxTableRows
}

// joinParts partitions the probe side as the build side was, and joins the parts.
func (j *Shuffled) joinParts(ctx context.Context, p *repartition, buildSide int, probe source, emit vector.Emit) error {
	j.resources.Events.Add("partitions split again")
	err := probe.run(ctx, func(b *vector.Batch) error { return p.write(1-buildSide, b) })
	if err != nil {
		return err
	}
	for part := range fanOut + 1 {
		depth := p.depth + 1
		if part == dominantPart {
			depth = maxDepth // No seed would divide it.
		}
		if err := j.join(ctx, p.sources(part), depth, emit); err != nil {
			return err
		}
		p.release(part)
	}
	return nil
}

// A graceBuild loads a build side into a workspace's table until that is full. From then on
// all of the side, with the rows that were in the table, goes to a repartition.
type graceBuild struct {
	join        *localJoin
	workspace   *workspace
	side, depth int
	isSureToFit bool
	overflow    *repartition // nil while all rows fit
}

func (g *graceBuild) add(b *vector.Batch) error {
	if g.overflow != nil {
		return g.overflow.write(g.side, b)
	}
	return g.workspace.loader.each(b, g.addPiece)
}

// addPiece adds the loader's current batch.
func (g *graceBuild) addPiece(b *vector.Batch) (err error) {
	if g.overflow != nil { // An earlier piece of the same batch did not fit.
		return g.overflow.write(g.side, b)
	}
	loader := g.workspace.loader
	if g.isSureToFit || loader.fitting(0, g.join.tableLimit()) == b.Len {
		return loader.append(0, b.Len)
	}
	g.overflow, err = newRepartition(g.join.resources, g.join.spec, g.depth)
	if err != nil {
		return err
	}
	return g.overflow.takeOver(g.side, g.workspace, b)
}

func (g *graceBuild) close() {
	if g.overflow != nil {
		g.overflow.close()
	}
}
