package datefn

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

var anyTimestampParam = expr.Param{types.Timestamp, types.TimestampNTZ}

// The unlisted functions that extract needs.
const (
	isoWeekYear   = "yearofweek"
	isoDayOfWeek  = "dayofweek_iso"
	exactSecond   = "second_with_fraction"
	intervalField = "interval_field"
	calendarField = "calendar_interval_field"
)

// dateFieldFunctions take a date or a timestamp apart.
func dateFieldFunctions() []expr.Function {
	return []expr.Function{
		dateField("year", "the year", func(d int32) int {
			year, _, _ := datetime.Civil(d)
			return year
		}),
		dateField("quarter", "the quarter, from 1 to 4", func(d int32) int { return (monthOf(d) + 2) / 3 }),
		dateField("month", "the month, from 1 to 12", monthOf),
		dateField("day", "the day of the month", func(d int32) int {
			_, _, day := datetime.Civil(d)
			return day
		}, "dayofmonth"),
		dateField("dayofyear", "the day of the year", datetime.DayOfYear),
		dateField("dayofweek", "the day of the week, from 1 for Sunday", func(d int32) int {
			return (datetime.Weekday(d)+1)%7 + 1
		}),
		dateField("weekday", "the day of the week, from 0 for Monday", datetime.Weekday),
		dateField("weekofyear", "the week of ISO 8601", func(d int32) int {
			_, week := datetime.ISOWeek(d)
			return week
		}),
		dateField(isoWeekYear, "", func(d int32) int {
			year, _ := datetime.ISOWeek(d)
			return year
		}),
		dateField(isoDayOfWeek, "", func(d int32) int { return datetime.Weekday(d) + 1 }),
		{
			Name:   "dayname",
			Doc:    "dayname(date) is the day of the week, in three letters.",
			Params: []expr.Param{expr.DateParam},
			Result: types.String,
			Kernel: expr.Total1(func(d int32) string { return datetime.DayName(datetime.Weekday(d))[:3] }),
		},
		{
			Name:   "monthname",
			Doc:    "monthname(date) is the month, in three letters.",
			Params: []expr.Param{expr.DateParam},
			Result: types.String,
			Kernel: expr.Total1(func(d int32) string { return datetime.MonthName(monthOf(d))[:3] }),
		},
		clockField("hour", "hour(timestamp) is the hour, from 0 to 23.", types.Of(types.Int),
			func(timeOfDay int64) int32 { return int32(timeOfDay / datetime.MicrosPerHour) }),
		clockField("minute", "minute(timestamp) is the minute, from 0 to 59.", types.Of(types.Int),
			func(timeOfDay int64) int32 { return int32(timeOfDay / datetime.MicrosPerMinute % 60) }),
		clockField("second", "second(timestamp) is the whole second, from 0 to 59.", types.Of(types.Int),
			func(timeOfDay int64) int32 { return int32(timeOfDay / datetime.MicrosPerSecond % 60) }),
		clockField(exactSecond, "", intervalFieldType(types.Second),
			func(timeOfDay int64) int64 { return timeOfDay % datetime.MicrosPerMinute }),
		{
			Name: "extract",
			Title: expr.Title{Patterns: map[string]string{
				"extract/2":  "extract(% FROM %)",
				"datepart/2": "datepart(% FROM %)",
			}},
			Aliases: []string{"date_part", "datepart"},
			Params:  []expr.Param{expr.StringParam, expr.AnyParam},
			Expand:  expandExtract,
			Doc: "extract(field FROM x) is a field of a date, a timestamp or an interval: " +
				"YEAR, QUARTER, MONTH, WEEK, DAY, DOW, DOY, HOUR and so on.",
		},
		{
			Name:   calendarField,
			Params: []expr.Param{{types.CalendarInterval}, expr.IntParam},
			Kernel: calendarFieldKernel,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return intervalFieldType(types.Unit(args[1].Value.Int)), nil
			},
		},
		{
			Name:   intervalField,
			Params: []expr.Param{expr.IntervalParam, expr.IntParam},
			Kernel: intervalFieldKernel,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return intervalFieldType(types.Unit(args[1].Value.Int)), nil
			},
		},
	}
}

func monthOf(days int32) int {
	_, month, _ := datetime.Civil(days)
	return month
}

// dateField is unlisted if it has no meaning.
func dateField(name, meaning string, field func(days int32) int, aliases ...string) expr.Function {
	f := expr.Function{
		Name:    name,
		Aliases: aliases,
		Params:  []expr.Param{expr.DateParam},
		Result:  types.Int,
		Kernel:  expr.Total1(func(days int32) int32 { return int32(field(days)) }),
	}
	if meaning != "" {
		f.Doc = name + "(date) is " + meaning + "."
	}
	return f
}

