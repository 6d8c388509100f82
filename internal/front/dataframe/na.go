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
		columns = append(columns, &syntax.ColumnAt{Place: i})
	}
	return columns, in.fields, err
}

// nestedPlace is the place of a field of a struct.
const nestedPlace = -1

// placesOf returns where the input has the named columns, or all places if there are no names.
func (t *translator) placesOf(in typedInput, names []string) (places []int, err error) {
	columns, _, err := t.chosen(in.tree, names)
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		place := i
		if named, ok := column.(*syntax.Column); ok {
			if place, err = placeOf(in.fields, named.Name); err != nil {
				return nil, err
			}
		}
		places = append(places, place)
	}
	return places, nil
}

// placeOf finds a column by a name that is known to resolve.
func placeOf(fields []types.Field, name []string) (int, error) {
	called := func(name string) func(types.Field) bool {
		return func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	}
	for _, outer := range name[:len(name)-1] {
		if i := slices.IndexFunc(fields, called(outer)); i >= 0 && fields[i].Type.IsNested() {
			return nestedPlace, nil
		}
	}
	isIt := called(name[len(name)-1])
	place := slices.IndexFunc(fields, isIt)
	if slices.ContainsFunc(fields[place+1:], isIt) {
		return 0, sqlerr.Unsupported("choosing `%s` in a subset, as several columns have its name; rename one first", strings.Join(name, "."))
	}
	return place, nil
}

// rewritten returns the input with other values in some of its columns.
func (in typedInput) rewritten(values map[int]syntax.Expr) syntax.Relation {
	selection := &syntax.Select{Input: in.tree}
	for place, field := range in.fields {
		var item syntax.Expr = &syntax.ColumnAt{Place: place}
		if values[place] != nil {
			item = aliasOf(values[place], field.Name)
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
	places, err := t.placesOf(in, r.GetCols())
	values := map[int]syntax.Expr{}
	for i, place := range places {
		if place == nestedPlace || len(given) == 1 && !isOfKind(given[0], in.fields[place].Type) {
			continue
		}
		value, err := t.literalValue(given[min(i, len(given)-1)])
		if err != nil {
			return nil, err
		}
		to := in.fields[place].Type
		values[place] = callOf("coalesce", withoutNaN(&syntax.ColumnAt{Place: place}, to), &syntax.Cast{Value: value, Type: to})
	}
	return in.rewritten(values), err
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
	places, err := t.placesOf(in, r.GetCols())
	if slices.Contains(places, nestedPlace) {
		return nil, sqlerr.UnsupportedFeatureReplaceNestedColumn.New("replace cannot change a field of a struct; use withField")
	}
	values := map[int]syntax.Expr{}
	for _, place := range places {
		to := in.fields[place].Type
		if len(r.GetReplacements()) == 0 || !isOfKind(r.GetReplacements()[0].GetOldValue(), to) {
			continue
		}
		choice := &syntax.Case{Operand: &syntax.ColumnAt{Place: place}, Else: &syntax.ColumnAt{Place: place}}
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
		values[place] = choice
	}
	return in.rewritten(values), err
}
