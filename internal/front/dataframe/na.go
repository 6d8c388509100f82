package dataframe

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A typedInput is a tree whose columns are known.
type typedInput struct {
	tree   syntax.Relation
	fields []types.Field
}

// typed translates and binds a relation.
func (t *translator) typed(r *pb.Relation) (typedInput, error) {
	tree, err := t.relation(r)
	if err != nil {
		return typedInput{}, err
	}
	return t.typedTree(tree)
}

func (t *translator) typedTree(tree syntax.Relation) (typedInput, error) {
	q, err := t.prepare(tree, "")
	if err != nil {
		return typedInput{}, err
	}
	return typedInput{tree, q.Fields()}, nil
}

// columnCalled returns the column that a string names.
func (t *translator) columnCalled(name string) (syntax.Expr, error) {
	attribute := &pb.Expression_UnresolvedAttribute{UnparsedIdentifier: name}
	return t.expression(&pb.Expression{ExprType: &pb.Expression_UnresolvedAttribute_{UnresolvedAttribute: attribute}})
}

func (t *translator) literalValue(l *pb.Expression_Literal) (syntax.Expr, error) {
	return t.expression(&pb.Expression{ExprType: &pb.Expression_Literal_{Literal: l}})
}

// chosen returns the named columns of a tree, or all of them if there are no names, and their types.
func (t *translator) chosen(tree syntax.Relation, names []string) ([]syntax.Expr, []types.Field, error) {
	var columns []syntax.Expr
	for _, name := range names {
		column, err := t.columnCalled(name)
		if err != nil {
			return nil, nil, err
		}
		columns = append(columns, column)
	}
	if columns != nil {
		tree = &syntax.Select{Input: tree, Items: columns}
	}
	in, err := t.typedTree(tree)
	for i := len(columns); i < len(in.fields); i++ {
		columns = append(columns, &syntax.ColumnAt{Index: i})
	}
	return columns, in.fields, err
}

// nestedIndex stands for a field of a struct, which has no index among the columns.
const nestedIndex = -1

// indexesOf returns the indexes of the named columns in the input, or of all if there are no names.
func (t *translator) indexesOf(in typedInput, names []string) (indexes []int, err error) {
	columns, _, err := t.chosen(in.tree, names)
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		index := i
		if named, ok := column.(*syntax.Column); ok {
			if index, err = indexOf(in.fields, named.Name); err != nil {
				return nil, err
			}
		}
		indexes = append(indexes, index)
	}
	return indexes, nil
}

// indexOf finds a column by a name that is known to resolve.
func indexOf(fields []types.Field, name []string) (int, error) {
	called := func(name string) func(types.Field) bool {
		return func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	}
	for _, outer := range name[:len(name)-1] {
		if i := slices.IndexFunc(fields, called(outer)); i >= 0 && fields[i].Type.IsNested() {
			return nestedIndex, nil
		}
	}
	isNamed := called(name[len(name)-1])
	index := slices.IndexFunc(fields, isNamed)
	if slices.ContainsFunc(fields[index+1:], isNamed) {
		return 0, sqlerr.Unsupported("choosing `%s` in a subset, as several columns have its name; rename one first",
			strings.Join(name, "."))
	}
	return index, nil
}

// rewritten returns the input with other values in some of its columns.
func (in typedInput) rewritten(values map[int]syntax.Expr) syntax.Relation {
	selection := &syntax.Select{Input: in.tree}
	for index, field := range in.fields {
		var item syntax.Expr = &syntax.ColumnAt{Index: index}
		if values[index] != nil {
			item = aliasOf(values[index], field.Name)
		}
		selection.Items = append(selection.Items, item)
	}
	return selection
}

