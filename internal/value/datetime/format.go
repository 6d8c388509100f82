package datetime

import (
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A moment is an instant, taken apart in a zone.
type moment struct {
	micros, offset, timeOfDay int64
	zone                      *time.Location
	days                      int32
	year, month, day          int
}

// Append appends an instant as the zone's clocks show it.
func (p *Pattern) Append(dst []byte, micros int64, zone *time.Location) ([]byte, error) {
	m := moment{micros: micros, offset: Offset(micros, zone), zone: zone}
	m.days, m.timeOfDay = splitWall(micros, m.offset)
	m.year, m.month, m.day = Civil(m.days)
	return p.appendAll(dst, p.elements, &m)
}

func (p *Pattern) appendAll(dst []byte, elements []element, m *moment) (_ []byte, err error) {
	for i := 0; i < len(elements) && err == nil; i++ {
		switch e := &elements[i]; e.letter {
		case 0:
			dst = append(dst, e.literal...)
		case '[':
			dst, err = p.appendAll(dst, e.section, m)
		case 'y':
			dst = p.appendYear(dst, m.year, e.count)
		case 'S':
			dst = appendPadded(dst, m.timeOfDay%MicrosPerSecond*1000, 9)[:len(dst)+e.count]
		case 'V':
			dst = append(dst, m.zone.String()...)
		case 'z':
			dst, err = m.appendZoneName(dst)
		case 'O', 'X', 'x', 'Z':
			dst = e.offsetStyle().append(dst, int(m.offset/MicrosPerSecond))
		default:
			dst = e.appendField(dst, m.field(e.letter))
		}
	}
	return dst, err
}

func (p *Pattern) appendYear(dst []byte, year, count int) []byte {
	if p.hasEra && year < 1 {
		year = 1 - year
	}
	if count == 2 {
		return appendTwoDigits(dst, max(year, -year)%100)
	}
	return appendYear(dst, year, count)
}

func (e *element) appendField(dst []byte, value int) []byte {
	switch {
	case e.letter == 'G' || e.letter == 'a' || e.letter == 'E':
		return append(dst, e.name(value)...)
	case e.count >= 3 && e.letter != 'D':
		return append(dst, e.name(value-1)...)
	case e.count == 2 && value < 100:
		return appendTwoDigits(dst, value)
	}
	return appendPadded(dst, int64(value), e.count)
}

func (m *moment) field(letter byte) int {
	hour := int(m.timeOfDay / MicrosPerHour)
	switch letter {
	case 'G':
		return min(max(m.year, 0), 1)
	case 'Q', 'q':
		return (m.month + 2) / 3
	case 'M', 'L':
		return m.month
	case 'D':
		return DayOfYear(m.days)
	case 'd':
		return m.day
	case 'E':
		return Weekday(m.days)
	case 'F':
		return (m.day-1)%7 + 1
	case 'a':
		return hour / 12
	case 'H':
		return hour
	case 'k':
		return (hour+23)%24 + 1
	case 'K':
		return hour % 12
	case 'h':
		return (hour+11)%12 + 1
	case 'm':
		return int(m.timeOfDay / MicrosPerMinute % 60)
	default:
		return int(m.timeOfDay / MicrosPerSecond % 60)
	}
}

// appendZoneName appends an abbreviation. Java has its own for past times, and where the zone database has only digits.
func (m *moment) appendZoneName(dst []byte) ([]byte, error) {
	nameAt := func(micros int64) string {
		name, _ := time.UnixMicro(micros).In(m.zone).Zone()
		return name
	}
	name := nameAt(m.micros)
	if name == m.zone.String() || isLetter(name[0]) && (name == nameAt(lastWinter) || name == nameAt(lastSummer)) {
		return append(dst, name...), nil
	}
	return nil, sqlerr.Unsupported("the datetime pattern 'z' for this time in %s; use 'VV' or 'XXX'", m.zone)
}

// An offsetStyle is a way to spell a zone's offset.
type offsetStyle struct {
	prefix      string
	zero        string // stands for the whole of a zero offset, unless it is empty
	colons      bool
	shortHour   bool // the hour is not padded
	least, most int  // of hour, minute and second
}

func (e *element) offsetStyle() offsetStyle {
	switch {
	case e.letter == 'O' && e.count == 1:
		return offsetStyle{prefix: "GMT", zero: "GMT", colons: true, shortHour: true, least: 1, most: 3}
	case e.letter == 'O' || e.letter == 'Z' && e.count == 4:
		return offsetStyle{prefix: "GMT", zero: "GMT", colons: true, least: 2, most: 3}
	case e.letter == 'Z' && e.count < 4:
		return offsetStyle{least: 2, most: 2}
	}
	style := offsetStyle{colons: e.count == 3 || e.count == 5, least: min(e.count, 2), most: 2 + e.count/4}
	if e.letter != 'x' {
		style.zero = "Z"
	}
	return style
}

func (o offsetStyle) append(dst []byte, seconds int) []byte {
	if seconds == 0 && o.zero != "" {
		return append(dst, o.zero...)
	}
	sign := byte('+')
	if seconds < 0 {
		sign = '-'
		seconds = -seconds
	}
	dst = append(append(dst, o.prefix...), sign)
	parts := []int{seconds / 3600, seconds / 60 % 60, seconds % 60}[:o.most]
	for len(parts) > o.least && parts[len(parts)-1] == 0 {
		parts = parts[:len(parts)-1]
	}
	for i, part := range parts {
		if i > 0 && o.colons {
			dst = append(dst, ':')
		}
		if i == 0 && o.shortHour {
			dst = appendPadded(dst, int64(part), 1)
		} else {
			dst = appendTwoDigits(dst, part)
		}
	}
	return dst
}

func (o offsetStyle) parse(s *scanner) (seconds int) {
	s.require(s.takeFold(o.prefix))
	sign, signed := s.sign()
	if !signed {
		s.require(o.zero != "" && s.takeFold(o.zero[len(o.prefix):]))
		return 0
	}
	for i, size := range []int{3600, 60, 1}[:o.most] {
		next := *s
		next.require(i == 0 || !o.colons || next.take(':'))
		part, digits := next.digits(2)
		next.require(part < 60 && (digits == 2 || digits == 1 && i == 0 && o.shortHour))
		if next.failed && i >= o.least {
			break
		}
		*s = next
		seconds += part * size
	}
	s.require(seconds <= maxOffsetSeconds)
	return sign * seconds
}
