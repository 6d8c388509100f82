package datefn

import (
	"math"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// clockFunctions give the time of the query, which is the same for all of its rows.
func clockFunctions() []expr.Function {
	clock := func(name, doc string, kind types.Kind, value func(expr.Env) types.Value, aliases ...string) expr.Function {
		return expr.Function{
			Name:       name,
			Aliases:    aliases,
			Doc:        doc,
			Result:     kind,
			Value:      value,
			ReadsClock: kind != types.String,
		}
	}
	return []expr.Function{
		clock("current_timestamp", "current_timestamp() is the start of the query.", types.Timestamp,
			func(env expr.Env) types.Value { return types.Value{Int: env.Now} }, "now"),
		clock("localtimestamp", "localtimestamp() is the start of the query, as the session's clocks show it.",
			types.TimestampNTZ,
			func(env expr.Env) types.Value { return types.Value{Int: datetime.ToWall(env.Now, env.Zone)} }),
		clock("current_date", "current_date() is the date at the start of the query.", types.Date,
			func(env expr.Env) types.Value {
				return types.Value{Int: int64(datetime.DateOf(datetime.ToWall(env.Now, env.Zone)))}
			}, "curdate"),
		clock("current_timezone", "current_timezone() is the session's time zone.", types.String,
			func(env expr.Env) types.Value { return types.Value{Str: env.Zone.String()} }),
	}
}

// epochFunctions convert to and from counts since 1970, and between zones.
func epochFunctions() []expr.Function {
	unix := func(name, units string, size int64) expr.Function {
		return expr.Function{
			Name:    name,
			Doc:     name + "(timestamp) is the whole " + units + " since 1970-01-01 00:00 UTC.",
			Params:  []expr.Param{expr.AnyParam},
			Resolve: withoutCast(name, types.Long, types.Timestamp),
			Kernel:  expr.Total1(func(micros int64) int64 { return datetime.FloorDiv(micros, size) }),
		}
	}
	fromUnix := func(name, units string, size int64) expr.Function {
		return expr.Function{
			Name:    name,
			Doc:     name + "(n) is n " + units + " after 1970-01-01 00:00 UTC.",
			Params:  []expr.Param{expr.AnyParam},
			Resolve: withoutCast(name, types.Timestamp, types.Long, types.Int, types.Short, types.Byte),
			Fails:   expr.MayFail,
			Kernel:  expr.Lift1(func(n int64) (int64, error) { return kernel.AddMicros(0, n, size) }),
		}
	}
	shift := func(name, doc string, convert func(int64, *time.Location) int64) expr.Function {
		move := func(x int64, zone *time.Location) (int64, error) { return convert(x, zone), nil }
		return expr.Function{
			Name:     name,
			Doc:      doc,
			Params:   []expr.Param{expr.TimestampParam, expr.StringParam},
			Result:   types.Timestamp,
			Fails:    define.FailsUnlessPrepared(1, datetime.LoadZone),
			Kernel:   define.LiftPrepared(1, datetime.LoadZone, move),
			Precheck: define.ChecksConstant(datetime.LoadZone),
		}
	}
	same := expr.Total1(func(days int32) int32 { return days })
	return []expr.Function{
		unix("unix_seconds", "seconds", datetime.MicrosPerSecond),
		unix("unix_millis", "milliseconds", datetime.MicrosPerMilli),
		unix("unix_micros", "microseconds", 1),
		fromUnix("timestamp_millis", "milliseconds", datetime.MicrosPerMilli),
		fromUnix("timestamp_micros", "microseconds", 1),
		{
			Name:      "timestamp_seconds",
			Doc:       "timestamp_seconds(x) is x seconds after 1970-01-01 00:00 UTC.",
			Params:    []expr.Param{expr.NumericParam},
			Result:    types.Timestamp,
			AddsNulls: true,
			Fails:     expr.MayFail,
			Kernel:    timestampSecondsKernel,
		},
		{
			Name:    "unix_date",
			Doc:     "unix_date(date) is the days since 1970-01-01.",
			Params:  []expr.Param{expr.AnyParam},
			Resolve: withoutCast("unix_date", types.Int, types.Date),
			Kernel:  same,
		},
		{
			Name:   "date_from_unix_date",
			Doc:    "date_from_unix_date(n) is n days after 1970-01-01.",
			Params: []expr.Param{expr.IntParam},
			Result: types.Date,
			Kernel: same,
		},
		shift("from_utc_timestamp",
			"from_utc_timestamp(timestamp, zone) moves the timestamp ahead by the zone's offset.", datetime.ToWall),
		shift("to_utc_timestamp", "to_utc_timestamp(timestamp, zone) undoes from_utc_timestamp.", datetime.FromWall),
		{
			Name: "convert_timezone",
			Title: expr.Title{Patterns: map[string]string{
				"convert_timezone/2": "convert_timezone(current_timezone(), %, %)",
			}},
			Doc: "convert_timezone([from, ]to, timestamp_ntz) is what one zone's clocks show when another's, " +
				"or the session's, show that.",
			Params:   []expr.Param{expr.StringParam, expr.AnyParam, expr.AnyParam},
			Optional: 1,
			Fails:    expr.MayFail,
			Resolve:  resolveConvertTimezone,
			Kernel:   convertTimezoneKernel,
		},
	}
}

// withoutCast is the Resolver of a function whose argument must already be of one of the kinds.
// Its kernel reads the first.
func withoutCast(name string, result types.Kind, kinds ...types.Kind) expr.Resolver {
	return func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
		if kind := args[0].Type.Kind; kind != types.Null && !slices.Contains(kinds, kind) {
			return types.Type{}, expr.WrongArgument(name, 0, expr.Param(kinds).String(), args[0])
		}
		args[0] = expr.Coerce(args[0], types.Of(kinds[0]))
		return types.Of(result), nil
	}
}

func timestampSecondsKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	if e.Args[0].Type.IsFloating() {
		return func(f *kernel.Frame) (*vector.Vector, error) {
			seconds := kernel.RealOperand(f.Arena, f.Args[0])
			return kernel.EachRow(f, func(row int) (int64, error) {
				if x := seconds.At(row); !math.IsNaN(x) && !math.IsInf(x, 0) {
					return kernel.Saturate(x * datetime.MicrosPerSecond), nil
				}
				return 0, kernel.ErrNull
			})
		}, nil
	}
	scale := int(e.Args[0].Type.Scale)
	return expr.Exact1(func(seconds decimal.Int128) (decimal.Int128, error) {
		micros, ok := seconds.Rescale(scale, 6)
		if !ok || !micros.IsInt64() {
			return micros, kernel.TimestampOverflow()
		}
		if back, _ := micros.Rescale(6, scale); back != seconds {
			return micros, sqlerr.ArithmeticOverflow.New(
				"%s seconds is finer than a timestamp; round it to 6 places", seconds.Append(nil, scale))
		}
		return micros, nil
	})(e, env)
}

func resolveConvertTimezone(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	params := append(slices.Repeat([]expr.Param{expr.StringParam}, len(args)-1), expr.Param{types.TimestampNTZ})
	err := expr.CastArguments(d, "convert_timezone", params, args)
	return types.Of(types.TimestampNTZ), err
}

// A zoneArgument reads the zone that an argument names for each row, or stands for one zone if there is no such
// argument.
type zoneArgument struct {
	index    int
	fallback *time.Location
	zones    kernel.Prepared[*time.Location]
}

func newZoneArgument(index int, fallback *time.Location) *zoneArgument {
	return &zoneArgument{
		index:    index,
		fallback: fallback,
		zones:    kernel.Prepared[*time.Location]{Prepare: datetime.LoadZone},
	}
}

func (z *zoneArgument) at(f *kernel.Frame, row int) (*time.Location, error) {
	if z.index < 0 || z.index >= len(f.Args) {
		return z.fallback, nil
	}
	return z.zones.Of(kernel.OperandOf[string](f.Args[z.index]).At(row))
}

func convertTimezoneKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	last := len(e.Args) - 1
	sources := newZoneArgument(last-2, env.Zone)
	targets := newZoneArgument(last-1, nil)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		wall := kernel.OperandOf[int64](f.Args[last])
		return kernel.EachRow(f, func(row int) (int64, error) {
			source, err := sources.at(f, row)
			if err != nil {
				return 0, err
			}
			target, err := targets.at(f, row)
			if err != nil {
				return 0, err
			}
			return datetime.ToWall(datetime.FromWall(wall.At(row), source), target), nil
		})
	}, nil
}
