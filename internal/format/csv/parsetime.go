package csv

import (
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// convertTimes is tuned for the usual form, which it reads in place. Any other goes to p.time.
func convertTimes[T int32 | int64](p *parser, out []T, t types.Type, texts []string, nulls, unfit []bool) {
	usual := t.IsDatetime() && !p.times.HasPattern(t.Kind)
	isWall := t.Kind == types.TimestampNTZ || p.times.Zone == time.UTC
	for row, text := range texts {
		if nulls[row] {
			continue
		}
		wall, rest, ok := datetime.ISOTime(text)
		ok = ok && usual
		switch {
		case ok && rest == "" && t.Kind == types.Date:
			out[row] = T(datetime.DateOf(wall))
		case ok && rest == "" && isWall, ok && rest == "Z" && t.Kind == types.Timestamp:
			out[row] = T(wall)
		default:
			x, ok := p.time(text, t)
			out[row] = T(x)
			unfit[row] = !ok
		}
	}
}

// time reads a datetime or an interval.
func (p *parser) time(text string, t types.Type) (int64, bool) {
	if p.Detect && t.IsDatetime() {
		return p.savedTime(text, t.Kind)
	}
	x, ok, err := p.times.Parse(text, t)
	if err != nil {
		p.err = err
	}
	return x, ok
}

// savedTime reads a datetime as people write them. The options' patterns are for the values that fit them.
func (p *parser) savedTime(text string, kind types.Kind) (int64, bool) {
	for patternOf := types.Date; patternOf <= types.TimestampNTZ; patternOf++ {
		if x, ok, _ := p.times.ByPattern(text, patternOf, kind); ok {
			return x, true
		}
	}
	var form dateForm
	p.scratch, form = respellDate(p.scratch[:0], text, p.spelling.MonthFirst)
	if form == certainDate || form == orderedDate {
		text = vector.AsString(p.scratch)
	}
	return p.times.WithoutPattern(text, kind)
}
