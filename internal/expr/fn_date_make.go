package expr

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// clockFunctions give the time of the query, which is the same for all of its rows.
func clockFunctions() []function {
	clock := func(name, doc string, kind types.Kind, value func(Env) types.Value, aliases ...string) function {
		return function{name: name, aliases: aliases, doc: doc, result: kind, form: func(c *compiler, e *Expr) (Evaluator, error) {
			return newConstant(e.Type, value(c.env)), nil
		}}
	}
	return []function{
		clock("current_timestamp", "current_timestamp() is the start of the query.", types.Timestamp,
			func(env Env) types.Value { return types.Value{Int: env.Now} }, "now"),
		clock("localtimestamp", "localtimestamp() is the start of the query, as the session's clocks show it.", types.TimestampNTZ,
			func(env Env) types.Value { return types.Value{Int: datetime.ToWall(env.Now, env.Zone)} }),
		clock("current_date", "current_date() is the date at the start of the query.", types.Date,
			func(env Env) types.Value {
				return types.Value{Int: int64(datetime.DateOf(datetime.ToWall(env.Now, env.Zone)))}
			}, "curdate"),
		clock("current_timezone", "current_timezone() is the session's time zone.", types.String,
			func(env Env) types.Value { return types.Value{Str: env.Zone.String()} }),
	}
}

// epochFunctions convert to and from counts since 1970, and between zones.
func epochFunctions(d Dialect) []function {
	unix := func(name, units string, size int64) function {
		return function{
			name: name, doc: name + "(timestamp) is the whole " + units + " since 1970-01-01 00:00 UTC.", params: []param{anyParam},
			resolve: withoutCast(name, types.Long, types.Timestamp), kernel: total1(func(micros int64) int64 { return datetime.FloorDiv(micros, size) }),
		}
	}
	fromUnix := func(name, units string, size int64) function {
		return function{
			name: name, doc: name + "(n) is n " + units + " after 1970-01-01 00:00 UTC.", params: []param{anyParam},
			resolve: withoutCast(name, types.Timestamp, types.Long, types.Int, types.Short, types.Byte),
			fails:   mayFail, kernel: lift1(func(n int64) (int64, error) { return addMicros(0, n, size) }),
		}
	}
	shift := func(name, doc string, convert func(int64, *time.Location) int64) function {
		move := func(x int64, zone *time.Location) (int64, error) { return convert(x, zone), nil }
		return function{
			name: name, doc: doc, params: []param{timestampParam, stringParam}, result: types.Timestamp,
			fails:  failsUnlessPrepared(1, datetime.LoadZone),
			kernel: liftPrepared(1, datetime.LoadZone, move), precheck: checksConstant(datetime.LoadZone),
		}
	}
	same := total1(func(days int32) int32 { return days })
	return []function{
		unix("unix_seconds", "seconds", datetime.MicrosPerSecond),
		unix("unix_millis", "milliseconds", datetime.MicrosPerMilli),
		unix("unix_micros", "microseconds", 1),
		fromUnix("timestamp_millis", "milliseconds", datetime.MicrosPerMilli),
		fromUnix("timestamp_micros", "microseconds", 1),
		{
			name: "timestamp_seconds", doc: "timestamp_seconds(x) is x seconds after 1970-01-01 00:00 UTC.",
			params: []param{numericParam}, result: types.Timestamp, addsNulls: true, fails: mayFail, kernel: timestampSecondsKernel,
		},
		{
			name: "unix_date", doc: "unix_date(date) is the days since 1970-01-01.",
			params: []param{anyParam}, resolve: withoutCast("unix_date", types.Int, types.Date), kernel: same,
		},
		{name: "date_from_unix_date", doc: "date_from_unix_date(n) is n days after 1970-01-01.", params: []param{intParam}, result: types.Date, kernel: same},
		shift("from_utc_timestamp", "from_utc_timestamp(timestamp, zone) moves the timestamp ahead by the zone's offset.", datetime.ToWall),
		shift("to_utc_timestamp", "to_utc_timestamp(timestamp, zone) undoes from_utc_timestamp.", datetime.FromWall),
		{
			name: "convert_timezone", doc: "convert_timezone([from, ]to, timestamp_ntz) is what one zone's clocks show when another's, or the session's, show that.",
			params: []param{stringParam, anyParam, anyParam}, optional: 1, fails: mayFail,
			resolve: d.resolveConvertTimezone, kernel: convertTimezoneKernel,
		},
	}
}

