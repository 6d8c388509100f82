package textcodec

import (
	"cmp"
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// TimeFormats spell dates and timestamps as Spark does in JSON and CSV.
type TimeFormats struct {
	formats [types.TimestampNTZ + 1]*datetime.Pattern
	zone    *time.Location
}

// NewTimeFormats returns the formats, with the patterns in place of the defaults of their kinds.
func NewTimeFormats(patterns map[types.Kind]string, zone *time.Location) (f *TimeFormats, err error) {
	f = &TimeFormats{zone: zone}
	for kind, pattern := range map[types.Kind]string{
		types.Date:         "yyyy-MM-dd",
		types.Timestamp:    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
		types.TimestampNTZ: "yyyy-MM-dd'T'HH:mm:ss.SSS",
	} {
		if f.formats[kind], err = datetime.NewFormat(cmp.Or(patterns[kind], pattern)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Append appends a value of a kind of datetime.
func (f *TimeFormats) Append(dst []byte, kind types.Kind, x int64) ([]byte, error) {
	zone := time.UTC
	if kind == types.Timestamp {
		zone = f.zone
	}
	if kind == types.Date {
		x *= datetime.MicrosPerDay
	}
	return f.formats[kind].Append(dst, x, zone)
}
