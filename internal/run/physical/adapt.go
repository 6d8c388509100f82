package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An adaptation is a better way to run a join, now that a side has been measured.
type adaptation struct {
	node   *Node
	change string // what happened and why, for the user
	// forced takes it even if the plan then needs more exchanges.
	forced bool
}

// adapt applies the rules to each join that is yet to run.
func (p *Planner) adapt() {
	rules := []func(*Node, *Join) *adaptation{p.fitInMemory}
	if p.config.Adaptive.Enabled {
		rules = append(rules, p.dropDecidedJoin, p.broadcastSmallSide, p.hashSmallPartitions, p.buildSmallerSide, p.splitSkew)
	}
	for _, rule := range rules {
		for tried, more := map[int]bool{}, true; more; {
			more = p.applyOnce(rule, tried)
		}
	}
}

// applyOnce tries the rule on the first join that it applies to and has not been tried on, and reports whether there was one.
func (p *Planner) applyOnce(rule func(*Node, *Join) *adaptation, tried map[int]bool) bool {
	var old *Node
	var found *adaptation
	p.root.Walk(func(n *Node) bool {
		if j, ok := n.Op.(*Join); ok && found == nil && !tried[n.ID] {
			old, found = n, rule(n, j)
		}
		return found == nil && n.Written() == nil
	})
	if found == nil {
		return false
	}
	tried[old.ID] = true
	isShuffle := func(e *Exchange) bool { return e.Kind != Everywhere }
	adapted := p.require(p.root.replace(old.ID, found.node))
	if found.forced || countPending(adapted, isShuffle) <= countPending(p.root, isShuffle) {
		p.root = adapted
		p.noteChange("%s: %s", old.Op.(*Join).Title(), found.change)
	}
	return true
}

// measured returns the exchange that is the side's input, past any sort or read, if it has run.
func measured(n *Node, side plan.Side) *Node {
	input := n.Inputs[side]
	for input.Written() == nil {
		if _, isRead := input.Op.(*ShuffleRead); !isRead && (!input.Required || input.IsExchange()) {
			return nil
		}
		input = input.Inputs[0]
	}
	return input
}

// choiceFor returns a choice over a copy of the join, with the best sizes known.
func (p *Planner) choiceFor(n *Node, j *Join) *choice {
	changed := *j
	c := &choice{config: p.config, join: &changed}
	for side, input := range n.Inputs {
		c.sizes[side] = input.Estimate
		if exchange := measured(n, plan.Side(side)); exchange != nil {
			total := exchange.Written().Total()
			c.sizes[side] = estimate.Size{Rows: float64(total.Rows), Bytes: float64(total.Bytes), Source: "measurement"}
		}
	}
	return c
}

// tableBytes returns the memory that a join's shared table will take, or 0 if that is not known.
func tableBytes(n *Node) int64 {
	if j, ok := n.Op.(*Join); ok && j.HoldsTable() && n.Inputs[j.Build].Written() != nil {
		return j.Spec(n).Sides[j.Build].TableBytes(n.Inputs[j.Build].Written().Total())
	}
	return 0
}

// fitInMemory gives up a broadcast if the tables of its stage would outgrow their part of the budget, the largest first.
func (p *Planner) fitInMemory(n *Node, j *Join) *adaptation {
	own := tableBytes(n)
	if own == 0 {
		return nil
	}
	total := own
	stageOf(p.root, p.root, n).WalkStage(func(other *Node) {
		if bytes := tableBytes(other); bytes < own || bytes == own && other.ID < n.ID {
			total += bytes
		}
	})
	written := n.Inputs[j.Build].Written()
	if total <= p.config.TableMemory() && !p.overflowed[n.ID] && written.Total().Rows <= join.MaxBroadcastRows {
		return nil
	}
	c := p.choiceFor(n, j)
	c.join.TooLarge[j.Build], c.join.Hinted, c.join.NullAware = true, false, false
	why := c.describeSize(j.Build) + ", more than the memory budget can hold as one table"
	inputs := slices.Clone(n.Inputs)
	switch {
	case j.NullAware && written.HasNulls[slices.IndexFunc(inputs[j.Build].Columns, func(c expr.Column) bool { return c.ID == j.Keys[0].Sides[j.Build].Column })]:
		return &adaptation{node: p.node(&Values{Columns: n.Columns}), change: "dropped: a NULL on the right leaves NOT IN no rows", forced: true}
	case j.NullAware:
		inputs[plan.Left] = p.node(&Filter{Condition: expr.NotNull(j.Keys[0].Sides[plan.Left])}, inputs[plan.Left])
	case len(j.Keys) == 0:
		c.join.Blocked, c.join.Reason = true, why+", so it is read block by block"
		return &adaptation{node: n.with(c.join, inputs...), change: c.join.Reason, forced: true}
	}
	if c.chooseForSpeed(); j.Hinted || !p.config.isAuto() || c.join.Movement == Shuffle {
		c.pick(Shuffle, j.Build, "%s", why)
	}
	if j.Hinted {
		c.join.Notes = append(slices.Clip(j.Notes), "the BROADCAST hint is not followed: "+why)
		p.warnings = append(p.warnings, c.join.Notes[len(j.Notes)])
	}
	return &adaptation{node: n.with(c.join, inputs...), change: "not broadcast after all: " + why, forced: true}
}

