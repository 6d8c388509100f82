package csvtext

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// NonFinite reads the options' names for NaN and the infinities.
func (s *Syntax) NonFinite(text string) (float64, bool) {
	switch text {
	case s.NaN:
		return math.NaN(), true
	case s.PosInf:
		return math.Inf(1), true
	case s.NegInf:
		return math.Inf(-1), true
	}
	return 0, false
}

// Float reads a number as Java does, or one of the options' names for those that are not finite.
func (s *Syntax) Float(text string, bitSize int) (float64, bool) {
	if x, ok := s.NonFinite(text); ok {
		return x, true
	}
	return ParseFloat(text, bitSize, false)
}

// IntegerBits returns the width of an integral kind.
func IntegerBits(kind types.Kind) int { return 8 << (kind - types.Byte) }

// ParseInteger reads a value of an integral kind.
func ParseInteger(text string, kind types.Kind) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, IntegerBits(kind))
	return n, err == nil
}

// ParseFloat reads a number as Java does. With anyName it also takes spellings such as nan and inf.
func ParseFloat(text string, bitSize int, anyName bool) (float64, bool) {
	text = TrimRight(TrimLeft(text))
	switch last := len(text) - 1; {
	case last < 0 || strings.IndexByte(text, '_') >= 0:
		return 0, false
	case text == "+NaN" || text == "-NaN":
		return math.NaN(), true
	case last > 0 && (text[last]|0x20 == 'f' || text[last]|0x20 == 'd') && (text[last-1] == '.' || text[last-1]-'0' <= 9):
		text = text[:last]
	case text[last] > '9' && !anyName && text != "NaN" && strings.TrimLeft(text, "+-") != "Infinity":
		return 0, false
	}
	x, err := strconv.ParseFloat(text, bitSize)
	return x, !errors.Is(err, strconv.ErrSyntax) // One that is too large is infinite.
}

// ParseDecimal reads a value of a DECIMAL type, which may have commas.
func ParseDecimal(text string, t types.Type) (decimal.Int128, bool) {
	x, err := decimal.Parse(strings.ReplaceAll(text, ",", ""), int(t.Scale))
	return x, err == nil && x.FitsPrecision(int(t.Precision))
}

// ParseBoolean reads true or false, in any letter case.
func ParseBoolean(text string) (value, ok bool) {
	value = len(text) == len("true") && strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// wholeDecimal returns the type that Spark infers for a whole number that is past BIGINT.
func wholeDecimal(text string) (t types.Type, ok bool) {
	if s, ok := decimal.Scan(text); ok && len(s.Fraction) == s.Exponent {
		if digits := len(strings.TrimLeft(s.Whole+s.Fraction, "0")); digits <= types.MaxPrecision {
			return types.DecimalOf(max(digits, 1), 0), true
		}
	}
	return t, false
}
