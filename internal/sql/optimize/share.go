package optimize

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/volatilefn"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// shareNondeterministic marks the copies of each nondeterministic subplan, so that it is computed once.
// Copies come from a CTE, a view or a DataFrame that is used twice, and from unnesting a subquery. Two
// calls of rand() have different seeds, so they are no copies. Sharing is safe because the rows of one
// copy are a valid result for the others.
//
// It also returns the number of shared subplans. Their IDs count from 1, and one comes before any within it.
func shareNondeterministic(root plan.Node) (plan.Node, int) {
	var outermostFirst []subplan
	findNondeterministic(root, &outermostFirst)
	slices.SortStableFunc(outermostFirst, func(a, b subplan) int { return b.size - a.size })

	// Identities take time in proportion to a table's files, so only subplans of equal size get one.
	ofSize := map[int]int{}
	for _, s := range outermostFirst {
		ofSize[s.size]++
	}
	identities := map[plan.Node]plan.Identity{}
	for _, s := range outermostFirst {
		if ofSize[s.size] > 1 && !plan.ReadsOuterLevel(s.root) {
			identities[s.root] = plan.IdentityOf(s.root)
		}
	}

	m := marker{identities: identities, ids: map[plan.Identity]int{}}
	for _, s := range outermostFirst {
		identity, ok := identities[s.root]
		if ok && m.ids[identity] == 0 && m.runs(root, identity, map[int]bool{}) > 1 {
			m.ids[identity] = len(m.ids) + 1
		}
	}
	return m.mark(root), len(m.ids)
}

// unshare takes out a mark that an earlier optimization left, as in the parts of a plan that the doctor runs again.
func unshare(n plan.Node) plan.Node {
	if use, ok := n.(*plan.Shared); ok {
		return project(use.Input, use.Columns)
	}
	return n
}

// A subplan is a node and the number of nodes in its tree.
type subplan struct {
	root plan.Node
	size int
}

// findNondeterministic adds the nondeterministic nodes of n's tree to found, and returns the tree's size.
func findNondeterministic(n plan.Node, found *[]subplan) int {
	size := 1
	before := len(*found)
	for _, input := range n.Inputs() {
		size += findNondeterministic(input, found)
	}
	// What is within a recursion runs for each level, so only the whole can be shared.
	_, isRecursion := n.(*plan.Recursion)
	if isNondeterministic(n) || isRecursion && len(*found) > before {
		*found = append(*found, subplan{root: n, size: size})
	}
	return size
}

// isNondeterministic reports whether a node may return other rows for the same input in another order.
func isNondeterministic(n plan.Node) bool {
	if n.Traits().DependsOnOrder {
		return true
	}
	return hasCall(n, func(e *expr.Expr) bool { return e.DependsOnOrder() || e.IsCall(volatilefn.PartitionID) })
}

// hasCall reports whether one of the node's own expressions has a volatile call that passes the test.
func hasCall(n plan.Node, test func(*expr.Expr) bool) bool {
	var has func(e *expr.Expr) bool
	has = func(e *expr.Expr) bool {
		return e.IsVolatileCall() && test(e) || slices.ContainsFunc(e.Args, has)
	}
	return slices.ContainsFunc(plan.Exprs(n), has)
}

type marker struct {
	identities map[plan.Node]plan.Identity // of the nodes that may have a copy
	ids        map[plan.Identity]int       // of those that are shared
}

// runs returns how often a subplan would be computed within n. Of one that is shared already, only one copy runs.
func (m marker) runs(n plan.Node, of plan.Identity, seen map[int]bool) (count int) {
	if identity, ok := m.identities[n]; ok {
		if identity == of {
			return 1
		}
		id := m.ids[identity]
		if id != 0 && seen[id] {
			return 0
		}
		seen[id] = true
	}
	for _, input := range n.Inputs() {
		count += m.runs(input, of, seen)
	}
	return count
}

func (m marker) mark(n plan.Node) plan.Node {
	if len(m.ids) == 0 {
		return n
	}
	marked := plan.MapInputs(n, m.mark)
	if id := m.ids[m.identities[n]]; id != 0 {
		return &plan.Shared{Input: marked, ID: id, Columns: n.Output()}
	}
	return marked
}

// usesOf returns the uses of a shared subplan, and the node above each.
func usesOf(root plan.Node, id int) (uses []*plan.Shared, parents []plan.Node) {
	plan.Walk(root, func(n plan.Node) {
		for _, input := range n.Inputs() {
			if use, ok := input.(*plan.Shared); ok && use.ID == id {
				uses = append(uses, use)
				parents = append(parents, n)
			}
		}
	})
	return uses, parents
}

// mapUses returns the plan with each use of a shared subplan rewritten.
func mapUses(root plan.Node, id int, rewrite func(*plan.Shared) plan.Node) plan.Node {
	return plan.Transform(root, func(n plan.Node) plan.Node {
		if use, ok := n.(*plan.Shared); ok && use.ID == id {
			return rewrite(use)
		}
		return n
	})
}

// filterShared drops, within a shared subplan, the rows that the filter above each of its uses would drop.
func filterShared(root plan.Node, id int) plan.Node {
	uses, parents := usesOf(root, id)
	var wanted []*expr.Expr // over the columns of the first use
	for i, parent := range parents {
		filter, ok := parent.(*plan.Filter)
		if !ok || filter.Condition.IsVolatile() {
			return root
		}
		movable := slices.DeleteFunc(slices.Clone(expr.Conjuncts(filter.Condition)), (*expr.Expr).CanFail)
		if len(movable) == 0 {
			return root
		}
		condition := byPosition(expr.Conjunction(movable...), uses[i].Columns, uses[0].Columns)
		if !slices.ContainsFunc(wanted, condition.Equal) {
			wanted = append(wanted, condition)
		}
	}
	if len(wanted) == 0 {
		return root
	}
	either := factorOr(expr.Disjunction(wanted...))
	return mapUses(root, id, func(use *plan.Shared) plan.Node {
		conditions := expr.Conjuncts(byPosition(either, uses[0].Columns, use.Columns))
		return use.WithInputs([]plan.Node{pushFilters(use.Input, conditions)})
	})
}

// byPosition returns an expression over some columns as one over others, which match them by position.
func byPosition(e *expr.Expr, from, to []expr.Column) *expr.Expr {
	definitions := map[expr.ColumnID]*expr.Expr{}
	for i, c := range from {
		definitions[c.ID] = expr.Ref(to[i])
	}
	return e.Substitute(definitions)
}

// pruneShared prunes a shared subplan to the columns that some use reads. pruneColumns has stopped at
// each use, and left a projection of those above it.
func pruneShared(root plan.Node, id int) plan.Node {
	uses, parents := usesOf(root, id)
	isRead := map[int]bool{}
	for i, use := range uses {
		for _, position := range positions(use.Columns, expr.SetOf(parents[i].Output())) {
			isRead[position] = true
		}
	}
	kept := slices.Sorted(maps.Keys(isRead))
	return mapUses(root, id, func(use *plan.Shared) plan.Node {
		columns := pick(use.Columns, kept)
		input := project(pruneColumns(use.Input, expr.SetOf(columns)), columns)
		return &plan.Shared{Input: input, ID: id, Columns: columns}
	})
}
