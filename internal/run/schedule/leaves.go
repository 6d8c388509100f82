package schedule

import (
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// walkLeaves visits the leaves of a job, each with those of its partitions that the tasks read.
// It passes over the build side of a broadcast table, which all tasks read whole.
func (j *Job) walkLeaves(tasks Span, visit func(leaf *physical.Node, partitions Span)) {
	walkLeaves(j.Root, tasks.Scaled(j.Root.Partitioning.Count, j.Tasks), visit)
}

// isLeaf reports whether a node gets no rows from another operator of its stage.
func isLeaf(n *physical.Node) bool {
	return len(n.Inputs) == 0 || len(n.Inputs) == 1 && readsStore(n, 0)
}

func walkLeaves(n *physical.Node, s Span, visit func(*physical.Node, Span)) {
	if s.From >= s.To {
		return
	}
	if isLeaf(n) {
		visit(n, s)
		return
	}
	switch op := n.Op.(type) {
	case *physical.Union:
		for _, branch := range n.Inputs {
			count := branch.Partitioning.Count
			walkLeaves(branch, Span{max(s.From, 0), min(s.To, count)}, visit)
			s = Span{s.From - count, s.To - count}
		}
	case *physical.Coalesce:
		walkLeaves(n.Inputs[0], s.Scaled(n.Inputs[0].Partitioning.Count, n.Partitioning.Count), visit)
	case *physical.Join:
		for side, input := range n.Inputs {
			walkLeaves(input, sideSpan(n, op, plan.Side(side), s), visit)
		}
	default:
		for _, input := range n.Inputs {
			if op.Traits().OwnPartitions { // It may read any partition.
				s = Span{To: input.Partitioning.Count}
			}
			walkLeaves(input, s, visit)
		}
	}
}

// sideSpan returns the partitions of one side that some partitions of a join read.
func sideSpan(n *physical.Node, j *physical.Join, side plan.Side, s Span) Span {
	if j.HoldsTable() && side == j.Build {
		return Span{}
	}
	if !j.Rereads() {
		return Span{s.From, min(s.To, n.Inputs[side].Partitioning.Count)} // A last partition reads nothing.
	}
	// Partition p pairs the left's p / rights with the right's p % rights.
	rights := n.Inputs[plan.Right].Partitioning.Count
	lefts := Span{s.From / rights, (s.To-1)/rights + 1}
	switch {
	case side == plan.Left:
		return lefts
	case lefts.To-lefts.From == 1:
		return Span{s.From % rights, (s.To-1)%rights + 1}
	default:
		return Span{To: rights}
	}
}
