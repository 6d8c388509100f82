package syntax

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/spark/schemajson"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ParseJSONType parses a type in Spark's JSON, as DataType.json() writes it. The fields' metadata is dropped.
func ParseJSONType(text string) (types.Type, error) {
	parsed, err := schemajson.Parse(text)
	if err != nil {
		return types.Type{}, err
	}
	return jsonType(parsed, 0)
}

func jsonType(t schemajson.Type, depth int) (types.Type, error) {
	if depth > MaxDepth {
		return types.Type{}, tooDeep(sqlerr.Span{})
	}
	if !t.IsObject {
		return ParseType(t.Name)
	}
	parts := make([]types.Field, len(t.Parts))
	for i, part := range t.Parts {
		if part.HasCollation() {
			return types.Type{}, sqlerr.Unsupported("collations, which `%s` has", part.Name)
		}
		partType, err := jsonType(part.Type, depth+1)
		if err != nil {
			return types.Type{}, err
		}
		parts[i] = types.Field{Name: part.Name, Type: partType, Nullable: part.Nullable}
	}
	switch t.Name {
	case schemajson.Array:
		return types.ArrayOf(parts[0].Type, parts[0].Nullable), nil
	case schemajson.Map:
		return types.MapOf(parts[0].Type, parts[1].Type, parts[1].Nullable), nil
	case schemajson.Struct:
		return types.StructOf(parts...), nil
	}
	return types.Type{}, sqlerr.Unsupported("the user-defined type %v", t.Class)
}
