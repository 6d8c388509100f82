package physical

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// require returns the plan with exactly the exchanges and sorts that its operators need: those
// that were added before and have not run are taken out, and one goes in wherever an input lacks
// the partitioning or the order.
func (p *Planner) require(root *Node) *Node {
	return root.transform(func(n *Node) *Node {
		if n.Required && n.Written() == nil {
			return n.Inputs[0]
		}
		return n
	}).transform(p.requireInputs)
}

func (p *Planner) required(op Op, input *Node) *Node {
	n := p.node(op, input)
	n.Required = true
	return n
}

// isSingle reports whether all rows are in one partition. Spark knows that only of one that it made.
func (p *Planner) isSingle(n *Node) bool {
	return n.Partitioning.Kind == Single || p.config.isAuto() && n.Partitioning.Count == 1
}

func (p *Planner) requireInputs(n *Node) *Node {
	switch op := n.Op.(type) {
	case *Join:
		return p.requireJoin(n, op)
	case *Aggregate:
		return p.requireAggregate(n, op.Spec)
	case *Window:
		return p.requireWindow(n, op)
	case *Sort:
		input := n.Inputs[0]
		if exchange, ok := input.Op.(*Exchange); op.Global && !p.isSingle(input) && (!ok || exchange.Kind != ByRange || !input.Required) {
			count := p.config.partitions(input.Estimate.Bytes)
			return n.with(op, p.required(&Exchange{Kind: ByRange, Order: op.Keys, Count: count}, input))
		}
	case *Top:
		if input := n.Inputs[0]; op.Global && !p.isSingle(input) {
			if workers := 2 * p.config.Threads; input.Partitioning.Count > workers { // Fewer, longer runs reject more rows early.
				input = p.required(&Coalesce{Count: workers}, input)
			}
			local := p.required(&Top{Keys: op.Keys, Count: op.Count}, input)
			local.Estimate = n.Estimate
			return n.with(op, p.required(&Exchange{Kind: Single, Count: 1}, local))
		}
	case *Limit:
		if input := n.Inputs[0]; op.Scope == OnlyPartition && !p.isSingle(input) {
			enough := op.Span.Skip + min(op.Span.Take, math.MaxInt64-op.Span.Skip)
			return n.with(op, p.required(&Exchange{Kind: Single, Count: 1, Enough: enough}, input))
		}
	}
	return n
}

