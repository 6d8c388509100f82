package expr

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

func signFunctions() []Function {
	signed := []Param{slices.Concat(NumericParam, Param{types.YearMonthInterval, types.DayTimeInterval})}
	change := func(name, doc string, onExact func(decimal.Int128) decimal.Int128, onFloat func(float64) float64) Function {
		return Function{
			Name:    name,
			Doc:     doc,
			Params:  signed,
			Resolve: TypeOfFirst,
			Fails:   func(e *Expr) bool { return e.Type.IsIntegral() && e.Dialect == ANSI || e.Type.IsInterval() },
			Legacy:  ReadsDialect,
			Kernel:  Explained(signKernel(onExact, onFloat), signOverflow),
		}
	}
	orCalendar := []Param{slices.Concat(signed[0], Param{types.CalendarInterval})}
	negative := change("negative", "negative(x) is -x.", decimal.Int128.Neg, func(x float64) float64 { return -x })
	negative.Params = orCalendar
	negative.Expand = func(b Builder, args []*Expr) (*Expr, error) {
		if IsCalendarInterval(args[0]) {
			return b.Call(calendarNegate, args[0])
		}
		return nil, nil
	}
	return []Function{
		negative,
		change("abs", "abs(x) is x without its sign.", decimal.Int128.Abs, math.Abs),
		{
			Name:   "positive",
			Title:  Title{Patterns: map[string]string{"positive/1": "(+ %)"}},
			Doc:    "positive(x) is x.",
			Params: orCalendar,
			Expand: func(_ Builder, args []*Expr) (*Expr, error) { return args[0], nil },
		},
	}
}

func signKernel(onExact func(decimal.Int128) decimal.Int128, onFloat func(float64) float64) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		switch e.Type.Kind {
		case types.Float:
			return Total1(func(x float32) float32 { return float32(onFloat(float64(x))) })(e, env)
		case types.Double:
			return Total1(onFloat)(e, env)
		default:
			if e.Dialect == Legacy && e.Type.IsIntegral() {
				return Exact1(func(x decimal.Int128) (decimal.Int128, error) {
					return kernel.LowBits(e.Type, int64(onExact(x).Lo)), nil
				})(e, env)
			}
			return Exact1(kernel.Within(e.Type, func(x decimal.Int128) (decimal.Int128, bool) {
				return onExact(x), true
			}))(e, env)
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
