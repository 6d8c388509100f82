package parquetwrite

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/value/spark/schemajson"
	"github.com/dovetail/dovetail/internal/value/types"
)

const maxInt32Precision = 9

// CheckFields returns the error that NewWriter would, so that a query can be refused before it runs.
func CheckFields(fields []types.Field) error { return checkFields(fields, 1) }

// checkFields checks the parts of a type, which lie at the depth in the file's schema.
func checkFields(fields []types.Field, depth int) error {
	if len(fields) == 0 {
		return sqlerr.EmptySchemaNotSupportedForDatasource.New(
			"a Parquet file needs at least one column, and a struct in it one field")
	}
	if depth > parquet.MaxSchemaDepth {
		return sqlerr.Unsupported("writing Parquet whose schema nests deeper than %d", parquet.MaxSchemaDepth)
	}
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		if field.Type.Holds(types.CalendarInterval) {
			return sqlerr.UnsupportedDataTypeForDatasource.New(
				"Parquet cannot hold the calendar intervals of the column `%s`", field.Name)
		}
		name := strings.ToLower(field.Name)
		if seen[name] {
			return sqlerr.ColumnAlreadyExists.New(
				"the result has two columns named `%s`, and a file cannot; rename one with AS", field.Name)
		}
		seen[name] = true
		if !field.Type.IsNested() {
			continue
		}
		repeated, parts := storedParts(field.Type)
		if err := checkFields(parts, depth+1+len(repeated)); err != nil {
			return err
		}
	}
	return nil
}

// storedParts returns the parts of a nested type as they are stored,
// and the name of the repeated group around them, if any.
func storedParts(t types.Type) (repeated []string, parts []types.Field) {
	parts = slices.Clone(t.Fields)
	for i := range parts {
		parts[i].Nullable = true
	}
	switch t.Kind {
	case types.Array:
		repeated = []string{"list"}
		parts[0].Name = "element"
	case types.Map:
		repeated = []string{"key_value"}
		parts[0].Name = "key"
		parts[0].Nullable = false
		parts[1].Name = "value"
	default: // A struct's fields are stored under their own names.
	}
	return repeated, parts
}

// appendSchema appends the elements of a field, depth first.
func appendSchema(schema []format.SchemaElement, field types.Field, timestamps TimestampType) []format.SchemaElement {
	if !field.Type.IsNested() {
		return append(schema, schemaElement(field, timestamps))
	}
	repeated, parts := storedParts(field.Type)
	group := format.SchemaElement{
		Name:           field.Name,
		RepetitionType: repetitionOf(field),
		NumChildren:    thrift.New(int32(len(parts))),
	}
	if repeated != nil {
		outer := group
		outer.NumChildren.V = 1
		outer.LogicalType.Value = &format.ListType{}
		outer.ConvertedType = thrift.New(deprecated.List)
		if field.Type.Kind == types.Map {
			outer.LogicalType.Value = &format.MapType{}
			outer.ConvertedType.V = deprecated.Map
		}
		schema = append(schema, outer)
		group.Name = repeated[0]
		group.RepetitionType.V = format.Repeated
	}
	schema = append(schema, group)
	for _, part := range parts {
		schema = appendSchema(schema, part, timestamps)
	}
	return schema
}

func repetitionOf(field types.Field) thrift.Null[format.FieldRepetitionType] {
	if field.Nullable {
		return thrift.New(format.Optional)
	}
	return thrift.New(format.Required)
}

// schemaElement returns how a scalar field is stored, which is as Spark stores it.
func schemaElement(field types.Field, timestamps TimestampType) format.SchemaElement {
	t := field.Type
	e := format.SchemaElement{Name: field.Name, Type: thrift.New(physicalType(t)), RepetitionType: repetitionOf(field)}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value = logical
		e.ConvertedType = thrift.New(converted)
	}
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t.Kind {
	case types.Null:
		e.LogicalType.Value = &format.NullType{}
	case types.Byte:
		annotate(&format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.Short:
		annotate(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.String:
		annotate(&format.StringType{}, deprecated.UTF8)
	case types.Date:
		annotate(&format.DateType{}, deprecated.Date)
	case types.Timestamp:
		switch timestamps {
		case TimestampInt96:
			e.Type.Set(format.Int96)
		case TimestampMillis:
			millis := format.TimeUnit{Value: &format.MilliSeconds{}}
			annotate(&format.TimestampType{IsAdjustedToUTC: true, Unit: millis}, deprecated.TimestampMillis)
		default:
			annotate(&format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
		}
	case types.TimestampNTZ:
		// The format requires both annotations, though the older says UTC.
		annotate(&format.TimestampType{Unit: micros}, deprecated.TimestampMicros)
	case types.Decimal:
		annotate(&format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision = thrift.New(int32(t.Precision))
		e.Scale = thrift.New(int32(t.Scale))
		if e.Type.V == format.FixedLenByteArray {
			bits := float64(t.Precision)*math.Log2(10) + 1
			e.TypeLength.Set(int32(math.Ceil(bits / 8)))
		}
	default: // The physical type says it all.
	}
	return e
}

func physicalType(t types.Type) format.Type {
	if t.Kind == types.Decimal && t.Precision <= maxInt32Precision {
		return format.Int32
	}
	return [...]format.Type{
		types.BoolLayout: format.Boolean, types.Int32Layout: format.Int32, types.Int64Layout: format.Int64,
		types.Int128Layout: format.FixedLenByteArray, types.Float32Layout: format.Float,
		types.Float64Layout: format.Double, types.BytesLayout: format.ByteArray,
	}[t.Layout()]
}

// storedAlike reports whether pages written under the element theirs mean the same under ours.
func storedAlike(theirs, ours format.SchemaElement) bool {
	if theirs.Type != ours.Type || theirs.RepetitionType != ours.RepetitionType ||
		ours.TypeLength.Valid && theirs.TypeLength != ours.TypeLength {
		return false
	}
	switch {
	case isPlainInteger(theirs):
		return isPlainInteger(ours)
	case theirs.LogicalType.Value != nil:
		return reflect.DeepEqual(theirs.LogicalType, ours.LogicalType)
	case theirs.ConvertedType.Valid:
		return theirs.ConvertedType == ours.ConvertedType &&
			theirs.Precision.V == ours.Precision.V && theirs.Scale.V == ours.Scale.V
	default:
		return ours.LogicalType.Value == nil
	}
}

// isPlainInteger reports whether e is a signed integer of 32 or 64 bits, which writers spell in three ways.
func isPlainInteger(e format.SchemaElement) bool {
	if e.LogicalType.Value != nil {
		integer, ok := e.LogicalType.Value.(*format.IntType)
		return ok && integer.IsSigned && integer.BitWidth >= 32
	}
	if converted, ok := e.ConvertedType.Get(); ok {
		return converted == deprecated.Int32 || converted == deprecated.Int64
	}
	return e.Type.V == format.Int32 || e.Type.V == format.Int64
}

// sparkSchema returns the fields as Spark's JSON. Only from this can a reader tell an interval from an integer.
func sparkSchema(fields []types.Field) (string, error) {
	stored := slices.Clone(fields)
	for i, field := range fields {
		stored[i].Type = field.Type.AsNullable() // as storedParts has them
	}
	return schemajson.Format(types.StructOf(stored...))
}
