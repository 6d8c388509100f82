package physical

import (
	"fmt"
	"slices"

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
	if !p.config.Adaptive.SkewJoin || j.Movement != Shuffle || j.Parts != nil {
		return nil
	}
	var exchanges [2]*Node
	for side := range exchanges {
		exchanges[side] = measured(n, plan.Side(side))
		if exchanges[side] == nil || !exchanges[side].Required {
			return nil
		}
	}
	s := p.findSkew(j, exchanges)
	if len(s.skewed) == 0 {
		return nil
	}
	target := p.config.mergedBytes(s.total)
	if !p.config.Adaptive.Coalesce {
		target = -1 // Every partition passes that, and so stays alone.
	}
	ranges := mergeSmall(s.sizes, target, s.skewed)
	how := "skewed"
	if len(ranges) < len(s.sizes) {
		how = "coalesced and skewed"
	}
	split := *j
	reads := [2]*ShuffleRead{{How: how}, {How: how}}
	for _, r := range ranges {
		split.addTasks(reads, r, s.pieces[r.From])
	}
	left := p.node(reads[plan.Left], exchanges[plan.Left])
	right := p.node(reads[plan.Right], exchanges[plan.Right])

	skewedTasks := len(split.Parts) - len(ranges) + len(s.skewed)
	change := fmt.Sprintf("split %d skewed of %d partitions among %d tasks: the largest is %s and the median %s",
		len(s.skewed), len(s.sizes), skewedTasks,
		formatBytes(float64(s.largest)), formatBytes(float64(median(s.sizes))))
	// One task that outlasts all others together is worth another exchange.
	dominates := p.config.isAuto() && s.largest > s.total/2 && p.config.Threads > 2
	forced := p.config.Adaptive.ForceSkewJoin || dominates
	return &adaptation{node: n.with(&split, left, right), change: change, forced: forced}
}

// A skew is how the partitions of a join are to be split.
type skew struct {
	sizes  []int64  // of each partition, both sides together
	pieces [][2]int // of each partition, by side
	total  int64

	skewed  map[int]bool // the partitions that have several pieces
	largest int64        // of those
}

func (p *Planner) findSkew(j *Join, exchanges [2]*Node) skew {
	s := skew{skewed: map[int]bool{}}
	for _, exchange := range exchanges {
		s.total += exchange.Written().Total().Bytes
	}
	leftSizes := bytesOf(exchanges[plan.Left].Written())
	rightSizes := bytesOf(exchanges[plan.Right].Written())
	leftPieces := p.skewPieces(j, plan.Left, leftSizes, s.total)
	rightPieces := p.skewPieces(j, plan.Right, rightSizes, s.total)
	for i := range leftSizes {
		pieces := p.limitPieces(j, [2]int{leftPieces[i], rightPieces[i]}, leftSizes[i], rightSizes[i])
		s.pieces = append(s.pieces, pieces)
		s.sizes = append(s.sizes, leftSizes[i]+rightSizes[i])
		if pieces != [2]int{1, 1} {
			s.skewed[i] = true
			s.largest = max(s.largest, s.sizes[i])
		}
	}
	return s
}

// limitPieces returns the pieces of one partition, given what each side would have by itself.
func (p *Planner) limitPieces(j *Join, pieces [2]int, leftBytes, rightBytes int64) [2]int {
	isInner := j.Type == plan.Inner || j.Type == plan.Cross
	if !isInner && pieces[plan.Left] > 1 && pieces[plan.Right] > 1 { // Only the larger side is split.
		if leftBytes > rightBytes {
			pieces[plan.Right] = 1
		} else {
			pieces[plan.Left] = 1
		}
	}
	if !j.Type.ReturnsPairs() { // Every piece reads all of the right, and that is most of the work.
		ratio := int(leftBytes / max(rightBytes, 1))
		pieces[plan.Left] = min(pieces[plan.Left], max(p.config.Threads, 2, ratio))
	}
	return pieces
}

// skewPieces returns how many pieces each partition of a side is to be cut into. Total is the bytes of both sides.
func (p *Planner) skewPieces(j *Join, side plan.Side, sizes []int64, total int64) []int {
	adaptive := p.config.Adaptive
	threads := int64(p.config.Threads)
	evenShare := max(total/(tasksPerThread*threads), minSkewBytes/4)
	threshold := adaptive.SkewThreshold.Or(max(2*evenShare, minSkewBytes))
	needsExtraTask := j.returns(side.Other()) != join.NoRows
	if needsExtraTask && !adaptive.SkewThreshold.Fixed { // That task reads the partition again.
		threshold = max(threshold, total/max(threads, 2))
	}
	sparkSplits := !needsExtraTask && j.Type != plan.Existence
	autoSplits := p.config.isAuto() && j.Type.ReturnsPairs() && j.Type != plan.LeftSingle

	middle := median(sizes)
	target := max(adaptive.AdvisoryBytes.Or(evenShare), middle, 1)
	pieces := make([]int, len(sizes))
	for i, size := range sizes {
		pieces[i] = 1
		isSkewed := size > threshold && float64(size) > adaptive.SkewFactor*float64(middle)
		if isSkewed && (sparkSplits || autoSplits) {
			pieces[i] = int(min((size-1)/target+1, maxSkewPieces))
		}
	}
	return pieces
}

// median returns the middle one of the sizes.
func median(sizes []int64) int64 { return slices.Sorted(slices.Values(sizes))[len(sizes)/2] }

// maxSkewPieces keeps the tasks of a partition that is skewed on both sides, one for each pair of pieces, few enough.
const maxSkewPieces = 256

// addTasks adds the tasks that join a range of partitions, with each side in the given number of pieces.
func (j *Join) addTasks(reads [2]*ShuffleRead, r shuffle.Range, pieces [2]int) {
	add := func(part join.Part, piece, of [2]int) {
		j.Parts = append(j.Parts, part)
		for side, read := range reads {
			span := shuffle.Range{From: r.From, To: r.To, Piece: piece[side], Pieces: of[side]}
			read.Ranges = append(read.Ranges, span)
		}
	}
	// A task that sees only a piece of one side cannot tell which rows of the other are unmatched.
	part := join.Part{OmitRows: [2]bool{pieces[plan.Right] > 1, pieces[plan.Left] > 1}}
	for side, omitted := range part.OmitRows {
		if omitted && j.returns(plan.Side(side)) != join.NoRows {
			// So one more task reads both sides whole, and returns only those rows.
			onlyRows := join.Part{OmitPairs: true, OmitRows: [2]bool{true, true}}
			onlyRows.OmitRows[side] = false
			add(onlyRows, [2]int{}, [2]int{})
		}
	}
	for left := range pieces[plan.Left] {
		for right := range pieces[plan.Right] {
			add(part, [2]int{left, right}, pieces)
		}
	}
}
