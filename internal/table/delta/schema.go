package delta

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A sparkType is a type in Spark's JSON: a name, or an object.
type sparkType struct {
	Name          string       `json:"type"`
	Fields        []sparkField `json:"fields"`
	Element       *sparkType   `json:"elementType"`
	NullElements  bool         `json:"containsNull"`
	Key           *sparkType   `json:"keyType"`
	Value         *sparkType   `json:"valueType"`
	NullMapValues bool         `json:"valueContainsNull"`
}

func (t *sparkType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Name)
	}
	type object sparkType
	return json.Unmarshal(text, (*object)(t))
}

type sparkField struct {
	Name     string    `json:"name"`
	Type     sparkType `json:"type"`
	Nullable bool      `json:"nullable"`
	Metadata struct {
		ID           int32          `json:"delta.columnMapping.id"`
		PhysicalName string         `json:"delta.columnMapping.physicalName"`
		Declared     string         `json:"__CHAR_VARCHAR_TYPE_STRING"`
		Collations   map[string]any `json:"__COLLATIONS"`
	} `json:"metadata"`
}

// void is the type of a column that has only NULLs, and that no file has.
const void = "void"

// A mapping is how files name columns: "name" or "id" for physical ones, and otherwise as the table does.
type mapping string

func (l *log) setColumns(t *dataset.Table, s head) error {
	if provider := s.metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return sqlerr.Unsupported("Delta Lake tables of %s files", provider)
	}
	var schema sparkType
	if json.Unmarshal([]byte(s.metadata.Schema), &schema) != nil || schema.Name != "struct" {
		return l.damaged("its schema is not valid")
	}
	m := mapping(strings.ToLower(s.metadata.Configuration["delta.columnMapping.mode"]))
	switch {
	case m == "" || m == "none" || !s.protocol.mapsColumns():
		m = ""
	case m != "name" && m != "id":
		return sqlerr.Unsupported("the Delta Lake column mapping mode %s", m)
	}
	whole, at, err := m.convert(&schema, "")
	if err != nil {
		return err
	}
	t.Fields = whole.Fields
	for _, part := range at.Parts {
		t.Snapshot.Columns = append(t.Snapshot.Columns, dataset.Column{At: part, Default: types.Value{Null: true}})
	}
	for _, name := range s.metadata.PartitionColumns {
		place := slices.IndexFunc(t.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
		if place < 0 || t.Fields[place].Type.IsNested() {
			return l.damaged("it cannot be partitioned by `%s`", name)
		}
		t.PartitionFields = append(t.PartitionFields, place)
	}
	return nil
}

// storedName returns the name of a field in partition values and statistics.
func storedName(t *dataset.Table, field int) string { return t.Snapshot.Columns[field].At.Names[0] }

// convert returns the type of a column, or of a part of it, and where its parts are.
func (m mapping) convert(t *sparkType, column string) (converted types.Type, at parquet.Locator, err error) {
	switch {
	case t.Name == "struct":
		return m.convertStruct(t.Fields, column)
	case t.Name == "array" && t.Element != nil:
		element, elementAt, err := m.convert(t.Element, column)
		elementAt.Required = !t.NullElements
		return types.ArrayOf(element, t.NullElements), parquet.Locator{Parts: []parquet.Locator{elementAt}}, err
	case t.Name == "map" && t.Key != nil && t.Value != nil:
		key, keyAt, err := m.convert(t.Key, column)
		if err != nil {
			return converted, at, err
		}
		value, valueAt, err := m.convert(t.Value, column)
		valueAt.Required = !t.NullMapValues
		return types.MapOf(key, value, t.NullMapValues), parquet.Locator{Parts: []parquet.Locator{keyAt, valueAt}}, err
	}
	converted, ok := scalarType(t.Name)
	if !ok {
		err = sqlerr.Unsupported("the Delta Lake type %s, which `%s` has", t.Name, column)
	}
	return converted, at, err
}

func (m mapping) convertStruct(fields []sparkField, column string) (converted types.Type, at parquet.Locator, err error) {
	var parts []types.Field
	for _, field := range fields {
		field.Nullable = field.Nullable || field.Type.Name == void
		name, notes := strings.TrimPrefix(column+"."+field.Name, "."), field.Metadata
		isMapped := m != "" && (field.Type.Name != void || notes.PhysicalName != "")
		switch {
		case len(notes.Collations) > 0:
			return converted, at, sqlerr.Unsupported("collations, which `%s` has", name)
		case strings.Contains(strings.ReplaceAll(notes.Declared, "varchar(", ""), "char("): // Its comparisons pad.
			return converted, at, sqlerr.Unsupported("the Delta Lake type %s, which `%s` has", notes.Declared, name)
		case isMapped && (notes.PhysicalName == "" || m == "id" && notes.ID == 0):
			return converted, at, sqlerr.DeltaInvalidLog.New("the table maps its columns, and `%s` has no physical name or id", name)
		}
		t, part, err := m.convert(&field.Type, name)
		if err != nil {
			return converted, at, err
		}
		part.Names = []string{field.Name}
		if isMapped {
			part.Names[0] = notes.PhysicalName
		}
		if isMapped && m == "id" {
			part.ID, part.Unnamed = notes.ID, true
		}
		if !field.Nullable {
			part.Refusal = "the table says that it is never NULL"
			part.Required = true
		}
		parts, at.Parts = append(parts, types.Field{Name: field.Name, Type: t, Nullable: field.Nullable}), append(at.Parts, part)
	}
	return types.StructOf(parts...), at, nil
}

func scalarType(name string) (types.Type, bool) {
	kind, ok := map[string]types.Kind{
		"boolean": types.Boolean, "byte": types.Byte, "short": types.Short, "integer": types.Int, "long": types.Long,
		"float": types.Float, "double": types.Double, "string": types.String, "binary": types.Binary,
		"date": types.Date, "timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, void: types.Null,
	}[name]
	if ok {
		return types.Of(kind), true
	}
	var precision, scale int
	_, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale)
	return types.DecimalOf(precision, scale), err == nil && 1 <= precision && precision <= types.MaxPrecision && 0 <= scale && scale <= precision
}
