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
	_, isFilter := n.(*plan.Filter)
	if _, isProject := n.(*plan.Project); !isFilter && !isProject {
		return n
	}
	input := n.Inputs()[0]
	changed := plan.MapExprs(n, func(e *expr.Expr) *expr.Expr {
		return s.lowerNots(e).Rewrite(func(e *expr.Expr) *expr.Expr {
			if e.IsCall(expr.Not) && e.Args[0].Op == expr.OpColumn {
				negation := expr.Column{ID: s.ids.Next(), Name: "not", Type: e.Type, Nullable: true}
				if with := s.withNegation(input, e.Args[0].Column, negation, isFilter); with != nil {
					input = with
					return expr.Ref(negation)
				}
			}
			return e
		})
	})
	if input == n.Inputs()[0] {
		return n
	}
	return &plan.Project{Input: changed.WithInputs([]plan.Node{input}), Columns: expr.KeepAll(n.Output())}
}

// withNegation returns n with one more column, the negation of another, or nil if no IN within n defines that.
func (s *Subqueries) withNegation(n plan.Node, of expr.ColumnID, negation expr.Column, crossesJoins bool) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		input, added := n.Input, expr.Keep(negation)
		switch e := expr.Definitions(n.Columns)[of]; {
		case e != nil && e.Op == expr.OpColumn:
			input = s.withNegation(input, e.Column, negation, crossesJoins)
		case e != nil && s.hasNullableIn(e) && !e.IsVolatile():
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
		for i := 0; i < len(inputs) && (crossesJoins || len(inputs) == 1); i++ {
			if with := s.withNegation(inputs[i], of, negation, crossesJoins); with != nil {
				inputs[i] = with
				return n.WithInputs(inputs)
			}
		}
	}
	return nil
}
