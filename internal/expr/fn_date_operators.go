package expr

import (
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The unlisted functions that the operators become when an operand is a datetime or an interval.
const (
	timeAdd          = "time_add"
	timeSubtract     = "time_subtract"
	subtractTimes    = "subtract_times"
	intervalAdd      = "interval_add"
	intervalSubtract = "interval_subtract"
	intervalMultiply = "interval_multiply"
	intervalDivide   = "interval_divide"
)

var intervalParam = param{types.DayTimeInterval, types.YearMonthInterval}

func datetimeOperatorFunctions() []function {
	moving, intervals := []param{anyDatetimeParam, intervalParam}, []param{intervalParam, intervalParam}
	scaling := []param{intervalParam, numericParam}
	widest := func(args []*Expr) (types.Type, error) { return defaultType(args[0].Type.Kind), nil }
	common := func(args []*Expr) (types.Type, error) {
		t, _ := CommonType(typesOf(args)...)
		return t, nil
	}
	return []function{
		{name: timeAdd, params: moving, resolve: typeOfFirst, fails: mayFail, kernel: moveByInterval(1)},
		{name: timeSubtract, params: moving, resolve: typeOfFirst, fails: mayFail, kernel: moveByInterval(-1)},
		{name: subtractTimes, params: []param{anyDatetimeParam, anyDatetimeParam}, resolve: resolveSubtractTimes, kernel: subtractTimesKernel},
		{name: intervalAdd, params: intervals, resolve: common, fails: mayFail, kernel: combineIntervals(decimal.Int128.Add)},
		{name: intervalSubtract, params: intervals, resolve: common, fails: mayFail, kernel: combineIntervals(decimal.Int128.Sub)},
		{name: intervalMultiply, params: scaling, resolve: widest, fails: mayFail, kernel: scaleInterval(false)},
		{name: intervalDivide, params: scaling, resolve: widest, fails: mayFail, kernel: scaleInterval(true)},
	}
}

// datetimeOperator returns "+", "-", "*" or "/" over two operands, of which at least one is a datetime or an interval.
func (d Dialect) datetimeOperator(name string, args []*Expr) (*Expr, error) {
	x, y := args[0], args[1]
	switch op := operator(name); {
	case op == opMultiply && y.Type.IsInterval():
		return d.Call(intervalMultiply, y, x)
	case op == opMultiply && x.Type.IsInterval():
		return d.Call(intervalMultiply, x, y)
	case op == opDivide && x.Type.IsInterval():
		return d.Call(intervalDivide, x, y)
	case op == opAdd && (y.Type.IsDatetime() || y.Type.Kind == types.String):
		return d.addToTime(op, y, x)
	case op == opSubtract && !x.Type.IsInterval() && !y.Type.IsInterval() && !y.Type.IsNumeric():
		if x.Type.IsDatetime() && y.Type.Kind == types.TimestampNTZ || x.Type.Kind == types.TimestampNTZ && y.Type.IsDatetime() {
			return d.Call(subtractTimes, wallTime(x), wallTime(y))
		}
		common, ok := CommonType(x.Type, y.Type)
		if !ok || d == Legacy && (y.Type.Kind == types.String || x.Type.Kind == types.String && y.Type.Kind != types.Date) {
			return nil, differentTypes(name, args)
		}
		return d.Call(subtractTimes, d.Coerce(x, common), d.Coerce(y, common))
	case op == opAdd || op == opSubtract:
		return d.addToTime(op, x, y)
	}
	return nil, differentTypes(name, args)
}

// addToTime returns the sum or the difference of a time, or an interval, and an amount.
func (d Dialect) addToTime(op operator, x, amount *Expr) (*Expr, error) {
	byDays, byInterval, ofIntervals := "date_add", timeAdd, intervalAdd
	if op == opSubtract {
		byDays, byInterval, ofIntervals = "date_sub", timeSubtract, intervalSubtract
	}
	if x.Type.IsDatetime() && amount.Type.Kind == types.Null {
		amount = d.Coerce(amount, defaultType(types.DayTimeInterval))
	}
	switch from, by := x.Type, amount.Type; {
	case from.Kind == types.Date && by.IsNumeric():
		return d.Call(byDays, x, amount)
	case from.Kind == types.Date && by.IsInterval() && by.To <= types.Day, from.IsDatetime() && from.Kind != types.Date && by.IsInterval():
		return d.Call(byInterval, x, amount)
	case (from.Kind == types.Date || from.Kind == types.String) && by.Kind == types.DayTimeInterval:
		moved, err := d.Call(byInterval, d.Coerce(x, types.Of(types.Timestamp)), amount)
		if err != nil || from.Kind == types.Date {
			return moved, err
		}
		return d.Coerce(moved, from), nil
	}
	if t, ok := CommonType(x.Type, amount.Type); ok && t.IsInterval() {
		return d.Call(ofIntervals, d.Coerce(x, t), d.Coerce(amount, t))
	}
	return nil, sqlerr.DatatypeMismatchBinaryOpDiffTypes.New("`%s` does not apply to %s and %s", op, x.Type.SQL(), amount.Type.SQL())
}

func moveByInterval(sign int64) maker {
	return func(e *Expr, env Env) (kernel, error) {
		zone := zoneOf(e.Type, env)
		var m maker
		switch isDate, byMonths := e.Type.Kind == types.Date, e.Args[1].Type.Kind == types.YearMonthInterval; {
		case isDate && byMonths:
			m = lift2(func(days, months int32) (int32, error) { return addMonths(days, sign*int64(months)) })
		case isDate:
			m = total2(func(days int32, micros int64) int32 { return days + int32(micros/datetime.MicrosPerDay*sign) })
		case byMonths:
			m = lift2(func(micros int64, months int32) (int64, error) { return moveDate(micros, sign*int64(months), 0, zone) })
		default:
			m = lift2(func(micros, by int64) (int64, error) {
				moved, err := moveDate(micros, 0, by/datetime.MicrosPerDay*sign, zone)
				if err != nil {
					return 0, err
				}
				return addMicros(moved, by%datetime.MicrosPerDay, sign)
			})
		}
		return m(e, env)
	}
}

// moveDate changes an instant's date by months and days, and keeps the time that the zone's clocks show.
func moveDate(micros, months, days int64, zone *time.Location) (int64, error) {
	offset := datetime.Offset(micros, zone)
	date, ok := datetime.DateOf(micros+offset), true
	if months != 0 {
		date, ok = datetime.AddMonths(date, months)
	}
	days += int64(date)
	wall, fits := datetime.At(int32(days), datetime.TimeOfDay(micros+offset))
	if !ok || !fits || days != int64(int32(days)) {
		return 0, timestampOverflow()
	}
	return datetime.FromWallNear(wall, offset, zone), nil
}

// addMicros returns micros + count*size.
func addMicros(micros, count, size int64) (int64, error) {
	sum := decimal.Mul64(count, size).Add(decimal.FromInt64(micros))
	if !sum.IsInt64() {
		return 0, timestampOverflow()
	}
	return int64(sum.Lo), nil
}

func timestampOverflow() error {
	return sqlerr.DatetimeOverflow.New("the result is past the range of a timestamp, about 290,000 years from 1970")
}

func intervalOverflow() error {
	return sqlerr.IntervalArithmeticOverflowWithoutSuggestion.New("the result is past the range of an interval")
}

// resolveSubtractTimes makes it the difference of what the clocks show, as in Spark.
func resolveSubtractTimes(args []*Expr) (types.Type, error) {
	if args[0].Type.Kind == types.Date {
		return types.IntervalOf(types.Day, types.Day), nil
	}
	args[0], args[1] = wallTime(args[0]), wallTime(args[1])
	return defaultType(types.DayTimeInterval), nil
}

func subtractTimesKernel(e *Expr, env Env) (kernel, error) {
	if e.Args[0].Type.Kind == types.Date {
		return lift2(func(x, y int32) (int64, error) { return addMicros(0, int64(x)-int64(y), datetime.MicrosPerDay) })(e, env)
	}
	return lift2(func(x, y int64) (int64, error) { return addMicros(x, y, -1) })(e, env)
}

// asInterval returns the function that passes on a result if an interval of type t can hold it.
func asInterval(t types.Type) func(v decimal.Int128, ok bool) (decimal.Int128, error) {
	limits := rangeOf(t)
	return func(v decimal.Int128, ok bool) (decimal.Int128, error) {
		if !ok || !limits.holds(v) {
			return v, intervalOverflow()
		}
		return v, nil
	}
}

func combineIntervals(combine func(x, y decimal.Int128) decimal.Int128) maker {
	return func(e *Expr, env Env) (kernel, error) {
		checked := asInterval(e.Type)
		return exact2(func(x, y decimal.Int128) (decimal.Int128, error) { return checked(combine(x, y), true) })(e, env)
	}
}

// scaleInterval multiplies or divides, and rounds half away from zero.
func scaleInterval(divide bool) maker {
	return func(e *Expr, env Env) (kernel, error) {
		checked := asInterval(e.Type)
		if e.Args[1].Type.IsFloating() {
			return scaleIntervalByFloat(divide, checked), nil
		}
		scales := decimal.Scales{Right: int(e.Args[1].Type.Scale)}
		return exact2(func(x, by decimal.Int128) (decimal.Int128, error) {
			switch {
			case !divide:
				return checked(scales.Mul(x, by))
			case by.IsZero():
				return x, intervalOverZero()
			}
			return checked(scales.Div(x, by))
		})(e, env)
	}
}

func scaleIntervalByFloat(divide bool, checked func(decimal.Int128, bool) (decimal.Int128, error)) kernel {
	return func(f *frame) (*vector.Vector, error) {
		x, by := realOperand(f.arena, f.args[0]), realOperand(f.arena, f.args[1])
		return eachExact(f, func(row int) (decimal.Int128, error) {
			scaled := x.at(row) * by.at(row)
			if divide {
				if by.at(row) == 0 {
					return decimal.Int128{}, intervalOverZero()
				}
				scaled = x.at(row) / by.at(row)
			}
			return checked(wholePart(math.Round(scaled)))
		})
	}
}

func intervalOverZero() error {
	return sqlerr.IntervalDividedByZero.New("an interval is divided by zero; use try_divide to get NULL instead")
}
