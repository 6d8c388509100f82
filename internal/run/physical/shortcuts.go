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
	if loose := looseKeys(columns, rest); len(loose) > 0 {
		if len(j.Keys) == 0 {
			j.Alternatives, err = looseAlternatives(loose)
		} else {
			j.Bounds, err = looseBounds(loose[0])
		}
		return err
	}
	if len(j.Keys) == 0 {
		j.Alternatives = firstAlternatives(columns, rest)
	}
	if j.Alternatives == nil {
		j.Bounds = bestBounds(columns, rest)
	}
	return nil
}

// firstAlternatives returns the alternatives of the first conjunct that is an OR of keys, or nil.
func firstAlternatives(columns plan.SideColumns, conjuncts []*expr.Expr) [][]plan.Key {
	for _, conjunct := range conjuncts {
		if !conjunct.IsCall(expr.Or) {
			continue
		}
		if all := alternatives(columns, conjunct); all != nil {
			return all
		}
	}
	return nil
}

// bestBounds returns at most two of the conjuncts that are inequalities between the sides.
func bestBounds(columns plan.SideColumns, conjuncts []*expr.Expr) (bounds []Bound) {
	for _, conjunct := range conjuncts {
		if bound, ok := boundOf(columns, conjunct); ok {
			bounds = append(bounds, bound)
		}
	}
	if len(bounds) <= 2 {
		return bounds
	}
	// Two that point opposite ways make an interval, which rules out the most.
	opposite := slices.IndexFunc(bounds, func(b Bound) bool { return b.Less != bounds[0].Less })
	return []Bound{bounds[0], bounds[max(opposite, 1)]}
}

// boundOf returns a conjunct as a bound that can be computed for every row, if it is one.
func boundOf(columns plan.SideColumns, conjunct *expr.Expr) (Bound, bool) {
	inequality, isInequality := map[string]join.Inequality{
		expr.Less:         {Less: true},
		expr.LessEqual:    {Less: true, OrEqual: true},
		expr.Greater:      {},
		expr.GreaterEqual: {OrEqual: true},
	}[conjunct.Name]
	sides, swapped, ok := columns.Operands(conjunct)
	if !ok || !isInequality {
		return Bound{}, false
	}
	if swapped {
		inequality.Less = !inequality.Less
	}
	bound := Bound{Sides: sides, Inequality: inequality, Settles: conjunct}
	if conjunct.CanFail() {
		return bound.loosened()
	}
	return bound, true
}

// loosened makes a bound that can fail safe to compute for every row, if its type allows. Where it
// would fail it rules out no pair, so the error comes only if a pair reaches the condition.
func (b Bound) loosened() (Bound, bool) {
	least, greatest, ok := types.Extremes(b.Sides[0].Type)
	if !ok {
		return Bound{}, false
	}
	widest := [2]types.Value{greatest, least}
	if b.Less {
		widest = [2]types.Value{least, greatest}
	}
	for side, e := range b.Sides {
		b.Sides[side] = expr.OnFailure(e, widest[side])
	}
	b.OrEqual = true
	b.Settles = nil
	return b, true
}

// unsettled returns the part of the condition that the keys and bounds leave to be tested.
func (j *Join) unsettled() *expr.Expr {
	return expr.Conjunction(slices.DeleteFunc(expr.Conjuncts(j.Condition), func(conjunct *expr.Expr) bool {
		return slices.ContainsFunc(j.Bounds, func(b Bound) bool { return conjunct.Equal(b.Settles) })
	})...)
}

// maxAlternatives bounds the tables of one join, each of which is checked against all before it.
const maxAlternatives = 8

// alternatives returns the keys of each branch of an OR, if each has some.
// Keys are computed for every row, so they must not be able to fail.
func alternatives(columns plan.SideColumns, or *expr.Expr) (all [][]plan.Key) {
	for _, branch := range or.Args {
		if branch.IsCall(expr.Or) {
			nested := alternatives(columns, branch)
			if nested == nil {
				return nil
			}
			all = append(all, nested...)
			continue
		}
		var keys []plan.Key
		for _, conjunct := range expr.Conjuncts(branch) {
			if key, ok := columns.Key(conjunct); ok && !conjunct.CanFail() {
				keys = append(keys, key)
			}
		}
		if len(keys) == 0 {
			return nil
		}
		all = append(all, keys)
	}
	if len(all) > maxAlternatives {
		return nil
	}
	return all
}
