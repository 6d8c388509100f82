package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

const (
	// maxExhaustive is the most relations whose every order is tried. Past it the search is greedy.
	maxExhaustive = 10

	// What a row costs, against one that a join returns.
	buildCost = 2
	probeCost = 0.5

	// Estimates are rough, so the written order stands unless another is clearly cheaper.
	worthRatio = 1.2
	worthRows  = 10_000
)

// orderJoinsByCost picks the order of inner joins from estimates. A join stays as it is if it has a
// hint, or a key that can fail, which would see other rows.
func orderJoinsByCost(root plan.Node, model *estimate.Footers) plan.Node {
	opens := func(join *plan.Join, _ plan.Side) bool {
		keys, _ := join.Keys()
		return !isHinted(join) && !slices.ContainsFunc(keys, keyCanFail)
	}
	return reorderJoins(root, opens, func(g *joinGraph) plan.Node {
		s := newSearch(g, model)
		best := s.exhaustive()
		if best == nil {
			best = s.greedy()
		}
		if best.cost*worthRatio+worthRows > s.asWritten().cost {
			return nil
		}
		return s.build(best)
	})
}

// A search looks for the cheapest tree over a graph.
type search struct {
	*joinGraph // without the equalities that are in classes
	leaves     []*tree
	classes    []class
	kept       []float64 // the share of pairs that each condition keeps
}

// A class is expressions that are all equal, so that any two of them can be a join's key.
// They are in order of their tables' size, the largest first.
type class struct {
	members  []member
	spans    relationSet
	equality *expr.Expr // one of those that made it
}

type member struct {
	*expr.Expr
	relation relationSet
	estimate.Key
}

// A tree is a way to join a set of relations.
type tree struct {
	set         relationSet
	left, right *tree
	rows, cost  float64
}

func newSearch(g *joinGraph, model *estimate.Footers) *search {
	s := &search{joinGraph: &joinGraph{relations: g.relations, owners: g.owners}}
	for i, relation := range g.relations {
		s.leaves = append(s.leaves, &tree{set: 1 << i, rows: max(model.Size(relation).Rows, 1)})
	}
	for _, c := range g.conditions {
		if !s.addToClass(c.Expr, model) {
			s.conditions = append(s.conditions, c)
			s.kept = append(s.kept, model.Selectivity(c.Expr, g.relations...))
		}
	}
	for _, c := range s.classes {
		slices.SortStableFunc(c.members, func(a, b member) int { return cmp.Compare(b.TableRows, a.TableRows) })
	}
	return s
}

// addToClass takes an equality between two relations. Classes merge only while each relation is in one at most once.
func (s *search) addToClass(e *expr.Expr, model *estimate.Footers) bool {
	if !e.IsCall(expr.Equal) && !e.IsCall(expr.EqualNullSafe) || e.CanFail() {
		return false
	}
	added := class{equality: e}
	for _, arg := range e.Args {
		relation := s.reads(arg)
		if relation.count() != 1 || added.spans.has(relation) {
			return false
		}
		key := model.Key(s.relations[relation.first()], arg)
		added.members = append(added.members, member{arg, relation, key})
		added.spans |= relation
	}
	s.classes = slices.DeleteFunc(s.classes, added.absorb)
	s.classes = append(s.classes, added)
	return true
}

// absorb adds the members of another class, if the two have one in common, and reports whether it did.
func (c *class) absorb(other class) bool {
	fresh := slices.DeleteFunc(slices.Clone(other.members), func(m member) bool {
		return slices.ContainsFunc(c.members, func(own member) bool { return own.Equal(m.Expr) })
	})
	if len(fresh) == len(other.members) || c.equality.Name != other.equality.Name {
		return false
	}
	if slices.ContainsFunc(fresh, func(m member) bool { return c.spans.has(m.relation) }) {
		return false
	}
	c.members = append(c.members, fresh...)
	c.spans |= other.spans
	return true
}

func (c *class) memberIn(set relationSet) *member {
	return &c.members[slices.IndexFunc(c.members, func(m member) bool { return set.has(m.relation) })]
}

// join returns the tree over two others, and whether any condition ties them.
func (s *search) join(a, b *tree) (t tree, tied bool) {
	var room [4][2]estimate.Key // The search calls this for every pair of sets, so it must not allocate.
	keys := room[:0]
	for i := range s.classes {
		if c := &s.classes[i]; c.spans&a.set != 0 && c.spans&b.set != 0 {
			keys = append(keys, [2]estimate.Key{c.memberIn(a.set).Key, c.memberIn(b.set).Key})
		}
	}
	if a.rows < b.rows { // The smaller is the build side.
		a, b = b, a
	}
	pairs := a.rows * b.rows / estimate.Domain(keys)
	t = tree{set: a.set | b.set, left: a, right: b, rows: pairs}
	tied = len(keys) > 0
	for i, c := range s.conditions {
		if c.isTestedBy(a.set, b.set) {
			t.rows *= s.kept[i]
			tied = true
		}
	}
	t.rows = max(t.rows, 1)
	t.cost = a.cost + b.cost + probeCost*a.rows + buildCost*b.rows + (pairs+t.rows)/2
	return t, tied
}

// exhaustive returns the best tree that has no cross join, or nil if there is none or the graph is too large.
func (s *search) exhaustive() *tree {
	if len(s.leaves) > maxExhaustive {
		return nil
	}
	best := make([]*tree, 1<<len(s.leaves))
	for _, leaf := range s.leaves {
		best[leaf.set] = leaf
	}
	for set := range relationSet(len(best)) {
		// This visits each way to cut the set in two, once.
		for part := (set - 1) & set; part > set&^part; part = (part - 1) & set {
			if best[part] == nil || best[set&^part] == nil {
				continue
			}
			t, tied := s.join(best[set&^part], best[part])
			if tied && (best[set] == nil || t.cost < best[set].cost) {
				best[set] = new(t)
			}
		}
	}
	return best[len(best)-1]
}

// greedy joins, again and again, the two trees whose result is smallest.
// A cross join comes only when nothing else is left.
func (s *search) greedy() *tree {
	trees := slices.Clone(s.leaves)
	for len(trees) > 1 {
		best := tree{rows: math.Inf(1)}
		bestTied := false
		for i, a := range trees {
			for _, b := range trees[i+1:] {
				t, tied := s.join(a, b)
				if best.left == nil || tied && !bestTied || tied == bestTied && t.rows < best.rows {
					best = t
					bestTied = tied
				}
			}
		}
		trees = append(slices.DeleteFunc(trees, func(t *tree) bool { return best.set.has(t.set) }), &best)
	}
	return trees[0]
}

func (s *search) asWritten() *tree {
	written := s.leaves[0]
	for _, leaf := range s.leaves[1:] {
		t, _ := s.join(written, leaf)
		written = &t
	}
	return written
}

func (s *search) build(t *tree) plan.Node {
	if t.left == nil {
		return s.relations[t.set.first()]
	}
	var conditions []*expr.Expr
	for _, c := range s.classes {
		if c.spans&t.left.set != 0 && c.spans&t.right.set != 0 {
			args := []*expr.Expr{c.memberIn(t.left.set).Expr, c.memberIn(t.right.set).Expr}
			conditions = append(conditions, c.equality.WithArgs(args))
		}
	}
	conditions = append(conditions, s.between(t.left.set, t.right.set)...)
	sides := [2]plan.Node{s.build(t.left), s.build(t.right)}
	return &plan.Join{Sides: sides, Condition: expr.Conjunction(conditions...)}
}
