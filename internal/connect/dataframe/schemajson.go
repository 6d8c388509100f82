package dataframe

import (
	"encoding/json"
	"strings"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// schemaFields parses the schema of a reader or of local rows, which is Spark's JSON or a list of columns.
func schemaFields(text string) ([]types.Field, error) {
	var t types.Type
	var described any
	err := json.Unmarshal([]byte(text), &described)
	if err == nil {
		t, err = describedType(described)
	} else {
		t, err = syntax.ParseSchema(text)
	}
	if t.Kind != types.Struct {
		return []types.Field{{Name: "value", Type: t, Nullable: true}}, err
	}
	return append([]types.Field{}, t.Fields...), err
}

// schemaMetadata returns the JSON of each column's metadata, or nil if none has any.
func schemaMetadata(text string) (all []string) {
	var schema struct {
		Fields []struct{ Metadata map[string]json.RawMessage }
	}
	_ = json.Unmarshal([]byte(text), &schema) // A list of columns has none.
	for i, field := range schema.Fields {
		if metadata, err := json.Marshal(field.Metadata); err == nil && len(field.Metadata) > 0 {
			all = append(all, make([]string, len(schema.Fields)-len(all))...)
			all[i] = string(metadata)
		}
	}
	return all
}

// describedType returns the type that decoded JSON describes.
func describedType(described any) (t types.Type, err error) {
	if name, ok := described.(string); ok {
		if strings.HasPrefix(name, "char(") || strings.HasPrefix(name, "varchar(") {
			return types.Of(types.String), nil
		}
		return syntax.ParseType(name)
	}
	object, _ := described.(map[string]any)
	switch object["type"] {
	case "array":
		t, err = describedType(object["elementType"])
		return types.ArrayOf(t, object["containsNull"] != false), err
	case "map":
		key, err := describedType(object["keyType"])
		if err == nil {
			t, err = describedType(object["valueType"])
		}
		return types.MapOf(key, t, object["valueContainsNull"] != false), err
	case "struct":
		return describedStruct(object)
	case "udt":
		return t, sqlerr.Unsupported("the user-defined type %v", object["pyClass"])
	}
	return t, invalidPlan("a schema's JSON describes no type")
}

func describedStruct(object map[string]any) (t types.Type, err error) {
	list, _ := object["fields"].([]any)
	fields := make([]types.Field, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		field, _ := list[i].(map[string]any)
		if metadata, _ := field["metadata"].(map[string]any); metadata["__COLLATIONS"] != nil {
			return t, sqlerr.Unsupported("a collation in a schema")
		}
		fields[i].Name, _ = field["name"].(string)
		fields[i].Nullable = field["nullable"] != false
		fields[i].Type, err = describedType(field["type"])
	}
	return types.StructOf(fields...), err
}
