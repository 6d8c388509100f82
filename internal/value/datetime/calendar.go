// Package datetime is Spark's calendar: dates, timestamps, time zones and intervals, and their text.
//
// A date is days since 1970-01-01 in the proleptic Gregorian calendar, which has a year 0.
// An instant is microseconds since 1970-01-01 00:00 UTC. A wall time is microseconds since
// 1970-01-01 00:00 on some clock; [ToWall] and [FromWall] convert with a zone. Fields such as
// the hour are always those of a wall time. There are no leap seconds.
package datetime

import "math"

// Lengths of time.
const (
	MicrosPerMilli  = 1000
	MicrosPerSecond = 1000 * MicrosPerMilli
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
)

// The arithmetic counts years from 1 March, so that a leap day is the last of its year.
const (
	daysPer400Years = 146097
	daysPer4Years   = 1461
	marchOfYearZero = -719468 // 0000-03-01
)

// FloorDiv returns a/b rounded down, for a positive b.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

// FloorMod returns the remainder of FloorDiv, which is never negative.
func FloorMod(a, b int64) int64 { return a%b + b&((a%b)>>63) }

// Civil returns the year, month and day of a date.
func Civil(days int32) (year, month, day int) {
	sinceZero := int64(days) - marchOfYearZero
	quarterDays := uint32(FloorMod(sinceZero, daysPer400Years))*4 + 3
	century := quarterDays / daysPer400Years
	quarterDays = quarterDays%daysPer400Years | 3
	year = int(FloorDiv(sinceZero, daysPer400Years))*400 + int(century*100+quarterDays/daysPer4Years)
	return fromMarch(year, quarterDays%daysPer4Years/4)
}

// fromMarch returns the date that is some days after 1 March of a year.
func fromMarch(marchYear int, days uint32) (year, month, day int) {
	// From March on, every five months have 153 days.
	months := (5*days + 2) / 153
	day = int(days-(153*months+2)/5) + 1
	if months >= 10 {
		return marchYear + 1, int(months) - 9, day
	}
	return marchYear, int(months) + 3, day
}

// Days returns the date of a year, a month from 1 to 12, and a day, which may run past the month's end.
func Days(year, month, day int) int64 {
	y := int64(year)
	months := int64(month - 3)
	if months < 0 {
		y--
		months += 12
	}
	leapDays := y>>2 - FloorDiv(y, 100) + FloorDiv(y, 400)
	return marchOfYearZero + y*365 + leapDays + (153*months+2)/5 + int64(day-1)
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// MakeDate returns the date with the fields, if there is one and a DATE can hold it.
func MakeDate(year, month, day int) (days int32, ok bool) {
	if month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month) {
		return 0, false
	}
	wide := Days(year, month, day)
	return int32(wide), wide == int64(int32(wide))
}

// DateOf returns the date of a wall time.
func DateOf(wall int64) int32 { return int32(FloorDiv(wall, MicrosPerDay)) }

// TimeOfDay returns the microseconds since the midnight before a wall time.
func TimeOfDay(wall int64) int64 { return FloorMod(wall, MicrosPerDay) }

// At returns the wall time that is timeOfDay, not negative, after a date's start, if a timestamp can hold it.
func At(days int32, timeOfDay int64) (wall int64, ok bool) {
	const lastDay = math.MaxInt64 / MicrosPerDay
	wall = int64(days)*MicrosPerDay + timeOfDay
	if days < 0 {
		return wall, days >= -lastDay || days == -lastDay-1 && wall < 0
	}
	return wall, days <= lastDay && wall >= 0
}

// Weekday returns the day of the week, from 0 for Monday to 6 for Sunday.
func Weekday(days int32) int { return int(FloorMod(int64(days)+3, 7)) }

// DayOfYear returns the day's number in its year, from 1.
func DayOfYear(days int32) int {
	year, _, _ := Civil(days)
	return int(int64(days) - Days(year, 1, 0))
}

// ISOWeek returns the week of ISO 8601 that holds a date, and that week's year.
func ISOWeek(days int32) (year, week int) {
	thursday := days + int32(3-Weekday(days))
	year, _, _ = Civil(thursday)
	return year, (DayOfYear(thursday) + 6) / 7
}

// AddMonths moves a date by whole months. A day past the end of its new month becomes that month's last.
func AddMonths(days int32, months int64) (moved int32, ok bool) {
	year, month, day := Civil(days)
	months += int64(year)*12 + int64(month-1)
	year = int(FloorDiv(months, 12))
	month = int(FloorMod(months, 12)) + 1
	return MakeDate(year, month, min(day, DaysInMonth(year, month)))
}
