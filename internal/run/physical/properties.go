package physical

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/table"
)

// A Kind is a way to assign rows to partitions.
type Kind uint8

// The kinds of partitioning.
const (
	Arbitrary  Kind = iota
	ByHash          // a hash of keys of the types that they have in the plan
	ByRange         // ascending from partition to partition
	RoundRobin      // evenly
	Single
	Everywhere // all rows, for each task that reads them
	Unchanged  // of an exchange: each row stays in its partition, in the same order
)

// Equivalents are expressions that have the same value in every row.
type Equivalents []*expr.Expr

func (all Equivalents) has(e *expr.Expr) bool { return slices.ContainsFunc(all, e.Equal) }

// through returns those that can still be told from the columns of a projection.
func (all Equivalents) through(columns []expr.Named) (kept Equivalents) {
	passed := expr.ColumnSet{}
	for _, c := range columns {
		if c.Expr.Op == expr.OpColumn && c.Expr.Column == c.ID {
			passed[c.ID] = struct{}{}
		} else if all.has(c.Expr) {
			kept = append(kept, expr.Ref(c.Column()))
		}
	}
	for _, e := range all {
		if passed.Covers(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// A Partitioning is what is known of which rows are in which partition.
type Partitioning struct {
	Kind  Kind
	Count int
	Keys  []Equivalents // ByHash
	// Layout tells apart hash partitionings of the same keys and count that place rows differently.
	Layout Layout
}

// A Layout names how hashes map to partitions. Two sides are co-partitioned only if theirs are equal.
type Layout struct {
	Hash table.Hash // 0 is our own
	Seed uint64
	// ByValue, if not 0, is the ID of the join for which two scans list their folders' values alike.
	ByValue int
	// Hashed is the number of partitions that rows were hashed into, before any were merged.
	Hashed int
}

// through returns what is still known of the partitioning above a projection.
func (p Partitioning) through(columns []expr.Named) Partitioning {
	if p.Kind == ByRange {
		return p
	}
	p.Keys = slices.Clone(p.Keys)
	for i, key := range p.Keys {
		p.Keys[i] = key.through(columns)
		if len(p.Keys[i]) == 0 {
			return Partitioning{Count: p.Count}
		}
	}
	return p
}

// groups reports whether rows that agree on the keys are in one partition.
func (p Partitioning) groups(keys []*expr.Expr) bool {
	isOtherKey := func(own Equivalents) bool { return !slices.ContainsFunc(keys, own.has) }
	return p.Kind == Single || p.Kind == ByHash && !slices.ContainsFunc(p.Keys, isOtherKey)
}

// An Ordered is one term of the order of a partition's rows.
type Ordered struct {
	By         Equivalents
	Descending bool
	NullsFirst bool
}

func orderingOf(keys []expr.SortKey) []Ordered {
	ordering := make([]Ordered, len(keys))
	for i, key := range keys {
		ordering[i] = Ordered{By: Equivalents{key.Expr}, Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return ordering
}

// isSorted reports whether each partition is in the order of the keys.
func (n *Node) isSorted(keys []expr.SortKey) bool {
	if len(n.Ordering) < len(keys) {
		return false
	}
	return slices.EqualFunc(n.Ordering[:len(keys)], keys, func(o Ordered, key expr.SortKey) bool {
		return o.By.has(key.Expr) && o.Descending == key.Descending && o.NullsFirst == key.NullsFirst
	})
}

// inherit gives the node the properties of its input.
func (n *Node) inherit() {
	in := n.Inputs[0]
	n.Columns = in.Columns
	n.Partitioning = in.Partitioning
	n.Ordering = in.Ordering
}

func (op *Scan) derive(n *Node) {
	n.Columns = op.Columns
	n.Partitioning.Count = max(len(op.Splits), 1)
	if kept := op.Table.Layout().Partitions; kept != nil {
		n.Partitioning.Count = kept.Count
	}
	if g := op.Grouping; g != nil {
		n.Partitioning = Partitioning{Kind: ByHash, Count: g.Layout.Hashed, Layout: g.Layout}
		for _, index := range g.Keys {
			n.Partitioning.Keys = append(n.Partitioning.Keys, Equivalents{expr.Ref(op.Columns[index])})
		}
		for _, index := range g.SortedBy {
			n.Ordering = append(n.Ordering, Ordered{By: Equivalents{expr.Ref(op.Columns[index])}, NullsFirst: true})
		}
	}
}

func (op *Values) derive(n *Node) {
	n.Columns = op.Columns
	n.Partitioning.Count = 1
}

func (op *Range) derive(n *Node) {
	n.Columns = []expr.Column{op.Column}
	n.Partitioning.Count = op.Slices
}

func (op *Filter) derive(n *Node) {
	n.inherit()
	rejected := expr.NullRejected(op.Condition)
	n.Columns = slices.Clone(n.Columns)
	for i, c := range n.Columns {
		n.Columns[i].Nullable = c.Nullable && !rejected.Has(c.ID)
	}
}

func (op *Project) derive(n *Node) {
	in := n.Inputs[0]
	n.Columns = expr.ColumnsOf(op.Columns)
	n.Partitioning = in.Partitioning.through(op.Columns)
	nullable := make(map[expr.ColumnID]bool, len(in.Columns))
	for _, c := range in.Columns {
		nullable[c.ID] = c.Nullable
	}
	for i, c := range op.Columns {
		if c.Expr.Op == expr.OpColumn {
			n.Columns[i].Nullable = nullable[c.Expr.Column]
		}
	}
	for _, term := range in.Ordering {
		term.By = term.By.through(op.Columns)
		if len(term.By) == 0 {
			break
		}
		n.Ordering = append(n.Ordering, term)
	}
}

func (op *Aggregate) derive(n *Node) {
	n.Columns = op.Spec.Columns()
	n.Partitioning = n.Inputs[0].Partitioning.through(op.Spec.Keys)
	if op.Spec.Output == agg.Partial { // It carries groups over from one partition to the next.
		n.Partitioning = Partitioning{Count: n.Partitioning.Count}
	}
}

func (op *Sort) derive(n *Node) {
	n.inherit()
	n.Ordering = orderingOf(op.Keys)
}

func (op *Top) derive(n *Node) {
	n.inherit()
	n.Ordering = orderingOf(op.Keys)
}

func (op *Limit) derive(n *Node) { n.inherit() }

func (op *Union) derive(n *Node) {
	n.Columns = op.Columns
	for _, input := range n.Inputs {
		n.Partitioning.Count += input.Partitioning.Count
	}
}

func (op *Coalesce) derive(n *Node) {
	n.Columns = n.Inputs[0].Columns
	n.Partitioning.Count = min(op.Count, n.Inputs[0].Partitioning.Count)
	if op.Count == 1 {
		n.Partitioning.Kind = Single
	}
}

func (op *Exchange) derive(n *Node) {
	n.Columns = n.Inputs[0].Columns
	if op.Kind == Unchanged || op.Repeatable {
		// Nothing above may rely on a repeatable hash: a join would merge its partitions by their bytes.
		n.Partitioning = Partitioning{Count: cmp.Or(op.Count, n.Inputs[0].Partitioning.Count)}
		return
	}
	layout := Layout{Hash: op.Hash, Seed: op.Seed, Hashed: op.Count}
	n.Partitioning = Partitioning{Kind: op.Kind, Count: op.Count, Layout: layout}
	for _, key := range op.Keys {
		n.Partitioning.Keys = append(n.Partitioning.Keys, Equivalents{key})
	}
}

func (op *ShuffleRead) derive(n *Node) {
	n.Columns = n.Inputs[0].Columns
	if op.Whole {
		n.Partitioning = n.Inputs[0].Partitioning
	}
	n.Partitioning.Count = len(op.Ranges)
}
