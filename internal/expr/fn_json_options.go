package expr

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// jsonOptions are those of from_json, to_json and schema_of_json.
type jsonOptions struct {
	patterns      map[types.Kind]string // of the datetime kinds that were given one
	zone          *time.Location
	corruptColumn string
	failFast      bool
	nonNumbers    bool
	ignoreNulls   bool
}

func defaultJSONOptions(env Env) jsonOptions {
	return jsonOptions{
		patterns: map[types.Kind]string{}, zone: env.zone(), corruptColumn: "_corrupt_record",
		nonNumbers: true, ignoreNulls: !env.KeepNullFields,
	}
}

func jsonOptionsOf(name string, args []*Expr, index int, env Env) (jsonOptions, error) {
	o := defaultJSONOptions(env)
	err := eachOption("json", name, args, index, env, o.set)
	return o, err
}

// eachOption reads the constant map at an index of the arguments, if there is one.
// It passes on the format's honoured options, by their main names in lower case.
func eachOption(format, name string, args []*Expr, index int, env Env, set func(key, value string) error) error {
	if index >= len(args) {
		return nil
	}
	given, text := args[index], types.Of(types.String)
	if !given.IsConstant() || !given.Type.Equal(types.MapOf(text, text, true)) {
		return sqlerr.InvalidOptionsNonMapFunction.New("the options of `%s` must be a constant map of strings, as in map('mode', 'FAILFAST')", name).At(given.Span)
	}
	entries, err := Constant(given, env)
	if err != nil || entries.Null {
		return err
	}
	all := map[string]string{}
	var key string
	for i, part := range nested.All(given.Type, entries.Str) {
		if i == 0 {
			key = strings.ToLower(part.Str)
		} else {
			all[key] = part.Str
		}
	}
	kept, err := fileoption.Keep(format, fileoption.Function, all)
	if err != nil {
		return sqlerr.Locate(err, given.Span)
	}
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		if err := set(key, kept[key]); err != nil {
			return sqlerr.Locate(err, given.Span)
		}
	}
	return nil
}

func booleanOption(key, value string) (bool, error) {
	flag, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return false, sqlerr.InvalidOptionsNonBoolean.New("the option %s must be true or false, not %.200q", key, value)
	}
	return flag, nil
}

func (o *jsonOptions) set(key, value string) (err error) {
	switch key {
	case "allownonnumericnumbers":
		o.nonNumbers, err = booleanOption(key, value)
	case "ignorenullfields":
		o.ignoreNulls, err = booleanOption(key, value)
	default:
		err = o.setShared(key, value)
	}
	return err
}

// setShared sets an option that CSV has too.
func (o *jsonOptions) setShared(key, value string) (err error) {
	switch key {
	case "dateformat":
		o.patterns[types.Date] = value
	case "timestampformat":
		o.patterns[types.Timestamp] = value
	case "timestampntzformat":
		o.patterns[types.TimestampNTZ] = value
	case "timezone":
		o.zone, err = datetime.LoadZone(value)
	case "columnnameofcorruptrecord":
		o.corruptColumn = value
	case "mode":
		if o.failFast = strings.EqualFold(value, "FAILFAST"); strings.EqualFold(value, "DROPMALFORMED") {
			return sqlerr.ParseModeUnsupported.New("a function cannot drop rows; use the mode PERMISSIVE or FAILFAST")
		}
	default:
		return sqlerr.Unsupported("the option %s", key)
	}
	return err
}
