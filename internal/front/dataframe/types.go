package dataframe

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ProtoType returns a type as the protocol has it. A schema is a struct.
func ProtoType(t types.Type) *pb.DataType {
	out := &pb.DataType{}
	switch t.Kind {
	case types.Null:
		out.Kind = &pb.DataType_Null{Null: &pb.DataType_NULL{}}
	case types.Boolean:
		out.Kind = &pb.DataType_Boolean_{Boolean: &pb.DataType_Boolean{}}
	case types.Byte:
		out.Kind = &pb.DataType_Byte_{Byte: &pb.DataType_Byte{}}
	case types.Short:
		out.Kind = &pb.DataType_Short_{Short: &pb.DataType_Short{}}
	case types.Int:
		out.Kind = &pb.DataType_Integer_{Integer: &pb.DataType_Integer{}}
	case types.Long:
		out.Kind = &pb.DataType_Long_{Long: &pb.DataType_Long{}}
	case types.Float:
		out.Kind = &pb.DataType_Float_{Float: &pb.DataType_Float{}}
	case types.Double:
		out.Kind = &pb.DataType_Double_{Double: &pb.DataType_Double{}}
	case types.Binary:
		out.Kind = &pb.DataType_Binary_{Binary: &pb.DataType_Binary{}}
	case types.Date:
		out.Kind = &pb.DataType_Date_{Date: &pb.DataType_Date{}}
	case types.Timestamp:
		out.Kind = &pb.DataType_Timestamp_{Timestamp: &pb.DataType_Timestamp{}}
	case types.CalendarInterval:
		out.Kind = &pb.DataType_CalendarInterval_{CalendarInterval: &pb.DataType_CalendarInterval{}}
	case types.String:
		out.Kind = &pb.DataType_String_{String_: &pb.DataType_String{Collation: defaultCollation}}
	case types.TimestampNTZ:
		out.Kind = &pb.DataType_TimestampNtz{TimestampNtz: &pb.DataType_TimestampNTZ{}}
	case types.Decimal:
		out.Kind = &pb.DataType_Decimal_{Decimal: &pb.DataType_Decimal{
			Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale)),
		}}
	case types.YearMonthInterval:
		out.Kind = &pb.DataType_YearMonthInterval_{YearMonthInterval: &pb.DataType_YearMonthInterval{
			StartField: new(int32(t.From - types.Year)), EndField: new(int32(t.To - types.Year)),
		}}
	case types.DayTimeInterval:
		out.Kind = &pb.DataType_DayTimeInterval_{DayTimeInterval: &pb.DataType_DayTimeInterval{
			StartField: new(int32(t.From - types.Day)), EndField: new(int32(t.To - types.Day)),
		}}
	case types.Array:
		out.Kind = &pb.DataType_Array_{Array: &pb.DataType_Array{
			ElementType: ProtoType(t.Fields[0].Type), ContainsNull: t.Fields[0].Nullable,
		}}
	case types.Map:
		out.Kind = &pb.DataType_Map_{Map: &pb.DataType_Map{
			KeyType:           ProtoType(t.Fields[0].Type),
			ValueType:         ProtoType(t.Fields[1].Type),
			ValueContainsNull: t.Fields[1].Nullable,
		}}
	case types.Struct:
		fields := make([]*pb.DataType_StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = &pb.DataType_StructField{Name: f.Name, Nullable: f.Nullable}
			// A wide schema has runs of one type, and is sent for each step of a DataFrame.
			if i > 0 && !f.Type.IsNested() && f.Type.Equal(t.Fields[i-1].Type) {
				fields[i].DataType = fields[i-1].DataType
			} else {
				fields[i].DataType = ProtoType(f.Type)
			}
		}
		out.Kind = &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: fields}}
	}
	return out
}

const defaultCollation = "UTF8_BINARY"

// typeOf is the inverse of ProtoType.
func typeOf(t *pb.DataType) (types.Type, error) { return nestedTypeOf(t, 0) }

