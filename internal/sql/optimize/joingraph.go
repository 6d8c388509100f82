package optimize

import (
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A relationSet has a bit for each relation of a graph.
type relationSet uint64

const maxRelations = 64

func (s relationSet) has(other relationSet) bool { return s&other == other }

func (s relationSet) count() int { return bits.OnesCount64(uint64(s)) }

func (s relationSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// A joinGraph is inner joins taken apart. They give the same rows in any order.
type joinGraph struct {
	relations  []plan.Node
	owners     map[expr.ColumnID]relationSet
	conditions []graphCondition
	isSound    bool // no column is in two relations, as one that a projection hid could be
}

// A graphCondition is tested by the first join that has all the relations that it needs.
type graphCondition struct {
	*expr.Expr
	needs relationSet
}

func isInner(n *plan.Join) bool { return n.Type == plan.Inner || n.Type == plan.Cross }

// isHinted reports whether the user chose the strategy of a join, and so also its sides.
func isHinted(join *plan.Join) bool {
	return slices.ContainsFunc(join.Sides[:], func(n plan.Node) bool {
		for len(n.Inputs()) == 1 {
			if _, ok := n.(*plan.Hint); ok {
				return true
			}
			n = n.Inputs()[0]
		}
		return false
	})
}

// onlyKeeps reports whether a projection computes nothing, and only keeps some of its input's columns.
func onlyKeeps(project *plan.Project) bool {
	return !slices.ContainsFunc(project.Columns, func(c expr.Named) bool {
		return c.Expr.Op != expr.OpColumn || c.Expr.Column != c.ID
	})
}

func hasVolatileCondition(join *plan.Join) bool {
	return join.Condition != nil && join.Condition.IsVolatile()
}

// pastKeeps returns the first node under any projections that only drop columns.
func pastKeeps(n plan.Node) plan.Node {
	if project, ok := n.(*plan.Project); ok && onlyKeeps(project) {
		return pastKeeps(project.Input)
	}
	return n
}

// newJoinGraph takes apart the inner joins at the top of n that opens allows, by their side.
func newJoinGraph(n plan.Node, opens func(*plan.Join, plan.Side) bool) *joinGraph {
	g := &joinGraph{owners: map[expr.ColumnID]relationSet{}, isSound: true}
	joins := 0
	var add func(n plan.Node, side plan.Side) relationSet
	add = func(n plan.Node, side plan.Side) relationSet {
		join, ok := pastKeeps(n).(*plan.Join)
		if !ok || !isInner(join) || joins+1 == maxRelations || hasVolatileCondition(join) || !opens(join, side) {
			return g.addRelation(n)
		}
		joins++
		under := add(join.Sides[plan.Left], plan.Left)
		under |= add(join.Sides[plan.Right], plan.Right)
		columns := join.Columns()
		for _, c := range expr.Conjuncts(join.Condition) {
			needs := g.reads(c)
			// One that can fail sees no row that it did not see before. A key always sees all rows of its sides.
			_, isKey := columns.Key(c)
			if c.CanFail() && !isKey || needs.count() < 2 {
				needs = under
			}
			g.conditions = append(g.conditions, graphCondition{c, needs})
		}
		return under
	}
	add(n, plan.Left)
	return g
}

func (g *joinGraph) addRelation(n plan.Node) relationSet {
	set := relationSet(1) << len(g.relations)
	g.relations = append(g.relations, n)
	for _, c := range n.Output() {
		if g.owners[c.ID]&^set != 0 {
			g.isSound = false
		}
		g.owners[c.ID] = set
	}
	return set
}

func (g *joinGraph) reads(e *expr.Expr) (set relationSet) {
	for id := range (expr.ColumnSet{}).AddReads(e) {
		set |= g.owners[id]
	}
	return set
}

func (c graphCondition) isTestedBy(left, right relationSet) bool {
	return (left | right).has(c.needs) && !left.has(c.needs) && !right.has(c.needs)
}

// between returns the conditions of the join of two sets.
func (g *joinGraph) between(left, right relationSet) (conditions []*expr.Expr) {
	for _, c := range g.conditions {
		if c.isTestedBy(left, right) {
			conditions = append(conditions, c.Expr)
		}
	}
	return conditions
}

// reorderJoins rebuilds each graph of three or more relations in the plan. Rebuild returns nil to leave one as it is.
func reorderJoins(n plan.Node, opens func(*plan.Join, plan.Side) bool, rebuild func(*joinGraph) plan.Node) plan.Node {
	within := func(input plan.Node) plan.Node { return reorderJoins(input, opens, rebuild) }
	if _, ok := n.(*plan.Join); !ok {
		return plan.MapInputs(n, within)
	}
	g := newJoinGraph(n, opens)
	if len(g.relations) < 3 || !g.isSound {
		return plan.MapInputs(n, within)
	}
	done := map[plan.Node]plan.Node{}
	for i, relation := range g.relations {
		g.relations[i] = within(relation)
		done[relation] = g.relations[i]
	}
	if rebuilt := rebuild(g); rebuilt != nil {
		return project(rebuilt, n.Output())
	}
	var replace func(n plan.Node) plan.Node
	replace = func(n plan.Node) plan.Node {
		if done[n] != nil {
			return done[n]
		}
		return plan.MapInputs(n, replace)
	}
	return replace(n)
}

// avoidCrossJoins keeps the written order, as Spark does, but lets a relation wait until a condition ties it
// to those before it.
func avoidCrossJoins(root plan.Node) plan.Node {
	leftDeep := func(_ *plan.Join, side plan.Side) bool { return side == plan.Left }
	return reorderJoins(root, leftDeep, func(g *joinGraph) plan.Node {
		joined := g.relations[0]
		set := relationSet(1)
		moved := false
		for range len(g.relations) - 1 {
			next, first := g.nextAfter(set)
			condition := expr.Conjunction(g.between(set, 1<<next)...)
			joined = &plan.Join{Sides: [2]plan.Node{joined, g.relations[next]}, Condition: condition}
			set |= 1 << next
			moved = moved || next != first
		}
		if !moved {
			return nil
		}
		return joined
	})
}

// nextAfter returns the first relation that a condition ties to the set, or else the first that is not in
// it, which it also returns.
func (g *joinGraph) nextAfter(set relationSet) (next, first int) {
	first = -1
	for i := range g.relations {
		if set.has(1 << i) {
			continue
		}
		if first < 0 {
			first = i
		}
		if len(g.between(set, 1<<i)) > 0 {
			return i, first
		}
	}
	return first, first
}
