package command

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
	byName bool                // the names are the query's own, as under BY NAME
}

func outputNames(n plan.Node) []string {
	var names []string
	for _, column := range n.Output() {
		names = append(names, column.Name)
	}
	return names
}

// apply returns the rows of a plan with the table's columns. A column that gets no value is NULL.
func (a assignment) apply(input plan.Node, ids *expr.IDs) (plan.Node, error) {
	given := input.Output()
	targets, err := a.targets()
	if err != nil {
		return nil, err
	}
	if err := checkArity(len(given), len(targets)); err != nil {
		return nil, err
	}
	project := &plan.Project{Input: input}
	for index, column := range a.table.Columns {
		value := expr.Literal(column.Type.Type, types.Value{Null: true})
		if from := slices.Index(targets, index); from >= 0 {
			value = expr.Ref(given[from])
		} else if fixed, isFixed := a.fixed[index]; isFixed {
			value = expr.Literal(column.Type.Type, fixed)
		}
		converted, err := a.convert(value, column)
		if err != nil {
			return nil, err
		}
		project.Columns = append(project.Columns, expr.Named{ID: ids.Next(), Name: column.Name, Expr: converted})
	}
	return project, nil
}

// targets returns the index of the table's column for each of the query's.
func (a assignment) targets() ([]int, error) {
	var targets []int
	if a.names == nil {
		for index := range a.table.Columns {
			if _, isFixed := a.fixed[index]; !isFixed {
				targets = append(targets, index)
			}
		}
		return targets, nil
	}
	for _, name := range a.names {
		index := a.table.IndexOf(name)
		_, isFixed := a.fixed[index]
		switch {
		case index < 0 && a.byName:
			return nil, sqlerr.IncompatibleDataForTableExtraColumns.New("the table has no column `%s`", name)
		case index < 0:
			return nil, sqlerr.UnresolvedColumnWithSuggestion.New("the table has no column `%s`", name)
		case isFixed:
			return nil, sqlerr.StaticPartitionColumnInInsertColumnList.New("`%s` has its value in PARTITION already", name)
		case slices.Contains(targets, index):
			return nil, sqlerr.ColumnAlreadyExists.New("`%s` is given twice", name)
		}
		targets = append(targets, index)
	}
	return targets, nil
}

func checkArity(given, wanted int) error {
	if given == wanted {
		return nil
	}
	mismatch := sqlerr.InsertColumnArityMismatchTooManyDataColumns
	if given < wanted {
		mismatch = sqlerr.InsertColumnArityMismatchNotEnoughDataColumns
	}
	return mismatch.New("the query has %d columns, and %d are to be filled", given, wanted)
}

// convert returns a value as a column stores it.
func (a assignment) convert(value *expr.Expr, column catalog.Column) (*expr.Expr, error) {
	to := column.Type.Type
	if !canStore(value.Type, to) {
		return nil, sqlerr.IncompatibleDataForTableCannotSafelyCast.New(
			"the column `%s` is %s, and is given %s; add a CAST", column.Name, to.SQL(), value.Type.SQL())
	}
	if a.names != nil && !sameFieldNames(value.Type, to) {
		// Spark would match the fields by name too, and a cast goes by position.
		return nil, sqlerr.Unsupported(
			"inserting by name into `%s` a struct whose fields have other names or another order", column.Name)
	}
	cast, err := expr.Cast(value, to, expr.ExplicitCast)
	if err != nil {
		return nil, err
	}
	if column.MaxLength > 0 {
		return stringfn.CheckVarchar(cast, column.MaxLength)
	}
	return cast, nil
}

// canStore is Spark's ANSI rule for what INSERT converts by itself.
func canStore(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null:
		return true
	case from.IsNested() || to.IsNested():
		canStoreField := func(a, b types.Field) bool { return canStore(a.Type, b.Type) }
		return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, canStoreField)
	case from.Kind == to.Kind || to.Kind == types.String:
		return true
	default:
		return from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
	}
}

func sameFieldNames(from, to types.Type) bool {
	if from.Kind == types.Null {
		return true
	}
	return slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
		return strings.EqualFold(a.Name, b.Name) && sameFieldNames(a.Type, b.Type)
	})
}
