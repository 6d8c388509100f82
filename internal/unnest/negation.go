package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/types"
)

// lowerNots moves each negation of a subquery down to it, however it is spelt. Only an IN that is
// directly under NOT minds NULLs, and Spark looks for that after the same steps.
func (s *Subqueries) lowerNots(e *expr.Expr) *expr.Expr {
	if !s.hasTest(e) {
		return e
	}
	e = e.WithArgs(mapped(e.Args, s.lowerNots))
	if e.IsCall(expr.Not) {
		return s.negated(e.Args[0])
	}
	for i := 0; e.IsCall(expr.Equal) && i < len(e.Args); i++ {
		if other := e.Args[1-i]; other.Op == expr.OpLiteral && other.Type.Kind == types.Boolean && !other.Value.Null {
			if other.Value == types.BoolValue(true) {
				return e.Args[i]
			}
			return s.negated(e.Args[i])
		}
	}
	return e
}

func (s *Subqueries) negated(e *expr.Expr) *expr.Expr {
	switch {
	case !s.hasTest(e):
	case e.IsCall(expr.Not):
		return e.Args[0]
	case e.IsCall(expr.And):
		return expr.Disjunction(mapped(e.Args, s.negated)...)
	case e.IsCall(expr.Or):
		return expr.Conjunction(mapped(e.Args, s.negated)...)
	}
	return s.call(expr.Not, e)
}

// hasTest reports whether e has a subquery, or a column that could be the result of one.
func (s *Subqueries) hasTest(e *expr.Expr) bool {
	return s.of(e) != nil || e.Op == expr.OpColumn && e.Type.Kind == types.Boolean || slices.ContainsFunc(e.Args, s.hasTest)
}

func (s *Subqueries) hasNullableIn(e *expr.Expr) bool {
	return s.of(e) != nil && s.of(e).Kind == In && e.Nullable || slices.ContainsFunc(e.Args, s.hasNullableIn)
}

// negateAtSource computes NOT of a column beside the IN that defines it. Spark brings the two
// together when it pushes a filter down or merges projections.
func (s *Subqueries) negateAtSource(n plan.Node) plan.Node {
	var input plan.Node
	rewrite := func(e *expr.Expr, filtered expr.ColumnSet) *expr.Expr {
		return e.Rewrite(func(e *expr.Expr) *expr.Expr {
			if e.IsCall(expr.Not) && e.Args[0].Op == expr.OpColumn {
				negation := expr.Column{ID: s.ids.Next(), Name: "not", Type: e.Type, Nullable: true}
				if with := s.withNegation(input, e.Args[0].Column, negation, filtered); with != nil {
					input = with
					return expr.Ref(negation)
				}
			}
			return e
		})
	}
	var changed plan.Node
	switch n := n.(type) {
	case *plan.Filter:
		input = n.Input
		changed = plan.Where(n.Input, mapped(expr.Conjuncts(s.lowerNots(n.Condition)), func(e *expr.Expr) *expr.Expr {
			return rewrite(e, expr.ColumnSet{}.AddReads(e))
		})...)
	case *plan.Project, *plan.Aggregate:
		input = n.Inputs()[0]
		changed = plan.MapExprs(n, func(e *expr.Expr) *expr.Expr { return rewrite(s.lowerNots(e), nil) })
	default:
		return n
	}
	if input == n.Inputs()[0] {
		return n
	}
	return &plan.Project{Input: changed.WithInputs([]plan.Node{input}), Columns: expr.KeepAll(n.Output())}
}

// withNegation returns n with one more column, the negation of another, or nil if no IN within n defines that.
// Only a filter passes a join, if all the columns that it reads are of one side.
func (s *Subqueries) withNegation(n plan.Node, of expr.ColumnID, negation expr.Column, filtered expr.ColumnSet) plan.Node {
	if slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) { // It must stay equal to its copies, to be shared.
		return nil
	}
	switch n := n.(type) {
	case *plan.Project:
		input, added, definitions := n.Input, expr.Keep(negation), expr.Definitions(n.Columns)
		switch e := definitions[of]; {
		case e != nil && e.Op == expr.OpColumn:
			below := expr.ColumnSet{}
			for id := range filtered {
				below.AddReads(definitions[id])
			}
			input = s.withNegation(input, e.Column, negation, below)
		case e != nil && s.hasNullableIn(e):
			added.Expr = s.negated(s.lowerNots(e))
		default:
			return nil
		}
		if input == nil {
			return nil
		}
		return &plan.Project{Input: input, Columns: append(slices.Clip(n.Columns), added)}
	case *plan.Filter, *plan.Hint, *plan.Join:
		inputs := slices.Clone(n.Inputs())
		for i, input := range inputs {
			if len(inputs) > 1 && (len(filtered) == 0 || !hasAll(input, filtered)) {
				continue
			}
			if with := s.withNegation(input, of, negation, filtered); with != nil {
				inputs[i] = with
				return n.WithInputs(inputs)
			}
		}
	}
	return nil
}

func hasAll(n plan.Node, columns expr.ColumnSet) bool {
	own := expr.SetOf(n.Output())
	for id := range columns {
		if !own.Has(id) {
			return false
		}
	}
	return true
}
