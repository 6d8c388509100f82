package expr

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

func signFunctions(d Dialect) []function {
	signed := []param{slices.Concat(numericParam, param{types.YearMonthInterval, types.DayTimeInterval})}
	change := func(name, doc string, onExact func(decimal.Int128) decimal.Int128, onFloat func(float64) float64) function {
		return function{
			name: name, doc: doc, params: signed, resolve: typeOfFirst,
			fails:  func(e *Expr) bool { return e.Type.IsIntegral() && e.Dialect == ANSI || e.Type.IsInterval() },
			legacy: differs,
			kernel: explained(signKernel(onExact, onFloat), signOverflow),
		}
	}
	orCalendar := []param{slices.Concat(signed[0], param{types.CalendarInterval})}
	negative := change("negative", "negative(x) is -x.", decimal.Int128.Neg, func(x float64) float64 { return -x })
	negative.params, negative.expand = orCalendar, func(args []*Expr) (*Expr, error) {
		if isCalendarInterval(args[0]) {
			return d.Call(calendarNegate, args[0])
		}
		return nil, nil
	}
	return []function{
		negative,
		change("abs", "abs(x) is x without its sign.", decimal.Int128.Abs, math.Abs),
		{
			name: "positive", doc: "positive(x) is x.", params: orCalendar,
			expand: func(args []*Expr) (*Expr, error) { return args[0], nil },
		},
	}
}

func signKernel(onExact func(decimal.Int128) decimal.Int128, onFloat func(float64) float64) maker {
	return func(e *Expr, env Env) (kernel, error) {
		switch e.Type.Kind {
		case types.Float:
			return total1(func(x float32) float32 { return float32(onFloat(float64(x))) })(e, env)
		case types.Double:
			return total1(onFloat)(e, env)
		default:
			if e.Dialect == Legacy && e.Type.IsIntegral() {
				return exact1(func(x decimal.Int128) (decimal.Int128, error) { return lowBits(e.Type, int64(onExact(x).Lo)), nil })(e, env)
			}
			return exact1(within(e.Type, func(x decimal.Int128) (decimal.Int128, bool) { return onExact(x), true }))(e, env)
		}
	}
}

func signOverflow(e *Expr, _ error, args []string) error {
	condition := sqlerr.ArithmeticOverflow
	if e.Type.IsInterval() && e.Name == "negative" {
		condition = sqlerr.IntervalArithmeticOverflowWithoutSuggestion
	}
	return condition.New("%s(%s) is out of the range of %s", e.Name, args[0], e.Type.SQL())
}
