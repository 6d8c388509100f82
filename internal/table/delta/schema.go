package delta

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/spark/schemajson"
	"github.com/dovetail/dovetail/internal/value/types"
)

// void is the type of a column that has only NULLs, and that no file has.
const void = "void"

// A mapping is how files name columns: "name" or "id" for physical ones, and otherwise as the table does.
type mapping string

func (l *log) setColumns(t *dataset.Table, s head) error {
	if provider := s.metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return sqlerr.Unsupported("Delta Lake tables of %s files", provider)
	}
	schema, err := schemajson.Parse(s.metadata.Schema)
	if err != nil || schema.Name != schemajson.Struct || !schema.IsObject {
		return l.damaged("its schema is not valid")
	}
	m := mapping(strings.ToLower(s.metadata.Configuration["delta.columnMapping.mode"]))
	switch {
	case m == "" || m == "none" || !s.protocol.mapsColumns():
		m = ""
	case m != "name" && m != "id":
		return sqlerr.Unsupported("the Delta Lake column mapping mode %s", m)
	}
	whole, at, err := m.convert(schema, "")
	if err != nil {
		return err
	}
	t.Fields = whole.Fields
	for _, part := range at.Parts {
		t.Snapshot.Columns = append(t.Snapshot.Columns, dataset.Column{At: part, Default: types.Value{Null: true}})
	}
	for _, name := range s.metadata.PartitionColumns {
		index := slices.IndexFunc(t.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
		if index < 0 || t.Fields[index].Type.IsNested() {
			return l.damaged("it cannot be partitioned by `%s`", name)
		}
		t.PartitionFields = append(t.PartitionFields, index)
	}
	return nil
}

// storedName returns the name of a field in partition values and statistics.
func storedName(t *dataset.Table, field int) string { return t.Snapshot.Columns[field].At.Names[0] }

// convert returns the type of a column, or of a part of it, and where its parts are.
func (m mapping) convert(t schemajson.Type, column string) (types.Type, format.Locator, error) {
	if !t.IsObject || t.Name == schemajson.UserDefined {
		scalar, ok := types.FromJSONName(t.Name)
		if !ok || scalar.IsInterval() || scalar.Kind == types.CalendarInterval {
			return scalar, format.Locator{}, unsupportedType(t.Name, column)
		}
		return scalar, format.Locator{}, nil
	}
	if t.Name == schemajson.Struct {
		return m.convertStruct(t.Parts, column)
	}
	var parts []types.Type
	var at format.Locator
	for _, part := range t.Parts {
		partType, partAt, err := m.convert(part.Type, column)
		if err != nil {
			return partType, at, err
		}
		parts = append(parts, partType)
		at.Parts = append(at.Parts, partAt)
	}
	last := len(parts) - 1 // an array's element, or a map's value
	nullable := t.Parts[last].Nullable
	at.Parts[last].Required = !nullable
	if t.Name == schemajson.Array {
		return types.ArrayOf(parts[0], nullable), at, nil
	}
	return types.MapOf(parts[0], parts[1], nullable), at, nil
}

func (m mapping) convertStruct(fields []schemajson.Field, column string) (types.Type, format.Locator, error) {
	var parts []types.Field
	var at format.Locator
	for _, field := range fields {
		field.Nullable = field.Nullable || field.Type.Name == void
		partType, partAt, err := m.convertField(field, strings.TrimPrefix(column+"."+field.Name, "."))
		if err != nil {
			return partType, at, err
		}
		parts = append(parts, types.Field{Name: field.Name, Type: partType, Nullable: field.Nullable})
		at.Parts = append(at.Parts, partAt)
	}
	return types.StructOf(parts...), at, nil
}

func (m mapping) convertField(field schemajson.Field, name string) (t types.Type, at format.Locator, err error) {
	id, _ := field.Metadata["delta.columnMapping.id"].(float64)
	physicalName, _ := field.Metadata["delta.columnMapping.physicalName"].(string)
	declared, _ := field.Metadata["__CHAR_VARCHAR_TYPE_STRING"].(string)
	isMapped := m != "" && (field.Type.Name != void || physicalName != "")
	hasID := id != 0 && id == float64(int32(id))
	switch {
	case field.HasCollation():
		return t, at, sqlerr.Unsupported("collations, which `%s` has", name)
	case strings.Contains(strings.ReplaceAll(declared, "varchar(", ""), "char("): // Its comparisons pad.
		return t, at, unsupportedType(declared, name)
	case isMapped && (physicalName == "" || m == "id" && !hasID):
		return t, at, sqlerr.DeltaInvalidLog.New("the table maps its columns, and `%s` has no physical name or id", name)
	}
	t, at, err = m.convert(field.Type, name)
	if err != nil {
		return t, at, err
	}
	at.Names = []string{field.Name}
	if isMapped {
		at.Names[0] = physicalName
	}
	if isMapped && m == "id" {
		at.ID = int32(id)
		at.Unnamed = true
	}
	if !field.Nullable {
		at.Refusal = "the table says that it is never NULL"
		at.Required = true
	}
	return t, at, nil
}

func unsupportedType(name, column string) error {
	return sqlerr.Unsupported("the Delta Lake type %s, which `%s` has", name, column)
}