func (p *Planner) requireAggregate(n *Node, spec agg.Spec) *Node {
	input := n.Inputs[0]
	below, _ := input.Op.(*Aggregate)
	isSplit := below != nil && below.Spec.Output == agg.Partial
	if spec.Output == agg.Partial || !isSplit && (p.isSingle(input) || input.Partitioning.groups(keyExprs(spec.Keys))) {
		return n
	}
	if bucketed := p.bucketedFor(input, keyExprs(spec.Keys)); !isSplit && bucketed != nil {
		return n.with(n.Op, bucketed)
	}
	if !isSplit {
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

func (p *Planner) requireJoin(n *Node, j *Join) *Node {
	inputs := slices.Clone(n.Inputs)
	switch j.Movement {
	case Broadcast:
		if inputs[j.Build].Partitioning.Kind != Everywhere || !inputs[j.Build].IsExchange() {
			inputs[j.Build] = p.required(&Exchange{Kind: Everywhere, Count: 1}, inputs[j.Build])
		}
		if probe := j.Build.Other(); j.Blocked {
			// Each task reads all of the build side, so there are few; one, if it must see which of its rows matched.
			tasks := p.config.Threads
			if j.returns(j.Build) != join.NoRows {
				tasks = 1
			}
			inputs[probe] = p.required(&Coalesce{Count: tasks}, inputs[probe])
		}
	case Replicate:
		for side, input := range inputs {
			if hasLastPartition(input) {
				inputs[side] = p.required(&Exchange{Kind: RoundRobin, Count: p.config.Threads}, input)
			}
		}
	case Shuffle:
		if j.Parts == nil {
			p.useStoredLayouts(n.ID, inputs, j)
			p.coPartition(inputs, j)
		}
		for side, input := range inputs {
			if keys := ascending(j.sideKeys(plan.Side(side))); j.Merge && !input.isSorted(keys) {
				inputs[side] = p.required(&Sort{Keys: keys}, input)
			}
		}
	}
	return n.with(j, inputs...)
}

// hasLastPartition reports whether a partition of n waits for the others, so that they cannot be run in any order.
func hasLastPartition(n *Node) (found bool) {
	n.WalkStage(func(n *Node) {
		j, ok := n.Op.(*Join)
		found = found || ok && j.HasLastPartition()
	})
	return found
}

func ascending(keys []*expr.Expr) []expr.SortKey {
	order := make([]expr.SortKey, len(keys))
	for i, key := range keys {
		order[i] = expr.SortKey{Expr: key, NullsFirst: true}
	}
	return order
}

// coPartition puts exchanges under the inputs until equal keys are in partitions of the same number.
// A side that is already partitioned by its keys stays, and the other follows it.
func (p *Planner) coPartition(inputs []*Node, j *Join) {
	if p.areAligned(inputs, j) {
		return
	}
	var order []int
	var layout Layout
	if leader, ok := p.leader(inputs, j); ok {
		order, layout = p.keyOrder(inputs[leader], j, leader), inputs[leader].Partitioning.Layout
	} else {
		for i := range j.Keys {
			order = append(order, i)
		}
		bytes := inputs[j.Build].Estimate.Bytes
		if j.Merge { // Both sides are sorted.
			bytes = max(bytes, inputs[j.Build.Other()].Estimate.Bytes)
		}
		layout = Layout{Hashed: p.config.partitions(bytes)}
	}
	for side, input := range inputs {
		keys := make([]*expr.Expr, len(order))
		for i, key := range order {
			keys[i] = j.Keys[key].Sides[side]
		}
		has := input.Partitioning
		if has.Kind != ByHash || has.Layout != layout || has.Count != layout.Hashed || !slices.EqualFunc(has.Keys, keys, Equivalents.has) ||
			plan.Side(side) == j.Build && p.mayAdapt(j) && filtersGroups(input) {
			inputs[side] = p.required(&Exchange{Kind: ByHash, Keys: keys, Hash: layout.Hash, Seed: layout.Seed, Count: layout.Hashed}, input)
		}
	}
}

// mayAdapt reports whether the auto planner can still choose another strategy for a join once it has measured a side.
func (p *Planner) mayAdapt(j *Join) bool {
	return p.config.isAuto() && p.config.Adaptive.Enabled && !j.Hinted
}

// filtersGroups reports whether n is the result of a HAVING. Nothing foretells how much that keeps, so it
// is worth an exchange that it does not need: a small result spares the other side its own.
func filtersGroups(n *Node) bool {
	switch op := n.Op.(type) {
	case *Project:
		return filtersGroups(n.Inputs[0])
	case *Filter:
		_, isGrouped := n.Inputs[0].Op.(*Aggregate)
		return isGrouped && !op.onlyDropsNulls()
	}
	return false
}

// areAligned reports whether equal keys of both inputs are in partitions of the same number.
func (p *Planner) areAligned(inputs []*Node, j *Join) bool {
	order := p.keyOrder(inputs[plan.Left], j, plan.Left)
	return order != nil && slices.Equal(order, p.keyOrder(inputs[plan.Right], j, plan.Right)) &&
		inputs[plan.Left].Partitioning.Layout == inputs[plan.Right].Partitioning.Layout
}

// leader returns the larger of the sides that are partitioned in a way that an exchange can follow.
// Spark takes the one with more partitions.
func (p *Planner) leader(inputs []*Node, j *Join) (leader plan.Side, ok bool) {
	for i, input := range inputs {
		layout, best := input.Partitioning.Layout, inputs[leader]
		if p.keyOrder(input, j, plan.Side(i)) == nil || layout.ByValue != 0 || layout.Hash.IsForeign() {
			continue
		}
		if more := input.Partitioning.Count - best.Partitioning.Count; !ok || (p.config.isAuto() || more == 0) && input.Estimate.Bytes > best.Estimate.Bytes || !p.config.isAuto() && more > 0 {
			leader, ok = plan.Side(i), true
		}
	}
	return leader, ok
}

// keyOrder returns, if n is partitioned by all of a side's keys and no others, which key each of its own is.
// The auto planner also takes a table's own layout by just some of them, which costs nothing.
func (p *Planner) keyOrder(n *Node, j *Join, side plan.Side) (order []int) {
	has, keys := n.Partitioning, j.sideKeys(side)
	someSuffice := p.config.isAuto() && (has.Layout.Hash != 0 || has.Layout.ByValue != 0)
	if has.Kind != ByHash || !has.groups(keys) || has.Count != has.Layout.Hashed {
		return nil
	}
	for _, key := range keys {
		if !someSuffice && !slices.ContainsFunc(has.Keys, func(own Equivalents) bool { return own.has(key) }) {
			return nil
		}
	}
	for i, own := range has.Keys {
		if i < len(keys) && own.has(keys[i]) {
			order = append(order, i)
		} else {
			order = append(order, slices.IndexFunc(keys, own.has))
		}
	}
	return order
}
