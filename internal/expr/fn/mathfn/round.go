package mathfn

import (
	"bytes"
	"math"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func roundingFunctions() []expr.Function {
	return []expr.Function{
		HalfUp.entry("round",
			"round(x[, places]) rounds x, half away from zero. Negative places are before the point."),
		HalfEven.entry("bround", "bround(x[, places]) rounds x, half to even."),
		Upwards.entry("ceil", "ceil(x[, places]) rounds x up.", "ceiling"),
		Downwards.entry("floor", "floor(x[, places]) rounds x down."),
	}
}

// A Rounding is a rule for the digits that are dropped.
type Rounding uint8

// The rules.
const (
	HalfUp Rounding = iota
	HalfEven
	Upwards
	Downwards
)

// mostRoundedPlaces is past the digits of any number, on either side of the point.
const mostRoundedPlaces = 400

func (r Rounding) entry(name, doc string, aliases ...string) expr.Function {
	placesParam := expr.IntParam
	title := expr.Title{Defaults: map[int]string{2: "0"}}
	if r >= Upwards {
		title = expr.Title{Names: define.InCapitals(name), Patterns: map[string]string{name + "/2": name + "(%, %)"}}
		placesParam = expr.AnyParam // checkPlaces casts nothing.
	}
	return expr.Function{
		Name:      name,
		Aliases:   aliases,
		Doc:       doc,
		Title:     title,
		Params:    []expr.Param{expr.NumericParam, placesParam},
		Optional:  1,
		AddsNulls: true,
		Resolve:   func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) { return r.resolve(name, args) },
		Kernel:    r.kernel,
		Legacy:    expr.ReadsDialect,
		Fails: func(e *expr.Expr) bool {
			places, err := placesOf(name, e.Args)
			return err != nil ||
				places < 0 && (e.Type.Kind == types.Decimal || e.Type.IsIntegral() && e.Dialect == expr.ANSI)
		},
	}
}

func placesOf(name string, args []*expr.Expr) (int, error) {
	if len(args) == 1 {
		return 0, nil
	}
	places, err := define.ConstantArgument(name, args, 1)
	return int(max(-mostRoundedPlaces, min(places.Int, mostRoundedPlaces))), err
}

// checkPlaces refuses the places of ceil or floor as Spark does, with one condition whatever is wrong.
func checkPlaces(name string, places *expr.Expr) error {
	if places.IsConstant() && places.Type.Kind == types.Int {
		if value, err := expr.Constant(places, expr.Env{}); err != nil || !value.Null {
			return err
		}
	}
	return sqlerr.NonFoldableArgument.New("the places of `%s` must be a constant INT that is not NULL", name).
		At(places.Span)
}

func (r Rounding) resolve(name string, args []*expr.Expr) (types.Type, error) {
	if r >= Upwards && len(args) == 2 {
		if err := checkPlaces(name, args[1]); err != nil {
			return types.Type{}, err
		}
	}
	places, err := placesOf(name, args)
	t := args[0].Type
	directed := r >= Upwards
	switch {
	case err != nil:
		return t, err
	case directed && len(args) == 2:
		t = expr.DecimalFor(t)
		args[0] = expr.Coerce(args[0], t)
	case directed && t.Kind != types.Decimal:
		if t.Kind != types.Long {
			args[0] = expr.Coerce(args[0], types.Of(types.Double))
		}
		return types.Of(types.Long), nil
	case t.Kind != types.Decimal || directed && t.Scale == 0:
		return t, nil
	}
	scale := max(0, min(int(t.Scale), places))
	return types.DecimalOf(min(max(expr.WholeDigits(t)+1, 1-places)+scale, types.MaxPrecision), scale), nil
}

func (r Rounding) kernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	places, err := placesOf(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	var m expr.Maker
	switch kind := e.Args[0].Type.Kind; {
	case kind == types.Double && r == Upwards:
		m = expr.Total1(func(x float64) int64 { return kernel.Saturate(math.Ceil(x)) })
	case kind == types.Double && r == Downwards:
		m = expr.Total1(func(x float64) int64 { return kernel.Saturate(math.Floor(x)) })
	case kind == types.Double:
		m = expr.Lift1(func(x float64) (float64, error) { return r.RoundFloat(x, places), nil })
	case kind == types.Float:
		m = expr.Lift1(func(x float32) (float32, error) { return float32(r.RoundFloat(float64(x), places)), nil })
	default:
		m = expr.Exact1(r.exactRounder(e, places))
	}
	return m(e, env)
}