// isOfKind reports whether a literal is meant for columns of a type: a number for any number.
func isOfKind(l *pb.Expression_Literal, t types.Type) bool {
	switch l.GetLiteralType().(type) {
	case *pb.Expression_Literal_String_:
		return t.Kind == types.String
	case *pb.Expression_Literal_Boolean:
		return t.Kind == types.Boolean
	case *pb.Expression_Literal_Null:
		return false
	}
	return t.IsNumeric()
}

// withoutNaN makes NaN a NULL.
func withoutNaN(column syntax.Expr, t types.Type) syntax.Expr {
	if !t.IsFloating() {
		return column
	}
	return callOf("nanvl", column, &syntax.Literal{Type: t, Value: types.Value{Null: true}})
}

func (t *translator) fillNA(r *pb.NAFill) (syntax.Relation, error) {
	given := r.GetValues()
	if len(given) == 0 || len(given) > 1 && len(given) != len(r.GetCols()) {
		return nil, invalidPlan("fillna needs one value, or one for each column")
	}
	in, err := t.typed(r.GetInput())
	if err != nil {
		return nil, err
	}
	indexes, err := t.indexesOf(in, r.GetCols())
	if err != nil {
		return nil, err
	}
	values := map[int]syntax.Expr{}
	for i, index := range indexes {
		if index == nestedIndex || len(given) == 1 && !isOfKind(given[0], in.fields[index].Type) {
			continue
		}
		value, err := t.literalValue(given[min(i, len(given)-1)])
		if err != nil {
			return nil, err
		}
		to := in.fields[index].Type
		column := withoutNaN(&syntax.ColumnAt{Index: index}, to)
		values[index] = callOf("coalesce", column, &syntax.Cast{Value: value, Type: to})
	}
	return in.rewritten(values), nil
}

func (t *translator) dropNA(r *pb.NADrop) (syntax.Relation, error) {
	tree, err := t.relation(r.GetInput())
	if err != nil {
		return nil, err
	}
	columns, fields, err := t.chosen(tree, r.GetCols())
	if err != nil {
		return nil, err
	}
	counts := []syntax.Expr{integer(0)}
	for i, column := range columns {
		counts = append(counts, castTo(callOf("isnotnull", withoutNaN(column, fields[i].Type)), types.Int))
	}
	least := int32(len(columns))
	if r.MinNonNulls != nil {
		least = r.GetMinNonNulls()
	}
	return &syntax.Filter{Input: tree, Condition: callOf(">=", sumOf(counts), integer(least))}, nil
}

// sumOf adds by halves, so that the tree stays low.
func sumOf(terms []syntax.Expr) syntax.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return callOf("+", sumOf(terms[:len(terms)/2]), sumOf(terms[len(terms)/2:]))
}

func (t *translator) replaceValues(r *pb.NAReplace) (syntax.Relation, error) {
	in, err := t.typed(r.GetInput())
	if err != nil {
		return nil, err
	}
	indexes, err := t.indexesOf(in, r.GetCols())
	if err != nil {
		return nil, err
	}
	if slices.Contains(indexes, nestedIndex) {
		return nil, sqlerr.UnsupportedFeatureReplaceNestedColumn.New(
			"replace cannot change a field of a struct; use withField")
	}
	values := map[int]syntax.Expr{}
	for _, index := range indexes {
		to := in.fields[index].Type
		if len(r.GetReplacements()) == 0 || !isOfKind(r.GetReplacements()[0].GetOldValue(), to) {
			continue
		}
		choice := &syntax.Case{Operand: &syntax.ColumnAt{Index: index}, Else: &syntax.ColumnAt{Index: index}}
		for _, replacement := range r.GetReplacements() {
			old, err := t.literalValue(replacement.GetOldValue())
			if err != nil {
				return nil, err
			}
			replaced, err := t.literalValue(replacement.GetNewValue())
			if err != nil {
				return nil, err
			}
			choice.Branches = append(choice.Branches, syntax.Branch{When: old, Then: &syntax.Cast{Value: replaced, Type: to}})
		}
		values[index] = choice
	}
	return in.rewritten(values), nil
}
