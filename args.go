package dovetail

import (
	"math"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A NamedArg is the value of a :name marker.
type NamedArg struct {
	Name  string
	Value any
}

// Named returns the argument for the marker :name.
func Named(name string, value any) NamedArg { return NamedArg{name, value} }

func bindArgs(args []any) (engine.Params, error) {
	params := engine.Params{Named: map[string]*expr.Expr{}}
	for i, arg := range args {
		named, isNamed := arg.(NamedArg)
		if isNamed {
			arg = named.Value
		}
		t, value, ok := sqlValue(reflect.ValueOf(arg))
		switch {
		case !ok:
			return params, sqlerr.InvalidSQLArg.New("argument %d, of type %T, has no SQL value", i+1, arg)
		case !isNamed:
			params.Positional = append(params.Positional, expr.Literal(t, value))
		case params.Named[named.Name] != nil:
			return params, sqlerr.InvalidSQLArg.New("the argument `%s` is given twice", named.Name)
		default:
			params.Named[named.Name] = expr.Literal(t, value)
		}
	}
	return params, nil
}

func sqlValue(v reflect.Value) (types.Type, types.Value, bool) {
	switch {
	case !v.IsValid():
		return types.Of(types.Null), types.Value{Null: true}, true
	case v.Kind() == reflect.Pointer && v.IsNil():
		t, _, ok := scalarValue(reflect.Zero(v.Type().Elem()))
		return t, types.Value{Null: true}, ok
	}
	return scalarValue(reflect.Indirect(v))
}

func scalarValue(v reflect.Value) (types.Type, types.Value, bool) {
	switch x := v.Interface().(type) {
	case time.Time:
		micros := x.UnixMicro() // It wraps 292,000 years from now.
		return types.Of(types.Timestamp), types.Value{Int: micros}, time.UnixMicro(micros).Unix() == x.Unix()
	case time.Duration:
		return types.IntervalOf(types.Day, types.Second), types.Value{Int: x.Microseconds()}, true
	case arrow.Date32:
		return types.Of(types.Date), types.Value{Int: int64(x)}, true
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return types.Of(types.Boolean), types.BoolValue(v.Bool()), true
	case v.CanInt():
		return integerType(kind, v.Int()), types.Value{Int: v.Int()}, true
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return types.DecimalOf(20, 0), types.Value{Wide: decimal.Int128{Lo: v.Uint()}}, true
	case v.CanUint():
		return integerType(kind, int64(v.Uint())), types.Value{Int: int64(v.Uint())}, true
	case kind == reflect.Float32:
		return types.Of(types.Float), types.Value{Float: v.Float()}, true
	case kind == reflect.Float64:
		return types.Of(types.Double), types.Value{Float: v.Float()}, true
	case kind == reflect.String:
		return types.Of(types.String), types.Value{Str: v.String()}, true
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return types.Of(types.Binary), types.Value{Str: string(v.Bytes()), Null: v.IsNil()}, true
	}
	return types.Type{}, types.Value{}, false
}

// integerType keeps the width of a sized signed integer. Others are typed as a literal would be.
func integerType(kind reflect.Kind, n int64) types.Type {
	switch {
	case kind == reflect.Int8:
		return types.Of(types.Byte)
	case kind == reflect.Int16:
		return types.Of(types.Short)
	case kind == reflect.Int64 || n != int64(int32(n)):
		return types.Of(types.Long)
	}
	return types.Of(types.Int)
}