// stageOf returns the top of the stage in which target runs, or nil if it is not under n. Top is that of n's own stage.
func stageOf(top, n, target *Node) *Node {
	if n == target {
		return top
	}
	for _, input := range n.Inputs {
		if n.IsExchange() {
			top = input
		}
		if found := stageOf(top, input, target); found != nil {
			return found
		}
	}
	return nil
}

// dropDecidedJoin replaces a join that has an empty side by what it would return of the other.
func (p *Planner) dropDecidedJoin(n *Node, j *Join) *adaptation {
	for _, empty := range []plan.Side{plan.Right, plan.Left} {
		if exchange := measured(n, empty); exchange == nil || exchange.Written().Total().Rows > 0 {
			continue
		}
		dropped := &adaptation{node: p.node(&Values{Columns: n.Columns}), change: "dropped: the " + nameOf(empty) + " is empty", forced: true}
		if other := n.Inputs[empty.Other()]; j.Type.KeepsUnmatched(empty.Other()) {
			columns, present := expr.KeepAll(n.Columns), expr.SetOf(other.Columns)
			for i, c := range n.Columns {
				if !present.Has(c.ID) { // A padded column is NULL, and an existence join's mark false.
					columns[i].Expr = expr.Literal(c.Type, types.Value{Null: j.Type != plan.Existence})
				}
			}
			dropped.node = p.node(&Project{Columns: columns}, other)
		}
		return dropped
	}
	return nil
}

// isOpen reports whether a shuffled join's strategy may still change. Spark starts both sides'
// exchanges at once, so under its planner a change waits for one that could have started.
func (p *Planner) isOpen(n *Node, j *Join) bool {
	if j.Movement != Shuffle || j.Hinted || j.Parts != nil {
		return false
	}
	return p.config.isAuto() || !slices.ContainsFunc(n.Inputs, func(input *Node) bool {
		return countPending(input, func(*Exchange) bool { return true }) == 1
	})
}

// broadcastSmallSide broadcasts a side that has turned out small, which spares the other its exchange or its sort.
func (p *Planner) broadcastSmallSide(n *Node, j *Join) *adaptation {
	if !p.isOpen(n, j) {
		return nil
	}
	c := p.choiceFor(n, j)
	if threshold := p.config.Adaptive.BroadcastThreshold; threshold.Fixed {
		c.config.BroadcastThreshold = threshold
	}
	side, ok := c.smallest(func(side plan.Side) bool {
		exchange := measured(n, side)
		return exchange != nil && c.isSmall(side) && j.Spec(n).Sides[side].TableBytes(exchange.Written().Total()) <= p.config.TableMemory()
	})
	// Once both sides are partitioned, tables that fit in the cache beat one that may not.
	if !ok || p.config.isAuto() && !j.Merge && measured(n, side.Other()) != nil && c.sizes[side].Bytes > partitionBytes {
		return nil
	}
	c.pickSmall(side)
	return &adaptation{node: n.with(c.join, n.Inputs...), change: "switched to a broadcast: " + c.join.Reason}
}

// hashSmallPartitions turns a merge into a hash join if every partition of a side is small, which spares both sorts.
func (p *Planner) hashSmallPartitions(n *Node, j *Join) *adaptation {
	threshold := p.config.Adaptive.LocalMapThreshold
	if !j.Merge || !p.isOpen(n, j) || threshold < p.config.advisoryBytes() {
		return nil
	}
	c := p.choiceFor(n, j)
	side, ok := c.smallest(func(side plan.Side) bool {
		exchange := measured(n, side)
		return exchange != nil && c.canHash(side) &&
			slices.Max(bytesOf(exchange.Written())) <= threshold
	})
	if !ok {
		return nil
	}
	c.pick(Shuffle, side, "no partition of the %s is over %s", nameOf(side), formatBytes(float64(threshold)))
	return &adaptation{node: n.with(c.join, n.Inputs...), change: "switched from merging to hashing: " + c.join.Reason}
}

// buildSmallerSide swaps the sides of a hash join if the estimates had them the wrong way round.
func (p *Planner) buildSmallerSide(n *Node, j *Join) *adaptation {
	const margin = 1.5
	if !p.config.isAuto() || j.Merge || !p.isOpen(n, j) || measured(n, plan.Left) == nil || measured(n, plan.Right) == nil {
		return nil
	}
	c, other := p.choiceFor(n, j), j.Build.Other()
	if c.sizes[other].Bytes*margin >= c.sizes[j.Build].Bytes {
		return nil
	}
	c.pick(Shuffle, other, "%s and %s", c.describeSize(other), c.describeSize(j.Build))
	return &adaptation{node: n.with(c.join, n.Inputs...), change: "swapped the build side: " + c.join.Reason}
}
