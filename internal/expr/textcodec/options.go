// Package textcodec converts between typed values and the text of JSON and CSV, as Spark does. The functions
// from_json, to_csv and their like share it with the file formats.
package textcodec

import (
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Options are those of from_json, to_json and schema_of_json.
type Options struct {
	Patterns      map[types.Kind]string // of the datetime kinds that were given one
	zone          *time.Location
	corruptColumn string
	FailFast      bool
	NonNumbers    bool
	ignoreNulls   bool
}

// DefaultOptions returns the options of a call that gives none.
func DefaultOptions(env expr.Env) Options {
	return Options{
		Patterns:      map[types.Kind]string{},
		zone:          env.Location(),
		corruptColumn: "_corrupt_record",
		NonNumbers:    true,
		ignoreNulls:   !env.KeepNullFields,
	}
}

// BooleanOption reads the value of an option that is true or false.
func BooleanOption(key, value string) (bool, error) {
	flag, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return false, sqlerr.InvalidOptionsNonBoolean.New("the option %s must be true or false, not %.200q", key, value)
	}
	return flag, nil
}

// SetJSON sets an option of JSON, whose key is in lower case.
func (o *Options) SetJSON(key, value string) (err error) {
	switch key {
	case "allownonnumericnumbers":
		o.NonNumbers, err = BooleanOption(key, value)
	case "ignorenullfields":
		o.ignoreNulls, err = BooleanOption(key, value)
	default:
		err = o.SetShared(key, value)
	}
	return err
}

// SetShared sets an option that CSV has too.
func (o *Options) SetShared(key, value string) (err error) {
	switch key {
	case "dateformat":
		o.Patterns[types.Date] = value
	case "timestampformat":
		o.Patterns[types.Timestamp] = value
	case "timestampntzformat":
		o.Patterns[types.TimestampNTZ] = value
	case "timezone":
		o.zone, err = datetime.LoadZone(value)
	case "columnnameofcorruptrecord":
		o.corruptColumn = value
	case "mode":
		o.FailFast = strings.EqualFold(value, "FAILFAST")
		if strings.EqualFold(value, "DROPMALFORMED") {
			return sqlerr.ParseModeUnsupported.New("a function cannot drop rows; use the mode PERMISSIVE or FAILFAST")
		}
	default:
		return sqlerr.Unsupported("the option %s", key)
	}
	return err
}

// timeParser returns a parser for some kinds. A pattern of any other kind is not even checked.
func (o *Options) timeParser(kinds ...types.Kind) (datetime.FieldParser, error) {
	patterns := map[types.Kind]string{}
	for _, kind := range kinds {
		if pattern, ok := o.Patterns[kind]; ok {
			patterns[kind] = pattern
		}
	}
	return datetime.NewFieldParser(patterns, o.zone)
}

// CSVOptions share those of times and of malformed records with JSON.
type CSVOptions struct {
	Options
	csvtext.Syntax
	PreferDate bool
}

// IsNoRecord reports whether a line is empty or a comment.
func (o *CSVOptions) IsNoRecord(text string) bool {
	return text == "" || text[0] == o.Comment && o.Comment != 0
}
