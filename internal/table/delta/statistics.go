package delta

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// entryOf returns what can be trusted of a file's statistics, which are optional.
func entryOf(t *dataset.Table, text string) *dataset.Entry {
	stats := struct {
		Rows     int64                      `json:"numRecords"`
		Least    map[string]json.RawMessage `json:"minValues"`
		Greatest map[string]json.RawMessage `json:"maxValues"`
		Nulls    map[string]json.RawMessage `json:"nullCount"`
	}{Rows: -1}
	if json.Unmarshal([]byte(text), &stats) != nil {
		return &dataset.Entry{Rows: -1}
	}
	entry := &dataset.Entry{Rows: stats.Rows}
	for i, field := range t.Fields {
		if field.Type.IsNested() || field.Type.Kind == types.Null {
			continue
		}
		name := storedName(t, i)
		nulls, err := strconv.ParseInt(string(stats.Nulls[name]), 10, 64)
		known := format.Statistics{
			NoNulls:  err == nil && nulls == 0,
			AllNulls: err == nil && nulls > 0 && nulls == stats.Rows,
		}
		least, hasLeast := parseBound(stats.Least[name], field.Type)
		greatest, hasGreatest := parseBound(stats.Greatest[name], field.Type)
		if hasLeast && hasGreatest {
			known.Bounded = true
			known.Min, known.Max = beforeCutting(least, greatest, field.Type)
		}
		entry.Summaries = entry.Summaries.With(i, field.Type, known)
	}
	return entry
}

// exactDigits is the precision that survives in a double, through which some writers take decimals.
const exactDigits = 15

func parseBound(raw json.RawMessage, t types.Type) (types.Value, bool) {
	text := string(raw)
	if text == "" || text == "null" || t.Kind == types.Binary || t.Kind == types.Decimal && t.Precision > exactDigits ||
		text[0] == '"' && json.Unmarshal(raw, &text) != nil {
		return types.Value{}, false
	}
	v, ok := dataset.ParseValue(text, t, time.UTC)
	return v, ok && !math.IsNaN(v.Float)
}

// wholeMinuteZonesFrom is the start of 1973, in microseconds. No zone's offset has had seconds since.
const wholeMinuteZonesFrom = 1096 * datetime.MicrosPerDay

// beforeCutting returns bounds of the values that a least and a greatest one may have been cut from.
func beforeCutting(least, greatest types.Value, t types.Type) (lo, hi types.Value) {
	switch t.Kind {
	case types.String: // a prefix, perhaps with a character added that was meant to be the greatest
		greatest.Str = strings.TrimRight(greatest.Str, "\x7f"+string(utf8.RuneError)) + "\xff"
	case types.Timestamp, types.TimestampNTZ: // whole milliseconds
		greatest.Int = min(greatest.Int, math.MaxInt64-999) + 999
	default: // Other types are not cut.
	}
	if t.Kind == types.Timestamp { // Delta Lake 3 writes a local time, and an offset without its seconds.
		minute := time.Minute.Microseconds()
		if least.Int < wholeMinuteZonesFrom {
			least.Int = max(least.Int, math.MinInt64+minute) - minute
		}
		if greatest.Int < wholeMinuteZonesFrom {
			greatest.Int += minute
		}
	}
	return least, greatest
}
