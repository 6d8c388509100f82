package expr

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// AppendText appends a value as CAST(v AS STRING) spells it, and NULL as "NULL".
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
		if env.javaDecimals {
			return AppendJavaDecimal(dst, t, v)
		}
		return kernel.Unscaled(t, v).Append(dst, int(t.Scale))
	case types.Float, types.Double:
		return AppendJavaFloat(dst, v.Float, kernel.BitWidth(t))
	case types.Date:
		return datetime.AppendDate(dst, int32(v.Int))
	case types.Timestamp:
		return datetime.AppendInstant(dst, v.Int, env.Location())
	case types.TimestampNTZ:
		return datetime.AppendTimestamp(dst, v.Int)
	case types.YearMonthInterval, types.DayTimeInterval:
		return datetime.AppendInterval(dst, v.Int, t)
	case types.CalendarInterval:
		return datetime.UnpackInterval(v.Wide).Append(dst)
	case types.Array, types.Map, types.Struct:
		dst, _ = appendNestedText(dst, t, v.Str, env, func(dst []byte, _ int) ([]byte, error) { return dst, nil })
		return dst
	default:
		if t.Kind == types.Binary && env.binaryInBase64 {
			return base64.StdEncoding.AppendEncode(dst, vector.AsBytes(v.Str))
		}
		return append(dst, v.Str...)
	}
}

// appendNestedText spells [1, null], {a -> 1, b -> 2} or {1, a}. It asks grow for the room of each part.
func appendNestedText(
	dst []byte, t types.Type, value string, env Env, grow func(dst []byte, n int) ([]byte, error),
) (_ []byte, err error) {
	const widestScalar = 128 // with the brackets and the separator around it
	brackets := "{}"
	separator := ""
	if t.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range nested.All(t, value) {
		room := len(part.Str)
		if env.binaryInBase64 {
			room = base64.StdEncoding.EncodedLen(room)
		}
		if dst, err = grow(dst, room+widestScalar); err != nil {
			return nil, err
		}
		dst = append(dst, separator...)
		switch field := t.Fields[i].Type; {
		case part.Null:
			dst = append(dst, "null"...)
		case field.IsNested():
			if dst, err = appendNestedText(dst, field, part.Str, env, grow); err != nil {
				return nil, err
			}
		default:
			dst = AppendText(dst, field, part, env)
		}
		separator = ", "
		if t.Kind == types.Map && i == 0 {
			separator = " -> "
		}
	}
	return append(dst, brackets[1]), nil
}

// AppendJavaFloat spells f as Java does: with the fewest digits that read back as f but at least
// two, and with an exponent unless it is from 0.001 up to 10^7. See also longDigits.
func AppendJavaFloat(dst []byte, f float64, bitSize int) []byte {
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
	if whole, ok := longDigits(f, bitSize); ok {
		digits := strconv.AppendInt(buffer[:0], whole, 10)
		point := 1 + vector.Bit(whole < 0)
		fraction := digits[point : point+max(len(bytes.TrimRight(digits[point:], "0")), 1)]
		dst = append(append(append(dst, digits[:point]...), '.'), fraction...)
		return strconv.AppendInt(append(dst, 'E'), int64(len(digits)-point), 10)
	}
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

// longDigits returns the integer that Java 17 spells a float as, if that is whole, from 10^7 and below 2^63.
// It rounds away only the digits that lie within a quarter of the gap between floats, so it may keep one
// or two more than it needs: the FLOAT 2^31 is 2.14748365E9.
func longDigits(f float64, bitSize int) (int64, bool) {
	abs := math.Abs(f)
	if abs < 1e7 || abs >= 1<<63 || abs != math.Trunc(abs) {
		return 0, false
	}
	mantissaBits := 53
	if bitSize == 32 {
		mantissaBits = 24
	}
	whole := int64(abs)
	unit := int64(1)
	for noise := int64(1) << max(math.Ilogb(abs)-mantissaBits-1, 0); noise >= 10; noise /= 10 {
		unit *= 10
	}
	whole = (whole + unit/2) / unit * unit
	if f < 0 {
		return -whole, true
	}
	return whole, true
}

// maxPlainScale is the greatest scale at which Java spells every decimal without an exponent.
const maxPlainScale = 6

// AppendJavaDecimal appends a decimal as JavaDecimal spells it.
func AppendJavaDecimal(dst []byte, t types.Type, v types.Value) []byte {
	start := len(dst)
	dst = kernel.Unscaled(t, v).Append(dst, int(t.Scale))
	return append(dst[:start], JavaDecimal(vector.AsString(dst[start:]))...)
}

// JavaDecimal respells a plain decimal as Java does: with an exponent if it is below 0.000001.
func JavaDecimal(plain string) string {
	sign, fraction, ok := strings.Cut(plain, "0.000000")
	if !ok || sign != "" && sign != "-" || fraction == "" {
		return plain
	}
	digits := cmp.Or(strings.TrimLeft(fraction, "0"), "0")
	exponent := len(digits) - len(fraction) - 7
	if len(digits) > 1 {
		digits = digits[:1] + "." + digits[1:]
	}
	return sign + digits + "E" + strconv.Itoa(exponent)
}

// maxQuotedBytes is how much of a string a message shows.
const maxQuotedBytes = 200

// ValueSQL spells a value for a message.
func ValueSQL(t types.Type, v types.Value, env Env) string {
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

// AppendJavaText is AppendText in UTC, with decimals as JavaDecimal spells them.
func AppendJavaText(dst []byte, t types.Type, v types.Value) []byte {
	return AppendText(dst, t, v, Env{javaDecimals: true})
}
