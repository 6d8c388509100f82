package command

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A result is the rows of a report.
type result struct {
	fields []types.Field
	rows   [][]types.Value
}

// newResult returns one with no rows, whose columns are strings.
func newResult(names ...string) *result {
	r := &result{}
	for _, name := range names {
		r.fields = append(r.fields, types.Field{Name: name, Type: types.Of(types.String)})
	}
	return r
}

// add appends a row of strings.
func (r *result) add(cells ...string) {
	row := make([]types.Value, len(cells))
	for i, cell := range cells {
		row[i] = types.Value{Str: cell}
	}
	r.addValues(row...)
}

// addValues appends a row. As in Spark, a column is nullable only if it has a NULL.
func (r *result) addValues(row ...types.Value) {
	for i, value := range row {
		if value.Null {
			r.fields[i].Nullable = true
		}
	}
	r.rows = append(r.rows, row)
}

func (r *result) plan(ids *expr.IDs) *plan.Values {
	values := &plan.Values{}
	for _, field := range r.fields {
		column := expr.Column{ID: ids.Next(), Name: field.Name, Type: field.Type, Nullable: field.Nullable}
		values.Columns = append(values.Columns, column)
	}
	for _, row := range r.rows {
		literals := make([]*expr.Expr, len(row))
		for i, value := range row {
			literals[i] = expr.Literal(r.fields[i].Type, value)
		}
		values.Rows = append(values.Rows, literals)
	}
	return values
}
