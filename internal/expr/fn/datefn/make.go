package datefn

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// dateMakingFunctions put dates, timestamps and intervals together from their fields.
func dateMakingFunctions() []expr.Function {
	calendar := expr.Function{
		Name: "make_interval",
		Title: expr.Title{
			Defaults: map[int]string{2: "0", 3: "0", 4: "0", 5: "0", 6: "0", 7: "0.000000"},
			Patterns: map[string]string{
				"make_interval/0": "make_interval(0, 0, 0, 0, 0, 0, 0.000000)",
			},
		},
		Doc: "make_interval([years[, months[, weeks[, days[, hours[, minutes[, " +
			"seconds]]]]]]]) is that calendar interval.",
		Params:   append(slices.Repeat([]expr.Param{expr.IntParam}, 6), expr.NumericParam),
		Optional: 7,
		Resolve:  withSeconds(6, types.Of(types.CalendarInterval)),
		Fails:    expr.MayFail,
		Legacy:   expr.GivesNull,
		Kernel:   expr.FixedKernel(makeCalendarInterval),
	}
	functions := []expr.Function{
		calendar,
		define.Try(calendar, "try_make_interval"),
		{
			Name:   "make_date",
			Doc:    "make_date(year, month, day) is that date.",
			Params: []expr.Param{expr.IntParam, expr.IntParam, expr.IntParam},
			Result: types.Date,
			Fails:  expr.MayFail,
			Kernel: expr.Lift3(makeDate),
			Legacy: expr.GivesNull,
		},
		{
			Name: "make_ym_interval",
			Title: expr.Title{
				Defaults: map[int]string{2: "0"},
				Patterns: map[string]string{"make_ym_interval/0": "make_ym_interval(0, 0)"},
			},
			Doc:      "make_ym_interval([years[, months]]) is that interval.",
			Params:   []expr.Param{expr.IntParam, expr.IntParam},
			Optional: 2,
			Resolve:  define.ResultType(expr.DefaultType(types.YearMonthInterval)),
			Fails:    expr.MayFail,
			Kernel:   makeInterval(12, 1),
		},
		{
			Name: "make_dt_interval",
			Title: expr.Title{
				Defaults: map[int]string{2: "0", 3: "0", 4: "0.000000"},
				Patterns: map[string]string{"make_dt_interval/0": "make_dt_interval(0, 0, 0, 0.000000)"},
			},
			Doc:      "make_dt_interval([days[, hours[, minutes[, seconds]]]]) is that interval.",
			Params:   []expr.Param{expr.IntParam, expr.IntParam, expr.IntParam, expr.NumericParam},
			Optional: 4,
			Resolve:  withSeconds(3, expr.DefaultType(types.DayTimeInterval)),
			Fails:    expr.MayFail,
			Kernel:   makeInterval(datetime.MicrosPerDay, datetime.MicrosPerHour, datetime.MicrosPerMinute, 1),
		},
	}
	for _, f := range []expr.Function{
		timestampMaker("make_timestamp", types.Timestamp), timestampMaker("make_timestamp_ltz", types.Timestamp),
		timestampMaker("make_timestamp_ntz", types.TimestampNTZ),
	} {
		functions = append(functions, f, define.Try(f, "try_"+f.Name))
	}
	return functions
}

// withSeconds is the Resolver of a function whose argument at an index is seconds.
// Its kernel reads them as microseconds.
func withSeconds(index int, result types.Type) expr.Resolver {
	return func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
		if index < len(args) {
			args[index] = expr.Coerce(args[index], types.DecimalOf(types.MaxInt64Precision, 6))
		}
		return result, nil
	}
}

func makeDate(year, month, day int32) (int32, error) {
	days, ok := datetime.MakeDate(int(year), int(month), int(day))
	if !ok {
		return 0, sqlerr.DatetimeFieldOutOfBoundsWithSuggestion.New(
			"there is no date with year %d, month %d and day %d", year, month, day)
	}
	return days, nil
}

