package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (b *binder) setOperation(n *syntax.SetOperation, f frame) (*relation, error) {
	traced := len(b.traces)
	left, right, err := b.both(n.Left, n.Right, f)
	if err != nil {
		return nil, err
	}
	if n.Operator == syntax.Union { // As in Spark, no column can name a DataFrame within a union.
		b.traces = b.traces[:traced]
	}
	if n.ByName {
		if left, right, err = b.alignByName(left, right, n.AllowMissing); err != nil {
			return nil, err
		}
	}
	common, err := b.commonTypes(n.Operator, left.visible, right.visible)
	if err != nil {
		return nil, err
	}
	sides := [2]plan.Node{b.exactly(left, common), b.exactly(right, common)}
	result := &relation{visible: slices.Clone(left.visible)}
	if n.Operator == syntax.Union {
		result.node = b.union(sides)
	} else if result.node, err = b.intersectOrExcept(n, sides); err != nil {
		return nil, err
	}
	for i, c := range result.node.Output()[:len(common)] {
		if !c.Type.Equal(result.visible[i].Type) { // A cast leaves a column's comment behind.
			result.visible[i].metadata = ""
		}
		result.visible[i].Column = c
	}
	if n.All {
		return result, nil
	}
	return distinct(result)
}

func (b *binder) commonTypes(operator syntax.SetOperator, left, right []column) ([]types.Type, error) {
	if len(left) != len(right) {
		return nil, sqlerr.NumColumnsMismatch.New(
			"%s has %d columns on its left and %d on its right", operator, len(left), len(right))
	}
	common := make([]types.Type, len(left))
	for i := range left {
		t, ok := b.Dialect.CommonType(left[i].Type, right[i].Type.NamedAs(left[i].Type))
		if !ok {
			return nil, sqlerr.IncompatibleColumnType.New("column %d of %s, `%s`, is %s on the left and %s on the right",
				i+1, operator, left[i].Name, left[i].Type.SQL(), right[i].Type.SQL())
		}
		common[i] = t
	}
	return common, nil
}

func (b *binder) union(sides [2]plan.Node) *plan.Union {
	union := &plan.Union{Columns: slices.Clone(sides[plan.Left].Output())}
	for _, branch := range sides {
		if inner, ok := branch.(*plan.Union); ok {
			union.Branches = append(union.Branches, inner.Branches...)
		} else {
			union.Branches = append(union.Branches, branch)
		}
	}
	for i, other := range sides[plan.Right].Output() {
		c := &union.Columns[i]
		c.ID = b.IDs.Next()
		c.Nullable = c.Nullable || other.Nullable
		c.Type, _ = expr.CommonType(c.Type, other.Type) // They differ only in which parts may be NULL.
	}
	return union
}

// intersectOrExcept returns a semi or an anti join in which NULLs are equal. With ALL the copies of
// a row are numbered first, so that each on the right matches only one on the left.
func (b *binder) intersectOrExcept(n *syntax.SetOperation, sides [2]plan.Node) (plan.Node, error) {
	join := &plan.Join{Type: plan.LeftSemi, Sides: sides}
	if n.Operator == syntax.Except {
		join.Type = plan.LeftAnti
	}
	for side, input := range sides {
		if _, err := distinct(leaf(input)); err != nil {
			return nil, err
		}
		if n.All {
			var all []*expr.Expr
			for _, c := range input.Output() {
				all = append(all, expr.Ref(c))
			}
			join.Sides[side], _ = plan.Numbered(input, all, nil, b.IDs)
		}
	}
	var conditions []*expr.Expr
	right := join.Sides[plan.Right].Output()
	for i, c := range join.Sides[plan.Left].Output() {
		same, err := b.apply(n.Span, expr.EqualNullSafe, expr.Ref(c), expr.Ref(right[i]))
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, same)
	}
	join.Condition = expr.Conjunction(conditions...)
	if n.All {
		return b.withoutNegativeZeros(join)
	}
	return join, nil
}

// withoutNegativeZeros returns n with 0.0 for each -0.0, as rows come out of a grouping.
func (b *binder) withoutNegativeZeros(n plan.Node) (plan.Node, error) {
	project := &plan.Project{Input: n, Columns: expr.KeepAll(n.Output())}
	for i, c := range n.Output() {
		switch {
		case c.Type.IsFloating():
			sum, err := expr.Call("+", expr.Ref(c), expr.Literal(c.Type, types.Value{}))
			if err != nil {
				return nil, err
			}
			project.Columns[i] = b.define(c.Name, sum)
		case nested.NeedsNormalizing(c.Type):
			project.Columns[i] = b.define(c.Name, expr.AsKey(expr.Ref(c)))
		}
	}
	return project, nil
}