func clockField[R int32 | int64](name, doc string, t types.Type, field func(timeOfDay int64) R) expr.Function {
	return expr.Function{
		Name:    name,
		Doc:     doc,
		Params:  []expr.Param{anyTimestampParam},
		Resolve: func(expr.Dialect, []*expr.Expr) (types.Type, error) { return t, nil },
		Kernel: func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
			zone := expr.ZoneOf(e.Args[0].Type, env)
			return expr.Total1(func(micros int64) R { return field(datetime.TimeOfDayAt(micros, zone)) })(e, env)
		},
	}
}

// noUnit is the unit of a field that intervals lack.
const noUnit = types.Second + 1

// findField returns the function that extracts a field from a datetime, or "", and the field's unit in an interval.
func findField(name string) (function string, unit types.Unit) {
	for _, field := range []struct {
		function string
		unit     types.Unit
		names    string
	}{
		{"year", types.Year, "YEAR Y YEARS YR YRS"},
		{"month", types.Month, "MONTH MON MONS MONTHS"},
		{"day", types.Day, "DAY D DAYS"},
		{"hour", types.Hour, "HOUR H HOURS HR HRS"},
		{"minute", types.Minute, "MINUTE M MIN MINS MINUTES"},
		{exactSecond, types.Second, "SECOND S SEC SECONDS SECS"},
		{isoWeekYear, noUnit, "YEAROFWEEK"},
		{"quarter", noUnit, "QUARTER QTR"},
		{"weekofyear", noUnit, "WEEK W WEEKS"},
		{"dayofweek", noUnit, "DAYOFWEEK DOW"},
		{isoDayOfWeek, noUnit, "DAYOFWEEK_ISO DOW_ISO"},
		{"dayofyear", noUnit, "DOY"},
	} {
		if slices.Contains(strings.Fields(field.names), strings.ToUpper(name)) {
			return field.function, field.unit
		}
	}
	return "", noUnit
}

func expandExtract(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	name, err := define.ConstantArgument("extract", args, 0)
	if err != nil {
		return nil, err
	}
	if name.Null {
		return expr.Literal(types.Of(types.Double), name), nil
	}
	function, unit := findField(name.Str)
	switch t := args[1].Type; {
	case t.IsInterval() && t.From <= unit && unit <= t.To:
		return b.ANSI().Call(intervalField, args[1], expr.IntLiteral(int(unit)))
	case t.Kind == types.CalendarInterval && unit != noUnit:
		return b.ANSI().Call(calendarField, args[1], expr.IntLiteral(int(unit)))
	case !t.IsInterval() && t.Kind != types.CalendarInterval && function != "":
		return b.Call(function, args[1])
	}
	return nil, sqlerr.InvalidExtractField.New("%s has no field `%s`", args[1].Type.SQL(), name.Str)
}

func intervalFieldType(unit types.Unit) types.Type {
	switch unit {
	case types.Year, types.Day:
		return types.Of(types.Int)
	case types.Second:
		return types.DecimalOf(8, 6)
	default:
		return types.Of(types.Byte)
	}
}

func intervalFieldKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	unit := types.Unit(e.Args[1].Value.Int)
	return expr.Exact1(func(interval decimal.Int128) (decimal.Int128, error) {
		return decimal.FromInt64(fieldOf(int64(interval.Lo), unit)), nil
	})(e, env)
}

// fieldOf returns one field of so many months or microseconds. That of seconds is in microseconds.
func fieldOf(v int64, unit types.Unit) int64 {
	if unit != types.Year && unit != types.Day {
		v %= datetime.UnitSize(unit - 1)
	}
	if unit != types.Second {
		v /= datetime.UnitSize(unit)
	}
	return v
}

func calendarFieldKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	unit := types.Unit(e.Args[1].Value.Int)
	return expr.ToExact(func(packed decimal.Int128) (decimal.Int128, error) {
		switch c := datetime.UnpackInterval(packed); unit {
		case types.Year, types.Month:
			return decimal.FromInt64(fieldOf(int64(c.Months), unit)), nil
		case types.Day:
			return decimal.FromInt64(int64(c.Days) + fieldOf(c.Micros, unit)), nil
		default:
			return decimal.FromInt64(fieldOf(c.Micros, unit)), nil
		}
	})(e, env)
}