// withoutCast is the resolve of a function whose argument must already be of one of the kinds. Its kernel reads the first.
func withoutCast(name string, result types.Kind, kinds ...types.Kind) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		if kind := args[0].Type.Kind; kind != types.Null && !slices.Contains(kinds, kind) {
			return types.Type{}, wrongArgument(name, 0, param(kinds).String(), args[0])
		}
		args[0] = Coerce(args[0], types.Of(kinds[0]))
		return types.Of(result), nil
	}
}

func timestampSecondsKernel(e *Expr, env Env) (kernel, error) {
	if e.Args[0].Type.IsFloating() {
		return func(f *frame) (*vector.Vector, error) {
			seconds := realOperand(f.arena, f.args[0])
			return eachRow(f, func(row int) (int64, error) {
				if x := seconds.at(row); !math.IsNaN(x) && !math.IsInf(x, 0) {
					return saturate(x * datetime.MicrosPerSecond), nil
				}
				return 0, errNull
			})
		}, nil
	}
	scale := int(e.Args[0].Type.Scale)
	return exact1(func(seconds decimal.Int128) (decimal.Int128, error) {
		micros, ok := seconds.Rescale(scale, 6)
		if !ok || !micros.IsInt64() {
			return micros, timestampOverflow()
		}
		if back, _ := micros.Rescale(6, scale); back != seconds {
			return micros, sqlerr.ArithmeticOverflow.New("%s seconds is finer than a timestamp; round it to 6 places", seconds.Append(nil, scale))
		}
		return micros, nil
	})(e, env)
}

func (d Dialect) resolveConvertTimezone(args []*Expr) (types.Type, error) {
	typed := function{params: append(slices.Repeat([]param{stringParam}, len(args)-1), param{types.TimestampNTZ})}
	cast, err := typed.castArguments(d, "convert_timezone", args)
	copy(args, cast)
	return types.Of(types.TimestampNTZ), err
}

// A zoneArgument reads the zone that an argument names for each row, or stands for one zone if there is no such argument.
type zoneArgument struct {
	index    int
	fallback *time.Location
	zones    prepared[*time.Location]
}

func newZoneArgument(index int, fallback *time.Location) *zoneArgument {
	return &zoneArgument{index: index, fallback: fallback, zones: prepared[*time.Location]{prepare: datetime.LoadZone}}
}

func (z *zoneArgument) at(f *frame, row int) (*time.Location, error) {
	if z.index < 0 || z.index >= len(f.args) {
		return z.fallback, nil
	}
	return z.zones.of(operandOf[string](f.args[z.index]).at(row))
}

func convertTimezoneKernel(e *Expr, env Env) (kernel, error) {
	last := len(e.Args) - 1
	sources, targets := newZoneArgument(last-2, env.Zone), newZoneArgument(last-1, nil)
	return func(f *frame) (*vector.Vector, error) {
		wall := operandOf[int64](f.args[last])
		return eachRow(f, func(row int) (int64, error) {
			source, err := sources.at(f, row)
			if err != nil {
				return 0, err
			}
			target, err := targets.at(f, row)
			if err != nil {
				return 0, err
			}
			return datetime.ToWall(datetime.FromWall(wall.at(row), source), target), nil
		})
	}, nil
}

// dateMakingFunctions put dates, timestamps and intervals together from their fields.
func dateMakingFunctions() []function {
	functions := []function{
		{
			name: "make_date", doc: "make_date(year, month, day) is that date.",
			params: []param{intParam, intParam, intParam}, result: types.Date, fails: mayFail, kernel: lift3(makeDate), legacy: givesNull,
		},
		{
			name: "make_ym_interval", doc: "make_ym_interval([years[, months]]) is that interval.",
			params: []param{intParam, intParam}, optional: 2, resolve: resultType(defaultType(types.YearMonthInterval)),
			fails: mayFail, kernel: makeInterval(12, 1),
		},
		{
			name: "make_dt_interval", doc: "make_dt_interval([days[, hours[, minutes[, seconds]]]]) is that interval.",
			params: []param{intParam, intParam, intParam, numericParam}, optional: 4, resolve: withSeconds(3, defaultType(types.DayTimeInterval)),
			fails: mayFail, kernel: makeInterval(datetime.MicrosPerDay, datetime.MicrosPerHour, datetime.MicrosPerMinute, 1),
		},
	}
	for _, f := range []function{
		timestampMaker("make_timestamp", types.Timestamp), timestampMaker("make_timestamp_ltz", types.Timestamp),
		timestampMaker("make_timestamp_ntz", types.TimestampNTZ),
	} {
		functions = append(functions, f, f.try("try_"+f.name))
	}
	return functions
}

