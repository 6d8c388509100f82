package physical

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Grouping makes a scan's partitions those that its table is stored in, which spares an exchange.
type Grouping struct {
	Layout   Layout
	Keys     []int // indexes in the scan's columns
	SortedBy []int // likewise
	Starts   []int // of each partition's splits, and the end of the last
}

// SplitsOf returns the range of Splits that make up a partition.
func (op *Scan) SplitsOf(partition int) (from, to int) {
	if op.Grouping != nil {
		return op.Grouping.Starts[partition], op.Grouping.Starts[partition+1]
	}
	if layout := op.Table.Layout(); layout.Partitions != nil {
		compare := func(s table.Split, partition int) int { return layout.Parts.BucketOf(s.Part) - partition }
		first := func(partition int) int {
			i, _ := slices.BinarySearchFunc(op.Splits, partition, compare)
			return i
		}
		return first(partition), first(partition + 1)
	}
	return partition, min(partition+1, len(op.Splits))
}

func (op *Scan) describeGrouping() string {
	g := op.Grouping
	b := op.Table.Layout().Buckets
	switch {
	case g != nil && g.Layout.ByValue != 0:
		return fmt.Sprintf(", GroupedByPartitionValues: %d", g.Layout.Hashed)
	case b == nil:
		return ""
	case g != nil && g.Layout.Hashed < b.Count:
		return fmt.Sprintf(", Bucketed: true, Buckets: %d (Coalesced to %d)", b.Count, g.Layout.Hashed)
	case g != nil:
		return fmt.Sprintf(", Bucketed: true, Buckets: %d", b.Count)
	case op.Ungrouped != "":
		return ", Bucketed: false (" + op.Ungrouped + ")"
	}
	return ", Bucketed: false (nothing above partitions rows by its bucket columns)"
}

// sourceScan returns the scan whose partitions are n's, or nil.
func sourceScan(n *Node) *Node {
	switch op := n.Op.(type) {
	case *Scan:
		return n
	case *Filter:
		if !op.Condition.IsVolatile() { // Its values would change with the partitions.
			return sourceScan(n.Inputs[0])
		}
	case *Project:
		if !op.isVolatile() {
			return sourceScan(n.Inputs[0])
		}
	case *Join:
		if op.HoldsTable() && !op.HasLastPartition() {
			return sourceScan(n.Inputs[op.Build.Other()])
		}
	}
	return nil
}

// withScan returns n with its source scan changed.
func withScan(n *Node, change func(*Scan)) *Node {
	source := sourceScan(n)
	changed := *source.Op.(*Scan)
	change(&changed)
	return n.replace(source.ID, source.with(&changed))
}

// group orders the splits by the partition of their part.
func (op *Scan) group(g *Grouping, partitionOf func(part int) int) {
	op.Grouping = g
	op.Splits = slices.Clone(op.Splits)
	slices.SortStableFunc(op.Splits, func(a, b table.Split) int { return partitionOf(a.Part) - partitionOf(b.Part) })
	g.Starts = make([]int, g.Layout.Hashed+1)
	for i, split := range op.Splits {
		partition := partitionOf(split.Part)
		g.Starts[partition+1]++
		if i > 0 && split.Part != op.Splits[i-1].Part && partition == partitionOf(op.Splits[i-1].Part) {
			g.SortedBy = nil // Each part is in order, but not one after another.
		}
	}
	for i := range g.Layout.Hashed {
		g.Starts[i+1] += g.Starts[i]
	}
}

// columnsOf returns the indexes of the scan's columns that are the fields. It stops at the first that the scan
// lacks, or that has floats, whose equal zeros may be stored apart.
func (op *Scan) columnsOf(fields []int) (indexes []int) {
	for _, field := range fields {
		index := slices.Index(op.Fields, field)
		if index < 0 || op.Columns[index].Type.HoldsFloats() {
			break
		}
		indexes = append(indexes, index)
	}
	return indexes
}

