package physical

import "github.com/dovetail/dovetail/internal/expr/analytic"

// Window computes window functions over partitions that are whole and sorted.
type Window struct{ Spec analytic.Spec }

func (op *Window) derive(n *Node) {
	n.inherit()
	n.Columns = op.Spec.Columns(n.Columns)
}

func (op *Window) describe(*Node) (name, arguments string) { return "Window", op.Spec.String() }

func (p *Planner) requireWindow(n *Node, op *Window) *Node {
	input, keys := n.Inputs[0], op.Spec.Partition
	switch {
	case p.isSingle(input) || input.Partitioning.groups(keys):
	case len(keys) == 0:
		input = p.required(&Exchange{Kind: Single, Count: 1}, input)
	default:
		input = p.required(&Exchange{Kind: ByHash, Keys: keys, Count: p.config.partitions(input.Estimate.Bytes)}, input)
	}
	if order := op.Spec.SortKeys(); !input.isSorted(order) {
		input = p.required(&Sort{Keys: order}, input)
	}
	return n.with(op, input)
}
