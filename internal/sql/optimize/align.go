package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// alignCopies makes the copies of a nondeterministic subplan equal again, so that they can be shared. They differ
// where a filter or a sort above one reads a column that was dropped, which that copy's projections then pass on.
// So every copy is made to pass on all its columns, and pruning later removes those that no use reads.
func alignCopies(root plan.Node) plan.Node {
	if !hasUnequalCopies(root) {
		return root
	}
	// One within a copy may have copies elsewhere, so all are widened alike.
	return plan.Transform(root, func(n plan.Node) plan.Node {
		if !isNondeterministic(n) {
			return n
		}
		return &plan.Project{Input: widen(n), Columns: expr.KeepAll(n.Output())}
	})
}

// hasUnequalCopies reports whether two nondeterministic subplans differ only in the columns that they pass on.
func hasUnequalCopies(root plan.Node) bool {
	var found []subplan
	findNondeterministic(root, &found)
	ofSize := map[int][]plan.Node{}
	for _, s := range found {
		ofSize[s.size] = append(ofSize[s.size], s.root)
	}
	for _, nodes := range ofSize {
		// Identities take time in proportion to a table's files.
		if !slices.ContainsFunc(nodes[1:], func(n plan.Node) bool { return !haveSameNames(n, nodes[0]) }) {
			continue
		}
		copies := map[plan.Identity]plan.Node{}
		for _, n := range nodes {
			identity := plan.IdentityOf(widen(n))
			if other := copies[identity]; other != nil && !haveSameNames(n, other) {
				return true
			}
			copies[identity] = n
		}
	}
	return false
}

func haveSameNames(n, other plan.Node) bool {
	return slices.EqualFunc(n.Output(), other.Output(), func(a, b expr.Column) bool { return a.Name == b.Name })
}

// widen returns n with no column dropped by the projections that a filter above it could read through.
func widen(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Repartition, *plan.Hint, *plan.Window, *plan.Generate:
		return plan.MapInputs(n, widen)
	case *plan.Project:
		input := widen(n.Input)
		computed := slices.DeleteFunc(slices.Clone(n.Columns), func(c expr.Named) bool {
			return c.Expr.Op == expr.OpColumn && c.Expr.Column == c.ID
		})
		if len(computed) == 0 {
			return input
		}
		definitions := expr.Definitions(computed)
		passed := slices.DeleteFunc(slices.Clone(input.Output()), func(c expr.Column) bool {
			return definitions[c.ID] != nil
		})
		return &plan.Project{Input: input, Columns: append(expr.KeepAll(passed), computed...)}
	}
	return n
}
