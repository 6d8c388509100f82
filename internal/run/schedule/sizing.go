package schedule

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// workerBytes is the least memory that makes another worker worth starting.
const workerBytes = 24 << 20

const (
	// ordinaryColumns is how many columns workerBytes has room for.
	ordinaryColumns = 64
	// columnBytes is what a worker needs for each column past those. Most of it is for a writer's open pages.
	columnBytes = 32 << 10
	// columnHeapBytes is the part of that on the Go heap, in pieces that are too small and many to charge singly:
	// the state of readers, operators and writers, and the garbage that waits for the collector.
	columnHeapBytes = 12 << 10
	// columnGrowthBytes is what arenas may allocate for a column in the first batch. They are charged after it.
	columnGrowthBytes = 256 << 10
)

// MinMemory is the smallest budget: room for one worker, and for what the stages before it left.
const MinMemory = 32 << 20

// RemoteBufferBytes returns how much one open file of an object store may hold: an eighth of a worker's
// memory, and no more than two of Spark's row groups.
func RemoteBufferBytes(budget int64, threads int) int64 {
	return min(max(budget/int64(threads), workerBytes)/8, 256<<20)
}

// affordableWorkers returns how many workers can have so much memory each. There is always one.
func (e *Execution) affordableWorkers(each int64) int {
	workers := min(int64(e.host.Threads), e.host.Memory/each)
	return int(max(workers, 1))
}

// workersFor returns how many workers a job starts with.
func (e *Execution) workersFor(job *Job, tasks Span) int {
	// A worker holds a row a few times over: as read, in a table, and as written.
	const copiesOfARow = 6
	need := workerBytes + extraColumns(job.Root)*columnBytes
	job.Root.WalkStage(func(n *physical.Node) {
		if written := n.Written(); written != nil && e.stores[written.Store] != nil {
			need += copiesOfARow * int64(e.stores[written.Store].LargestRow())
		}
	})
	return min(e.affordableWorkers(need), tasks.To-tasks.From)
}

// extraColumns returns by how many leaves the widest operator of a stage passes ordinaryColumns.
func extraColumns(root *physical.Node) int64 {
	most := ordinaryColumns
	root.WalkStage(func(n *physical.Node) {
		leaves := 0
		for _, column := range n.Columns {
			leaves += column.Type.Leaves()
		}
		most = max(most, leaves)
	})
	return int64(most - ordinaryColumns)
}

// chargeOverhead charges what a stage holds outside the accounts of its operators.
func (e *Execution) chargeOverhead(account *memory.Account, root *physical.Node, workers int) error {
	columns := int64(workers) * extraColumns(root)
	heap := columns*columnHeapBytes + e.sizesBytes
	// It is an estimate, so it must leave room to run however many columns and partitions there are.
	heap = min(heap, e.host.Memory/5)
	if heap > 0 {
		if err := account.Reserve(heap); err != nil {
			return err
		}
	}
	if err := e.host.Tables.Charge(account); err != nil {
		return err
	}
	e.host.Budget.MakeRoom(min(columns*columnGrowthBytes, e.host.Memory/2))
	return nil
}

// batchRowsOf returns the most rows in the batches of a stage whose workers each have so much memory.
// An eighth of that is for a batch at every operator, apart from its text.
func batchRowsOf(root *physical.Node, bytes int64) int {
	const (
		leastRows     = 16 // keeps the work for each column of a batch above that of getting to it
		nullFlagBytes = 1
	)
	rowBytes := sumInTask(root, func(n *physical.Node) (width int) {
		for _, column := range n.Columns {
			width += column.Type.Layout().Width() + nullFlagBytes
		}
		return width
	})
	rows := max(bytes/8/int64(rowBytes+1), leastRows)
	return 1 << (bits.Len64(uint64(rows)) - 1) // the power of two at or below it
}

// scanBytesOf returns what the pages of each scan of a stage may take, on a worker that has so much memory.
// The scans have what the operators' half and the batches' eighth leave.
func scanBytesOf(root *physical.Node, bytes int64) int64 {
	const (
		// A column that is being spooled holds a page as stored and decompressed, and a dictionary: up to 2 MiB each.
		spoolingBytes = 6 << 20
		leastBytes    = 1 << 20
	)
	scans := int64(max(countInTask(root, isScan), 1))
	return max((bytes/8*3-spoolingBytes)/scans, leastBytes)
}

func isScan(n *physical.Node) bool {
	_, ok := n.Op.(*physical.Scan)
	return ok
}

// shareOf returns the memory of each operator that grows with the data, on a worker that has so much.
// Half is theirs and the sink's; the rest is for batches, file pages and exchanges.
func shareOf(root *physical.Node, bytes int64) int64 {
	const sinks = 1
	return bytes / 2 / int64(sinks+countInTask(root, isGrowing))
}

// sumInTask returns the greatest sum of the weights of the operators that a task of n has at one time.
func sumInTask(n *physical.Node, weight func(*physical.Node) int) (sum int) {
	if n.IsExchange() {
		return weight(n)
	}
	_, isUnion := n.Op.(*physical.Union) // It has one branch open at a time.
	for _, input := range n.Inputs {
		if isUnion {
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
func isGrowing(n *physical.Node) bool { return n.Op.Traits().Grows }
