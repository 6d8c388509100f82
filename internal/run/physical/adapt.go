package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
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

// A joinRule returns a better way to run a join, or nil.
type joinRule func(n *Node, j *Join) *adaptation

// adapt applies the rules, in order, to each join that is yet to run.
func (p *Planner) adapt() {
	rules := []joinRule{p.fitInMemory} // A query must finish even if it is not to adapt.
	if p.config.Adaptive.Enabled {
		rules = append(rules,
			p.dropDecidedJoin, p.broadcastSmallSide, p.hashSmallPartitions, p.buildSmallerSide, p.splitSkew)
	}
	for _, rule := range rules {
		// A change to one join alters the exchanges of others, so the search starts again after each.
		tried := map[int]bool{}
		for {
			n, found := p.findAdaptation(rule, tried)
			if found == nil {
				break
			}
			tried[n.ID] = true
			p.applyIfCheaper(n, found)
		}
	}
}

// findAdaptation returns the first join, of those not tried, for which the rule has an adaptation.
func (p *Planner) findAdaptation(rule joinRule, tried map[int]bool) (at *Node, found *adaptation) {
	p.root.Walk(func(n *Node) bool {
		if j, ok := n.Op.(*Join); ok && found == nil && !tried[n.ID] {
			at = n
			found = rule(n, j)
		}
		return found == nil && n.Written() == nil
	})
	return at, found
}

// applyIfCheaper takes an adaptation unless the plan would then need more shuffles: an operator above
// may have relied on how the join was partitioned.
func (p *Planner) applyIfCheaper(n *Node, found *adaptation) {
	isShuffle := func(e *Exchange) bool { return e.Kind != Everywhere }
	adapted := p.require(p.root.replace(n.ID, found.node))
	if found.forced || countPending(adapted, isShuffle) <= countPending(p.root, isShuffle) {
		p.root = adapted
		p.noteChange("%s: %s", n.Op.(*Join).Title(), found.change)
	}
}

// measured returns the exchange that is the side's input, past any sort or read, if it has run.
func measured(n *Node, side plan.Side) *Node {
	input := n.Inputs[side]
	for input.Written() == nil {
		_, isRead := input.Op.(*ShuffleRead)
		keepsRows := isRead || input.Required && !input.IsExchange()
		if !keepsRows {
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
			c.sizes[side] = exchange.Written().size("measurement")
		}
	}
	return c
}

// adaptation returns the chosen join in place of n's.
func (c *choice) adaptation(n *Node, change string) *adaptation {
	return &adaptation{node: n.with(c.join, n.Inputs...), change: change + ": " + c.join.Reason}
}

// tableBytes returns the memory that a join's shared table will take, or 0 if that is not known.
func tableBytes(n *Node) int64 {
	if j, ok := n.Op.(*Join); ok && j.HoldsTable() && n.Inputs[j.Build].Written() != nil {
		return j.Spec(n).Sides[j.Build].TableBytes(n.Inputs[j.Build].Written().Total())
	}
	return 0
}

// fitInMemory gives up a broadcast whose table does not fit.
func (p *Planner) fitInMemory(n *Node, j *Join) *adaptation {
	if p.tableFits(n, j) {
		return nil
	}
	if j.NullAware && buildKeyHasNulls(n, j) {
		empty := p.node(&Values{Columns: n.Columns})
		return &adaptation{node: empty, change: "dropped: a NULL on the right leaves NOT IN no rows", forced: true}
	}
	c := p.choiceFor(n, j)
	c.join.TooLarge[j.Build] = true
	c.join.Hinted = false
	c.join.NullAware = false
	why := c.describeSize(j.Build) + ", more than the memory budget can hold as one table"
	inputs := slices.Clone(n.Inputs)
	if j.NullAware {
		// The right has rows and no NULL, so NOT IN is a plain anti join of the left's keys that are not NULL.
		hasKey := &Filter{Condition: expr.NotNull(j.Keys[0].Sides[plan.Left])}
		inputs[plan.Left] = p.node(hasKey, inputs[plan.Left])
	}
	if len(j.Keys) == 0 { // There is nothing to partition by.
		c.join.Blocked = true
		c.join.Reason = why + ", so it is read block by block"
		return &adaptation{node: n.with(c.join, inputs...), change: c.join.Reason, forced: true}
	}
	// The auto planner may broadcast the other side instead. Any other choice becomes a shuffled hash join.
	c.chooseForSpeed()
	if j.Hinted || !p.config.isAuto() || c.join.Movement == Shuffle {
		c.pick(Shuffle, j.Build, "%s", why)
	}
	if j.Hinted {
		note := "the BROADCAST hint is not followed: " + why
		c.join.Notes = append(slices.Clip(j.Notes), note)
		p.warnings = append(p.warnings, note)
	}
	return &adaptation{node: n.with(c.join, inputs...), change: "not broadcast after all: " + why, forced: true}
}

