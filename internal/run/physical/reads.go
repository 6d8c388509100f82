package physical

import (
	"github.com/dovetail/dovetail/internal/exec/shuffle"
)

// advisoryBytes is the size that merged and split partitions aim at.
func (c Config) advisoryBytes() int64 { return c.Adaptive.AdvisoryBytes.Or(2 * partitionBytes) }

// mergedBytes is the size up to which partitions are merged. It is less than the advisory size if that
// would leave cores idle.
func (c Config) mergedBytes(total int64) int64 {
	const leastWorthATask = 1 << 20 // Spark's coalescePartitions.minPartitionSize
	return min(c.advisoryBytes(), max(total/int64(c.Threads), leastWorthATask))
}

// planReads chooses the ranges in which a stage, about to run, reads its exchanges.
// Whole says that an operator above n needs rows with equal keys to stay in one partition.
func (p *Planner) planReads(n *Node, whole bool) *Node {
	planInput := func(input *Node) *Node { return p.planReads(input, whole) }
	if exchange, ok := n.Op.(*Exchange); ok && exchange.Repeatable {
		return p.readRepeatably(n)
	}
	if !p.config.Adaptive.Enabled {
		return n.mapInputs(planInput)
	}
	switch op := n.Op.(type) {
	case *ShuffleRead: // A skew split has chosen already.
		return n
	case *Exchange:
		// The join that needed it has since changed its strategy, or gone.
		isNeedless := n.Required && !whole && (op.Kind == ByHash || op.Kind == Everywhere)
		if isNeedless && p.config.Adaptive.LocalRead {
			return p.readEvenly(n)
		}
		return p.coalesce(n)
	case *Join:
		return p.planJoinReads(n, op, planInput)
	case *Aggregate: // Nothing above a partial one relies on its input, and any other has the trait.
		whole = false
	}
	whole = whole || n.Op.Traits().NeedsWholeGroups
	return n.mapInputs(func(input *Node) *Node { return p.planReads(input, whole) })
}

func (p *Planner) planJoinReads(n *Node, j *Join, planInput func(*Node) *Node) *Node {
	if j.Movement == Shuffle {
		return p.coalesce(n)
	}
	return n.mapInputs(func(input *Node) *Node {
		if j.Movement == Broadcast && input == n.Inputs[j.Build] { // It is read whole.
			return input
		}
		return planInput(input)
	})
}

// readRepeatably merges partitions by a rule that no setting changes. Few rows make one partition, as in Spark.
func (p *Planner) readRepeatably(exchange *Node) *Node {
	var rows []int64
	for _, size := range exchange.Written().Sizes.All() {
		rows = append(rows, size.Rows)
	}
	return p.node(&ShuffleRead{Ranges: mergeSmall(rows, rowsPerSlice, nil), How: "coalesced", Whole: true}, exchange)
}

// readEvenly reads an exchange whose partitioning is no longer needed in pieces of like size.
func (p *Planner) readEvenly(exchange *Node) *Node {
	written := exchange.Written()
	total := written.Total().Bytes
	target := max(p.config.mergedBytes(total), total/int64(tasksPerThread*p.config.Threads))
	read := &ShuffleRead{How: "local"}
	sizes := bytesOf(written)
	for _, r := range mergeSmall(sizes, target, nil) {
		pieces := int(max(sizes[r.From]/target, 1))
		for piece := range pieces {
			read.Ranges = append(read.Ranges, shuffle.Range{From: r.From, To: r.To, Piece: piece, Pieces: pieces})
		}
	}
	return p.node(read, exchange)
}

// tasksPerThread is enough tasks that the last to finish keeps the other cores waiting only briefly.
const tasksPerThread = 16

// coalesce merges small partitions alike in all the exchanges that give n its partitions.
func (p *Planner) coalesce(n *Node) *Node {
	exchanges := map[*Node]bool{}
	sizes := make([]int64, n.Partitioning.Count)
	var total int64
	for _, source := range partitionSources(n) {
		exchange, ok := source.Op.(*Exchange)
		if !ok || exchange.Exact || exchange.Count != len(sizes) {
			return n // The partitions of this source are fixed, and the others must stay aligned with them.
		}
		exchanges[source] = true
		for i, size := range exchange.Output.Sizes.All() {
			sizes[i] += size.Bytes
			total += size.Bytes
		}
	}
	ranges := mergeSmall(sizes, p.config.mergedBytes(total), nil)
	if !p.config.Adaptive.Coalesce || len(ranges) == len(sizes) {
		return n
	}
	p.noteChange("merged %d partitions, of %s in all, into %d", len(sizes), formatBytes(float64(total)), len(ranges))
	return n.transform(func(n *Node) *Node {
		if exchanges[n] {
			return p.node(&ShuffleRead{Ranges: ranges, How: "coalesced", Whole: true}, n)
		}
		return n
	})
}

// HasExactPartitions reports whether the user said how many partitions n is to have.
func (n *Node) HasExactPartitions() bool {
	source := partitionSources(n)[0]
	switch op := source.Op.(type) {
	case *Exchange:
		if op.Kind == Unchanged {
			return source.Inputs[0].HasExactPartitions()
		}
		return op.Exact
	case *Scan:
		kept := op.Table.Layout().Partitions
		return kept != nil && kept.Exact
	case *Coalesce:
		return !source.Required
	}
	return false
}

// partitionSources returns the nodes in n's stage whose partitions are n's.
func partitionSources(n *Node) (sources []*Node) {
	if n.Op.Traits().OwnPartitions {
		return []*Node{n}
	}
	if j, ok := n.Op.(*Join); ok && j.Movement == Broadcast {
		return partitionSources(n.Inputs[j.Build.Other()])
	}
	for _, input := range n.Inputs {
		sources = append(sources, partitionSources(input)...)
	}
	return sources
}

func bytesOf(written *Output) []int64 {
	sizes := make([]int64, written.Sizes.Partitions)
	for i, size := range written.Sizes.All() {
		sizes[i] = size.Bytes
	}
	return sizes
}

// mergeSmall returns ranges of neighbouring partitions that stay within the target size, unless
// one partition passes it. Those that must be alone are.
func mergeSmall(sizes []int64, target int64, alone map[int]bool) (ranges []shuffle.Range) {
	var size int64
	for i, next := range sizes {
		// An empty partition is worth no task of its own, and neither is a range that is empty so far.
		overflows := size+next > target && size > 0 && next > 0
		if i == 0 || alone[i] || alone[i-1] || overflows || next > target {
			ranges = append(ranges, shuffle.Range{From: i})
			size = 0
		}
		ranges[len(ranges)-1].To = i + 1
		size += next
	}
	return ranges
}
