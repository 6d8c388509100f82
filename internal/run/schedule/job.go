package schedule

import (
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/physical"
)

// A Job is a stage to run, as a number of tasks.
type Job struct {
	Root  *physical.Node
	Owner *physical.Node // whose metrics include the sink's: the exchange above the root, a limit, or the root
	Tasks int            // one for each partition of the root, or fewer for a write

	stores map[int]*Store `wire:"-"`
}

// A Span is the tasks, or the partitions, numbered [From, To).
type Span struct{ From, To int }

// Scaled returns the partitions that become the span when so many are merged into so few.
func (s Span) Scaled(many, few int) Span { return Span{s.From * many / few, s.To * many / few} }

// newJob returns the job that has a task for each partition of the root.
func (e *Execution) newJob(root, owner *physical.Node) *Job {
	return &Job{Root: root, Owner: owner, Tasks: root.Partitioning.Count, stores: e.stores}
}

// fragment returns the job with no more of the plan than its own stage.
func (j *Job) fragment() Job {
	fragment := *j
	fragment.Root = j.Root.Fragment()
	fragment.Owner = fragment.Root
	if j.Owner != j.Root {
		fragment.Owner = &physical.Node{ID: j.Owner.ID, Columns: j.Owner.Columns}
	}
	return fragment
}

// Store returns a store that the job reads.
func (j *Job) Store(id int) *Store { return j.stores[id] }

// Reads returns what some tasks read of each store, by ID.
func (j *Job) Reads(tasks Span) map[int][]shuffle.Range {
	reads := map[int][]shuffle.Range{}
	for _, id := range j.sharedStores() {
		reads[id] = []shuffle.Range{{To: j.stores[id].Partitions()}}
	}
	j.walkLeaves(tasks, func(leaf *physical.Node, partitions Span) {
		if id, ranges := storeRangesOf(leaf, partitions); ranges != nil {
			reads[id] = append(reads[id], ranges...)
		}
	})
	return reads
}

// SharedBytes returns the size of the stores that all tasks read whole.
func (j *Job) SharedBytes() (bytes int64) {
	for _, id := range j.sharedStores() {
		bytes += j.stores[id].Total().Bytes
	}
	return bytes
}

// TaskBytes returns about how much a task reads, apart from SharedBytes.
func (j *Job) TaskBytes(task int) (bytes float64) {
	const bytesPerNumber = 8
	j.walkLeaves(Span{task, task + 1}, func(leaf *physical.Node, partitions Span) {
		switch op := leaf.Op.(type) {
		case *physical.Scan:
			bytes += scanBytes(op, partitions)
		case *physical.Range:
			bytes += bytesPerNumber * float64(op.Count) * float64(partitions.To-partitions.From) / float64(op.Slices)
		}
		id, ranges := storeRangesOf(leaf, partitions)
		for _, r := range ranges {
			for partition := r.From; partition < r.To; partition++ {
				bytes += float64(j.stores[id].Size(partition).Bytes) / float64(max(r.Pieces, 1))
			}
		}
	})
	return bytes
}

// sharedStores returns the IDs of the stores from which the stage builds a broadcast table or a runtime filter.
func (j *Job) sharedStores() (ids []int) {
	j.Root.WalkStage(func(n *physical.Node) {
		if id, ok := sharedStoreOf(n); ok {
			ids = append(ids, id)
		}
	})
	return ids
}

// storeRangesOf returns the store that a leaf reads, and its ranges for some of the leaf's partitions.
// A leaf that reads no store has no ranges.
func storeRangesOf(leaf *physical.Node, partitions Span) (store int, ranges []shuffle.Range) {
	switch op := leaf.Op.(type) {
	case *physical.Exchange:
		return op.Output.Store, []shuffle.Range{{From: partitions.From, To: partitions.To}}
	case *physical.ShuffleRead:
		return leaf.Inputs[0].Written().Store, op.Ranges[partitions.From:partitions.To]
	}
	return 0, nil
}
