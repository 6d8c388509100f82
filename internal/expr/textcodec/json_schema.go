package textcodec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// SchemaOfJSON spells the type that Spark infers from one value.
func SchemaOfJSON(v jsontext.Value) string { return spellSchema(withoutEmptyFields(jsonType(v))) }

func jsonType(v jsontext.Value) types.Type {
	switch v.Kind() {
	case jsontext.Object:
		t := types.StructOf()
		for name, value := range v.Members() {
			t.Fields = append(t.Fields, types.Field{Name: name.Text(), Type: jsonType(value)})
		}
		slices.SortStableFunc(t.Fields, byName)
		return t
	case jsontext.Array:
		var element types.Type
		for value := range v.Elements() {
			element = mergeJSONTypes(element, jsonType(value))
		}
		return types.ArrayOf(element, true)
	case jsontext.Integer:
		if _, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return types.Of(types.Long)
		}
		if digits := len(strings.TrimPrefix(string(v), "-")); digits <= types.MaxPrecision {
			return types.DecimalOf(digits, 0)
		}
		return types.Of(types.Double)
	default:
		return types.Of(map[jsontext.Kind]types.Kind{
			jsontext.String:  types.String,
			jsontext.Real:    types.Double,
			jsontext.Boolean: types.Boolean,
			jsontext.Null:    types.Null,
		}[v.Kind()])
	}
}

func byName(a, b types.Field) int { return strings.Compare(a.Name, b.Name) }

// mergeJSONTypes returns a type that reads values of both, which at worst is STRING.
func mergeJSONTypes(a, b types.Type) types.Type {
	switch {
	case a.Kind == types.Array && b.Kind == types.Array:
		return types.ArrayOf(mergeJSONTypes(a.Fields[0].Type, b.Fields[0].Type), true)
	case a.Kind == types.Struct && b.Kind == types.Struct:
		fields := slices.Clone(a.Fields)
		for _, field := range b.Fields {
			if i, found := slices.BinarySearchFunc(fields, field, byName); found {
				fields[i].Type = mergeJSONTypes(fields[i].Type, field.Type)
			} else {
				fields = slices.Insert(fields, i, field)
			}
		}
		return types.StructOf(fields...)
	}
	if common, ok := expr.Legacy.CommonType(a, b); ok {
		return common
	}
	return types.Of(types.String)
}

// withoutEmptyFields drops the fields that hold only empty objects.
func withoutEmptyFields(t types.Type) types.Type {
	for i, field := range t.Fields {
		t.Fields[i].Type = withoutEmptyFields(field.Type)
	}
	if t.Kind == types.Struct {
		t.Fields = slices.DeleteFunc(t.Fields, func(field types.Field) bool {
			for field.Type.Kind == types.Array {
				field = field.Type.Fields[0]
			}
			return field.Type.Kind == types.Struct && len(field.Type.Fields) == 0
		})
	}
	return t
}

// spellSchema spells an inferred type. A part that had only NULLs is a STRING.
func spellSchema(t types.Type) string { return nullsAsStrings(t).AsNullable().DDL() }

func nullsAsStrings(t types.Type) types.Type {
	if t.Kind == types.Null {
		return types.Of(types.String)
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type = nullsAsStrings(field.Type)
	}
	return t
}
