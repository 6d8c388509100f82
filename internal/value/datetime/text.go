package datetime

import (
	"math"
	"strconv"
	"time"
)

// ParseDate reads a date as CAST does: [+-]yyyy[-m[m][-d[d]]], and after a whole date a space or a T and anything.
func ParseDate(text string) (days int32, ok bool) {
	s := scanner{rest: trim(text)}
	days, whole := s.date(7)
	if whole && (s.take(' ') || s.take('T')) {
		s.rest = ""
	}
	return days, s.finished()
}

// ParseTimestamp reads an instant as CAST does: a date, then perhaps a space or a T and
// h[h][:m[m][:s[s][.fraction][zone]]]. Text that names no zone is in the given one. A time without a date is today's.
func ParseTimestamp(text string, zone *time.Location) (micros int64, ok bool) {
	s := scanner{rest: trim(text)}
	var days int32
	var timeOfDay int64
	timeOnly := text != "" && text[0] == 'T' || startsWithHour(s)
	if timeOnly {
		s.take('T')
		timeOfDay = s.clock()
	} else {
		days, timeOfDay = s.dateAndClock()
	}
	if s.failed {
		return 0, false
	}
	if s.rest != "" {
		if zone, ok = findZone(trim(s.rest)); !ok {
			return 0, false
		}
	}
	if timeOnly {
		days = DateOf(ToWall(time.Now().UnixMicro(), zone))
	}
	wall, ok := At(days, timeOfDay)
	if !ok {
		return 0, false
	}
	return Instant(wall, zone)
}

// ParseTimestampNTZ reads a wall time as CAST does. It needs a date, and ignores a valid zone.
func ParseTimestampNTZ(text string) (wall int64, ok bool) {
	s := scanner{rest: trim(text)}
	days, timeOfDay := s.dateAndClock()
	if s.failed {
		return 0, false
	}
	if s.rest != "" {
		if _, ok := findZone(trim(s.rest)); !ok {
			return 0, false
		}
	}
	return At(days, timeOfDay)
}

func startsWithHour(s scanner) bool {
	s.digits(2)
	return s.take(':')
}

// date reads a year and perhaps a month and a day, and reports whether it read all three.
func (s *scanner) date(yearDigits int) (days int32, whole bool) {
	sign, _ := s.sign()
	year := sign * s.number(4, yearDigits)
	month := 1
	day := 1
	if s.take('-') {
		month = s.number(1, 2)
		whole = s.take('-')
		if whole {
			day = s.number(1, 2)
		}
	}
	days, ok := MakeDate(year, month, day)
	s.require(ok)
	return days, whole
}

// dateAndClock reads a timestamp up to its zone.
func (s *scanner) dateAndClock() (days int32, timeOfDay int64) {
	days, whole := s.date(6)
	if whole && (s.take(' ') || s.take('T')) {
		return days, s.clock()
	}
	s.require(s.rest == "")
	return days, 0
}

// clock reads a time of day. Text may follow it only if it has seconds.
func (s *scanner) clock() int64 {
	var micros int64
	fields := [...]struct{ limit, micros int64 }{{24, MicrosPerHour}, {60, MicrosPerMinute}, {60, MicrosPerSecond}}
	for i, field := range fields {
		if i > 0 && !s.take(':') {
			s.require(s.rest == "")
			return micros
		}
		value := int64(s.number(1, 2))
		s.require(value < field.limit)
		micros += value * field.micros
	}
	if s.take('.') {
		fraction, _ := s.fraction(math.MaxInt)
		micros += fraction
	}
	return micros
}

// AppendDate appends a date as CAST spells it: 2024-02-29, -0044-03-15, +10000-01-01.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := Civil(days)
	dst = appendYear(dst, year, 4)
	return appendTwoDigits(append(appendTwoDigits(append(dst, '-'), month), '-'), day)
}

// AppendTimestamp appends a wall time as CAST spells it: 2024-02-29 13:04:05.12.
func AppendTimestamp(dst []byte, wall int64) []byte {
	return AppendInstant(dst, wall, time.UTC)
}

// AppendInstant is AppendTimestamp for what a zone's clocks show at an instant.
func AppendInstant(dst []byte, instant int64, zone *time.Location) []byte {
	days, micros := splitWall(instant, Offset(instant, zone))
	seconds := int(micros / MicrosPerSecond)
	dst = appendTwoDigits(append(AppendDate(dst, days), ' '), seconds/3600)
	dst = appendTwoDigits(append(dst, ':'), seconds/60%60)
	dst = appendTwoDigits(append(dst, ':'), seconds%60)
	return appendFraction(dst, micros%MicrosPerSecond)
}

// appendYear pads a year to a width. One that overflows a width of four or more gets a sign, as in Java.
func appendYear(dst []byte, year, width int) []byte {
	if year < 0 {
		return appendPadded(append(dst, '-'), int64(-year), width)
	}
	if width >= 4 && countDigits(int64(year)) > width {
		dst = append(dst, '+')
	}
	return appendPadded(dst, int64(year), width)
}

// appendFraction appends a point and the digits of a fraction of a second, without final zeros; for 0, nothing.
func appendFraction(dst []byte, micros int64) []byte {
	if micros == 0 {
		return dst
	}
	width := 6
	for ; micros%10 == 0; micros /= 10 {
		width--
	}
	return appendPadded(append(dst, '.'), micros, width)
}

func appendTwoDigits(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func appendPadded(dst []byte, n int64, width int) []byte {
	for range width - countDigits(n) {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func countDigits(n int64) int {
	count := 1
	for ; n >= 10; n /= 10 {
		count++
	}
	return count
}
