package physical

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

func (p *Planner) lowerJoin(n *plan.Join) *Node {
	keys, rest := n.Keys()
	j := &Join{Type: n.Type, NullAware: n.NullAware, Mark: n.Mark, Keys: keys, Condition: expr.Conjunction(rest...)}
	c := choice{config: p.config, join: j}
	inputs := make([]*Node, 2)
	for side, input := range n.Sides {
		inputs[side] = p.lower(input, &j.Hints[side])
		c.sizes[side] = inputs[side].Estimate
	}
	c.hints = cmp.Or(j.Hints, p.config.Forced.Hints)
	c.choose()

	// A hint that names a way to match by keys gets just that.
	mayUseShortcuts := p.config.isAuto() && !j.Merge && (!j.Hinted || len(keys) == 0)
	if j.Movement == Replicate { // It tests the whole condition on every pair.
		j.Keys = nil
		j.Condition = n.Condition
	} else if mayUseShortcuts {
		p.fail(j.findShortcuts(n.Columns(), rest))
	}
	j.HotKey = p.hotKey(n, keys)
	p.warnings = append(p.warnings, j.Notes...)
	return p.node(j, inputs...)
}

// hotKey describes a value of the key that statistics show in a large share of a side's rows, or is empty.
func (p *Planner) hotKey(n *plan.Join, keys []plan.Key) string {
	const (
		hotShare     = 0.05
		timesAverage = 10
	)
	model, ok := p.model.(*estimate.Footers)
	if !ok || len(keys) != 1 {
		return ""
	}
	for side, key := range keys[0].Sides {
		known := model.Key(n.Sides[side], key)
		value, share := known.Hottest()
		if share >= max(hotShare, timesAverage/known.Distinct) {
			return fmt.Sprintf("hot key: %.0f%% of the %s table has %s = %s (from table statistics)",
				100*share, nameOf(plan.Side(side)), key, expr.Literal(key.Type, value))
		}
	}
	return ""
}

// A choice picks a join's strategy, in Spark's order: hints, then sizes.
type choice struct {
	config Config
	join   *Join
	hints  [2]string // of each side, until one is followed
	sizes  [2]estimate.Size
}

func (c *choice) choose() {
	j := c.join
	hint, side, isHinted := c.bestHint()
	switch {
	case j.NullAware:
		c.pick(Broadcast, plan.Right, "NOT IN must know whether any key of the right is NULL")
	case isHinted:
		c.followHint(hint, side)
	case c.config.isAuto():
		c.chooseForSpeed()
	case len(j.Keys) > 0:
		c.chooseAsSpark()
	default:
		c.chooseKeylessAsSpark()
	}
	c.noteIgnoredHints()
}

// pick sets the strategy and the reason for it.
func (c *choice) pick(movement Movement, build plan.Side, format string, args ...any) {
	c.join.Movement = movement
	c.join.Merge = false
	c.join.Build = build
	c.join.Reason = fmt.Sprintf(format, args...)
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
	left := qualifies(plan.Left)
	right := qualifies(plan.Right)
	if right && (!left || c.sizes[plan.Right].Bytes <= c.sizes[plan.Left].Bytes) {
		return plan.Right, true
	}
	return plan.Left, left
}

// smaller returns the smaller side, the right on a tie.
func (c *choice) smaller() plan.Side {
	side, _ := c.smallest(func(plan.Side) bool { return true })
	return side
}

// canBroadcast reports whether the side may be broadcast.
func (c *choice) canBroadcast(side plan.Side) bool {
	if c.join.TooLarge[side] {
		return false
	}
	if c.join.returns(side) == join.NoRows || len(c.join.Keys) == 0 {
		return true
	}
	// To return rows of the table by themselves, the tasks must pool which of them have matched.
	// Spark's cannot, and neither can those of a cluster.
	return c.config.isAuto() && !c.config.OnCluster
}

// canHash reports whether the side may be the build side of a shuffled hash join.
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
	case hint == plan.BroadcastHint && !c.canBroadcast(side),
		hint == plan.ShuffleHashHint && len(c.join.Keys) > 0 && !c.canHash(side):
		return fmt.Sprintf("Spark cannot build that side of a %s join", c.join.Type)
	case hint == plan.ShuffleReplicateNLHint && !c.isInner():
		return "it is only for inner and cross joins"
	case (hint == plan.MergeHint || hint == plan.ShuffleHashHint) && len(c.join.Keys) == 0:
		return "the condition has no equality between the sides"
	}
	return ""
}

// bestHint returns the first hint, in Spark's order, that can be followed, and the smaller side that has it.
func (c *choice) bestHint() (hint string, side plan.Side, ok bool) {
	precedence := []string{plan.BroadcastHint, plan.MergeHint, plan.ShuffleHashHint, plan.ShuffleReplicateNLHint}
	for _, hint := range precedence {
		canFollow := func(side plan.Side) bool { return c.hints[side] == hint && c.obstacle(hint, side) == "" }
		if side, ok := c.smallest(canFollow); ok {
			return hint, side, true
		}
	}
	return "", 0, false
}

func (c *choice) followHint(hint string, side plan.Side) {
	reason := fmt.Sprintf("the %s hint on the %s", hint, nameOf(side))
	switch hint {
	case plan.BroadcastHint:
		c.pick(Broadcast, side, "%s", reason)
	case plan.MergeHint:
		c.pickMerge("%s", reason)
	case plan.ShuffleHashHint:
		c.pick(Shuffle, side, "%s", reason)
	case plan.ShuffleReplicateNLHint:
		c.pick(Replicate, plan.Right, "%s", reason)
	}
	c.join.Hinted = true
	for i := range c.hints {
		if c.hints[i] == hint { // The same hint on the other side counts as followed too.
			c.hints[i] = ""
		}
	}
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
		note := fmt.Sprintf("the %s hint on the %s is not followed: %s", hint, nameOf(plan.Side(i)), why)
		c.join.Notes = append(c.join.Notes, note)
	}
}

func nameOf(side plan.Side) string { return strings.ToLower(side.String()) }

func (c *choice) describeSize(side plan.Side) string {
	return fmt.Sprintf("%s is %s (from %s)", nameOf(side), formatBytes(c.sizes[side].Bytes), c.sizes[side].Source)
}

// limit returns the most bytes of the side that are broadcast, or -1.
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
	side := c.smaller()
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

// chooseAsSpark broadcasts a small side, hashes one that is much the smaller if that is allowed, and else merges.
func (c *choice) chooseAsSpark() {
	if side, ok := c.smallest(c.isSmall); ok {
		c.pickSmall(side)
		return
	}
	side, ok := c.smallest(func(side plan.Side) bool {
		bytes := c.sizes[side].Bytes
		hasSmallPartitions := bytes < c.limit(side)*float64(c.config.ShufflePartitions.Value)
		return c.canHash(side) && hasSmallPartitions && 3*bytes <= c.sizes[side.Other()].Bytes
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
	// Spark prefers to broadcast a side that returns no rows by themselves, and then the smaller.
	desired, ok := c.smallest(func(side plan.Side) bool { return c.join.returns(side) == join.NoRows })
	if !ok {
		desired = c.smaller()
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
	j := c.join
	side := plan.Right
	if j.Type == plan.RightOuter {
		side = plan.Left
	}
	margin := 1.0
	if j.returns(side.Other()) != join.NoRows { // Building that side would need match flags.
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
