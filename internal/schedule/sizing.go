package schedule

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/physical"
	"github.com/dovetail/dovetail/internal/vector"
)

// workerBytes is the least memory that makes another worker worth starting.
const workerBytes = 24 << 20

// A worker has room for ordinaryColumns. Each column past those needs columnBytes more, for its reader and its writer.
const ordinaryColumns, columnBytes = 64, 32 << 10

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
	columns := 0
	j.root.WalkStage(func(n *physical.Node) {
		columns = max(columns, leavesOf(n))
		if written := n.Written(); written != nil && e.stores[written.Store] != nil {
			need += copiesOfARow * int64(e.stores[written.Store].LargestRow())
		}
	})
	need += int64(max(columns-ordinaryColumns, 0)) * columnBytes
	return min(e.affordableWorkers(need), tasks.To-tasks.From)
}

func leavesOf(n *physical.Node) (count int) {
	for _, column := range n.Columns {
		count += column.Type.Leaves()
	}
	return count
}

// batchRowsOf returns the most rows in the batches of a stage whose workers each have so much memory.
// An eighth of that is for a batch at every operator, apart from its text.
func batchRowsOf(root *physical.Node, memory int64) int {
	// leastRows keeps the work for each column of a batch above that of getting to it.
	const leastRows, nullFlagBytes = 16, 1
	rowBytes := sumInTask(root, func(n *physical.Node) (bytes int) {
		for _, column := range n.Columns {
			bytes += column.Type.Layout().Width() + nullFlagBytes
		}
		return bytes
	})
	rows := max(memory/8/int64(rowBytes+1), leastRows)
	return 1 << (bits.Len64(uint64(rows)) - 1)
}

// scanBytesOf returns what the pages of each scan of a stage may take, on a worker that has so much memory.
// The scans have what the operators' half and the batches' eighth leave.
func scanBytesOf(root *physical.Node, memory int64) int64 {
	// A column that is being spooled holds a page as stored and decompressed, and a dictionary, each of up to 2 MiB.
	const spoolingBytes, leastBytes = 6 << 20, 1 << 20
	scans := int64(max(countInTask(root, isScan), 1))
	return max((memory/8*3-spoolingBytes)/scans, leastBytes)
}

func isScan(n *physical.Node) bool {
	_, ok := n.Op.(*physical.Scan)
	return ok
}

// shareOf returns the memory of each operator that grows with the data, on each worker. Half of
// what broadcast tables leave is theirs; the rest is for batches, file pages and exchanges.
func (e *Execution) shareOf(root *physical.Node, workers int, tables int64) int64 {
	const sinks = 1
	return (e.place.Memory - tables) / 2 / int64(workers*(sinks+countInTask(root, isGrowing)))
}

// sumInTask returns the greatest sum of the weights of the operators that a task of n has at one time.
func sumInTask(n *physical.Node, weight func(*physical.Node) int) (sum int) {
	if n.IsExchange() {
		return weight(n)
	}
	for _, input := range n.Inputs {
		if _, isUnion := n.Op.(*physical.Union); isUnion {
			sum = max(sum, sumInTask(input, weight))
		} else {
			sum += sumInTask(input, weight)
		}
	}
	return sum + weight(n)
}

// countInTask returns the most operators of some kind that a task of root has at one time.
func countInTask(root *physical.Node, counts func(*physical.Node) bool) int {
	return sumInTask(root, func(n *physical.Node) int { return vector.Bit(counts(n)) })
}

// isGrowing reports whether the operator's memory grows with the data.
func isGrowing(n *physical.Node) bool {
	switch op := n.Op.(type) {
	case *physical.Aggregate, *physical.Sort, *physical.Top, *physical.Window:
		return true
	case *physical.Join:
		return !op.HoldsTable()
	}
	return false
}
