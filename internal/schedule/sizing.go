package schedule

import "github.com/dovetail/dovetail/internal/physical"

// workerBytes is the least memory that makes another worker worth starting.
const workerBytes = 24 << 20

// MinMemory is the smallest budget: room for one worker, and for what the stages before it left.
const MinMemory = 32 << 20

// RemoteBufferBytes returns how much one open file of an object store may hold: an eighth of a worker's
// memory, and no more than two of Spark's row groups.
func RemoteBufferBytes(memory int64, threads int) int64 {
	return min(max(memory/int64(threads), workerBytes)/8, 256<<20)
}

func (e *Execution) affordableWorkers(each int64) int {
	return int(max(min(int64(e.place.Threads), e.place.Memory/each), 1))
}

// workersFor returns how many workers a job starts with.
func (e *Execution) workersFor(j job, tasks span) int {
	// A worker holds a row a few times over: as read, in a table, and as written.
	const copiesOfARow = 6
	need := int64(workerBytes)
	j.root.WalkStage(func(n *physical.Node) {
		if written := n.Written(); written != nil && e.stores[written.Store] != nil {
			need += copiesOfARow * int64(e.stores[written.Store].LargestRow())
		}
	})
	return min(e.affordableWorkers(need), tasks.To-tasks.From)
}

// shareOf returns the memory of each operator that grows with the data, on each worker. Half of
// what broadcast tables leave is theirs; the rest is for batches, file pages and exchanges.
func (e *Execution) shareOf(root *physical.Node, workers int, tables int64) int64 {
	const sinks = 1
	return (e.place.Memory - tables) / 2 / int64(workers*(sinks+growing(root)))
}

// growing returns the most operators that grow with the data in a task of n.
func growing(n *physical.Node) (count int) {
	if n.IsExchange() {
		return 0
	}
	for _, input := range n.Inputs {
		if _, isUnion := n.Op.(*physical.Union); isUnion {
			count = max(count, growing(input))
		} else {
			count += growing(input)
		}
	}
	switch op := n.Op.(type) {
	case *physical.Aggregate, *physical.Sort, *physical.Top, *physical.Window:
		count++
	case *physical.Join:
		if !op.HoldsTable() {
			count++
		}
	}
	return count
}
