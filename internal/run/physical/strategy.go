package physical

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

func (p *Planner) lowerJoin(n *plan.Join) *Node {
	c := choice{config: p.config, join: &Join{Type: n.Type, NullAware: n.NullAware, Mark: n.Mark}}
	inputs := make([]*Node, 2)
	for side, input := range n.Sides {
		inputs[side] = p.lower(input, &c.hints[side])
		c.sizes[side] = inputs[side].Estimate
	}
	if c.join.Hints = c.hints; c.hints == [2]string{} {
		c.hints = p.config.Forced.Hints
	}
	j := c.join
	keys, rest := n.Keys()
	j.Keys, j.Condition = keys, expr.Conjunction(rest...)
	c.choose()
	if j.Movement == Replicate {
		j.Keys, j.Condition = nil, n.Condition
	} else if p.config.isAuto() && !j.Merge && (!j.Hinted || len(keys) == 0) {
		p.fail(j.findShortcuts(n.Columns(), rest))
	}
	j.HotKey = p.hotKey(n, keys)
	p.warnings = append(p.warnings, j.Notes...)
	return p.node(j, inputs...)
}

// hotKey describes a value of the key that statistics show in a large share of a side's rows, or is empty.
func (p *Planner) hotKey(n *plan.Join, keys []plan.Key) string {
	const hotShare = 0.05
	model, ok := p.model.(*estimate.Footers)
	for side := 0; ok && len(keys) == 1 && side < 2; side++ {
		key := keys[0].Sides[side]
		known := model.Key(n.Sides[side], key)
		if value, share := known.Hottest(); share >= max(hotShare, 10/known.Distinct) {
			return fmt.Sprintf("hot key: %.0f%% of the %s table has %s = %s (from table statistics)", 100*share, nameOf(plan.Side(side)), key, expr.Literal(key.Type, value))
		}
	}
	return ""
}

// A choice picks a join's strategy, in Spark's order: hints, then sizes.
type choice struct {
	config Config
	join   *Join
	hints  [2]string
	sizes  [2]estimate.Size
}

func (c *choice) choose() {
	j := c.join
	switch {
	case j.NullAware:
		c.pick(Broadcast, plan.Right, "NOT IN must know whether any key of the right is NULL")
	case c.followHint():
		j.Hinted = true
	case c.config.isAuto():
		c.chooseForSpeed()
	case len(j.Keys) > 0:
		c.chooseAsSpark()
	default:
		c.chooseKeylessAsSpark()
	}
	c.noteIgnoredHints()
}

func (c *choice) pick(movement Movement, build plan.Side, format string, args ...any) {
	c.join.Movement, c.join.Merge, c.join.Build, c.join.Reason = movement, false, build, fmt.Sprintf(format, args...)
}

func (c *choice) pickMerge(format string, args ...any) {
	buffered := plan.Right
	if c.join.Type == plan.RightOuter {
		buffered = plan.Left
	}
	c.pick(Shuffle, buffered, format, args...)
	c.join.Merge = true
}

// smallest returns the smallest of the sides that qualify, the right on a tie.
func (c *choice) smallest(qualifies func(plan.Side) bool) (side plan.Side, ok bool) {
	left, right := qualifies(plan.Left), qualifies(plan.Right)
	if right && (!left || c.sizes[plan.Right].Bytes <= c.sizes[plan.Left].Bytes) {
		return plan.Right, true
	}
	return plan.Left, left
}

// canBroadcast reports whether the side may be broadcast. Spark's tasks cannot pool their match
// flags, so it cannot hash a broadcast side that returns rows by themselves.
func (c *choice) canBroadcast(side plan.Side) bool {
	// The tasks of a cluster cannot share which rows of the table have matched.
	return !c.join.TooLarge[side] && (c.config.isAuto() && !c.config.OnCluster || len(c.join.Keys) == 0 || c.join.returns(side) == join.NoRows)
}

func (c *choice) canHash(side plan.Side) bool {
	t := c.join.Type
	return c.config.isAuto() || side == plan.Right || t.ReturnsPairs() && t != plan.LeftSingle
}

func (c *choice) isInner() bool { return c.join.Type == plan.Inner || c.join.Type == plan.Cross }

// obstacle says why a hint on a side cannot be followed, or is empty.
func (c *choice) obstacle(hint string, side plan.Side) string {
	switch {
	case c.join.NullAware:
		return "NOT IN always broadcasts its subquery"
	case hint == plan.BroadcastHint && !c.canBroadcast(side), hint == plan.ShuffleHashHint && len(c.join.Keys) > 0 && !c.canHash(side):
		return fmt.Sprintf("Spark cannot build that side of a %s join", c.join.Type)
	case hint == plan.ShuffleReplicateNLHint && !c.isInner():
		return "it is only for inner and cross joins"
	case (hint == plan.MergeHint || hint == plan.ShuffleHashHint) && len(c.join.Keys) == 0:
		return "the condition has no equality between the sides"
	}
	return ""
}

