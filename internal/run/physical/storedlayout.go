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
	Keys     []int // places in the scan's columns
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
	switch g, b := op.Grouping, op.Table.Layout().Buckets; {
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
		if !slices.ContainsFunc(keyExprs(op.Columns), (*expr.Expr).IsVolatile) {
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

// places returns where the scan has the fields, up to the first that it lacks or that has floats, whose equal zeros may be stored apart.
func (op *Scan) places(fields []int) (places []int) {
	for _, field := range fields {
		place := slices.Index(op.Fields, field)
		if place < 0 || op.Columns[place].Type.HoldsFloats() {
			break
		}
		places = append(places, place)
	}
	return places
}

// bucketed returns n with its source scan in count partitions of buckets, or one for each if count is 0. It is nil if that cannot be.
func (p *Planner) bucketed(n *Node, count int) *Node {
	source := sourceScan(n)
	if source == nil {
		return nil
	}
	scan, allowed := source.Op.(*Scan), p.config.Buckets
	layout := scan.Table.Layout()
	b := layout.Buckets
	if b == nil || !allowed.Enabled || b.Hash.IsForeign() && !allowed.Lake {
		return nil
	}
	if len(scan.places(b.Fields)) < len(b.Fields) {
		return nil
	}
	if count == 0 {
		count = b.Count
	}
	g := &Grouping{Layout: Layout{Hash: b.Hash, Hashed: count}, Keys: scan.places(b.Fields)}
	if allowed.Ordered {
		g.SortedBy = scan.places(b.SortedBy)
	}
	partitionOf := func(part int) int { return layout.Parts.BucketOf(part) % count }
	return withScan(n, func(scan *Scan) { scan.group(g, partitionOf) })
}

// bucketedFor returns n in buckets if those keep equal keys together, and are enough to keep the cores busy.
func (p *Planner) bucketedFor(n *Node, keys []*expr.Expr) *Node {
	if n = p.bucketed(n, 0); n == nil || !n.Partitioning.groups(keys) || p.config.isAuto() && n.Partitioning.Count < p.config.Threads {
		return nil
	}
	return n
}

// useStoredLayouts groups the scans under a shuffled join in the way that spares it the most exchanges.
func (p *Planner) useStoredLayouts(id int, inputs []*Node, j *Join) {
	if p.areAligned(inputs, j) {
		return
	}
	best := slices.Clone(inputs)
	asSpark := !p.config.isAuto() && slices.ContainsFunc(j.Keys, func(k plan.Key) bool { return k.NullSafe })
	for side, input := range inputs {
		if bucketed := p.bucketed(input, 0); bucketed != nil && !asSpark && p.keyOrder(bucketed, j, plan.Side(side)) != nil {
			best[side] = bucketed
		}
	}
	for _, pair := range [][]*Node{best, p.coalescedBuckets(best), p.pairedByValue(id, inputs, j)} {
		if pair != nil && p.areAligned(pair, j) {
			copy(inputs, pair)
			return
		}
	}
	leader, ok := p.leader(best, j)
	for side, input := range inputs {
		if source := sourceScan(input); ok && plan.Side(side) == leader {
			inputs[side] = best[side]
		} else if source != nil && source.Op.(*Scan).Table.Layout().Buckets != nil {
			inputs[side] = withScan(input, func(scan *Scan) { scan.Ungrouped = p.whyNotBucketed(best[side] != input, best[1-side]) })
		}
	}
}

func (p *Planner) whyNotBucketed(fitsKeys bool, other *Node) string {
	switch {
	case !p.config.Buckets.Enabled:
		return "bucketing is turned off"
	case !fitsKeys:
		return "the join's keys are not its bucket columns, or need a cast"
	case other.Partitioning.Kind == ByHash:
		return fmt.Sprintf("the other side is in %d partitions that do not line up with its buckets", other.Partitioning.Count)
	}
	return "the other side is not bucketed in the same way"
}

// coalescedBuckets returns the sides with the buckets of one merged to the other's count, or nil.
func (p *Planner) coalescedBuckets(inputs []*Node) []*Node {
	for side, input := range inputs {
		own, other := input.Partitioning.Count, inputs[1-side].Partitioning.Count
		if input.Partitioning.Layout.Hash != 0 && p.config.Buckets.Coalesce && own > other && own%other == 0 && own/other <= p.config.Buckets.MaxRatio {
			merged := slices.Clone(inputs)
			if merged[side] = p.bucketed(input, other); merged[side] != nil {
				return merged
			}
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
	var places [2][]int
	for _, key := range j.Keys {
		if left, right := partitionColumn(inputs[0], key.Sides[0]), partitionColumn(inputs[1], key.Sides[1]); left >= 0 && right >= 0 {
			places[0], places[1] = append(places[0], left), append(places[1], right)
		}
	}
	if places[0] == nil {
		return nil
	}
	values := valueList{numbers: map[string]int{}}
	partitions := [2]map[int]int{values.add(sources[0].Op.(*Scan), places[0]), values.add(sources[1].Op.(*Scan), places[1])}
	if !values.isEven(p.config.Threads) {
		return nil
	}
	paired := make([]*Node, 2)
	for side, input := range inputs {
		g := &Grouping{Layout: Layout{ByValue: id, Hashed: len(values.bytes)}, Keys: places[side]}
		paired[side] = withScan(input, func(scan *Scan) { scan.group(g, func(part int) int { return partitions[side][part] }) })
	}
	return paired
}

// partitionColumn returns the place in n's source scan of the partition column that the key is, or -1.
func partitionColumn(n *Node, key *expr.Expr) int {
	scan := sourceScan(n).Op.(*Scan)
	for _, field := range scan.Table.Layout().PartitionFields {
		if places := scan.places([]int{field}); places != nil {
			trial := withScan(n, func(scan *Scan) { scan.Grouping = &Grouping{Keys: places} })
			if trial.Partitioning.groups([]*expr.Expr{key}) {
				return places[0]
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
func (l *valueList) add(scan *Scan, places []int) map[int]int {
	layout := scan.Table.Layout()
	byPart := map[int]int{}
	for _, split := range scan.Splits {
		partition := layout.Parts.PartitionOf(split.Part)
		values := make([]types.Value, len(places))
		for i, place := range places {
			values[i] = partition[slices.Index(layout.PartitionFields, scan.Fields[place])]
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
