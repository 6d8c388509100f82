package textcodec

import (
	"math"
	"strconv"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
)

// MaxJSONCopySize bounds what AppendJSONCopy appends. The worst is 1e6, which becomes 1000000.0.
func MaxJSONCopySize(v jsontext.Value) int { return 3*len(v) + 8 }

// AppendJSONText appends the characters of a string, or any other value as JSON.
func AppendJSONText(dst []byte, v jsontext.Value) []byte {
	if v.Kind() == jsontext.String {
		return v.AppendText(dst)
	}
	return AppendJSONCopy(dst, v)
}

// AppendJSONCopy appends a value as Spark writes it again: without blanks, and with its own spelling of strings and
// numbers.
func AppendJSONCopy(dst []byte, v jsontext.Value) []byte {
	switch v.Kind() {
	case jsontext.Object:
		dst = append(dst, '{')
		for name, value := range v.Members() {
			dst = AppendJSONCopy(append(AppendJSONCopy(WithJSONComma(dst), name), ':'), value)
		}
		return append(dst, '}')
	case jsontext.Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst = AppendJSONCopy(WithJSONComma(dst), element)
		}
		return append(dst, ']')
	case jsontext.String:
		return jsontext.AppendQuoted(dst, v.Text(), true)
	case jsontext.Real:
		x, _ := strconv.ParseFloat(string(v), 64) // One that is too large is infinite.
		return appendJSONFloat(dst, x, 64)
	default:
		if v == "-0" {
			v = "0"
		}
		return append(dst, v...)
	}
}

func appendJSONFloat(dst []byte, x float64, bitSize int) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(expr.AppendJavaFloat(append(dst, '"'), x, bitSize), '"')
	}
	return expr.AppendJavaFloat(dst, x, bitSize)
}

// WithJSONComma returns JSON text with the comma that one more item needs.
func WithJSONComma(dst []byte) []byte {
	if last := len(dst) - 1; last >= 0 && dst[last] != '[' && dst[last] != '{' {
		return append(dst, ',')
	}
	return dst
}
