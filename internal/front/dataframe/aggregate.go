package dataframe

import (
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (t *translator) aggregate(a *pb.Aggregate, input syntax.Relation) (syntax.Relation, error) {
	keys, err := t.expressions(a.GetGroupingExpressions())
	if err != nil {
		return nil, err
	}
	calls, err := t.expressions(a.GetAggregateExpressions())
	if err != nil {
		return nil, err
	}
	groupBy := &syntax.GroupBy{Keys: keys}
	sets := &syntax.GroupingSets{}
	switch a.GetGroupType() {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
	case pb.Aggregate_GROUP_TYPE_PIVOT:
		return t.pivot(a.GetPivot(), &syntax.Pivot{Input: input, Aggregates: calls, GroupBy: groupBy})
	case pb.Aggregate_GROUP_TYPE_ROLLUP, pb.Aggregate_GROUP_TYPE_CUBE:
		sets.Kind = strings.TrimPrefix(a.GetGroupType().String(), "GROUP_TYPE_")
		for _, key := range keys {
			sets.Sets = append(sets.Sets, []syntax.Expr{key})
		}
	case pb.Aggregate_GROUP_TYPE_GROUPING_SETS:
		sets.Kind = "GROUPING SETS"
		sets.Declared = keys
		for _, set := range a.GetGroupingSets() {
			members, err := t.expressions(set.GetGroupingSet())
			if err != nil {
				return nil, err
			}
			sets.Sets = append(sets.Sets, members)
		}
	default:
		return nil, invalidPlan("an aggregate has no kind of grouping")
	}
	if sets.Sets != nil {
		groupBy.Keys = []syntax.Expr{sets}
	}
	return &syntax.Select{Input: input, Items: slices.Concat(keys, calls), GroupBy: groupBy}, nil
}

// pivot finishes the tree. If the values are not given, it runs a query for them.
func (t *translator) pivot(p *pb.Aggregate_Pivot, tree *syntax.Pivot) (syntax.Relation, error) {
	key, err := t.expression(p.GetCol())
	if err != nil {
		return nil, err
	}
	tree.Columns = []syntax.Expr{key}
	// The protocol cannot tell an empty list from none, so submit_pivots.py sends one literal of no type for it.
	if values := p.GetValues(); len(values) == 1 && values[0].GetLiteralType() == nil {
		return tree, nil
	}
	for _, value := range p.GetValues() {
		literal, err := literalOf(value)
		if err != nil {
			return nil, err
		}
		tree.Values = append(tree.Values, literal)
	}
	if tree.Values != nil {
		return tree, nil
	}
	distinct := &syntax.Select{Input: tree.Input, Items: tree.Columns, Distinct: true}
	limit := t.session.engine.Settings().Resolve().PivotValues
	fields, rows, err := t.collectOnce(firstInOrder(distinct, oneMore(limit)), "values for pivot")
	if len(rows) > limit {
		return nil, sqlerr.PivotValuesExceedLimit.New(
			"the column to pivot has more than %d values; pass the ones that are wanted", limit)
	}
	for _, row := range rows {
		tree.Values = append(tree.Values, &syntax.Literal{Type: fields[0].Type, Value: row[0]})
	}
	return tree, err
}

// firstInOrder returns some rows in the order of their first column.
func firstInOrder(input syntax.Relation, count int32) syntax.Relation {
	sorted := &syntax.Sort{Input: input, Keys: []syntax.SortKey{{Expr: integer(1), NullsFirst: true}}, Ordinals: true}
	return &syntax.Limit{Input: sorted, Count: integer(count)}
}

// collect runs a query whose rows are known to be few.
func (t *translator) collect(
	tree syntax.Relation, description string,
) (fields []types.Field, rows [][]types.Value, err error) {
	q, err := t.prepare(tree, description)
	if err != nil {
		return nil, nil, err
	}
	err = q.Run(t.ctx, func(b *vector.Batch) error {
		return eachRow(b, func(row []types.Value) error {
			rows = append(rows, row)
			return nil
		})
	})
	return q.Fields(), rows, err
}

func (t *translator) unpivot(u *pb.Unpivot, input syntax.Relation) (syntax.Relation, error) {
	kept, err := t.expressions(u.GetIds())
	if err != nil {
		return nil, err
	}
	tree := &syntax.Unpivot{
		Input:        input,
		IncludeNulls: true,
		Name:         u.GetVariableColumnName(),
		Values:       []string{u.GetValueColumnName()},
		Kept:         &kept,
	}
	if u.Values != nil {
		tree.Groups, err = t.expressions(u.GetValues().GetValues())
	}
	return tree, err
}

// transpose reads the rows, and returns their columns as rows that are written out.
func (t *translator) transpose(p *pb.Transpose, input syntax.Relation) (syntax.Relation, error) {
	index, err := t.expressions(p.GetIndexColumns())
	if err != nil {
		return nil, err
	}
	q, err := t.prepare(input, "transpose")
	if err != nil {
		return nil, err
	}
	if len(index) == 0 && len(q.Fields()) > 0 {
		index = append(index, &syntax.Column{Name: []string{q.Fields()[0].Name}})
	}
	if len(index) != 1 {
		return nil, sqlerr.TransposeInvalidIndexColumn.New("transpose needs one column to take names from")
	}
	indexFirst := &syntax.Select{Input: input, Items: []syntax.Expr{index[0], &syntax.Star{}}}
	if q, err = t.prepare(indexFirst, "transpose"); err != nil {
		return nil, err
	}
	fields := q.Fields()
	if fields[0].Type.IsNested() {
		return nil, sqlerr.TransposeInvalidIndexColumn.New(
			"the names cannot come from `%s`, which is %s", fields[0].Name, fields[0].Type.SQL())
	}
	items := []syntax.Expr{index[0], &syntax.Cast{Value: index[0], Type: types.Of(types.String)}}
	tree := &syntax.Values{Columns: []string{"key"}}
	common := types.Of(types.Null)
	for _, field := range fields[1:] {
		if strings.EqualFold(field.Name, fields[0].Name) {
			continue
		}
		wider, ok := expr.ANSI.CommonTypeBy(expr.WithoutStrings, common, field.Type)
		if !ok {
			return nil, sqlerr.TransposeNoLeastCommonType.New(
				"a column would hold both %s and %s", common.SQL(), field.Type.SQL())
		}
		common = wider
		items = append(items, &syntax.Column{Name: []string{field.Name}})
		tree.Rows = append(tree.Rows, []syntax.Expr{text(field.Name)})
	}
	named := &syntax.Filter{Input: input, Condition: &syntax.Call{Name: expr.IsNotNull, Args: index}}
	limit := t.session.engine.Settings().Resolve().TransposeRows
	first := firstInOrder(&syntax.Select{Input: named, Items: items}, oneMore(limit))
	fields, rows, err := t.collectOnce(first, "transpose")
	if len(rows) > limit {
		return nil, sqlerr.TransposeExceedRowLimit.New("transpose takes %d rows at most", limit)
	}
	for _, row := range rows {
		tree.Columns = append(tree.Columns, row[1].Str)
		for i, value := range row[2:] { // As in Spark, the cells may be NULL by their type.
			cell := syntax.Branch{When: boolean(true), Then: &syntax.Literal{Type: fields[i+2].Type, Value: value}}
			never := syntax.Branch{When: boolean(false), Then: null(common)}
			tree.Rows[i] = append(tree.Rows[i], &syntax.Case{Branches: []syntax.Branch{never, cell}})
		}
	}
	return tree, err
}

// oneMore is the limit that shows whether there are more than n rows. Jobs set n to the largest INT.
func oneMore(n int) int32 { return int32(min(n+1, math.MaxInt32)) }
