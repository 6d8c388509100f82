package dataframe

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

// stringOf returns the text of an expression that is a string literal.
func stringOf(e syntax.Expr) (string, bool) {
	literal, ok := e.(*syntax.Literal)
	if !ok || literal.Type.Kind != types.String || literal.Value.Null {
		return "", false
	}
	return literal.Value.Str, true
}

// literalOf translates a literal.
func literalOf(l *pb.Expression_Literal) (*syntax.Literal, error) {
	switch k := l.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		t, err := typeOf(k.Null)
		return null(t), err
	case *pb.Expression_Literal_Boolean:
		return boolean(k.Boolean), nil
	case *pb.Expression_Literal_Byte:
		return scalar(types.Byte, types.Value{Int: int64(int8(k.Byte))}), nil
	case *pb.Expression_Literal_Short:
		return scalar(types.Short, types.Value{Int: int64(int16(k.Short))}), nil
	case *pb.Expression_Literal_Integer:
		return integer(k.Integer), nil
	case *pb.Expression_Literal_Long:
		return long(k.Long), nil
	case *pb.Expression_Literal_Float:
		return scalar(types.Float, types.Value{Float: float64(k.Float)}), nil
	case *pb.Expression_Literal_Double:
		return scalar(types.Double, types.Value{Float: k.Double}), nil
	case *pb.Expression_Literal_Decimal_:
		return decimalLiteral(k.Decimal)
	case *pb.Expression_Literal_String_:
		return text(k.String_), nil
	case *pb.Expression_Literal_Binary:
		return scalar(types.Binary, types.Value{Str: string(k.Binary)}), nil
	case *pb.Expression_Literal_Date:
		return scalar(types.Date, types.Value{Int: int64(k.Date)}), nil
	case *pb.Expression_Literal_Timestamp:
		return scalar(types.Timestamp, types.Value{Int: k.Timestamp}), nil
	case *pb.Expression_Literal_TimestampNtz:
		return scalar(types.TimestampNTZ, types.Value{Int: k.TimestampNtz}), nil
	case *pb.Expression_Literal_YearMonthInterval:
		value := types.Value{Int: int64(k.YearMonthInterval)}
		return &syntax.Literal{Type: types.IntervalOf(types.Year, types.Month), Value: value}, nil
	case *pb.Expression_Literal_DayTimeInterval:
		value := types.Value{Int: k.DayTimeInterval}
		return &syntax.Literal{Type: types.IntervalOf(types.Day, types.Second), Value: value}, nil
	case *pb.Expression_Literal_CalendarInterval_:
		c := k.CalendarInterval
		interval := datetime.CalendarInterval{Months: c.GetMonths(), Days: c.GetDays(), Micros: c.GetMicroseconds()}
		return scalar(types.CalendarInterval, types.Value{Wide: interval.Pack()}), nil
	case *pb.Expression_Literal_Array_, *pb.Expression_Literal_Map_, *pb.Expression_Literal_Struct_:
		return nestedLiteral(l)
	}
	return nil, sqlerr.Unsupported("a literal of the type %s", kindOf(l, "literal_type"))
}

// decimalLiteral gives a number the precision and scale that it has or that were asked for, whichever is more.
func decimalLiteral(d *pb.Expression_Literal_Decimal) (*syntax.Literal, error) {
	number, err := expr.NumberLiteral(d.GetValue() + "BD")
	if err != nil {
		return nil, err
	}
	scale := max(int(number.Type.Scale), int(d.GetScale()))
	t, err := decimalType(max(int(number.Type.Precision), int(d.GetPrecision()), scale), scale)
	if err != nil {
		return nil, err
	}
	value, err := valueAs(&syntax.Literal{Type: number.Type, Value: number.Value}, t)
	return &syntax.Literal{Type: t, Value: value}, err
}

// valueAs converts a literal to a type that is the same, or a wider number.
func valueAs(l *syntax.Literal, t types.Type) (types.Value, error) {
	switch {
	case l.Value.Null || l.Type.Equal(t):
		return l.Value, nil
	case !l.Type.IsNumeric() || !t.IsNumeric():
		return types.Value{}, invalidPlan("a literal of the type %s stands for one of %s", l.Type.SQL(), t.SQL())
	}
	return expr.Constant(expr.Coerce(expr.Literal(l.Type, l.Value), t), expr.Env{})
}