func (c *choice) followHint() bool {
	for _, hint := range []string{plan.BroadcastHint, plan.MergeHint, plan.ShuffleHashHint, plan.ShuffleReplicateNLHint} {
		side, ok := c.smallest(func(side plan.Side) bool { return c.hints[side] == hint && c.obstacle(hint, side) == "" })
		if !ok {
			continue
		}
		reason := fmt.Sprintf("the %s hint on the %s", hint, nameOf(side))
		switch hint {
		case plan.BroadcastHint:
			c.pick(Broadcast, side, "%s", reason)
		case plan.MergeHint:
			c.pickMerge("%s", reason)
		case plan.ShuffleHashHint:
			c.pick(Shuffle, side, "%s", reason)
		default:
			c.pick(Replicate, plan.Right, "%s", reason)
		}
		c.hints = [2]string{strings.TrimPrefix(c.hints[0], hint), strings.TrimPrefix(c.hints[1], hint)}
		return true
	}
	return false
}

func (c *choice) noteIgnoredHints() {
	for i, hint := range c.hints {
		if hint == "" {
			continue
		}
		why := c.obstacle(hint, plan.Side(i))
		if why == "" {
			why = c.join.Reason + " comes first"
		}
		c.join.Notes = append(c.join.Notes, fmt.Sprintf("the %s hint on the %s is not followed: %s", hint, nameOf(plan.Side(i)), why))
	}
}

func nameOf(side plan.Side) string { return strings.ToLower(side.String()) }

func (c *choice) describeSize(side plan.Side) string {
	return fmt.Sprintf("%s is %s (from %s)", nameOf(side), formatBytes(c.sizes[side].Bytes), c.sizes[side].Source)
}

func (c *choice) limit(side plan.Side) float64 {
	return c.config.broadcastLimit(c.sizes[side], c.sizes[side.Other()], c.join.Type.ReturnsPairs())
}

func (c *choice) isSmall(side plan.Side) bool {
	return c.canBroadcast(side) && c.sizes[side].Bytes <= c.limit(side)
}

func (c *choice) pickSmall(side plan.Side) {
	c.pick(Broadcast, side, "%s, within the %s broadcast limit", c.describeSize(side), formatBytes(c.limit(side)))
}

// whyNotBroadcast explains why the smaller side stays where it is.
func (c *choice) whyNotBroadcast() string {
	side, _ := c.smallest(func(plan.Side) bool { return true })
	switch {
	case c.limit(side) < 0:
		return "broadcasts are off"
	case c.join.TooLarge[side]:
		return c.describeSize(side) + ", more than the memory budget can hold"
	case c.sizes[side].Bytes <= c.limit(side):
		return fmt.Sprintf("%s, but Spark cannot broadcast that side of a %s join", c.describeSize(side), c.join.Type)
	}
	return fmt.Sprintf("%s, over the %s broadcast limit", c.describeSize(side), formatBytes(c.limit(side)))
}

func (c *choice) chooseAsSpark() {
	if side, ok := c.smallest(c.isSmall); ok {
		c.pickSmall(side)
		return
	}
	side, ok := c.smallest(func(side plan.Side) bool {
		bytes := c.sizes[side].Bytes
		return c.canHash(side) && bytes < c.limit(side)*float64(c.config.ShufflePartitions.Value) && 3*bytes <= c.sizes[side.Other()].Bytes
	})
	switch {
	case ok && !c.config.PreferSortMerge:
		c.pick(Shuffle, side, "%s; the %s is at most a third of the other side", c.whyNotBroadcast(), nameOf(side))
	case c.join.Type == plan.LeftSingle:
		c.pick(Shuffle, plan.Right, "%s", c.whyNotBroadcast())
	default:
		c.pickMerge("%s", c.whyNotBroadcast())
	}
}

func (c *choice) chooseKeylessAsSpark() {
	desired, _ := c.smallest(func(plan.Side) bool { return true })
	if left, right := c.join.returns(plan.Left), c.join.returns(plan.Right); (left == join.NoRows) != (right == join.NoRows) {
		desired, _ = c.smallest(func(side plan.Side) bool { return c.join.returns(side) == join.NoRows })
	}
	switch {
	case c.isSmall(desired):
		c.pickSmall(desired)
	case c.isSmall(desired.Other()):
		c.pickSmall(desired.Other())
	case c.isInner():
		c.pick(Replicate, plan.Right, "%s", c.whyNotBroadcast())
	default:
		c.pick(Broadcast, desired, "%s, but a %s join must see all of one side", c.whyNotBroadcast(), c.join.Type)
	}
	c.join.Reason = "no equality between the sides; " + c.join.Reason
}

// negligibleBytes is a size at which it no longer matters which side is built.
const negligibleBytes = 256 << 10

// chooseForSpeed builds the smaller side. If both are tiny, or close, it builds the one that lets
// the result keep the order of the left, or of the side that an outer join keeps.
func (c *choice) chooseForSpeed() {
	j, side := c.join, plan.Right
	if j.Type == plan.RightOuter {
		side = plan.Left
	}
	margin := 1.0
	if j.returns(side.Other()) != join.NoRows {
		margin = 2
	}
	if bytes := c.sizes[side].Bytes; bytes > negligibleBytes && bytes > margin*c.sizes[side.Other()].Bytes {
		side = side.Other()
	}
	switch {
	case c.isSmall(side):
		c.pickSmall(side)
	case len(j.Keys) == 0:
		c.pick(Broadcast, side, "no equality to partition by; %s", c.describeSize(side))
	case c.isSmall(side.Other()):
		c.pickSmall(side.Other())
	case c.config.PreferSortMerge && j.Type != plan.LeftSingle:
		c.pickMerge("%s; the settings prefer merging", c.whyNotBroadcast())
	default:
		c.pick(Shuffle, side, "%s", c.whyNotBroadcast())
	}
}
