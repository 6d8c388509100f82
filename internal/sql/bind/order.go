package bind

import (
	"errors"
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// bindAbove binds an expression over r. If r is a SELECT, it may also read what that SELECT could have returned.
func (b *binder) bindAbove(r *relation, node syntax.Expr, in clause) (*expr.Expr, error) {
	sel := r.source
	if sel == nil {
		return b.scope(r, in).bind(node)
	}
	s := b.scope(sel.input, in)
	s.group = sel.group
	s.alsoKnown = r
	s.shown = r
	if sel.group == nil {
		s.fallback = sel.input.recall
	}
	s.prefer = func(ref *syntax.Column) (*expr.Expr, error) {
		c, err := r.find(ref)
		if ambiguous, ok := errors.AsType[*sqlerr.Error](err); ok && sqlerr.Is(err, sqlerr.AmbiguousReference) {
			// Spark takes a name that is ambiguous in the select list for one that is not there.
			c, _ = sel.input.find(ref)
			if c == nil {
				return nil, sqlerr.UnresolvedColumnWithSuggestion.New("%s", ambiguous.Message)
			}
			err = nil
		}
		return refTo(c, err)
	}
	e, err := s.bind(node)
	if err != nil {
		return nil, err
	}
	if sel.group != nil {
		if e, err = sel.liftAbove(e); err != nil {
			return nil, err
		}
	}
	sel.carry(e)
	return e, nil
}

// recall resolves a name to a column that some projection under r dropped, and has each of them pass it on.
func (r *relation) recall(ref *syntax.Column) (*expr.Expr, error) {
	var passed []*selection
	for sel := r.source; sel != nil && sel.group == nil; sel = sel.input.source {
		passed = append(passed, sel)
		e, err := refTo(sel.input.find(ref))
		if err != nil {
			return nil, err
		}
		if e != nil {
			for _, projection := range passed {
				projection.carry(e)
			}
			return e, nil
		}
	}
	return nil, nil
}

// bindKey binds a key that the rows of r are ordered or distributed by.
func (b *binder) bindKey(r *relation, node syntax.Expr, clause string) (*expr.Expr, error) {
	return b.bindAbove(r, node, otherClause(clause+" here"))
}

func (b *binder) sort(n *syntax.Sort, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	keys, err := b.ordering(n, input)
	return input.over(&plan.Sort{Input: input.node, Keys: keys, PerPartition: n.PerPartition}), err
}

func (b *binder) ordering(n *syntax.Sort, input *relation) (keys []expr.SortKey, err error) {
	for _, key := range n.Keys {
		terms, err := b.sortTerms(n, key.Expr, input)
		if err != nil {
			return nil, sqlerr.Locate(err, key.Expr.Where())
		}
		for _, term := range terms {
			if err := expr.RequireOrder("ORDER BY", term.Type); err != nil {
				return nil, sqlerr.Locate(err, key.Expr.Where())
			}
			keys = append(keys, expr.SortKey{Expr: term, Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	return keys, nil
}

// sortTerms returns what one key of an ordering stands for.
func (b *binder) sortTerms(n *syntax.Sort, key syntax.Expr, input *relation) ([]*expr.Expr, error) {
	columns := input.visible
	if position, ok := ordinal(key); ok && n.Ordinals {
		if position < 1 || position > len(columns) {
			return nil, sqlerr.OrderByPosOutOfRange.New("the select list has positions 1 to %d", len(columns))
		}
		columns = columns[position-1 : position]
	} else if len(n.Keys) > 1 || !meansAll(key, input) || input.source != nil && !meansAll(key, input.source.input) {
		e, err := b.bindKey(input, key, "ORDER BY")
		return []*expr.Expr{e}, err
	}
	var terms []*expr.Expr
	for _, c := range columns {
		terms = append(terms, expr.Ref(c.Column))
	}
	return terms, nil
}

func (b *binder) distribute(n *syntax.Distribute, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	node := &plan.Repartition{Input: input.node, Keys: make([]*expr.Expr, len(n.Keys)), Count: n.Count, Shuffle: !n.Merge}
	for i, key := range n.Keys {
		if node.Keys[i], err = b.bindKey(input, key, "DISTRIBUTE BY"); err != nil {
			return nil, err
		}
	}
	node.Order, err = b.ordering(&syntax.Sort{Keys: n.Ranges}, input)
	return input.over(node), err
}

func (b *binder) limit(n *syntax.Limit, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	limit := &plan.Limit{Input: input.node, Count: plan.NoLimit}
	if n.Count != nil {
		if limit.Count, err = b.rowCount(input, n.Count, "LIMIT"); err != nil {
			return nil, err
		}
	}
	if n.Offset != nil {
		if limit.Offset, err = b.rowCount(input, n.Offset, "OFFSET"); err != nil {
			return nil, err
		}
	}
	if limit.Count+limit.Offset > math.MaxInt32 {
		return nil, sqlerr.SumOfLimitAndOffsetExceedsMaxInt.New("LIMIT and OFFSET may add up to %d at most", math.MaxInt32)
	}
	return input.over(limit), nil
}

func (b *binder) rowCount(input *relation, node syntax.Expr, clause string) (int64, error) {
	invalid := func(condition sqlerr.Condition, rule string) error {
		return condition.New("%s must %s", clause, rule).At(node.Where())
	}
	e, err := b.scope(input, otherClause(clause)).bind(node)
	switch {
	case err != nil:
		return 0, err
	case !e.IsConstant():
		return 0, invalid(sqlerr.InvalidLimitLikeExpressionIsUnfoldable, "be a constant")
	case e.Type.Kind != types.Int:
		return 0, invalid(sqlerr.InvalidLimitLikeExpressionDataType, "be an INT, not "+e.Type.SQL())
	}
	value, err := expr.Constant(e, b.Env)
	switch {
	case err != nil:
		return 0, err
	case value.Null:
		return 0, invalid(sqlerr.InvalidLimitLikeExpressionIsNull, "not be NULL")
	case value.Int < 0:
		return 0, invalid(sqlerr.InvalidLimitLikeExpressionIsNegative, "not be negative")
	}
	return value.Int, nil
}
