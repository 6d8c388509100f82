package physical

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// minSkewBytes is the least that the auto planner finds worth splitting.
const minSkewBytes = 256 << 10

// splitSkew cuts each skewed partition of a shuffled join into pieces, each of which meets all of
// the other side's partition.
//
// A piece cannot tell which rows of the other side matched no piece at all. Spark therefore splits
// only a side whose other returns no rows by themselves. The auto planner adds one more task, which
// finds no pairs and returns just those rows.
func (p *Planner) splitSkew(n *Node, j *Join) *adaptation {
	exchanges := [2]*Node{measured(n, plan.Left), measured(n, plan.Right)}
	if !p.config.Adaptive.SkewJoin || j.Movement != Shuffle || j.Parts != nil || exchanges[0] == nil || exchanges[1] == nil ||
		!exchanges[0].Required || !exchanges[1].Required {
		return nil
	}
	sizes := [2][]int64{bytesOf(exchanges[0].Written()), bytesOf(exchanges[1].Written())}
	total := exchanges[0].Written().Total().Bytes + exchanges[1].Written().Total().Bytes
	pieces := [2][]int{p.skewPieces(j, plan.Left, sizes[0], total), p.skewPieces(j, plan.Right, sizes[1], total)}

	both, skewed := make([]int64, len(sizes[0])), map[int]bool{}
	var largest int64
	for i := range both {
		both[i] = sizes[0][i] + sizes[1][i]
		if j.Type != plan.Inner && j.Type != plan.Cross && min(pieces[0][i], pieces[1][i]) > 1 { // Only the larger is split.
			pieces[min(max(sizes[0][i]-sizes[1][i], 0), 1)][i] = 1
		}
		if !j.Type.ReturnsPairs() { // Every piece reads all of the right, and that is most of the work.
			pieces[0][i] = min(pieces[0][i], max(p.config.Threads, 2, int(sizes[0][i]/max(sizes[1][i], 1))))
		}
		if pieces[0][i]*pieces[1][i] > 1 {
			skewed[i], largest = true, max(largest, both[i])
		}
	}
	if len(skewed) == 0 {
		return nil
	}
	target := p.config.mergedBytes(total)
	if !p.config.Adaptive.Coalesce {
		target = -1
	}
	split := *j
	reads := [2]*ShuffleRead{{}, {}}
	ranges := mergeSmall(both, target, skewed)
	for _, r := range ranges {
		split.addTasks(reads, r, [2]int{pieces[0][r.From], pieces[1][r.From]})
	}
	inputs := make([]*Node, 2)
	for side, read := range reads {
		if read.How = "skewed"; len(ranges) < len(both) {
			read.How = "coalesced and skewed"
		}
		inputs[side] = p.node(read, exchanges[side])
	}
	return &adaptation{
		node: n.with(&split, inputs...),
		change: fmt.Sprintf("split %d skewed of %d partitions among %d tasks: the largest is %s and the median %s",
			len(skewed), len(both), len(split.Parts)-len(ranges)+len(skewed), formatBytes(float64(largest)), formatBytes(float64(median(both)))),
		// One task that outlasts all others together is worth another exchange.
		forced: p.config.Adaptive.ForceSkewJoin || p.config.isAuto() && largest > total/2 && p.config.Threads > 2,
	}
}

// skewPieces returns how many pieces each partition of a side is to be cut into.
func (p *Planner) skewPieces(j *Join, side plan.Side, sizes []int64, total int64) []int {
	a, threads := p.config.Adaptive, int64(p.config.Threads)
	evenShare := max(total/(tasksPerThread*threads), minSkewBytes/4)
	threshold, target := a.SkewThreshold.Or(max(2*evenShare, minSkewBytes)), a.AdvisoryBytes.Or(evenShare)
	needsExtraTask := j.returns(side.Other()) != join.NoRows
	if needsExtraTask && !a.SkewThreshold.Fixed { // That task reads the partition again.
		threshold = max(threshold, total/max(threads, 2))
	}
	allowed := !needsExtraTask && j.Type != plan.Existence || p.config.isAuto() && j.Type.ReturnsPairs() && j.Type != plan.LeftSingle
	middle := median(sizes)
	pieces := make([]int, len(sizes))
	for i, size := range sizes {
		pieces[i] = 1
		if allowed && size > threshold && float64(size) > a.SkewFactor*float64(middle) {
			pieces[i] = int(min((size-1)/max(target, middle, 1)+1, maxSkewPieces))
		}
	}
	return pieces
}

// maxSkewPieces keeps the tasks of a partition that is skewed on both sides, one for each pair of pieces, few enough.
const maxSkewPieces = 256

// addTasks adds the tasks that join a range of partitions, with each side in the given number of pieces.
func (j *Join) addTasks(reads [2]*ShuffleRead, r shuffle.Range, pieces [2]int) {
	add := func(part join.Part, piece, of [2]int) {
		j.Parts = append(j.Parts, part)
		for side, read := range reads {
			read.Ranges = append(read.Ranges, shuffle.Range{From: r.From, To: r.To, Piece: piece[side], Pieces: of[side]})
		}
	}
	part := join.Part{OmitRows: [2]bool{pieces[1] > 1, pieces[0] > 1}}
	for side, omitted := range part.OmitRows {
		if omitted && j.returns(plan.Side(side)) != join.NoRows {
			add(join.Part{OmitPairs: true, OmitRows: [2]bool{side != 0, side != 1}}, [2]int{}, [2]int{})
		}
	}
	for left := range pieces[0] {
		for right := range pieces[1] {
			add(part, [2]int{left, right}, pieces)
		}
	}
}
