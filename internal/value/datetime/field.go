package datetime

import (
	"time"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A FieldParser reads the datetimes and intervals in records of CSV and JSON. It does not change once it is made.
type FieldParser struct {
	Zone     *time.Location // of timestamps that name none
	patterns [types.TimestampNTZ + 1]*Pattern
}

// NewFieldParser returns a parser with patterns for some kinds of datetime. The others are read as CAST reads them.
func NewFieldParser(patterns map[types.Kind]string, zone *time.Location) (FieldParser, error) {
	p := FieldParser{Zone: zone}
	for kind, text := range patterns {
		pattern, err := NewParser(text)
		if err != nil {
			return p, err
		}
		p.patterns[kind] = pattern
	}
	return p, nil
}

// HasPattern reports whether a kind has a pattern.
func (p *FieldParser) HasPattern(kind types.Kind) bool {
	return int(kind) < len(p.patterns) && p.patterns[kind] != nil
}

// Parse reads a value of a type. An error is for a text that only Spark's old parser would take.
func (p *FieldParser) Parse(text string, t types.Type) (x int64, ok bool, err error) {
	if t.IsInterval() {
		x, ok = ParseInterval(text, t)
		return x, ok, nil
	}
	if p.HasPattern(t.Kind) {
		return p.ByPattern(text, t.Kind, t.Kind)
	}
	x, ok = p.WithoutPattern(text, t.Kind)
	return x, ok, nil
}

// ByPattern reads a datetime of one kind with the pattern of another, if that has one.
func (p *FieldParser) ByPattern(text string, patternOf, kind types.Kind) (x int64, ok bool, err error) {
	pattern := p.patterns[patternOf]
	if pattern == nil {
		return 0, false, nil
	}
	if kind == types.Timestamp {
		return pattern.Parse(text, p.Zone)
	}
	x, ok, err = pattern.ParseWall(text)
	if kind == types.Date {
		x = int64(DateOf(x))
	}
	return x, ok, err
}

// WithoutPattern reads a datetime as CAST does, except that a TIMESTAMP_NTZ may not name a zone.
func (p *FieldParser) WithoutPattern(text string, kind types.Kind) (int64, bool) {
	if kind == types.Date {
		days, ok := ParseDate(text)
		return int64(days), ok
	}
	if kind == types.Timestamp {
		return ParseTimestamp(text, p.Zone)
	}
	wall, ok := ParseTimestampNTZ(text)
	// If the text names a zone, the one that it is read in has no say.
	instant, _ := ParseTimestamp(text, oddZone)
	return wall, ok && instant == FromWall(wall, oddZone)
}

// oddZone has an offset that no real zone has.
var oddZone = time.FixedZone("", 1)
