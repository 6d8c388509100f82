package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

func (j *Join) require(p *Planner, n *Node) *Node {
	inputs := slices.Clone(n.Inputs)
	switch j.Movement {
	case Broadcast:
		p.requireBroadcast(inputs, j)
	case Shuffle:
		p.requireShuffle(n.ID, inputs, j)
	case Replicate:
		p.requireReplicate(inputs)
	}
	return n.with(j, inputs...)
}

func (p *Planner) requireBroadcast(inputs []*Node, j *Join) {
	build := inputs[j.Build]
	if build.Partitioning.Kind != Everywhere || !build.IsExchange() {
		inputs[j.Build] = p.required(&Exchange{Kind: Everywhere, Count: 1}, build)
	}
	if !j.Blocked {
		return
	}
	// Each task reads all of the build side, so there are few; one, if it must see which of its rows matched.
	tasks := p.config.Threads
	if j.returns(j.Build) != join.NoRows {
		tasks = 1
	}
	probe := j.Build.Other()
	inputs[probe] = p.required(&Coalesce{Count: tasks}, inputs[probe])
}

func (p *Planner) requireShuffle(id int, inputs []*Node, j *Join) {
	if j.Parts == nil { // The reads of a split are aligned already.
		p.useStoredLayouts(id, inputs, j)
		p.coPartition(inputs, j)
	}
	if !j.Merge {
		return
	}
	for side, input := range inputs {
		keys := ascending(j.sideKeys(plan.Side(side)))
		if !input.isSorted(keys) {
			inputs[side] = p.required(&Sort{Keys: keys}, input)
		}
	}
}

// requireReplicate stores any input whose partitions cannot be run again and in any order.
func (p *Planner) requireReplicate(inputs []*Node) {
	for side, input := range inputs {
		if input.HasLastPartition() {
			inputs[side] = p.required(&Exchange{Kind: RoundRobin, Count: p.config.Threads}, input)
		}
	}
}

// HasLastPartition reports whether a join in the node's stage has a partition that waits for all the others.
func (n *Node) HasLastPartition() (found bool) {
	n.WalkStage(func(n *Node) {
		if j, ok := n.Op.(*Join); ok && j.HasLastPartition() {
			found = true
		}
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
func (p *Planner) coPartition(inputs []*Node, j *Join) {
	if p.areAligned(inputs, j) {
		return
	}
	order, layout := p.commonLayout(inputs, j)
	for side, input := range inputs {
		keys := make([]*expr.Expr, len(order))
		for i, key := range order {
			keys[i] = j.Keys[key].Sides[side]
		}
		isWorthMeasuring := plan.Side(side) == j.Build && p.mayAdapt(j) && filtersGroups(input)
		if input.Partitioning.isHashedAs(layout, keys) && !isWorthMeasuring {
			continue
		}
		exchange := &Exchange{Kind: ByHash, Keys: keys, Hash: layout.Hash, Seed: layout.Seed, Count: layout.Hashed}
		inputs[side] = p.required(exchange, input)
	}
}

// commonLayout returns the indexes of the keys that both sides are to be hashed by, in order, and how.
// A side that is already partitioned by its keys stays, and the other follows it.
func (p *Planner) commonLayout(inputs []*Node, j *Join) (order []int, layout Layout) {
	if leader, ok := p.leader(inputs, j); ok {
		return p.keyOrder(inputs[leader], j, leader), inputs[leader].Partitioning.Layout
	}
	for i := range j.Keys {
		order = append(order, i)
	}
	bytes := inputs[j.Build].Estimate.Bytes
	if j.Merge { // Both sides are sorted.
		bytes = max(bytes, inputs[j.Build.Other()].Estimate.Bytes)
	}
	return order, Layout{Hashed: p.config.partitions(bytes)}
}

// isHashedAs reports whether the rows are where an exchange with that layout and those keys would put them.
func (p Partitioning) isHashedAs(layout Layout, keys []*expr.Expr) bool {
	return p.Kind == ByHash && p.Layout == layout && p.Count == layout.Hashed &&
		slices.EqualFunc(p.Keys, keys, Equivalents.has)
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
	left := inputs[plan.Left]
	right := inputs[plan.Right]
	order := p.keyOrder(left, j, plan.Left)
	if order == nil || left.Partitioning.Layout != right.Partitioning.Layout {
		return false
	}
	return slices.Equal(order, p.keyOrder(right, j, plan.Right))
}

// leader returns the side whose partitioning an exchange of the other side is to follow, if there is one.
// If either would do, it is the larger. Spark first takes the one with more partitions.
func (p *Planner) leader(inputs []*Node, j *Join) (leader plan.Side, ok bool) {
	canLead := func(side plan.Side) bool {
		layout := inputs[side].Partitioning.Layout
		canBeFollowed := layout.ByValue == 0 && !layout.Hash.IsForeign()
		return canBeFollowed && p.keyOrder(inputs[side], j, side) != nil
	}
	if !canLead(plan.Left) {
		return plan.Right, canLead(plan.Right)
	}
	if !canLead(plan.Right) {
		return plan.Left, true
	}
	left := inputs[plan.Left]
	right := inputs[plan.Right]
	prefersRight := right.Estimate.Bytes > left.Estimate.Bytes
	if !p.config.isAuto() && right.Partitioning.Count != left.Partitioning.Count {
		prefersRight = right.Partitioning.Count > left.Partitioning.Count
	}
	if prefersRight {
		return plan.Right, true
	}
	return plan.Left, true
}

// keyOrder returns, for each key that n is partitioned by, the index of the join's key that it is.
// It returns nil unless n is partitioned by all of the side's keys and no others. The auto planner
// also takes a table's own layout by just some of them, which costs nothing.
func (p *Planner) keyOrder(n *Node, j *Join, side plan.Side) (order []int) {
	has := n.Partitioning
	keys := j.sideKeys(side)
	if has.Kind != ByHash || !has.groups(keys) || has.Count != has.Layout.Hashed {
		return nil
	}
	isMissing := func(key *expr.Expr) bool {
		return !slices.ContainsFunc(has.Keys, func(own Equivalents) bool { return own.has(key) })
	}
	someSuffice := p.config.isAuto() && (has.Layout.Hash != 0 || has.Layout.ByValue != 0)
	if !someSuffice && slices.ContainsFunc(keys, isMissing) {
		return nil
	}
	for i, own := range has.Keys {
		if i < len(keys) && own.has(keys[i]) { // Keys can repeat, and then each keeps its position.
			order = append(order, i)
		} else {
			order = append(order, slices.IndexFunc(keys, own.has))
		}
	}
	return order
}
