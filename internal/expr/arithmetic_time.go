package expr

import (
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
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

var anyDatetimeParam = Param{types.Timestamp, types.TimestampNTZ, types.Date}

func datetimeOperatorFunctions() []Function {
	moving := []Param{anyDatetimeParam, IntervalParam}
	intervals := []Param{IntervalParam, IntervalParam}
	scaling := []Param{IntervalParam, NumericParam}
	widest := func(_ Dialect, args []*Expr) (types.Type, error) { return DefaultType(args[0].Type.Kind), nil }
	common := func(_ Dialect, args []*Expr) (types.Type, error) {
		t, _ := CommonType(TypesOf(args)...)
		return t, nil
	}
	dateAdd := dayShift("date_add", "date_add(date, n) is the date n days later.", func(days, n int32) int32 {
		return days + n
	}, "dateadd")
	dateAdd.Title.Names = map[string]string{"dateadd": "date_add"}
	return []Function{
		dateAdd,
		dayShift("date_sub", "date_sub(date, n) is the date n days earlier.", func(days, n int32) int32 {
			return days - n
		}),
		{Name: timeAdd, Params: moving, Resolve: TypeOfFirst, Fails: MayFail, Kernel: moveByInterval(1)},
		{Name: timeSubtract, Params: moving, Resolve: TypeOfFirst, Fails: MayFail, Kernel: moveByInterval(-1)},
		{
			Name:    subtractTimes,
			Params:  []Param{anyDatetimeParam, anyDatetimeParam},
			Resolve: resolveSubtractTimes,
			Kernel:  subtractTimesKernel,
		},
		{
			Name:    intervalAdd,
			Params:  intervals,
			Resolve: common,
			Fails:   MayFail,
			Kernel:  combineIntervals(decimal.Int128.Add),
		},
		{
			Name:    intervalSubtract,
			Params:  intervals,
			Resolve: common,
			Fails:   MayFail,
			Kernel:  combineIntervals(decimal.Int128.Sub),
		},
		{Name: intervalMultiply, Params: scaling, Resolve: widest, Fails: MayFail, Kernel: scaleInterval(false)},
		{Name: intervalDivide, Params: scaling, Resolve: widest, Fails: MayFail, Kernel: scaleInterval(true)},
	}
}

// datetimeOperator returns "+", "-", "*" or "/" over two operands, of which at least one is a datetime or an interval.
func (d Dialect) datetimeOperator(name string, args []*Expr) (*Expr, error) {
	x := args[0]
	y := args[1]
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
		if x.Type.IsDatetime() && y.Type.Kind == types.TimestampNTZ ||
			x.Type.Kind == types.TimestampNTZ && y.Type.IsDatetime() {
			return d.Call(subtractTimes, WallTime(x), WallTime(y))
		}
		common, ok := CommonType(x.Type, y.Type)
		if !ok ||
			d == Legacy && (y.Type.Kind == types.String || x.Type.Kind == types.String && y.Type.Kind != types.Date) {
			return nil, DifferentTypes(name, args)
		}
		return d.Call(subtractTimes, d.Coerce(x, common), d.Coerce(y, common))
	case op == opAdd || op == opSubtract:
		return d.addToTime(op, x, y)
	}
	return nil, DifferentTypes(name, args)
}

// addToTime returns the sum or the difference of a time, or an interval, and an amount.
func (d Dialect) addToTime(op operator, x, amount *Expr) (*Expr, error) {
	byDays := "date_add"
	byInterval := timeAdd
	ofIntervals := intervalAdd
	if op == opSubtract {
		byDays = "date_sub"
		byInterval = timeSubtract
		ofIntervals = intervalSubtract
	}
	if x.Type.IsDatetime() && amount.Type.Kind == types.Null {
		amount = d.Coerce(amount, DefaultType(types.DayTimeInterval))
	}
	from := x.Type
	by := amount.Type
	switch {
	case from.Kind == types.Date && by.IsNumeric():
		return d.Call(byDays, x, amount)
	case from.Kind == types.Date && by.IsInterval() && by.To <= types.Day, from.IsDatetime() &&
		from.Kind != types.Date && by.IsInterval():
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
	return nil, sqlerr.DatatypeMismatchBinaryOpDiffTypes.New(
		"`%s` does not apply to %s and %s", op, x.Type.SQL(), amount.Type.SQL())
}

func moveByInterval(sign int64) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		zone := ZoneOf(e.Type, env)
		var m Maker
		isDate := e.Type.Kind == types.Date
		byMonths := e.Args[1].Type.Kind == types.YearMonthInterval
		switch {
		case isDate && byMonths:
			m = Lift2(func(days, months int32) (int32, error) { return kernel.AddMonths(days, sign*int64(months)) })
		case isDate:
			m = Total2(func(days int32, micros int64) int32 { return days + int32(micros/datetime.MicrosPerDay*sign) })
		case byMonths:
			m = Lift2(func(micros int64, months int32) (int64, error) {
				return kernel.MoveDate(micros, sign*int64(months), 0, zone)
			})
		default:
			m = Lift2(func(micros, by int64) (int64, error) {
				moved, err := kernel.MoveDate(micros, 0, by/datetime.MicrosPerDay*sign, zone)
				if err != nil {
					return 0, err
				}
				return kernel.AddMicros(moved, by%datetime.MicrosPerDay, sign)
			})
		}
		return m(e, env)
	}
}

