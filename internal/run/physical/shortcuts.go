package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// findShortcuts looks in the rest of the condition for what an index can find pairs by. What the index
// does not settle is still tested on each pair.
func (j *Join) findShortcuts(columns plan.SideColumns, rest []*expr.Expr) (err error) {
	if loose := looseKeys(columns, rest); len(loose) > 0 && len(j.Keys) == 0 {
		j.Alternatives, err = looseAlternatives(loose)
		return err
	} else if len(loose) > 0 {
		j.Bounds, err = looseBounds(loose[0])
		return err
	}
	for _, conjunct := range rest {
		if len(j.Keys) == 0 && conjunct.IsCall(expr.Or) {
			if j.Alternatives = alternatives(columns, conjunct); j.Alternatives != nil {
				return nil
			}
		}
	}
	var bounds []Bound
	for _, conjunct := range rest {
		inequality, isInequality := map[string]join.Inequality{
			expr.Less: {Less: true}, expr.LessEqual: {Less: true, OrEqual: true}, expr.Greater: {}, expr.GreaterEqual: {OrEqual: true},
		}[conjunct.Name]
		if sides, swapped, ok := columns.Operands(conjunct); ok && isInequality {
			inequality.Less = inequality.Less != swapped
			if bound := (Bound{Sides: sides, Inequality: inequality, Settles: conjunct}); !conjunct.CanFail() || bound.loosen() {
				bounds = append(bounds, bound)
			}
		}
	}
	if len(bounds) > 2 { // Two that point opposite ways make an interval, which rules out the most.
		opposite := slices.IndexFunc(bounds, func(b Bound) bool { return b.Less != bounds[0].Less })
		bounds = []Bound{bounds[0], bounds[max(opposite, 1)]}
	}
	j.Bounds = bounds
	return nil
}

// loosen makes a bound that can fail safe to compute for every row, if its type allows. Where it
// would fail it rules out no pair, so the error comes only if a pair reaches the condition.
func (b *Bound) loosen() bool {
	least, greatest, ok := types.Extremes(b.Sides[0].Type)
	if !ok {
		return false
	}
	widest := [2]types.Value{greatest, least}
	if b.Less {
		widest = [2]types.Value{least, greatest}
	}
	for side, e := range b.Sides {
		b.Sides[side] = expr.OnFailure(e, widest[side])
	}
	b.OrEqual, b.Settles = true, nil
	return true
}

// unsettled returns the part of the condition that the keys and bounds leave to be tested.
func (j *Join) unsettled() *expr.Expr {
	return expr.Conjunction(slices.DeleteFunc(expr.Conjuncts(j.Condition), func(conjunct *expr.Expr) bool {
		return slices.ContainsFunc(j.Bounds, func(b Bound) bool { return conjunct.Equal(b.Settles) })
	})...)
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
