package iceberg

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// parseDefault reads a value of a schema.
func parseDefault(raw json.RawMessage, t types.Type) (types.Value, bool) {
	text := string(raw)
	if text == "" || text == "null" || text[0] == '"' && json.Unmarshal(raw, &text) != nil {
		return types.Value{}, false
	}
	if t.Kind == types.Binary {
		bytes, err := hex.DecodeString(text)
		return types.Value{Str: string(bytes)}, err == nil
	}
	return dataset.ParseValue(text, t, time.UTC)
}

// decodeBound reads a value of a manifest's statistics. It may be of a type that the column was widened from.
func decodeBound(bound []byte, t types.Type) (v types.Value, ok bool) {
	switch isInteger := t.IsIntegral() || t.IsDatetime(); {
	case bound == nil:
	case t.IsVariableWidth():
		return types.Value{Str: string(bound)}, true
	case t.Kind == types.Decimal && len(bound) > 0:
		unscaled := new(big.Int).SetBytes(bound)
		if bound[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bound))))
		}
		wide, ok := decimal.FromBig(unscaled)
		return decimalValue(wide, t), ok && wide.FitsPrecision(int(t.Precision))
	case t.Kind == types.Boolean && len(bound) == 1:
		return types.BoolValue(bound[0] != 0), true
	case len(bound) == 4 && (t.IsIntegral() || t.Kind == types.Date):
		return types.Value{Int: int64(int32(binary.LittleEndian.Uint32(bound)))}, true
	case len(bound) == 8 && isInteger && t.Layout() == types.Int64Layout:
		return types.Value{Int: int64(binary.LittleEndian.Uint64(bound))}, true
	case len(bound) == 4 && t.IsFloating():
		v.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(bound)))
		ok = true
	case len(bound) == 8 && t.Kind == types.Double:
		v.Float = math.Float64frombits(binary.LittleEndian.Uint64(bound))
		ok = true
	}
	return v, ok && !math.IsNaN(v.Float)
}

func decimalValue(unscaled decimal.Int128, t types.Type) types.Value {
	if t.Layout() == types.Int64Layout {
		return types.Value{Int: int64(unscaled.Lo)}
	}
	return types.Value{Wide: unscaled}
}

// plainValue returns a value of a partition tuple in one form, whatever its type has been widened from:
// nil, bool, int64, float64, decimal.Int128 or string. A UUID is its 16 bytes.
func plainValue(value any) any {
	if d, ok := value.(iceberg.DecimalLiteral); ok {
		return decimal.Int128{Hi: d.Val.HighBits(), Lo: d.Val.LowBits()}
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int()
	case v.CanFloat():
		return v.Float()
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() == reflect.Uint8:
		bytes := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(bytes), v)
		return string(bytes)
	}
	return value
}

// partitionValue returns a plain value as one of a column.
func partitionValue(plain any, t types.Type, isUUID bool) (types.Value, bool) {
	switch v := plain.(type) {
	case nil:
		return types.Value{Null: true}, true
	case bool:
		return types.BoolValue(v), t.Kind == types.Boolean
	case int64:
		return types.Value{Int: v}, t.IsIntegral() || t.IsDatetime()
	case float64:
		return types.Value{Float: v}, t.IsFloating()
	case decimal.Int128:
		return decimalValue(v, t), t.Kind == types.Decimal
	case string:
		if id, err := uuid.FromBytes([]byte(v)); isUUID && err == nil {
			v = id.String()
		}
		if t.Kind == types.Decimal {
			return decodeBound([]byte(v), t)
		}
		return types.Value{Str: v}, t.Kind == types.String || t.Kind == types.Binary
	}
	return types.Value{}, false
}
