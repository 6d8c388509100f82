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

func null(t types.Type) *expr.Expr { return expr.Literal(t, types.Value{Null: true}) }

func fieldIndex(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

func fieldsOf(columns []column) (fields []types.Field) {
	for _, c := range columns {
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable})
	}
	return fields
}

// nullWith returns the value, or NULL where the original is.
func nullWith(original, value *expr.Expr) (*expr.Expr, error) {
	if !original.Nullable {
		return value, nil
	}
	return expr.Call(expr.Case, expr.NotNull(original), value)
}

// A reshaper puts columns, and the fields of structs within them, into another order by name.
type reshaper struct {
	*binder
	missing func(want types.Field, have []types.Field) error // says whether NULL may stand in
	check   func(e *expr.Expr, want types.Field) error       // sees every part
	leaf    func(e *expr.Expr, want types.Field) (*expr.Expr, error)
	lambdas int
}

func (s *reshaper) relation(r *relation, want []types.Field) (*relation, error) {
	values, err := s.parts(fieldsOf(r.visible), func(i int) *expr.Expr { return expr.Ref(r.visible[i].Column) }, want)
	if err != nil {
		return nil, err
	}
	project := &plan.Project{Input: r.node}
	result := &relation{}
	for i, value := range values {
		named := s.define(want[i].Name, value)
		c := column{}
		isSource := func(c column) bool { return value.Op == expr.OpColumn && c.ID == value.Column }
		if at := slices.IndexFunc(r.visible, isSource); at >= 0 {
			c = r.visible[at]
		}
		if c.Name == named.Name && !slices.ContainsFunc(project.Columns, func(n expr.Named) bool { return n.ID == c.ID }) {
			named.ID = c.ID
		}
		c.Column = named.Column()
		project.Columns = append(project.Columns, named)
		result.visible = append(result.visible, c)
		err = cmp.Or(err, s.grow(s.sizeOf(value)))
	}
	result.node = project
	return result, err
}

// parts returns a value for each wanted field, from the part that has its name.
func (s *reshaper) parts(have []types.Field, part func(int) *expr.Expr, want []types.Field) ([]*expr.Expr, error) {
	var values []*expr.Expr
	for _, field := range want {
		value := null(field.Type)
		var err error
		switch at := fieldIndex(have, field.Name); {
		case at < 0:
			err = s.missing(field, have)
		case fieldIndex(have[at+1:], field.Name) >= 0:
			err = sqlerr.AmbiguousColumnOrField.New("more than one column or field is named `%s`", field.Name)
		default:
			value, err = s.value(part(at), field)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (s *reshaper) value(e *expr.Expr, want types.Field) (*expr.Expr, error) {
	if err := s.check(e, want); err != nil {
		return nil, err
	}
	switch t := want.Type; {
	case e.Type.Kind != t.Kind || !t.Holds(types.Struct) || e.Type.String() == t.String():
	case t.Kind == types.Struct:
		values, err := s.parts(e.Type.Fields, func(i int) *expr.Expr { return expr.FieldAt(e, i) }, t.Fields)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, field := range t.Fields {
			names = append(names, field.Name)
		}
		return nullWith(e, expr.Struct(names, values))
	case t.Kind == types.Array:
		element := expr.Variable(s.lambdas, e.Type.Fields[0])
		s.lambdas++
		body, err := s.value(element, t.Fields[0])
		s.lambdas--
		if err != nil {
			return nil, err
		}
		return s.builder().ANSI().Call("transform", e, expr.Lambda(body, element))
	default:
		return nil, sqlerr.Unsupported("matching by name the fields of structs in the map `%s`", want.Name)
	}
	return s.leaf(e, want)
}

// alignByName returns the sides of a union with the same columns and fields in the same order, which is the left's.
func (b *binder) alignByName(left, right *relation, allowMissing bool) (_, _ *relation, err error) {
	want := mergedFields(fieldsOf(left.visible), fieldsOf(right.visible))
	s := &reshaper{
		binder: b,
		check:  func(*expr.Expr, types.Field) error { return nil },
		leaf:   func(e *expr.Expr, _ types.Field) (*expr.Expr, error) { return e, nil },
		missing: func(want types.Field, _ []types.Field) error {
			if allowMissing {
				return nil
			}
			return sqlerr.LegacyError1201.New(
				"only one side of unionByName has `%s`; pass allowMissingColumns=True to make it NULL", want.Name)
		},
	}
	for _, side := range []*relation{left, right} {
		for i, c := range side.visible {
			if matches(side.visible[:i], "", c.Name) != nil {
				return nil, nil, sqlerr.ColumnAlreadyExists.New("a side of unionByName has two columns named `%s`", c.Name)
			}
		}
	}
	if right, err = s.relation(right, want); err != nil {
		return nil, nil, err
	}
	if len(want) > len(left.visible) && !allowMissing {
		return nil, nil, sqlerr.NumColumnsMismatch.New(
			"unionByName has %d columns on its left and %d on its right", len(left.visible), len(want))
	}
	left, err = s.relation(left, want)
	return left, right, err
}

// mergedFields returns the left's fields and then those that only the right has, at every depth.
func mergedFields(left, right []types.Field) []types.Field {
	merged := slices.Clone(left)
	for _, field := range right {
		if at := fieldIndex(left, field.Name); at < 0 {
			merged = append(merged, field)
		} else if t := &merged[at].Type; t.Kind == field.Type.Kind && (t.Kind == types.Struct || t.Kind == types.Array) {
			t.Fields = mergedFields(t.Fields, field.Type.Fields)
		}
	}
	return merged
}

func (b *binder) toSchema(n *syntax.ToSchema, f frame) (*relation, error) {
	input, err := b.relation(n.Input, f)
	if err != nil {
		return nil, err
	}
	s := &reshaper{
		binder: b,
		missing: func(want types.Field, have []types.Field) error {
			if want.Nullable {
				return nil
			}
			return sqlerr.UnresolvedColumnWithSuggestion.New(
				"no column or field `%s` in %s, and the schema does not let it be NULL", want.Name, types.StructOf(have...))
		},
		check: func(e *expr.Expr, want types.Field) error {
			if e.Nullable && !want.Nullable {
				return sqlerr.NullableColumnOrField.New("`%s` can be NULL, which the schema does not allow", want.Name)
			}
			return nil
		},
		leaf: func(e *expr.Expr, want types.Field) (*expr.Expr, error) {
			if e.Type.Equal(want.Type) {
				return e, nil
			}
			if !isAssignable(e.Type, want.Type) {
				return nil, sqlerr.InvalidColumnOrFieldDataType.New(
					"`%s` is %s, which does not fit %s; cast it first", want.Name, e.Type.SQL(), want.Type.SQL())
			}
			return expr.Cast(e, want.Type, expr.ExplicitCast)
		},
	}
	return s.relation(input, n.Fields)
}

// isAssignable reports whether the SQL standard lets a value of one type be stored as the other.
func isAssignable(from, to types.Type) bool {
	if from.IsNested() {
		fits := func(a, b types.Field) bool { return isAssignable(a.Type, b.Type) }
		return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, fits)
	}
	return from.Kind == types.Null || from.Kind == to.Kind || to.Kind == types.String ||
		from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
}
