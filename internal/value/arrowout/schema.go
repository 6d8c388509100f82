// Package arrowout copies the engine's borrowed batches into Arrow record batches on the Go heap.
//
// Types map as they do when Spark hands rows to Arrow. Strings and lists have 32-bit offsets, so a
// batch is cut into several when its values are long, and one row must stay under 2 GiB.
package arrowout

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dovetail/dovetail/internal/value/types"
)

// Schema returns the Arrow schema of the columns.
func Schema(fields []types.Field) *arrow.Schema { return arrow.NewSchema(arrowFields(fields), nil) }

func arrowFields(fields []types.Field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: arrowType(f.Type), Nullable: f.Nullable}
	}
	return out
}

func arrowType(t types.Type) arrow.DataType {
	switch parts := arrowFields(t.Fields); t.Kind {
	case types.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.Array:
		return arrow.ListOfField(parts[0])
	case types.Map:
		return arrow.MapOfFields(parts[0], parts[1])
	case types.Struct:
		return arrow.StructOf(parts...)
	}
	return [...]arrow.DataType{
		types.Null:              arrow.Null,
		types.Boolean:           arrow.FixedWidthTypes.Boolean,
		types.Byte:              arrow.PrimitiveTypes.Int8,
		types.Short:             arrow.PrimitiveTypes.Int16,
		types.Int:               arrow.PrimitiveTypes.Int32,
		types.Long:              arrow.PrimitiveTypes.Int64,
		types.Float:             arrow.PrimitiveTypes.Float32,
		types.Double:            arrow.PrimitiveTypes.Float64,
		types.String:            arrow.BinaryTypes.String,
		types.Binary:            arrow.BinaryTypes.Binary,
		types.Date:              arrow.FixedWidthTypes.Date32,
		types.Timestamp:         &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
		types.TimestampNTZ:      &arrow.TimestampType{Unit: arrow.Microsecond},
		types.YearMonthInterval: arrow.FixedWidthTypes.MonthInterval,
		types.DayTimeInterval:   arrow.FixedWidthTypes.Duration_us,
		types.CalendarInterval:  arrow.FixedWidthTypes.MonthDayNanoInterval,
	}[t.Kind]
}