// tableFits reports whether the join's shared table, if it has a measured one, fits beside the smaller tables
// of its stage. So where they outgrow their part of the budget, the largest is the first to be given up.
func (p *Planner) tableFits(n *Node, j *Join) bool {
	own := tableBytes(n)
	if own == 0 {
		return true
	}
	if p.overflowed[n.ID] || n.Inputs[j.Build].Written().Total().Rows > join.MaxBroadcastRows {
		return false
	}
	total := own
	stageOf(p.root, p.root, n).WalkStage(func(other *Node) {
		if bytes := tableBytes(other); bytes < own || bytes == own && other.ID < n.ID {
			total += bytes
		}
	})
	return total <= p.config.TableMemory()
}

// buildKeyHasNulls reports whether the measured build side of a null-aware join has a NULL in its key.
func buildKeyHasNulls(n *Node, j *Join) bool {
	build := n.Inputs[j.Build]
	return build.Written().HasNulls[build.indexOf(j.Keys[0].Sides[j.Build].Column)]
}

// stageOf returns the top of the stage in which target runs, or nil if it is not under n.
// Top is that of n's own stage.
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
		change := "dropped: the " + nameOf(empty) + " is empty"
		return &adaptation{node: p.unmatchedRows(n, j, empty.Other()), change: change, forced: true}
	}
	return nil
}

// unmatchedRows returns what a join gives if no row of a side has a match, and the other side has no rows.
func (p *Planner) unmatchedRows(n *Node, j *Join, side plan.Side) *Node {
	if !j.Type.KeepsUnmatched(side) {
		return p.node(&Values{Columns: n.Columns})
	}
	columns := expr.KeepAll(n.Columns)
	present := expr.SetOf(n.Inputs[side].Columns)
	for i, c := range n.Columns {
		if !present.Has(c.ID) { // A padded column is NULL, and an existence join's mark false.
			columns[i].Expr = expr.Literal(c.Type, types.Value{Null: j.Type != plan.Existence})
		}
	}
	return p.node(&Project{Columns: columns}, n.Inputs[side])
}

// mayChange reports whether a shuffled join's strategy may still change. Spark starts both sides'
// exchanges at once, so under its planner a change waits for one that could have started.
func (p *Planner) mayChange(n *Node, j *Join) bool {
	if j.Movement != Shuffle || j.Hinted || j.Parts != nil {
		return false
	}
	isReady := func(input *Node) bool { return countPending(input, anyExchange) == 1 }
	return p.config.isAuto() || !slices.ContainsFunc(n.Inputs, isReady)
}

// broadcastSmallSide broadcasts a side that has turned out small, which spares the other its exchange or its sort.
func (p *Planner) broadcastSmallSide(n *Node, j *Join) *adaptation {
	if !p.mayChange(n, j) {
		return nil
	}
	c := p.choiceFor(n, j)
	if threshold := p.config.Adaptive.BroadcastThreshold; threshold.Fixed {
		c.config.BroadcastThreshold = threshold
	}
	side, ok := c.smallest(func(side plan.Side) bool {
		exchange := measured(n, side)
		if exchange == nil || !c.isSmall(side) {
			return false
		}
		return j.Spec(n).Sides[side].TableBytes(exchange.Written().Total()) <= p.config.TableMemory()
	})
	if !ok {
		return nil
	}
	// Once both sides are partitioned, tables that fit in the cache beat one that may not.
	areBothPartitioned := measured(n, side.Other()) != nil
	if p.config.isAuto() && !j.Merge && areBothPartitioned && c.sizes[side].Bytes > partitionBytes {
		return nil
	}
	c.pickSmall(side)
	return c.adaptation(n, "switched to a broadcast")
}

// hashSmallPartitions turns a merge into a hash join if every partition of a side is small, which spares both sorts.
func (p *Planner) hashSmallPartitions(n *Node, j *Join) *adaptation {
	threshold := p.config.Adaptive.LocalMapThreshold
	if !j.Merge || !p.mayChange(n, j) || threshold < p.config.advisoryBytes() {
		return nil
	}
	c := p.choiceFor(n, j)
	side, ok := c.smallest(func(side plan.Side) bool {
		exchange := measured(n, side)
		return exchange != nil && c.canHash(side) && slices.Max(bytesOf(exchange.Written())) <= threshold
	})
	if !ok {
		return nil
	}
	c.pick(Shuffle, side, "no partition of the %s is over %s", nameOf(side), formatBytes(float64(threshold)))
	return c.adaptation(n, "switched from merging to hashing")
}

// buildSmallerSide swaps the sides of a hash join if the estimates had them the wrong way round.
func (p *Planner) buildSmallerSide(n *Node, j *Join) *adaptation {
	const margin = 1.5
	if !p.config.isAuto() || j.Merge || !p.mayChange(n, j) {
		return nil
	}
	if measured(n, plan.Left) == nil || measured(n, plan.Right) == nil {
		return nil
	}
	c := p.choiceFor(n, j)
	other := j.Build.Other()
	if c.sizes[other].Bytes*margin >= c.sizes[j.Build].Bytes {
		return nil
	}
	c.pick(Shuffle, other, "%s and %s", c.describeSize(other), c.describeSize(j.Build))
	return c.adaptation(n, "swapped the build side")
}
