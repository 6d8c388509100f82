package physical

import "github.com/dovetail/dovetail/internal/sql/plan"

// Each use of a shared subplan is an exchange over its own copy. The first to run finishes them all,
// so it does not matter which of them the plan drops as it adapts.

func (p *Planner) lowerShared(n *plan.Shared, hint *string) *Node {
	exchange := &Exchange{Kind: Unchanged, Exact: true, Shared: n.ID}
	if written := p.shared[n.ID]; written != nil { // This is a later level of a recursion.
		exchange.Count = written.Sizes.Partitions
		exchange.Output = written
	}
	return p.node(exchange, p.lower(n.Input, hint))
}

// withTaskCount gives an exchange that keeps its input's partitions their final number.
func withTaskCount(stage *Node) *Node {
	exchange := *stage.Op.(*Exchange)
	if exchange.Kind != Unchanged {
		return stage
	}
	exchange.Count = stage.Inputs[0].Partitioning.Count
	return stage.with(&exchange, stage.Inputs...)
}

// finishUses gives every use of a shared subplan the rows that one has written.
func (p *Planner) finishUses(id int, written *Output) {
	p.shared[id] = written
	finished := p.root.transform(func(n *Node) *Node {
		use, ok := n.Op.(*Exchange)
		if !ok || use.Shared != id {
			return n
		}
		exchange := *use
		exchange.Count = written.Sizes.Partitions
		exchange.Output = written
		return n.with(&exchange, n.Inputs...)
	})
	p.root = p.require(finished) // A use may have more partitions than its own copy would have made.
}
