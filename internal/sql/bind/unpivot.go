package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (b *binder) unpivot(n *syntax.Unpivot, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	nameColumn := expr.Column{ID: b.IDs.Next(), Name: n.Name, Type: types.Of(types.String)}
	expand := &plan.Expand{Input: input.node, Columns: []expr.Column{nameColumn}}
	var kept []column
	var computed []expr.Named
	if n.Kept != nil {
		if computed, kept, err = b.namedColumns(input, *n.Kept, otherClause("UNPIVOT")); err != nil {
			return nil, err
		}
		computed = slices.DeleteFunc(computed, func(c expr.Named) bool { return c.Expr.Column == c.ID })
		expand.Input = &plan.Project{Input: input.node, Columns: append(keepAll(input.visible), computed...)}
	}
	for _, c := range input.visible {
		if n.Groups == nil && !slices.ContainsFunc(kept, func(k column) bool { return k.ID == c.ID }) {
			name := expr.Literal(types.Of(types.String), types.Value{Str: c.Name})
			expand.Rows = append(expand.Rows, []*expr.Expr{name, expr.Ref(c.Column)})
		}
	}
	for _, group := range n.Groups {
		row, err := b.unpivotRow(input, group, len(n.Values))
		if err != nil {
			return nil, sqlerr.Locate(err, group.Where())
		}
		expand.Rows = append(expand.Rows, row)
	}
	if expand.Rows == nil {
		return nil, sqlerr.UnpivotRequiresValueColumns.New("unpivot needs a column to take values from")
	}
	used := expr.ColumnSet{}.AddReads(plan.Exprs(expand)...)
	var present []*expr.Expr
	for i, name := range n.Values {
		c := expr.Column{ID: b.IDs.Next(), Name: name}
		if err := b.unifyColumn(&c, expand.Rows, i+1); err != nil {
			return nil, sqlerr.UnpivotValueDataTypeMismatch.New(
				"the columns that UNPIVOT puts in `%s` have no common type", name)
		}
		expand.Columns = append(expand.Columns, c)
		present = append(present, expr.NotNull(expr.Ref(c)))
	}
	unused := slices.DeleteFunc(slices.Clone(input.visible), func(c column) bool { return used.Has(c.ID) })
	result := &relation{node: expand, visible: unused}
	if n.Kept != nil {
		result.visible = kept
	}
	for _, c := range expand.Columns {
		result.visible = append(result.visible, column{Column: c})
	}
	if !n.IncludeNulls {
		result.node = plan.Where(expand, expr.Disjunction(present...))
	}
	return result, nil
}

// unpivotRow returns a group's name and then its columns.
func (b *binder) unpivotRow(input *relation, group syntax.Expr, width int) ([]*expr.Expr, error) {
	alias, parts := splitAlias(group, width)
	if len(parts) != width {
		return nil, sqlerr.UnpivotValueSizeMismatch.New("UNPIVOT has %d value columns, and this group %d", width, len(parts))
	}
	row := make([]*expr.Expr, 1, 1+width)
	names := make([]string, width)
	for i, part := range parts {
		named, err := b.scope(input, otherClause("UNPIVOT")).bindNamed(part)
		if err != nil {
			return nil, err
		}
		row = append(row, named.Expr)
		names[i] = named.Name
	}
	row[0] = expr.Literal(types.Of(types.String), types.Value{Str: cmp.Or(alias, strings.Join(names, "_"))})
	return row, nil
}
