// Package schemajson reads and writes the JSON in which Spark spells a type. It is in the footers of Spark's
// Parquet files and in Delta Lake's log, and PySpark's DataType.json() returns it.
//
// A type is a name, such as "long", or an object:
//
//	{"type": "array", "elementType": TYPE, "containsNull": true}
//	{"type": "map", "keyType": TYPE, "valueType": TYPE, "valueContainsNull": true}
//	{"type": "struct", "fields": [{"name": "a", "type": TYPE, "nullable": true, "metadata": {}}]}
//
// Parse leaves the names as text, because each reader has its own answer to one that it does not know.
package schemajson

import (
	"encoding/json"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// The names of the types that are objects.
const (
	Array       = "array"
	Map         = "map"
	Struct      = "struct"
	UserDefined = "udt"
)

// A Type is a type as the JSON has it.
type Type struct {
	Name     string
	IsObject bool
	Parts    []Field // an array's element, a map's key and value, or a struct's fields
	Class    any     // the Python class of a user-defined type
}

// A Field is a part of a Type. Only a struct's have names and metadata.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	Metadata map[string]any
}

// CollationsKey is where a field's metadata names the collations of its strings.
const CollationsKey = "__COLLATIONS"

// HasCollation reports whether the field has strings that do not compare as bytes.
func (f Field) HasCollation() bool {
	collations, _ := f.Metadata[CollationsKey].(map[string]any)
	return len(collations) > 0
}

// Parse reads a type. As in Spark, a part may be NULL unless the JSON says that it may not.
func Parse(text string) (Type, error) {
	var node any
	if err := json.Unmarshal([]byte(text), &node); err != nil {
		return Type{}, sqlerr.InvalidSchemaParseError.New("the schema is not JSON: %v", err)
	}
	return typeOf(node)
}

func typeOf(node any) (Type, error) {
	if name, ok := node.(string); ok {
		return Type{Name: name}, nil
	}
	object, _ := node.(map[string]any)
	name, _ := object["type"].(string)
	fields, hasFields := object["fields"].([]any)
	t := Type{Name: name, IsObject: true}
	var err error
	switch {
	case name == Array:
		err = t.add(Field{Nullable: object["containsNull"] != false}, object["elementType"])
	case name == Map:
		err = t.add(Field{}, object["keyType"])
		if err == nil {
			err = t.add(Field{Nullable: object["valueContainsNull"] != false}, object["valueType"])
		}
	case name == Struct && hasFields:
		err = t.addFields(fields)
	case name == UserDefined:
		t.Class = object["pyClass"]
	default:
		err = sqlerr.InvalidJSONDataType.New("a type in JSON is a name, or an object whose type is array, map or struct")
	}
	return t, err
}

// add appends a part, whose type is in the node.
func (t *Type) add(part Field, node any) (err error) {
	part.Type, err = typeOf(node)
	t.Parts = append(t.Parts, part)
	return err
}

func (t *Type) addFields(nodes []any) error {
	for i, node := range nodes {
		object, _ := node.(map[string]any)
		name, isNamed := object["name"].(string)
		if !isNamed {
			return sqlerr.InvalidJSONDataType.New("field %d of a struct has no name", i+1)
		}
		metadata, _ := object["metadata"].(map[string]any)
		field := Field{Name: name, Nullable: object["nullable"] != false, Metadata: metadata}
		if err := t.add(field, object["type"]); err != nil {
			return err
		}
	}
	return nil
}

// Format returns the JSON of a type.
func Format(t types.Type) (string, error) {
	text, err := json.Marshal(nodeOf(t))
	return string(text), err
}

func nodeOf(t types.Type) any {
	switch t.Kind {
	case types.Array:
		element := t.Fields[0]
		return map[string]any{"type": Array, "elementType": nodeOf(element.Type), "containsNull": element.Nullable}
	case types.Map:
		value := t.Fields[1]
		return map[string]any{
			"type":              Map,
			"keyType":           nodeOf(t.Fields[0].Type),
			"valueType":         nodeOf(value.Type),
			"valueContainsNull": value.Nullable,
		}
	case types.Struct:
		return structNode(t.Fields)
	default:
		return t.JSONName()
	}
}

func structNode(fields []types.Field) any {
	type field struct {
		Name     string   `json:"name"`
		Type     any      `json:"type"`
		Nullable bool     `json:"nullable"`
		Metadata struct{} `json:"metadata"`
	}
	node := struct {
		Type   string  `json:"type"`
		Fields []field `json:"fields"`
	}{Struct, make([]field, len(fields))}
	for i, f := range fields {
		node.Fields[i] = field{Name: f.Name, Type: nodeOf(f.Type), Nullable: f.Nullable}
	}
	return node
}
