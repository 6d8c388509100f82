package physical

import (
	"math"

	"github.com/dovetail/dovetail/internal/exec/agg"
)

// require returns the plan with exactly the exchanges and sorts that its operators need: those
// that were added before and have not run are taken out, and one goes in wherever an input lacks
// the partitioning or the order.
func (p *Planner) require(root *Node) *Node {
	bare := root.transform(func(n *Node) *Node {
		if n.Required && n.Written() == nil {
			return n.Inputs[0]
		}
		return n
	})
	return bare.transform(func(n *Node) *Node { return n.Op.require(p, n) })
}

// required returns a node that is there only because the operator above needs it.
func (p *Planner) required(op Op, input *Node) *Node {
	n := p.node(op, input)
	n.Required = true
	return n
}

// isSingle reports whether all rows are in one partition. Spark knows that only of one that it made.
func (p *Planner) isSingle(n *Node) bool {
	return n.Partitioning.Kind == Single || p.config.isAuto() && n.Partitioning.Count == 1
}

// These take their inputs as they come.

func (*Scan) require(_ *Planner, n *Node) *Node          { return n }
func (*Values) require(_ *Planner, n *Node) *Node        { return n }
func (*Range) require(_ *Planner, n *Node) *Node         { return n }
func (*Filter) require(_ *Planner, n *Node) *Node        { return n }
func (*RuntimeFilter) require(_ *Planner, n *Node) *Node { return n }
func (*Project) require(_ *Planner, n *Node) *Node       { return n }
func (*Generate) require(_ *Planner, n *Node) *Node      { return n }
func (*Expand) require(_ *Planner, n *Node) *Node        { return n }
func (*Union) require(_ *Planner, n *Node) *Node         { return n }
func (*Coalesce) require(_ *Planner, n *Node) *Node      { return n }
func (*Exchange) require(_ *Planner, n *Node) *Node      { return n }
func (*ShuffleRead) require(_ *Planner, n *Node) *Node   { return n }

func (op *Sort) require(p *Planner, n *Node) *Node {
	input := n.Inputs[0]
	exchange, isExchange := input.Op.(*Exchange)
	hasRanges := isExchange && exchange.Kind == ByRange && input.Required // Its own exchange has run.
	if !op.Global || p.isSingle(input) || hasRanges {
		return n
	}
	count := p.config.partitions(input.Estimate.Bytes)
	return n.with(op, p.required(&Exchange{Kind: ByRange, Order: op.Keys, Count: count}, input))
}

// require picks the first rows of each partition, and brings those together.
func (op *Top) require(p *Planner, n *Node) *Node {
	input := n.Inputs[0]
	if !op.Global || p.isSingle(input) {
		return n
	}
	if runs := 2 * p.config.Threads; input.Partitioning.Count > runs {
		// Fewer, longer runs reject more rows early.
		input = p.required(&Coalesce{Count: runs}, input)
	}
	local := p.required(&Top{Keys: op.Keys, Count: op.Count}, input)
	local.Estimate = n.Estimate
	return n.with(op, p.required(&Exchange{Kind: Single, Count: 1}, local))
}

func (op *Limit) require(p *Planner, n *Node) *Node {
	input := n.Inputs[0]
	if op.Scope != OnlyPartition || p.isSingle(input) {
		return n
	}
	enough := op.Span.Skip + min(op.Span.Take, math.MaxInt64-op.Span.Skip)
	return n.with(op, p.required(&Exchange{Kind: Single, Count: 1, Enough: enough}, input))
}

// require splits an aggregate whose groups are spread over partitions into a partial one, an exchange and a final one.
func (op *Aggregate) require(p *Planner, n *Node) *Node {
	spec := op.Spec
	if spec.Output == agg.Partial {
		return n
	}
	input := n.Inputs[0]
	// An earlier pass may have split it. The halves stay when the exchange between them is taken out.
	below, isOverAggregate := input.Op.(*Aggregate)
	isSplit := isOverAggregate && below.Spec.Output == agg.Partial
	if !isSplit {
		keys := keyExprs(spec.Keys)
		if p.isSingle(input) || input.Partitioning.groups(keys) {
			return n
		}
		if bucketed := p.bucketedFor(input, keys); bucketed != nil {
			return n.with(op, bucketed)
		}
		var partial agg.Spec
		partial, spec = splitAggregate(spec)
		input = p.node(&Aggregate{Spec: partial}, input)
		input.Estimate = n.Estimate
	}
	exchange := &Exchange{Kind: Single, Count: 1}
	if len(spec.Keys) > 0 {
		exchange = &Exchange{Kind: ByHash, Keys: keyExprs(spec.Keys), Count: p.config.partitions(n.Estimate.Bytes)}
	}
	return n.with(&Aggregate{Spec: spec}, p.required(exchange, input))
}
