package expr

import (
	"math"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The unlisted functions that the operators, and extract, become over a calendar interval.
const (
	calendarMove     = "add_calendar_interval"
	calendarAdd      = "add_intervals"
	calendarNegate   = "negate_interval"
	calendarMultiply = "multiply_interval"
	calendarDivide   = "divide_interval"
	calendarField    = "calendar_interval_field"
)

func calendarIntervalFunctions() []function {
	interval := param{types.CalendarInterval}
	maker := function{
		name: "make_interval", doc: "make_interval([years[, months[, weeks[, days[, hours[, minutes[, seconds]]]]]]]) is that calendar interval.",
		params: append(slices.Repeat([]param{intParam}, 6), numericParam), optional: 7, resolve: withSeconds(6, types.Of(types.CalendarInterval)),
		fails: mayFail, legacy: givesNull, kernel: fixed(makeCalendarInterval),
	}
	operator := func(name string, kernel func(*Expr, Env) (kernel, error), params ...param) function {
		return function{name: name, params: params, resolve: typeOfFirst, fails: mayFail, legacy: differs, addsNulls: name == calendarDivide, kernel: kernel}
	}
	return []function{
		maker, maker.try("try_make_interval"),
		operator(calendarMove, moveByCalendar, anyDatetimeParam, interval),
		operator(calendarAdd, addCalendarIntervals, interval, interval),
		operator(calendarNegate, negateCalendarInterval, interval),
		operator(calendarMultiply, scaleCalendarInterval, interval, doubleParam),
		operator(calendarDivide, scaleCalendarInterval, interval, doubleParam),
		{
			name: calendarField, params: []param{interval, intParam}, kernel: calendarFieldKernel,
			resolve: func(args []*Expr) (types.Type, error) { return intervalFieldType(types.Unit(args[1].Value.Int)), nil },
		},
	}
}

func isCalendarInterval(e *Expr) bool { return e.Type.Kind == types.CalendarInterval }

// calendarOperator returns "+", "-", "*" or "/" over two operands, of which at least one is a calendar interval.
func (d Dialect) calendarOperator(op operator, x, y *Expr) (_ *Expr, err error) {
	if op == opAdd && !isCalendarInterval(y) || op == opMultiply && !isCalendarInterval(x) {
		x, y = y, x
	}
	if op == opSubtract && isCalendarInterval(y) {
		if y, err = d.Call(calendarNegate, y); err != nil {
			return nil, err
		}
		op = opAdd
	}
	switch {
	case op == opMultiply:
		return d.Call(calendarMultiply, x, y)
	case op == opDivide:
		return d.Call(calendarDivide, x, y)
	case op == opAdd && isCalendarInterval(x):
		return d.Call(calendarAdd, x, y)
	case op == opAdd && x.Type.IsDatetime():
		return d.Call(calendarMove, x, y)
	case op == opAdd && x.Type.Kind == types.String:
		moved, err := d.Call(calendarMove, d.Coerce(x, types.Of(types.Timestamp)), y)
		if err != nil {
			return nil, err
		}
		return Coerce(moved, x.Type), nil
	}
	return nil, differentTypes(string(op), []*Expr{x, y})
}

// calendarInterval returns the interval of some fields. In the legacy dialect they wrap.
func (d Dialect) calendarInterval(months, days int64, micros decimal.Int128) (decimal.Int128, error) {
	c, fits := datetime.MakeCalendarInterval(months, days, micros)
	if !fits && d == ANSI {
		return decimal.Int128{}, calendarOverflow()
	}
	return c.Pack(), nil
}

func calendarOverflow() error {
	return sqlerr.ArithmeticOverflow.New("the result is past the range of an interval")
}

func makeCalendarInterval(f *frame) (*vector.Vector, error) {
	var fields [6]operand[int32]
	for i := range fields {
		fields[i] = operandOr[int32](f, i, 0)
	}
	seconds := operandOr[int64](f, 6, 0)
	return eachRow(f, func(row int) (decimal.Int128, error) {
		field := func(i int) int64 { return int64(fields[i].at(row)) }
		micros := decimal.Mul64(60*field(4)+field(5), datetime.MicrosPerMinute).Add(decimal.FromInt64(seconds.at(row)))
		return ANSI.calendarInterval(12*field(0)+field(1), 7*field(2)+field(3), micros)
	})
}

func addCalendarIntervals(e *Expr, env Env) (kernel, error) {
	return lift2(func(a, b decimal.Int128) (decimal.Int128, error) {
		x, y := datetime.UnpackInterval(a), datetime.UnpackInterval(b)
		return e.Dialect.calendarInterval(int64(x.Months)+int64(y.Months), int64(x.Days)+int64(y.Days),
			decimal.FromInt64(x.Micros).Add(decimal.FromInt64(y.Micros)))
	})(e, env)
}

func negateCalendarInterval(e *Expr, env Env) (kernel, error) {
	return lift1(func(packed decimal.Int128) (decimal.Int128, error) {
		x := datetime.UnpackInterval(packed)
		return e.Dialect.calendarInterval(-int64(x.Months), -int64(x.Days), decimal.FromInt64(x.Micros).Neg())
	})(e, env)
}

// scaleCalendarInterval drops a fraction of a month, and turns one of a day into microseconds.
func scaleCalendarInterval(e *Expr, env Env) (kernel, error) {
	divides := e.Name == calendarDivide
	return lift2(func(packed decimal.Int128, by float64) (decimal.Int128, error) {
		if divides && by == 0 {
			return packed, e.failure(intervalOverZero())
		}
		scale := func(n int64) float64 {
			if divides {
				return float64(n) / by
			}
			return float64(n) * by
		}
		x := datetime.UnpackInterval(packed)
		months, days := scale(int64(x.Months)), scale(int64(x.Days))
		wholeMonths, wholeDays := saturate(months), saturate(days)
		if e.Dialect == Legacy {
			wholeMonths, wholeDays = saturateInt(months), saturateInt(days)
		}
		micros := scale(x.Micros) + float64(datetime.MicrosPerDay*(days-float64(wholeDays)))
		return e.Dialect.calendarInterval(wholeMonths, wholeDays, decimal.FromInt64(saturate(math.Floor(micros+0.5))))
	})(e, env)
}

func moveByCalendar(e *Expr, env Env) (kernel, error) {
	move := func(micros int64, by datetime.CalendarInterval, zone *time.Location) (int64, error) {
		moved, err := moveDate(micros, int64(by.Months), int64(by.Days), zone)
		if err != nil {
			return 0, err
		}
		return addMicros(moved, by.Micros, 1)
	}
	if e.Type.Kind != types.Date {
		zone := zoneOf(e.Type, env)
		return lift2(func(micros int64, by decimal.Int128) (int64, error) {
			return move(micros, datetime.UnpackInterval(by), zone)
		})(e, env)
	}
	return lift2(func(days int32, packed decimal.Int128) (int32, error) {
		by := datetime.UnpackInterval(packed)
		if by.Micros == 0 {
			moved, err := addMonths(days, int64(by.Months))
			return moved + by.Days, err
		}
		if e.Dialect == ANSI {
			return 0, sqlerr.InvalidIntervalWithMicrosecondsAddition.New(
				"a date cannot move by %s, which has units below a day; cast it to TIMESTAMP first", by.Append(nil))
		}
		moved, err := move(datetime.FromWall(int64(days)*datetime.MicrosPerDay, env.Zone), by, env.Zone)
		return datetime.DateOf(datetime.ToWall(moved, env.Zone)), err
	})(e, env)
}

func calendarFieldKernel(e *Expr, env Env) (kernel, error) {
	unit := types.Unit(e.Args[1].Value.Int)
	return toExact(func(packed decimal.Int128) (decimal.Int128, error) {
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