func nestedTypeOf(t *pb.DataType, depth int) (types.Type, error) {
	if depth > syntax.MaxDepth {
		return types.Type{}, sqlerr.QueryTooComplex.New("a type nests more than %d levels deep", syntax.MaxDepth)
	}
	switch k := t.GetKind().(type) {
	case *pb.DataType_Null:
		return types.Of(types.Null), nil
	case *pb.DataType_Boolean_:
		return types.Of(types.Boolean), nil
	case *pb.DataType_Byte_:
		return types.Of(types.Byte), nil
	case *pb.DataType_Short_:
		return types.Of(types.Short), nil
	case *pb.DataType_Integer_:
		return types.Of(types.Int), nil
	case *pb.DataType_Long_:
		return types.Of(types.Long), nil
	case *pb.DataType_Float_:
		return types.Of(types.Float), nil
	case *pb.DataType_Double_:
		return types.Of(types.Double), nil
	case *pb.DataType_Binary_:
		return types.Of(types.Binary), nil
	case *pb.DataType_Date_:
		return types.Of(types.Date), nil
	case *pb.DataType_Timestamp_:
		return types.Of(types.Timestamp), nil
	case *pb.DataType_CalendarInterval_:
		return types.Of(types.CalendarInterval), nil
	case *pb.DataType_TimestampNtz:
		return types.Of(types.TimestampNTZ), nil
	case *pb.DataType_Char_, *pb.DataType_VarChar_:
		return types.Of(types.String), nil
	case *pb.DataType_String_:
		if collation := k.String_.GetCollation(); collation != "" && collation != defaultCollation {
			return types.Type{}, sqlerr.Unsupported("the collation %s", collation)
		}
		return types.Of(types.String), nil
	case *pb.DataType_Decimal_:
		if k.Decimal.Precision == nil {
			return decimalType(10, int(k.Decimal.GetScale()))
		}
		return decimalType(int(k.Decimal.GetPrecision()), int(k.Decimal.GetScale()))
	case *pb.DataType_YearMonthInterval_:
		return intervalType(types.Year, types.Month, k.YearMonthInterval.StartField, k.YearMonthInterval.EndField)
	case *pb.DataType_DayTimeInterval_:
		return intervalType(types.Day, types.Second, k.DayTimeInterval.StartField, k.DayTimeInterval.EndField)
	case *pb.DataType_Array_:
		element, err := nestedTypeOf(k.Array.GetElementType(), depth+1)
		return types.ArrayOf(element, k.Array.GetContainsNull()), err
	case *pb.DataType_Map_:
		key, err := nestedTypeOf(k.Map.GetKeyType(), depth+1)
		if err != nil {
			return key, err
		}
		value, err := nestedTypeOf(k.Map.GetValueType(), depth+1)
		return types.MapOf(key, value, k.Map.GetValueContainsNull()), err
	case *pb.DataType_Struct_:
		fields := make([]types.Field, len(k.Struct.GetFields()))
		for i, f := range k.Struct.GetFields() {
			part, err := nestedTypeOf(f.GetDataType(), depth+1)
			if err != nil {
				return part, err
			}
			fields[i] = types.Field{Name: f.GetName(), Type: part, Nullable: f.GetNullable()}
		}
		return types.StructOf(fields...), nil
	case *pb.DataType_Unparsed_:
		return syntax.ParseSchema(k.Unparsed.GetDataTypeString())
	}
	return types.Type{}, sqlerr.Unsupported("the type %s", kindOf(t, "kind"))
}

func decimalType(precision, scale int) (types.Type, error) {
	switch {
	case precision > types.MaxPrecision:
		return types.Type{}, sqlerr.DecimalPrecisionExceedsMaxPrecision.New(
			"a DECIMAL has at most %d digits", types.MaxPrecision)
	case precision < 1 || scale < 0 || scale > precision:
		return types.Type{}, sqlerr.UnsupportedDatatype.New("there is no type DECIMAL(%d,%d)", precision, scale)
	}
	return types.DecimalOf(precision, scale), nil
}

// intervalType reads fields that count from the first unit of their kind of interval.
func intervalType(first, last types.Unit, start, end *int32) (types.Type, error) {
	from := int(first)
	to := int(last)
	if start != nil {
		from += int(*start)
		to = from
	}
	if end != nil {
		to = int(first) + int(*end)
	}
	if from < int(first) || from > to || to > int(last) {
		return types.Type{}, invalidPlan("an interval type has fields out of range")
	}
	return types.IntervalOf(types.Unit(from), types.Unit(to)), nil
}

// invalidPlan is the error for a message that no stock client sends.
func invalidPlan(format string, args ...any) error {
	return sqlerr.ConnectInvalidPlan.New(format, args...)
}
