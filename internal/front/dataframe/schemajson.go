package dataframe

import (
	"encoding/json"

	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// schemaFields parses the schema of a reader or of local rows, which is Spark's JSON or a list of columns.
func schemaFields(text string) ([]types.Field, error) {
	parse := syntax.ParseSchema
	if json.Valid([]byte(text)) {
		parse = syntax.ParseJSONType
	}
	t, err := parse(text)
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
