package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// NextStage returns the node to run next: an exchange whose inputs have all run, or, last, the root
// with final set. Everything in its stage is then settled.
func (p *Planner) NextStage() (stage *Node, final bool) {
	if p.config.ReuseExchanges {
		p.reuseExchanges()
	}
	p.unsettled = p.root
	stage = p.firstReady(p.root)
	if stage == nil {
		p.root = p.planReads(p.withRuntimeFilters(p.root), false)
		return p.root, true
	}
	stage = p.withRuntimeFilters(stage)
	stage = stage.mapInputs(func(input *Node) *Node { return p.planReads(input, false) })
	stage = withTaskCount(stage)
	p.root = p.root.replace(stage.ID, stage)
	return stage, false
}

// reuseExchanges finishes each exchange that is the same as one that has run.
// It does not wait for the exchange's turn: by then the plan under it may have changed.
func (p *Planner) reuseExchanges() {
	for {
		twin := p.findReusable()
		if twin == nil {
			return
		}
		p.Finish(twin, p.identities.find(twin))
	}
}

func (p *Planner) findReusable() (twin *Node) {
	p.root.Walk(func(n *Node) bool {
		if twin == nil && n.IsExchange() && n.Written() == nil && p.identities.find(n) != nil {
			twin = n
		}
		return twin == nil && n.Written() == nil
	})
	return twin
}

// Finish records what the stage of an exchange wrote, and plans the rest again.
func (p *Planner) Finish(stage *Node, written *Output) {
	exchange := *stage.Op.(*Exchange)
	exchange.Output = written
	if !isFilteredFromAbove(stage) {
		p.identities.remember(stage, written)
	}
	p.root = p.root.replace(stage.ID, stage.with(&exchange, stage.Inputs...))
	if exchange.Shared != 0 {
		p.finishUses(exchange.Shared, written)
	}
	p.forgetUnread() // The stage has freed what only it read, so no twin that turns up now can have that.
	p.unroll()
	p.adapt()
	p.forgetUnread()
}

// Overflowed takes back the stage that NextStage gave, because the table of one of its joins did not
// fit after all, and plans that join another way. It reports whether there is one.
func (p *Planner) Overflowed(join int) bool {
	if p.overflowed[join] {
		return false
	}
	p.overflowed[join] = true
	p.root = p.unsettled
	p.adapt()
	return true
}

// firstReady returns an exchange that can run. Build sides come first: what is measured there can
// spare the other side its exchange. But a whole table holds no surprise, so it waits for a side that might.
func (p *Planner) firstReady(n *Node) *Node {
	if n.Written() != nil {
		return nil
	}
	inputs := n.Inputs
	if j, ok := n.Op.(*Join); ok {
		first := j.Build
		otherTellsMore := isWholeTable(inputs[first]) && !isWholeTable(inputs[first.Other()])
		if j.Movement == Shuffle && p.mayAdapt(j) && otherTellsMore {
			first = first.Other()
		}
		inputs = []*Node{inputs[first], inputs[first.Other()]}
	}
	for _, input := range inputs {
		if ready := p.firstReady(input); ready != nil {
			return ready
		}
	}
	if n.IsExchange() {
		return n
	}
	return nil
}

// isWholeTable reports whether n returns the rows of one scan, but for those with a NULL.
func isWholeTable(n *Node) bool {
	switch op := n.Op.(type) {
	case *Scan:
		return true
	case *Exchange, *Project, *Sort:
		return isWholeTable(n.Inputs[0])
	case *Filter:
		return op.onlyDropsNulls() && isWholeTable(n.Inputs[0])
	}
	return false
}

// onlyDropsNulls reports whether the filter keeps every row that has no NULL.
func (f *Filter) onlyDropsNulls() bool {
	return !slices.ContainsFunc(expr.Conjuncts(f.Condition), func(e *expr.Expr) bool { return !e.TestsNotNull() })
}

// PendingStages returns how many exchanges are yet to run.
func (p *Planner) PendingStages() int { return countPending(p.root, anyExchange) }

func anyExchange(*Exchange) bool { return true }

// countPending returns how many exchanges of some kind are yet to run in a tree.
func countPending(root *Node, counts func(*Exchange) bool) (count int) {
	root.Walk(func(n *Node) bool {
		if exchange, ok := n.Op.(*Exchange); ok && exchange.Output == nil && counts(exchange) {
			count++
		}
		return n.Written() == nil
	})
	return count
}

// Readers returns, for each store, how many exchanges in the rest of the plan read it.
func (p *Planner) Readers() map[int]int {
	readers := map[int]int{}
	p.root.Walk(func(n *Node) bool {
		written := n.Written()
		if written != nil {
			readers[written.Store]++
		}
		return written == nil
	})
	if len(p.recursions) > 0 { // A level that is not planned yet may read these.
		for _, written := range p.shared {
			readers[written.Store]++
		}
	}
	return readers
}

func (p *Planner) forgetUnread() {
	readers := p.Readers()
	p.identities.forget(func(written *Output) bool { return readers[written.Store] == 0 })
}
