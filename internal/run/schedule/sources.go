package schedule

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// walkSources visits the leaves of a job, each with those of its partitions that the tasks read.
// It passes over what every task reads whole.
func (j job) walkSources(tasks span, visit func(leaf *physical.Node, partitions span)) {
	walkSources(j.root, tasks.scaled(j.root.Partitioning.Count, j.tasks), visit)
}

// scaled returns the partitions that become the span when so many are merged into so few.
func (s span) scaled(many, few int) span { return span{s.From * many / few, s.To * many / few} }

func walkSources(n *physical.Node, s span, visit func(*physical.Node, span)) {
	if s.From >= s.To {
		return
	}
	if len(n.Inputs) == 0 || n.IsExchange() {
		visit(n, s)
		return
	}
	switch op := n.Op.(type) {
	case *physical.ShuffleRead:
		visit(n, s)
	case *physical.Union:
		for _, branch := range n.Inputs {
			count := branch.Partitioning.Count
			walkSources(branch, span{max(s.From, 0), min(s.To, count)}, visit)
			s = span{s.From - count, s.To - count}
		}
	case *physical.Coalesce:
		walkSources(n.Inputs[0], s.scaled(n.Inputs[0].Partitioning.Count, n.Partitioning.Count), visit)
	case *physical.Join:
		for side, input := range n.Inputs {
			walkSources(input, sideSpan(n, op, plan.Side(side), s), visit)
		}
	default:
		walkSources(n.Inputs[0], s, visit)
	}
}

func sideSpan(n *physical.Node, j *physical.Join, side plan.Side, s span) span {
	rights := n.Inputs[plan.Right].Partitioning.Count
	switch lefts := (span{s.From / rights, (s.To-1)/rights + 1}); {
	case j.HoldsTable() && side == j.Build:
		return span{}
	case !j.Rereads():
		return span{s.From, min(s.To, n.Inputs[side].Partitioning.Count)}
	case side == plan.Left:
		return lefts
	case lefts.To-lefts.From == 1:
		return span{s.From % rights, (s.To-1)%rights + 1}
	}
	return span{To: rights}
}

// rangesOf returns the store that a leaf reads, and its ranges for some of the leaf's partitions. Other leaves have none.
func rangesOf(leaf *physical.Node, s span) (store int, ranges []shuffle.Range) {
	switch op := leaf.Op.(type) {
	case *physical.Exchange:
		return op.Output.Store, []shuffle.Range{{From: s.From, To: s.To}}
	case *physical.ShuffleRead:
		return leaf.Inputs[0].Written().Store, op.Ranges[s.From:s.To]
	}
	return 0, nil
}

func splitsOf(scan *physical.Scan, partitions span) []dataset.Split {
	first, _ := scan.SplitsOf(partitions.From)
	_, end := scan.SplitsOf(partitions.To - 1)
	return scan.Splits[min(first, end):end]
}

// filesOf returns the places, in its table, of the files that some tasks of a job read in a scan.
func (j job) filesOf(scan *physical.Node, tasks span) (files []int) {
	j.walkSources(tasks, func(leaf *physical.Node, s span) {
		if leaf == scan {
			for _, split := range splitsOf(scan.Op.(*physical.Scan), s) {
				files = append(files, split.File)
			}
		}
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// wholeStores returns those from which every task builds a table or a filter.
func (j job) wholeStores() (ids []int) {
	j.root.WalkStage(func(n *physical.Node) {
		switch op := n.Op.(type) {
		case *physical.RuntimeFilter:
			ids = append(ids, op.Store)
		case *physical.Join:
			if op.HoldsTable() {
				ids = append(ids, n.Inputs[op.Build].Written().Store)
			}
		}
	})
	return ids
}

// readsOf returns what some tasks of a job read of each store.
func (e *Execution) readsOf(j job, tasks span) map[int][]shuffle.Range {
	reads := map[int][]shuffle.Range{}
	for _, id := range j.wholeStores() {
		reads[id] = []shuffle.Range{{To: e.stores[id].Partitions()}}
	}
	j.walkSources(tasks, func(leaf *physical.Node, s span) {
		if id, ranges := rangesOf(leaf, s); ranges != nil {
			reads[id] = append(reads[id], ranges...)
		}
	})
	return reads
}

// bytesOf returns about how much a task of a job reads, apart from what all of them do.
func (e *Execution) bytesOf(j job, task int) (bytes float64) {
	j.walkSources(span{task, task + 1}, func(leaf *physical.Node, s span) {
		switch op := leaf.Op.(type) {
		case *physical.Scan:
			for _, split := range splitsOf(op, s) {
				bytes += float64(max(split.RawBytes, split.Bytes, split.Rows))
			}
		case *physical.Range:
			bytes += 8 * float64(op.Count) * float64(s.To-s.From) / float64(op.Slices)
		}
		id, ranges := rangesOf(leaf, s)
		for _, r := range ranges {
			for p := r.From; p < r.To; p++ {
				bytes += float64(e.stores[id].Size(p).Bytes) / float64(max(r.Pieces, 1))
			}
		}
	})
	return bytes
}