// withSeconds is the resolve of a function whose argument at an index is seconds. Its kernel reads them as microseconds.
func withSeconds(index int, result types.Type) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		if index < len(args) {
			args[index] = Coerce(args[index], types.DecimalOf(types.MaxInt64Precision, 6))
		}
		return result, nil
	}
}

func makeDate(year, month, day int32) (int32, error) {
	days, ok := datetime.MakeDate(int(year), int(month), int(day))
	if !ok {
		return 0, sqlerr.DatetimeFieldOutOfBoundsWithSuggestion.New("there is no date with year %d, month %d and day %d", year, month, day)
	}
	return days, nil
}

// makeInterval sums the arguments, each times its size.
func makeInterval(sizes ...int64) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		fields, checked := make([]operand[decimal.Int128], len(f.args)), asInterval(f.typ)
		for i, arg := range f.args {
			fields[i] = exactOperand(f.arena, arg)
		}
		return eachExact(f, func(row int) (decimal.Int128, error) {
			var sum decimal.Int128
			for i, field := range fields {
				sum = sum.Add(decimal.Mul64(int64(field.at(row).Lo), sizes[i]))
			}
			return checked(sum, true)
		})
	})
}

func timestampMaker(name string, kind types.Kind) function {
	f := function{
		name: name, doc: name + "(year, month, day, hour, minute, seconds) is that wall time.",
		params:  []param{intParam, intParam, intParam, intParam, intParam, numericParam},
		resolve: withSeconds(5, types.Of(kind)), fails: mayFail, kernel: makeTimestampKernel,
		legacy: func(f *function) { f.addsNulls, f.fails = true, failsUnlessPrepared(6, datetime.LoadZone) },
	}
	if kind == types.Timestamp {
		f.doc = name + "(year, month, day, hour, minute, seconds[, zone]) is that time in the zone, or in the session's."
		f.params, f.optional = append(f.params, stringParam), 1
	}
	return f
}

func makeTimestampKernel(e *Expr, env Env) (kernel, error) {
	zones := newZoneArgument(6, zoneOf(e.Type, env))
	return func(f *frame) (*vector.Vector, error) {
		year, month, day := operandOf[int32](f.args[0]), operandOf[int32](f.args[1]), operandOf[int32](f.args[2])
		hour, minute, micros := operandOf[int32](f.args[3]), operandOf[int32](f.args[4]), operandOf[int64](f.args[5])
		return eachRow(f, func(row int) (int64, error) {
			days, dateErr := makeDate(year.at(row), month.at(row), day.at(row))
			timeOfDay, timeErr := makeTimeOfDay(hour.at(row), minute.at(row), micros.at(row))
			zone, zoneErr := zones.at(f, row)
			if err := cmp.Or(zoneErr, e.failure(cmp.Or(dateErr, timeErr))); err != nil {
				return 0, err
			}
			wall, fits := datetime.At(days, timeOfDay)
			if instant, ok := datetime.Instant(wall, zone); ok && fits {
				return instant, nil
			}
			return 0, e.failure(timestampOverflow())
		})
	}, nil
}

// makeTimeOfDay takes second 60 for the start of the next minute.
func makeTimeOfDay(hour, minute int32, micros int64) (int64, error) {
	switch {
	case micros > datetime.MicrosPerMinute && micros < datetime.MicrosPerMinute+datetime.MicrosPerSecond:
		return 0, sqlerr.InvalidFractionOfSecond.New("second 60 cannot have a fraction")
	case hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros > datetime.MicrosPerMinute:
		return 0, sqlerr.DatetimeFieldOutOfBoundsWithSuggestion.New(
			"there is no time with hour %d, minute %d and second %s", hour, minute, decimal.FromInt64(micros).Append(nil, 6))
	}
	return int64(hour)*datetime.MicrosPerHour + int64(minute)*datetime.MicrosPerMinute + micros, nil
}
