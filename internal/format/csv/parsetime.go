package csv

import (
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const isoDateBytes = len("2024-01-31")

func twoDigits(text string, at int) int {
	if high, low := text[at]-'0', text[at+1]-'0'; high <= 9 && low <= 9 {
		return int(high)*10 + int(low)
	}
	return 1 << 16 // No field is as large.
}

// isoDate reads the yyyy-MM-dd at the start of a text.
func isoDate(text string) (days int32, ok bool) {
	if len(text) < isoDateBytes || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	year := twoDigits(text, 0)*100 + twoDigits(text, 2)
	days, ok = datetime.MakeDate(year, twoDigits(text, 5), twoDigits(text, 8))
	return days, ok && year <= 9999
}

// isoTime reads the yyyy-MM-dd[ HH:mm[:ss[.SSSSSS]]] at the start of a text, which may have a T for the space.
func isoTime(text string) (wall int64, rest string, ok bool) {
	days, ok := isoDate(text)
	if !ok {
		return 0, "", false
	}
	wall, rest = int64(days)*datetime.MicrosPerDay, text[isoDateBytes:]
	if len(rest) < len(" 00:00") || rest[0] != ' ' && rest[0] != 'T' || rest[3] != ':' {
		return wall, rest, rest == ""
	}
	hour, minute, second, fraction := twoDigits(rest, 1), twoDigits(rest, 4), 0, 0
	if rest = rest[6:]; len(rest) >= 3 && rest[0] == ':' {
		if second, rest = twoDigits(rest, 1), rest[3:]; len(rest) > 1 && rest[0] == '.' {
			rest = rest[1:]
			for unit := datetime.MicrosPerSecond / 10; rest != "" && rest[0]-'0' <= 9 && (unit > 0 || rest[0] == '0'); unit /= 10 {
				fraction, rest = fraction+unit*int(rest[0]-'0'), rest[1:]
			}
		}
	}
	return wall + int64((hour*60+minute)*60+second)*datetime.MicrosPerSecond + int64(fraction), rest, hour < 24 && minute < 60 && second < 60
}

func convertTimes[T int32 | int64](p *parser, out []T, t types.Type, texts []string, nulls, unfit []bool) {
	usual := t.IsDatetime() && p.patterns[t.Kind] == nil
	for row, text := range texts {
		if nulls[row] {
			continue
		}
		wall, rest, ok := isoTime(text)
		switch ok = ok && usual; {
		case ok && rest == "" && t.Kind == types.Date:
			out[row] = T(datetime.DateOf(wall))
		case ok && rest == "" && (t.Kind == types.TimestampNTZ || p.zone == time.UTC), ok && rest == "Z" && t.Kind == types.Timestamp:
			out[row] = T(wall)
		default:
			x, ok := p.time(text, t)
			out[row], unfit[row] = T(x), !ok
		}
	}
}

// time reads a datetime or an interval.
func (p *parser) time(text string, t types.Type) (int64, bool) {
	if t.IsInterval() {
		return datetime.ParseInterval(text, t)
	}
	if !p.Detect && p.patterns[t.Kind] != nil {
		return p.byPattern(text, t.Kind, t.Kind)
	}
	if p.Detect { // The options' patterns are for the values that fit them.
		for kind := types.Date; kind <= types.TimestampNTZ; kind++ {
			if x, ok := p.byPattern(text, kind, t.Kind); ok {
				return x, true
			}
		}
		var form dateForm
		if p.scratch, form = respellDate(p.scratch[:0], text, p.spelling.MonthFirst); form == certainDate || form == orderedDate {
			text = vector.AsString(p.scratch)
		}
	}
	switch t.Kind {
	case types.Date:
		days, ok := datetime.ParseDate(text)
		return int64(days), ok
	case types.Timestamp:
		return datetime.ParseTimestamp(text, p.zone)
	}
	wall, ok := datetime.ParseTimestampNTZ(text)
	instant, _ := datetime.ParseTimestamp(text, oddZone)
	return wall, ok && instant == datetime.FromWall(wall, oddZone) // Or else the text names a zone, which it may not.
}

// oddZone has an offset that no real zone has.
var oddZone = time.FixedZone("", 1)

// byPattern reads a value of one kind with the pattern of another, if there is one.
func (p *parser) byPattern(text string, pattern, kind types.Kind) (x int64, ok bool) {
	var err error
	switch {
	case p.patterns[pattern] == nil:
	case kind == types.Timestamp:
		x, ok, err = p.patterns[pattern].Parse(text, p.zone)
	default:
		if x, ok, err = p.patterns[pattern].ParseWall(text); kind == types.Date {
			x = int64(datetime.DateOf(x))
		}
	}
	if err != nil && !p.Detect {
		p.err = err
	}
	return x, ok
}
