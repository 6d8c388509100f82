package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// maxFacts bounds the work of inference on a query with very many conditions.
const maxFacts = 64

// A fact is a condition on one column that holds for every row.
type fact struct {
	column    expr.ColumnID
	condition *expr.Expr
}

func factsIn(conditions []*expr.Expr) (facts []fact) {
	for _, c := range conditions {
		if len(c.Args) > maxInlinedNodes { // A runtime filter does as well as a copy of a long list.
			continue
		}
		if reads := (expr.ColumnSet{}).AddReads(c); len(reads) == 1 && canMove(c) && !c.IsCall(expr.IsNotNull) {
			for id := range reads {
				facts = append(facts, fact{id, c})
			}
		}
	}
	return facts
}

// factsOf returns what the filters under n show of its columns. It may also have facts about columns that n drops.
func factsOf(n plan.Node) (facts []fact) {
	switch n := n.(type) {
	case *plan.Filter:
		facts = append(factsOf(n.Input), factsIn(expr.Conjuncts(n.Condition))...)
	case *plan.Project:
		facts = renamed(factsOf(n.Input), n.Columns)
	case *plan.Aggregate:
		facts = renamed(factsOf(n.Input), n.Keys)
	case *plan.Sort, *plan.Hint, *plan.Limit:
		facts = factsOf(n.Inputs()[0])
	case *plan.Join:
		for side, input := range n.Sides {
			if !n.Type.Pads(plan.Side(side)) && (plan.Side(side) == plan.Left || n.Type.ReturnsPairs()) {
				facts = append(facts, factsOf(input)...)
			}
		}
		for _, c := range expr.Conjuncts(n.Condition) {
			if isInner(n) && c.IsCall(expr.Equal) {
				facts = slices.Concat(facts, copied(facts, c.Args[0], c.Args[1]), copied(facts, c.Args[1], c.Args[0]))
			}
		}
	}
	return facts[:min(len(facts), maxFacts)]
}

func renamed(facts []fact, columns []expr.Named) (kept []fact) {
	for _, c := range columns {
		kept = append(kept, copied(facts, c.Expr, expr.Ref(c.Column()))...)
	}
	return kept
}

// copied returns the facts about one column as facts about another that equals it. Equal floats
// can differ in the sign of a zero, so what holds of one need not hold of the other.
func copied(facts []fact, from, to *expr.Expr) (copies []fact) {
	if from.Op != expr.OpColumn || to.Op != expr.OpColumn || from.Type.IsFloating() || from.Type.IsNested() {
		return nil
	}
	for _, f := range facts {
		if f.column == from.Column {
			copies = append(copies, fact{to.Column, f.condition.Substitute(map[expr.ColumnID]*expr.Expr{from.Column: to})})
		}
	}
	return copies
}

// mirrored returns what the facts show of a side's rows that match.
func mirrored(facts []fact, keys []plan.Key, side plan.Side) (copies []fact) {
	for _, key := range keys {
		copies = append(copies, copied(facts, key.Sides[side.Other()], key.Sides[side])...)
	}
	return copies
}

// inferAcrossKeys returns filters for a side, from those on the other side's keys. That is safe
// wherever unmatched rows are dropped.
func inferAcrossKeys(join *plan.Join, side plan.Side, pushedToOther []*expr.Expr) (conditions []*expr.Expr) {
	if join.Type.KeepsUnmatched(side) || join.NullAware {
		return nil
	}
	facts := append(factsIn(pushedToOther), factsOf(join.Sides[side.Other()])...)
	if len(facts) == 0 {
		return nil
	}
	keys, _ := join.Keys()
	for _, f := range mirrored(facts[:min(len(facts), maxFacts)], keys, side) {
		conditions = append(conditions, f.condition)
	}
	return conditions
}

// weakened returns a condition on just the given columns that is true whenever e is, or nil.
// The whole of e is still tested later.
func weakened(e *expr.Expr, columns expr.ColumnSet) *expr.Expr {
	return expr.Implied(e, func(part *expr.Expr) bool { return columns.Covers(part) && canMove(part) })
}
