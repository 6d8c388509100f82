package lake

import (
	"strconv"
	"strings"
)

// A Count is an optional total in a log's JSON, which writers give as a number or as a string. Anything else is 0.
type Count int64

// UnmarshalJSON implements json.Unmarshaler.
func (c *Count) UnmarshalJSON(text []byte) error {
	if n, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64); err == nil {
		*c = Count(n)
	}
	return nil
}