// resolveSubtractTimes makes it the difference of what the clocks show, as in Spark.
func resolveSubtractTimes(_ Dialect, args []*Expr) (types.Type, error) {
	if args[0].Type.Kind == types.Date {
		return types.IntervalOf(types.Day, types.Day), nil
	}
	args[0] = WallTime(args[0])
	args[1] = WallTime(args[1])
	return DefaultType(types.DayTimeInterval), nil
}

func subtractTimesKernel(e *Expr, env Env) (kernel.Func, error) {
	if e.Args[0].Type.Kind == types.Date {
		return Lift2(func(x, y int32) (int64, error) {
			return kernel.AddMicros(0, int64(x)-int64(y), datetime.MicrosPerDay)
		})(e, env)
	}
	return Lift2(func(x, y int64) (int64, error) { return kernel.AddMicros(x, y, -1) })(e, env)
}

func combineIntervals(combine func(x, y decimal.Int128) decimal.Int128) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		checked := kernel.AsInterval(e.Type)
		return exact2(func(x, y decimal.Int128) (decimal.Int128, error) { return checked(combine(x, y), true) })(e, env)
	}
}

// scaleInterval multiplies or divides, and rounds half away from zero.
func scaleInterval(divide bool) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		checked := kernel.AsInterval(e.Type)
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

func scaleIntervalByFloat(divide bool, checked func(decimal.Int128, bool) (decimal.Int128, error)) kernel.Func {
	return func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.RealOperand(f.Arena, f.Args[0])
		by := kernel.RealOperand(f.Arena, f.Args[1])
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) {
			scaled := x.At(row) * by.At(row)
			if divide {
				if by.At(row) == 0 {
					return decimal.Int128{}, intervalOverZero()
				}
				scaled = x.At(row) / by.At(row)
			}
			return checked(wholePart(math.Round(scaled)))
		})
	}
}

func intervalOverZero() error {
	return sqlerr.IntervalDividedByZero.New("an interval is divided by zero; use try_divide to get NULL instead")
}

// dayShift wraps around, as in Spark, five million years from now.
func dayShift(name, doc string, shift func(days, n int32) int32, aliases ...string) Function {
	return Function{
		Name:    name,
		Aliases: aliases,
		Doc:     doc,
		Params:  []Param{DateParam, AnyParam},
		Kernel:  Total2(shift),
		Resolve: func(d Dialect, args []*Expr) (types.Type, error) {
			if n := args[1]; d == Legacy && n.Type.Kind == types.String && n.IsConstant() {
				days, err := Constant(Coerce(n, types.Of(types.Int)), Env{})
				if err != nil {
					return types.Type{}, sqlerr.SecondFunctionArgumentNotInteger.New(
						"argument 2 of `%s` must be an integer", name).At(n.Span)
				}
				args[1] = Literal(types.Of(types.Int), days)
			} else if n.Type.Kind == types.Null || d == ANSI && n.Type.Kind == types.String {
				args[1] = Coerce(n, types.Of(types.Int))
			} else if !n.Type.IsIntegral() || n.Type.Kind == types.Long {
				return types.Type{}, WrongArgument(name, 1, "INT, SMALLINT or TINYINT", n)
			}
			return types.Of(types.Date), nil
		},
	}
}

// ZoneOf returns the zone in which values of a type are read. A wall time is what it is, as in UTC.
func ZoneOf(t types.Type, env Env) *time.Location {
	if t.Kind == types.TimestampNTZ {
		return time.UTC
	}
	return env.Zone
}

// WallTime returns a timestamp as the session's clocks show it.
func WallTime(e *Expr) *Expr { return Coerce(e, types.Of(types.TimestampNTZ)) }
