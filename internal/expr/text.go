package expr

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/datetime"
	"github.com/dovetail/dovetail/internal/types"
)

// AppendText appends a scalar value as CAST(v AS STRING) spells it, and NULL as "NULL".
func AppendText(dst []byte, t types.Type, v types.Value, env Env) []byte {
	if v.Null {
		return append(dst, "NULL"...)
	}
	switch t.Kind {
	case types.Boolean:
		return strconv.AppendBool(dst, v.Int != 0)
	case types.Byte, types.Short, types.Int, types.Long:
		return strconv.AppendInt(dst, v.Int, 10)
	case types.Decimal:
		return unscaled(t, v).Append(dst, int(t.Scale))
	case types.Float, types.Double:
		return appendJavaFloat(dst, v.Float, bitWidth(t))
	case types.Date:
		return datetime.AppendDate(dst, int32(v.Int))
	case types.Timestamp:
		return datetime.AppendTimestamp(dst, datetime.ToWall(v.Int, env.zone()))
	case types.TimestampNTZ:
		return datetime.AppendTimestamp(dst, v.Int)
	case types.YearMonthInterval, types.DayTimeInterval:
		return datetime.AppendInterval(dst, v.Int, t)
	default:
		return append(dst, v.Str...)
	}
}

// appendJavaFloat spells f as Java has since version 19: with the fewest digits that read back
// as f but at least two, and with an exponent unless it is from 0.001 up to 10^7.
func appendJavaFloat(dst []byte, f float64, bitSize int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs < 1e7 && f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, bitSize)
	case abs < 1e7 && abs >= 1e-3:
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'E', -1, bitSize)
	if bytes.IndexByte(text, '.') < 0 {
		text = strconv.AppendFloat(buffer[:0], f, 'E', 1, bitSize)
	}
	mantissa, exponent, _ := bytes.Cut(text, []byte("E"))
	dst = append(append(dst, mantissa...), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// maxQuotedBytes is how much of a string a message shows.
const maxQuotedBytes = 200

// valueSQL spells a value for a message.
func valueSQL(t types.Type, v types.Value, env Env) string {
	if t.Kind != types.String || v.Null {
		return string(AppendText(nil, t, v, env))
	}
	text := v.Str
	if len(text) > maxQuotedBytes {
		text = strings.ToValidUTF8(text[:maxQuotedBytes], "") + "..."
	}
	quoted := strconv.Quote(text) // Control characters must not reach a terminal.
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}
