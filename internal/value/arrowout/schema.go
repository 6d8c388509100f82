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
	switch t.Kind {
	case types.Null:
		return arrow.Null
	case types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case types.Byte:
		return arrow.PrimitiveTypes.Int8
	case types.Short:
		return arrow.PrimitiveTypes.Int16
	case types.Int:
		return arrow.PrimitiveTypes.Int32
	case types.Long:
		return arrow.PrimitiveTypes.Int64
	case types.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.Float:
		return arrow.PrimitiveTypes.Float32
	case types.Double:
		return arrow.PrimitiveTypes.Float64
	case types.String:
		return arrow.BinaryTypes.String
	case types.Binary:
		return arrow.BinaryTypes.Binary
	case types.Date:
		return arrow.FixedWidthTypes.Date32
	case types.Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case types.TimestampNTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case types.YearMonthInterval:
		return arrow.FixedWidthTypes.MonthInterval
	case types.DayTimeInterval:
		return arrow.FixedWidthTypes.Duration_us
	case types.CalendarInterval:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case types.Array:
		return arrow.ListOfField(arrowFields(t.Fields)[0])
	case types.Map:
		parts := arrowFields(t.Fields)
		return arrow.MapOfFields(parts[0], parts[1])
	case types.Struct:
		return arrow.StructOf(arrowFields(t.Fields)...)
	}
	panic("arrowout: no Arrow type for " + t.String())
}
