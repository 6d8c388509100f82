package lake

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
)

// AsOf chooses a snapshot. At most one of its fields is set, and the zero value is the current one.
type AsOf struct {
	Version string
	Time    *time.Time
}

// ParseRequest returns the one path of a request to a provider, and the snapshot that it asks for.
func ParseRequest(
	traits table.Traits, known fileoption.Table, request table.Request, zone *time.Location,
) (path string, asOf AsOf, err error) {
	if len(request.Paths) > 1 {
		return "", AsOf{}, sqlerr.Unsupported("several paths with the format %s", traits.Name)
	}
	if request.Schema != nil {
		return "", AsOf{}, sqlerr.Unsupported("a list of columns with USING %s, as the table has its own", traits.Name)
	}
	asOf, err = ParseAsOf(traits, known, request.Options, zone)
	if err != nil {
		return "", AsOf{}, err
	}
	if request.Paths[0] == "" {
		return "", AsOf{}, sqlerr.InvalidEmptyLocation.New("the table's path is empty")
	}
	return request.Paths[0], asOf, nil
}

// ParseAsOf returns the snapshot that options choose, as all the honoured ones do. A time that names no zone is
// in the one given.
func ParseAsOf(
	traits table.Traits, known fileoption.Table, given map[string]string, zone *time.Location,
) (AsOf, error) {
	options, err := known.Keep(fileoption.Reading, given)
	if err != nil {
		return AsOf{}, err
	}
	var asOf AsOf
	for i, key := range slices.Sorted(maps.Keys(options)) {
		if i > 0 {
			return AsOf{}, sqlerr.InvalidTimeTravelSpec.New("the options choose more than one version of the table")
		}
		var isValid bool
		asOf, isValid = parseOption(traits, key, options[key], zone)
		if !isValid {
			return AsOf{}, sqlerr.InvalidOptions.New("%q is not a value for the option %s", options[key], key)
		}
	}
	return asOf, nil
}

func parseOption(traits table.Traits, key, value string, zone *time.Location) (asOf AsOf, isValid bool) {
	switch {
	case key == table.TimestampOption:
		micros, isValid := datetime.ParseTimestamp(value, zone)
		return AsOf{Time: new(time.UnixMicro(micros))}, isValid
	case slices.Contains(traits.TimeOptions, key): // The others count milliseconds since 1970.
		millis, err := strconv.ParseInt(value, 10, 64)
		return AsOf{Time: new(time.UnixMilli(millis))}, err == nil
	default:
		return AsOf{Version: value}, value != ""
	}
}
