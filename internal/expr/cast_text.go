package expr

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// fromText returns the kernel of a cast from STRING.
func fromText(to types.Type, env Env) Maker {
	switch to.Kind {
	case types.Boolean:
		return Lift1(textToBoolean)
	case types.Byte, types.Short, types.Int:
		return Lift1(textToInteger[int32](kernel.BitWidth(to)))
	case types.Long:
		return Lift1(textToInteger[int64](64))
	case types.Float:
		return Lift1(textToFloat[float32](32))
	case types.Double:
		return Lift1(textToFloat[float64](64))
	case types.Decimal:
		return ToExact(textToDecimal(to))
	case types.Date:
		return Lift1(kernel.FailingWith(kernel.ErrMalformed, datetime.ParseDate))
	case types.Timestamp:
		return Lift1(kernel.FailingWith(kernel.ErrMalformed, func(s string) (int64, bool) {
			return datetime.ParseTimestamp(s, env.Zone)
		}))
	case types.TimestampNTZ:
		return Lift1(kernel.FailingWith(kernel.ErrMalformed, datetime.ParseTimestampNTZ))
	case types.CalendarInterval: // Even in ANSI mode, other text is NULL.
		return Lift1(kernel.FailingWith(kernel.ErrNull, func(s string) (decimal.Int128, bool) {
			c, ok := datetime.ParseCalendarInterval(s)
			return c.Pack(), ok
		}))
	default:
		return ToExact(kernel.FailingWith(kernel.ErrMalformed, func(s string) (decimal.Int128, bool) {
			v, ok := datetime.ParseInterval(s, to)
			return decimal.FromInt64(v), ok
		}))
	}
}

// trimBlanks is Java's String.trim.
func trimBlanks(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

// trimControls is Spark's own trimming, which also takes DEL.
func trimControls(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' || r == 0x7f })
}

func textToBoolean(s string) (bool, error) {
	switch strings.ToLower(trimControls(s)) {
	case "t", "true", "y", "yes", "1":
		return true, nil
	case "f", "false", "n", "no", "0":
		return false, nil
	}
	return false, kernel.ErrMalformed
}

func textToInteger[T kernel.Integer](bitSize int) func(string) (T, error) {
	return func(s string) (T, error) {
		v, err := strconv.ParseInt(trimControls(s), 10, bitSize)
		if err != nil {
			return 0, kernel.ErrMalformed
		}
		return T(v), nil
	}
}

// bareFloat returns the text of a float without blanks, and without the suffix of 1.5f or 2d.
func bareFloat(s string) string {
	s = trimBlanks(s)
	if n := len(s) - 1; n > 0 && (s[n]|0x20 == 'f' || s[n]|0x20 == 'd') && (s[n-1] == '.' || s[n-1]-'0' <= 9) {
		return s[:n]
	}
	return s
}

func textToFloat[T kernel.Floating](bitSize int) func(string) (T, error) {
	return func(s string) (T, error) {
		s = bareFloat(s)
		v, err := strconv.ParseFloat(s, bitSize)
		switch {
		case s == "+NaN" || s == "-NaN":
			return T(math.NaN()), nil
		case errors.Is(err, strconv.ErrSyntax) || strings.Contains(s, "_"):
			return 0, kernel.ErrMalformed
		}
		return T(v), nil // One that is too large is infinite.
	}
}

func textToDecimal(t types.Type) func(string) (decimal.Int128, error) {
	return func(s string) (decimal.Int128, error) {
		spelling, ok := decimal.Scan(trimBlanks(s))
		if !ok {
			spelling, ok = decimal.Scan(strings.Map(asciiDigit, trimBlanks(s)))
		}
		if !ok {
			return decimal.Int128{}, kernel.ErrMalformed
		}
		v, ok := spelling.Unscaled(int(t.Scale))
		if ok && v.FitsPrecision(int(t.Precision)) {
			return v, nil
		}
		if _, ok := spelling.Unscaled(0); !ok {
			return v, kernel.ErrTooManyDigits
		}
		return v, kernel.ErrOutOfRange
	}
}

// asciiDigit returns the ASCII form of a digit of another script, which Java reads in a decimal, and otherwise r.
func asciiDigit(r rune) rune {
	if r <= unicode.MaxASCII {
		return r
	}
	for _, digits := range unicode.Nd.R16 { // Each range starts at a zero.
		if rune(digits.Lo) <= r && r <= rune(digits.Hi) {
			return '0' + (r-rune(digits.Lo))%10
		}
	}
	return r
}