// makeInterval sums the arguments, each times its size.
func makeInterval(sizes ...int64) expr.Maker {
	return expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		fields := make([]kernel.Operand[decimal.Int128], len(f.Args))
		checked := kernel.AsInterval(f.Type)
		for i, arg := range f.Args {
			fields[i] = kernel.ExactOperand(f.Arena, arg)
		}
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) {
			var sum decimal.Int128
			for i, field := range fields {
				sum = sum.Add(decimal.Mul64(int64(field.At(row).Lo), sizes[i]))
			}
			return checked(sum, true)
		})
	})
}

func timestampMaker(name string, kind types.Kind) expr.Function {
	f := expr.Function{
		Name: name,
		Doc:  name + "(year, month, day, hour, minute, seconds) is that wall time.",
		Params: []expr.Param{
			expr.IntParam,
			expr.IntParam,
			expr.IntParam,
			expr.IntParam,
			expr.IntParam,
			expr.NumericParam,
		},
		Resolve: withSeconds(5, types.Of(kind)),
		Fails:   expr.MayFail,
		Kernel:  makeTimestampKernel,
		Legacy: func(f *expr.Function) {
			f.AddsNulls = true
			f.Fails = define.FailsUnlessPrepared(6, datetime.LoadZone)
		},
	}
	if kind == types.Timestamp {
		f.Title.Patterns = map[string]string{"try_make_timestamp/7": "try_make_timestamp(%, %, %, %, %, %)"}
		f.Doc = name +
			"(year, month, day, hour, minute, seconds[, zone]) is that time in the zone, or in the session's."
		f.Params = append(f.Params, expr.StringParam)
		f.Optional = 1
	}
	return f
}

func makeTimestampKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	zones := newZoneArgument(6, expr.ZoneOf(e.Type, env))
	return func(f *kernel.Frame) (*vector.Vector, error) {
		year := kernel.OperandOf[int32](f.Args[0])
		month := kernel.OperandOf[int32](f.Args[1])
		day := kernel.OperandOf[int32](f.Args[2])
		hour := kernel.OperandOf[int32](f.Args[3])
		minute := kernel.OperandOf[int32](f.Args[4])
		micros := kernel.OperandOf[int64](f.Args[5])
		return kernel.EachRow(f, func(row int) (int64, error) {
			days, dateErr := makeDate(year.At(row), month.At(row), day.At(row))
			timeOfDay, timeErr := makeTimeOfDay(hour.At(row), minute.At(row), micros.At(row))
			zone, zoneErr := zones.at(f, row)
			if err := cmp.Or(zoneErr, e.RowError(cmp.Or(dateErr, timeErr))); err != nil {
				return 0, err
			}
			wall, fits := datetime.At(days, timeOfDay)
			if instant, ok := datetime.Instant(wall, zone); ok && fits {
				return instant, nil
			}
			return 0, e.RowError(kernel.TimestampOverflow())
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
			"there is no time with hour %d, minute %d and second %s",
			hour, minute, decimal.FromInt64(micros).Append(nil, 6))
	}
	return int64(hour)*datetime.MicrosPerHour + int64(minute)*datetime.MicrosPerMinute + micros, nil
}

func makeCalendarInterval(f *kernel.Frame) (*vector.Vector, error) {
	var fields [6]kernel.Operand[int32]
	for i := range fields {
		fields[i] = kernel.OperandOr[int32](f, i, 0)
	}
	seconds := kernel.OperandOr[int64](f, 6, 0)
	return kernel.EachRow(f, func(row int) (decimal.Int128, error) {
		field := func(i int) int64 { return int64(fields[i].At(row)) }
		micros := decimal.Mul64(60*field(4)+field(5), datetime.MicrosPerMinute).Add(decimal.FromInt64(seconds.At(row)))
		return expr.ANSI.NewCalendarInterval(12*field(0)+field(1), 7*field(2)+field(3), micros)
	})
}
