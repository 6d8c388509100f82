package physical

import "github.com/dovetail/dovetail/internal/expr/analytic"

// Window computes window functions over partitions that are whole and sorted.
type Window struct{ Spec analytic.Spec }

func (op *Window) derive(n *Node) {
	n.inherit()
	n.Columns = op.Spec.Columns(n.Columns)
}

func (op *Window) describe(*Node) (name, arguments string) { return "Window", op.Spec.String() }

func (op *Window) require(p *Planner, n *Node) *Node {
	input := n.Inputs[0]
	keys := op.Spec.Partition
	switch {
	case p.isSingle(input) || input.Partitioning.groups(keys):
		// The rows of each window partition are together already.
	case len(keys) == 0:
		input = p.required(&Exchange{Kind: Single, Count: 1}, input)
	default:
		count := p.config.partitions(input.Estimate.Bytes)
		input = p.required(&Exchange{Kind: ByHash, Keys: keys, Count: count}, input)
	}
	if order := op.Spec.SortKeys(); !input.isSorted(order) {
		input = p.required(&Sort{Keys: order}, input)
	}
	return n.with(op, input)
}