//nolint:staticcheck // PySpark sends the type in the deprecated fields.
func nestedLiteral(l *pb.Expression_Literal) (*syntax.Literal, error) {
	var declared *pb.DataType
	var parts []*pb.Expression_Literal
	array := l.GetArray()
	entries := l.GetMap()
	switch {
	case array != nil:
		parts = array.GetElements()
		arrayType := &pb.DataType_Array{ElementType: array.GetElementType(), ContainsNull: true}
		declared = &pb.DataType{Kind: &pb.DataType_Array_{Array: arrayType}}
	case entries != nil && len(entries.GetKeys()) != len(entries.GetValues()):
		return nil, invalidPlan("a map has %d keys and %d values", len(entries.GetKeys()), len(entries.GetValues()))
	case entries != nil:
		for i, key := range entries.GetKeys() {
			parts = append(parts, key, entries.GetValues()[i])
		}
		mapType := &pb.DataType_Map{KeyType: entries.GetKeyType(), ValueType: entries.GetValueType(), ValueContainsNull: true}
		declared = &pb.DataType{Kind: &pb.DataType_Map_{Map: mapType}}
	default:
		parts = l.GetStruct().GetElements()
		declared = l.GetStruct().GetStructType()
	}
	if l.GetDataType() != nil {
		declared = l.GetDataType()
	}
	t, err := typeOf(declared)
	if err != nil {
		return nil, err
	}
	if !t.IsNested() || t.Kind == types.Struct && len(parts) != len(t.Fields) || t.Kind == types.Map && len(parts)%2 != 0 {
		return nil, invalidPlan("a literal of %d parts has the type %s", len(parts), t.SQL())
	}
	values := make([]types.Value, len(parts))
	for i, part := range parts {
		field := t.Fields[i%len(t.Fields)]
		literal, err := literalOf(part)
		if err != nil {
			return nil, err
		}
		if values[i], err = valueAs(literal, field.Type); err != nil {
			return nil, err
		}
		if values[i].Null && !field.Nullable {
			return nil, invalidPlan("a literal has a NULL where its type allows none")
		}
	}
	return &syntax.Literal{Type: t, Value: nested.Of(t, values...)}, nil
}

// protoLiteral is the reverse of literalOf.
func protoLiteral(t types.Type, v types.Value) (*pb.Expression_Literal, error) {
	l := &pb.Expression_Literal{}
	switch kind := t.Kind; {
	case v.Null:
		l.LiteralType = &pb.Expression_Literal_Null{Null: ProtoType(t)}
	case kind == types.Boolean:
		l.LiteralType = &pb.Expression_Literal_Boolean{Boolean: v.Int != 0}
	case kind == types.Byte:
		l.LiteralType = &pb.Expression_Literal_Byte{Byte: int32(v.Int)}
	case kind == types.Short:
		l.LiteralType = &pb.Expression_Literal_Short{Short: int32(v.Int)}
	case kind == types.Int:
		l.LiteralType = &pb.Expression_Literal_Integer{Integer: int32(v.Int)}
	case kind == types.Long:
		l.LiteralType = &pb.Expression_Literal_Long{Long: v.Int}
	case kind == types.Float:
		l.LiteralType = &pb.Expression_Literal_Float{Float: float32(v.Float)}
	case kind == types.Double:
		l.LiteralType = &pb.Expression_Literal_Double{Double: v.Float}
	case kind == types.Decimal:
		l.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: &pb.Expression_Literal_Decimal{
			Value:     string(expr.AppendText(nil, t, v, expr.Env{})),
			Precision: new(int32(t.Precision)),
			Scale:     new(int32(t.Scale)),
		}}
	case kind == types.String:
		l.LiteralType = &pb.Expression_Literal_String_{String_: strings.ToValidUTF8(v.Str, "\uFFFD")}
	case kind == types.Binary:
		l.LiteralType = &pb.Expression_Literal_Binary{Binary: []byte(v.Str)}
	case kind == types.Date:
		l.LiteralType = &pb.Expression_Literal_Date{Date: int32(v.Int)}
	case kind == types.Timestamp:
		l.LiteralType = &pb.Expression_Literal_Timestamp{Timestamp: v.Int}
	case kind == types.TimestampNTZ:
		l.LiteralType = &pb.Expression_Literal_TimestampNtz{TimestampNtz: v.Int}
	case t.IsNested():
		return protoNested(t, v)
	default:
		return nil, sqlerr.Unsupported("a metric of the type %s; cast it to a number or a string", t.SQL())
	}
	return l, nil
}

// protoNested also gives the type in the deprecated fields, which are those that PySpark reads.
func protoNested(t types.Type, v types.Value) (*pb.Expression_Literal, error) {
	var parts []*pb.Expression_Literal
	for field, value := range nested.All(t, v.Str) {
		part, err := protoLiteral(t.Fields[field].Type, value)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	l := &pb.Expression_Literal{DataType: ProtoType(t)}
	switch t.Kind {
	case types.Array:
		array := &pb.Expression_Literal_Array{Elements: parts, ElementType: ProtoType(t.Fields[0].Type)}
		l.LiteralType = &pb.Expression_Literal_Array_{Array: array}
	case types.Map:
		entries := &pb.Expression_Literal_Map{KeyType: ProtoType(t.Fields[0].Type), ValueType: ProtoType(t.Fields[1].Type)}
		for pair := range slices.Chunk(parts, 2) {
			entries.Keys = append(entries.Keys, pair[0])
			entries.Values = append(entries.Values, pair[1])
		}
		l.LiteralType = &pb.Expression_Literal_Map_{Map: entries}
	default:
		fields := &pb.Expression_Literal_Struct{Elements: parts, StructType: l.DataType}
		l.LiteralType = &pb.Expression_Literal_Struct_{Struct: fields}
	}
	return l, nil
}
