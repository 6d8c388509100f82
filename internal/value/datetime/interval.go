package datetime

import (
	"math"
	"math/bits"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// intervalFields describes each unit as a field of an interval's text.
var intervalFields = [...]struct {
	name      string
	size      uint64 // in months or in microseconds
	separator byte   // before the field, unless it is the first
	limit     int    // of the field, unless it is the first
	width     int    // to which it is padded
}{
	types.Year:   {name: "YEAR", size: 12},
	types.Month:  {name: "MONTH", size: 1, separator: '-', limit: 12},
	types.Day:    {name: "DAY", size: MicrosPerDay},
	types.Hour:   {name: "HOUR", size: MicrosPerHour, separator: ' ', limit: 24, width: 2},
	types.Minute: {name: "MINUTE", size: MicrosPerMinute, separator: ':', limit: 60, width: 2},
	types.Second: {name: "SECOND", size: MicrosPerSecond, separator: ':', limit: 60, width: 2},
}

// UnitSize returns the months in a year or a month, or the microseconds in a smaller unit.
func UnitSize(unit types.Unit) int64 { return int64(intervalFields[unit].size) }

// ParseInterval reads an interval of type t as CAST does, and returns its months or microseconds. The text is
// the fields of t, such as "-1 02:03" for DAY TO MINUTE, or a whole literal: "INTERVAL '-1 02:03' DAY TO MINUTE".
func ParseInterval(text string, t types.Type) (int64, bool) {
	s := scanner{rest: trim(text)}
	sign := 1
	if s.takeFold("INTERVAL") {
		s.require(s.rest != "" && isBlank(s.rest[0]))
		s.rest = trim(s.rest)
		sign, _ = s.sign()
		s.require(s.take('\''))
		fields, units, _ := strings.Cut(s.rest, "'")
		s.require(units != "" && isBlank(units[0]))
		s.require(strings.EqualFold(strings.Join(strings.Fields(units), " "), string(appendUnits(nil, t))))
		s.rest = fields
	}
	innerSign, _ := s.sign()
	magnitude := s.intervalMagnitude(t)
	limit := uint64(math.MaxInt64)
	if t.Kind == types.YearMonthInterval {
		limit = math.MaxInt32
	}
	if sign != innerSign {
		return -int64(magnitude), s.finished() && magnitude <= limit+1
	}
	return int64(magnitude), s.finished() && magnitude <= limit
}

func (s *scanner) intervalMagnitude(t types.Type) uint64 {
	overflow, total := bits.Mul64(uint64(s.number(1, 17)), intervalFields[t.From].size)
	s.require(overflow == 0 && total <= 1<<63)
	for _, field := range intervalFields[t.From+1 : t.To+1] {
		s.require(s.take(field.separator))
		value := s.number(1, 2)
		s.require(value < field.limit)
		total += uint64(value) * field.size
	}
	if t.To == types.Second && s.take('.') {
		micros, count := s.fraction(9)
		s.require(count > 0)
		total += uint64(micros)
	}
	return total
}

// AppendInterval appends an interval of type t as CAST spells it: INTERVAL '1 02:03:04.5' DAY TO SECOND.
func AppendInterval(dst []byte, v int64, t types.Type) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(v)
	if v < 0 {
		dst = append(dst, '-')
		rest = -rest
	}
	for i, field := range intervalFields[t.From : t.To+1] {
		if i > 0 {
			dst = append(dst, field.separator)
		}
		dst = appendPadded(dst, int64(rest/field.size), field.width)
		rest %= field.size
	}
	if t.To == types.Second {
		dst = appendFraction(dst, int64(rest))
	}
	return appendUnits(append(dst, "' "...), t)
}

func appendUnits(dst []byte, t types.Type) []byte {
	dst = append(dst, intervalFields[t.From].name...)
	if t.To != t.From {
		dst = append(append(dst, " TO "...), intervalFields[t.To].name...)
	}
	return dst
}
