package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// findShortcuts looks in the rest of the condition for what an index can find pairs by. The whole
// condition is still tested on each pair.
func (j *Join) findShortcuts(columns plan.SideColumns, rest []*expr.Expr) {
	for _, conjunct := range rest {
		if len(j.Keys) == 0 && conjunct.IsCall(expr.Or) {
			if j.Alternatives = alternatives(columns, conjunct); j.Alternatives != nil {
				return
			}
		}
	}
	var bounds []Bound
	for _, conjunct := range rest {
		inequality, isInequality := map[string]join.Inequality{
			expr.Less: {Less: true}, expr.LessEqual: {Less: true, OrEqual: true}, expr.Greater: {}, expr.GreaterEqual: {OrEqual: true},
		}[conjunct.Name]
		if sides, swapped, ok := columns.Operands(conjunct); ok && isInequality && !sides[0].Type.IsNested() {
			inequality.Less = inequality.Less != swapped
			bounds = append(bounds, Bound{Sides: sides, Inequality: inequality})
		}
	}
	if len(bounds) > 2 { // Two that point opposite ways make an interval, which rules out the most.
		opposite := slices.IndexFunc(bounds, func(b Bound) bool { return b.Less != bounds[0].Less })
		bounds = []Bound{bounds[0], bounds[max(opposite, 1)]}
	}
	j.Bounds = bounds
}

// maxAlternatives bounds the tables of one join, each of which is checked against all before it.
const maxAlternatives = 8

// alternatives returns the keys of each branch of an OR, if each has some. Keys are computed for every row, so they must not be able to fail.
func alternatives(columns plan.SideColumns, or *expr.Expr) (all [][]plan.Key) {
	for _, branch := range or.Args {
		if branch.IsCall(expr.Or) {
			nested := alternatives(columns, branch)
			if all = append(all, nested...); nested == nil {
				return nil
			}
			continue
		}
		var keys []plan.Key
		for _, conjunct := range expr.Conjuncts(branch) {
			if key, ok := columns.Key(conjunct); ok && !conjunct.CanFail() {
				keys = append(keys, key)
			}
		}
		if all = append(all, keys); len(keys) == 0 {
			return nil
		}
	}
	if len(all) > maxAlternatives {
		return nil
	}
	return all
}
