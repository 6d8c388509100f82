package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// lowerNots moves each negation of a subquery down to it, however it is spelt. Only an IN that is
// directly under NOT minds NULLs, and Spark looks for that after the same steps.
func (s *Subqueries) lowerNots(e *expr.Expr) *expr.Expr {
	if !s.hasTest(e) {
		return e
	}
	e = s.unwrapped(e.WithArgs(mapped(e.Args, s.lowerNots)))
	if e.IsCall(expr.Not) {
		return s.negated(e.Args[0])
	}
	isEquality := e.IsCall(expr.Equal) || e.IsCall(expr.In) && len(e.Args) == 2
	for i := 0; isEquality && i < len(e.Args); i++ {
		switch other, known := s.truthOf(e.Args[1-i]); {
		case known && other:
			return e.Args[i]
		case known:
			return s.negated(e.Args[i])
		}
	}
	return e
}

// unwrapped returns the operand that a condition merely passes on, or else the condition.
func (s *Subqueries) unwrapped(e *expr.Expr) *expr.Expr {
	switch {
	case e.Type.Kind != types.Boolean:
	case e.Op == expr.OpCast && e.Args[0].Type.Kind == types.Boolean, e.IsCall(expr.Coalesce) && len(e.Args) == 1:
		return e.Args[0]
	case e.IsCall(expr.Case):
		switch chosen, known := s.truthOf(e.Args[0]); {
		case known && chosen:
			return e.Args[1]
		case known && len(e.Args) == 3:
			return e.Args[2]
		}
	}
	return e
}

// truthOf returns the value of e, if it is a constant true or false.
func (s *Subqueries) truthOf(e *expr.Expr) (truth, known bool) {
	if e.Type.Kind != types.Boolean || !e.IsConstant() {
		return false, false
	}
	value, err := expr.Constant(e, s.env)
	return value.Int != 0, err == nil && !value.Null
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
	isBooleanColumn := e.Op == expr.OpColumn && e.Type.Kind == types.Boolean
	return s.of(e) != nil || isBooleanColumn || slices.ContainsFunc(e.Args, s.hasTest)
}

func (s *Subqueries) hasNullableIn(e *expr.Expr) bool {
	return s.of(e) != nil && s.of(e).Kind == In && e.Nullable || slices.ContainsFunc(e.Args, s.hasNullableIn)
}
