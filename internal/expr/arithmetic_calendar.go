package expr

import (
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// The unlisted functions that the operators become over a calendar interval.
const (
	calendarMove     = "add_calendar_interval"
	calendarAdd      = "add_intervals"
	calendarNegate   = "negate_interval"
	calendarMultiply = "multiply_interval"
	calendarDivide   = "divide_interval"
)

func calendarIntervalFunctions() []Function {
	interval := Param{types.CalendarInterval}
	operator := func(name string, k Maker, params ...Param) Function {
		return Function{
			Name:      name,
			Params:    params,
			Resolve:   TypeOfFirst,
			Fails:     MayFail,
			Legacy:    ReadsDialect,
			AddsNulls: name == calendarDivide,
			Kernel:    k,
		}
	}
	return []Function{
		operator(calendarMove, moveByCalendar, anyDatetimeParam, interval),
		operator(calendarAdd, addCalendarIntervals, interval, interval),
		operator(calendarNegate, negateCalendarInterval, interval),
		operator(calendarMultiply, scaleCalendarInterval, interval, DoubleParam),
		operator(calendarDivide, scaleCalendarInterval, interval, DoubleParam),
	}
}

// IsCalendarInterval reports whether e has that type.
func IsCalendarInterval(e *Expr) bool { return e.Type.Kind == types.CalendarInterval }

// calendarOperator returns "+", "-", "*" or "/" over two operands, of which at least one is a calendar interval.
func (d Dialect) calendarOperator(op operator, x, y *Expr) (_ *Expr, err error) {
	if op == opAdd && !IsCalendarInterval(y) || op == opMultiply && !IsCalendarInterval(x) {
		x, y = y, x
	}
	if op == opSubtract && IsCalendarInterval(y) {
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
	case op == opAdd && IsCalendarInterval(x):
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
	return nil, DifferentTypes(string(op), []*Expr{x, y})
}

// NewCalendarInterval returns the interval of some fields. In the legacy dialect they wrap.
func (d Dialect) NewCalendarInterval(months, days int64, micros decimal.Int128) (decimal.Int128, error) {
	c, fits := datetime.MakeCalendarInterval(months, days, micros)
	if !fits && d == ANSI {
		return decimal.Int128{}, calendarOverflow()
	}
	return c.Pack(), nil
}

func calendarOverflow() error {
	return sqlerr.ArithmeticOverflow.New("the result is past the range of an interval")
}

func addCalendarIntervals(e *Expr, env Env) (kernel.Func, error) {
	return Lift2(func(a, b decimal.Int128) (decimal.Int128, error) {
		x := datetime.UnpackInterval(a)
		y := datetime.UnpackInterval(b)
		return e.Dialect.NewCalendarInterval(int64(x.Months)+int64(y.Months), int64(x.Days)+int64(y.Days),
			decimal.FromInt64(x.Micros).Add(decimal.FromInt64(y.Micros)))
	})(e, env)
}

func negateCalendarInterval(e *Expr, env Env) (kernel.Func, error) {
	return Lift1(func(packed decimal.Int128) (decimal.Int128, error) {
		x := datetime.UnpackInterval(packed)
		return e.Dialect.NewCalendarInterval(-int64(x.Months), -int64(x.Days), decimal.FromInt64(x.Micros).Neg())
	})(e, env)
}

// scaleCalendarInterval drops a fraction of a month, and turns one of a day into microseconds.
func scaleCalendarInterval(e *Expr, env Env) (kernel.Func, error) {
	divides := e.Name == calendarDivide
	return Lift2(func(packed decimal.Int128, by float64) (decimal.Int128, error) {
		if divides && by == 0 {
			return packed, e.RowError(intervalOverZero())
		}
		scale := func(n int64) float64 {
			if divides {
				return float64(n) / by
			}
			return float64(n) * by
		}
		x := datetime.UnpackInterval(packed)
		months := scale(int64(x.Months))
		days := scale(int64(x.Days))
		wholeMonths := kernel.Saturate(months)
		wholeDays := kernel.Saturate(days)
		if e.Dialect == Legacy {
			wholeMonths = kernel.SaturateInt(months)
			wholeDays = kernel.SaturateInt(days)
		}
		micros := scale(x.Micros) + float64(datetime.MicrosPerDay*(days-float64(wholeDays)))
		return e.Dialect.NewCalendarInterval(wholeMonths, wholeDays,
			decimal.FromInt64(kernel.Saturate(math.Floor(micros+0.5))))
	})(e, env)
}

func moveByCalendar(e *Expr, env Env) (kernel.Func, error) {
	move := func(micros int64, by datetime.CalendarInterval, zone *time.Location) (int64, error) {
		moved, err := kernel.MoveDate(micros, int64(by.Months), int64(by.Days), zone)
		if err != nil {
			return 0, err
		}
		return kernel.AddMicros(moved, by.Micros, 1)
	}
	if e.Type.Kind != types.Date {
		zone := ZoneOf(e.Type, env)
		return Lift2(func(micros int64, by decimal.Int128) (int64, error) {
			return move(micros, datetime.UnpackInterval(by), zone)
		})(e, env)
	}
	return Lift2(func(days int32, packed decimal.Int128) (int32, error) {
		by := datetime.UnpackInterval(packed)
		if by.Micros == 0 {
			moved, err := kernel.AddMonths(days, int64(by.Months))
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
