package syntax

import (
	"cmp"
	"encoding/json"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ParseJSONType parses a type in Spark's JSON, as DataType.json() writes it. The fields' metadata is dropped.
func ParseJSONType(text string) (types.Type, error) {
	var node any
	if err := json.Unmarshal([]byte(text), &node); err != nil {
		return types.Type{}, sqlerr.InvalidSchemaParseError.New("the schema is not JSON: %v", err)
	}
	return jsonType(node, 0)
}

func jsonType(node any, depth int) (types.Type, error) {
	if depth > MaxDepth {
		return types.Type{}, tooDeep(sqlerr.Span{})
	}
	if name, ok := node.(string); ok {
		return ParseType(name)
	}
	object, _ := node.(map[string]any)
	switch kind, _ := object["type"].(string); kind {
	case "array":
		element, err := jsonType(object["elementType"], depth+1)
		return types.ArrayOf(element, object["containsNull"] != false), err
	case "map":
		key, keyErr := jsonType(object["keyType"], depth+1)
		value, err := jsonType(object["valueType"], depth+1)
		return types.MapOf(key, value, object["valueContainsNull"] != false), cmp.Or(keyErr, err)
	case "struct":
		if fields, ok := object["fields"].([]any); ok {
			return jsonStruct(fields, depth+1)
		}
	case "udt":
		return types.Type{}, sqlerr.Unsupported("the user-defined type %v", object["pyClass"])
	}
	return types.Type{}, sqlerr.InvalidJSONDataType.New("a type in JSON is a name, or an object whose type is array, map or struct")
}

func jsonStruct(nodes []any, depth int) (types.Type, error) {
	fields := make([]types.Field, len(nodes))
	for i, node := range nodes {
		object, _ := node.(map[string]any)
		name, named := object["name"].(string)
		if !named {
			return types.Type{}, sqlerr.InvalidJSONDataType.New("field %d of a struct has no name", i+1)
		}
		if metadata, _ := object["metadata"].(map[string]any); metadata["__COLLATIONS"] != nil {
			return types.Type{}, sqlerr.Unsupported("collations, which `%s` has", name)
		}
		t, err := jsonType(object["type"], depth)
		if err != nil {
			return t, err
		}
		fields[i] = types.Field{Name: name, Type: t, Nullable: object["nullable"] != false}
	}
	return types.StructOf(fields...), nil
}
