package engine

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/stringfn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An assignment says which of a query's columns goes to which of a table's.
type assignment struct {
	table  *catalog.Table
	fixed  map[int]types.Value // the values in PARTITION, by the table's column
	names  []string            // the table's name for each of the query's columns, or nil to go by position
	byName bool                // so do the fields of structs
}

// apply returns the query with the table's columns.
func (a assignment) apply(q *Query) (*Query, error) {
	given := q.plan.Output()
	places, err := a.places(len(given))
	if err != nil {
		return nil, err
	}
	project := &plan.Project{Input: q.plan}
	for place, column := range a.table.Columns {
		value, isFixed := a.fixed[place]
		value.Null = value.Null || !isFixed
		e := expr.Literal(column.Type.Type, value)
		if from := slices.Index(places, place); from >= 0 {
			e = expr.Ref(given[from])
		}
		if e, err = a.convert(e, column); err != nil {
			return nil, err
		}
		project.Columns = append(project.Columns, expr.Named{ID: q.statement.ids.Next(), Name: column.Name, Expr: e})
	}
	assigned := *q
	assigned.plan = project
	return &assigned, nil
}

// places returns the table's column for each of the query's.
func (a assignment) places(given int) (places []int, err error) {
	for place := 0; a.names == nil && place < len(a.table.Columns); place++ {
		if _, isFixed := a.fixed[place]; !isFixed {
			places = append(places, place)
		}
	}
	for _, name := range a.names {
		place := a.table.Place(name)
		_, isFixed := a.fixed[place]
		switch {
		case place < 0 && a.byName:
			return nil, sqlerr.IncompatibleDataForTableExtraColumns.New("the table has no column `%s`", name)
		case place < 0:
			return nil, sqlerr.UnresolvedColumnWithSuggestion.New("the table has no column `%s`", name)
		case isFixed:
			return nil, sqlerr.StaticPartitionColumnInInsertColumnList.New("`%s` has its value in PARTITION already", name)
		case slices.Contains(places, place):
			return nil, sqlerr.ColumnAlreadyExists.New("`%s` is given twice", name)
		}
		places = append(places, place)
	}
	if given != len(places) {
		mismatch := sqlerr.InsertColumnArityMismatchTooManyDataColumns
		if given < len(places) {
			mismatch = sqlerr.InsertColumnArityMismatchNotEnoughDataColumns
		}
		return nil, mismatch.New("the query has %d columns, and %d are to be filled", given, len(places))
	}
	return places, nil
}

func (a assignment) convert(e *expr.Expr, column catalog.Column) (*expr.Expr, error) {
	to := column.Type.Type
	if !canStore(e.Type, to) {
		return nil, sqlerr.IncompatibleDataForTableCannotSafelyCast.New(
			"the column `%s` is %s, and is given %s; add a CAST", column.Name, to.SQL(), e.Type.SQL())
	}
	if a.names != nil && !sameFieldNames(e.Type, to) {
		return nil, sqlerr.Unsupported("inserting by name into `%s` a struct whose fields have other names or another order", column.Name)
	}
	e, err := expr.Cast(e, to, expr.ExplicitCast)
	if err != nil || column.MaxLength == 0 {
		return e, err
	}
	return stringfn.CheckVarchar(e, column.MaxLength)
}

// canStore is Spark's ANSI rule for what INSERT converts by itself.
func canStore(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null:
		return true
	case from.IsNested() || to.IsNested():
		return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return canStore(a.Type, b.Type) })
	}
	return from.Kind == to.Kind || to.Kind == types.String || from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
}

func sameFieldNames(from, to types.Type) bool {
	return from.Kind == types.Null || slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
		return strings.EqualFold(a.Name, b.Name) && sameFieldNames(a.Type, b.Type)
	})
}
