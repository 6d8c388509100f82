package physical

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
)

// lowerRoot returns the operators for a plan, without the exchanges and sorts that they require.
func (p *Planner) lowerRoot(n plan.Node) *Node {
	if limit, ok := n.(*plan.Limit); ok && p.config.Collected {
		return p.estimated(p.lowerLimit(limit, Collected, nil), n)
	}
	return p.lower(n, nil)
}

// lower is lowerRoot for any node. The outermost join hint on the way down goes to hint, unless that is nil.
func (p *Planner) lower(n plan.Node, hint *string) *Node {
	return p.estimated(plan.Visit[*Node](n, lowering{p, hint}), n)
}

func (p *Planner) estimated(lowered *Node, n plan.Node) *Node {
	lowered.Estimate = p.model.Size(n)
	return lowered
}

// A lowering is the plan.Visitor that returns the operators for one logical node.
type lowering struct {
	p    *Planner
	hint *string // as for lower
}

// input lowers the only input of a node. A hint passes up through such nodes to the join above.
func (l lowering) input(n plan.Node) *Node { return l.p.lower(n, l.hint) }

func (l lowering) Scan(n *plan.Scan) *Node   { return l.p.lowerScan(n, nil) }
func (l lowering) Join(n *plan.Join) *Node   { return l.p.lowerJoin(n) }
func (l lowering) Limit(n *plan.Limit) *Node { return l.p.lowerLimit(n, OnlyPartition, l.hint) }
func (l lowering) Repartition(n *plan.Repartition) *Node {
	return l.p.lowerRepartition(n, l.input(n.Input))
}
func (l lowering) Generate(n *plan.Generate) *Node   { return l.p.lowerGenerate(n, l.input(n.Input)) }
func (l lowering) LastLevel(n *plan.LastLevel) *Node { return l.p.lowerLastLevel(n) }
func (l lowering) Shared(n *plan.Shared) *Node       { return l.p.lowerShared(n, l.hint) }
func (l lowering) Hint(n *plan.Hint) *Node           { return l.p.lowerHint(n, l.hint) }

func (l lowering) Values(n *plan.Values) *Node {
	return l.p.node(&Values{Columns: n.Columns, Rows: n.Rows})
}

func (l lowering) Range(n *plan.Range) *Node {
	op := &Range{Column: n.Column, Start: n.Start, End: n.End, Step: n.Step, Count: n.Len(), Slices: l.p.rangeSlices(n)}
	return l.p.node(op)
}

func (l lowering) Filter(n *plan.Filter) *Node {
	op := &Filter{Condition: n.Condition}
	if scan, ok := n.Input.(*plan.Scan); ok {
		return l.p.node(op, l.p.estimated(l.p.lowerScan(scan, n.Condition), scan))
	}
	return l.p.node(op, l.input(n.Input))
}

func (l lowering) Project(n *plan.Project) *Node {
	return l.p.node(&Project{Columns: n.Columns}, l.input(n.Input))
}

func (l lowering) Aggregate(n *plan.Aggregate) *Node {
	return l.p.lowerAggregate(n, l.input(l.p.dropIdleNullTests(n.Input)))
}

func (l lowering) Window(n *plan.Window) *Node {
	return l.p.node(&Window{Spec: n.Spec}, l.input(n.Input))
}

func (l lowering) Sort(n *plan.Sort) *Node {
	return l.p.node(&Sort{Keys: n.Keys, Global: !n.PerPartition}, l.input(n.Input))
}

func (l lowering) Union(n *plan.Union) *Node {
	branches := make([]*Node, len(n.Branches))
	for i, branch := range n.Branches {
		branches[i] = l.p.lower(branch, nil)
	}
	return l.p.node(&Union{Columns: n.Columns}, branches...)
}

func (l lowering) Expand(n *plan.Expand) *Node {
	return l.p.node(&Expand{Columns: n.Columns, Rows: n.Rows}, l.input(n.Input))
}

func (l lowering) Recursion(n *plan.Recursion) *Node {
	return l.p.lowerRecursion(n, cmp.Or(l.p.limited[n], math.MaxInt64))
}

// The engine takes these out before it plans: it replaces a cache by a scan, and runs a write as a sink.

func (l lowering) Cached(n *plan.Cached) *Node { return l.refuse(n) }
func (l lowering) Write(n *plan.Write) *Node   { return l.refuse(n) }

func (l lowering) refuse(n plan.Node) *Node {
	l.p.fail(sqlerr.Unsupported("the plan node %T", n))
	return l.p.node(&Values{Columns: n.Output()})
}

