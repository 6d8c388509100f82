package iceberg

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// columns is a schema as a table has it.
type columns struct {
	fields  []types.Field
	stored  []dataset.Column
	indexes map[int]int // by field id
	names   nameMapping
}

// A nameMapping has, by field id, the names in files that were written without ids. It is nil if the table has none.
type nameMapping map[int][]string

func (m nameMapping) add(fields []iceberg.MappedField) {
	for _, field := range fields {
		m.add(field.Fields)
		if field.FieldID != nil {
			m[*field.FieldID] = field.Names
		}
	}
}

func (r *reader) schemas() []schema {
	if len(r.Schemas) == 0 && r.OnlySchema != nil {
		only := *r.OnlySchema
		only.ID = r.CurrentSchema
		return []schema{only}
	}
	return r.Schemas
}

func (r *reader) columnsOf(schemaID int) (*columns, error) {
	schemas := r.schemas()
	at := slices.IndexFunc(schemas, func(s schema) bool { return s.ID == schemaID })
	if at < 0 {
		return nil, r.damaged("it has no schema %d", schemaID)
	}
	c := &columns{indexes: map[int]int{}}
	if text, ok := r.Properties["schema.name-mapping.default"]; ok {
		var mapped []iceberg.MappedField
		if err := json.Unmarshal([]byte(text), &mapped); err != nil {
			return nil, r.damaged("its name mapping is not valid: %v", err)
		}
		c.names = nameMapping{}
		c.names.add(mapped)
	}
	for i, source := range schemas[at].Fields {
		field, locator, err := c.names.convert(source, "")
		if err != nil {
			return nil, err
		}
		column := dataset.Column{At: locator, Default: types.Value{Null: true}}
		if value, ok := parseDefault(schemas[at].defaults[i], field.Type); ok {
			column.Default = value
			column.At.Refusal = ""
		}
		c.fields = append(c.fields, field)
		c.stored = append(c.stored, column)
		c.indexes[source.ID] = i
	}
	return c, nil
}

// convert returns Spark's field for one of Iceberg's, and where files have it.
func (m nameMapping) convert(
	source iceberg.NestedField, parent string,
) (field types.Field, at format.Locator, err error) {
	name := strings.TrimPrefix(parent+"."+source.Name, ".")
	field = types.Field{Name: source.Name, Nullable: !source.Required}
	at = format.Locator{ID: int32(source.ID), Names: m[source.ID], Unnamed: m == nil, Required: source.Required}
	switch {
	case source.ID == 0 || source.Type == nil:
		return field, at, sqlerr.Unsupported("Iceberg fields with the id 0 or no type, such as `%s`", name)
	case source.InitialDefault != nil:
		at.Refusal = "dovetail does not support the default value of a nested field"
	case source.Required:
		at.Refusal = "the table says that it is never NULL"
	}
	outer, isNested := source.Type.(iceberg.NestedType)
	if !isNested {
		_, at.UUID = source.Type.(iceberg.UUIDType)
		field.Type, err = scalarType(source.Type, name)
		return field, at, err
	}
	var parts []types.Field
	for _, inner := range outer.Fields() {
		part, partAt, err := m.convert(inner, name)
		if err != nil {
			return field, at, err
		}
		parts = append(parts, part)
		at.Parts = append(at.Parts, partAt)
	}
	switch outer.(type) {
	case *iceberg.ListType:
		field.Type = types.ArrayOf(parts[0].Type, parts[0].Nullable)
	case *iceberg.MapType:
		field.Type = types.MapOf(parts[0].Type, parts[1].Type, parts[1].Nullable)
	default:
		field.Type = types.StructOf(parts...)
	}
	return field, at, nil
}

func scalarType(t iceberg.Type, column string) (types.Type, error) {
	switch t := t.(type) {
	case iceberg.DecimalType:
		return types.DecimalOf(t.Precision(), t.Scale()), nil
	case iceberg.FixedType:
		return types.Of(types.Binary), nil
	}
	kind, ok := map[string]types.Kind{
		"unknown":     types.Null,
		"boolean":     types.Boolean,
		"int":         types.Int,
		"long":        types.Long,
		"float":       types.Float,
		"double":      types.Double,
		"string":      types.String,
		"uuid":        types.String,
		"binary":      types.Binary,
		"date":        types.Date,
		"timestamp":   types.TimestampNTZ,
		"timestamptz": types.Timestamp,
	}[t.Type()]
	if !ok {
		return types.Type{}, sqlerr.Unsupported("the Iceberg type %s, which `%s` has", t, column)
	}
	return types.Of(kind), nil
}

// keyColumn returns the column of a field id by which rows are deleted.
// It may have been dropped since, or be in a struct.
func (r *reader) keyColumn(id int) (dataset.KeyColumn, error) {
	if index, ok := r.columns.indexes[id]; ok && !r.columns.fields[index].Type.IsNested() { // A query may narrow a struct.
		return dataset.KeyColumn{Field: r.columns.fields[index], At: r.columns.stored[index].At, Index: index}, nil
	}
	for _, s := range slices.Backward(r.schemas()) {
		if source, ok := narrowedTo(s.Fields, id); ok {
			field, at, err := r.columns.names.convert(source, "")
			return dataset.KeyColumn{Field: field, At: at, Index: -1}, err
		}
	}
	return dataset.KeyColumn{}, r.damaged("rows are deleted by the field %d, which no schema has", id)
}

// narrowedTo returns the field that has an id, or the struct around it with nothing else in it.
func narrowedTo(fields []iceberg.NestedField, id int) (iceberg.NestedField, bool) {
	for _, field := range fields {
		if field.ID == id {
			return field, true
		}
		if outer, ok := field.Type.(*iceberg.StructType); ok {
			if inner, ok := narrowedTo(outer.FieldList, id); ok {
				field.Type = &iceberg.StructType{FieldList: []iceberg.NestedField{inner}}
				return field, true
			}
		}
	}
	return iceberg.NestedField{}, false
}