// bucketed returns n with its source scan in count partitions of buckets, or one for each if count is 0.
// It is nil if that cannot be.
func (p *Planner) bucketed(n *Node, count int) *Node {
	source := sourceScan(n)
	if source == nil {
		return nil
	}
	scan := source.Op.(*Scan)
	allowed := p.config.Buckets
	layout := scan.Table.Layout()
	b := layout.Buckets
	if b == nil || !allowed.Enabled || b.Hash.IsForeign() && !allowed.Lake {
		return nil
	}
	if len(scan.columnsOf(b.Fields)) < len(b.Fields) {
		return nil
	}
	if count == 0 {
		count = b.Count
	}
	g := &Grouping{Layout: Layout{Hash: b.Hash, Hashed: count}, Keys: scan.columnsOf(b.Fields)}
	if allowed.Ordered {
		g.SortedBy = scan.columnsOf(b.SortedBy)
	}
	partitionOf := func(part int) int { return layout.Parts.BucketOf(part) % count }
	return withScan(n, func(scan *Scan) { scan.group(g, partitionOf) })
}

// bucketedFor returns n in buckets if those keep equal keys together, and are enough to keep the cores busy.
func (p *Planner) bucketedFor(n *Node, keys []*expr.Expr) *Node {
	bucketed := p.bucketed(n, 0)
	if bucketed == nil || !bucketed.Partitioning.groups(keys) {
		return nil
	}
	if p.config.isAuto() && bucketed.Partitioning.Count < p.config.Threads {
		return nil
	}
	return bucketed
}

// useStoredLayouts groups the scans under a shuffled join in the way that spares it the most exchanges.
func (p *Planner) useStoredLayouts(id int, inputs []*Node, j *Join) {
	if p.areAligned(inputs, j) {
		return
	}
	best := p.bucketedByKeys(inputs, j)
	for _, pair := range [][]*Node{best, p.coalescedBuckets(best), p.pairedByValue(id, inputs, j)} {
		if pair != nil && p.areAligned(pair, j) {
			copy(inputs, pair)
			return
		}
	}
	// One side at most keeps its layout. The scan of any other with buckets says why they are of no use.
	leader, hasLeader := p.leader(best, j)
	for side, input := range inputs {
		if hasLeader && plan.Side(side) == leader {
			inputs[side] = best[side]
			continue
		}
		if source := sourceScan(input); source != nil && source.Op.(*Scan).Table.Layout().Buckets != nil {
			why := p.whyNotBucketed(best[side] != input, best[1-side])
			inputs[side] = withScan(input, func(scan *Scan) { scan.Ungrouped = why })
		}
	}
}

// bucketedByKeys returns the inputs, each in its table's buckets if those fit the join's keys.
func (p *Planner) bucketedByKeys(inputs []*Node, j *Join) []*Node {
	best := slices.Clone(inputs)
	if !p.config.isAuto() && slices.ContainsFunc(j.Keys, func(k plan.Key) bool { return k.NullSafe }) {
		return best // Spark uses no buckets for <=>.
	}
	for side, input := range inputs {
		if bucketed := p.bucketed(input, 0); bucketed != nil && p.keyOrder(bucketed, j, plan.Side(side)) != nil {
			best[side] = bucketed
		}
	}
	return best
}

func (p *Planner) whyNotBucketed(fitsKeys bool, other *Node) string {
	switch {
	case !p.config.Buckets.Enabled:
		return "bucketing is turned off"
	case !fitsKeys:
		return "the join's keys are not its bucket columns, or need a cast"
	case other.Partitioning.Kind == ByHash:
		return fmt.Sprintf("the other side is in %d partitions that do not line up with its buckets",
			other.Partitioning.Count)
	}
	return "the other side is not bucketed in the same way"
}