// dropIdleNullTests removes an IS NOT NULL on a scan whose footers show no NULL. Joins add such tests to
// one use of an aggregate and not to another, and the two could then not share their exchange.
func (p *Planner) dropIdleNullTests(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return plan.MapInputs(n, p.dropIdleNullTests)
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok && p.config.isAuto() {
			isIdle := func(e *expr.Expr) bool { return e.TestsNotNull() && p.scans.HasNoNulls(scan, e.Args[0]) }
			conjuncts := slices.Clone(expr.Conjuncts(n.Condition))
			return plan.Where(scan, slices.DeleteFunc(conjuncts, isIdle)...)
		}
	}
	return n
}

func (p *Planner) lowerScan(n *plan.Scan, filter *expr.Expr) *Node {
	scan := p.scans.Plan(n, filter)
	return p.node(&Scan{
		Table: n.Table, Name: n.Name, Columns: n.Columns, Fields: n.Fields,
		Splits: scan.Splits, Skipped: scan.Skipped, Pushed: scan.Pushed,
	})
}

// rowsPerSlice makes the slices of a range about as long as row groups.
const rowsPerSlice = 1 << 17

func (p *Planner) rangeSlices(n *plan.Range) int {
	switch {
	case n.Slices > 0:
		return n.Slices
	case !p.config.isAuto():
		return p.config.Threads
	}
	return int(min(n.Len()/rowsPerSlice, maxAutoPartitions)) + 1
}

func (p *Planner) lowerHint(n *plan.Hint, hint *string) *Node {
	switch {
	case hint == nil:
		p.warn("the %s hint is not followed: what it names is no side of a join", n.Name)
	case *hint == "":
		*hint = n.Name
	case *hint != n.Name:
		p.warn("the %s hint is not followed: the %s hint on the same side comes first", n.Name, *hint)
	}
	return p.lower(n.Input, hint)
}

// repeatablePartitions cannot follow from an estimate, which changes with the columns that a query reads.
const repeatablePartitions = 128

func (p *Planner) lowerRepartition(n *plan.Repartition, input *Node) *Node {
	if !n.Shuffle {
		return p.node(&Coalesce{Count: n.Count}, input)
	}
	if n.Repeatable {
		return p.node(&Exchange{Kind: ByHash, Keys: n.Keys, Count: repeatablePartitions, Repeatable: true}, input)
	}
	exchange := &Exchange{Kind: ByHash, Keys: n.Keys, Count: n.Count, Exact: n.Count > 0}
	if n.Count == 0 {
		exchange.Count = p.config.partitions(input.Estimate.Bytes)
	}
	switch {
	case len(n.Order) > 0:
		exchange.Kind = ByRange
		exchange.Order = n.Order
	case len(n.Keys) == 0:
		exchange.Kind = RoundRobin
	case exchange.Exact: // The user can see which partition a row is in.
		exchange.Hash = table.SparkHash
	}
	return p.node(exchange, input)
}

// maxTopRows is the most rows that are picked from each partition and then from all, rather than sorted in parallel.
const maxTopRows = 1 << 20

func (p *Planner) lowerLimit(n *plan.Limit, scope Scope, hint *string) *Node {
	span := exec.Span{Skip: n.Offset, Take: n.Count}
	end := n.Offset + n.Count
	if n.Count == plan.NoLimit || end < 0 { // No input has so many rows that the sum overflows.
		span.Take = math.MaxInt64
		return p.node(&Limit{Span: span, Scope: scope}, p.lower(n.Input, hint))
	}
	if n.Count == 0 {
		return p.node(&Values{Columns: n.Output()})
	}
	if top := p.lowerTop(n.Input, end, hint); top != nil {
		if n.Offset == 0 {
			return top
		}
		return p.node(&Limit{Span: span, Scope: scope}, top)
	}
	if recursion := limitedRecursion(n.Input); recursion != nil {
		p.limited[recursion] = end
	}
	input := p.lower(n.Input, hint)
	if scope == OnlyPartition {
		input = p.node(&Limit{Span: exec.Span{Take: end}}, input)
	}
	return p.node(&Limit{Span: span, Scope: scope}, input)
}

// lowerTop returns the first rows of n, if it is a sort under projections, and otherwise nil.
func (p *Planner) lowerTop(n plan.Node, count int64, hint *string) *Node {
	switch n := n.(type) {
	case *plan.Project:
		if top := p.lowerTop(n.Input, count, hint); top != nil {
			return p.node(&Project{Columns: n.Columns}, top)
		}
	case *plan.Sort:
		if !n.PerPartition && count <= maxTopRows {
			input := p.lower(n.Input, hint)
			top := p.node(&Top{Keys: n.Keys, Count: count, Global: true}, input)
			top.Estimate = p.model.Size(&plan.Limit{Input: n, Count: count})
			return top
		}
	}
	return nil
}
