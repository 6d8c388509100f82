package datefn

import (
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// defaultTimestampPattern is that of unix_timestamp and from_unixtime.
const defaultTimestampPattern = "yyyy-MM-dd HH:mm:ss"

// dateTextFunctions format and parse with patterns.
func dateTextFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:     "date_format",
			Doc:      "date_format(timestamp, pattern) spells the timestamp in a pattern such as 'yyyy-MM-dd HH:mm'.",
			Params:   []expr.Param{expr.TimestampParam, expr.StringParam},
			Result:   types.String,
			Fails:    define.FailsUnlessPrepared(1, datetime.NewFormat),
			Kernel:   dateFormatKernel,
			Precheck: define.ChecksConstant(datetime.NewFormat),
		},
		{
			Name:     "from_unixtime",
			Title:    expr.Title{Defaults: map[int]string{2: defaultTimestampPattern}},
			Doc:      "from_unixtime(n[, pattern]) spells the time n seconds after 1970-01-01 00:00 UTC.",
			Params:   []expr.Param{expr.LongParam, expr.StringParam},
			Optional: 1,
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				instant, err := b.Call("timestamp_seconds", args[0])
				if err != nil {
					return nil, err
				}
				return b.Call("date_format", instant, patternOrDefault(args))
			},
		},
		timestampParser("to_timestamp", types.Timestamp, expr.ExplicitCast, "to_timestamp_ltz"),
		timestampParser("to_timestamp_ntz", types.TimestampNTZ, expr.ExplicitCast),
		timestampParser("try_to_timestamp", types.Timestamp, expr.TryCast),
		dateParser("to_date", "to_timestamp", expr.ExplicitCast),
		dateParser("try_to_date", "try_to_timestamp", expr.TryCast),
		{
			Name: "unix_timestamp",
			Title: expr.Title{
				Defaults: map[int]string{2: defaultTimestampPattern},
				Patterns: map[string]string{
					"unix_timestamp/0": "unix_timestamp(current_timestamp(), " + defaultTimestampPattern + ")",
				},
			},
			Aliases: []string{"to_unix_timestamp"},
			Doc: "unix_timestamp([x[, pattern]]) is the seconds from 1970-01-01 00:00 UTC to x, " +
				"or to the start of the query.",
			Params:    []expr.Param{parsedParam.Uncast(), expr.StringParam.Uncast()},
			Optional:  2,
			Result:    types.Long,
			ReadsZone: true,
			Expand:    expandUnixTimestamp,
			Kernel:    expr.Total1(func(micros int64) int64 { return micros / datetime.MicrosPerSecond }),
		},
	}
}

// parsedParam is what the parsing functions take. They ignore their pattern unless it is a string.
var parsedParam = expr.Param{types.String, types.Date, types.Timestamp, types.TimestampNTZ}

func patternOrDefault(args []*expr.Expr) *expr.Expr {
	if len(args) == 2 {
		return args[1]
	}
	return expr.StringLiteral(defaultTimestampPattern)
}

func dateFormatKernel(_ *expr.Expr, env expr.Env) (kernel.Func, error) {
	patterns := kernel.Prepared[*datetime.Pattern]{Prepare: datetime.NewFormat}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		micros := kernel.OperandOf[int64](f.Args[0])
		text := kernel.OperandOf[string](f.Args[1])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			pattern, err := patterns.Of(text.At(row))
			if err != nil {
				return nil, err
			}
			return pattern.Append(dst, micros.At(row), env.Zone)
		})
	}, nil
}

func parserDoc(name string, kind types.Kind, mode expr.CastMode) string {
	doc := name + "(s[, pattern]) reads a " + types.Of(kind).SQL() + " in the pattern, or as CAST does"
	if mode == expr.TryCast {
		return doc + ", and is NULL for text that does not match."
	}
	return doc + "."
}

func timestampParser(name string, kind types.Kind, mode expr.CastMode, aliases ...string) expr.Function {
	strict := func(e *expr.Expr) bool { return mode != expr.TryCast && e.Dialect == expr.ANSI }
	return expr.Function{
		Name:      name,
		Aliases:   aliases,
		Doc:       parserDoc(name, kind, mode),
		Params:    []expr.Param{expr.AnyParam, expr.StringParam},
		Optional:  1,
		Result:    kind,
		AddsNulls: true,
		Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
			if len(args) == 1 || args[0].Type.Kind == types.Date {
				return b.Cast(args[0], types.Of(kind), mode)
			}
			parsed, ok := parsedParam.Cast(b.Dialect, args[0])
			if !ok {
				return nil, expr.WrongArgument(name, 0, parsedParam.String(), args[0])
			}
			args[0] = parsed
			if parsed.Type.Kind != types.String { // The pattern is not used, so it may be NULL.
				args[1] = expr.StringLiteral(defaultTimestampPattern)
			}
			return nil, nil
		},
		Legacy:   expr.ReadsDialect,
		Precheck: define.ChecksConstant(datetime.NewParser),
		Fails:    func(e *expr.Expr) bool { return strict(e) || define.FailsUnlessPrepared(1, datetime.NewParser)(e) },
		Kernel: func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
			if e.Args[0].Type.Kind != types.String { // Spark keeps the count, whichever kind of timestamp it is.
				return expr.Total1(func(micros int64) int64 { return micros })(e, env)
			}
			return define.LiftPrepared(1, datetime.NewParser, func(s string, pattern *datetime.Pattern) (int64, error) {
				return parseTimestamp(s, pattern, kind, strict(e), env.Zone)
			})(e, env)
		},
	}
}

func parseTimestamp(
	s string, pattern *datetime.Pattern, kind types.Kind, strict bool, zone *time.Location,
) (micros int64, err error) {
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
		return 0, kernel.ErrNull
	}
	return 0, sqlerr.CannotParseTimestamp.New(
		"%.200q is not a time in the pattern %q; use try_to_timestamp or try_to_date to get NULL instead", s, pattern)
}

func dateParser(name, timestampParser string, mode expr.CastMode) expr.Function {
	return expr.Function{
		Name:     name,
		Doc:      parserDoc(name, types.Date, mode),
		Params:   []expr.Param{parsedParam, expr.StringParam},
		Optional: 1,
		Expand: func(b expr.Builder, args []*expr.Expr) (_ *expr.Expr, err error) {
			if len(args) == 2 {
				if args[0], err = b.Call(timestampParser, args...); err != nil {
					return nil, err
				}
			}
			return b.Cast(args[0], types.Of(types.Date), mode)
		},
	}
}

// expandUnixTimestamp reduces every form to that of one timestamp.
func expandUnixTimestamp(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	var instant *expr.Expr
	var err error
	switch {
	case len(args) == 0:
		instant, err = b.Call("current_timestamp")
	case len(args) == 2 || args[0].Type.Kind == types.String || args[0].Type.Kind == types.Date:
		instant, err = b.Call("to_timestamp", args[0], patternOrDefault(args))
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return b.Call("unix_timestamp", instant)
}
