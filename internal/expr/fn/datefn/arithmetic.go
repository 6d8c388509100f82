package datefn

import (
	"math"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// dateArithmeticFunctions move, truncate and compare dates and timestamps.
func dateArithmeticFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:    "datediff",
			Aliases: []string{"date_diff"},
			Doc:     "datediff(end, start) is the number of days from start to end.",
			Params:  []expr.Param{expr.DateParam, expr.DateParam},
			Result:  types.Int,
			Kernel:  expr.Total2(func(end, start int32) int32 { return end - start }),
		},
		{
			Name:   "add_months",
			Doc:    "add_months(date, n) is the date n months later, or the last of that month.",
			Params: []expr.Param{expr.DateParam, expr.IntParam},
			Result: types.Date,
			Fails:  expr.MayFail,
			Kernel: expr.Lift2(func(days, n int32) (int32, error) { return kernel.AddMonths(days, int64(n)) }),
		},
		{
			Name:  "months_between",
			Title: expr.Title{Defaults: map[int]string{3: "true"}},
			Doc: "months_between(end, start[, round]) is the months from start to end, " +
				"in fractions of 31 days, to 8 places.",
			Params:   []expr.Param{expr.TimestampParam, expr.TimestampParam, {types.Boolean}},
			Optional: 1,
			Result:   types.Double,
			Kernel:   monthsBetweenKernel,
		},
		{
			Name:   "last_day",
			Doc:    "last_day(date) is the last day of the date's month.",
			Params: []expr.Param{expr.DateParam},
			Result: types.Date,
			Kernel: expr.Total1(func(days int32) int32 {
				year, month, day := datetime.Civil(days)
				return days + int32(datetime.DaysInMonth(year, month)-day)
			}),
		},
		{
			Name:      "next_day",
			Doc:       "next_day(date, day) is the first later date on that day of the week, such as 'Mon'.",
			Params:    []expr.Param{expr.DateParam, expr.StringParam},
			Result:    types.Date,
			AddsNulls: true,
			Fails:     define.FailsUnlessPrepared(1, findWeekday),
			Legacy:    expr.GivesNull,
			Kernel: define.LiftPrepared(1, findWeekday, func(days int32, weekday int) (int32, error) {
				return days + 1 + int32(weekday+6-datetime.Weekday(days))%7, nil
			}),
		},
		{
			Name: "trunc",
			Doc: "trunc(date, unit) is the start of the date's YEAR, QUARTER, MONTH or WEEK; " +
				"for another unit, NULL.",
			Params:    []expr.Param{expr.DateParam, expr.StringParam},
			Result:    types.Date,
			AddsNulls: true,
			Kernel: define.LiftPrepared(1, findTruncation, func(days int32, p period) (int32, error) {
				if p.months == 0 && p.days != 7 {
					return 0, kernel.ErrNull
				}
				return p.firstDay(days), nil
			}),
		},
		{
			Name: "date_trunc",
			Doc: "date_trunc(unit, timestamp) is the start of its YEAR, QUARTER, MONTH, WEEK, DAY, " +
				"HOUR and so on; for another unit, NULL.",
			Params:    []expr.Param{expr.StringParam, expr.TimestampParam},
			Result:    types.Timestamp,
			AddsNulls: true,
			Kernel: func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
				return define.LiftPrepared(0, findTruncation, func(micros int64, p period) (int64, error) {
					return p.start(micros, env.Zone)
				})(e, env)
			},
		},
		{
			Name:   "timestampadd",
			Doc:    "timestampadd(unit, n, timestamp) is the timestamp n units later.",
			Params: []expr.Param{expr.StringParam, expr.LongParam, anyTimestampParam},
			Fails:  expr.MayFail,
			Kernel: timestampAddKernel,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				_, err := periodArgument("timestampadd", args)
				return args[2].Type, err
			},
		},
		{
			Name:   "timestampdiff",
			Doc:    "timestampdiff(unit, start, end) is the whole units from start to end, as the clocks show them.",
			Params: []expr.Param{expr.StringParam, expr.TimestampParam, expr.TimestampParam},
			Kernel: timestampDiffKernel,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				args[1] = expr.WallTime(args[1])
				args[2] = expr.WallTime(args[2])
				_, err := periodArgument("timestampdiff", args)
				return types.Of(types.Long), err
			},
		},
	}
}

func monthsBetweenKernel(_ *expr.Expr, env expr.Env) (kernel.Func, error) {
	return func(f *kernel.Frame) (*vector.Vector, error) {
		end := kernel.OperandOf[int64](f.Args[0])
		start := kernel.OperandOf[int64](f.Args[1])
		round := kernel.OperandOr(f, 2, true)
		return kernel.EachRow(f, func(row int) (float64, error) {
			months := monthsBetween(placeInMonth(end.At(row), env.Zone), placeInMonth(start.At(row), env.Zone))
			if round.At(row) {
				return math.Floor(float64(months*1e8)+0.5) / 1e8, nil
			}
			return months, nil
		})
	}, nil
}

// A monthPlace is where an instant lies in the calendar.
type monthPlace struct {
	months, day int
	lastDay     bool
	seconds     int64 // that have passed since the day began
}

