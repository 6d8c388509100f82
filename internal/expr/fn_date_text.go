package expr

import (
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// defaultTimestampPattern is that of unix_timestamp and from_unixtime.
const defaultTimestampPattern = "yyyy-MM-dd HH:mm:ss"

// dateTextFunctions format and parse with patterns.
func dateTextFunctions(d Dialect) []function {
	return []function{
		{
			name: "date_format", doc: "date_format(timestamp, pattern) spells the timestamp in a pattern such as 'yyyy-MM-dd HH:mm'.",
			params: []param{timestampParam, stringParam}, result: types.String,
			fails:  failsUnlessPrepared(1, datetime.NewFormat),
			kernel: dateFormatKernel, precheck: checksConstant(datetime.NewFormat),
		},
		{
			name: "from_unixtime", doc: "from_unixtime(n[, pattern]) spells the time n seconds after 1970-01-01 00:00 UTC.",
			params: []param{longParam, stringParam}, optional: 1,
			expand: func(args []*Expr) (*Expr, error) {
				instant, err := d.Call("timestamp_seconds", args[0])
				if err != nil {
					return nil, err
				}
				return d.Call("date_format", instant, patternOrDefault(args))
			},
		},
		d.timestampParser("to_timestamp", types.Timestamp, ExplicitCast, "to_timestamp_ltz"),
		d.timestampParser("to_timestamp_ntz", types.TimestampNTZ, ExplicitCast),
		d.timestampParser("try_to_timestamp", types.Timestamp, TryCast),
		d.dateParser("to_date", "to_timestamp", ExplicitCast),
		d.dateParser("try_to_date", "try_to_timestamp", TryCast),
		{
			name: "unix_timestamp", aliases: []string{"to_unix_timestamp"},
			doc:    "unix_timestamp([x[, pattern]]) is the seconds from 1970-01-01 00:00 UTC to x, or to the start of the query.",
			params: []param{parsedParam.uncast(), stringParam.uncast()}, optional: 2,
			result: types.Long, expand: d.expandUnixTimestamp,
			kernel: total1(func(micros int64) int64 { return micros / datetime.MicrosPerSecond }),
		},
	}
}

// parsedParam is what the parsing functions take. They ignore their pattern unless it is a string.
var parsedParam = param{types.String, types.Date, types.Timestamp, types.TimestampNTZ}

func patternOrDefault(args []*Expr) *Expr {
	if len(args) == 2 {
		return args[1]
	}
	return stringLiteral(defaultTimestampPattern)
}

func dateFormatKernel(_ *Expr, env Env) (kernel, error) {
	patterns := prepared[*datetime.Pattern]{prepare: datetime.NewFormat}
	return func(f *frame) (*vector.Vector, error) {
		micros, text := operandOf[int64](f.args[0]), operandOf[string](f.args[1])
		return eachText(f, func(dst []byte, row int) ([]byte, error) {
			pattern, err := patterns.of(text.at(row))
			if err != nil {
				return nil, err
			}
			return pattern.Append(dst, micros.at(row), env.Zone)
		})
	}, nil
}

func parserDoc(name string, kind types.Kind, mode CastMode) string {
	doc := name + "(s[, pattern]) reads a " + types.Of(kind).SQL() + " in the pattern, or as CAST does"
	if mode == TryCast {
		return doc + ", and is NULL for text that does not match."
	}
	return doc + "."
}

func (d Dialect) timestampParser(name string, kind types.Kind, mode CastMode, aliases ...string) function {
	strict := func(e *Expr) bool { return mode != TryCast && e.Dialect == ANSI }
	return function{
		name: name, aliases: aliases, doc: parserDoc(name, kind, mode),
		params: []param{anyParam, stringParam}, optional: 1, result: kind, addsNulls: true,
		expand: func(args []*Expr) (*Expr, error) {
			if len(args) == 1 || args[0].Type.Kind == types.Date {
				return d.Cast(args[0], types.Of(kind), mode)
			}
			parsed, ok := parsedParam.cast(d, args[0])
			if !ok {
				return nil, wrongArgument(name, 0, parsedParam.String(), args[0])
			}
			args[0] = parsed
			if parsed.Type.Kind != types.String { // The pattern is not used, so it may be NULL.
				args[1] = stringLiteral(defaultTimestampPattern)
			}
			return nil, nil
		},
		legacy: differs, precheck: checksConstant(datetime.NewParser),
		fails: func(e *Expr) bool { return strict(e) || failsUnlessPrepared(1, datetime.NewParser)(e) },
		kernel: func(e *Expr, env Env) (kernel, error) {
			if e.Args[0].Type.Kind != types.String { // Spark keeps the count, whichever kind of timestamp it is.
				return total1(func(micros int64) int64 { return micros })(e, env)
			}
			return liftPrepared(1, datetime.NewParser, func(s string, pattern *datetime.Pattern) (int64, error) {
				return parseTimestamp(s, pattern, kind, strict(e), env.Zone)
			})(e, env)
		},
	}
}

func parseTimestamp(s string, pattern *datetime.Pattern, kind types.Kind, strict bool, zone *time.Location) (micros int64, err error) {
	var ok bool
	if kind == types.TimestampNTZ {
		micros, ok, err = pattern.ParseWall(s)
	} else {
		micros, ok, err = pattern.Parse(s, zone)
	}
	switch {
	case ok || err != nil:
		return micros, err
	case !strict:
		return 0, errNull
	}
	return 0, sqlerr.CannotParseTimestamp.New(
		"%.200q is not a time in the pattern %q; use try_to_timestamp or try_to_date to get NULL instead", s, pattern)
}

func (d Dialect) dateParser(name, timestampParser string, mode CastMode) function {
	return function{
		name: name, doc: parserDoc(name, types.Date, mode), params: []param{parsedParam, stringParam}, optional: 1,
		expand: func(args []*Expr) (_ *Expr, err error) {
			if len(args) == 2 {
				if args[0], err = d.Call(timestampParser, args...); err != nil {
					return nil, err
				}
			}
			return d.Cast(args[0], types.Of(types.Date), mode)
		},
	}
}

// expandUnixTimestamp reduces every form to that of one timestamp.
func (d Dialect) expandUnixTimestamp(args []*Expr) (*Expr, error) {
	var instant *Expr
	var err error
	switch {
	case len(args) == 0:
		instant, err = d.Call("current_timestamp")
	case len(args) == 2 || args[0].Type.Kind == types.String || args[0].Type.Kind == types.Date:
		instant, err = d.Call("to_timestamp", args[0], patternOrDefault(args))
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return d.Call("unix_timestamp", instant)
}
