package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/value/types"
)

// An oldAnnotation is a converted type that maps to no SQL type.
type oldAnnotation string

func (a oldAnnotation) String() string { return string(a) }

// FieldID makes it a member of the union of logical types, though one that is never written.
func (oldAnnotation) FieldID() int16 { return 0 }

// annotationOf returns the element's logical type, or the one that its older converted type stands for, or nil.
func annotationOf(e *format.SchemaElement) format.LogicalTypeValue {
	if _, unknown := e.LogicalType.Value.(*format.NullType); unknown {
		return nil // Spark goes by the physical type of a column that is always NULL.
	}
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch converted := e.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	case deprecated.TimeMillis, deprecated.TimeMicros:
		return oldAnnotation("TIME")
	case deprecated.Interval:
		return oldAnnotation("INTERVAL")
	default:
		return oldAnnotation("an unknown annotation")
	}
}

// physicalType returns the type of the vectors that pages of a physical type decode to.
func physicalType(physical format.Type) types.Type {
	return types.Of([...]types.Kind{
		format.Boolean: types.Boolean, format.Int32: types.Int, format.Int64: types.Long, format.Int96: types.Binary,
		format.Float: types.Float, format.Double: types.Double,
		format.ByteArray: types.Binary, format.FixedLenByteArray: types.Binary,
	}[physical])
}

// scalarType returns Spark's type for a leaf. If it has none, the nearest type is returned with false.
func scalarType(e *format.SchemaElement, annotation format.LogicalTypeValue) (types.Type, bool) {
	physical := e.Type.V
	switch a := annotation.(type) {
	case nil:
		if physical == format.Int96 {
			return types.Of(types.Timestamp), true
		}
		return physicalType(physical), true
	case *format.StringType, *format.EnumType, *format.JsonType:
		return types.Of(types.String), physical == format.ByteArray
	case *format.BsonType:
		return types.Of(types.Binary), physical == format.ByteArray
	case *format.DateType:
		return types.Of(types.Date), physical == format.Int32
	case *format.IntType:
		return integerType(physical, a)
	case *format.DecimalType:
		if 1 <= a.Precision && int(a.Precision) <= maxDigits(e) && 0 <= a.Scale && a.Scale <= a.Precision {
			return types.DecimalOf(int(a.Precision), int(a.Scale)), true
		}
	case *format.TimestampType:
		_, micros := a.Unit.Value.(*format.MicroSeconds)
		ok := physical == format.Int64 && (micros || inMillis(a))
		if a.IsAdjustedToUTC {
			return types.Of(types.Timestamp), ok
		}
		return types.Of(types.TimestampNTZ), ok
	}
	return physicalType(physical), false
}

// integerType is scalarType for an integer. Spark has no unsigned types, so those take the next wider one.
func integerType(physical format.Type, a *format.IntType) (types.Type, bool) {
	var signed, unsigned types.Type
	switch a.BitWidth {
	case 8:
		signed = types.Of(types.Byte)
		unsigned = types.Of(types.Short)
	case 16:
		signed = types.Of(types.Short)
		unsigned = types.Of(types.Int)
	case 32:
		signed = types.Of(types.Int)
		unsigned = types.Of(types.Long)
	case 64:
		signed = types.Of(types.Long)
		unsigned = types.DecimalOf(longDigits, 0)
	default:
		return physicalType(physical), false
	}
	ok := physical == format.Int32 && a.BitWidth < 64 || physical == format.Int64 && a.BitWidth == 64
	if a.IsSigned {
		return signed, ok
	}
	return unsigned, ok
}

// maxDigits returns the largest decimal precision that the element can have.
func maxDigits(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Int32:
		return 9
	case format.Int64:
		return types.MaxInt64Precision
	case format.ByteArray:
		return types.MaxPrecision
	case format.FixedLenByteArray:
		return min(int((8*float64(e.TypeLength.V)-1)*math.Log10(2)), types.MaxPrecision)
	default:
		return 0
	}
}

func inMillis(annotation format.LogicalTypeValue) bool {
	timestamp, ok := annotation.(*format.TimestampType)
	if ok {
		_, ok = timestamp.Unit.Value.(*format.MilliSeconds)
	}
	return ok
}

func isUnsigned(annotation format.LogicalTypeValue) bool {
	integer, ok := annotation.(*format.IntType)
	return ok && !integer.IsSigned
}
