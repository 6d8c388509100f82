package expr

import (
	"bytes"
	"math"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func roundingFunctions() []function {
	return []function{
		halfUp.function("round", "round(x[, places]) rounds x, half away from zero. Negative places are before the point."),
		halfEven.function("bround", "bround(x[, places]) rounds x, half to even."),
		upwards.function("ceil", "ceil(x[, places]) rounds x up.", "ceiling"),
		downwards.function("floor", "floor(x[, places]) rounds x down."),
	}
}

// A rounding is a rule for the digits that are dropped.
type rounding uint8

const (
	halfUp rounding = iota
	halfEven
	upwards
	downwards
)

// mostRoundedPlaces is past the digits of any number, on either side of the point.
const mostRoundedPlaces = 400

func (r rounding) function(name, doc string, aliases ...string) function {
	placesParam := intParam
	if r >= upwards {
		placesParam = anyParam // checkPlaces casts nothing.
	}
	return function{
		name: name, aliases: aliases, doc: doc, params: []param{numericParam, placesParam}, optional: 1, addsNulls: true,
		resolve: func(args []*Expr) (types.Type, error) { return r.resolve(name, args) },
		kernel:  r.kernel, legacy: differs,
		fails: func(e *Expr) bool {
			places, err := placesOf(name, e.Args)
			return err != nil || places < 0 && (e.Type.Kind == types.Decimal || e.Type.IsIntegral() && e.Dialect == ANSI)
		},
	}
}

func placesOf(name string, args []*Expr) (int, error) {
	if len(args) == 1 {
		return 0, nil
	}
	places, err := constantArgument(name, args, 1)
	return int(max(-mostRoundedPlaces, min(places.Int, mostRoundedPlaces))), err
}

// checkPlaces refuses the places of ceil or floor as Spark does, with one condition whatever is wrong.
func checkPlaces(name string, places *Expr) error {
	if places.IsConstant() && places.Type.Kind == types.Int {
		if value, err := Constant(places, Env{}); err != nil || !value.Null {
			return err
		}
	}
	return sqlerr.NonFoldableArgument.New("the places of `%s` must be a constant INT that is not NULL", name).
		At(places.Span)
}

func (r rounding) resolve(name string, args []*Expr) (types.Type, error) {
	if r >= upwards && len(args) == 2 {
		if err := checkPlaces(name, args[1]); err != nil {
			return types.Type{}, err
		}
	}
	places, err := placesOf(name, args)
	t, directed := args[0].Type, r >= upwards
	switch {
	case err != nil:
		return t, err
	case directed && len(args) == 2:
		t = decimalFor(t)
		args[0] = Coerce(args[0], t)
	case directed && t.Kind != types.Decimal:
		if t.Kind != types.Long {
			args[0] = Coerce(args[0], types.Of(types.Double))
		}
		return types.Of(types.Long), nil
	case t.Kind != types.Decimal || directed && t.Scale == 0:
		return t, nil
	}
	scale := max(0, min(int(t.Scale), places))
	return types.DecimalOf(min(max(wholeDigits(t)+1, 1-places)+scale, types.MaxPrecision), scale), nil
}

func (r rounding) kernel(e *Expr, env Env) (kernel, error) {
	places, err := placesOf(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	var m maker
	switch kind := e.Args[0].Type.Kind; {
	case kind == types.Double && r == upwards:
		m = total1(func(x float64) int64 { return saturate(math.Ceil(x)) })
	case kind == types.Double && r == downwards:
		m = total1(func(x float64) int64 { return saturate(math.Floor(x)) })
	case kind == types.Double:
		m = lift1(func(x float64) (float64, error) { return r.roundFloat(x, places), nil })
	case kind == types.Float:
		m = lift1(func(x float32) (float32, error) { return float32(r.roundFloat(float64(x), places)), nil })
	default:
		m = exact1(r.exactRounder(e, places))
	}
	return m(e, env)
}

func (r rounding) exactRounder(e *Expr, places int) func(decimal.Int128) (decimal.Int128, error) {
	from, limits := e.Args[0].Type, rangeOf(e.Type)
	condition := sqlerr.ArithmeticOverflow
	if from.Kind == types.Decimal {
		condition = sqlerr.NumericValueOutOfRangeWithSuggestion
	}
	return func(x decimal.Int128) (decimal.Int128, error) {
		rounded, ok := r.dropDigits(x, int(from.Scale)-places), true
		if places < 0 && !rounded.IsZero() {
			rounded, ok = rounded.Mul(decimal.Pow10(min(-places, decimal.MaxDigits)))
		}
		if e.Dialect == Legacy && e.Type.IsIntegral() {
			return lowBits(e.Type, int64(rounded.Lo)), nil
		}
		if !ok || !limits.holds(rounded) {
			return x, condition.New("`%s` of %s does not fit in %s", e.Name, x.Append(nil, int(from.Scale)), e.Type.SQL())
		}
		return rounded, nil
	}
}

// dropDigits returns x without its last n digits.
func (r rounding) dropDigits(x decimal.Int128, n int) decimal.Int128 {
	if n <= 0 {
		return x
	}
	kept, dropped, pastHalf := decimal.Int128{}, x, -1
	if n <= decimal.MaxDigits {
		unit := decimal.Pow10(n)
		kept, dropped = x.QuoRem(unit)
		pastHalf = dropped.Abs().Compare(unit.Sub(dropped.Abs()))
	}
	var away bool
	switch r {
	case halfUp:
		away = pastHalf >= 0
	case halfEven:
		away = pastHalf > 0 || pastHalf == 0 && kept.Lo&1 == 1
	case upwards:
		away = dropped.Sign() > 0
	case downwards:
		away = dropped.Sign() < 0
	}
	return kept.Add(decimal.FromInt64(int64(dropped.Sign() * vector.Bit(away))))
}

// roundFloat rounds the shortest spelling of x to the nearest, so 2.675 is a tie although the double is just below it.
func (r rounding) roundFloat(x float64, places int) float64 {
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
	digits, last, _ := shortestDigits(x)
	if -last <= places {
		return x + 0
	}
	var buffer [48]byte
	text := strconv.AppendInt(buffer[:0], int64(r.dropDigits(decimal.FromInt64(digits), -last-places).Lo), 10)
	text = strconv.AppendInt(append(text, 'e'), int64(-places), 10)
	rounded, _ := strconv.ParseFloat(string(text), 64) // Past the range it is infinite, as in Java.
	return rounded
}

// shortestDigits returns the fewest digits that spell a finite x, and the powers of ten of the last and the first.
func shortestDigits(x float64) (digits int64, last, first int) {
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
			digits, last = digits*10+int64(c-'0'), last-1
		}
	}
	if x < 0 {
		digits = -digits
	}
	return digits, last, first
}
