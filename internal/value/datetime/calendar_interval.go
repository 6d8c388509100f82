package datetime

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// A CalendarInterval is a value of the type INTERVAL without units. No field converts to another.
type CalendarInterval struct {
	Months, Days int32
	Micros       int64
}

// Pack returns the interval as a vector holds it.
func (c CalendarInterval) Pack() decimal.Int128 {
	return decimal.Int128{Hi: int64(c.Months)<<32 | int64(uint32(c.Days)), Lo: uint64(c.Micros)}
}

// UnpackInterval undoes Pack.
func UnpackInterval(v decimal.Int128) CalendarInterval {
	return CalendarInterval{Months: int32(v.Hi >> 32), Days: int32(v.Hi), Micros: int64(v.Lo)}
}

// MakeCalendarInterval reports whether the fields fit. If not, the interval has their low bits.
func MakeCalendarInterval(months, days int64, micros decimal.Int128) (CalendarInterval, bool) {
	c := CalendarInterval{Months: int32(months), Days: int32(days), Micros: int64(micros.Lo)}
	return c, int64(c.Months) == months && int64(c.Days) == days && micros.IsInt64()
}

// Append appends the interval as CAST spells it: 1 years 2 days 3.5 seconds.
func (c CalendarInterval) Append(dst []byte) []byte {
	start := len(dst)
	for _, field := range [...]struct {
		count int64
		unit  string
	}{
		{int64(c.Months / 12), " years "}, {int64(c.Months % 12), " months "}, {int64(c.Days), " days "},
		{c.Micros / MicrosPerHour, " hours "}, {c.Micros % MicrosPerHour / MicrosPerMinute, " minutes "},
	} {
		if field.count != 0 {
			dst = append(strconv.AppendInt(dst, field.count, 10), field.unit...)
		}
	}
	if len(dst) > start && c.Micros%MicrosPerMinute == 0 {
		return dst[:len(dst)-1]
	}
	dst = bytes.TrimRight(decimal.FromInt64(c.Micros%MicrosPerMinute).Append(dst, 6), "0")
	return append(bytes.TrimSuffix(dst, []byte(".")), " seconds"...)
}

// ParseCalendarInterval reads amounts with units as CAST does: [interval] 1 year -2 days 3.5 seconds.
func ParseCalendarInterval(text string) (sum CalendarInterval, ok bool) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) > 0 && words[0] == "interval" {
		words = words[1:]
	}
	for len(words) >= 2 {
		if words[0] == "-" || words[0] == "+" {
			words[1] = words[0] + words[1] // A sign may stand apart from its amount.
			words = words[1:]
		}
		if len(words) < 2 {
			return sum, false
		}
		if sum, ok = sum.plus(words[0], strings.TrimSuffix(words[1], "s")); !ok {
			return sum, false
		}
		words = words[2:]
	}
	return sum, ok && len(words) == 0
}

func (c CalendarInterval) plus(amount, unit string) (CalendarInterval, bool) {
	const mostDecimals = 9
	if whole, fraction, found := strings.Cut(amount, "."); found && unit == "second" {
		hasDigits := strings.Trim(whole, "+-") != "" || fraction != ""
		if !hasDigits || len(fraction) > mostDecimals || strings.Trim(fraction, "0123456789") != "" {
			return c, false
		}
		amount = whole + (fraction + "000000")[:6]
		unit = "microsecond"
	}
	size, known := map[string]CalendarInterval{
		"year": {Months: 12}, "month": {Months: 1}, "week": {Days: 7}, "day": {Days: 1},
		"hour": {Micros: MicrosPerHour}, "minute": {Micros: MicrosPerMinute}, "second": {Micros: MicrosPerSecond},
		"millisecond": {Micros: MicrosPerMilli}, "microsecond": {Micros: 1},
	}[unit]
	n, err := strconv.ParseInt(amount, 10, 64)
	if !known || err != nil || size.Micros == 0 && (n > math.MaxInt32 || n < math.MinInt32) {
		return c, false
	}
	return MakeCalendarInterval(int64(c.Months)+n*int64(size.Months), int64(c.Days)+n*int64(size.Days),
		decimal.Mul64(n, size.Micros).Add(decimal.FromInt64(c.Micros)))
}
