package dataset

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// nullPartition is the folder value for NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// FolderName returns Spark's name for the folder of a column's value, which is NULL if it is empty.
// It is one name, whatever they hold.
func FolderName(column, value string) string {
	column = escape(column)
	if strings.HasPrefix(column, ".") { // Readers would skip it as hidden.
		column = "%2E" + column[1:]
	}
	value = escape(value)
	if strings.HasSuffix(value, "._COPYING_") { // Likewise.
		value = strings.TrimSuffix(value, "_") + "%5F"
	}
	return column + "=" + cmp.Or(value, nullPartition)
}

func escape(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7F{[]^", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// unescape undoes %XX escapes, each of which is one character. Any other percent sign stands for itself.
func unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if code, err := hex.DecodeString(after[:min(2, len(after))]); err == nil && len(code) == 1 {
			out.WriteRune(rune(code[0]))
			text = after[2:]
		} else {
			out.WriteByte('%')
			text = after
		}
	}
}

// inferPartitionType returns the first of Spark's candidates that the escaped value is one of.
func inferPartitionType(raw string) types.Type {
	if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		if n == int64(int32(n)) {
			return types.Of(types.Int)
		}
		return types.Of(types.Long)
	}
	if s, ok := decimal.Scan(raw); ok && len(s.Fraction) <= s.Exponent {
		if whole, ok := s.Unscaled(0); ok {
			return types.DecimalOf(max(whole.Digits(), 1), 0)
		}
	}
	_, isDouble := parseFloat(raw, 64)
	switch text := unescape(raw); {
	case isDouble:
		return types.Of(types.Double)
	case hasLayout(text, time.DateTime) || hasLayout(text, time.DateTime+".0"):
		return types.Of(types.Timestamp)
	case hasLayout(raw, time.DateOnly):
		return types.Of(types.Date)
	case raw == nullPartition:
		return types.Of(types.Null)
	}
	return types.Of(types.String)
}

// hasLayout checks the length too, as time.Parse also takes short hours and any fraction.
func hasLayout(text, layout string) bool {
	_, err := time.Parse(layout, text)
	return err == nil && len(text) == len(layout)
}

// widerPartitionType returns a type that holds the values of both without loss, which may be STRING.
func widerPartitionType(a, b types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case b.Kind == types.Decimal && a.Kind != types.Null:
		digits := map[types.Kind]uint8{types.Int: 10, types.Long: 20, types.Decimal: a.Precision}[a.Kind]
		return types.DecimalOf(int(max(digits, b.Precision)), 0)
	case a.Kind == b.Kind, a.Kind == types.Null, a.Kind == types.Int && b.IsNumeric(), a.IsDatetime():
		return b
	}
	return types.Of(types.String)
}

// parseFloat takes the decimal forms that Java does, with their suffixes.
func parseFloat(text string, bits int) (float64, bool) {
	if name := strings.TrimLeft(text, "+-"); name != "NaN" && name != "Infinity" {
		text = strings.TrimSpace(text)
		if text != "" && strings.ContainsAny(text[len(text)-1:], "dDfF") {
			text = text[:len(text)-1]
		}
		if _, ok := decimal.Scan(text); !ok {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(text, bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func parsePartitionValue(raw string, t types.Type, zone *time.Location) (types.Value, bool) {
	if raw == nullPartition || t.Kind == types.Null {
		return types.Value{Null: true}, !t.IsNested()
	}
	return ParseValue(unescape(raw), t, zone)
}

// ParseValue reads a value that is not NULL as folders and logs spell it.
func ParseValue(text string, t types.Type, zone *time.Location) (v types.Value, ok bool) {
	switch {
	case t.IsIntegral():
		n, err := strconv.ParseInt(text, 10, 8<<(t.Kind-types.Byte))
		v.Int = n
		ok = err == nil
	case t.IsFloating():
		v.Float, ok = parseFloat(text, 8*t.Layout().Width())
	case t.IsInterval():
		v.Int, ok = datetime.ParseInterval(text, t)
	case t.Kind == types.String || t.Kind == types.Binary:
		v.Str = text
		ok = true
	case t.Kind == types.Boolean:
		v = types.BoolValue(strings.EqualFold(text, "true"))
		ok = v.Int == 1 || strings.EqualFold(text, "false")
	case t.Kind == types.Decimal:
		return parseDecimal(text, t)
	case t.Kind == types.Date:
		days, valid := datetime.ParseDate(text)
		v.Int = int64(days)
		ok = valid
	case t.Kind == types.Timestamp:
		v.Int, ok = datetime.ParseTimestamp(text, zone)
	case t.Kind == types.TimestampNTZ:
		v.Int, ok = datetime.ParseTimestampNTZ(text)
	}
	return v, ok
}

func parseDecimal(text string, t types.Type) (types.Value, bool) {
	unscaled, err := decimal.Parse(text, int(t.Scale))
	ok := err == nil && unscaled.FitsPrecision(int(t.Precision))
	if t.Layout() == types.Int64Layout {
		return types.Value{Int: int64(unscaled.Lo)}, ok
	}
	return types.Value{Wide: unscaled}, ok
}
