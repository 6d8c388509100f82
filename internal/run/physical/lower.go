package physical

import (
	"cmp"
	"fmt"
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
	return p.estimated(p.lowerNode(n, hint), n)
}

func (p *Planner) estimated(lowered *Node, n plan.Node) *Node {
	lowered.Estimate = p.model.Size(n)
	return lowered
}

func (p *Planner) lowerNode(n plan.Node, hint *string) *Node {
	switch n := n.(type) {
	case *plan.Scan:
		return p.lowerScan(n, nil)
	case *plan.Values:
		return p.node(&Values{Columns: n.Columns, Rows: n.Rows})
	case *plan.Range:
		return p.node(&Range{Column: n.Column, Start: n.Start, End: n.End, Step: n.Step, Count: n.Len(), Slices: p.rangeSlices(n)})
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok {
			return p.node(&Filter{Condition: n.Condition}, p.estimated(p.lowerScan(scan, n.Condition), scan))
		}
		return p.node(&Filter{Condition: n.Condition}, p.lower(n.Input, hint))
	case *plan.Project:
		return p.node(&Project{Columns: n.Columns}, p.lower(n.Input, hint))
	case *plan.Join:
		return p.lowerJoin(n)
	case *plan.Aggregate:
		return p.lowerAggregate(n, p.lower(p.dropIdleNullTests(n.Input), hint))
	case *plan.Window:
		return p.node(&Window{Spec: n.Spec}, p.lower(n.Input, hint))
	case *plan.Sort:
		return p.node(&Sort{Keys: n.Keys, Global: !n.PerPartition}, p.lower(n.Input, hint))
	case *plan.Limit:
		return p.lowerLimit(n, OnlyPartition, hint)
	case *plan.Union:
		branches := make([]*Node, len(n.Branches))
		for i, branch := range n.Branches {
			branches[i] = p.lower(branch, nil)
		}
		return p.node(&Union{Columns: n.Columns}, branches...)
	case *plan.Repartition:
		return p.lowerRepartition(n, p.lower(n.Input, hint))
	case *plan.Generate:
		return p.lowerGenerate(n, p.lower(n.Input, hint))
	case *plan.Expand:
		return p.node(&Expand{Columns: n.Columns, Rows: n.Rows}, p.lower(n.Input, hint))
	case *plan.Recursion:
		return p.lowerRecursion(n, cmp.Or(p.limited[n], math.MaxInt64))
	case *plan.LastLevel:
		return p.lowerLastLevel(n)
	case *plan.Shared:
		return p.lowerShared(n, hint)
	case *plan.Hint:
		return p.lowerHint(n, hint)
	}
	p.fail(sqlerr.Unsupported("the plan node %T", n))
	return p.node(&Values{Columns: n.Output()})
}

// dropIdleNullTests removes an IS NOT NULL on a scan whose footers show no NULL. Joins add such tests to
// one use of an aggregate and not to another, and the two could then not share their exchange.
func (p *Planner) dropIdleNullTests(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return plan.MapInputs(n, p.dropIdleNullTests)
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok && p.config.isAuto() {
			return plan.Where(scan, slices.DeleteFunc(slices.Clone(expr.Conjuncts(n.Condition)), func(e *expr.Expr) bool {
				return e.TestsNotNull() && p.scans.HasNoNulls(scan, e.Args[0])
			})...)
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
		p.warnings = append(p.warnings, fmt.Sprintf("the %s hint is not followed: what it names is no side of a join", n.Name))
	case *hint == "":
		*hint = n.Name
	case *hint != n.Name:
		p.warnings = append(p.warnings, fmt.Sprintf("the %s hint is not followed: the %s hint on the same side comes first", n.Name, *hint))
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
		exchange.Kind, exchange.Order = ByRange, n.Order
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
	span, end := exec.Span{Skip: n.Offset, Take: n.Count}, n.Offset+n.Count
	if n.Count == plan.NoLimit || end < 0 {
		span.Take = math.MaxInt64
		return p.node(&Limit{Span: span, Scope: scope}, p.lower(n.Input, hint))
	}
	if n.Count == 0 {
		return p.node(&Values{Columns: n.Output()})
	}
	if top := p.lowerTop(n.Input, end, hint); top != nil && n.Offset == 0 {
		return top
	} else if top != nil {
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