func placeInMonth(micros int64, zone *time.Location) monthPlace {
	days := datetime.DateAt(micros, zone)
	year, month, day := datetime.Civil(days)
	return monthPlace{
		months:  year*12 + month,
		day:     day,
		lastDay: day == datetime.DaysInMonth(year, month),
		seconds: (micros - datetime.FromWall(int64(days)*datetime.MicrosPerDay, zone)) / datetime.MicrosPerSecond,
	}
}

func monthsBetween(end, start monthPlace) float64 {
	const secondsPerDay = datetime.MicrosPerDay / datetime.MicrosPerSecond
	whole := float64(end.months - start.months)
	if end.day == start.day || end.lastDay && start.lastDay {
		return whole
	}
	return whole + float64(int64(end.day-start.day)*secondsPerDay+end.seconds-start.seconds)/(31*secondsPerDay)
}

func findWeekday(text string) (int, error) {
	for weekday := range 7 {
		name := datetime.DayName(weekday)
		if strings.EqualFold(text, name) || strings.EqualFold(text, name[:2]) || strings.EqualFold(text, name[:3]) {
			return weekday, nil
		}
	}
	return 0, sqlerr.IllegalDayOfWeek.New("%q is not a day of the week, such as 'MO', 'Mon' or 'Monday'", text)
}

// A period is a unit of time. One of its fields is set.
type period struct{ months, days, micros int64 }

func findPeriod(name string) (period, bool) {
	p, ok := map[string]period{
		"YEAR":        {months: 12},
		"QUARTER":     {months: 3},
		"MONTH":       {months: 1},
		"WEEK":        {days: 7},
		"DAY":         {days: 1},
		"HOUR":        {micros: datetime.MicrosPerHour},
		"MINUTE":      {micros: datetime.MicrosPerMinute},
		"SECOND":      {micros: datetime.MicrosPerSecond},
		"MILLISECOND": {micros: datetime.MicrosPerMilli},
		"MICROSECOND": {micros: 1},
	}[strings.ToUpper(name)]
	return p, ok
}

func findTruncation(name string) (period, error) {
	switch strings.ToUpper(name) {
	case "YYYY", "YY":
		name = "YEAR"
	case "MM", "MON":
		name = "MONTH"
	case "DD":
		name = "DAY"
	}
	p, ok := findPeriod(name)
	if !ok {
		return p, kernel.ErrNull
	}
	return p, nil
}

// periodArgument returns the unit that the first argument names.
func periodArgument(function string, args []*expr.Expr) (period, error) {
	unit, err := define.ConstantArgument(function, args, 0)
	if function == "timestampadd" && strings.EqualFold(unit.Str, "DAYOFYEAR") {
		unit.Str = "DAY"
	}
	p, ok := findPeriod(unit.Str)
	if err == nil && !ok {
		err = sqlerr.InvalidParameterValueDatetimeUnit.New(
			"the unit of `%s` must be YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, "+
				"MILLISECOND or MICROSECOND, not %q", function, unit.Str)
	}
	return p, err
}

// firstDay returns the start of the week, or of the months, that hold a date.
func (p period) firstDay(days int32) int32 {
	if p.months == 0 {
		return days - int32(datetime.Weekday(days))
	}
	year, month, _ := datetime.Civil(days)
	return int32(datetime.Days(year, month-(month-1)%int(p.months), 1))
}

// start returns the start of the period that holds an instant.
func (p period) start(micros int64, zone *time.Location) (int64, error) {
	offset := datetime.Offset(micros, zone)
	wall := micros + offset
	var start int64
	if size := p.micros + p.days*datetime.MicrosPerDay; p.micros != 0 || p.days == 1 {
		start = datetime.FromWallNear(wall-datetime.FloorMod(wall, size), offset, zone)
	} else {
		start = datetime.FromWall(int64(p.firstDay(datetime.DateOf(wall)))*datetime.MicrosPerDay, zone)
	}
	if micros < 0 && start > 0 {
		return 0, kernel.TimestampOverflow()
	}
	return start, nil
}

func timestampAddKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	p, err := periodArgument(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	zone := expr.ZoneOf(e.Type, env)
	return expr.Lift3(func(_ string, n, micros int64) (int64, error) {
		switch {
		case p.micros != 0:
			return kernel.AddMicros(micros, n, p.micros)
		case n != int64(int32(n)):
			return 0, kernel.TimestampOverflow()
		}
		return kernel.MoveDate(micros, n*p.months, n*p.days, zone)
	})(e, env)
}

func timestampDiffKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	p, err := periodArgument(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	return expr.Lift3(func(_ string, start, end int64) (int64, error) {
		if p.months != 0 {
			return wholeMonths(start, end) / p.months, nil
		}
		micros, err := kernel.AddMicros(end, start, -1)
		return micros / (p.micros + p.days*datetime.MicrosPerDay), err
	})(e, env)
}

// wholeMonths is Java's count between two wall times: a last day that is not over does not count.
func wholeMonths(start, end int64) int64 {
	from := datetime.DateOf(start)
	to := datetime.DateOf(end)
	if ahead := datetime.TimeOfDay(end) - datetime.TimeOfDay(start); to > from && ahead < 0 {
		to--
	} else if to < from && ahead > 0 {
		to++
	}
	const slots = 32 // for the days of a month
	ordinal := func(days int32) int64 {
		year, month, day := datetime.Civil(days)
		return int64(year*12+month)*slots + int64(day)
	}
	return (ordinal(to) - ordinal(from)) / slots
}
