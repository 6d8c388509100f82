package expr

import (
	"math"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// dateArithmeticFunctions move, truncate and compare dates and timestamps.
func dateArithmeticFunctions(d Dialect) []function {
	return []function{
		d.dayShift("date_add", "date_add(date, n) is the date n days later.", func(days, n int32) int32 { return days + n }, "dateadd"),
		d.dayShift("date_sub", "date_sub(date, n) is the date n days earlier.", func(days, n int32) int32 { return days - n }),
		{
			name: "datediff", aliases: []string{"date_diff"}, doc: "datediff(end, start) is the number of days from start to end.",
			params: []param{dateParam, dateParam}, result: types.Int, kernel: total2(func(end, start int32) int32 { return end - start }),
		},
		{
			name: "add_months", doc: "add_months(date, n) is the date n months later, or the last of that month.",
			params: []param{dateParam, intParam}, result: types.Date, fails: mayFail,
			kernel: lift2(func(days, n int32) (int32, error) { return addMonths(days, int64(n)) }),
		},
		{
			name: "months_between", doc: "months_between(end, start[, round]) is the months from start to end, in fractions of 31 days, to 8 places.",
			params: []param{timestampParam, timestampParam, {types.Boolean}}, optional: 1, result: types.Double, kernel: monthsBetweenKernel,
		},
		{
			name: "last_day", doc: "last_day(date) is the last day of the date's month.", params: []param{dateParam}, result: types.Date,
			kernel: total1(func(days int32) int32 {
				year, month, day := datetime.Civil(days)
				return days + int32(datetime.DaysInMonth(year, month)-day)
			}),
		},
		{
			name: "next_day", doc: "next_day(date, day) is the first later date on that day of the week, such as 'Mon'.",
			params: []param{dateParam, stringParam}, result: types.Date, addsNulls: true, fails: failsUnlessPrepared(1, findWeekday), legacy: givesNull,
			kernel: liftPrepared(1, findWeekday, func(days int32, weekday int) (int32, error) {
				return days + 1 + int32(weekday+6-datetime.Weekday(days))%7, nil
			}),
		},
		{
			name: "trunc", doc: "trunc(date, unit) is the start of the date's YEAR, QUARTER, MONTH or WEEK; for another unit, NULL.",
			params: []param{dateParam, stringParam}, result: types.Date, addsNulls: true,
			kernel: liftPrepared(1, findTruncation, func(days int32, p period) (int32, error) {
				if p.months == 0 && p.days != 7 {
					return 0, errNull
				}
				return p.firstDay(days), nil
			}),
		},
		{
			name: "date_trunc", doc: "date_trunc(unit, timestamp) is the start of its YEAR, QUARTER, MONTH, WEEK, DAY, HOUR and so on; for another unit, NULL.",
			params: []param{stringParam, timestampParam}, result: types.Timestamp, addsNulls: true,
			kernel: func(e *Expr, env Env) (kernel, error) {
				return liftPrepared(0, findTruncation, func(micros int64, p period) (int64, error) { return p.start(micros, env.Zone) })(e, env)
			},
		},
		{
			name: "timestampadd", doc: "timestampadd(unit, n, timestamp) is the timestamp n units later.",
			params: []param{stringParam, longParam, anyTimestampParam}, fails: mayFail, kernel: timestampAddKernel,
			resolve: func(args []*Expr) (types.Type, error) {
				_, err := periodArgument("timestampadd", args)
				return args[2].Type, err
			},
		},
		{
			name: "timestampdiff", doc: "timestampdiff(unit, start, end) is the whole units from start to end, as the clocks show them.",
			params: []param{stringParam, timestampParam, timestampParam}, kernel: timestampDiffKernel,
			resolve: func(args []*Expr) (types.Type, error) {
				args[1], args[2] = wallTime(args[1]), wallTime(args[2])
				_, err := periodArgument("timestampdiff", args)
				return types.Of(types.Long), err
			},
		},
	}
}

// dayShift wraps around, as in Spark, five million years from now.
func (d Dialect) dayShift(name, doc string, shift func(days, n int32) int32, aliases ...string) function {
	return function{
		name: name, aliases: aliases, doc: doc, params: []param{dateParam, anyParam}, kernel: total2(shift),
		resolve: func(args []*Expr) (types.Type, error) {
			if n := args[1]; d == Legacy && n.Type.Kind == types.String && n.IsConstant() {
				days, err := Constant(Coerce(n, types.Of(types.Int)), Env{})
				if err != nil {
					return types.Type{}, sqlerr.SecondFunctionArgumentNotInteger.New("argument 2 of `%s` must be an integer", name).At(n.Span)
				}
				args[1] = Literal(types.Of(types.Int), days)
			} else if n.Type.Kind == types.Null || d == ANSI && n.Type.Kind == types.String {
				args[1] = Coerce(n, types.Of(types.Int))
			} else if !n.Type.IsIntegral() || n.Type.Kind == types.Long {
				return types.Type{}, wrongArgument(name, 1, "INT, SMALLINT or TINYINT", n)
			}
			return types.Of(types.Date), nil
		},
	}
}

func addMonths(days int32, months int64) (int32, error) {
	moved, ok := datetime.AddMonths(days, months)
	if !ok {
		return 0, sqlerr.ArithmeticOverflow.New("%d months from %s is past the range of a date", months, datetime.AppendDate(nil, days))
	}
	return moved, nil
}

func monthsBetweenKernel(_ *Expr, env Env) (kernel, error) {
	return func(f *frame) (*vector.Vector, error) {
		end, start, round := operandOf[int64](f.args[0]), operandOf[int64](f.args[1]), operandOr(f, 2, true)
		return eachRow(f, func(row int) (float64, error) {
			months := monthsBetween(placeInMonth(end.at(row), env.Zone), placeInMonth(start.at(row), env.Zone))
			if round.at(row) {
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
		months: year*12 + month, day: day, lastDay: day == datetime.DaysInMonth(year, month),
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
		"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1}, "WEEK": {days: 7}, "DAY": {days: 1},
		"HOUR": {micros: datetime.MicrosPerHour}, "MINUTE": {micros: datetime.MicrosPerMinute},
		"SECOND": {micros: datetime.MicrosPerSecond}, "MILLISECOND": {micros: datetime.MicrosPerMilli}, "MICROSECOND": {micros: 1},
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
		return p, errNull
	}
	return p, nil
}

// periodArgument returns the unit that the first argument names.
func periodArgument(function string, args []*Expr) (period, error) {
	unit, err := constantArgument(function, args, 0)
	if function == "timestampadd" && strings.EqualFold(unit.Str, "DAYOFYEAR") {
		unit.Str = "DAY"
	}
	p, ok := findPeriod(unit.Str)
	if err == nil && !ok {
		err = sqlerr.InvalidParameterValueDatetimeUnit.New(
			"the unit of `%s` must be YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND, not %q", function, unit.Str)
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
		return 0, timestampOverflow()
	}
	return start, nil
}

func timestampAddKernel(e *Expr, env Env) (kernel, error) {
	p, err := periodArgument(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	zone := zoneOf(e.Type, env)
	return lift3(func(_ string, n, micros int64) (int64, error) {
		switch {
		case p.micros != 0:
			return addMicros(micros, n, p.micros)
		case n != int64(int32(n)):
			return 0, timestampOverflow()
		}
		return moveDate(micros, n*p.months, n*p.days, zone)
	})(e, env)
}

func timestampDiffKernel(e *Expr, env Env) (kernel, error) {
	p, err := periodArgument(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	return lift3(func(_ string, start, end int64) (int64, error) {
		if p.months != 0 {
			return wholeMonths(start, end) / p.months, nil
		}
		micros, err := addMicros(end, start, -1)
		return micros / (p.micros + p.days*datetime.MicrosPerDay), err
	})(e, env)
}

// wholeMonths is Java's count between two wall times: a last day that is not over does not count.
func wholeMonths(start, end int64) int64 {
	from, to := datetime.DateOf(start), datetime.DateOf(end)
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
