package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A loop is a CTE of WITH RECURSIVE whose step is being bound.
type loop struct {
	id      expr.ColumnID
	columns []column // the anchor's
	read    *plan.LastLevel
}

// recursiveCTE binds a CTE that may read itself, which it can only in the second half of a UNION ALL.
func (b *binder) recursiveCTE(c *cte, f frame) (*relation, error) {
	if r, err := b.recursion(c, c.definition.Input, f); r != nil || err != nil {
		return r, err
	}
	return b.relation(c.definition, f)
}

// recursion returns nil if the CTE's query is no union that reads the CTE.
func (b *binder) recursion(c *cte, query syntax.Relation, f frame) (*relation, error) {
	if with, ok := query.(*syntax.With); ok {
		return b.underCTEs(with, f, func(body syntax.Relation, f frame) (*relation, error) { return b.recursion(c, body, f) })
	}
	union, ok := query.(*syntax.SetOperation)
	if !ok || union.Operator != syntax.Union {
		return nil, nil
	}
	anchor, err := b.relation(union.Left, f)
	if err != nil {
		return nil, err
	}
	named, err := b.alias(c.definition, anchor)
	if err != nil {
		return nil, err
	}
	l := &loop{id: b.IDs.Next(), columns: named.visible}
	c.loop = l
	step, err := b.relation(union.Right, f)
	c.loop = nil
	switch {
	case err != nil:
		return nil, err
	case l.read == nil:
		return nil, nil
	case !union.All:
		return nil, sqlerr.UnionNotSupportedInRecursiveCTE.New("a recursive CTE needs UNION ALL")
	}
	if err := l.checkStep(b, anchor, step); err != nil {
		return nil, err
	}
	as := anchor.visibleTypes()
	recursion := &plan.Recursion{
		ID:      l.id,
		Anchor:  b.exactly(anchor, as),
		Step:    b.exactly(step, as),
		Columns: b.levelColumns(l),
		Levels:  c.definition.Levels,
	}
	return leaf(recursion).as(c.definition.Name), nil
}

func (l *loop) checkStep(b *binder, anchor, step *relation) error {
	common, err := b.commonTypes(syntax.Union, anchor.visible, step.visible)
	if err != nil {
		return err
	}
	for i, c := range anchor.visible {
		if !common[i].Equal(c.Type) {
			return sqlerr.CannotMergeIncompatibleDataType.New(
				"column %d of a recursive CTE starts as %s and goes on as %s; cast the first to the second",
				i+1, c.Type.SQL(), step.visible[i].Type.SQL())
		}
	}
	if !l.isReadRowByRow(step.node) {
		return sqlerr.InvalidRecursiveReferencePlace.New(
			"a recursive CTE cannot read itself under an aggregate, in a subquery, " +
				"or on the padded or right side of an outer, semi or anti join")
	}
	return nil
}

func (l *loop) isReadRowByRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.LastLevel:
		return n == l.read
	case *plan.Aggregate:
		return len(n.Calls) == 0 && l.isReadRowByRow(n.Input)
	case *plan.Join:
		return !n.Type.Pads(plan.Left) && l.isReadRowByRow(n.Sides[plan.Left]) ||
			!n.Type.Pads(plan.Right) && n.Type.ReturnsPairs() && l.isReadRowByRow(n.Sides[plan.Right])
	}
	return slices.ContainsFunc(n.Inputs(), l.isReadRowByRow)
}

func (b *binder) levelColumns(l *loop) (columns []expr.Column) {
	for _, c := range l.columns {
		columns = append(columns, expr.Column{ID: b.IDs.Next(), Name: c.Name, Type: c.Type.AsNullable(), Nullable: true})
	}
	return columns
}

func (b *binder) lastLevel(c *cte) (*relation, error) {
	switch {
	case c.loop == nil:
		return nil, sqlerr.InvalidRecursiveCTE.New(
			"`%s` can read itself only in the second half of a UNION ALL", c.definition.Name)
	case c.loop.read != nil:
		return nil, sqlerr.InvalidRecursiveReferenceNumber.New("`%s` can read itself only once", c.definition.Name)
	}
	c.loop.read = &plan.LastLevel{Of: c.loop.id, Columns: b.levelColumns(c.loop)}
	return leaf(c.loop.read), nil
}