// coalescedBuckets returns the sides with the buckets of one merged to the other's count, or nil.
func (p *Planner) coalescedBuckets(inputs []*Node) []*Node {
	allowed := p.config.Buckets
	if !allowed.Coalesce {
		return nil
	}
	for side, input := range inputs {
		own := input.Partitioning.Count
		other := inputs[1-side].Partitioning.Count
		isMultiple := own > other && own%other == 0
		if input.Partitioning.Layout.Hash == 0 || !isMultiple || own/other > allowed.MaxRatio {
			continue
		}
		if bucketed := p.bucketed(input, other); bucketed != nil {
			merged := slices.Clone(inputs)
			merged[side] = bucketed
			return merged
		}
	}
	return nil
}

// pairedByValue returns the sides with a partition for each value of the keys that are partition
// columns of both tables, whether one has it or both. It is nil if there are none, or too few for the cores.
func (p *Planner) pairedByValue(id int, inputs []*Node, j *Join) []*Node {
	sources := [2]*Node{sourceScan(inputs[plan.Left]), sourceScan(inputs[plan.Right])}
	if !p.config.isAuto() || !p.config.Buckets.Lake || sources[0] == nil || sources[1] == nil {
		return nil
	}
	var indexes [2][]int
	for _, key := range j.Keys {
		left := partitionColumn(inputs[plan.Left], key.Sides[plan.Left])
		right := partitionColumn(inputs[plan.Right], key.Sides[plan.Right])
		if left >= 0 && right >= 0 {
			indexes[plan.Left] = append(indexes[plan.Left], left)
			indexes[plan.Right] = append(indexes[plan.Right], right)
		}
	}
	if indexes[plan.Left] == nil {
		return nil
	}
	values := valueList{numbers: map[string]int{}}
	var partitions [2]map[int]int // of each part, by side
	for side, source := range sources {
		partitions[side] = values.add(source.Op.(*Scan), indexes[side])
	}
	if !values.isEven(p.config.Threads) {
		return nil
	}
	paired := make([]*Node, 2)
	for side, input := range inputs {
		g := &Grouping{Layout: Layout{ByValue: id, Hashed: len(values.bytes)}, Keys: indexes[side]}
		partitionOf := func(part int) int { return partitions[side][part] }
		paired[side] = withScan(input, func(scan *Scan) { scan.group(g, partitionOf) })
	}
	return paired
}

// partitionColumn returns the index in n's source scan of the partition column that the key is, or -1.
func partitionColumn(n *Node, key *expr.Expr) int {
	scan := sourceScan(n).Op.(*Scan)
	for _, field := range scan.Table.Layout().PartitionFields {
		if indexes := scan.columnsOf([]int{field}); indexes != nil {
			trial := withScan(n, func(scan *Scan) { scan.Grouping = &Grouping{Keys: indexes} })
			if trial.Partitioning.groups([]*expr.Expr{key}) {
				return indexes[0]
			}
		}
	}
	return -1
}

// A valueList numbers the combinations of partition values that some scans read.
type valueList struct {
	numbers map[string]int
	bytes   []int64
}

// add returns the number of each part that the scan reads.
func (l *valueList) add(scan *Scan, indexes []int) map[int]int {
	layout := scan.Table.Layout()
	byPart := map[int]int{}
	for _, split := range scan.Splits {
		partition := layout.Parts.PartitionOf(split.Part)
		values := make([]types.Value, len(indexes))
		for i, index := range indexes {
			values[i] = partition[slices.Index(layout.PartitionFields, scan.Fields[index])]
			if values[i].Null { // All NULLs must have one name, whatever else they hold.
				values[i] = types.Value{Null: true}
			}
		}
		name := fmt.Sprintf("%#v", values)
		number, ok := l.numbers[name]
		if !ok {
			number = len(l.bytes)
			l.numbers[name] = number
			l.bytes = append(l.bytes, 0)
		}
		byPart[split.Part] = number
		l.bytes[number] += split.RawBytes
	}
	return byPart
}

// isEven reports whether no value's task would keep the cores waiting for longer than an exchange does.
func (l *valueList) isEven(threads int) bool {
	const briefBytes = 64 << 20
	var total int64
	for _, bytes := range l.bytes {
		total += bytes
	}
	return len(l.bytes) > 0 && slices.Max(l.bytes) <= max(briefBytes, 2*total/int64(threads))
}