func (r Rounding) exactRounder(e *expr.Expr, places int) func(decimal.Int128) (decimal.Int128, error) {
	from := e.Args[0].Type
	limits := kernel.RangeOf(e.Type)
	condition := sqlerr.ArithmeticOverflow
	if from.Kind == types.Decimal {
		condition = sqlerr.NumericValueOutOfRangeWithSuggestion
	}
	return func(x decimal.Int128) (decimal.Int128, error) {
		rounded := r.DropDigits(x, int(from.Scale)-places)
		ok := true
		if places < 0 && !rounded.IsZero() {
			rounded, ok = rounded.Mul(decimal.Pow10(min(-places, decimal.MaxDigits)))
		}
		if e.Dialect == expr.Legacy && e.Type.IsIntegral() {
			return kernel.LowBits(e.Type, int64(rounded.Lo)), nil
		}
		if !ok || !limits.Holds(rounded) {
			return x, condition.New("`%s` of %s does not fit in %s",
				e.Name, x.Append(nil, int(from.Scale)), e.Type.SQL())
		}
		return rounded, nil
	}
}

// DropDigits returns x without its last n digits.
func (r Rounding) DropDigits(x decimal.Int128, n int) decimal.Int128 {
	if n <= 0 {
		return x
	}
	kept := decimal.Int128{}
	dropped := x
	pastHalf := -1
	if n <= decimal.MaxDigits {
		unit := decimal.Pow10(n)
		kept, dropped = x.QuoRem(unit)
		pastHalf = dropped.Abs().Compare(unit.Sub(dropped.Abs()))
	}
	var away bool
	switch r {
	case HalfUp:
		away = pastHalf >= 0
	case HalfEven:
		away = pastHalf > 0 || pastHalf == 0 && kept.Lo&1 == 1
	case Upwards:
		away = dropped.Sign() > 0
	case Downwards:
		away = dropped.Sign() < 0
	}
	return kept.Add(decimal.FromInt64(int64(dropped.Sign() * vector.Bit(away))))
}

// RoundFloat rounds the shortest spelling of x to the nearest, so 2.675 is a tie although the double is just below it.
func (r Rounding) RoundFloat(x float64, places int) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	// Far from a tie, the errors of scaling cannot matter, and dividing two exact numbers gives the nearest double.
	if 0 <= places && places <= 22 {
		scaled := x * math.Pow10(places)
		if whole := math.RoundToEven(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-whole) < 0.499 {
			return whole/math.Pow10(places) + 0 // The sum has no negative zero.
		}
	}
	digits, last, _ := ShortestDigits(x)
	if -last <= places {
		return x + 0
	}
	var buffer [48]byte
	text := strconv.AppendInt(buffer[:0], int64(r.DropDigits(decimal.FromInt64(digits), -last-places).Lo), 10)
	text = strconv.AppendInt(append(text, 'e'), int64(-places), 10)
	rounded, _ := strconv.ParseFloat(string(text), 64) // Past the range it is infinite, as in Java.
	return rounded
}

// ShortestDigits returns the fewest digits that spell a finite x, and the powers of ten of the last and the first.
func ShortestDigits(x float64) (digits int64, last, first int) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(x), 'e', -1, 64)
	if x != 0 && math.Abs(x) < 1e-322 { // Java writes two digits, and only here does the second differ from 0.
		text = strconv.AppendFloat(buffer[:0], math.Abs(x), 'e', 1, 64)
	}
	mantissa, exponent, _ := bytes.Cut(text, []byte("e"))
	first, _ = strconv.Atoi(string(exponent))
	last = first + 1
	for _, c := range mantissa {
		if c != '.' {
			digits = digits*10 + int64(c-'0')
			last--
		}
	}
	if x < 0 {
		digits = -digits
	}
	return digits, last, first
}
