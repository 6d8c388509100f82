package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
)

// A parser checks the text of a setting, and returns what stores its value.
type parser func(text string) (store func(*Values), err *sqlerr.Error)

// A reader turns text into one type of value. Its error says what the text should have been.
type reader[T any] func(text string) (T, *sqlerr.Error)

func field[T any](place func(*Values) *T, read reader[T]) parser {
	return func(text string) (func(*Values), *sqlerr.Error) {
		value, err := read(strings.TrimSpace(text))
		return func(v *Values) { *place(v) = value }, err
	}
}

// checked is the parser of a setting that is used as text, and has no field in Values.
func checked(check func(text string) *sqlerr.Error) parser {
	return func(text string) (func(*Values), *sqlerr.Error) {
		return func(*Values) {}, check(strings.TrimSpace(text))
	}
}

func folder(text string) *sqlerr.Error {
	if strings.Contains(text, "${") {
		return sqlerr.Unsupported("a variable in it; spell the folder out")
	}
	return nil
}

func pattern(text string) *sqlerr.Error {
	if _, err := regexp.Compile(text); err != nil {
		return invalid(sqlerr.InvalidConfValueTypeMismatch, "a regular expression without lookaround or backreferences")
	}
	return nil
}

func fixed[T any](read reader[T]) reader[Tunable[T]] {
	return func(text string) (Tunable[T], *sqlerr.Error) {
		value, err := read(text)
		return Tunable[T]{Value: value, Fixed: true}, err
	}
}

func invalid(condition sqlerr.Condition, wanted string) *sqlerr.Error {
	return condition.New("it must be %s", wanted)
}

func boolean(text string) (bool, *sqlerr.Error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, invalid(sqlerr.InvalidConfValueTypeMismatch, "true or false")
	}
	return strings.EqualFold(text, "true"), nil
}

func isFalse(text string) (bool, *sqlerr.Error) {
	value, err := boolean(text)
	return !value, err
}

func wholeNumber(text string) (int, *sqlerr.Error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, invalid(sqlerr.InvalidConfValueTypeMismatch, "a whole number")
	}
	return n, nil
}

func count(text string) (int, *sqlerr.Error) { return intFrom(0, text) }

func countOrOff(text string) (int, *sqlerr.Error) { return intFrom(-1, text) }

func positiveInt(text string) (int, *sqlerr.Error) { return intFrom(1, text) }

func intFrom(least int64, text string) (int, *sqlerr.Error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, invalid(sqlerr.InvalidConfValueTypeMismatch, "a whole number that fits an INT")
	}
	if n < least {
		return 0, invalid(sqlerr.InvalidConfValueRequirement, fmt.Sprint("at least ", least))
	}
	return int(n), nil
}

func factor(text string) (float64, *sqlerr.Error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !(f >= 0) {
		return 0, invalid(sqlerr.InvalidConfValueTypeMismatch, "a number that is not negative")
	}
	return f, nil
}

func size(text string) (int64, *sqlerr.Error) {
	n, err := memory.ParseSize(text)
	if err != nil || n < 0 {
		return 0, invalid(sqlerr.InvalidConfValueTypeMismatch, "a whole number and a unit, such as 64MB")
	}
	return n, nil
}

// sizeOrOff reads a size in bytes. Every negative size means off, and reads as -1.
func sizeFrom(least int64) reader[int64] {
	return func(text string) (int64, *sqlerr.Error) {
		bytes, err := size(text)
		if err == nil && bytes < least {
			return 0, invalid(sqlerr.InvalidConfValueRequirement, "at least "+memory.FormatSize(least))
		}
		return bytes, err
	}
}

func sizeOrOff(text string) (int64, *sqlerr.Error) {
	n, err := memory.ParseSize(text)
	if err != nil {
		return 0, invalid(sqlerr.InvalidConfValueTypeMismatch, "a whole number and a unit, such as 64MB, or -1")
	}
	return max(n, -1), nil
}

func oneOf[T ~string](options ...T) reader[T] {
	return func(text string) (T, *sqlerr.Error) {
		value := T(strings.ToLower(text))
		if !slices.Contains(options, value) {
			return "", invalid(sqlerr.InvalidConfValueOutOfRangeOfOptions, fmt.Sprint("one of ", options))
		}
		return value, nil
	}
}

func codec(text string) (string, *sqlerr.Error) {
	switch strings.ToLower(text) {
	case "none":
		return "uncompressed", nil
	case "lz4", "lz4_raw", "lzo", "brotli":
		return "", sqlerr.Unsupported("writing that codec; use snappy, zstd, gzip or uncompressed")
	}
	return oneOf("snappy", "zstd", "gzip", "uncompressed")(text)
}

func zone(text string) (*time.Location, *sqlerr.Error) {
	location, err := datetime.LoadZone(text)
	if err != nil {
		return nil, invalid(sqlerr.InvalidConfValueTimeZone, "a region such as Europe/Helsinki, or an offset such as +02:00")
	}
	return location, nil
}
