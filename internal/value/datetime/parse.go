package datetime

import (
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A field is something that a pattern can read.
type field uint8

const (
	eraField field = iota
	yearField
	monthField
	dayField
	dayOfYearField
	halfDayField
	hourField
	hourOfHalfDayField
	minuteField
	secondField
	microField
	offsetField
	fieldCount
)

// A reading is what has been parsed so far. It is copied to try an optional section.
type reading struct {
	scanner
	values      [fieldCount]int
	known       [fieldCount]bool
	zone        *time.Location
	unknownZone string
}

// set records a field, which must agree with what is known.
func (r *reading) set(f field, value int) {
	r.require(!r.known[f] || r.values[f] == value)
	r.values[f] = value
	r.known[f] = true
}

func (r *reading) or(f field, fallback int) int {
	if r.known[f] {
		return r.values[f]
	}
	return fallback
}

// Parse reads an instant. Text that names no zone is in the given one, and fields that the pattern
// lacks are those of 1970-01-01 00:00. Text that does not match is not ok, and is no error.
func (p *Pattern) Parse(text string, zone *time.Location) (micros int64, ok bool, err error) {
	r := reading{scanner: scanner{rest: text}, zone: zone}
	wall, ok, err := p.parse(&r)
	switch {
	case !ok:
		return 0, false, err
	case r.known[offsetField]:
		micros = wall - int64(r.values[offsetField])*MicrosPerSecond
		return micros, isNear(wall, micros), nil
	}
	micros, ok = Instant(wall, r.zone)
	return micros, ok, nil
}

// ParseWall is Parse for a wall time. It ignores a zone in the text.
func (p *Pattern) ParseWall(text string) (wall int64, ok bool, err error) {
	return p.parse(&reading{scanner: scanner{rest: text}})
}

func (p *Pattern) parse(r *reading) (wall int64, ok bool, err error) {
	r.readAll(p.elements)
	if r.unknownZone != "" {
		return 0, false, sqlerr.Unsupported(
			"the zone abbreviation %q in a timestamp; use a region or an offset", r.unknownZone)
	}
	days := r.resolveDate()
	timeOfDay := r.resolveTime()
	wall, ok = At(days, timeOfDay)
	return wall, ok && r.finished(), nil
}

func (r *reading) readAll(elements []element) {
	for i := 0; i < len(elements) && !r.failed; i++ {
		switch e := &elements[i]; e.letter {
		case 0:
			r.require(len(e.literal) == 1 && r.take(e.literal[0]) || r.takeFold(e.literal))
		case '[':
			before := *r
			r.readAll(e.section)
			if r.failed {
				before.unknownZone = r.unknownZone
				*r = before
			}
		case 'V', 'z':
			r.readZone(e.letter == 'z')
		case 'O', 'X', 'x', 'Z':
			r.set(offsetField, e.offsetStyle().parse(&r.scanner))
		default:
			r.readField(e)
		}
	}
}

func (r *reading) readField(e *element) {
	switch e.letter {
	case 'G':
		r.set(eraField, r.readName(e, len(eraNames)))
	case 'y':
		r.set(yearField, r.readYear(e))
	case 'M', 'L':
		if e.count >= 3 {
			r.set(monthField, r.readName(e, len(monthNames))+1)
		} else {
			r.set(monthField, r.readNumber(e, 1, 12))
		}
	case 'd':
		r.set(dayField, r.readNumber(e, 1, 31))
	case 'D':
		r.set(dayOfYearField, r.readNumber(e, 1, 366))
	case 'a':
		r.set(halfDayField, r.readName(e, len(halfDayNames)))
	case 'H':
		r.set(hourField, r.readNumber(e, 0, 23))
	case 'k':
		r.set(hourField, r.readNumber(e, 1, 24)%24)
	case 'K':
		r.set(hourOfHalfDayField, r.readNumber(e, 0, 11))
	case 'h':
		r.set(hourOfHalfDayField, r.readNumber(e, 1, 12)%12)
	case 'm':
		r.set(minuteField, r.readNumber(e, 0, 59))
	case 's':
		r.set(secondField, r.readNumber(e, 0, 59))
	case 'S':
		micros, count := r.fraction(e.count)
		r.require(count > 0)
		r.set(microField, int(micros))
	}
}

func (r *reading) readName(e *element, values int) int {
	for value := range values {
		if r.takeFold(e.name(value)) {
			return value
		}
	}
	r.failed = true
	return 0
}

func (r *reading) readNumber(e *element, lowest, highest int) int {
	value, _ := r.readDigits(e)
	r.require(lowest <= value && value <= highest)
	return value
}

func (r *reading) readDigits(e *element) (value, count int) {
	least, most := e.widths()
	if least < most && e.reserved > 0 {
		ahead := r.scanner
		_, available := ahead.digits(most + e.reserved)
		most = max(least, available-e.reserved)
	}
	value, count = r.digits(most)
	r.require(count >= least)
	return value, count
}

// readYear follows Java: two letters mean this century, and a year longer than four or more letters needs a sign.
func (r *reading) readYear(e *element) int {
	if e.count == 2 {
		return 2000 + r.readNumber(e, 0, 99)
	}
	sign, signed := r.sign()
	year, count := r.readDigits(e)
	if sign < 0 {
		r.require(year != 0)
	} else {
		r.require(signed == (e.count >= 4 && count > e.count))
	}
	r.require(year < 1e9)
	return sign * year
}

// readZone reads the longest zone id that comes next.
func (r *reading) readZone(abbreviations bool) {
	const longestID = 40
	word := r.rest[:min(len(r.rest), longestID)]
	endsID := func(c rune) bool {
		return c > 'z' || !isLetter(byte(c)) && !isDigit(byte(c)) && !strings.ContainsRune("/_+-:", c)
	}
	if end := strings.IndexFunc(word, endsID); end >= 0 {
		word = word[:end]
	}
	if abbreviations && isAbbreviation(word) {
		r.readAbbreviation(word)
		return
	}
	for ; word != ""; word = word[:len(word)-1] {
		if zone, ok := findZone(word); ok && expandShortID(word) == word {
			r.zone = zone
			r.rest = r.rest[len(word):]
			return
		}
	}
	r.failed = true
}

func isAbbreviation(word string) bool {
	_, fixed := parseFixedZone(word)
	return len(word) >= 3 && len(word) <= 5 && !fixed && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// readAbbreviation knows few, since most belong to several regions. As in Java, summer time follows from the date.
func (r *reading) readAbbreviation(word string) {
	r.rest = r.rest[len(word):]
	switch word {
	case "PST", "PDT":
		r.zone, _ = findRegion("America/Los_Angeles")
	case "EST", "EDT":
		r.zone, _ = findRegion("America/New_York")
	case "CET", "CEST":
		r.zone, _ = findRegion("Europe/Paris")
	default:
		r.unknownZone = word
	}
}

func (r *reading) resolveDate() int32 {
	year := r.or(yearField, 1970)
	if r.known[eraField] && r.known[yearField] {
		r.require(year >= 1)
		if r.values[eraField] == 0 {
			year = 1 - year
		}
	}
	if r.known[dayOfYearField] {
		sameYear, month, day := Civil(int32(Days(year, 1, r.values[dayOfYearField])))
		r.require(sameYear == year)
		r.set(monthField, month)
		r.set(dayField, day)
	}
	days, ok := MakeDate(year, r.or(monthField, 1), r.or(dayField, 1))
	r.require(ok)
	return days
}

func (r *reading) resolveTime() int64 {
	if r.known[hourField] {
		r.set(halfDayField, r.values[hourField]/12)
		r.set(hourOfHalfDayField, r.values[hourField]%12)
	}
	hour := r.values[halfDayField]*12 + r.values[hourOfHalfDayField]
	seconds := hour*3600 + r.values[minuteField]*60 + r.values[secondField]
	return int64(seconds)*MicrosPerSecond + int64(r.values[microField])
}
